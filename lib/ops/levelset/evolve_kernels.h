/* Kernels that find a flow's top speed, and take one Runge-Kutta stage: in a velocity field, in the
 * Enright test's field, or along the normal. */
#ifndef VXSI_OPS_LEVELSET_EVOLVE_KERNELS_H
#define VXSI_OPS_LEVELSET_EVOLVE_KERNELS_H

#include "field/band_units.h"
#include "field/weno.h"
#include "kernel/totals.h"

typedef enum vxsi_motion_kind {
    VXSI_VELOCITY_FLOW,
    VXSI_ENRIGHT_FLOW,
    VXSI_NORMAL_FLOW
} vxsi_motion_kind;

/* How the voxels move, in voxels for each unit of time. */
typedef struct vxsi_motion {
    const float *fields[3]; /* sampled at the level set's own voxels */
    float to_world[3][4];   /* for the Enright field */
    float to_voxels[3][3];  /* of a world velocity */
    /* Outward speed = speed + field_gain * fields[0] + value_gain * phi. */
    float speed, field_gain, value_gain;
    float field_limit; /* that field is clamped to this magnitude */
} vxsi_motion;

VXSI_FN float vxsi_row_times(const float *row, vxs_float3 v, float last)
{
    return fmaf(row[2], v.z, fmaf(row[1], v.y, fmaf(row[0], v.x, last)));
}

/* sin(pi x) squared, and sin(2 pi x). */
typedef struct vxsi_wave {
    float square, doubled;
} vxsi_wave;

VXSI_FN vxsi_wave vxsi_wave_at(float x)
{
    float phase = x - floorf(x + 0.5F);
    float sine = vxsi_sin_pi(phase);
    vxsi_wave wave = {sine * sine, 2 * sine * vxsi_cos_pi(phase)};
    return wave;
}

VXSI_FN vxs_float3 vxsi_velocity(const vxsi_motion *motion, vxsi_motion_kind kind, vxs_coord at,
                                 uint64_t voxel)
{
    vxs_float3 world;
    if (kind == VXSI_ENRIGHT_FLOW) {
        vxs_float3 index = {(float)at.x, (float)at.y, (float)at.z};
        vxsi_wave x =
            vxsi_wave_at(vxsi_row_times(motion->to_world[0], index, motion->to_world[0][3]));
        vxsi_wave y =
            vxsi_wave_at(vxsi_row_times(motion->to_world[1], index, motion->to_world[1][3]));
        vxsi_wave z =
            vxsi_wave_at(vxsi_row_times(motion->to_world[2], index, motion->to_world[2][3]));
        world.x = 2 * x.square * y.doubled * z.doubled;
        world.y = -x.doubled * y.square * z.doubled;
        world.z = -x.doubled * y.doubled * z.square;
    } else {
        world.x = motion->fields[0][voxel];
        world.y = motion->fields[1][voxel];
        world.z = motion->fields[2][voxel];
    }
    vxs_float3 voxels = {vxsi_row_times(motion->to_voxels[0], world, 0),
                         vxsi_row_times(motion->to_voxels[1], world, 0),
                         vxsi_row_times(motion->to_voxels[2], world, 0)};
    return voxels;
}

VXSI_FN float vxsi_outward_speed(const vxsi_motion *motion, float value, uint64_t voxel)
{
    float field =
        vxsi_max(-motion->field_limit, vxsi_min(motion->field_limit, motion->fields[0][voxel]));
    return fmaf(motion->value_gain, value, fmaf(motion->field_gain, field, motion->speed));
}

typedef struct vxsi_find_top_speed_args {
    vxsi_totals totals; /* one maximum: a float's bits, so that a NaN comes out on top */
    vxsi_motion motion;
    vxsi_motion_kind kind;
    const vxs_coord *origins;
    const vxs_mask *masks;
    const float *leaves;
} vxsi_find_top_speed_args;

