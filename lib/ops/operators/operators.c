/* Gradient, divergence, curl, Laplacian, mean curvature and magnitude. Derivatives are second-order
 * central differences in index space, turned into world space by the chain rule, so voxels may be
 * rotated or sheared. A staggered grid's values lie on faces, and its differences are taken across
 * them. A tile must get the value that a leaf of the same voxels would (result.c). A level set
 * has kernels of its own, for the edge of its band (band_kernels.h). A scan is filled, with a
 * margin, and the result cut back to its box. */
#include "base/options.h"
#include "base/transform.h"
#include "base/vector.h"
#include "grid/scan.h"
#include "grid/scan_values.h"
#include "grid/stencil_pass.h"
#include "ops/operators/band.h"
#include "ops/operators/operators_kernels.h"
#include "ops/operators/result.h"

#include <voxspan/operators.h>

#include <math.h>

static const double LARGEST_SIDE = 1e36;

/* A turn by right angles leaves less than this share of an axis along the other two. */
static const double ROUNDING = 1e-12;

/* The weights that a transform gives to differences. Refuses those that no float holds. */
static vxs_status metric_of(const vxs_transform *transform, const char *operation,
                            vxsi_metric *metric)
{
    VXSI_REQUIRE(transform->kind == VXS_TRANSFORM_AFFINE,
                 "%s needs an affine transform, not a frustum; resample the grid first", operation);
    double inverse[3][4];
    double sides[3];
    double steepest = 0;
    vxsi_transform_invert(transform, inverse);
    vxs_transform_voxel_size(transform, sides);
    for (int axis = 0; axis < 3; axis++) {
        double steepness = vxsi_length(vxsi_load3(inverse[axis]));
        VXSI_REQUIRE(steepness <= LARGEST_SIDE && sides[axis] <= LARGEST_SIDE,
                     "%s needs voxels from %g to %g across, not of %g x %g x %g", operation,
                     1 / LARGEST_SIDE, LARGEST_SIDE, sides[0], sides[1], sides[2]);
        steepest = fmax(steepest, steepness);
        for (int world = 0; world < 3; world++) {
            double slope = inverse[axis][world];
            metric->first[axis][world] =
                fabs(slope) > ROUNDING * steepness ? (float)(slope / 2) : 0;
        }
    }
    double unit = ldexp(1, ilogb(steepest));
    bool orthogonal = vxsi_transform_is_orthogonal(transform);
    metric->is_sheared = !orthogonal;
    metric->unit = (float)unit;
    metric->per_unit = (float)(1 / unit);
    for (int axis = 0; axis < 3; axis++) {
        double second = orthogonal ? 1 / (sides[axis] * sides[axis])
                                   : vxsi_dot(vxsi_load3(inverse[axis]), vxsi_load3(inverse[axis]));
        double mixed =
            vxsi_dot(vxsi_load3(inverse[(axis + 1) % 3]), vxsi_load3(inverse[(axis + 2) % 3])) / 2;
        metric->second[axis] = (float)(second / unit);
        metric->mixed[axis] = (float)(mixed / unit);
    }
    return VXS_OK;
}

/* Whether each index axis lies along the world's axis of the same number, in either direction. */
static bool metric_is_aligned(const vxsi_metric *metric)
{
    bool aligned = true;
    for (int axis = 0; axis < 3; axis++) {
        aligned &=
            metric->first[axis][(axis + 1) % 3] == 0 && metric->first[axis][(axis + 2) % 3] == 0;
    }
    return aligned;
}

typedef VXSI_VARIANT(vxsi_scalar_operator_args) scalar_kernel;
typedef VXSI_VARIANT(vxsi_vector_operator_args) vector_kernel;

/* channels is 0 for any number. metric is NULL for an operator that needs none. */
static vxs_status check_operand(const vxs_grid *grid, const char *operation, uint32_t channels,
                                vxsi_metric *metric)
{
    VXSI_TRY(vxsi_require_float_or_scan(grid, operation));
    VXSI_REQUIRE(!channels || grid->desc->channels == channels, "%s needs a grid of %s, not of %u",
                 operation, channels == 1 ? "one channel" : "three channels", grid->desc->channels);
    return metric ? metric_of(grid->desc->transform, operation, metric) : VXS_OK;
}

/* One pass for each channel of the source. */
static vxs_status operate_on_channels(const vxs_grid *source, vxsi_operator kind,
                                      scalar_kernel kernel, const vxsi_metric *metric,
                                      vxs_grid *result)
{
    for (uint32_t c = 0; c < source->desc->channels; c++) {
        vxsi_scalar_operator_args args = {.stencil.fills_rest = true, .metric = *metric};
        vxsi_launch launch = VXSI_VARIANT_LEAF_LAUNCH(kernel, &args, source->topology);
        VXSI_TRY(kind == VXSI_GRADIENT ? vxsi_stencil_writes_vector(&launch, &args.stencil, result)
                                       : VXS_OK);
        VXSI_TRY(vxsi_stencil_pass(&launch, &args.stencil, source, c, NULL,
                                   &result->channels[c].leaves));
    }
    return VXS_OK;
}

