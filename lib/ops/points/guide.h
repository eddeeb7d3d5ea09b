/* The guide to a liquid's surface: a coarse lattice that says where the liquid is level or deep,
 * and where its surface is there. Every device has all of it. */
#ifndef VXSI_OPS_POINTS_GUIDE_H
#define VXSI_OPS_POINTS_GUIDE_H

#include "kernel/cells.h"
#include "ops/points/scatter.h"

/* In the guide's nodes: the blur's deviation with the occupancy's own, and a distance that is far
 * from the liquid. */
#define VXSI_GUIDE_SIGMA 1.517F
#define VXSI_GUIDE_FAR 8.0F

typedef struct vxsi_guide_view {
    vxsi_index index;
    const float *distances; /* in nodes */
    const float *weights;   /* 1 where the distance is to be trusted, and 0 where it is not */
    double per_node;        /* one over their spacing in voxels */
} vxsi_guide_view;

/* At the node nearest to a point among the voxels. */
VXSI_FN float vxsi_guide_distance(const vxsi_guide_view *guide, double x, double y, double z)
{
    vxs_coord node = vxs_coord_of((int32_t)floor(x * guide->per_node + 0.5),
                                  (int32_t)floor(y * guide->per_node + 0.5),
                                  (int32_t)floor(z * guide->per_node + 0.5));
    vxsi_ref ref = vxsi_index_find(&guide->index, node);
    return vxsi_is_leaf(ref)
               ? guide->distances[(uint64_t)ref * VXS_LEAF_VOXELS + vxs_voxel_offset(node)]
               : VXSI_GUIDE_FAR;
}

/* A quadratic B-spline's first node, and the weights of its three. */
typedef struct vxsi_spline {
    int32_t first;
    float weights[3];
} vxsi_spline;

VXSI_FN vxsi_spline vxsi_spline_at(const vxsi_guide_view *guide, int32_t voxel)
{
    double place = voxel * guide->per_node, middle = floor(place + 0.5);
    float t = (float)(place - middle);
    vxsi_spline spline = {
        (int32_t)middle - 1,
        {0.5F * (0.5F - t) * (0.5F - t), 0.75F - t * t, 0.5F * (0.5F + t) * (0.5F + t)}};
    return spline;
}

typedef struct vxsi_guidance {
    float distance, doubt; /* one less the weight, so that full trust stays exactly 0 */
} vxsi_guidance;

/* The 27 leaves from the one that holds the least node that a leaf of voxels needs. */
typedef struct vxsi_guide_window {
    vxs_coord origin;
    vxsi_ref refs[27];
} vxsi_guide_window;

VXSI_FN void vxsi_open_window(vxsi_guide_window *window, const vxsi_guide_view *guide,
                              vxs_coord origin)
{
    window->origin = vxs_coord_of(vxsi_spline_at(guide, origin.x).first & ~7,
                                  vxsi_spline_at(guide, origin.y).first & ~7,
                                  vxsi_spline_at(guide, origin.z).first & ~7);
    uint32_t own[VXSI_SHARE];
    VXSI_TEAM_FOR (i, 32) {
        vxs_coord cells = vxs_coord_of((int32_t)i / 9, (int32_t)i / 3 % 3, (int32_t)i % 3);
        own[VXSI_OWN(i)] = i < 27 ? vxsi_find_cell(&guide->index, window->origin, cells) : 0;
    }
    for (uint32_t i = 0; i < 27; i++) {
        window->refs[i] = vxsi_team_read_bits(own, i);
    }
}

/* Across one plane of nodes. */
VXSI_FN vxsi_guidance vxsi_guide_across(const vxsi_guide_view *guide,
                                        const vxsi_guide_window *window, int32_t x, vxsi_spline y,
                                        vxsi_spline z)
{
    vxsi_guidance sum = {0, 0};
    VXSI_UNROLL
    for (int i = 0; i < 9; i++) {
        vxs_coord at = vxs_coord_of(x - window->origin.x, y.first + i / 3 - window->origin.y,
                                    z.first + i % 3 - window->origin.z);
        vxsi_ref ref = window->refs[(at.x >> 3) * 9 + (at.y >> 3) * 3 + (at.z >> 3)];
        uint64_t node = (uint64_t)ref * VXS_LEAF_VOXELS + vxs_voxel_offset(at);
        float weight = y.weights[i / 3] * z.weights[i % 3];
        sum.distance += weight * (vxsi_is_leaf(ref) ? guide->distances[node] : VXSI_GUIDE_FAR);
        sum.doubt += weight * (vxsi_is_leaf(ref) ? 1 - guide->weights[node] : 1);
    }
    return sum;
}

/* For the 8 voxels along x. Nodes are at least a voxel apart, so each step needs at most one more.
 */
VXSI_FN void vxsi_guide_line(const vxsi_guide_view *guide, const vxsi_guide_window *window,
                             vxs_coord start, vxsi_guidance line[8])
{
    vxsi_spline y = vxsi_spline_at(guide, start.y), z = vxsi_spline_at(guide, start.z);
    vxsi_guidance a = {0, 0}, b = a, c = a;
    int32_t next = vxsi_spline_at(guide, start.x).first;
    VXSI_ROLLED
    for (int32_t plane = 0; plane < 8; plane++) {
        vxsi_spline x = vxsi_spline_at(guide, start.x + plane);
        for (; next < x.first + 3; next++) {
            a = b, b = c;
            c = vxsi_guide_across(guide, window, next, y, z);
        }
        line[plane].distance =
            x.weights[0] * a.distance + x.weights[1] * b.distance + x.weights[2] * c.distance;
        line[plane].doubt =
            x.weights[0] * a.doubt + x.weights[1] * b.doubt + x.weights[2] * c.doubt;
    }
}

#endif
