/* Balls in index space, and the slots that each of them reaches. */
#ifndef VXSI_OPS_POINTS_BALLS_H
#define VXSI_OPS_POINTS_BALLS_H

#include "kernel/math.h"
#include "ops/points/scatter.h"

typedef struct vxsi_balls {
    const float *positions;
    const float *radii;                /* NULL: all have the one radius */
    double radius;                     /* in voxels */
    double radius_scale, least_radius; /* for the radii */
    double per_voxel;
    double offset[3];
    double band;
    uint64_t are_solid; /* else a ball is only how far its point reaches, and makes no tiles */
} vxsi_balls;

typedef struct vxsi_ball {
    double x, y, z, radius;
} vxsi_ball;

VXSI_FN vxsi_ball vxsi_ball_at(const vxsi_balls *balls, uint64_t number)
{
    const float *position = balls->positions + 3 * number;
    vxsi_ball ball = {(double)position[0] * balls->per_voxel + balls->offset[0],
                      (double)position[1] * balls->per_voxel + balls->offset[1],
                      (double)position[2] * balls->per_voxel + balls->offset[2],
                      balls->radii
                          ? vxsi_max_double((double)balls->radii[number] * balls->radius_scale,
                                            balls->least_radius)
                          : balls->radius};
    return ball;
}

/* Points come in any order, and a CPU would wait for each. */
VXSI_FN void vxsi_prefetch_ball(const vxsi_balls *balls, uint64_t number)
{
#ifndef __CUDACC__
    __builtin_prefetch(balls->positions + 3 * number);
    if (balls->radii) {
        __builtin_prefetch(balls->radii + number);
    }
#endif
}

/* The balls that reach each of a device's leaves, in no order. */
typedef struct vxsi_listed_balls {
    vxsi_balls balls;
    const vxs_coord *origins;
    const uint64_t *ends;
    const uint32_t *lists;
} vxsi_listed_balls;

/* Up to 32 balls of a list, from their leaf's origin. Each lane loads its own, so a warp waits
 * once. */
typedef struct vxsi_ball_batch {
    float x[VXSI_SHARE], y[VXSI_SHARE], z[VXSI_SHARE], radius[VXSI_SHARE];
    uint32_t numbers[VXSI_SHARE];
    uint32_t count;
} vxsi_ball_batch;

VXSI_FN uint64_t vxsi_list_begin(const vxsi_listed_balls *listed, uint64_t leaf)
{
    return leaf ? listed->ends[leaf - 1] : 0;
}

VXSI_FN void vxsi_load_batch(vxsi_ball_batch *batch, const vxsi_listed_balls *listed, uint64_t leaf,
                             uint64_t place)
{
    uint64_t left = listed->ends[leaf] - place;
    vxs_coord origin = listed->origins[leaf];
    batch->count = left < 32 ? (uint32_t)left : 32;
    VXSI_TEAM_FOR (i, 32) {
        uint32_t number = listed->lists[place + (i < left ? i : 0)];
        vxsi_ball ball = vxsi_ball_at(&listed->balls, number);
        batch->x[VXSI_OWN(i)] = (float)(ball.x - origin.x);
        batch->y[VXSI_OWN(i)] = (float)(ball.y - origin.y);
        batch->z[VXSI_OWN(i)] = (float)(ball.z - origin.z);
        batch->radius[VXSI_OWN(i)] = (float)ball.radius;
        batch->numbers[VXSI_OWN(i)] = number;
    }
}

/* The items that a ball has beyond its first, so that each takes some 32 columns of cells. */
VXSI_FN uint64_t vxsi_extra_items(const vxsi_balls *balls, vxsi_ball ball)
{
    double columns_across = (ball.radius + balls->band) * 0.25 + 2;
    return (uint64_t)(columns_across * columns_across * (1.0 / 32));
}

/* Every step'th of a ball's columns, from the first. */
typedef struct vxsi_ball_job {
    vxsi_ball ball;
    uint32_t number, first, step;
} vxsi_ball_job;

