/* Kernels that measure the gaps between a level set and its target, and close them. A side is 0 for
 * the target's inside and 1 for its outside. */
#ifndef VXSI_OPS_LEVELSET_MORPH_KERNELS_H
#define VXSI_OPS_LEVELSET_MORPH_KERNELS_H

#include "field/band_units.h"
#include "kernel/totals.h"

/* A voxel within this many of the surface is at its front. */
#define VXSI_FRONT_VOXELS 1.5F

/* For some time, a gap closes at its own width, or at the top speed if that is less. */
typedef struct vxsi_approach {
    float top_speed, time;
    float decay; /* exp(-time) */
} vxsi_approach;

VXSI_FN float vxsi_gap_after(vxsi_approach approach, float gap)
{
    float steady = gap / approach.top_speed - 1; /* the time spent at the top speed */
    if (steady >= approach.time) {
        return fmaf(-approach.time, approach.top_speed, gap);
    }
    return steady > 0 ? approach.top_speed * (float)vxsi_exp((double)(steady - approach.time))
                      : gap * approach.decay;
}

typedef struct vxsi_measure_gaps_args {
    vxsi_totals totals; /* four maxima of floats' bits: each side at the front, then beyond it */
    const float *values, *targets;
    float front;
} vxsi_measure_gaps_args;

/* How deep in the target's sides lie the voxels that are not yet on them. */
VXSI_TEAM_KERNEL(measure_gaps, const vxsi_measure_gaps_args *args, uint64_t leaf)
{
    uint32_t depths[4] = {0, 0, 0, 0};
    VXSI_TEAM_FOR (i, VXS_LEAF_VOXELS) {
        float value = args->values[leaf * VXS_LEAF_VOXELS + i];
        float target = args->targets[leaf * VXS_LEAF_VOXELS + i];
        uint32_t depth = (value < 0) != (target < 0) ? vxsi_float_bits(fabsf(target)) : 0;
        uint32_t kind = (fabsf(value) > args->front ? 2U : 0U) + (value < 0 ? 1U : 0U);
        VXSI_UNROLL
        for (uint32_t k = 0; k < 4; k++) {
            depths[k] = k == kind && depth > depths[k] ? depth : depths[k];
        }
    }
    VXSI_UNROLL
    for (uint32_t k = 0; k < 4; k++) {
        uint64_t deepest = vxsi_team_max(depths[k]);
        if (VXSI_LANE == 0) {
            vxsi_total_max(&args->totals, leaf, k, deepest);
        }
    }
}

VXSI_FN float vxsi_within_band(float value, float background)
{
    return vxsi_max(-background, vxsi_min(background, value));
}

typedef struct vxsi_close_gaps_args {
    const float *values, *targets;
    float *results;
    float background;
    vxsi_approach approach;
} vxsi_close_gaps_args;

VXSI_TEAM_KERNEL(close_gaps, const vxsi_close_gaps_args *args, uint64_t leaf)
{
    VXSI_TEAM_FOR (i, VXS_LEAF_VOXELS) {
        uint64_t voxel = leaf * VXS_LEAF_VOXELS + i;
        float value = args->values[voxel];
        if (fabsf(value) < args->background) {
            float target = args->targets[voxel];
            float gap = vxsi_gap_after(args->approach, fabsf(value - target));
            value =
                vxsi_within_band(value < target ? target - gap : target + gap, args->background);
        }
        args->results[voxel] = vxsi_canonical(value);
    }
}

typedef struct vxsi_shrink_side_args {
    const float *values;
    const float *bounds; /* NULL, or a level set whose front the result must not pass */
    float *results;
    float sign; /* that makes the side negative */
    float background, depth, front;
} vxsi_shrink_side_args;

/* Leaves of one side only what is deeper than some depth. */
VXSI_TEAM_KERNEL(shrink_side, const vxsi_shrink_side_args *args, uint64_t leaf)
{
    VXSI_TEAM_FOR (i, VXS_LEAF_VOXELS) {
        uint64_t voxel = leaf * VXS_LEAF_VOXELS + i;
        float value = args->sign * args->values[voxel];
        if (fabsf(value) < args->background) {
            float bound = args->bounds ? args->sign * args->bounds[voxel] : FLT_MAX;
            value += args->depth;
            value = bound > args->front ? value : vxsi_max(value, bound);
        }
        args->results[voxel] =
            vxsi_canonical(args->sign * vxsi_within_band(value, args->background));
    }
}

#endif
