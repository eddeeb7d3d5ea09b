/* Semi-Lagrangian advection of fog and other float grids. Each voxel is traced back through the
 * velocity for the whole time, by Runge-Kutta steps of its own (path.h), and takes the trilinear
 * sample where it ends. The grid is therefore sampled, and blurred, only once. Where the flow
 * has stretched it far, a voxel takes the mean of several such samples.
 *
 * sweep.c says which leaves to trace. A path that outruns its leash cannot have come from the
 * grid's leaves, so it stops there, where the value is that of its true end. */
#include "base/options.h"
#include "base/transform.h"
#include "device/collective.h"
#include "field/sample.h"
#include "field/stepping.h"
#include "grid/collapse.h"
#include "grid/remap.h"
#include "ops/advect/average_kernels.h"
#include "ops/advect/sweep.h"

#include <float.h>
#include <voxspan/advect.h>
#include <voxspan/operators.h>
#include <voxspan/statistics.h>

/* Beyond this, even one fast voxel is too much. */
static const double MOST_STEPS_AT_TOP_SPEED = 1e9;

static vxs_status find_largest(vxsi_reduction *reduction, uint32_t word, const vxs_array *values,
                               uint64_t per_element)
{
    vxsi_shares counts = vxsi_shares_times(&values->shares, per_element);
    vxsi_find_largest_args args = {.word = word};
    VXSI_FREED vxsi_share_table *groups = NULL;
    VXSI_TRY(vxsi_shares_in_groups(values->devices, &counts, VXS_LEAF_VOXELS, &groups));
    vxsi_launch launch = VXSI_LAUNCH(find_largest, &args, values->devices, vxsi_shares_of(groups));
    vxsi_reduces(&launch, &args.totals, reduction);
    vxsi_binds_count(&launch, &args.count, &counts);
    vxsi_reads(&launch, &args.values, values);
    return vxsi_run(&launch);
}

/* Over every coordinate, since a trace may pass inactive voxels too. */
static vxs_status find_top_speeds(const vxs_grid *velocity, double speeds[3])
{
    uint64_t bits[3];
    VXSI_OWNED(vxsi_reduction) reduction = NULL;
    VXSI_TRY(vxsi_reduction_begin(velocity->topology->devices, 0, 3, &reduction));
    for (uint32_t c = 0; c < 3; c++) {
        VXSI_TRY(find_largest(reduction, c, velocity->channels[c].leaves, VXS_LEAF_VOXELS));
        VXSI_TRY(find_largest(reduction, c, velocity->channels[c].tiles, 1));
    }
    VXSI_TRY(vxsi_reduction_end(reduction, bits));
    for (uint32_t c = 0; c < 3; c++) {
        speeds[c] = (double)vxsi_bits_float((uint32_t)bits[c]);
        VXSI_REQUIRE(isfinite(speeds[c]), "the velocity is NaN or infinite somewhere");
    }
    return VXS_OK;
}

static vxsi_tracer tracer_for(const vxs_grid *grid, const vxs_grid *velocity,
                              const vxs_advect_options *options)
{
    static const vxs_float3 fractions[] = {
        {0, 0, 0}, {0.5F, 0, 0}, {1.0F / 3, 2.0F / 3, 0}, {0.5F, 0.5F, 1}};
    static const vxs_float3 weights[] = {
        {0, 0, 0}, {1, 0, 0}, {0, 0.75F, 0}, {1.0F / 3, 1.0F / 3, 1.0F / 6}};
    uint32_t order = options->time_order ? options->time_order : 4;
    return (vxsi_tracer){
        .is_staggered = vxsi_is_staggered(velocity->desc),
        .shares_voxels = vxsi_transform_same(grid->desc->transform, velocity->desc->transform),
        .to_velocity = vxsi_affine_between(grid->desc->transform, velocity->desc->transform),
        .cfl = options->cfl > 0 ? (float)options->cfl : 1,
        .order = order,
        .fractions = fractions[order - 1],
        .weights = weights[order - 1]};
}

