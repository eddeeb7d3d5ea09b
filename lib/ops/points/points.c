/* Converts points to the level set of a union of balls, by the method of cloud.c. A ball goes to
 * its slots a column at a time, and a large one shares its columns among several items. Last, the
 * distances to buried surfaces are replaced by true depths. */
#include "base/options.h"
#include "device/collective.h"
#include "field/distance/raise.h"
#include "ops/points/cloud.h"
#include "ops/points/points_kernels.h"

#include <inttypes.h>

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

/* The union needs no less than its largest ball, and no more than all of them apart. */
static vxs_status require_room(const vxsi_cloud *cloud, const uint64_t totals[VXSI_BALL_TOTALS])
{
    if (vxsi_require_leaves(cloud, (double)totals[VXSI_BALL_LEAVES]) == VXS_OK) {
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

static vxs_status mark_balls(const vxsi_stage *stage, const void *context)
{
    const vxsi_cloud *cloud = context;
    vxsi_mark_balls_args args = {0};
    VXSI_EVEN_LAUNCH(launch, mark_balls, &args, cloud->devices, vxsi_job_count(cloud));
    vxsi_reads_balls(&launch, &args.balls, cloud);
    vxsi_reads_jobs(&launch, &args.jobs, cloud);
    return vxsi_mark_union(&launch, &args.marks, stage);
}

static vxs_status list_balls(const vxsi_cloud *cloud, const vxsi_topology *topology,
                             vxs_array **ends, vxs_array **lists)
{
    vxsi_list_balls_args args = {0};
    vxsi_launch launch = VXSI_LAUNCH(list_balls, &args, cloud->devices, (vxsi_shares){0});
    vxsi_reads_balls(&launch, &args.balls, cloud);
    vxsi_reads_jobs(&launch, &args.jobs, cloud);
    return vxsi_list_by_leaf(&launch, &args.listing, cloud, topology, ends, lists);
}

/* Exact outside. Inside, each voxel has its depth in the ball in which it is deepest. */
static vxs_status unite(const vxsi_cloud *cloud, const vxs_sdf_options *options, vxs_grid **grid)
{
    VXSI_OWNED(vxsi_topology) topology = NULL;
    VXSI_OWNED(vxs_array) ends = NULL;
    VXSI_OWNED(vxs_array) lists = NULL;
    vxsi_topology_spec spec = {.mark = mark_balls, .context = cloud, .value_bytes = sizeof(float)};
    VXSI_TRY(vxsi_topology_build(cloud->devices, &spec, &topology));
    VXSI_TRY(vxsi_progress_report(&options->progress, 0.1));
    VXSI_TRY(list_balls(cloud, topology, &ends, &lists));
    VXSI_TRY(vxsi_progress_report(&options->progress, 0.3));
    VXSI_TRY(vxsi_placed_grid(&cloud->placing, options->name, topology, grid));
    vxsi_unite_balls_args args = {.units = vxsi_band_units_of(*grid)};
    vxsi_launch launch = VXSI_LEAF_LAUNCH(unite_balls, &args, topology);
    vxsi_reads_balls(&launch, &args.balls, cloud);
    vxsi_reads(&launch, &args.origins, topology->origins);
    vxsi_reads(&launch, &args.ends, ends);
    vxsi_reads(&launch, &args.lists, lists);
    vxsi_writes(&launch, &args.leaves, (*grid)->channels[0].leaves);
    return vxsi_run(&launch);
}

static void warn_of_losses(const vxsi_cloud *cloud, uint64_t missed)
{
    if (!cloud->solid_count) {
        vxsi_warn(cloud->devices, "there are no points, so the level set is empty");
    } else if (missed) {
        vxsi_warn(cloud->devices,
                  "%" PRIu64 " of %" PRIu64 " balls fell between the voxels, whose size is %g; a "
                  "radius of 0.87 voxels or more is always caught",
                  missed, cloud->solid_count, cloud->placing.voxel_size);
    }
}

vxs_status vxs_level_set_from_points(const vxs_trimesh *points, const vxs_sdf_options *options,
                                     vxs_grid **grid)
{
    VXSI_CLEAR_OUTPUT(grid);
    VXSI_ENTER_TRIMESH(points);
    VXSI_OPTIONS(vxs_sdf_options, ours, options);
    VXSI_OWNED(vxsi_cloud) cloud = NULL;
    VXSI_OWNED(vxs_grid) solid = NULL;
    uint64_t totals[VXSI_BALL_TOTALS];
    VXSI_TRY(vxsi_cloud_create(points, &ours, "points", &cloud));
    VXSI_TRY(total_balls(cloud, totals));
    VXSI_TRY(require_room(cloud, totals));
    cloud->extra_jobs = totals[VXSI_BALL_EXTRAS];
    VXSI_TRY(cloud->extra_jobs ? assign_extra_items(cloud) : VXS_OK);
    VXSI_TRY(vxsi_progress_report(&ours.progress, 0));
    VXSI_TRY(unite(cloud, &ours, &solid));
    VXSI_TRY(vxsi_band_prune(&solid, true));
    VXSI_TRY(vxsi_progress_report(&ours.progress, 0.5));
    VXSI_TRY(vxsi_band_raise(&solid, VXSI_INSIDE, false));
    VXSI_TRY(vxsi_progress_report(&ours.progress, 1));
    warn_of_losses(cloud, totals[VXSI_MISSED_BALLS]);
    VXSI_MOVE(*grid, solid);
    return VXS_OK;
}
