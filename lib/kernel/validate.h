/* Kernels that count a grid's faults, one sum for each kind. */
#ifndef VXSI_KERNEL_VALIDATE_H
#define VXSI_KERNEL_VALIDATE_H

#include "kernel/cells.h"
#include "kernel/team.h"
#include "kernel/totals.h"

enum {
    VXSI_BAD_WORDS,
    VXSI_BAD_ORIGINS,
    VXSI_BAD_NEIGHBOURS,
    VXSI_BAD_ACTIVE_VALUES,
    VXSI_BAD_INACTIVE_VALUES,
    VXSI_BAD_TILES,
    VXSI_BAD_SIGNS,
    VXSI_FAULT_KINDS
};

typedef struct vxsi_check_words_args {
    vxsi_totals totals;
    const vxs_index_word *words;
    uint64_t count;
    uint32_t child_count, stored_count;
} vxsi_check_words_args;

VXSI_FN void vxsi_check_words_kernel(const vxsi_check_words_args *args, uint64_t item)
{
    vxs_index_word word = args->words[item];
    bool last = item + 1 == args->count;
    bool sound = !(word.child & (word.stored | word.flag)) &&
                 (item || !(word.child_rank | word.stored_rank)) &&
                 word.child_rank + vxs_popcount(word.child) ==
                     (last ? args->child_count : args->words[item + 1].child_rank) &&
                 word.stored_rank + vxs_popcount(word.stored) ==
                     (last ? args->stored_count : args->words[item + 1].stored_rank);
    vxsi_total_add(&args->totals, item, VXSI_BAD_WORDS, !sound);
}

typedef struct vxsi_check_links_args {
    vxsi_totals totals;
    vxs_index index;
    const vxs_coord *origins;
    const vxs_ref *neighbours;
    uint64_t first;
} vxsi_check_links_args;

VXSI_FN void vxsi_check_links_kernel(const vxsi_check_links_args *args, uint64_t leaf)
{
    vxs_coord origin = args->origins[leaf];
    vxsi_total_add(&args->totals, leaf, VXSI_BAD_ORIGINS,
                   vxs_voxel_offset(origin) ||
                       vxs_index_find(&args->index, origin) != args->first + leaf);
    for (uint32_t i = 0; i < VXSI_NEIGHBOURS; i++) {
        vxsi_total_add(&args->totals, leaf, VXSI_BAD_NEIGHBOURS,
                       args->neighbours[leaf * VXSI_NEIGHBOURS + i] !=
                           vxsi_find_cell(&args->index, origin, vxsi_neighbour_step((int)i)));
    }
}

typedef struct vxsi_check_band_args {
    vxsi_totals totals;
    vxs_span masks;
    vxs_channel_view values;
    const vxs_ref *neighbours;
    float background;
} vxsi_check_band_args;

/* Each voxel looks at its six neighbours, since one in a tile would not look back. */
VXSI_FN void vxsi_check_band_kernel(const vxsi_check_band_args *args, uint64_t leaf)
{
    const vxs_ref *around = args->neighbours + leaf * VXSI_NEIGHBOURS;
    vxsi_cell own = vxsi_cell_of(&args->values, around[VXSI_CENTRE]);
    VXSI_TEAM_FOR (i, VXS_LEAF_VOXELS) {
        float value = vxsi_cell_value(own, i);
        bool active = vxs_ref_is_active(&args->masks, around[VXSI_CENTRE], i);
        vxsi_total_add(&args->totals, leaf,
                       active ? VXSI_BAD_ACTIVE_VALUES : VXSI_BAD_INACTIVE_VALUES,
                       active ? value - value != 0 : fabsf(value) != args->background);
        VXSI_UNROLL
        for (int face = 0; face < 6; face++) {
            vxs_coord at = vxsi_voxel_coord(vxsi_axis_step(face / 2, face % 2 ? 1 : -1), i);
            vxs_ref ref = around[vxsi_neighbour(at.x >> 3, at.y >> 3, at.z >> 3)];
            uint32_t offset = vxs_voxel_offset(at);
            bool crosses =
                (vxsi_cell_value(vxsi_cell_of(&args->values, ref), offset) < 0) != (value < 0);
            vxsi_total_add(&args->totals, leaf, VXSI_BAD_SIGNS,
                           crosses && !(active && vxs_ref_is_active(&args->masks, ref, offset)));
        }
    }
}

typedef struct vxsi_check_band_tiles_args {
    vxsi_totals totals;
    vxs_index index;
    const vxs_coord *nodes;
    const float *tiles;
    int level;
    uint64_t first;
    float background;
} vxsi_check_band_tiles_args;

/* A tile looks at neighbours as large as itself; the smaller ones look at it. Background leaves
 * that to the other side, except at the faces of its node, where the other side may be larger. */
VXSI_FN void vxsi_check_band_tiles_kernel(const vxsi_check_band_tiles_args *args, uint64_t item)
{
    uint64_t slot = args->first + item;
    vxs_ref ref = vxs_index_slot(&args->index, args->level, slot);
    if (!(ref & VXS_REF_TILE)) {
        return;
    }
    float value = args->tiles[vxs_ref_tile(ref)];
    vxsi_total_add(&args->totals, item, VXSI_BAD_TILES,
                   !vxsi_is_active_tile(ref) && fabsf(value) != args->background);
    vxs_coord origin = vxsi_slot_origin(&args->index, args->nodes, args->level, slot);
    uint32_t node_shift =
        vxs_slot_shift(args->level == VXS_LEVEL_ROOT ? args->level : args->level - 1);
    for (int face = 0; face < 6; face++) {
        vxs_coord at = origin;
        bool in_range = vxsi_coord_move(&at, vxsi_axis_step(face / 2, face % 2 ? 1 : -1),
                                        1 << vxs_slot_shift(args->level));
        uint32_t moved = (uint32_t)((at.x ^ origin.x) | (at.y ^ origin.y) | (at.z ^ origin.z));
        if (in_range && (ref != VXS_REF_BACKGROUND || moved >> node_shift)) {
            vxs_ref other = vxs_index_descend(&args->index, at, args->level);
            vxsi_total_add(&args->totals, item, VXSI_BAD_SIGNS,
                           other & VXS_REF_TILE &&
                               (args->tiles[vxs_ref_tile(other)] < 0) != (value < 0));
        }
    }
}

#endif
