/* How a step holds its motion. Its stages take three arrays of values, so three more for a velocity
 * would pass the limit on memory. A sampled velocity is therefore packed into one and a half. The
 * Enright field takes one, as a factor that follows x and another that follows y and z. On a grid
 * that is turned against its axes it has no such factors, and is sampled like any velocity. */
#ifndef VXSI_OPS_LEVELSET_EVOLVE_MOTION_H
#define VXSI_OPS_LEVELSET_EVOLVE_MOTION_H

#include "kernel/float3.h"
#include "kernel/stencil.h"
#include "kernel/team.h"

typedef enum vxsi_motion_kind {
    VXSI_VELOCITY_FLOW,
    VXSI_FACTORED_FLOW,
    VXSI_NORMAL_FLOW
} vxsi_motion_kind;

/* How the voxels move, in voxels for each unit of time. */
typedef struct vxsi_motion {
    const float *field;       /* leaves: outward speeds, factors, or packed x and y */
    const uint64_t *packed_z; /* a voxel from each quarter of a leaf in each word */
    const float *quanta;      /* for each leaf, the world velocity that is packed as 1 */
    float to_world[3][4];     /* for the Enright field */
    float to_voxels[3][3];    /* of a world velocity */
    float speed, field_gain;  /* outward speed = speed + field_gain * field */
} vxsi_motion;

VXSI_FN float vxsi_row_times(const float *row, vxs_float3 v, float last)
{
    return fmaf(row[2], v.z, fmaf(row[1], v.y, fmaf(row[0], v.x, last)));
}

/* sin(pi x) squared, and sin(2 pi x). */
typedef struct vxsi_wave {
    float square, doubled;
} vxsi_wave;

/* Along a world axis, or 1 and 1 if its bit is not in axes. */
VXSI_FN vxsi_wave vxsi_wave_at(const vxsi_motion *motion, vxs_coord at, int axis, uint32_t axes)
{
    vxs_float3 index = {(float)at.x, (float)at.y, (float)at.z};
    float x = vxsi_row_times(motion->to_world[axis], index, motion->to_world[axis][3]);
    float phase = x - floorf(x + 0.5F);
    float sine = vxsi_sin_pi(phase);
    float wanted = (float)(axes >> axis & 1);
    vxsi_wave wave = {fmaf(wanted, sine * sine, 1 - wanted),
                      fmaf(wanted, 2 * sine * vxsi_cos_pi(phase), 1 - wanted)};
    return wave;
}

enum { VXSI_ALL_AXES = 7 };

/* Each component of the Enright field is a product over the world's axes. This is the part of some
 * of them. */
VXSI_FN vxs_float3 vxsi_enright_part(const vxsi_motion *motion, vxs_coord at, uint32_t axes)
{
    vxsi_wave x = vxsi_wave_at(motion, at, 0, axes);
    vxsi_wave y = vxsi_wave_at(motion, at, 1, axes);
    vxsi_wave z = vxsi_wave_at(motion, at, 2, axes);
    vxs_float3 part = {(axes & 1 ? 2.0F : 1.0F) * x.square * y.doubled * z.doubled,
                       (axes & 2 ? -1.0F : 1.0F) * x.doubled * y.square * z.doubled,
                       (axes & 4 ? -1.0F : 1.0F) * x.doubled * y.doubled * z.square};
    return part;
}

VXSI_FN void vxsi_store_velocity(float *x, float *y, float *z, vxs_float3 velocity)
{
    *x = velocity.x;
    *y = velocity.y;
    *z = velocity.z;
}

/* A leaf's first three slabs get the factors for each y and z. The next three get those of the axes
 * that follow x, as a row for each x. For a team. */
VXSI_FN void vxsi_write_factors(const vxsi_motion *motion, vxs_coord origin, uint32_t axes_along_x,
                                float *leaf)
{
    VXSI_SIMD
    VXSI_TEAM_FOR (i, 64) {
        vxsi_store_velocity(
            leaf + i, leaf + 64 + i, leaf + 128 + i,
            vxsi_enright_part(motion, vxsi_voxel_coord(origin, i), VXSI_ALL_AXES ^ axes_along_x));
    }
    VXSI_TEAM_FOR (x, 8) {
        vxs_float3 part = vxsi_enright_part(motion, vxsi_voxel_coord(origin, x * 64), axes_along_x);
        float *row = leaf + (192 + x * 8);
        VXSI_SIMD
        for (int z = 0; z < 8; z++) {
            vxsi_store_velocity(row + z, row + 64 + z, row + 128 + z, part);
        }
    }
}

/* Only the voxel's place within its leaf counts, along x and y. */
VXSI_FN vxs_float3 vxsi_factored_velocity(const float *factors, uint64_t voxel, uint32_t x,
                                          uint32_t y)
{
    const float *across = factors + (voxel - (size_t)(x % 8) * 64);
    const float *along = across + 192 + (size_t)(x % 8) * 8 - (size_t)(y % 8) * 8;
    return vxs_float3_of(across[0] * along[0], across[64] * along[64], across[128] * along[128]);
}

/* A component is packed in 16 bits, and the largest in its leaf is this many quanta. */
#define VXSI_MOST_QUANTA 32767.0F

/* Adding 1.5 * 2^23 rounds to a whole number, and leaves it in the low bits. */
VXSI_FN uint32_t vxsi_pack_pair(float low, float high, float largest)
{
    uint32_t low_bits = vxsi_float_bits(fmaf(low / largest, VXSI_MOST_QUANTA, 0x1.8p23F));
    uint32_t high_bits = vxsi_float_bits(fmaf(high / largest, VXSI_MOST_QUANTA, 0x1.8p23F));
    return (low_bits & 0xffffU) | high_bits << 16;
}

VXSI_FN float vxsi_low_half(uint32_t pair)
{
    return (float)((int32_t)(pair << 16) >> 16);
}

/* gcc vectorises a look-up only if its index is no wider than its element. */
VXSI_FN int32_t vxsi_leaf_of_voxel(uint64_t voxel)
{
    return (int32_t)(voxel / VXS_LEAF_VOXELS);
}

VXSI_FN vxs_float3 vxsi_unpacked_velocity(const vxsi_motion *motion, vxsi_patch patch)
{
    uint32_t xy = vxsi_float_bits(motion->field[patch.voxel]);
    uint64_t word = motion->packed_z[patch.voxel / VXS_LEAF_VOXELS * 128 + patch.voxel % 128];
    uint32_t z = (uint32_t)(word >> (patch.at.x & 6) * 8);
    float quantum = motion->quanta[vxsi_leaf_of_voxel(patch.voxel)];
    vxs_float3 world = {quantum * vxsi_low_half(xy), quantum * vxsi_low_half(xy >> 16),
                        quantum * vxsi_low_half(z)};
    return world;
}

VXSI_FN vxs_float3 vxsi_world_velocity(const vxsi_motion *motion, vxsi_patch patch,
                                       vxsi_motion_kind kind)
{
    return kind == VXSI_FACTORED_FLOW
               ? vxsi_factored_velocity(motion->field, patch.voxel, (uint32_t)patch.at.x,
                                        (uint32_t)patch.at.y)
               : vxsi_unpacked_velocity(motion, patch);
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
    return fmaf(motion->field_gain, motion->field[voxel], motion->speed);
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

#endif
