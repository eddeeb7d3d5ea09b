/* Keeping the colours that a mesh shows. Colours are linear over each triangle, so a removal
 * changes them most at the vertex that goes, or where a new edge crosses an old one. Each removal
 * is held to the limit on its own. Unlike the distance, the sum of their changes has no proven
 * bound. */
#ifndef VXSI_OPS_DECIMATE_TINTS_H
#define VXSI_OPS_DECIMATE_TINTS_H

#include "ops/decimate/star.h"

typedef struct vxsi_tints {
    const vxsi_quad
        *levels; /* sRGB and alpha at the first mesh's vertices; NULL if there are none */
    const uint32_t *sources;
    double limit;
} vxsi_tints;

VXSI_FN vxsi_quad vxsi_tint_of(const vxsi_tints *tints, uint32_t vertex)
{
    return vxsi_quad_load(&tints->levels[tints->sources[vertex]]);
}

VXSI_FN vxsi_quad vxsi_mix_tints(vxsi_quad a, vxsi_quad b, double share)
{
    VXSI_UNROLL
    for (int c = 0; c < 4; c++) {
        a.at[c] += (float)share * (b.at[c] - a.at[c]);
    }
    return a;
}

VXSI_FN bool vxsi_tints_agree(const vxsi_tints *tints, vxsi_quad a, vxsi_quad b)
{
    float most = 0;
    VXSI_UNROLL
    for (int c = 0; c < 4; c++) {
        most = vxsi_max(fabsf(a.at[c] - b.at[c]), most);
    }
    return (double)most <= tints->limit;
}

/* Whether the star has about one colour, so that its vertex may also move. */
VXSI_FN bool vxsi_star_is_plain(const vxsi_tints *tints, const vxsi_vertex_star *star)
{
    bool is_plain = true;
    for (uint32_t i = 0; tints->levels && is_plain && i < star->count; i++) {
        is_plain = vxsi_tints_agree(tints, vxsi_tint_of(tints, star->vertex),
                                    vxsi_tint_of(tints, star->neighbours[i]));
    }
    return is_plain;
}

/* Twice the area of the triangle of the centre and two neighbours, as seen along a direction. */
VXSI_FN double vxsi_wedge(const vxsi_vertex_star *star, vxs_double3 direction, uint32_t a,
                          uint32_t b)
{
    return vxsi_dot(direction, vxsi_cross(vxsi_sub(star->points[a], star->centre),
                                          vxsi_sub(star->points[b], star->centre)));
}

/* For the new edge from the target to another neighbour. */
VXSI_FN bool vxsi_edge_keeps_tints(const vxsi_tints *tints, const vxsi_vertex_star *star,
                                   vxs_double3 direction, uint32_t target, uint32_t end)
{
    double whole = vxsi_wedge(star, direction, target, end);
    bool keeps = true;
    for (uint32_t i = 0; keeps && i < star->count; i++) {
        double before = vxsi_wedge(star, direction, target, i),
               after = vxsi_wedge(star, direction, i, end);
        if (before * after > 0 && whole * before >= 0) {
            vxsi_quad old = vxsi_mix_tints(vxsi_tint_of(tints, star->vertex),
                                           vxsi_tint_of(tints, star->neighbours[i]),
                                           vxsi_min_double(whole / (before + after), 1));
            keeps = vxsi_tints_agree(tints, old,
                                     vxsi_mix_tints(vxsi_tint_of(tints, star->neighbours[target]),
                                                    vxsi_tint_of(tints, star->neighbours[end]),
                                                    before / (before + after)));
        }
    }
    return keeps;
}

/* For new triangle i, if the centre lies in it. */
VXSI_FN bool vxsi_triangle_keeps_tint(const vxsi_tints *tints, const vxsi_vertex_star *star,
                                      vxs_double3 direction, uint32_t target, uint32_t i)
{
    uint32_t next = vxsi_star_after(star, i);
    double own = vxsi_wedge(star, direction, next, target),
           others = vxsi_wedge(star, direction, target, i);
    if (own < 0 || others < 0 || own + others == 0) {
        return true;
    }
    vxsi_quad rim =
        vxsi_mix_tints(vxsi_tint_of(tints, star->neighbours[i]),
                       vxsi_tint_of(tints, star->neighbours[next]), others / (own + others));
    double share = (own + others) / (own + others + vxsi_wedge(star, direction, i, next));
    return vxsi_tints_agree(
        tints, vxsi_tint_of(tints, star->vertex),
        vxsi_mix_tints(vxsi_tint_of(tints, star->neighbours[target]), rim, share));
}

VXSI_FN bool vxsi_removal_keeps_tints(const vxsi_tints *tints, const vxsi_vertex_star *star,
                                      const vxsi_new_fan *fan, vxs_double3 direction)
{
    if (vxsi_star_is_plain(tints, star)) {
        return true;
    }
    bool keeps = true;
    for (uint32_t i = 0; keeps && i < star->count; i++) {
        keeps = (!vxsi_fan_has(star, fan, i) ||
                 vxsi_triangle_keeps_tint(tints, star, direction, fan->target, i)) &&
                (!vxsi_fan_adds_edge(star, fan, i) ||
                 vxsi_edge_keeps_tints(tints, star, direction, fan->target, i));
    }
    return keeps;
}

#endif
