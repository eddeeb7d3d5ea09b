#include "ops/filter/blur.h"

#include "base/options.h"
#include "grid/scan_box.h"
#include "ops/filter/separable.h"
#include "ops/levelset/redistance.h"

#include <voxspan/filter.h>

/* Absorbs the rounding of a sigma such as 2/3, whose radius is meant to be 2. */
static const double RADIUS_SLACK = 1e-9;

static double gaussian(int32_t distance, double sigma)
{
    double deviations = distance / sigma;
    return vxsi_exp(-0.5 * deviations * deviations);
}

static void gaussian_weights(double sigma, int32_t radius, float *weights)
{
    double total = 1;
    for (int32_t distance = 1; distance <= radius; distance++) {
        total += 2 * gaussian(distance, sigma);
    }
    weights[0] = (float)(1 / total);
    for (int32_t distance = 1; distance <= radius; distance++) {
        weights[distance] = (float)(gaussian(distance, sigma) / total);
    }
}

vxs_status vxsi_gaussian(const vxs_grid *grid, const double sigmas[3], const vxs_box *box,
                         const vxs_progress *progress, vxs_grid **result)
{
    int32_t radii[3];
    for (int axis = 0; axis < 3; axis++) {
        double radius = ceil(3 * sigmas[axis] * (1 - RADIUS_SLACK));
        VXSI_REQUIRE(radius <= VXS_MAX_FILTER_RADIUS,
                     "sigma is %g voxels, and the filter's radius may be at most %d", sigmas[axis],
                     VXS_MAX_FILTER_RADIUS);
        radii[axis] = (int32_t)radius;
    }
    VXSI_FREED float *weights = NULL;
    VXSI_TRY(VXSI_NEW(weights, (uint64_t)radii[0] + (uint64_t)radii[1] + (uint64_t)radii[2] + 3));
    vxsi_separable filter = {
        .radius = {radii[0], radii[1], radii[2]}, .box = box, .progress = progress};
    float *next = weights;
    for (int axis = 0; axis < 3; next += radii[axis++] + 1) {
        gaussian_weights(sigmas[axis], radii[axis], next);
        filter.weights[axis] = next;
    }

    return vxsi_filter_separable(grid, &filter, result);
}

vxs_status vxs_grid_blur(const vxs_grid *grid, vxs_length sigma, const vxs_blur_options *options,
                         vxs_grid **result)
{
    VXSI_CLEAR_OUTPUT(result);
    VXSI_ENTER_GRID(grid);
    vxs_blur_options ours;
    VXSI_TRY(VXSI_STRUCT_IN(ours, options));
    VXSI_TRY(vxsi_require_float(grid, "blur"));
    VXSI_REQUIRE((unsigned)ours.edge <= VXS_EDGE_NEAREST, "unknown edge rule");
    VXSI_REQUIRE(sigma.value >= 0, "sigma must be a number, and not negative");
    VXSI_REQUIRE(sigma.in_voxels || grid->desc->transform->kind == VXS_TRANSFORM_AFFINE,
                 "a frustum's voxels vary in size, so sigma must be given in voxels");
    bool is_level_set = grid->desc->grid_class == VXS_CLASS_LEVEL_SET;
    VXSI_TRY(is_level_set ? vxsi_require_level_set(grid, "blurring a level set") : VXS_OK);

    double sigmas[3];
    vxs_transform_length(grid->desc->transform, sigma, sigmas);
    if (sigmas[0] == 0 && sigmas[1] == 0 && sigmas[2] == 0) {
        return vxsi_grid_unchanged(grid, result);
    }
    vxs_box box;
    bool has_box = false;
    VXSI_TRY(ours.edge == VXS_EDGE_NEAREST ? vxsi_scan_box(grid, false, &box, &has_box) : VXS_OK);
    VXSI_OWNED(vxs_grid) blurred = NULL;
    VXSI_TRY(vxsi_gaussian(grid, sigmas, has_box ? &box : NULL, &ours.progress, &blurred));
    VXSI_TRY(is_level_set ? vxsi_band_repair(&blurred, vxsi_background_of(grid)) : VXS_OK);
    VXSI_TRY(vxsi_progress_report(&ours.progress, 1));
    VXSI_MOVE(*result, blurred);
    return VXS_OK;
}
