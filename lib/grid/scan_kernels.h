/* Kernels that fill a scan's box, and make a scan sparse again; see scan.h. */
#ifndef VXSI_GRID_SCAN_KERNELS_H
#define VXSI_GRID_SCAN_KERNELS_H

#include "grid/leaves_kernels.h"
#include "grid/marks.h"
#include "kernel/totals.h"

typedef struct vxsi_mark_filled_args {
    vxsi_marks marks;
    vxsi_index source;
    vxs_box box, with_margin;
    bool only_leaves;
    const vxs_coord *nodes;
} vxsi_mark_filled_args;

/* An item is a root slot that the box reaches, or any slot of the new level below that. */
VXSI_ITEM_KERNEL(mark_filled, const vxsi_mark_filled_args *args, uint64_t item)
{
    int level = args->marks.level;
    uint32_t shift = vxsi_slot_shift(level);
    vxsi_lattice slots = vxsi_lattice_over(args->with_margin, shift, false);
    vxs_coord at = level == VXSI_LEVEL_ROOT
                       ? vxsi_lattice_point(&slots, item)
                       : vxsi_slot_origin(&args->marks.index, args->nodes, level, item);
    const vxs_box origins = {slots.origin, args->with_margin.max};
    if (!vxsi_box_holds(origins, at)) {
        return;
    }
    bool is_tile = !args->only_leaves && vxsi_box_holds_cube(args->box, at, shift) &&
                   vxsi_index_descend(&args->source, at, level) & VXSI_REF_TILE;
    uint32_t mark = is_tile ? VXSI_MARK_ACTIVE : VXSI_MARK_CHILD;
    if (level == VXSI_LEVEL_ROOT) {
        vxsi_mark_root(&args->marks, at, mark);
    } else {
        vxsi_mark_slot(&args->marks, item, mark);
    }
}

typedef struct vxsi_activate_box_args {
    vxsi_totals totals; /* a sum of the leaves that miss the box */
    const vxs_coord *origins;
    vxs_box box;
    uint64_t *words;
} vxsi_activate_box_args;

VXSI_ITEM_KERNEL(activate_box, const vxsi_activate_box_args *args, uint64_t word)
{
    vxs_coord origin = args->origins[word / 8];
    const vxs_box origins = {vxsi_lattice_over(args->box, 3, false).origin, args->box.max};
    args->words[word] = vxsi_box_holds_cube(args->box, origin, 3)
                            ? UINT64_MAX
                            : vxsi_slab_in_box(args->box, origin, (uint32_t)word % 8);
    vxsi_total_add(&args->totals, word, 0, word % 8 == 0 && !vxsi_box_holds(origins, origin));
}

typedef struct vxsi_fill_box_args {
    vxsi_index index;
    vxsi_channel_view source;
    vxs_box box;
    bool is_linear, is_positive;
    uint32_t element_size;
    uint64_t outside; /* an element */
    const vxs_coord *origins;
    const vxs_mask *masks;
    const vxs_tile *stored;
    char *result;
} vxsi_fill_box_args;

typedef vxsi_fill_box_args vxsi_fill_box_tiles_args;

VXSI_ITEM_KERNEL(fill_box_tiles, const vxsi_fill_box_tiles_args *args, uint64_t tile)
{
    const void *from = &args->outside;
    if (tile >= VXSI_FIRST_STORED_TILE) {
        vxs_coord at = args->stored[tile - VXSI_FIRST_STORED_TILE].origin;
        from = vxsi_ref_element(&args->source, vxsi_index_find(&args->index, at), 0,
                                args->element_size);
    }
    vxsi_element_copy(args->result + tile * args->element_size, from, args->element_size);
}

/* Continues the slope between the last two voxels, along each axis that leaves the box. */
VXSI_FN float vxsi_extrapolated(const vxsi_fill_box_args *args, vxs_coord at, float nearest)
{
    vxs_accessor accessor = vxsi_accessor_over(&args->index, &args->source);
    vxs_coord face = vxsi_box_clamp(args->box, at);
    float value = nearest;
    VXSI_ROLLED
    for (int axis = 0; axis < 3; axis++) {
        int32_t inward = vxsi_coord_along(face, axis) - vxsi_coord_along(at, axis);
        if (inward) {
            vxs_coord inner =
                vxsi_box_clamp(args->box, vxsi_coord_sum(face, vxsi_axis_step(axis, inward)));
            value += nearest - vxs_accessor_float(&accessor, 0, inner);
        }
    }
    return vxsi_canonical(value);
}

/* The voxels that are nearest to those of a cell all lie in one cell. */
VXSI_TEAM_KERNEL(fill_box, const vxsi_fill_box_args *args, uint64_t leaf)
{
    uint32_t size = args->element_size;
    vxs_coord origin = args->origins[leaf];
    vxsi_ref ref = vxsi_index_find(&args->index, vxsi_box_clamp(args->box, origin));
    char *to = args->result + leaf * VXS_LEAF_VOXELS * size;
    if (vxsi_box_holds_cube(args->box, origin, 3)) {
        vxsi_leaf_from(to, &args->source, ref, size);
        return;
    }
    vxsi_leaf_fill(to, &args->outside, size);
    vxsi_team_sync();
    VXSI_TEAM_FOR (i, VXS_LEAF_VOXELS) {
        if (!vxs_mask_test(args->masks + leaf, i)) {
            continue;
        }
        vxs_coord at = vxsi_voxel_coord(origin, i);
        uint32_t nearest = vxs_voxel_offset(vxsi_box_clamp(args->box, at));
        vxsi_element_copy(to + (size_t)i * size,
                          vxsi_ref_element(&args->source, ref, nearest, size), size);
        if ((args->is_linear || args->is_positive) && !vxsi_box_holds(args->box, at)) {
            float *value = (float *)to + i;
            *value = args->is_linear ? vxsi_extrapolated(args, at, *value) : fabsf(*value);
        }
    }
}

