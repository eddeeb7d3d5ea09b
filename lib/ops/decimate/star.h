/* A vertex's star, and the fan that may take its place: from one of its neighbours, which removes
 * the vertex, or from another position. */
#ifndef VXSI_OPS_DECIMATE_STAR_H
#define VXSI_OPS_DECIMATE_STAR_H

#include "ops/decimate/patch.h"

/* A vertex with more neighbours stays as it is. Removals give none more than the second number,
 * unless several happen at once. */
enum { VXSI_MOST_NEIGHBOURS = 32, VXSI_WANTED_NEIGHBOURS = 24 };

/* Triangle i has the vertex, and then neighbours i and i + 1. */
typedef struct vxsi_vertex_star {
    uint32_t vertex, count;
    vxs_double3 centre;
    uint32_t edges[VXSI_MOST_NEIGHBOURS], neighbours[VXSI_MOST_NEIGHBOURS];
    vxs_double3 points[VXSI_MOST_NEIGHBOURS];
} vxsi_vertex_star;

/* False if it has too many neighbours. */
VXSI_FN bool vxsi_find_star(const vxsi_half_edges *mesh, uint32_t vertex, vxsi_vertex_star *star)
{
    star->vertex = vertex;
    star->count = 0;
    star->centre = vxsi_point_of(mesh, vertex);
    VXSI_FOR_EDGES_FROM (edge, mesh, vertex) {
        if (star->count == VXSI_MOST_NEIGHBOURS) {
            return false;
        }
        star->edges[star->count] = edge;
        star->neighbours[star->count] = vxsi_edge_end(mesh, edge);
        star->points[star->count] = vxsi_point_of(mesh, star->neighbours[star->count]);
        star->count++;
    }
    return true;
}

VXSI_FN uint32_t vxsi_star_after(const vxsi_vertex_star *star, uint32_t i)
{
    return i + 1 == star->count ? 0 : i + 1;
}

VXSI_FN uint32_t vxsi_star_before(const vxsi_vertex_star *star, uint32_t i)
{
    return (i ? i : star->count) - 1;
}

VXSI_FN vxs_double3 vxsi_star_area(const vxsi_vertex_star *star, vxs_double3 apex, uint32_t i)
{
    return vxsi_area_vector(apex, star->points[i], star->points[vxsi_star_after(star, i)]);
}

/* Its triangles are the star's, with another apex, but for the two that then have no area. */
typedef struct vxsi_new_fan {
    uint32_t target; /* the neighbour's number, or VXSI_GONE if the vertex stays */
    uint32_t vertex;
    vxs_double3 apex;
} vxsi_new_fan;

VXSI_FN vxsi_new_fan vxsi_fan_from(const vxsi_vertex_star *star, uint32_t target, vxs_double3 moved)
{
    vxsi_new_fan fan = {target, star->vertex, moved};
    if (target != VXSI_GONE) {
        fan.vertex = star->neighbours[target];
        fan.apex = star->points[target];
    }
    return fan;
}

VXSI_FN bool vxsi_fan_has(const vxsi_vertex_star *star, const vxsi_new_fan *fan, uint32_t i)
{
    return i != fan->target && vxsi_star_after(star, i) != fan->target;
}

VXSI_FN vxsi_corners vxsi_fan_triangle(const vxsi_vertex_star *star, const vxsi_new_fan *fan,
                                       uint32_t i)
{
    uint32_t next = vxsi_star_after(star, i);
    vxsi_corners triangle = {{fan->vertex, star->neighbours[i], star->neighbours[next]},
                             {fan->apex, star->points[i], star->points[next]}};
    return triangle;
}

/* Whether the fan's edge to a neighbour is one that the mesh lacks so far. */
VXSI_FN bool vxsi_fan_adds_edge(const vxsi_vertex_star *star, const vxsi_new_fan *fan, uint32_t i)
{
    return fan->target != VXSI_GONE && vxsi_fan_has(star, fan, i) &&
           vxsi_fan_has(star, fan, vxsi_star_before(star, i));
}

