/* The part of the winding number that comes from a mesh's boundary edges, on a cube of samples.
 *
 * Each edge adds the solid angle of a strip that runs from it to infinity, down the z axis. A
 * cluster that is far from every sample, and over none, is replaced by its multipole moments plus
 * the strips of its closing edges. What is near the cube is summed at every sample. The rest is
 * smooth there, so it is summed at 4 x 4 x 4 Chebyshev nodes and interpolated.
 *
 * An edge high above the cube has a strip that cuts through it. That strip is written as a curtain,
 * endless both ways, less the strip that runs up. The first is the same all down a column, and the
 * second is smooth. Nothing that jumps may be interpolated, so whole numbers stay exact. */
#ifndef VXSI_OPS_TRIMESH_BOUNDARY_WINDING_H
#define VXSI_OPS_TRIMESH_BOUNDARY_WINDING_H

#include "kernel/team.h"
#include "ops/trimesh/clusters.h"
#include "ops/trimesh/samples.h"

/* How many of its radii away a cluster must be for its moments to stand for it. */
#define VXSI_FAR_RADII 3.0

/* What is more spacings than this from the cube's centre, along some axis, is smooth in it. */
#define VXSI_NEAR_SPACINGS 11.5F

/* The Chebyshev nodes, from the cube's centre, as shares of half its side. */
#define VXSI_OUTER_NODE 0.92387953F
#define VXSI_INNER_NODE 0.38268343F

/* Columns and nodes are each shared among a team in two halves of 32. Floats are measured from the
 * centre. */
typedef struct vxsi_cube_sums {
    vxs_double3 centre;
    double spacing;
    float node_x[2][VXSI_SHARE], node_y[VXSI_SHARE], node_z[VXSI_SHARE];
    float at_nodes[2][VXSI_SHARE];
    float at_columns[2][VXSI_SHARE];
    float at_samples[2][8][VXSI_SHARE];
} vxsi_cube_sums;

VXSI_FN float vxsi_chebyshev_node(uint32_t node)
{
    float size = node == 0 || node == 3 ? VXSI_OUTER_NODE : VXSI_INNER_NODE;
    return node < 2 ? -size : size;
}

/* The Lagrange polynomial of a node, at sample 0 to 7. */
VXSI_FN float vxsi_node_weight(uint32_t node, uint32_t sample)
{
    float at = vxsi_chebyshev_node(node);
    float t = (float)(int)sample * (2.0F / 7) - 1;
    return (t + at) * (t * t + at * at - 1) * (0.5F / (at * (2 * at * at - 1)));
}

/* How far sample 0 to 7 is from the centre. */
VXSI_FN float vxsi_sample_place(const vxsi_cube_sums *sums, uint32_t sample)
{
    return ((float)(int)sample - 3.5F) * (float)sums->spacing;
}

VXSI_FN void vxsi_begin_sums(vxsi_cube_sums *sums, const vxsi_samples *samples)
{
    memset(sums, 0, sizeof *sums);
    sums->centre = vxsi_add_scaled(samples->first, samples->spacing, vxs_double3_of(3.5, 3.5, 3.5));
    sums->spacing = samples->spacing;
    float half_side = vxsi_sample_place(sums, 7);
    VXSI_TEAM_FOR (i, 32) {
        sums->node_x[0][VXSI_OWN(i)] = half_side * vxsi_chebyshev_node(i / 16);
        sums->node_x[1][VXSI_OWN(i)] = half_side * vxsi_chebyshev_node(i / 16 + 2);
        sums->node_y[VXSI_OWN(i)] = half_side * vxsi_chebyshev_node(i / 4 % 4);
        sums->node_z[VXSI_OWN(i)] = half_side * vxsi_chebyshev_node(i % 4);
    }
}

/* A segment in the xy plane, seen from a column: products of the vectors to its ends. */
typedef struct vxsi_plan {
    float from_squared, to_squared, dot, cross;
} vxsi_plan;

VXSI_FN vxsi_plan vxsi_plan_of(float ax, float ay, float bx, float by, float cross)
{
    vxsi_plan plan = {fmaf(ax, ax, ay * ay), fmaf(bx, bx, by * by), fmaf(ax, bx, ay * by), cross};
    return plan;
}

