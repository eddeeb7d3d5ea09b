/* The kernels that build, read and check grids. See kernel/list.h. */
#ifndef VXSI_KERNEL_AREAS_GRID_H
#define VXSI_KERNEL_AREAS_GRID_H

#ifdef VXSI_KERNEL_CODE
#include "kernel/grid/collapse.h"
#include "kernel/grid/compare.h"
#include "kernel/grid/dense.h"
#include "kernel/grid/index.h"
#include "kernel/grid/leaves.h"
#include "kernel/grid/ray_bounds.h"
#include "kernel/grid/statistics.h"
#include "kernel/grid/validate.h"
#include "kernel/grid/voxels.h"
#endif

/* clang-format off */
#define VXSI_KERNELS_grid(ITEM, TEAM, LIGHT, STENCIL)                                              \
    /* index.h */                                                                                  \
    ITEM(inherit_words) ITEM(inherit_root) TEAM(inherit_upward) TEAM(count_slots)                  \
    TEAM(rank_slots) ITEM(child_origins) ITEM(list_tiles) TEAM(link_leaves)                        \
    /* leaves.h */                                                                                 \
    TEAM(paint) ITEM(cast) ITEM(carry_masks) TEAM(carry_leaves) ITEM(carry_tiles)                  \
    /* collapse.h */                                                                               \
    TEAM(judge_filled) ITEM(mark_verdicts) ITEM(store_collapsed)                                   \
    /* voxels.h */                                                                                 \
    ITEM(mark_coords) ITEM(mark_tiles) ITEM(mark_tile_cells) ITEM(activate_coords)                 \
    ITEM(scatter_values) ITEM(want_points) ITEM(gather_states) ITEM(gather_values)                 \
    ITEM(count_active) TEAM(list_active)                                                           \
    /* dense.h */                                                                                  \
    TEAM(find_dense_cells) ITEM(mark_dense_cells) TEAM(fill_dense_leaves)                          \
    /* statistics.h */                                                                             \
    ITEM(leaf_extent) ITEM(tile_extent) TEAM(leaf_values) ITEM(tile_values) ITEM(count_borders)    \
    /* compare.h */                                                                                \
    TEAM(compare_leaves) ITEM(compare_tiles)                                                       \
    /* validate.h */                                                                               \
    ITEM(check_words) ITEM(check_links) TEAM(check_band) ITEM(check_band_tiles)                    \
    /* ray_bounds.h */                                                                             \
    TEAM(bound_leaves) ITEM(mask_cut_cubes) ITEM(fit_slabs) ITEM(mask_cut_blocks)                  \
    ITEM(widen_extent) ITEM(finish_extent)
/* clang-format on */

#endif
