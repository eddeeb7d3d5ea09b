/* The kernels that build, read and filter grids. See kernel/list.h. */
#ifndef VXSI_KERNEL_AREAS_GRID_H
#define VXSI_KERNEL_AREAS_GRID_H

#ifdef VXSI_KERNEL_CODE
#include "kernel/collapse.h"
#include "kernel/compare.h"
#include "kernel/dense.h"
#include "kernel/filter.h"
#include "kernel/ghosts.h"
#include "kernel/grow.h"
#include "kernel/index.h"
#include "kernel/leaves.h"
#include "kernel/primitives.h"
#include "kernel/statistics.h"
#include "kernel/totals.h"
#include "kernel/validate.h"
#include "kernel/voxels.h"
#endif

/* clang-format off */
#define VXSI_KERNELS_grid(ITEM, TEAM, LIGHT, STENCIL) \
    /* primitives.h, totals.h */ \
    ITEM(clear) ITEM(merge) TEAM(scan_groups) ITEM(scan_offsets) ITEM(fold_totals) \
    /* ghosts.h */ \
    ITEM(want_around) ITEM(count_ghosts) ITEM(rank_ghosts) ITEM(list_ghosts) TEAM(pack_ghosts) \
    /* index.h */ \
    ITEM(inherit_words) ITEM(inherit_root) TEAM(inherit_upward) TEAM(count_slots) \
    TEAM(rank_slots) ITEM(child_origins) ITEM(list_tiles) TEAM(link_leaves) \
    /* leaves.h */ \
    TEAM(paint) ITEM(cast) ITEM(carry_masks) TEAM(carry_leaves) ITEM(carry_tiles) \
    /* collapse.h */ \
    TEAM(judge_filled) ITEM(mark_verdicts) ITEM(store_collapsed) \
    /* voxels.h */ \
    ITEM(mark_coords) ITEM(mark_tiles) ITEM(mark_tile_cells) ITEM(activate_coords) \
    ITEM(scatter_values) ITEM(want_points) ITEM(gather_states) ITEM(gather_values) \
    ITEM(count_active) TEAM(list_active) \
    /* dense.h */ \
    TEAM(find_dense_cells) ITEM(mark_dense_cells) TEAM(fill_dense_leaves) \
    /* statistics.h */ \
    ITEM(leaf_extent) ITEM(tile_extent) TEAM(leaf_values) ITEM(tile_values) ITEM(count_borders) \
    /* compare.h */ \
    TEAM(compare_leaves) ITEM(compare_tiles) \
    /* validate.h */ \
    ITEM(check_words) ITEM(check_links) TEAM(check_band) ITEM(check_band_tiles) \
    /* grow.h */ \
    ITEM(choose_new_leaves) ITEM(mark_new_leaves) ITEM(mark_tile_seams) ITEM(grow_masks) \
    ITEM(find_added) \
    /* filter.h */ \
    ITEM(mark_workspace) TEAM(filter_axis) \
    TEAM(filter_axis_within) ITEM(mark_leaves_in_box) ITEM(confine_masks)
/* clang-format on */

#endif
