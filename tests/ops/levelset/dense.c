#include "dense.h"

float *test_dense_values(const vxs_grid *grid, vxs_box box)
{
    float *values = test_alloc(test_box_volume(box), sizeof *values);
    CHECK_OK(vxs_grid_to_dense(grid, &SIZED(vxs_dense, .box = box), values, NULL));
    return values;
}
