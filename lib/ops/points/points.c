/* Converts points to the level set of a union of balls, by the method of cloud.c. Last, the
 * distances to buried surfaces are replaced by true depths. */
#include "base/options.h"
#include "field/distance/raise.h"
#include "ops/points/ball_lists.h"
#include "ops/points/liquid.h"
#include "ops/points/points_kernels.h"

#include <inttypes.h>

/* Exact outside. Inside, each voxel has its depth in the ball in which it is deepest. */
static vxs_status unite(const vxsi_cloud *cloud, const vxs_sdf_options *options, vxs_grid **grid)
{
    VXSI_OWNED(vxsi_topology) topology = NULL;
    vxsi_topology_spec spec = {
        .mark = vxsi_mark_balls, .context = cloud, .value_bytes = sizeof(float)};
    VXSI_TRY(vxsi_topology_build(cloud->devices, &spec, &topology));
    VXSI_TRY(vxsi_progress_report(&options->progress, 0.1));
    VXSI_BALL_LISTS lists = {.cloud = cloud, .topology = topology};
    VXSI_TRY(vxsi_list_balls(&lists));
    VXSI_TRY(vxsi_progress_report(&options->progress, 0.3));
    VXSI_TRY(vxsi_placed_grid(&cloud->placing, options->name, topology, grid));
    vxsi_unite_balls_args args = {.units = vxsi_band_units_of(*grid)};
    vxsi_launch launch = VXSI_LEAF_LAUNCH(unite_balls, &args, topology);
    vxsi_reads_listed_balls(&launch, &args.listed, &lists);
    vxsi_writes(&launch, &args.leaves, (*grid)->channels[0].leaves);
    return vxsi_run(&launch);
}

static vxs_status unite_balls(vxsi_cloud *cloud, const vxs_sdf_options *options, vxs_grid **grid)
{
    uint64_t missed = 0;
    VXSI_TRY(vxsi_plan_balls(cloud, &missed));
    VXSI_TRY(vxsi_progress_report(&options->progress, 0));
    VXSI_TRY(unite(cloud, options, grid));
    VXSI_TRY(vxsi_band_prune(grid, true));
    VXSI_TRY(vxsi_progress_report(&options->progress, 0.5));
    VXSI_TRY(vxsi_band_raise(grid, VXSI_INSIDE, false));
    if (!cloud->solid_count) {
        vxsi_warn(cloud->devices, "there are no points, so the level set is empty");
    } else if (missed) {
        vxsi_warn(cloud->devices,
                  "%" PRIu64 " of %" PRIu64 " balls fell between the voxels, whose size is %g; a "
                  "radius of 0.87 voxels or more is always caught",
                  missed, cloud->solid_count, cloud->placing.voxel_size);
    }
    return VXS_OK;
}

vxs_status vxs_level_set_from_points(const vxs_trimesh *points, const vxs_sdf_options *options,
                                     vxs_grid **grid)
{
    VXSI_CLEAR_OUTPUT(grid);
    VXSI_ENTER_TRIMESH(points);
    VXSI_OPTIONS(vxs_sdf_options, ours, options);
    VXSI_REQUIRE((unsigned)ours.method <= VXS_POINTS_SMOOTH, "unknown method");
    VXSI_OWNED(vxsi_cloud) cloud = NULL;
    VXSI_OWNED(vxs_grid) solid = NULL;
    VXSI_TRY(vxsi_cloud_create(points, &ours, "points", &cloud));
    VXSI_TRY(ours.method == VXS_POINTS_SMOOTH ? vxsi_drop_hidden_particles(cloud) : VXS_OK);
    VXSI_TRY(ours.method == VXS_POINTS_SMOOTH && cloud->solid_count
                 ? vxsi_liquid_surface(cloud, &ours, &solid)
                 : unite_balls(cloud, &ours, &solid));
    VXSI_TRY(vxsi_progress_report(&ours.progress, 1));
    VXSI_MOVE(*grid, solid);
    return VXS_OK;
}
