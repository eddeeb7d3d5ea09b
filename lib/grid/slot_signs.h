/* The slots of a level set's index, and the changes of sign between its tiles. */
#ifndef VXSI_GRID_SLOT_SIGNS_H
#define VXSI_GRID_SLOT_SIGNS_H

#include "grid/marks.h"

/* A level set's slots of one level, as the items of a launch. */
typedef struct vxsi_signed_slots {
    vxsi_index index;
    const vxs_coord *nodes;
    const float *tiles;
    int level;
    uint64_t first;
} vxsi_signed_slots;

/* Gives a slot's ref, and whether it is a tile worth testing. Most are not: background tiles
 * away from their node's faces. */
VXSI_FN bool vxsi_slot_may_change_sign(const vxsi_signed_slots *slots, uint64_t slot, vxsi_ref *ref)
{
    *ref = vxsi_index_slot(&slots->index, slots->level, slot);
    if (*ref != VXSI_REF_BACKGROUND || slots->level == VXSI_LEVEL_ROOT) {
        return *ref & VXSI_REF_TILE;
    }
    uint32_t bits = vxsi_node_bits(slots->level);
    bool at_face = false;
    VXSI_UNROLL
    for (uint32_t axis = 0; axis < 3; axis++) {
        at_face |= (((slot >> axis * bits) + 1) & ((1U << bits) - 1)) < 2;
    }
    return at_face;
}

/* Whether the tile across a face has the other sign. Only tiles at least as large are tested,
 * since a smaller one finds the change from its own side. For the same reason a background tile
 * tests only across the faces of its node. */
VXSI_FN bool vxsi_sign_changes_across(const vxsi_signed_slots *slots, vxs_coord origin,
                                      vxsi_ref ref, int face)
{
    int level = slots->level;
    vxs_coord at = origin;
    if (!vxsi_coord_move(&at, vxsi_face_step(face), 1 << vxsi_slot_shift(level))) {
        return false;
    }
    uint32_t moved = (uint32_t)((at.x ^ origin.x) | (at.y ^ origin.y) | (at.z ^ origin.z));
    if (ref == VXSI_REF_BACKGROUND &&
        !(moved >> vxsi_slot_shift(level == VXSI_LEVEL_ROOT ? level : level - 1))) {
        return false;
    }
    vxsi_ref other = vxsi_index_descend(&slots->index, at, level);
    return other & VXSI_REF_TILE &&
           (slots->tiles[vxsi_ref_tile(other)] < 0) != (slots->tiles[vxsi_ref_tile(ref)] < 0);
}

#endif
