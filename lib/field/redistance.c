/* Redistancing: rebuilding a signed distance field from any field with the right signs.
 *
 * Voxels beside a change of sign, and those diagonally off a sharp edge, are seeded with value over
 * slope, which must leave the surface where it is. Jacobi passes of a second-order upwind eikonal
 * solver then extend the seeds across the band, at about root 3 passes a voxel. The public call
 * first puts leaves around any change of sign that has none, and ends with HJ-WENO5
 * reinitialisation; under the upwind scheme it is first order throughout. */
#include "field/redistance.h"

#include "base/options.h"
#include "field/grow.h"
#include "field/redistance_kernels.h"
#include "grid/remap.h"
#include "grid/slots.h"
#include "grid/stencil_pass.h"
#include "grid/voxels.h"

enum { WENO_PASSES = 4 };

/* Lets a band of 3 voxels whose background was rounded, even to half, count as 3. */
static const double BAND_SLACK = 0.01;

static vxs_status seed(vxs_grid **grid, float background)
{
    vxsi_seed_distance_args args = {.units = vxsi_band_units_of(*grid)};
    args.units.background = background;
    VXSI_OWNED(vxs_grid) seeded = NULL;
    VXSI_TRY(vxsi_grid_derive(*grid, (*grid)->topology, &seeded));
    seeded->channels[0].tiles = vxsi_array_retain((*grid)->channels[0].tiles);
    vxsi_launch launch = VXSI_LEAF_LAUNCH(seed_distance, &args, seeded->topology);
    VXSI_TRY(
        vxsi_stencil_pass(&launch, &args.stencil, *grid, 0, NULL, &seeded->channels[0].leaves));
    vxsi_grid_replace(grid, &seeded);
    return VXS_OK;
}

vxs_status vxsi_band_seed(vxs_grid **grid, float background)
{
    VXSI_TRY(seed(grid, background));
    return background == vxsi_background_of(*grid) ? VXS_OK
                                                   : vxsi_band_set_background(*grid, background);
}

vxs_status vxsi_band_keep_side(const vxs_grid *grid, vxsi_side side, vxs_array *masks)
{
    vxsi_keep_side_args args = {.inside = side == VXSI_INSIDE};
    vxsi_launch launch = VXSI_LEAF_LAUNCH(keep_side, &args, grid->topology);
    vxsi_reads(&launch, &args.leaves, grid->channels[0].leaves);
    vxsi_writes(&launch, &args.masks, masks);
    return vxsi_run(&launch);
}

static vxs_status activate_all(vxs_array *masks)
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
    VXSI_TRY(activate_all(*masks));
    return vxsi_band_keep_side(grid, side, *masks);
}

vxs_status vxsi_eikonal_pass(vxs_grid *grid, const vxs_array *masks, bool first_order)
{
    vxsi_extend_distance_args args = {.units = vxsi_band_units_of(grid),
                                      .first_order = first_order};
    vxsi_launch launch = VXSI_LEAF_LAUNCH(extend_distance, &args, grid->topology);
    return vxsi_stencil_update(&launch, &args.stencil, grid, masks);
}

vxs_status vxsi_band_extend(vxs_grid **grid, vxsi_extension extension)
{
    vxsi_band_units units = vxsi_band_units_of(*grid);
    int32_t radius[3];
    for (int axis = 0; axis < 3; axis++) {
        radius[axis] =
            (int32_t)VXSI_MAX(ceil(extension.voxels / (double)units.sides[axis] - BAND_SLACK), 1);
    }
    VXSI_OWNED(vxs_array) leaf_marks = NULL;
    VXSI_OWNED(vxs_array) added = NULL;
    VXSI_TRY(vxsi_band_trim(*grid, (vxsi_trimming){.shift = extension.shift}, &leaf_marks));
    VXSI_OWNED(vxsi_topology) known = vxsi_topology_retain((*grid)->topology);
    VXSI_TRY(vxsi_band_grow(grid, (vxsi_growth){{radius[0], radius[1], radius[2]}, 3, false},
                            leaf_marks));
    VXSI_TRY(vxsi_grown_voxels(known, (*grid)->topology, &added));
    VXSI_TRY(extension.side == VXSI_BOTH_SIDES ? VXS_OK
                                               : vxsi_band_keep_side(*grid, extension.side, added));
    /* Each pass reaches one step further along an axis, and a diagonal takes three for root 3. */
    for (int pass = (int)ceil(extension.voxels * sqrt(3)) + 1 + extension.extra_passes; pass > 0;
         pass--) {
        VXSI_TRY(vxsi_eikonal_pass(*grid, added, extension.first_order));
    }
    return vxsi_band_normalize(*grid, added, VXS_SCHEME_WENO5, extension.weno_passes);
}

