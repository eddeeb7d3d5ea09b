/* Kernels that reduce a grid to its active box, counts, extremes and sums. Sums are exact, in
 * fixed point, so they do not depend on the order of the leaves or on the devices. */
#ifndef VXSI_GRID_STATISTICS_KERNELS_H
#define VXSI_GRID_STATISTICS_KERNELS_H

#include "kernel/cells.h"
#include "kernel/element.h"
#include "kernel/totals.h"

/* The sums are these, and then VXSI_CHANNEL_SUMS for each channel. */
enum { VXSI_SUM_VOXELS, VXSI_SUM_TILES, VXSI_EXTENT_SUMS };
enum {
    VXSI_SUM_NANS,
    VXSI_SUM_HIGH_INFINITIES,
    VXSI_SUM_LOW_INFINITIES,
    VXSI_SUM_WIDE,
    VXSI_CHANNEL_SUMS = VXSI_SUM_WIDE + VXSI_WIDE_DIGITS
};

/* The maxima are the box's, and then two for each channel. A minimum is kept complemented. */
enum { VXSI_MAX_BOX_LOW = 0, VXSI_MAX_BOX_HIGH = 3, VXSI_EXTENT_MAXIMA = 6 };
enum { VXSI_MAX_LOWEST, VXSI_MAX_HIGHEST, VXSI_CHANNEL_MAXIMA };

VXSI_FN void vxsi_total_box(const vxsi_totals *totals, uint64_t item, vxs_box box)
{
    VXSI_UNROLL
    for (uint32_t axis = 0; axis < 3; axis++) {
        uint32_t word = totals->sum_count + axis;
        vxsi_total_max(totals, item, word + VXSI_MAX_BOX_LOW,
                       ~((uint32_t)vxsi_coord_along(box.min, (int)axis) ^ 0x80000000U));
        vxsi_total_max(totals, item, word + VXSI_MAX_BOX_HIGH,
                       (uint32_t)vxsi_coord_along(box.max, (int)axis) ^ 0x80000000U);
    }
}

typedef struct vxsi_leaf_extent_args {
    vxsi_totals totals;
    const vxs_coord *origins;
    const vxs_mask *masks;
} vxsi_leaf_extent_args;

VXSI_ITEM_KERNEL(leaf_extent, const vxsi_leaf_extent_args *args, uint64_t leaf)
{
    uint32_t count = 0;
    uint32_t xs = 0;
    uint64_t plane = 0;
    for (uint32_t x = 0; x < 8; x++) {
        uint64_t states = args->masks[leaf].words[x];
        count += vxsi_popcount(states);
        xs |= states ? 1U << x : 0;
        plane |= states;
    }
    if (!count) {
        return;
    }
    uint64_t zs = plane | plane >> 32;
    zs |= zs >> 16;
    zs = (zs | zs >> 8) & 0xff;
    uint32_t low = vxsi_lowest_bit(xs) * 64 + (vxsi_lowest_bit(plane) & 56) + vxsi_lowest_bit(zs);
    uint32_t high =
        vxsi_highest_bit(xs) * 64 + (vxsi_highest_bit(plane) & 56) + vxsi_highest_bit(zs);
    vxs_box box = {vxsi_voxel_coord(args->origins[leaf], low),
                   vxsi_voxel_coord(args->origins[leaf], high)};
    vxsi_total_add(&args->totals, leaf, VXSI_SUM_VOXELS, count);
    vxsi_total_box(&args->totals, leaf, box);
}

typedef struct vxsi_tile_extent_args {
    vxsi_totals totals;
    const vxs_tile *tiles;
    uint64_t first;
} vxsi_tile_extent_args;

VXSI_ITEM_KERNEL(tile_extent, const vxsi_tile_extent_args *args, uint64_t item)
{
    vxs_tile tile = args->tiles[args->first + item];
    if (tile.active) {
        int32_t last = (int32_t)tile.side - 1;
        vxs_box box = {tile.origin, vxsi_coord_sum(tile.origin, vxs_coord_of(last, last, last))};
        vxsi_total_add(&args->totals, item, VXSI_SUM_VOXELS,
                       (uint64_t)tile.side * tile.side * tile.side);
        vxsi_total_add(&args->totals, item, VXSI_SUM_TILES, 1);
        vxsi_total_box(&args->totals, item, box);
    }
}

typedef struct vxsi_channel_totals {
    vxsi_totals totals;
    uint32_t channel;
    vxs_type type;
    uint32_t element_size;
} vxsi_channel_totals;

