/* Smooths a level set's surface. Mean-curvature flow and Laplacian flow take explicit steps of
 * under a voxel, with the band tracked as in field/tracking.c. A Gaussian or a median may move the
 * surface further, so the band is redistanced after each. Where a mask is 0, values must keep their
 * bits, so the mask holds back those repairs too. */
#include "base/options.h"
#include "base/transform.h"
#include "field/redistance.h"
#include "field/sample.h"
#include "field/stepping.h"
#include "field/tracking.h"
#include "grid/stencil_pass.h"
#include "ops/filter/filtering.h"
#include "ops/filter/mask.h"
#include "ops/levelset/smooth_kernels.h"

/* Most of a surface barely moves in a step, so a narrow margin lasts long. A mask takes two more
 * arrays of leaves. */
enum { FLOW_MARGIN = 3, MASKED_FLOW_MARGIN = 2 };

/* The mask on the grid's leaves: at least at its active voxels, or at all. */
static vxs_status sample_mask(const vxs_grid *mask, const vxs_grid *grid, bool all_voxels,
                              vxs_array **weights)
{
    return vxsi_transform_same(mask->desc->transform, grid->desc->transform)
               ? vxsi_band_values_on(mask, grid, weights)
               : vxsi_sample_channel(grid, all_voxels, mask, 0, weights);
}

static vxs_status take_flow_step(vxs_grid *grid, vxs_smoothing method, vxs_array *weights)
{
    VXSI_OWNED(vxs_array) before = weights ? vxsi_array_retain(grid->channels[0].leaves) : NULL;
    vxsi_smoothing_args args = {.units = vxsi_band_units_of(grid)};
    vxsi_launch launch = VXSI_VARIANT_LEAF_LAUNCH(
        method == VXS_SMOOTH_CURVATURE ? VXSI_KERNEL(curvature_flow) : VXSI_KERNEL(heat_flow),
        &args, grid->topology);
    VXSI_TRY(vxsi_stencil_update(&launch, &args.stencil, grid, NULL));
    return weights ? vxsi_blend_by_mask(grid, 0, vxsi_sparse_channel_of(grid, before),
                                        vxsi_sparse_channel_of(grid, weights))
                   : VXS_OK;
}

static vxs_status apply_flow(vxs_grid *grid, const vxs_smooth_options *options)
{
    VXSI_OWNED(vxs_array) weights = NULL;
    VXSI_TRY(options->mask ? sample_mask(options->mask, grid, false, &weights) : VXS_OK);
    VXSI_TRY(take_flow_step(grid, options->method, weights));
    /* Heat also flows across the band, and flattens its edges against the background. */
    for (int passes = options->method == VXS_SMOOTH_LAPLACIAN ? 2 : 1; passes > 0; passes--) {
        VXSI_TRY(weights ? vxsi_band_normalize_weighted(grid, weights)
                         : vxsi_band_normalize(grid, NULL, VXS_SCHEME_WENO5, 1));
    }
    return VXS_OK;
}

/* Puts the values from before back where the mask is 0. */
static vxs_status restore_unmasked(vxs_grid **grid, const vxs_grid *before, const vxs_grid *mask)
{
    VXSI_OWNED(vxs_array) weights = NULL;
    VXSI_OWNED(vxs_array) originals = NULL;
    VXSI_TRY(sample_mask(mask, *grid, true, &weights));
    VXSI_TRY(vxsi_band_values_on(before, *grid, &originals));
    vxsi_restore_unmasked_args args = {0};
    vxsi_launch launch = VXSI_LEAF_LAUNCH(restore_unmasked, &args, (*grid)->topology);
    vxsi_reads(&launch, &args.weights, weights);
    vxsi_reads(&launch, &args.originals, originals);
    vxsi_writes(&launch, &args.leaves, (*grid)->channels[0].leaves);
    VXSI_TRY(vxsi_run(&launch));
    VXSI_TRY(vxsi_band_hold_surface(*grid));
    return vxsi_band_prune(grid, true);
}

