/* A union of many small solids is made in one pass. Each solid marks the slots that it reaches, and
 * a slot deep inside any becomes a tile. Each leaf then lists its solids and takes the least
 * distance, so no value needs an atomic, and the order of a list cannot matter.
 *
 * Every device holds all the solids. If they would not fit in memory apart, a sample of the cells
 * estimates the size of their union before anything is built. */
#include "ops/points/cloud.h"

#include "device/collective.h"
#include "ops/points/cloud_kernels.h"

/* At the peak a leaf has three sets of values, and its topology. */
static const double PEAK_LEAF_BYTES = 3 * VXS_LEAF_VOXELS * sizeof(float) + 256;

enum { SAMPLE_TABLE_BITS = 20 };

void vxsi_cloud_release(vxsi_cloud *cloud)
{
    if (cloud) {
        vxs_array_release(cloud->positions);
        vxs_array_release(cloud->radii);
        vxs_array_release(cloud->first_extras);
        free(cloud);
    }
}

void vxsi_reads_balls(vxsi_launch *launch, vxsi_balls *member, const vxsi_cloud *cloud)
{
    *member = cloud->balls;
    vxsi_reads(launch, &member->positions, cloud->positions);
    vxsi_reads(launch, &member->radii, cloud->radii);
}

void vxsi_reads_jobs(vxsi_launch *launch, vxsi_jobs *member, const vxsi_cloud *cloud)
{
    member->count = cloud->solid_count;
    vxsi_reads(launch, &member->first_extras, cloud->first_extras);
}

static vxs_status check_options(const vxs_trimesh *trimesh, const vxs_sdf_options *options,
                                const char *what)
{
    double radius = options->radius.value;
    VXSI_REQUIRE(options->fill == VXS_FILL_SOLID || options->fill == VXS_FILL_WINDING,
                 "a fill rule is for triangles, and %s take a radius instead", what);
    VXSI_REQUIRE(options->thickness.value == 0,
                 "a thickness is for triangles, and %s take a radius instead", what);
    VXSI_REQUIRE(radius >= 0 && isfinite(radius), "the radius must be a positive number, not %g",
                 radius);
    VXSI_REQUIRE(radius > 0 || trimesh->buffers[VXS_TRIMESH_RADII],
                 "the %s have no radii of their own, so give a radius", what);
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
        cloud->extent[axis] = bounds.max[axis] - bounds.min[axis];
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
                                .radius_scale = 1 / placing->voxel_size,
                                .band = placing->band,
                                .are_solid = true};
    memcpy(cloud->balls.offset, placing->offset, sizeof placing->offset);
    return VXS_OK;
}

vxs_status vxsi_cloud_create(const vxs_trimesh *trimesh, const vxs_sdf_options *options,
                             const char *what, vxsi_cloud **cloud)
{
    VXSI_TRY(check_options(trimesh, options, what));
    vxs_array *radii = options->radius.value > 0 ? NULL : trimesh->buffers[VXS_TRIMESH_RADII];
    VXSI_OWNED(vxsi_cloud) created = NULL;
    VXSI_TRY(VXSI_NEW(created, 1));
    created->devices = vxs_trimesh_device_mesh(trimesh);
    created->solid_count = vxsi_vertex_count(trimesh);
    VXSI_TRY(place(created, trimesh, radii, *options));
    VXSI_TRY(vxsi_array_replicate(trimesh->buffers[VXS_TRIMESH_POSITIONS], &created->positions));
    VXSI_TRY(radii ? vxsi_array_replicate(radii, &created->radii) : VXS_OK);
    VXSI_MOVE(*cloud, created);
    return VXS_OK;
}

