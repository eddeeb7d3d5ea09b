/* Resampling, for the operations that build on it. */
#ifndef VXSI_OPS_SPACE_RESAMPLE_H
#define VXSI_OPS_SPACE_RESAMPLE_H

#include "grid/grid.h"

#include <voxspan/resample.h>

/* Copies and checks the caller's options. */
vxs_status vxsi_resample_options_in(const vxs_resample_options *theirs, vxs_resample_options *ours);

/* vxs_grid_resample, for a grid whose voxels are taken to be at from. Unless that is the grid's own
 * transform, a level set's values only place its surface. */
vxs_status vxsi_resample(const vxs_grid *grid, const vxs_transform *from, const vxs_transform *to,
                         const vxs_resample_options *options, vxs_grid **result);

/* vxs_grid_resample onto voxels that are each a cube of the old ones, with no filter before the
 * samples. A scan's new box holds every cube that overlaps the old. */
vxs_status vxsi_resample_blocks(const vxs_grid *grid, const vxs_transform *to,
                                const vxs_resample_options *options, vxs_grid **result);

#endif
