/* Kernels that choose a separable filter's leaves, and filter them along one axis. */
#ifndef VXSI_OPS_FILTER_SEPARABLE_KERNELS_H
#define VXSI_OPS_FILTER_SEPARABLE_KERNELS_H

#include "grid/marks.h"
#include "kernel/stencil.h"
#include "kernel/team.h"
#include "ops/filter/keys.h"

#include <float.h>

typedef struct vxsi_mark_workspace_args {
    vxsi_marks marks;
    vxsi_index source, result;
    const vxs_coord *origins; /* of the result */
    vxs_coord cells;          /* the filter's reach */
} vxsi_mark_workspace_args;

/* Whether the cells up to some way along x and y are anything but one tile. */
VXSI_FN bool vxsi_cells_vary(const vxsi_index *index, vxs_coord origin, int32_t along_x,
                             int32_t along_y)
{
    vxsi_ref middle = vxsi_index_find(index, origin);
    bool vary = vxsi_is_leaf(middle);
    for (int32_t x = -along_x; x <= along_x && !vary; x++) {
        for (int32_t y = -along_y; y <= along_y && !vary; y++) {
            vary = (x || y) && vxsi_find_cell(index, origin, vxs_coord_of(x, y, 0)) != middle;
        }
    }
    return vary;
}

/* How many cells a leaf must look to one side: none if the next leaf there looks for it. */
VXSI_FN int32_t vxsi_own_reach(const vxsi_mark_workspace_args *args, vxs_coord origin, int axis,
                               int32_t side)
{
    vxsi_ref next = vxsi_find_cell(&args->result, origin, vxsi_axis_step(axis, side));
    return vxsi_is_leaf(next) ? 0 : side * vxsi_coord_along(args->cells, axis);
}

/* The z pass reads the y pass beyond the result's leaves, and that reads the x pass beyond them.
 * Such a cell needs a leaf only if the passes so far could have changed it. */
VXSI_ITEM_KERNEL(mark_workspace, const vxsi_mark_workspace_args *args, uint64_t leaf)
{
    vxs_coord origin = args->origins[leaf];
    vxs_box own = {
        vxs_coord_of(0, vxsi_own_reach(args, origin, 1, -1), vxsi_own_reach(args, origin, 2, -1)),
        vxs_coord_of(0, vxsi_own_reach(args, origin, 1, 1), vxsi_own_reach(args, origin, 2, 1))};
    for (int32_t y = own.min.y; y <= own.max.y; y++) {
        for (int32_t z = own.min.z; z <= own.max.z; z++) {
            vxs_coord at = origin;
            if (!vxsi_coord_move(&at, vxs_coord_of(0, y, z), 8) ||
                !((uint32_t)((at.y ^ origin.y) | (at.z ^ origin.z)) >>
                  vxsi_slot_shift(args->marks.level))) {
                continue;
            }
            if (vxsi_index_descend(&args->result, at, args->marks.level) & VXSI_REF_TILE &&
                vxsi_cells_vary(&args->source, at, args->cells.x, y == 0 ? args->cells.y : 0)) {
                vxsi_mark(&args->marks, at, VXSI_MARK_CHILD);
            }
        }
    }
}

typedef struct vxsi_mark_leaves_in_box_args {
    vxsi_marks marks;
    const vxs_coord *origins;
    vxs_box box;
} vxsi_mark_leaves_in_box_args;

VXSI_ITEM_KERNEL(mark_leaves_in_box, const vxsi_mark_leaves_in_box_args *args, uint64_t leaf)
{
    vxs_box origins = {
        vxs_coord_of(args->box.min.x & -8, args->box.min.y & -8, args->box.min.z & -8),
        args->box.max};
    if (vxsi_box_holds(origins, args->origins[leaf])) {
        vxsi_mark(&args->marks, args->origins[leaf], VXSI_MARK_CHILD);
    }
}

typedef struct vxsi_confine_masks_args {
    const vxs_coord *origins;
    vxs_box box;
    uint64_t *grown;  /* lose what is outside the box */
    uint64_t *states; /* gain the rest */
} vxsi_confine_masks_args;

