/* The exact Euclidean distance transform, an axis at a time, as by Saito and Toriwaki: a sweep
 * along x, and then along y and z the lower envelope of a parabola for each voxel. It works on the
 * foreground's leaves alone, since a 0 hides all that lies behind it.
 *
 * Where the foreground is thin, each voxel finds its envelope within a few cells. If any does not,
 * the pass is done again with pivots. A voxel's best site never lies before that of an earlier
 * voxel, so the best sites of the leaves' first voxels are found by bisection, each between two
 * that are known, and then bound the search of all the others. That costs n log n for a run of n
 * voxels, however thick the solid.
 *
 * The sweep comes first because runs along x cross the most devices, and it reads only their masks.
 * Every choice depends on the whole grid, never on one device's share, so rounding is the same on
 * any split. Squares are floats, in units of a voxel's shortest side. */
#include "base/options.h"
#include "base/transform.h"
#include "device/collective.h"
#include "ops/labels/envelope_kernels.h"
#include "ops/labels/foreground.h"
#include "ops/labels/sweep_kernels.h"

#include <voxspan/labels.h>

/* Within these, no square or distance leaves the range of a float. */
static const double LARGEST_RATIO = 1e9;
static const double LEAST_SIDE = 1e-36;
static const double LARGEST_SIDE = 1e28;

typedef struct pass {
    vxsi_topology *topology;
    vxsi_scan bounds;
    int axis;
    float weights[3];
    float unit;         /* 0 before the last pass */
    vxs_array *squares; /* from the pass before */
    vxs_array *results;
} pass;

static void pass_release(const pass *work)
{
    vxsi_topology_release(work->topology);
    vxs_array_release(work->squares);
    vxs_array_release(work->results);
}

static void reads_runs(vxsi_launch *launch, vxsi_runs *member, const pass *work)
{
    const vxsi_topology *topology = work->topology;
    int64_t margin = work->bounds.is_scan ? 0 : 8;
    member->box = work->bounds.box;
    member->low = vxsi_coord_along(work->bounds.box.min, work->axis) - margin;
    member->high = vxsi_coord_along(work->bounds.box.max, work->axis) + margin;
    member->axis = work->axis;
    vxsi_reads_index(launch, &member->index, topology);
    vxsi_reads(launch, &member->origins, topology->origins);
    vxsi_reads(launch, &member->neighbours, topology->neighbours);
    vxsi_binds_first(launch, &member->first_leaf, &topology->leaves);
    vxsi_binds_count(launch, &member->leaf_count, &topology->leaves);
}

static uint64_t box_side(const pass *work, int axis)
{
    return vxsi_lattice_over(work->bounds.box, 0, false).size[axis];
}

/* Two leaves of this level are so far apart that a run holds few of them. */
static uint32_t top_level(const pass *work)
{
    uint64_t longest = VXSI_MIN(box_side(work, work->axis) / 8, vxsi_leaf_count(work->topology));
    return vxsi_highest_bit(VXSI_MIN(longest, VXSI_ALL_CELLS / 2) | 1);
}

static vxs_status plan_whole_runs(const pass *work, vxsi_ghost_plan **plan)
{
    vxsi_request_runs_args args = {.top_level = work->axis ? top_level(work) : 0};
    vxsi_launch launch = VXSI_LEAF_LAUNCH(request_runs, &args, work->topology);
    reads_runs(&launch, &args.runs, work);
    return vxsi_plan_ghosts(&launch, &args.requests, work->topology, plan);
}

static vxs_status sweep(const pass *work)
{
    VXSI_OWNED(vxsi_ghost_plan) plan = NULL;
    VXSI_TRY(plan_whole_runs(work, &plan));
    vxsi_sweep_args args = {.weight = work->weights[0]};
    vxsi_launch launch = VXSI_LEAF_LAUNCH(sweep_runs, &args, work->topology);
    reads_runs(&launch, &args.runs, work);
    vxsi_reads_span(&launch, &args.masks, work->topology->masks, plan);
    vxsi_writes(&launch, &args.squares, work->results);
    return vxsi_run(&launch);
}

#define ENVELOPE_LAUNCH(launch, arguments, work)                                                   \
    vxsi_launch launch = VXSI_VARIANT_LAUNCH(                                                      \
        (work)->axis == 1 ? VXSI_KERNEL(envelope_along_y) : VXSI_KERNEL(envelope_along_z),         \
        arguments, (work)->topology->devices, vxsi_shares_times(&(work)->topology->leaves, 64));   \
    reads_runs(&(launch), &(arguments)->runs, work);                                               \
    vxsi_writes(&(launch), &(arguments)->results, (work)->results)

static vxs_status search_near(const pass *work, uint64_t *too_far)
{
    VXSI_OWNED(vxsi_reduction) reduction = NULL;
    VXSI_TRY(vxsi_reduction_begin(work->topology->devices, 0, 1, &reduction));
    vxsi_envelope_args args = {.weight = work->weights[work->axis], .unit = work->unit};
    ENVELOPE_LAUNCH(launch, &args, work);
    vxsi_reach reach = vxsi_reach_around(&launch, work->topology, work->topology,
                                         vxsi_axis_step(work->axis, VXSI_NEAR_CELLS));
    vxsi_reads_span(&launch, &args.squares, work->squares, reach.plan);
    vxsi_reduces(&launch, &args.too_far, reduction);
    VXSI_TRY(vxsi_run(&launch));
    return vxsi_reduction_end(reduction, too_far);
}

