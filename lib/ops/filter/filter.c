/* The public filters: their sizes and checks, and what they do with scans and level sets. */
#include "base/options.h"
#include "field/redistance.h"
#include "grid/scan.h"
#include "grid/scan_values.h"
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
    [VXSI_FILTER_MINIMUM] = {"the minimum", "the minimum of a level set", "the radius",
                             VXS_MAX_FILTER_RADIUS},
    [VXSI_FILTER_MAXIMUM] = {"the maximum", "the maximum of a level set", "the radius",
                             VXS_MAX_FILTER_RADIUS},
};

static double radius_for(const vxsi_filter *filter, double voxels)
{
    if (filter->kind != VXSI_FILTER_GAUSSIAN) {
        return floor(voxels + 0.5 + RADIUS_SLACK);
    }
    return filter->is_scan ? floor(4 * voxels + 0.5 + SIGMA_SLACK)
                           : ceil(3 * voxels * (1 - SIGMA_SLACK));
}

static vxs_status set_size(vxsi_filter *filter, const vxs_transform *transform,
                           const vxs_length sizes[3])
{
    const char *name = kinds[filter->kind].size;
    int largest = kinds[filter->kind].largest_radius;
    int32_t radii[3];
    for (int axis = 0; axis < 3; axis++) {
        VXSI_REQUIRE(sizes[axis].value >= 0, "%s must be a number, and not negative", name);
        VXSI_REQUIRE(sizes[axis].in_voxels || transform->kind == VXS_TRANSFORM_AFFINE,
                     "a frustum's voxels vary in size, so %s must be given in voxels", name);
        double voxels[3];
        vxs_transform_length(transform, sizes[axis], voxels);
        /* The one plane of an image would only be repeated. */
        bool is_flat = filter->is_scan && vxsi_coord_along(filter->box->min, axis) ==
                                              vxsi_coord_along(filter->box->max, axis);
        double radius = is_flat ? 0 : radius_for(filter, voxels[axis]);
        VXSI_REQUIRE(radius <= largest,
                     "%s is %g voxels, and the filter's radius may be at most %d", name,
                     voxels[axis], largest);
        filter->widths[axis] = voxels[axis];
        radii[axis] = (int32_t)radius;
    }
    filter->radius = (vxs_coord){radii[0], radii[1], radii[2]};
    return VXS_OK;
}

static vxs_status check_mask(const vxs_grid *grid, const vxs_grid *mask)
{
    VXSI_REQUIRE(grid->desc->transform->kind == VXS_TRANSFORM_AFFINE,
                 "a frustum cannot be masked; resample it first");
    return vxsi_require_field(grid, mask, 1, "the mask");
}

vxs_status vxsi_filter_grid(const vxs_grid *grid, const vxsi_filter *filter, vxs_grid **result)
{
    const char *name = kinds[filter->kind].name;
    bool selects = filter->kind >= VXSI_FILTER_MEDIAN && !filter->mask;
    vxsi_coding coding = {0};
    VXSI_OWNED(vxs_grid) floats = NULL;
    VXSI_OWNED(vxs_grid) filtered = NULL;
    VXSI_TRY(selects ? vxsi_encode_to_compare(grid, name, &coding, &floats)
                     : vxsi_as_floats(grid, name, &floats));
    VXSI_TRY(vxsi_filter_values(floats, filter, &filtered));
    VXSI_TRY(vxsi_decode(&coding, &filtered));
    VXSI_TRY(filter->is_scan ? vxsi_scan_settle(&filtered, *filter->box, false) : VXS_OK);
    VXSI_TRY(selects ? vxsi_note_selected(grid, &filtered) : vxsi_note_blended(&filtered));
    if (grid->desc->grid_class == VXS_CLASS_LEVEL_SET) {
        VXSI_TRY(vxsi_band_remeasure(&filtered, vxsi_background_of(grid)));
    }
    VXSI_TRY(vxsi_progress_report(filter->progress, 1));
    VXSI_MOVE(*result, filtered);
    return VXS_OK;
}

static vxs_status filter_grid(const vxs_grid *grid, vxsi_filter_kind kind, vxs_length size,
                              const vxs_filter_options *options, vxs_grid **result)
{
    VXSI_CLEAR_OUTPUT(result);
    VXSI_ENTER_GRID(grid);
    vxsi_scan scan;
    VXSI_OPTIONS(vxs_filter_options, ours, options);
    VXSI_TRY(vxsi_require_float_or_scan(grid, kinds[kind].name));
    VXSI_TRY(vxsi_scan_of(grid, ours.edge, &scan));
    VXSI_TRY(ours.mask ? check_mask(grid, ours.mask) : VXS_OK);
    bool has_box = scan.is_scan;
    if (!has_box && ours.edge == VXS_EDGE_NEAREST) {
        VXSI_TRY(vxsi_scan_box(grid, false, &scan.box, &has_box));
    }
    vxsi_filter filter = {.kind = kind,
                          .box = has_box ? &scan.box : NULL,
                          .is_scan = scan.is_scan && vxsi_recorded_scan_box(grid, &scan.box),
                          .mask = ours.mask,
                          .progress = &ours.progress};
    const vxs_length *sizes = ours.per_axis ? ours.per_axis : (vxs_length[]){size, size, size};
    VXSI_TRY(set_size(&filter, grid->desc->transform, sizes));
    bool is_level_set = grid->desc->grid_class == VXS_CLASS_LEVEL_SET;
    VXSI_TRY(is_level_set ? vxsi_require_level_set(grid, kinds[kind].on_level_set) : VXS_OK);
    if (filter.radius.x || filter.radius.y || filter.radius.z) {
        return vxsi_filter_grid(grid, &filter, result);
    }
    if (sizes[0].value + sizes[1].value + sizes[2].value > 0) {
        vxsi_warn(grid->topology->devices, "%s is under half a voxel, so %s changes nothing",
                  kinds[kind].size, kinds[kind].name);
    }
    return vxsi_grid_unchanged(grid, result);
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

vxs_status vxs_grid_minimum(const vxs_grid *grid, vxs_length radius,
                            const vxs_filter_options *options, vxs_grid **result)
{
    return filter_grid(grid, VXSI_FILTER_MINIMUM, radius, options, result);
}

vxs_status vxs_grid_maximum(const vxs_grid *grid, vxs_length radius,
                            const vxs_filter_options *options, vxs_grid **result)
{
    return filter_grid(grid, VXSI_FILTER_MAXIMUM, radius, options, result);
}
