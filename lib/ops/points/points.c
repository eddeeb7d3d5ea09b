#include "base/options.h"
#include "device/collective.h"
#include "grid/builder.h"
#include "ops/levelset/depth.h"
#include "ops/points/cloud.h"

#include <inttypes.h>

static vxs_status bury_children(vxs_array *marks)
{
    vxsi_shares words = vxsi_shares_leader(marks->shares.counts[VXSI_LEADER]);
    VXSI_TRY(vxsi_reduce_scatter_or(marks, words));
    vxsi_bury_children_args args = {0};
    vxsi_launch launch = VXSI_LAUNCH(bury_children, &args, marks->devices, words);
    vxsi_writes(&launch, &args.marks, marks);
    VXSI_TRY(vxsi_run(&launch));
    return vxsi_array_broadcast(marks);
}

static vxs_status mark_balls(const vxsi_stage *stage, const void *context)
{
    const vxsi_cloud *cloud = context;
    vxsi_mark_balls_args args = {0};
    VXSI_EVEN_LAUNCH(launch, mark_balls, &args, cloud->devices, vxsi_cloud_jobs(cloud));
    vxsi_writes_marks(&launch, &args.marks, stage);
    vxsi_reads_balls(&launch, &args.balls, cloud);
    VXSI_TRY(vxsi_run(&launch));
    return stage->level == VXSI_LEVEL_ROOT ? VXS_OK : bury_children(stage->marks);
}

/* Every owner of leaves goes through all the balls twice: to count its lists, and to fill them. */
static vxs_status list_balls(const vxsi_cloud *cloud, const vxsi_topology *topology,
                             vxs_array **ends, vxs_array **lists)
{
    vxs_device_mesh *devices = cloud->devices;
    vxsi_shares jobs = {{0}};
    for (uint32_t d = 0; d < devices->count; d++) {
        jobs.counts[d] = topology->leaves.counts[d] ? vxsi_cloud_jobs(cloud) : 0;
    }
    VXSI_TRY(vxsi_array_create_zeroed(devices, topology->leaves, sizeof(uint64_t), ends));
    vxsi_list_balls_args args = {0};
    vxsi_launch launch = VXSI_LAUNCH(list_balls, &args, devices, jobs);
    vxsi_reads_index(&launch, &args.index, topology);
    vxsi_reads_balls(&launch, &args.balls, cloud);
    vxsi_binds_first(&launch, &args.first, &topology->leaves);
    vxsi_binds_count(&launch, &args.count, &topology->leaves);
    vxsi_writes(&launch, &args.ends, *ends);
    VXSI_TRY(vxsi_run(&launch));
    vxsi_shares places;
    VXSI_TRY(vxsi_prefix_sum(*ends, &places));
    VXSI_TRY(vxsi_array_create(devices, places, sizeof(uint32_t), lists));
    vxsi_writes(&launch, &args.lists, *lists);
    return vxsi_run(&launch);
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

static void warn_of_losses(const vxsi_cloud *cloud)
{
    uint64_t missed = cloud->totals[VXSI_MISSED_BALLS];
    if (!cloud->balls.count) {
        vxsi_warn(cloud->devices, "there are no points, so the level set is empty");
    } else if (missed) {
        vxsi_warn(cloud->devices,
                  "%" PRIu64 " of %" PRIu64 " balls fell between the voxels, whose size is %g; a "
                  "radius of 0.87 voxels or more is always caught",
                  missed, cloud->balls.count, cloud->placing.voxel_size);
    }
}

vxs_status vxs_level_set_from_points(const vxs_trimesh *points, const vxs_sdf_options *options,
                                     vxs_grid **grid)
{
    VXSI_CLEAR_OUTPUT(grid);
    VXSI_ENTER_TRIMESH(points);
    vxs_sdf_options ours;
    VXSI_TRY(VXSI_STRUCT_IN(ours, options));
    VXSI_OWNED(vxsi_cloud) cloud = NULL;
    VXSI_OWNED(vxs_grid) solid = NULL;
    VXSI_TRY(vxsi_cloud_create(points, &ours, &cloud));
    VXSI_TRY(vxsi_progress_report(&ours.progress, 0));
    VXSI_TRY(unite(cloud, &ours, &solid));
    VXSI_TRY(vxsi_band_prune(&solid, true));
    VXSI_TRY(vxsi_deepen(solid, NULL, &ours.progress));
    VXSI_TRY(vxsi_band_prune(&solid, false));
    VXSI_TRY(vxsi_progress_report(&ours.progress, 1));
    warn_of_losses(cloud);
    VXSI_MOVE(*grid, solid);
    return VXS_OK;
}