/* The range of some numbers, and which kinds of non-finite number are among them. */
typedef struct vxsi_extremes {
    uint64_t lowest, highest; /* vxsi_ordered keys; the lowest is complemented */
    uint64_t largest_finite;  /* the bits of its magnitude */
    uint64_t non_finite;      /* bit VXSI_SUM_NANS, and so on */
} vxsi_extremes;

VXSI_FN bool vxsi_is_finite(double number)
{
    return (vxsi_double_bits(number) >> 52 & 0x7ff) != 0x7ff;
}

VXSI_FN void vxsi_extremes_add(vxsi_extremes *extremes, double number)
{
    uint64_t ordered = vxsi_ordered(number);
    uint64_t magnitude = vxsi_double_bits(fabs(number));
    if (number != number) {
        extremes->non_finite |= 1U << VXSI_SUM_NANS;
        return;
    }
    extremes->lowest = ~ordered > extremes->lowest ? ~ordered : extremes->lowest;
    extremes->highest = ordered > extremes->highest ? ordered : extremes->highest;
    if (!vxsi_is_finite(number)) {
        extremes->non_finite |=
            1U << (number > 0 ? VXSI_SUM_HIGH_INFINITIES : VXSI_SUM_LOW_INFINITIES);
    } else if (magnitude > extremes->largest_finite) {
        extremes->largest_finite = magnitude;
    }
}

/* An exact sum of up to 512 numbers: high * 2^high_exponent + low * 2^low_exponent. The exponents
 * are chosen from the largest of the numbers. */
typedef struct vxsi_partial_sum {
    int64_t high, low;
    int high_exponent, low_exponent;
} vxsi_partial_sum;

VXSI_FN vxsi_partial_sum vxsi_partial_sum_for(vxsi_extremes extremes, vxs_type type)
{
    int exponent = vxsi_last_place(vxsi_bits_double(extremes.largest_finite));
    vxsi_partial_sum sum = {0, 0, exponent, exponent - 53 < -1074 ? -1074 : exponent - 53};
    if (type == VXS_TYPE_INT64) {
        sum.high_exponent = 32;
        sum.low_exponent = 0;
    }
    return sum;
}

VXSI_FN void vxsi_total_wide(const vxsi_channel_totals *to, uint64_t item, int64_t mantissa,
                             int exponent)
{
    vxsi_total_add_wide(&to->totals, item,
                        VXSI_EXTENT_SUMS + to->channel * VXSI_CHANNEL_SUMS + VXSI_SUM_WIDE,
                        mantissa, exponent);
}

/* The rare digits below both units go straight to the totals. An int64 is split in halves, since it
 * is the one type that a double cannot hold. */
VXSI_FN void vxsi_partial_sum_add(vxsi_partial_sum *sum, const vxsi_channel_totals *to,
                                  uint64_t item, const void *element, vxs_type type)
{
    if (type == VXS_TYPE_INT64) {
        sum->high += *(const int64_t *)element / ((int64_t)1 << 32);
        sum->low += *(const int64_t *)element % ((int64_t)1 << 32);
        return;
    }
    double number = vxsi_element_number(element, type);
    sum->high += vxsi_in_units(number, sum->high_exponent);
    number = vxsi_below_units(number, sum->high_exponent);
    if (number != 0) {
        sum->low += vxsi_in_units(number, sum->low_exponent);
        number = vxsi_below_units(number, sum->low_exponent);
        int exponent = vxsi_last_place(number);
        vxsi_total_wide(to, item, vxsi_in_units(number, exponent), exponent);
    }
}

/* The sum counts 2^repeats times. */
VXSI_FN void vxsi_total_values(const vxsi_channel_totals *to, uint64_t item, vxsi_extremes extremes,
                               vxsi_partial_sum sum, int repeats)
{
    uint32_t sums = VXSI_EXTENT_SUMS + to->channel * VXSI_CHANNEL_SUMS;
    uint32_t maxima = to->totals.sum_count + VXSI_EXTENT_MAXIMA + to->channel * VXSI_CHANNEL_MAXIMA;
    for (uint32_t kind = 0; kind < VXSI_SUM_WIDE; kind++) {
        vxsi_total_add(&to->totals, item, sums + kind, extremes.non_finite >> kind & 1);
    }
    vxsi_total_wide(to, item, sum.high, sum.high_exponent + repeats);
    vxsi_total_wide(to, item, sum.low, sum.low_exponent + repeats);
    vxsi_total_max(&to->totals, item, maxima + VXSI_MAX_LOWEST, extremes.lowest);
    vxsi_total_max(&to->totals, item, maxima + VXSI_MAX_HIGHEST, extremes.highest);
}

