/* Resamples a grid onto other voxels. field/warp takes the samples, and this file prefilters so
 * that shrinking does not alias.
 *
 * The grid is halved behind a three-weight tent filter until a new voxel spans at most 8 old ones,
 * and a last tent covers the rest. A frustum's last filter varies with depth, so the warp makes it
 * for each sample. Level sets are not filtered: see ops/levelset/conform.c. A scan's filters and
 * samples are clamped to its box. */
#include "ops/space/resample.h"

#include "base/float_mode.h"
#include "base/options.h"
#include "base/transform.h"
#include "field/warp/warp.h"
#include "grid/builder.h"
#include "grid/scan.h"
#include "grid/scan_values.h"
#include "ops/filter/filtering.h"
#include "ops/levelset/conform.h"

/* The most old voxels that a new one may span when it is sampled. Halving further would save time,
 * but a tent of few voxels weighs each by its place among the samples, so fog is gained or lost. */
#define WIDEST_RATE 8.0

/* Filters by a tent along each axis. */
static vxs_status tent_filter(vxs_grid **grid, const vxsi_warp *warp, const double half_widths[3])
{
    vxs_box box = vxsi_bbox_box(warp->bounds, 0);
    vxsi_filter filter = {.kind = VXSI_FILTER_TENT,
                          .box = warp->is_bounded ? &box : NULL,
                          .is_scan = warp->is_bounded};
    int32_t radii[3];
    for (int axis = 0; axis < 3; axis++) {
        radii[axis] = vxsi_tent_radius(half_widths[axis]);
        filter.widths[axis] = half_widths[axis];
    }
    if (!radii[0] && !radii[1] && !radii[2]) {
        return VXS_OK;
    }
    filter.radius = vxs_coord_of(radii[0], radii[1], radii[2]);
    VXSI_OWNED(vxs_grid) filtered = NULL;
    VXSI_TRY(vxsi_filter_values(*grid, &filter, &filtered));
    vxsi_grid_replace(grid, &filtered);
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
    VXSI_TRY(tent_filter(grid, warp, factors));
    stage.is_bounded = warp->is_bounded;
    stage.bounds = warp->bounds;
    for (int axis = 0; axis < 3; axis++) {
        warp->bounds.low[axis] = floor(warp->bounds.low[axis] / factors[axis]);
        warp->bounds.high[axis] = ceil(warp->bounds.high[axis] / factors[axis]);
        stage.to_source.rows[axis][axis] = factors[axis];
        warp->shift[axis] /= factors[axis];
        for (int column = 0; column < 4; column++) {
            warp->to_source.rows[axis][column] /= factors[axis];
        }
    }
    warp->widening *= factors[2];
    VXSI_OWNED(vxs_grid) halved = NULL;
    stage.target = vxsi_bbox_box(warp->bounds, 0);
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
    return tent_filter(grid, warp, rates);
}

/* The new box holds the voxels whose centres are within the old one's faces, or else the nearest.
 * Blocks need only overlap it. */
static vxs_status move_box(const vxsi_warp *warp, vxs_box box, bool by_blocks, vxs_box *moved)
{
    vxsi_affine from_source = vxsi_warp_inverse(warp);
    vxsi_bbox bbox = {{box.min.x, box.min.y, box.min.z}, {box.max.x, box.max.y, box.max.z}};
    bbox = vxsi_warp_image(warp, &from_source, bbox, by_blocks ? vxsi_warp_rate(warp, 0) / 2 : 0.5);
    for (int axis = 0; axis < 3; axis++) {
        double middle = round((bbox.low[axis] + bbox.high[axis]) / 2);
        bbox.low[axis] = VXSI_MIN(ceil(bbox.low[axis] - VXSI_WARP_SNAP), middle);
        bbox.high[axis] = VXSI_MAX(floor(bbox.high[axis] - VXSI_WARP_SNAP), middle);
    }
    *moved = vxsi_bbox_box(bbox, 0);
    return vxsi_bbox_in_range(bbox) ? VXS_OK : vxsi_fail_beyond_range();
}

