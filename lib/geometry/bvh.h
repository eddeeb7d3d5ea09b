/* Trees over faces and over rim edges. The leader builds them, and every device gets a copy. */
#ifndef VXSI_GEOMETRY_BVH_H
#define VXSI_GEOMETRY_BVH_H

#include "device/launch.h"
#include "geometry/bvh_walk.h"

/* A curve through a box of voxels. */
vxsi_curve vxsi_curve_through(vxs_box box);

typedef struct vxsi_face_tree {
    vxsi_tree layout;
    uint64_t piece_count;
    vxs_array *faces, *pieces, *nodes;
} vxsi_face_tree;

void vxsi_face_tree_release(vxsi_face_tree *tree);
VXSI_DEFINE_OWNED(vxsi_face_tree, vxsi_face_tree_release)

/* The faces are on the leader. */
vxs_status vxsi_face_tree_create(vxs_array *faces, vxsi_curve curve, vxsi_face_tree **tree);

void vxsi_reads_tree(vxsi_launch *launch, vxsi_tree *member, const vxsi_face_tree *tree);

/* Replaces an array of the leader's by a replica. */
vxs_status vxsi_hand_out(vxs_array **array);

#endif