/* No device may read an array that another is writing, so with several, a level reads a copy. */
static vxs_status find_pivots(const pass *work, const vxsi_ghost_plan *plan, vxs_array **pivots)
{
    const vxsi_topology *topology = work->topology;
    VXSI_TRY(vxsi_array_create_zeroed(topology->devices, topology->leaves, 64 * sizeof(int32_t),
                                      pivots));
    vxsi_envelope_args args = {.weight = work->weights[work->axis], .top_level = top_level(work)};
    for (args.level = args.top_level + 1; args.level-- > 0;) {
        VXSI_OWNED(vxs_array) known = NULL;
        VXSI_TRY(topology->devices->count > 1 ? vxsi_array_clone(*pivots, &known) : VXS_OK);
        vxsi_launch launch = VXSI_VARIANT_LEAF_LAUNCH(work->axis == 1 ? VXSI_KERNEL(pivots_along_y)
                                                                      : VXSI_KERNEL(pivots_along_z),
                                                      &args, topology);
        reads_runs(&launch, &args.runs, work);
        vxsi_reads_span(&launch, &args.squares, work->squares, plan);
        vxsi_reads_span(&launch, &args.pivots, known ? known : *pivots, plan);
        vxsi_writes(&launch, &args.own_pivots, *pivots);
        VXSI_TRY(vxsi_run(&launch));
    }
    return VXS_OK;
}

static vxs_status search_far(const pass *work)
{
    VXSI_OWNED(vxsi_ghost_plan) plan = NULL;
    VXSI_OWNED(vxs_array) pivots = NULL;
    VXSI_TRY(plan_whole_runs(work, &plan));
    VXSI_TRY(find_pivots(work, plan, &pivots));
    vxsi_envelope_args args = {
        .weight = work->weights[work->axis], .has_pivots = true, .unit = work->unit};
    ENVELOPE_LAUNCH(launch, &args, work);
    vxsi_reads_span(&launch, &args.squares, work->squares, plan);
    vxsi_reads_span(&launch, &args.pivots, pivots, plan);
    return vxsi_run(&launch);
}

static vxs_status take_envelope(pass *work, int axis, float unit)
{
    vxs_array *spare = work->squares;
    work->squares = work->results;
    work->results = spare;
    work->axis = axis;
    work->unit = unit;
    uint64_t too_far = 0;
    VXSI_TRY(search_near(work, &too_far));
    return too_far ? search_far(work) : VXS_OK;
}

static vxs_status weigh_axes(const vxs_transform *transform, float weights[3], float *unit)
{
    double sides[3];
    VXSI_REQUIRE(vxsi_transform_is_orthogonal(transform),
                 "the distance transform needs voxels whose edges are at right angles; resample "
                 "the grid first");
    vxs_transform_voxel_size(transform, sides);
    double shortest = fmin(fmin(sides[0], sides[1]), sides[2]);
    for (int axis = 0; axis < 3; axis++) {
        double ratio = sides[axis] / shortest;
        VXSI_REQUIRE(
            shortest >= LEAST_SIDE && sides[axis] <= LARGEST_SIDE && ratio <= LARGEST_RATIO,
            "the distance transform needs voxel sides from %g to %g, within a factor of %g",
            LEAST_SIDE, LARGEST_SIDE, LARGEST_RATIO);
        weights[axis] = (float)(ratio * ratio);
    }
    *unit = (float)shortest;
    return VXS_OK;
}

static vxs_status transform(const vxs_grid *grid, const vxs_progress *progress, vxs_grid **result)
{
    __attribute__((cleanup(pass_release))) pass work = {0};
    float unit = 0;
    VXSI_TRY(vxsi_foreground_bounds(grid, "the distance transform",
                                    "it holds distances, and --redistance band= gives more",
                                    &work.bounds));
    VXSI_TRY(weigh_axes(grid->desc->transform, work.weights, &unit));
    VXSI_TRY(vxsi_foreground(grid, work.bounds.box, VXSI_FOREGROUND_IN_LEAVES, 2 * sizeof(float),
                             &work.topology));
    VXSI_TRY(vxsi_leaves_create(work.topology, sizeof(float), &work.squares));
    VXSI_TRY(vxsi_leaves_create(work.topology, sizeof(float), &work.results));
    VXSI_TRY(sweep(&work));
    /* An image needs no pass across its one plane. */
    int last_axis = box_side(&work, 2) > 1 ? 2 : 1;
    for (int axis = box_side(&work, 1) > 1 ? 1 : last_axis; axis <= last_axis; axis++) {
        VXSI_TRY(vxsi_progress_report(progress, axis / 3.0));
        VXSI_TRY(take_envelope(&work, axis, axis == last_axis ? unit : 0));
    }
    VXSI_TRY(vxsi_foreground_result(grid, work.topology, false, result));
    VXSI_MOVE((*result)->channels[0].leaves, work.results);
    return vxsi_grid_create_blank_tiles(*result);
}

vxs_status vxs_grid_distance(const vxs_grid *grid, const vxs_distance_options *options,
                             vxs_grid **result)
{
    VXSI_CLEAR_OUTPUT(result);
    VXSI_ENTER_GRID(grid);
    VXSI_START(vxs_distance_options, ours, options);
    return vxsi_grid_deliver(transform(grid, &ours.progress, result), &ours.progress, result);
}
