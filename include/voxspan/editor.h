/* Building a grid on the host, a voxel or a box at a time. */
#ifndef VOXSPAN_EDITOR_H
#define VOXSPAN_EDITOR_H

#include <voxspan/grid.h>

VXS_BEGIN_DECLS

/* For one thread at a time. Later edits overwrite earlier ones, and one that fails does nothing. */
typedef struct vxs_editor vxs_editor;

/* An editor in which every voxel is inactive background. */
VXS_API vxs_status vxs_editor_create(const vxs_grid_desc *desc, vxs_editor **editor);

/* Frees the editor; grids made from it are not affected. */
VXS_API void vxs_editor_release(vxs_editor *editor);

/* Sets one voxel's value and state. */
VXS_API vxs_status vxs_editor_set_voxel(vxs_editor *editor, vxs_coord coord, const void *value,
                                        bool active);

/* Sets every voxel of a box. Whole nodes become tiles, so the cost is proportional to the box's
 * surface area. The box may not be empty. */
VXS_API vxs_status vxs_editor_fill_box(vxs_editor *editor, vxs_box box, const void *value,
                                       bool active);

/* One voxel's value and state. Either output may be NULL. */
VXS_API vxs_status vxs_editor_get_voxel(const vxs_editor *editor, vxs_coord coord, void *value,
                                        bool *active);

typedef struct vxs_to_grid_options {
    size_t struct_size;
    vxs_progress progress;
} vxs_to_grid_options;

/* A grid of what the editor holds now. Editing may go on afterwards. */
VXS_API vxs_status vxs_editor_to_grid(const vxs_editor *editor, vxs_device_mesh *device_mesh,
                                      const vxs_to_grid_options *options, vxs_grid **grid);

VXS_END_DECLS

#endif
