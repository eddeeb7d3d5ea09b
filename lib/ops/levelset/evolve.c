/* Advects and morphs level sets, by solving the level-set equation with HJ-WENO5 or first-order
 * upwind differences in space and TVD Runge-Kutta in time. The band is tracked as in field/band.c,
 * so no step may move the surface by more than a voxel.
 *
 * Each step's length comes from the CFL condition, with the top speed reduced over all devices.
 * Morphing is motion along the normal at a speed of the level set less its target. */
#include "base/options.h"
#include "base/transform.h"
#include "device/collective.h"
#include "field/redistance.h"
#include "field/sample.h"
#include "field/stepping.h"
#include "grid/remap.h"
#include "grid/stencil_pass.h"
#include "ops/levelset/conform.h"
#include "ops/levelset/evolve_kernels.h"

static const double ENRIGHT_PERIOD = 3;

/* A TVD Runge-Kutta scheme. cfl is how many voxels, summed over the axes, a step may move. */
typedef struct runge_kutta {
    double cfl;
    float start_shares[3];
    double times[3]; /* of each stage, as shares of the step */
} runge_kutta;

static const runge_kutta schemes[] = {
    {0.5, {0}, {0}},
    {0.9, {0, 0.5F}, {0, 1}},
    {1.0, {0, 0.75F, 1.0F / 3}, {0, 1, 0.5}},
};

typedef struct evolution {
    vxs_evolve_options options;
    vxsi_motion_kind kind;
    vxsi_motion motion;
    const vxs_grid *field; /* NULL if there is nothing to sample */
    bool field_is_target;  /* it then shares the level set's index space */
    double start_time, duration;
    vxs_array *samples[3]; /* the field at the present step's voxels */
} evolution;

static vxs_status sample_field(evolution *work, const vxs_grid *grid)
{
    for (uint32_t c = 0; work->field && c < work->field->desc->channels; c++) {
        if (work->field_is_target) {
            VXSI_OWNED(vxs_grid) remapped = NULL;
            VXSI_TRY(vxsi_grid_remap(work->field, grid->topology, &remapped));
            work->samples[c] = vxsi_array_retain(remapped->channels[c].leaves);
        } else {
            VXSI_TRY(vxsi_sample_channel(grid, false, work->field, c, &work->samples[c]));
        }
    }
    return VXS_OK;
}

static void drop_samples(evolution *work)
{
    for (size_t c = 0; c < VXSI_COUNT_OF(work->samples); c++) {
        vxs_array_release(work->samples[c]);
        work->samples[c] = NULL;
    }
}

/* Declares the motion, times a factor. With no field, the level set is bound in its place, with a
 * gain of 0. */
static void reads_motion(vxsi_launch *launch, vxsi_motion *member, const evolution *work,
                         const vxs_grid *grid, double factor)
{
    *member = work->motion;
    member->speed = (float)((double)member->speed * factor);
    member->field_gain = (float)((double)member->field_gain * factor);
    member->value_gain = (float)((double)member->value_gain * factor);
    for (int i = 0; i < 9; i++) {
        member->to_voxels[i / 3][i % 3] = (float)((double)member->to_voxels[i / 3][i % 3] * factor);
    }
    for (size_t c = 0; c < 3; c++) {
        vxsi_reads(launch, &member->fields[c],
                   c || work->field ? work->samples[c] : grid->channels[0].leaves);
    }
}

static vxs_status find_top_speed(const evolution *work, const vxs_grid *grid, double *speed)
{
    const vxsi_topology *topology = grid->topology;
    VXSI_OWNED(vxsi_reduction) reduction = NULL;
    VXSI_TRY(vxsi_reduction_begin(topology->devices, 0, 1, &reduction));
    vxsi_find_top_speed_args args = {.kind = work->kind};
    vxsi_launch launch = VXSI_LEAF_LAUNCH(find_top_speed, &args, topology);
    vxsi_reduces(&launch, &args.totals, reduction);
    reads_motion(&launch, &args.motion, work, grid, 1);
    vxsi_reads(&launch, &args.origins, topology->origins);
    vxsi_reads(&launch, &args.masks, topology->masks);
    vxsi_reads(&launch, &args.leaves, grid->channels[0].leaves);
    VXSI_TRY(vxsi_run(&launch));
    uint64_t bits = 0;
    VXSI_TRY(vxsi_reduction_end(reduction, &bits));
    *speed = (double)vxsi_bits_float((uint32_t)bits);
    VXSI_REQUIRE(isfinite(*speed), "the flow is NaN or infinite somewhere in the band");
    return VXS_OK;
}

