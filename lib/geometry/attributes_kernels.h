/* The kernel that checks an attribute of strings. */
#ifndef VXSI_GEOMETRY_ATTRIBUTES_KERNELS_H
#define VXSI_GEOMETRY_ATTRIBUTES_KERNELS_H

#include "kernel/totals.h"

typedef struct vxsi_bound_indices_args {
    vxsi_totals totals; /* one more than the greatest */
    const uint32_t *indices;
} vxsi_bound_indices_args;

VXSI_ITEM_KERNEL(bound_indices, const vxsi_bound_indices_args *args, uint64_t item)
{
    vxsi_total_max(&args->totals, item, 0, (uint64_t)args->indices[item] + 1);
}

#endif
