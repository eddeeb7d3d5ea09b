/* Advects level sets, by solving the level-set equation with HJ-WENO5 or first-order upwind
 * differences in space and Runge-Kutta steps in time. The band is tracked as in field/tracking.c,
 * so no step may move the surface by more than a voxel. Each step's length comes from the CFL
 * condition, with the top speed reduced over all devices; see timeline.h.
 *
 * Each voxel is reinitialised in proportion to how far the flow moves there. A voxel where the flow
 * is still must keep its bits, and a slow part must not wear for the steps that a fast one needs.
 * Near the surface, only the motion that strains counts. A rigid one keeps distances as they are,
 * and reinitialising would deepen the blunted middle of a thin plate at every step, which the next
 * step spreads to its faces.
 */
#include "ops/levelset/evolve.h"

#include "base/options.h"
#include "base/transform.h"
#include "device/collective.h"
#include "field/redistance.h"
#include "field/sample.h"
#include "field/stepping.h"
#include "field/tracking.h"
#include "field/velocity.h"
#include "grid/stencil_pass.h"
#include "ops/levelset/evolve_kernels.h"
#include "ops/levelset/timeline_kernels.h"

/* What a device may spend on a margin, and what each voxel of margin adds to a leaf of the band. */
enum { MARGIN_BYTES = 48 << 20, MARGIN_BYTES_A_LEAF = 768 };

/* A velocity is extended at least this many voxels around the band, which lasts as many steps. */
enum { EXTENDED_VOXELS = 6 };

typedef struct stage {
    bool weno;
    float start_share;
    double time, length; /* as shares of the step */
} stage;

/* A Runge-Kutta scheme. cfl is how many voxels, summed over the axes, a step may move. */
typedef struct runge_kutta {
    double cfl;
    vxsi_easing easing;
    uint32_t stage_count;
    stage stages[VXSI_MOST_STAGES];
} runge_kutta;

/* The TVD schemes of each order. */
static const runge_kutta upwind_schemes[] = {
    {0.5, {0, 0}, 1, {{false, 0, 0, 1}}},
    {0.9, {0, 0}, 2, {{false, 0, 0, 1}, {false, 0.5F, 1, 0.5}}},
    {1.0, {0, 0}, 3, {{false, 0, 0, 1}, {false, 0.75F, 1, 0.25}, {false, 1.0F / 3, 0.5, 2.0 / 3}}},
};

/* With WENO5, the TVD schemes of order 1 and 2 amplify short waves, by 19% and 16% a step at the
 * CFL numbers above. So those orders take that many WENO stages after a cheap upwind half step,
 * which damps the waves. For order 1, it adds the Lax-Wendroff correction to Euler's step. They
 * still need most of WENO's own damping, which order 3 does not. */
static const runge_kutta weno_schemes[] = {
    {0.9, {2, 0}, 2, {{false, 0, 0, 0.5}, {true, 1, 0.5, 1}}},
    {1.0, {2, 0}, 3, {{false, 0, 0, 0.5}, {true, 0.5F, 0.5, 0.25}, {true, 1, 0.5, 1}}},
    {1.0,
     {20, 0.75F},
     3,
     {{true, 0, 0, 1}, {true, 0.75F, 1, 0.25}, {true, 1.0F / 3, 0.5, 2.0 / 3}}},
};

static const runge_kutta *scheme_of(const vxs_evolve_options *options)
{
    bool upwind = options->scheme == VXS_SCHEME_UPWIND;
    return &(upwind ? upwind_schemes : weno_schemes)[options->time_order - 1];
}

typedef struct evolution {
    vxs_evolve_options options;
    vxsi_motion_kind kind;
    vxsi_motion motion;
    bool is_enright;
    uint32_t axes_along_x;         /* see vxsi_write_factors */
    const vxs_grid *field;         /* NULL if there is nothing to sample */
    const vxsi_velocity *velocity; /* NULL unless the field is one */
    vxs_grid *extended;            /* that velocity around the band */
    uint64_t extended_for;         /* the serial of the topology that it covers */
    uint32_t spare_steps;          /* that it lasts on later topologies */
    double start_time, duration;
    vxs_array *timeline, *top_speeds;
    vxs_array *samples[3]; /* at the present step's voxels; see vxsi_motion for the first */
    vxs_array *packed_z, *quanta;
    vxs_array *straining; /* for its leaves; see vxsi_find_speeds_args */
} evolution;

