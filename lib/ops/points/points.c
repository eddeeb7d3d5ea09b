/* Converts points to the level set of a union of balls. Each ball marks the slots that it reaches,
 * a column at a time, and a large ball shares its columns among several items. A slot deep inside
 * any ball becomes a tile. Each leaf then lists its balls and takes the least distance, so no value
 * needs an atomic, and the order of a list cannot matter. Last, the distances to buried surfaces
 * are replaced by true depths.
 *
 * Every device holds all the points. If separate balls would not fit in memory, a sample of the
 * columns estimates the size of their union before anything is built. */
#include "base/options.h"
#include "device/collective.h"
#include "field/distance/raise.h"
#include "grid/builder.h"
#include "ops/levelset/placing.h"
#include "ops/points/points_kernels.h"

#include <inttypes.h>

typedef struct point_cloud {
    vxs_device_mesh *devices;
    vxsi_placing placing;
    vxsi_balls balls;                            /* without its pointers */
    vxs_array *positions, *radii, *first_extras; /* whole on every device; the last two optional */
    uint64_t totals[VXSI_BALL_TOTALS];
} point_cloud;

/* The items of a kernel that uses vxsi_job_of. */
static uint64_t job_count(const point_cloud *cloud)
{
    return cloud->balls.count + cloud->totals[VXSI_BALL_EXTRAS];
}

/* At the peak a leaf has three sets of values, and its topology. */
static const double PEAK_LEAF_BYTES = 3 * VXS_LEAF_VOXELS * sizeof(float) + 256;

enum { SAMPLED_CELLS = 1 << 18, SAMPLE_TABLE_BITS = 20 };

static void cloud_release(point_cloud *cloud)
{
    if (cloud) {
        vxs_array_release(cloud->positions);
        vxs_array_release(cloud->radii);
        vxs_array_release(cloud->first_extras);
        free(cloud);
    }
}

VXSI_DEFINE_OWNED(point_cloud, cloud_release)

static void reads_balls(vxsi_launch *launch, vxsi_balls *member, const point_cloud *cloud)
{
    *member = cloud->balls;
    vxsi_reads(launch, &member->positions, cloud->positions);
    vxsi_reads(launch, &member->radii, cloud->radii);
    vxsi_reads(launch, &member->first_extras, cloud->first_extras);
}

static vxs_status check_options(const vxs_trimesh *points, const vxs_sdf_options *options)
{
    double radius = options->radius.value;
    VXSI_REQUIRE(options->fill == VXS_FILL_SOLID || options->fill == VXS_FILL_WINDING,
                 "a fill rule is for triangles, and points take a radius instead");
    VXSI_REQUIRE(options->thickness.value == 0,
                 "a thickness is for triangles, and points take a radius instead");
    VXSI_REQUIRE(radius >= 0 && isfinite(radius), "the radius must be a positive number, not %g",
                 radius);
    VXSI_REQUIRE(radius > 0 || points->buffers[VXS_TRIMESH_RADII],
                 "the points have no radii of their own, so give a radius");
    return VXS_OK;
}

static vxs_status place(point_cloud *cloud, const vxs_trimesh *points, const vxs_array *radii,
                        vxs_sdf_options options)
{
    double world_radius = options.radius.in_voxels ? 0 : options.radius.value;
    double voxel_radius = options.radius.in_voxels ? options.radius.value : 0;
    vxsi_bounds bounds;
    VXSI_TRY(vxsi_bound_vertices(points->buffers[VXS_TRIMESH_POSITIONS], radii, NULL, &bounds));
    for (int axis = 0; axis < 3; axis++) {
        bounds.min[axis] -= world_radius;
        bounds.max[axis] += world_radius;
    }
    if (options.resolution >= 1) {
        VXSI_REQUIRE(options.resolution - 2 * voxel_radius >= 1,
                     "a resolution of %g leaves no room between balls with a radius of %g voxels",
                     options.resolution, voxel_radius);
        options.resolution -= 2 * voxel_radius;
    }
    vxsi_placing *placing = &cloud->placing;
    vxs_box box;
    VXSI_TRY(vxsi_place_voxels(&options, points->origin, &bounds, placing));
    VXSI_TRY(vxsi_placed_box(placing, &bounds, voxel_radius + placing->band, &box));
    cloud->balls = (vxsi_balls){.radius = voxel_radius + world_radius / placing->voxel_size,
                                .per_voxel = 1 / placing->voxel_size,
                                .band = placing->band,
                                .count = vxsi_vertex_count(points)};
    memcpy(cloud->balls.offset, placing->offset, sizeof placing->offset);
    return VXS_OK;
}

