/* Offsets, for the operations that build on them. */
#ifndef VXSI_OPS_LEVELSET_OFFSET_H
#define VXSI_OPS_LEVELSET_OFFSET_H

#include "grid/grid.h"

/* It reports the first share of the progress. */
vxs_status vxsi_offset(const vxs_grid *grid, double voxels, const vxs_progress *progress,
                       double share, vxs_grid **result);

/* Over every coordinate of the mask, whether active or not. It must be finite. */
vxs_status vxsi_find_mask_range(const vxs_grid *mask, double range[2]);

/* An offset by some voxels and then back: a closing, or an opening if they are negative. What does
 * not move keeps its bits. */
vxs_status vxsi_offset_and_return(const vxs_grid *grid, double voxels, const vxs_progress *progress,
                                  vxs_grid **result);

#endif
