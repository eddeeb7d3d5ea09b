/* Kernels that find where an expression may change sign, and close its solid. */
#ifndef VXSI_OPS_ARITHMETIC_IMPLICIT_KERNELS_H
#define VXSI_OPS_ARITHMETIC_IMPLICIT_KERNELS_H

#include "grid/marks.h"
#include "kernel/team.h"
#include "ops/arithmetic/interval.h"

/* In voxels: how far from the surface the values are read, to measure distances. */
enum { VXSI_IMPLICIT_REACH = 4 };

typedef struct vxsi_mark_implicit_args {
    vxsi_marks marks;
    vxsi_lattice root_slots;
    const vxs_coord *nodes;
    uint64_t first;
    vxs_box domain; /* all beyond it is outside */
    vxsi_program program;
} vxsi_mark_implicit_args;

/* An item is a slot. It needs a child if the sign may change in or near it. */
VXSI_ITEM_KERNEL(mark_implicit, const vxsi_mark_implicit_args *args, uint64_t item)
{
    int level = args->marks.level;
    uint64_t slot = args->first + item;
    vxs_coord origin = level == VXSI_LEVEL_ROOT
                           ? vxsi_lattice_point(&args->root_slots, slot)
                           : vxsi_slot_origin(&args->marks.index, args->nodes, level, slot);
    double low[3], high[3];
    bool is_cut = false;
    for (int axis = 0; axis < 3; axis++) {
        double from = (double)vxsi_coord_along(origin, axis) - VXSI_IMPLICIT_REACH;
        double to = from + (1 << vxsi_slot_shift(level)) - 1 + 2 * VXSI_IMPLICIT_REACH;
        low[axis] = vxsi_max_double(from, vxsi_coord_along(args->domain.min, axis));
        high[axis] = vxsi_min_double(to, vxsi_coord_along(args->domain.max, axis));
        is_cut |= low[axis] != from || high[axis] != to;
        if (low[axis] > high[axis]) {
            return;
        }
    }
    vxsi_interval range = vxsi_bound_program(&args->program, low, high);
    if (range.low >= 0) {
        return;
    }
    uint32_t mark =
        range.high < 0 && !range.has_nan && !is_cut ? VXSI_MARK_INSIDE : VXSI_MARK_CHILD;
    if (level == VXSI_LEVEL_ROOT) {
        vxsi_mark_root(&args->marks, origin, mark);
    } else {
        vxsi_mark_slot(&args->marks, slot, mark);
    }
}

typedef struct vxsi_close_implicit_args {
    const vxs_coord *origins;
    float *leaves;
    vxs_box domain;
    float background;
} vxsi_close_implicit_args;

/* NaN is outside too. */
VXSI_TEAM_KERNEL(close_implicit, const vxsi_close_implicit_args *args, uint64_t leaf)
{
    const vxs_coord origin = args->origins[leaf], min = args->domain.min, max = args->domain.max;
    float *values = args->leaves + leaf * VXS_LEAF_VOXELS;
    VXSI_TEAM_FOR (i, VXS_LEAF_VOXELS) {
        vxs_coord at = vxsi_voxel_coord(origin, i);
        bool is_within = at.x >= min.x && at.x <= max.x && at.y >= min.y && at.y <= max.y &&
                         at.z >= min.z && at.z <= max.z;
        float value = values[i];
        value = vxsi_float_is_finite(value) ? value
                : value < 0                 ? -args->background
                                            : args->background;
        values[i] = is_within ? value : args->background;
    }
}

#endif
