/* Kernels that model each leaf by a cubic, judge the model, and measure distances to its surface.
 * smooth.c explains the method. */
#ifndef VXSI_OPS_ARITHMETIC_SMOOTH_KERNELS_H
#define VXSI_OPS_ARITHMETIC_SMOOTH_KERNELS_H

#include "field/band_units.h"
#include "kernel/totals.h"
#include "ops/arithmetic/cubic.h"
#include "ops/arithmetic/implicit_kernels.h"

/* In voxels: how far a model's surface may be from that of the values. */
#define VXSI_MOST_MISFIT 0.025F

/* The share by which a model's gradient may change between a voxel and the edge of its reach. */
#define VXSI_MOST_TURN 0.7F

typedef struct vxsi_leaf_model {
    vxsi_cubic cubic; /* of the values times the scale, which gives it a slope of 1 at the centre */
    float scale;      /* 0 if there is no model */
    float bend;       /* bounds the second derivatives in the leaf's block */
} vxsi_leaf_model;

typedef struct vxsi_fit_leaves_args {
    const float *leaves;
    vxsi_leaf_model *models;
} vxsi_fit_leaves_args;

VXSI_ITEM_KERNEL(fit_leaves, const vxsi_fit_leaves_args *args, uint64_t leaf)
{
    vxsi_leaf_model model = {vxsi_cubic_through(args->leaves + leaf * VXS_LEAF_VOXELS), 0, 0};
    vxs_float3 gradient = vxsi_cubic_at(&model.cubic, 0, 0, 0).gradient;
    /* Divided by their sum, slopes of any size can be squared. */
    float per_sum = 1 / (fabsf(gradient.x) + fabsf(gradient.y) + fabsf(gradient.z));
    float scale = per_sum / sqrtf(vxsi_float3_square(vxsi_float3_scale(gradient, per_sum)));
    float size = 0;
    VXSI_POWERS_FOR (i, VXSI_CUBIC_TERMS - 1) {
        model.cubic.terms[i] *= scale;
        size += fabsf(model.cubic.terms[i]);
    }
    model.scale = scale;
    model.bend = vxsi_cubic_bend(&model.cubic, 3.5F + VXSI_IMPLICIT_REACH);
    const vxsi_leaf_model none = {{{0}}, 0, 0};
    args->models[leaf] = size < 1e6F ? model : none;
}

/* Whether the model has no zero within a distance of the point where it has this value and slope.
 */
VXSI_FN bool vxsi_is_clear(const vxsi_leaf_model *model, float value, float slope, float distance)
{
    return fabsf(value) > distance * fmaf(0.5F * distance, model->bend, slope);
}

/* The model's least slope near its surface, or 0 if that surface may fold back within the reach of
 * a voxel. Each point that is tried stands for the 8 voxels around it. */
VXSI_FN float vxsi_least_slope(const vxsi_leaf_model *model)
{
    const float reach = VXSI_IMPLICIT_REACH + 0.87F;
    uint32_t least = vxsi_float_bits(1);
    for (int32_t n = 0; n < 64 / (int32_t)VXSI_LANES; n++) {
        int32_t i = n * (int32_t)VXSI_LANES + (int32_t)VXSI_LANE;
        vxsi_tangent_plane plane =
            vxsi_cubic_at(&model->cubic, (float)(i >> 4) * 2 - 3, (float)(i >> 2 & 3) * 2 - 3,
                          (float)(i & 3) * 2 - 3);
        float slope = sqrtf(vxsi_float3_square(plane.gradient));
        uint32_t bits =
            vxsi_float_bits(vxsi_is_clear(model, plane.value, slope, reach) ? 1 : slope);
        least = bits < least ? bits : least;
    }
    float slope = vxsi_bits_float(vxsi_team_min32(least));
    return model->scale > 0 && model->bend * reach < VXSI_MOST_TURN * slope ? slope : 0;
}

