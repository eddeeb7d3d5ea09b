/* The kernels of the differential operators. */
#ifndef VXSI_OPS_OPERATORS_OPERATORS_KERNELS_H
#define VXSI_OPS_OPERATORS_OPERATORS_KERNELS_H

#include "kernel/stencil.h"
#include "kernel/team.h"

#include <float.h>
#include <voxspan/grid.h>

/* What turns differences between voxels into derivatives in the world. The weights of second
 * differences are divided by the unit, so that no square of a voxel's side need fit in a float. */
typedef struct vxsi_metric {
    float first[3][3]; /* of a difference over two voxels, by index axis and then world axis */
    float second[3];   /* of vxsi_second_difference, in the Laplacian */
    float mixed[3];    /* of vxsi_mixed_difference */
    float unit;        /* a power of two near one over the shortest side */
    float per_unit;
    bool is_sheared;
} vxsi_metric;

typedef struct vxsi_scalar_operator_args {
    vxsi_stencil stencil;
    vxsi_metric metric;
} vxsi_scalar_operator_args;

typedef struct vxsi_vector_operator_args {
    vxsi_vector_stencil stencil;
    vxsi_metric metric;
    bool staggered;
} vxsi_vector_operator_args;

/* A term whose weight is 0 is no term, even if it is infinite or NaN. */
VXSI_FN float vxsi_add_weighted(float sum, float weight, float term)
{
    return fmaf(weight, vxsi_bits_float(vxsi_float_bits(term) & (weight != 0 ? ~0U : 0)), sum);
}

/* The exponent's bits of the largest of three, kept to where a power of two has an inverse. */
VXSI_FN int32_t vxsi_common_exponent(float x, float y, float z)
{
    const float values[3] = {x, y, z};
    int32_t largest = 1 << 23;
    VXSI_UNROLL
    for (int i = 0; i < 3; i++) {
        int32_t exponent = (int32_t)(vxsi_float_bits(values[i]) & 0x7f800000U);
        largest = exponent > largest ? exponent : largest;
    }
    return largest < 253 << 23 ? largest : 253 << 23;
}

VXSI_FN float vxsi_undo_exponent(int32_t exponent)
{
    return vxsi_bits_float((uint32_t)((254 << 23) - exponent));
}

VXSI_FN float vxsi_laplacian_of(const vxsi_metric *metric, vxsi_patch patch)
{
    float sum = 0;
    VXSI_UNROLL
    for (int axis = 0; axis < 3; axis++) {
        sum = fmaf(metric->second[axis], vxsi_second_difference(patch, axis), sum);
    }
    return sum * metric->unit;
}

VXSI_LIGHT_KERNEL(laplacian, float, const vxsi_scalar_operator_args *args, vxsi_patch patch)
{
    return vxsi_laplacian_of(&args->metric, patch);
}

VXSI_FN float vxsi_sheared_laplacian_of(const vxsi_metric *metric, vxsi_patch patch)
{
    float sum = 0;
    VXSI_UNROLL
    for (int axis = 0; axis < 3; axis++) {
        sum = fmaf(metric->second[axis], vxsi_second_difference(patch, axis), sum);
        sum = vxsi_add_weighted(sum, metric->mixed[axis], vxsi_mixed_difference(patch, axis));
    }
    return sum * metric->unit;
}

VXSI_STENCIL_KERNEL(sheared_laplacian, float, VXSI_BOX, 1, const vxsi_scalar_operator_args *args,
                    vxsi_patch patch)
{
    return vxsi_sheared_laplacian_of(&args->metric, patch);
}

VXSI_FN float vxsi_central_difference(vxsi_patch patch, int axis)
{
    return vxsi_along(patch, axis, 1) - vxsi_along(patch, axis, -1);
}

/* Half of: the Laplacian less its part along the normal, over the gradient's length. The values'
 * scale cancels, so it is divided out first, and the normal is in the metric's unit. */