/* Of the active voxels, or of the background if that is faster. */
static vxs_status find_usual_speed(const vxs_grid *velocity, double *speed)
{
    VXSI_OWNED(vxs_grid) lengths = NULL;
    vxs_statistics found = {.struct_size = sizeof found};
    VXSI_TRY(vxs_grid_magnitude(velocity, NULL, &lengths));
    VXSI_TRY(vxs_grid_statistics(lengths, &found));
    *speed = fmax(found.active_voxels ? found.mean[0] : 0, (double)vxsi_background_of(lengths));
    return VXS_OK;
}

/* A few fast voxels cost little, because paths soon leave them. So the mean speed decides. */
static vxs_status check_steps(const vxs_grid *grid, const vxs_grid *velocity, double top_speed,
                              double steps)
{
    if (!(steps <= MOST_STEPS_AT_TOP_SPEED)) {
        return vxsi_fail_too_many_steps();
    }
    double speed = 0;
    bool is_empty = !vxsi_leaf_count(grid->topology) && !vxsi_stored_tile_count(grid->topology);
    VXSI_TRY(steps > VXSI_MAX_STEPS && !is_empty ? find_usual_speed(velocity, &speed) : VXS_OK);
    return steps * speed > VXSI_MAX_STEPS * top_speed ? vxsi_fail_too_many_steps() : VXS_OK;
}

/* Sets the flow's travel, and its tracer's slopes. */
static vxs_status set_time(vxsi_flow *flow, const vxs_grid *grid, const vxs_grid *velocity,
                           double time)
{
    double speeds[3];
    double inverse[3][4];
    double travel[3] = {0, 0, 0};
    VXSI_TRY(find_top_speeds(velocity, speeds));
    vxsi_transform_invert(grid->desc->transform, inverse);
    for (int i = 0; i < 9; i++) {
        double factor = speeds[i % 3] > 0 ? inverse[i / 3][i % 3] * time : 0;
        if (!(fabs(factor) <= (double)FLT_MAX)) {
            return vxsi_fail_too_many_steps();
        }
        travel[i / 3] += fabs(factor * speeds[i % 3]);
        flow->tracer.to_slope[i / 3][i % 3] = (float)factor;
    }
    flow->travel = vxsi_load3(travel);
    return check_steps(grid, velocity, vxsi_length(vxsi_load3(speeds)),
                       vxsi_longest_travel(flow) / (double)flow->tracer.cfl);
}

/* The source's leaves that the paths from the sweep's domain, or the samples at their ends, read.
 */
static vxs_status plan_ghosts(const vxsi_sweep *sweep, const vxs_grid *grid, const vxs_grid *source,
                              vxsi_ghost_plan **plan)
{
    vxsi_request_nearby_args args = {
        .to_source = vxsi_affine_between(grid->desc->transform, source->desc->transform),
        .margin = sweep->leash + (double)VXSI_STEP_REACH + 0.5,
        .source_leaves = vxsi_leaf_count(source->topology)};
    vxsi_launch launch = VXSI_LEAF_LAUNCH(request_nearby, &args, sweep->domain);
    vxsi_reads(&launch, &args.origins, sweep->domain->origins);
    return vxsi_plan_ghosts(&launch, &args.requests, source->topology, plan);
}

typedef struct advection {
    const vxsi_flow *flow;
    const vxsi_sweep *sweep;
    const vxs_grid *source;
    const vxsi_ghost_plan *source_plan, *field_plan;
    vxsi_reduction *steps; /* or NULL */
    vxs_grid *result;
    vxs_array *ends; /* of the voxels' paths, if some are to be averaged */
} advection;

typedef enum pass { CENTRES, FACES, AVERAGES } pass;

