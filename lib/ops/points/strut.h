/* A strut among voxels: its signed distance, and the rows of cells that it may reach. */
#ifndef VXSI_OPS_POINTS_STRUT_H
#define VXSI_OPS_POINTS_STRUT_H

#include "kernel/float3.h"
#include "ops/points/balls.h"

#include <float.h>
#include <voxspan/trimesh.h>

/* With a length of 0 it is a ball, and with both radii 0 it is nothing. */
typedef struct VXSI_ALIGNED(16) vxsi_strut {
    double from[3];
    vxs_float3 axes[3]; /* along it, and two across */
    float length, radii[2];
    float lean;       /* if swept, the tangent of its cone's half-angle: positive if it narrows */
    uint16_t caps[2]; /* VXS_CAP_ROUND at both ends or at neither */
} vxsi_strut;

VXSI_FN float vxsi_widest(const vxsi_strut *strut)
{
    return vxsi_max(strut->radii[0], strut->radii[1]);
}

/* A point from the strut's first end, along its three axes. */
VXSI_FN vxs_float3 vxsi_in_strut(const vxsi_strut *strut, vxs_coord at, double shift)
{
    vxs_float3 from = vxs_float3_of((float)(at.x + shift - strut->from[0]),
                                    (float)(at.y + shift - strut->from[1]),
                                    (float)(at.z + shift - strut->from[2]));
    return vxs_float3_of(vxsi_float3_dot(from, strut->axes[0]),
                         vxsi_float3_dot(from, strut->axes[1]),
                         vxsi_float3_dot(from, strut->axes[2]));
}

/* The distance functions take a point's place along the axis, and its distance from it, squared. */

VXSI_FN float vxsi_capsule_distance(const vxsi_strut *strut, float along, float square)
{
    float beyond = vxsi_max(vxsi_max(-along, along - strut->length), 0);
    return sqrtf(square + beyond * beyond) - strut->radii[0];
}

/* The distance to the nearest of the balls that sweep it. Growth is of the radius, by length. */
VXSI_FN float vxsi_swept_distance(const vxsi_strut *strut, float growth, float along, float square)
{
    float centre = vxsi_min(vxsi_max(along - strut->lean * sqrtf(square), 0), strut->length);
    return sqrtf(square + (along - centre) * (along - centre)) -
           (strut->radii[0] + growth * centre);
}

/* A cone with caps. Only a flat end is part of the cone's boundary, so a ball leaves no seam. */
VXSI_FN float vxsi_capped_distance(const vxsi_strut *strut, float along, float square)
{
    float out = sqrtf(square), length = strut->length;
    float flare = strut->radii[1] - strut->radii[0], x = out - strut->radii[0];
    float share =
        vxsi_min(vxsi_max((x * flare + along * length) / (flare * flare + length * length), 0), 1);
    float least = (x - share * flare) * (x - share * flare) +
                  (along - share * length) * (along - share * length);
    float past[2] = {-along, along - length};
    VXSI_UNROLL
    for (int end = 0; end < 2; end++) {
        float past_rim = vxsi_max(out - strut->radii[end], 0);
        float to_disc = past[end] * past[end] + past_rim * past_rim;
        least = vxsi_min(least, vxsi_max(to_disc, strut->caps[end] == VXS_CAP_FLAT ? 0 : FLT_MAX));
    }
    float to_cone = sqrtf(least);
    float distance =
        vxsi_max(vxsi_max(past[0], past[1]), x * length - along * flare) < 0 ? -to_cone : to_cone;
    VXSI_UNROLL
    for (int end = 0; end < 2; end++) {
        bool is_whole = strut->caps[end] == VXS_CAP_BALL;
        float counts_from = is_whole ? -FLT_MAX : strut->caps[end] == VXS_CAP_FLAT ? FLT_MAX : 0;
        float to_ball = sqrtf(square + past[end] * past[end]) - strut->radii[end];
        to_ball = vxsi_max(to_ball, -vxsi_max(to_cone, is_whole ? FLT_MAX : 0));
        distance = vxsi_min(distance, past[end] >= counts_from ? to_ball : FLT_MAX);
    }
    return distance;
}

typedef enum vxsi_strut_kind {
    VXSI_STRUT_CAPSULE,
    VXSI_STRUT_SWEPT,
    VXSI_STRUT_CAPPED
} vxsi_strut_kind;

VXSI_FN vxsi_strut_kind vxsi_kind_of_strut(const vxsi_strut *strut)
{
    return strut->caps[0] != VXS_CAP_ROUND ? VXSI_STRUT_CAPPED
           : strut->lean != 0              ? VXSI_STRUT_SWEPT
                                           : VXSI_STRUT_CAPSULE;
}

/* Exact outside. Inside it may fall short near a ball on a cone. */
VXSI_FN float vxsi_strut_distance(const vxsi_strut *strut, vxsi_strut_kind kind, float along,
                                  float u, float v)
{
    float square = u * u + v * v;
    return kind == VXSI_STRUT_CAPSULE ? vxsi_capsule_distance(strut, along, square)
           : kind == VXSI_STRUT_CAPPED
               ? vxsi_capped_distance(strut, along, square)
               : vxsi_swept_distance(strut, (strut->radii[1] - strut->radii[0]) / strut->length,
                                     along, square);
}