/* The factor by which the flow varies, once some of the duration has passed. */
static double time_factor(const evolution *work, double elapsed)
{
    double direction = work->duration < 0 ? -1 : 1;
    if (work->kind != VXSI_ENRIGHT_FLOW) {
        return direction;
    }
    double turns = (work->start_time + direction * elapsed) / ENRIGHT_PERIOD;
    double whole = floor(turns + 0.5);
    return direction * (fmod(whole, 2) == 0 ? 1 : -1) * (double)vxsi_cos_pi((float)(turns - whole));
}

/* The longest stable step from now, allowing for how fast the flow can speed up. */
static double longest_step(const evolution *work, double top_speed, double elapsed)
{
    double cfl = schemes[work->options.time_order - 1].cfl * work->options.cfl;
    double travel = cfl / top_speed;
    if (work->field_is_target) {
        return VXSI_MIN(travel, 0.25 * cfl); /* the approach is exponential, at a rate of 1 */
    }
    if (work->kind != VXSI_ENRIGHT_FLOW || top_speed == 0) {
        return travel;
    }
    double now = fabs(time_factor(work, elapsed));
    return 2 * travel / (now + sqrt(now * now + 4 * travel * 3.1416 / ENRIGHT_PERIOD));
}

static vxs_status take_stages(const evolution *work, vxs_grid *grid, double elapsed, double step)
{
    static const VXSI_VARIANT(vxsi_stage_args) kernels[][2] = {
        [VXSI_VELOCITY_FLOW] = {VXSI_KERNEL(velocity_flow_weno), VXSI_KERNEL(velocity_flow_upwind)},
        [VXSI_ENRIGHT_FLOW] = {VXSI_KERNEL(enright_flow_weno), VXSI_KERNEL(enright_flow_upwind)},
        [VXSI_NORMAL_FLOW] = {VXSI_KERNEL(normal_flow_weno), VXSI_KERNEL(normal_flow_upwind)}};
    const runge_kutta *scheme = &schemes[work->options.time_order - 1];
    VXSI_OWNED(vxs_array) start = vxsi_array_retain(grid->channels[0].leaves);
    for (uint32_t stage = 0; stage < work->options.time_order; stage++) {
        vxsi_stage_args args = {.units = vxsi_band_units_of(grid),
                                .start_share = scheme->start_shares[stage]};
        vxsi_launch launch = VXSI_VARIANT_LEAF_LAUNCH(kernels[work->kind][work->options.scheme],
                                                      &args, grid->topology);
        reads_motion(&launch, &args.motion, work, grid,
                     step * time_factor(work, elapsed + scheme->times[stage] * step));
        vxsi_reads(&launch, &args.start, start);
        VXSI_TRY(vxsi_stencil_update(&launch, &args.stencil, grid, NULL));
    }
    return VXS_OK;
}

static vxs_status take_step(evolution *work, vxs_grid **grid, const vxs_array *leaf_marks,
                            double *elapsed)
{
    double total = fabs(work->duration);
    double top_speed = 0;
    VXSI_TRY(vxsi_band_grow(grid, VXSI_GROW_BY_FACES, leaf_marks));
    VXSI_TRY(sample_field(work, *grid));
    VXSI_TRY(find_top_speed(work, *grid, &top_speed));
    double step = longest_step(work, top_speed, *elapsed);
    if (total > step * VXSI_MAX_STEPS) {
        return vxsi_fail_too_many_steps();
    }
    bool last = step >= total - *elapsed;
    VXSI_TRY(top_speed > 0 ? take_stages(work, *grid, *elapsed, last ? total - *elapsed : step)
                           : VXS_OK);
    drop_samples(work);
    *elapsed = last ? total : *elapsed + step;
    return vxsi_band_normalize(*grid, NULL, work->options.scheme, 1);
}

static vxs_status take_steps(evolution *work, vxs_grid **grid, float background, uint64_t *steps)
{
    VXSI_OWNED(vxs_array) leaf_marks = NULL;
    double total = fabs(work->duration);
    for (double elapsed = 0; elapsed < total && vxsi_leaf_count((*grid)->topology); ++*steps) {
        VXSI_TRY(vxsi_progress_report(&work->options.progress, elapsed / total));
        VXSI_TRY(*steps ? vxsi_band_trim(*grid, (vxsi_trimming){0}, &leaf_marks) : VXS_OK);
        VXSI_TRY(take_step(work, grid, leaf_marks, &elapsed));
    }
    VXSI_TRY(*steps ? vxsi_band_finish(grid, background) : VXS_OK);
    return vxsi_progress_report(&work->options.progress, 1);
}

