#include "ops/space/resample.h"

#include "base/float_mode.h"
#include "base/options.h"
#include "base/transform.h"
#include "field/warp/warp.h"
#include "grid/builder.h"
#include "grid/scan_box.h"
#include "ops/filter/filtering.h"
#include "ops/levelset/conform.h"
#include "ops/space/scan.h"

/* The most old voxels that a new one may span when it is sampled. Halving further would save time,
 * but a tent of few voxels weighs each by its place among the samples, so fog is gained or lost. */
#define WIDEST_RATE 8.0

/* Filters by a tent along each axis. */
static vxs_status soften(vxs_grid **grid, const double half_widths[3])
{
    vxsi_filter filter = {.kind = VXSI_FILTER_TENT};
    int32_t radii[3];
    for (int axis = 0; axis < 3; axis++) {
        radii[axis] = vxsi_tent_radius(half_widths[axis]);
        filter.widths[axis] = half_widths[axis];
    }
    if (!radii[0] && !radii[1] && !radii[2]) {
        return VXS_OK;
    }
    filter.radius = vxs_coord_of(radii[0], radii[1], radii[2]);
    VXSI_OWNED(vxs_grid) softened = NULL;
    VXSI_TRY(vxsi_filter_values(*grid, &filter, &softened));
    vxsi_grid_replace(grid, &softened);
    return VXS_OK;
}

/* Keeps every other voxel along the axes whose factor is 2, and makes the warp read those. */
static vxs_status halve(vxs_grid **grid, const double factors[3], vxsi_warp *warp)
{
    /* A staggered grid's new faces lie between the old ones. */
    bool staggered = (*grid)->desc->grid_class == VXS_CLASS_STAGGERED;
    vxsi_warp stage = {.spread = 1,
                       .interpolation =
                           staggered ? VXS_INTERPOLATION_TRILINEAR : VXS_INTERPOLATION_NEAREST};
    for (int axis = 0; axis < 3; axis++) {
        stage.to_source.rows[axis][axis] = factors[axis];
        warp->shift[axis] /= factors[axis];
        for (int column = 0; column < 4; column++) {
            warp->to_source.rows[axis][column] /= factors[axis];
        }
    }
    warp->widening *= factors[2];
    VXSI_OWNED(vxs_grid) halved = NULL;
    VXSI_TRY(soften(grid, factors));
    VXSI_TRY(vxsi_warp_grid(*grid, &stage, (*grid)->desc, &halved));
    vxsi_grid_replace(grid, &halved);
    return VXS_OK;
}

/* Halves the grid down to the widest rate, and filters for the rest. A frustum is halved as far as
 * its widest voxels allow, and the warp filters across the others. */
static vxs_status prefilter(vxs_grid **grid, vxsi_warp *warp, const vxs_progress *progress)
{
    vxsi_bbox bounds = {{0}, {0}};
    VXSI_TRY(warp->tapers ? vxsi_frustum_bounds(*grid, (*grid)->desc->transform, &bounds) : VXS_OK);
    double ends[2] = {vxsi_warp_spread(warp, bounds.low[2]),
                      vxsi_warp_spread(warp, bounds.high[2])};
    double widest = VXSI_MIN(VXSI_MAX(ends[0], ends[1]),
                             VXSI_MIN(ends[0], ends[1]) * VXSI_WIDEST_TENT / WIDEST_RATE);
    double rates[3];
    for (int stage = 1;; stage++) {
        double factors[3];
        for (int axis = 0; axis < 3; axis++) {
            rates[axis] = vxsi_warp_rate(warp, axis) / (axis < 2 ? widest : 1);
            factors[axis] = rates[axis] > WIDEST_RATE + VXSI_WARP_SNAP ? 2 : 1;
        }
        if (factors[0] * factors[1] * factors[2] == 1) {
            break;
        }
        VXSI_TRY(halve(grid, factors, warp));
        VXSI_TRY(vxsi_progress_report(progress, 0.9 * stage / (stage + 1)));
    }
    for (int axis = 0; axis < 2 && warp->tapers; axis++) {
        warp->tents[axis] = vxsi_warp_rate(warp, axis);
        rates[axis] = 1;
    }
    return soften(grid, rates);
}

/* The new box holds the voxels whose centres are within the old one's faces, or else the nearest.
 */
static vxs_status move_scan_box(const vxs_grid *grid, const vxsi_warp *warp, vxs_metadata *metadata)
{
    vxs_box box;
    if (!vxsi_recorded_scan_box(grid, &box)) {
        return VXS_OK;
    }
    vxsi_affine from_source = vxsi_warp_inverse(warp);
    vxsi_bbox bbox = {{box.min.x, box.min.y, box.min.z}, {box.max.x, box.max.y, box.max.z}};
    bbox = vxsi_warp_image(warp, &from_source, bbox, 0.5);
    for (int axis = 0; axis < 3; axis++) {
        double middle = round((bbox.low[axis] + bbox.high[axis]) / 2);
        bbox.low[axis] = VXSI_MIN(ceil(bbox.low[axis] - VXSI_WARP_SNAP), middle);
        bbox.high[axis] = VXSI_MAX(floor(bbox.high[axis] - VXSI_WARP_SNAP), middle);
    }
    return vxsi_bbox_in_range(bbox) ? vxsi_record_scan_box(metadata, vxsi_bbox_box(bbox, 0))
                                    : vxsi_fail_beyond_range();
}

