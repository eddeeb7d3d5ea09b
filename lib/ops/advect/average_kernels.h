/* A kernel that averages several paths in each voxel that the flow has gathered from a long way.
 * One sample would hit or miss the thin filaments there, and so gain or lose mass. */
#ifndef VXSI_OPS_ADVECT_AVERAGE_KERNELS_H
#define VXSI_OPS_ADVECT_AVERAGE_KERNELS_H

#include "ops/advect/advect_kernels.h"

enum { VXSI_SUBSAMPLES = 7 };

/* The points are a lattice, evenly spaced along every axis. The first is the voxel's centre. */
VXSI_FN float vxsi_lattice_part(uint32_t multiple)
{
    int32_t place =
        (int32_t)((multiple + VXSI_SUBSAMPLES / 2) % VXSI_SUBSAMPLES) - VXSI_SUBSAMPLES / 2;
    return (float)place / VXSI_SUBSAMPLES;
}

VXSI_FN vxs_float3 vxsi_subsample(uint32_t i)
{
    return vxs_float3_of(vxsi_lattice_part(i), vxsi_lattice_part(2 * i), vxsi_lattice_part(3 * i));
}

/* Whether the paths from three voxels in a row part evenly. A jump or a thin jet is no stretch. */
VXSI_FN bool vxsi_is_stretched(const vxs_float3 *ends, uint32_t offset)
{
    bool stretched = false;
    for (uint32_t stride = 1; stride < VXS_LEAF_VOXELS; stride *= 8) {
        uint32_t place = offset / stride % 8;
        uint32_t middle = offset + (place == 0 ? stride : 0) - (place == 7 ? stride : 0);
        vxs_float3 before = ends[middle - stride];
        vxs_float3 after = ends[middle + stride];
        stretched |= vxsi_longest_part(vxsi_float3_sub(ends[middle], before)) > VXSI_MOST_STRETCH &&
                     vxsi_longest_part(vxsi_float3_sub(after, ends[middle])) > VXSI_MOST_STRETCH &&
                     vxsi_longest_part(vxsi_float3_sub(after, before)) > VXSI_MOST_STRETCH;
    }
    return stretched;
}

/* Sums differences from the first sample, which keeps a uniform value exact. */
typedef struct vxsi_average {
    float first[3], excess[3];
    bool active;
} vxsi_average;

VXSI_FN void vxsi_add_sample(const vxsi_advect_leaves_args *args, vxs_accessor *fog,
                             vxs_position from, bool is_first, vxsi_average *average)
{
    average->active = (!is_first && average->active) ||
                      vxsi_sample_is_active(fog, &args->states, from, VXS_INTERPOLATION_TRILINEAR);
    VXSI_ROLLED
    for (uint32_t c = 0; c < args->channel_count; c++) {
        float value = vxs_sample_trilinear(fog, c, from);
        average->first[c] = is_first ? value : average->first[c];
        average->excess[c] = is_first ? 0 : average->excess[c] + (value - average->first[c]);
    }
}

/* Averages those of 32 voxels, from an offset in a leaf on, whose bits a lane gives. */
VXSI_FN void vxsi_average_voxels(const vxsi_advect_leaves_args *args, uint64_t leaf, uint32_t first,
                                 uint32_t chosen, vxsi_average averages[VXSI_SHARE])
{
    vxs_accessor flow = vxsi_accessor_over(&args->tracer.index, args->tracer.velocity);
    vxs_accessor fog = vxsi_accessor_over(&args->index, args->source);
    vxsi_path paths[VXSI_SHARE];
    VXSI_ROLLED
    for (uint32_t sample = 0; sample < VXSI_SUBSAMPLES; sample++) {
        vxs_float3 start = vxsi_subsample(sample);
        VXSI_TEAM_FOR_BITS (i, chosen) {
            paths[VXSI_OWN(i)] =
                vxsi_path_from(vxsi_voxel_coord(args->origins[leaf], first + i), start, 1);
        }
        vxsi_follow(&args->tracer, &flow, paths, sample ? chosen : 0, args->leash);
        VXSI_TEAM_FOR_BITS (i, chosen) {
            const vxsi_path *path = &paths[VXSI_OWN(i)];
            vxs_float3 end = sample ? vxsi_float3_plus(start, 1, vxsi_narrowed(path->moved))
                                    : args->ends[leaf * VXS_LEAF_VOXELS + first + i];
            vxsi_add_sample(args, &fog, vxsi_displaced(path->voxel, end), sample == 0,
                            &averages[VXSI_OWN(i)]);
        }
    }
}

/* Stores the active averages, and returns a lane's bits of those. */
VXSI_FN uint32_t vxsi_store_averages(const vxsi_advect_leaves_args *args, uint64_t first,
                                     uint32_t chosen, const vxsi_average averages[VXSI_SHARE])
{
    uint32_t active = 0;
    VXSI_TEAM_FOR_BITS (i, chosen) {
        const vxsi_average *average = &averages[VXSI_OWN(i)];
        for (uint32_t c = 0; c < (average->active ? args->channel_count : 0); c++) {
            args->results[c][first + i] =
                vxsi_canonical(average->first[c] + average->excess[c] / VXSI_SUBSAMPLES);
        }
        active |= (uint32_t)average->active << i;
    }
    return active;
}

/* Works on the leaves in the index varied, after advect_leaves. */
VXSI_TEAM_KERNEL(average_stretched, const vxsi_advect_leaves_args *args, uint64_t leaf)
{
    if (!vxsi_is_leaf(vxsi_index_find(&args->varied, args->origins[leaf]))) {
        return;
    }
    VXSI_ROLLED
    for (uint32_t first = 0; first < VXS_LEAF_VOXELS; first += 32) {
        vxsi_average averages[VXSI_SHARE];
        uint32_t chosen = 0;
        VXSI_TEAM_FOR (i, 32) {
            chosen |= (uint32_t)vxsi_is_stretched(args->ends + leaf * VXS_LEAF_VOXELS, first + i)
                      << i;
        }
        vxsi_average_voxels(args, leaf, first, chosen, averages);
        uint64_t active = vxsi_team_or(
            vxsi_store_averages(args, leaf * VXS_LEAF_VOXELS + first, chosen, averages));
        if (VXSI_LANE == 0) {
            args->masks[leaf].words[first / 64] |= active << first % 64;
        }
    }
}

#endif
