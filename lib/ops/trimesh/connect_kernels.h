/* Kernels that weld vertices and pair up edges. */
#ifndef VXSI_OPS_TRIMESH_CONNECT_KERNELS_H
#define VXSI_OPS_TRIMESH_CONNECT_KERNELS_H

#include "geometry/face.h"
#include "kernel/totals.h"

typedef struct vxsi_place_vertices_args {
    const float *positions;
    vxs_double3 *points;
    double voxel_size; /* 0: the positions stay as they are */
    vxs_double3 offset;
} vxsi_place_vertices_args;

VXSI_ITEM_KERNEL(place_vertices, const vxsi_place_vertices_args *args, uint64_t vertex)
{
    const float *position = args->positions + 3 * vertex;
    double size = args->voxel_size > 0 ? args->voxel_size : 1;
    /* Adding the offset also turns -0 into 0. */
    vxs_double3 point =
        vxsi_add_scaled(args->offset, 1,
                        vxs_double3_of((double)position[0] / size, (double)position[1] / size,
                                       (double)position[2] / size));
    args->points[vertex] = args->voxel_size > 0 ? vxsi_snapped(point) : point;
}

typedef struct vxsi_weld_vertices_args {
    const vxs_double3 *points;
    uint32_t *table; /* a vertex plus 1, or 0 */
    uint64_t last_slot;
    uint32_t *welded;
} vxsi_weld_vertices_args;

/* Which vertex stands for a position depends on the order of items, so it is only ever compared. */
VXSI_ITEM_KERNEL(weld_vertices, const vxsi_weld_vertices_args *args, uint64_t vertex)
{
    vxs_double3 point = args->points[vertex];
    uint64_t slot = 0;
    VXSI_UNROLL
    for (int axis = 0; axis < 3; axis++) {
        slot = vxsi_hash64(slot + vxsi_double_bits(vxsi_component(point, axis)) + 1);
    }
    for (;; slot++) {
        uint32_t held =
            vxsi_atomic_cas32(args->table + (slot & args->last_slot), 0, (uint32_t)vertex + 1);
        uint32_t other = held ? held - 1 : (uint32_t)vertex;
        if (vxsi_equal3(args->points[other], point)) {
            args->welded[vertex] = other;
            return;
        }
    }
}

/* A trimesh with welded corners. Side 3 t + k of triangle t leads from its corner k to the next. */
typedef struct vxsi_welded {
    const vxs_double3 *points;
    const uint32_t *corners; /* all three are equal if any two were */
} vxsi_welded;

typedef struct vxsi_corner_triple {
    uint32_t corners[3];
} vxsi_corner_triple;

VXSI_FN uint64_t vxsi_next_corner(uint64_t corner)
{
    return corner % 3 == 2 ? corner - 2 : corner + 1;
}

VXSI_FN vxsi_face vxsi_welded_face(const vxsi_welded *welded, uint64_t triangle)
{
    const uint32_t *corners = welded->corners + 3 * triangle;
    return vxsi_face_of(welded->points[corners[0]], welded->points[corners[1]],
                        welded->points[corners[2]]);
}

typedef struct vxsi_weld_corners_args {
    const uint32_t *triangles;
    const uint32_t *welded;
    uint32_t *corners;
} vxsi_weld_corners_args;

VXSI_ITEM_KERNEL(weld_corners, const vxsi_weld_corners_args *args, uint64_t triangle)
{
    uint32_t a = args->welded[args->triangles[3 * triangle]];
    uint32_t b = args->welded[args->triangles[3 * triangle + 1]];
    uint32_t c = args->welded[args->triangles[3 * triangle + 2]];
    bool collapsed = a == b || b == c || c == a;
    args->corners[3 * triangle] = a;
    args->corners[3 * triangle + 1] = collapsed ? a : b;
    args->corners[3 * triangle + 2] = collapsed ? a : c;
}

enum { VXSI_SUMMED_FACES = 32 };
enum {
    VXSI_AREA_SUM = 0,
    VXSI_VOLUME_SUM = VXSI_WIDE_DIGITS,
    VXSI_DEGENERATE_FACES = 2 * VXSI_WIDE_DIGITS,
    VXSI_FACE_SUMS
};

typedef struct vxsi_sum_faces_args {
    vxsi_totals totals;
    vxsi_welded welded;
    uint64_t count;
    vxs_double3 centre;
} vxsi_sum_faces_args;

