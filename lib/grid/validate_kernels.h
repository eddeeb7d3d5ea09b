/* Kernels that count a grid's faults, one sum for each kind. */
#ifndef VXSI_GRID_VALIDATE_KERNELS_H
#define VXSI_GRID_VALIDATE_KERNELS_H

#include "grid/slot_signs.h"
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
    const vxsi_index_word *words;
    uint64_t count;
    uint32_t child_count, stored_count;
} vxsi_check_words_args;

VXSI_ITEM_KERNEL(check_words, const vxsi_check_words_args *args, uint64_t item)
{
    vxsi_index_word word = args->words[item];
    bool last = item + 1 == args->count;
    bool sound = !(word.child & (word.stored | word.flag)) &&
                 (item || !(word.child_rank | word.stored_rank)) &&
                 word.child_rank + vxsi_popcount(word.child) ==
                     (last ? args->child_count : args->words[item + 1].child_rank) &&
                 word.stored_rank + vxsi_popcount(word.stored) ==
                     (last ? args->stored_count : args->words[item + 1].stored_rank);
    vxsi_total_add(&args->totals, item, VXSI_BAD_WORDS, !sound);
}

typedef struct vxsi_check_links_args {
    vxsi_totals totals;
    vxsi_index index;
    const vxs_coord *origins;
    const vxsi_ref *neighbours;
    uint64_t first;
} vxsi_check_links_args;

VXSI_ITEM_KERNEL(check_links, const vxsi_check_links_args *args, uint64_t leaf)
{
    vxs_coord origin = args->origins[leaf];
    vxsi_total_add(&args->totals, leaf, VXSI_BAD_ORIGINS,
                   vxs_voxel_offset(origin) ||
                       vxsi_index_find(&args->index, origin) != args->first + leaf);
    for (uint32_t i = 0; i < VXSI_NEIGHBOURS; i++) {
        vxsi_total_add(&args->totals, leaf, VXSI_BAD_NEIGHBOURS,
                       args->neighbours[leaf * VXSI_NEIGHBOURS + i] !=
                           vxsi_find_cell(&args->index, origin, vxsi_neighbour_step((int)i)));
    }
}

typedef struct vxsi_check_band_args {
    vxsi_totals totals;
    vxsi_span masks;
    vxsi_channel_view values;
    const vxsi_ref *neighbours;
    float background;
} vxsi_check_band_args;

/* Each voxel looks at its six neighbours, since one in a tile would not look back. */
VXSI_TEAM_KERNEL(check_band, const vxsi_check_band_args *args, uint64_t leaf)
{
    const vxsi_ref *around = args->neighbours + leaf * VXSI_NEIGHBOURS;
    vxsi_cell own = vxsi_cell_of(&args->values, around[VXSI_CENTRE]);
    VXSI_TEAM_FOR (i, VXS_LEAF_VOXELS) {
        float value = vxsi_cell_value(own, i);
        bool active = vxsi_ref_is_active(&args->masks, around[VXSI_CENTRE], i);
        vxsi_total_add(&args->totals, leaf,
                       active ? VXSI_BAD_ACTIVE_VALUES : VXSI_BAD_INACTIVE_VALUES,
                       active ? value - value != 0 : fabsf(value) != args->background);
        VXSI_UNROLL
        for (int face = 0; face < 6; face++) {
            vxs_coord at = vxsi_voxel_coord(vxsi_face_step(face), i);
            vxsi_ref ref = around[vxsi_neighbour(at.x >> 3, at.y >> 3, at.z >> 3)];
            uint32_t offset = vxs_voxel_offset(at);
            bool crosses =
                (vxsi_cell_value(vxsi_cell_of(&args->values, ref), offset) < 0) != (value < 0);
            vxsi_total_add(&args->totals, leaf, VXSI_BAD_SIGNS,
                           crosses && !(active && vxsi_ref_is_active(&args->masks, ref, offset)));
        }
    }
}

typedef struct vxsi_check_band_tiles_args {
    vxsi_totals totals;
    vxsi_signed_slots slots;
    float background;
} vxsi_check_band_tiles_args;

VXSI_ITEM_KERNEL(check_band_tiles, const vxsi_check_band_tiles_args *args, uint64_t item)
{
    const vxsi_signed_slots *slots = &args->slots;
    vxsi_ref ref;
    if (!vxsi_slot_may_change_sign(slots, slots->first + item, &ref)) {
        return;
    }
    vxsi_total_add(&args->totals, item, VXSI_BAD_TILES,
                   !vxsi_is_active_tile(ref) &&
                       fabsf(slots->tiles[vxsi_ref_tile(ref)]) != args->background);
    vxs_coord origin =
        vxsi_slot_origin(&slots->index, slots->nodes, slots->level, slots->first + item);
    for (int face = 0; face < 6; face++) {
        vxsi_total_add(&args->totals, item, VXSI_BAD_SIGNS,
                       vxsi_sign_changes_across(slots, origin, ref, face));
    }
}

#endif