/* Traces some channels. A pass from faces takes one, and sets no states. */
static vxs_status trace_back(const advection *work, pass kind, uint32_t first, uint32_t count)
{
    const vxs_grid *source = work->source;
    const vxsi_sweep *sweep = work->sweep;
    const vxsi_topology *varied = kind == AVERAGES ? sweep->landed : sweep->varied;
    vxsi_reach reach = {source->topology, work->source_plan};
    vxsi_advect_leaves_args args = {
        .leash = (float)sweep->leash,
        .channel_count = count,
        .sets_states = kind != FACES,
        .start = vxsi_narrowed(vxsi_axis_vector((int)first, kind == FACES ? -0.5 : 0))};
    vxsi_launch launch = VXSI_VARIANT_LEAF_LAUNCH(kind == AVERAGES ? VXSI_KERNEL(average_stretched)
                                                                   : VXSI_KERNEL(advect_leaves),
                                                  &args, sweep->domain);
    vxsi_reads_flow(&launch, &args.tracer, work->flow, -1, sweep->field, work->field_plan);
    if (varied) {
        args.has_varied = true;
        vxsi_reads_index(&launch, &args.varied, varied);
    }
    if (work->steps) {
        vxsi_reduces(&launch, &args.steps, work->steps);
    }
    vxsi_reads_index(&launch, &args.index, source->topology);
    vxsi_reads_masks(&launch, &args.states, reach);
    vxsi_reads(&launch, &args.origins, sweep->domain->origins);
    vxsi_reads(&launch, &args.reachable, sweep->has_masks ? sweep->domain->masks : NULL);
    vxsi_writes(&launch, &args.masks, work->result->topology->masks);
    vxsi_writes(&launch, &args.ends, work->ends);
    for (uint32_t c = 0; c < count; c++) {
        args.background[c] = ((const float *)source->desc->background)[first + c];
        vxsi_reads_channel(&launch, &args.source[c], source->channels[first + c], reach);
        vxsi_writes(&launch, &args.results[c], work->result->channels[first + c].leaves);
    }
    return vxsi_run(&launch);
}

static vxs_status trace_channels(const advection *work)
{
    const vxs_grid *grid = work->source;
    bool is_staggered = vxsi_is_staggered(grid->desc);
    VXSI_TRY(vxsi_grid_create_leaves(work->result));
    VXSI_TRY(trace_back(work, CENTRES, 0, is_staggered ? 0 : grid->desc->channels));
    VXSI_TRY(work->ends ? trace_back(work, AVERAGES, 0, grid->desc->channels) : VXS_OK);
    for (uint32_t c = 0; c < grid->desc->channels; c++) {
        VXSI_TRY(is_staggered ? trace_back(work, FACES, c, 1) : VXS_OK);
        VXSI_TRY(
            vxsi_remap_tiles(grid, c, work->result->topology, &work->result->channels[c].tiles));
    }
    return VXS_OK;
}

static vxs_status collapse_uniform(const vxs_grid *grid, vxs_grid **result)
{
    const vxsi_topology *topology = grid->topology;
    VXSI_OWNED(vxs_array) leaf_marks = NULL;
    VXSI_TRY(vxsi_array_create(topology->devices, topology->leaves, 1, &leaf_marks));
    vxsi_classify_advected_args args = {.channel_count = grid->desc->channels};
    vxsi_launch launch = VXSI_LEAF_LAUNCH(classify_advected, &args, topology);
    vxsi_reads(&launch, &args.masks, topology->masks);
    for (uint32_t c = 0; c < args.channel_count; c++) {
        args.background[c] = ((const float *)grid->desc->background)[c];
        vxsi_reads(&launch, &args.leaves[c], grid->channels[c].leaves);
    }
    vxsi_writes(&launch, &args.leaf_marks, leaf_marks);
    VXSI_TRY(vxsi_run(&launch));
    return vxsi_grid_collapse(grid, leaf_marks, result);
}

