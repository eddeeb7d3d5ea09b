/* Arithmetic on two grids, as they are stored. */
#ifndef VXSI_OPS_ARITHMETIC_PAIR_H
#define VXSI_OPS_ARITHMETIC_PAIR_H

#include "grid/grid.h"

#include <voxspan/arithmetic.h>

/* For operands that have been checked, and have one transform. */
vxs_status vxsi_pair(const vxs_grid *a, const vxs_grid *b, vxs_arithmetic operation,
                     const vxs_progress *progress, vxs_grid **result);

#endif
