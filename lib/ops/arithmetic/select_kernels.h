/* Kernels that keep only the voxels at which a condition holds. */
#ifndef VXSI_OPS_ARITHMETIC_SELECT_KERNELS_H
#define VXSI_OPS_ARITHMETIC_SELECT_KERNELS_H

#include "grid/marks.h"
#include "ops/arithmetic/batch.h"

typedef struct vxsi_mark_sifted_tiles_args {
    vxsi_marks marks;
    const vxs_tile *stored;
    const float *answers; /* for every tile; 0 for an inactive one */
    uint64_t first;
} vxsi_mark_sifted_tiles_args;

VXSI_ITEM_KERNEL(mark_sifted_tiles, const vxsi_mark_sifted_tiles_args *args, uint64_t item)
{
    uint64_t number = args->first + item;
    if (args->answers[VXSI_FIRST_STORED_TILE + number] != 0) {
        vxs_tile tile = args->stored[number];
        vxsi_mark_content(&args->marks, tile.origin, vxsi_tile_level(tile.side), VXSI_MARK_ACTIVE);
    }
}

typedef struct vxsi_sift_leaves_args {
    vxsi_index index;
    vxsi_channel_view source;
    const vxs_coord *origins;
    const vxs_mask *masks;
    float *leaves;
} vxsi_sift_leaves_args;

/* Carries the active voxels' values, and gives the others the background. */
VXSI_TEAM_KERNEL(sift_leaves, const vxsi_sift_leaves_args *args, uint64_t leaf)
{
    vxsi_batch_states states = vxsi_batch_states_of(&args->masks[leaf]);
    vxsi_cell source =
        vxsi_cell_of(&args->source, vxsi_index_find(&args->index, args->origins[leaf]));
    float rooms[2][VXSI_BATCH];
    vxsi_batch_merge(args->leaves + leaf * VXS_LEAF_VOXELS, &states,
                     vxsi_batch_of(source, rooms[0]),
                     vxsi_batch_of(vxsi_cell_of(&args->source, VXSI_REF_BACKGROUND), rooms[1]));
}

#endif