static vxs_status extend_velocity(evolution *work, const vxsi_tracker *tracker)
{
    const vxsi_topology *topology = tracker->grid->topology;
    if (work->extended_for == topology->serial || (work->extended && work->spare_steps-- > 0)) {
        return VXS_OK;
    }
    work->extended_for = topology->serial;
    work->spare_steps = EXTENDED_VOXELS - VXSI_MIN(tracker->margin, EXTENDED_VOXELS);
    vxsi_grid_replace(&work->extended, &(vxs_grid *){NULL});
    VXSI_TRY(vxsi_velocity_around(work->velocity, topology, work->spare_steps, &work->extended));
    work->field = work->extended;
    return VXS_OK;
}

static vxs_status sample_enright(evolution *work, const vxsi_topology *topology)
{
    vxsi_sample_enright_args args = {.motion = work->motion};
    vxsi_launch launch = VXSI_LEAF_LAUNCH(sample_enright, &args, topology);
    vxsi_reads(&launch, &args.origins, topology->origins);
    for (size_t c = 0; c < 3; c++) {
        VXSI_TRY(vxsi_leaves_create(topology, sizeof(float), &work->samples[c]));
        vxsi_writes(&launch, &args.samples[c], work->samples[c]);
    }
    return vxsi_run(&launch);
}

static vxs_status sample_field(evolution *work, const vxs_grid *grid)
{
    if (work->is_enright && work->kind == VXSI_VELOCITY_FLOW) {
        return sample_enright(work, grid->topology);
    }
    for (uint32_t c = 0; work->field && c < work->field->desc->channels; c++) {
        VXSI_TRY(vxsi_sample_channel(grid, false, work->field, c, &work->samples[c]));
    }
    return VXS_OK;
}

static void drop(vxs_array **array)
{
    vxsi_array_replace(array, &(vxs_array *){NULL});
}

static void drop_samples(evolution *work)
{
    for (size_t c = 0; c < VXSI_COUNT_OF(work->samples); c++) {
        drop(&work->samples[c]);
    }
    drop(&work->packed_z);
    drop(&work->quanta);
    drop(&work->straining);
}

/* With no field, the level set is bound in its place, with a gain of 0. */
static void reads_motion(vxsi_launch *launch, vxsi_motion *member, const evolution *work,
                         const vxs_grid *grid)
{
    *member = work->motion;
    vxsi_reads(launch, &member->field,
               work->samples[0] ? work->samples[0] : grid->channels[0].leaves);
    vxsi_reads(launch, &member->packed_z, work->packed_z);
    vxsi_reads(launch, &member->quanta, work->quanta);
}

/* Makes and declares the arrays in which the stages will find a velocity. */
static vxs_status writes_velocity(vxsi_launch *launch, vxsi_find_speeds_args *args, evolution *work,
                                  const vxsi_topology *topology)
{
    vxs_device_mesh *devices = topology->devices;
    if (work->kind == VXSI_FACTORED_FLOW) {
        VXSI_TRY(vxsi_leaves_create(topology, sizeof(float), &work->samples[0]));
    } else {
        VXSI_TRY(vxsi_leaves_create(topology, sizeof(int16_t), &work->packed_z));
        VXSI_TRY(vxsi_array_create(devices, topology->leaves, sizeof(float), &work->quanta));
    }
    VXSI_TRY(vxsi_array_create(devices, topology->leaves, sizeof(float), &work->straining));
    vxsi_writes(launch, &args->field, work->samples[0]);
    vxsi_reads(launch, &args->samples[0], work->samples[1]);
    vxsi_reads(launch, &args->samples[1], work->samples[2]);
    vxsi_writes(launch, &args->packed_z, work->packed_z);
    vxsi_writes(launch, &args->quanta, work->quanta);
    vxsi_writes(launch, &args->straining, work->straining);
    return VXS_OK;
}

