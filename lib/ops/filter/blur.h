/* The Gaussian filter itself, which takes no notice of a grid's class. */
#ifndef VXSI_OPS_FILTER_BLUR_H
#define VXSI_OPS_FILTER_BLUR_H

#include "grid/grid.h"

/* The standard deviations are in voxels, along each axis. The box is as in separable.h. */
vxs_status vxsi_gaussian(const vxs_grid *grid, const double sigmas[3], const vxs_box *box,
                         const vxs_progress *progress, vxs_grid **result);

#endif
