/* The kernel that finds a step's length from the CFL condition. */
#ifndef VXSI_OPS_LEVELSET_TIMELINE_KERNELS_H
#define VXSI_OPS_LEVELSET_TIMELINE_KERNELS_H

#include "kernel/cells.h"
#include "kernel/math.h"
#include "kernel/team.h"
#include "ops/levelset/timeline.h"

#include <float.h>

#define VXSI_ENRIGHT_PERIOD 3.0

/* A voxel that moves this many voxels in a step is reinitialised in full. */
#define VXSI_FULL_TRAVEL 0.3

/* The kernels take a step's length and gain as floats. */
#define VXSI_LONGEST_STEP 1e38

typedef struct vxsi_plan_step_args {
    vxsi_span top_speeds; /* all the devices' */
    vxsi_timeline *timeline;
    double start_time, duration;
    double cfl; /* how many voxels, summed over the axes, a step may move */
    double most_steps;
    double stage_times[VXSI_MOST_STAGES], stage_lengths[VXSI_MOST_STAGES]; /* as shares of a step */
    uint32_t speed_count;
    float surface_limit;
    bool is_enright;
} vxsi_plan_step_args;

/* The factor by which the flow varies, once some of the duration has passed. */
VXSI_FN double vxsi_time_factor(const vxsi_plan_step_args *args, double elapsed)
{
    double direction = args->duration < 0 ? -1 : 1;
    if (!args->is_enright) {
        return direction;
    }
    double turns = (args->start_time + direction * elapsed) / VXSI_ENRIGHT_PERIOD;
    double whole = floor(turns + 0.5);
    bool is_even = floor(whole / 2) == whole / 2;
    return (is_even ? direction : -direction) * (double)vxsi_cos_pi((float)(turns - whole));
}

/* The longest stable step from now, allowing for how fast the flow can speed up. */
VXSI_FN double vxsi_longest_step(const vxsi_plan_step_args *args, double top_speed, double elapsed)
{
    double travel = args->cfl / top_speed;
    if (!args->is_enright || top_speed == 0) {
        return travel;
    }
    double now = fabs(vxsi_time_factor(args, elapsed));
    return 2 * travel / (now + sqrt(now * now + 4 * travel * 3.1416 / VXSI_ENRIGHT_PERIOD));
}

VXSI_FN void vxsi_plan_motion(const vxsi_plan_step_args *args, vxsi_timeline *now, double step)
{
    for (int i = 0; i < VXSI_MOST_STAGES; i++) {
        double factor = vxsi_time_factor(args, now->elapsed + args->stage_times[i] * step);
        now->times[i] = (float)(args->stage_lengths[i] * step * factor);
    }
    double travel = step * fabs(vxsi_time_factor(args, now->elapsed + step / 2));
    now->gain = (float)(travel / VXSI_FULL_TRAVEL);
    now->surface_limit = args->surface_limit;
    now->moves = true;
    now->steps++;
}

VXSI_FN vxsi_outcome vxsi_advance(const vxsi_plan_step_args *args, vxsi_timeline *now, float speed)
{
    if (!(speed <= FLT_MAX)) {
        return VXSI_SPEED_NOT_FINITE;
    }
    double total = fabs(args->duration);
    double step = vxsi_longest_step(args, (double)speed, now->elapsed);
    step = now->longest_step = speed > 0 && step > VXSI_LONGEST_STEP ? VXSI_LONGEST_STEP : step;
    if (total > step * args->most_steps) {
        return VXSI_TOO_MANY_STEPS;
    }
    bool is_last = step >= total - now->elapsed;
    if (speed > 0) {
        vxsi_plan_motion(args, now, is_last ? total - now->elapsed : step);
    }
    now->elapsed = is_last ? total : now->elapsed + step;
    return now->elapsed < total ? VXSI_STILL_RUNNING : VXSI_TIME_IS_UP;
}

VXSI_TEAM_KERNEL(plan_step, const vxsi_plan_step_args *args, uint64_t item)
{
    vxsi_timeline now = args->timeline[item];
    uint64_t least = vxsi_tagged_speed(&now, 0), top = least;
    VXSI_TEAM_FOR (i, args->speed_count) {
        uint64_t speed = *(const uint64_t *)vxsi_span_at(&args->top_speeds, i, sizeof speed);
        top = speed > top ? speed : top;
    }
    top = vxsi_team_max(top);
    now.queued++;
    now.moves = false;
    now.gain = 0;
    now.surface_limit = FLT_MAX;
    if (now.outcome == VXSI_STILL_RUNNING) {
        now.outcome = vxsi_advance(args, &now, vxsi_bits_float((uint32_t)(top - least)));
    }
    if (VXSI_LANE == 0) {
        args->timeline[item] = now;
    }
}

#endif
