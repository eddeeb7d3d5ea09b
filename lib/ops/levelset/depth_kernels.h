/* Kernels that remove the traces of buried surfaces from the inside of a level set. */
#ifndef VXSI_OPS_LEVELSET_DEPTH_KERNELS_H
#define VXSI_OPS_LEVELSET_DEPTH_KERNELS_H

#include "field/eikonal.h"

typedef struct vxsi_deepen_args {
    vxsi_stencil stencil;
    vxsi_band_units units;
    const float *bounds; /* each voxel is at least this deep */
    uint32_t first_order;
    uint32_t keep_surface;
} vxsi_deepen_args;

/* The depth that a voxel's neighbours give it, where that is clearly more than its bound. */
VXSI_STENCIL_KERNEL(deepen, float, VXSI_CROSS, 2, const vxsi_deepen_args *args, vxsi_patch patch)
{
    float estimate = vxsi_solve_eikonal(&args->units, patch, args->first_order);
    float highest = -FLT_MAX;
    VXSI_UNROLL
    for (int axis = 0; axis < 3; axis++) {
        highest =
            vxsi_max(vxsi_max(vxsi_along(patch, axis, -1), vxsi_along(patch, axis, 1)), highest);
    }
    bool at_surface = highest >= 0;
    float floor = -args->units.background;
    float bound = args->bounds[patch.voxel];
    estimate = vxsi_max(estimate, at_surface ? 0.999F * floor : floor);
    bool deeper = (estimate < bound - 0.02F * args->units.voxel) | (estimate <= floor);
    return (deeper & !(at_surface & (args->keep_surface != 0))) ? estimate : bound;
}

typedef struct vxsi_select_deepened_args {
    float *leaves;
    const float *bounds;
    vxs_mask *masks;
    float margin;
    bool restore;
} vxsi_select_deepened_args;

/* Adds the voxels that are deeper than their bounds by the margin to the masks. Or restores: leaves
 * only those in the masks, and returns all others to their bounds. */
VXSI_TEAM_KERNEL(select_deepened, const vxsi_select_deepened_args *args, uint64_t leaf)
{
    for (uint64_t half = 0; half < 16; half++) {
        float *values = args->leaves + leaf * VXS_LEAF_VOXELS + half * 32;
        const float *bounds = args->bounds + leaf * VXS_LEAF_VOXELS + half * 32;
        uint64_t *word = args->masks[leaf].words + half / 2;
        uint64_t shift = half % 2 * 32;
        uint32_t given = (uint32_t)(*word >> shift);
        uint32_t allowed = args->restore ? given : UINT32_MAX;
        uint32_t found = 0;
        VXSI_TEAM_FOR (bit, 32) {
            bool deeper = (allowed >> bit & 1) & (values[bit] < bounds[bit] - args->margin);
            values[bit] = (deeper | !args->restore) ? values[bit] : bounds[bit];
            found |= (uint32_t)vxsi_team_ballot(deeper, bit);
        }
        vxsi_team_sync();
        if (VXSI_LANE == 0) {
            *word ^= (uint64_t)(given ^ (args->restore ? found : found | given)) << shift;
        }
        vxsi_team_sync();
    }
}

typedef struct vxsi_flip_inside_args {
    float *leaves;
    const vxs_mask *masks;
} vxsi_flip_inside_args;

VXSI_TEAM_KERNEL(flip_inside, const vxsi_flip_inside_args *args, uint64_t leaf)
{
    float *values = args->leaves + leaf * VXS_LEAF_VOXELS;
    VXSI_TEAM_FOR (i, VXS_LEAF_VOXELS) {
        if (vxs_mask_test(args->masks + leaf, i)) {
            values[i] = -vxsi_max(values[i], FLT_MIN);
        }
    }
}

#endif
