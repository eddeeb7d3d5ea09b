/* Trees over faces and over rim edges. The leader builds them, and every device gets a copy. */
#ifndef VXSI_OPS_TRIMESH_TREE_H
#define VXSI_OPS_TRIMESH_TREE_H

#include "kernel/trimesh/rim.h"
#include "kernel/trimesh/tree.h"
#include "ops/trimesh/connect.h"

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

typedef struct vxsi_rim_tree {
    vxsi_rim layout;
    vxs_array *edges, *spokes, *clusters;
} vxsi_rim_tree;

void vxsi_rim_tree_release(vxsi_rim_tree *rim);
VXSI_DEFINE_OWNED(vxsi_rim_tree, vxsi_rim_tree_release)

/* A closed mesh's is NULL. */
vxs_status vxsi_rim_tree_create(const vxsi_connected *connected, vxsi_curve curve,
                                vxsi_rim_tree **rim);

void vxsi_reads_rim(vxsi_launch *launch, vxsi_rim *member, const vxsi_rim_tree *rim);

/* Replaces an array of the leader's by a replica. */
vxs_status vxsi_hand_out(vxs_array **array);

#endif
