/* Kernels that make half-edges of a trimesh, close the gaps that a stage leaves, and
 * make a trimesh again. */
#ifndef VXSI_OPS_DECIMATE_STAGE_KERNELS_H
#define VXSI_OPS_DECIMATE_STAGE_KERNELS_H

#include "geometry/color.h"
#include "kernel/atomic.h"
#include "kernel/totals.h"
#include "ops/decimate/half_edges.h"

typedef struct vxsi_linking_args {
    vxsi_half_edges mesh;
    const uint32_t *triangles;
    const float *positions;
    uint32_t *heads, *links; /* each vertex's list of half-edges, plus 1 */
    uint32_t *sources;
} vxsi_linking_args;

VXSI_ITEM_KERNEL(list_half_edges, const vxsi_linking_args *args, uint64_t triangle)
{
    for (uint32_t i = 0; i < 3; i++) {
        uint32_t edge = 4 * (uint32_t)triangle + i, vertex = args->triangles[3 * triangle + i];
        args->mesh.sides[edge].vertex = vertex;
        args->links[edge] = vxsi_atomic_exchange32(&args->heads[vertex], edge + 1);
    }
    args->mesh.sides[4 * triangle + VXSI_ERROR_SLOT].vertex = 0;
    args->mesh.sides[4 * triangle + VXSI_ERROR_SLOT].twin = 0;
}

/* Each half-edge that leaves a vertex is the twin of one that ends there. */
VXSI_ITEM_KERNEL(pair_half_edges, const vxsi_linking_args *args, uint64_t vertex)
{
    const vxsi_half_edges *mesh = &args->mesh;
    uint32_t least = VXSI_GONE;
    for (uint32_t link = args->heads[vertex]; link; link = args->links[link - 1]) {
        uint32_t end = vxsi_edge_end(mesh, link - 1), other = args->heads[vertex];
        while (mesh->sides[vxsi_previous_edge(other - 1)].vertex != end) {
            other = args->links[other - 1];
        }
        mesh->sides[link - 1].twin = vxsi_previous_edge(other - 1);
        least = link - 1 < least ? link - 1 : least;
    }
    const float *position = args->positions + 3 * vertex;
    vxsi_quad point = {{position[0], position[1], position[2], 0}};
    vxsi_quad_store(&mesh->points[vertex], point);
    mesh->edges[vertex] = least;
    args->sources[vertex] = (uint32_t)vertex;
}

typedef struct vxsi_packing_args {
    vxsi_half_edges from, to;
    uint64_t *vertex_numbers, *triangle_numbers; /* whether each is left, and then its new number */
    const uint32_t *sources;
    uint32_t *new_sources;
    vxsi_totals totals; /* one maximum: the error's bits */
    uint64_t vertex_count;
} vxsi_packing_args;

/* A closed mesh has fewer vertices than triangles, or as many. */
VXSI_ITEM_KERNEL(flag_remaining, const vxsi_packing_args *args, uint64_t item)
{
    args->triangle_numbers[item] = args->from.sides[4 * item].vertex != VXSI_GONE;
    if (item < args->vertex_count) {
        args->vertex_numbers[item] = args->from.edges[item] != VXSI_GONE;
    }
}

VXSI_FN uint32_t vxsi_packed_edge(const vxsi_packing_args *args, uint32_t edge)
{
    return 4 * (uint32_t)args->triangle_numbers[edge / 4] + edge % 4;
}

VXSI_ITEM_KERNEL(pack_remaining, const vxsi_packing_args *args, uint64_t item)
{
    const vxsi_half_edges *from = &args->from, *to = &args->to;
    if (from->sides[4 * item].vertex != VXSI_GONE) {
        uint64_t first = 4 * args->triangle_numbers[item];
        for (uint32_t i = 0; i < 3; i++) {
            to->sides[first + i].vertex =
                (uint32_t)args->vertex_numbers[from->sides[4 * item + i].vertex];
            to->sides[first + i].twin = vxsi_packed_edge(args, from->sides[4 * item + i].twin);
        }
        to->sides[first + VXSI_ERROR_SLOT].vertex = from->sides[4 * item + VXSI_ERROR_SLOT].vertex;
        to->sides[first + VXSI_ERROR_SLOT].twin = 0;
    }
    if (item < args->vertex_count && from->edges[item] != VXSI_GONE) {
        uint64_t vertex = args->vertex_numbers[item];
        vxsi_quad point = vxsi_quad_load(&from->points[item]);
        point.at[3] = 0;
        VXSI_FOR_EDGES_FROM (edge, from, item) {
            point.at[3] = vxsi_max(
                point.at[3], vxsi_bits_float(from->sides[edge / 4 * 4 + VXSI_ERROR_SLOT].vertex));
        }
        vxsi_quad_store(&to->points[vertex], point);
        to->edges[vertex] = vxsi_packed_edge(args, from->edges[item]);
        args->new_sources[vertex] = args->sources[item];
        vxsi_total_max(&args->totals, item, 0, vxsi_float_bits(point.at[3]));
    }
}

typedef struct vxsi_own_ways_args {
    uint32_t *ways;
} vxsi_own_ways_args;

/* In a mesh that is its reference, each half-edge is its own way. */
VXSI_ITEM_KERNEL(own_ways, const vxsi_own_ways_args *args, uint64_t triangle)
{
    for (uint32_t edge = 4 * (uint32_t)triangle; edge < 4 * triangle + 4; edge++) {
        args->ways[edge] = edge;
    }
}

typedef struct vxsi_unlinking_args {
    vxsi_half_edges mesh;
    const uint32_t *sources;
    const float *source_normals; /* may be NULL */
    uint32_t *triangles;
    float *positions, *normals;
    uint64_t vertex_count;
} vxsi_unlinking_args;

VXSI_ITEM_KERNEL(unlink_half_edges, const vxsi_unlinking_args *args, uint64_t item)
{
    for (uint32_t i = 0; i < 3; i++) {
        args->triangles[3 * item + i] = args->mesh.sides[4 * item + i].vertex;
        if (item < args->vertex_count) {
            args->positions[3 * item + i] = args->mesh.points[item].at[i];
        }
        if (item < args->vertex_count && args->normals) {
            args->normals[3 * item + i] =
                args->source_normals[3 * (uint64_t)args->sources[item] + i];
        }
    }
}

typedef struct vxsi_find_tints_args {
    const char *colors;
    vxsi_quad *tints;
    vxs_type type;
    uint16_t size, channels;
} vxsi_find_tints_args;

VXSI_ITEM_KERNEL(find_tints, const vxsi_find_tints_args *args, uint64_t vertex)
{
    vxsi_quad tint = vxsi_quad_of(1);
    VXSI_UNROLL
    for (uint32_t c = 0; c < 4; c++) {
        if (c < args->channels) {
            tint.at[c] = (float)vxsi_color_level(
                args->colors + (vertex * args->channels + c) * args->size, args->type, c);
        }
    }
    vxsi_quad_store(&args->tints[vertex], tint);
}

#endif
