/* The proof that a triangle is close to a reference mesh, whose vertices its corners once were.
 *
 * Each edge has a path on the reference between the places of its ends: the reference's own edge,
 * or else its cut by a plane, the edge's wall. A triangle's three paths enclose its patch. The
 * patches of all triangles add up to the reference, since each path borders two.
 *
 * Suppose that each corner is within a distance of its place, each path within that distance of its
 * edge, and the patch's vertices within it of the triangle. Those three are convex, so the patch
 * then maps onto the whole triangle, with no point moving further. That bounds the Hausdorff
 * distance both ways, and holds however close another sheet may be. */
#ifndef VXSI_OPS_DECIMATE_PATCH_H
#define VXSI_OPS_DECIMATE_PATCH_H

#include "ops/decimate/half_edges.h"

#include <string.h>

enum { VXSI_MOST_PATCH_VERTICES = 96, VXSI_PATCH_SLOTS = 256, VXSI_MOST_PATH_CROSSINGS = 512 };

/* An edge's way is the reference's half-edge, or else this flag and a direction in its wall. */
#define VXSI_WALLED 0x80000000U

VXSI_FN uint32_t vxsi_way_along(vxs_double3 unit)
{
    return VXSI_WALLED | (uint32_t)(unit.x * 511 + 512.5) << 20 |
           (uint32_t)(unit.y * 511 + 512.5) << 10 | (uint32_t)(unit.z * 511 + 512.5);
}

/* Both triangles of an edge must find the same sides, so a wall runs from the lower vertex. */
typedef struct vxsi_wall {
    vxs_double3 base, normal; /* 0 for an edge of the reference */
    bool is_reversed;         /* the triangle is on the side that is not positive */
} vxsi_wall;

VXSI_FN vxsi_wall vxsi_wall_of(const vxsi_half_edges *reference, uint32_t from, uint32_t to,
                               uint32_t way)
{
    vxsi_wall wall = {{0, 0, 0}, {0, 0, 0}, true};
    if (way & VXSI_WALLED) {
        vxs_double3 up = vxs_double3_of((int)(way >> 20 & 1023) - 512,
                                        (int)(way >> 10 & 1023) - 512, (int)(way & 1023) - 512);
        wall.is_reversed = from > to;
        wall.base = vxsi_point_of(reference, from < to ? from : to);
        wall.normal =
            vxsi_cross(up, vxsi_sub(vxsi_point_of(reference, from < to ? to : from), wall.base));
    }
    return wall;
}

VXSI_FN double vxsi_wall_side(const vxsi_wall *wall, vxs_double3 point)
{
    return vxsi_dot(wall->normal, vxsi_sub(point, wall->base));
}

/* How a patch pulls on its triangle's first corner: the unit normal, a weight and a moment. */
enum { VXSI_PULL_FLOATS = 5 };

typedef enum vxsi_verdict { VXSI_WITHIN, VXSI_BEYOND, VXSI_TOO_LARGE } vxsi_verdict;

/* What is known of some triangles' patches. */
typedef struct vxsi_findings {
    double tolerance;
    double error;     /* the greatest so far, with the reference's own */
    uint32_t watched; /* a vertex of the reference */
    uint32_t holders; /* the patches that have it */
    bool fits;        /* whether to find the pull */
    float pull[VXSI_PULL_FLOATS];
} vxsi_findings;

/* One triangle's search. */
typedef struct vxsi_patch_search {
    const vxsi_half_edges *reference;
    const vxsi_corners *triangle;
    vxsi_findings *findings;
    vxsi_wall walls[3];
    vxs_double3 normal;       /* of unit length */
    vxs_double3 gradients[2]; /* of the first two barycentric coordinates */
    double weights, moments;  /* of the pull */
    /* Hashes of the edges that the paths cross, less those that leave the vertices found. At 0, the
     * vertices are just those that the paths enclose. */
    uint64_t balance;
    uint32_t count;
    uint32_t vertices[VXSI_MOST_PATCH_VERTICES];
    uint8_t slots[VXSI_PATCH_SLOTS]; /* a hash table of their places, plus 1 */
} vxsi_patch_search;

