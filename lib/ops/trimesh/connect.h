/* A trimesh on the leader, with its vertices welded and its edges paired. */
#ifndef VXSI_OPS_TRIMESH_CONNECT_H
#define VXSI_OPS_TRIMESH_CONNECT_H

#include "device/launch.h"
#include "geometry/bvh.h"
#include "geometry/trimesh.h"
#include "ops/levelset/placing.h"
#include "ops/trimesh/connect_kernels.h"

typedef struct vxsi_connected {
    vxs_device_mesh *devices;
    vxs_array *positions, *triangles; /* as given */
    vxsi_bounds bounds;               /* of those in use */

    vxs_array *points, *corners; /* see vxsi_welded */
    double area, volume;
    uint64_t degenerate_faces;

    vxs_array *table, *slots; /* see vxsi_edges */
    uint64_t edge_counts[VXSI_EDGE_KINDS];
} vxsi_connected;

void vxsi_connected_release(vxsi_connected *connected);
VXSI_DEFINE_OWNED(vxsi_connected, vxsi_connected_release)

/* These three fill in the three parts of the struct, in turn. With a placing, the points are in its
 * index space. */
vxs_status vxsi_connected_create(const vxs_trimesh *trimesh, vxsi_connected **connected);
vxs_status vxsi_weld(vxsi_connected *connected, const vxsi_placing *placing);
vxs_status vxsi_pair_edges(vxsi_connected *connected);

/* An empty hash table on the leader with a power of two of slots, at least so many. */
vxs_status vxsi_hash_table_create(vxs_device_mesh *devices, uint64_t least, size_t slot_size,
                                  vxs_array **table);

/* Sets the corners to those of the triangles, through a uint32_t for each point. */
vxs_status vxsi_rename_corners(vxsi_connected *connected, const vxs_array *triangles,
                               const vxs_array *welded);

vxs_status vxsi_connected_bvh(const vxsi_connected *connected, vxsi_morton_grid morton,
                              vxsi_bvh **bvh);

void vxsi_reads_welded(vxsi_launch *launch, vxsi_welded *member, const vxsi_connected *connected);
void vxsi_reads_edges(vxsi_launch *launch, vxsi_edges *member, const vxsi_connected *connected);

#endif
