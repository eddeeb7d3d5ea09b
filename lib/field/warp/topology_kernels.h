/* The topology of a resampled grid. A new slot is a tile if every voxel that its samples read lies
 * in tiles that are alike, and a child otherwise. */
#ifndef VXSI_FIELD_WARP_TOPOLOGY_KERNELS_H
#define VXSI_FIELD_WARP_TOPOLOGY_KERNELS_H

#include "field/warp/map.h"

/* A search of more rows of slots than this is not worth making: a child is always right. */
enum { VXSI_MOST_WARP_ROWS = 4096, VXSI_WARP_BLOCK_SLOTS = 64 };

/* A search gives the tile that all its slots share, or else one of these. */
enum { VXSI_FOUND_NOTHING = 0, VXSI_FOUND_CHILD = 1, VXSI_FOUND_MIXED = 2 };

typedef struct vxsi_warp_source {
    vxsi_warp warp;
    vxsi_index index;
    const uint32_t *tiles[VXS_MAX_CHANNELS]; /* the bits of their floats */
    uint32_t channel_count;
} vxsi_warp_source;

/* Adds one more child or tile to what a search has found. */
VXSI_FN vxsi_ref vxsi_merge_found(const vxsi_warp_source *source, vxsi_ref found, vxsi_ref ref)
{
    if (!(ref & VXSI_REF_TILE)) {
        return VXSI_FOUND_CHILD;
    }
    if (found == VXSI_FOUND_NOTHING || found == ref) {
        return ref;
    }
    bool alike = vxsi_is_active_tile(found) == vxsi_is_active_tile(ref);
    for (uint32_t c = 0; c < source->channel_count && alike; c++) {
        alike = source->tiles[c][vxsi_ref_tile(found)] == source->tiles[c][vxsi_ref_tile(ref)];
    }
    return alike ? found : (vxsi_ref)VXSI_FOUND_MIXED;
}

/* Searches up to *count slots along z, and cuts the count to those that it took together. */
VXSI_FN vxsi_ref vxsi_search_run(const vxsi_warp_source *source, vxs_accessor *accessor, int level,
                                 vxs_coord at, vxsi_ref found, uint32_t *count)
{
    vxsi_ref node = vxsi_accessor_descend(accessor, at, level ? level - 1 : level);
    uint32_t row = level ? 1U << vxsi_node_bits(level) : 1;
    uint32_t left = row - ((uint32_t)at.z >> vxsi_slot_shift(level) & (row - 1));
    *count = *count < left ? *count : left;
    if (level == VXSI_LEVEL_ROOT || node & VXSI_REF_TILE) {
        return vxsi_merge_found(source, found, node);
    }
    uint64_t slot = vxsi_node_slot(level, node, at);
    const vxsi_index_word *word = &source->index.words[level][slot >> 6];
    uint64_t run = (((uint64_t)1 << *count) - 1) << (slot & 63);
    if (word->child & run) {
        return VXSI_FOUND_CHILD;
    }
    if (word->stored & run || (word->flag & run && ~word->flag & run)) {
        *count = 1;
    }
    return vxsi_merge_found(source, found, vxsi_index_slot(&source->index, level, slot));
}

VXSI_FN vxsi_ref vxsi_search_slots(const vxsi_warp_source *source, const vxsi_lattice *slots,
                                   int level, vxsi_ref found)
{
    vxs_accessor accessor = vxsi_accessor_over(&source->index, NULL);
    for (uint32_t x = 0; x < slots->size[0]; x++) {
        for (uint32_t y = 0; y < slots->size[1]; y++) {
            for (uint32_t z = 0, count = 0; z < slots->size[2]; z += count) {
                vxs_coord at = slots->origin;
                (void)vxsi_coord_move(&at, vxs_coord_of((int32_t)x, (int32_t)y, (int32_t)z),
                                      1 << slots->shift);
                count = (uint32_t)slots->size[2] - z;
                found = vxsi_search_run(source, &accessor, level, at, found, &count);
                if (!(found & VXSI_REF_TILE)) {
                    return found;
                }
            }
        }
    }
    return found;
}

