/* Launches the kernels of an operator on a level set; band_kernels.h has the method. */
#include "ops/operators/band.h"

#include "base/vector.h"
#include "grid/stencil_pass.h"
#include "ops/operators/band_kernels.h"

/* A file of halves may round the clamped values, and not the background. */
static const float CLAMP_TOLERANCE = 1.0F / 2048;

static vxsi_band_space space_of(const vxs_grid *grid, const vxsi_metric *metric)
{
    float background = vxsi_background_of(grid);
    vxsi_band_space space = {
        .scale = metric->unit, .background = background, .tolerance = background * CLAMP_TOLERANCE};
    double sides[3];
    double rows[3][3];
    vxs_transform_voxel_size(grid->desc->transform, sides);
    for (int a = 0; a < 3; a++) {
        space.sides[a] = (float)(sides[a] * (double)space.scale);
        for (int world = 0; world < 3; world++) {
            rows[a][world] = 2 * (double)metric->first[a][world] * (double)metric->per_unit;
        }
    }
    for (int i = 0; i < 9; i++) {
        space.inverse[i / 3][i % 3] =
            (float)vxsi_dot(vxsi_load3(rows[i / 3]), vxsi_load3(rows[i % 3]));
    }
    double volume =
        vxsi_dot(vxsi_load3(rows[0]), vxsi_cross(vxsi_load3(rows[1]), vxsi_load3(rows[2])));
    space.determinant = (float)(volume * volume);
    return space;
}

typedef VXSI_VARIANT(vxsi_band_operator_args) band_kernel;

typedef struct passes {
    band_kernel core, edge;
} passes;

static passes passes_for(vxsi_operator kind, const vxsi_metric *metric, bool staggered)
{
    if (kind == VXSI_GRADIENT) {
        return staggered ? (passes){VXSI_KERNEL(core_staggered_gradient),
                                    VXSI_KERNEL(edge_staggered_gradient)}
                         : (passes){VXSI_KERNEL(core_gradient), VXSI_KERNEL(edge_gradient)};
    }
    if (kind == VXSI_LAPLACIAN) {
        return (passes){metric->is_sheared ? VXSI_KERNEL(core_sheared_laplacian)
                                           : VXSI_KERNEL(core_laplacian),
                        VXSI_KERNEL(edge_laplacian)};
    }
    return (passes){VXSI_KERNEL(core_mean_curvature), VXSI_KERNEL(edge_mean_curvature)};
}

/* Gives the result its leaves. core is NULL in the first pass. */
static vxs_status run_pass(band_kernel kernel, const vxs_grid *source, const vxsi_metric *metric,
                           const vxs_grid *core, vxs_grid *result)
{
    vxsi_band_operator_args args = {
        .stencil.fills_rest = true, .metric = *metric, .space = space_of(source, metric)};
    vxsi_launch launch = VXSI_VARIANT_LEAF_LAUNCH(kernel, &args, source->topology);
    for (uint32_t c = 0; core && c < core->desc->channels; c++) {
        vxsi_reads(&launch, &args.core[c], core->channels[c].leaves);
    }
    VXSI_TRY(result->desc->channels == 3
                 ? vxsi_stencil_writes_vector(&launch, &args.stencil, result)
                 : VXS_OK);
    return vxsi_stencil_pass(&launch, &args.stencil, source, 0, NULL, &result->channels[0].leaves);
}

vxs_status vxsi_operate_on_band(const vxs_grid *source, vxsi_operator kind,
                                const vxsi_metric *metric, vxs_grid *result)
{
    passes kernels = passes_for(kind, metric, vxsi_is_staggered(result->desc));
    VXSI_OWNED(vxs_grid) core = NULL;
    VXSI_TRY(vxsi_grid_create(source->topology, result->described, &core));
    VXSI_TRY(run_pass(kernels.core, source, metric, NULL, core));
    return run_pass(kernels.edge, source, metric, core, result);
}
