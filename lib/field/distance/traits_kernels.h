/* What the 7 values around each voxel say about it, packed into one word with its normal. The word
 * travels as a float, whose top bits stay clear so that it is never a NaN. */
#ifndef VXSI_FIELD_DISTANCE_TRAITS_KERNELS_H
#define VXSI_FIELD_DISTANCE_TRAITS_KERNELS_H

#include "field/band_units.h"
#include "field/distance/site.h"

enum {
    VXSI_SMOOTH = 1,    /* the field is nearly linear here, with any slope */
    VXSI_EXACT = 2,     /* the values are distances */
    VXSI_INTERFACE = 4, /* a neighbour has the other sign */
    VXSI_KINKED = 8, /* the values could be distances, on both sides of an edge or a medial axis */
    VXSI_ON_SURFACE = 16, /* it is smooth, and the surface passes within half a voxel */
    VXSI_SHALLOW = 32,    /* no neighbours lead down to the surface as steeply as a distance does */
    VXSI_PLANE = 64,      /* the values are distances to a plane */
    VXSI_PLAUSIBLE = 128, /* the slopes are roughly those of distances */
    VXSI_NORMAL_SHIFT = 8,
    VXSI_NORMAL_BITS = 11
};

VXSI_FN vxs_float3 vxsi_traits_normal(uint32_t traits)
{
    return vxsi_float3_unit(
        vxsi_unpack_direction(traits >> VXSI_NORMAL_SHIFT, VXSI_NORMAL_BITS, VXSI_NORMAL_BITS));
}

typedef struct vxsi_voxel_traits_args {
    vxsi_stencil stencil;
    vxsi_band_units units;
    float per_side[3];
    float most_bend; /* of a smooth voxel, as a share of its slope */
} vxsi_voxel_traits_args;

VXSI_FN float vxsi_squared(float number)
{
    return number * number;
}

/* The squared slope from a voxel down to those of its neighbours that are nearer the surface. */
VXSI_FN float vxsi_descent(const vxsi_voxel_traits_args *args, vxsi_patch patch)
{
    float value = vxsi_at(patch, 0, 0, 0);
    float sign = value < 0 ? -1.0F : 1.0F;
    float descent = 0;
    VXSI_UNROLL
    for (int axis = 0; axis < 3; axis++) {
        float lowest =
            vxsi_min(sign * vxsi_along(patch, axis, -1), sign * vxsi_along(patch, axis, 1));
        descent += vxsi_squared(vxsi_max(fabsf(value) - lowest, 0) *
                                (args->per_side[axis] * args->units.per_voxel));
    }
    return descent;
}

/* A neighbour's value. A narrow band cuts off values that the voxels near the surface need, and
 * those are extrapolated from the other side. */
VXSI_FN float vxsi_unclamped(float stored, float extrapolated, float edge)
{
    float beyond = copysignf(1, stored) * extrapolated;
    return copysignf(vxsi_max(fabsf(stored), fabsf(stored) == edge ? beyond : 0), stored);
}

#define VXSI_LEAST_DESCENT 0.8F

/* A distance d has closest points x - grad(d^2 / 2). Central differences of d^2 are exact in front
 * of a face, an edge or a corner, so their length checks d. It is a little long where those meet.
 */
