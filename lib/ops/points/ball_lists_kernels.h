/* Kernels that estimate, mark and list the leaves that balls reach; see ball_lists.c. */
#ifndef VXSI_OPS_POINTS_BALL_LISTS_KERNELS_H
#define VXSI_OPS_POINTS_BALL_LISTS_KERNELS_H

#include "kernel/totals.h"
#include "ops/points/balls.h"

enum {
    VXSI_BALL_LEAVES, /* of all the balls, were they apart */
    VXSI_BALL_CELLS,  /* the same with the cells inside them */
    VXSI_BALL_EXTRAS,
    VXSI_MISSED_BALLS, /* that hold no voxel */
    VXSI_BALL_RADII,   /* in 1/256 of a voxel */
    VXSI_BALL_SUMS,
    VXSI_MOST_BALL_LEAVES = VXSI_BALL_SUMS,
    VXSI_BALL_TOTALS
};

typedef struct vxsi_total_balls_args {
    vxsi_totals totals;
    vxsi_balls balls;
    uint64_t count;
} vxsi_total_balls_args;

/* An item is this many balls, to spare the atomics. */
enum { VXSI_BALL_RUN = 32 };

/* A cell's voxels reach 5.25 from its centre, on average over all directions. */
VXSI_ITEM_KERNEL(total_balls, const vxsi_total_balls_args *args, uint64_t run)
{
    uint64_t sums[VXSI_BALL_SUMS] = {0, 0, 0, 0, 0};
    uint64_t most = 0;
    uint64_t first = run * VXSI_BALL_RUN;
    for (uint64_t i = first; i < first + VXSI_BALL_RUN && i < args->count; i++) {
        vxsi_ball ball = vxsi_ball_at(&args->balls, i);
        double outer = ball.radius + (args->balls.band + 5.25);
        double inner =
            args->balls.are_solid ? vxsi_max_double(ball.radius - (args->balls.band + 5.25), 0) : 0;
        double cells = outer * outer * outer * (4.19 / VXS_LEAF_VOXELS);
        uint64_t leaves = (uint64_t)(cells - inner * inner * inner * (4.19 / VXS_LEAF_VOXELS));
        double x = ball.x - floor(ball.x + 0.5);
        double y = ball.y - floor(ball.y + 0.5);
        double z = ball.z - floor(ball.z + 0.5);
        sums[VXSI_BALL_LEAVES] += leaves;
        sums[VXSI_BALL_CELLS] += (uint64_t)vxsi_min_double(cells, 1e12);
        sums[VXSI_BALL_EXTRAS] += vxsi_extra_items(&args->balls, ball);
        sums[VXSI_MISSED_BALLS] += x * x + y * y + z * z >= ball.radius * ball.radius;
        sums[VXSI_BALL_RADII] += (uint64_t)(256 * ball.radius);
        most = leaves > most ? leaves : most;
    }
    VXSI_UNROLL
    for (uint32_t sum = 0; sum < VXSI_BALL_SUMS; sum++) {
        vxsi_total_add(&args->totals, run, sum, sums[sum]);
    }
    vxsi_total_max(&args->totals, run, VXSI_MOST_BALL_LEAVES, most);
}

typedef struct vxsi_sample_balls_args {
    vxsi_marks table;
    vxsi_balls balls;
    uint32_t spacing_bits;
} vxsi_sample_balls_args;

VXSI_FN int32_t vxsi_scattered_cell(int32_t a, int32_t b, uint32_t bits)
{
    uint64_t hash = ((uint64_t)(uint32_t)a << 32 | (uint32_t)b) * 0x9e3779b97f4a7c15U;
    hash = (hash ^ hash >> 32) * 0x9e3779b97f4a7c15U;
    return (int32_t)(hash >> 40 & ((1U << bits) - 1)) * 8;
}

/* Marks the cells of one column in each square of them. */
VXSI_ITEM_KERNEL(sample_balls, const vxsi_sample_balls_args *args, uint64_t number)
{
    vxsi_ball ball = vxsi_ball_at(&args->balls, number);
    uint32_t shift = 3 + args->spacing_bits;
    vxsi_ball_footprint footprint = vxsi_ball_footprint_of(ball, args->balls.band, shift);
    for (uint32_t i = 0; i < footprint.count; i++) {
        vxs_coord square = vxsi_column_origin(footprint, i, shift);
        vxs_coord origin = vxs_coord_of(
            square.x + vxsi_scattered_cell(square.x + 1, square.y, args->spacing_bits),
            square.y + vxsi_scattered_cell(square.x, square.y + 1, args->spacing_bits), 0);
        vxsi_column column = vxsi_column_at(&args->balls, ball, origin, 8);
        for (; column.at.z <= column.last_z; column.at.z += 8) {
            vxsi_mark_sample(&args->table, column.at, vxsi_column_mark(&column));
        }
    }
}

typedef struct vxsi_count_extra_items_args {
    vxsi_balls balls;
    uint64_t *counts;
} vxsi_count_extra_items_args;

VXSI_ITEM_KERNEL(count_extra_items, const vxsi_count_extra_items_args *args, uint64_t number)
{
    args->counts[number] = vxsi_extra_items(&args->balls, vxsi_ball_at(&args->balls, number));
}

typedef struct vxsi_mark_balls_args {
    vxsi_marks marks;
    vxsi_balls balls;
    vxsi_jobs jobs;
    uint64_t first;
} vxsi_mark_balls_args;

VXSI_ITEM_KERNEL(mark_balls, const vxsi_mark_balls_args *args, uint64_t item)
{
    int level = args->marks.level;
    uint32_t shift = vxsi_slot_shift(level);
    vxsi_ball_job job = vxsi_job_of(&args->balls, &args->jobs, args->first + item);
    vxsi_ball_footprint footprint = vxsi_ball_footprint_of(job.ball, args->balls.band, shift);
    for (uint32_t i = job.first; i < footprint.count; i += job.step) {
        vxsi_column column = vxsi_column_at(&args->balls, job.ball,
                                            vxsi_column_origin(footprint, i, shift), 1 << shift);
        for (uint64_t slot = 0; column.at.z <= column.last_z; column.at.z += 1 << shift) {
            if (level == VXSI_LEVEL_ROOT) {
                vxsi_mark_root(&args->marks, column.at, vxsi_column_mark(&column));
            } else if (vxsi_column_slot(&column, &args->marks.index, level, &slot)) {
                vxsi_mark_slot(&args->marks, slot, vxsi_column_mark(&column));
            }
        }
    }
}

typedef struct vxsi_list_balls_args {
    vxsi_listing listing;
    vxsi_balls balls;
    vxsi_jobs jobs;
} vxsi_list_balls_args;

VXSI_ITEM_KERNEL(list_balls, const vxsi_list_balls_args *args, uint64_t item)
{
    vxsi_ball_job job = vxsi_job_of(&args->balls, &args->jobs, item);
    vxsi_ball_footprint footprint = vxsi_ball_footprint_of(job.ball, args->balls.band, 3);
    for (uint32_t i = job.first; i < footprint.count; i += job.step) {
        vxsi_column column =
            vxsi_column_at(&args->balls, job.ball, vxsi_column_origin(footprint, i, 3), 8);
        for (uint64_t slot = 0;
             vxsi_column_slot(&column, &args->listing.index, VXSI_LEVEL_LOWER, &slot);
             column.at.z += 8) {
            vxsi_list_solid(&args->listing,
                            vxsi_index_slot(&args->listing.index, VXSI_LEVEL_LOWER, slot),
                            job.number);
        }
    }
}

#endif
