#include "ops/points/cloud.h"

#include "device/collective.h"

/* At the peak a leaf has three sets of values, and its topology. */
static const double PEAK_LEAF_BYTES = 3 * VXS_LEAF_VOXELS * sizeof(float) + 256;

enum { SAMPLED_CELLS = 1 << 18, SAMPLE_TABLE_BITS = 20 };

void vxsi_cloud_release(vxsi_cloud *cloud)
{
    if (cloud) {
        vxs_array_release(cloud->positions);
        vxs_array_release(cloud->radii);
        vxs_array_release(cloud->first_helpers);
        free(cloud);
    }
}

void vxsi_reads_balls(vxsi_launch *launch, vxsi_balls *member, const vxsi_cloud *cloud)
{
    *member = cloud->balls;
    vxsi_reads(launch, &member->positions, cloud->positions);
    vxsi_reads(launch, &member->radii, cloud->radii);
    vxsi_reads(launch, &member->first_helpers, cloud->first_helpers);
}

static vxs_status check_options(const vxs_trimesh *points, const vxs_sdf_options *options)
{
    double radius = options->radius.value;
    VXSI_REQUIRE(options->fill == VXS_FILL_WINDING,
                 "a fill rule is for triangles, and points take a radius instead");
    VXSI_REQUIRE(options->thickness.value == 0,
                 "a thickness is for triangles, and points take a radius instead");
    VXSI_REQUIRE(radius >= 0 && isfinite(radius), "the radius must be a positive number, not %g",
                 radius);
    VXSI_REQUIRE(radius > 0 || points->buffers[VXS_TRIMESH_RADII],
                 "the points have no radii of their own, so give a radius");
    return VXS_OK;
}

static vxs_status place(vxsi_cloud *cloud, const vxs_trimesh *points, const vxs_array *radii,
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

static vxs_status survey(vxsi_cloud *cloud)
{
    VXSI_OWNED(vxsi_reduction) reduction = NULL;
    VXSI_TRY(vxsi_reduction_begin(cloud->devices, VXSI_BALL_SUMS, 1, &reduction));
    vxsi_survey_balls_args args = {0};
    vxsi_launch launch =
        VXSI_LAUNCH(survey_balls, &args, cloud->devices,
                    vxsi_shares_leader(vxsi_divide_up(cloud->balls.count, VXSI_SURVEY_RUN)));
    vxsi_reduces(&launch, &args.totals, reduction);
    vxsi_reads_balls(&launch, &args.balls, cloud);
    VXSI_TRY(vxsi_run(&launch));
    return vxsi_reduction_end(reduction, cloud->totals);
}

/* Estimates the union's leaves from those in a sample of the columns of cells. */
static vxs_status sample_leaves(const vxsi_cloud *cloud, double *leaves)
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
    vxsi_reads_balls(&sampling, &sample.balls, cloud);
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

static vxs_status require_leaves(const vxsi_cloud *cloud, double leaves)
{
    return vxsi_require_room(cloud->devices, &cloud->placing, leaves * PEAK_LEAF_BYTES);
}

/* The union needs no less than its largest ball, and no more than all of them apart. */
static vxs_status require_room(const vxsi_cloud *cloud)
{
    double leaves = (double)cloud->totals[VXSI_BALL_LEAVES];
    if (require_leaves(cloud, leaves) == VXS_OK) {
        return VXS_OK;
    }
    VXSI_TRY(require_leaves(cloud, (double)cloud->totals[VXSI_MOST_BALL_LEAVES]));
    VXSI_TRY(sample_leaves(cloud, &leaves));
    return require_leaves(cloud, leaves);
}

static vxs_status assign_helpers(vxsi_cloud *cloud)
{
    VXSI_OWNED(vxs_array) counts = NULL;
    VXSI_TRY(
        vxsi_array_create(cloud->devices, cloud->positions->shares, sizeof(uint64_t), &counts));
    vxsi_count_helpers_args args = {0};
    vxsi_launch launch = VXSI_LAUNCH(count_helpers, &args, cloud->devices, counts->shares);
    vxsi_reads_balls(&launch, &args.balls, cloud);
    vxsi_writes(&launch, &args.counts, counts);
    VXSI_TRY(vxsi_run(&launch));
    VXSI_MOVE(cloud->first_helpers, counts);
    return vxsi_prefix_sum(cloud->first_helpers, NULL);
}

vxs_status vxsi_cloud_create(const vxs_trimesh *points, const vxs_sdf_options *options,
                             vxsi_cloud **cloud)
{
    VXSI_TRY(check_options(points, options));
    vxs_array *radii = options->radius.value > 0 ? NULL : points->buffers[VXS_TRIMESH_RADII];
    VXSI_OWNED(vxsi_cloud) created = NULL;
    VXSI_TRY(VXSI_NEW(created, 1));
    created->devices = vxs_trimesh_device_mesh(points);
    VXSI_TRY(place(created, points, radii, *options));
    VXSI_TRY(vxsi_array_replicate(points->buffers[VXS_TRIMESH_POSITIONS], &created->positions));
    VXSI_TRY(radii ? vxsi_array_replicate(radii, &created->radii) : VXS_OK);
    VXSI_TRY(survey(created));
    VXSI_TRY(require_room(created));
    VXSI_TRY(created->totals[VXSI_BALL_HELPERS] ? assign_helpers(created) : VXS_OK);
    VXSI_MOVE(*cloud, created);
    return VXS_OK;
}
