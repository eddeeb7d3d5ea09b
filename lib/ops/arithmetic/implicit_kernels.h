/* Kernels that find where an expression may change sign, and make its values finite. */
#ifndef VXSI_OPS_ARITHMETIC_IMPLICIT_KERNELS_H
#define VXSI_OPS_ARITHMETIC_IMPLICIT_KERNELS_H

#include "grid/stage_slots.h"
#include "kernel/team.h"
#include "ops/arithmetic/interval.h"

/* In voxels: how far from a change of sign the values are read. It is the default band,
 * whose leaves are therefore all there. */
enum { VXSI_IMPLICIT_REACH = 3 };

/* Below the root, a block is a cube of 4 slots a side. */
enum { VXSI_BLOCK_BITS = 2, VXSI_BLOCK_SLOTS = 1 << 3 * VXSI_BLOCK_BITS };

typedef struct vxsi_mark_implicit_args {
    vxsi_stage_slots slots;
    vxs_box domain; /* of whole leaves; all beyond it is outside */
    vxsi_program program;
} vxsi_mark_implicit_args;

/* The mark of a cube of side 2^shift, or 0. It needs a child if the sign may change in or near it.
 */
VXSI_FN uint32_t vxsi_implicit_mark(const vxsi_program *program, vxs_box domain, vxs_coord origin,
                                    uint32_t shift)
{
    double low[3], high[3];
    bool is_cut = false;
    for (int axis = 0; axis < 3; axis++) {
        double from = (double)vxsi_coord_along(origin, axis) - VXSI_IMPLICIT_REACH;
        double to = from + (1 << shift) - 1 + 2 * VXSI_IMPLICIT_REACH;
        low[axis] = vxsi_max_double(from, vxsi_coord_along(domain.min, axis));
        high[axis] = vxsi_min_double(to, vxsi_coord_along(domain.max, axis));
        is_cut |= low[axis] != from || high[axis] != to;
        if (from + VXSI_IMPLICIT_REACH > high[axis] || to - VXSI_IMPLICIT_REACH < low[axis]) {
            return 0;
        }
    }
    vxsi_interval range = vxsi_bound_program(program, NULL, low, high);
    if (range.low >= 0) {
        return 0;
    }
    return range.high < 0 && !range.has_nan && !is_cut ? VXSI_MARK_INSIDE : VXSI_MARK_CHILD;
}

/* The number of a block's slot. */
VXSI_FN uint64_t vxsi_slot_in_block(int level, uint64_t block, uint32_t offset)
{
    if (level == VXSI_LEVEL_ROOT) {
        return block * VXSI_BLOCK_SLOTS + offset;
    }
    uint32_t bits = vxsi_node_bits(level), block_bits = bits - VXSI_BLOCK_BITS;
    vxs_coord at =
        vxsi_cube_origin(vxs_coord_of(0, 0, 0), (uint32_t)block, VXSI_BLOCK_BITS, block_bits);
    at = vxsi_cube_origin(at, offset, 0, VXSI_BLOCK_BITS);
    return block >> 3 * block_bits << 3 * bits | vxsi_cube_offset(at, 0, bits);
}

/* An item is a block. Most are decided whole, in the first round, and their slots need no test. */
VXSI_TEAM_KERNEL(mark_implicit, const vxsi_mark_implicit_args *args, uint64_t item)
{
    const int level = args->slots.marks.level;
    const bool at_root = level == VXSI_LEVEL_ROOT;
    uint32_t whole = VXSI_MARK_CHILD;
    VXSI_ROLLED
    for (uint32_t round = at_root; round <= VXSI_BLOCK_SLOTS / VXSI_LANES && whole; round++) {
        uint64_t slot = vxsi_slot_in_block(level, args->slots.first + item,
                                           round ? (round - 1) * VXSI_LANES + VXSI_LANE : 0);
        if (at_root && slot >= vxsi_lattice_count(&args->slots.roots)) {
            return;
        }
        uint32_t shift = vxsi_slot_shift(level) + (round ? 0U : (uint32_t)VXSI_BLOCK_BITS);
        uint32_t mark = whole == VXSI_MARK_CHILD
                            ? vxsi_implicit_mark(&args->program, args->domain,
                                                 vxsi_stage_origin(&args->slots, slot), shift)
                            : whole;
        if (!round) {
            whole = mark;
        } else if (mark) {
            vxsi_stage_mark(&args->slots, slot, mark);
        }
    }
}

typedef struct vxsi_make_finite_args {
    float *leaves;
    float background;
    uint32_t unused; /* so that no stale padding reaches a launch */
} vxsi_make_finite_args;

/* NaN is outside. Most leaves are only read. */
VXSI_TEAM_KERNEL(make_finite, const vxsi_make_finite_args *args, uint64_t leaf)
{
    float *values = args->leaves + leaf * VXS_LEAF_VOXELS + VXSI_LANE;
    uint32_t any = 0;
    VXSI_GPU_UNROLL
    for (size_t i = 0; i < VXS_LEAF_VOXELS; i += VXSI_LANES) {
        any |= !vxsi_float_is_finite(values[i]);
    }
    for (size_t i = 0; any && i < VXS_LEAF_VOXELS; i += VXSI_LANES) {
        float side = values[i] < 0 ? -args->background : args->background;
        values[i] = vxsi_float_is_finite(values[i]) ? values[i] : side;
    }
}

#endif
