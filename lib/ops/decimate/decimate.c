/* Decimation by rounds of independent changes, as in Luby's algorithm. In each round, the vertices
 * that go before all their neighbours try to collapse into one of them, or else to move. A change
 * is made only if its distance is proven, and obstacles.h finds nothing in its way. Nothing depends
 * on the order of threads.
 *
 * Rough stages add up the errors of their changes, which is quick but wasteful, so they get a small
 * share of the tolerance. A fine stage measures against the mesh that they leave; see patch.h. */
#include "ops/decimate/decimate.h"

#include "ops/decimate/change_kernels.h"
#include "ops/decimate/choice_kernels.h"
#include "ops/decimate/clearance_kernels.h"
#include "ops/decimate/proposal_kernels.h"
#include "ops/decimate/stage.h"

#include <inttypes.h>

/* Rounds with one tolerance. */
typedef struct run {
    double tolerance;
    uint64_t enough;    /* triangles, at which it stops */
    double least_share; /* it also stops once less than this share of the vertices is awake */
} run;

typedef struct decimator {
    vxsi_decimation *work;
    const vxsi_decimation_job *job;
    uint64_t first_count;
    uint32_t rounds;
    bool met_large_patch;
} decimator;

typedef struct round_arrays {
    vxs_array *chosen, *proposals, *totals;
} round_arrays;

static void release_round_arrays(const round_arrays *arrays)
{
    vxs_array_release(arrays->chosen);
    vxs_array_release(arrays->proposals);
    vxs_array_release(arrays->totals);
}

static vxs_status launch_round(const vxsi_decimation *work, const round_arrays *arrays,
                               VXSI_VARIANT(vxsi_round_args) kernel, vxsi_round_args args,
                               uint64_t count)
{
    vxsi_launch launch =
        VXSI_VARIANT_LAUNCH(kernel, &args, work->devices, vxsi_shares_leader(count));
    vxsi_writes_half_edges(&launch, &args.mesh, &work->mesh);
    vxsi_reads_half_edges(&launch, &args.reference, &work->reference);
    vxsi_reads(&launch, &args.tints.levels, work->tints);
    vxsi_reads(&launch, &args.tints.sources, work->tints ? work->sources : NULL);
    vxsi_writes(&launch, &args.ways, work->ways);
    vxsi_writes(&launch, &args.keys, work->keys);
    vxsi_writes(&launch, &args.states, work->states);
    vxsi_writes_octree(&launch, &args.tree, work);
    vxsi_writes(&launch, &args.chosen, arrays->chosen);
    vxsi_writes(&launch, &args.proposals, arrays->proposals);
    vxsi_writes(&launch, &args.totals, arrays->totals);
    return vxsi_run(&launch);
}

static vxs_status choose(const vxsi_decimation *work, const round_arrays *arrays,
                         vxsi_round_args args, vxsi_round_totals *totals)
{
    VXSI_TRY(launch_round(work, arrays, VXSI_KERNEL(rank_vertices), args, args.vertex_count));
    for (args.is_second = 0; args.is_second < 2; args.is_second++) {
        VXSI_TRY(launch_round(work, arrays, VXSI_KERNEL(choose_vertices), args,
                              vxsi_divide_up(args.vertex_count, VXSI_CHOICE_GROUP)));
    }
    return vxsi_array_download(arrays->totals, VXSI_LEADER, totals);
}

static vxs_status change(const vxsi_decimation *work, round_arrays *arrays, vxsi_round_args args,
                         uint64_t count)
{
    args.group = (uint32_t)VXSI_MIN(1 + count / 16384, 32);
    if (!arrays->proposals || vxsi_array_count(arrays->proposals) < count) {
        vxsi_array_replace(&arrays->proposals, &(vxs_array *){NULL});
        VXSI_TRY(vxsi_array_create(work->devices, vxsi_shares_leader(count + count / 8 + 1),
                                   sizeof(vxsi_proposal), &arrays->proposals));
    }
    VXSI_TRY(launch_round(work, arrays,
                          work->ways ? VXSI_KERNEL(propose_finely) : VXSI_KERNEL(propose_roughly),
                          args, count));
    VXSI_TRY(launch_round(work, arrays, VXSI_KERNEL(screen_fans), args, count));
    VXSI_TRY(launch_round(work, arrays, VXSI_KERNEL(clear_fans), args,
                          vxsi_divide_up(count, args.group)));
    VXSI_TRY(launch_round(work, arrays, VXSI_KERNEL(apply_fans), args, count));
    return launch_round(work, arrays, VXSI_KERNEL(join_fans), args,
                        vxsi_divide_up(count, VXSI_JOINING_GROUP));
}