VXSI_STENCIL_KERNEL(voxel_traits, float, VXSI_CROSS, 1, const vxsi_voxel_traits_args *args,
                    vxsi_patch patch)
{
    const vxsi_band_units *units = &args->units;
    float value = vxsi_at(patch, 0, 0, 0);
    float sign = value < 0 ? -1.0F : 1.0F;
    float slopes[3];
    float bend = 0;
    float steepest = 0;
    float descent = vxsi_descent(args, patch);
    float to_closest = 0;
    uint32_t crosses = 0;
    uint32_t is_nearer = 0; /* than some neighbour across the surface */
    uint32_t clamped = 0;
    float height = fabsf(value) * units->per_voxel;
    uint32_t extrapolates = (fabsf(value) != units->background) & (height < 1.99F);
    float edge = extrapolates ? units->background : -1;
    VXSI_UNROLL
    for (int axis = 0; axis < 3; axis++) {
        float before = vxsi_along(patch, axis, -1);
        float after = vxsi_along(patch, axis, 1);
        clamped |= (uint32_t)(fabsf(before) == units->background) |
                   (uint32_t)(fabsf(after) == units->background);
        float behind = 2 * value - after;
        after = vxsi_unclamped(after, 2 * value - before, edge);
        before = vxsi_unclamped(before, behind, edge);
        float scale = args->per_side[axis] * units->per_voxel;
        float rise = (after - value) * scale;
        float fall = (value - before) * scale;
        slopes[axis] = 0.5F * (rise + fall);
        float step = slopes[axis] * 0.5F * (after + before) * units->per_voxel;
        bend = vxsi_max(bend, fabsf(rise - fall));
        steepest = vxsi_max(steepest, vxsi_max(fabsf(rise), fabsf(fall)));
        to_closest += step * step;
        crosses |= (uint32_t)((before < 0) != (value < 0)) | (uint32_t)((after < 0) != (value < 0));
        is_nearer |=
            (uint32_t)(sign * before <= -fabsf(value)) | (uint32_t)(sign * after <= -fabsf(value));
    }
    clamped &= !extrapolates;
    /* Divided by their sum, slopes of any size can be squared. Lengths stay squared. */
    float sum = fabsf(slopes[0]) + fabsf(slopes[1]) + fabsf(slopes[2]);
    float boost = sum < 1e-30F ? 0x1p64F : 1;
    float per_sum = 1 / (sum * boost);
    vxs_float3 normal = vxsi_float3_scale(
        vxs_float3_of(slopes[0] * boost, slopes[1] * boost, slopes[2] * boost), per_sum);
    float length = vxsi_float3_square(normal);
    float width = vxsi_float3_square(vxsi_float3_times(
        normal, vxs_float3_of(units->sides[0], units->sides[1], units->sides[2])));
    float slope = sum * sum * length;
    uint32_t smooth =
        (vxsi_squared(bend * boost * per_sum) < vxsi_squared(args->most_bend) * length) &
        (sum < 1e37F) & !clamped;
    uint32_t lipschitz = steepest <= 1.02F;
    uint32_t is_unit = fabsf(slope - 1) < 0.03F;
    float least = vxsi_squared(height - 0.015F);
    float most = vxsi_squared(height + 0.06F);
    uint32_t faces_feature =
        (to_closest > least) & (to_closest < most) & (height > 0.6F) & (descent < 1.02F);
    uint32_t exact =
        (smooth & is_unit) | (faces_feature & lipschitz & !(smooth | clamped | crosses));
    uint32_t kinked = (lipschitz | (steepest > 1e37F)) & !exact & !clamped & (bend > 0.03F) &
                      (!smooth | (slope < 1.06F));
    uint32_t on_surface =
        smooth & crosses & (is_nearer | (vxsi_squared(2 * height * boost * per_sum) <= width));
    uint32_t shallow = !exact & (descent < VXSI_LEAST_DESCENT);
    return vxsi_bits_float(
        smooth * VXSI_SMOOTH | exact * VXSI_EXACT | (exact & smooth & (bend < 0.1F)) * VXSI_PLANE |
        crosses * VXSI_INTERFACE | kinked * VXSI_KINKED | on_surface * VXSI_ON_SURFACE |
        shallow * VXSI_SHALLOW |
        ((steepest > 0.5F) & (steepest < 1.6F)) * (uint32_t)VXSI_PLAUSIBLE |
        vxsi_pack_octahedral(normal, VXSI_NORMAL_BITS, VXSI_NORMAL_BITS) << VXSI_NORMAL_SHIFT);
}

/* The values of shallow voxels, and 0 for the others. */
VXSI_STENCIL_KERNEL(shallow_values, float, VXSI_CROSS, 1, const vxsi_voxel_traits_args *args,
                    vxsi_patch patch)
{
    float value = vxsi_at(patch, 0, 0, 0);
    float descent = vxsi_descent(args, patch);
    return ((descent < VXSI_LEAST_DESCENT) & (fabsf(value) < args->units.background)) ? value : 0;
}

typedef struct vxsi_find_shallow_args {
    const float *values;
    float side;
    uint8_t *flags;
} vxsi_find_shallow_args;

VXSI_TEAM_KERNEL(find_shallow, const vxsi_find_shallow_args *args, uint64_t leaf)
{
    uint32_t all = 0;
    VXSI_TEAM_FOR (i, VXS_LEAF_VOXELS) {
        all |= args->side * args->values[leaf * VXS_LEAF_VOXELS + i] > 0;
    }
    bool shallow = vxsi_team_any(all);
    if (VXSI_LANE == 0) {
        args->flags[leaf] = shallow;
    }
}

#endif