static vxs_status find_speeds(evolution *work, const vxs_grid *grid)
{
    const vxsi_topology *topology = grid->topology;
    vxsi_find_speeds_args args = {
        .totals.width = 1, .kind = work->kind, .axes_along_x = work->axes_along_x};
    vxsi_launch launch = VXSI_LEAF_LAUNCH(find_speeds, &args, topology);
    vxsi_writes(&launch, &args.totals.stripes, work->top_speeds);
    vxsi_reads(&launch, &args.timeline, work->timeline);
    reads_motion(&launch, &args.motion, work, grid);
    VXSI_TRY(work->kind == VXSI_NORMAL_FLOW ? VXS_OK
                                            : writes_velocity(&launch, &args, work, topology));
    vxsi_reads(&launch, &args.origins, topology->origins);
    vxsi_reads(&launch, &args.masks, topology->masks);
    VXSI_TRY(vxsi_run(&launch));
    drop(&work->samples[1]);
    drop(&work->samples[2]);
    return VXS_OK;
}

static vxs_status plan_step(const evolution *work, const vxs_grid *grid)
{
    const runge_kutta *scheme = scheme_of(&work->options);
    vxsi_band_units units = vxsi_band_units_of(grid);
    vxsi_plan_step_args args = {.start_time = work->start_time,
                                .duration = work->duration,
                                .cfl = scheme->cfl * work->options.cfl,
                                .most_steps = VXSI_MAX_STEPS,
                                .speed_count = (uint32_t)vxsi_array_count(work->top_speeds),
                                .surface_limit = vxsi_surface_limit(&units),
                                .is_enright = work->is_enright};
    for (uint32_t i = 0; i < scheme->stage_count; i++) {
        args.stage_times[i] = scheme->stages[i].time;
        args.stage_lengths[i] = scheme->stages[i].length;
    }
    vxsi_launch launch = VXSI_ARRAY_LAUNCH(plan_step, &args, work->timeline);
    vxsi_reads_all(&launch, &args.top_speeds, work->top_speeds);
    vxsi_writes(&launch, &args.timeline, work->timeline);
    return vxsi_run(&launch);
}

static vxs_status take_stages(const evolution *work, vxs_grid *grid)
{
    static const VXSI_VARIANT(vxsi_stage_args)
        kernels[3][2] = {{VXSI_KERNEL(velocity_flow_upwind), VXSI_KERNEL(velocity_flow_weno)},
                         {VXSI_KERNEL(factored_flow_upwind), VXSI_KERNEL(factored_flow_weno)},
                         {VXSI_KERNEL(normal_flow_upwind), VXSI_KERNEL(normal_flow_weno)}};
    const runge_kutta *scheme = scheme_of(&work->options);
    VXSI_OWNED(vxs_array) start = vxsi_array_retain(grid->channels[0].leaves);
    for (const stage *now = scheme->stages; now < scheme->stages + scheme->stage_count; now++) {
        vxsi_stage_args args = {.units = vxsi_band_units_of(grid),
                                .stage = (uint32_t)(now - scheme->stages),
                                .start_share = now->start_share,
                                .easing = scheme->easing};
        vxsi_launch launch =
            VXSI_VARIANT_LEAF_LAUNCH(kernels[work->kind][now->weno], &args, grid->topology);
        reads_motion(&launch, &args.motion, work, grid);
        vxsi_reads(&launch, &args.timeline, work->timeline);
        vxsi_reads(&launch, &args.start, start);
        VXSI_TRY(vxsi_stencil_update(&launch, &args.stencil, grid, NULL));
    }
    return VXS_OK;
}

static vxs_status repair(const evolution *work, vxs_grid *grid)
{
    static const VXSI_VARIANT(vxsi_repair_args)
        kernels[3][2] = {{VXSI_KERNEL(velocity_repair_upwind), VXSI_KERNEL(velocity_repair_weno)},
                         {VXSI_KERNEL(factored_repair_upwind), VXSI_KERNEL(factored_repair_weno)},
                         {VXSI_KERNEL(normal_repair_upwind), VXSI_KERNEL(normal_repair_weno)}};
    bool weno = work->options.scheme != VXS_SCHEME_UPWIND;
    vxsi_repair_args args = {.units = vxsi_band_units_of(grid)};
    vxsi_launch launch = VXSI_VARIANT_LEAF_LAUNCH(kernels[work->kind][weno], &args, grid->topology);
    reads_motion(&launch, &args.motion, work, grid);
    vxsi_reads(&launch, &args.timeline, work->timeline);
    vxsi_reads(&launch, &args.straining, work->straining);
    return vxsi_stencil_update(&launch, &args.stencil, grid, NULL);
}

