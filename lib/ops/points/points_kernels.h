/* The kernel that fills the leaves of a union of balls; see points.c. */
#ifndef VXSI_OPS_POINTS_POINTS_KERNELS_H
#define VXSI_OPS_POINTS_POINTS_KERNELS_H

#include "field/band_units.h"
#include "ops/points/balls.h"

typedef struct vxsi_unite_balls_args {
    vxsi_listed_balls listed;
    vxsi_band_units units;
    float *leaves;
} vxsi_unite_balls_args;

/* With one radius for all, least holds squared distances to centres, which spares the roots. */
VXSI_FN void vxsi_add_ball(float least[8][VXSI_LANE_VOXELS], vxsi_ball ball, vxs_coord origin,
                           double band, bool one_radius)
{
    float centre_x = (float)(ball.x - origin.x);
    float centre_y = (float)(ball.y - origin.y);
    float centre_z = (float)(ball.z - origin.z);
    float radius = (float)ball.radius;
    float reach = (float)(ball.radius + band);
    float across[VXSI_LANE_VOXELS];
    VXSI_SIMD
    for (uint32_t i = 0; i < VXSI_LANE_VOXELS; i++) {
        int32_t voxel = (int32_t)(i * VXSI_LANES + VXSI_LANE);
        float y = (float)(voxel >> 3) - centre_y;
        float z = (float)(voxel & 7) - centre_z;
        across[i] = y * y + z * z;
    }
    VXSI_GPU_UNROLL
    for (int plane = 0; plane < 8; plane++) {
        float x = (float)plane - centre_x;
        if (fabsf(x) < reach) {
            VXSI_SIMD
            for (uint32_t i = 0; i < VXSI_LANE_VOXELS; i++) {
                float squared = x * x + across[i];
                least[plane][i] =
                    vxsi_min(one_radius ? squared : sqrtf(squared) - radius, least[plane][i]);
            }
        }
    }
}

VXSI_FN void vxsi_unite_in_leaf(const vxsi_unite_balls_args *args, uint64_t leaf, bool one_radius)
{
    float least[8][VXSI_LANE_VOXELS];
    VXSI_GPU_UNROLL
    for (uint32_t i = 0; i < 8 * VXSI_LANE_VOXELS; i++) {
        least[i / VXSI_LANE_VOXELS][i % VXSI_LANE_VOXELS] = FLT_MAX;
    }
    vxs_coord origin = args->listed.origins[leaf];
    for (uint64_t place = leaf ? args->listed.ends[leaf - 1] : 0; place < args->listed.ends[leaf];
         place++) {
        vxsi_prefetch_ball(
            &args->listed.balls,
            args->listed.lists[place + 6 < args->listed.ends[leaf] ? place + 6 : place]);
        vxsi_add_ball(least, vxsi_ball_at(&args->listed.balls, args->listed.lists[place]), origin,
                      args->listed.balls.band, one_radius);
    }
    VXSI_GPU_UNROLL
    for (uint64_t plane = 0; plane < 8; plane++) {
        float *values = args->leaves + leaf * VXS_LEAF_VOXELS + plane * 64 + VXSI_LANE;
        VXSI_SIMD
        for (uint32_t i = 0; i < VXSI_LANE_VOXELS; i++) {
            float distance = one_radius ? sqrtf(least[plane][i]) - (float)args->listed.balls.radius
                                        : least[plane][i];
            values[i * VXSI_LANES] = vxsi_band_value(&args->units, fabsf(distance), distance < 0);
        }
    }
}

VXSI_TEAM_KERNEL(unite_balls, const vxsi_unite_balls_args *args, uint64_t leaf)
{
    if (args->listed.balls.radii) {
        vxsi_unite_in_leaf(args, leaf, false);
    } else {
        vxsi_unite_in_leaf(args, leaf, true);
    }
}

#endif