static vxs_status total_balls(point_cloud *cloud)
{
    VXSI_OWNED(vxsi_reduction) reduction = NULL;
    VXSI_TRY(vxsi_reduction_begin(cloud->devices, VXSI_BALL_SUMS, 1, &reduction));
    vxsi_total_balls_args args = {0};
    vxsi_launch launch =
        VXSI_LAUNCH(total_balls, &args, cloud->devices,
                    vxsi_shares_leader(vxsi_divide_up(cloud->balls.count, VXSI_BALL_RUN)));
    vxsi_reduces(&launch, &args.totals, reduction);
    reads_balls(&launch, &args.balls, cloud);
    VXSI_TRY(vxsi_run(&launch));
    return vxsi_reduction_end(reduction, cloud->totals);
}

/* Estimates the union's leaves from those in a sample of the columns of cells. */
static vxs_status sample_leaves(const point_cloud *cloud, double *leaves)
{
    vxs_device_mesh *devices = cloud->devices;
    vxsi_sample_balls_args sample = {.table.table_bits = SAMPLE_TABLE_BITS};
    while (cloud->totals[VXSI_BALL_CELLS] >> 2 * sample.spacing_bits > SAMPLED_CELLS) {
        sample.spacing_bits++;
    }
    VXSI_OWNED(vxs_array) table = NULL;
    VXSI_TRY(vxsi_array_create_zeroed(devices, vxsi_shares_leader(1 + (1U << SAMPLE_TABLE_BITS)),
                                      sizeof(uint64_t), &table));
    vxsi_launch sampling =
        VXSI_LAUNCH(sample_balls, &sample, devices, vxsi_shares_leader(cloud->balls.count));
    vxsi_writes(&sampling, &sample.table.words, table);
    reads_balls(&sampling, &sample.balls, cloud);
    VXSI_TRY(vxsi_run(&sampling));

    VXSI_OWNED(vxsi_reduction) reduction = NULL;
    VXSI_TRY(vxsi_reduction_begin(devices, 1, 0, &reduction));
    vxsi_count_samples_args count = {0};
    vxsi_launch counting =
        VXSI_LAUNCH(count_samples, &count, devices, vxsi_shares_leader(1U << SAMPLE_TABLE_BITS));
    vxsi_reduces(&counting, &count.totals, reduction);
    vxsi_reads(&counting, &count.table, table);
    VXSI_TRY(vxsi_run(&counting));
    uint64_t found = 0;
    VXSI_TRY(vxsi_reduction_end(reduction, &found));
    *leaves = ldexp((double)found, 2 * (int)sample.spacing_bits);
    return VXS_OK;
}

static vxs_status require_leaves(const point_cloud *cloud, double leaves)
{
    return vxsi_require_room(cloud->devices, &cloud->placing, leaves * PEAK_LEAF_BYTES);
}

/* The union needs no less than its largest ball, and no more than all of them apart. */
static vxs_status require_room(const point_cloud *cloud)
{
    double leaves = (double)cloud->totals[VXSI_BALL_LEAVES];
    if (require_leaves(cloud, leaves) == VXS_OK) {
        return VXS_OK;
    }
    VXSI_TRY(require_leaves(cloud, (double)cloud->totals[VXSI_MOST_BALL_LEAVES]));
    VXSI_TRY(sample_leaves(cloud, &leaves));
    return require_leaves(cloud, leaves);
}

static vxs_status assign_extra_items(point_cloud *cloud)
{
    VXSI_OWNED(vxs_array) counts = NULL;
    VXSI_TRY(
        vxsi_array_create(cloud->devices, cloud->positions->shares, sizeof(uint64_t), &counts));
    vxsi_count_extra_items_args args = {0};
    vxsi_launch launch = VXSI_LAUNCH(count_extra_items, &args, cloud->devices, counts->shares);
    reads_balls(&launch, &args.balls, cloud);
    vxsi_writes(&launch, &args.counts, counts);
    VXSI_TRY(vxsi_run(&launch));
    VXSI_MOVE(cloud->first_extras, counts);
    return vxsi_prefix_sum(cloud->first_extras, NULL);
}

/* Checks the options, places the voxels, and refuses a union that cannot fit. */
static vxs_status cloud_create(const vxs_trimesh *points, const vxs_sdf_options *options,
                               point_cloud **cloud)
{
    VXSI_TRY(check_options(points, options));
    vxs_array *radii = options->radius.value > 0 ? NULL : points->buffers[VXS_TRIMESH_RADII];
    VXSI_OWNED(point_cloud) created = NULL;
    VXSI_TRY(VXSI_NEW(created, 1));
    created->devices = vxs_trimesh_device_mesh(points);
    VXSI_TRY(place(created, points, radii, *options));
    VXSI_TRY(vxsi_array_replicate(points->buffers[VXS_TRIMESH_POSITIONS], &created->positions));
    VXSI_TRY(radii ? vxsi_array_replicate(radii, &created->radii) : VXS_OK);
    VXSI_TRY(total_balls(created));
    VXSI_TRY(require_room(created));
    VXSI_TRY(created->totals[VXSI_BALL_EXTRAS] ? assign_extra_items(created) : VXS_OK);
    VXSI_MOVE(*cloud, created);
    return VXS_OK;
}