static vxs_status take_step(evolution *work, vxsi_tracker *tracker)
{
    VXSI_TRY(work->velocity ? extend_velocity(work, tracker) : VXS_OK);
    VXSI_TRY(vxsi_tracker_begin_step(tracker));
    VXSI_TRY(sample_field(work, tracker->grid));
    VXSI_TRY(find_speeds(work, tracker->grid));
    VXSI_TRY(plan_step(work, tracker->grid));
    VXSI_TRY(take_stages(work, tracker->grid));
    VXSI_TRY(repair(work, tracker->grid));
    drop_samples(work);
    return vxsi_tracker_end_step(tracker);
}

/* A margin saves waiting, which matters where the steps are short. One CPU never waits. */
static uint32_t affordable_margin(const vxsi_topology *topology)
{
    const vxs_device_mesh *devices = topology->devices;
    uint64_t bytes = (uint64_t)vxsi_leaf_count(topology) / devices->count * MARGIN_BYTES_A_LEAF;
    return vxsi_on_cpu(devices) && !devices->cluster ? 1
                                                     : 1 + (uint32_t)(MARGIN_BYTES / (bytes + 1));
}

/* As many steps as the room allows, and as seem to be left. Only one, until its length is known. */
static vxs_status take_steps(evolution *work, vxsi_tracker *tracker, vxsi_timeline *now)
{
    double total = fabs(work->duration);
    double likely = now->queued ? fmax(ceil((total - now->elapsed) / now->longest_step), 1) : 1;
    VXSI_TRY(vxsi_tracker_make_room(tracker, affordable_margin(tracker->grid->topology), likely));
    for (uint32_t count = (uint32_t)fmin(likely, tracker->room); count; count--) {
        VXSI_TRY(vxsi_progress_report(&work->options.progress, now->elapsed / total));
        VXSI_TRY(take_step(work, tracker));
    }
    VXSI_TRY(vxsi_tracker_survey(tracker, work->timeline, now));
    VXSI_REQUIRE(now->outcome != VXSI_SPEED_NOT_FINITE,
                 "the flow is NaN or infinite somewhere in the band");
    return now->outcome == VXSI_TOO_MANY_STEPS ? vxsi_fail_too_many_steps() : VXS_OK;
}

static vxs_status run_timeline(evolution *work, vxsi_tracker *tracker, vxsi_timeline *now)
{
    vxs_device_mesh *devices = tracker->grid->topology->devices;
    if (work->duration == 0 || !vxsi_leaf_count(tracker->grid->topology)) {
        return VXS_OK;
    }
    VXSI_TRY(vxsi_array_create_zeroed(devices, vxsi_shares_each(devices, 1), sizeof *now,
                                      &work->timeline));
    VXSI_TRY(vxsi_array_create_zeroed(devices, vxsi_shares_each(devices, VXSI_STRIPES),
                                      sizeof(uint64_t), &work->top_speeds));
    while (now->outcome == VXSI_STILL_RUNNING) {
        VXSI_TRY(take_steps(work, tracker, now));
    }
    return VXS_OK;
}

static void set_transform(vxsi_motion *motion, const vxs_transform *transform)
{
    double inverse[3][4];
    vxsi_transform_invert(transform, inverse);
    for (int row = 0; row < 3; row++) {
        for (int column = 0; column < 4; column++) {
            motion->to_world[row][column] = (float)transform->matrix[row][column];
        }
        for (int column = 0; column < 3; column++) {
            motion->to_voxels[row][column] = (float)inverse[row][column];
        }
    }
}

static vxs_status evolve(evolution *work, const vxs_grid *grid, vxs_grid **result)
{
    VXSI_TRACKER tracker = {0};
    VXSI_TRY(vxsi_band_prepare(grid, VXSI_WORKING_BAND, &tracker.grid));
    VXSI_OWNED(vxsi_velocity) velocity = NULL;
    VXSI_TRY(work->field && work->kind == VXSI_VELOCITY_FLOW
                 ? vxsi_velocity_create(work->field, tracker.grid, &velocity)
                 : VXS_OK);
    work->velocity = velocity;
    vxsi_timeline now = {0};
    vxs_status status = run_timeline(work, &tracker, &now);
    vxs_grid_release(work->extended);
    vxs_array_release(work->timeline);
    vxs_array_release(work->top_speeds);
    drop_samples(work);
    VXSI_TRY(status);
    status = now.steps ? vxsi_tracker_finish(&tracker, vxsi_background_of(grid), result)
                       : vxsi_grid_unchanged(grid, result);
    VXSI_TRY(vxsi_grid_deliver(status, &work->options.progress, result));
    if (work->options.steps) {
        *work->options.steps = now.steps;
    }
    return VXS_OK;
}

