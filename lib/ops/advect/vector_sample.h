/* The trilinear sample of three channels at once, which share their look-ups unless they are
 * staggered. It has the bits of three calls of vxs_sample_trilinear. */
#ifndef VXSI_OPS_ADVECT_VECTOR_SAMPLE_H
#define VXSI_OPS_ADVECT_VECTOR_SAMPLE_H

#include "field/mapping.h"

VXSI_FN float vxsi_value_in(const vxsi_channel_view *channel, vxsi_ref ref, vxs_coord at)
{
    return *(const float *)vxsi_ref_element(channel, ref, vxs_voxel_offset(at), sizeof(float));
}

VXSI_FN float vxsi_mix_cube(const float v[8], vxs_float3 at)
{
    return vxsi_mix(vxsi_mix_square(v[0], v[1], v[2], v[3], at.y, at.z),
                    vxsi_mix_square(v[4], v[5], v[6], v[7], at.y, at.z), at.x);
}

VXSI_FN float vxsi_sample_corners(const vxsi_channel_view *channel, const vxsi_ref refs[8],
                                  vxs_position at)
{
    float values[8];
    VXSI_UNROLL
    for (uint32_t i = 0; i < 8; i++) {
        values[i] = vxsi_value_in(channel, refs[i],
                                  vxsi_box_corner(at.voxel, vxsi_coord_after(at.voxel), i));
    }
    return vxsi_mix_cube(values, at.offset);
}

/* The cube must lie within the leaf. */
VXSI_FN float vxsi_sample_leaf(const vxsi_channel_view *channel, vxsi_ref leaf, vxs_position at)
{
    const float *v =
        (const float *)vxsi_ref_element(channel, leaf, vxs_voxel_offset(at.voxel), sizeof(float));
    const float values[8] = {v[0], v[1], v[8], v[9], v[64], v[65], v[72], v[73]};
    return vxsi_mix_cube(values, at.offset);
}

VXSI_FN vxs_float3 vxsi_sample_vector_anywhere(vxs_accessor *accessor, bool is_staggered,
                                               vxs_position centre)
{
    vxs_float3 sample = {0, 0, 0};
    vxsi_ref refs[8] = {0};
    VXSI_ROLLED
    for (uint32_t c = 0; c < 3; c++) {
        vxs_position at = is_staggered ? vxs_position_staggered(centre, c) : centre;
        if (is_staggered || c == 0) {
            vxsi_corner_refs(accessor, at.voxel, vxsi_coord_after(at.voxel), refs);
        }
        sample = vxs_float3_of(sample.y, sample.z,
                               vxsi_sample_corners(&accessor->channels[c], refs, at));
    }
    return sample;
}

VXSI_FN vxs_float3 vxsi_sample_vector(vxs_accessor *accessor, bool is_staggered, vxs_position at)
{
    const vxsi_channel_view *views = accessor->channels;
    vxsi_ref ref = vxsi_accessor_find(accessor, at.voxel);
    if (!is_staggered && at.offset.x == 0 && at.offset.y == 0 && at.offset.z == 0) {
        return vxs_float3_of(vxsi_value_in(&views[0], ref, at.voxel),
                             vxsi_value_in(&views[1], ref, at.voxel),
                             vxsi_value_in(&views[2], ref, at.voxel));
    }
    /* A fast path within one leaf. On a GPU it would only make the warp diverge. */
    if (VXSI_LANES == 1 && !is_staggered && vxsi_is_leaf(ref) && ~at.voxel.x & 7 &&
        ~at.voxel.y & 7 && ~at.voxel.z & 7) {
        return vxs_float3_of(vxsi_sample_leaf(&views[0], ref, at),
                             vxsi_sample_leaf(&views[1], ref, at),
                             vxsi_sample_leaf(&views[2], ref, at));
    }
    return vxsi_sample_vector_anywhere(accessor, is_staggered, at);
}

#endif
