/* Kernels that smooth a level set's surface. */
#ifndef VXSI_OPS_LEVELSET_SMOOTH_KERNELS_H
#define VXSI_OPS_LEVELSET_SMOOTH_KERNELS_H

#include "field/band_units.h"

typedef struct vxsi_smoothing_args {
    vxsi_stencil stencil;
    vxsi_band_units units;
} vxsi_smoothing_args;

/* The longest stable explicit step of the heat equation, in voxels squared. */
#define VXSI_SMOOTHING_STEP (1.0F / 6)

VXSI_LIGHT_KERNEL(heat_flow, float, const vxsi_smoothing_args *args, vxsi_patch patch)
{
    (void)args;
    float laplacian = vxsi_second_difference(patch, 0) + vxsi_second_difference(patch, 1) +
                      vxsi_second_difference(patch, 2);
    return fmaf(VXSI_SMOOTHING_STEP, laplacian, vxsi_at(patch, 0, 0, 0));
}

/* Mean-curvature flow is the heat equation without its part along the normal. Where there is no
 * normal, as in the middle of a speck, nothing is left out, and so the speck melts. */
VXSI_STENCIL_KERNEL(curvature_flow, float, VXSI_BOX, 1, const vxsi_smoothing_args *args,
                    vxsi_patch patch)
{
    float slopes[3];
    VXSI_UNROLL
    for (int axis = 0; axis < 3; axis++) {
        slopes[axis] =
            (vxsi_along(patch, axis, 1) - vxsi_along(patch, axis, -1)) * args->units.per_voxel;
    }
    float laplacian = 0;
    float along_normal = 0;
    float squared = 1e-6F;
    VXSI_UNROLL
    for (int axis = 0; axis < 3; axis++) {
        float second = vxsi_second_difference(patch, axis);
        float square = slopes[axis] * slopes[axis];
        float across = 0.5F * slopes[(axis + 1) % 3] * slopes[(axis + 2) % 3];
        laplacian += second;
        squared += square;
        along_normal =
            fmaf(square, second, fmaf(across, vxsi_mixed_difference(patch, axis), along_normal));
    }
    return fmaf(VXSI_SMOOTHING_STEP, laplacian - along_normal / squared, vxsi_at(patch, 0, 0, 0));
}

typedef struct vxsi_restore_unmasked_args {
    const float *weights, *originals;
    float *leaves;
} vxsi_restore_unmasked_args;

VXSI_TEAM_KERNEL(restore_unmasked, const vxsi_restore_unmasked_args *args, uint64_t leaf)
{
    VXSI_TEAM_FOR (i, VXS_LEAF_VOXELS) {
        uint64_t voxel = leaf * VXS_LEAF_VOXELS + i;
        args->leaves[voxel] =
            args->weights[voxel] > 0 ? args->leaves[voxel] : args->originals[voxel];
    }
}

#endif
