/* Tells parts from cavities. A shell's volume says which way it was given, and each is first turned
 * outward. Rays from points all over it then count the solids around it. It is a cavity if it lies
 * wholly within one that was given looking the other way, and otherwise a part. A sheet that lies
 * wholly within a solid is dropped. */
#include "device/collective.h"
#include "ops/trimesh/nest_kernels.h"
#include "ops/trimesh/repair.h"

static vxsi_launch *declared(vxsi_launch *launch, const vxsi_repair *work)
{
    vxsi_nest_args *args = launch->args;
    vxsi_uses_repair(launch, &args->mesh, work);
    if (work->bvh) {
        vxsi_reads_bvh(launch, &args->bvh, work->bvh);
    }
    return launch;
}

/* One of the kernels that share their arguments, over an array's elements. */
#define LAUNCH(name, array) declared(&(vxsi_launch)VXSI_ARRAY_LAUNCH(name, &args, array), work)

static vxs_status reduce(vxsi_launch *launch, uint32_t sums, uint32_t maxima, uint64_t *totals)
{
    VXSI_OWNED(vxsi_reduction) reduction = NULL;
    VXSI_TRY(vxsi_reduction_begin(launch->devices, sums, maxima, &reduction));
    vxsi_nest_args *args = launch->args;
    vxsi_reduces(launch, &args->totals, reduction);
    VXSI_TRY(vxsi_run(launch));
    args->totals = (vxsi_totals){0};
    return vxsi_reduction_end(reduction, totals);
}

static vxs_status turn_cavities(vxsi_repair *work, vxsi_nest_args args, vxsi_repaired *result)
{
    uint64_t sums[4];
    bool looks_within = args.finds_cavities || (args.opens_cavities && args.survey[VXSI_SHEETS]);
    VXSI_TRY(looks_within ? vxsi_run(LAUNCH(find_emerging, work->turned)) : VXS_OK);
    VXSI_TRY(reduce(LAUNCH(turn_inward, work->shells.groups), 4, 0, sums));
    result->cavities = sums[2];
    result->parts -= sums[2] + sums[3];
    work->cavity_depths = sums[0];
    result->is_signed = sums[0] > 1 && !sums[1];
    return vxsi_apply_to_groups(work, &work->shells);
}

static vxs_status turn_faces(const vxsi_repair *work)
{
    vxsi_turn_faces_args args = {0};
    vxsi_launch launch = VXSI_ARRAY_LAUNCH(turn_faces, &args, work->turned);
    vxsi_reads(&launch, &args.turned, work->turned);
    vxsi_writes(&launch, &args.corners, work->connected->corners);
    return vxsi_run(&launch);
}

vxs_status vxsi_nest_shells(vxsi_repair *work, vxs_fill fill, vxsi_repaired *result)
{
    vxsi_nest_args args = {.diagonal = 2 * (1U << work->morton.bits) / work->morton.scale,
                           .shell_count = vxsi_array_count(work->shells.groups),
                           .finds_cavities = fill == VXS_FILL_SOLID,
                           .opens_cavities = fill != VXS_FILL_WINDING};
    VXSI_TRY(
        reduce(LAUNCH(survey_shells, work->shells.groups), VXSI_OUTWARD_VOLUME, 2, args.survey));
    work->has_holes = args.survey[VXSI_OPEN_SOLIDS] > 0;
    result->parts = args.shell_count;
    result->is_all_sheets = args.survey[VXSI_SHEETS] == args.shell_count;
    if (args.survey[VXSI_INWARD_VOLUME] || work->turned_faces || args.survey[VXSI_SHEETS]) {
        VXSI_TRY(vxsi_run(LAUNCH(turn_outward, work->shells.groups)));
        VXSI_TRY(vxsi_apply_to_groups(work, &work->shells));
        VXSI_TRY(reduce(LAUNCH(count_misoriented, work->turned), 1, 0, &result->misoriented));
        VXSI_TRY(args.shell_count > 1 ? turn_cavities(work, args, result) : VXS_OK);
    }
    return work->turned_faces ? turn_faces(work) : VXS_OK;
}

vxs_status vxsi_repeat_cavities(vxsi_repair *work, vxs_array **faces)
{
    vxsi_nest_args args = {0};
    return vxsi_run_expanding(LAUNCH(repeat_cavities, work->turned), &args.faces,
                              sizeof(vxsi_corner_triple), faces);
}
