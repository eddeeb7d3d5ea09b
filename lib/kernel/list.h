/* Every kernel, by shape. Both back ends make their entry points from this list.
 *
 * Kernel NAME is vxsi_NAME_kernel, a function of a vxsi_NAME_args and of:
 *   ITEM     an item number; one GPU thread runs it
 *   TEAM     an item number; see team.h
 *   LIGHT    a patch, of which it reads 7 points; see stencil.h
 *   STENCIL  a patch, of which it reads a cross or a box of the given radius */
#ifndef VXSI_KERNEL_LIST_H
#define VXSI_KERNEL_LIST_H

/* clang-format off */
#define VXSI_KERNELS(ITEM, TEAM, LIGHT, STENCIL) \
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
    LIGHT(laplacian) ITEM(mark_workspace) TEAM(filter_axis) \
    /* band.h */ \
    STENCIL(seed_distance, 1, VXSI_BOX) STENCIL(extend_distance, 2, VXSI_CROSS) \
    TEAM(trim_band) TEAM(keep_side) \
    /* repair.h */ \
    ITEM(mark_open_faces) ITEM(mark_sign_seams) ITEM(mark_inside_tiles) ITEM(activate_all) \
    /* evolve.h */ \
    STENCIL(normalize_weno, 3, VXSI_CROSS) LIGHT(normalize_upwind) TEAM(find_top_speed) \
    STENCIL(carry_weno, 3, VXSI_CROSS) LIGHT(carry_upwind) \
    STENCIL(enright_weno, 3, VXSI_CROSS) LIGHT(enright_upwind) \
    STENCIL(push_weno, 3, VXSI_CROSS) LIGHT(push_upwind) \
    /* smooth.h */ \
    STENCIL(curvature_flow, 1, VXSI_BOX) LIGHT(heat_flow) STENCIL(median, 1, VXSI_BOX) \
    TEAM(weigh_change) \
    /* sample.h */ \
    ITEM(want_mapped) TEAM(sample_leaves) ITEM(mark_mapped_leaves) ITEM(mark_mapped_root) \
    ITEM(mark_mapped_slots) \
    /* csg.h */ \
    ITEM(mark_csg_root) ITEM(mark_csg_words) TEAM(combine_leaves) LIGHT(weld) \
    /* measure.h */ \
    TEAM(measure_leaves) ITEM(measure_tiles) TEAM(fog_leaves) \
    /* shapes.h */ \
    ITEM(mark_solid) TEAM(fill_solid)
/* clang-format on */

#define VXSI_KERNEL_ID(name) VXSI_KERNEL_##name,
#define VXSI_STENCIL_ID(name, radius, shape) VXSI_KERNEL_##name,

typedef enum vxsi_kernel {
    VXSI_KERNELS(VXSI_KERNEL_ID, VXSI_KERNEL_ID, VXSI_KERNEL_ID, VXSI_STENCIL_ID) VXSI_KERNEL_COUNT
} vxsi_kernel;

#endif