VXSI_FN float vxsi_mean_curvature_of(const vxsi_metric *metric, vxsi_patch patch)
{
    const float differences[3] = {vxsi_central_difference(patch, 0),
                                  vxsi_central_difference(patch, 1),
                                  vxsi_central_difference(patch, 2)};
    float scale =
        vxsi_undo_exponent(vxsi_common_exponent(differences[0], differences[1], differences[2]));
    float squared = 0;
    float step[3] = {0, 0, 0}; /* the normal, in index space */
    VXSI_UNROLL
    for (int world = 0; world < 3; world++) {
        float normal = 0;
        VXSI_UNROLL
        for (int axis = 0; axis < 3; axis++) {
            normal = fmaf(metric->first[axis][world] * metric->per_unit, differences[axis] * scale,
                          normal);
        }
        squared = fmaf(normal, normal, squared);
        VXSI_UNROLL
        for (int axis = 0; axis < 3; axis++) {
            step[axis] =
                fmaf(2 * metric->first[axis][world] * metric->per_unit, normal, step[axis]);
        }
    }
    float laplacian = 0;
    float along_normal = 0;
    VXSI_UNROLL
    for (int axis = 0; axis < 3; axis++) {
        float second = vxsi_second_difference(patch, axis) * scale;
        float mixed = vxsi_mixed_difference(patch, axis) * scale;
        float across = 0.5F * step[(axis + 1) % 3] * step[(axis + 2) % 3];
        laplacian = fmaf(metric->second[axis], second, fmaf(metric->mixed[axis], mixed, laplacian));
        along_normal = fmaf(step[axis] * step[axis], second, fmaf(across, mixed, along_normal));
    }
    float curvature = fmaf(-metric->unit, along_normal / squared, laplacian) / (2 * sqrtf(squared));
    return vxsi_bits_float(vxsi_float_bits(curvature) & (squared != 0 ? ~0U : 0));
}

VXSI_STENCIL_KERNEL(mean_curvature, float, VXSI_BOX, 1, const vxsi_scalar_operator_args *args,
                    vxsi_patch patch)
{
    return vxsi_mean_curvature_of(&args->metric, patch);
}

/* The difference over two voxels around the centre of the cell. A staggered channel has values
 * half a voxel to each side of that along its own axis, and their differences are averaged. */
VXSI_FN float vxsi_difference_at_centre(vxsi_patch patch, int channel, int axis, bool staggered)
{
    vxsi_patch lower = vxsi_patch_of_channel(patch, channel);
    if (!staggered) {
        return vxsi_central_difference(lower, axis);
    }
    if (axis == channel) {
        return 2 * (vxsi_along(lower, axis, 1) - vxsi_at(lower, 0, 0, 0));
    }
    vxsi_patch upper = lower;
    upper.centre += channel == 0 ? patch.x_stride : channel == 1 ? patch.y_stride : 1;
    return 0.5F * (vxsi_central_difference(lower, axis) + vxsi_central_difference(upper, axis));
}

/* A channel's derivative along a world axis. */
VXSI_FN float vxsi_world_derivative(const vxsi_metric *metric, vxsi_patch patch, int channel,
                                    int world, bool staggered)
{
    float sum = 0;
    VXSI_UNROLL
    for (int axis = 0; axis < 3; axis++) {
        sum = vxsi_add_weighted(sum, metric->first[axis][world],
                                vxsi_difference_at_centre(patch, channel, axis, staggered));
    }
    return sum;
}

VXSI_FN vxsi_components vxsi_gradient_of(const vxsi_metric *metric, vxsi_patch patch)
{
    vxsi_components gradient;
    VXSI_UNROLL
    for (int world = 0; world < 3; world++) {
        gradient.at[world] = vxsi_world_derivative(metric, patch, 0, world, false);
    }
    return gradient;
}

