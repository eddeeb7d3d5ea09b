/* A facet clipped to one row of one layer, and the volume between it and a plane of constant x. */
#ifndef VXSI_OPS_LAYERS_POLYGON_H
#define VXSI_OPS_LAYERS_POLYGON_H

#include "kernel/math.h"

/* Clipping a triangle twice leaves at most seven corners, but rounding may add more. */
enum { VXSI_POLYGON_CORNERS = 12 };

typedef struct vxsi_polygon {
    vxsi_quad corners[VXSI_POLYGON_CORNERS]; /* x, y, z and 0 */
    uint32_t count;
} vxsi_polygon;

VXSI_FN vxsi_quad vxsi_edge_at(vxsi_quad a, vxsi_quad b, int axis, float level)
{
    float share = (level - a.at[axis]) / (b.at[axis] - a.at[axis]);
    VXSI_SIMD
    for (int i = 0; i < 4; i++) {
        a.at[i] += share * (b.at[i] - a.at[i]);
    }
    return a;
}

/* What lies between low and low + 1 along an axis. Each edge gives at most two corners. */
VXSI_FN void vxsi_clip_to_slab(const vxsi_polygon *whole, int axis, float low, vxsi_polygon *part)
{
    float high = low + 1;
    uint32_t count = 0;
    vxsi_quad a = whole->corners[whole->count - 1];
    float from = vxsi_min(vxsi_max(a.at[axis], low), high);
    for (uint32_t i = 0; i < whole->count; i++) {
        vxsi_quad b = whole->corners[i];
        float to = vxsi_min(vxsi_max(b.at[axis], low), high);
        bool enters = from != a.at[axis], ends_inside = to == b.at[axis];
        if (enters && from != to) {
            part->corners[count++] = vxsi_edge_at(a, b, axis, from);
        }
        if (ends_inside || from != to) {
            part->corners[count++] = ends_inside ? b : vxsi_edge_at(a, b, axis, to);
        }
        a = b;
        from = to;
    }
    part->count = count;
}

typedef struct vxsi_float_span {
    float least, most;
} vxsi_float_span;

VXSI_FN vxsi_float_span vxsi_polygon_span(const vxsi_polygon *polygon, int axis)
{
    vxsi_float_span span = {INFINITY, -INFINITY};
    for (uint32_t i = 0; i < polygon->count; i++) {
        span.least = vxsi_min(span.least, polygon->corners[i].at[axis]);
        span.most = vxsi_max(span.most, polygon->corners[i].at[axis]);
    }
    return span;
}

/* Of triangle i of the polygon's fan, seen along x. It is positive where a row enters the solid. */
VXSI_FN float vxsi_fan_area(const vxsi_polygon *polygon, uint32_t i)
{
    const float *a = polygon->corners[0].at, *b = polygon->corners[i - 1].at;
    const float *c = polygon->corners[i].at;
    return 0.5F * ((b[1] - a[1]) * (c[2] - a[2]) - (b[2] - a[2]) * (c[1] - a[1]));
}

/* The mean of max(t, 0) over a triangle on which t is linear, given t at its corners. */
VXSI_FN float vxsi_mean_positive_part(float a, float b, float c)
{
    float most = vxsi_max(vxsi_max(a, b), c), least = vxsi_min(vxsi_min(a, b), c);
    float middle = vxsi_max(vxsi_min(a, b), vxsi_min(vxsi_max(a, b), c));
    /* The corner that is alone on its side of 0 cuts off a tetrahedron. */
    float tip = middle > 0 ? vxsi_max(-least, 0) : vxsi_max(most, 0);
    float sides = (middle > 0 ? middle - least : most - middle) * (most - least);
    float tetrahedron = tip * tip * tip / vxsi_max(sides, 1e-30F);
    return ((middle > 0 ? a + b + c : 0) + tetrahedron) * (1.0F / 3);
}

/* The signed volume that the polygon sweeps on its way along +x to a plane. */
VXSI_FN float vxsi_swept_volume(const vxsi_polygon *polygon, float plane)
{
    float volume = 0;
    for (uint32_t i = 2; i < polygon->count; i++) {
        volume += vxsi_fan_area(polygon, i) *
                  vxsi_mean_positive_part(plane - polygon->corners[0].at[0],
                                          plane - polygon->corners[i - 1].at[0],
                                          plane - polygon->corners[i].at[0]);
    }
    return volume;
}

/* The same for a plane that is past all of it, and its whole area. */
VXSI_FN float vxsi_fully_swept_volume(const vxsi_polygon *polygon, float plane, float *area)
{
    float volume = 0, sum = 0, first = 3 * plane - polygon->corners[0].at[0];
    for (uint32_t i = 2; i < polygon->count; i++) {
        float part = vxsi_fan_area(polygon, i);
        volume += part * (first - polygon->corners[i - 1].at[0] - polygon->corners[i].at[0]);
        sum += part;
    }
    *area = sum;
    return volume * (1.0F / 3);
}

#endif