typedef struct operation {
    vxsi_operator kind;
    const char *name;
    uint32_t channels; /* that it needs, or 0 */
    bool staggered;    /* of the result */
    vxs_edge edge;
    vxsi_metric metric;
} operation;

static scalar_kernel scalar_kernel_of(const operation *job)
{
    if (job->kind == VXSI_GRADIENT) {
        return job->staggered ? VXSI_KERNEL(staggered_gradient) : VXSI_KERNEL(gradient);
    }
    if (job->kind == VXSI_LAPLACIAN) {
        return job->metric.is_sheared ? VXSI_KERNEL(sheared_laplacian) : VXSI_KERNEL(laplacian);
    }
    return VXSI_KERNEL(mean_curvature);
}

static vector_kernel vector_kernel_of(const operation *job, bool staggered)
{
    if (job->kind == VXSI_DIVERGENCE) {
        return metric_is_aligned(&job->metric) ? VXSI_KERNEL(aligned_divergence)
               : staggered                     ? VXSI_KERNEL(staggered_divergence)
                                               : VXSI_KERNEL(divergence);
    }
    if (job->kind == VXSI_CURL) {
        return staggered ? VXSI_KERNEL(staggered_curl) : VXSI_KERNEL(curl);
    }
    return VXSI_KERNEL(staggered_magnitude);
}

/* One pass over all three channels. */
static vxs_status operate_on_vectors(const vxs_grid *source, const operation *job, vxs_grid *result)
{
    vxsi_vector_operator_args args = {.metric = job->metric,
                                      .staggered = vxsi_is_staggered(source->desc)};
    vxsi_stencil *stencil = &args.stencil.first;
    stencil->fills_rest = true;
    stencil->rest = vxsi_background_of(result);
    vxsi_launch launch =
        VXSI_VARIANT_LEAF_LAUNCH(vector_kernel_of(job, args.staggered), &args, source->topology);
    vxsi_stencil_reads_vector(&launch, &args.stencil, source);
    VXSI_TRY(job->kind == VXSI_CURL ? vxsi_stencil_writes_vector(&launch, stencil, result)
                                    : VXS_OK);
    return vxsi_stencil_pass(&launch, stencil, source, 0, NULL, &result->channels[0].leaves);
}

static vxs_status operate_by_stencil(const vxs_grid *grid, const operation *job, vxs_grid **result)
{
    VXSI_OWNED(vxs_grid) source = NULL;
    VXSI_TRY(vxsi_operator_source(grid, job->kind, &source));
    VXSI_TRY(vxsi_operator_result(source, job->kind, job->staggered, result));
    if (job->channels == 3) {
        return operate_on_vectors(source, job, *result);
    }
    return vxsi_is_surface(grid->desc) && vxsi_background_of(grid) > 0
               ? vxsi_operate_on_band(source, job->kind, &job->metric, *result)
               : operate_on_channels(source, job->kind, scalar_kernel_of(job), &job->metric,
                                     *result);
}

static vxs_status find_lengths(const vxs_grid *grid, vxs_grid **result)
{
    VXSI_TRY(vxsi_operator_result(grid, VXSI_MAGNITUDE, false, result));
    VXSI_TRY(vxsi_grid_create_leaves(*result));
    vxsi_magnitude_args args = {.background = vxsi_background_of(*result)};
    vxsi_launch launch = VXSI_LEAF_LAUNCH(magnitude, &args, grid->topology);
    for (uint32_t c = 0; c < 3; c++) {
        vxsi_reads(&launch, &args.channels[c], grid->channels[c].leaves);
    }
    vxsi_reads(&launch, &args.masks, grid->topology->masks);
    vxsi_writes(&launch, &args.result, (*result)->channels[0].leaves);
    return vxsi_run(&launch);
}

/* Nothing flows through a staggered grid's box, so its gradient's divergence is still the
 * Laplacian. */
static vxsi_margin margin_for(const vxs_grid *grid, const operation *job)
{
    if (job->channels == 3 && vxsi_is_staggered(grid->desc)) {
        return job->kind == VXSI_DIVERGENCE ? VXSI_NO_MARGIN : VXSI_MARGIN_NEAREST;
    }
    return job->kind == VXSI_LAPLACIAN || job->staggered ? VXSI_MARGIN_NEAREST : VXSI_MARGIN_LINEAR;
}