VXSI_FN uint64_t vxsi_signed_edge_hash(uint32_t from, uint32_t to)
{
    return from < to ? vxsi_hash64((uint64_t)from << 32 | to)
                     : 0 - vxsi_hash64((uint64_t)to << 32 | from);
}

VXSI_FN double vxsi_segment_distance(vxs_double3 point, vxs_double3 from, vxs_double3 to)
{
    vxs_double3 along = vxsi_sub(to, from), offset = vxsi_sub(point, from);
    double fraction = vxsi_dot(offset, along) / vxsi_length_squared(along);
    fraction = vxsi_min_double(vxsi_max_double(fraction, 0), 1);
    return vxsi_length(vxsi_add_scaled(offset, -fraction, along));
}

VXSI_FN bool vxsi_note_distance(vxsi_patch_search *search, vxs_double3 point, double distance,
                                float own_error)
{
    vxsi_findings *findings = search->findings;
    if (findings->fits) {
        vxs_double3 offset = vxsi_sub(point, search->triangle->points[2]);
        double weight =
            vxsi_min_double(vxsi_max_double(vxsi_dot(search->gradients[0], offset), 0), 1);
        search->weights += weight * weight;
        search->moments += weight * vxsi_dot(search->normal, offset);
    }
    findings->error = vxsi_max_double(findings->error, distance + (double)own_error);
    return distance + (double)own_error <= findings->tolerance;
}

VXSI_FN double vxsi_patch_distance(const vxsi_patch_search *search, vxs_double3 point)
{
    const vxs_double3 *points = search->triangle->points;
    vxs_double3 offset = vxsi_sub(point, points[2]);
    double first = vxsi_dot(search->gradients[0], offset);
    double second = vxsi_dot(search->gradients[1], offset);
    if (first >= 0 && second >= 0 && first + second <= 1) {
        return fabs(vxsi_dot(search->normal, offset));
    }
    return vxsi_min_double(vxsi_min_double(vxsi_segment_distance(point, points[0], points[1]),
                                           vxsi_segment_distance(point, points[1], points[2])),
                           vxsi_segment_distance(point, points[2], points[0]));
}

/* Takes a vertex into the patch if it is within the walls, and says whether it is. One too many
 * is only counted. */
VXSI_FN bool vxsi_take_vertex(vxsi_patch_search *search, uint32_t vertex)
{
    uint32_t slot = vertex * 0x9e3779b1U >> 24;
    for (; search->slots[slot]; slot = (slot + 1) % VXSI_PATCH_SLOTS) {
        if (search->vertices[search->slots[slot] - 1] == vertex) {
            return true;
        }
    }
    const uint32_t *corners = search->triangle->vertices;
    if (vertex == corners[0] || vertex == corners[1] || vertex == corners[2]) {
        return false;
    }
    vxs_double3 point = vxsi_point_of(search->reference, vertex);
    VXSI_UNROLL
    for (int i = 0; i < 3; i++) {
        if ((vxsi_wall_side(&search->walls[i], point) > 0) == search->walls[i].is_reversed) {
            return false;
        }
    }
    if (search->count < VXSI_MOST_PATCH_VERTICES) {
        search->vertices[search->count] = vertex;
        search->slots[slot] = (uint8_t)(search->count + 1);
    }
    search->count++;
    return true;
}

VXSI_FN void vxsi_note_crossing(vxsi_patch_search *search, uint32_t inner, uint32_t outer)
{
    search->balance += vxsi_signed_edge_hash(inner, outer);
    vxsi_take_vertex(search, inner);
}

/* Where a path leaves one place and reaches the other: at each, the half-edge that leaves it in the
 * path's first or last triangle. */