/* The segment is measured from the centre. The cross product has exactly the right sign. */
VXSI_FN vxsi_plan vxsi_plan_from_column(const vxsi_cube_sums *sums, const vxsi_segment *segment,
                                        uint32_t column)
{
    double x = (double)vxsi_sample_place(sums, column / 8);
    double y = (double)vxsi_sample_place(sums, column % 8);
    double ax = segment->from.x - x;
    double ay = segment->from.y - y;
    double bx = segment->to.x - x;
    double by = segment->to.y - y;
    return vxsi_plan_of((float)ax, (float)ay, (float)bx, (float)by,
                        (float)vxsi_orientation(ax, ay, bx, by));
}

/* The angle of (x, y) in turns, to 1e-6, and closer near the axes. Unlike vxsi_atan2_turns it has
 * no conditions, which GCC would turn into branches. The polynomial is fitted to the angle from the
 * diagonal. */
VXSI_FN float vxsi_quick_turns(float y, float x)
{
    float t = (fabsf(x) - fabsf(y)) / (fabsf(x) + fabsf(y));
    float u = fmaf(-t, t, 1);
    float high = fmaf(u, fmaf(u, 1.3047115e-03F, 2.3155658e-04F), 2.8307975e-03F);
    float low = fmaf(u, fmaf(u, 7.0648654e-03F, 2.2711264e-02F), 0.125F);
    float from_y_axis = fmaf(t, fmaf(u * u * u, high, low), 0.125F);
    return copysignf(0.25F - copysignf(from_y_axis, x), y);
}

/* A choice by the sign bit, likewise. */
VXSI_FN float vxsi_by_sign(float of, float if_negative, float otherwise)
{
    uint32_t mask = (uint32_t)((int32_t)vxsi_float_bits(of) >> 31);
    return vxsi_bits_float((vxsi_float_bits(if_negative) & mask) |
                           (vxsi_float_bits(otherwise) & ~mask));
}

/* Complex numbers, whose angles in turns are to be added to sums. The CPU overlaps more work if one
 * loop finds them and another takes their angles. */
typedef struct vxsi_phases {
    float real[VXSI_SHARE], imaginary[VXSI_SHARE];
} vxsi_phases;

VXSI_FN void vxsi_add_phases(float sums[VXSI_SHARE], const vxsi_phases *phases)
{
    VXSI_TEAM_FOR (i, 32) {
        sums[VXSI_OWN(i)] +=
            vxsi_quick_turns(phases->imaginary[VXSI_OWN(i)], phases->real[VXSI_OWN(i)]);
    }
}

/* The winding number of a strip that runs down from ends at these heights. It needs each end's
 * distance less its height. That would cancel for an end above, so there it is a quotient, whose
 * divisor scales the other terms. */
VXSI_FN void vxsi_set_strip_phase(vxsi_phases *phases, uint32_t i, vxsi_plan plan, float from_z,
                                  float to_z)
{
    float from = sqrtf(fmaf(from_z, from_z, plan.from_squared)) + fabsf(from_z);
    float to = sqrtf(fmaf(to_z, to_z, plan.to_squared)) + fabsf(to_z);
    float slants =
        vxsi_by_sign(from_z, from, plan.from_squared) * vxsi_by_sign(to_z, to, plan.to_squared);
    float scale = vxsi_by_sign(from_z, 1, from) * vxsi_by_sign(to_z, 1, to);
    phases->real[VXSI_OWN(i)] = fmaf(plan.dot, scale, slants);
    phases->imaginary[VXSI_OWN(i)] = -plan.cross * scale;
}

