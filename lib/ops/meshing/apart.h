/* Proves that two triangles have no point in common but their shared corners and side.
 *
 * The proof is a plane between them, with a margin far above the rounding of the doubles that test
 * it. So a pair that passes is truly apart, and one that all but touches fails. */
#ifndef VXSI_OPS_MESHING_APART_H
#define VXSI_OPS_MESHING_APART_H

#include "base/vector.h"
#include "kernel/math.h"

/* As a fraction of the triangles' size. */
#define VXSI_APART_MARGIN 1e-9

/* The squared cosine of 10 degrees. Neighbours that close up further are folded over. */
#define VXSI_FOLDED 0.97

/* Whether two triangles on the side from the origin to a point, with these third corners, open. */
VXSI_FN bool vxsi_wings_are_apart(vxs_double3 side, vxs_double3 a, vxs_double3 b)
{
    vxs_double3 first = vxsi_cross(side, a);
    vxs_double3 second = vxsi_cross(side, b);
    double closing = vxsi_dot(first, second);
    return closing < 0 || closing * closing < VXSI_FOLDED * vxsi_length_squared(first) *
                                                  vxsi_length_squared(second);
}

/* Whether four directions of unit length all lead to the same side of a plane. */
VXSI_FN bool vxsi_lean_together(const vxs_double3 rays[4], vxs_double3 normal)
{
    double least = HUGE_VAL;
    double most = -HUGE_VAL;
    VXSI_UNROLL
    for (int i = 0; i < 4; i++) {
        least = vxsi_min_double(least, vxsi_dot(rays[i], normal));
        most = vxsi_max_double(most, vxsi_dot(rays[i], normal));
    }
    return least > VXSI_APART_MARGIN || most < -VXSI_APART_MARGIN;
}

/* For two triangles with one corner at the origin: the first's other two, and the opposites of the
 * second's. They are apart if the origin is outside the hull of those. The hull's nearest point is
 * then in the middle of an edge, or in a face. */
VXSI_FN bool vxsi_corners_are_apart(vxs_double3 rays[4])
{
    VXSI_UNROLL
    for (int i = 0; i < 4; i++) {
        rays[i] = vxsi_normalized(rays[i]);
    }
    if (vxsi_lean_together(rays,
                           vxsi_add(vxsi_add(rays[0], rays[1]), vxsi_add(rays[2], rays[3])))) {
        return true;
    }
    VXSI_UNROLL
    for (int i = 0; i < 4; i++) {
        vxs_double3 next = rays[(i + 1) % 4];
        vxs_double3 opposite = rays[(i + 2) % 4];
        if (vxsi_lean_together(rays, vxsi_add(rays[i], next)) ||
            (i < 2 && vxsi_lean_together(rays, vxsi_add(rays[i], opposite))) ||
            vxsi_lean_together(rays, vxsi_area_vector(rays[i], next, opposite))) {
            return true;
        }
    }
    return false;
}

/* size is the square of a length that no corner is further than from the origin. */
VXSI_FN bool vxsi_axis_parts(const vxs_double3 a[3], const vxs_double3 b[3], vxs_double3 axis,
                             double size)
{
    double least[2] = {HUGE_VAL, HUGE_VAL};
    double most[2] = {-HUGE_VAL, -HUGE_VAL};
    VXSI_UNROLL
    for (int i = 0; i < 6; i++) {
        double height = vxsi_dot(i < 3 ? a[i % 3] : b[i % 3], axis);
        least[i / 3] = vxsi_min_double(least[i / 3], height);
        most[i / 3] = vxsi_max_double(most[i / 3], height);
    }
    double gap = vxsi_max_double(least[0] - most[1], least[1] - most[0]);
    return gap > 0 &&
           gap * gap > VXSI_APART_MARGIN * VXSI_APART_MARGIN * size * vxsi_length_squared(axis);
}

/* For triangles that share no corner, and are given from a point near them. */
VXSI_FN bool vxsi_strangers_are_apart(const vxs_double3 a[3], const vxs_double3 b[3])
{
    double size = 0;
    vxs_double3 between = {0, 0, 0};
    VXSI_UNROLL
    for (int i = 0; i < 3; i++) {
        size += vxsi_length_squared(a[i]) + vxsi_length_squared(b[i]);
        between = vxsi_add(between, vxsi_sub(a[i], b[i]));
    }
    if (vxsi_axis_parts(a, b, between, size)) {
        return true;
    }
    vxs_double3 first = vxsi_area_vector(a[0], a[1], a[2]);
    vxs_double3 second = vxsi_area_vector(b[0], b[1], b[2]);
    if (vxsi_axis_parts(a, b, first, size) || vxsi_axis_parts(a, b, second, size)) {
        return true;
    }
    VXSI_UNROLL
    for (int i = 0; i < 3; i++) {
        if (vxsi_axis_parts(a, b, vxsi_cross(first, vxsi_sub(a[(i + 1) % 3], a[i])), size) ||
            vxsi_axis_parts(a, b, vxsi_cross(second, vxsi_sub(b[(i + 1) % 3], b[i])), size)) {
            return true;
        }
    }
    for (int i = 0; i < 9; i++) {
        vxs_double3 across =
            vxsi_cross(vxsi_sub(a[(i / 3 + 1) % 3], a[i / 3]), vxsi_sub(b[(i + 1) % 3], b[i % 3]));
        if (vxsi_axis_parts(a, b, across, size)) {
            return true;
        }
    }
    return false;
}

