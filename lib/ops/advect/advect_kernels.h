/* Kernels that trace voxels back along a velocity, and take the values there. */
#ifndef VXSI_OPS_ADVECT_ADVECT_KERNELS_H
#define VXSI_OPS_ADVECT_ADVECT_KERNELS_H

#include "kernel/element.h"
#include "kernel/totals.h"
#include "ops/advect/path.h"

typedef struct vxsi_find_largest_args {
    vxsi_totals totals; /* maxima of floats' bits, so that a NaN comes out on top */
    uint32_t word;
    const float *values;
    uint64_t count;
} vxsi_find_largest_args;

VXSI_TEAM_KERNEL(find_largest, const vxsi_find_largest_args *args, uint64_t run)
{
    uint64_t first = run * VXS_LEAF_VOXELS;
    uint32_t count =
        args->count - first < VXS_LEAF_VOXELS ? (uint32_t)(args->count - first) : VXS_LEAF_VOXELS;
    uint32_t largest = 0;
    VXSI_TEAM_FOR (i, count) {
        uint32_t bits = vxsi_float_bits(args->values[first + i]) & 0x7fffffffU;
        largest = bits > largest ? bits : largest;
    }
    uint64_t of_team = vxsi_team_max(largest);
    if (VXSI_LANE == 0) {
        vxsi_total_max(&args->totals, run, args->word, of_team);
    }
}

typedef struct vxsi_request_nearby_args {
    vxsi_ghost_requests requests;
    vxsi_affine to_source;
    const vxs_coord *origins;
    double margin;
    uint32_t source_leaves;
} vxsi_request_nearby_args;

/* Asks for the source's leaves around a leaf's image, or for all if those are fewer. */
VXSI_ITEM_KERNEL(request_nearby, const vxsi_request_nearby_args *args, uint64_t leaf)
{
    vxsi_request_box(&args->requests,
                     vxsi_staggered_box(&args->to_source, args->origins[leaf], 8, args->margin),
                     args->source_leaves);
}

typedef struct vxsi_advect_leaves_args {
    vxsi_tracer tracer;
    float leash;
    bool has_varied; /* if so, one path serves a whole leaf that is not in this index */
    vxsi_index varied;
    vxsi_totals steps; /* their maximum, unless the stripes are NULL */
    vxsi_index index;
    vxsi_span states;
    vxsi_channel_view source[3];
    const vxs_coord *origins;
    const vxs_mask *reachable; /* the voxels to trace; NULL: all */
    vxs_mask *masks;
    float *results[3];
    vxs_float3 *ends; /* if not NULL, how far each voxel's path went */
    float background[3];
    uint32_t channel_count;
    /* A staggered grid has a pass for the states, and then one from the faces of each channel. */
    bool sets_states;
    vxs_float3 start;
} vxsi_advect_leaves_args;

VXSI_FN float vxsi_of_first_lane(float own)
{
    return vxsi_bits_float((uint32_t)vxsi_team_or(VXSI_LANE == 0 ? vxsi_float_bits(own) : 0));
}

/* The ends of the paths from the traced ones of 32 voxels, from an offset in a leaf on. */
VXSI_FN void vxsi_trace_voxels(const vxsi_advect_leaves_args *args, vxs_accessor *flow,
                               uint64_t leaf, uint32_t first, uint32_t traced,
                               vxs_float3 ends[VXSI_SHARE])
{
    vxsi_path paths[VXSI_SHARE];
    uint32_t moving = 0;
    uint32_t steps = 0;
    VXSI_TEAM_FOR_BITS (i, traced) {
        paths[VXSI_OWN(i)] =
            vxsi_path_from(vxsi_voxel_coord(args->origins[leaf], first + i), args->start, 1);
        moving |= traced & 1U << i;
    }
    vxsi_follow(&args->tracer, flow, paths, moving, args->leash);
    VXSI_TEAM_FOR_BITS (i, traced) {
        ends[VXSI_OWN(i)] = vxsi_narrowed(paths[VXSI_OWN(i)].moved);
        steps = paths[VXSI_OWN(i)].steps > steps ? paths[VXSI_OWN(i)].steps : steps;
    }
    if (args->steps.stripes && steps) {
        vxsi_total_max(&args->steps, leaf, 0, steps);
    }
}

