/* Winding numbers at single points, which label fragments. */
#ifndef VXSI_OPS_TRIMESH_POINT_WINDING_H
#define VXSI_OPS_TRIMESH_POINT_WINDING_H

#include "ops/trimesh/boundary_winding.h"
#include "ops/trimesh/crossings.h"

/* How many of its radii away a cluster must be to count as a dipole: at first, and where the side
 * is still uncertain. */
#define VXSI_COARSE_RADII 1.8
#define VXSI_FINE_RADII 5.0

/* Up to 32 points, shared among a team, and their sums. */
typedef struct vxsi_probes {
    double x[VXSI_SHARE], y[VXSI_SHARE], z[VXSI_SHARE];
    float sums[VXSI_SHARE];
} vxsi_probes;

/* A point's distance less its height, without cancellation. */
VXSI_FN float vxsi_slant(float x, float y, float z)
{
    float flat = fmaf(x, x, y * y);
    float sum = sqrtf(fmaf(z, z, flat)) + fabsf(z);
    float rest = flat / vxsi_max(sum, 1e-30F);
    return z > 0 ? rest : sum;
}

VXSI_FN void vxsi_add_strip(vxsi_probes *probes, uint32_t count, vxsi_segment edge)
{
    VXSI_TEAM_FOR (i, count) {
        double ax = edge.from.x - probes->x[VXSI_OWN(i)];
        double ay = edge.from.y - probes->y[VXSI_OWN(i)];
        double bx = edge.to.x - probes->x[VXSI_OWN(i)];
        double by = edge.to.y - probes->y[VXSI_OWN(i)];
        float a = vxsi_slant((float)ax, (float)ay, (float)(edge.from.z - probes->z[VXSI_OWN(i)]));
        float b = vxsi_slant((float)bx, (float)by, (float)(edge.to.z - probes->z[VXSI_OWN(i)]));
        probes->sums[VXSI_OWN(i)] -=
            vxsi_atan2_turns((float)vxsi_orientation(ax, ay, bx, by),
                             fmaf(a, b, fmaf((float)ax, (float)bx, (float)ay * (float)by)));
    }
}

VXSI_FN void vxsi_add_dipole(vxsi_probes *probes, uint32_t count, const vxsi_cluster *cluster)
{
    vxs_double3 centre = vxsi_cluster_centre(cluster);
    vxs_double3 moment = vxsi_scale(cluster->area, 0.07957747154594767);
    VXSI_TEAM_FOR (i, count) {
        float x = (float)(centre.x - probes->x[VXSI_OWN(i)]);
        float y = (float)(centre.y - probes->y[VXSI_OWN(i)]);
        float z = (float)(centre.z - probes->z[VXSI_OWN(i)]);
        float squared = fmaf(x, x, fmaf(y, y, z * z));
        probes->sums[VXSI_OWN(i)] +=
            fmaf(x, (float)moment.x, fmaf(y, (float)moment.y, z * (float)moment.z)) /
            (squared * sqrtf(squared));
    }
}

/* Where a box lies relative to some probes. */
enum { VXSI_OVER = 1, VXSI_BESIDE = 2, VXSI_IN_REACH = 4 };

/* VXSI_OVER: within the margin of a probe's ray. VXSI_BESIDE: within the margin of a probe.
 * VXSI_IN_REACH: its centre is within the reach of a probe. */
VXSI_FN uint32_t vxsi_probes_near(const vxsi_probes *probes, uint32_t count, vxs_double3 least,
                                  vxs_double3 most, double margin, double reach)
{
    vxs_double3 centre = vxsi_scale(vxsi_add_scaled(least, 1, most), 0.5);
    vxs_double3 half = vxsi_sub(most, centre);
    uint64_t near = 0;
    VXSI_TEAM_FOR (i, count) {
        double x = centre.x - probes->x[VXSI_OWN(i)];
        double y = centre.y - probes->y[VXSI_OWN(i)];
        double z = centre.z - probes->z[VXSI_OWN(i)];
        double gap =
            vxsi_max_double(vxsi_max_double(fabs(x) - half.x, fabs(y) - half.y), -z - half.z);
        near |= (uint64_t)(gap <= margin) |
                (uint64_t)(vxsi_max_double(gap, z - half.z) <= margin) << 1 |
                (uint64_t)(x * x + y * y + z * z < reach * reach) << 2;
    }
    return (uint32_t)vxsi_team_any(near & VXSI_OVER) |
           (uint32_t)vxsi_team_any(near & VXSI_BESIDE) << 1 |
           (uint32_t)vxsi_team_any(near & VXSI_IN_REACH) << 2;
}

