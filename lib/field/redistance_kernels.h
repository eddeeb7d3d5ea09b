/* Kernels on a level set's signs: finding them, changing them, and putting leaves around each
 * change. */
#ifndef VXSI_FIELD_REDISTANCE_KERNELS_H
#define VXSI_FIELD_REDISTANCE_KERNELS_H

#include "field/band_units.h"
#include "field/distance/interface.h"
#include "grid/slot_signs.h"
#include "kernel/totals.h"

typedef struct vxsi_mark_leaf_crossings_args {
    vxsi_marks marks;
    const vxs_coord *origins;
    const vxsi_ref *neighbours;
    const float *leaves;
    const float *tiles;
} vxsi_mark_leaf_crossings_args;

/* An item is one face of a leaf. */
VXSI_ITEM_KERNEL(mark_leaf_crossings, const vxsi_mark_leaf_crossings_args *args, uint64_t item)
{
    uint64_t leaf = item / 6;
    int face = (int)(item % 6);
    vxs_coord step = vxsi_face_step(face);
    vxsi_ref ref =
        args->neighbours[leaf * VXSI_NEIGHBOURS + (uint64_t)vxsi_neighbour(step.x, step.y, step.z)];
    if (vxsi_is_leaf(ref)) {
        return;
    }
    bool inside = args->tiles[vxsi_ref_tile(ref)] < 0;
    bool crosses = false;
    for (int32_t i = 0; i < 64; i++) {
        uint32_t offset = vxs_voxel_offset(vxsi_on_face(face, 7, i / 8, i % 8));
        crosses |= (args->leaves[leaf * VXS_LEAF_VOXELS + offset] < 0) != inside;
    }
    if (crosses) {
        vxsi_mark_leaf_near(&args->marks, args->origins[leaf], step);
    }
}

typedef struct vxsi_mark_tile_crossings_args {
    vxsi_marks marks;
    vxsi_signed_slots slots;
} vxsi_mark_tile_crossings_args;

VXSI_ITEM_KERNEL(mark_tile_crossings, const vxsi_mark_tile_crossings_args *args, uint64_t item)
{
    const vxsi_signed_slots *slots = &args->slots;
    vxsi_ref ref;
    if (!vxsi_slot_may_change_sign(slots, slots->first + item, &ref)) {
        return;
    }
    vxs_coord origin =
        vxsi_slot_origin(&slots->index, slots->nodes, slots->level, slots->first + item);
    int32_t cells = 1 << (vxsi_slot_shift(slots->level) - 3);
    for (int face = 0; face < 6; face++) {
        int32_t count = vxsi_sign_changes_across(slots, origin, ref, face) ? cells * cells : 0;
        for (int32_t i = 0; i < count; i++) {
            vxs_coord cell = vxsi_on_face(face, cells - 1, i / cells, i % cells);
            vxsi_mark_leaf_near(&args->marks, origin, cell);
            vxsi_mark_leaf_near(&args->marks, origin, vxsi_coord_sum(cell, vxsi_face_step(face)));
        }
    }
}

typedef struct vxsi_mark_inside_tiles_args {
    vxsi_marks marks;
    vxsi_signed_slots slots; /* of this level, or one below */
    uint32_t mark;
} vxsi_mark_inside_tiles_args;

/* Gives every negative tile the mark. */
VXSI_ITEM_KERNEL(mark_inside_tiles, const vxsi_mark_inside_tiles_args *args, uint64_t item)
{
    const vxsi_signed_slots *slots = &args->slots;
    vxsi_ref ref = vxsi_index_slot(&slots->index, slots->level, slots->first + item);
    if (ref & VXSI_REF_TILE && slots->tiles[vxsi_ref_tile(ref)] < 0) {
        vxsi_mark(&args->marks,
                  vxsi_slot_origin(&slots->index, slots->nodes, slots->level, slots->first + item),
                  args->marks.level < slots->level ? (uint32_t)VXSI_MARK_CHILD : args->mark);
    }
}

typedef struct vxsi_activate_all_args {
    uint64_t *words;
} vxsi_activate_all_args;

VXSI_ITEM_KERNEL(activate_all, const vxsi_activate_all_args *args, uint64_t word)
{
    args->words[word] = UINT64_MAX;
}

typedef struct vxsi_find_side_args {
    const float *leaves;
    vxs_mask *masks;
    bool inside;
} vxsi_find_side_args;

VXSI_TEAM_KERNEL(find_side, const vxsi_find_side_args *args, uint64_t leaf)
{
    VXSI_GPU_UNROLL
    for (uint64_t x = 0; x < 8; x++) {
        uint64_t inside = vxsi_inside_states(args->leaves + leaf * VXS_LEAF_VOXELS + x * 64);
        if (VXSI_LANE == 0) {
            args->masks[leaf].words[x] = args->inside ? inside : ~inside;
        }
    }
}

typedef struct vxsi_flip_signs_args {
    float *leaves;
    const vxs_mask *masks;
} vxsi_flip_signs_args;

VXSI_TEAM_KERNEL(flip_signs, const vxsi_flip_signs_args *args, uint64_t leaf)
{
    float *values = args->leaves + leaf * VXS_LEAF_VOXELS;
    VXSI_TEAM_FOR (i, VXS_LEAF_VOXELS) {
        if (vxs_mask_test(args->masks + leaf, i)) {
            values[i] = values[i] < 0 ? VXSI_UNKNOWN_DISTANCE : -VXSI_UNKNOWN_DISTANCE;
        }
    }
}

typedef struct vxsi_find_inside_args {
    vxsi_totals totals; /* one maximum: whether any voxel is inside */
    const float *leaves;
} vxsi_find_inside_args;

/* Once one is found, the other leaves need not be read. */
VXSI_TEAM_KERNEL(find_inside, const vxsi_find_inside_args *args, uint64_t leaf)
{
    if (vxsi_team_any(vxsi_peek(vxsi_stripe(&args->totals, 0)) != 0)) {
        return;
    }
    uint32_t inside = 0;
    VXSI_TEAM_FOR (i, VXS_LEAF_VOXELS) {
        inside |= args->leaves[leaf * VXS_LEAF_VOXELS + i] < 0;
    }
    if (vxsi_team_any(inside) && VXSI_LANE == 0) {
        vxsi_total_max(&args->totals, 0, 0, 1);
    }
}

#endif
