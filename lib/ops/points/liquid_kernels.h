/* Kernels that make a liquid's guide, and then its surface; see liquid.c. */
#ifndef VXSI_OPS_POINTS_LIQUID_KERNELS_H
#define VXSI_OPS_POINTS_LIQUID_KERNELS_H

#include "field/band_units.h"
#include "grid/stage_slots.h"
#include "kernel/expansion.h"
#include "ops/points/blend.h"
#include "ops/points/guide.h"

typedef struct vxsi_mark_margin_args {
    vxsi_marks marks;
    const vxs_coord *origins;
} vxsi_mark_margin_args;

VXSI_ITEM_KERNEL(mark_margin, const vxsi_mark_margin_args *args, uint64_t item)
{
    vxsi_mark_leaf_near(&args->marks, args->origins[item / 27],
                        vxsi_neighbour_step((int)(item % 27)));
}

typedef struct vxsi_occupancy_args {
    vxsi_listed_balls listed;
    float *leaves;
} vxsi_occupancy_args;

VXSI_FN void vxsi_find_occupancy(const vxsi_occupancy_args *args, uint64_t leaf, bool has_radii)
{
    vxsi_blend blend;
    vxsi_blend_leaf(&blend, &args->listed, leaf, has_radii, 0, FLT_MAX);
    VXSI_GPU_UNROLL
    for (int plane = 0; plane < 8; plane++) {
        float *values = args->leaves + leaf * VXS_LEAF_VOXELS + (size_t)plane * 64 + VXSI_LANE;
        VXSI_SIMD
        for (uint32_t i = 0; i < VXSI_LANE_VOXELS; i++) {
            values[i * VXSI_LANES] = vxsi_liquid_share(vxsi_means_at(&blend, plane, i, has_radii));
        }
    }
}

VXSI_TEAM_KERNEL(occupancy, const vxsi_occupancy_args *args, uint64_t leaf)
{
    vxsi_find_occupancy(args, leaf, false);
}

VXSI_TEAM_KERNEL(occupancy_with_radii, const vxsi_occupancy_args *args, uint64_t leaf)
{
    vxsi_find_occupancy(args, leaf, true);
}

typedef struct vxsi_guide_args {
    vxsi_stencil stencil;
    const float *narrower, *wider; /* the occupancy, blurred by half the variance and by twice it */
    float along[4];                /* 1 for the axis to blur */
} vxsi_guide_args;

/* The binomial filter with a variance of 1, along one axis. */
VXSI_STENCIL_KERNEL(blur_occupancy, float, VXSI_CROSS, 2, const vxsi_guide_args *args,
                    vxsi_patch patch)
{
    float sum = 0.375F * vxsi_at(patch, 0, 0, 0);
    VXSI_UNROLL
    for (int axis = 0; axis < 3; axis++) {
        sum += args->along[axis] *
               (0.25F * (vxsi_along(patch, axis, -1) + vxsi_along(patch, axis, 1)) +
                0.0625F * (vxsi_along(patch, axis, -2) + vxsi_along(patch, axis, 2)));
    }
    return sum;
}

VXSI_FN float vxsi_clamp_share(float share)
{
    return vxsi_min(vxsi_max(share, 1e-3F), 1 - 1e-3F);
}

/* In deviations: how far a point is from a plane whose blurred occupancy it has. The logistic
 * function stands for the normal distribution. */
VXSI_FN float vxsi_deviations(float occupancy)
{
    occupancy = vxsi_clamp_share(occupancy);
    return vxsi_log((1 - occupancy) / occupancy) * (1 / 1.596F);
}

/* In deviations: how much farther in the wider blur puts the surface. */
VXSI_FN float vxsi_wider_shift(const vxsi_guide_args *args, vxsi_patch patch)
{
    return 1.367F * vxsi_deviations(args->wider[patch.voxel]) -
           vxsi_deviations(vxsi_at(patch, 0, 0, 0));
}

/* In deviations: how far blurring has pulled a curved surface in. That grows as the variance, so
 * each of the other blurs gives an estimate. They agree on a steady curve. Near an edge and in
 * noise they do not, and undoing either would make ripples, so the correction falls as they differ.
 */
VXSI_FN float vxsi_shrinkage(const vxsi_guide_args *args, vxsi_patch patch)
{
    float own = vxsi_deviations(vxsi_at(patch, 0, 0, 0));
    float a = 2 * (own - 0.752F * vxsi_deviations(args->narrower[patch.voxel]));
    float b = vxsi_wider_shift(args, patch);
    float least = vxsi_min(fabsf(a), fabsf(b)),
          size = least * least / vxsi_max(vxsi_max(fabsf(a), fabsf(b)), 1e-9F);
    return a * b > 0 ? (a < 0 ? -size : size) : 0;
}