/* Most of the time goes by the first halvings. */
static vxs_status report(const decimator *self)
{
    double left = sqrt((double)self->work->triangle_count / (double)self->first_count);
    return vxsi_progress_report(self->job->progress, 1 - left * (1 - self->job->progress_before));
}

/* Near a wanted count, only a share of the removals is made, so that a round does not go far below
 * it. The yield is the triangles that a chosen vertex is likely to remove. */
static double share_to_remove(const decimator *self, uint64_t chosen, double yield)
{
    double spare = (double)(self->work->triangle_count - self->job->triangles);
    return self->job->triangles ? fmin(fmax(spare, 2) / (yield * (double)chosen), 1) : 1;
}

/* Towards a count of triangles, colours give way along with the shape, and wholly in the end. */
static double tint_limit(const vxsi_decimation_job *job, double tolerance)
{
    const double least = 0.01, usual_tolerance = 0.1 * job->voxel;
    if (!job->triangles) {
        return least;
    }
    return tolerance < job->tolerance ? least * fmax(tolerance / usual_tolerance, 1) : 1;
}

static vxs_status run_rounds(decimator *self, run plan)
{
    vxsi_decimation *work = self->work;
    vxsi_shares vertices = work->mesh.edges->shares;
    __attribute__((cleanup(release_round_arrays))) round_arrays arrays = {0};
    VXSI_TRY(vxsi_array_create(work->devices, vertices, sizeof(uint32_t), &arrays.chosen));
    VXSI_TRY(vxsi_array_create_zeroed(work->devices, vxsi_shares_leader(1),
                                      sizeof(vxsi_round_totals), &arrays.totals));
    vxsi_array_replace(&work->keys, &(vxs_array *){NULL});
    vxsi_array_replace(&work->states, &(vxs_array *){NULL});
    VXSI_TRY(vxsi_array_create_zeroed(work->devices, vertices, sizeof(uint32_t), &work->keys));
    VXSI_TRY(vxsi_array_create_zeroed(work->devices, vertices, sizeof(vxsi_vertex_state),
                                      &work->states));
    vxsi_round_args args = {.tints = {.limit = tint_limit(self->job, plan.tolerance)},
                            .tolerance = plan.tolerance,
                            .gap = self->job->gap,
                            .vertex_count = (uint32_t)vxsi_shares_total(&vertices)};
    uint64_t first_count = work->triangle_count;
    double offered = 0; /* the last round's chosen vertices, times its share */
    for (vxsi_round_totals before = {0}, now;; before = now) {
        args.round = ++self->rounds;
        args.chosen_before = before.chosen;
        VXSI_TRY(choose(work, &arrays, args, &now));
        work->triangle_count = first_count - 2 * now.removed;
        self->met_large_patch = now.too_large;
        VXSI_TRY(report(self));
        if (work->triangle_count <= plan.enough ||
            2 * (double)(now.awake - before.awake) <=
                plan.least_share * (double)work->triangle_count) {
            return VXS_OK;
        }
        uint64_t chosen = now.chosen - before.chosen;
        double share = share_to_remove(
            self, chosen, 2 * (double)(now.removed - before.removed + 1) / (offered + 1));
        offered = share * (double)chosen;
        args.quota = (uint32_t)(share * UINT32_MAX);
        VXSI_TRY(change(work, &arrays, args, chosen));
    }
}

/* A larger share is quicker, and leaves more triangles. A small mesh takes little time anyway. */
static double rough_tolerance(const decimator *self)
{
    return (self->first_count < 200000 ? 0.15 : 0.3) * self->job->tolerance;
}

/* Each stage ends by packing the mesh, which keeps the rounds' work in step with what is left. */
static vxs_status run_rough_stages(decimator *self, double tolerance, uint64_t enough)
{
    vxsi_decimation *work = self->work;
    uint64_t goal = work->triangle_count;
    while (work->triangle_count <= goal && work->triangle_count > enough) {
        goal = work->triangle_count / 3;
        VXSI_TRY(vxsi_stage_begin(work, false));
        VXSI_TRY(run_rounds(self, (run){tolerance, VXSI_MAX(goal, enough), 0.3}));
        VXSI_TRY(vxsi_stage_end(work));
    }
    return VXS_OK;
}

