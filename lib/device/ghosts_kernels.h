/* Kernels that choose, number and pack the leaves that a device cannot read in place. */
#ifndef VXSI_DEVICE_GHOSTS_KERNELS_H
#define VXSI_DEVICE_GHOSTS_KERNELS_H

#include "kernel/element.h"

typedef struct vxsi_count_ghosts_args {
    const vxsi_ghost_word *map;
    uint64_t *counts;
} vxsi_count_ghosts_args;

VXSI_ITEM_KERNEL(count_ghosts, const vxsi_count_ghosts_args *args, uint64_t word)
{
    args->counts[word] = vxsi_popcount(args->map[word].present);
}

typedef struct vxsi_rank_ghosts_args {
    vxsi_ghost_word *map;
    const uint64_t *ranks;
    uint64_t word_count;
    const uint64_t *leaf_ends; /* of each owner */
    uint32_t *ghost_ends;      /* for each owner: the ghosts from it and from earlier owners */
    uint32_t device_count;
} vxsi_rank_ghosts_args;

/* An item is a word of the map, and an owner, as far as there are any. */
VXSI_ITEM_KERNEL(rank_ghosts, const vxsi_rank_ghosts_args *args, uint64_t item)
{
    if (item < args->word_count) {
        args->map[item].rank = (uint32_t)args->ranks[item];
    }
    if (item < args->device_count) {
        uint64_t end = args->leaf_ends[item];
        args->ghost_ends[item] =
            (uint32_t)args->ranks[end >> 5] +
            vxsi_popcount(args->map[end >> 5].present & ((1U << (end & 31)) - 1));
    }
}

typedef struct vxsi_list_ghosts_args {
    const vxsi_ghost_word *map;
    uint32_t *ordinals;
} vxsi_list_ghosts_args;

VXSI_ITEM_KERNEL(list_ghosts, const vxsi_list_ghosts_args *args, uint64_t word)
{
    uint32_t rank = args->map[word].rank;
    for (uint32_t bits = args->map[word].present; bits; bits &= bits - 1) {
        args->ordinals[rank++] = (uint32_t)word * 32 + vxsi_lowest_bit(bits);
    }
}

typedef struct vxsi_pack_ghosts_args {
    const uint32_t *ordinals;
    const vxsi_word *segment;
    uint64_t first;
    uint32_t leaf_words;
    vxsi_word *packed;
} vxsi_pack_ghosts_args;

VXSI_TEAM_KERNEL(pack_ghosts, const vxsi_pack_ghosts_args *args, uint64_t request)
{
    const vxsi_word *from =
        args->segment + (args->ordinals[request] - args->first) * args->leaf_words;
    vxsi_word *to = args->packed + request * args->leaf_words;
    uint32_t count = args->leaf_words;
    VXSI_TEAM_FOR (i, count) {
        to[i] = from[i];
    }
}

#endif