static vxs_status drop_inner_children(vxs_array *marks)
{
    vxsi_shares words = vxsi_shares_leader(vxsi_share(&marks->shares, VXSI_LEADER));
    VXSI_TRY(vxsi_reduce_scatter_or(marks, words));
    vxsi_drop_inner_children_args args = {0};
    vxsi_launch launch = VXSI_LAUNCH(drop_inner_children, &args, marks->devices, words);
    vxsi_writes(&launch, &args.marks, marks);
    VXSI_TRY(vxsi_run(&launch));
    return vxsi_array_broadcast(marks);
}

static vxs_status mark_balls(const vxsi_stage *stage, const void *context)
{
    const point_cloud *cloud = context;
    vxsi_mark_balls_args args = {0};
    VXSI_EVEN_LAUNCH(launch, mark_balls, &args, cloud->devices, job_count(cloud));
    vxsi_writes_marks(&launch, &args.marks, stage);
    reads_balls(&launch, &args.balls, cloud);
    VXSI_TRY(vxsi_run(&launch));
    return stage->level == VXSI_LEVEL_ROOT ? VXS_OK : drop_inner_children(stage->marks);
}

/* Every owner of leaves goes through all the balls twice: to count its lists, and to fill them. */
static vxs_status list_balls(const point_cloud *cloud, const vxsi_topology *topology,
                             vxs_array **ends, vxs_array **lists)
{
    vxs_device_mesh *devices = cloud->devices;
    VXSI_FREED vxsi_share_table *jobs = NULL;
    VXSI_TRY(vxsi_shares_for_holders(devices, &topology->leaves, job_count(cloud), &jobs));
    VXSI_TRY(vxsi_array_create_zeroed(devices, topology->leaves, sizeof(uint64_t), ends));
    vxsi_list_balls_args args = {0};
    vxsi_launch launch = VXSI_LAUNCH(list_balls, &args, devices, vxsi_shares_of(jobs));
    vxsi_reads_index(&launch, &args.index, topology);
    reads_balls(&launch, &args.balls, cloud);
    vxsi_binds_first(&launch, &args.first, &topology->leaves);
    vxsi_binds_count(&launch, &args.count, &topology->leaves);
    vxsi_writes(&launch, &args.ends, *ends);
    VXSI_TRY(vxsi_run(&launch));
    VXSI_FREED vxsi_share_table *places = NULL;
    VXSI_TRY(vxsi_prefix_sum(*ends, &places));
    VXSI_TRY(vxsi_array_create(devices, vxsi_shares_of(places), sizeof(uint32_t), lists));
    vxsi_writes(&launch, &args.lists, *lists);
    return vxsi_run(&launch);
}

/* Exact outside. Inside, each voxel has its depth in the ball in which it is deepest. */
static vxs_status unite(const point_cloud *cloud, const vxs_sdf_options *options, vxs_grid **grid)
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
    reads_balls(&launch, &args.balls, cloud);
    vxsi_reads(&launch, &args.origins, topology->origins);
    vxsi_reads(&launch, &args.ends, ends);
    vxsi_reads(&launch, &args.lists, lists);
    vxsi_writes(&launch, &args.leaves, (*grid)->channels[0].leaves);
    return vxsi_run(&launch);
}

static void warn_of_losses(const point_cloud *cloud)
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
    VXSI_OPTIONS(vxs_sdf_options, ours, options);
    VXSI_OWNED(point_cloud) cloud = NULL;
    VXSI_OWNED(vxs_grid) solid = NULL;
    VXSI_TRY(cloud_create(points, &ours, &cloud));
    VXSI_TRY(vxsi_progress_report(&ours.progress, 0));
    VXSI_TRY(unite(cloud, &ours, &solid));
    VXSI_TRY(vxsi_band_prune(&solid, true));
    VXSI_TRY(vxsi_progress_report(&ours.progress, 0.5));
    VXSI_TRY(vxsi_band_raise(&solid, VXSI_INSIDE, false));
    VXSI_TRY(vxsi_progress_report(&ours.progress, 1));
    warn_of_losses(cloud);
    VXSI_MOVE(*grid, solid);
    return VXS_OK;
}
