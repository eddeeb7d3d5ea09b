/* Making a level set's band wide enough for the surface that arithmetic gives. Grids of other
 * classes are left alone. A grid that is passed by address is replaced. */
#ifndef VXSI_OPS_ARITHMETIC_BAND_H
#define VXSI_OPS_ARITHMETIC_BAND_H

#include "grid/grid.h"

#include <voxspan/arithmetic.h>

/* Also puts the inactive values on the side that the expression does. The grid is one that
 * vxsi_evaluate accepts. */
vxs_status vxsi_fit_band_to_expression(vxs_grid **grid, const vxs_expression *expression,
                                       const vxs_progress *progress);

/* Widens the level sets that a prepared expression names by one step, if the sign of its result at
 * the model's voxels depends on their width. is_union is as for vxsi_gather_named, and then
 * inactive voxels count too. */
vxs_status vxsi_widen_named_bands(vxs_expression *expression, const vxs_grid *model,
                                  uint32_t channels, bool is_union, const vxs_progress *progress,
                                  bool *widened);

/* For two grids with one transform. */
vxs_status vxsi_fit_bands_to_sum(vxs_grid **a, vxs_grid **b, const vxs_progress *progress);

#endif