VXSI_FN void vxsi_add_near_strip(vxsi_cube_sums *sums, const vxsi_segment *segment)
{
    VXSI_GPU_UNROLL
    for (uint32_t half = 0; half < 2; half++) {
        float plans[4][VXSI_SHARE];
        VXSI_TEAM_FOR (i, 32) {
            vxsi_plan plan = vxsi_plan_from_column(sums, segment, 32 * half + i);
            plans[0][VXSI_OWN(i)] = plan.from_squared;
            plans[1][VXSI_OWN(i)] = plan.to_squared;
            plans[2][VXSI_OWN(i)] = plan.dot;
            plans[3][VXSI_OWN(i)] = plan.cross;
        }
        VXSI_GPU_UNROLL
        for (uint32_t z = 0; z < 8; z++) {
            float from_z = (float)(segment->from.z - (double)vxsi_sample_place(sums, z));
            float to_z = (float)(segment->to.z - (double)vxsi_sample_place(sums, z));
            vxsi_phases phases;
            VXSI_TEAM_FOR (i, 32) {
                vxsi_plan plan = {plans[0][VXSI_OWN(i)], plans[1][VXSI_OWN(i)],
                                  plans[2][VXSI_OWN(i)], plans[3][VXSI_OWN(i)]};
                vxsi_set_strip_phase(&phases, i, plan, from_z, to_z);
            }
            vxsi_add_phases(sums->at_samples[half][z], &phases);
        }
    }
}

VXSI_FN void vxsi_add_curtain(vxsi_cube_sums *sums, const vxsi_segment *segment)
{
    VXSI_GPU_UNROLL
    for (uint32_t half = 0; half < 2; half++) {
        VXSI_TEAM_FOR (i, 32) {
            vxsi_plan plan = vxsi_plan_from_column(sums, segment, 32 * half + i);
            sums->at_columns[half][VXSI_OWN(i)] -= vxsi_quick_turns(plan.cross, plan.dot);
        }
    }
}

/* With a sense of 1, adds the strip that runs down. With -1, takes away the one that runs up. */
VXSI_FN void vxsi_add_far_strip(vxsi_cube_sums *sums, const vxsi_segment *segment, float sense)
{
    vxs_float3 a = vxsi_narrowed(segment->from);
    vxs_float3 b = vxsi_narrowed(segment->to);
    vxs_float3 along = vxsi_narrowed(vxsi_sub(segment->to, segment->from));
    float cross = (float)(segment->from.x * segment->to.y - segment->from.y * segment->to.x);
    vxsi_phases phases[2];
    VXSI_GPU_UNROLL
    for (uint32_t half = 0; half < 2; half++) {
        VXSI_TEAM_FOR (i, 32) {
            float x = sums->node_x[half][VXSI_OWN(i)];
            float y = sums->node_y[VXSI_OWN(i)];
            float z = sums->node_z[VXSI_OWN(i)];
            vxsi_plan plan = vxsi_plan_of(a.x - x, a.y - y, b.x - x, b.y - y,
                                          sense * fmaf(y, along.x, fmaf(-x, along.y, cross)));
            vxsi_set_strip_phase(&phases[half], i, plan, sense * (a.z - z), sense * (b.z - z));
        }
    }
    vxsi_add_phases(sums->at_nodes[0], &phases[0]);
    vxsi_add_phases(sums->at_nodes[1], &phases[1]);
}

/* Shares of the way along a segment. */
typedef struct vxsi_segment_part {
    float begin, end;
} vxsi_segment_part;

/* Keeps the part in which a coordinate is no further from 0 than the reach. */
VXSI_FN vxsi_segment_part vxsi_clip_to_slab(vxsi_segment_part part, float from, float to,
                                            float reach)
{
    float per_length = 1 / (to != from ? to - from : 1e-20F);
    float ends[2] = {(-reach - from) * per_length, (reach - from) * per_length};
    vxsi_segment_part clipped = {vxsi_max(part.begin, vxsi_min(ends[0], ends[1])),
                                 vxsi_min(part.end, vxsi_max(ends[0], ends[1]))};
    return clipped;
}

/* The sense in which a segment's strip keeps clear of the cube: 1 down, -1 up, or 0 for neither.
 * The higher a segment is, the wider the berth, so that far edges leave no ripples beneath them. */
