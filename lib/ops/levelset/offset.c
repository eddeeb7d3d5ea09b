/* Offsets, and the shell, opening and closing that are made of them. An offset is the exact
 * distance to the surface less a constant, from field/distance. Behind the new surface, where parts
 * of it have collided, that is less than the true distance, so those values are then raised. */
#include "ops/levelset/offset.h"

#include "base/options.h"
#include "device/collective.h"
#include "field/distance/distance.h"
#include "field/distance/raise.h"
#include "field/redistance.h"
#include "grid/remap.h"
#include "ops/levelset/offset_kernels.h"

/* In voxels. In a thinner band, an error of the distances could leave a hole. */
static const double NARROWEST_BAND = 1.5;

typedef enum morphology { OFFSET, SHELL, OPEN, CLOSE } morphology;

static vxsi_distance_job offset_job(const vxs_grid *grid, double voxels,
                                    const vxs_progress *progress, double start, double share)
{
    float background =
        (float)fmax((double)vxsi_background_of(grid), NARROWEST_BAND * vxsi_voxel_of(grid));
    return (vxsi_distance_job){.background = background,
                               .offset = voxels,
                               .progress = progress,
                               .progress_start = start,
                               .progress_share = share};
}

/* Makes the band that an offset left one of distances, with the original's background. */
static vxs_status finish(const vxs_grid *original, bool shrank, vxs_grid **grid)
{
    VXSI_TRY(shrank ? vxsi_band_clear_if_consumed(grid) : VXS_OK);
    float background = vxsi_background_of(original);
    return background == vxsi_background_of(*grid)
               ? vxsi_band_raise(grid, shrank ? VXSI_OUTSIDE : VXSI_INSIDE, true)
               : vxsi_band_rebuild(grid, background);
}

static vxs_status offset(const vxs_grid *grid, vxsi_distance_job job, vxs_grid **result)
{
    VXSI_TRY(vxsi_band_prepare(grid, 0, result));
    if (job.offset == 0) {
        return vxsi_progress_report(job.progress, job.progress_start + job.progress_share);
    }
    VXSI_TRY(vxsi_band_measure(result, &job));
    return finish(grid, job.offset < 0, result);
}

vxs_status vxsi_offset(const vxs_grid *grid, double voxels, const vxs_progress *progress,
                       double share, vxs_grid **result)
{
    return offset(grid, offset_job(grid, voxels, progress, 0, share), result);
}

vxs_status vxsi_find_mask_range(const vxs_grid *mask, double range[2])
{
    VXSI_OWNED(vxsi_reduction) reduction = NULL;
    VXSI_TRY(vxsi_reduction_begin(mask->topology->devices, 0, 2, &reduction));
    const vxs_array *arrays[] = {mask->channels[0].leaves, mask->channels[0].tiles};
    for (size_t i = 0; i < VXSI_COUNT_OF(arrays); i++) {
        vxsi_bound_values_args args = {.run = (uint32_t)(arrays[i]->element_size / sizeof(float))};
        vxsi_launch launch = VXSI_ARRAY_LAUNCH(bound_values, &args, arrays[i]);
        vxsi_reduces(&launch, &args.totals, reduction);
        vxsi_reads(&launch, &args.values, arrays[i]);
        VXSI_TRY(vxsi_run(&launch));
    }
    uint64_t ordered[2];
    VXSI_TRY(vxsi_reduction_end(reduction, ordered));
    range[0] = vxsi_unordered(~ordered[0]);
    range[1] = vxsi_unordered(ordered[1]);
    VXSI_REQUIRE(isfinite(range[0]) && isfinite(range[1]), "the mask is NaN or infinite somewhere");
    return VXS_OK;
}

/* A varying offset leaves no distances, and may leave cliffs that cross the band. */
static vxs_status offset_by_mask(const vxs_grid *grid, double voxels,
                                 const vxs_offset_options *options, vxs_grid **result)
{
    vxsi_distance_job job = offset_job(grid, voxels, &options->progress, 0, 0.7);
    job.mask = options->mask;
    VXSI_TRY(vxsi_require_field(grid, job.mask, 1, "the mask"));
    VXSI_TRY(vxsi_find_mask_range(job.mask, job.mask_range));
    VXSI_TRY(vxsi_band_prepare(grid, 0, result));
    VXSI_TRY(vxsi_band_measure(result, &job));
    VXSI_TRY(vxsi_band_repair(result, vxsi_background_of(grid)));
    VXSI_TRY(vxsi_band_clear_if_consumed(result));
    return vxsi_progress_report(&options->progress, 1);
}

static vxs_status restore_unmoved(const vxs_grid *original, vxs_grid **grid)
{
    VXSI_OWNED(vxs_grid) remapped = NULL;
    VXSI_TRY(vxsi_grid_remap(original, (*grid)->topology, &remapped));
    vxsi_restore_unmoved_args args = {.per_voxel = vxsi_band_units_of(original).per_voxel};
    vxsi_launch launch = VXSI_LEAF_LAUNCH(restore_unmoved, &args, (*grid)->topology);
    vxsi_reads(&launch, &args.originals, remapped->channels[0].leaves);
    vxsi_writes(&launch, &args.leaves, (*grid)->channels[0].leaves);
    VXSI_TRY(vxsi_run(&launch));
    return vxsi_band_prune(grid, true);
}

