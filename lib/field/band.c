/* Trimming a narrow band, and reinitialising it by upwind steps towards |grad phi| = 1.
 *
 * Trimming only marks the leaves that it empties. Each leaves its sign to a tile when it is
 * dropped. Inactive values must always be plus or minus the background, and negative inside.
 *
 * Reinitialising wears sharp edges, so it can be weighted by how much each voxel has moved. A voxel
 * of weight 0 keeps its bits, unless the surface has come beside it while it holds nearly the
 * background: it must then enter the band, or the band would have a hole. */
#include "field/band.h"

#include "base/options.h"
#include "base/transform.h"
#include "field/band_kernels.h"
#include "grid/collapse.h"
#include "grid/remap.h"
#include "grid/stencil_pass.h"

double vxsi_voxel_of(const vxs_grid *grid)
{
    return vxsi_transform_shortest_side(grid->desc->transform);
}

vxs_status vxsi_require_signed_field(const vxs_grid *grid, const char *operation)
{
    const vxs_grid_desc *desc = grid->desc;
    VXSI_REQUIRE(vxsi_is_surface(desc), "%s needs a level set, with one channel", operation);
    VXSI_TRY(vxsi_require_float(grid, operation));
    VXSI_REQUIRE(vxsi_transform_is_orthogonal(desc->transform),
                 "%s needs voxels whose edges are at right angles; resample the grid first",
                 operation);
    VXSI_REQUIRE(vxsi_background_of(grid) > 0,
                 "%s needs a level set with a positive background, not %g; make one from the "
                 "iso-surface at 0 first",
                 operation, (double)vxsi_background_of(grid));
    return VXS_OK;
}

vxs_status vxsi_require_level_set(const vxs_grid *grid, const char *operation)
{
    VXSI_TRY(vxsi_require_signed_field(grid, operation));
    double band = vxsi_band_voxels(grid);
    VXSI_REQUIRE(band <= VXSI_MAX_BAND_VOXELS * 1.001,
                 "%s needs a band of at most %d voxels, but the background makes it %g; redistance "
                 "the grid to a narrower band, such as 3, first",
                 operation, VXSI_MAX_BAND_VOXELS, band);
    return VXS_OK;
}

vxs_status vxsi_require_cubic_level_set(const vxs_grid *grid, const char *operation)
{
    VXSI_TRY(vxsi_require_level_set(grid, operation));
    double sides[3];
    vxsi_transform_snapped_size(grid->desc->transform, sides);
    VXSI_REQUIRE(sides[0] == sides[1] && sides[1] == sides[2],
                 "%s needs cubic voxels, not %g x %g x %g; --resample voxel= makes them", operation,
                 sides[0], sides[1], sides[2]);
    return VXS_OK;
}

vxsi_band_units vxsi_band_units_of(const vxs_grid *grid)
{
    double sides[3];
    double voxel = vxsi_voxel_of(grid);
    vxsi_transform_snapped_size(grid->desc->transform, sides);
    vxsi_band_units units = {.voxel = (float)voxel,
                             .per_voxel = (float)(1 / voxel),
                             .background = vxsi_background_of(grid)};
    for (int axis = 0; axis < 3; axis++) {
        units.sides[axis] = (float)(sides[axis] / voxel);
        units.weights[axis] = (float)(voxel / sides[axis] * (voxel / sides[axis]));
    }
    return units;
}

vxs_status vxsi_length_in_voxels(const vxs_grid *grid, vxs_length length, const char *name,
                                 double *voxels)
{
    double along[3];
    vxs_transform_length(grid->desc->transform, length, along);
    *voxels =
        copysign(VXSI_MAX(fabs(along[0]), VXSI_MAX(fabs(along[1]), fabs(along[2]))), length.value);
    VXSI_REQUIRE(isfinite(*voxels), "%s must be a finite number", name);
    return VXS_OK;
}

vxs_status vxsi_band_trim_leaves(vxs_grid *grid, const vxs_array *candidates, vxs_array *masks,
                                 vxs_array **leaf_marks)
{
    const vxsi_topology *topology = grid->topology;
    vxsi_trim_band_args args = {.background = vxsi_background_of(grid),
                                .marks_hold = *leaf_marks != NULL};
    VXSI_TRY(*leaf_marks ? VXS_OK
                         : vxsi_array_create(topology->devices, topology->leaves, 1, leaf_marks));
    vxsi_launch launch = VXSI_LEAF_LAUNCH(trim_band, &args, topology);
    vxsi_writes(&launch, &args.leaves, grid->channels[0].leaves);
    vxsi_reads(&launch, &args.candidates, candidates);
    vxsi_writes(&launch, &args.masks, masks);
    vxsi_writes(&launch, &args.leaf_marks, *leaf_marks);
    return vxsi_run(&launch);
}

vxs_status vxsi_band_trim(vxs_grid *grid, bool all_voxels, vxs_array **leaf_marks)
{
    VXSI_OWNED(vxsi_topology) trimmed = NULL;
    VXSI_OWNED(vxs_array) marks = NULL;
    VXSI_TRY(vxsi_topology_with_new_masks(grid->topology, &trimmed));
    VXSI_TRY(vxsi_band_trim_leaves(grid, all_voxels ? NULL : grid->topology->masks, trimmed->masks,
                                   &marks));
    vxsi_array_replace(leaf_marks, &marks);
    vxsi_topology_release(grid->topology);
    VXSI_MOVE(grid->topology, trimmed);
    return VXS_OK;
}