VXSI_FN bool vxsi_box_has_key(const vxsi_index *index, vxs_box box)
{
    box.min = vxsi_key_origin(vxsi_root_key(box.min));
    bool found = false;
    for (uint32_t i = 0; i < index->key_count && !found; i++) {
        found = vxsi_box_holds(box, vxsi_key_origin(index->keys[i]));
    }
    return found;
}

/* The mark for a cube of new voxels. The source is searched from the root down, while it has
 * children there. */
VXSI_FN uint32_t vxsi_sampled_mark(const vxsi_warp_source *source, vxs_coord origin, uint32_t side)
{
    vxsi_bbox bbox = vxsi_warp_sources(&source->warp, origin, side);
    if (vxsi_bbox_beyond_range(bbox)) { /* its box would be the range's last voxels */
        return VXSI_MARK_BACKGROUND;
    }
    vxs_box box = vxsi_bbox_box(bbox, 0);
    vxsi_ref beyond = vxsi_bbox_in_range(bbox) ? (vxsi_ref)VXSI_FOUND_NOTHING : VXSI_REF_BACKGROUND;
    vxsi_ref found = VXSI_FOUND_CHILD;
    VXSI_ROLLED
    for (int level = 0; level < VXSI_LEVELS && found == VXSI_FOUND_CHILD; level++) {
        vxsi_lattice slots = vxsi_lattice_over(box, vxsi_slot_shift(level), false);
        uint64_t runs = level ? (slots.size[2] >> vxsi_node_bits(level)) + 1 : slots.size[2];
        if (slots.size[0] * slots.size[1] * runs > VXSI_MOST_WARP_ROWS) {
            return level || vxsi_box_has_key(&source->index, box) ? VXSI_MARK_CHILD
                                                                  : VXSI_MARK_BACKGROUND;
        }
        found = vxsi_search_slots(source, &slots, level, beyond);
    }
    return vxsi_mark_of(found);
}

/* The same, but background beyond a bounded warp's target. */
VXSI_FN uint32_t vxsi_warped_mark(const vxsi_warp_source *source, vxs_coord origin, uint32_t side)
{
    const vxsi_warp *warp = &source->warp;
    int32_t last = (int32_t)side - 1;
    const vxs_box cube = {origin, vxsi_coord_sum(origin, vxs_coord_of(last, last, last))};
    if (warp->is_bounded && !vxsi_box_holds(cube, vxsi_box_clamp(warp->target, origin))) {
        return VXSI_MARK_BACKGROUND;
    }
    uint32_t mark = vxsi_sampled_mark(source, origin, side);
    bool is_cut = warp->is_bounded && mark != VXSI_MARK_BACKGROUND &&
                  !vxsi_box_holds_cube(warp->target, origin, vxsi_lowest_bit(side));
    return is_cut ? (uint32_t)VXSI_MARK_CHILD : mark;
}

typedef struct vxsi_mark_warped_args {
    vxsi_marks marks;
    vxsi_warp_source source;
    vxsi_affine from_source;
    vxsi_bbox bounds;         /* the part of the source to search for root slots */
    double support;           /* how far from a sample a voxel can have a weight */
    const vxs_coord *origins; /* of the source's leaves, or of the nodes being marked */
    const vxs_tile *tiles;
    uint64_t first;
    uint64_t *leaf_count;
} vxsi_mark_warped_args;

/* An item is a leaf of the source or, if there are no origins, a stored tile. */
VXSI_ITEM_KERNEL(check_warped_range, const vxsi_mark_warped_args *args, uint64_t item)
{
    const vxs_tile *tile = args->origins ? NULL : &args->tiles[args->first + item];
    vxsi_bbox bbox =
        vxsi_bbox_of_cube(tile ? tile->origin : args->origins[item], tile ? tile->side : 8);
    if (!vxsi_bbox_in_range(
            vxsi_warp_image(&args->source.warp, &args->from_source, bbox, args->support))) {
        vxsi_set_bits(args->marks.words, VXSI_FAULT_RANGE);
    }
}

