/* Point grids: the clouds that a .vdb file holds beside its volumes. In memory, each is a trimesh
 * without triangles. */
#ifndef VOXSPAN_POINT_GRIDS_H
#define VOXSPAN_POINT_GRIDS_H

#include <voxspan/io.h>

VXS_BEGIN_DECLS

/* What a point grid has beside its points. Any of the pointers may be NULL. */
typedef struct vxs_trimesh_labels {
    size_t struct_size;
    const char *name; /* without one, a file calls it "points" */
    const vxs_metadata *metadata;
    const vxs_transform *transform; /* the voxels that a file sorts the points into; else chosen */
} vxs_trimesh_labels;

/* Fills in labels, whose struct_size you set. Its pointers are valid as long as the trimesh is. */
VXS_API vxs_status vxs_trimesh_describe_labels(const vxs_trimesh *trimesh,
                                               vxs_trimesh_labels *labels);

/* A trimesh that shares all of this one, under a copy of other labels. No vertex moves. */
VXS_API vxs_status vxs_trimesh_relabel(const vxs_trimesh *trimesh, const vxs_trimesh_labels *labels,
                                       vxs_trimesh **result);

VXS_END_DECLS

#endif
