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

/* Decodes one of a file's grids whose is_points is true. The attribute pscale becomes the radii,
 * and N the normals. What is skipped is reported to the device mesh's warn callback. If the file
 * has just one point grid, vxs_file_read_trimesh reads that. */
VXS_API vxs_status vxs_file_read_points(const vxs_file *file, size_t position,
                                        vxs_device_mesh *device_mesh,
                                        const vxs_read_options *options, vxs_trimesh **points);

/* One grid of a file. Exactly one of the two is not NULL. */
typedef struct vxs_file_entry {
    const vxs_grid *grid;
    const vxs_trimesh *points;
} vxs_file_entry;

/* As vxs_file_write_grids, for volumes and clouds together, which only .vdb holds. It stores points
 * in the order of their voxels. */
VXS_API vxs_status vxs_file_write_entries(const char *path, size_t count,
                                          const vxs_file_entry *entries,
                                          const vxs_write_options *options);

/* The same for vxs_file_write_grids_memory. */
VXS_API vxs_status vxs_file_write_entries_memory(const char *name, size_t count,
                                                 const vxs_file_entry *entries,
                                                 const vxs_write_options *options,
                                                 vxs_bytes *bytes);

VXS_END_DECLS

#endif
