/* Kernels on plain arrays: clearing, merging and scanning. */
#ifndef VXSI_DEVICE_COLLECTIVE_KERNELS_H
#define VXSI_DEVICE_COLLECTIVE_KERNELS_H

#include "kernel/team.h"
#include "kernel/totals.h"

typedef struct vxsi_clear_args {
    vxsi_quad *quads;
} vxsi_clear_args;

VXSI_ITEM_KERNEL(clear, const vxsi_clear_args *args, uint64_t quad)
{
    vxsi_quad_store(args->quads + quad, vxsi_quad_of(0));
}

typedef struct vxsi_merge_args {
    uint64_t *words;
    uint64_t first, count;  /* the run that this device merges */
    const uint64_t *others; /* that run from each other device in turn */
    uint32_t other_count;
} vxsi_merge_args;

VXSI_ITEM_KERNEL(merge, const vxsi_merge_args *args, uint64_t word)
{
    uint64_t bits = args->words[args->first + word];
    for (uint32_t other = 0; other < args->other_count; other++) {
        bits |= args->others[other * args->count + word];
    }
    args->words[args->first + word] = bits;
}

enum { VXSI_SCAN_GROUP = 2048 };

typedef struct vxsi_prefix_sum_groups_args {
    uint64_t *values;
    uint64_t count;
    uint64_t *group_sums;
} vxsi_prefix_sum_groups_args;

/* An exclusive scan within each group. Each lane takes a run, so that its loads are independent. */
VXSI_TEAM_KERNEL(prefix_sum_groups, const vxsi_prefix_sum_groups_args *args, uint64_t group)
{
    uint64_t *values = args->values + group * VXSI_SCAN_GROUP;
    uint64_t left = args->count - group * VXSI_SCAN_GROUP;
    uint32_t count = left < VXSI_SCAN_GROUP ? (uint32_t)left : (uint32_t)VXSI_SCAN_GROUP;
    uint32_t run = (count + VXSI_LANES - 1) / VXSI_LANES;
    uint32_t begin = VXSI_LANE * run;
    uint32_t end = begin + run < count ? begin + run : count;
    uint64_t sum = 0;
    for (uint32_t i = begin; i < end; i++) {
        sum += values[i];
    }
    sum = vxsi_team_sum_before(sum);
    for (uint32_t i = begin; i < end; i++) {
        uint64_t value = values[i];
        values[i] = sum;
        sum += value;
    }
    if (VXSI_LANE == VXSI_LANES - 1) {
        args->group_sums[group] = sum;
    }
}

typedef struct vxsi_prefix_sum_offsets_args {
    uint64_t *values;
    const uint64_t *group_offsets;
} vxsi_prefix_sum_offsets_args;

VXSI_ITEM_KERNEL(prefix_sum_offsets, const vxsi_prefix_sum_offsets_args *args, uint64_t item)
{
    args->values[item] += args->group_offsets[item / VXSI_SCAN_GROUP];
}

typedef struct vxsi_fold_totals_args {
    vxsi_totals totals;
} vxsi_fold_totals_args;

/* Leaves each total in the first stripe. */
VXSI_ITEM_KERNEL(fold_totals, const vxsi_fold_totals_args *args, uint64_t word)
{
    uint64_t *column = args->totals.stripes + word;
    uint64_t sum = 0;
    uint64_t largest = 0;
    for (size_t stripe = 0; stripe < VXSI_STRIPES; stripe++) {
        uint64_t value = column[stripe * args->totals.width];
        sum += value;
        largest = value > largest ? value : largest;
    }
    *column = word < args->totals.sum_count ? sum : largest;
}

#endif
