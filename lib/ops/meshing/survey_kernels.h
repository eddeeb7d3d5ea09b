/* The kernel that finds the bounding box of the cubes that the surface cuts. */
#ifndef VXSI_OPS_MESHING_SURVEY_KERNELS_H
#define VXSI_OPS_MESHING_SURVEY_KERNELS_H

#include "field/cubes.h"
#include "kernel/totals.h"

typedef struct vxsi_bound_cut_cubes_args {
    vxsi_side_view view;
    vxsi_totals survey;
} vxsi_bound_cut_cubes_args;

VXSI_ITEM_KERNEL(bound_cut_cubes, const vxsi_bound_cut_cubes_args *args, uint64_t leaf)
{
    uint64_t used[3] = {0, 0, 0}; /* a bit for each position along each axis */
    uint64_t cut = 0;
    for (uint32_t x = 0; x < 8; x++) {
        vxsi_slab_cubes cubes = vxsi_cubes_of(&args->view, 8 * leaf + x);
        used[0] |= (uint64_t)(vxsi_cut_cubes(&cubes) != 0) << x;
        cut |= vxsi_cut_cubes(&cubes);
    }
    if (!cut) {
        return;
    }
    for (uint32_t y = 0; y < 8; y++) {
        used[1] |= (uint64_t)((cut >> 8 * y & 0xff) != 0) << y;
        used[2] |= cut >> 8 * y & 0xff;
    }
    VXSI_UNROLL
    for (uint32_t axis = 0; axis < 3; axis++) {
        uint64_t origin =
            (uint64_t)(vxsi_coord_along(args->view.origins[leaf], (int)axis) + VXSI_SURVEY_BIAS);
        vxsi_total_max(&args->survey, leaf, VXSI_SURVEY_LEAST + axis,
                       ~(origin + vxsi_lowest_bit(used[axis])));
        vxsi_total_max(&args->survey, leaf, VXSI_SURVEY_GREATEST + axis,
                       origin + vxsi_highest_bit(used[axis]) + 1);
    }
}

#endif
