/* Whether a change to a star would make the mesh cross itself.
 *
 * The star and the new fan are height fields along one direction, over the same polygon, and sweep
 * the space between them. Along any line, the sheets of a closed mesh face forward and backward in
 * turn, so if anything is in that space, a backward triangle is. */
#ifndef VXSI_OPS_DECIMATE_OBSTACLES_H
#define VXSI_OPS_DECIMATE_OBSTACLES_H

#include "ops/decimate/octree.h"

/* A point of an obstacle, as seen from a new triangle. Those that they share are exact. */
typedef struct vxsi_sighted_point {
    double within[3]; /* barycentric coordinates, times the triangle's area as it is seen */
    double height;    /* times its true area */
    double apart;     /* 0 at a shared corner, and 1 at any other */
} vxsi_sighted_point;

VXSI_FN vxsi_sighted_point vxsi_cut_at_side(const vxsi_sighted_point *in,
                                            const vxsi_sighted_point *out, int side)
{
    double fraction = in->within[side] / (in->within[side] - out->within[side]);
    vxsi_sighted_point point;
    VXSI_UNROLL
    for (int i = 0; i < 3; i++) {
        point.within[i] =
            i == side ? 0 : in->within[i] + fraction * (out->within[i] - in->within[i]);
    }
    point.height = in->height + fraction * (out->height - in->height);
    point.apart = in->apart + fraction * (out->apart - in->apart);
    return point;
}

enum { VXSI_MOST_CLIPPED_POINTS = 9 };

/* Sutherland and Hodgman's clipping, to the prism over the new triangle. */
VXSI_FN uint32_t vxsi_clip_to_prism(vxsi_sighted_point points[VXSI_MOST_CLIPPED_POINTS])
{
    uint32_t count = 3;
    for (int side = 0; side < 3; side++) {
        vxsi_sighted_point kept[VXSI_MOST_CLIPPED_POINTS];
        uint32_t kept_count = 0;
        for (uint32_t i = 0; i < count && kept_count + 2 <= VXSI_MOST_CLIPPED_POINTS; i++) {
            const vxsi_sighted_point *here = &points[i],
                                     *next = &points[i + 1 == count ? 0 : i + 1];
            if (here->within[side] >= 0) {
                kept[kept_count++] = *here;
            }
            if (here->within[side] > 0 && next->within[side] < 0) {
                kept[kept_count++] = vxsi_cut_at_side(here, next, side);
            } else if (here->within[side] < 0 && next->within[side] > 0) {
                kept[kept_count++] = vxsi_cut_at_side(next, here, side);
            }
        }
        for (count = 0; count < kept_count; count++) {
            points[count] = kept[count];
        }
    }
    return count;
}

/* Whether a point over the star's polygon is on that side of the star. */
VXSI_FN bool vxsi_is_beyond_star(const vxsi_vertex_star *star, vxs_double3 direction,
                                 vxs_double3 point, double side)
{
    vxs_double3 offset = vxsi_sub(point, star->centre), across = vxsi_cross(offset, direction);
    for (uint32_t i = 0; i < star->count; i++) {
        if (vxsi_dot(across, vxsi_sub(star->points[i], star->centre)) >= 0 &&
            vxsi_dot(across, vxsi_sub(star->points[vxsi_star_after(star, i)], star->centre)) <= 0) {
            return side * vxsi_dot(vxsi_star_area(star, star->centre, i), offset) > 0;
        }
    }
    return false;
}

/* Whether an obstacle, which does not cross the star, comes within the gap of a new triangle, or
 * lies between the two. */
VXSI_FN bool vxsi_obstructs(const vxsi_corners *obstacle, const vxsi_corners *triangle,
                            const vxsi_vertex_star *star, vxs_double3 direction, double gap)
{
    const vxs_double3 *corners = triangle->points;
    vxsi_sighted_point points[VXSI_MOST_CLIPPED_POINTS];
    vxs_double3 area = vxsi_corners_area(triangle);
    double seen = vxsi_dot(area, direction);
    uint32_t shared[3], shared_count = 0;
    VXSI_UNROLL
    for (int i = 0; i < 3; i++) {
        uint32_t vertex = obstacle->vertices[i];
        shared[i] = (uint32_t)(vertex == triangle->vertices[0]) |
                    (uint32_t)(vertex == triangle->vertices[1]) << 1 |
                    (uint32_t)(vertex == triangle->vertices[2]) << 2;
        shared_count += shared[i] != 0;
    }
    if (shared_count == 3) {
        return true;
    }
    VXSI_UNROLL
    for (int side = 0; side < 3; side++) {
        vxs_double3 from = corners[(side + 1) % 3];
        vxs_double3 inward = vxsi_cross(direction, vxsi_sub(corners[(side + 2) % 3], from));
        bool reaches = false;
        VXSI_UNROLL
        for (int i = 0; i < 3; i++) {
            points[i].within[side] = shared[i]
                                         ? (shared[i] >> side & 1) * seen
                                         : vxsi_dot(inward, vxsi_sub(obstacle->points[i], from));
            reaches |= shared[i] ? points[i].within[side] > 0 : points[i].within[side] >= 0;
        }
        if (!reaches) {
            return false;
        }
    }
    VXSI_UNROLL
    for (int i = 0; i < 3; i++) {
        points[i].height =
            shared[i] ? 0 : vxsi_dot(area, vxsi_sub(obstacle->points[i], corners[0]));
        points[i].apart = !shared[i];
    }
    uint32_t count = vxsi_clip_to_prism(points), furthest = 0;
    for (uint32_t i = 1; i < count; i++) {
        furthest = points[i].apart > points[furthest].apart ? i : furthest;
    }
    if (!count || points[furthest].apart == 0) {
        return false;
    }
    double side = points[furthest].height > 0 ? 1 : -1, least = gap * vxsi_length(area);
    for (uint32_t i = 0; i < count; i++) {
        if (side * points[i].height < least * points[i].apart) {
            return true;
        }
    }
    const vxsi_sighted_point *point = &points[furthest];
    vxs_double3 offset = vxsi_scale(direction, point->height);
    offset = vxsi_add_scaled(offset, point->within[1], vxsi_sub(corners[1], corners[0]));
    offset = vxsi_add_scaled(offset, point->within[2], vxsi_sub(corners[2], corners[0]));
    return !vxsi_is_beyond_star(star, direction, vxsi_add_scaled(corners[0], 1 / seen, offset),
                                side);
}

#endif
