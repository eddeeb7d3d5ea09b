/* What vxs_grid_clip needs of a grid, for a reader that would decode no more. */
#ifndef VXSI_OPS_TOPOLOGY_CLIP_H
#define VXSI_OPS_TOPOLOGY_CLIP_H

#include "grid/grid.h"
#include "ops/topology/clip_box.h"

vxs_status vxsi_check_clip_corners(const vxs_length min[3], const vxs_length max[3]);

/* The box that reaches every cell on which the result depends. If the grid is known to be a scan,
 * give its voxels, or else NULL. */
vxs_status vxsi_clip_reach(const vxs_grid_desc *desc, const vxs_box *scan, const vxs_length min[3],
                           const vxs_length max[3], vxsi_clip_box *box);

/* The one exception: a level set with stored tiles within that reach is first repaired as a whole.
 */
vxs_status vxsi_clip_repairs(const vxs_grid *grid, const vxsi_clip_box *box, bool *repairs);

#endif
