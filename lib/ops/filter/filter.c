/* The public Gaussian, mean and median filters: their sizes and checks. A level set is redistanced
 * afterwards. */
#include "base/options.h"
#include "field/redistance.h"
#include "grid/scan_box.h"
#include "ops/filter/filtering.h"

#include <voxspan/filter.h>

/* Absorbs the rounding of a sigma such as 2/3, whose radius is meant to be 2. */
static const double SIGMA_SLACK = 1e-9;

/* A radius that is meant to be 2.5 voxels rounds up, however it was converted. */
static const double RADIUS_SLACK = 1e-5;

/* What the messages call each kind of filter. */
static const struct {
    const char *name, *on_level_set, *size;
    int largest_radius;
} kinds[] = {
    [VXSI_FILTER_GAUSSIAN] = {"blur", "blurring a level set", "sigma", VXS_MAX_FILTER_RADIUS},
    [VXSI_FILTER_MEAN] = {"the mean", "the mean of a level set", "the radius",
                          VXS_MAX_FILTER_RADIUS},
    [VXSI_FILTER_MEDIAN] = {"the median", "the median of a level set", "the radius",
                            VXS_MAX_MEDIAN_RADIUS},
};

static vxs_status set_size(vxsi_filter *filter, const vxs_transform *transform, vxs_length size)
{
    const char *name = kinds[filter->kind].size;
    int largest = kinds[filter->kind].largest_radius;
    VXSI_REQUIRE(size.value >= 0, "%s must be a number, and not negative", name);
    VXSI_REQUIRE(size.in_voxels || transform->kind == VXS_TRANSFORM_AFFINE,
                 "a frustum's voxels vary in size, so %s must be given in voxels", name);
    double voxels[3];
    double radii[3];
    vxs_transform_length(transform, size, voxels);
    for (int axis = 0; axis < 3; axis++) {
        filter->widths[axis] = voxels[axis];
        radii[axis] = filter->kind == VXSI_FILTER_GAUSSIAN
                          ? ceil(3 * voxels[axis] * (1 - SIGMA_SLACK))
                          : floor(voxels[axis] + 0.5 + RADIUS_SLACK);
        VXSI_REQUIRE(radii[axis] <= largest,
                     "%s is %g voxels, and the filter's radius may be at most %d", name,
                     voxels[axis], largest);
    }
    filter->radius = (vxs_coord){(int32_t)radii[0], (int32_t)radii[1], (int32_t)radii[2]};
    return VXS_OK;
}

static vxs_status check_mask(const vxs_grid *grid, const vxs_grid *mask)
{
    VXSI_REQUIRE(grid->desc->transform->kind == VXS_TRANSFORM_AFFINE,
                 "a frustum cannot be masked; resample it first");
    return vxsi_require_field(grid, mask, 1, "the mask");
}

static vxs_status filter_grid(const vxs_grid *grid, vxsi_filter_kind kind, vxs_length size,
                              const vxs_filter_options *options, vxs_grid **result)
{
    VXSI_CLEAR_OUTPUT(result);
    VXSI_ENTER_GRID(grid);
    vxs_filter_options ours;
    VXSI_TRY(VXSI_STRUCT_IN(ours, options));
    VXSI_TRY(vxsi_require_float(grid, kinds[kind].name));
    VXSI_REQUIRE((unsigned)ours.edge <= VXS_EDGE_NEAREST, "unknown edge rule");
    VXSI_TRY(ours.mask ? check_mask(grid, ours.mask) : VXS_OK);
    vxsi_filter filter = {.kind = kind, .mask = ours.mask, .progress = &ours.progress};
    VXSI_TRY(set_size(&filter, grid->desc->transform, size));
    bool is_level_set = grid->desc->grid_class == VXS_CLASS_LEVEL_SET;
    VXSI_TRY(is_level_set ? vxsi_require_level_set(grid, kinds[kind].on_level_set) : VXS_OK);
    if (!filter.radius.x && !filter.radius.y && !filter.radius.z) {
        if (size.value > 0) {
            vxsi_warn(grid->topology->devices, "%s is under half a voxel, so %s changes nothing",
                      kinds[kind].size, kinds[kind].name);
        }
        return vxsi_grid_unchanged(grid, result);
    }

    vxs_box box;
    bool has_box = false;
    VXSI_TRY(ours.edge == VXS_EDGE_NEAREST ? vxsi_scan_box(grid, false, &box, &has_box) : VXS_OK);
    filter.box = has_box ? &box : NULL;
    VXSI_OWNED(vxs_grid) filtered = NULL;
    VXSI_TRY(vxsi_filter_values(grid, &filter, &filtered));
    VXSI_TRY(is_level_set ? vxsi_band_remeasure(&filtered, vxsi_background_of(grid)) : VXS_OK);
    VXSI_TRY(vxsi_progress_report(&ours.progress, 1));
    VXSI_MOVE(*result, filtered);
    return VXS_OK;
}

vxs_status vxs_grid_blur(const vxs_grid *grid, vxs_length sigma, const vxs_filter_options *options,
                         vxs_grid **result)
{
    return filter_grid(grid, VXSI_FILTER_GAUSSIAN, sigma, options, result);
}

vxs_status vxs_grid_mean(const vxs_grid *grid, vxs_length radius, const vxs_filter_options *options,
                         vxs_grid **result)
{
    return filter_grid(grid, VXSI_FILTER_MEAN, radius, options, result);
}

vxs_status vxs_grid_median(const vxs_grid *grid, vxs_length radius,
                           const vxs_filter_options *options, vxs_grid **result)
{
    return filter_grid(grid, VXSI_FILTER_MEDIAN, radius, options, result);
}