/* A lane has a row of 8 voxels along z, or one voxel in one of 4 rows. */
enum { VXSI_ROW_SHARE = VXSI_LANES == 1 ? 8 : 1, VXSI_TEAM_ROWS = VXSI_LANES == 1 ? 1 : 4 };

/* Along one axis, the first and last voxel of a neighbouring cell that are in a leaf's block. */
VXSI_FN int32_t vxsi_block_first(int32_t step)
{
    return step < 0 ? 8 - VXSI_IMPLICIT_REACH : 0;
}

VXSI_FN int32_t vxsi_block_last(int32_t step)
{
    return step > 0 ? VXSI_IMPLICIT_REACH - 1 : 7;
}

VXSI_FN float vxsi_from_centre(int32_t step, int32_t voxel)
{
    return (float)(8 * step + voxel) - 3.5F;
}

/* The part of a cell that is in a leaf's block. */
typedef struct vxsi_part {
    vxsi_cell cell;
    vxs_coord step;
    bool beside_inside; /* the side of the leaf's voxel that is nearest to it */
} vxsi_part;

/* NOLINTBEGIN(bugprone-macro-parentheses): the counters are declared here */
#define VXSI_PART_ROWS_FOR(y, part)                                                                \
    for (int32_t y = vxsi_block_first((part).step.y) + (int32_t)(VXSI_LANE / 8);                   \
         y <= vxsi_block_last((part).step.y); y += VXSI_TEAM_ROWS)
#define VXSI_ROW_FOR(z)                                                                            \
    VXSI_SIMD                                                                                      \
    for (int32_t z = 0; z < VXSI_ROW_SHARE; z++)
/* NOLINTEND(bugprone-macro-parentheses) */

/* Whether any of the numbers that the lanes have for each z of a part is above a limit. */
VXSI_FN bool vxsi_part_exceeds(vxsi_part part, const float numbers[VXSI_ROW_SHARE], float limit)
{
    const int32_t first = vxsi_block_first(part.step.z) - (int32_t)(VXSI_LANE % 8);
    const int32_t last = vxsi_block_last(part.step.z) - (int32_t)(VXSI_LANE % 8);
    int32_t any = 0;
    for (int32_t z = 0; z < VXSI_ROW_SHARE; z++) {
        any |= (z >= first) & (z <= last) & (numbers[z] > limit);
    }
    return vxsi_team_any(any);
}

/* Whether the sign changes between the leaf and some voxel of the part. If so its cell is a leaf,
 * however well the intervals prune. For a team. */
VXSI_FN bool vxsi_part_crosses(vxsi_part part)
{
    if (!part.cell.leaf) {
        return false;
    }
    const float sign = part.beside_inside ? 1.0F : -1.0F;
    VXSI_ALIGNED(32) float most[VXSI_ROW_SHARE];
    VXSI_ROW_FOR (z) {
        most[z] = -FLT_MAX;
    }
    VXSI_PART_ROWS_FOR (y, part) {
        const float *row =
            part.cell.leaf + (8 * y + 64 * vxsi_block_first(part.step.x)) + VXSI_LANE % 8;
        VXSI_ROW_FOR (z) {
            float found =
                vxsi_max(vxsi_max(sign * row[z], sign * row[64 + z]), sign * row[128 + z]);
            most[z] = vxsi_max(most[z], found);
        }
        if (!part.step.x) {
            VXSI_ROW_FOR (z) {
                float found = sign * row[192 + z];
                VXSI_UNROLL
                for (int32_t x = 4; x < 8; x++) {
                    found = vxsi_max(found, sign * row[64 * x + z]);
                }
                most[z] = vxsi_max(most[z], found);
            }
        }
    }
    /* A value of 0 is outside. */
    return vxsi_part_exceeds(part, most, part.beside_inside ? -FLT_TRUE_MIN : 0);
}

