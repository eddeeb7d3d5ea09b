#include "spaces.h"

vxs_grid *resampled(const vxs_grid *grid, const vxs_transform *to, vxs_interpolation interpolation)
{
    return MAKE_GRID(vxs_grid_resample, grid, to,
                     &SIZED(vxs_resample_options, .interpolation = interpolation));
}

const vxs_transform *tapering(double taper)
{
    vxs_transform *frustum = test_alloc(1, sizeof *frustum);
    double near_width = 64 / (1 + 1 / taper);
    *frustum = (vxs_transform){VXS_TRANSFORM_FRUSTUM,
                               {{near_width, 0, 0, 0}, {0, near_width, 0, 0}, {0, 0, 32, -16}},
                               {{-16, -16, -16}, {16, 16, 16}, taper, 1}};
    return frustum;
}

void check_vector(const vxs_grid *grid, vxs_coord at, const double expected[3], double tolerance)
{
    float value[3];
    uint8_t active = 0;
    CHECK_OK(vxs_grid_get_voxels(grid, 1, &at, value, &active, VXS_MEMORY_HOST));
    CHECK(active);
    for (int c = 0; c < 3; c++) {
        CHECK_NEAR(value[c], expected[c], tolerance);
    }
}
