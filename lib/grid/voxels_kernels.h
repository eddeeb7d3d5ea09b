/* Kernels between grids and lists of voxels or tiles. */
#ifndef VXSI_GRID_VOXELS_KERNELS_H
#define VXSI_GRID_VOXELS_KERNELS_H

#include "grid/dense_cell.h"
#include "grid/ghost_requests.h"
#include "grid/marks.h"
#include "kernel/element.h"

typedef struct vxsi_mark_coords_args {
    vxsi_marks marks;
    const vxs_coord *coords;
} vxsi_mark_coords_args;

VXSI_ITEM_KERNEL(mark_coords, const vxsi_mark_coords_args *args, uint64_t item)
{
    vxsi_mark(&args->marks, args->coords[item], VXSI_MARK_CHILD);
}

typedef struct vxsi_marked_tile {
    vxs_coord origin;
    uint16_t level;
    uint16_t mark;
} vxsi_marked_tile;

typedef struct vxsi_mark_tiles_args {
    vxsi_marks marks;
    const vxsi_marked_tile *tiles;
} vxsi_mark_tiles_args;

VXSI_ITEM_KERNEL(mark_tiles, const vxsi_mark_tiles_args *args, uint64_t item)
{
    vxsi_marked_tile tile = args->tiles[item];
    if (tile.mark != VXSI_MARK_BACKGROUND && args->marks.level <= tile.level) {
        vxsi_mark(&args->marks, tile.origin,
                  args->marks.level < tile.level ? (uint32_t)VXSI_MARK_CHILD : tile.mark);
    }
}

typedef struct vxsi_mark_tile_cells_args {
    vxsi_marks marks;
    const vxs_tile *tiles;
    uint64_t first;
    uint32_t first_tile;
    uint32_t bits; /* log2 of this level's slots along a tile's side */
} vxsi_mark_tile_cells_args;

/* Asks for a child in every slot that an active tile covers. */
VXSI_ITEM_KERNEL(mark_tile_cells, const vxsi_mark_tile_cells_args *args, uint64_t item)
{
    uint64_t number = args->first + item;
    vxs_tile tile = args->tiles[args->first_tile + (number >> 3 * args->bits)];
    if (tile.active) {
        vxsi_mark(&args->marks,
                  vxsi_cube_origin(tile.origin, (uint32_t)number,
                                   vxsi_slot_shift(args->marks.level), args->bits),
                  VXSI_MARK_CHILD);
    }
}

typedef struct vxsi_activate_coords_args {
    vxsi_index index;
    const vxs_coord *coords;
    vxs_mask *masks; /* of all the leaves */
} vxsi_activate_coords_args;

VXSI_ITEM_KERNEL(activate_coords, const vxsi_activate_coords_args *args, uint64_t item)
{
    vxs_coord at = args->coords[item];
    uint32_t offset = vxs_voxel_offset(at);
    vxsi_atomic_or(&args->masks[vxsi_index_find(&args->index, at)].words[offset >> 6],
                   (uint64_t)1 << (offset & 63));
}

/* Where coordinates repeat, an atomic maximum first picks the last item for each voxel, and only
 * that one writes. */
typedef enum vxsi_scatter_pass {
    VXSI_CLEAR_WINNERS,
    VXSI_PICK_WINNERS,
    VXSI_WRITE
} vxsi_scatter_pass;

typedef struct vxsi_scatter_values_args {
    vxsi_index index;
    const vxs_coord *coords;
    const char *values;
    uint64_t first, count; /* this device's leaves */
    uint32_t *winners;     /* NULL if no coordinate repeats */
    char *channels[VXS_MAX_CHANNELS];
    uint32_t channel_count, element_size;
    vxsi_scatter_pass pass;
} vxsi_scatter_values_args;

VXSI_ITEM_KERNEL(scatter_values, const vxsi_scatter_values_args *args, uint64_t item)
{
    vxs_coord at = args->coords[item];
    uint64_t leaf = vxsi_index_find(&args->index, at) - args->first;
    if (leaf >= args->count) {
        return;
    }
    uint64_t voxel = leaf * VXS_LEAF_VOXELS + vxs_voxel_offset(at);
    uint32_t size = args->element_size;
    if (args->pass == VXSI_CLEAR_WINNERS) {
        vxsi_atomic_and32(&args->winners[voxel], 0);
    } else if (args->pass == VXSI_PICK_WINNERS) {
        vxsi_atomic_max32(&args->winners[voxel], (uint32_t)item);
    } else if (!args->winners || args->winners[voxel] == item) {
        for (uint32_t c = 0; c < args->channel_count; c++) {
            vxsi_element_copy(args->channels[c] + voxel * size,
                              args->values + (item * args->channel_count + c) * size, size);
        }
    }
}

/* A list of coordinates or, if that is NULL, a run of a lattice's points. */
typedef struct vxsi_points {
    const vxs_coord *coords;
    vxsi_lattice lattice;
    uint64_t first;
} vxsi_points;

VXSI_FN vxs_coord vxsi_point(const vxsi_points *points, uint64_t item)
{
    return points->coords ? points->coords[item]
                          : vxsi_lattice_point(&points->lattice, points->first + item);
}

typedef struct vxsi_request_points_args {
    vxsi_ghost_requests requests;
    vxsi_points points;
} vxsi_request_points_args;

