/* The hierarchy over a mesh's boundary edges. The leader builds it, and every device gets a copy.
 */
#ifndef VXSI_OPS_TRIMESH_BOUNDARY_H
#define VXSI_OPS_TRIMESH_BOUNDARY_H

#include "geometry/bvh.h"
#include "ops/trimesh/boundary_winding.h"
#include "ops/trimesh/connect.h"

typedef struct vxsi_rim_tree {
    vxsi_rim layout;
    vxs_array *edges, *spokes, *clusters;
} vxsi_rim_tree;

void vxsi_rim_tree_release(vxsi_rim_tree *rim);
VXSI_DEFINE_OWNED(vxsi_rim_tree, vxsi_rim_tree_release)

/* A closed mesh's is NULL. */
vxs_status vxsi_rim_tree_create(const vxsi_connected *connected, vxsi_morton_grid curve,
                                vxsi_rim_tree **rim);

void vxsi_reads_rim(vxsi_launch *launch, vxsi_rim *member, const vxsi_rim_tree *rim);

#endif