/* The wall of such an edge halves the angle between its triangles. */
VXSI_FN uint32_t vxsi_new_way(const vxsi_vertex_star *star, const vxsi_new_fan *fan, uint32_t i)
{
    vxs_double3 before = vxsi_star_area(star, fan->apex, vxsi_star_before(star, i));
    vxs_double3 after = vxsi_star_area(star, fan->apex, i);
    return vxsi_way_along(vxsi_normalized(
        vxsi_add_scaled(vxsi_scale(before, vxsi_length(after)), vxsi_length(before), after)));
}

/* The ways of the edges of one of the fan's triangles, given those of the mesh. */
VXSI_FN void vxsi_fan_ways(const vxsi_vertex_star *star, const vxsi_new_fan *fan, uint32_t i,
                           const uint32_t *mesh_ways, uint32_t ways[3])
{
    uint32_t before = vxsi_star_before(star, i), after = vxsi_star_after(star, i);
    bool stays = fan->target == VXSI_GONE;
    ways[0] = stays                   ? mesh_ways[star->edges[i]]
              : before == fan->target ? mesh_ways[vxsi_next_edge(star->edges[before])]
                                      : vxsi_new_way(star, fan, i);
    ways[1] = mesh_ways[vxsi_next_edge(star->edges[i])];
    ways[2] = stays ? mesh_ways[vxsi_previous_edge(star->edges[i])]
              : vxsi_star_after(star, after) == fan->target
                  ? mesh_ways[vxsi_next_edge(star->edges[after])]
                  : vxsi_new_way(star, fan, after);
}

/* The neighbour's number, or VXSI_GONE. */
VXSI_FN uint32_t vxsi_find_neighbour(const vxsi_vertex_star *star, uint32_t vertex)
{
    for (uint32_t i = 0; i < star->count; i++) {
        if (star->neighbours[i] == vertex) {
            return i;
        }
    }
    return VXSI_GONE;
}

VXSI_FN bool vxsi_fan_joins(const vxsi_vertex_star *star, const vxsi_new_fan *fan, uint32_t vertex)
{
    uint32_t i = vxsi_find_neighbour(star, vertex);
    return i != VXSI_GONE && vxsi_fan_adds_edge(star, fan, i);
}

/* The link condition, under which a removal keeps the topology. */
VXSI_FN bool vxsi_fan_is_manifold(const vxsi_half_edges *mesh, const vxsi_vertex_star *star,
                                  const vxsi_new_fan *fan)
{
    uint32_t count = 0;
    VXSI_FOR_EDGES_FROM (edge, mesh, fan->vertex) {
        if (vxsi_fan_joins(star, fan, vxsi_edge_end(mesh, edge))) {
            return false;
        }
        count++;
    }
    return count + star->count > 6 &&
           (star->count <= 4 || count + star->count - 4 <= VXSI_WANTED_NEIGHBOURS);
}

/* A direction from which the whole star is seen from the front, and at most the least cosine there.
 * If the mean normal is a poor one, it walks towards the centre of the smallest cone of normals. */