vxs_status vxsi_read_evolve_options(vxs_evolve_options *ours, const vxs_evolve_options *options,
                                    double time)
{
    VXSI_TRY(VXSI_STRUCT_IN(*ours, options));
    VXSI_TRY(vxsi_check_scheme(ours->scheme));
    VXSI_TRY(vxsi_check_stepping(time, ours->time_order, ours->cfl));
    VXSI_REQUIRE(ours->time_order != 1 || ours->scheme != VXS_SCHEME_WENO5,
                 "order 1 in time is unstable with the scheme weno5; leave the scheme out, or take "
                 "order 2 or 3");
    ours->time_order = ours->time_order ? ours->time_order : 3;
    ours->cfl = ours->cfl > 0 ? ours->cfl : 1;
    return VXS_OK;
}

/* Finds the world's axes that follow the grid's x, and says whether they follow nothing else. */
static bool separate_x(const vxs_transform *transform, uint32_t *axes)
{
    bool separate = true;
    for (uint32_t axis = 0; axis < 3; axis++) {
        const double *row = transform->matrix[axis];
        *axes |= (uint32_t)(row[0] != 0) << axis;
        separate &= row[0] == 0 || (row[1] == 0 && row[2] == 0);
    }
    return separate;
}

static vxs_status read_flow(evolution *work, const vxs_grid *grid, const vxs_flow *theirs)
{
    vxs_flow flow;
    VXSI_REQUIRE(theirs, "the flow is NULL");
    VXSI_TRY(VXSI_STRUCT_IN(flow, theirs));
    VXSI_REQUIRE((unsigned)flow.kind <= VXS_FLOW_ENRIGHT, "unknown kind of flow");
    VXSI_REQUIRE(isfinite(flow.speed) && isfinite(flow.start_time),
                 "the flow's speed and start time must be finite");
    work->start_time = flow.start_time;
    work->field = flow.kind == VXS_FLOW_ENRIGHT ? NULL : flow.field;
    if (flow.kind == VXS_FLOW_NORMAL) {
        work->kind = VXSI_NORMAL_FLOW;
        work->motion.speed = (float)(flow.speed / vxsi_voxel_of(grid));
        work->motion.field_gain = flow.field ? (float)(1 / vxsi_voxel_of(grid)) : 0;
        return flow.field ? vxsi_require_field(grid, flow.field, 1, "the speed field") : VXS_OK;
    }
    work->is_enright = flow.kind == VXS_FLOW_ENRIGHT;
    work->kind = work->is_enright && separate_x(grid->desc->transform, &work->axes_along_x)
                     ? VXSI_FACTORED_FLOW
                     : VXSI_VELOCITY_FLOW;
    return work->is_enright ? VXS_OK
                            : vxsi_require_field(grid, flow.field, 3, "the velocity field");
}

/* A surface that grows for long encloses a ball, and would take hours to outgrow the memory. */
static vxs_status check_growth(const evolution *work, const vxs_grid *grid)
{
    double radius = (double)work->motion.speed * work->duration;
    bool grows = work->kind == VXSI_NORMAL_FLOW && !work->field && radius > 0 &&
                 radius <= VXSI_MAX_STEPS && vxsi_leaf_count(grid->topology);
    double band_bytes = 4 * M_PI * radius * radius * 8 * sizeof(float);
    return grows ? vxsi_pool_require_about(grid->topology->devices, 2 * band_bytes) : VXS_OK;
}

vxs_status vxs_level_set_advect(const vxs_grid *grid, const vxs_flow *flow, double time,
                                const vxs_evolve_options *options, vxs_grid **result)
{
    VXSI_CLEAR_OUTPUT(result);
    VXSI_ENTER_GRID(grid);
    evolution work = {.duration = time};
    VXSI_TRY(vxsi_require_cubic_level_set(grid, "advection"));
    VXSI_TRY(vxsi_read_evolve_options(&work.options, options, time));
    VXSI_WATCH(work.options.progress);
    VXSI_TRY(read_flow(&work, grid, flow));
    VXSI_TRY(check_growth(&work, grid));
    set_transform(&work.motion, grid->desc->transform);
    return evolve(&work, grid, result);
}
