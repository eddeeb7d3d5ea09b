/* Turning bounds on depth into depths. Inside a union, or where a cavity was, a value is the
 * distance to a surface that may be buried, so the true one is at least as deep. */
#ifndef VXSI_OPS_LEVELSET_DEPTH_H
#define VXSI_OPS_LEVELSET_DEPTH_H

#include "field/band.h"

/* The grid is trimmed, has plain tiles, and is the caller's alone. The caller prunes it afterwards.
 *
 * If buried is NULL, any voxel may change except those beside the surface, which so stays where it
 * is. Otherwise its masks hold the voxels that were outside, and only those near their walls do. */
vxs_status vxsi_deepen(vxs_grid *grid, vxs_array *buried, const vxs_progress *progress);

#endif
