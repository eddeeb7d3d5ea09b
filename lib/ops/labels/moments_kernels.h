/* Kernels that sum the voxels of each label in a hash table, and list what it holds. */
#ifndef VXSI_OPS_LABELS_MOMENTS_KERNELS_H
#define VXSI_OPS_LABELS_MOMENTS_KERNELS_H

#include "kernel/cells.h"
#include "kernel/element.h"
#include "kernel/expansion.h"
#include "kernel/totals.h"

/* All zeros is an unused entry. */
typedef struct vxsi_moments {
    uint64_t label;
    uint64_t voxels;
    /* The sums of the coordinates are 2^32 high + low, with high signed, so none overflows. */
    uint64_t high[3], low[3];
    /* The bounding box, as numbers that only grow: the least corner's are inverted. */
    uint32_t inverted_min[3], max[3];
} vxsi_moments;

/* The faults are maxima. The second is the vxsi_ordered of a value that is no label. */
enum { VXSI_TABLE_IS_FULL, VXSI_BAD_LABEL, VXSI_LABEL_FAULTS, VXSI_LABEL_PROBES = 64 };

typedef struct vxsi_moments_args {
    vxsi_totals faults;
    vxsi_index index; /* the source's */
    vxsi_channel_view source;
    vxs_type type;
    uint32_t element_size;
    const vxs_coord *origins; /* these three are the foreground's */
    const vxs_mask *masks;
    const vxs_tile *tiles;
    uint64_t first;
    vxsi_moments *table;
    uint32_t table_bits;
} vxsi_moments_args;

/* 0 for a value that is no label, which is reported. */
VXSI_FN uint64_t vxsi_label_at(const vxsi_moments_args *args, const void *element)
{
    if (args->type == VXS_TYPE_INT64) {
        return *(const uint64_t *)element;
    }
    double number = vxsi_element_number(element, args->type);
    if (number >= -0x1p63 && number < 0x1p63 && (double)(int64_t)number == number) {
        return (uint64_t)(int64_t)number;
    }
    vxsi_total_max(&args->faults, 0, VXSI_BAD_LABEL, vxsi_ordered(vxsi_canonical_double(number)));
    return 0;
}

/* NULL if the table is too full, which is reported. */
VXSI_FN vxsi_moments *vxsi_entry_of(const vxsi_moments_args *args, uint64_t label)
{
    uint64_t last = ((uint64_t)1 << args->table_bits) - 1;
    uint64_t start = vxsi_hash64(label);
    for (uint32_t probe = 0; probe < VXSI_LABEL_PROBES; probe++) {
        vxsi_moments *entry = args->table + ((start + probe) & last);
        uint64_t held = vxsi_peek(&entry->label);
        held = held ? held : vxsi_atomic_claim(&entry->label, label);
        if (!held || held == label) {
            return entry;
        }
    }
    vxsi_total_max(&args->faults, 0, VXSI_TABLE_IS_FULL, 1);
    return NULL;
}

/* Adds sum 2^shift to the coordinates along an axis, which lie from min to max. */
VXSI_FN void vxsi_add_along(vxsi_moments *entry, int axis, int64_t sum, uint32_t shift, int32_t min,
                            int32_t max)
{
    uint64_t high = shift > 32 ? (uint64_t)sum << (shift - 32) : (uint64_t)(sum >> (32 - shift));
    if (high) {
        vxsi_atomic_add(&entry->high[axis], high);
    }
    vxsi_atomic_add(&entry->low[axis], (uint64_t)sum << shift & UINT32_MAX);
    uint32_t ends[2] = {~((uint32_t)min ^ 0x80000000U), (uint32_t)max ^ 0x80000000U};
    if (vxsi_atomic_load32(&entry->inverted_min[axis]) < ends[0]) {
        vxsi_atomic_max32(&entry->inverted_min[axis], ends[0]);
    }
    if (vxsi_atomic_load32(&entry->max[axis]) < ends[1]) {
        vxsi_atomic_max32(&entry->max[axis], ends[1]);
    }
}

/* Some voxels of a leaf: their count, and along each axis their sum and the positions in use. */
typedef struct vxsi_leaf_moments {
    uint32_t voxels;
    uint32_t sums[3], used[3];
} vxsi_leaf_moments;

/* A row is 32 voxels: half of those with one x. */
VXSI_FN void vxsi_add_row(vxsi_leaf_moments *found, uint32_t row, uint32_t bits)
{
    uint32_t count = vxsi_popcount(bits);
    found->voxels += count;
    found->sums[0] += row / 2 * count;
    found->sums[1] += row % 2 * 4 * count + vxsi_popcount(bits & 0xff00ff00U) +
                      2 * vxsi_popcount(bits & 0xffff0000U);
    found->sums[2] += vxsi_popcount(bits & 0xaaaaaaaaU) + 2 * vxsi_popcount(bits & 0xccccccccU) +
                      4 * vxsi_popcount(bits & 0xf0f0f0f0U);
    if (bits) {
        found->used[0] |= 1U << row / 2;
        found->used[1] |= (1U << vxsi_lowest_bit(bits) / 8 | 1U << vxsi_highest_bit(bits) / 8)
                          << row % 2 * 4;
        found->used[2] |= (bits | bits >> 8 | bits >> 16 | bits >> 24) & 0xff;
    }
}