typedef struct vxsi_leaf_values_args {
    vxsi_channel_totals to;
    const vxs_mask *masks;
    const char *leaves;
} vxsi_leaf_values_args;

/* The states of the voxels of one x that are this lane's to visit. */
VXSI_FN uint64_t vxsi_lane_states(const vxs_mask *mask, uint32_t x)
{
    return mask->words[x] & (VXSI_LANES == 1 ? UINT64_MAX : (uint64_t)0x100000001U << VXSI_LANE);
}

VXSI_FN void vxsi_sum_leaf(const vxsi_leaf_values_args *args, uint64_t leaf, vxs_type type,
                           size_t size)
{
    const char *elements = args->leaves + leaf * VXS_LEAF_VOXELS * size;
    vxsi_extremes extremes = {0, 0, 0, 0};
    for (uint32_t x = 0; x < 8; x++) {
        for (uint64_t bits = vxsi_lane_states(&args->masks[leaf], x); bits; bits &= bits - 1) {
            vxsi_extremes_add(
                &extremes,
                vxsi_element_number(elements + (x * 64 + vxsi_lowest_bit(bits)) * size, type));
        }
    }
    vxsi_extremes whole = {vxsi_team_max(extremes.lowest), vxsi_team_max(extremes.highest),
                           vxsi_team_max(extremes.largest_finite),
                           vxsi_team_or(extremes.non_finite)};
    vxsi_partial_sum sum = vxsi_partial_sum_for(whole, type);
    for (uint32_t x = 0; x < 8 && !whole.non_finite; x++) {
        for (uint64_t bits = vxsi_lane_states(&args->masks[leaf], x); bits; bits &= bits - 1) {
            vxsi_partial_sum_add(&sum, &args->to, leaf,
                                 elements + (x * 64 + vxsi_lowest_bit(bits)) * size, type);
        }
    }
    sum.high = (int64_t)vxsi_team_sum((uint64_t)sum.high);
    sum.low = (int64_t)vxsi_team_sum((uint64_t)sum.low);
    if (VXSI_LANE == 0) {
        vxsi_total_values(&args->to, leaf, whole, sum, 0);
    }
}

VXSI_TEAM_KERNEL(leaf_values, const vxsi_leaf_values_args *args, uint64_t leaf)
{
    if (args->to.type == VXS_TYPE_FLOAT) {
        vxsi_sum_leaf(args, leaf, VXS_TYPE_FLOAT, sizeof(float));
    } else {
        vxsi_sum_leaf(args, leaf, args->to.type, args->to.element_size);
    }
}

typedef struct vxsi_tile_values_args {
    vxsi_channel_totals to;
    const vxs_tile *tiles;
    const char *elements;
    uint64_t first;
} vxsi_tile_values_args;

VXSI_ITEM_KERNEL(tile_values, const vxsi_tile_values_args *args, uint64_t item)
{
    uint64_t stored = args->first + item;
    if (args->tiles[stored].active) {
        const char *element =
            args->elements + (VXSI_FIRST_STORED_TILE + stored) * args->to.element_size;
        vxsi_extremes extremes = {0, 0, 0, 0};
        vxsi_extremes_add(&extremes, vxsi_element_number(element, args->to.type));
        vxsi_partial_sum sum = vxsi_partial_sum_for(extremes, args->to.type);
        if (!extremes.non_finite) {
            vxsi_partial_sum_add(&sum, &args->to, item, element, args->to.type);
        }
        vxsi_total_values(&args->to, item, extremes, sum,
                          3 * (int)vxsi_lowest_bit(args->tiles[stored].side));
    }
}

typedef struct vxsi_count_borders_args {
    vxsi_totals totals;
    const vxsi_ref *neighbours;
    uint64_t first, count;
} vxsi_count_borders_args;

VXSI_ITEM_KERNEL(count_borders, const vxsi_count_borders_args *args, uint64_t leaf)
{
    bool on_border = false;
    for (uint32_t i = 0; i < VXSI_NEIGHBOURS; i++) {
        vxsi_ref ref = args->neighbours[leaf * VXSI_NEIGHBOURS + i];
        on_border |= vxsi_is_leaf(ref) && ref - args->first >= args->count;
    }
    vxsi_total_add(&args->totals, leaf, 0, on_border);
}

#endif