VXSI_ITEM_KERNEL(sum_faces, const vxsi_sum_faces_args *args, uint64_t run)
{
    double sums[2] = {0, 0};
    uint64_t degenerate = 0;
    for (uint64_t i = run * VXSI_SUMMED_FACES; i < args->count && i / VXSI_SUMMED_FACES == run;
         i++) {
        vxsi_face face = vxsi_welded_face(&args->welded, i);
        vxs_double3 normal = vxsi_face_normal(face);
        sums[0] += vxsi_length(normal) / 2;
        sums[1] += vxsi_dot(normal, vxsi_sub(face.corners[0], args->centre)) / 6;
        degenerate += vxsi_dot(normal, normal) == 0;
    }
    VXSI_UNROLL
    for (uint32_t i = 0; i < 2; i++) {
        int exponent = vxsi_last_place(sums[i]);
        vxsi_total_add_wide(&args->totals, run, i * VXSI_WIDE_DIGITS,
                            vxsi_in_units(sums[i], exponent), exponent);
    }
    vxsi_total_add(&args->totals, run, VXSI_DEGENERATE_FACES, degenerate);
}

/* The sides that join two vertices. The high 32 bits of the tally sum their numbers. The next 16
 * count those that lead up to the higher vertex, and the low 16 those that lead down. */
typedef struct vxsi_edge_entry {
    uint64_t key, tally;
} vxsi_edge_entry;

#define VXSI_NO_EDGE 0xffffffffU

VXSI_FN uint32_t vxsi_sides_up(uint64_t tally)
{
    return (uint32_t)tally >> 16;
}

VXSI_FN uint32_t vxsi_sides_down(uint64_t tally)
{
    return (uint32_t)tally & 0xffffU;
}

typedef struct vxsi_edges {
    const vxsi_edge_entry *table;
    const uint32_t *slots; /* each side's entry, or VXSI_NO_EDGE in a collapsed triangle */
} vxsi_edges;

VXSI_FN uint64_t vxsi_tally_of(const vxsi_edges *edges, uint64_t side)
{
    return edges->slots[side] == VXSI_NO_EDGE ? 0 : edges->table[edges->slots[side]].tally;
}

typedef struct vxsi_hash_edges_args {
    const uint32_t *corners;
    vxsi_edge_entry *table;
    uint32_t last_slot;
    uint32_t slots_per_vertex;
    uint32_t *slots;
} vxsi_hash_edges_args;

VXSI_ITEM_KERNEL(hash_edges, const vxsi_hash_edges_args *args, uint64_t side)
{
    uint32_t from = args->corners[side];
    uint32_t to = args->corners[vxsi_next_corner(side)];
    uint32_t low = from < to ? from : to;
    uint64_t key = (uint64_t)low << 32 | (from ^ to ^ low);
    uint64_t hash = vxsi_hash64(key);
    /* The first try is near those of the same vertex, where the cache already is. */
    uint32_t slot = low * args->slots_per_vertex + (uint32_t)hash % args->slots_per_vertex;
    args->slots[side] = VXSI_NO_EDGE;
    for (; from != to; slot += (uint32_t)(hash >> 32) | 1) {
        vxsi_edge_entry *entry = args->table + (slot & args->last_slot);
        uint64_t held = vxsi_peek(&entry->key);
        held = held ? held : vxsi_atomic_claim(&entry->key, key);
        if (!held || held == key) {
            vxsi_atomic_add(&entry->tally, side << 32 | (from < to ? 1U << 16 : 1));
            args->slots[side] = slot & args->last_slot;
            return;
        }
    }
}

/* An edge is unbalanced if more sides run along it one way than the other. */
enum {
    VXSI_OPEN_EDGES,
    VXSI_NON_MANIFOLD_EDGES,
    VXSI_MISORIENTED_EDGES,
    VXSI_UNBALANCED_EDGES,
    VXSI_EDGE_KINDS
};

typedef struct vxsi_count_edges_args {
    vxsi_totals totals;
    const vxsi_edge_entry *table;
} vxsi_count_edges_args;

VXSI_ITEM_KERNEL(count_edges, const vxsi_count_edges_args *args, uint64_t slot)
{
    uint32_t up = vxsi_sides_up(args->table[slot].tally);
    uint32_t down = vxsi_sides_down(args->table[slot].tally);
    vxsi_total_add(&args->totals, slot, VXSI_OPEN_EDGES, up + down == 1);
    vxsi_total_add(&args->totals, slot, VXSI_NON_MANIFOLD_EDGES, up + down > 2);
    vxsi_total_add(&args->totals, slot, VXSI_MISORIENTED_EDGES, (up + down == 2) & (up != down));
    vxsi_total_add(&args->totals, slot, VXSI_UNBALANCED_EDGES, up != down);
}

typedef struct vxsi_list_faces_args {
    vxsi_welded welded;
    vxsi_face *faces;
} vxsi_list_faces_args;

VXSI_ITEM_KERNEL(list_faces, const vxsi_list_faces_args *args, uint64_t triangle)
{
    args->faces[triangle] = vxsi_welded_face(&args->welded, triangle);
}

#endif
