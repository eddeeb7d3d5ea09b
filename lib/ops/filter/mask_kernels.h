/* The kernel that blends filtered values with the originals, by a mask. */
#ifndef VXSI_OPS_FILTER_MASK_KERNELS_H
#define VXSI_OPS_FILTER_MASK_KERNELS_H

#include "kernel/cells.h"
#include "kernel/math.h"
#include "kernel/team.h"

#include <float.h>

typedef struct vxsi_blend_by_mask_args {
    vxsi_index before_index, weights_index;
    vxsi_channel_view before, weights;
    const vxs_coord *origins;
    float *after;
} vxsi_blend_by_mask_args;

VXSI_FN float vxsi_mask_blend(float before, float after, float weight)
{
    /* An infinite value outweighs any share of another. */
    bool stays = !(weight > 0) | (vxsi_float_bits(before) == vxsi_float_bits(after)) |
                 (fabsf(before) > FLT_MAX);
    float mixed = vxsi_canonical(fmaf(weight, after - before, before));
    mixed = stays ? before : mixed;
    return weight >= 1 ? after : mixed;
}

VXSI_TEAM_KERNEL(blend_by_mask, const vxsi_blend_by_mask_args *args, uint64_t leaf)
{
    vxs_coord origin = args->origins[leaf];
    vxsi_cell originals = vxsi_cell_of(&args->before, vxsi_index_find(&args->before_index, origin));
    vxsi_cell weights = vxsi_cell_of(&args->weights, vxsi_index_find(&args->weights_index, origin));
    if (!weights.leaf && weights.tile >= 1) {
        return;
    }
    float *values = args->after + leaf * VXS_LEAF_VOXELS;
    VXSI_TEAM_FOR (i, VXS_LEAF_VOXELS / 4) {
        uint32_t offset = 4 * i;
        vxsi_quad before = vxsi_cell_quad(originals, offset);
        vxsi_quad weight = vxsi_cell_quad(weights, offset);
        vxsi_quad after = vxsi_quad_load(values + offset);
        VXSI_SIMD
        for (int k = 0; k < 4; k++) {
            after.at[k] = vxsi_mask_blend(before.at[k], after.at[k], weight.at[k]);
        }
        vxsi_quad_store(values + offset, after);
    }
}

#endif