/* Where patches grow too large to test, another fine stage goes on from a coarser reference. */
static vxs_status reach_tolerance(decimator *self)
{
    vxsi_decimation *work = self->work;
    double tolerance = self->job->tolerance;
    VXSI_TRY(run_rough_stages(self, rough_tolerance(self), 0));
    uint64_t before = 0;
    do {
        before = work->triangle_count;
        VXSI_TRY(vxsi_stage_begin(work, true));
        VXSI_TRY(run_rounds(self, (run){tolerance, 0, 0.05}));
        VXSI_TRY(vxsi_stage_end(work));
    } while (self->met_large_patch && work->triangle_count < before - before / 20);
    return VXS_OK;
}

/* A smooth surface needs triangles in inverse proportion to the tolerance. */
static double growth_towards(const decimator *self, uint64_t goal)
{
    return fmin(fmax(0.85 * (double)self->work->triangle_count / (double)goal, 1.1), 4);
}

/* The tolerance grows until the count is reached: in rough stages while that is far off. */
static vxs_status reach_count(decimator *self)
{
    vxsi_decimation *work = self->work;
    const vxsi_decimation_job *job = self->job;
    uint64_t rough_goal = 16 * job->triangles;
    double limit = rough_tolerance(self);
    double tolerance = fmin(fmax(job->gap, job->voxel / 256), limit);
    VXSI_TRY(run_rough_stages(self, tolerance, job->triangles));
    while (work->triangle_count > rough_goal + rough_goal / 2 && tolerance < limit) {
        tolerance = fmin(tolerance * fmax(growth_towards(self, rough_goal), 2), limit);
        VXSI_TRY(run_rough_stages(self, tolerance, rough_goal));
    }
    limit = job->tolerance;
    for (bool may_gain = true; work->triangle_count > job->triangles && may_gain;) {
        uint64_t before = work->triangle_count;
        VXSI_TRY(vxsi_stage_begin(work, true));
        /* A new stage spends the error so far, so it waits until the patches are in the way. */
        for (bool goes_on = true; goes_on;) {
            uint64_t count = work->triangle_count;
            tolerance = fmin(tolerance * growth_towards(self, job->triangles), limit);
            VXSI_TRY(
                run_rounds(self, (run){tolerance, job->triangles, tolerance < limit ? 0.1 : 0}));
            bool is_stuck = self->met_large_patch && work->triangle_count > count - count / 50 &&
                            count < before / 8;
            goes_on = work->triangle_count > job->triangles && tolerance < limit && !is_stuck;
        }
        VXSI_TRY(vxsi_stage_end(work));
        /* The last resort needs no patches. */
        VXSI_TRY(tolerance < limit ? VXS_OK : run_rough_stages(self, limit, job->triangles));
        may_gain = tolerance < limit || work->triangle_count < before;
    }
    VXSI_REQUIRE(
        work->triangle_count <= job->triangles,
        "no mesh of %" PRIu64 " triangles was found that keeps %s; the fewest were %" PRIu64,
        job->triangles,
        job->tolerance < job->reach ? "within the tolerance" : "the surface's pieces and holes",
        work->triangle_count);
    return VXS_OK;
}

vxs_status vxsi_decimate(vxs_trimesh **trimesh, const vxsi_decimation_job *job, double *error)
{
    uint64_t count = vxsi_triangle_count(*trimesh);
    *error = 0;
    if (count <= job->triangles) {
        return VXS_OK;
    }
    if (count > VXSI_MOST_DECIMATED_TRIANGLES) {
        return VXSI_FAIL(VXS_ERROR_RANGE,
                         "the full mesh has %" PRIu64 " triangles, and at most %d can be reduced",
                         count, VXSI_MOST_DECIMATED_TRIANGLES);
    }
    VXSI_DECIMATION work = {0};
    VXSI_TRY(vxsi_decimation_start(&work, *trimesh, job->voxel));
    vxs_trimesh_release(*trimesh);
    *trimesh = NULL;
    decimator self = {&work, job, .first_count = count};
    VXSI_TRY(job->triangles ? reach_count(&self) : reach_tolerance(&self));
    *error = work.error;
    return vxsi_decimation_finish(&work, trimesh);
}
