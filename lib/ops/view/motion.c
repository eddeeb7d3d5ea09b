/* Majorants of a density that a velocity moves, as a grid of tiles for view/media.h to walk.
 *
 * A sample at x reads the density at x - t v(x). So the range of the velocity over a cube, times
 * the shutter's interval, gives a box upstream, and the density's greatest value in that box is the
 * cube's majorant. Cubes of 128 voxels are tried first, and those that any density reaches are cut
 * into cubes of 8. Ranges come from tables of 4-cubes and of lower nodes. Those are small enough
 * for every device to have, so no halo is needed however far the density moves.
 *
 * Every range must be conservative: it may hold too much, but never miss a value. */
#include "base/options.h"
#include "base/transform.h"
#include "base/vector.h"
#include "base/watch.h"
#include "device/collective.h"
#include "grid/stage_launch.h"
#include "ops/view/motion_kernels.h"
#include "ops/view/view.h"

#include <voxspan/query.h>

typedef struct channel_ranges {
    const vxsi_topology *topology;
    const vxs_array *tiles;
    vxs_array *octants, *nodes;
    float magnitude; /* the greatest */
} channel_ranges;

typedef struct motion {
    vxs_grid *density, *velocity; /* as floats */
    channel_ranges densities, velocities[3];
    double open, close;
} motion;

static void release_motion(motion *job)
{
    if (job) {
        for (int c = 0; c < 4; c++) {
            channel_ranges *ranges = c < 3 ? &job->velocities[c] : &job->densities;
            vxs_array_release(ranges->octants);
            vxs_array_release(ranges->nodes);
        }
        vxs_grid_release(job->density);
        vxs_grid_release(job->velocity);
        free(job);
    }
}

VXSI_DEFINE_OWNED(motion, release_motion)

/* With no octants, the values are tiles. */
static vxs_status bound_values(const vxs_array *values, vxs_array *octants,
                               vxsi_reduction *greatest)
{
    vxsi_bound_octants_args args = {0};
    vxsi_launch launch = VXSI_ARRAY_LAUNCH(bound_octants, &args, octants ? octants : values);
    vxsi_reduces(&launch, &args.totals, greatest);
    vxsi_reads(&launch, &args.values, values);
    vxsi_writes(&launch, &args.octants, octants);
    return vxsi_run(&launch);
}

static vxs_status bound_octants(const vxs_array *leaves, channel_ranges *ranges)
{
    vxs_device_mesh *devices = ranges->topology->devices;
    VXSI_OWNED(vxs_array) own = NULL;
    VXSI_OWNED(vxsi_reduction) greatest = NULL;
    uint64_t bits = 0;
    VXSI_TRY(vxsi_array_create(devices, vxsi_shares_times(&ranges->topology->leaves, 8),
                               sizeof(vxsi_value_bounds), &own));
    VXSI_TRY(vxsi_reduction_begin(devices, 0, 1, &greatest));
    VXSI_TRY(bound_values(leaves, own, greatest));
    VXSI_TRY(bound_values(ranges->tiles, NULL, greatest));
    VXSI_TRY(vxsi_reduction_end(greatest, &bits));
    ranges->magnitude = vxsi_bits_float((uint32_t)bits);
    return vxsi_array_replicate(own, &ranges->octants);
}

static void reads_ranges(vxsi_launch *launch, vxsi_range_tree *tree, const channel_ranges *ranges)
{
    tree->whole = (vxsi_value_bounds){-ranges->magnitude, ranges->magnitude};
    vxsi_reads_index(launch, &tree->index, ranges->topology);
    vxsi_reads(launch, &tree->octants, ranges->octants);
    vxsi_reads(launch, &tree->nodes, ranges->nodes);
    vxsi_reads(launch, &tree->tiles, ranges->tiles);
}