static vxs_status apply_filter(vxs_grid **grid, const vxs_smooth_options *options, float background)
{
    static const vxsi_filter gaussian = {VXSI_FILTER_GAUSSIAN, {3, 3, 3}, .widths = {1, 1, 1}};
    static const vxsi_filter median = {VXSI_FILTER_MEDIAN, .radius = {1, 1, 1}};
    vxsi_filter filter = options->method == VXS_SMOOTH_GAUSSIAN ? gaussian : median;
    filter.mask = options->mask;
    VXSI_OWNED(vxs_grid) filtered = NULL;
    VXSI_TRY(vxsi_filter_values(*grid, &filter, &filtered));
    /* The filter widened the band, and only the values near the surface are needed. */
    VXSI_TRY(vxsi_band_set_background(filtered, (float)(2.5 * vxsi_voxel_of(filtered))));
    VXSI_TRY(vxsi_band_prune(&filtered, true));
    VXSI_TRY(vxsi_band_remeasure(&filtered, filter.mask ? vxsi_background_of(*grid) : background));
    if (filter.mask) {
        VXSI_TRY(restore_unmasked(&filtered, *grid, filter.mask));
        VXSI_TRY(vxsi_band_finish(&filtered, background));
    }
    vxsi_grid_replace(grid, &filtered);
    return VXS_OK;
}

static vxs_status smooth_by_flow(vxs_grid **grid, const vxs_smooth_options *options,
                                 float background)
{
    uint32_t margin = options->mask ? MASKED_FLOW_MARGIN : FLOW_MARGIN;
    VXSI_TRACKER tracker = {0};
    VXSI_MOVE(tracker.grid, *grid);
    for (uint32_t done = 0; done < options->iterations && !tracker.is_empty; done++) {
        VXSI_TRY(vxsi_progress_report(&options->progress, (double)done / options->iterations));
        if (!tracker.room) {
            VXSI_TRY(done ? vxsi_tracker_survey(&tracker, NULL, NULL) : VXS_OK);
            VXSI_TRY(vxsi_tracker_make_room(&tracker, margin, options->iterations - done));
        }
        VXSI_TRY(vxsi_tracker_begin_step(&tracker));
        VXSI_TRY(apply_flow(tracker.grid, options));
        VXSI_TRY(vxsi_tracker_end_step(&tracker));
    }
    return vxsi_tracker_finish(&tracker, background, grid);
}

static vxs_status smooth_by_filter(vxs_grid **grid, const vxs_smooth_options *options,
                                   float background)
{
    bool last = false;
    for (uint32_t done = 0; !last; done++) {
        VXSI_TRY(vxsi_progress_report(&options->progress, (double)done / options->iterations));
        last = done + 1 == options->iterations || !vxsi_leaf_count((*grid)->topology);
        VXSI_TRY(apply_filter(grid, options, last ? background : vxsi_background_of(*grid)));
    }
    return VXS_OK;
}

vxs_status vxs_level_set_smooth(const vxs_grid *grid, const vxs_smooth_options *options,
                                vxs_grid **result)
{
    VXSI_CLEAR_OUTPUT(result);
    VXSI_ENTER_GRID(grid);
    VXSI_OPTIONS(vxs_smooth_options, ours, options);
    VXSI_REQUIRE((unsigned)ours.method <= VXS_SMOOTH_MEDIAN, "unknown smoothing method");
    VXSI_TRY(vxsi_require_cubic_level_set(grid, "smoothing"));
    VXSI_TRY(ours.mask ? vxsi_require_field(grid, ours.mask, 1, "the mask") : VXS_OK);
    VXSI_REQUIRE(ours.iterations <= VXSI_MAX_STEPS, "%u iterations; the limit is %d",
                 ours.iterations, VXSI_MAX_STEPS);
    ours.iterations = VXSI_MAX(ours.iterations, 1);
    VXSI_OWNED(vxs_grid) smoothed = NULL;
    VXSI_TRY(vxsi_band_prepare(grid, VXSI_WORKING_BAND, &smoothed));
    bool is_flow = ours.method == VXS_SMOOTH_CURVATURE || ours.method == VXS_SMOOTH_LAPLACIAN;
    VXSI_TRY(
        (is_flow ? smooth_by_flow : smooth_by_filter)(&smoothed, &ours, vxsi_background_of(grid)));
    VXSI_TRY(vxsi_progress_report(&ours.progress, 1));
    VXSI_MOVE(*result, smoothed);
    return VXS_OK;
}
