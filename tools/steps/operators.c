#include "groups.h"

#include <voxspan/operators.h>

static vxs_status laplacian(const step *self, const vxs_grid *grid, vxs_grid **result)
{
    (void)self;
    return vxs_grid_laplacian(grid, result);
}

const step_type operator_steps[] = {
    {"--laplacian", "the 7-point Laplacian, in world units", grid_key_only, .on_grid = laplacian,
     .requirement = &float_grids, .leaf_microseconds = 1},
    {0},
};
