/* Kernels that choose a margin of leaves around a band, and find how much of it is left. */
#ifndef VXSI_FIELD_TRACKING_KERNELS_H
#define VXSI_FIELD_TRACKING_KERNELS_H

#include "kernel/atomic.h"
#include "kernel/cells.h"

/* Dilations by faces reach the cells beyond a leaf's neighbours no sooner. */
enum { VXSI_BEYOND_NEIGHBOURS = 9 };

VXSI_FN uint32_t vxsi_fewer(uint32_t a, uint32_t b)
{
    return a < b ? a : b;
}

/* From a position in a leaf to the cell below it, its own, or that above, for a side from 0 to 2.
 */
VXSI_FN uint32_t vxsi_steps_to_side(uint32_t low, uint32_t high, int side)
{
    return side == 0 ? low + 1 : side == 1 ? 0 : 8 - high;
}

/* How many dilations by faces take a leaf's active set into each neighbour, as far as that. */
VXSI_FN void vxsi_steps_to_neighbours(const vxs_mask *mask, uint32_t steps[VXSI_NEIGHBOURS])
{
    VXSI_UNROLL
    for (int i = 0; i < VXSI_NEIGHBOURS; i++) {
        steps[i] = VXSI_BEYOND_NEIGHBOURS;
    }
    for (uint32_t x = 0; x < 8; x++) {
        uint64_t states = mask->words[x];
        if (!states) {
            continue;
        }
        uint32_t in_plane[9];
        VXSI_UNROLL
        for (int i = 0; i < 9; i++) {
            in_plane[i] = VXSI_BEYOND_NEIGHBOURS;
        }
        while (states) {
            uint32_t y = vxsi_lowest_bit(states) / 8, row = (uint32_t)(states >> 8 * y) & 0xffU;
            uint32_t low = vxsi_lowest_bit(row), high = vxsi_highest_bit(row);
            states ^= (uint64_t)row << 8 * y;
            VXSI_UNROLL
            for (int i = 0; i < 9; i++) {
                in_plane[i] = vxsi_fewer(in_plane[i], vxsi_steps_to_side(y, y, i / 3) +
                                                          vxsi_steps_to_side(low, high, i % 3));
            }
        }
        VXSI_UNROLL
        for (int i = 0; i < VXSI_NEIGHBOURS; i++) {
            steps[i] = vxsi_fewer(steps[i], vxsi_steps_to_side(x, x, i / 9) + in_plane[i % 9]);
        }
    }
}

typedef struct vxsi_choose_margin_args {
    const vxs_mask *masks;
    uint32_t *wanted; /* a bit for each neighbour that must be a leaf */
    uint32_t margin;
} vxsi_choose_margin_args;

VXSI_ITEM_KERNEL(choose_margin, const vxsi_choose_margin_args *args, uint64_t leaf)
{
    uint32_t steps[VXSI_NEIGHBOURS];
    uint32_t wanted = 0;
    vxsi_steps_to_neighbours(&args->masks[leaf], steps);
    VXSI_UNROLL
    for (int i = 0; i < VXSI_NEIGHBOURS; i++) {
        wanted |= (uint32_t)(i != VXSI_CENTRE && steps[i] <= args->margin) << i;
    }
    args->wanted[leaf] = wanted;
}

/* Of one device. */
typedef struct vxsi_survey {
    uint64_t crowding; /* 0 without active voxels; else VXSI_BEYOND_NEIGHBOURS less the room */
    uint64_t work;
} vxsi_survey;

typedef struct vxsi_survey_margin_args {
    const vxs_mask *masks;
    const vxsi_ref *neighbours;
    vxsi_survey *survey;
    uint32_t stride;        /* between the leaves whose work is summed; 0 for none */
    uint32_t works_by_rows; /* as a CPU's stencils do */
} vxsi_survey_margin_args;

/* What a pass spends on a leaf, in voxels: on copying it, on staging its halo, and on each voxel.
 */
VXSI_FN uint64_t vxsi_work_in(const vxs_mask *mask, bool by_rows)
{
    enum { COPYING = 48, STAGING = 96 };
    uint64_t voxels = 0;
    for (int x = 0; x < 8; x++) {
        uint64_t rows = mask->words[x] | mask->words[x] >> 4;
        rows |= rows >> 2;
        rows = (rows | rows >> 1) & 0x0101010101010101U;
        voxels += by_rows ? 8 * vxsi_popcount(rows) : vxsi_popcount(mask->words[x]);
    }
    return COPYING + (voxels ? STAGING + voxels : 0);
}

VXSI_ITEM_KERNEL(survey_margin, const vxsi_survey_margin_args *args, uint64_t leaf)
{
    if (args->stride && leaf % args->stride == 0) {
        vxsi_atomic_add(&args->survey->work, vxsi_work_in(&args->masks[leaf], args->works_by_rows));
    }
    uint32_t steps[VXSI_NEIGHBOURS];
    uint32_t nearest = VXSI_BEYOND_NEIGHBOURS;
    vxsi_steps_to_neighbours(&args->masks[leaf], steps);
    if (steps[VXSI_CENTRE]) {
        return;
    }
    VXSI_UNROLL
    for (int i = 0; i < VXSI_NEIGHBOURS; i++) {
        bool is_missing = !vxsi_is_leaf(args->neighbours[leaf * VXSI_NEIGHBOURS + (uint64_t)i]);
        nearest = vxsi_fewer(nearest, steps[i] + (is_missing ? 0U : VXSI_BEYOND_NEIGHBOURS));
    }
    vxsi_atomic_max(&args->survey->crowding, VXSI_BEYOND_NEIGHBOURS - (nearest - 1));
}

#endif
