/* Takes an array's values in the file's order, and keeps only the leaves with active voxels. */
#ifndef VXSI_IO_DENSE_SPARSIFY_H
#define VXSI_IO_DENSE_SPARSIFY_H

#include "io/dense/dense.h"

typedef struct vxsi_sparsifier {
    /* Set these, and zero the rest. */
    vxs_device_mesh *device_mesh;
    const vxs_grid_desc *desc; /* with every field filled in */
    double tolerance;
    uint64_t size[3]; /* from the fastest axis to the slowest */
    bool x_fastest;   /* otherwise z is */

    uint64_t at[3];
    /* For each 8^3 cell of the present slab of 8 planes, its latest leaf, numbered from 1. */
    uint32_t *cells;
    uint32_t earlier_leaves; /* those of finished slabs */
    struct vxsi_kept_leaf **leaves;
    size_t leaf_count, leaf_capacity;
} vxsi_sparsifier;

/* Adds the next count voxels, each with its channels side by side. */
vxs_status vxsi_sparsifier_add(vxsi_sparsifier *sparse, const void *values, size_t count);

vxs_status vxsi_sparsifier_make_grid(vxsi_sparsifier *sparse, vxs_grid **grid);

void vxsi_sparsifier_free(vxsi_sparsifier *sparse);

#endif