static vxs_status bound_channel(const vxs_grid *grid, int channel, channel_ranges *ranges)
{
    const vxsi_topology *topology = grid->topology;
    *ranges = (channel_ranges){.topology = topology, .tiles = grid->channels[channel].tiles};
    VXSI_TRY(bound_octants(grid->channels[channel].leaves, ranges));
    VXSI_OWNED(vxs_array) nodes = NULL;
    VXSI_TRY(vxsi_replica_create(topology->devices, topology->child_counts[VXSI_LEVEL_UPPER],
                                 sizeof(vxsi_value_bounds), &nodes));
    vxsi_bound_lower_nodes_args args = {0};
    vxsi_launch launch = VXSI_ARRAY_LAUNCH(bound_lower_nodes, &args, nodes);
    reads_ranges(&launch, &args.tree, ranges);
    vxsi_writes(&launch, &args.nodes, nodes);
    VXSI_TRY(vxsi_run(&launch));
    VXSI_MOVE(ranges->nodes, nodes);
    return VXS_OK;
}

static vxsi_affine map_between(const vxs_map *from, const vxs_map *to)
{
    vxsi_affine map;
    for (int k = 0; k < 4; k++) {
        vxs_double3 column =
            vxs_double3_of(from->to_world[0][k], from->to_world[1][k], from->to_world[2][k]);
        column = k < 3 ? vxs_map_direction_to_index(to, column) : vxs_map_to_index(to, column);
        for (int row = 0; row < 3; row++) {
            map.rows[row][k] = vxsi_component(column, row);
        }
    }
    return map;
}

static void reads_motion(vxsi_launch *launch, vxsi_moving_density *moving, const motion *job)
{
    vxs_map density = vxsi_transform_map(job->density->desc->transform);
    vxs_map velocity = vxsi_transform_map(job->velocity->desc->transform);
    moving->to_velocity = map_between(&density, &velocity);
    memcpy(moving->to_voxels, density.to_index, sizeof moving->to_voxels);
    moving->open = job->open;
    moving->close = job->close;
    moving->is_staggered = vxsi_is_staggered(job->velocity->desc);
    reads_ranges(launch, &moving->density, &job->densities);
    for (int c = 0; c < 3; c++) {
        reads_ranges(launch, &moving->velocity[c], &job->velocities[c]);
    }
}

/* No sample is moved further along any axis, in voxels. Infinite if the velocity is. */
static double furthest_move(const motion *job)
{
    vxs_map map = vxsi_transform_map(job->density->desc->transform);
    double furthest = 0;
    for (int axis = 0; axis < 3; axis++) {
        double speed = 0;
        for (int c = 0; c < 3; c++) {
            speed += fabs(map.to_index[axis][c]) * job->velocities[c].magnitude;
        }
        furthest =
            fmax(furthest, isfinite(speed) ? speed * fmax(-job->open, job->close) : HUGE_VAL);
    }
    return furthest;
}

static vxs_status mark_roots(const vxsi_stage *stage, const motion *job, bool of_tiles)
{
    const vxsi_topology *source = job->density->topology;
    vxsi_mark_motion_roots_args args = {.reach = furthest_move(job) + 2};
    VXSI_EVEN_LAUNCH(launch, mark_motion_roots, &args, source->devices,
                     of_tiles ? vxsi_stored_tile_count(source)
                              : source->child_counts[VXSI_LEVEL_UPPER]);
    vxsi_writes_marks(&launch, &args.marks, stage);
    vxsi_reads(&launch, &args.nodes, of_tiles ? NULL : source->nodes[VXSI_LEVEL_LOWER]);
    vxsi_reads(&launch, &args.tiles, source->tiles);
    return vxsi_run(&launch);
}

static vxs_status mark_reached(const vxsi_stage *stage, const void *context)
{
    if (stage->level == VXSI_LEVEL_ROOT) {
        VXSI_TRY(mark_roots(stage, context, false));
        return mark_roots(stage, context, true);
    }
    const motion *job = context;
    vxsi_mark_motion_args args = {.reach = furthest_move(job) + 2};
    vxsi_launch launch =
        VXSI_LAUNCH(mark_motion, &args, stage->topology->devices, vxsi_shares_leader(0));
    vxsi_marks_slots(&launch, &args.slots, stage, 1);
    reads_motion(&launch, &args.moving, job);
    vxsi_reads(&launch, &args.extent, vxsi_acceleration_of(job->density).extent);
    return vxsi_run(&launch);
}

