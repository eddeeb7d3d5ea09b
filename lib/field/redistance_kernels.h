/* Kernels that seed distances beside the surface, and extend them across the band. */
#ifndef VXSI_FIELD_REDISTANCE_KERNELS_H
#define VXSI_FIELD_REDISTANCE_KERNELS_H

#include "field/eikonal.h"

typedef struct vxsi_seed_distance_args {
    vxsi_stencil stencil;
    vxsi_band_units units;
} vxsi_seed_distance_args;

VXSI_STENCIL_KERNEL(seed_distance, float, VXSI_BOX, 1, const vxsi_seed_distance_args *args,
                    vxsi_patch patch)
{
    return vxsi_seed_distance(&args->units, patch);
}

typedef struct vxsi_extend_distance_args {
    vxsi_stencil stencil;
    vxsi_band_units units;
    uint32_t first_order;
} vxsi_extend_distance_args;

VXSI_STENCIL_KERNEL(extend_distance, float, VXSI_CROSS, 2, const vxsi_extend_distance_args *args,
                    vxsi_patch patch)
{
    return vxsi_solve_eikonal(&args->units, patch, args->first_order);
}

typedef struct vxsi_keep_side_args {
    const float *leaves;
    vxs_mask *masks;
    bool inside;
} vxsi_keep_side_args;

VXSI_TEAM_KERNEL(keep_side, const vxsi_keep_side_args *args, uint64_t leaf)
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