typedef struct vxsi_path_ends {
    uint32_t start, end;
} vxsi_path_ends;

/* The half-edge from a vertex whose triangle the wall leaves it through, or VXSI_GONE. */
VXSI_FN uint32_t vxsi_path_start(const vxsi_half_edges *reference, const vxsi_wall *wall,
                                 uint32_t vertex)
{
    uint32_t first = reference->edges[vertex], edge = first;
    bool was_left =
        vxsi_wall_side(wall, vxsi_point_of(reference, vxsi_edge_end(reference, edge))) > 0;
    do {
        uint32_t beyond = reference->sides[vxsi_previous_edge(edge)].vertex;
        bool is_left = vxsi_wall_side(wall, vxsi_point_of(reference, beyond)) > 0;
        if (is_left && !was_left) {
            return edge;
        }
        was_left = is_left;
        edge = vxsi_turn_edge(reference, edge);
    } while (edge != first);
    return VXSI_GONE;
}

/* An end of the reference's edge that a path crosses. */
typedef struct vxsi_bank {
    uint32_t vertex;
    vxsi_quad point;
    double side;
} vxsi_bank;

VXSI_FN vxsi_bank vxsi_bank_of(const vxsi_half_edges *reference, const vxsi_wall *wall,
                               uint32_t vertex)
{
    vxsi_bank bank = {vertex, vxsi_quad_load(&reference->points[vertex]), 0};
    bank.side = vxsi_wall_side(wall, vxsi_quad_point(bank.point));
    return bank;
}

/* Follows the wall of the edge from one corner to the next. */
VXSI_FN vxsi_verdict vxsi_follow_path(vxsi_patch_search *search, int corner, vxsi_path_ends *ends)
{
    const vxsi_half_edges *reference = search->reference;
    const vxsi_corners *triangle = search->triangle;
    const vxsi_wall wall = search->walls[corner];
    uint32_t from = triangle->vertices[corner], to = triangle->vertices[(corner + 1) % 3];
    uint32_t low = from < to ? from : to, high = from < to ? to : from;
    uint32_t first = vxsi_path_start(reference, &wall, low);
    if (first == VXSI_GONE) {
        return VXSI_BEYOND;
    }
    uint32_t edge = vxsi_next_edge(first); /* from the right bank to the left */
    vxsi_bank right = vxsi_bank_of(reference, &wall, reference->sides[edge].vertex);
    vxsi_bank left = vxsi_bank_of(reference, &wall, vxsi_edge_end(reference, edge));
    for (uint32_t count = 0; count < VXSI_MOST_PATH_CROSSINGS; count++) {
        vxs_double3 point = vxsi_quad_point(right.point);
        point = vxsi_add_scaled(point, right.side / (right.side - left.side),
                                vxsi_sub(vxsi_quad_point(left.point), point));
        double distance = vxsi_segment_distance(point, triangle->points[corner],
                                                triangle->points[(corner + 1) % 3]);
        if (!vxsi_note_distance(search, point, distance,
                                vxsi_min(right.point.at[3], left.point.at[3]))) {
            return VXSI_BEYOND;
        }
        vxsi_note_crossing(search, wall.is_reversed ? right.vertex : left.vertex,
                           wall.is_reversed ? left.vertex : right.vertex);
        uint32_t twin = reference->sides[edge].twin, last = vxsi_previous_edge(twin);
        uint32_t apex = reference->sides[last].vertex;
        if (apex == high || apex == low) {
            ends->start = wall.is_reversed ? last : first;
            ends->end = wall.is_reversed ? first : last;
            return apex == high ? VXSI_WITHIN : VXSI_BEYOND;
        }
        vxsi_bank next = vxsi_bank_of(reference, &wall, apex);
        if (next.side > 0) {
            left = next;
            edge = vxsi_next_edge(twin);
        } else {
            right = next;
            edge = last;
        }
    }
    return VXSI_TOO_LARGE;
}

