/* Sampling a whole grid at other voxels, with no filter but a frustum's. */
#ifndef VXSI_FIELD_WARP_WARP_H
#define VXSI_FIELD_WARP_WARP_H

#include "field/warp/map.h"
#include "grid/grid.h"

/* The warp that samples the grid, whose voxels are at from, at those of an affine transform. */
vxs_status vxsi_warp_between(const vxs_grid *grid, const vxs_transform *from,
                             const vxs_transform *to, vxs_interpolation interpolation,
                             vxsi_warp *warp);

/* Whether the warp only reorders whole voxels, but for rounding. If so it is made exact. */
bool vxsi_warp_snap(vxsi_warp *warp);

/* Whether it leaves every voxel where it is, but for rounding. */
bool vxsi_warp_is_identity(vxsi_warp warp);

/* How many of the source's voxels along one of its axes a new voxel spans, at a spread of 1. */
double vxsi_warp_rate(const vxsi_warp *warp, int axis);

/* The map back from (x, y, k). */
vxsi_affine vxsi_warp_inverse(const vxsi_warp *warp);

/* The box of a frustum's active voxels, or its own if there is none. */
vxs_status vxsi_frustum_bounds(const vxs_grid *grid, const vxs_transform *frustum, vxsi_bbox *bbox);

/* The samples, under a description with the source's channels and background. Leaves that are
 * uniform become tiles. */
vxs_status vxsi_warp_grid(const vxs_grid *source, const vxsi_warp *warp, const vxs_grid_desc *desc,
                          vxs_grid **result);

/* The same, but the uniform leaves stay, and the masks are undefined. */
vxs_status vxsi_warp_values(const vxs_grid *source, const vxsi_warp *warp,
                            const vxs_grid_desc *desc, vxs_grid **result);

#endif