/* Whether the model certainly has one sign throughout a neighbour's part, and it is this one. */
VXSI_FN bool vxsi_keeps_sign(const vxsi_leaf_model *model, int32_t neighbour, float sign)
{
    const float depth = 0.5F * (VXSI_IMPLICIT_REACH - 1);
    vxs_float3 way = vxsi_float3_from(vxsi_neighbour_step(neighbour));
    vxs_float3 at = vxsi_float3_scale(way, 4.5F + depth);
    vxs_float3 half = vxsi_float3_plus(vxs_float3_of(3.5F, 3.5F, 3.5F), depth - 3.5F,
                                       vxsi_float3_times(way, way));
    vxsi_tangent_plane plane = vxsi_cubic_at(&model->cubic, at.x, at.y, at.z);
    return sign * plane.value >
           fabsf(plane.gradient.x) * half.x + fabsf(plane.gradient.y) * half.y +
               fabsf(plane.gradient.z) * half.z + 0.5F * model->bend * vxsi_float3_square(half);
}

/* Whether the model and the values differ in a part, once both are clamped to a voxel either way.
 * Unless the part crosses, its cell may be a tile, so its values are clamped to 0. For a team. */
VXSI_FN bool vxsi_part_misfits(vxsi_part part, bool crosses, const vxsi_leaf_model *model,
                               const float *own, float tolerance)
{
    const float low = crosses || !part.beside_inside ? -1.0F : 0;
    const float high = crosses || part.beside_inside ? 1.0F : 0;
    const float scale = crosses ? model->scale : 0;
    const float *values = (crosses ? part.cell.leaf : own) + VXSI_LANE % 8;
    VXSI_ALIGNED(32) float line[4][VXSI_ROW_SHARE], most[VXSI_ROW_SHARE] = {0};
    VXSI_PART_ROWS_FOR (y, part) {
        VXSI_ROW_FOR (z) {
            float across = vxsi_from_centre(part.step.z, z + (int32_t)(VXSI_LANE % 8));
            VXSI_POWERS_FOR (i, 3) {
                line[i][z] =
                    vxsi_line_term_at(&model->cubic, i, vxsi_from_centre(part.step.y, y), across)
                        .value;
            }
        }
        for (int32_t x = vxsi_block_first(part.step.x); x <= vxsi_block_last(part.step.x); x++) {
            const float *row = values + (64 * x + 8 * y);
            float along = vxsi_from_centre(part.step.x, x);
            VXSI_ROW_FOR (z) {
                float modelled = fmaf(fmaf(fmaf(line[3][z], along, line[2][z]), along, line[1][z]),
                                      along, line[0][z]);
                float misfit = vxsi_max(vxsi_min(row[z] * scale, high), low) -
                               vxsi_max(vxsi_min(modelled, high), low);
                most[z] = vxsi_max(most[z], fabsf(misfit));
            }
        }
    }
    return vxsi_part_exceeds(part, most, tolerance);
}

/* Sums of leaves: the rough, those near the surface and not wholly in the box, and those at the
 * domain's edge that have a voxel inside. */
enum { VXSI_ROUGH_LEAVES, VXSI_OUTER_LEAVES, VXSI_OPEN_LEAVES, VXSI_JUDGED_TOTALS };

typedef struct vxsi_judge_leaves_args {
    vxsi_totals totals;
    vxsi_channel_view values;
    const vxsi_ref *neighbours;
    const vxs_coord *origins;
    vxsi_leaf_model *models; /* only those that are to be used are left */
    uint8_t *rough;
    vxs_box box, domain;
} vxsi_judge_leaves_args;

VXSI_FN bool vxsi_has_neighbour(vxs_box domain, vxs_coord origin, int32_t neighbour)
{
    vxs_coord step = vxsi_neighbour_step(neighbour);
    vxs_coord at = {origin.x + 8 * step.x, origin.y + 8 * step.y, origin.z + 8 * step.z};
    return (neighbour < VXSI_NEIGHBOURS) & (at.x >= domain.min.x) & (at.x <= domain.max.x) &
           (at.y >= domain.min.y) & (at.y <= domain.max.y) & (at.z >= domain.min.z) &
           (at.z <= domain.max.z);
}

