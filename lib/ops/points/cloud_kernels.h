/* Kernels that unions of balls and of struts share; see cloud.c. */
#ifndef VXSI_OPS_POINTS_CLOUD_KERNELS_H
#define VXSI_OPS_POINTS_CLOUD_KERNELS_H

#include "grid/marks.h"
#include "kernel/totals.h"

typedef struct vxsi_count_samples_args {
    vxsi_totals totals;
    const uint64_t *table;
} vxsi_count_samples_args;

VXSI_ITEM_KERNEL(count_samples, const vxsi_count_samples_args *args, uint64_t entry)
{
    vxsi_total_add(&args->totals, entry, 0,
                   args->table[1 + entry] % (1U << VXSI_MARK_KINDS) == VXSI_MARK_CHILD);
}

typedef struct vxsi_drop_inner_children_args {
    uint64_t *marks;
} vxsi_drop_inner_children_args;

VXSI_ITEM_KERNEL(drop_inner_children, const vxsi_drop_inner_children_args *args, uint64_t word)
{
    args->marks[word * VXSI_MARK_KINDS] &= ~args->marks[word * VXSI_MARK_KINDS + 2];
}

#endif