vxs_status vxsi_band_rebuild(vxs_grid **grid, float background)
{
    VXSI_TRY(vxsi_band_seed(grid, background));
    VXSI_TRY(vxsi_band_extend(grid, (vxsi_extension){.voxels = vxsi_band_voxels(*grid)}));
    return vxsi_band_prune(grid, false);
}

vxs_status vxsi_band_finish(vxs_grid **grid, float background)
{
    return background == vxsi_background_of(*grid) ? vxsi_band_prune(grid, false)
                                                   : vxsi_band_rebuild(grid, background);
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
            VXSI_LAUNCH(mark_tile_crossings, &tiles, topology->devices, (vxsi_shares){{0}});
        vxsi_writes_marks(&over_slots, &tiles.marks, stage);
        vxsi_reads_slots(&over_slots, &tiles.slots, grid->topology, grid->channels[0].tiles, level);
        VXSI_TRY(vxsi_run(&over_slots));
    }
    return VXS_OK;
}

vxs_status vxsi_mark_inside_tiles(const vxsi_stage *stage, const vxs_grid *grid, uint32_t mark)
{
    for (int level = stage->level; level < VXSI_LEVELS; level++) {
        vxsi_mark_inside_tiles_args args = {.mark = mark};
        vxsi_launch launch =
            VXSI_LAUNCH(mark_inside_tiles, &args, grid->topology->devices, (vxsi_shares){{0}});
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
    spec.value_bytes = sizeof(float);
    VXSI_TRY(vxsi_topology_build((*grid)->topology->devices, &spec, &topology));
    VXSI_TRY(activate_all(topology->masks));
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

static vxs_status repair(vxs_grid **grid, float background, vxsi_extension extension,
                         const vxs_progress *progress)
{
    VXSI_TRY(vxsi_progress_report(progress, 0));
    VXSI_TRY(vxsi_band_cover_sign_changes(grid));
    /* WENO looks ahead as well as behind, so it gets a voxel more than it has to keep. */
    float working = extension.weno_passes ? background + (float)vxsi_voxel_of(*grid) : background;
    VXSI_TRY(seed(grid, working));
    VXSI_TRY(vxsi_progress_report(progress, 0.25));
    if (vxsi_stored_tile_count((*grid)->topology)) {
        VXSI_TRY(vxsi_band_make_tiles_plain(grid));
    }
    VXSI_TRY(vxsi_band_set_background(*grid, working));
    extension.voxels = vxsi_band_voxels(*grid);
    VXSI_TRY(vxsi_band_extend(grid, extension));
    VXSI_TRY(extension.weno_passes ? vxsi_band_set_background(*grid, background) : VXS_OK);
    VXSI_TRY(vxsi_band_prune(grid, false));
    return vxsi_progress_report(progress, 1);
}

vxs_status vxsi_band_repair(vxs_grid **grid, float background)
{
    return repair(grid, background, (vxsi_extension){0}, NULL);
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
    vxs_redistance_options ours;
    VXSI_TRY(VXSI_STRUCT_IN(ours, options));
    VXSI_TRY(vxsi_check_scheme(ours.scheme));
    VXSI_TRY(ours.band == 0 ? VXS_OK : vxsi_check_band_width(ours.band));
    /* A band that is about to be replaced may be as wide as it likes. */
    VXSI_TRY((ours.band == 0 ? vxsi_require_level_set : vxsi_require_signed_field)(grid,
                                                                                   "redistancing"));
    float background =
        ours.band == 0 ? vxsi_background_of(grid) : (float)(ours.band * vxsi_voxel_of(grid));
    vxsi_band_units units = vxsi_band_units_of(grid);
    bool roomy = background * units.per_voxel > 1.001F; /* seeds then fit in it unclamped */
    bool cubic = units.sides[0] == 1 && units.sides[1] == 1 && units.sides[2] == 1;
    vxsi_extension extension = {
        .first_order = ours.scheme == VXS_SCHEME_UPWIND,
        .weno_passes = ours.scheme != VXS_SCHEME_UPWIND && cubic && roomy ? WENO_PASSES : 0};

    VXSI_OWNED(vxs_grid) repaired = NULL;
    VXSI_TRY(vxsi_grid_unchanged(grid, &repaired));
    VXSI_TRY(repair(&repaired, background, extension, &ours.progress));
    VXSI_MOVE(*result, repaired);
    return VXS_OK;
}
