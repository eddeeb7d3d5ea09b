/* Kernels that find a flow's top speed and strain, take one Runge-Kutta stage, and reinitialise
 * after a step: in a velocity field, or along the normal. */
#ifndef VXSI_OPS_LEVELSET_EVOLVE_KERNELS_H
#define VXSI_OPS_LEVELSET_EVOLVE_KERNELS_H

#include "field/band_normalize.h"
#include "kernel/float3.h"
#include "kernel/totals.h"

typedef enum vxsi_motion_kind {
    VXSI_VELOCITY_FLOW,
    VXSI_ENRIGHT_FLOW,
    VXSI_NORMAL_FLOW
} vxsi_motion_kind;

/* How the voxels move, in voxels for each unit of time. */
typedef struct vxsi_motion {
    const float *fields[3];  /* sampled at the level set's own voxels */
    float to_world[3][4];    /* for the Enright field */
    float to_voxels[3][3];   /* of a world velocity */
    float speed, field_gain; /* outward speed = speed + field_gain * fields[0] */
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

VXSI_FN vxs_float3 vxsi_enright_velocity(const vxsi_motion *motion, vxs_coord at)
{
    vxs_float3 index = {(float)at.x, (float)at.y, (float)at.z};
    vxsi_wave x = vxsi_wave_at(vxsi_row_times(motion->to_world[0], index, motion->to_world[0][3]));
    vxsi_wave y = vxsi_wave_at(vxsi_row_times(motion->to_world[1], index, motion->to_world[1][3]));
    vxsi_wave z = vxsi_wave_at(vxsi_row_times(motion->to_world[2], index, motion->to_world[2][3]));
    vxs_float3 world = {2 * x.square * y.doubled * z.doubled, -x.doubled * y.square * z.doubled,
                        -x.doubled * y.doubled * z.square};
    return world;
}

VXSI_FN vxs_float3 vxsi_sampled_velocity(const vxsi_motion *motion, uint64_t voxel)
{
    vxs_float3 world = {motion->fields[0][voxel], motion->fields[1][voxel],
                        motion->fields[2][voxel]};
    return world;
}

VXSI_FN vxs_float3 vxsi_velocity_in_voxels(const vxsi_motion *motion, vxs_float3 world)
{
    vxs_float3 voxels = {vxsi_row_times(motion->to_voxels[0], world, 0),
                         vxsi_row_times(motion->to_voxels[1], world, 0),
                         vxsi_row_times(motion->to_voxels[2], world, 0)};
    return voxels;
}

VXSI_FN float vxsi_outward_speed(const vxsi_motion *motion, uint64_t voxel)
{
    return fmaf(motion->field_gain, motion->fields[0][voxel], motion->speed);
}

/* The speed that limits the step is the sum of those along the three axes. */
VXSI_FN float vxsi_summed_speed(const vxsi_motion *motion, vxs_float3 world)
{
    vxs_float3 velocity = vxsi_velocity_in_voxels(motion, world);
    return fabsf(velocity.x) + fabsf(velocity.y) + fabsf(velocity.z);
}

/* The most that that sum can be, along a normal. */
VXSI_FN float vxsi_summed_normal_speed(const vxsi_motion *motion, uint64_t voxel)
{
    return 1.7320508F * fabsf(vxsi_outward_speed(motion, voxel));
}

typedef struct vxsi_find_speeds_args {
    vxsi_totals totals; /* one maximum: a float's bits, so that a NaN comes out on top */
    vxsi_motion motion;
    vxsi_motion_kind kind;
    const vxs_coord *origins;
    const vxs_mask *masks;
    float *enright[3]; /* written in the rows that have active voxels */
    float *straining; /* for a velocity: the most of a speed in each leaf that distorts distances */
} vxsi_find_speeds_args;

VXSI_FN void vxsi_store_row(float *to, const float *row)
{
    vxsi_quad low = {{row[0], row[1], row[2], row[3]}};
    vxsi_quad high = {{row[4], row[5], row[6], row[7]}};
    vxsi_quad_store(to, low);
    vxsi_quad_store(to + 4, high);
}

VXSI_FN void vxsi_find_velocity_row(const vxsi_find_speeds_args *args, bool enright, vxs_coord at,
                                    uint64_t first, float *speeds)
{
    float rows[3][8];
    VXSI_SIMD
    for (int z = 0; z < 8; z++) {
        vxs_float3 world =
            enright ? vxsi_enright_velocity(&args->motion, vxs_coord_of(at.x, at.y, at.z + z))
                    : vxsi_sampled_velocity(&args->motion, first + (uint64_t)z);
        speeds[z] = vxsi_summed_speed(&args->motion, world);
        rows[0][z] = world.x;
        rows[1][z] = world.y;
        rows[2][z] = world.z;
    }
    VXSI_UNROLL
    for (int c = 0; c < 3; c++) {
        if (enright) {
            vxsi_store_row(args->enright[c] + first, rows[c]);
        }
    }
}

VXSI_FN uint32_t vxsi_top_speed_in(const vxsi_find_speeds_args *args, uint64_t leaf,
                                   vxsi_motion_kind kind)
{
    uint32_t top = 0;
    VXSI_TEAM_FOR (row, 64) {
        uint32_t states = ((const uint8_t *)args->masks[leaf].words)[row];
        if (!states) {
            continue;
        }
        uint64_t first = leaf * VXS_LEAF_VOXELS + (uint64_t)row * 8;
        float speeds[8];
        if (kind == VXSI_NORMAL_FLOW) {
            VXSI_SIMD
            for (uint32_t z = 0; z < 8; z++) {
                speeds[z] = vxsi_summed_normal_speed(&args->motion, first + z);
            }
        } else {
            vxsi_find_velocity_row(args, kind == VXSI_ENRIGHT_FLOW,
                                   vxsi_voxel_coord(args->origins[leaf], row * 8), first, speeds);
        }
        VXSI_UNROLL
        for (int z = 0; z < 8; z++) {
            uint32_t bits = vxsi_float_bits(speeds[z]) & (0 - (states >> z & 1));
            top = bits > top ? bits : top;
        }
    }
    return top;
}

/* How the velocity changes from a voxel to another of its leaf. */
VXSI_FN vxs_float3 vxsi_velocity_change(const vxsi_find_speeds_args *args, uint64_t from,
                                        uint64_t to)
{
    float change[3];
    VXSI_UNROLL
    for (int c = 0; c < 3; c++) {
        const float *field =
            args->kind == VXSI_ENRIGHT_FLOW ? args->enright[c] : args->motion.fields[c];
        change[c] = field[to] - field[from];
    }
    return vxsi_velocity_in_voxels(&args->motion, vxs_float3_of(change[0], change[1], change[2]));
}

/* The norm of the rate of strain at one voxel of a slab, if any has the neighbours for it. */
VXSI_FN float vxsi_strain_in_slab(const vxsi_find_speeds_args *args, uint64_t leaf, uint32_t slab)
{
    const uint64_t *words = args->masks[leaf].words + slab;
    uint64_t fit = words[0] & words[1] & words[0] >> 8 & words[0] >> 1 & 0x7f7f7f7f7f7f7f7fU;
    if (!fit) {
        return 0;
    }
    uint64_t voxel = leaf * VXS_LEAF_VOXELS + (slab * 64 + vxsi_lowest_bit(fit));
    vxs_float3 x = vxsi_velocity_change(args, voxel, voxel + 64);
    vxs_float3 y = vxsi_velocity_change(args, voxel, voxel + 8);
    vxs_float3 z = vxsi_velocity_change(args, voxel, voxel + 1);
    return sqrtf(vxsi_float3_square(vxs_float3_of(x.x, y.y, z.z)) +
                 vxsi_float3_square(vxs_float3_of(x.y + y.x, y.z + z.y, z.x + x.z)) / 2);
}

/* The straining part of a speed is the change that the strain makes over this many voxels. */
#define VXSI_STRAIN_VOXELS 10.0F

/* The strain is the greatest of a few in the leaf. */
VXSI_FN void vxsi_find_straining(const vxsi_find_speeds_args *args, uint64_t leaf)
{
    float strain = 0;
    vxsi_team_sync();
    VXSI_TEAM_FOR (slab, 7) {
        strain = vxsi_max(strain, vxsi_strain_in_slab(args, leaf, slab));
    }
    strain = vxsi_bits_float((uint32_t)vxsi_team_max(vxsi_float_bits(strain)));
    if (VXSI_LANE == 0) {
        args->straining[leaf] = VXSI_STRAIN_VOXELS * strain;
    }
}

VXSI_TEAM_KERNEL(find_speeds, const vxsi_find_speeds_args *args, uint64_t leaf)
{
    uint64_t top = vxsi_team_max(
        args->kind == VXSI_ENRIGHT_FLOW    ? vxsi_top_speed_in(args, leaf, VXSI_ENRIGHT_FLOW)
        : args->kind == VXSI_VELOCITY_FLOW ? vxsi_top_speed_in(args, leaf, VXSI_VELOCITY_FLOW)
                                           : vxsi_top_speed_in(args, leaf, VXSI_NORMAL_FLOW));
    if (VXSI_LANE == 0) {
        vxsi_total_max(&args->totals, leaf, 0, top);
    }
    if (args->straining) {
        vxsi_find_straining(args, leaf);
    }
}

/* One stage of a Runge-Kutta step: a mix of the present and the starting values, moved by the
 * present ones' derivatives. */
typedef struct vxsi_stage_args {
    vxsi_stencil stencil;
    vxsi_band_units units;
    vxsi_motion motion; /* over the stage, not a unit of time */
    const float *start;
    float start_share;
    vxsi_easing easing;
} vxsi_stage_args;

VXSI_FN float vxsi_take_stage(const vxsi_stage_args *args, vxsi_patch patch, vxsi_motion_kind kind,
                              bool weno)
{
    float value = vxsi_at(patch, 0, 0, 0);
    float per_voxel = args->units.per_voxel;
    float decrease = 0;
    if (kind == VXSI_NORMAL_FLOW) {
        float speed = vxsi_outward_speed(&args->motion, patch.voxel);
        decrease = speed * sqrtf(vxsi_gradient_squared(patch, per_voxel, speed > 0, weno));
    } else {
        vxs_float3 velocity = vxsi_velocity_in_voxels(
            &args->motion, vxsi_sampled_velocity(&args->motion, patch.voxel));
        decrease = vxsi_transport(patch, 0, per_voxel, velocity.x, weno, args->easing) +
                   vxsi_transport(patch, 1, per_voxel, velocity.y, weno, args->easing) +
                   vxsi_transport(patch, 2, per_voxel, velocity.z, weno, args->easing);
    }
    float mixed = fmaf(args->start_share, args->start[patch.voxel] - value, value);
    float moved = fmaf(-decrease, args->units.voxel, mixed);
    return moved == value ? value : moved; /* a still zero keeps its sign */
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

VXSI_STENCIL_KERNEL(normal_flow_weno, float, VXSI_CROSS, 3, const vxsi_stage_args *args,
                    vxsi_patch patch)
{
    return vxsi_take_stage(args, patch, VXSI_NORMAL_FLOW, true);
}

VXSI_LIGHT_KERNEL(normal_flow_upwind, float, const vxsi_stage_args *args, vxsi_patch patch)
{
    return vxsi_take_stage(args, patch, VXSI_NORMAL_FLOW, false);
}

/* Reinitialising after a step. Speeds are found again, since storing them would take an array. */
typedef struct vxsi_repair_args {
    vxsi_stencil stencil;
    vxsi_band_units units;
    vxsi_motion motion;
    const float *straining; /* see vxsi_find_speeds_args */
    float gain;             /* from a speed to its weight */
} vxsi_repair_args;

/* Beside the surface a voxel gets only this share of its weight, since more would round edges. None
 * at all would let the slope there decay, and thin sheets with it. */
#define VXSI_SURFACE_SHARE 0.2F

/* Only straining counts this far from the surface. All motion does from a voxel further out. */
#define VXSI_NEAR_VOXELS 1.4F

VXSI_FN float vxsi_weight_in_velocity(const vxsi_repair_args *args, vxsi_patch patch)
{
    float speed =
        vxsi_summed_speed(&args->motion, vxsi_sampled_velocity(&args->motion, patch.voxel));
    /* With an index of 64 bits, gcc would not vectorise the kernel. */
    int32_t leaf = (int32_t)(patch.voxel / VXS_LEAF_VOXELS);
    float straining = vxsi_min(speed, args->straining[leaf]);
    float near = vxsi_within_one(args->gain * straining);
    float far = vxsi_within_one(args->gain * speed);
    float distance = fabsf(vxsi_at(patch, 0, 0, 0) * args->units.per_voxel);
    return fmaf(vxsi_within_one(distance - VXSI_NEAR_VOXELS), far - near, near);
}

VXSI_FN float vxsi_repair(const vxsi_repair_args *args, vxsi_patch patch, vxsi_motion_kind kind,
                          bool weno)
{
    float weight =
        kind == VXSI_NORMAL_FLOW
            ? vxsi_within_one(args->gain * vxsi_summed_normal_speed(&args->motion, patch.voxel))
            : vxsi_weight_in_velocity(args, patch);
    float share = vxsi_is_beside_surface(patch) ? VXSI_SURFACE_SHARE : 1;
    return vxsi_normalize(patch, args->units.per_voxel, vxsi_surface_limit(&args->units),
                          weight * share, weno);
}

VXSI_STENCIL_KERNEL(velocity_repair_weno, float, VXSI_CROSS, 3, const vxsi_repair_args *args,
                    vxsi_patch patch)
{
    return vxsi_repair(args, patch, VXSI_VELOCITY_FLOW, true);
}

VXSI_LIGHT_KERNEL(velocity_repair_upwind, float, const vxsi_repair_args *args, vxsi_patch patch)
{
    return vxsi_repair(args, patch, VXSI_VELOCITY_FLOW, false);
}

VXSI_STENCIL_KERNEL(normal_repair_weno, float, VXSI_CROSS, 3, const vxsi_repair_args *args,
                    vxsi_patch patch)
{
    return vxsi_repair(args, patch, VXSI_NORMAL_FLOW, true);
}

VXSI_LIGHT_KERNEL(normal_repair_upwind, float, const vxsi_repair_args *args, vxsi_patch patch)
{
    return vxsi_repair(args, patch, VXSI_NORMAL_FLOW, false);
}

#endif
