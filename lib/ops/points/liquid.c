/* A liquid's surface, in two scales. Zhu and Bridson's blend of the particles (blend.h) keeps
 * drops, sheets and threads, but leaves the particles' noise on calm water. So that blend is first
 * taken on a coarse lattice, with a wider reach, and blurred widely, less the shrinkage of a
 * blur. The result, the guide, replaces the blend wherever the liquid is level or deep.
 *
 * Only particles near the surface reach the voxels, so those cost the area and not the volume. */
#include "ops/points/liquid.h"

#include "device/collective.h"
#include "field/redistance.h"
#include "geometry/bvh.h"
#include "grid/stage_launch.h"
#include "grid/stencil_pass.h"
#include "ops/points/ball_lists.h"
#include "ops/points/liquid_kernels.h"

/* In voxels. With less, the blend would be noise between them. */
static const double LEAST_RADIUS = 0.5;

/* A particle of the mean radius reaches two nodes, and none reaches less. */
static const double RADII_PER_NODE = 3;

typedef struct liquid {
    vxsi_cloud *all, *shallow; /* their reaches among the voxels */
    double spacing;            /* of the guide's nodes, in voxels */
    vxsi_topology *nodes;
    vxs_array *distances, *weights;
} liquid;

static void release_liquid(liquid *work)
{
    vxsi_cloud_release(work->all);
    vxsi_cloud_release(work->shallow);
    vxsi_topology_release(work->nodes);
    vxs_array_release(work->distances);
    vxs_array_release(work->weights);
}

static vxs_status find_reaches(const vxsi_cloud *cloud, vxsi_cloud **reaches)
{
    return vxsi_cloud_of_reaches(cloud, 1, VXSI_PARTICLE_REACH,
                                 (double)VXSI_PARTICLE_REACH * LEAST_RADIUS, reaches);
}

static vxs_status mark_margin(const vxsi_stage *stage, const void *context)
{
    const vxsi_topology *reached = context;
    vxsi_mark_margin_args args = {0};
    vxsi_launch launch =
        VXSI_LAUNCH(mark_margin, &args, reached->devices, vxsi_shares_times(&reached->leaves, 27));
    vxsi_writes_marks(&launch, &args.marks, stage);
    vxsi_reads(&launch, &args.origins, reached->origins);
    return vxsi_run(&launch);
}

/* With a margin of one leaf for the blur. */
static vxs_status place_nodes(const vxsi_cloud *coarse, vxsi_topology **nodes)
{
    VXSI_OWNED(vxsi_topology) reached = NULL;
    vxsi_topology_spec spec = {.mark = vxsi_mark_balls, .context = coarse, .index_only = true};
    VXSI_TRY(vxsi_topology_build(coarse->devices, &spec, &reached));
    spec = (vxsi_topology_spec){
        .mark = mark_margin, .context = reached, .value_bytes = 3 * sizeof(float)};
    VXSI_TRY(vxsi_topology_build(coarse->devices, &spec, nodes));
    return vxsi_activate_all((*nodes)->masks);
}

static vxs_status find_occupancy(const vxsi_cloud *coarse, vxsi_topology *nodes, vxs_grid **grid)
{
    VXSI_BALL_LISTS lists = {.cloud = coarse, .topology = nodes};
    VXSI_TRY(vxsi_list_balls(&lists));
    VXSI_TRY(vxsi_grid_create_changed(nodes, &(vxs_grid_desc){.struct_size = sizeof(vxs_grid_desc)},
                                      grid));
    VXSI_TRY(vxsi_grid_create_leaves(*grid));
    VXSI_TRY(vxsi_grid_create_blank_tiles(*grid));
    vxsi_occupancy_args args = {0};
    vxsi_launch launch = VXSI_VARIANT_LAUNCH(coarse->radii ? VXSI_KERNEL(occupancy_with_radii)
                                                           : VXSI_KERNEL(occupancy),
                                             &args, nodes->devices, nodes->leaves);
    vxsi_reads_listed_balls(&launch, &args.listed, &lists);
    vxsi_writes(&launch, &args.leaves, (*grid)->channels[0].leaves);
    return vxsi_run(&launch);
}

/* Each round adds a variance of 1. */
static vxs_status blur(const vxs_grid *occupancy, int rounds, vxs_grid **blurred)
{
    VXSI_TRY(vxsi_grid_derive(occupancy, occupancy->topology, blurred));
    vxsi_grid_share_channels(*blurred, occupancy);
    for (int pass = 0; pass < 3 * rounds; pass++) {
        vxsi_guide_args args = {0};
        args.along[pass % 3] = 1;
        vxsi_launch launch = VXSI_LEAF_LAUNCH(blur_occupancy, &args, occupancy->topology);
        VXSI_TRY(vxsi_stencil_update(&launch, &args.stencil, *blurred, NULL));
    }
    return VXS_OK;
}

