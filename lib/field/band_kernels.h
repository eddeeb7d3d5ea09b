/* Kernels that trim a level set's narrow band and reinitialise it. */
#ifndef VXSI_FIELD_BAND_KERNELS_H
#define VXSI_FIELD_BAND_KERNELS_H

#include "field/band_units.h"
#include "field/weno.h"

typedef struct vxsi_trim_band_args {
    float *leaves;
    const vxs_mask *candidates; /* NULL: every voxel */
    vxs_mask *masks;
    uint8_t *leaf_marks;
    float background;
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
    vxsi_band_units units;
    float surface_limit; /* the largest value that a voxel beside the surface may keep */
    /* For the weighted kernels. See vxsi_weighting. */
    const float *weights, *near_weights;
    float gain, surface_share;
} vxsi_normalize_args;

/* Longer steps restore the slope sooner, but wear thin features away. */
#define VXSI_NORMALIZE_STEP 0.3F

/* The near weights hold this far from the surface, and give way to the others over a voxel more. */
#define VXSI_NEAR_VOXELS 1.4F

VXSI_FN bool vxsi_is_beside_surface(vxsi_patch patch)
{
    uint32_t signs = 0;
    VXSI_UNROLL
    for (int face = 0; face < 6; face++) {
        signs |= vxsi_float_bits(vxsi_along(patch, face / 2, face % 2 ? 1 : -1)) ^
                 vxsi_float_bits(vxsi_at(patch, 0, 0, 0));
    }
    return (int32_t)signs < 0;
}

VXSI_FN float vxsi_within_one(float value)
{
    return vxsi_min(vxsi_max(value, 0), 1);
}

VXSI_FN float vxsi_weight_at(const vxsi_normalize_args *args, uint64_t voxel, float distance)
{
    float near = vxsi_within_one(args->gain * args->near_weights[voxel]);
    float far = vxsi_within_one(args->gain * args->weights[voxel]);
    return fmaf(vxsi_within_one(distance - VXSI_NEAR_VOXELS), far - near, near);
}

VXSI_FN float vxsi_normalize(const vxsi_normalize_args *args, vxsi_patch patch, bool weno,
                             bool weighted)
{
    float value = vxsi_at(patch, 0, 0, 0);
    float phi = value * args->units.per_voxel;
    bool beside = vxsi_is_beside_surface(patch);
    float step = VXSI_NORMALIZE_STEP;
    if (weighted) {
        float share = args->surface_share;
        step *= vxsi_weight_at(args, patch.voxel, fabsf(phi)) * (beside ? share : 1);
    }
    float squared = vxsi_gradient_squared(patch, args->units.per_voxel, value > 0, weno);
    float shrink = step * (sqrtf(squared) - 1) / sqrtf(fmaf(phi, phi, squared) + 1e-12F);
    float result = fmaf(-shrink, value, value);
    result = step > 0 ? result : value;
    float limit = value < 0 ? -args->surface_limit : args->surface_limit;
    return (beside & (fabsf(result) > args->surface_limit)) ? limit : result;
}

VXSI_STENCIL_KERNEL(normalize_weno, float, VXSI_CROSS, 3, const vxsi_normalize_args *args,
                    vxsi_patch patch)
{
    return vxsi_normalize(args, patch, true, false);
}

VXSI_LIGHT_KERNEL(normalize_upwind, float, const vxsi_normalize_args *args, vxsi_patch patch)
{
    return vxsi_normalize(args, patch, false, false);
}

VXSI_STENCIL_KERNEL(normalize_weighted_weno, float, VXSI_CROSS, 3, const vxsi_normalize_args *args,
                    vxsi_patch patch)
{
    return vxsi_normalize(args, patch, true, true);
}

VXSI_LIGHT_KERNEL(normalize_weighted_upwind, float, const vxsi_normalize_args *args,
                  vxsi_patch patch)
{
    return vxsi_normalize(args, patch, false, true);
}

#endif
