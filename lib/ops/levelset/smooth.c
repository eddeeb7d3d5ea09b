/* Smooths a level set's surface. Mean-curvature flow and Laplacian flow take explicit steps of
 * under a voxel, with the band tracked as in field/band.c. A Gaussian or a median may move the
 * surface further, so the band is redistanced after each. */
#include "base/options.h"
#include "field/redistance.h"
#include "grid/stencil_pass.h"
#include "ops/filter/filtering.h"
#include "ops/filter/mask.h"
#include "ops/levelset/smooth_kernels.h"

/* A cube that the surface cuts has all its corners within this many voxels of it. */
static const double SURFACE_REACH = 1.75;

/* Reinitialising wears sharp edges too, so the mask holds that back beside the surface. */
static vxs_status reinitialise(vxs_grid *grid, vxs_smoothing method, vxsi_sparse_channel weights)
{
    VXSI_OWNED(vxs_array) before =
        weights.topology ? vxsi_array_retain(grid->channels[0].leaves) : NULL;
    /* Heat also flows across the band, and flattens its edges against the background. */
    VXSI_TRY(
        vxsi_band_normalize(grid, NULL, VXS_SCHEME_WENO5, method == VXS_SMOOTH_LAPLACIAN ? 2 : 1));
    return before ? vxsi_blend_by_mask(grid, 0, vxsi_sparse_channel_of(grid, before), weights,
                                       (float)(SURFACE_REACH * vxsi_voxel_of(grid)))
                  : VXS_OK;
}

static vxs_status apply_flow(vxs_grid *grid, const vxs_smooth_options *options)
{
    const vxs_grid *mask = options->mask;
    vxsi_sparse_channel weights = {0};
    VXSI_OWNED(vxs_array) samples = NULL;
    VXSI_TRY(mask ? vxsi_mask_weights(mask, grid, &samples, &weights) : VXS_OK);
    VXSI_OWNED(vxs_array) before = mask ? vxsi_array_retain(grid->channels[0].leaves) : NULL;
    vxsi_smoothing_args args = {.units = vxsi_band_units_of(grid)};
    vxsi_launch launch = VXSI_VARIANT_LEAF_LAUNCH(options->method == VXS_SMOOTH_CURVATURE
                                                      ? VXSI_KERNEL(curvature_flow)
                                                      : VXSI_KERNEL(heat_flow),
                                                  &args, grid->topology);
    VXSI_TRY(vxsi_stencil_update(&launch, &args.stencil, grid, NULL));
    VXSI_TRY(mask ? vxsi_blend_by_mask(grid, 0, vxsi_sparse_channel_of(grid, before), weights, 0)
                  : VXS_OK);
    vxsi_array_replace(&before, &(vxs_array *){NULL});
    return reinitialise(grid, options->method, weights);
}

static vxs_status apply_filter(vxs_grid **grid, const vxs_smooth_options *options)
{
    static const vxsi_filter gaussian = {VXSI_FILTER_GAUSSIAN, {3, 3, 3}, .widths = {1, 1, 1}};
    static const vxsi_filter median = {VXSI_FILTER_MEDIAN, .radius = {1, 1, 1}};
    vxsi_filter filter = options->method == VXS_SMOOTH_GAUSSIAN ? gaussian : median;
    filter.mask = options->mask;
    VXSI_OWNED(vxs_grid) filtered = NULL;
    VXSI_TRY(vxsi_filter_values(*grid, &filter, &filtered));
    vxsi_grid_replace(grid, &filtered);
    return VXS_OK;
}

static vxs_status smooth(vxs_grid **grid, const vxs_smooth_options *options, float background)
{
    VXSI_OWNED(vxs_array) leaf_marks = NULL;
    bool is_flow =
        options->method == VXS_SMOOTH_CURVATURE || options->method == VXS_SMOOTH_LAPLACIAN;
    bool last = false;
    for (uint32_t done = 0; !last; done++) {
        VXSI_TRY(vxsi_progress_report(&options->progress, (double)done / options->iterations));
        last = done + 1 == options->iterations || !vxsi_leaf_count((*grid)->topology);
        if (is_flow) {
            VXSI_TRY(vxsi_band_grow(grid, VXSI_GROW_BY_FACES, leaf_marks));
            VXSI_TRY(apply_flow(*grid, options));
            VXSI_TRY(last ? vxsi_band_finish(grid, background)
                          : vxsi_band_trim(*grid, (vxsi_trimming){0}, &leaf_marks));
        } else {
            VXSI_TRY(apply_filter(grid, options));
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
