/* Values and gradients of a grid between its voxels. They are NaN unless view.can_sample.
 *
 * Samples read inactive voxels too, so a level set has the right sign outside its band. Where the
 * voxels are all equal, a sample is exactly that value. Gradients are in index space;
 * vxs_map_gradient_to_world converts them. */
#ifndef VOXSPAN_VIEW_SAMPLE_H
#define VOXSPAN_VIEW_SAMPLE_H

#include "block.h"

typedef enum vxs_interpolation {
    VXS_INTERPOLATION_TRILINEAR = 0,
    VXS_INTERPOLATION_NEAREST = 1,
    VXS_INTERPOLATION_TRIQUADRATIC =
        2 /* parabolas through the voxel below and its two neighbours */
} vxs_interpolation;

/* Linear interpolation. With a weight under 1, rounding cannot take the result beyond b. */
VXSI_INLINE float vxsi_mix(float a, float b, float weight)
{
    return a + weight * (b - a);
}

VXSI_INLINE float vxsi_mix_square(float a, float b, float c, float d, float slow, float fast)
{
    return vxsi_mix(vxsi_mix(a, b, fast), vxsi_mix(c, d, fast), slow);
}

/* The voxel whose centre is nearest. Halfway between two, it is the upper. */
VXSI_INLINE vxs_coord vxs_position_nearest(vxs_position at)
{
    vxs_coord after = vxsi_coord_after(at.voxel);
    return vxs_coord_of(at.offset.x < 0.5F ? at.voxel.x : after.x,
                        at.offset.y < 0.5F ? at.voxel.y : after.y,
                        at.offset.z < 0.5F ? at.voxel.z : after.z);
}

/* One channel's value at that voxel. */
VXSI_INLINE float vxs_sample_nearest(vxs_accessor *accessor, uint32_t channel, vxs_position at)
{
    return vxs_accessor_float(accessor, channel, vxs_position_nearest(at));
}

/* One channel, interpolated linearly between the 8 voxels around a position. */
VXSI_INLINE float vxs_sample_trilinear(vxs_accessor *accessor, uint32_t channel, vxs_position at)
{
    float v[8];
    vxsi_read_cube(accessor, channel, at.voxel, v);
    return vxsi_mix(vxsi_mix_square(v[0], v[1], v[2], v[3], at.offset.y, at.offset.z),
                    vxsi_mix_square(v[4], v[5], v[6], v[7], at.offset.y, at.offset.z), at.offset.x);
}

/* The derivative of vxs_sample_trilinear, which jumps from cube to cube. */
VXSI_INLINE vxs_float3 vxs_gradient_trilinear(vxs_accessor *accessor, uint32_t channel,
                                              vxs_position at)
{
    vxs_float3 u = at.offset;
    float v[8];
    vxsi_read_cube(accessor, channel, at.voxel, v);
    return vxs_float3_of(
        vxsi_mix_square(v[4] - v[0], v[5] - v[1], v[6] - v[2], v[7] - v[3], u.y, u.z),
        vxsi_mix_square(v[2] - v[0], v[3] - v[1], v[6] - v[4], v[7] - v[5], u.x, u.z),
        vxsi_mix_square(v[1] - v[0], v[3] - v[2], v[5] - v[4], v[7] - v[6], u.x, u.y));
}

/* The parabola through three values a voxel apart, at u from the middle one. A bias of 1/4 makes it
 * the quadratic B-spline over them. */
VXSI_INLINE float vxsi_parabola(const float v[3], float u, float bias)
{
    float half_second_difference = 0.5F * ((v[0] - v[1]) + (v[2] - v[1]));
    return v[1] + ((u * u + bias) * half_second_difference + u * (0.5F * (v[2] - v[0])));
}

VXSI_INLINE float vxsi_parabola_slope(const float v[3], float u)
{
    return u * ((v[0] - v[1]) + (v[2] - v[1])) + 0.5F * (v[2] - v[0]);
}

typedef struct vxsi_value_and_slope {
    float value;
    vxs_float3 slope;
} vxsi_value_and_slope;

/* Such parabolas along z, then y, then x. */
VXSI_INLINE vxsi_value_and_slope vxsi_fit_block(vxs_accessor *accessor, uint32_t channel,
                                                vxs_coord centre, vxs_float3 u, float bias)
{
    float block[27];
    float planes[3];
    float y_slopes[3];
    float z_slopes[3];
    vxsi_read_block(accessor, channel, centre, block);
    VXSI_VIEW_UNROLLED
    for (int x = 0; x < 3; x++) {
        float rows[3];
        float row_slopes[3];
        VXSI_VIEW_UNROLLED
        for (int y = 0; y < 3; y++) {
            rows[y] = vxsi_parabola(&block[9 * x + 3 * y], u.z, bias);
            row_slopes[y] = vxsi_parabola_slope(&block[9 * x + 3 * y], u.z);
        }
        planes[x] = vxsi_parabola(rows, u.y, bias);
        y_slopes[x] = vxsi_parabola_slope(rows, u.y);
        z_slopes[x] = vxsi_parabola(row_slopes, u.y, bias);
    }
    vxsi_value_and_slope fit = {vxsi_parabola(planes, u.x, bias),
                                {vxsi_parabola_slope(planes, u.x),
                                 vxsi_parabola(y_slopes, u.x, bias),
                                 vxsi_parabola(z_slopes, u.x, bias)}};
    return fit;
}