/* ITK writes such a NIfTI file with LPS components, and other programs with RAS ones. */
static void warn_of_unknown_axes(const vxs_grid *grid, const operation *job)
{
    const vxs_metadata_entry *axes = vxs_metadata_find(grid->desc->metadata, "dense_components");
    if ((job->kind == VXSI_DIVERGENCE || job->kind == VXSI_CURL) && axes &&
        strcmp(axes->value, "lps") == 0) {
        vxsi_warn(
            grid->topology->devices,
            "the file did not say whether the vectors of '%s' are RAS, as taken here, or LPS, as "
            "ITK writes them; the expression vec(-v.x, -v.y, v.z) turns those into RAS",
            grid->desc->name);
    }
}

static vxs_status operate(const vxs_grid *grid, operation job, const vxs_progress *progress,
                          vxs_grid **result)
{
    bool is_magnitude = job.kind == VXSI_MAGNITUDE;
    bool has_stencil = !is_magnitude || vxsi_is_staggered(grid->desc);
    VXSI_TRY(check_operand(grid, job.name, job.channels, is_magnitude ? NULL : &job.metric));
    VXSI_REQUIRE(job.kind != VXSI_GRADIENT || !job.staggered || metric_is_aligned(&job.metric),
                 "a staggered gradient needs voxels that are neither rotated nor sheared");
    warn_of_unknown_axes(grid, &job);
    vxsi_scan scan;
    VXSI_OWNED(vxs_grid) source = NULL;
    VXSI_OWNED(vxs_grid) computed = NULL;
    VXSI_TRY(vxsi_scan_of(grid, job.edge, &scan));
    VXSI_TRY(vxsi_as_floats(grid, job.name, &source));
    bool fills = scan.is_scan && has_stencil;
    VXSI_TRY(fills ? vxsi_scan_fill(&source, scan.box, margin_for(grid, &job), NULL) : VXS_OK);
    VXSI_TRY(has_stencil ? operate_by_stencil(source, &job, &computed)
                         : find_lengths(source, &computed));
    vxsi_grid_replace(&source, &(vxs_grid *){NULL});
    VXSI_TRY(fills ? vxsi_scan_settle(&computed, scan.box, true) : VXS_OK);
    VXSI_TRY(vxsi_progress_report(progress, 1));
    VXSI_MOVE(*result, computed);
    return VXS_OK;
}

vxs_status vxs_grid_gradient(const vxs_grid *grid, const vxs_gradient_options *options,
                             vxs_grid **result)
{
    VXSI_CLEAR_OUTPUT(result);
    VXSI_ENTER_GRID(grid);
    VXSI_START(vxs_gradient_options, ours, options);
    const operation job = {VXSI_GRADIENT, "the gradient", 1, ours.staggered, .edge = ours.edge};
    return operate(grid, job, &ours.progress, result);
}

static vxs_status operate_with(const vxs_grid *grid, operation job,
                               const vxs_operator_options *options, vxs_grid **result)
{
    VXSI_CLEAR_OUTPUT(result);
    VXSI_ENTER_GRID(grid);
    VXSI_START(vxs_operator_options, ours, options);
    job.edge = ours.edge;
    job.staggered = job.kind == VXSI_LAPLACIAN && grid->desc->grid_class == VXS_CLASS_STAGGERED;
    return operate(grid, job, &ours.progress, result);
}

vxs_status vxs_grid_divergence(const vxs_grid *grid, const vxs_operator_options *options,
                               vxs_grid **result)
{
    return operate_with(grid, (operation){VXSI_DIVERGENCE, "the divergence", .channels = 3},
                        options, result);
}

vxs_status vxs_grid_curl(const vxs_grid *grid, const vxs_operator_options *options,
                         vxs_grid **result)
{
    return operate_with(grid, (operation){VXSI_CURL, "the curl", .channels = 3}, options, result);
}

vxs_status vxs_grid_laplacian(const vxs_grid *grid, const vxs_operator_options *options,
                              vxs_grid **result)
{
    return operate_with(grid, (operation){VXSI_LAPLACIAN, "the Laplacian", .channels = 0}, options,
                        result);
}

vxs_status vxs_grid_mean_curvature(const vxs_grid *grid, const vxs_operator_options *options,
                                   vxs_grid **result)
{
    return operate_with(grid, (operation){VXSI_MEAN_CURVATURE, "the mean curvature", .channels = 1},
                        options, result);
}

vxs_status vxs_grid_magnitude(const vxs_grid *grid, const vxs_operator_options *options,
                              vxs_grid **result)
{
    return operate_with(grid, (operation){VXSI_MAGNITUDE, "the magnitude", .channels = 3}, options,
                        result);
}