/* The prepared grid is the original at its working band. */
static vxs_status evolve(evolution *work, const vxs_grid *original, vxs_grid **prepared,
                         vxs_grid **result)
{
    double inverse[3][4];
    const vxs_transform *transform = original->desc->transform;
    vxsi_transform_invert(transform, inverse);
    for (int row = 0; row < 3; row++) {
        for (int column = 0; column < 4; column++) {
            work->motion.to_world[row][column] = (float)transform->matrix[row][column];
        }
        for (int column = 0; column < 3; column++) {
            work->motion.to_voxels[row][column] = (float)inverse[row][column];
        }
    }
    uint64_t steps = 0;
    vxs_status status = take_steps(work, prepared, vxsi_background_of(original), &steps);
    drop_samples(work);
    VXSI_TRY(status);
    if (work->options.steps) {
        *work->options.steps = steps;
    }
    if (!steps) {
        return vxsi_grid_unchanged(original, result);
    }
    VXSI_MOVE(*result, *prepared);
    return VXS_OK;
}

static vxs_status read_options(evolution *work, const vxs_evolve_options *options, double time)
{
    vxs_evolve_options *ours = &work->options;
    VXSI_TRY(VXSI_STRUCT_IN(*ours, options));
    VXSI_TRY(vxsi_check_scheme(ours->scheme));
    VXSI_TRY(vxsi_check_stepping(time, ours->time_order, ours->cfl));
    ours->time_order = ours->time_order ? ours->time_order : 3;
    ours->cfl = ours->cfl > 0 ? ours->cfl : 1;
    work->duration = time;
    return VXS_OK;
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
        work->motion.field_limit = INFINITY;
        work->motion.speed = (float)(flow.speed / vxsi_voxel_of(grid));
        work->motion.field_gain = flow.field ? (float)(1 / vxsi_voxel_of(grid)) : 0;
        return flow.field ? vxsi_require_field(grid, flow.field, 1, "the speed field") : VXS_OK;
    }
    work->kind = flow.kind == VXS_FLOW_ENRIGHT ? VXSI_ENRIGHT_FLOW : VXSI_VELOCITY_FLOW;
    return work->kind == VXSI_VELOCITY_FLOW
               ? vxsi_require_field(grid, flow.field, 3, "the velocity field")
               : VXS_OK;
}

vxs_status vxs_level_set_advect(const vxs_grid *grid, const vxs_flow *flow, double time,
                                const vxs_evolve_options *options, vxs_grid **result)
{
    VXSI_CLEAR_OUTPUT(result);
    VXSI_ENTER_GRID(grid);
    evolution work = {0};
    VXSI_TRY(vxsi_require_cubic_level_set(grid, "advection"));
    VXSI_TRY(read_options(&work, options, time));
    VXSI_TRY(read_flow(&work, grid, flow));
    VXSI_OWNED(vxs_grid) prepared = NULL;
    VXSI_TRY(vxsi_band_prepare(grid, VXSI_WORKING_BAND, &prepared));
    return evolve(&work, grid, &prepared, result);
}

vxs_status vxs_level_set_morph(const vxs_grid *grid, const vxs_grid *target, double time,
                               const vxs_evolve_options *options, vxs_grid **result)
{
    VXSI_CLEAR_OUTPUT(result);
    VXSI_ENTER_GRID(grid);
    VXSI_REQUIRE_POINTER(target);
    evolution work = {.kind = VXSI_NORMAL_FLOW, .field_is_target = true};
    VXSI_TRY(vxsi_require_cubic_level_set(grid, "morphing"));
    VXSI_TRY(vxsi_require_level_set(target, "morphing"));
    VXSI_TRY(vxsi_require_field(grid, target, 1, "the target"));
    VXSI_TRY(read_options(&work, options, time));
    VXSI_REQUIRE(time >= 0, "the time of a morph must not be negative");
    VXSI_OWNED(vxs_grid) prepared = NULL;
    VXSI_OWNED(vxs_grid) conformed = NULL;
    VXSI_TRY(vxsi_band_prepare(grid, VXSI_WORKING_BAND, &prepared));
    VXSI_TRY(vxsi_level_set_conform(prepared, target, false, &work.options.progress, &conformed));
    work.field = conformed;
    work.motion.value_gain = (float)(1 / vxsi_voxel_of(grid));
    work.motion.field_gain = -work.motion.value_gain;
    work.motion.field_limit = vxsi_background_of(prepared);
    return evolve(&work, grid, &prepared, result);
}
