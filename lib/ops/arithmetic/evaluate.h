/* Running an expression over a grid's voxels. */
#ifndef VXSI_OPS_ARITHMETIC_EVALUATE_H
#define VXSI_OPS_ARITHMETIC_EVALUATE_H

#include "grid/grid.h"
#include "ops/arithmetic/expression.h"

/* What the inactive voxels and tiles get. */
typedef enum vxsi_inactive {
    VXSI_INACTIVE_ZERO,
    VXSI_INACTIVE_KEPT,
    VXSI_INACTIVE_COMPUTED,
    VXSI_INACTIVE_AT_ORIGIN /* computed with every position at 0, as the background has to be */
} vxsi_inactive;

typedef struct vxsi_evaluation {
    const vxs_expression *expression; /* its named grids have the grid's topology */
    const vxs_grid *grid;             /* has the voxels, and is v unless a named grid is */
    vxsi_inactive inactive;
    bool negates_inside; /* the inside tile is not computed, but is minus the background */
} vxsi_evaluation;

/* Fills a new grid on the same topology, which has no arrays yet. There is no active tile if the
 * expression reads a position. */
vxs_status vxsi_evaluate_into(const vxsi_evaluation *work, const vxs_progress *progress,
                              vxs_grid *result);

/* The active voxels at which a condition holds, a mark for each leaf, and each tile's answer. */
vxs_status vxsi_evaluate_condition(const vxsi_evaluation *work, vxs_array *selected,
                                   vxs_array *leaf_marks, vxs_array **answers);

/* Replaces result with the expression's values at the source's active voxels. The named grids are
 * prepared, and the source's tiles are split if they must be. */
vxs_status vxsi_evaluate(const vxs_grid *source, const vxs_expression *expression,
                         const vxs_progress *progress, vxs_grid **result);

/* The description of such a result. */
vxs_status vxsi_describe_result(const vxs_grid *grid, uint32_t channels, vxsi_desc **described);

/* Activates and fills all the leaves of a new float grid. The expression reads no grid. */
vxs_status vxsi_evaluate_positions(const vxs_expression *expression, vxs_grid *grid);

/* Replaces the grid with one that has leaves for its active tiles. */
vxs_status vxsi_split_tiles(vxs_grid **grid);

#endif
