/* The winding numbers of a strip and of a cluster's moments, written without branches. A strip runs
 * from a segment to infinity, down the z axis. */
#ifndef VXSI_OPS_TRIMESH_SOLID_ANGLES_H
#define VXSI_OPS_TRIMESH_SOLID_ANGLES_H

#include "kernel/team.h"
#include "ops/trimesh/clusters.h"

/* A segment in the xy plane, seen from a column: products of the vectors to its ends. */
typedef struct vxsi_plan {
    float from_squared, to_squared, dot, cross;
} vxsi_plan;

VXSI_FN vxsi_plan vxsi_plan_of(float ax, float ay, float bx, float by, float cross)
{
    vxsi_plan plan = {fmaf(ax, ax, ay * ay), fmaf(bx, bx, by * by), fmaf(ax, bx, ay * by), cross};
    return plan;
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

/* The same in doubles, for a point that may be very near the segment, and from which it is
 * measured. */
VXSI_FN void vxsi_set_grazing_phase(vxsi_phases *phases, uint32_t i, vxsi_segment segment,
                                    float cross)
{
    vxs_double3 a = segment.from;
    vxs_double3 b = segment.to;
    phases->real[VXSI_OWN(i)] =
        (float)((vxsi_length(a) - a.z) * (vxsi_length(b) - b.z) + (a.x * b.x + a.y * b.y));
    phases->imaginary[VXSI_OWN(i)] = -cross;
}

/* A cluster's centre, measured from some point, and its moments. */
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

VXSI_FN vxsi_multipole vxsi_multipole_from(const vxsi_cluster *cluster, vxs_double3 point)
{
    vxsi_multipole pole = {vxsi_narrowed(vxsi_sub(vxsi_cluster_centre(cluster), point)),
                           vxsi_narrowed(cluster->area),
                           {cluster->second[0], cluster->second[1], cluster->second[2]}};
    return pole;
}

VXSI_FN vxsi_segment vxsi_segment_from(vxsi_segment segment, vxs_double3 point)
{
    vxsi_segment moved = {vxsi_sub(segment.from, point), vxsi_sub(segment.to, point)};
    return moved;
}

#endif
