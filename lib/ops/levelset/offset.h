/* Offsets, for the operations that build on them. */
#ifndef VXSI_OPS_LEVELSET_OFFSET_H
#define VXSI_OPS_LEVELSET_OFFSET_H

#include "grid/grid.h"

/* An offset by some voxels and then back: a closing, or an opening if they are negative. What does
 * not move keeps its bits. */
vxs_status vxsi_offset_and_return(const vxs_grid *grid, double voxels, const vxs_progress *progress,
                                  vxs_grid **result);

#endif
