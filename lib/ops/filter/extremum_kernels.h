/* One step of grey dilation or erosion, by a voxel's faces or by its faces and edges. */
#ifndef VXSI_OPS_FILTER_EXTREMUM_KERNELS_H
#define VXSI_OPS_FILTER_EXTREMUM_KERNELS_H

#include "ops/filter/median_kernels.h"

/* Over the neighbours in the box that are a step along at most so many axes. */
VXSI_FN float vxsi_extremum_around(const vxsi_median_args *args, vxsi_patch patch, int axes)
{
    vxs_box steps = vxsi_median_steps(args, patch.at);
    int32_t most = INT32_MIN;
    VXSI_UNROLL
    for (int i = 0; i < VXSI_NEIGHBOURS; i++) {
        vxs_coord step = vxsi_neighbour_step(i);
        if (step.x * step.x + step.y * step.y + step.z * step.z <= axes) {
            int32_t key = vxsi_extremum_key(vxsi_at(patch, step.x, step.y, step.z), args->negation);
            bool is_beyond = (step.x < steps.min.x) | (step.x > steps.max.x) |
                             (step.y < steps.min.y) | (step.y > steps.max.y) |
                             (step.z < steps.min.z) | (step.z > steps.max.z);
            key = is_beyond ? INT32_MIN : key;
            most = key > most ? key : most;
        }
    }
    return vxsi_extremum_value(most, args->negation);
}

VXSI_LIGHT_KERNEL(extremum_of_7, float, const vxsi_median_args *args, vxsi_patch patch)
{
    return vxsi_extremum_around(args, patch, 1);
}

VXSI_STENCIL_KERNEL(extremum_of_19, float, VXSI_BOX, 1, const vxsi_median_args *args,
                    vxsi_patch patch)
{
    return vxsi_extremum_around(args, patch, 2);
}

#endif
