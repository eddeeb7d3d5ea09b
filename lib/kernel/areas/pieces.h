/* The kernels that erode, prune, clip and label a topology. See kernel/list.h. */
#ifndef VXSI_KERNEL_AREAS_PIECES_H
#define VXSI_KERNEL_AREAS_PIECES_H

#ifdef VXSI_KERNEL_CODE
#include "kernel/pieces/clip.h"
#include "kernel/pieces/erase.h"
#include "kernel/pieces/fates.h"
#include "kernel/pieces/sizes.h"
#endif

/* clang-format off */
#define VXSI_KERNELS_pieces(ITEM, TEAM, LIGHT, STENCIL) \
    /* fates.h */ \
    TEAM(leaf_fates) ITEM(tile_fates) TEAM(node_fates) ITEM(mark_fates) ITEM(store_merged) \
    /* clip.h */ \
    ITEM(mark_clipped) TEAM(find_clipped) TEAM(clip_solid) \
    /* erase.h */ \
    ITEM(judge_eroded) TEAM(judge_erased) TEAM(erase_voxels) TEAM(forget_distances) \
    TEAM(recall_distances) \
    /* sizes.h */ \
    ITEM(number_regions) ITEM(size_regions) ITEM(region_tiles)
/* clang-format on */

#endif