static vxs_status resample_values(const vxs_grid *grid, vxsi_warp warp, const vxs_grid_desc *desc,
                                  const vxs_progress *progress, vxs_grid **result)
{
    VXSI_OWNED(vxs_grid) source = NULL;
    VXSI_OWNED(vxs_grid) warped = NULL;
    bool blends = warp.interpolation != VXS_INTERPOLATION_NEAREST;
    VXSI_TRY(blends ? vxsi_pad_scan(grid, &warp, &source) : VXS_OK);
    bool padded = source != NULL;
    VXSI_TRY(padded ? VXS_OK : vxsi_grid_unchanged(grid, &source));
    VXSI_TRY(blends ? prefilter(&source, &warp, progress) : VXS_OK);
    VXSI_TRY(vxsi_warp_grid(source, &warp, desc, padded ? &warped : result));
    return padded ? vxsi_trim_scan(warped, result) : VXS_OK;
}

vxs_status vxsi_resample(const vxs_grid *grid, const vxs_transform *from, const vxs_transform *to,
                         const vxs_resample_options *options, vxs_grid **result)
{
    VXSI_TRY(vxsi_require_float(grid, "resampling"));
    VXSI_TRY(vxs_transform_check(to));
    VXSI_REQUIRE(to->kind == VXS_TRANSFORM_AFFINE,
                 "the new voxels cannot be a frustum's; resample that grid instead");
    VXSI_TRY(vxsi_progress_report(&options->progress, 0));
    vxsi_warp warp;
    vxs_grid_desc desc = *grid->desc;
    desc.transform = to;
    VXSI_TRY(vxsi_warp_between(grid, from, to, options->interpolation, &warp));
    bool reorders = from == grid->desc->transform && vxsi_warp_snap(&warp);
    if (reorders && vxsi_warp_is_identity(warp)) {
        return vxsi_grid_deliver(vxs_grid_relabel(grid, &desc, result), &options->progress, result);
    }
    if (reorders && desc.grid_class != VXS_CLASS_STAGGERED) {
        warp.interpolation = VXS_INTERPOLATION_NEAREST;
    }
    VXSI_OWNED(vxs_metadata) metadata = NULL;
    VXSI_OWNED(vxs_grid) resampled = NULL;
    VXSI_TRY(vxs_metadata_create(desc.metadata, &metadata));
    VXSI_TRY(move_scan_box(grid, &warp, metadata));
    desc.metadata = metadata;
    VXSI_TRY(desc.grid_class == VXS_CLASS_LEVEL_SET && !reorders
                 ? vxsi_level_set_resample(grid, from, &desc, options, &resampled)
                 : resample_values(grid, warp, &desc, &options->progress, &resampled));
    VXSI_TRY(vxsi_progress_report(&options->progress, 1));
    VXSI_MOVE(*result, resampled);
    return VXS_OK;
}

vxs_status vxsi_resample_options_in(const vxs_resample_options *theirs, vxs_resample_options *ours)
{
    VXSI_TRY(VXSI_STRUCT_IN(*ours, theirs));
    VXSI_REQUIRE((unsigned)ours->interpolation <= VXS_INTERPOLATION_TRIQUADRATIC,
                 "unknown interpolation");
    return VXS_OK;
}

vxs_status vxs_grid_resample(const vxs_grid *grid, const vxs_transform *onto,
                             const vxs_resample_options *options, vxs_grid **result)
{
    VXSI_CLEAR_OUTPUT(result);
    VXSI_ENTER_GRID(grid);
    vxs_resample_options ours;
    VXSI_TRY(vxsi_resample_options_in(options, &ours));
    return vxsi_resample(grid, grid->desc->transform, onto, &ours, result);
}

vxs_status vxs_transform_cubic(const vxs_transform *transform, vxs_length side,
                               vxs_transform *result)
{
    VXSI_STANDARD_FLOAT_MODE;
    VXSI_REQUIRE_POINTER(result);
    VXSI_TRY(vxs_transform_check(transform));
    VXSI_REQUIRE(side.value > 0, "the voxel size must be above 0");
    double sides[3];
    vxs_transform_voxel_size(transform, sides);
    double length = side.value * (side.in_voxels ? vxsi_transform_shortest_side(transform) : 1);
    vxs_transform made = vxs_transform_uniform(length);
    bool keeps_axes = vxsi_transform_is_orthogonal(transform);
    for (int row = 0; row < 3; row++) {
        made.matrix[row][3] = transform->matrix[row][3];
        for (int axis = 0; axis < 3 && keeps_axes; axis++) {
            double part = transform->matrix[row][axis];
            bool same = fabs(length - sides[axis]) <= VXSI_WARP_SNAP * length;
            made.matrix[row][axis] = same ? part : part / sides[axis] * length;
        }
    }
    VXSI_TRY(vxs_transform_check(&made));
    *result = made;
    return VXS_OK;
}