vxs_status vxsi_band_copy(vxs_grid **grid)
{
    VXSI_OWNED(vxsi_topology) topology = NULL;
    VXSI_OWNED(vxs_grid) copy = NULL;
    VXSI_TRY(vxsi_topology_with_new_masks((*grid)->topology, &topology));
    VXSI_TRY(vxsi_remap_masks((*grid)->topology, topology, topology->masks));
    VXSI_TRY(vxsi_grid_remap(*grid, topology, &copy));
    vxsi_grid_replace(grid, &copy);
    return VXS_OK;
}

vxs_status vxsi_band_values_on(const vxs_grid *source, const vxs_grid *grid, vxs_array **leaves)
{
    VXSI_OWNED(vxs_grid) remapped = NULL;
    VXSI_TRY(vxsi_grid_remap(source, grid->topology, &remapped));
    *leaves = vxsi_array_retain(remapped->channels[0].leaves);
    return VXS_OK;
}

vxs_status vxsi_band_set_background(vxs_grid *grid, float background)
{
    vxs_grid_desc desc = *grid->desc;
    desc.background = &background;
    VXSI_OWNED(vxsi_desc) described = NULL;
    VXSI_TRY(vxsi_desc_create_changed(&desc, &described));
    vxsi_desc_release(grid->described);
    VXSI_MOVE(grid->described, described);
    grid->desc = &grid->described->desc;
    return vxsi_grid_create_tiles(grid, NULL);
}

vxs_status vxsi_band_drop_leaves(vxs_grid **grid, const vxs_array *leaf_marks)
{
    VXSI_OWNED(vxs_grid) collapsed = NULL;
    VXSI_TRY(vxsi_grid_collapse(*grid, leaf_marks, &collapsed));
    vxsi_grid_replace(grid, &collapsed);
    return VXS_OK;
}

vxs_status vxsi_band_prune(vxs_grid **grid, bool all_voxels)
{
    VXSI_OWNED(vxs_array) leaf_marks = NULL;
    VXSI_TRY(vxsi_band_trim(*grid, all_voxels, &leaf_marks));
    return vxsi_band_drop_leaves(grid, leaf_marks);
}

static vxs_status normalize(const vxs_grid *grid, float surface_limit, const vxs_array *masks,
                            vxs_scheme scheme, vxs_array **leaves)
{
    vxsi_normalize_args args = {.per_voxel = vxsi_band_units_of(grid).per_voxel,
                                .surface_limit = surface_limit};
    vxsi_launch launch = VXSI_VARIANT_LEAF_LAUNCH(
        scheme == VXS_SCHEME_UPWIND ? VXSI_KERNEL(normalize_upwind) : VXSI_KERNEL(normalize_weno),
        &args, grid->topology);
    return vxsi_stencil_pass(&launch, &args.stencil, grid, 0, masks, leaves);
}

static float surface_limit_of(const vxs_grid *grid)
{
    vxsi_band_units units = vxsi_band_units_of(grid);
    return vxsi_surface_limit(&units);
}

vxs_status vxsi_band_normalize(vxs_grid *grid, const vxs_array *masks, vxs_scheme scheme,
                               int passes)
{
    for (int pass = 0; pass < passes; pass++) {
        VXSI_OWNED(vxs_array) leaves = NULL;
        VXSI_TRY(normalize(grid, surface_limit_of(grid), masks, scheme, &leaves));
        vxsi_array_replace(&grid->channels[0].leaves, &leaves);
    }
    return VXS_OK;
}

vxs_status vxsi_band_normalize_weighted(vxs_grid *grid, const vxs_array *weights)
{
    vxsi_normalize_args args = {.per_voxel = vxsi_band_units_of(grid).per_voxel,
                                .surface_limit = surface_limit_of(grid)};
    vxsi_launch launch = VXSI_LEAF_LAUNCH(normalize_weighted, &args, grid->topology);
    vxsi_reads(&launch, &args.weights, weights);
    return vxsi_stencil_update(&launch, &args.stencil, grid, NULL);
}

vxs_status vxsi_band_hold_surface(vxs_grid *grid)
{
    vxsi_normalize_args args = {.surface_limit = surface_limit_of(grid)};
    vxsi_launch launch = VXSI_LEAF_LAUNCH(hold_surface, &args, grid->topology);
    return vxsi_stencil_update(&launch, &args.stencil, grid, NULL);
}

vxs_status vxsi_check_band_width(double voxels)
{
    VXSI_REQUIRE(voxels > 1 && voxels <= VXSI_MAX_BAND_VOXELS,
                 "the band must be more than 1 voxel and at most %d, not %g", VXSI_MAX_BAND_VOXELS,
                 voxels);
    return VXS_OK;
}

vxs_status vxsi_check_scheme(vxs_scheme scheme)
{
    VXSI_REQUIRE((unsigned)scheme <= VXS_SCHEME_WENO5, "unknown scheme");
    return VXS_OK;
}

vxs_status vxs_level_set_normalize(const vxs_grid *grid, const vxs_normalize_options *options,
                                   vxs_grid **result)
{
    VXSI_CLEAR_OUTPUT(result);
    VXSI_ENTER_GRID(grid);
    VXSI_START(vxs_normalize_options, ours, options);
    VXSI_TRY(vxsi_require_cubic_level_set(grid, "normalising"));
    VXSI_TRY(vxsi_check_scheme(ours.scheme));
    VXSI_OWNED(vxs_grid) normalized = NULL;
    VXSI_TRY(vxsi_grid_derive(grid, grid->topology, &normalized));
    normalized->channels[0].tiles = vxsi_array_retain(grid->channels[0].tiles);
    VXSI_TRY(normalize(grid, INFINITY, NULL, ours.scheme, &normalized->channels[0].leaves));
    VXSI_TRY(vxsi_progress_report(&ours.progress, 1));
    VXSI_MOVE(*result, normalized);
    return VXS_OK;
}
