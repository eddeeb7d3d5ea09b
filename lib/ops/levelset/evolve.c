/* Advects level sets, by solving the level-set equation with HJ-WENO5 or first-order upwind
 * differences in space and Runge-Kutta steps in time. The band is tracked as in field/band.c, so no
 * step may move the surface by more than a voxel. Each step's length comes from the CFL condition,
 * with the top speed reduced over all devices.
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
#include "field/velocity.h"
#include "grid/stencil_pass.h"
#include "ops/levelset/evolve_kernels.h"

static const double ENRIGHT_PERIOD = 3;

/* A voxel that moves this many voxels in a step is reinitialised in full. */
static const double FULL_TRAVEL = 0.3;

/* A velocity is extended this many voxels around the band, which lasts as many steps. */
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
    stage stages[3];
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
    double start_time, duration;
    vxs_array *samples[3]; /* at the present step's voxels; see vxsi_motion for the first */
    vxs_array *packed_z, *quanta;
    vxs_array *straining; /* for its leaves; see vxsi_find_speeds_args */
    uint64_t steps;       /* that moved something */
} evolution;

static vxs_status extend_velocity(evolution *work, const vxs_grid *grid)
{
    vxsi_grid_replace(&work->extended, &(vxs_grid *){NULL});
    VXSI_TRY(
        vxsi_velocity_around(work->velocity, grid->topology, EXTENDED_VOXELS, &work->extended));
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
    VXSI_TRY(work->velocity && work->steps % EXTENDED_VOXELS == 0 ? extend_velocity(work, grid)
                                                                  : VXS_OK);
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

/* Declares the motion, times a factor. With no field, the level set is bound in its place, with a
 * gain of 0. */
static void reads_motion(vxsi_launch *launch, vxsi_motion *member, const evolution *work,
                         const vxs_grid *grid, double factor)
{
    *member = work->motion;
    member->speed = (float)((double)member->speed * factor);
    member->field_gain = (float)((double)member->field_gain * factor);
    for (int i = 0; i < 9; i++) {
        member->to_voxels[i / 3][i % 3] = (float)((double)member->to_voxels[i / 3][i % 3] * factor);
    }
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

static vxs_status find_speeds(evolution *work, const vxs_grid *grid, double *top)
{
    const vxsi_topology *topology = grid->topology;
    VXSI_OWNED(vxsi_reduction) reduction = NULL;
    VXSI_TRY(vxsi_reduction_begin(topology->devices, 0, 1, &reduction));
    vxsi_find_speeds_args args = {.kind = work->kind, .axes_along_x = work->axes_along_x};
    vxsi_launch launch = VXSI_LEAF_LAUNCH(find_speeds, &args, topology);
    vxsi_reduces(&launch, &args.totals, reduction);
    reads_motion(&launch, &args.motion, work, grid, 1);
    VXSI_TRY(work->kind == VXSI_NORMAL_FLOW ? VXS_OK
                                            : writes_velocity(&launch, &args, work, topology));
    vxsi_reads(&launch, &args.origins, topology->origins);
    vxsi_reads(&launch, &args.masks, topology->masks);
    VXSI_TRY(vxsi_run(&launch));
    drop(&work->samples[1]);
    drop(&work->samples[2]);
    uint64_t bits = 0;
    VXSI_TRY(vxsi_reduction_end(reduction, &bits));
    *top = (double)vxsi_bits_float((uint32_t)bits);
    VXSI_REQUIRE(isfinite(*top), "the flow is NaN or infinite somewhere in the band");
    return VXS_OK;
}

/* The factor by which the flow varies, once some of the duration has passed. */
static double time_factor(const evolution *work, double elapsed)
{
    double direction = work->duration < 0 ? -1 : 1;
    if (!work->is_enright) {
        return direction;
    }
    double turns = (work->start_time + direction * elapsed) / ENRIGHT_PERIOD;
    double whole = floor(turns + 0.5);
    return direction * (fmod(whole, 2) == 0 ? 1 : -1) * (double)vxsi_cos_pi((float)(turns - whole));
}

/* The longest stable step from now, allowing for how fast the flow can speed up. */
static double longest_step(const evolution *work, double top_speed, double elapsed)
{
    double travel = scheme_of(&work->options)->cfl * work->options.cfl / top_speed;
    if (!work->is_enright || top_speed == 0) {
        return travel;
    }
    double now = fabs(time_factor(work, elapsed));
    return 2 * travel / (now + sqrt(now * now + 4 * travel * 3.1416 / ENRIGHT_PERIOD));
}

static vxs_status take_stages(const evolution *work, vxs_grid *grid, double elapsed, double step)
{
    static const VXSI_VARIANT(vxsi_stage_args)
        kernels[3][2] = {{VXSI_KERNEL(velocity_flow_upwind), VXSI_KERNEL(velocity_flow_weno)},
                         {VXSI_KERNEL(factored_flow_upwind), VXSI_KERNEL(factored_flow_weno)},
                         {VXSI_KERNEL(normal_flow_upwind), VXSI_KERNEL(normal_flow_weno)}};
    const runge_kutta *scheme = scheme_of(&work->options);
    VXSI_OWNED(vxs_array) start = vxsi_array_retain(grid->channels[0].leaves);
    for (const stage *now = scheme->stages; now < scheme->stages + scheme->stage_count; now++) {
        vxsi_stage_args args = {.units = vxsi_band_units_of(grid),
                                .start_share = now->start_share,
                                .easing = scheme->easing};
        vxsi_launch launch =
            VXSI_VARIANT_LEAF_LAUNCH(kernels[work->kind][now->weno], &args, grid->topology);
        reads_motion(&launch, &args.motion, work, grid,
                     now->length * step * time_factor(work, elapsed + now->time * step));
        vxsi_reads(&launch, &args.start, start);
        VXSI_TRY(vxsi_stencil_update(&launch, &args.stencil, grid, NULL));
    }
    return VXS_OK;
}

/* travel is how far a unit of speed has moved in the step. */
static vxs_status repair(const evolution *work, vxs_grid *grid, double travel)
{
    static const VXSI_VARIANT(vxsi_repair_args)
        kernels[3][2] = {{VXSI_KERNEL(velocity_repair_upwind), VXSI_KERNEL(velocity_repair_weno)},
                         {VXSI_KERNEL(factored_repair_upwind), VXSI_KERNEL(factored_repair_weno)},
                         {VXSI_KERNEL(normal_repair_upwind), VXSI_KERNEL(normal_repair_weno)}};
    bool weno = work->options.scheme != VXS_SCHEME_UPWIND;
    vxsi_repair_args args = {.units = vxsi_band_units_of(grid),
                             .gain = (float)(travel / FULL_TRAVEL)};
    vxsi_launch launch = VXSI_VARIANT_LEAF_LAUNCH(kernels[work->kind][weno], &args, grid->topology);
    reads_motion(&launch, &args.motion, work, grid, 1);
    vxsi_reads(&launch, &args.straining, work->straining);
    return vxsi_stencil_update(&launch, &args.stencil, grid, NULL);
}

static vxs_status move(evolution *work, vxs_grid *grid, double elapsed, double step)
{
    VXSI_TRY(take_stages(work, grid, elapsed, step));
    work->steps++;
    return repair(work, grid, step * fabs(time_factor(work, elapsed + step / 2)));
}

static vxs_status take_step(evolution *work, vxs_grid **grid, const vxs_array *leaf_marks,
                            double *elapsed)
{
    double total = fabs(work->duration);
    double top_speed = 0;
    VXSI_TRY(vxsi_band_grow(grid, VXSI_GROW_BY_FACES, leaf_marks));
    VXSI_TRY(sample_field(work, *grid));
    VXSI_TRY(find_speeds(work, *grid, &top_speed));
    double step = longest_step(work, top_speed, *elapsed);
    if (total > step * VXSI_MAX_STEPS) {
        return vxsi_fail_too_many_steps();
    }
    bool last = step >= total - *elapsed;
    VXSI_TRY(top_speed > 0 ? move(work, *grid, *elapsed, last ? total - *elapsed : step) : VXS_OK);
    drop_samples(work);
    *elapsed = last ? total : *elapsed + step;
    return VXS_OK;
}

static vxs_status take_steps(evolution *work, vxs_grid **grid, float background)
{
    VXSI_OWNED(vxs_array) leaf_marks = NULL;
    double total = fabs(work->duration);
    for (double elapsed = 0; elapsed < total && vxsi_leaf_count((*grid)->topology);) {
        VXSI_TRY(vxsi_progress_report(&work->options.progress, elapsed / total));
        VXSI_TRY(work->steps ? vxsi_band_trim(*grid, false, &leaf_marks) : VXS_OK);
        VXSI_TRY(take_step(work, grid, leaf_marks, &elapsed));
    }
    VXSI_TRY(work->steps ? vxsi_band_finish(grid, background) : VXS_OK);
    return vxsi_progress_report(&work->options.progress, 1);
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
    VXSI_OWNED(vxs_grid) moved = NULL;
    VXSI_TRY(vxsi_band_prepare(grid, VXSI_WORKING_BAND, &moved));
    VXSI_OWNED(vxsi_velocity) velocity = NULL;
    VXSI_TRY(work->field && work->kind == VXSI_VELOCITY_FLOW
                 ? vxsi_velocity_create(work->field, moved, &velocity)
                 : VXS_OK);
    work->velocity = velocity;
    vxs_status status = take_steps(work, &moved, vxsi_background_of(grid));
    vxs_grid_release(work->extended);
    drop_samples(work);
    VXSI_TRY(status);
    if (work->options.steps) {
        *work->options.steps = work->steps;
    }
    if (!work->steps) {
        return vxsi_grid_unchanged(grid, result);
    }
    VXSI_MOVE(*result, moved);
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
