/* Takes an array's values in the file's order, and keeps only the leaves with active voxels. */
#ifndef VXSI_IO_DENSE_SIEVE_H
#define VXSI_IO_DENSE_SIEVE_H

#include "io/dense/dense.h"

typedef struct vxsi_sieve {
    /* Set these, and zero the rest. */
    vxs_device_mesh *device_mesh;
    const vxs_grid_desc *desc; /* of floats or doubles, with every field filled in */
    double tolerance;
    uint64_t size[3]; /* from the fastest axis to the slowest */
    bool x_fastest;   /* otherwise z is */

    uint64_t at[3];
    /* A slab is 8 planes. For each of its cells, one more than the number of the latest leaf there.
     */
    uint32_t *cells;
    uint32_t earlier_leaves; /* those of finished slabs */
    struct vxsi_kept_leaf **leaves;
    size_t leaf_count, leaf_capacity;
} vxsi_sieve;

/* Adds the next count voxels, each with its channels side by side. */
vxs_status vxsi_sieve_add(vxsi_sieve *sieve, const void *values, size_t count);

vxs_status vxsi_sieve_make_grid(vxsi_sieve *sieve, vxs_grid **grid);

void vxsi_sieve_free(vxsi_sieve *sieve);

#endif
