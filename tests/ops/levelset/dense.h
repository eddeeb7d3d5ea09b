/* Dense copies of grids. */
#ifndef TEST_LEVELSET_DENSE_H
#define TEST_LEVELSET_DENSE_H

#include "solids.h"

/* Every value in the box, z fastest. */
float *test_dense_values(const vxs_grid *grid, vxs_box box);

#endif
