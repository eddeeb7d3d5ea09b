#include "kernel/smooth.h"
#include "base/options.h"
#include "grid/carry.h"
#include "ops/filter/blur.h"
#include "ops/levelset/redistance.h"
#include "ops/sample.h"
#include "ops/stencil_pass.h"

/* A cube that the surface cuts has all its corners within this many voxels of it. */
static const double SURFACE_REACH = 1.75;

/* Scales the change from the leaves before to the grid's own by the weights, within some voxels of
 * the surface. */
static vxs_status weigh_change(vxs_grid *grid, const vxs_array *before, const vxs_array *weights,
                               double voxels)
{
    vxsi_weigh_change_args args = {.reach = (float)(voxels * vxsi_voxel_of(grid))};
    vxsi_launch launch = VXSI_LEAF_LAUNCH(weigh_change, &args, grid->topology);
    vxsi_reads(&launch, &args.before, before);
    vxsi_reads(&launch, &args.weights, weights);
    vxsi_writes(&launch, &args.after, grid->channels[0].leaves);
    return vxsi_run(&launch);
}

/* Sets weights to the mask at the grown band's voxels, if there is a mask. */
static vxs_status apply_stencil(vxs_grid **grid, vxsi_kernel kernel, const vxs_grid *mask,
                                const vxs_array *verdicts, vxs_array **weights)
{
    VXSI_TRY(vxsi_band_grow(grid, VXSI_GROW_BY_FACES, verdicts));
    VXSI_TRY(mask ? vxsi_sample_channel(*grid, false, mask, 0, weights) : VXS_OK);
    VXSI_OWNED(vxs_array) before = mask ? vxsi_array_retain((*grid)->channels[0].leaves) : NULL;
    vxsi_smoothing_args args = {.units = vxsi_band_units_of(*grid)};
    vxsi_launch launch = VXSI_LEAF_LAUNCH(heat_flow, &args, (*grid)->topology);
    launch.kernel = kernel;
    VXSI_TRY(vxsi_stencil_update(&launch, &args.stencil, *grid, NULL));
    return mask ? weigh_change(*grid, before, *weights, HUGE_VAL) : VXS_OK;
}

static vxs_status apply_gaussian(vxs_grid **grid, const vxs_grid *mask)
{
    VXSI_OWNED(vxs_grid) blurred = NULL;
    VXSI_TRY(vxsi_gaussian(*grid, (const double[]){1, 1, 1}, NULL, NULL, &blurred));
    if (mask) {
        VXSI_OWNED(vxs_grid) before = NULL;
        VXSI_TRY(vxsi_grid_carry(*grid, blurred->topology, &before));
        VXSI_OWNED(vxs_array) weights = NULL;
        VXSI_TRY(vxsi_sample_channel(blurred, false, mask, 0, &weights));
        VXSI_TRY(weigh_change(blurred, before->channels[0].leaves, weights, HUGE_VAL));
    }
    vxsi_grid_replace(grid, &blurred);
    return VXS_OK;
}

/* Restoring the slope wears sharp edges too, so the mask holds that back beside the surface. */
static vxs_status restore_slope(vxs_grid *grid, vxs_smoothing method, const vxs_array *weights)
{
    VXSI_OWNED(vxs_array) before = weights ? vxsi_array_retain(grid->channels[0].leaves) : NULL;
    /* Heat also flows across the band, and flattens its edges against the background. */
    VXSI_TRY(vxsi_band_relax(grid, NULL, VXS_SCHEME_WENO5, method == VXS_SMOOTH_LAPLACIAN ? 2 : 1));
    return weights ? weigh_change(grid, before, weights, SURFACE_REACH) : VXS_OK;
}

/* A flow moves the surface by a fraction of a voxel, which tracking can follow. After a filter,
 * which may move it further, the band is rebuilt. */
static vxs_status smooth(vxs_grid **grid, const vxs_smooth_options *options, float background)
{
    VXSI_OWNED(vxs_array) verdicts = NULL;
    bool is_flow =
        options->method == VXS_SMOOTH_CURVATURE || options->method == VXS_SMOOTH_LAPLACIAN;
    vxsi_kernel kernel = options->method == VXS_SMOOTH_CURVATURE ? VXSI_KERNEL_curvature_flow
                         : is_flow                               ? VXSI_KERNEL_heat_flow
                                                                 : VXSI_KERNEL_median;
    bool last = false;
    for (uint32_t done = 0; !last; done++) {
        VXSI_TRY(vxsi_progress_report(&options->progress, (double)done / options->iterations));
        last = done + 1 == options->iterations || !vxsi_leaf_count((*grid)->topology);
        VXSI_OWNED(vxs_array) weights = NULL;
        VXSI_TRY(options->method == VXS_SMOOTH_GAUSSIAN
                     ? apply_gaussian(grid, options->mask)
                     : apply_stencil(grid, kernel, options->mask, verdicts, &weights));
        if (is_flow) {
            VXSI_TRY(restore_slope(*grid, options->method, weights));
            VXSI_TRY(last ? vxsi_band_finish(grid, background)
                          : vxsi_band_trim(*grid, (vxsi_trimming){0}, &verdicts));
        } else {
            VXSI_TRY(vxsi_band_rebuild(grid, last ? background : vxsi_background_of(*grid)));
        }
    }
    return vxsi_progress_report(&options->progress, 1);
}

vxs_status vxs_level_set_smooth(const vxs_grid *grid, const vxs_smooth_options *options,
                                vxs_grid **result)
{
    VXSI_CLEAR_OUTPUT(result);
    VXSI_ENTER_GRID(grid);
    vxs_smooth_options ours;
    VXSI_TRY(VXSI_STRUCT_IN(ours, options));
    VXSI_REQUIRE((unsigned)ours.method <= VXS_SMOOTH_MEDIAN, "unknown smoothing method");
    VXSI_TRY(vxsi_require_cubic_level_set(grid, "smoothing"));
    VXSI_TRY(ours.mask ? vxsi_require_field(grid, ours.mask, 1, "the mask") : VXS_OK);
    ours.iterations = VXSI_MAX(ours.iterations, 1);
    VXSI_OWNED(vxs_grid) smoothed = NULL;
    VXSI_TRY(vxsi_band_prepare(grid, VXSI_WORKING_BAND, &smoothed));
    VXSI_TRY(smooth(&smoothed, &ours, vxsi_background_of(grid)));
    VXSI_MOVE(*result, smoothed);
    return VXS_OK;
}