VXSI_ITEM_KERNEL(request_points, const vxsi_request_points_args *args, uint64_t item)
{
    vxsi_request_ghost(&args->requests,
                       vxsi_index_find(&args->requests.index, vxsi_point(&args->points, item)));
}

typedef struct vxsi_gather_states_args {
    vxsi_points points;
    vxsi_index index;
    vxsi_span masks;
    uint8_t *states;
} vxsi_gather_states_args;

VXSI_ITEM_KERNEL(gather_states, const vxsi_gather_states_args *args, uint64_t item)
{
    vxs_coord at = vxsi_point(&args->points, item);
    args->states[item] = (uint8_t)vxsi_ref_is_active(
        &args->masks, vxsi_index_find(&args->index, at), vxs_voxel_offset(at));
}

/* One channel's place in an array of whole values. */
typedef struct vxsi_interleaving {
    uint32_t channel, channel_count, element_size;
} vxsi_interleaving;

VXSI_FN uint64_t vxsi_interleaved(vxsi_interleaving layout, uint64_t value)
{
    return (value * layout.channel_count + layout.channel) * layout.element_size;
}

typedef struct vxsi_gather_values_args {
    vxsi_points points;
    vxsi_index index;
    vxsi_channel_view source;
    vxsi_interleaving layout;
    char *values;
} vxsi_gather_values_args;

VXSI_ITEM_KERNEL(gather_values, const vxsi_gather_values_args *args, uint64_t item)
{
    vxs_coord at = vxsi_point(&args->points, item);
    uint32_t size = args->layout.element_size;
    vxsi_element_copy(args->values + vxsi_interleaved(args->layout, item),
                      vxsi_ref_element(&args->source, vxsi_index_find(&args->index, at),
                                       vxs_voxel_offset(at), size),
                      size);
}

typedef struct vxsi_gather_cells_args {
    vxs_box box;
    vxsi_lattice voxels, cells;
    vxsi_index index;
    vxsi_channel_view source;
    vxsi_interleaving layout;
    uint32_t unused; /* so that no stale padding reaches a launch */
    char *values;
} vxsi_gather_cells_args;

/* The same over a whole box, with one search of the tree for each cell. */
VXSI_TEAM_KERNEL(gather_cells, const vxsi_gather_cells_args *args, uint64_t cell)
{
    vxs_coord origin = vxsi_lattice_point(&args->cells, cell);
    vxsi_ref ref = vxsi_index_find(&args->index, origin);
    uint32_t size = args->layout.element_size, step = vxsi_is_leaf(ref) ? size : 0;
    const char *from = (const char *)vxsi_ref_element(&args->source, ref, 0, size);
    bool is_whole = vxsi_box_holds_cube(args->box, origin, 3);
    uint64_t first = is_whole ? vxsi_lattice_number(&args->voxels, origin) : 0;
    if (is_whole && step == 4 && args->layout.channel_count == 1 &&
        vxsi_are_words(args->values, from, size)) {
        vxsi_move_dense_cell(&args->voxels, args->values + first * size, from, false);
        return;
    }
    VXSI_TEAM_FOR (i, VXS_LEAF_VOXELS) {
        vxs_coord at = vxsi_voxel_coord(origin, i);
        if (is_whole || vxsi_box_holds(args->box, at)) {
            uint64_t voxel = is_whole ? first + vxsi_dense_step(&args->voxels, i)
                                      : vxsi_lattice_number(&args->voxels, at);
            vxsi_element_copy(args->values + vxsi_interleaved(args->layout, voxel),
                              from + (size_t)i * step, size);
        }
    }
}

typedef struct vxsi_count_active_args {
    const vxs_mask *masks;
    uint64_t *counts;
} vxsi_count_active_args;

VXSI_ITEM_KERNEL(count_active, const vxsi_count_active_args *args, uint64_t leaf)
{
    uint32_t count = 0;
    for (int x = 0; x < 8; x++) {
        count += vxsi_popcount(args->masks[leaf].words[x]);
    }
    args->counts[leaf] = count;
}

typedef struct vxsi_list_active_args {
    const vxs_coord *origins;
    const vxs_mask *masks;
    const uint64_t *ranks;
    vxs_coord *coords; /* either output may be NULL */
    const char *leaves;
    vxsi_interleaving layout;
    char *values;
} vxsi_list_active_args;

VXSI_TEAM_KERNEL(list_active, const vxsi_list_active_args *args, uint64_t leaf)
{
    uint32_t size = args->layout.element_size;
    uint64_t before = args->ranks[leaf];
    for (uint32_t x = 0; x < 8; x++) {
        uint64_t states = args->masks[leaf].words[x];
        VXSI_TEAM_FOR (bit, 64) {
            uint64_t rank = before + vxsi_popcount(states & (((uint64_t)1 << bit) - 1));
            uint32_t offset = x * 64 + bit;
            if (states >> bit & 1 && args->coords) {
                args->coords[rank] = vxsi_voxel_coord(args->origins[leaf], offset);
            }
            if (states >> bit & 1 && args->values) {
                vxsi_element_copy(args->values + vxsi_interleaved(args->layout, rank),
                                  args->leaves + (leaf * VXS_LEAF_VOXELS + offset) * size, size);
            }
        }
        before += vxsi_popcount(states);
    }
}

#endif