static vxs_status derive(VXSI_VARIANT(vxsi_guide_args) kernel, const vxs_grid *const blurs[3],
                         vxs_array **replica)
{
    const vxsi_topology *nodes = blurs[1]->topology;
    vxsi_guide_args args = {0};
    vxsi_launch launch = VXSI_VARIANT_LAUNCH(kernel, &args, nodes->devices, nodes->leaves);
    vxsi_reads(&launch, &args.narrower, blurs[0]->channels[0].leaves);
    vxsi_reads(&launch, &args.wider, blurs[2]->channels[0].leaves);
    VXSI_TRY(vxsi_stencil_pass(&launch, &args.stencil, blurs[1], 0, NULL, replica));
    return vxsi_make_replica(replica);
}

static vxs_status blur_occupancy(const vxsi_cloud *cloud, liquid *work, vxs_grid **blurred)
{
    VXSI_OWNED(vxsi_cloud) coarse = NULL;
    VXSI_OWNED(vxs_grid) occupancy = NULL;
    VXSI_TRY(vxsi_cloud_of_reaches(cloud, work->spacing, 2 * RADII_PER_NODE, 2, &coarse));
    VXSI_TRY(vxsi_plan_balls(coarse, NULL));
    VXSI_TRY(place_nodes(coarse, &work->nodes));
    VXSI_TRY(find_occupancy(coarse, work->nodes, &occupancy));
    return blur(occupancy, 1, blurred);
}

static vxs_status make_guide(const vxsi_cloud *cloud, liquid *work)
{
    VXSI_OWNED(vxs_grid) narrower = NULL;
    VXSI_OWNED(vxs_grid) middle = NULL;
    VXSI_OWNED(vxs_grid) wider = NULL;
    VXSI_TRY(blur_occupancy(cloud, work, &narrower));
    VXSI_TRY(blur(narrower, 1, &middle));
    VXSI_TRY(blur(middle, 2, &wider));
    const vxs_grid *const blurs[] = {narrower, middle, wider};
    VXSI_TRY(derive(VXSI_KERNEL(guide_distances), blurs, &work->distances));
    return derive(VXSI_KERNEL(guide_weights), blurs, &work->weights);
}

static void reads_guide(vxsi_launch *launch, vxsi_guide_view *member, const liquid *work)
{
    member->per_node = 1 / work->spacing;
    vxsi_reads_index(launch, &member->index, work->nodes);
    vxsi_reads(launch, &member->distances, work->distances);
    vxsi_reads(launch, &member->weights, work->weights);
}

/* Replaces an array of every particle's floats with a replica of some particles'. */
static vxs_status gather(const vxs_array *numbers, vxs_array **values)
{
    VXSI_OWNED(vxs_array) gathered = NULL;
    VXSI_TRY(
        vxsi_array_create(numbers->devices, numbers->shares, (*values)->element_size, &gathered));
    vxsi_gather_particles_args args = {.width = gathered->element_size / sizeof(float)};
    vxsi_launch launch = VXSI_ARRAY_LAUNCH(gather_particles, &args, numbers);
    vxsi_reads(&launch, &args.numbers, numbers);
    vxsi_reads(&launch, &args.from, *values);
    vxsi_writes(&launch, &args.to, gathered);
    VXSI_TRY(vxsi_run(&launch));
    vxsi_array_replace(values, &gathered);
    return vxsi_make_replica(values);
}

static vxs_status keep_only(const vxs_array *numbers, vxsi_cloud *cloud)
{
    if (vxsi_array_count(numbers) == cloud->solid_count) {
        return VXS_OK;
    }
    cloud->solid_count = vxsi_array_count(numbers);
    VXSI_TRY(gather(numbers, &cloud->positions));
    return cloud->radii ? gather(numbers, &cloud->radii) : VXS_OK;
}

vxs_status vxsi_drop_hidden_particles(vxsi_cloud *cloud)
{
    if (!cloud->radii || !cloud->solid_count) {
        return VXS_OK;
    }
    VXSI_OWNED(vxs_array) numbers = NULL;
    vxsi_pick_visible_args args = {0};
    vxsi_launch launch =
        VXSI_LAUNCH(pick_visible, &args, cloud->devices, vxsi_shares_leader(cloud->solid_count));
    vxsi_reads(&launch, &args.radii, cloud->radii);
    VXSI_TRY(vxsi_run_expanding(&launch, &args.numbers, sizeof(uint32_t), &numbers));
    VXSI_REQUIRE(vxsi_array_count(numbers), "every particle's own radius is 0, so give a radius");
    return keep_only(numbers, cloud);
}

