/* Kernels that find what is inside, where the surface is, and the cubes of it that tiles own. */
#ifndef VXSI_KERNEL_MESHING_SIDES_H
#define VXSI_KERNEL_MESHING_SIDES_H

#include "kernel/grid/slots.h"
#include "kernel/meshing/cubes.h"
#include "kernel/team.h"
#include "kernel/totals.h"

typedef struct vxsi_side_leaves_args {
    const float *values;
    vxs_mask *sides;
    vxsi_threshold threshold;
} vxsi_side_leaves_args;

VXSI_FN void vxsi_side_leaves_kernel(const vxsi_side_leaves_args *args, uint64_t leaf)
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

VXSI_FN void vxsi_side_tiles_kernel(const vxsi_side_tiles_args *args, uint64_t tile)
{
    args->sides[tile] = vxsi_is_within(args->threshold, args->values[tile]) ? -1.0F : 1.0F;
}

/* Maxima: whether a tile owns a cut cube, and the bounds of the cut cubes that leaves own. Those
 * have 2^32 added, and the least is complemented. */
enum {
    VXSI_SURVEY_LEAST = 0,
    VXSI_SURVEY_GREATEST = 3,
    VXSI_SURVEY_TILE_CUT = 6,
    VXSI_SURVEY_WORDS
};
#define VXSI_SURVEY_BIAS ((int64_t)1 << 32)

/* Where the cells that own cut cubes go: into a topology if one is being built, else a survey. */
typedef struct vxsi_cut_cells {
    vxsi_marks marks;
    vxsi_totals survey;
} vxsi_cut_cells;

/* Whether the cell one step down from a leaf along a corner's axes is a tile with a cube that
 * reaches a voxel of the other side in that leaf. */
VXSI_FN bool vxsi_cuts_tile_below(const vxsi_contour *contour, uint64_t leaf, uint32_t corner)
{
    const vxsi_ref *around = vxsi_around_slab(contour, 8 * leaf);
    vxs_coord step = vxsi_corner_step(corner);
    vxsi_ref ref = around[vxsi_neighbour(-step.x, -step.y, -step.z)];
    if (vxsi_is_leaf(ref)) {
        return false;
    }
    uint64_t tile = vxsi_tile_is_within(&contour->sides, ref) ? UINT64_MAX : 0;
    uint64_t other = 0;
    for (int32_t x = 0; x < (step.x ? 1 : 8); x++) {
        other |= vxsi_slab_sides(&contour->sides, around, vxs_coord_of(x, 0, 0)) ^ tile;
    }
    return other & (step.y ? VXSI_SLAB_LOW_Y : UINT64_MAX) &
           (step.z ? VXSI_SLAB_LOW_Z : UINT64_MAX);
}

typedef struct vxsi_find_cut_rims_args {
    vxsi_contour contour;
    vxsi_cut_cells cells;
} vxsi_find_cut_rims_args;

VXSI_FN void vxsi_find_cut_rims_kernel(const vxsi_find_cut_rims_args *args, uint64_t leaf)
{
    for (uint32_t corner = 1; corner < 8; corner++) {
        if (!vxsi_cuts_tile_below(&args->contour, leaf, corner)) {
            continue;
        }
        vxs_coord step = vxsi_corner_step(corner);
        if (args->cells.marks.words) {
            vxsi_mark_leaf_near(&args->cells.marks, args->contour.origins[leaf],
                                vxs_coord_of(-step.x, -step.y, -step.z));
        } else {
            vxsi_total_max(&args->cells.survey, leaf, VXSI_SURVEY_TILE_CUT, 1);
        }
    }
}

typedef struct vxsi_find_cut_seams_args {
    vxsi_signed_slots slots;
    vxsi_cut_cells cells;
} vxsi_find_cut_seams_args;

/* Whether a tile's face is at the end of the 32-bit range, with background of the other side. */
VXSI_FN bool vxsi_cut_at_range_end(const vxsi_signed_slots *slots, vxs_coord origin, vxsi_ref ref,
                                   int face)
{
    return !vxsi_coord_move(&origin, vxsi_face_step(face), 1 << vxsi_slot_shift(slots->level)) &&
           slots->tiles[vxsi_ref_tile(ref)] != slots->tiles[vxsi_ref_tile(VXSI_REF_BACKGROUND)];
}

/* Between two tiles every edge is cut, so the cubes around them are the lower one's along the
 * face, and those of one more row of cells below it each way. */
VXSI_FN void vxsi_find_cut_seams_kernel(const vxsi_find_cut_seams_args *args, uint64_t item)
{
    const vxsi_signed_slots *slots = &args->slots;
    uint64_t slot = slots->first + item;
    vxsi_ref ref;
    if (!vxsi_slot_has_telling_tile(slots, slot, &ref)) {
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

typedef struct vxsi_bound_cut_cubes_args {
    vxsi_contour contour;
    vxsi_totals survey;
} vxsi_bound_cut_cubes_args;

VXSI_FN void vxsi_bound_cut_cubes_kernel(const vxsi_bound_cut_cubes_args *args, uint64_t leaf)
{
    uint64_t used[3] = {0, 0, 0}; /* a bit for each position along each axis */
    uint64_t cut = 0;
    for (uint32_t x = 0; x < 8; x++) {
        vxsi_slab_cubes cubes = vxsi_cubes_of(&args->contour, 8 * leaf + x);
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
            (uint64_t)(vxsi_coord_along(args->contour.origins[leaf], (int)axis) + VXSI_SURVEY_BIAS);
        vxsi_total_max(&args->survey, leaf, VXSI_SURVEY_LEAST + axis,
                       ~(origin + vxsi_lowest_bit(used[axis])));
        vxsi_total_max(&args->survey, leaf, VXSI_SURVEY_GREATEST + axis,
                       origin + vxsi_highest_bit(used[axis]) + 1);
    }
}

#endif