/* Bounds the warp if the grid is a scan, and moves any box that its metadata records. */
static vxs_status follow_box(const vxs_grid *grid, vxs_edge edge, bool by_blocks, vxsi_warp *warp,
                             vxs_metadata *metadata)
{
    vxsi_scan scan;
    VXSI_TRY(vxsi_scan_of(grid, edge, &scan));
    bool is_recorded = vxsi_recorded_scan_box(grid, &scan.box);
    vxs_box box = scan.box;
    VXSI_TRY(is_recorded || scan.is_scan ? move_box(warp, box, by_blocks, &warp->target) : VXS_OK);
    warp->is_bounded = scan.is_scan && !warp->tapers;
    warp->bounds =
        (vxsi_bbox){{box.min.x, box.min.y, box.min.z}, {box.max.x, box.max.y, box.max.z}};
    return is_recorded ? vxsi_record_scan_box(metadata, warp->target) : VXS_OK;
}

static vxs_status sample_values(const vxs_grid *source, const vxsi_warp *warp,
                                const vxs_grid_desc *desc, vxs_grid **result)
{
    vxs_grid_desc described = *source->desc;
    described.transform = desc->transform;
    described.metadata = desc->metadata;
    return vxsi_warp_grid(source, warp, &described, result);
}

static vxs_status pick_values(const vxs_grid *grid, const vxsi_warp *warp,
                              const vxs_grid_desc *desc, vxs_grid **result)
{
    vxsi_coding coding;
    VXSI_OWNED(vxs_grid) source = NULL;
    VXSI_TRY(vxsi_encode_to_move(grid, &coding, &source));
    VXSI_TRY(sample_values(source, warp, desc, result));
    VXSI_TRY(vxsi_decode(&coding, result));
    VXSI_TRY(warp->is_bounded ? vxsi_scan_settle(result, warp->target, false) : VXS_OK);
    return vxsi_note_selected(grid, result);
}

static vxs_status blend_values(const vxs_grid *grid, vxsi_warp warp, const vxs_grid_desc *desc,
                               const vxs_progress *progress, bool by_blocks, vxs_grid **result)
{
    VXSI_OWNED(vxs_grid) source = NULL;
    VXSI_TRY(vxsi_as_floats(grid, "resampling with order 1 or 2", &source));
    VXSI_TRY(by_blocks ? VXS_OK : prefilter(&source, &warp, progress));
    /* A parabola on a face reads one voxel beyond it. */
    bool fills = warp.is_bounded && warp.interpolation == VXS_INTERPOLATION_TRIQUADRATIC;
    VXSI_TRY(fills
                 ? vxsi_scan_fill(&source, vxsi_bbox_box(warp.bounds, 0), VXSI_MARGIN_NEAREST, NULL)
                 : VXS_OK);
    VXSI_TRY(sample_values(source, &warp, desc, result));
    VXSI_TRY(warp.is_bounded ? vxsi_scan_settle(result, warp.target, fills) : VXS_OK);
    return vxsi_note_blended(result);
}

static vxs_status resample(const vxs_grid *grid, const vxs_transform *from, const vxs_transform *to,
                           const vxs_resample_options *options, bool by_blocks, vxs_grid **result)
{
    VXSI_TRY(grid->desc->grid_class == VXS_CLASS_LEVEL_SET ? vxsi_require_float(grid, "resampling")
                                                           : VXS_OK);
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
    if ((reorders && desc.grid_class != VXS_CLASS_STAGGERED) ||
        (vxsi_holds_labels(grid) && !options->blends_labels)) {
        warp.interpolation = VXS_INTERPOLATION_NEAREST;
    }
    VXSI_OWNED(vxs_metadata) metadata = NULL;
    VXSI_OWNED(vxs_grid) resampled = NULL;
    VXSI_TRY(vxs_metadata_create(desc.metadata, &metadata));
    VXSI_TRY(follow_box(grid, options->edge, by_blocks, &warp, metadata));
    desc.metadata = metadata;
    VXSI_TRY(desc.grid_class == VXS_CLASS_LEVEL_SET && !reorders
                 ? vxsi_level_set_resample(grid, from, &desc, options, &resampled)
             : warp.interpolation == VXS_INTERPOLATION_NEAREST
                 ? pick_values(grid, &warp, &desc, &resampled)
                 : blend_values(grid, warp, &desc, &options->progress, by_blocks, &resampled));
    VXSI_TRY(vxsi_progress_report(&options->progress, 1));
    VXSI_MOVE(*result, resampled);
    return VXS_OK;
}