static vxs_status fill_tiles(const motion *job, vxs_grid *bounds)
{
    VXSI_TRY(vxsi_tiles_create(bounds->topology, sizeof(float), &bounds->channels[0].tiles));
    vxsi_fill_motion_args args = {0};
    vxsi_launch launch = VXSI_ARRAY_LAUNCH(fill_motion, &args, bounds->channels[0].tiles);
    reads_motion(&launch, &args.moving, job);
    vxsi_reads(&launch, &args.tiles, bounds->topology->tiles);
    vxsi_writes(&launch, &args.majorants, bounds->channels[0].tiles);
    return vxsi_run(&launch);
}

static vxs_status build_bounds(const motion *job, vxs_grid **bounds)
{
    VXSI_OWNED(vxsi_topology) topology = NULL;
    VXSI_OWNED(vxsi_desc) desc = NULL;
    VXSI_OWNED(vxs_grid) made = NULL;
    VXSI_TRY(vxsi_topology_build(job->density->topology->devices,
                                 &(vxsi_topology_spec){.mark = mark_reached, .context = job},
                                 &topology));
    VXSI_TRY(vxsi_desc_create(&(vxs_grid_desc){.struct_size = sizeof(vxs_grid_desc),
                                               .transform = job->density->desc->transform},
                              &desc));
    VXSI_TRY(vxsi_grid_create(topology, desc, &made));
    VXSI_TRY(vxsi_grid_create_leaves(made));
    VXSI_TRY(fill_tiles(job, made));
    VXSI_MOVE(*bounds, made);
    return VXS_OK;
}

static vxs_status take_grids(const vxs_grid *density, const vxs_grid *velocity, motion *job)
{
    VXSI_REQUIRE(velocity->topology->devices == density->topology->devices,
                 "the velocity is on another device mesh; move it first");
    VXSI_TRY(vxs_grid_cast(density, VXS_TYPE_FLOAT, NULL, &job->density));
    VXSI_TRY(vxs_grid_cast(velocity, VXS_TYPE_FLOAT, NULL, &job->velocity));
    VXSI_TRY(vxsi_require_field(density, job->density, 1, "the density"));
    VXSI_TRY(vxsi_require_field(density, job->velocity, 3, "the velocity"));
    VXSI_REQUIRE(vxsi_background_of(job->density) == 0,
                 "a moving density must have a background of 0, not %g",
                 (double)vxsi_background_of(job->density));
    return VXS_OK;
}

static vxs_status bound_motion(motion *job, vxs_grid **bounds)
{
    for (int c = 0; c < 3; c++) {
        VXSI_TRY(bound_channel(job->velocity, c, &job->velocities[c]));
    }
    VXSI_REQUIRE(
        furthest_move(job) <= VXS_MAX_MOTION_VOXELS,
        "the velocity would move the density by up to %.4g voxels, and the most is %d; give "
        "the shutter's times in the velocity's unit of time, or clamp the velocity",
        furthest_move(job), VXS_MAX_MOTION_VOXELS);
    VXSI_TRY(bound_channel(job->density, 0, &job->densities));
    VXSI_TRY(vxsi_build_acceleration(job->density));
    return build_bounds(job, bounds);
}

vxs_status vxs_grid_motion_bounds(const vxs_grid *density, const vxs_grid *velocity, double open,
                                  double close, const vxs_motion_bounds_options *options,
                                  vxs_grid **bounds)
{
    VXSI_CLEAR_OUTPUT(bounds);
    VXSI_REQUIRE_POINTER(velocity);
    VXSI_ENTER_ANY_GRID(density);
    VXSI_START(vxs_motion_bounds_options, ours, options);
    VXSI_REQUIRE(isfinite(close - open) && open <= close,
                 "a shutter needs finite times, and may not close before it opens: %g to %g", open,
                 close);
    VXSI_OWNED(motion) job = NULL;
    VXSI_TRY(VXSI_NEW(job, 1));
    *job = (motion){.open = open, .close = close};
    VXSI_TRY(take_grids(density, velocity, job));
    return vxsi_grid_deliver(bound_motion(job, bounds), &ours.progress, bounds);
}