/* Adds the neighbours of the vertices found so far, and so on. */
VXSI_FN vxsi_verdict vxsi_flood_patch(vxsi_patch_search *search)
{
    const vxsi_half_edges *reference = search->reference;
    for (uint32_t i = 0; i < search->count; i++) {
        if (search->count > VXSI_MOST_PATCH_VERTICES) {
            return VXSI_TOO_LARGE;
        }
        uint32_t vertex = search->vertices[i];
        vxsi_quad held = vxsi_quad_load(&reference->points[vertex]);
        vxs_double3 point = vxsi_quad_point(held);
        if (!vxsi_note_distance(search, point, vxsi_patch_distance(search, point), held.at[3])) {
            return VXSI_BEYOND;
        }
        search->findings->holders += vertex == search->findings->watched;
        VXSI_FOR_EDGES_FROM (edge, reference, vertex) {
            uint32_t other = vxsi_edge_end(reference, edge);
            search->balance -=
                vxsi_take_vertex(search, other) ? 0 : vxsi_signed_edge_hash(vertex, other);
        }
    }
    return search->balance ? VXSI_BEYOND : VXSI_WITHIN;
}

/* Tests a triangle whose edges, each from its corner, have those ways. */
VXSI_FN vxsi_verdict vxsi_test_patch(const vxsi_half_edges *reference, const vxsi_corners *triangle,
                                     const uint32_t ways[3], vxsi_findings *findings)
{
    vxsi_patch_search search;
    search.reference = reference;
    search.triangle = triangle;
    search.findings = findings;
    search.weights = search.moments = 0;
    search.balance = 0;
    memset(search.slots, 0, sizeof search.slots);
    search.count = 0;
    const vxs_double3 *points = triangle->points;
    vxs_double3 area = vxsi_corners_area(triangle);
    double per_area = 1 / vxsi_length(area);
    search.normal = vxsi_scale(area, per_area);
    search.gradients[0] =
        vxsi_scale(vxsi_cross(search.normal, vxsi_sub(points[2], points[1])), per_area);
    search.gradients[1] =
        vxsi_scale(vxsi_cross(search.normal, vxsi_sub(points[0], points[2])), per_area);
    VXSI_UNROLL
    for (int i = 0; i < 3; i++) {
        vxsi_quad place = vxsi_quad_load(&reference->points[triangle->vertices[i]]);
        vxs_double3 point = vxsi_quad_point(place);
        if (!vxsi_note_distance(&search, point, vxsi_length(vxsi_sub(point, points[i])),
                                place.at[3])) {
            return VXSI_BEYOND;
        }
        search.walls[i] = vxsi_wall_of(reference, triangle->vertices[i],
                                       triangle->vertices[(i + 1) % 3], ways[i]);
    }
    vxsi_path_ends ends[3];
    VXSI_ROLLED
    for (int i = 0; i < 3; i++) {
        ends[i].start = ways[i];
        ends[i].end = vxsi_next_edge(ways[i]);
        vxsi_verdict verdict =
            ways[i] & VXSI_WALLED ? vxsi_follow_path(&search, i, &ends[i]) : VXSI_WITHIN;
        if (verdict != VXSI_WITHIN) {
            return verdict;
        }
    }
    /* The loop of paths cuts each corner, and so crosses the edges that leave it inward. */
    VXSI_ROLLED
    for (int i = 0; i < 3; i++) {
        for (uint32_t edge = ends[i].start; edge != ends[(i + 2) % 3].end;) {
            edge = vxsi_turn_edge(reference, edge);
            vxsi_note_crossing(&search, vxsi_edge_end(reference, edge), triangle->vertices[i]);
        }
    }
    vxsi_verdict verdict = vxsi_flood_patch(&search);
    if (findings->fits) {
        vxsi_store_floats(findings->pull, search.normal);
        findings->pull[3] = (float)search.weights;
        findings->pull[4] = (float)search.moments;
    }
    return verdict;
}

#endif