static vxs_status resample(const vxs_grid *grid, const vxsi_flow *flow, const vxsi_sweep *sweep,
                           uint64_t *steps, vxs_grid **moved)
{
    VXSI_OWNED(vxsi_topology) topology = NULL;
    VXSI_OWNED(vxsi_ghost_plan) source_plan = NULL;
    VXSI_OWNED(vxsi_ghost_plan) field_plan = NULL;
    VXSI_OWNED(vxsi_reduction) reduction = NULL;
    VXSI_OWNED(vxs_array) ends = NULL;
    VXSI_TRY(sweep->landed && !vxsi_is_staggered(grid->desc)
                 ? vxsi_leaves_create(sweep->domain, sizeof(vxs_float3), &ends)
                 : VXS_OK);
    VXSI_TRY(plan_ghosts(sweep, grid, grid, &source_plan));
    VXSI_TRY(plan_ghosts(sweep, grid, sweep->field, &field_plan));
    VXSI_TRY(vxsi_topology_with_new_masks(sweep->domain, &topology));
    VXSI_TRY(vxsi_grid_derive(grid, topology, moved));
    VXSI_TRY(steps ? vxsi_reduction_begin(topology->devices, 0, 1, &reduction) : VXS_OK);
    VXSI_TRY(trace_channels(
        &(advection){flow, sweep, grid, source_plan, field_plan, reduction, *moved, ends}));
    return steps ? vxsi_reduction_end(reduction, steps) : VXS_OK;
}

static vxs_status advect(const vxs_grid *grid, const vxs_grid *stored, vxsi_flow flow,
                         const vxs_advect_options *options, vxs_grid **result)
{
    VXSI_OWNED(vxsi_velocity) velocity = NULL;
    VXSI_OWNED(vxsi_sweep) sweep = NULL;
    VXSI_OWNED(vxs_grid) moved = NULL;
    VXSI_TRY(vxsi_progress_report(&options->progress, 0));
    VXSI_TRY(vxsi_velocity_create(stored, grid, &velocity));
    flow.velocity = velocity;
    VXSI_TRY(vxsi_sweep_create(grid, &flow, &options->progress, &sweep));
    VXSI_TRY(vxsi_progress_report(&options->progress, 0.5));
    VXSI_TRY(resample(grid, &flow, sweep, options->steps, &moved));
    return collapse_uniform(moved, result);
}

static vxs_status check_request(const vxs_grid *grid, const vxs_grid *velocity, double time,
                                const vxs_advect_options *options)
{
    VXSI_TRY(vxsi_require_float(grid, "advection"));
    VXSI_REQUIRE(grid->desc->channels <= 3, "advection takes up to 3 channels, but the grid has %u",
                 grid->desc->channels);
    VXSI_REQUIRE(grid->desc->grid_class != VXS_CLASS_LEVEL_SET,
                 "this would spoil a level set's band; vxs_level_set_advect keeps it");
    VXSI_REQUIRE(grid->desc->transform->kind == VXS_TRANSFORM_AFFINE,
                 "the grid is a frustum; resample it first");
    VXSI_TRY(vxsi_check_stepping(time, options->time_order, options->cfl));
    return vxsi_require_field(grid, velocity, 3, "the velocity field");
}

vxs_status vxs_grid_advect(const vxs_grid *grid, const vxs_grid *velocity, double time,
                           const vxs_advect_options *options, vxs_grid **result)
{
    VXSI_CLEAR_OUTPUT(result);
    VXSI_ENTER_GRID(grid);
    VXSI_OPTIONS(vxs_advect_options, ours, options);
    VXSI_TRY(check_request(grid, velocity, time, &ours));
    vxsi_flow flow = {.tracer = tracer_for(grid, velocity, &ours)};
    VXSI_TRY(set_time(&flow, grid, velocity, time));
    if (ours.steps) {
        *ours.steps = 0;
    }
    return vxsi_grid_deliver(vxsi_longest_travel(&flow) > 0
                                 ? advect(grid, velocity, flow, &ours, result)
                                 : vxsi_grid_unchanged(grid, result),
                             &ours.progress, result);
}