vxs_status vxsi_resample(const vxs_grid *grid, const vxs_transform *from, const vxs_transform *to,
                         const vxs_resample_options *options, vxs_grid **result)
{
    return resample(grid, from, to, options, false, result);
}

vxs_status vxsi_resample_blocks(const vxs_grid *grid, const vxs_transform *to,
                                const vxs_resample_options *options, vxs_grid **result)
{
    return resample(grid, grid->desc->transform, to, options, true, result);
}

vxs_status vxsi_resample_options_in(const vxs_resample_options *theirs, vxs_resample_options *ours)
{
    VXSI_TRY(VXSI_STRUCT_IN(*ours, theirs));
    VXSI_REQUIRE((unsigned)ours->interpolation <= VXS_INTERPOLATION_TRIQUADRATIC,
                 "unknown interpolation");
    VXSI_REQUIRE((unsigned)ours->edge <= VXS_EDGE_BACKGROUND, "unknown edge rule");
    return VXS_OK;
}

vxs_status vxs_grid_resample(const vxs_grid *grid, const vxs_transform *onto,
                             const vxs_resample_options *options, vxs_grid **result)
{
    VXSI_CLEAR_OUTPUT(result);
    VXSI_ENTER_GRID(grid);
    vxs_resample_options ours;
    VXSI_TRY(vxsi_resample_options_in(options, &ours));
    VXSI_WATCH(ours.progress);
    return vxsi_resample(grid, grid->desc->transform, onto, &ours, result);
}

vxs_status vxs_transform_resized(const vxs_transform *transform, const vxs_length sides[3],
                                 vxs_transform *result)
{
    VXSI_STANDARD_FLOAT_MODE;
    VXSI_REQUIRE_POINTER(sides);
    VXSI_REQUIRE_POINTER(result);
    VXSI_TRY(vxs_transform_check(transform));
    double old[3];
    vxs_transform_voxel_size(transform, old);
    vxs_transform made = vxs_transform_uniform(1);
    bool keeps_axes = vxsi_transform_is_orthogonal(transform);
    for (int axis = 0; axis < 3; axis++) {
        VXSI_REQUIRE(sides[axis].value > 0, "the voxel size must be above 0");
        double length = sides[axis].value * (sides[axis].in_voxels ? old[axis] : 1);
        bool same = fabs(length - old[axis]) <= VXSI_WARP_SNAP * length;
        made.matrix[axis][axis] = length;
        made.matrix[axis][3] = transform->matrix[axis][3];
        for (int row = 0; row < 3 && keeps_axes; row++) {
            double part = transform->matrix[row][axis];
            made.matrix[row][axis] = same ? part : part / old[axis] * length;
        }
    }
    VXSI_TRY(vxs_transform_check(&made));
    *result = made;
    return VXS_OK;
}

vxs_status vxs_transform_cubic(const vxs_transform *transform, vxs_length side,
                               vxs_transform *result)
{
    VXSI_STANDARD_FLOAT_MODE;
    VXSI_TRY(vxs_transform_check(transform));
    side = (vxs_length){side.value * (side.in_voxels ? vxsi_transform_shortest_side(transform) : 1),
                        false};
    return vxs_transform_resized(transform, (vxs_length[]){side, side, side}, result);
}