VXSI_FN vxsi_part vxsi_part_of(const vxsi_judge_leaves_args *args, uint64_t leaf, const float *own,
                               uint32_t neighbour)
{
    vxs_coord step = vxsi_neighbour_step((int)neighbour);
    vxs_coord nearest = {step.x > 0 ? 7 : 0, step.y > 0 ? 7 : 0, step.z > 0 ? 7 : 0};
    vxsi_part part = {
        vxsi_cell_of(&args->values, args->neighbours[leaf * VXSI_NEIGHBOURS + neighbour]), step,
        own[vxs_voxel_offset(nearest)] < 0};
    return part;
}

/* Whether the model holds in the cells of a set, of which some cross. For a team. */
VXSI_FN bool vxsi_model_holds(const vxsi_judge_leaves_args *args, uint64_t leaf, const float *own,
                              uint32_t cells, uint32_t crossing)
{
    const vxsi_leaf_model model = args->models[leaf];
    const float tolerance = VXSI_MOST_MISFIT * vxsi_least_slope(&model);
    uint32_t inside = 0, outside = 0;
    VXSI_VOTE(inside, i, vxsi_keeps_sign(&model, (int32_t)i, -1));
    VXSI_VOTE(outside, i, vxsi_keeps_sign(&model, (int32_t)i, 1));
    bool holds = tolerance > 0;
    for (; cells && holds; cells &= cells - 1) {
        uint32_t i = vxsi_lowest_bit(cells);
        vxsi_part part = vxsi_part_of(args, leaf, own, i);
        bool crosses = crossing >> i & 1;
        if (crosses || !((part.beside_inside ? inside : outside) >> i & 1)) {
            /* The block's edges and corners are further than any voxel's closest point. */
            float leeway = vxsi_max(vxsi_float3_square(vxsi_float3_from(part.step)), 1);
            holds = !vxsi_part_misfits(part, crosses, &model, own, leeway * tolerance);
        }
    }
    return holds;
}

VXSI_TEAM_KERNEL(judge_leaves, const vxsi_judge_leaves_args *args, uint64_t leaf)
{
    const vxs_coord origin = args->origins[leaf];
    const float *own =
        vxsi_cell_of(&args->values, args->neighbours[leaf * VXSI_NEIGHBOURS + VXSI_CENTRE]).leaf;
    uint32_t cells = 0, crossing = 0;
    VXSI_VOTE(cells, i, vxsi_has_neighbour(args->domain, origin, (int32_t)i));
    for (uint32_t left = cells; left; left &= left - 1) {
        uint32_t i = vxsi_lowest_bit(left);
        crossing |= (uint32_t)vxsi_part_crosses(vxsi_part_of(args, leaf, own, i)) << i;
    }
    bool is_smooth = crossing && vxsi_model_holds(args, leaf, own, cells, crossing);
    vxsi_team_sync();
    if (VXSI_LANE == 0) {
        args->rough[leaf] = crossing && !is_smooth;
        args->models[leaf].scale = is_smooth ? args->models[leaf].scale : 0;
        vxsi_total_add(&args->totals, leaf, VXSI_ROUGH_LEAVES, crossing && !is_smooth);
        vxsi_total_add(&args->totals, leaf, VXSI_OUTER_LEAVES,
                       crossing && !vxsi_box_holds_cube(args->box, origin, 3));
        vxsi_total_add(&args->totals, leaf, VXSI_OPEN_LEAVES,
                       vxsi_popcount(cells) < VXSI_NEIGHBOURS &&
                           (own[0] < 0 || crossing >> VXSI_CENTRE & 1));
    }
}

typedef struct vxsi_activate_near_args {
    const uint32_t *hops;
    vxs_mask *masks;
    uint64_t most_hops;
} vxsi_activate_near_args;

VXSI_ITEM_KERNEL(activate_near, const vxsi_activate_near_args *args, uint64_t leaf)
{
    for (uint32_t x = 0; x < 8; x++) {
        args->masks[leaf].words[x] = args->hops[leaf] <= args->most_hops ? UINT64_MAX : 0;
    }
}

