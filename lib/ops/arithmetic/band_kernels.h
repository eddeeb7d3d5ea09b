/* Kernels that find the sign of an expression at the edge of a level set's band, and beyond it. */
#ifndef VXSI_OPS_ARITHMETIC_BAND_KERNELS_H
#define VXSI_OPS_ARITHMETIC_BAND_KERNELS_H

#include "kernel/cells.h"
#include "kernel/team.h"
#include "kernel/totals.h"

#include <float.h>
#include <voxspan/grid.h>

typedef struct vxsi_scatter_distances_args {
    const float *values;
    const vxs_coord *origins;
    float background;
    float *distances;
} vxsi_scatter_distances_args;

/* Gives each voxel a distance on its own side, from the background to 2^24 times that, evenly on a
 * logarithmic scale. It depends on the voxel's coordinate alone. */
VXSI_TEAM_KERNEL(scatter_distances, const vxsi_scatter_distances_args *args, uint64_t leaf)
{
    uint64_t seed = vxsi_hash_coord(args->origins[leaf]);
    VXSI_TEAM_FOR (offset, VXS_LEAF_VOXELS) {
        uint64_t voxel = leaf * VXS_LEAF_VOXELS + offset;
        uint32_t above_one = (uint32_t)(vxsi_hash64(seed + offset) % (24U << 23));
        float distance = args->background * vxsi_bits_float(vxsi_float_bits(1) + above_one);
        args->distances[voxel] = args->values[voxel] < 0 ? -distance : distance;
    }
}

/* A word for each side of the input and each sign of the result; 1 is the negative one. */
enum { VXSI_SIGN_WORDS = 4 };

typedef struct vxsi_survey_signs_args {
    const float *values;
    const float *results;
    const vxs_mask *masks;
    const vxs_mask *skipped; /* or NULL */
    float threshold;         /* a result equal to it, or NaN, has neither sign */
    vxsi_totals farthest;    /* the bits of the largest magnitude among the values */
} vxsi_survey_signs_args;

VXSI_TEAM_KERNEL(survey_signs, const vxsi_survey_signs_args *args, uint64_t leaf)
{
    uint32_t farthest[VXSI_SIGN_WORDS] = {0, 0, 0, 0};
    for (uint32_t x = 0; x < 8; x++) {
        uint64_t states = args->masks[leaf].words[x];
        states &= args->skipped ? ~args->skipped[leaf].words[x] : UINT64_MAX;
        VXSI_TEAM_FOR (bit, 64) {
            uint64_t voxel = (leaf * 8 + x) * 64 + bit;
            float excess = args->results[voxel] - args->threshold;
            if (states >> bit & 1 && fabsf(excess) > 0) {
                uint32_t bits = vxsi_float_bits(vxsi_max(fabsf(args->values[voxel]), FLT_MIN));
                uint32_t *word = &farthest[2 * (args->values[voxel] < 0) + (excess < 0)];
                *word = bits > *word ? bits : *word;
            }
        }
    }
    for (uint32_t word = 0; word < VXSI_SIGN_WORDS; word++) {
        uint64_t most = vxsi_team_max(farthest[word]);
        if (VXSI_LANE == 0) {
            vxsi_total_max(&args->farthest, leaf, word, most);
        }
    }
}

typedef struct vxsi_compare_signs_args {
    const float *first, *second;
    uint64_t zero_is_positive;
    vxsi_totals unlike; /* counts leaves */
} vxsi_compare_signs_args;

VXSI_FN bool vxsi_signs_differ(float a, float b, bool zero_is_positive)
{
    return ((a < 0) != (b < 0)) | (!zero_is_positive & ((a > 0) != (b > 0)));
}

VXSI_TEAM_KERNEL(compare_signs, const vxsi_compare_signs_args *args, uint64_t leaf)
{
    const float *first = args->first + leaf * VXS_LEAF_VOXELS;
    const float *second = args->second + leaf * VXS_LEAF_VOXELS;
    const bool zero_is_positive = args->zero_is_positive != 0;
    uint32_t differ = 0;
    VXSI_TEAM_FOR (offset, VXS_LEAF_VOXELS) {
        differ |= vxsi_signs_differ(first[offset], second[offset], zero_is_positive);
    }
    if (vxsi_team_any(differ) && VXSI_LANE == 0) {
        vxsi_total_add(&args->unlike, leaf, 0, 1);
    }
}

typedef struct vxsi_fill_sides_args {
    const float *values;
    const vxs_mask *masks;  /* for leaves */
    const vxs_tile *stored; /* for tiles */
    float outside, inside;
    float *filled;
} vxsi_fill_sides_args;

VXSI_FN void vxsi_fill_side(const vxsi_fill_sides_args *args, uint64_t place, bool active)
{
    float value = args->values[place];
    args->filled[place] = active ? value : value < 0 ? args->inside : args->outside;
}

VXSI_TEAM_KERNEL(fill_leaf_sides, const vxsi_fill_sides_args *args, uint64_t leaf)
{
    VXSI_TEAM_FOR (offset, VXS_LEAF_VOXELS) {
        vxsi_fill_side(args, leaf * VXS_LEAF_VOXELS + offset,
                       args->masks[leaf].words[offset / 64] >> offset % 64 & 1);
    }
}

VXSI_ITEM_KERNEL(fill_tile_sides, const vxsi_fill_sides_args *args, uint64_t tile)
{
    vxsi_fill_side(args, tile,
                   tile >= VXSI_FIRST_STORED_TILE &&
                       args->stored[tile - VXSI_FIRST_STORED_TILE].active);
}

#endif