/* Sets the first count probes' sums to the boundary's part of the winding number. Given a margin of
 * more than a voxel, it says whether an edge is VXSI_OVER or VXSI_BESIDE them. */
VXSI_FN uint32_t vxsi_sum_boundary(const vxsi_boundary_view *boundary, vxsi_probes *probes,
                                   uint32_t count, double margin, double radii)
{
    VXSI_TEAM_FOR (i, count) {
        probes->sums[VXSI_OWN(i)] = 0;
    }
    uint32_t near = 0;
    int level = boundary->top;
    uint32_t number = 0;
    while (level < boundary->top || (!number && boundary->counts[0])) {
        const vxsi_segment *segments = boundary->edges + number;
        uint64_t segment_count = 1;
        if (level) {
            const vxsi_cluster *cluster =
                boundary->clusters + boundary->first_cluster[level] + number;
            double radius = vxsi_length(vxsi_sub(cluster->most, cluster->least)) / 2;
            if (cluster->closing_count >> (VXSI_CLUSTER_BITS * level - 1) ||
                vxsi_probes_near(probes, count, cluster->least, cluster->most, margin,
                                 radii * radius)) {
                level--;
                number *= VXSI_CLUSTER_WIDTH;
                continue;
            }
            vxsi_add_dipole(probes, count, cluster);
            segments = boundary->closing_edges + cluster->first_closing;
            segment_count = cluster->closing_count;
        } else if (vxsi_equal3(segments->from, segments->to)) {
            segment_count = 0;
        } else if (margin > 1) {
            near |= vxsi_probes_near(probes, count, vxsi_min3(segments->from, segments->to),
                                     vxsi_max3(segments->from, segments->to), margin, 0);
        }
        for (uint64_t i = 0; i < segment_count; i++) {
            vxsi_add_strip(probes, count, segments[i]);
        }
        for (number++; level < boundary->top &&
                       (number % VXSI_CLUSTER_WIDTH == 0 || number == boundary->counts[level]);
             level++) {
            number = (number + VXSI_CLUSTER_WIDTH - 1) / VXSI_CLUSTER_WIDTH;
        }
    }
    return near;
}

/* A bound on the error of the coarse sum over the boundary. */
#define VXSI_COARSE_ERROR 0.15F

VXSI_FN void vxsi_set_probe(vxsi_probes *probes, uint32_t i, const vxsi_samples *samples,
                            uint32_t sample)
{
    probes->x[VXSI_OWN(i)] = samples->first.x + (int)(sample >> 6) * samples->spacing;
    probes->y[VXSI_OWN(i)] = samples->first.y + (int)(sample >> 3 & 7) * samples->spacing;
    probes->z[VXSI_OWN(i)] = samples->first.z + (int)(sample & 7) * samples->spacing;
}

/* Sums the boundary as vxsi_sum_boundary does, as finely as it takes to tell the probes' sides. */
VXSI_FN uint32_t vxsi_probe_boundary(const vxsi_boundary_view *boundary, vxsi_probes *probes,
                                     uint32_t count, double margin)
{
    uint32_t near = 0;
    for (int fine = 0; fine < 2; fine++) {
        near |= vxsi_sum_boundary(boundary, probes, count, fine ? VXSI_SNAP : margin,
                                  fine ? VXSI_FINE_RADII : VXSI_COARSE_RADII);
        uint32_t uncertain = 0;
        VXSI_TEAM_FOR (i, count) {
            uncertain |= fabsf(probes->sums[VXSI_OWN(i)] - floorf(probes->sums[VXSI_OWN(i)]) -
                               0.5F) < VXSI_COARSE_ERROR;
        }
        if (!vxsi_team_any(uncertain) || near & VXSI_BESIDE) {
            break;
        }
    }
    return near;
}

/* The signed count of faces above a single sample. */
VXSI_FN void vxsi_count_crossings(const vxsi_bvh_view *bvh, const vxsi_samples *sample,
                                  float *count)
{
    vxsi_find_crossings(bvh, sample, VXSI_NO_CEILING, count);
}

#endif