VXSI_RESIDENT_TEAM_KERNEL(4, advect_leaves, const vxsi_advect_leaves_args *args, uint64_t leaf)
{
    vxs_accessor flow = vxsi_accessor_over(&args->tracer.index, args->tracer.velocity);
    vxs_accessor fog = vxsi_accessor_over(&args->index, args->source);
    vxs_coord origin = args->origins[leaf];
    vxsi_ref before = vxsi_accessor_find(&fog, origin);
    const vxs_mask *wanted = args->sets_states ? args->reachable : args->masks;
    bool is_varied = !args->has_varied || vxsi_is_leaf(vxsi_index_find(&args->varied, origin));
    vxs_float3 ends[VXSI_SHARE] = {{0, 0, 0}};
    uint64_t states = 0;
    VXSI_ROLLED
    for (uint32_t first = 0; first < VXS_LEAF_VOXELS; first += 32) {
        uint32_t x = first / 64;
        uint32_t traced = wanted ? (uint32_t)(wanted[leaf].words[x] >> first % 64) : UINT32_MAX;
        vxsi_trace_voxels(args, &flow, leaf, first, is_varied ? traced : first == 0, ends);
        if (!is_varied && first == 0) {
            ends[0] = vxs_float3_of(vxsi_of_first_lane(ends[0].x), vxsi_of_first_lane(ends[0].y),
                                    vxsi_of_first_lane(ends[0].z));
        }
        uint64_t were_active = vxsi_cell_states(&args->states, before, x);
        states = first % 64 ? states : 0;
        VXSI_TEAM_FOR (i, 32) {
            uint32_t offset = first + i;
            bool active = traced >> i & 1;
            vxs_position from = {origin, {0, 0, 0}};
            if (active) {
                from = vxsi_displaced(vxsi_voxel_coord(origin, is_varied ? offset : 0),
                                      ends[is_varied ? VXSI_OWN(i) : 0]);
                active = !args->sets_states || vxsi_sample_is_active(&fog, &args->states, from,
                                                                     VXS_INTERPOLATION_TRILINEAR);
            }
            if (args->ends) {
                args->ends[leaf * VXS_LEAF_VOXELS + offset] = ends[is_varied ? VXSI_OWN(i) : 0];
            }
            VXSI_ROLLED
            for (uint32_t c = 0; c < args->channel_count; c++) {
                args->results[c][leaf * VXS_LEAF_VOXELS + offset] =
                    active ? vxsi_canonical(vxs_sample_trilinear(&fog, c, from))
                    : were_active >> offset % 64 & 1
                        ? args->background[c]
                        : vxsi_cell_value(vxsi_cell_of(&args->source[c], before), offset);
            }
            states |= vxsi_team_ballot(active, offset % 64);
        }
        if (args->sets_states && first % 64 && VXSI_LANE == 0) {
            args->masks[leaf].words[x] = states;
        }
    }
}

typedef struct vxsi_classify_advected_args {
    const vxs_mask *masks;
    const float *leaves[3];
    float background[3];
    uint32_t channel_count;
    uint8_t *leaf_marks;
} vxsi_classify_advected_args;

/* A leaf that the fog has left goes, and one that it fills evenly becomes a tile. */
VXSI_TEAM_KERNEL(classify_advected, const vxsi_classify_advected_args *args, uint64_t leaf)
{
    bool active = args->masks[leaf].words[0] & 1;
    bool stays = false;
    for (uint32_t c = 0; c < args->channel_count && !stays; c++) {
        const float *values = args->leaves[c] + leaf * VXS_LEAF_VOXELS;
        stays = vxsi_leaf_varies(&args->masks[leaf], active, values,
                                 vxsi_float_bits(active ? values[0] : args->background[c]));
    }
    if (VXSI_LANE == 0) {
        args->leaf_marks[leaf] = stays    ? VXSI_MARK_CHILD
                                 : active ? VXSI_MARK_ACTIVE
                                          : VXSI_MARK_BACKGROUND;
    }
}

#endif