VXSI_FN double vxsi_star_direction(const vxsi_vertex_star *star, vxs_double3 *direction)
{
    enum { MOST_STEPS = 6 };
    const double good = 0.7;
    vxs_double3 sum = {0, 0, 0};
    for (uint32_t i = 0; i < star->count; i++) {
        sum = vxsi_add(sum, vxsi_star_area(star, star->centre, i));
    }
    *direction = vxsi_normalized(sum);
    bool is_good = true;
    for (uint32_t i = 0; i < star->count; i++) {
        vxs_double3 area = vxsi_star_area(star, star->centre, i);
        double seen = vxsi_dot(area, *direction);
        is_good &= seen * fabs(seen) > good * good * vxsi_length_squared(area);
    }
    if (is_good) {
        return good;
    }
    vxs_double3 normals[VXSI_MOST_NEIGHBOURS], centre = {0, 0, 0};
    for (uint32_t i = 0; i < star->count; i++) {
        normals[i] = vxsi_normalized(vxsi_star_area(star, star->centre, i));
        centre = vxsi_add_scaled(centre, 1.0 / star->count, normals[i]);
    }
    for (int step = 0;; step++) {
        *direction = vxsi_normalized(centre);
        uint32_t worst = 0;
        double least = 1;
        for (uint32_t i = 0; i < star->count; i++) {
            double cosine = vxsi_dot(normals[i], *direction);
            worst = cosine < least ? i : worst;
            least = cosine < least ? cosine : least;
        }
        if (step == MOST_STEPS || !(least < good * vxsi_length(centre))) {
            return vxsi_length(centre) > 0 ? least : 0;
        }
        vxs_double3 towards = vxsi_sub(normals[worst], centre);
        centre = vxsi_add_scaled(centre, -vxsi_dot(centre, towards) / vxsi_length_squared(towards),
                                 towards);
    }
}

/* Whether each of the fan's triangles faces that way, and is wider than the width. */
VXSI_FN bool vxsi_fan_is_sound(const vxsi_vertex_star *star, const vxsi_new_fan *fan,
                               vxs_double3 direction, double least_cosine, double width)
{
    for (uint32_t i = 0; i < star->count; i++) {
        if (!vxsi_fan_has(star, fan, i)) {
            continue;
        }
        vxs_double3 a = vxsi_sub(star->points[i], fan->apex);
        vxs_double3 b = vxsi_sub(star->points[vxsi_star_after(star, i)], fan->apex);
        vxs_double3 area = vxsi_cross(a, b);
        double seen = vxsi_dot(area, direction), squared = vxsi_length_squared(area);
        double longest =
            vxsi_max_double(vxsi_max_double(vxsi_length_squared(a), vxsi_length_squared(b)),
                            vxsi_length_squared(vxsi_sub(a, b)));
        if (!(seen > 0 && seen * seen > least_cosine * least_cosine * squared &&
              squared > width * width * longest)) {
            return false;
        }
    }
    return true;
}

/* How far a sound removal moves the surface along the direction. The most is at the vertex, or
 * where a new edge passes over an old one, and is a tetrahedron's volume over its shadow. */
VXSI_FN double vxsi_removal_depth(const vxsi_vertex_star *star, uint32_t target,
                                  vxs_double3 direction)
{
    vxs_double3 apex = vxsi_sub(star->points[target], star->centre);
    vxs_double3 left = vxsi_cross(direction, apex);
    double depth = 0;
    uint32_t first = vxsi_star_after(star, target), last = vxsi_star_before(star, target);
    bool was_left = true;
    for (uint32_t i = vxsi_star_after(star, first); i != target; i = vxsi_star_after(star, i)) {
        vxs_double3 end = vxsi_sub(star->points[i], star->centre);
        vxs_double3 normal = vxsi_cross(apex, end),
                    across = vxsi_cross(direction, vxsi_sub(end, apex));
        bool is_left = i != last && vxsi_dot(left, end) > 0;
        if (was_left && !is_left) {
            vxs_double3 area =
                vxsi_star_area(star, star->points[target], vxsi_star_before(star, i));
            depth = vxsi_max_double(depth, fabs(vxsi_dot(area, apex) / vxsi_dot(area, direction)));
        }
        was_left = is_left;
        uint32_t stop = is_left ? i : target;
        for (uint32_t k = is_left ? first : vxsi_star_after(star, i); k != stop;
             k = vxsi_star_after(star, k)) {
            vxs_double3 spoke = vxsi_sub(star->points[k], star->centre);
            depth = vxsi_max_double(depth, fabs(vxsi_dot(normal, spoke) / vxsi_dot(across, spoke)));
        }
    }
    return depth;
}

#endif
