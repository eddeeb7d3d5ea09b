/* What mips and interpolation share: which values can be blended, and formulas over them. */
#ifndef VXSI_OPS_CACHES_VALUES_H
#define VXSI_OPS_CACHES_VALUES_H

#include "grid/grid.h"

/* Whether the mean of two values is a value: true of reals and of scans, but not of labels. */
bool vxsi_can_blend(const vxs_grid *grid);

/* Replaces the grid with one of that type, unless it has it. */
vxs_status vxsi_cast_to(vxs_grid **grid, vxs_type type);

/* The type of a blend of the grid's values. */
vxs_type vxsi_blended_type(const vxs_grid *grid);

/* Replaces the grid with one of the same voxels under other labels. */
vxs_status vxsi_relabel(vxs_grid **grid, vxs_grid_desc desc);

/* An expression's text may read v, the grid @0, and one number, which it calls frame. */
typedef struct vxsi_formula {
    const char *text;
    const vxs_grid *other; /* or NULL */
    double number;
} vxsi_formula;

/* At the grid's active voxels, as vxs_grid_calculate. */
vxs_status vxsi_apply_formula(const vxs_grid *grid, vxsi_formula formula, vxs_grid **result);

/* At those of either grid, as vxs_grid_calculate_new. */
vxs_status vxsi_unite_by_formula(const vxs_grid *grid, vxsi_formula formula, vxs_grid **result);

/* The grid with the background in all its inactive voxels. */
vxs_status vxsi_clear_inactive(const vxs_grid *grid, vxs_grid **result);

#endif
