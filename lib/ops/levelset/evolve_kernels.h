/* Kernels that find a flow's top speed and strain, take one Runge-Kutta stage, and reinitialise
 * after a step: in a velocity field, packed or factored, or along the normal. */
#ifndef VXSI_OPS_LEVELSET_EVOLVE_KERNELS_H
#define VXSI_OPS_LEVELSET_EVOLVE_KERNELS_H

#include "field/band_normalize.h"
#include "kernel/totals.h"
#include "ops/levelset/evolve_motion.h"
#include "ops/levelset/timeline.h"

typedef struct vxsi_sample_enright_args {
    vxsi_motion motion;
    const vxs_coord *origins;
    float *samples[3];
} vxsi_sample_enright_args;

VXSI_TEAM_KERNEL(sample_enright, const vxsi_sample_enright_args *args, uint64_t leaf)
{
    vxs_coord origin = args->origins[leaf];
    uint64_t first = leaf * VXS_LEAF_VOXELS;
    VXSI_SIMD
    VXSI_TEAM_FOR (i, VXS_LEAF_VOXELS) {
        vxsi_store_velocity(
            args->samples[0] + first + i, args->samples[1] + first + i,
            args->samples[2] + first + i,
            vxsi_enright_part(&args->motion, vxsi_voxel_coord(origin, i), VXSI_ALL_AXES));
    }
}

typedef struct vxsi_find_speeds_args {
    vxsi_totals totals; /* one maximum; see vxsi_tagged_speed */
    const vxsi_timeline *timeline;
    vxsi_motion motion;
    vxsi_motion_kind kind;
    uint32_t axes_along_x; /* see vxsi_write_factors */
    const vxs_coord *origins;
    const vxs_mask *masks;
    float *field;            /* gets the factors, or has the samples' x and gets x and y packed */
    const float *samples[2]; /* y and z */
    uint64_t *packed_z;
    float *quanta;
    float *straining; /* for a velocity: the most of a speed in each leaf that distorts distances */
} vxsi_find_speeds_args;

VXSI_FN vxs_float3 vxsi_exact_velocity(const vxsi_find_speeds_args *args, vxsi_motion_kind kind,
                                       uint64_t voxel, uint32_t row)
{
    return kind == VXSI_FACTORED_FLOW ? vxsi_factored_velocity(args->field, voxel, row / 8, row)
                                      : vxs_float3_of(args->field[voxel], args->samples[0][voxel],
                                                      args->samples[1][voxel]);
}

VXSI_FN float vxsi_exact_speed(const vxsi_find_speeds_args *args, vxsi_motion_kind kind,
                               uint64_t voxel, uint32_t row)
{
    return kind == VXSI_NORMAL_FLOW
               ? vxsi_summed_normal_speed(&args->motion, voxel)
               : vxsi_summed_speed(&args->motion, vxsi_exact_velocity(args, kind, voxel, row));
}

VXSI_FN uint32_t vxsi_top_speed_in(const vxsi_find_speeds_args *args, uint64_t leaf,
                                   vxsi_motion_kind kind)
{
    uint32_t tops[8] = {0};
    VXSI_TEAM_FOR (row, 64) {
        uint32_t states = ((const uint8_t *)args->masks[leaf].words)[row];
        if (!states) {
            continue;
        }
        uint64_t first = leaf * VXS_LEAF_VOXELS + (uint64_t)row * 8;
        VXSI_SIMD
        for (int z = 0; z < 8; z++) {
            float speed = vxsi_exact_speed(args, kind, first + (uint64_t)z, row);
            uint32_t bits = vxsi_float_bits(speed) & (0 - (states >> z & 1));
            tops[z] = bits > tops[z] ? bits : tops[z];
        }
    }
    VXSI_UNROLL
    for (int z = 1; z < 8; z++) {
        tops[0] = tops[z] > tops[0] ? tops[z] : tops[0];
    }
    return tops[0];
}

