/* Decides which way faces look. A patch's faces agree with each other by their edges. Where a shell
 * has several patches and they do not close, each takes its direction from random lines through it:
 * outside is the side on which a line escapes, or crosses the shell an even number of times. A
 * shell's volume then says which way it was given. It is a cavity if it lies wholly within a solid
 * that was given looking the other way, and otherwise a part.
 *
 * Random numbers depend on a face's number alone, and votes are integers. */
#include "device/collective.h"
#include "ops/trimesh/orient_kernels.h"
#include "ops/trimesh/repair.h"

static vxs_status run(vxsi_launch *launch, const vxsi_repair *work)
{
    vxsi_orient_args *args = launch->args;
    vxsi_uses_repair(launch, &args->mesh, work);
    if (work->bvh) {
        vxsi_reads_bvh(launch, &args->bvh, work->bvh);
    }
    return vxsi_run(launch);
}

/* Runs one of the kernels that share their arguments, over an array's elements. */
#define RUN(name, array) run(&(vxsi_launch)VXSI_ARRAY_LAUNCH(name, &args, array), work)

vxs_status vxsi_follow_majority(vxsi_repair *work)
{
    vxsi_orient_args args = {0};
    VXSI_TRY(RUN(follow_majority, work->patches.groups));
    return vxsi_apply_to_groups(work, &work->patches);
}

vxs_status vxsi_vote_on_patches(vxsi_repair *work)
{
    vxsi_orient_args args = {0};
    VXSI_TRY(RUN(cast_votes, work->turned));
    VXSI_TRY(RUN(count_votes, work->patches.groups));
    return vxsi_apply_to_groups(work, &work->patches);
}

static vxs_status run_reducing(vxsi_launch *launch, const vxsi_repair *work, uint32_t sums,
                               uint32_t maxima, uint64_t *totals)
{
    VXSI_OWNED(vxsi_reduction) reduction = NULL;
    VXSI_TRY(vxsi_reduction_begin(work->connected->devices, sums, maxima, &reduction));
    vxsi_reduces(launch, &((vxsi_orient_args *)launch->args)->totals, reduction);
    VXSI_TRY(run(launch, work));
    return vxsi_reduction_end(reduction, totals);
}

static vxs_status find_emerging(const vxsi_repair *work, vxsi_orient_args args)
{
    vxsi_launch survey = VXSI_ARRAY_LAUNCH(survey_containers, &args, work->shells.groups);
    VXSI_TRY(run_reducing(&survey, work, 0, VXSI_CONTAINER_KINDS, args.containers));
    return RUN(find_emerging, work->turned);
}

static vxs_status turn_cavities(vxsi_repair *work, vxsi_orient_args args)
{
    VXSI_TRY(args.finds_cavities ? find_emerging(work, args) : VXS_OK);
    VXSI_TRY(RUN(turn_inward, work->shells.groups));
    return vxsi_apply_to_groups(work, &work->shells);
}

vxs_status vxsi_orient_shells(vxsi_repair *work, vxs_fill fill, uint64_t *misoriented)
{
    bool has_several = vxsi_array_count(work->shells.groups) > 1;
    vxsi_orient_args args = {.diagonal = 2 * (1U << work->morton.bits) / work->morton.scale,
                             .finds_cavities = fill == VXS_FILL_SOLID,
                             .opens_cavities = fill != VXS_FILL_WINDING};
    uint64_t sums[2] = {0, 0};
    vxsi_launch summing = VXSI_ARRAY_LAUNCH(sum_volumes, &args, work->shells.groups);
    VXSI_TRY(has_several ? run_reducing(&summing, work, 2, 0, sums) : VXS_OK);
    args.is_inside_out = (int64_t)sums[0] < 0;
    work->has_holes = sums[1] > 0;
    VXSI_TRY(RUN(turn_outward, work->shells.groups));
    VXSI_TRY(vxsi_apply_to_groups(work, &work->shells));
    if (!work->turned_faces) {
        return VXS_OK;
    }
    vxsi_launch counting = VXSI_ARRAY_LAUNCH(count_misoriented, &args, work->turned);
    VXSI_TRY(run_reducing(&counting, work, 1, 0, misoriented));
    VXSI_TRY(has_several ? turn_cavities(work, args) : VXS_OK);
    vxsi_turn_faces_args turn = {0};
    vxsi_launch launch = VXSI_ARRAY_LAUNCH(turn_faces, &turn, work->turned);
    vxsi_reads(&launch, &turn.turned, work->turned);
    vxsi_writes(&launch, &turn.corners, work->connected->corners);
    return vxsi_run(&launch);
}
