/* Semi-Lagrangian advection of fog and other float grids. Each voxel is traced back through the
 * velocity by Runge-Kutta steps of order 1 to 3, and takes the trilinear sample where it ends.
 *
 * The time is cut into stages that move at most 8 voxels, so a trace never leaves the neighbouring
 * cells. A stage dilates the topology by that much, traces it back, and turns uniform leaves into
 * tiles. */
#include "base/options.h"
#include "base/transform.h"
#include "device/collective.h"
#include "field/grow.h"
#include "field/sample.h"
#include "field/stepping.h"
#include "grid/collapse.h"
#include "grid/remap.h"
#include "grid/voxels.h"
#include "ops/advect/advect_kernels.h"

#include <voxspan/advect.h>

/* Absorbs the rounding of a time that is meant to move whole voxels. */
static const double TRAVEL_SLACK = 1e-6;

typedef struct advection {
    const vxs_grid *velocity;
    vxsi_backtrace trace;
    vxs_coord radius; /* of one stage */
    uint64_t stages;
} advection;

static vxs_status find_largest(vxsi_reduction *reduction, uint32_t word, const vxs_array *values,
                               uint64_t per_element)
{
    vxsi_shares counts = vxsi_shares_times(&values->shares, per_element);
    vxsi_find_largest_args args = {.word = word};
    vxsi_launch launch = VXSI_LAUNCH(find_largest, &args, values->devices, counts);
    for (uint32_t d = 0; d < VXS_MAX_DEVICES; d++) {
        launch.items.counts[d] = vxsi_divide_up(counts.counts[d], VXS_LEAF_VOXELS);
    }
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

static double whole_parts(double length, double longest)
{
    return ceil(length / longest * (1 - TRAVEL_SLACK));
}

static vxs_status plan(const vxs_grid *grid, double time, const vxs_advect_options *options,
                       advection *work)
{
    static const vxs_float3 fractions[] = {{0, 0, 0}, {0, 0.5F, 0}, {0, 1.0F / 3, 2.0F / 3}};
    static const vxs_float3 weights[] = {{1, 0, 0}, {0, 1, 0}, {0.25F, 0, 0.75F}};
    double speeds[3];
    double inverse[3][4];
    double travels[3] = {0, 0, 0};
    VXSI_TRY(find_top_speeds(work->velocity, speeds));
    vxsi_transform_invert(grid->desc->transform, inverse);
    for (int i = 0; i < 9; i++) {
        travels[i / 3] += fabs(inverse[i / 3][i % 3] * speeds[i % 3] * time);
    }
    double travel = fmax(travels[0], fmax(travels[1], travels[2]));
    double cfl = options->cfl > 0 ? options->cfl : 1;
    if (!(travel / cfl <= VXSI_MAX_STEPS)) {
        return vxsi_fail_too_many_steps();
    }
    if (travel == 0) {
        return VXS_OK;
    }
    double stages = fmax(whole_parts(travel, VXSI_STAGE_VOXELS), 1);
    double steps = fmax(whole_parts(travel / stages, cfl), 1);
    uint32_t order = options->time_order ? options->time_order : 2;
    work->stages = (uint64_t)stages;
    work->trace = (vxsi_backtrace){
        .is_staggered = vxsi_is_staggered(work->velocity->desc),
        .to_velocity = vxsi_affine_between(grid->desc->transform, work->velocity->desc->transform),
        .steps = (uint32_t)steps,
        .order = order,
        .fractions = fractions[order - 1],
        .weights = weights[order - 1]};
    for (int i = 0; i < 9; i++) {
        work->trace.to_step[i / 3][i % 3] =
            speeds[i % 3] > 0 ? (float)(-inverse[i / 3][i % 3] * time / stages / steps) : 0;
    }
    work->radius = vxs_coord_of((int32_t)whole_parts(travels[0] / stages, 1),
                                (int32_t)whole_parts(travels[1] / stages, 1),
                                (int32_t)whole_parts(travels[2] / stages, 1));
    return VXS_OK;
}

static vxs_status plan_velocity_ghosts(const advection *work, const vxsi_topology *domain,
                                       vxsi_ghost_plan **plan)
{
    const vxsi_topology *source = work->velocity->topology;
    vxsi_request_nearby_args args = {
        .to_source = work->trace.to_velocity,
        .margin = 1 + VXSI_MAX(work->radius.x, VXSI_MAX(work->radius.y, work->radius.z)),
        .source_leaves = vxsi_leaf_count(source)};
    vxsi_launch launch = VXSI_LEAF_LAUNCH(request_nearby, &args, domain);
    vxsi_reads(&launch, &args.origins, domain->origins);
    return vxsi_plan_ghosts(&launch, &args.requests, source, plan);
}

typedef struct stage {
    const vxs_grid *source;
    vxsi_topology *grown;
    vxsi_reach flow;
    vxs_grid *result;
} stage;

/* Traces all channels from the voxels' centres or, if it sets no states, one from their faces. */
static vxs_status trace_back(const advection *work, const stage *now, bool sets_states,
                             uint32_t first, uint32_t count)
{
    const vxs_grid *source = now->source;
    vxs_coord face = vxsi_axis_step((int)first, sets_states ? 0 : -1);
    vxsi_advect_leaves_args args = {
        .trace = work->trace,
        .channel_count = count,
        .sets_states = sets_states,
        .start = {(float)face.x / 2, (float)face.y / 2, (float)face.z / 2}};
    vxsi_launch launch = VXSI_LEAF_LAUNCH(advect_leaves, &args, now->grown);
    /* A whole cell's move still reads the voxel after, at no weight. */
    vxsi_reach reach =
        vxsi_reach_around(&launch, now->grown, source->topology, (vxs_coord){2, 2, 2});
    vxsi_reads_index(&launch, &args.trace.index, work->velocity->topology);
    for (uint32_t c = 0; c < 3; c++) {
        vxsi_reads_channel(&launch, &args.trace.velocity[c], work->velocity->channels[c],
                           now->flow);
    }
    vxsi_reads_index(&launch, &args.index, source->topology);
    vxsi_reads_masks(&launch, &args.states, reach);
    vxsi_reads(&launch, &args.origins, now->grown->origins);
    vxsi_reads(&launch, &args.reachable, now->grown->masks);
    vxsi_writes(&launch, &args.masks, now->result->topology->masks);
    for (uint32_t c = 0; c < count; c++) {
        args.background[c] = ((const float *)source->desc->background)[first + c];
        vxsi_reads_channel(&launch, &args.source[c], source->channels[first + c], reach);
        vxsi_writes(&launch, &args.results[c], now->result->channels[first + c].leaves);
    }
    return vxsi_run(&launch);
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

static vxs_status take_stage(const advection *work, const vxs_grid *grid, vxs_grid **result)
{
    uint32_t channels = grid->desc->channels;
    VXSI_OWNED(vxsi_topology) grown = NULL;
    VXSI_OWNED(vxsi_topology) topology = NULL;
    VXSI_OWNED(vxsi_ghost_plan) plan = NULL;
    VXSI_OWNED(vxs_grid) moved = NULL;
    VXSI_TRY(vxsi_grow(grid, &(vxsi_grow_job){.growth = {work->radius, 3, true}}, &grown));
    VXSI_TRY(plan_velocity_ghosts(work, grown, &plan));
    VXSI_TRY(vxsi_topology_with_new_masks(grown, &topology));
    VXSI_TRY(vxsi_grid_derive(grid, topology, &moved));
    VXSI_TRY(vxsi_grid_create_leaves(moved));
    stage now = {grid, grown, {work->velocity->topology, plan}, moved};
    bool is_staggered = vxsi_is_staggered(grid->desc);
    VXSI_TRY(trace_back(work, &now, true, 0, is_staggered ? 0 : channels));
    for (uint32_t c = 0; c < channels; c++) {
        VXSI_TRY(is_staggered ? trace_back(work, &now, false, c, 1) : VXS_OK);
        VXSI_TRY(vxsi_remap_tiles(grid, c, topology, &moved->channels[c].tiles));
    }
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
    vxs_advect_options ours;
    advection work = {.velocity = velocity};
    VXSI_TRY(VXSI_STRUCT_IN(ours, options));
    VXSI_TRY(check_request(grid, velocity, time, &ours));
    VXSI_TRY(plan(grid, time, &ours, &work));
    VXSI_OWNED(vxs_grid) current = NULL;
    VXSI_TRY(vxsi_grid_unchanged(grid, &current));
    uint64_t taken = 0;
    for (uint64_t active = 1; taken < work.stages && active; taken++) {
        VXSI_OWNED(vxs_grid) next = NULL;
        VXSI_TRY(vxsi_progress_report(&ours.progress, (double)taken / (double)work.stages));
        VXSI_TRY(take_stage(&work, current, &next));
        vxsi_grid_replace(&current, &next);
        VXSI_TRY(taken + 1 < work.stages ? vxsi_count_active(current->topology, &active, NULL)
                                         : VXS_OK);
    }
    VXSI_TRY(vxsi_progress_report(&ours.progress, 1));
    if (ours.steps) {
        *ours.steps = taken * work.trace.steps;
    }
    VXSI_MOVE(*result, current);
    return VXS_OK;
}