typedef struct vxsi_model_distances_args {
    const vxsi_leaf_model *models;
    const uint8_t *rough;
    float *leaves;
    vxsi_band_units units;
    uint32_t unused; /* so that no stale padding reaches a launch */
} vxsi_model_distances_args;

/* For a lane's share of 32 voxels: the steps from their closest points, as far as those are known,
 * and the squares of the steps' lengths. */
typedef struct VXSI_ALIGNED(32) vxsi_feet {
    float x[VXSI_SHARE], y[VXSI_SHARE], z[VXSI_SHARE], squared[VXSI_SHARE];
} vxsi_feet;

/* Newton's step: a voxel's foot moves to its closest point on the zero set of the tangent plane at
 * the foot. Returns that plane. */
VXSI_FN vxsi_tangent_plane vxsi_move_foot(vxsi_feet *feet, uint32_t n, const vxsi_cubic *cubic,
                                          uint32_t half, bool is_first)
{
    int32_t place = (int32_t)(half % 2 * 32 + n + VXSI_LANE);
    float x = is_first ? 0 : feet->x[n], y = is_first ? 0 : feet->y[n],
          z = is_first ? 0 : feet->z[n];
    vxsi_tangent_plane plane =
        vxsi_cubic_at(cubic, vxsi_from_centre(0, (int32_t)half / 2) - x,
                      vxsi_from_centre(0, place >> 3) - y, vxsi_from_centre(0, place & 7) - z);
    vxs_float3 up = plane.gradient;
    float height =
        is_first ? plane.value : fmaf(up.x, x, fmaf(up.y, y, fmaf(up.z, z, plane.value)));
    float share = height / fmaf(up.x, up.x, fmaf(up.y, up.y, fmaf(up.z, up.z, 1e-12F)));
    feet->x[n] = share * up.x;
    feet->y[n] = share * up.y;
    feet->z[n] = share * up.z;
    feet->squared[n] = share * height;
    return plane;
}

/* Takes the first step, and says whether the surface may be within reach. */
VXSI_FN bool vxsi_start_foot(vxsi_feet *feet, uint32_t n, const vxsi_leaf_model *model,
                             uint32_t half)
{
    vxsi_tangent_plane plane = vxsi_move_foot(feet, n, &model->cubic, half, true);
    return !vxsi_is_clear(model, plane.value, sqrtf(vxsi_float3_square(plane.gradient)),
                          VXSI_IMPLICIT_REACH);
}

/* Replaces the values of each leaf that is not rough with distances of the same signs. */
VXSI_TEAM_KERNEL(model_distances, const vxsi_model_distances_args *args, uint64_t leaf)
{
    if (args->rough[leaf]) {
        return;
    }
    const vxsi_leaf_model model = args->models[leaf];
    const vxsi_band_units units = args->units;
    const int more_steps = model.bend < 0.03F ? 1 : 2;
    vxsi_feet feet = {{0}, {0}, {0}, {0}};
    VXSI_ROLLED
    for (uint32_t half = 0; half < 16; half++) {
        float *values = args->leaves + leaf * VXS_LEAF_VOXELS + 32 * (size_t)half + VXSI_LANE;
        uint32_t near = 0;
        if (model.scale > 0) {
            VXSI_VOTE(near, bit, vxsi_start_foot(&feet, VXSI_OWN(bit), &model, half));
        }
        for (int step = 0; step < more_steps && near; step++) {
            VXSI_SIMD
            for (uint32_t n = 0; n < VXSI_SHARE; n++) {
                vxsi_move_foot(&feet, n, &model.cubic, half, false);
            }
        }
        VXSI_SIMD
        for (uint32_t n = 0; n < VXSI_SHARE; n++) {
            float distance = sqrtf(feet.squared[n]);
            values[n] = vxsi_band_value(&units, near >> (n + VXSI_LANE) & 1 ? distance : INFINITY,
                                        values[n] < 0);
        }
    }
}

#endif
