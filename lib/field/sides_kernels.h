/* Kernels that threshold leaves and tiles, and find the cut cubes that tiles own. */
#ifndef VXSI_FIELD_SIDES_KERNELS_H
#define VXSI_FIELD_SIDES_KERNELS_H

#include "field/cubes.h"
#include "grid/slot_signs.h"
#include "kernel/team.h"
#include "kernel/totals.h"

typedef struct vxsi_side_leaves_args {
    const float *values;
    vxs_mask *sides;
    vxsi_threshold threshold;
} vxsi_side_leaves_args;

VXSI_TEAM_KERNEL(side_leaves, const vxsi_side_leaves_args *args, uint64_t leaf)
{
    uint32_t halves[16];
    VXSI_GPU_UNROLL
    for (uint32_t half = 0; half < 16; half++) {
        const float *values = args->values + leaf * VXS_LEAF_VOXELS + half * 32;
        uint32_t inside = 0;
        VXSI_VOTE(inside, bit, vxsi_is_within(args->threshold, values[bit]));
        halves[half] = inside;
    }
    VXSI_UNROLL
    for (size_t x = 0; x < 8; x++) {
        if (VXSI_LANE == 0) {
            args->sides[leaf].words[x] = halves[2 * x] | (uint64_t)halves[2 * x + 1] << 32;
        }
    }
}

typedef struct vxsi_side_tiles_args {
    const float *values;
    float *sides;
    vxsi_threshold threshold;
} vxsi_side_tiles_args;

VXSI_ITEM_KERNEL(side_tiles, const vxsi_side_tiles_args *args, uint64_t tile)
{
    args->sides[tile] = vxsi_is_within(args->threshold, args->values[tile]) ? -1.0F : 1.0F;
}

/* Where the cells that own cut cubes go: into a topology if one is being built, else a survey. */
typedef struct vxsi_cut_cells {
    vxsi_marks marks;
    vxsi_totals survey;
} vxsi_cut_cells;

/* Whether the cell one step down from a leaf along a corner's axes is a tile with a cube that
 * reaches a voxel of the other side in that leaf. */
VXSI_FN bool vxsi_cuts_tile_below(const vxsi_side_view *view, uint64_t leaf, uint32_t corner)
{
    const vxsi_ref *around = vxsi_around_slab(view, 8 * leaf);
    vxs_coord step = vxsi_corner_step(corner);
    vxsi_ref ref = around[vxsi_neighbour(-step.x, -step.y, -step.z)];
    if (vxsi_is_leaf(ref)) {
        return false;
    }
    uint64_t tile = vxsi_tile_is_within(&view->sides, ref) ? UINT64_MAX : 0;
    uint64_t other = 0;
    for (int32_t x = 0; x < (step.x ? 1 : 8); x++) {
        other |= vxsi_slab_sides(&view->sides, around, vxs_coord_of(x, 0, 0)) ^ tile;
    }
    return other & (step.y ? VXSI_SLAB_LOW_Y : UINT64_MAX) &
           (step.z ? VXSI_SLAB_LOW_Z : UINT64_MAX);
}

typedef struct vxsi_find_leaf_cuts_args {
    vxsi_side_view view;
    vxsi_cut_cells cells;
} vxsi_find_leaf_cuts_args;

VXSI_ITEM_KERNEL(find_leaf_cuts, const vxsi_find_leaf_cuts_args *args, uint64_t leaf)
{
    for (uint32_t corner = 1; corner < 8; corner++) {
        if (!vxsi_cuts_tile_below(&args->view, leaf, corner)) {
            continue;
        }
        vxs_coord step = vxsi_corner_step(corner);
        if (args->cells.marks.words) {
            vxsi_mark_leaf_near(&args->cells.marks, args->view.origins[leaf],
                                vxs_coord_of(-step.x, -step.y, -step.z));
        } else {
            vxsi_total_max(&args->cells.survey, leaf, VXSI_SURVEY_TILE_CUT, 1);
        }
    }
}

typedef struct vxsi_find_tile_cuts_args {
    vxsi_signed_slots slots;
    vxsi_cut_cells cells;
} vxsi_find_tile_cuts_args;

/* Whether a tile's face is at the end of the 32-bit range, with background of the other side. */
VXSI_FN bool vxsi_cut_at_range_end(const vxsi_signed_slots *slots, vxs_coord origin, vxsi_ref ref,
                                   int face)
{
    return !vxsi_coord_move(&origin, vxsi_face_step(face), 1 << vxsi_slot_shift(slots->level)) &&
           slots->tiles[vxsi_ref_tile(ref)] != slots->tiles[vxsi_ref_tile(VXSI_REF_BACKGROUND)];
}

/* Between two tiles every edge is cut, so the cubes around them are the lower one's along the
 * face, and those of one more row of cells below it each way. */
VXSI_ITEM_KERNEL(find_tile_cuts, const vxsi_find_tile_cuts_args *args, uint64_t item)
{
    const vxsi_signed_slots *slots = &args->slots;
    uint64_t slot = slots->first + item;
    vxsi_ref ref;
    if (!vxsi_slot_may_change_sign(slots, slot, &ref)) {
        return;
    }
    vxs_coord origin = vxsi_slot_origin(&slots->index, slots->nodes, slots->level, slot);
    int32_t rows = (1 << (vxsi_slot_shift(slots->level) - 3)) + 1;
    for (int face = 0; face < 6; face++) {
        if (!vxsi_sign_changes_across(slots, origin, ref, face) &&
            !vxsi_cut_at_range_end(slots, origin, ref, face)) {
            continue;
        }
        if (!args->cells.marks.words) {
            vxsi_total_max(&args->cells.survey, item, VXSI_SURVEY_TILE_CUT, 1);
            return;
        }
        for (int32_t i = 0; i < rows * rows; i++) {
            vxs_coord cell = vxsi_on_face(face, rows - 1, i / rows, i % rows);
            vxsi_mark_leaf_near(&args->cells.marks, origin,
                                vxs_coord_of(cell.x - 1, cell.y - 1, cell.z - 1));
        }
    }
}

#endif
