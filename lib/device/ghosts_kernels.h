/* Kernels that choose, number and pack the leaves that a device cannot read in place. */
#ifndef VXSI_DEVICE_GHOSTS_KERNELS_H
#define VXSI_DEVICE_GHOSTS_KERNELS_H

#include "kernel/element.h"

/* The map is ranked in groups of this many words, and then the groups are. */
enum { VXSI_GHOST_GROUP = 128 };

typedef struct vxsi_count_ghosts_args {
    vxsi_ghost_word *map;
    uint64_t word_count;
    uint64_t *counts;
} vxsi_count_ghosts_args;

VXSI_TEAM_KERNEL(count_ghosts, const vxsi_count_ghosts_args *args, uint64_t group)
{
    uint64_t count = 0;
    VXSI_TEAM_FOR (i, VXSI_GHOST_GROUP) {
        uint64_t word = group * VXSI_GHOST_GROUP + i;
        uint32_t own = word < args->word_count ? vxsi_popcount(args->map[word].present) : 0;
        uint64_t before = count + vxsi_team_sum_before(own);
        count += vxsi_team_sum(own);
        if (word < args->word_count) {
            args->map[word].rank = (uint32_t)before;
        }
    }
    if (VXSI_LANE == 0) {
        args->counts[group] = count;
    }
}

typedef struct vxsi_find_ghost_ends_args {
    const vxsi_ghost_word *map;
    const uint64_t *group_ranks;
    const uint64_t *leaf_ends; /* of each owner */
    uint32_t *ghost_ends;      /* for each owner: the ghosts from it and from earlier owners */
} vxsi_find_ghost_ends_args;

VXSI_ITEM_KERNEL(find_ghost_ends, const vxsi_find_ghost_ends_args *args, uint64_t owner)
{
    uint64_t end = args->leaf_ends[owner];
    vxsi_ghost_word word = args->map[end >> 5];
    args->ghost_ends[owner] = (uint32_t)args->group_ranks[(end >> 5) / VXSI_GHOST_GROUP] +
                              word.rank + vxsi_popcount(word.present & ((1U << (end & 31)) - 1));
}

typedef struct vxsi_list_ghosts_args {
    vxsi_ghost_word *map;
    const uint64_t *group_ranks;
    uint32_t *ordinals;
} vxsi_list_ghosts_args;

/* It also completes the word's rank. */
VXSI_ITEM_KERNEL(list_ghosts, const vxsi_list_ghosts_args *args, uint64_t word)
{
    uint32_t rank = args->map[word].rank += (uint32_t)args->group_ranks[word / VXSI_GHOST_GROUP];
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