VXSI_ITEM_KERNEL(confine_masks, const vxsi_confine_masks_args *args, uint64_t word)
{
    uint64_t within = vxsi_slab_in_box(args->box, args->origins[word / 8], (uint32_t)word % 8);
    args->grown[word] &= within;
    args->states[word] |= args->grown[word];
}

typedef struct vxsi_filter_axis_args {
    vxsi_index index;
    vxsi_channel_view source;
    const vxs_coord *origins;
    const float *weights; /* by distance */
    int32_t radius;
    int axis;
    int32_t first, last; /* beyond these coordinates their values repeat, except in filter_axis */
    uint32_t negation;   /* of an extremum; see vxsi_extremum_key */
    float *result;
    /* For the last pass only, in which inactive voxels take their original values: */
    const vxs_mask *masks;
    vxsi_index original_index;
    vxsi_channel_view original;
} vxsi_filter_axis_args;

/* A lane filters this many of a leaf's 64 lines. */
enum { VXSI_LANE_LINES = 64 / VXSI_LANES };

typedef struct vxsi_lines {
    float at[8][VXSI_LANE_LINES];
} vxsi_lines;

/* A position along the axis, from a leaf's origin, moved to where its value is. */
VXSI_FN int32_t vxsi_clamped_position(const vxsi_filter_axis_args *args, vxs_coord origin,
                                      int32_t position)
{
    int64_t first = (int64_t)args->first - vxsi_coord_along(origin, args->axis);
    int64_t last = (int64_t)args->last - vxsi_coord_along(origin, args->axis);
    if (first > 7 || last < 0) {
        return position;
    }
    return (int32_t)(position < first ? first : position > last ? last : position);
}

/* Loads the planes of the cell that is some cells along, as far as the radius reaches. */
VXSI_FN void vxsi_load_lines(vxsi_lines *lines, const vxsi_filter_axis_args *args, vxs_coord origin,
                             int32_t along, bool clamps)
{
    int32_t lowest = clamps ? vxsi_clamped_position(args, origin, 8 * along) : 8 * along;
    int32_t highest = clamps ? vxsi_clamped_position(args, origin, 8 * along + 7) & 7 : 7;
    vxsi_cell cell =
        vxsi_cell_of(&args->source,
                     vxsi_find_cell(&args->index, origin, vxsi_axis_step(args->axis, lowest >> 3)));
    lowest = clamps ? lowest & 7 : 0;
    VXSI_UNROLL
    for (int32_t plane = 0; plane < 8; plane++) {
        int32_t position = 8 * along + plane;
        int32_t from = plane < lowest ? lowest : plane > highest ? highest : plane;
        /* NOLINTNEXTLINE(bugprone-branch-clone): it takes any two OpenMP loops for the same */
        if (cell.leaf && position >= -args->radius && position <= 7 + args->radius) {
            VXSI_SIMD
            for (uint32_t line = 0; line < VXSI_LANE_LINES; line++) {
                lines->at[plane][line] =
                    cell.leaf[(uint32_t)from * 64 + line * VXSI_LANES + VXSI_LANE];
            }
        } else {
            VXSI_SIMD
            for (uint32_t line = 0; line < VXSI_LANE_LINES; line++) {
                lines->at[plane][line] = cell.tile;
            }
        }
    }
}

/* A CPU has too few registers for a leaf, so it takes the same terms a part of a plane at a time.
 */
VXSI_FN void vxsi_add_lines_in_parts(vxsi_lines *sum, const vxsi_lines *lines,
                                     const vxsi_lines *centre, const vxsi_filter_axis_args *args,
                                     int32_t along)
{
    enum { PART = VXSI_LANE_LINES / 2 };
    for (int32_t part = 0; part < 16; part++) {
        int32_t plane = part / 2;
        int32_t first = part % 2 * PART;
        int32_t middle = plane - 8 * along;
        float sums[PART];
        memcpy(sums, sum->at[plane] + first, sizeof sums);
        for (int32_t other = vxsi_clamp_int(middle - args->radius, 0, 8);
             other < vxsi_clamp_int(middle + args->radius + 1, 0, 8); other++) {
            if (other != middle) {
                float weight = args->weights[other < middle ? middle - other : other - middle];
                VXSI_UNROLL
                for (int i = 0; i < PART / 8; i++) {
                    VXSI_UNROLL
                    for (int k = 8 * i; k < 8 * i + 8; k++) {
                        sums[k] =
                            fmaf(weight, lines->at[other][first + k] - centre->at[plane][first + k],
                                 sums[k]);
                    }
                }
            }
        }
        memcpy(sum->at[plane] + first, sums, sizeof sums);
    }
}