/* The distance from the centre of a cube of voxels. */
VXSI_FN float vxsi_cube_distance(const vxsi_strut *strut, vxs_coord origin, uint32_t shift)
{
    vxs_float3 centre = vxsi_in_strut(strut, origin, ((1 << shift) - 1) * 0.5);
    return vxsi_strut_distance(strut, vxsi_kind_of_strut(strut), centre.x, centre.y, centre.z);
}

/* Farther than this from the surface, the band misses such a cube, whatever the rounding. */
VXSI_FN float vxsi_cube_reach(const vxsi_strut *strut, float band, uint32_t shift)
{
    return band + (float)((1 << shift) - 1) * 0.8661F +
           0x1p-20F * (strut->length + vxsi_widest(strut));
}

/* The cubes of one size around a strut lie in slabs across the axis on which it runs farthest. A
 * slab holds a rectangle of them, which follows the strut, so their number grows only as its
 * length. Axes are turned so that the slabs' comes first. */
typedef struct vxsi_slabs {
    double from[3], slope[3];
    double low, high; /* the ends on the first axis */
    double reach;
    int turn;
    uint32_t shift;
    int32_t first;
    uint32_t count;
    uint32_t rows; /* no slab has more, nor a row more cubes */
} vxsi_slabs;

VXSI_FN int32_t vxsi_cube_of(double coordinate, uint32_t shift)
{
    return (int32_t)floor(coordinate) >> shift;
}

VXSI_FN vxsi_slabs vxsi_slabs_of(const vxsi_strut *strut, double band, uint32_t shift)
{
    vxs_float3 along = strut->axes[0];
    vxsi_slabs slabs;
    slabs.turn = fabsf(along.x) >= vxsi_max(fabsf(along.y), fabsf(along.z)) ? 0
                 : fabsf(along.y) >= fabsf(along.z)                         ? 1
                                                                            : 2;
    double run = (double)vxsi_float3_at(along, (uint32_t)slabs.turn), per_run = 1 / run;
    VXSI_UNROLL
    for (int i = 0; i < 3; i++) {
        int axis = (slabs.turn + i) % 3;
        slabs.from[i] = axis == 0 ? strut->from[0] : axis == 1 ? strut->from[1] : strut->from[2];
        slabs.slope[i] = (double)vxsi_float3_at(along, (uint32_t)axis) * per_run;
    }
    slabs.low = slabs.from[0] + vxsi_min_double(run * (double)strut->length, 0);
    slabs.high = slabs.from[0] + vxsi_max_double(run * (double)strut->length, 0);
    slabs.reach = (double)vxsi_widest(strut) + band;
    slabs.shift = shift;
    slabs.first = vxsi_cube_of(slabs.low - slabs.reach, shift);
    slabs.count = vxsi_widest(strut) > 0
                      ? (uint32_t)(vxsi_cube_of(slabs.high + slabs.reach, shift) - slabs.first + 1)
                      : 0;
    slabs.rows = ((uint32_t)(4 * slabs.reach) >> shift) + 3;
    return slabs;
}

/* The first and last cubes of a slab on the second axis or the third. */
VXSI_FN void vxsi_slab_range(const vxsi_slabs *slabs, int32_t slab, int axis, int32_t range[2])
{
    double side = (double)((uint64_t)1 << slabs->shift);
    double begin = vxsi_max_double(slab * side - slabs->reach, slabs->low);
    double end = vxsi_min_double(slab * side + (side - 1) + slabs->reach, slabs->high);
    double a = slabs->from[axis] + (begin - slabs->from[0]) * slabs->slope[axis];
    double b = slabs->from[axis] + (end - slabs->from[0]) * slabs->slope[axis];
    range[0] = vxsi_cube_of(vxsi_min_double(a, b) - slabs->reach, slabs->shift);
    range[1] = vxsi_cube_of(vxsi_max_double(a, b) + slabs->reach, slabs->shift);
}

VXSI_FN vxs_coord vxsi_slab_cube(const vxsi_slabs *slabs, int32_t slab, int32_t row, int32_t place)
{
    int32_t side = 1 << slabs->shift, a = slab * side, b = row * side, c = place * side;
    return slabs->turn == 0   ? vxs_coord_of(a, b, c)
           : slabs->turn == 1 ? vxs_coord_of(c, a, b)
                              : vxs_coord_of(b, c, a);
}

/* The items that a strut has beyond its first, so that each takes a row or some 64 cells. */
VXSI_FN uint64_t vxsi_extra_strut_items(const vxsi_strut *strut, double band)
{
    vxsi_slabs slabs = vxsi_slabs_of(strut, band, 3);
    double items = (double)slabs.count * slabs.rows * vxsi_min_double(slabs.rows * (1.0 / 128), 1);
    return (uint64_t)vxsi_min_double(items, 0x1p24);
}

#endif
