/* Kernels on plain arrays: clearing, OR, prefix sums, folding reductions, and radix sort. */
#ifndef VXSI_DEVICE_COLLECTIVE_KERNELS_H
#define VXSI_DEVICE_COLLECTIVE_KERNELS_H

#include "kernel/team.h"
#include "kernel/totals.h"

#include <voxspan/view/layout.h>

typedef struct vxsi_clear_args {
    vxsi_quad *quads;
} vxsi_clear_args;

VXSI_ITEM_KERNEL(clear, const vxsi_clear_args *args, uint64_t quad)
{
    vxsi_quad_store(args->quads + quad, vxsi_quad_of(0));
}

typedef struct vxsi_or_words_args {
    uint64_t *words;
    uint64_t first, count;  /* the run that this device merges */
    const uint64_t *others; /* that run from each other device in turn */
    uint32_t other_count;
} vxsi_or_words_args;

VXSI_ITEM_KERNEL(or_words, const vxsi_or_words_args *args, uint64_t word)
{
    uint64_t bits = args->words[args->first + word];
    for (uint32_t other = 0; other < args->other_count; other++) {
        bits |= args->others[other * args->count + word];
    }
    args->words[args->first + word] = bits;
}

typedef struct vxsi_or_peers_args {
    vxsi_span copies;
    uint64_t first;
    uint64_t *merged;
    uint32_t copy_count;
} vxsi_or_peers_args;

VXSI_ITEM_KERNEL(or_peers, const vxsi_or_peers_args *args, uint64_t word)
{
    uint64_t bits = 0;
    for (uint32_t copy = 0; copy < args->copy_count; copy++) {
        bits |= ((const uint64_t *)args->copies.bases[copy])[args->first + word];
    }
    args->merged[word] = bits;
}

enum { VXSI_PREFIX_SUM_GROUP = 1024 };

typedef struct vxsi_prefix_sum_groups_args {
    uint64_t *values;
    uint64_t count;
    uint64_t *group_sums;
} vxsi_prefix_sum_groups_args;

/* An exclusive prefix sum within each group. A round's loads are all in flight together. */
VXSI_TEAM_KERNEL(prefix_sum_groups, const vxsi_prefix_sum_groups_args *args, uint64_t group)
{
    enum { RUN = 16 };
    uint64_t *values = args->values + group * VXSI_PREFIX_SUM_GROUP;
    uint64_t left = args->count - group * VXSI_PREFIX_SUM_GROUP;
    uint32_t count =
        left < VXSI_PREFIX_SUM_GROUP ? (uint32_t)left : (uint32_t)VXSI_PREFIX_SUM_GROUP;
    uint64_t total = 0;
    for (uint32_t round = 0; round < count; round += RUN * VXSI_LANES) {
        uint32_t begin = round + VXSI_LANE * RUN;
        uint64_t before[RUN], sum = 0;
        VXSI_UNROLL
        for (uint32_t i = 0; i < RUN; i++) {
            before[i] = sum;
            sum += begin + i < count ? values[begin + i] : 0;
        }
        uint64_t offset = total + vxsi_team_sum_before(sum);
        total += vxsi_team_sum(sum);
        VXSI_UNROLL
        for (uint32_t i = 0; i < RUN; i++) {
            if (begin + i < count) {
                values[begin + i] = offset + before[i];
            }
        }
    }
    if (VXSI_LANE == 0) {
        args->group_sums[group] = total;
    }
}

typedef struct vxsi_prefix_sum_offsets_args {
    uint64_t *values;
    const uint64_t *group_offsets;
} vxsi_prefix_sum_offsets_args;

VXSI_ITEM_KERNEL(prefix_sum_offsets, const vxsi_prefix_sum_offsets_args *args, uint64_t item)
{
    args->values[item] += args->group_offsets[item / VXSI_PREFIX_SUM_GROUP];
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

enum { VXSI_DIGIT_BITS = 8, VXSI_DIGITS = 1 << VXSI_DIGIT_BITS };

typedef struct vxsi_sort_digit_args {
    const uint64_t *keys;
    const uint32_t *order; /* NULL: 0, 1, 2 and so on */
    uint64_t count, group_count;
    uint32_t group_size, shift;
    uint64_t *histogram;   /* by digit and then group: zero, or their prefix sums */
    uint64_t *sorted_keys; /* NULL while digits are counted */
    uint32_t *sorted_order;
} vxsi_sort_digit_args;

VXSI_TEAM_KERNEL(sort_digit, const vxsi_sort_digit_args *args, uint64_t group)
{
    for (uint32_t row = 0; row < args->group_size; row += VXSI_LANES) {
        uint64_t i = group * args->group_size + row + VXSI_LANE;
        bool live = i < args->count;
        uint64_t key = live ? args->keys[i] : 0;
        uint32_t digit = (uint32_t)(key >> args->shift) % VXSI_DIGITS;
        uint32_t peers = vxsi_team_peers(live ? digit : (uint32_t)VXSI_DIGITS);
        uint32_t before = vxsi_popcount(peers & ((1U << VXSI_LANE) - 1));
        uint64_t *bin = args->histogram + digit * args->group_count + group;
        uint64_t place = *bin + before;
        vxsi_team_sync();
        if (live && !before) {
            *bin = place + vxsi_popcount(peers);
        }
        vxsi_team_sync();
        if (live && args->sorted_keys) {
            args->sorted_keys[place] = key;
            args->sorted_order[place] = args->order ? args->order[i] : (uint32_t)i;
        }
    }
}

#endif
