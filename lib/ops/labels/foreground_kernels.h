/* Kernels that find the voxels and tiles that are not 0. */
#ifndef VXSI_OPS_LABELS_FOREGROUND_KERNELS_H
#define VXSI_OPS_LABELS_FOREGROUND_KERNELS_H

#include "grid/marks.h"
#include "kernel/team.h"
#include "kernel/totals.h"

/* An element is 0 if none of these bits is set. A real number's sign is not among them. */
typedef struct vxsi_zero_test {
    uint64_t bits;
    uint32_t size;
} vxsi_zero_test;

VXSI_FN bool vxsi_is_nonzero(const void *elements, uint32_t i, uint32_t size, uint64_t bits)
{
    typedef uint16_t __attribute__((may_alias)) two_bytes;
    typedef uint32_t __attribute__((may_alias)) four_bytes;
    typedef uint64_t __attribute__((may_alias)) eight_bytes;
    switch (size) {
    case 1:
        return ((const uint8_t *)elements)[i] != 0;
    case 2:
        return (((const two_bytes *)elements)[i] & (uint32_t)bits) != 0;
    case 4:
        return (((const four_bytes *)elements)[i] & (uint32_t)bits) != 0;
    default:
        return (((const eight_bytes *)elements)[i] & bits) != 0;
    }
}

/* Whether a box has a voxel of the aligned cube of side 2^shift at an origin. */
VXSI_FN bool vxsi_box_meets_cube(vxs_box box, vxs_coord origin, uint32_t shift)
{
    vxs_coord nearest = vxsi_box_clamp(box, origin);
    return !((uint32_t)((nearest.x ^ origin.x) | (nearest.y ^ origin.y) | (nearest.z ^ origin.z)) >>
             shift);
}

/* The totals: leaves with no foreground, and those of them that are outside the box. */
enum { VXSI_EMPTY_LEAVES, VXSI_OUTSIDE_LEAVES, VXSI_LEAF_TOTALS };

typedef struct vxsi_find_foreground_args {
    vxsi_totals totals;
    vxsi_zero_test zero;
    vxs_box box;
    const vxs_coord *origins;
    const char *leaves;
    vxs_mask *masks;
} vxsi_find_foreground_args;

/* The size is a constant wherever this is inlined, so the loop has no branch. */
VXSI_FN void vxsi_vote_nonzero(const vxsi_find_foreground_args *args, uint64_t leaf, uint32_t size,
                               uint32_t rows[16])
{
    VXSI_GPU_UNROLL
    for (uint32_t row = 0; row < 16; row++) {
        const char *elements = args->leaves + (leaf * 16 + row) * 32 * size;
        VXSI_VOTE(rows[row], i, vxsi_is_nonzero(elements, i, size, args->zero.bits));
    }
}

VXSI_TEAM_KERNEL(find_foreground, const vxsi_find_foreground_args *args, uint64_t leaf)
{
    uint32_t rows[16];
    vxs_coord origin = args->origins[leaf];
    if (args->zero.size == 1) {
        vxsi_vote_nonzero(args, leaf, 1, rows);
    } else if (args->zero.size == 2) {
        vxsi_vote_nonzero(args, leaf, 2, rows);
    } else if (args->zero.size == 4) {
        vxsi_vote_nonzero(args, leaf, 4, rows);
    } else {
        vxsi_vote_nonzero(args, leaf, 8, rows);
    }
    bool is_whole = vxsi_box_holds_cube(args->box, origin, 3);
    if (VXSI_LANE == 0) {
        uint64_t any = 0;
        VXSI_UNROLL
        for (size_t x = 0; x < 8; x++) {
            uint64_t states = (uint64_t)rows[2 * x + 1] << 32 | rows[2 * x];
            states &= is_whole ? UINT64_MAX : vxsi_slab_in_box(args->box, origin, (uint32_t)x);
            args->masks[leaf].words[x] = states;
            any |= states;
        }
        vxsi_total_add(&args->totals, leaf, VXSI_EMPTY_LEAVES, !any);
        vxsi_total_add(&args->totals, leaf, VXSI_OUTSIDE_LEAVES,
                       !vxsi_box_meets_cube(args->box, origin, 3));
    }
}

typedef struct vxsi_mark_foreground_leaves_args {
    vxsi_marks marks;
    const vxs_coord *origins;
    const vxs_mask *masks;
} vxsi_mark_foreground_leaves_args;

VXSI_ITEM_KERNEL(mark_foreground_leaves, const vxsi_mark_foreground_leaves_args *args,
                 uint64_t leaf)
{
    uint64_t any = 0;
    VXSI_UNROLL
    for (int x = 0; x < 8; x++) {
        any |= args->masks[leaf].words[x];
    }
    if (any) {
        vxsi_mark(&args->marks, args->origins[leaf], VXSI_MARK_CHILD);
    }
}

typedef struct vxsi_mark_foreground_tiles_args {
    vxsi_marks marks;
    vxsi_index source;
    const void *tiles;
    vxsi_zero_test zero;
    vxs_box box;
    /* The items are the slots of the new nodes. At the root they are the lattice's points, if the
     * background is foreground, or else the source's keys. */
    const vxs_coord *nodes;
    vxsi_lattice roots;
    bool over_lattice;
    bool keep_tiles;
    uint64_t first;
} vxsi_mark_foreground_tiles_args;

VXSI_ITEM_KERNEL(mark_foreground_tiles, const vxsi_mark_foreground_tiles_args *args, uint64_t item)
{
    int level = args->marks.level;
    vxs_coord origin = args->over_lattice ? vxsi_lattice_point(&args->roots, args->first + item)
                                          : vxsi_slot_origin(&args->source, args->nodes, level,
                                                             args->first + item);
    if (!vxsi_box_meets_cube(args->box, origin, vxsi_slot_shift(level))) {
        return;
    }
    vxsi_ref ref = vxsi_index_descend(&args->source, origin, level);
    if (!(ref & VXSI_REF_TILE)) {
        if (level != VXSI_LEVEL_LOWER) {
            vxsi_mark(&args->marks, origin, VXSI_MARK_CHILD);
        }
    } else if (vxsi_is_nonzero(args->tiles, vxsi_ref_tile(ref), args->zero.size, args->zero.bits)) {
        bool stays =
            args->keep_tiles && vxsi_box_holds_cube(args->box, origin, vxsi_slot_shift(level));
        vxsi_mark(&args->marks, origin, stays ? VXSI_MARK_ACTIVE : VXSI_MARK_CHILD);
    }
}

typedef struct vxsi_foreground_masks_args {
    vxsi_index index;
    vxsi_span found;
    vxs_box box;
    const vxs_coord *origins;
    vxs_mask *masks;
} vxsi_foreground_masks_args;

/* A leaf that was none in the source is part of a tile that is not 0. */
VXSI_ITEM_KERNEL(foreground_masks, const vxsi_foreground_masks_args *args, uint64_t leaf)
{
    vxs_coord origin = args->origins[leaf];
    vxsi_ref ref = vxsi_index_find(&args->index, origin);
    for (uint32_t x = 0; x < 8; x++) {
        args->masks[leaf].words[x] = vxsi_is_leaf(ref) ? vxsi_cell_states(&args->found, ref, x)
                                                       : vxsi_slab_in_box(args->box, origin, x);
    }
}

#endif
