/* A ball goes to its slots a column at a time, and a large one shares its columns among several
 * items. See cloud.c for the method. */
#include "ops/points/ball_lists.h"

#include "device/collective.h"
#include "ops/points/ball_lists_kernels.h"

static vxs_status total_balls(const vxsi_cloud *cloud, uint64_t totals[VXSI_BALL_TOTALS])
{
    VXSI_OWNED(vxsi_reduction) reduction = NULL;
    VXSI_TRY(vxsi_reduction_begin(cloud->devices, VXSI_BALL_SUMS, 1, &reduction));
    vxsi_total_balls_args args = {.count = cloud->solid_count};
    vxsi_launch launch = VXSI_LAUNCH(total_balls, &args, cloud->devices,
                                     vxsi_shares_leader(vxsi_divide_up(args.count, VXSI_BALL_RUN)));
    vxsi_reduces(&launch, &args.totals, reduction);
    vxsi_reads_balls(&launch, &args.balls, cloud);
    VXSI_TRY(vxsi_run(&launch));
    return vxsi_reduction_end(reduction, totals);
}

/* With room for the largest ball beyond the bounds. */
static double cells_in_box(const vxsi_cloud *cloud, const uint64_t totals[VXSI_BALL_TOTALS])
{
    double ball = cbrt(2 * (double)totals[VXSI_MOST_BALL_LEAVES]), cells = 1;
    for (int axis = 0; axis < 3; axis++) {
        cells *= cloud->extent[axis] * cloud->balls.per_voxel / 8 + ball + 2;
    }
    return cells;
}

/* The union needs no less than its largest ball, and no more than all of them apart, or their box.
 */
static vxs_status require_room(const vxsi_cloud *cloud, const uint64_t totals[VXSI_BALL_TOTALS])
{
    if (vxsi_require_leaves(
            cloud, fmin((double)totals[VXSI_BALL_LEAVES], cells_in_box(cloud, totals))) == VXS_OK) {
        return VXS_OK;
    }
    VXSI_TRY(vxsi_require_leaves(cloud, (double)totals[VXSI_MOST_BALL_LEAVES]));
    vxsi_sample_balls_args args = {0};
    while (totals[VXSI_BALL_CELLS] >> 2 * args.spacing_bits > VXSI_SAMPLED_CELLS) {
        args.spacing_bits++;
    }
    vxsi_launch launch =
        VXSI_LAUNCH(sample_balls, &args, cloud->devices, vxsi_shares_leader(cloud->solid_count));
    vxsi_reads_balls(&launch, &args.balls, cloud);
    uint64_t found = 0;
    VXSI_TRY(vxsi_count_sampled_leaves(&launch, &args.table, &found));
    return vxsi_require_leaves(cloud, ldexp((double)found, 2 * (int)args.spacing_bits));
}

static vxs_status assign_extra_items(vxsi_cloud *cloud)
{
    VXSI_TRY(vxsi_array_create(cloud->devices, cloud->positions->shares, sizeof(uint64_t),
                               &cloud->first_extras));
    vxsi_count_extra_items_args args = {0};
    vxsi_launch launch = VXSI_ARRAY_LAUNCH(count_extra_items, &args, cloud->first_extras);
    vxsi_reads_balls(&launch, &args.balls, cloud);
    vxsi_writes(&launch, &args.counts, cloud->first_extras);
    VXSI_TRY(vxsi_run(&launch));
    return vxsi_prefix_sum(cloud->first_extras, NULL);
}

vxs_status vxsi_mark_balls(const vxsi_stage *stage, const void *context)
{
    const vxsi_cloud *cloud = context;
    vxsi_mark_balls_args args = {0};
    VXSI_EVEN_LAUNCH(launch, mark_balls, &args, cloud->devices, vxsi_job_count(cloud));
    vxsi_reads_balls(&launch, &args.balls, cloud);
    vxsi_reads_jobs(&launch, &args.jobs, cloud);
    return vxsi_mark_union(&launch, &args.marks, stage);
}

vxs_status vxsi_mean_radius(const vxsi_cloud *cloud, double *radius)
{
    uint64_t totals[VXSI_BALL_TOTALS];
    *radius = cloud->solid_count ? cloud->balls.radius : 0;
    if (cloud->radii && cloud->solid_count) {
        VXSI_TRY(total_balls(cloud, totals));
        *radius = (double)totals[VXSI_BALL_RADII] / 256 / (double)cloud->solid_count;
    }
    return VXS_OK;
}

vxs_status vxsi_plan_balls(vxsi_cloud *cloud, uint64_t *missed)
{
    uint64_t totals[VXSI_BALL_TOTALS];
    VXSI_TRY(total_balls(cloud, totals));
    VXSI_TRY(require_room(cloud, totals));
    if (missed) {
        *missed = totals[VXSI_MISSED_BALLS];
    }
    cloud->extra_jobs = totals[VXSI_BALL_EXTRAS];
    return cloud->extra_jobs ? assign_extra_items(cloud) : VXS_OK;
}

void vxsi_ball_lists_release(vxsi_ball_lists *lists)
{
    vxs_array_release(lists->ends);
    vxs_array_release(lists->lists);
}

vxs_status vxsi_list_balls(vxsi_ball_lists *lists)
{
    const vxsi_cloud *cloud = lists->cloud;
    vxsi_list_balls_args args = {0};
    vxsi_launch launch = VXSI_LAUNCH(list_balls, &args, cloud->devices, (vxsi_shares){0});
    vxsi_reads_balls(&launch, &args.balls, cloud);
    vxsi_reads_jobs(&launch, &args.jobs, cloud);
    return vxsi_list_by_leaf(&launch, &args.listing, cloud, lists->topology, &lists->ends,
                             &lists->lists);
}

void vxsi_reads_listed_balls(vxsi_launch *launch, vxsi_listed_balls *member,
                             const vxsi_ball_lists *lists)
{
    vxsi_reads_balls(launch, &member->balls, lists->cloud);
    vxsi_reads(launch, &member->origins, lists->topology->origins);
    vxsi_reads(launch, &member->ends, lists->ends);
    vxsi_reads(launch, &member->lists, lists->lists);
}
