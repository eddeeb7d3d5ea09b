/* Kernels that turn leaves into tiles. leaf_marks holds the mark for each leaf's slot. */
#ifndef VXSI_GRID_COLLAPSE_KERNELS_H
#define VXSI_GRID_COLLAPSE_KERNELS_H

#include "grid/marks.h"
#include "kernel/element.h"

typedef struct vxsi_classify_filled_args {
    vxsi_index original;
    const vxs_coord *origins;
    const vxs_mask *masks;
    const float *leaves;
    uint8_t *leaf_marks;
    bool first_channel;
} vxsi_classify_filled_args;

/* A leaf becomes an active tile if it is uniform and wholly active, and was no leaf originally. */
VXSI_TEAM_KERNEL(classify_filled, const vxsi_classify_filled_args *args, uint64_t leaf)
{
    const float *values = args->leaves + leaf * VXS_LEAF_VOXELS;
    bool stays = vxsi_is_leaf(vxsi_index_find(&args->original, args->origins[leaf])) ||
                 vxsi_leaf_varies(&args->masks[leaf], true, values, vxsi_float_bits(values[0]));
    if (VXSI_LANE == 0 && (stays || args->first_channel)) {
        args->leaf_marks[leaf] = stays ? VXSI_MARK_CHILD : VXSI_MARK_ACTIVE;
    }
}

typedef struct vxsi_apply_leaf_marks_args {
    vxsi_marks marks;
    const vxs_coord *origins;
    const uint8_t *leaf_marks;
} vxsi_apply_leaf_marks_args;

VXSI_ITEM_KERNEL(apply_leaf_marks, const vxsi_apply_leaf_marks_args *args, uint64_t leaf)
{
    vxsi_mark_content(&args->marks, args->origins[leaf], VXSI_LEVEL_LOWER, args->leaf_marks[leaf]);
}

typedef struct vxsi_store_collapsed_args {
    vxsi_index index;
    const vxs_coord *origins;
    const uint8_t *leaf_marks;
    const char *leaves;
    char *tiles;
    uint32_t element_size;
} vxsi_store_collapsed_args;

VXSI_ITEM_KERNEL(store_collapsed, const vxsi_store_collapsed_args *args, uint64_t leaf)
{
    if (args->leaf_marks[leaf] & VXSI_MARK_STORED) {
        size_t tile = vxsi_ref_tile(vxsi_index_find(&args->index, args->origins[leaf]));
        vxsi_element_copy(args->tiles + tile * args->element_size,
                          args->leaves + leaf * VXS_LEAF_VOXELS * args->element_size,
                          args->element_size);
    }
}

#endif