VXSI_FN float vxsi_level_distance(const vxsi_guide_args *args, vxsi_patch patch)
{
    return VXSI_GUIDE_SIGMA * (vxsi_deviations(vxsi_at(patch, 0, 0, 0)) -
                               vxsi_min(vxsi_max(vxsi_shrinkage(args, patch), -0.5F), 0.5F));
}

VXSI_FN float vxsi_fade(float from, float to, float value)
{
    float t = vxsi_min(vxsi_max((value - from) * (1 / (to - from)), 0), 1);
    return t * t * (3 - 2 * t);
}

VXSI_STENCIL_KERNEL(guide_distances, float, VXSI_CROSS, 1, const vxsi_guide_args *args,
                    vxsi_patch patch)
{
    return vxsi_level_distance(args, patch);
}

/* The guide is trusted deep in the liquid, and near a surface that is as steep as a plane's and
 * only gently curved. Drops, sheets, edges and cracks are neither. */
VXSI_STENCIL_KERNEL(guide_weights, float, VXSI_CROSS, 1, const vxsi_guide_args *args,
                    vxsi_patch patch)
{
    float share = vxsi_clamp_share(vxsi_at(patch, 0, 0, 0)), square = 0;
    VXSI_UNROLL
    for (int axis = 0; axis < 3; axis++) {
        float rise = vxsi_along(patch, axis, 1) - vxsi_along(patch, axis, -1);
        square += rise * rise;
    }
    float slope = sqrtf(square) * (0.5F * VXSI_GUIDE_SIGMA / 1.596F) / (share * (1 - share));
    float level = vxsi_fade(0.76F, 0.86F, slope) *
                  vxsi_fade(0.32F, 0.18F, fabsf(vxsi_wider_shift(args, patch)));
    return vxsi_max(level, vxsi_fade(0.8F, 0.9F, share));
}

/* In the guide's nodes: the reach of a particle of about twice the mean radius. */
#define VXSI_LARGE_REACH 2.7F

typedef struct vxsi_pick_shallow_args {
    vxsi_expansion numbers;
    vxsi_balls balls;
    vxsi_guide_view guide;
} vxsi_pick_shallow_args;

/* A particle this deep reaches only voxels that follow the guide, unless it is very large. */
VXSI_ITEM_KERNEL(pick_shallow, const vxsi_pick_shallow_args *args, uint64_t item)
{
    vxsi_ball ball = vxsi_ball_at(&args->balls, item);
    uint64_t count = 0;
    if (ball.radius * args->guide.per_node > (double)VXSI_LARGE_REACH ||
        vxsi_guide_distance(&args->guide, ball.x, ball.y, ball.z) > -2.8F * VXSI_GUIDE_SIGMA) {
        VXSI_EMIT(args->numbers, item, count, uint32_t, (uint32_t)item);
    }
    vxsi_emitted(&args->numbers, item, count);
}

typedef struct vxsi_pick_visible_args {
    vxsi_expansion numbers;
    const float *radii;
} vxsi_pick_visible_args;

VXSI_ITEM_KERNEL(pick_visible, const vxsi_pick_visible_args *args, uint64_t item)
{
    uint64_t count = 0;
    if (args->radii[item] > 0) {
        VXSI_EMIT(args->numbers, item, count, uint32_t, (uint32_t)item);
    }
    vxsi_emitted(&args->numbers, item, count);
}

typedef struct vxsi_gather_particles_args {
    const uint32_t *numbers;
    const float *from;
    float *to;
    uint64_t width;
} vxsi_gather_particles_args;

VXSI_ITEM_KERNEL(gather_particles, const vxsi_gather_particles_args *args, uint64_t item)
{
    for (uint64_t i = 0; i < args->width; i++) {
        args->to[item * args->width + i] = args->from[args->numbers[item] * args->width + i];
    }
}

typedef struct vxsi_mark_depths_args {
    vxsi_stage_slots slots;
    vxsi_guide_view guide;
} vxsi_mark_depths_args;

/* A slot that no shallow particle reaches is all on one side. Those that one does stay children. */
VXSI_ITEM_KERNEL(mark_depths, const vxsi_mark_depths_args *args, uint64_t item)
{
    uint64_t slot = args->slots.first + item;
    vxs_coord origin = vxsi_stage_origin(&args->slots, slot);
    double half = ((1 << vxsi_slot_shift(args->slots.marks.level)) - 1) * 0.5;
    if (vxsi_guide_distance(&args->guide, origin.x + half, origin.y + half, origin.z + half) < 0) {
        vxsi_stage_mark(&args->slots, slot, VXSI_MARK_INSIDE);
    }
}

