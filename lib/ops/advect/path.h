/* Following a path through a steady velocity, by Runge-Kutta steps whose lengths suit that path. */
#ifndef VXSI_OPS_ADVECT_PATH_H
#define VXSI_OPS_ADVECT_PATH_H

#include "base/vector.h"
#include "kernel/float3.h"
#include "ops/advect/vector_sample.h"

/* Absorbs the rounding of a time that is meant to move whole voxels. */
#define VXSI_TRAVEL_SLACK 1e-6

/* A step is halved if its slopes would end further apart than this share of the CFL number. */
#define VXSI_STEP_TOLERANCE (1.0F / 16)

/* Where the paths of neighbours part by more voxels than this, one sample of a voxel is too few. */
#define VXSI_MOST_STRETCH 3.0F

/* On a circle, midpoint steps drift outward, and a vortex would lose its fog. Where the drift would
 * be more than this share of the radius in the whole time, the fourth order takes over. */
#define VXSI_DRIFT_TOLERANCE 1e-3F

/* A Runge-Kutta scheme in which each slope is taken at a fraction of the one before. A slope is the
 * voxels that a velocity covers in the whole time, and a step's length is its share of that time.
 */
typedef struct vxsi_tracer {
    vxsi_index index;
    vxsi_channel_view velocity[3];
    bool is_staggered;
    bool shares_voxels; /* the map is the identity, which spares its doubles */
    vxsi_affine to_velocity;
    float to_slope[3][3];
    float cfl;
    uint32_t order; /* at 4, a step that is nearly straight ends as a midpoint step */
    vxs_float3 fractions, weights; /* of the slopes after the first */
} vxsi_tracer;

/* A step under way. */
typedef struct vxsi_step {
    uint32_t stage; /* the next */
    double length;
    vxs_float3 from, first, last; /* where it starts, and two of its slopes */
    vxs_float3 change;            /* the weighted sum of the slopes less the first */
} vxsi_step;

typedef struct vxsi_path {
    vxs_coord voxel;
    vxs_float3 start;  /* from that voxel */
    vxs_double3 moved; /* in voxels. Doubles let steps add up to whole ones */
    double left;       /* of the time */
    uint32_t steps;
    vxsi_step step;
} vxsi_path;

VXSI_FN vxsi_path vxsi_path_from(vxs_coord voxel, vxs_float3 start, double left)
{
    vxsi_path path = {voxel, start, {0, 0, 0},
                      left,  0,     {0, 0, start, {0, 0, 0}, {0, 0, 0}, {0, 0, 0}}};
    return path;
}

VXSI_FN float vxsi_longest_part(vxs_float3 a)
{
    return vxsi_max(fabsf(a.x), vxsi_max(fabsf(a.y), fabsf(a.z)));
}

VXSI_FN vxs_double3 vxsi_widened(vxs_float3 a)
{
    return vxs_double3_of((double)a.x, (double)a.y, (double)a.z);
}

VXSI_FN vxs_float3 vxsi_narrowed(vxs_double3 a)
{
    return vxs_float3_of((float)a.x, (float)a.y, (float)a.z);
}

/* Moves a coordinate, at most to the end of its range, and returns the fraction that is left. */
VXSI_FN float vxsi_displace(int32_t *voxel, float distance)
{
    float whole = floorf(distance);
    int64_t sum = *voxel + (int64_t)whole;
    *voxel = sum < INT32_MIN ? INT32_MIN : sum > INT32_MAX ? INT32_MAX : (int32_t)sum;
    return vxsi_min(distance - whole, VXSI_UNDER_ONE);
}

VXSI_FN vxs_position vxsi_displaced(vxs_coord voxel, vxs_float3 by)
{
    vxs_position at = {voxel, {0, 0, 0}};
    at.offset.x = vxsi_displace(&at.voxel.x, by.x);
    at.offset.y = vxsi_displace(&at.voxel.y, by.y);
    at.offset.z = vxsi_displace(&at.voxel.z, by.z);
    return at;
}

VXSI_FN vxs_position vxsi_in_velocity(const vxsi_tracer *tracer, vxs_coord voxel, vxs_float3 by)
{
    if (tracer->shares_voxels) {
        return vxsi_displaced(voxel, by);
    }
    const double(*map)[4] = tracer->to_velocity.rows;
    vxs_double3 index = vxsi_add(vxsi_coord_vector(voxel), vxsi_widened(by));
    return vxs_position_of(vxs_double3_of(vxsi_row_dot(map[0], index) + map[0][3],
                                          vxsi_row_dot(map[1], index) + map[1][3],
                                          vxsi_row_dot(map[2], index) + map[2][3]));
}

