/* Putting loose leaves in their places in a grid. */
#ifndef VXSI_IO_DENSE_SPARSIFY_KERNELS_H
#define VXSI_IO_DENSE_SPARSIFY_KERNELS_H

#include "grid/marks.h"
#include "io/dense/loose_leaf.h"
#include "kernel/element.h"

typedef struct vxsi_place_leaves_args {
    vxsi_index index;
    const char *loose;
    uint64_t first, count; /* this device's leaves */
    vxs_mask *masks;
    vxsi_word *channels[3];
    uint32_t channel_count, leaf_words; /* of one channel */
} vxsi_place_leaves_args;

VXSI_TEAM_KERNEL(place_leaves, const vxsi_place_leaves_args *args, uint64_t item)
{
    size_t words = args->leaf_words;
    size_t bytes = sizeof(vxsi_loose_leaf) + args->channel_count * words * sizeof(vxsi_word);
    const vxsi_loose_leaf *loose =
        (const vxsi_loose_leaf *)(const void *)(args->loose + item * bytes);
    uint64_t leaf = vxsi_index_find(&args->index, loose->origin) - args->first;
    if (leaf >= args->count) {
        return;
    }
    VXSI_TEAM_FOR (i, VXS_LEAF_VOXELS / 64) {
        args->masks[leaf].words[i] = loose->mask.words[i];
    }
    for (uint32_t c = 0; c < args->channel_count; c++) {
        const vxsi_word *__restrict from = (const vxsi_word *)(const void *)(loose + 1) + c * words;
        vxsi_word *__restrict to = args->channels[c] + leaf * words;
        VXSI_TEAM_FOR (i, args->leaf_words) {
            to[i] = from[i];
        }
    }
}

#endif