VXSI_FN void vxsi_add_lines(vxsi_lines *sum, const vxsi_lines *lines, const vxsi_lines *centre,
                            const vxsi_filter_axis_args *args, int32_t along)
{
    if (VXSI_LANES == 1) {
        vxsi_add_lines_in_parts(sum, lines, centre, args, along);
        return;
    }
    VXSI_UNROLL
    for (int32_t shift = -7; shift <= 7; shift++) {
        int32_t distance = 8 * along + shift < 0 ? -(8 * along + shift) : 8 * along + shift;
        if (distance == 0 || distance > args->radius) {
            continue;
        }
        float weight = args->weights[distance];
        VXSI_GPU_UNROLL
        for (int32_t plane = shift < 0 ? -shift : 0; plane < (shift < 0 ? 8 : 8 - shift); plane++) {
            VXSI_SIMD
            for (uint32_t line = 0; line < VXSI_LANE_LINES; line++) {
                sum->at[plane][line] =
                    fmaf(weight, lines->at[plane + shift][line] - centre->at[plane][line],
                         sum->at[plane][line]);
            }
        }
    }
}

/* Sets each of the sum's values to the centre's plus it. */
VXSI_FN void vxsi_finish_sum(vxsi_lines *sum, const vxsi_lines *centre)
{
    VXSI_GPU_UNROLL
    for (int plane = 0; plane < 8; plane++) {
        VXSI_SIMD
        for (uint32_t line = 0; line < VXSI_LANE_LINES; line++) {
            float change = sum->at[plane][line];
            float kept = centre->at[plane][line];
            /* Differences from an infinite centre say nothing, and would make it NaN. */
            bool stays = (change == 0) | (fabsf(kept) > FLT_MAX);
            sum->at[plane][line] = stays ? kept : vxsi_canonical(kept + change);
        }
    }
}

/* One pass filters along the slowest axis of the leaves that it reads, and writes that axis
 * fastest. So every pass reads whole planes, and after three the axes are back in order. */
VXSI_FN void vxsi_store_lines(const vxsi_filter_axis_args *args, uint64_t leaf,
                              const vxsi_lines *lines)
{
    vxs_coord origin = args->origins[leaf];
    vxsi_cell original = {NULL, 0};
    if (args->masks) {
        original = vxsi_cell_of(&args->original, vxsi_index_find(&args->original_index, origin));
    }
    VXSI_GPU_UNROLL
    for (uint32_t line = 0; line < VXSI_LANE_LINES; line++) {
        uint32_t row = line * VXSI_LANES + VXSI_LANE;
        uint32_t states = args->masks ? ((const uint8_t *)args->masks[leaf].words)[row] : 0xffU;
        VXSI_UNROLL
        for (uint32_t half = 0; half < 8; half += 4) {
            vxsi_quad quad = {{lines->at[half][line], lines->at[half + 1][line],
                               lines->at[half + 2][line], lines->at[half + 3][line]}};
            if ((states >> half & 15) != 15) {
                quad = vxsi_quad_select(states >> half, quad,
                                        vxsi_cell_quad(original, row * 8 + half));
            }
            vxsi_quad_store(args->result + leaf * VXS_LEAF_VOXELS + (row * 8 + half), quad);
        }
    }
}

VXSI_FN void vxsi_filter_leaf(const vxsi_filter_axis_args *args, uint64_t leaf, bool clamps)
{
    vxs_coord origin = args->origins[leaf];
    vxsi_lines centre;
    vxsi_lines sum = {{{0}}};
    vxsi_load_lines(&centre, args, origin, 0, clamps);
    vxsi_add_lines(&sum, &centre, &centre, args, 0);
    for (int32_t side = 2; side / 2 * 8 < args->radius + 8; side++) {
        int32_t along = side % 2 ? side / 2 : -side / 2;
        vxsi_lines lines;
        vxsi_load_lines(&lines, args, origin, along, clamps);
        vxsi_add_lines(&sum, &lines, &centre, args, along);
    }
    vxsi_finish_sum(&sum, &centre);
    vxsi_store_lines(args, leaf, &sum);
}

