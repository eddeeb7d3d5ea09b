/* The part of the winding number that comes from a mesh's boundary edges, on a cube of samples.
 *
 * Each edge adds the solid angle of a strip that runs from it to infinity, down the z axis, and far
 * clusters of edges are simplified (cluster_walk.h). What is near the cube is summed at every
 * sample, and the rest is interpolated (far_field.h).
 *
 * An edge high above the cube has a strip that cuts through it. That strip is written as a curtain,
 * endless both ways, less the strip that runs up. The first is the same all down a column, and the
 * second is smooth. Nothing that jumps may be interpolated, so whole numbers stay exact. */
#ifndef VXSI_OPS_TRIMESH_BOUNDARY_WINDING_H
#define VXSI_OPS_TRIMESH_BOUNDARY_WINDING_H

#include "ops/trimesh/cluster_walk.h"

typedef struct vxsi_cube_sums {
    float spacing;
    float reach; /* what is nearer the centre, along every axis, is summed at the samples */
    vxsi_far_field far;
    float curtains[2][VXSI_SHARE];
    vxsi_sample_values near;
} vxsi_cube_sums;

/* How far sample 0 to 7 is from the centre. */
VXSI_FN float vxsi_sample_place(const vxsi_cube_sums *sums, uint32_t sample)
{
    return ((float)(int)sample - 3.5F) * sums->spacing;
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

/* The plans from 32 columns. */
typedef struct vxsi_plans {
    float from_squared[VXSI_SHARE], to_squared[VXSI_SHARE], dot[VXSI_SHARE], cross[VXSI_SHARE];
} vxsi_plans;

/* Returns the columns that pass so near the segment that floats would cancel. */
VXSI_FN uint32_t vxsi_find_plans(const vxsi_cube_sums *sums, const vxsi_segment *segment,
                                 uint32_t half, vxsi_plans *plans)
{
    VXSI_TEAM_FOR (i, 32) {
        vxsi_plan plan = vxsi_plan_from_column(sums, segment, 32 * half + i);
        plans->from_squared[VXSI_OWN(i)] = plan.from_squared;
        plans->to_squared[VXSI_OWN(i)] = plan.to_squared;
        plans->dot[VXSI_OWN(i)] = plan.dot;
        plans->cross[VXSI_OWN(i)] = plan.cross;
    }
    uint32_t grazing = 0;
    VXSI_VOTE(grazing, i, plans->dot[VXSI_OWN(i)] < -2e3F * fabsf(plans->cross[VXSI_OWN(i)]));
    return grazing;
}

VXSI_FN void vxsi_add_near_strip(vxsi_cube_sums *sums, const vxsi_segment *segment)
{
    VXSI_GPU_UNROLL
    for (uint32_t half = 0; half < 2; half++) {
        vxsi_plans plans;
        uint32_t grazing = vxsi_find_plans(sums, segment, half, &plans);
        VXSI_GPU_UNROLL
        for (uint32_t z = 0; z < 8; z++) {
            double height = (double)vxsi_sample_place(sums, z);
            vxsi_phases phases;
            VXSI_TEAM_FOR (i, 32) {
                vxsi_plan plan = {plans.from_squared[VXSI_OWN(i)], plans.to_squared[VXSI_OWN(i)],
                                  plans.dot[VXSI_OWN(i)], plans.cross[VXSI_OWN(i)]};
                vxsi_set_strip_phase(&phases, i, plan, (float)(segment->from.z - height),
                                     (float)(segment->to.z - height));
            }
            for (uint32_t left = vxsi_own_bits(grazing); left; left &= left - 1) {
                uint32_t i = vxsi_lowest_bit(left);
                vxs_double3 sample = {(double)vxsi_sample_place(sums, 4 * half + i / 8),
                                      (double)vxsi_sample_place(sums, i % 8), height};
                vxsi_set_grazing_phase(&phases, i, vxsi_segment_from(*segment, sample),
                                       plans.cross[VXSI_OWN(i)]);
            }
            vxsi_add_phases(sums->near.at[half][z], &phases);
        }
    }
}

VXSI_FN void vxsi_add_curtain(vxsi_cube_sums *sums, const vxsi_segment *segment)
{
    VXSI_GPU_UNROLL
    for (uint32_t half = 0; half < 2; half++) {
        VXSI_TEAM_FOR (i, 32) {
            vxsi_plan plan = vxsi_plan_from_column(sums, segment, 32 * half + i);
            sums->curtains[half][VXSI_OWN(i)] -= vxsi_quick_turns(plan.cross, plan.dot);
        }
    }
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
    vxsi_segment segment = vxsi_segment_from(edge, sums->far.centre);
    float sense =
        vxsi_clear_sense(vxsi_narrowed(segment.from), vxsi_narrowed(segment.to), sums->reach);
    if (sense == 0) {
        vxsi_add_near_strip(sums, &segment);
        return;
    }
    vxsi_add_far_strip(&sums->far, &segment, sense);
    if (sense < 0) {
        vxsi_add_curtain(sums, &segment);
    }
}

VXSI_FN void vxsi_add_near_multipole(vxsi_cube_sums *sums, const vxsi_multipole *pole)
{
    VXSI_GPU_UNROLL
    for (uint32_t row = 0; row < 16; row++) {
        VXSI_TEAM_FOR (i, 32) {
            sums->near.at[row / 8][row % 8][VXSI_OWN(i)] += vxsi_multipole_winding(
                pole, vxsi_sample_place(sums, row / 8 * 4 + i / 8), vxsi_sample_place(sums, i % 8),
                vxsi_sample_place(sums, row % 8));
        }
    }
}

VXSI_FN void vxsi_add_multipole(vxsi_cube_sums *sums, const vxsi_cluster *cluster)
{
    vxsi_multipole pole = vxsi_multipole_from(cluster, sums->far.centre);
    vxs_float3 at = pole.centre;
    if (vxsi_max(vxsi_max(fabsf(at.x), fabsf(at.y)), fabsf(at.z)) < sums->reach) {
        vxsi_add_near_multipole(sums, &pole);
    } else {
        vxsi_add_far_multipole(&sums->far, &pole);
    }
}

VXSI_FN void vxsi_begin_sums(vxsi_cube_sums *sums, const vxsi_samples *samples, float clearance)
{
    memset(sums, 0, sizeof *sums);
    sums->spacing = (float)samples->spacing;
    sums->reach = clearance * vxsi_sample_place(sums, 7);
    vxsi_begin_far_field(
        &sums->far,
        vxsi_add_scaled(samples->first, samples->spacing, vxs_double3_of(3.5, 3.5, 3.5)),
        vxsi_sample_place(sums, 7));
}

VXSI_FN void vxsi_end_sums(vxsi_cube_sums *sums, const vxsi_samples *samples)
{
    vxsi_interpolate_far_field(&sums->far, samples, &sums->near);
    VXSI_GPU_UNROLL
    for (uint32_t row = 0; row < 16; row++) {
        VXSI_TEAM_FOR (i, 32) {
            sums->near.at[row / 8][row % 8][VXSI_OWN(i)] += sums->curtains[row / 8][VXSI_OWN(i)];
        }
    }
}

/* Leaves a leaf's portion of the boundary, or all of it, in sums->near. */
VXSI_FN void vxsi_sum_cube(vxsi_cluster_walk walk, float clearance, vxsi_cube_sums *sums)
{
    vxsi_begin_sums(sums, &walk.samples, clearance);
    for (vxsi_boundary_term term; vxsi_next_term(&walk, &term);) {
        if (term.cluster) {
            vxsi_add_multipole(sums, term.cluster);
        }
        for (uint64_t i = 0; i < term.count; i++) {
            vxsi_add_segment(sums, term.segments[i]);
        }
    }
    vxsi_end_sums(sums, &walk.samples);
}

/* The portion of the octet around a voxel. */
VXSI_FN void vxsi_sum_octet(const vxsi_boundary_view *boundary, vxs_coord voxel,
                            vxsi_far_field *field)
{
    vxsi_begin_far_field(field, vxsi_octet_centre(voxel), VXSI_OCTET_HALF_SIDE);
    vxsi_samples across = {vxsi_coord_vector(vxsi_octet_corner(voxel)), VXSI_OCTET_SIDE / 7.0};
    vxsi_cluster_walk walk =
        vxsi_walk_clusters(boundary, across, field->centre, VXSI_OCTET_PORTION);
    for (vxsi_boundary_term term; vxsi_next_term(&walk, &term);) {
        if (term.cluster) {
            vxsi_multipole pole = vxsi_multipole_from(term.cluster, field->centre);
            vxsi_add_far_multipole(field, &pole);
        }
        for (uint64_t i = 0; i < term.count; i++) {
            vxsi_segment segment = vxsi_segment_from(term.segments[i], field->centre);
            vxsi_add_far_strip(field, &segment, 1);
        }
    }
}

#endif