VXSI_FN void vxsi_add_leaf_moments(const vxsi_moments_args *args, uint64_t label, vxs_coord origin,
                                   const vxsi_leaf_moments *found)
{
    vxsi_moments *entry = vxsi_entry_of(args, label);
    if (!entry) {
        return;
    }
    vxsi_atomic_add(&entry->voxels, found->voxels);
    VXSI_UNROLL
    for (int axis = 0; axis < 3; axis++) {
        int32_t first = vxsi_coord_along(origin, axis);
        vxsi_add_along(entry, axis, (int64_t)first * found->voxels + found->sums[axis], 0,
                       first + (int32_t)vxsi_lowest_bit(found->used[axis]),
                       first + (int32_t)vxsi_highest_bit(found->used[axis]));
    }
}

/* A leaf's labels, and in each row the voxels that have not been counted yet. */
typedef struct vxsi_leaf_labels {
    uint64_t of[16][VXSI_SHARE];
    uint32_t left[16];
} vxsi_leaf_labels;

VXSI_FN void vxsi_load_labels(const vxsi_moments_args *args, uint64_t leaf,
                              vxsi_leaf_labels *labels)
{
    vxsi_ref ref = vxsi_index_find(&args->index, args->origins[leaf]);
    const char *elements =
        (const char *)vxsi_ref_element(&args->source, ref, 0, args->element_size);
    size_t stride = vxsi_is_leaf(ref) ? args->element_size : 0;
    memset(labels->of, 0, sizeof labels->of);
    VXSI_GPU_UNROLL
    for (uint32_t row = 0; row < 16; row++) {
        uint32_t bits = (uint32_t)(args->masks[leaf].words[row / 2] >> row % 2 * 32);
        labels->left[row] = bits;
        VXSI_TEAM_FOR_BITS (i, bits) {
            if (bits >> i & 1) {
                labels->of[row][VXSI_OWN(i)] =
                    vxsi_label_at(args, elements + (32 * row + i) * stride);
            }
        }
    }
}

/* The label of the first voxel that is left. False if there is none. */
VXSI_FN bool vxsi_next_label(const vxsi_leaf_labels *labels, uint64_t *label)
{
    uint32_t bits = 0;
    VXSI_GPU_UNROLL
    for (uint32_t row = 0; row < 16; row++) {
        if (!bits && labels->left[row]) {
            bits = labels->left[row];
            uint32_t i = vxsi_lowest_bit(bits);
            *label = vxsi_team_partner(labels->of[row][VXSI_OWN(i)], i ^ VXSI_LANE);
        }
    }
    return bits != 0;
}

/* A leaf adds to each of its labels' entries once. */
VXSI_TEAM_KERNEL(sum_leaves, const vxsi_moments_args *args, uint64_t leaf)
{
    if (vxsi_team_any(vxsi_peek(args->faults.stripes + VXSI_TABLE_IS_FULL))) {
        return;
    }
    vxsi_leaf_labels labels;
    vxsi_load_labels(args, leaf, &labels);
    for (uint64_t label = 0; vxsi_next_label(&labels, &label);) {
        vxsi_leaf_moments found = {0, {0, 0, 0}, {0, 0, 0}};
        VXSI_GPU_UNROLL
        for (uint32_t row = 0; row < 16; row++) {
            if (labels.left[row]) {
                uint32_t same = 0;
                VXSI_VOTE(same, i, labels.of[row][VXSI_OWN(i)] == label);
                vxsi_add_row(&found, row, same & labels.left[row]);
                labels.left[row] &= ~same;
            }
        }
        if (VXSI_LANE == 0 && label) {
            vxsi_add_leaf_moments(args, label, args->origins[leaf], &found);
        }
    }
}

VXSI_ITEM_KERNEL(sum_tiles, const vxsi_moments_args *args, uint64_t item)
{
    vxs_tile tile = args->tiles[args->first + item];
    size_t place = vxsi_ref_tile(vxsi_index_find(&args->index, tile.origin));
    uint64_t label =
        vxsi_label_at(args, (const char *)args->source.tiles + place * args->element_size);
    vxsi_moments *entry = label ? vxsi_entry_of(args, label) : NULL;
    if (!entry) {
        return;
    }
    uint32_t shift = 3 * vxsi_lowest_bit(tile.side);
    vxsi_atomic_add(&entry->voxels, (uint64_t)1 << shift);
    for (int axis = 0; axis < 3; axis++) {
        int32_t min = vxsi_coord_along(tile.origin, axis);
        int32_t max = min + (int32_t)(tile.side - 1);
        vxsi_add_along(entry, axis, (int64_t)min + max, shift - 1, min, max);
    }
}

typedef struct vxsi_list_moments_args {
    vxsi_expansion list;
    const vxsi_moments *table;
} vxsi_list_moments_args;

VXSI_ITEM_KERNEL(list_moments, const vxsi_list_moments_args *args, uint64_t item)
{
    uint64_t count = 0;
    if (args->table[item].label) {
        VXSI_EMIT(args->list, item, count, vxsi_moments, args->table[item]);
    }
    vxsi_emitted(&args->list, item, count);
}

#endif
