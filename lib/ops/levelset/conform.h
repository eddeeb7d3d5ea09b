/* Bringing a level set into another index space. */
#ifndef VXSI_OPS_LEVELSET_CONFORM_H
#define VXSI_OPS_LEVELSET_CONFORM_H

#include "field/band.h"

#include <voxspan/resample.h>

/* The other solid under the grid's transform, with plain tiles and a band at least as wide. If it
 * matters only near the grid's solid, the rest may be left out. */
vxs_status vxsi_level_set_conform(const vxs_grid *grid, const vxs_grid *other, bool only_nearby,
                                  const vxs_progress *progress, vxs_grid **conformed);

/* The solid, whose voxels are taken to be at from, under the labels of desc, with as many voxels in
 * its band as before. */
vxs_status vxsi_level_set_resample(const vxs_grid *grid, const vxs_transform *from,
                                   const vxs_grid_desc *desc, const vxs_resample_options *options,
                                   vxs_grid **result);

#endif
