/* A volume as a grid, which has only the leaves with active voxels. */
#ifndef VXSI_IO_DENSE_SPARSIFY_H
#define VXSI_IO_DENSE_SPARSIFY_H

#include "io/dense/bricks.h"

typedef struct vxsi_sparsifying {
    vxsi_dense_volume *volume;
    const vxs_grid_desc *desc; /* with every field filled in */
    double tolerance;
    bool x_fastest; /* otherwise z is */
    bool stops_at_rounding;
    const vxsi_clip_box *reach; /* if not NULL, cells beyond it are left out */
} vxsi_sparsifying;

/* Counts the values that were rounded. If it stops at one, there is no grid. */
vxs_status vxsi_sparsify(const vxsi_sparsifying *job, uint64_t *rounded, vxs_grid **grid);

#endif
