/* Finding the surface, and putting all of it in leaves. */
#include "field/sides.h"
#include "grid/remap.h"
#include "ops/meshing/contouring.h"
#include "ops/meshing/survey_kernels.h"

static vxs_status mark_cut_tiles(const vxsi_stage *stage, const void *context)
{
    const vxsi_contouring *work = context;
    return vxsi_find_cut_tiles(work->grid->topology, work->sides, stage, NULL);
}

/* The new grid's masks are undefined, since only values count here. */
static vxs_status split_cut_tiles(vxsi_contouring *work)
{
    vxsi_topology_spec spec = {.mark = mark_cut_tiles,
                               .context = work,
                               .sources = {work->grid->topology},
                               .keep_leaves = true,
                               .value_bytes = sizeof(float)};
    VXSI_OWNED(vxsi_topology) topology = NULL;
    VXSI_OWNED(vxs_grid) split = NULL;
    VXSI_TRY(vxsi_topology_build(work->grid->topology->devices, &spec, &topology));
    VXSI_TRY(vxsi_grid_remap(work->grid, topology, &split));
    vxsi_grid_replace(&work->grid, &split);
    return VXS_OK;
}

static vxs_status survey(vxsi_contouring *work, bool tiles_too, uint64_t found[VXSI_SURVEY_WORDS])
{
    const vxsi_topology *topology = work->grid->topology;
    VXSI_OWNED(vxsi_reduction) reduction = NULL;
    VXSI_TRY(vxsi_threshold_sides(work->grid, work->threshold, &work->sides));
    VXSI_TRY(vxsi_reduction_begin(topology->devices, 0, VXSI_SURVEY_WORDS, &reduction));
    VXSI_TRY(tiles_too ? vxsi_find_cut_tiles(work->grid->topology, work->sides, NULL, reduction)
                       : VXS_OK);
    vxsi_bound_cut_cubes_args args = {0};
    vxsi_launch launch = VXSI_LEAF_LAUNCH(bound_cut_cubes, &args, topology);
    vxsi_reads_sides(&launch, &args.view, work->grid->topology, work->sides);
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