typedef struct vxsi_liquid_args {
    vxsi_listed_balls listed;
    vxsi_guide_view guide;
    vxsi_band_units units;
    float spacing; /* of the nodes, in voxels */
    float *leaves;
    float *doubts;
} vxsi_liquid_args;

/* First the guide's distance goes to the leaves, and its doubt beside them. */
VXSI_TEAM_KERNEL(follow_guide, const vxsi_liquid_args *args, uint64_t leaf)
{
    vxs_coord origin = args->listed.origins[leaf];
    vxsi_guide_window window;
    vxsi_open_window(&window, &args->guide, origin);
    VXSI_TEAM_FOR (column, 64) {
        vxsi_guidance line[8];
        vxsi_guide_line(&args->guide, &window, vxsi_voxel_coord(origin, column), line);
        for (uint64_t plane = 0; plane < 8; plane++) {
            args->leaves[leaf * VXS_LEAF_VOXELS + plane * 64 + column] =
                line[plane].distance * args->spacing;
            args->doubts[leaf * VXS_LEAF_VOXELS + plane * 64 + column] = line[plane].doubt;
        }
    }
}

/* The guide fills any pit, but shaves only a little off the blend, and less the higher above it. So
 * drops stay whole, and a corner that the blur rounds stays joined. */
VXSI_FN float vxsi_guided_distance(float guide, float doubt, float spacing, vxsi_means means,
                                   float length)
{
    float blended = length * vxsi_blended_distance(means);
    float shaved = vxsi_fade(1.2F * spacing, 0, guide) * (0.65F / VXSI_PARTICLE_REACH) *
                   (means.reach * length);
    return (1 - doubt) * vxsi_min(guide, blended + shaved) + doubt * blended;
}

/* In one blend, small particles would outvote a large one, and their surface would cut through it.
 * So the large ones have a blend of their own, and the two liquids are united. */
VXSI_FN void vxsi_add_large_particles(const vxsi_liquid_args *args, uint64_t leaf,
                                      vxsi_blend *blend)
{
    float *values = args->leaves + leaf * VXS_LEAF_VOXELS;
    const vxsi_band_units units = args->units;
    vxsi_blend_leaf(blend, &args->listed, leaf, true, VXSI_LARGE_REACH * args->spacing, FLT_MAX);
    VXSI_GPU_UNROLL
    for (int plane = 0; plane < 8; plane++) {
        VXSI_SIMD
        for (uint32_t i = 0; i < VXSI_LANE_VOXELS; i++) {
            size_t voxel = (size_t)plane * 64 + (size_t)i * VXSI_LANES + VXSI_LANE;
            float distance =
                blend->length * vxsi_blended_distance(vxsi_means_at(blend, plane, i, true));
            values[voxel] =
                vxsi_min(values[voxel], vxsi_band_value(&units, fabsf(distance), distance < 0));
        }
    }
}

/* A leaf needs no particles if it is all below a guide that is trusted. */
VXSI_FN void vxsi_fill_liquid(const vxsi_liquid_args *args, uint64_t leaf, bool has_radii)
{
    float *values = args->leaves + leaf * VXS_LEAF_VOXELS;
    const float *doubts = args->doubts + leaf * VXS_LEAF_VOXELS;
    uint32_t any_doubt = 0;
    VXSI_TEAM_FOR (i, VXS_LEAF_VOXELS) {
        any_doubt |= (uint32_t)(doubts[i] != 0) | (uint32_t)(values[i] > -args->spacing);
    }
    vxsi_blend blend;
    float most = vxsi_team_any(any_doubt != 0) ? VXSI_LARGE_REACH * args->spacing : 0;
    vxsi_blend_leaf(&blend, &args->listed, leaf, has_radii, 0, most);
    const vxsi_band_units units = args->units;
    VXSI_GPU_UNROLL
    for (int plane = 0; plane < 8; plane++) {
        VXSI_SIMD
        for (uint32_t i = 0; i < VXSI_LANE_VOXELS; i++) {
            size_t voxel = (size_t)plane * 64 + (size_t)i * VXSI_LANES + VXSI_LANE;
            float distance =
                vxsi_guided_distance(values[voxel], doubts[voxel], args->spacing,
                                     vxsi_means_at(&blend, plane, i, has_radii), blend.length);
            values[voxel] = vxsi_band_value(&units, fabsf(distance), distance < 0);
        }
    }
    if (has_radii && most > 0 && blend.length > most) {
        vxsi_add_large_particles(args, leaf, &blend);
    }
}

VXSI_TEAM_KERNEL(liquid, const vxsi_liquid_args *args, uint64_t leaf)
{
    vxsi_fill_liquid(args, leaf, false);
}

VXSI_TEAM_KERNEL(liquid_with_radii, const vxsi_liquid_args *args, uint64_t leaf)
{
    vxsi_fill_liquid(args, leaf, true);
}

#endif
