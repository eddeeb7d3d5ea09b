/* The kernels of the differential operators. */
#ifndef VXSI_KERNEL_OPERATORS_H
#define VXSI_KERNEL_OPERATORS_H

#include "kernel/stencil.h"

typedef struct vxsi_laplacian_args {
    vxsi_stencil stencil;
    float weights[3]; /* one over each voxel side, squared */
} vxsi_laplacian_args;

VXSI_FN float vxsi_laplacian_kernel(const vxsi_laplacian_args *args, vxsi_patch patch)
{
    float centre = vxsi_at(patch, 0, 0, 0);
    float sum = 0;
    VXSI_UNROLL
    for (int axis = 0; axis < 3; axis++) {
        float bend = (vxsi_along(patch, axis, -1) - centre) + (vxsi_along(patch, axis, 1) - centre);
        sum = fmaf(args->weights[axis], bend, sum);
    }
    return sum;
}

#endif
