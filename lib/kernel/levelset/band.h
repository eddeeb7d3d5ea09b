/* Kernels that keep a level set's narrow band a distance field. They work in voxels, so a result
 * does not depend on the scale of the world. */
#ifndef VXSI_KERNEL_LEVELSET_BAND_H
#define VXSI_KERNEL_LEVELSET_BAND_H

#include "kernel/marks.h"
#include "kernel/stencil.h"
#include "kernel/team.h"

#include <float.h>

/* A voxel here is the shortest voxel side. */
typedef struct vxsi_band_units {
    float voxel, per_voxel;
    float background;
    float sides[3];   /* in voxels */
    float weights[3]; /* one over each side, squared */
} vxsi_band_units;

/* A distance in voxels as a value on the given side. Inside is below 0, so it is never -0. */
VXSI_FN float vxsi_band_value(const vxsi_band_units *units, float voxels, bool inside)
{
    float value = vxsi_min(voxels * units->voxel, units->background);
    return inside ? -vxsi_max(value, FLT_MIN) : vxsi_max(value, 0);
}

typedef struct vxsi_seed_distance_args {
    vxsi_stencil stencil;
    vxsi_band_units units;
} vxsi_seed_distance_args;

/* Whether any of the 26 neighbours has the other sign. */
VXSI_FN bool vxsi_sign_changes_around(vxsi_patch patch)
{
    float least = FLT_MAX;
    float greatest = -FLT_MAX;
    VXSI_UNROLL
    for (int i = 0; i < VXSI_NEIGHBOURS; i++) {
        vxs_coord step = vxsi_neighbour_step(i);
        least = vxsi_min(vxsi_at(patch, step.x, step.y, step.z), least);
        greatest = vxsi_max(vxsi_at(patch, step.x, step.y, step.z), greatest);
    }
    return (least < 0) & (greatest >= 0);
}

/* Next to a change of sign: the distance to the surface, as value over slope, and no more than to
 * where an edge crosses it. Elsewhere: the background, with the value's sign.
 *
 * A voxel diagonally off a sharp edge is seeded too. Its nearer neighbours are hardly lower than
 * itself, so extending from them would chamfer the edge by half a voxel. */
VXSI_FN float vxsi_seed_distance_kernel(const vxsi_seed_distance_args *args, vxsi_patch patch)
{
    const vxsi_band_units *units = &args->units;
    float centre = vxsi_at(patch, 0, 0, 0);
    float scale = centre < 0 ? -units->per_voxel : units->per_voxel;
    float height = centre * scale;
    float slope_squared = 0;
    float drop_squared = 0;
    float crossing = FLT_MAX;
    VXSI_UNROLL
    for (int axis = 0; axis < 3; axis++) {
        float before = vxsi_along(patch, axis, -1);
        float after = vxsi_along(patch, axis, 1);
        bool crosses = ((before < 0) != (centre < 0)) | ((after < 0) != (centre < 0));
        float drop_before = height - before * scale;
        float drop_after = height - after * scale;
        float drop = vxsi_max(drop_before, drop_after);
        /* A central difference says nothing across a ridge, such as the middle of a thin wall. */
        bool ridge = crosses & (vxsi_min(drop_before, drop_after) >= 0);
        float slope = ridge ? drop : 0.5F * (drop_before - drop_after);
        slope_squared = fmaf(slope * slope, units->weights[axis], slope_squared);
        drop_squared = fmaf(vxsi_max(drop, 0) * drop, units->weights[axis], drop_squared);
        float reach = height / drop * units->sides[axis];
        crossing = crosses ? vxsi_min(vxsi_min(reach, units->sides[axis]), crossing) : crossing;
    }
    float estimate = height / sqrtf(slope_squared);
    bool off_edge =
        vxsi_sign_changes_around(patch) & (2 * drop_squared < slope_squared) & (estimate < 1.75F);
    float distance = vxsi_min(estimate, crossing);
    /* However thin the band, these voxels must stay within it. */
    distance = vxsi_min(distance, 0.999F * units->background * units->per_voxel);
    return vxsi_band_value(units, ((crossing < FLT_MAX) | off_edge) ? distance : FLT_MAX,
                           centre < 0);
}

/* What one axis contributes to the eikonal equation: weight * (distance - base)^2, above base. */
typedef struct vxsi_upwind {
    float base, weight;
} vxsi_upwind;

VXSI_FN vxsi_upwind vxsi_upwind_along(vxsi_patch patch, int axis, float scale, float weight,
                                      bool first_order)
{
    float before = vxsi_along(patch, axis, -1) * scale;
    float after = vxsi_along(patch, axis, 1) * scale;
    float far_before = vxsi_along(patch, axis, -2) * scale;
    float far_after = vxsi_along(patch, axis, 2) * scale;
    float near = vxsi_min(before, after);
    float far = before < after ? far_before : far_after;
    bool second_order = (far < near) & !first_order;
    vxsi_upwind upwind = {second_order ? fmaf(near - far, 1.0F / 3, near) : near,
                          second_order ? 2.25F * weight : weight};
    return upwind;
}