VXSI_FN vxsi_ball_job vxsi_job_of(const vxsi_balls *balls, const vxsi_jobs *jobs, uint64_t item)
{
    vxsi_ball_job job;
    job.number = vxsi_solid_of_job(jobs, item, &job.first);
    job.ball = vxsi_ball_at(balls, job.number);
    job.step = 1 + (uint32_t)vxsi_extra_items(balls, job.ball);
    return job;
}

/* The columns along z, 2^shift voxels wide, under a ball and its band. */
typedef struct vxsi_ball_footprint {
    int32_t x, y; /* of the first, in columns */
    uint32_t width, count;
} vxsi_ball_footprint;

VXSI_FN vxsi_ball_footprint vxsi_ball_footprint_of(vxsi_ball ball, double band, uint32_t shift)
{
    double reach = ball.radius + band;
    int32_t x = (int32_t)ceil(ball.x - reach) >> shift;
    int32_t y = (int32_t)ceil(ball.y - reach) >> shift;
    uint32_t length = (uint32_t)(((int32_t)floor(ball.x + reach) >> shift) - x + 1);
    uint32_t width = (uint32_t)(((int32_t)floor(ball.y + reach) >> shift) - y + 1);
    vxsi_ball_footprint footprint = {x, y, width, length * width};
    return footprint;
}

VXSI_FN vxs_coord vxsi_column_origin(vxsi_ball_footprint footprint, uint32_t column, uint32_t shift)
{
    return vxs_coord_of((footprint.x + (int32_t)(column / footprint.width)) * (1 << shift),
                        (footprint.y + (int32_t)(column % footprint.width)) * (1 << shift), 0);
}

/* The slots of a column that a ball or its band reaches, and those that are deeper than the band
 * throughout. */
typedef struct vxsi_column {
    vxs_coord at; /* the first slot's origin */
    int32_t last_z;
    int32_t core_first_z, core_last_z;
} vxsi_column;

VXSI_FN vxsi_column vxsi_column_at(const vxsi_balls *balls, vxsi_ball ball, vxs_coord origin,
                                   int32_t side)
{
    double half = (side - 1) * 0.5;
    double x = fabs(origin.x + half - ball.x);
    double y = fabs(origin.y + half - ball.y);
    double near_x = vxsi_max_double(x - half, 0);
    double near_y = vxsi_max_double(y - half, 0);
    double reach = ball.radius + balls->band;
    double core = balls->are_solid ? vxsi_max_double(ball.radius - balls->band, 0) : 0;
    double height_squared = reach * reach - near_x * near_x - near_y * near_y;
    double core_squared = core * core - (x + half) * (x + half) - (y + half) * (y + half);
    vxsi_column column = {origin, INT32_MIN, INT32_MAX, INT32_MIN};
    if (height_squared > 0) {
        double height = sqrt(height_squared);
        column.at.z = (int32_t)ceil(ball.z - height) & -side;
        column.last_z = (int32_t)floor(ball.z + height);
    }
    if (core_squared > 0) {
        double height = sqrt(core_squared);
        column.core_first_z = (int32_t)ceil(ball.z - height);
        column.core_last_z = (int32_t)floor(ball.z + height) - (side - 1);
    }
    return column;
}

VXSI_FN uint32_t vxsi_column_mark(const vxsi_column *column)
{
    bool deep = column->at.z >= column->core_first_z && column->at.z <= column->core_last_z;
    return deep ? VXSI_MARK_INSIDE : VXSI_MARK_CHILD;
}

/* Moves up the column, over any larger tiles, to a slot that the upper or lower level has. */
VXSI_FN bool vxsi_column_slot(vxsi_column *column, const vxsi_index *index, int level,
                              uint64_t *slot)
{
    while (column->at.z <= column->last_z) {
        vxsi_ref node = vxsi_index_descend(index, column->at, level - 1);
        if (!(node & VXSI_REF_TILE)) {
            *slot = vxsi_node_slot(level, node, column->at);
            return true;
        }
        column->at.z = (column->at.z | ((1 << vxsi_slot_shift(level - 1)) - 1)) + 1;
    }
    return false;
}

#endif
