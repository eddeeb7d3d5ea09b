/* The kernels that grow, erode, prune, clip and label a topology. See kernel/list.h. */
#ifndef VXSI_KERNEL_AREAS_TOPOLOGY_H
#define VXSI_KERNEL_AREAS_TOPOLOGY_H

#ifdef VXSI_KERNEL_CODE
#include "kernel/topology/clip.h"
#include "kernel/topology/erase.h"
#include "kernel/topology/fates.h"
#include "kernel/topology/grow.h"
#include "kernel/topology/regions.h"
#include "kernel/topology/sizes.h"
#endif

/* clang-format off */
#define VXSI_KERNELS_topology(ITEM, TEAM, LIGHT, STENCIL)                                          \
    /* grow.h */                                                                                   \
    ITEM(choose_new_leaves) ITEM(mark_new_leaves) ITEM(mark_tile_seams) ITEM(grow_masks)           \
    ITEM(find_added)                                                                               \
    /* fates.h */                                                                                  \
    TEAM(leaf_fates) ITEM(tile_fates) TEAM(node_fates) ITEM(mark_fates) ITEM(store_merged)         \
    /* clip.h */                                                                                   \
    ITEM(mark_clipped) TEAM(find_clipped) TEAM(clip_solid)                                         \
    /* erase.h */                                                                                  \
    ITEM(judge_eroded) TEAM(judge_erased) TEAM(erase_voxels) TEAM(forget_distances)                \
    TEAM(recall_distances)                                                                         \
    /* parts.h, regions.h */                                                                       \
    ITEM(split_leaves) ITEM(join_parts) ITEM(join_tiles) ITEM(join_gaps) ITEM(flatten_regions)     \
    ITEM(touch_regions) ITEM(region_voxels) ITEM(mark_region_tiles)                                \
    /* sizes.h */                                                                                  \
    ITEM(number_regions) ITEM(size_regions) ITEM(region_tiles)
/* clang-format on */

#endif