/* A vertex as it is stored. Two are the same vertex if their names and positions are both equal. */
typedef struct vxsi_named_point {
    float at[3];
    uint32_t name;
} vxsi_named_point;

typedef struct vxsi_facet {
    vxsi_named_point corners[3];
    float low[3], high[3];
} vxsi_facet;

VXSI_FN void vxsi_bound_facet(vxsi_facet *facet)
{
    const vxsi_named_point *corners = facet->corners;
    VXSI_UNROLL
    for (int i = 0; i < 3; i++) {
        facet->low[i] = vxsi_min(corners[0].at[i], vxsi_min(corners[1].at[i], corners[2].at[i]));
        facet->high[i] = vxsi_max(corners[0].at[i], vxsi_max(corners[1].at[i], corners[2].at[i]));
    }
}

VXSI_FN vxs_double3 vxsi_point_from(const vxsi_named_point *from, const vxsi_named_point *to)
{
    return vxs_double3_of((double)to->at[0] - (double)from->at[0],
                          (double)to->at[1] - (double)from->at[1],
                          (double)to->at[2] - (double)from->at[2]);
}

VXSI_FN bool vxsi_facets_are_apart(const vxsi_facet *first, const vxsi_facet *second)
{
    bool clear = false;
    VXSI_UNROLL
    for (int i = 0; i < 3; i++) {
        clear |= (first->low[i] > second->high[i]) | (second->low[i] > first->high[i]);
    }
    if (clear) {
        return true;
    }
    const vxsi_named_point *a = first->corners;
    const vxsi_named_point *b = second->corners;
    uint32_t in_a = 0; /* the shared corners */
    uint32_t in_b = 0;
    VXSI_UNROLL
    for (uint32_t k = 0; k < 9; k++) {
        const vxsi_named_point *p = &a[k / 3];
        const vxsi_named_point *q = &b[k % 3];
        uint32_t same = (p->name == q->name) & (p->at[0] == q->at[0]) & (p->at[1] == q->at[1]) &
                        (p->at[2] == q->at[2]);
        in_a |= same << k / 3;
        in_b |= same << k % 3;
    }
    if (!in_a) {
        vxs_double3 points[6];
        VXSI_UNROLL
        for (int i = 0; i < 3; i++) {
            points[i] = vxsi_point_from(a, &a[i]);
            points[3 + i] = vxsi_point_from(a, &b[i]);
        }
        return vxsi_strangers_are_apart(points, points + 3);
    }
    if (vxsi_popcount(in_a) == 1) {
        uint32_t i = in_a >> 1;
        uint32_t j = vxsi_lowest_bit(in_b);
        vxs_double3 rays[4] = {
            vxsi_point_from(&a[i], &a[(i + 1) % 3]), vxsi_point_from(&a[i], &a[(i + 2) % 3]),
            vxsi_point_from(&b[(j + 1) % 3], &a[i]), vxsi_point_from(&b[(j + 2) % 3], &a[i])};
        return vxsi_corners_are_apart(rays);
    }
    if (in_a == 7 || in_b == 7) {
        return false;
    }
    uint32_t i = vxsi_lowest_bit(~in_a);
    const vxsi_named_point *hinge = &a[(i + 1) % 3];
    return vxsi_wings_are_apart(vxsi_point_from(hinge, &a[(i + 2) % 3]),
                                vxsi_point_from(hinge, &a[i]),
                                vxsi_point_from(hinge, &b[vxsi_lowest_bit(~in_b)]));
}

/* Whether each of a triangle's heights is above a width. */
VXSI_FN bool vxsi_facet_is_wider(const vxsi_facet *facet, double width)
{
    vxs_double3 a = vxsi_point_from(&facet->corners[0], &facet->corners[1]);
    vxs_double3 b = vxsi_point_from(&facet->corners[0], &facet->corners[2]);
    double longest =
        vxsi_max_double(vxsi_length_squared(vxsi_sub(a, b)),
                        vxsi_max_double(vxsi_length_squared(a), vxsi_length_squared(b)));
    return vxsi_length_squared(vxsi_cross(a, b)) > longest * width * width;
}

#endif
