/* Redistancing: making any field with the right signs a narrow band of distances. It puts leaves
 * around every change of sign, and leaves the measuring to field/distance. */
#include "field/redistance.h"

#include "base/options.h"
#include "device/collective.h"
#include "field/distance/distance.h"
#include "field/redistance_kernels.h"
#include "grid/remap.h"
#include "grid/slots.h"
#include "grid/voxels.h"

/* Lets a band of 3 voxels whose background was rounded, even to half, count as 3. */
static const double BAND_SLACK = 0.01;

vxs_status vxsi_activate_all(vxs_array *masks)
{
    vxsi_activate_all_args args = {0};
    vxsi_launch launch =
        VXSI_LAUNCH(activate_all, &args, masks->devices, vxsi_shares_times(&masks->shares, 8));
    vxsi_writes(&launch, &args.words, masks);
    return vxsi_run(&launch);
}

vxs_status vxsi_band_side(const vxs_grid *grid, vxsi_side side, vxs_array **masks)
{
    const vxsi_topology *topology = grid->topology;
    VXSI_TRY(vxsi_array_create(topology->devices, topology->leaves, sizeof(vxs_mask), masks));
    vxsi_find_side_args args = {.inside = side == VXSI_INSIDE};
    vxsi_launch launch = VXSI_LEAF_LAUNCH(find_side, &args, topology);
    vxsi_reads(&launch, &args.leaves, grid->channels[0].leaves);
    vxsi_writes(&launch, &args.masks, *masks);
    return vxsi_run(&launch);
}

vxs_status vxsi_band_flip(vxs_grid *grid, const vxs_array *masks)
{
    const vxsi_topology *topology = grid->topology;
    vxsi_flip_signs_args args = {0};
    vxsi_launch launch = VXSI_LEAF_LAUNCH(flip_signs, &args, topology);
    vxsi_writes(&launch, &args.leaves, grid->channels[0].leaves);
    vxsi_reads(&launch, &args.masks, masks);
    return vxsi_run(&launch);
}

vxs_status vxsi_band_clear_if_consumed(vxs_grid **grid)
{
    const vxsi_topology *topology = (*grid)->topology;
    bool has_inside_tiles = false;
    for (int level = 0; level < VXSI_LEVELS; level++) {
        has_inside_tiles |= !topology->is_blank[level] && !vxsi_stored_tile_count(topology);
    }
    if (has_inside_tiles) {
        return VXS_OK;
    }
    VXSI_OWNED(vxsi_reduction) reduction = NULL;
    VXSI_TRY(vxsi_reduction_begin(topology->devices, 0, 1, &reduction));
    vxsi_find_inside_args args = {0};
    vxsi_launch launch = VXSI_LEAF_LAUNCH(find_inside, &args, topology);
    vxsi_reduces(&launch, &args.totals, reduction);
    vxsi_reads(&launch, &args.leaves, (*grid)->channels[0].leaves);
    VXSI_TRY(vxsi_run(&launch));
    uint64_t has_inside = 0;
    VXSI_TRY(vxsi_reduction_end(reduction, &has_inside));
    if (has_inside || !vxsi_leaf_count(topology)) {
        return VXS_OK;
    }
    VXSI_OWNED(vxs_grid) empty = NULL;
    VXSI_TRY(vxsi_grid_rebuild(*grid, (vxsi_topology_spec){0}, &empty));
    vxsi_grid_replace(grid, &empty);
    return VXS_OK;
}

vxs_status vxsi_band_rebuild(vxs_grid **grid, float background)
{
    return vxsi_band_measure(grid, &(vxsi_distance_job){.background = background});
}

vxs_status vxsi_band_remeasure(vxs_grid **grid, float background)
{
    VXSI_TRY(vxsi_band_cover_sign_changes(grid));
    return vxsi_band_measure(
        grid, &(vxsi_distance_job){.background = background, .never_distances = true});
}

vxs_status vxsi_band_finish(vxs_grid **grid, float background)
{
    VXSI_TRY(background == vxsi_background_of(*grid) ? vxsi_band_prune(grid, false)
                                                     : vxsi_band_rebuild(grid, background));
    return vxsi_band_clear_if_consumed(grid);
}

static vxs_status mark_sign_changes(const vxsi_stage *stage, const void *context)
{
    const vxs_grid *grid = context;
    const vxsi_topology *topology = grid->topology;
    vxsi_mark_leaf_crossings_args faces = {0};
    vxsi_launch over_faces = VXSI_LAUNCH(mark_leaf_crossings, &faces, topology->devices,
                                         vxsi_shares_times(&topology->leaves, 6));
    vxsi_writes_marks(&over_faces, &faces.marks, stage);
    vxsi_reads(&over_faces, &faces.origins, topology->origins);
    vxsi_reads(&over_faces, &faces.neighbours, topology->neighbours);
    vxsi_reads(&over_faces, &faces.leaves, grid->channels[0].leaves);
    vxsi_reads(&over_faces, &faces.tiles, grid->channels[0].tiles);
    VXSI_TRY(vxsi_run(&over_faces));
    for (int level = 0; level < VXSI_LEVELS; level++) {
        vxsi_mark_tile_crossings_args tiles = {0};
        vxsi_launch over_slots =
            VXSI_LAUNCH(mark_tile_crossings, &tiles, topology->devices, (vxsi_shares){0});
        vxsi_writes_marks(&over_slots, &tiles.marks, stage);
        vxsi_reads_sign_changes(&over_slots, &tiles.slots, grid->topology, grid->channels[0].tiles,
                                level);
        VXSI_TRY(vxsi_run(&over_slots));
    }
    return VXS_OK;
}

