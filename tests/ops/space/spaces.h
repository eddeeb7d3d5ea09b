/* What the tests of resampling and moving share. */
#ifndef TEST_OPS_SPACE_SPACES_H
#define TEST_OPS_SPACE_SPACES_H

#include "../levelset/solids.h"

vxs_grid *resampled(const vxs_grid *grid, const vxs_transform *to, vxs_interpolation interpolation);

/* Its box is from -16 to 16 on each axis, and its middle voxel is a unit cube at the origin. */
const vxs_transform *tapering(double taper);

/* Fails unless the three channels at a voxel are active, and near those values. */
void check_vector(const vxs_grid *grid, vxs_coord at, const double expected[3], double tolerance);

#endif
