/* Kernels that erase voxels from a grid. */
#ifndef VXSI_OPS_TOPOLOGY_ERASE_KERNELS_H
#define VXSI_OPS_TOPOLOGY_ERASE_KERNELS_H

#include "ops/topology/pruner_kernels.h"

VXSI_FN uint64_t vxsi_mask_union(const vxs_mask *mask)
{
    uint64_t states = 0;
    VXSI_UNROLL
    for (int x = 0; x < 8; x++) {
        states |= mask->words[x];
    }
    return states;
}

typedef struct vxsi_classify_eroded_args {
    vxsi_index original;
    const vxs_coord *origins;
    const vxs_mask *masks;
    uint8_t *leaf_marks;
} vxsi_classify_eroded_args;

/* A leaf that was split from a tile becomes a tile again once nothing in it is active. */
VXSI_ITEM_KERNEL(classify_eroded, const vxsi_classify_eroded_args *args, uint64_t leaf)
{
    bool stays = vxsi_mask_union(args->masks + leaf) ||
                 vxsi_is_leaf(vxsi_index_find(&args->original, args->origins[leaf]));
    args->leaf_marks[leaf] = stays ? VXSI_MARK_CHILD : VXSI_MARK_STORED;
}

typedef struct vxsi_erasing_args {
    const vxs_mask *erased;
    vxs_mask *masks;
    char *leaves;
    const char *background;
    uint8_t *kinds;
    uint32_t element_size;
    bool first_channel;
} vxsi_erasing_args;

/* A leaf goes if erasing would leave only inactive background in it. */
VXSI_TEAM_KERNEL(classify_erased, const vxsi_erasing_args *args, uint64_t leaf)
{
    const vxs_mask *erased = args->erased + leaf;
    size_t size = args->element_size;
    bool stays = !vxsi_mask_union(erased);
    VXSI_TEAM_FOR (x, 8) {
        stays |= (args->masks[leaf].words[x] & ~erased->words[x]) != 0;
    }
    if (!vxsi_team_any(stays)) {
        VXSI_TEAM_FOR (i, VXS_LEAF_VOXELS) {
            stays |= !vxs_mask_test(erased, i) &&
                     !vxsi_element_same(args->leaves + (leaf * VXS_LEAF_VOXELS + i) * size,
                                        args->background, args->element_size);
        }
    }
    stays = vxsi_team_any(stays);
    if (VXSI_LANE == 0 && (stays || args->first_channel)) {
        args->kinds[leaf] = stays ? 0 : VXSI_TILE_KIND_BACKGROUND;
    }
}

VXSI_TEAM_KERNEL(erase_voxels, const vxsi_erasing_args *args, uint64_t leaf)
{
    const vxs_mask *erased = args->erased + leaf;
    size_t size = args->element_size;
    if (!vxsi_mask_union(erased)) {
        return;
    }
    VXSI_TEAM_FOR (x, 8) {
        args->masks[leaf].words[x] &= ~erased->words[x];
    }
    VXSI_TEAM_FOR (i, VXS_LEAF_VOXELS) {
        if (vxs_mask_test(erased, i)) {
            vxsi_element_copy(args->leaves + (leaf * VXS_LEAF_VOXELS + i) * size, args->background,
                              args->element_size);
        }
    }
}

#endif