VXSI_FN vxsi_upwind vxsi_upwind_pick(bool first, vxsi_upwind a, vxsi_upwind b)
{
    vxsi_upwind picked = {first ? a.base : b.base, first ? a.weight : b.weight};
    return picked;
}

typedef struct vxsi_extend_distance_args {
    vxsi_stencil stencil;
    vxsi_band_units units;
    uint32_t first_order;
} vxsi_extend_distance_args;

/* Solves the eikonal equation at a voxel from its neighbours nearer the surface, to second order.
 * An unknown neighbour holds the background, and so can never lower a distance within the band. */
VXSI_FN float vxsi_extend_distance_kernel(const vxsi_extend_distance_args *args, vxsi_patch patch)
{
    const vxsi_band_units *units = &args->units;
    bool inside = vxsi_at(patch, 0, 0, 0) < 0;
    float scale = inside ? -units->per_voxel : units->per_voxel;
    vxsi_upwind x = vxsi_upwind_along(patch, 0, scale, units->weights[0], args->first_order);
    vxsi_upwind y = vxsi_upwind_along(patch, 1, scale, units->weights[1], args->first_order);
    vxsi_upwind z = vxsi_upwind_along(patch, 2, scale, units->weights[2], args->first_order);
    vxsi_upwind low = vxsi_upwind_pick(x.base < y.base, x, y);
    vxsi_upwind high = vxsi_upwind_pick(x.base < y.base, y, x);
    vxsi_upwind first = vxsi_upwind_pick(low.base < z.base, low, z);
    vxsi_upwind rest = vxsi_upwind_pick(low.base < z.base, z, low);
    vxsi_upwind second = vxsi_upwind_pick(rest.base < high.base, rest, high);
    vxsi_upwind third = vxsi_upwind_pick(rest.base < high.base, high, rest);

    /* An axis counts if the earlier ones alone would put the distance above its base. */
    float b = second.base - first.base;
    float c = third.base - first.base;
    float weight_b = first.weight * b * b < 1 ? second.weight : 0;
    float weight_c =
        first.weight * c * c + second.weight * (c - b) * (c - b) < 1 ? third.weight : 0;
    float weights = first.weight + weight_b + weight_c;
    float linear = weight_b * b + weight_c * c;
    float constant = weight_b * b * b + weight_c * c * c - 1;
    float rise = (linear + sqrtf(vxsi_max(linear * linear - weights * constant, 0))) / weights;
    return vxsi_band_value(units, first.base + rise, inside);
}

typedef struct vxsi_trim_band_args {
    float *leaves;
    const vxs_mask *candidates; /* NULL: every voxel */
    vxs_mask *masks;
    uint8_t *verdicts;
    float background;
    float shift; /* taken from the values within the band first */
} vxsi_trim_band_args;

/* Says whether the voxel stays active. Conditions would become branches, so it works with masks. */
VXSI_FN uint32_t vxsi_trim_voxel(float *voxel, uint32_t is_candidate, float background, float shift)
{
    uint32_t known = 0U - (is_candidate & (fabsf(*voxel) < background));
    float value = *voxel - vxsi_bits_float(vxsi_float_bits(shift) & known);
    uint32_t active = known & (0U - (fabsf(value) < background));
    uint32_t signed_background = vxsi_float_bits(background) ^ (uint32_t)(value < 0) << 31;
    *voxel = vxsi_bits_float((vxsi_float_bits(value) & active) | (signed_background & ~active));
    return active & 1;
}

/* Keeps the candidates that are within the band, and sets all else to the signed background. */
VXSI_FN void vxsi_trim_band_kernel(const vxsi_trim_band_args *args, uint64_t leaf)
{
    float *values = args->leaves + leaf * VXS_LEAF_VOXELS;
    float background = args->background;
    float shift = args->shift;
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
            VXSI_VOTE(kept, bit, vxsi_trim_voxel(row + bit, wanted >> bit & 1, background, shift));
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
        args->verdicts[leaf] = (uint8_t)(is_tile ? side : (uint32_t)VXSI_MARK_CHILD);
    }
}

typedef struct vxsi_keep_side_args {
    const float *leaves;
    vxs_mask *masks;
    bool inside;
} vxsi_keep_side_args;

/* The states of the voxels with one x: whether each is inside. For a team. */
VXSI_FN uint64_t vxsi_inside_states(const float *plane)
{
    uint32_t low = 0;
    uint32_t high = 0;
    VXSI_VOTE(low, bit, plane[bit] < 0);
    VXSI_VOTE(high, bit, (plane + 32)[bit] < 0);
    return low | (uint64_t)high << 32;
}

VXSI_FN void vxsi_keep_side_kernel(const vxsi_keep_side_args *args, uint64_t leaf)
{
    VXSI_GPU_UNROLL
    for (uint64_t x = 0; x < 8; x++) {
        uint64_t inside = vxsi_inside_states(args->leaves + leaf * VXS_LEAF_VOXELS + x * 64);
        if (VXSI_LANE == 0) {
            args->masks[leaf].words[x] &= args->inside ? inside : ~inside;
        }
    }
}

#endif
