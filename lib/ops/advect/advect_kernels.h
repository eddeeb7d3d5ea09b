/* Kernels that trace voxels back along a velocity, and take the values there. */
#ifndef VXSI_OPS_ADVECT_ADVECT_KERNELS_H
#define VXSI_OPS_ADVECT_ADVECT_KERNELS_H

#include "field/mapping.h"
#include "kernel/element.h"
#include "kernel/float3.h"
#include "kernel/team.h"
#include "kernel/totals.h"

#include <voxspan/view/ray.h>

enum { VXSI_STAGE_VOXELS = 8 };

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
    vxs_box box = vxsi_mapped_box(&args->to_source, args->origins[leaf], 8, args->margin);
    box.max = vxsi_coord_after(box.max); /* a staggered sample reads further */
    vxsi_request_box(&args->requests, box, args->source_leaves);
}

/* A Runge-Kutta step in which each slope is taken at a fraction of the one before. */
typedef struct vxsi_backtrace {
    vxsi_index index;
    vxsi_channel_view velocity[3];
    bool is_staggered;
    vxsi_affine to_velocity;
    float to_step[3][3]; /* from a velocity to one step back, in voxels */
    uint32_t steps, order;
    vxs_float3 fractions, weights;
} vxsi_backtrace;

VXSI_FN vxs_float3 vxsi_step_back(const vxsi_backtrace *trace, vxs_accessor *accessor,
                                  vxs_coord voxel, vxs_float3 moved)
{
    const double(*map)[4] = trace->to_velocity.rows;
    vxs_double3 index = {voxel.x + (double)moved.x, voxel.y + (double)moved.y,
                         voxel.z + (double)moved.z};
    vxs_position at = vxs_position_of(vxs_double3_of(vxsi_row_dot(map[0], index) + map[0][3],
                                                     vxsi_row_dot(map[1], index) + map[1][3],
                                                     vxsi_row_dot(map[2], index) + map[2][3]));
    bool on_voxel =
        !trace->is_staggered && at.offset.x == 0 && at.offset.y == 0 && at.offset.z == 0;
    vxs_float3 step = {0, 0, 0};
    VXSI_ROLLED
    for (uint32_t c = 0; c < 3; c++) {
        float part =
            on_voxel ? vxs_accessor_float(accessor, c, at.voxel)
                     : vxs_sample_trilinear(
                           accessor, c, trace->is_staggered ? vxs_position_staggered(at, c) : at);
        step = vxsi_float3_plus(
            step, part,
            vxs_float3_of(trace->to_step[0][c], trace->to_step[1][c], trace->to_step[2][c]));
    }
    return step;
}

/* The voxel's centre, displaced by the backward trace that begins at an offset, start, from it. */
VXSI_FN vxs_position vxsi_trace_back(const vxsi_backtrace *trace, vxs_accessor *accessor,
                                     vxs_coord voxel, vxs_float3 start)
{
    vxs_float3 moved = {0, 0, 0};
    for (uint32_t i = 0; i < trace->steps; i++) {
        vxs_float3 from = vxsi_float3_plus(start, 1, moved);
        vxs_float3 slope = {0, 0, 0};
        VXSI_ROLLED
        for (uint32_t stage = 0; stage < trace->order; stage++) {
            slope = vxsi_step_back(
                trace, accessor, voxel,
                vxsi_float3_plus(from, vxsi_float3_at(trace->fractions, stage), slope));
            moved = vxsi_float3_plus(moved, vxsi_float3_at(trace->weights, stage), slope);
        }
    }
    const float most = VXSI_STAGE_VOXELS;
    const vxs_position centre = {voxel, {0, 0, 0}};
    return vxsi_slide(centre,
                      vxs_float3_of(vxsi_max(vxsi_min(moved.x, most), -most),
                                    vxsi_max(vxsi_min(moved.y, most), -most),
                                    vxsi_max(vxsi_min(moved.z, most), -most)),
                      1, vxs_coord_of(VXSI_STAGE_VOXELS, VXSI_STAGE_VOXELS, VXSI_STAGE_VOXELS));
}

typedef struct vxsi_advect_leaves_args {
    vxsi_backtrace trace;
    vxsi_index index;
    vxsi_span states;
    vxsi_channel_view source[3];
    const vxs_coord *origins;
    const vxs_mask *reachable;
    vxs_mask *masks;
    float *results[3];
    float background[3];
    uint32_t channel_count;
    /* A staggered grid has a pass for the states, and then one from the faces of each channel. */
    bool sets_states;
    vxs_float3 start;
} vxsi_advect_leaves_args;

VXSI_TEAM_KERNEL(advect_leaves, const vxsi_advect_leaves_args *args, uint64_t leaf)
{
    vxs_accessor flow = vxsi_accessor_over(&args->trace.index, args->trace.velocity);
    vxs_accessor fog = vxsi_accessor_over(&args->index, args->source);
    vxs_coord origin = args->origins[leaf];
    vxsi_ref before = vxsi_accessor_find(&fog, origin);
    for (uint32_t x = 0; x < 8; x++) {
        uint64_t traced = (args->sets_states ? args->reachable : args->masks)[leaf].words[x];
        uint64_t were_active = vxsi_cell_states(&args->states, before, x);
        uint64_t states = 0;
        VXSI_TEAM_FOR (bit, 64) {
            uint32_t offset = 64 * x + bit;
            bool active = traced >> bit & 1;
            vxs_position from = {origin, {0, 0, 0}};
            if (active) {
                from = vxsi_trace_back(&args->trace, &flow, vxsi_voxel_coord(origin, offset),
                                       args->start);
                active = !args->sets_states || vxsi_sample_is_active(&fog, &args->states, from,
                                                                     VXS_INTERPOLATION_TRILINEAR);
            }
            VXSI_ROLLED
            for (uint32_t c = 0; c < args->channel_count; c++) {
                args->results[c][leaf * VXS_LEAF_VOXELS + offset] =
                    active ? vxsi_canonical(vxs_sample_trilinear(&fog, c, from))
                    : were_active >> bit & 1
                        ? args->background[c]
                        : vxsi_cell_value(vxsi_cell_of(&args->source[c], before), offset);
            }
            states |= vxsi_team_ballot(active, bit);
        }
        if (args->sets_states && VXSI_LANE == 0) {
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
