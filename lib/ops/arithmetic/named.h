/* Bringing the grids that an expression names to the voxels at which it is computed. */
#ifndef VXSI_OPS_ARITHMETIC_NAMED_H
#define VXSI_OPS_ARITHMETIC_NAMED_H

#include "grid/grid.h"
#include "ops/arithmetic/expression.h"

/* Replaces the grid with one that has the model's transform. */
vxs_status vxsi_conform(const vxs_grid *model, vxs_arithmetic_options *options, vxs_grid **grid);

/* Fails unless both or neither are staggered. */
vxs_status vxsi_require_alike_staggered(const vxs_grid *a, const vxs_grid *b);

/* Checks that the expression can be computed on the model's voxels, and replaces its named grids by
 * floats with the model's transform. If may_sample is set, those that are no finer keep their own,
 * so that the cost follows the model. */
vxs_status vxsi_prepare_named(vxs_expression *expression, const vxs_grid *model, bool may_sample,
                              vxs_arithmetic_options *options);

/* A copy of a prepared expression whose named grids have the model's topology. is_union says that
 * this has all their leaves. */
vxs_status vxsi_gather_named(const vxs_expression *expression, const vxs_grid *model, bool is_union,
                             vxs_expression **gathered);

/* Fails if floats would merge the labels of a named grid, and notes if the result is no labels. */
vxs_status vxsi_check_named_labels(const vxs_expression *expression, vxs_grid **result);

/* The same check of the numbers in the expression, for one grid. */
vxs_status vxsi_check_label_constants(const vxs_expression *expression, const vxs_grid *grid);

/* Points each input that a named grid has at one of its channels among the values. */
void vxsi_point_inputs(const vxs_expression *expression, const float *const *values,
                       const float *inputs[VXSI_PROGRAM_INPUTS]);

#endif