/* An item is a root slot of the source. */
VXSI_TEAM_KERNEL(mark_warped_root, const vxsi_mark_warped_args *args, uint64_t item)
{
    vxsi_bbox bbox =
        vxsi_bbox_of_cube(vxsi_key_origin(args->source.index.keys[args->first + item]), 4096);
    VXSI_UNROLL
    for (int axis = 0; axis < 3; axis++) {
        bbox.low[axis] = vxsi_max_double(bbox.low[axis], args->bounds.low[axis]);
        bbox.high[axis] = vxsi_min_double(bbox.high[axis], args->bounds.high[axis]);
        if (bbox.low[axis] > bbox.high[axis]) {
            return;
        }
    }
    bbox = vxsi_warp_image(&args->source.warp, &args->from_source, bbox, args->support);
    const vxsi_warp *warp = &args->source.warp;
    vxsi_lattice slots =
        vxsi_lattice_over(warp->is_bounded ? warp->target : vxsi_bbox_box(bbox, 1), 12, false);
    VXSI_TEAM_FOR (i, vxsi_lattice_count(&slots)) {
        vxs_coord origin = vxsi_lattice_point(&slots, i);
        uint32_t mark = vxsi_warped_mark(&args->source, origin, 4096);
        if (mark != VXSI_MARK_BACKGROUND) {
            vxsi_mark_root(&args->marks, origin, mark);
        }
    }
}

/* An item is a block of 4x4x4 slots, which most often are all alike. */
VXSI_TEAM_KERNEL(mark_warped_slots, const vxsi_mark_warped_args *args, uint64_t item)
{
    int level = args->marks.level;
    uint32_t shift = vxsi_slot_shift(level);
    uint32_t bits = vxsi_node_bits(level) - 2;
    uint64_t block = args->first + item;
    uint32_t node = (uint32_t)(block >> 3 * bits);
    vxs_coord corner = vxsi_cube_origin(args->origins[node], (uint32_t)block, shift + 2, bits);
    uint32_t whole = vxsi_warped_mark(&args->source, corner, 4U << shift);
    VXSI_TEAM_FOR (i, whole == VXSI_MARK_BACKGROUND ? 0U : VXSI_WARP_BLOCK_SLOTS) {
        vxs_coord origin = vxsi_cube_origin(corner, i, shift, 2);
        uint32_t mark =
            whole == VXSI_MARK_CHILD ? vxsi_warped_mark(&args->source, origin, 1U << shift) : whole;
        if (mark != VXSI_MARK_BACKGROUND) {
            vxsi_mark_slot(&args->marks, vxsi_node_slot(level, node, origin), mark);
        }
    }
}

/* Tries one slot of a lower node, at random, for an estimate of the leaves. */
VXSI_ITEM_KERNEL(estimate_warped_leaves, const vxsi_mark_warped_args *args, uint64_t node)
{
    vxs_coord origin = vxsi_cube_origin(args->origins[node], (uint32_t)vxsi_hash64(node), 3, 4);
    if (vxsi_warped_mark(&args->source, origin, 8) == VXSI_MARK_CHILD) {
        vxsi_atomic_add(args->leaf_count, 4096);
    }
}

typedef struct vxsi_warp_tiles_args {
    vxsi_warp warp;
    vxsi_index index;
    const float *source;
    const vxs_tile *stored;
    float *tiles;
} vxsi_warp_tiles_args;

/* A new tile's sources are all alike, so any one will do. */
VXSI_ITEM_KERNEL(warp_tiles, const vxsi_warp_tiles_args *args, uint64_t tile)
{
    uint32_t from = (uint32_t)tile;
    if (tile >= VXSI_FIRST_STORED_TILE) {
        double spread;
        vxs_double3 at =
            vxsi_warp_point(&args->warp, args->warp.tapers,
                            args->stored[tile - VXSI_FIRST_STORED_TILE].origin, &spread);
        vxsi_ref ref = vxsi_warp_reaches(at, true)
                           ? vxsi_index_find(&args->index, vxsi_warp_position(at, true).voxel)
                           : VXSI_REF_BACKGROUND;
        from = vxsi_is_leaf(ref) ? 0 : vxsi_ref_tile(ref);
    }
    args->tiles[tile] = args->source[from];
}

#endif
