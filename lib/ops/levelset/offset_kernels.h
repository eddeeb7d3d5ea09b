/* Kernels beside an offset: the range of its mask, and what an opening or a closing does not move.
 */
#ifndef VXSI_OPS_LEVELSET_OFFSET_KERNELS_H
#define VXSI_OPS_LEVELSET_OFFSET_KERNELS_H

#include "field/distance/interface.h"
#include "kernel/team.h"
#include "kernel/totals.h"

#include <voxspan/grid.h>

typedef struct vxsi_restore_unmoved_args {
    const float *originals;
    float *leaves;
    float per_voxel;
} vxsi_restore_unmoved_args;

/* A change within the tolerance is the error of two offsets, and is dropped. Larger ones are kept
 * gradually, so that a fillet has no step at its foot. */
VXSI_TEAM_KERNEL(restore_unmoved, const vxsi_restore_unmoved_args *args, uint64_t leaf)
{
    const float *originals = args->originals + leaf * VXS_LEAF_VOXELS;
    float *values = args->leaves + leaf * VXS_LEAF_VOXELS;
    float scale = args->per_voxel * (1 / VXSI_KEEP_TOLERANCE);
    VXSI_TEAM_FOR (i, VXS_LEAF_VOXELS) {
        float change = values[i] - originals[i];
        float share = 0.5F * fabsf(change) * scale - 0.5F;
        values[i] = share <= 0  ? originals[i]
                    : share < 1 ? originals[i] + share * change
                                : values[i];
    }
}

typedef struct vxsi_bound_values_args {
    vxsi_totals
        totals; /* two maxima, of ordered values: the least complemented, and the greatest */
    const float *values;
    uint32_t run;
} vxsi_bound_values_args;

/* A NaN comes out beyond one of the infinities. */
VXSI_TEAM_KERNEL(bound_values, const vxsi_bound_values_args *args, uint64_t item)
{
    uint64_t most[2] = {0, 0};
    VXSI_TEAM_FOR (i, args->run) {
        uint64_t ordered = vxsi_ordered((double)args->values[item * args->run + i]);
        most[0] = ~ordered > most[0] ? ~ordered : most[0];
        most[1] = ordered > most[1] ? ordered : most[1];
    }
    for (uint32_t word = 0; word < 2; word++) {
        uint64_t of_team = vxsi_team_max(most[word]);
        vxsi_total_max(&args->totals, item, word, VXSI_LANE == 0 ? of_team : 0);
    }
}

#endif
