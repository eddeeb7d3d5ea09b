/* Kernels that build the BVH over boundary edges; see boundary.c. */
#ifndef VXSI_OPS_TRIMESH_BOUNDARY_KERNELS_H
#define VXSI_OPS_TRIMESH_BOUNDARY_KERNELS_H

#include "kernel/expansion.h"
#include "kernel/team.h"
#include "ops/trimesh/clusters.h"
#include "ops/trimesh/connect_kernels.h"

/* Every side of an unbalanced edge counts as boundary; those that cancel do no harm. */
VXSI_FN uint32_t vxsi_boundary_sides(const vxsi_edges *edges, uint64_t triangle)
{
    uint32_t sides = 0;
    for (uint32_t side = 0; side < 3; side++) {
        uint64_t tally = vxsi_tally_of(edges, 3 * triangle + side);
        sides |= (uint32_t)(vxsi_sides_up(tally) != vxsi_sides_down(tally)) << side;
    }
    return sides;
}

typedef struct vxsi_list_boundary_args {
    vxsi_expansion triangles;
    vxsi_edges edges;
} vxsi_list_boundary_args;

VXSI_ITEM_KERNEL(list_boundary, const vxsi_list_boundary_args *args, uint64_t triangle)
{
    uint64_t count = 0;
    if (vxsi_boundary_sides(&args->edges, triangle)) {
        VXSI_EMIT(args->triangles, triangle, count, uint32_t, (uint32_t)triangle);
    }
    vxsi_emitted(&args->triangles, triangle, count);
}

typedef struct vxsi_key_boundary_args {
    vxsi_welded welded;
    vxsi_edges edges;
    const uint32_t *triangles;
    vxsi_morton_grid morton;
    uint64_t *keys;
} vxsi_key_boundary_args;

/* The middle of a triangle's boundary sides, which in a sliver is far from its centre. */
VXSI_ITEM_KERNEL(key_boundary, const vxsi_key_boundary_args *args, uint64_t item)
{
    uint32_t sides = vxsi_boundary_sides(&args->edges, args->triangles[item]);
    vxsi_face face = vxsi_welded_face(&args->welded, args->triangles[item]);
    vxsi_face from = vxsi_face_from(face, (int)vxsi_lowest_bit(sides));
    vxs_double3 middle = sides & (sides - 1)
                             ? vxsi_face_centre(face)
                             : vxsi_scale(vxsi_add(from.corners[0], from.corners[1]), 0.5);
    args->keys[item] = vxsi_morton_code(&args->morton, middle);
}

/* The range of the boundary edges at a vertex. The first is complemented, so both are maxima. */
typedef struct vxsi_boundary_vertex {
    uint32_t not_first, last;
} vxsi_boundary_vertex;

typedef struct vxsi_write_boundary_args {
    vxsi_welded welded;
    const uint32_t *triangles;
    const uint32_t *order;
    vxsi_edges pairs;
    vxsi_segment *edges;
    uint32_t *ends; /* the two vertices of each edge */
    vxsi_boundary_vertex *vertices;
} vxsi_write_boundary_args;

VXSI_ITEM_KERNEL(write_boundary, const vxsi_write_boundary_args *args, uint64_t edge)
{
    uint64_t triangle = args->triangles[args->order[edge / VXSI_CLUSTER_WIDTH]];
    uint32_t sides = vxsi_boundary_sides(&args->pairs, triangle);
    bool spare = !(sides >> edge % VXSI_CLUSTER_WIDTH & 1);
    uint64_t side = 3 * triangle + (spare ? vxsi_lowest_bit(sides) : edge % VXSI_CLUSTER_WIDTH);
    uint32_t ends[2] = {args->welded.corners[side],
                        args->welded.corners[spare ? side : vxsi_next_corner(side)]};
    vxsi_segment segment = {args->welded.points[ends[0]], args->welded.points[ends[1]]};
    args->edges[edge] = segment;
    VXSI_UNROLL
    for (uint32_t end = 0; end < 2; end++) {
        args->ends[2 * edge + end] = ends[end];
        vxsi_atomic_max32(&args->vertices[ends[end]].not_first, ~(uint32_t)edge);
        vxsi_atomic_max32(&args->vertices[ends[end]].last, (uint32_t)edge);
    }
}

typedef struct vxsi_gather_clusters_args {
    vxsi_boundary_view boundary;
    vxsi_cluster *clusters;
    int level;
} vxsi_gather_clusters_args;

VXSI_FN vxsi_cluster vxsi_cluster_part(const vxsi_gather_clusters_args *args, uint64_t number)
{
    if (args->level > 1) {
        return args->clusters[args->boundary.first_cluster[args->level - 1] + number];
    }
    vxsi_segment edge = args->boundary.edges[number];
    vxsi_cluster cluster;
    memset(&cluster, 0, sizeof cluster);
    cluster.least = vxsi_min3(edge.from, edge.to);
    cluster.most = vxsi_max3(edge.from, edge.to);
    cluster.chord = vxsi_sub(edge.to, edge.from);
    return cluster;
}