typedef struct vxsi_settle_args {
    vxsi_totals totals; /* a sum of the leaves that are left empty */
    vxsi_marks marks;
    vxs_box box;
    uint32_t channel_count, element_size;
    bool is_float;
    char *leaves[VXS_MAX_CHANNELS];
    const char *tiles[VXS_MAX_CHANNELS];
    const vxs_coord *origins;
    const vxs_tile *stored;
    vxs_mask *masks;
    uint8_t *leaf_marks;
    uint64_t first;
} vxsi_settle_args;

/* A NaN differs from any background, and -0 is 0. */
VXSI_FN bool vxsi_differs(const vxsi_settle_args *args, const char *element, uint32_t channel)
{
    return args->is_float ? *(const float *)element != *(const float *)args->tiles[channel]
                          : !vxsi_element_same(element, args->tiles[channel], args->element_size);
}

/* For a team: adds the voxels of a leaf's channel that are not the background. A warp has all its
 * loads in flight before it votes. */
VXSI_FN void vxsi_add_differing(const vxsi_settle_args *args, uint32_t channel, uint64_t leaf,
                                uint32_t differing[16])
{
    const char *elements = args->leaves[channel] + leaf * VXS_LEAF_VOXELS * args->element_size;
    uint32_t votes = 0;
    if (!args->is_float) {
        VXSI_GPU_UNROLL
        for (size_t half = 0; half < 16; half++) {
            VXSI_VOTE(votes, i,
                      vxsi_differs(args, elements + (half * 32 + i) * args->element_size, channel));
            differing[half] |= votes;
        }
        return;
    }
    float background = *(const float *)args->tiles[channel];
    const float *values = (const float *)elements;
    float held[16];
    VXSI_UNROLL
    for (uint32_t half = 0; half < 16; half++) {
        held[half] = values[half * 32 + VXSI_LANE];
    }
    VXSI_GPU_UNROLL
    for (size_t half = 0; half < 16; half++) {
        const float *run = values + half * 32;
        VXSI_VOTE(votes, i, (VXSI_LANES > 1 ? held[half] : run[i]) != background);
        differing[half] |= votes;
    }
}

/* For a team: makes some of a leaf's voxels with one x background. */
VXSI_FN void vxsi_clear_slab(const vxsi_settle_args *args, uint64_t slab, uint64_t voxels)
{
    uint32_t size = args->element_size;
    VXSI_TEAM_FOR (bit, voxels ? 64U : 0U) {
        for (uint32_t c = 0; c < args->channel_count && voxels >> bit & 1; c++) {
            vxsi_element_copy(args->leaves[c] + (slab * 64 + bit) * size, args->tiles[c], size);
        }
    }
}

typedef vxsi_settle_args vxsi_settle_leaves_args;

VXSI_TEAM_KERNEL(settle_leaves, const vxsi_settle_leaves_args *args, uint64_t leaf)
{
    uint32_t differing[16] = {0};
    for (uint32_t c = 0; c < args->channel_count; c++) {
        vxsi_add_differing(args, c, leaf, differing);
    }
    uint64_t *words = args->masks[leaf].words;
    if (VXSI_LANE == 0) {
        VXSI_UNROLL
        for (size_t x = 0; x < 8; x++) {
            words[x] = (uint64_t)differing[2 * x + 1] << 32 | differing[2 * x];
        }
    }
    uint64_t any = 0;
    VXSI_UNROLL
    for (size_t half = 0; half < 16; half++) {
        any |= differing[half];
    }
    if (!vxsi_box_holds_cube(args->box, args->origins[leaf], 3)) {
        any = 0;
        VXSI_ROLLED
        for (uint32_t x = 0; x < 8; x++) {
            vxsi_team_sync();
            uint64_t word = words[x];
            uint64_t within = word & vxsi_slab_in_box(args->box, args->origins[leaf], x);
            vxsi_clear_slab(args, leaf * 8 + x, word ^ within);
            any |= within;
            vxsi_team_sync();
            if (VXSI_LANE == 0) {
                words[x] = within;
            }
        }
    }
    if (VXSI_LANE == 0) {
        args->leaf_marks[leaf] = any ? VXSI_MARK_CHILD : VXSI_MARK_BACKGROUND;
        vxsi_total_add(&args->totals, leaf, 0, !any);
    }
}

typedef vxsi_settle_args vxsi_settle_tiles_args;

VXSI_ITEM_KERNEL(settle_tiles, const vxsi_settle_tiles_args *args, uint64_t item)
{
    uint64_t number = args->first + item;
    bool differs = false;
    for (uint32_t c = 0; c < args->channel_count; c++) {
        differs |= vxsi_differs(
            args, args->tiles[c] + (VXSI_FIRST_STORED_TILE + number) * args->element_size, c);
    }
    if (differs) {
        vxs_tile tile = args->stored[number];
        vxsi_mark_content(&args->marks, tile.origin, vxsi_tile_level(tile.side), VXSI_MARK_ACTIVE);
    }
}

#endif