static vxs_status pick_shallow(const vxsi_cloud *cloud, liquid *work)
{
    VXSI_OWNED(vxs_array) numbers = NULL;
    VXSI_TRY(find_reaches(cloud, &work->all));
    VXSI_TRY(find_reaches(cloud, &work->shallow));
    vxsi_pick_shallow_args args = {0};
    vxsi_launch launch =
        VXSI_LAUNCH(pick_shallow, &args, cloud->devices, vxsi_shares_leader(cloud->solid_count));
    vxsi_reads_balls(&launch, &args.balls, work->all);
    reads_guide(&launch, &args.guide, work);
    VXSI_TRY(vxsi_run_expanding(&launch, &args.numbers, sizeof(uint32_t), &numbers));
    VXSI_TRY(keep_only(numbers, work->shallow));
    return vxsi_plan_balls(work->shallow, NULL);
}

static bool may_hide_a_root(const vxsi_cloud *cloud)
{
    double thinnest = fmin(fmin(cloud->extent[0], cloud->extent[1]), cloud->extent[2]);
    return thinnest * cloud->balls.per_voxel > 1 << (vxsi_slot_shift(VXSI_LEVEL_ROOT) - 1);
}

/* The root has no slots to try for depths, so there every particle marks its own. */
static vxs_status mark(const vxsi_stage *stage, const void *context)
{
    const liquid *work = context;
    VXSI_TRY(vxsi_mark_balls(stage, work->shallow));
    if (stage->level == VXSI_LEVEL_ROOT) {
        return may_hide_a_root(work->all) ? vxsi_mark_balls(stage, work->all) : VXS_OK;
    }
    vxsi_mark_depths_args args = {0};
    vxsi_launch launch = VXSI_LAUNCH(mark_depths, &args, work->all->devices, (vxsi_shares){0});
    vxsi_marks_slots(&launch, &args.slots, stage, 1);
    reads_guide(&launch, &args.guide, work);
    return vxsi_run(&launch);
}

static vxs_status fill(const liquid *work, vxs_grid *grid)
{
    const vxsi_topology *topology = grid->topology;
    VXSI_BALL_LISTS lists = {.cloud = work->shallow, .topology = topology};
    VXSI_OWNED(vxs_array) doubts = NULL;
    VXSI_TRY(vxsi_list_balls(&lists));
    VXSI_TRY(vxsi_leaves_create(topology, sizeof(float), &doubts));
    for (int pass = 0; pass < 2; pass++) {
        vxsi_liquid_args args = {.units = vxsi_band_units_of(grid),
                                 .spacing = (float)work->spacing};
        vxsi_launch launch =
            VXSI_VARIANT_LAUNCH(!pass                  ? VXSI_KERNEL(follow_guide)
                                : work->shallow->radii ? VXSI_KERNEL(liquid_with_radii)
                                                       : VXSI_KERNEL(liquid),
                                &args, topology->devices, topology->leaves);
        vxsi_reads_listed_balls(&launch, &args.listed, &lists);
        reads_guide(&launch, &args.guide, work);
        vxsi_writes(&launch, &args.leaves, grid->channels[0].leaves);
        vxsi_writes(&launch, &args.doubts, doubts);
        VXSI_TRY(vxsi_run(&launch));
    }
    return VXS_OK;
}

/* Negative inside, but no distance yet. */
static vxs_status find_field(const vxsi_cloud *cloud, const vxs_sdf_options *options,
                             vxs_grid **grid)
{
    __attribute__((cleanup(release_liquid))) liquid work = {0};
    VXSI_OWNED(vxsi_topology) topology = NULL;
    VXSI_TRY(vxsi_mean_radius(cloud, &work.spacing));
    work.spacing = RADII_PER_NODE * fmax(work.spacing, LEAST_RADIUS);
    VXSI_TRY(make_guide(cloud, &work));
    VXSI_TRY(vxsi_progress_report(&options->progress, 0.3));
    VXSI_TRY(pick_shallow(cloud, &work));
    vxsi_topology_spec spec = {.mark = mark, .context = &work, .value_bytes = 2 * sizeof(float)};
    VXSI_TRY(vxsi_topology_build(cloud->devices, &spec, &topology));
    VXSI_TRY(vxsi_placed_grid(&cloud->placing, options->name, topology, grid));
    return fill(&work, *grid);
}

vxs_status vxsi_liquid_surface(const vxsi_cloud *cloud, const vxs_sdf_options *options,
                               vxs_grid **grid)
{
    VXSI_TRY(vxsi_progress_report(&options->progress, 0));
    VXSI_TRY(find_field(cloud, options, grid));
    VXSI_TRY(vxsi_progress_report(&options->progress, 0.7));
    VXSI_TRY(vxsi_band_prune(grid, true));
    VXSI_TRY(vxsi_band_remeasure(grid, vxsi_background_of(*grid)));
    if (!vxsi_leaf_count((*grid)->topology)) {
        vxsi_warn(
            cloud->devices,
            "the particles fell between the voxels, whose size is %g, so the level set is empty",
            cloud->placing.voxel_size);
    }
    return VXS_OK;
}