VXSI_LIGHT_KERNEL(gradient, vxsi_components, const vxsi_scalar_operator_args *args,
                  vxsi_patch patch)
{
    return vxsi_gradient_of(&args->metric, patch);
}

/* For index axes that lie along the world's. */
VXSI_FN vxsi_components vxsi_staggered_gradient_of(const vxsi_metric *metric, vxsi_patch patch)
{
    vxsi_components gradient;
    VXSI_UNROLL
    for (int axis = 0; axis < 3; axis++) {
        float difference = vxsi_at(patch, 0, 0, 0) - vxsi_along(patch, axis, -1);
        gradient.at[axis] = fmaf(2 * metric->first[axis][axis], difference, 0);
    }
    return gradient;
}

VXSI_LIGHT_KERNEL(staggered_gradient, vxsi_components, const vxsi_scalar_operator_args *args,
                  vxsi_patch patch)
{
    return vxsi_staggered_gradient_of(&args->metric, patch);
}

VXSI_FN float vxsi_divergence_of(const vxsi_metric *metric, vxsi_patch patch, bool staggered)
{
    return vxsi_world_derivative(metric, patch, 0, 0, staggered) +
           vxsi_world_derivative(metric, patch, 1, 1, staggered) +
           vxsi_world_derivative(metric, patch, 2, 2, staggered);
}

VXSI_LIGHT_KERNEL(divergence, float, const vxsi_vector_operator_args *args, vxsi_patch patch)
{
    return vxsi_divergence_of(&args->metric, patch, false);
}

VXSI_STENCIL_KERNEL(staggered_divergence, float, VXSI_BOX, 1, const vxsi_vector_operator_args *args,
                    vxsi_patch patch)
{
    return vxsi_divergence_of(&args->metric, patch, true);
}

/* Where the index axes lie along the world's, a third of the differences is enough. */
VXSI_LIGHT_KERNEL(aligned_divergence, float, const vxsi_vector_operator_args *args,
                  vxsi_patch patch)
{
    uint32_t staggered = args->staggered ? ~0U : 0;
    float sum = 0;
    VXSI_UNROLL
    for (int axis = 0; axis < 3; axis++) {
        vxsi_patch own = vxsi_patch_of_channel(patch, axis);
        float below = vxsi_bits_float((vxsi_float_bits(vxsi_at(own, 0, 0, 0)) & staggered) |
                                      (vxsi_float_bits(vxsi_along(own, axis, -1)) & ~staggered));
        float weight = args->metric.first[axis][axis] * (float)(1 + (staggered & 1));
        sum = fmaf(weight, vxsi_along(own, axis, 1) - below, sum);
    }
    return sum;
}

VXSI_FN vxsi_components vxsi_curl_of(const vxsi_metric *metric, vxsi_patch patch, bool staggered)
{
    vxsi_components curl;
    VXSI_UNROLL
    for (int world = 0; world < 3; world++) {
        int next = (world + 1) % 3;
        int last = (world + 2) % 3;
        curl.at[world] = vxsi_world_derivative(metric, patch, last, next, staggered) -
                         vxsi_world_derivative(metric, patch, next, last, staggered);
    }
    return curl;
}

VXSI_LIGHT_KERNEL(curl, vxsi_components, const vxsi_vector_operator_args *args, vxsi_patch patch)
{
    return vxsi_curl_of(&args->metric, patch, false);
}

VXSI_STENCIL_KERNEL(staggered_curl, vxsi_components, VXSI_BOX, 1,
                    const vxsi_vector_operator_args *args, vxsi_patch patch)
{
    return vxsi_curl_of(&args->metric, patch, true);
}

/* Scaled by a power of two, so that the squares neither overflow nor vanish. */
VXSI_FN float vxsi_magnitude_of(float x, float y, float z)
{
    int32_t exponent = vxsi_common_exponent(x, y, z);
    float scale = vxsi_undo_exponent(exponent);
    x *= scale;
    y *= scale;
    z *= scale;
    float length = sqrtf(fmaf(x, x, fmaf(y, y, z * z)));
    return vxsi_canonical(length * vxsi_bits_float((uint32_t)exponent));
}