VXSI_FN vxs_float3 vxsi_slope_at(const vxsi_tracer *tracer, vxs_accessor *accessor, vxs_position at)
{
    vxs_float3 velocity = vxsi_sample_vector(accessor, tracer->is_staggered, at);
    vxs_float3 slope = {0, 0, 0};
    VXSI_UNROLL
    for (uint32_t c = 0; c < 3; c++) {
        slope = vxsi_float3_plus(
            slope, vxsi_float3_at(velocity, c),
            vxs_float3_of(tracer->to_slope[0][c], tracer->to_slope[1][c], tracer->to_slope[2][c]));
    }
    return slope;
}

/* The time that is left, cut into equal steps within the CFL number at this slope. */
VXSI_FN double vxsi_step_length(const vxsi_tracer *tracer, vxs_float3 slope, double left)
{
    double travel = (double)vxsi_longest_part(slope) * left * (1 - VXSI_TRAVEL_SLACK);
    return travel > (double)tracer->cfl ? left / ceil(travel / (double)tracer->cfl) : left;
}

/* The difference is of the slope halfway. A step that turns by an angle drifts by an eighth of its
 * fourth power. */
VXSI_FN bool vxsi_is_nearly_straight(vxs_float3 first, vxs_float3 difference, float length)
{
    return vxsi_float3_square(difference) <=
           sqrtf(VXSI_DRIFT_TOLERANCE / 2 * length) * vxsi_float3_square(first);
}

VXSI_FN void vxsi_start_step(vxsi_step *step, vxs_float3 first, double length)
{
    step->stage = 1;
    step->length = length;
    step->first = step->last = first;
    step->change = vxs_float3_of(0, 0, 0);
}

/* Adds a slope after the first, and says whether that completes the step. The weights sum to 1, so
 * summing differences keeps a uniform flow exact. */
VXSI_FN bool vxsi_add_slope(const vxsi_tracer *tracer, vxsi_step *step, vxs_float3 slope)
{
    vxs_float3 difference = vxsi_float3_sub(slope, step->first);
    float tolerance = tracer->cfl * VXSI_STEP_TOLERANCE * (step->stage == 3 ? 2.0F : 1.0F);
    if (vxsi_longest_part(difference) * (float)step->length > tolerance) {
        vxsi_start_step(step, step->first, step->length / 2);
        return false;
    }
    if (tracer->order == 4 && step->stage == 1 &&
        vxsi_is_nearly_straight(step->first, difference, (float)step->length)) {
        step->change = difference;
        return true;
    }
    step->change = vxsi_float3_plus(step->change, vxsi_float3_at(tracer->weights, step->stage - 1),
                                    difference);
    step->last = slope;
    return ++step->stage == tracer->order;
}

VXSI_FN void vxsi_end_step(vxsi_path *path)
{
    vxsi_step *step = &path->step;
    path->moved = vxsi_add_scaled(path->moved, step->length,
                                  vxsi_widened(vxsi_float3_plus(step->first, 1, step->change)));
    path->left -= step->length;
    path->steps++;
    step->stage = 0;
    step->from = vxsi_float3_plus(path->start, 1, vxsi_narrowed(path->moved));
}

/* Takes one slope, and says whether the path goes on. */
VXSI_FN bool vxsi_take_stage(const vxsi_tracer *tracer, vxs_accessor *accessor, vxsi_path *path,
                             float leash)
{
    vxsi_step *step = &path->step;
    float ahead =
        step->stage ? (float)step->length * vxsi_float3_at(tracer->fractions, step->stage - 1) : 0;
    vxs_float3 slope = vxsi_slope_at(
        tracer, accessor,
        vxsi_in_velocity(tracer, path->voxel, vxsi_float3_plus(step->from, ahead, step->last)));
    bool completes = tracer->order == 1;
    if (step->stage == 0) {
        vxsi_start_step(step, slope, vxsi_step_length(tracer, slope, path->left));
    } else {
        completes = vxsi_add_slope(tracer, step, slope);
    }
    if (!completes) {
        return true;
    }
    vxsi_end_step(path);
    return path->left > 0 && vxsi_longest_part(vxsi_narrowed(path->moved)) <= leash;
}

/* A path never gets further than its leash and this. */
#define VXSI_STEP_REACH (1 + 2 * VXSI_STEP_TOLERANCE)

/* Follows those of 32 paths whose bits a lane gives, each until its time is over or it is further
 * than the leash along some axis. They take slopes in turn, which lets a CPU overlap them. */
VXSI_FN void vxsi_follow(const vxsi_tracer *tracer, vxs_accessor *accessor,
                         vxsi_path paths[VXSI_SHARE], uint32_t moving, float leash)
{
    while (moving) {
        VXSI_TEAM_FOR_BITS (i, moving) {
            moving ^= vxsi_take_stage(tracer, accessor, &paths[VXSI_OWN(i)], leash) ? 0 : 1U << i;
        }
    }
}

#endif
