/* Making grids from your data. See also editor.h, draft.h and shapes.h. */
#ifndef VOXSPAN_BUILD_H
#define VOXSPAN_BUILD_H

#include <voxspan/grid.h>

VXS_BEGIN_DECLS

typedef struct vxs_voxels {
    size_t struct_size;
    vxs_progress progress;
    uint64_t count;
    const vxs_coord *coords;
    const void *values; /* one value per coordinate, or NULL */
    vxs_memory memory;  /* of coords and values */
    const void *fill;   /* without values, every voxel's value, on the host; NULL: the background */
} vxs_voxels;

/* A grid whose active voxels are those given, in any order. Among duplicates the last one wins. */
VXS_API vxs_status vxs_grid_from_voxels(vxs_device_mesh *device_mesh, const vxs_grid_desc *desc,
                                        const vxs_voxels *voxels, vxs_grid **grid);

/* The shape of an array that holds one value for each voxel of a box, with no gaps. */
typedef struct vxs_dense {
    size_t struct_size;
    vxs_progress progress;
    vxs_box box;
    bool x_fastest; /* otherwise z varies fastest, as in a C array [x][y][z] */
    vxs_memory memory;
    double tolerance; /* when building: values this close to the background become inactive */
} vxs_dense;

/* A grid whose active voxels are those where some channel differs from the background by more than
 * the tolerance. The others become inactive background. */
VXS_API vxs_status vxs_grid_from_dense(vxs_device_mesh *device_mesh, const vxs_grid_desc *desc,
                                       const vxs_dense *dense, const void *values, vxs_grid **grid);

VXS_END_DECLS

#endif