VXSI_LIGHT_KERNEL(staggered_magnitude, float, const vxsi_vector_operator_args *args,
                  vxsi_patch patch)
{
    (void)args;
    float centred[3];
    VXSI_UNROLL
    for (int axis = 0; axis < 3; axis++) {
        vxsi_patch own = vxsi_patch_of_channel(patch, axis);
        centred[axis] = fmaf(0.5F, vxsi_at(own, 0, 0, 0), 0.5F * vxsi_along(own, axis, 1));
    }
    return vxsi_magnitude_of(centred[0], centred[1], centred[2]);
}

typedef struct vxsi_magnitude_args {
    const float *channels[3];
    const vxs_mask *masks;
    float background;
    float *result;
} vxsi_magnitude_args;

/* A lane loads four quads of each channel before it uses any, and none that has no active voxel. */
VXSI_TEAM_KERNEL(magnitude, const vxsi_magnitude_args *args, uint64_t leaf)
{
    const uint8_t *rows = (const uint8_t *)args->masks[leaf].words;
    VXSI_GPU_UNROLL
    for (uint32_t batch = 0; batch < VXS_LEAF_VOXELS; batch += 16 * VXSI_LANES) {
        uint32_t states[4];
        uint64_t places[4];
        vxsi_quad loaded[4][3];
        VXSI_UNROLL
        for (uint32_t i = 0; i < 4; i++) {
            uint32_t offset = batch + 4 * (i * VXSI_LANES + VXSI_LANE);
            places[i] = leaf * VXS_LEAF_VOXELS + offset;
            states[i] = (uint32_t)rows[offset / 8] >> offset % 8 & 15;
            VXSI_UNROLL
            for (int c = 0; c < 3; c++) {
                loaded[i][c] =
                    states[i] ? vxsi_quad_load(args->channels[c] + places[i]) : vxsi_quad_of(1);
            }
        }
        VXSI_UNROLL
        for (uint32_t i = 0; i < 4; i++) {
            vxsi_quad result = vxsi_quad_of(args->background);
            if (states[i]) {
                vxsi_quad lengths;
                VXSI_SIMD
                for (int z = 0; z < 4; z++) {
                    lengths.at[z] = vxsi_magnitude_of(loaded[i][0].at[z], loaded[i][1].at[z],
                                                      loaded[i][2].at[z]);
                }
                result = vxsi_quad_select(states[i], lengths, result);
            }
            vxsi_quad_store(args->result + places[i], result);
        }
    }
}

typedef struct vxsi_operate_on_tiles_args {
    const vxs_tile *stored;
    const float *sources[3]; /* the tiles of the channels that the result depends on, then NULL */
    bool is_magnitude;
    float background;
    float *result;
} vxsi_operate_on_tiles_args;

/* An active tile gets what a leaf of its values would: a derivative is 0 if they are finite. */
VXSI_ITEM_KERNEL(operate_on_tiles, const vxsi_operate_on_tiles_args *args, uint64_t tile)
{
    if (tile < VXSI_FIRST_STORED_TILE || !args->stored[tile - VXSI_FIRST_STORED_TILE].active) {
        args->result[tile] = args->background;
        return;
    }
    float values[3];
    bool finite = true;
    VXSI_UNROLL
    for (int c = 0; c < 3; c++) {
        values[c] = args->sources[c] ? args->sources[c][tile] : 0;
        finite &= fabsf(values[c]) <= FLT_MAX;
    }
    float derivative = finite ? 0 : vxsi_canonical(NAN);
    args->result[tile] =
        args->is_magnitude ? vxsi_magnitude_of(values[0], values[1], values[2]) : derivative;
}

#endif
