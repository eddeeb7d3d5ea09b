/* A closed, manifold mesh as half-edges. Triangle t has those numbered 4 t to 4 t + 2, each of
 * which leaves one of its corners. */
#ifndef VXSI_OPS_DECIMATE_HALF_EDGES_H
#define VXSI_OPS_DECIMATE_HALF_EDGES_H

#include "base/vector.h"
#include "kernel/math.h"

#define VXSI_GONE UINT32_MAX

typedef struct vxsi_half_edge {
    uint32_t vertex; /* that it leaves; a triangle's first is VXSI_GONE once the triangle is */
    uint32_t twin;
} vxsi_half_edge;

/* The vertex of a triangle's fourth side is its error: a float's bits, which bound its distance
 * from the first mesh. A point's fourth float is the greatest error of the triangles around it. */
enum { VXSI_ERROR_SLOT = 3 };

typedef struct vxsi_half_edges {
    vxsi_half_edge *sides;
    uint32_t *edges; /* one that leaves each vertex, or VXSI_GONE */
    vxsi_quad *points;
} vxsi_half_edges;

VXSI_FN uint32_t vxsi_next_edge(uint32_t edge)
{
    return edge % 4 == 2 ? edge - 2 : edge + 1;
}

VXSI_FN uint32_t vxsi_previous_edge(uint32_t edge)
{
    return edge % 4 == 0 ? edge + 2 : edge - 1;
}

VXSI_FN uint32_t vxsi_edge_end(const vxsi_half_edges *mesh, uint32_t edge)
{
    return mesh->sides[vxsi_next_edge(edge)].vertex;
}

/* The next that leaves the same vertex, anticlockwise from outside. */
VXSI_FN uint32_t vxsi_turn_edge(const vxsi_half_edges *mesh, uint32_t edge)
{
    return mesh->sides[vxsi_previous_edge(edge)].twin;
}

/* NOLINTBEGIN(bugprone-macro-parentheses): edge is declared here */
#define VXSI_FOR_EDGES_FROM(edge, mesh, vertex)                                                    \
    for (uint32_t edge##_first = (mesh)->edges[vertex], edge = edge##_first; edge != VXSI_GONE;    \
         edge = vxsi_turn_edge(mesh, edge), edge = edge == edge##_first ? VXSI_GONE : edge)
/* NOLINTEND(bugprone-macro-parentheses) */

VXSI_FN vxs_double3 vxsi_quad_point(vxsi_quad quad)
{
    return vxs_double3_of((double)quad.at[0], (double)quad.at[1], (double)quad.at[2]);
}

VXSI_FN vxs_double3 vxsi_point_of(const vxsi_half_edges *mesh, uint32_t vertex)
{
    return vxsi_quad_point(vxsi_quad_load(&mesh->points[vertex]));
}

/* One triangle, of the mesh or of a proposal. */
typedef struct vxsi_corners {
    uint32_t vertices[3];
    vxs_double3 points[3];
} vxsi_corners;

VXSI_FN vxs_double3 vxsi_corners_area(const vxsi_corners *triangle)
{
    return vxsi_area_vector(triangle->points[0], triangle->points[1], triangle->points[2]);
}

VXSI_FN vxsi_corners vxsi_corners_of(const vxsi_half_edges *mesh, uint32_t triangle)
{
    vxsi_corners found;
    VXSI_UNROLL
    for (uint32_t i = 0; i < 3; i++) {
        found.vertices[i] = mesh->sides[4 * triangle + i].vertex;
        found.points[i] = vxsi_point_of(mesh, found.vertices[i]);
    }
    return found;
}

#endif