/* One channel, from 27 voxels. It may overshoot their values, and so a majorant. */
VXSI_INLINE float vxs_sample_triquadratic(vxs_accessor *accessor, uint32_t channel, vxs_position at)
{
    return vxsi_fit_block(accessor, channel, at.voxel, at.offset, 0).value;
}

/* The derivative of vxs_sample_triquadratic. */
VXSI_INLINE vxs_float3 vxs_gradient_triquadratic(vxs_accessor *accessor, uint32_t channel,
                                                 vxs_position at)
{
    return vxsi_fit_block(accessor, channel, at.voxel, at.offset, 0).slope;
}

/* Central differences at the nearest voxel. */
VXSI_INLINE vxs_float3 vxs_gradient_nearest(vxs_accessor *accessor, uint32_t channel,
                                            vxs_position at)
{
    float v[27];
    vxsi_read_block(accessor, channel, vxs_position_nearest(at), v);
    return vxs_float3_of(0.5F * (v[22] - v[4]), 0.5F * (v[16] - v[10]), 0.5F * (v[14] - v[12]));
}

/* The gradient of the quadratic B-spline over the voxels. It is continuous, so it suits shading. */
VXSI_INLINE vxs_float3 vxs_gradient_smooth(vxs_accessor *accessor, uint32_t channel,
                                           vxs_position at)
{
    vxs_float3 u = at.offset;
    u = vxs_float3_of(u.x < 0.5F ? u.x : u.x - 1, u.y < 0.5F ? u.y : u.y - 1,
                      u.z < 0.5F ? u.z : u.z - 1);
    return vxsi_fit_block(accessor, channel, vxs_position_nearest(at), u, 0.25F).slope;
}

/* The sampler that the interpolation argument selects. */
VXSI_INLINE float vxs_sample(vxs_accessor *accessor, uint32_t channel, vxs_position at,
                             vxs_interpolation interpolation)
{
    return interpolation == VXS_INTERPOLATION_NEAREST ? vxs_sample_nearest(accessor, channel, at)
           : interpolation == VXS_INTERPOLATION_TRIQUADRATIC
               ? vxs_sample_triquadratic(accessor, channel, at)
               : vxs_sample_trilinear(accessor, channel, at);
}

/* The gradient that the interpolation argument selects. */
VXSI_INLINE vxs_float3 vxs_gradient(vxs_accessor *accessor, uint32_t channel, vxs_position at,
                                    vxs_interpolation interpolation)
{
    return interpolation == VXS_INTERPOLATION_NEAREST ? vxs_gradient_nearest(accessor, channel, at)
           : interpolation == VXS_INTERPOLATION_TRIQUADRATIC
               ? vxs_gradient_triquadratic(accessor, channel, at)
               : vxs_gradient_trilinear(accessor, channel, at);
}

VXSI_INLINE void vxsi_add_half_voxel(int32_t *voxel, float *offset)
{
    float moved = *offset < 0.5F ? *offset + 0.5F : *offset - 0.5F;
    *voxel += *offset >= 0.5F && *voxel < VXS_COORD_MAX;
    *offset = VXSI_LESSER(moved, VXSI_UNDER_ONE);
}

/* Where to sample one channel of a staggered vector. Each lies on the voxel's lower face along its
 * own axis. */
VXSI_INLINE vxs_position vxs_position_staggered(vxs_position at, uint32_t channel)
{
    if (channel == 0) {
        vxsi_add_half_voxel(&at.voxel.x, &at.offset.x);
    } else if (channel == 1) {
        vxsi_add_half_voxel(&at.voxel.y, &at.offset.y);
    } else {
        vxsi_add_half_voxel(&at.voxel.z, &at.offset.z);
    }
    return at;
}

/* The three channels of a vector grid, staggered if the grid is. NaN if it has fewer. */
VXSI_INLINE vxs_float3 vxs_sample_vector(vxs_accessor *accessor, vxs_position at,
                                         vxs_interpolation interpolation)
{
    float parts[3];
    if (accessor->view->channel_count < 3) {
        return vxsi_no_vector();
    }
    VXSI_VIEW_UNROLLED
    for (uint32_t c = 0; c < 3; c++) {
        parts[c] = vxs_sample(accessor, c,
                              accessor->view->is_staggered ? vxs_position_staggered(at, c) : at,
                              interpolation);
    }
    return vxs_float3_of(parts[0], parts[1], parts[2]);
}

/* The gradient of each of those channels. */
VXSI_INLINE void vxs_gradient_vector(vxs_accessor *accessor, vxs_position at,
                                     vxs_interpolation interpolation, vxs_float3 gradients[3])
{
    VXSI_VIEW_UNROLLED
    for (uint32_t c = 0; c < 3; c++) {
        gradients[c] =
            accessor->view->channel_count < 3
                ? vxsi_no_vector()
                : vxs_gradient(accessor, c,
                               accessor->view->is_staggered ? vxs_position_staggered(at, c) : at,
                               interpolation);
    }
}

#endif