/* How the velocity changes from a voxel to another of its leaf. */
VXSI_FN vxs_float3 vxsi_velocity_change(const vxsi_find_speeds_args *args, uint64_t from,
                                        uint64_t to)
{
    vxs_float3 a = vxsi_exact_velocity(args, args->kind, from, (uint32_t)(from / 8));
    vxs_float3 b = vxsi_exact_velocity(args, args->kind, to, (uint32_t)(to / 8));
    return vxsi_velocity_in_voxels(&args->motion, vxs_float3_of(b.x - a.x, b.y - a.y, b.z - a.z));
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
    VXSI_TEAM_FOR (slab, 7) {
        strain = vxsi_max(strain, vxsi_strain_in_slab(args, leaf, slab));
    }
    strain = vxsi_bits_float((uint32_t)vxsi_team_max(vxsi_float_bits(strain)));
    if (VXSI_LANE == 0) {
        args->straining[leaf] = VXSI_STRAIN_VOXELS * strain;
    }
}

/* The largest component of a leaf's samples, but never 0. */
VXSI_FN float vxsi_largest_sample(const float *x, const float *y, const float *z)
{
    uint32_t top = vxsi_float_bits(FLT_MIN);
    VXSI_TEAM_FOR (i, VXS_LEAF_VOXELS) {
        uint32_t bits = vxsi_float_bits(vxsi_max(vxsi_max(fabsf(x[i]), fabsf(y[i])), fabsf(z[i])));
        top = bits > top ? bits : top;
    }
    return vxsi_bits_float((uint32_t)vxsi_team_max(top));
}

VXSI_FN void vxsi_pack_samples(const vxsi_find_speeds_args *args, uint64_t leaf)
{
    float *x = args->field + leaf * VXS_LEAF_VOXELS;
    const float *y = args->samples[0] + leaf * VXS_LEAF_VOXELS;
    const float *z = args->samples[1] + leaf * VXS_LEAF_VOXELS;
    float largest = vxsi_largest_sample(x, y, z);
    vxsi_team_sync();
    VXSI_SIMD
    VXSI_TEAM_FOR (i, VXS_LEAF_VOXELS) {
        x[i] = vxsi_bits_float(vxsi_pack_pair(x[i], y[i], largest));
    }
    VXSI_SIMD
    VXSI_TEAM_FOR (i, 128) {
        uint64_t high = vxsi_pack_pair((z + 256)[i], (z + 384)[i], largest);
        (args->packed_z + leaf * 128)[i] = high << 32 | vxsi_pack_pair(z[i], (z + 128)[i], largest);
    }
    if (VXSI_LANE == 0) {
        args->quanta[leaf] = largest / VXSI_MOST_QUANTA;
    }
}

/* It also puts a velocity in the form that the stages read, which saves a launch. */
VXSI_TEAM_KERNEL(find_speeds, const vxsi_find_speeds_args *args, uint64_t leaf)
{
    if (vxsi_is_blank(&args->masks[leaf])) {
        return;
    }
    if (args->kind == VXSI_FACTORED_FLOW) {
        vxsi_write_factors(&args->motion, args->origins[leaf], args->axes_along_x,
                           args->field + leaf * VXS_LEAF_VOXELS);
        vxsi_team_sync();
    }
    uint64_t top = vxsi_team_max(
        args->kind == VXSI_FACTORED_FLOW   ? vxsi_top_speed_in(args, leaf, VXSI_FACTORED_FLOW)
        : args->kind == VXSI_VELOCITY_FLOW ? vxsi_top_speed_in(args, leaf, VXSI_VELOCITY_FLOW)
                                           : vxsi_top_speed_in(args, leaf, VXSI_NORMAL_FLOW));
    if (VXSI_LANE == 0) {
        vxsi_total_max(&args->totals, leaf, 0, vxsi_tagged_speed(args->timeline, top));
    }
    if (args->straining) {
        vxsi_find_straining(args, leaf);
    }
    if (args->kind == VXSI_VELOCITY_FLOW) {
        vxsi_pack_samples(args, leaf);
    }
}

/* One stage of a Runge-Kutta step: a mix of the present and the starting values, moved by the
 * present ones' derivatives. */
typedef struct vxsi_stage_args {
    vxsi_stencil stencil;
    vxsi_band_units units;
    vxsi_motion motion;
    const vxsi_timeline *timeline;
    uint32_t stage;
    const float *start;
    float start_share;
    vxsi_easing easing;
} vxsi_stage_args;