vxs_status vxsi_mark_inside_tiles(const vxsi_stage *stage, const vxs_grid *grid, uint32_t mark)
{
    for (int level = stage->level; level < VXSI_LEVELS; level++) {
        if (grid->topology->is_blank[level] && vxsi_background_of(grid) >= 0) {
            continue;
        }
        vxsi_mark_inside_tiles_args args = {.mark = mark};
        vxsi_launch launch =
            VXSI_LAUNCH(mark_inside_tiles, &args, grid->topology->devices, (vxsi_shares){0});
        vxsi_writes_marks(&launch, &args.marks, stage);
        vxsi_reads_slots(&launch, &args.slots, grid->topology, grid->channels[0].tiles, level);
        VXSI_TRY(vxsi_run(&launch));
    }
    return VXS_OK;
}

static vxs_status mark_plain_tiles(const vxsi_stage *stage, const void *context)
{
    const vxs_grid *grid = context;
    VXSI_TRY(vxsi_mark_coords(stage, grid->topology->origins));
    return vxsi_mark_inside_tiles(stage, grid, VXSI_MARK_INSIDE);
}

/* Moves the grid onto a new topology in which every voxel of every leaf is active. */
static vxs_status restructure(vxs_grid **grid, vxsi_topology_spec spec)
{
    VXSI_OWNED(vxsi_topology) topology = NULL;
    VXSI_OWNED(vxs_grid) moved = NULL;
    spec.context = *grid;
    spec.similar = spec.sources[0];
    spec.value_bytes = sizeof(float);
    VXSI_TRY(vxsi_topology_build((*grid)->topology->devices, &spec, &topology));
    VXSI_TRY(vxsi_activate_all(topology->masks));
    VXSI_TRY(vxsi_grid_remap(*grid, topology, &moved));
    vxsi_grid_replace(grid, &moved);
    return VXS_OK;
}

vxs_status vxsi_band_cover_sign_changes(vxs_grid **grid)
{
    return restructure(grid, (vxsi_topology_spec){.mark = mark_sign_changes,
                                                  .sources = {(*grid)->topology},
                                                  .keep_leaves = true});
}

vxs_status vxsi_band_make_tiles_plain(vxs_grid **grid)
{
    return restructure(grid, (vxsi_topology_spec){.mark = mark_plain_tiles});
}

vxs_status vxsi_band_repair(vxs_grid **grid, float background)
{
    VXSI_TRY(vxsi_band_cover_sign_changes(grid));
    return vxsi_band_rebuild(grid, background);
}

vxs_status vxsi_band_prepare(const vxs_grid *grid, double voxels, vxs_grid **prepared)
{
    VXSI_REQUIRE(voxels <= VXSI_MAX_BAND_VOXELS,
                 "this needs a band of %g voxels, and the most is %d", voxels,
                 VXSI_MAX_BAND_VOXELS);
    bool wide_enough = vxsi_band_voxels(grid) >= voxels - BAND_SLACK;
    VXSI_TRY(vxsi_grid_unchanged(grid, prepared));
    if (wide_enough && !vxsi_stored_tile_count(grid->topology)) {
        return VXS_OK;
    }
    return vxsi_band_repair(prepared, wide_enough ? vxsi_background_of(grid)
                                                  : (float)(voxels * vxsi_voxel_of(grid)));
}

vxs_status vxs_level_set_redistance(const vxs_grid *grid, const vxs_redistance_options *options,
                                    vxs_grid **result)
{
    VXSI_CLEAR_OUTPUT(result);
    VXSI_ENTER_GRID(grid);
    VXSI_OPTIONS(vxs_redistance_options, ours, options);
    VXSI_TRY(vxsi_check_scheme(ours.scheme));
    VXSI_TRY(ours.band == 0 ? VXS_OK : vxsi_check_band_width(ours.band));
    /* A band that is about to be replaced may be as wide as it likes. */
    VXSI_TRY((ours.band == 0 ? vxsi_require_level_set : vxsi_require_signed_field)(grid,
                                                                                   "redistancing"));
    float background =
        ours.band == 0 ? vxsi_background_of(grid) : (float)(ours.band * vxsi_voxel_of(grid));
    VXSI_OWNED(vxs_grid) repaired = NULL;
    VXSI_TRY(vxsi_grid_unchanged(grid, &repaired));
    VXSI_TRY(vxsi_progress_report(&ours.progress, 0));
    VXSI_TRY(vxsi_band_cover_sign_changes(&repaired));
    VXSI_TRY(vxsi_band_measure(
        &repaired, &(vxsi_distance_job){.background = background,
                                        .never_distances = ours.scheme == VXS_SCHEME_UPWIND,
                                        .progress = &ours.progress,
                                        .progress_share = 1}));
    VXSI_MOVE(*result, repaired);
    return VXS_OK;
}