/* The band between the two offsets has the usual width, so that creases can be found in it. */
vxs_status vxsi_offset_and_return(const vxs_grid *grid, double voxels, const vxs_progress *progress,
                                  vxs_grid **result)
{
    VXSI_OWNED(vxs_grid) original = NULL;
    VXSI_TRY(vxsi_band_prepare(grid, 0, &original));
    VXSI_TRY(vxsi_grid_unchanged(original, result));
    if (voxels == 0) {
        return vxsi_progress_report(progress, 1);
    }
    vxsi_distance_job there = offset_job(grid, voxels, progress, 0, 0.5);
    vxsi_distance_job back = offset_job(grid, -voxels, progress, 0.5, 0.5);
    there.background = (float)(VXSI_WORKING_BAND * vxsi_voxel_of(grid));
    VXSI_TRY(vxsi_band_measure(result, &there));
    VXSI_TRY(voxels < 0 ? vxsi_band_clear_if_consumed(result) : VXS_OK);
    VXSI_TRY(vxsi_band_measure(result, &back));
    VXSI_TRY(finish(grid, voxels > 0, result));
    return restore_unmoved(original, result);
}

static vxs_status shell(const vxs_grid *grid, double thickness, vxs_shell_side side,
                        const vxs_offset_options *options, vxs_grid **result)
{
    VXSI_REQUIRE((unsigned)side <= VXS_SHELL_BOTH, "unknown side");
    VXSI_REQUIRE(thickness > 0, "the thickness must be positive");
    double outward = side == VXS_SHELL_IN ? 0 : side == VXS_SHELL_OUT ? thickness : thickness / 2;
    VXSI_OWNED(vxs_grid) outer = NULL;
    VXSI_OWNED(vxs_grid) inner = NULL;
    VXSI_TRY(vxsi_offset(grid, outward, &options->progress, 0.5, &outer));
    VXSI_TRY(
        offset(grid, offset_job(grid, outward - thickness, &options->progress, 0.5, 0.5), &inner));
    VXSI_TRY(vxs_level_set_combine(outer, inner, VXS_CSG_DIFFERENCE, NULL, result));
    if (vxsi_leaf_count(grid->topology) && !vxsi_leaf_count(inner->topology)) {
        vxsi_warn(grid->topology->devices,
                  "a wall of %g voxels fills the whole solid, so nothing was hollowed", thickness);
    }
    return VXS_OK;
}

static vxs_status reshape(const vxs_grid *grid, morphology kind, vxs_length length,
                          vxs_shell_side side, const vxs_offset_options *options, vxs_grid **result)
{
    static const char *const names[] = {"an offset", "a shell", "opening", "closing"};
    static const char *const lengths[] = {"the distance", "the thickness", "the radius",
                                          "the radius"};
    VXSI_ENTER_GRID(grid);
    double voxels = 0;
    VXSI_REQUIRE(kind == OFFSET || !options->mask, "%s takes no mask", names[kind]);
    VXSI_TRY(vxsi_require_cubic_level_set(grid, names[kind]));
    VXSI_TRY(vxsi_length_in_voxels(grid, length, lengths[kind], &voxels));
    VXSI_OWNED(vxs_grid) shaped = NULL;
    if (kind == SHELL) {
        VXSI_TRY(shell(grid, voxels, side, options, &shaped));
    } else if (options->mask) {
        VXSI_TRY(offset_by_mask(grid, voxels, options, &shaped));
    } else if (kind == OFFSET) {
        VXSI_TRY(vxsi_offset(grid, voxels, &options->progress, 1, &shaped));
    } else {
        VXSI_REQUIRE(voxels >= 0, "the radius must not be negative");
        voxels = kind == OPEN ? -voxels : voxels;
        VXSI_TRY(vxsi_offset_and_return(grid, voxels, &options->progress, &shaped));
    }
    if (voxels < 0 && vxsi_leaf_count(grid->topology) && !vxsi_leaf_count(shaped->topology)) {
        vxsi_warn(grid->topology->devices,
                  "%s of %g voxels consumed the whole object, and left an empty grid", names[kind],
                  kind == OFFSET ? voxels : -voxels);
    }
    if (kind == SHELL && voxels < sqrt(3)) {
        vxsi_warn(
            grid->topology->devices,
            "a wall of %g voxels can pass between them, and may have holes; use smaller voxels",
            voxels);
    }
    VXSI_MOVE(*result, shaped);
    return VXS_OK;
}

static vxs_status reshape_solid(const vxs_grid *grid, morphology kind, vxs_length length,
                                const vxs_offset_options *options, vxs_grid **result)
{
    VXSI_CLEAR_OUTPUT(result);
    VXSI_OPTIONS(vxs_offset_options, ours, options);
    return reshape(grid, kind, length, VXS_SHELL_IN, &ours, result);
}

vxs_status vxs_level_set_offset(const vxs_grid *grid, vxs_length distance,
                                const vxs_offset_options *options, vxs_grid **result)
{
    return reshape_solid(grid, OFFSET, distance, options, result);
}

vxs_status vxs_level_set_shell(const vxs_grid *grid, vxs_length thickness,
                               const vxs_shell_options *options, vxs_grid **result)
{
    VXSI_CLEAR_OUTPUT(result);
    VXSI_OPTIONS(vxs_shell_options, ours, options);
    return reshape(grid, SHELL, thickness, ours.side,
                   &(vxs_offset_options){.progress = ours.progress}, result);
}

vxs_status vxs_level_set_open(const vxs_grid *grid, vxs_length radius,
                              const vxs_offset_options *options, vxs_grid **result)
{
    return reshape_solid(grid, OPEN, radius, options, result);
}

vxs_status vxs_level_set_close(const vxs_grid *grid, vxs_length radius,
                               const vxs_offset_options *options, vxs_grid **result)
{
    return reshape_solid(grid, CLOSE, radius, options, result);
}
