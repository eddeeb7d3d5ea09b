/* Kernels that trim a level set's narrow band and reinitialise it. */
#ifndef VXSI_FIELD_BAND_KERNELS_H
#define VXSI_FIELD_BAND_KERNELS_H

#include "field/band_normalize.h"

typedef struct vxsi_trim_band_args {
    float *leaves;
    const vxs_mask *candidates; /* NULL: every voxel */
    vxs_mask *masks;
    uint8_t *leaf_marks;
    float background;
    bool marks_hold; /* a leaf without candidates is trimmed and marked already */
} vxsi_trim_band_args;

/* Says whether the voxel stays active. Conditions would become branches, so it works with masks. */
VXSI_FN uint32_t vxsi_trim_voxel(float *voxel, uint32_t is_candidate, float background)
{
    float value = *voxel;
    uint32_t active = 0U - (is_candidate & (fabsf(value) < background));
    uint32_t signed_background = vxsi_float_bits(background) ^ (uint32_t)(value < 0) << 31;
    *voxel = vxsi_bits_float((vxsi_float_bits(value) & active) | (signed_background & ~active));
    return active & 1;
}

/* Keeps the candidates that are within the band, and sets all else to the signed background. */
VXSI_TEAM_KERNEL(trim_band, const vxsi_trim_band_args *args, uint64_t leaf)
{
    if (args->marks_hold && vxsi_is_blank(&args->candidates[leaf])) {
        VXSI_TEAM_FOR (x, 8) {
            args->masks[leaf].words[x] = 0;
        }
        return;
    }
    float *values = args->leaves + leaf * VXS_LEAF_VOXELS;
    float background = args->background;
    uint64_t any_active = 0;
    uint32_t any_inside = 0;
    uint32_t any_outside = 0;
    VXSI_GPU_UNROLL
    for (uint32_t x = 0; x < 8; x++) {
        uint64_t candidates = args->candidates ? args->candidates[leaf].words[x] : UINT64_MAX;
        uint64_t states = 0;
        VXSI_GPU_UNROLL
        for (uint32_t half = 0; half < 64; half += 32) {
            float *row = values + (x * 64 + half);
            uint32_t wanted = (uint32_t)(candidates >> half);
            uint32_t kept = 0;
            uint32_t inside = 0;
            VXSI_VOTE(kept, bit, vxsi_trim_voxel(row + bit, wanted >> bit & 1, background));
            VXSI_VOTE(inside, bit, row[bit] < 0);
            states |= (uint64_t)kept << half;
            any_inside |= inside;
            any_outside |= ~inside;
        }
        any_active |= states;
        if (VXSI_LANE == 0) {
            args->masks[leaf].words[x] = states;
        }
    }
    if (VXSI_LANE == 0) {
        uint32_t side = any_inside ? VXSI_MARK_INSIDE : VXSI_MARK_BACKGROUND;
        bool is_tile = !any_active && !(any_inside && any_outside);
        args->leaf_marks[leaf] = (uint8_t)(is_tile ? side : (uint32_t)VXSI_MARK_CHILD);
    }
}

typedef struct vxsi_normalize_args {
    vxsi_stencil stencil;
    float per_voxel;
    float surface_limit;  /* the largest value that a voxel beside the surface may keep */
    const float *weights; /* for the weighted kernel */
} vxsi_normalize_args;

VXSI_STENCIL_KERNEL(normalize_weno, float, VXSI_CROSS, 3, const vxsi_normalize_args *args,
                    vxsi_patch patch)
{
    return vxsi_normalize(patch, args->per_voxel, args->surface_limit, 1, true);
}

VXSI_LIGHT_KERNEL(normalize_upwind, float, const vxsi_normalize_args *args, vxsi_patch patch)
{
    return vxsi_normalize(patch, args->per_voxel, args->surface_limit, 1, false);
}

VXSI_STENCIL_KERNEL(normalize_weighted, float, VXSI_CROSS, 3, const vxsi_normalize_args *args,
                    vxsi_patch patch)
{
    return vxsi_normalize(patch, args->per_voxel, args->surface_limit,
                          vxsi_within_one(args->weights[patch.voxel]), true);
}

VXSI_LIGHT_KERNEL(hold_surface, float, const vxsi_normalize_args *args, vxsi_patch patch)
{
    return vxsi_normalize(patch, args->per_voxel, args->surface_limit, 0, false);
}

#endif
