/* Decides which way patches look. A patch's faces agree with each other by their edges. Where a
 * shell has several patches and they do not close, random lines through each find its outside: the
 * side on which a line escapes, or crosses the shell an even number of times. Patches that meet at
 * branching edges divide space into cells, and pool their lines by those. A patch with no outside
 * is an inner wall, and is dropped. Patches that lie on each other are turned back to back instead,
 * if one of them has an outside.
 *
 * Random numbers depend on a face's number alone, and votes are integers. */
#include "ops/trimesh/orient_kernels.h"
#include "ops/trimesh/repair.h"

typedef struct election {
    const vxsi_repair *work;
    vxs_array *heads, *nexts, *cell_links, *cells, *contact_links, *contact_escapes;
} election;

static vxs_status run(vxsi_launch *launch, const election *job)
{
    const vxsi_repair *work = job->work;
    vxsi_orient_args *args = launch->args;
    vxsi_uses_repair(launch, &args->mesh, work);
    if (work->bvh) {
        vxsi_reads_bvh(launch, &args->bvh, work->bvh);
    }
    vxsi_reads(launch, &args->mates, work->mates);
    vxsi_reads(launch, &args->slots, work->connected->slots);
    vxsi_reads(launch, &args->two_sided, work->two_sided);
    vxsi_writes(launch, &args->heads, job->heads);
    vxsi_writes(launch, &args->nexts, job->nexts);
    vxsi_writes(launch, &args->cell_links, job->cell_links);
    vxsi_writes(launch, &args->cells, job->cells);
    vxsi_writes(launch, &args->contact_links, job->contact_links);
    vxsi_writes(launch, &args->contact_escapes, job->contact_escapes);
    return vxsi_run(launch);
}

/* Runs one of the kernels that share their arguments. */
#define RUN(name, shares)                                                                          \
    run(&(vxsi_launch)VXSI_LAUNCH(name, &args, job->work->connected->devices, shares), job)

vxs_status vxsi_follow_majority(vxsi_repair *work)
{
    const election *job = &(election){.work = work};
    vxsi_orient_args args = {0};
    VXSI_TRY(RUN(follow_majority, work->patches.groups->shares));
    return vxsi_apply_to_groups(work, &work->patches);
}

static vxs_status elect(election *job)
{
    const vxsi_repair *work = job->work;
    vxs_device_mesh *devices = work->connected->devices;
    vxsi_shares members = vxsi_shares_times(&work->patches.groups->shares, 2);
    vxsi_orient_args args = {0};
    VXSI_TRY(vxsi_array_create_zeroed(devices, work->connected->table->shares, sizeof(uint32_t),
                                      &job->heads));
    VXSI_TRY(vxsi_array_create(devices, work->mates->shares, sizeof(uint32_t), &job->nexts));
    VXSI_TRY(vxsi_array_create_zeroed(devices, members, sizeof(uint32_t), &job->cell_links));
    VXSI_TRY(vxsi_array_create_zeroed(devices, members, sizeof(vxsi_cell_votes), &job->cells));
    VXSI_TRY(vxsi_array_create_zeroed(devices, members, sizeof(uint32_t), &job->contact_links));
    VXSI_TRY(vxsi_array_create_zeroed(devices, members, sizeof(uint64_t), &job->contact_escapes));
    VXSI_TRY(RUN(cast_votes, work->turned->shares));
    VXSI_TRY(RUN(list_branches, work->mates->shares));
    VXSI_TRY(RUN(join_cells, vxsi_shares_times(&work->mates->shares, 2)));
    VXSI_TRY(RUN(pool_votes, members));
    return RUN(count_votes, work->patches.groups->shares);
}

vxs_status vxsi_vote_on_patches(vxsi_repair *work)
{
    election job = {.work = work};
    vxs_status status = elect(&job);
    vxs_array *arrays[] = {job.heads, job.nexts,         job.cell_links,
                           job.cells, job.contact_links, job.contact_escapes};
    for (size_t i = 0; i < VXSI_COUNT_OF(arrays); i++) {
        vxs_array_release(arrays[i]);
    }
    return status ? status : vxsi_apply_to_groups(work, &work->patches);
}
