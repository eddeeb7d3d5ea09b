/* Kernels that choose, number and pack the leaves that a device cannot read in place. */
#ifndef VXSI_KERNEL_DEVICE_GHOSTS_H
#define VXSI_KERNEL_DEVICE_GHOSTS_H

#include "kernel/atomic.h"
#include "kernel/cells.h"
#include "kernel/element.h"

/* Where one device notes the leaves of a topology that a launch will read. */
typedef struct vxsi_wants {
    vxsi_index index;
    vxsi_span leaves; /* any array of that topology: only its segments' bounds and bases are used */
    vxsi_ghost_word *map;
} vxsi_wants;

VXSI_FN void vxsi_want(const vxsi_wants *wants, vxsi_ref ref)
{
    if (!vxsi_is_leaf(ref)) {
        return;
    }
    uint32_t device = 0;
    while (ref >= wants->leaves.ends[device]) {
        device++;
    }
    if (!wants->leaves.bases[device]) {
        vxsi_atomic_or32(&wants->map[ref >> 5].present, 1U << (ref & 31));
    }
}

typedef struct vxsi_want_around_args {
    vxsi_wants wants;
    const vxs_coord *origins;
    vxs_coord cells;
} vxsi_want_around_args;

VXSI_FN void vxsi_want_around_kernel(const vxsi_want_around_args *args, uint64_t leaf)
{
    vxs_coord reach = args->cells;
    for (int32_t x = -reach.x; x <= reach.x; x++) {
        for (int32_t y = -reach.y; y <= reach.y; y++) {
            for (int32_t z = -reach.z; z <= reach.z; z++) {
                vxsi_want(&args->wants, vxsi_find_cell(&args->wants.index, args->origins[leaf],
                                                       vxs_coord_of(x, y, z)));
            }
        }
    }
}

typedef struct vxsi_count_ghosts_args {
    const vxsi_ghost_word *map;
    uint64_t *counts;
} vxsi_count_ghosts_args;

VXSI_FN void vxsi_count_ghosts_kernel(const vxsi_count_ghosts_args *args, uint64_t word)
{
    args->counts[word] = vxsi_popcount(args->map[word].present);
}

typedef struct vxsi_rank_ghosts_args {
    vxsi_ghost_word *map;
    const uint64_t *ranks;
    uint32_t *ghost_ends; /* for each owner: the ghosts from it and from earlier owners */
    uint32_t leaf_ends[VXS_MAX_DEVICES];
    uint32_t device_count;
} vxsi_rank_ghosts_args;

VXSI_FN void vxsi_rank_ghosts_kernel(const vxsi_rank_ghosts_args *args, uint64_t word)
{
    uint32_t rank = (uint32_t)args->ranks[word];
    args->map[word].rank = rank;
    for (uint32_t owner = 0; owner < args->device_count; owner++) {
        uint32_t end = args->leaf_ends[owner];
        if (end >> 5 == word) {
            args->ghost_ends[owner] =
                rank + vxsi_popcount(args->map[word].present & ((1U << (end & 31)) - 1));
        }
    }
}

typedef struct vxsi_list_ghosts_args {
    const vxsi_ghost_word *map;
    uint32_t *ordinals;
} vxsi_list_ghosts_args;

VXSI_FN void vxsi_list_ghosts_kernel(const vxsi_list_ghosts_args *args, uint64_t word)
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

VXSI_FN void vxsi_pack_ghosts_kernel(const vxsi_pack_ghosts_args *args, uint64_t request)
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