vxs_status vxsi_cloud_of_reaches(const vxsi_cloud *cloud, double spacing, double factor,
                                 double least, vxsi_cloud **reaches)
{
    const vxsi_balls *balls = &cloud->balls;
    VXSI_TRY(VXSI_NEW(*reaches, 1));
    **reaches = (vxsi_cloud){.devices = cloud->devices,
                             .placing = cloud->placing,
                             .balls = {.radius = fmax(balls->radius * factor / spacing, least),
                                       .radius_scale = balls->radius_scale * factor / spacing,
                                       .least_radius = least,
                                       .per_voxel = balls->per_voxel / spacing},
                             .positions = vxsi_array_retain(cloud->positions),
                             .radii = cloud->radii ? vxsi_array_retain(cloud->radii) : NULL,
                             .solid_count = cloud->solid_count};
    for (int axis = 0; axis < 3; axis++) {
        (*reaches)->extent[axis] = cloud->extent[axis];
        (*reaches)->balls.offset[axis] = balls->offset[axis] / spacing;
    }
    return VXS_OK;
}

vxs_status vxsi_require_leaves(const vxsi_cloud *cloud, double leaves)
{
    return vxsi_require_room(cloud->devices, &cloud->placing, leaves * PEAK_LEAF_BYTES);
}

vxs_status vxsi_count_sampled_leaves(vxsi_launch *launch, vxsi_marks *table, uint64_t *count)
{
    vxs_device_mesh *devices = launch->devices;
    VXSI_OWNED(vxs_array) words = NULL;
    VXSI_TRY(vxsi_array_create_zeroed(devices, vxsi_shares_leader(1 + (1U << SAMPLE_TABLE_BITS)),
                                      sizeof(uint64_t), &words));
    table->table_bits = SAMPLE_TABLE_BITS;
    vxsi_writes(launch, &table->words, words);
    VXSI_TRY(vxsi_run(launch));

    VXSI_OWNED(vxsi_reduction) reduction = NULL;
    VXSI_TRY(vxsi_reduction_begin(devices, 1, 0, &reduction));
    vxsi_count_samples_args args = {0};
    vxsi_launch counting =
        VXSI_LAUNCH(count_samples, &args, devices, vxsi_shares_leader(1U << SAMPLE_TABLE_BITS));
    vxsi_reduces(&counting, &args.totals, reduction);
    vxsi_reads(&counting, &args.table, words);
    VXSI_TRY(vxsi_run(&counting));
    return vxsi_reduction_end(reduction, count);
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

vxs_status vxsi_mark_union(vxsi_launch *launch, vxsi_marks *marks, const vxsi_stage *stage)
{
    vxsi_writes_marks(launch, marks, stage);
    VXSI_TRY(vxsi_run(launch));
    return stage->level == VXSI_LEVEL_ROOT ? VXS_OK : drop_inner_children(stage->marks);
}

vxs_status vxsi_list_by_leaf(vxsi_launch *launch, vxsi_listing *listing, const vxsi_cloud *cloud,
                             const vxsi_topology *topology, vxs_array **ends, vxs_array **lists)
{
    vxs_device_mesh *devices = cloud->devices;
    VXSI_FREED vxsi_share_table *jobs = NULL;
    VXSI_TRY(vxsi_shares_for_holders(devices, &topology->leaves, vxsi_job_count(cloud), &jobs));
    VXSI_TRY(vxsi_array_create_zeroed(devices, topology->leaves, sizeof(uint64_t), ends));
    launch->items = vxsi_shares_of(jobs);
    vxsi_reads_index(launch, &listing->index, topology);
    vxsi_binds_first(launch, &listing->first, &topology->leaves);
    vxsi_binds_count(launch, &listing->count, &topology->leaves);
    vxsi_writes(launch, &listing->ends, *ends);
    VXSI_TRY(vxsi_run(launch));
    VXSI_FREED vxsi_share_table *places = NULL;
    VXSI_TRY(vxsi_prefix_sum(*ends, &places));
    VXSI_TRY(vxsi_array_create(devices, vxsi_shares_of(places), sizeof(uint32_t), lists));
    vxsi_writes(launch, &listing->lists, *lists);
    return vxsi_run(launch);
}