VXSI_FN float vxsi_take_stage(const vxsi_stage_args *args, vxsi_patch patch, vxsi_motion_kind kind,
                              bool weno)
{
    float value = vxsi_at(patch, 0, 0, 0);
    float per_voxel = args->units.per_voxel;
    float time = args->timeline->times[args->stage];
    float decrease = 0;
    if (kind == VXSI_NORMAL_FLOW) {
        float speed = time * vxsi_outward_speed(&args->motion, patch.voxel);
        decrease = speed * sqrtf(vxsi_gradient_squared(patch, per_voxel, speed > 0, weno));
    } else {
        vxs_float3 velocity =
            vxsi_velocity_in_voxels(&args->motion, vxsi_world_velocity(&args->motion, patch, kind));
        decrease = vxsi_transport(patch, 0, per_voxel, time * velocity.x, weno, args->easing) +
                   vxsi_transport(patch, 1, per_voxel, time * velocity.y, weno, args->easing) +
                   vxsi_transport(patch, 2, per_voxel, time * velocity.z, weno, args->easing);
    }
    float mixed = fmaf(args->start_share, args->start[patch.voxel] - value, value);
    float moved = fmaf(-decrease, args->units.voxel, mixed);
    return ((moved == value) | !args->timeline->moves) ? value
                                                       : moved; /* a still zero keeps its sign */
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

VXSI_STENCIL_KERNEL(factored_flow_weno, float, VXSI_CROSS, 3, const vxsi_stage_args *args,
                    vxsi_patch patch)
{
    return vxsi_take_stage(args, patch, VXSI_FACTORED_FLOW, true);
}

VXSI_LIGHT_KERNEL(factored_flow_upwind, float, const vxsi_stage_args *args, vxsi_patch patch)
{
    return vxsi_take_stage(args, patch, VXSI_FACTORED_FLOW, false);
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
    const vxsi_timeline *timeline;
} vxsi_repair_args;

/* Beside the surface a voxel gets only this share of its weight, since more would round edges. None
 * at all would let the slope there decay, and thin sheets with it. */
#define VXSI_SURFACE_SHARE 0.2F

/* Only straining counts this far from the surface. All motion does from a voxel further out. */
#define VXSI_NEAR_VOXELS 1.4F

VXSI_FN float vxsi_weight_in_velocity(const vxsi_repair_args *args, vxsi_patch patch,
                                      vxsi_motion_kind kind)
{
    float speed = vxsi_summed_speed(&args->motion, vxsi_world_velocity(&args->motion, patch, kind));
    float straining = vxsi_min(speed, args->straining[vxsi_leaf_of_voxel(patch.voxel)]);
    float near = vxsi_within_one(args->timeline->gain * straining);
    float far = vxsi_within_one(args->timeline->gain * speed);
    float distance = fabsf(vxsi_at(patch, 0, 0, 0) * args->units.per_voxel);
    return fmaf(vxsi_within_one(distance - VXSI_NEAR_VOXELS), far - near, near);
}

VXSI_FN float vxsi_repair(const vxsi_repair_args *args, vxsi_patch patch, vxsi_motion_kind kind,
                          bool weno)
{
    float weight = kind == VXSI_NORMAL_FLOW
                       ? vxsi_within_one(args->timeline->gain *
                                         vxsi_summed_normal_speed(&args->motion, patch.voxel))
                       : vxsi_weight_in_velocity(args, patch, kind);
    float share = vxsi_is_beside_surface(patch) ? VXSI_SURFACE_SHARE : 1;
    return vxsi_normalize(patch, args->units.per_voxel, args->timeline->surface_limit,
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

VXSI_STENCIL_KERNEL(factored_repair_weno, float, VXSI_CROSS, 3, const vxsi_repair_args *args,
                    vxsi_patch patch)
{
    return vxsi_repair(args, patch, VXSI_FACTORED_FLOW, true);
}

VXSI_LIGHT_KERNEL(factored_repair_upwind, float, const vxsi_repair_args *args, vxsi_patch patch)
{
    return vxsi_repair(args, patch, VXSI_FACTORED_FLOW, false);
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
