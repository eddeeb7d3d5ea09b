/* The kernel that repeats a scan's faces outward. */
#ifndef VXSI_OPS_SPACE_RESAMPLE_KERNELS_H
#define VXSI_OPS_SPACE_RESAMPLE_KERNELS_H

#include "kernel/cells.h"
#include "kernel/team.h"

typedef struct vxsi_pad_leaves_args {
    vxsi_index index;
    vxsi_channel_view source;
    vxsi_span states;
    vxs_box box;
    int32_t width;
    const vxs_coord *origins;
    float *leaves;
    vxs_mask *masks;
} vxsi_pad_leaves_args;

VXSI_FN int32_t vxsi_clamp_if_near(int32_t at, int32_t low, int32_t high, int32_t width)
{
    int32_t nearest = at < low ? low : at > high ? high : at;
    int64_t gap = (int64_t)at - nearest;
    return gap < -width || gap > width ? at : nearest;
}

VXSI_TEAM_KERNEL(pad_leaves, const vxsi_pad_leaves_args *args, uint64_t leaf)
{
    vxs_accessor accessor = vxsi_accessor_over(&args->index, &args->source);
    vxs_box box = args->box;
    for (uint32_t x = 0; x < 8; x++) {
        uint64_t states = 0;
        VXSI_TEAM_FOR (bit, 64) {
            vxs_coord at = vxsi_voxel_coord(args->origins[leaf], 64 * x + bit);
            at = vxs_coord_of(vxsi_clamp_if_near(at.x, box.min.x, box.max.x, args->width),
                              vxsi_clamp_if_near(at.y, box.min.y, box.max.y, args->width),
                              vxsi_clamp_if_near(at.z, box.min.z, box.max.z, args->width));
            args->leaves[(leaf * 8 + x) * 64 + bit] = vxs_accessor_float(&accessor, 0, at);
            states |= vxsi_team_ballot(
                vxsi_ref_is_active(&args->states, accessor.leaf, vxs_voxel_offset(at)), bit);
        }
        if (VXSI_LANE == 0) {
            args->masks[leaf].words[x] = states;
        }
    }
}

#endif