/* The speed that limits the step is the sum of those along the three axes. */
VXSI_FN uint32_t vxsi_top_speed_in(const vxsi_find_top_speed_args *args, uint64_t leaf,
                                   vxsi_motion_kind kind)
{
    uint32_t top = 0;
    VXSI_TEAM_FOR (row, 64) {
        uint32_t states = ((const uint8_t *)args->masks[leaf].words)[row];
        if (!states) {
            continue;
        }
        vxs_coord at = vxsi_voxel_coord(args->origins[leaf], row * 8);
        uint64_t first = leaf * VXS_LEAF_VOXELS + (uint64_t)row * 8;
        float speeds[8];
        VXSI_SIMD
        for (int z = 0; z < 8; z++) {
            uint64_t voxel = first + (uint64_t)z;
            if (kind == VXSI_NORMAL_FLOW) {
                speeds[z] = 1.7320508F *
                            fabsf(vxsi_outward_speed(&args->motion, args->leaves[voxel], voxel));
            } else {
                vxs_float3 velocity =
                    vxsi_velocity(&args->motion, kind, vxs_coord_of(at.x, at.y, at.z + z), voxel);
                speeds[z] = fabsf(velocity.x) + fabsf(velocity.y) + fabsf(velocity.z);
            }
        }
        VXSI_UNROLL
        for (int z = 0; z < 8; z++) {
            uint32_t bits = vxsi_float_bits(speeds[z]) & (0 - (states >> z & 1));
            top = bits > top ? bits : top;
        }
    }
    return top;
}

VXSI_TEAM_KERNEL(find_top_speed, const vxsi_find_top_speed_args *args, uint64_t leaf)
{
    uint64_t top = vxsi_team_max(
        args->kind == VXSI_ENRIGHT_FLOW    ? vxsi_top_speed_in(args, leaf, VXSI_ENRIGHT_FLOW)
        : args->kind == VXSI_VELOCITY_FLOW ? vxsi_top_speed_in(args, leaf, VXSI_VELOCITY_FLOW)
                                           : vxsi_top_speed_in(args, leaf, VXSI_NORMAL_FLOW));
    if (VXSI_LANE == 0) {
        vxsi_total_max(&args->totals, leaf, 0, top);
    }
}

/* One stage of a Runge-Kutta step: an Euler step, mixed with the starting values. */
typedef struct vxsi_stage_args {
    vxsi_stencil stencil;
    vxsi_band_units units;
    vxsi_motion motion; /* over the whole step, not a unit of time */
    const float *start;
    float start_share;
} vxsi_stage_args;

VXSI_FN float vxsi_take_stage(const vxsi_stage_args *args, vxsi_patch patch, vxsi_motion_kind kind,
                              bool weno)
{
    float value = vxsi_at(patch, 0, 0, 0);
    float per_voxel = args->units.per_voxel;
    float decrease = 0;
    if (kind == VXSI_NORMAL_FLOW) {
        float speed = vxsi_outward_speed(&args->motion, value, patch.voxel);
        decrease = speed * sqrtf(vxsi_gradient_squared(patch, per_voxel, speed > 0, weno));
    } else {
        vxs_float3 velocity = vxsi_velocity(&args->motion, kind, patch.at, patch.voxel);
        decrease = vxsi_transport(patch, 0, per_voxel, velocity.x, weno) +
                   vxsi_transport(patch, 1, per_voxel, velocity.y, weno) +
                   vxsi_transport(patch, 2, per_voxel, velocity.z, weno);
    }
    float moved = fmaf(-decrease, args->units.voxel, value);
    return fmaf(args->start_share, args->start[patch.voxel] - moved, moved);
}

VXSI_STENCIL_KERNEL(velocity_flow_weno, float, VXSI_CROSS, 3, const vxsi_stage_args *args,
                    vxsi_patch patch)
{
    return vxsi_take_stage(args, patch, VXSI_VELOCITY_FLOW, true);
}

VXSI_LIGHT_KERNEL(velocity_flow_upwind, float, const vxsi_stage_args *args, vxsi_patch patch)
{
    return vxsi_take_stage(args, patch, VXSI_VELOCITY_FLOW, false);
}

VXSI_STENCIL_KERNEL(enright_flow_weno, float, VXSI_CROSS, 3, const vxsi_stage_args *args,
                    vxsi_patch patch)
{
    return vxsi_take_stage(args, patch, VXSI_ENRIGHT_FLOW, true);
}

VXSI_LIGHT_KERNEL(enright_flow_upwind, float, const vxsi_stage_args *args, vxsi_patch patch)
{
    return vxsi_take_stage(args, patch, VXSI_ENRIGHT_FLOW, false);
}

VXSI_STENCIL_KERNEL(normal_flow_weno, float, VXSI_CROSS, 3, const vxsi_stage_args *args,
                    vxsi_patch patch)
{
    return vxsi_take_stage(args, patch, VXSI_NORMAL_FLOW, true);
}

VXSI_LIGHT_KERNEL(normal_flow_upwind, float, const vxsi_stage_args *args, vxsi_patch patch)
{
    return vxsi_take_stage(args, patch, VXSI_NORMAL_FLOW, false);
}

#endif