VXSI_FN float vxsi_clear_sense(vxs_float3 a, vxs_float3 b, float near)
{
    float berth = vxsi_max(near, 0.25F * vxsi_min(a.z, b.z));
    vxsi_segment_part over = {0, 1};
    over = vxsi_clip_to_slab(vxsi_clip_to_slab(over, a.x, b.x, berth), a.y, b.y, berth);
    float heights[2] = {fmaf(over.begin, b.z - a.z, a.z), fmaf(over.end, b.z - a.z, a.z)};
    if (over.begin > over.end || vxsi_max(heights[0], heights[1]) < -near) {
        return 1;
    }
    return vxsi_min(heights[0], heights[1]) > near ? -1.0F : 0.0F;
}

VXSI_FN void vxsi_add_segment(vxsi_cube_sums *sums, vxsi_segment edge)
{
    vxsi_segment segment = {vxsi_sub(edge.from, sums->centre), vxsi_sub(edge.to, sums->centre)};
    float sense = vxsi_clear_sense(vxsi_narrowed(segment.from), vxsi_narrowed(segment.to),
                                   VXSI_NEAR_SPACINGS * (float)sums->spacing);
    if (sense == 0) {
        vxsi_add_near_strip(sums, &segment);
        return;
    }
    vxsi_add_far_strip(sums, &segment, sense);
    if (sense < 0) {
        vxsi_add_curtain(sums, &segment);
    }
}

/* A cluster's centre, measured from the cube's, and its moments. */
typedef struct vxsi_multipole {
    vxs_float3 centre, area, second[3];
} vxsi_multipole;

VXSI_FN float vxsi_fused_dot(vxs_float3 a, vxs_float3 b)
{
    return fmaf(a.x, b.x, fmaf(a.y, b.y, a.z * b.z));
}

VXSI_FN float vxsi_multipole_winding(const vxsi_multipole *pole, float x, float y, float z)
{
    const vxs_float3 *second = pole->second;
    vxs_float3 to = vxsi_float3_sub(pole->centre, vxs_float3_of(x, y, z));
    float inverse = 1 / vxsi_fused_dot(to, to);
    vxs_float3 turned = vxs_float3_of(vxsi_fused_dot(second[0], to), vxsi_fused_dot(second[1], to),
                                      vxsi_fused_dot(second[2], to));
    /* The quadrupole has no trace, since r is normal to r x dl. */
    float moments = fmaf(-inverse, vxsi_fused_dot(turned, to), vxsi_fused_dot(pole->area, to));
    return moments * inverse * sqrtf(inverse) * 0.07957747F;
}

VXSI_FN void vxsi_add_multipole(vxsi_cube_sums *sums, const vxsi_cluster *cluster)
{
    vxsi_multipole pole = {vxsi_narrowed(vxsi_sub(vxsi_cluster_centre(cluster), sums->centre)),
                           vxsi_narrowed(cluster->area),
                           {cluster->second[0], cluster->second[1], cluster->second[2]}};
    bool is_near = vxsi_max(vxsi_max(fabsf(pole.centre.x), fabsf(pole.centre.y)),
                            fabsf(pole.centre.z)) < VXSI_NEAR_SPACINGS * (float)sums->spacing;
    VXSI_GPU_UNROLL
    for (uint32_t half = 0; half < 2; half++) {
        if (is_near) {
            VXSI_GPU_UNROLL
            for (uint32_t z = 0; z < 8; z++) {
                VXSI_TEAM_FOR (i, 32) {
                    sums->at_samples[half][z][VXSI_OWN(i)] += vxsi_multipole_winding(
                        &pole, vxsi_sample_place(sums, 4 * half + i / 8),
                        vxsi_sample_place(sums, i % 8), vxsi_sample_place(sums, z));
                }
            }
        } else {
            VXSI_TEAM_FOR (i, 32) {
                sums->at_nodes[half][VXSI_OWN(i)] +=
                    vxsi_multipole_winding(&pole, sums->node_x[half][VXSI_OWN(i)],
                                           sums->node_y[VXSI_OWN(i)], sums->node_z[VXSI_OWN(i)]);
            }
        }
    }
}

/* Along one axis, from a place to the nearest sample. */
VXSI_FN double vxsi_gap_to_samples(double place, double first, double spacing)
{
    double nearest = floor((place - first) * (1 / spacing) + 0.5);
    return fabs(place - first - vxsi_min_double(vxsi_max_double(nearest, 0), 7) * spacing);
}

