/* Kernels that sample a field's slope near its surface, and divide by it. */
#ifndef VXSI_FIELD_DISTANCE_SLOPE_KERNELS_H
#define VXSI_FIELD_DISTANCE_SLOPE_KERNELS_H

#include "field/band_units.h"
#include "kernel/totals.h"

/* Sums over voxels within two of the surface, and over those of them where the field is flat. A
 * slope is summed as its level: its float's top bits, which are close to its logarithm. Differences
 * fall short on a curve, so the flattest voxels weigh most. */
enum {
    VXSI_NEAR_VOXELS,
    VXSI_FLAT_VOXELS,
    VXSI_SLOPE_WEIGHTS,
    VXSI_LEVELS_SUM,
    VXSI_LEVEL_SQUARES,
    VXSI_SLOPE_SUMS
};
enum { VXSI_LEVEL_SHIFT = 12 };

typedef struct vxsi_sample_slopes_args {
    vxsi_totals totals; /* those sums, and the bits of the largest size that is not clamped */
    vxsi_band_units units;
    uint64_t skip_mask; /* a leaf is skipped if its hash has any of these bits */
    const vxs_coord *origins;
    const float *leaves;
} vxsi_sample_slopes_args;

VXSI_FN void vxsi_add_slope(const vxsi_band_units *units, const float *voxel,
                            uint64_t sums[VXSI_SLOPE_SUMS])
{
    float squared = 0;
    float bend = 0;
    bool is_clamped = fabsf(*voxel) == units->background;
    VXSI_UNROLL
    for (int axis = 0; axis < 3; axis++) {
        float before = voxel[-(64 >> 3 * axis)];
        float after = voxel[64 >> 3 * axis];
        float scale = units->per_voxel / units->sides[axis];
        squared += 0.25F * ((after - before) * scale) * ((after - before) * scale);
        bend = vxsi_max(bend, fabsf(after + before - 2 * *voxel) * scale);
        is_clamped |= fabsf(before) == units->background || fabsf(after) == units->background;
    }
    float slope = sqrtf(squared);
    bool is_near = !is_clamped && fabsf(*voxel) * units->per_voxel < 2 * slope && slope < FLT_MAX;
    float flatness = is_near ? vxsi_max(1 - 10 * bend / slope, 0) : 0;
    uint64_t weight = (uint32_t)(32 * (flatness * flatness) * (flatness * flatness));
    uint64_t level = vxsi_float_bits(slope) >> VXSI_LEVEL_SHIFT;
    sums[VXSI_NEAR_VOXELS] += is_near;
    sums[VXSI_FLAT_VOXELS] += flatness > 0;
    sums[VXSI_SLOPE_WEIGHTS] += weight;
    sums[VXSI_LEVELS_SUM] += weight * level;
    sums[VXSI_LEVEL_SQUARES] += weight * level * level;
}

/* Over the 6-cube within a leaf, whose neighbours are all in it. */
VXSI_TEAM_KERNEL(sample_slopes, const vxsi_sample_slopes_args *args, uint64_t leaf)
{
    if (vxsi_hash_coord(args->origins[leaf]) & args->skip_mask) {
        return;
    }
    uint64_t sums[VXSI_SLOPE_SUMS] = {0, 0, 0, 0, 0};
    float largest = 0;
    VXSI_TEAM_FOR (i, 216) {
        const float *voxel = args->leaves + leaf * VXS_LEAF_VOXELS +
                             (size_t)((i / 36 + 1) * 64 + (i / 6 % 6 + 1) * 8 + i % 6 + 1);
        vxsi_add_slope(&args->units, voxel, sums);
        bool counts = fabsf(*voxel) != args->units.background && fabsf(*voxel) < FLT_MAX;
        largest = counts ? vxsi_max(largest, fabsf(*voxel)) : largest;
    }
    for (uint32_t i = 0; i < VXSI_SLOPE_SUMS; i++) {
        uint64_t sum = vxsi_team_sum(sums[i]);
        vxsi_total_add(&args->totals, leaf, i, VXSI_LANE == 0 ? sum : 0);
    }
    uint64_t most = vxsi_team_max(vxsi_float_bits(largest));
    if (VXSI_LANE == 0) {
        vxsi_total_max(&args->totals, leaf, VXSI_SLOPE_SUMS, most);
    }
}

typedef struct vxsi_unscale_values_args {
    float factor;
    float old_background, background;
    const float *from;
    float *to;
} vxsi_unscale_values_args;

VXSI_ITEM_KERNEL(unscale_values, const vxsi_unscale_values_args *args, uint64_t item)
{
    float value = args->from[item];
    float size =
        fabsf(value) == args->old_background ? args->background : fabsf(value) * args->factor;
    args->to[item] = value < 0 ? -vxsi_max(size, FLT_MIN) : size;
}

#endif