VXSI_TEAM_KERNEL(filter_axis, const vxsi_filter_axis_args *args, uint64_t leaf)
{
    vxsi_filter_leaf(args, leaf, false);
}

/* Clamping costs a GPU a sixth of the time, so only the leaves that need it do it. */
VXSI_FN bool vxsi_reaches_face(const vxsi_filter_axis_args *args, uint64_t leaf)
{
    int64_t first = vxsi_coord_along(args->origins[leaf], args->axis);
    return first - args->radius < args->first || first + 7 + args->radius > args->last;
}

VXSI_TEAM_KERNEL(filter_axis_within, const vxsi_filter_axis_args *args, uint64_t leaf)
{
    if (vxsi_reaches_face(args, leaf)) {
        vxsi_filter_leaf(args, leaf, true);
    } else {
        vxsi_filter_leaf(args, leaf, false);
    }
}

typedef struct vxsi_key_lines {
    int32_t at[8][VXSI_LANE_LINES];
} vxsi_key_lines;

VXSI_FN void vxsi_raise_plane(int32_t *keys, const int32_t *others)
{
    VXSI_SIMD
    for (uint32_t line = 0; line < VXSI_LANE_LINES; line++) {
        keys[line] = others[line] > keys[line] ? others[line] : keys[line];
    }
}

/* Raises each plane's keys to those within the radius in the cell that is some cells along. */
VXSI_FN void vxsi_raise_lines(vxsi_key_lines *most, vxsi_key_lines *keys, int32_t radius,
                              int32_t along)
{
    if (8 * (along < 0 ? -along : along) + 7 <= radius) {
        VXSI_GPU_UNROLL
        for (int plane = 1; plane < 8; plane++) {
            vxsi_raise_plane(keys->at[0], keys->at[plane]);
        }
        VXSI_GPU_UNROLL
        for (int plane = 0; plane < 8; plane++) {
            vxsi_raise_plane(most->at[plane], keys->at[0]);
        }
        return;
    }
    VXSI_GPU_UNROLL
    for (int32_t shift = -7; shift <= 7; shift++) {
        if (8 * along + shift >= -radius && 8 * along + shift <= radius) {
            VXSI_GPU_UNROLL
            for (int32_t plane = shift < 0 ? -shift : 0; plane < (shift < 0 ? 8 : 8 - shift);
                 plane++) {
                vxsi_raise_plane(most->at[plane], keys->at[plane + shift]);
            }
        }
    }
}

VXSI_TEAM_KERNEL(extremum_along_axis, const vxsi_filter_axis_args *args, uint64_t leaf)
{
    vxsi_lines lines;
    vxsi_key_lines keys;
    vxsi_key_lines most;
    VXSI_GPU_UNROLL
    for (int plane = 0; plane < 8; plane++) {
        for (uint32_t line = 0; line < VXSI_LANE_LINES; line++) {
            most.at[plane][line] = INT32_MIN;
        }
    }
    vxs_coord origin = args->origins[leaf];
    bool clamps = vxsi_reaches_face(args, leaf);
    int32_t cells = (args->radius + 7) / 8;
    for (int32_t along = -cells; along <= cells; along++) {
        if (clamps) {
            vxsi_load_lines(&lines, args, origin, along, true);
        } else {
            vxsi_load_lines(&lines, args, origin, along, false);
        }
        VXSI_GPU_UNROLL
        for (int plane = 0; plane < 8; plane++) {
            for (uint32_t line = 0; line < VXSI_LANE_LINES; line++) {
                keys.at[plane][line] = vxsi_extremum_key(lines.at[plane][line], args->negation);
            }
        }
        vxsi_raise_lines(&most, &keys, args->radius, along);
    }
    VXSI_GPU_UNROLL
    for (int plane = 0; plane < 8; plane++) {
        for (uint32_t line = 0; line < VXSI_LANE_LINES; line++) {
            lines.at[plane][line] = vxsi_extremum_value(most.at[plane][line], args->negation);
        }
    }
    vxsi_store_lines(args, leaf, &lines);
}

#endif
