/* Following a path through a steady velocity, by Runge-Kutta steps whose lengths suit that path. */
#ifndef VXSI_OPS_ADVECT_PATH_H
#define VXSI_OPS_ADVECT_PATH_H

#include "base/vector.h"
#include "field/mapping.h"
#include "kernel/float3.h"

/* Absorbs the rounding of a time that is meant to move whole voxels. */
#define VXSI_TRAVEL_SLACK 1e-6

/* A step is halved if its slopes would end further apart than this share of the CFL number. */
#define VXSI_STEP_TOLERANCE (1.0F / 16)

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
    uint32_t order;
    vxs_float3 fractions, weights;
} vxsi_tracer;

typedef struct vxsi_path {
    vxs_double3 moved; /* in voxels. Doubles let steps add up to whole ones */
    double left;       /* of the time */
    uint32_t steps;
} vxsi_path;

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
    bool on_voxel =
        !tracer->is_staggered && at.offset.x == 0 && at.offset.y == 0 && at.offset.z == 0;
    vxs_float3 slope = {0, 0, 0};
    VXSI_ROLLED
    for (uint32_t c = 0; c < 3; c++) {
        float part =
            on_voxel ? vxs_accessor_float(accessor, c, at.voxel)
                     : vxs_sample_trilinear(
                           accessor, c, tracer->is_staggered ? vxs_position_staggered(at, c) : at);
        slope = vxsi_float3_plus(
            slope, part,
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

VXSI_FN void vxsi_take_step(const vxsi_tracer *tracer, vxs_accessor *accessor, vxs_coord voxel,
                            vxs_float3 start, vxsi_path *path)
{
    vxs_float3 from = vxsi_float3_plus(start, 1, vxsi_narrowed(path->moved));
    vxs_float3 first = {0, 0, 0};
    vxs_float3 slope = first;
    vxs_float3 change = first;
    double length = 0;
    VXSI_ROLLED
    for (uint32_t stage = 0; stage < tracer->order; stage++) {
        float ahead = (float)length * vxsi_float3_at(tracer->fractions, stage);
        slope =
            vxsi_slope_at(tracer, accessor,
                          vxsi_in_velocity(tracer, voxel, vxsi_float3_plus(from, ahead, slope)));
        if (stage == 0) {
            first = slope;
            length = vxsi_step_length(tracer, first, path->left);
        }
        /* The weights sum to 1, so summing differences keeps a uniform flow exact. */
        vxs_float3 difference = vxsi_float3_sub(slope, first);
        change = vxsi_float3_plus(change, vxsi_float3_at(tracer->weights, stage), difference);
        if (vxsi_longest_part(difference) * (float)length > tracer->cfl * VXSI_STEP_TOLERANCE) {
            length /= 2;
            slope = first;
            change = vxs_float3_of(0, 0, 0);
            stage = 0;
        }
    }
    path->moved =
        vxsi_add_scaled(path->moved, length, vxsi_widened(vxsi_float3_plus(first, 1, change)));
    path->left -= length;
    path->steps++;
}

/* Follows a path until the time is over, or it is further than the leash along some axis. It never
 * gets further than the leash and VXSI_STEP_REACH. */
#define VXSI_STEP_REACH (1 + 2 * VXSI_STEP_TOLERANCE)

VXSI_FN vxsi_path vxsi_follow(const vxsi_tracer *tracer, vxs_accessor *accessor, vxs_coord voxel,
                              vxs_float3 start, double left, float leash)
{
    vxsi_path path = {{0, 0, 0}, left, 0};
    do {
        vxsi_take_step(tracer, accessor, voxel, start, &path);
    } while (path.left > 0 && vxsi_longest_part(vxsi_narrowed(path.moved)) <= leash);
    return path;
}

#endif
