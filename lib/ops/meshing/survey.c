/* Finding the surface, and putting all of it in leaves. */
#include "device/collective.h"
#include "grid/builder.h"
#include "grid/carry.h"
#include "grid/slots.h"
#include "kernel/meshing/sides.h"
#include "ops/meshing/contouring.h"

static vxs_status find_sides(vxsi_contouring *work)
{
    const vxsi_topology *topology = work->grid->topology;
    vxsi_channel values = work->grid->channels[0];
    VXSI_OWNED(vxs_array) of_leaves = NULL;
    VXSI_OWNED(vxs_array) of_tiles = NULL;
    VXSI_TRY(vxsi_array_create(topology->devices, topology->leaves, sizeof(vxs_mask), &of_leaves));
    VXSI_TRY(vxsi_array_create(topology->devices, values.tiles->shares, sizeof(float), &of_tiles));

    vxsi_side_leaves_args leaves = {.threshold = work->threshold};
    vxsi_launch over_leaves = VXSI_LEAF_LAUNCH(side_leaves, &leaves, topology);
    vxsi_reads(&over_leaves, &leaves.values, values.leaves);
    vxsi_writes(&over_leaves, &leaves.sides, of_leaves);
    VXSI_TRY(vxsi_run(&over_leaves));

    vxsi_side_tiles_args tiles = {.threshold = work->threshold};
    vxsi_launch over_tiles = VXSI_LAUNCH(side_tiles, &tiles, topology->devices, of_tiles->shares);
    vxsi_reads(&over_tiles, &tiles.values, values.tiles);
    vxsi_writes(&over_tiles, &tiles.sides, of_tiles);
    VXSI_TRY(vxsi_run(&over_tiles));

    vxsi_array_replace(&work->sides.leaves, &of_leaves);
    vxsi_array_replace(&work->sides.tiles, &of_tiles);
    return VXS_OK;
}

static vxs_status run_into(vxsi_launch *launch, vxsi_cut_cells *member, const vxsi_stage *stage,
                           vxsi_reduction *survey)
{
    if (stage) {
        vxsi_writes_marks(launch, &member->marks, stage);
    } else {
        vxsi_reduces(launch, &member->survey, survey);
    }
    return vxsi_run(launch);
}

/* Marks the tiles' cells that own cut cubes or, without a stage, tells the survey of them. */
static vxs_status find_cut_tiles(const vxsi_contouring *work, const vxsi_stage *stage,
                                 vxsi_reduction *survey)
{
    vxsi_topology *topology = work->grid->topology;
    vxsi_find_cut_rims_args rims = {0};
    vxsi_launch over_leaves = VXSI_LEAF_LAUNCH(find_cut_rims, &rims, topology);
    vxsi_reads_contour(&over_leaves, &rims.contour, work, 0);
    VXSI_TRY(run_into(&over_leaves, &rims.cells, stage, survey));

    const vxs_grid sides = {.topology = topology, .channels = {work->sides}};
    for (int level = 0; level < VXS_LEVELS; level++) {
        vxsi_find_cut_seams_args seams = {0};
        vxsi_launch over_slots =
            VXSI_LAUNCH(find_cut_seams, &seams, topology->devices, (vxsi_shares){{0}});
        vxsi_reads_slots(&over_slots, &seams.slots, &sides, level);
        VXSI_TRY(run_into(&over_slots, &seams.cells, stage, survey));
    }
    return VXS_OK;
}

static vxs_status mark_cut_tiles(const vxsi_stage *stage, const void *context)
{
    return find_cut_tiles(context, stage, NULL);
}

/* The new grid's masks are undefined, since only values count here. */
static vxs_status split_cut_tiles(vxsi_contouring *work)
{
    vxsi_blueprint blueprint = {.mark = mark_cut_tiles,
                                .context = work,
                                .sources = {work->grid->topology},
                                .keep_leaves = true,
                                .value_bytes = sizeof(float)};
    VXSI_OWNED(vxsi_topology) topology = NULL;
    VXSI_OWNED(vxs_grid) split = NULL;
    VXSI_TRY(vxsi_topology_build(work->grid->topology->devices, &blueprint, &topology));
    VXSI_TRY(vxsi_grid_carry(work->grid, topology, &split));
    vxsi_grid_replace(&work->grid, &split);
    return VXS_OK;
}

static vxs_status survey(vxsi_contouring *work, bool tiles_too, uint64_t found[VXSI_SURVEY_WORDS])
{
    const vxsi_topology *topology = work->grid->topology;
    VXSI_OWNED(vxsi_reduction) reduction = NULL;
    VXSI_TRY(find_sides(work));
    VXSI_TRY(vxsi_reduction_begin(topology->devices, 0, VXSI_SURVEY_WORDS, &reduction));
    VXSI_TRY(tiles_too ? find_cut_tiles(work, NULL, reduction) : VXS_OK);
    vxsi_bound_cut_cubes_args args = {0};
    vxsi_launch launch = VXSI_LEAF_LAUNCH(bound_cut_cubes, &args, topology);
    vxsi_reads_contour(&launch, &args.contour, work, 0);
    vxsi_reduces(&launch, &args.survey, reduction);
    VXSI_TRY(vxsi_run(&launch));
    return vxsi_reduction_end(reduction, found);
}

vxs_status vxsi_contour_survey(vxsi_contouring *work, vxsi_bounds *voxels)
{
    uint64_t found[VXSI_SURVEY_WORDS];
    VXSI_TRY(survey(work, true, found));
    if (found[VXSI_SURVEY_TILE_CUT]) {
        VXSI_TRY(split_cut_tiles(work));
        VXSI_TRY(survey(work, false, found));
    }
    *voxels = (vxsi_bounds){0};
    for (int axis = 0; axis < 3 && found[VXSI_SURVEY_GREATEST]; axis++) {
        voxels->min[axis] = (double)((int64_t)~found[VXSI_SURVEY_LEAST + axis] - VXSI_SURVEY_BIAS);
        voxels->max[axis] =
            (double)((int64_t)found[VXSI_SURVEY_GREATEST + axis] - VXSI_SURVEY_BIAS);
    }
    return VXS_OK;
}