/* Adds a part's moments, moved from its centre to the whole's. */
VXSI_FN void vxsi_add_moments(vxsi_cluster *whole, const vxsi_cluster *part)
{
    vxs_double3 moved = vxsi_sub(vxsi_cluster_centre(part), vxsi_cluster_centre(whole));
    vxs_double3 swept = vxsi_add_scaled(vxsi_cross(moved, part->chord), 2, part->area);
    whole->chord = vxsi_add(whole->chord, part->chord);
    whole->area = vxsi_add_scaled(whole->area, 0.5, swept);
    VXSI_UNROLL
    for (int axis = 0; axis < 3; axis++) {
        float along = (float)vxsi_component(moved, axis);
        vxs_float3 first = vxsi_float3_plus(part->first[axis], along, vxsi_narrowed(part->chord));
        vxs_float3 second = vxsi_float3_plus(part->second[axis], along, vxsi_narrowed(swept));
        second =
            vxsi_float3_plus(second, 1, vxsi_float3_cross(vxsi_narrowed(moved), part->first[axis]));
        whole->first[axis] = vxsi_float3_plus(whole->first[axis], 1, first);
        whole->second[axis] = vxsi_float3_plus(whole->second[axis], 1, second);
    }
}

VXSI_ITEM_KERNEL(gather_clusters, const vxsi_gather_clusters_args *args, uint64_t number)
{
    uint64_t first = number * VXSI_CLUSTER_WIDTH;
    uint64_t after = first + VXSI_CLUSTER_WIDTH;
    uint64_t parts = args->boundary.counts[args->level - 1];
    after = after < parts ? after : parts;
    vxsi_cluster whole;
    memset(&whole, 0, sizeof whole);
    for (uint64_t i = first; i < after; i++) {
        vxsi_cluster part = vxsi_cluster_part(args, i);
        whole.least = i == first ? part.least : vxsi_min3(whole.least, part.least);
        whole.most = i == first ? part.most : vxsi_max3(whole.most, part.most);
    }
    for (uint64_t i = first; i < after; i++) {
        vxsi_cluster part = vxsi_cluster_part(args, i);
        vxsi_add_moments(&whole, &part);
    }
    args->clusters[args->boundary.first_cluster[args->level] + number] = whole;
}

typedef struct vxsi_list_closing_edges_args {
    vxsi_expansion closing_edges;
    vxsi_boundary_view boundary;
    vxsi_cluster *clusters;
    const uint32_t *ends;
    const vxsi_boundary_vertex *vertices;
} vxsi_list_closing_edges_args;

/* The boundary is made of loops, so a vertex whose edges are all in the cluster is no loose end. */
VXSI_TEAM_KERNEL(list_closing_edges, const vxsi_list_closing_edges_args *args, uint64_t item)
{
    int level = 1;
    while (item >= (uint64_t)args->boundary.first_cluster[level] + args->boundary.counts[level]) {
        level++;
    }
    vxsi_cluster *cluster = args->clusters + item;
    vxs_double3 centre = vxsi_cluster_centre(cluster);
    uint64_t first = (item - args->boundary.first_cluster[level]) << VXSI_CLUSTER_BITS * level;
    uint64_t after = first + ((uint64_t)1 << VXSI_CLUSTER_BITS * level);
    after = after < args->boundary.counts[0] ? after : args->boundary.counts[0];
    uint64_t count = 0;
    for (uint64_t row = 2 * first; row < 2 * after; row += VXSI_LANES) {
        uint64_t end = row + VXSI_LANE;
        const vxsi_boundary_vertex *vertex =
            end < 2 * after && args->ends[end] != args->ends[end ^ 1]
                ? args->vertices + args->ends[end]
                : NULL;
        bool loose = vertex && (~vertex->not_first < first || vertex->last >= after);
        uint64_t lanes = vxsi_team_ballot(loose, 0);
        uint64_t place = count + vxsi_popcount(lanes & ((1U << VXSI_LANE) - 1));
        if (loose) {
            vxsi_segment edge = args->boundary.edges[end / 2];
            vxsi_segment closing = {end % 2 ? centre : edge.from, end % 2 ? edge.to : centre};
            VXSI_EMIT(args->closing_edges, item, place, vxsi_segment, closing);
        }
        count += vxsi_popcount(lanes);
    }
    if (VXSI_LANE == 0) {
        cluster->first_closing =
            args->closing_edges.counting ? 0 : args->closing_edges.offsets[item];
        cluster->closing_count = count;
        vxsi_emitted(&args->closing_edges, item, count);
    }
}

#endif