VXSI_FN bool vxsi_cluster_is_far(const vxsi_cluster *cluster, const vxsi_samples *samples)
{
    vxs_double3 centre = vxsi_cluster_centre(cluster);
    vxs_double3 half = vxsi_sub(cluster->most, centre);
    vxs_double3 gap =
        vxs_double3_of(vxsi_gap_to_samples(centre.x, samples->first.x, samples->spacing),
                       vxsi_gap_to_samples(centre.y, samples->first.y, samples->spacing),
                       vxsi_gap_to_samples(centre.z, samples->first.z, samples->spacing));
    bool is_over = (gap.x <= half.x) & (gap.y <= half.y) & (centre.z > samples->first.z);
    return !is_over && vxsi_dot(gap, gap) > VXSI_FAR_RADII * VXSI_FAR_RADII * vxsi_dot(half, half);
}

VXSI_FN void vxsi_sum_clusters(const vxsi_boundary_view *boundary, const vxsi_samples *samples,
                               vxsi_cube_sums *sums)
{
    for (vxsi_cluster_walk walk = {boundary->top, 0}; walk.level <= boundary->top;) {
        const vxsi_segment *segments = boundary->edges + walk.number;
        uint64_t count = 0;
        if (walk.level) {
            const vxsi_cluster *cluster =
                boundary->clusters + boundary->first_cluster[walk.level] + walk.number;
            if (cluster->closing_count >> (VXSI_CLUSTER_BITS * walk.level - 1) ||
                !vxsi_cluster_is_far(cluster, samples)) {
                walk = vxsi_open_cluster(walk);
                continue;
            }
            vxsi_add_multipole(sums, cluster);
            segments = boundary->closing_edges + cluster->first_closing;
            count = cluster->closing_count;
        } else {
            count = !vxsi_equal3(segments->from, segments->to);
        }
        for (uint64_t i = 0; i < count; i++) {
            vxsi_add_segment(sums, segments[i]);
        }
        walk = vxsi_pass_cluster(boundary, walk);
    }
}

/* The cubics through the nodes of one height, at a column. */
VXSI_FN float vxsi_interpolate_layer(const vxsi_cube_sums *sums, uint32_t layer, uint32_t column)
{
    float sum = 0;
    VXSI_UNROLL
    for (uint32_t node = 0; node < 16; node++) {
        sum = fmaf(vxsi_node_weight(node / 4, column / 8) * vxsi_node_weight(node % 4, column % 8),
                   vxsi_team_read(sums->at_nodes[node / 8], node % 8 * 4 + layer), sum);
    }
    return sum;
}

/* Adds what is summed at the nodes and columns to the samples of one half. */
VXSI_FN void vxsi_spread_sums(vxsi_cube_sums *sums, uint32_t half)
{
    VXSI_GPU_UNROLL
    for (uint32_t layer = 0; layer < 4; layer++) {
        VXSI_TEAM_FOR (i, 32) {
            float sum = vxsi_interpolate_layer(sums, layer, 32 * half + i) +
                        sums->at_columns[half][VXSI_OWN(i)];
            VXSI_UNROLL
            for (uint32_t z = 0; z < 8; z++) {
                sums->at_samples[half][z][VXSI_OWN(i)] += vxsi_node_weight(layer, z) * sum;
            }
        }
    }
}

VXSI_FN void vxsi_add_boundary_winding(const vxsi_boundary_view *boundary,
                                       const vxsi_samples *samples, float *windings)
{
    vxsi_cube_sums sums;
    vxsi_begin_sums(&sums, samples);
    vxsi_sum_clusters(boundary, samples, &sums);
    VXSI_GPU_UNROLL
    for (uint32_t half = 0; half < 2; half++) {
        vxsi_spread_sums(&sums, half);
        VXSI_TEAM_FOR (i, 32) {
            VXSI_UNROLL
            for (uint32_t z = 0; z < 8; z++) {
                windings[8 * (32 * half + i) + z] += sums.at_samples[half][z][VXSI_OWN(i)];
            }
        }
    }
    vxsi_team_sync();
}

#endif
