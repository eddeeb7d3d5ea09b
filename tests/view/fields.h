/* What the tests of view.h share: points, rays, and samples worked out from a model in doubles. */
#ifndef TEST_VIEW_FIELDS_H
#define TEST_VIEW_FIELDS_H

#include "../support/test.h"

vxs_double3 test_random_point(test_random *random, double low, double high);

/* Of length 1. One in four has a zero part, and one in four lies along an axis. */
vxs_double3 test_random_direction(test_random *random);

double test_length(vxs_double3 vector);

/* a + scale b */
vxs_double3 test_moved(vxs_double3 a, double scale, vxs_double3 b);

vxs_double3 test_to_world(const vxs_transform *transform, vxs_double3 index);

/* A sum over the voxels of Lagrange's weights. If axis is not -1, its derivative along that. */
double test_model_sample(const test_model *model, uint32_t channel, vxs_double3 index,
                         vxs_interpolation interpolation, int axis);

/* A CPU device mesh of that many devices. */
vxs_device_mesh *test_cpu(uint32_t split);

/* A view that lasts until the end of the case. */
const vxs_view *test_view(vxs_grid *grid);

#endif
