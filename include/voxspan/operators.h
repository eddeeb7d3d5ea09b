/* Differential operators on float grids. */
#ifndef VOXSPAN_OPERATORS_H
#define VOXSPAN_OPERATORS_H

#include <voxspan/grid.h>

VXS_BEGIN_DECLS

/* The 7-point Laplacian in world units, at active voxels; everything else becomes 0. The
 * transform's axes must be at right angles. */
VXS_API vxs_status vxs_grid_laplacian(const vxs_grid *grid, vxs_grid **result);

VXS_END_DECLS

#endif
