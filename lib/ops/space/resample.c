/* Resamples a grid onto other voxels. field/warp takes the samples, and this file prefilters so
 * that shrinking does not alias.
 *
 * The grid is halved behind a three-weight tent filter until a new voxel spans at most 8 old ones,
 * and a last tent covers the rest. A frustum's last filter varies with depth, so the warp makes it
 * for each sample. Level sets are not filtered: see ops/levelset/conform.c. */
#include "ops/space/resample.h"

#include "base/boxes.h"
#include "base/float_mode.h"
#include "base/options.h"
#include "base/transform.h"
#include "field/grow.h"
#include "field/warp/warp.h"
#include "grid/builder.h"
#include "grid/remap.h"
#include "grid/scan_box.h"
#include "ops/filter/filtering.h"
#include "ops/levelset/conform.h"
#include "ops/space/resample_kernels.h"

#include <voxspan/topology.h>

/* Beyond this a face's copies would outnumber the voxels of most scans. */
enum { WIDEST_PADDING = 129 };

/* In the source's voxels, or 0. Each halving doubles the reach of the filters and the sample. */
static int32_t padding_for(const vxsi_warp *warp)
{
    double rate = 0;
    for (int axis = 0; axis < 3; axis++) {
        const double *row = warp->to_source.rows[axis];
        double longest = fmax(fabs(row[0]), fmax(fabs(row[1]), fabs(row[2])));
        if (warp->tapers ||
            fabs(row[0]) + fabs(row[1]) + fabs(row[2]) > longest * (1 + VXSI_WARP_SNAP)) {
            return 0;
        }
        rate = fmax(rate, longest);
    }
    int32_t reach = 4;
    while (rate > reach / 2.0 && reach < WIDEST_PADDING - 1) {
        reach *= 2;
    }
    return reach + 1;
}

static vxs_status pad(const vxs_grid *grid, vxs_box box, int32_t width, vxs_grid **padded)
{
    VXSI_OWNED(vxsi_topology) grown = NULL;
    VXSI_OWNED(vxs_grid) made = NULL;
    int32_t cells = (width + 7) / 8;
    VXSI_TRY(
        vxsi_grow(grid, &(vxsi_grow_job){.growth = {{width, width, width}, 3, false}}, &grown));
    VXSI_TRY(vxsi_grid_derive(grid, grown, &made));
    VXSI_TRY(vxsi_grid_create_leaves(made));
    for (uint32_t c = 0; c < grid->desc->channels; c++) {
        vxsi_pad_leaves_args args = {.box = box, .width = width};
        vxsi_launch launch = VXSI_LEAF_LAUNCH(pad_leaves, &args, grown);
        vxsi_reach reach =
            vxsi_reach_around(&launch, grown, grid->topology, (vxs_coord){cells, cells, cells});
        vxsi_reads_index(&launch, &args.index, grid->topology);
        vxsi_reads_channel(&launch, &args.source, grid->channels[c], reach);
        vxsi_reads_masks(&launch, &args.states, reach);
        vxsi_reads(&launch, &args.origins, grown->origins);
        vxsi_writes(&launch, &args.leaves, made->channels[c].leaves);
        vxsi_writes(&launch, &args.masks, grown->masks);
        VXSI_TRY(vxsi_run(&launch));
        VXSI_TRY(vxsi_remap_tiles(grid, c, grown, &made->channels[c].tiles));
    }
    VXSI_MOVE(*padded, made);
    return VXS_OK;
}

/* Repeats the faces of a scan's box as far as the warp and its filters read, so that they do not
 * fade into the background. The result stays NULL for any other grid, for a scan with active voxels
 * outside its box, and under a warp that is not along the axes. */
static vxs_status pad_scan(const vxs_grid *grid, const vxsi_warp *warp, vxs_grid **padded)
{
    vxs_box box;
    vxs_box active;
    bool has_active = false;
    int32_t width = padding_for(warp);
    if (!width || !vxsi_recorded_scan_box(grid, &box)) {
        return VXS_OK;
    }
    VXSI_TRY(vxsi_scan_box(grid, true, &active, &has_active));
    return has_active && vxsi_box_contains(box, active) ? pad(grid, box, width, padded) : VXS_OK;
}

/* Drops what lies outside the recorded box. */
static vxs_status trim_scan(const vxs_grid *grid, vxs_grid **trimmed)
{
    vxs_box box = {{0, 0, 0}, {0, 0, 0}};
    vxsi_recorded_scan_box(grid, &box);
    const vxs_length min[3] = {{box.min.x, true}, {box.min.y, true}, {box.min.z, true}};
    const vxs_length max[3] = {{box.max.x, true}, {box.max.y, true}, {box.max.z, true}};
    return vxs_grid_clip(grid, min, max, NULL, trimmed);
}

/* The most old voxels that a new one may span when it is sampled. Halving further would save time,
 * but a tent of few voxels weighs each by its place among the samples, so fog is gained or lost. */
#define WIDEST_RATE 8.0

/* Filters by a tent along each axis. */
static vxs_status tent_filter(vxs_grid **grid, const double half_widths[3])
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
    for (int axis = 0; axis < 3; axis++) {
        stage.to_source.rows[axis][axis] = factors[axis];
        warp->shift[axis] /= factors[axis];
        for (int column = 0; column < 4; column++) {
            warp->to_source.rows[axis][column] /= factors[axis];
        }
    }
    warp->widening *= factors[2];
    VXSI_OWNED(vxs_grid) halved = NULL;
    VXSI_TRY(tent_filter(grid, factors));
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
    return tent_filter(grid, rates);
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
    VXSI_TRY(blends ? pad_scan(grid, &warp, &source) : VXS_OK);
    bool padded = source != NULL;
    VXSI_TRY(padded ? VXS_OK : vxsi_grid_unchanged(grid, &source));
    VXSI_TRY(blends ? prefilter(&source, &warp, progress) : VXS_OK);
    VXSI_TRY(vxsi_warp_grid(source, &warp, desc, padded ? &warped : result));
    return padded ? trim_scan(warped, result) : VXS_OK;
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
