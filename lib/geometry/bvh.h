/* A BVH over triangles. The leader builds it, and every device gets a copy. */
#ifndef VXSI_GEOMETRY_BVH_H
#define VXSI_GEOMETRY_BVH_H

#include "device/launch.h"
#include "geometry/bvh_walk.h"

/* The quantisation for Morton codes within a box of voxels. */
vxsi_morton_grid vxsi_morton_over(vxs_box box);

/* For any primitives: create the nodes on the leader, write each slot of level 0 in Morton order,
 * with an empty box beyond the last primitive, and finish, which also replicates the nodes. */
vxs_status vxsi_hierarchy_create(vxs_device_mesh *devices, uint64_t primitives,
                                 vxsi_hierarchy *layout, vxs_array **nodes);
vxsi_shares vxsi_hierarchy_slots(const vxsi_hierarchy *layout, int level);
vxs_status vxsi_hierarchy_finish(const vxsi_hierarchy *layout, vxs_array **nodes);

typedef struct vxsi_bvh {
    vxsi_bvh_view layout;
    uint64_t piece_count;
    vxs_array *faces, *pieces, *nodes;
} vxsi_bvh;

void vxsi_bvh_release(vxsi_bvh *bvh);
VXSI_DEFINE_OWNED(vxsi_bvh, vxsi_bvh_release)

/* The faces are on the leader. */
vxs_status vxsi_bvh_create(vxs_array *faces, vxsi_morton_grid morton, vxsi_bvh **bvh);

void vxsi_reads_bvh(vxsi_launch *launch, vxsi_bvh_view *member, const vxsi_bvh *bvh);

/* Replaces an array of the leader's by a replica. */
vxs_status vxsi_make_replica(vxs_array **array);

#endif
