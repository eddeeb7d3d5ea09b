/* Kernels that choose the vertices of a round, no two of which are neighbours. */
#ifndef VXSI_OPS_DECIMATE_CHOICE_KERNELS_H
#define VXSI_OPS_DECIMATE_CHOICE_KERNELS_H

#include "ops/decimate/round.h"

/* Small stars go first, so that triangles grow evenly. Stars of a size go by a hash. */
VXSI_ITEM_KERNEL(rank_vertices, const vxsi_round_args *args, uint64_t vertex)
{
    if (args->keys[vertex] != VXSI_UNRANKED) {
        return;
    }
    if (args->mesh.edges[vertex] == VXSI_GONE) {
        args->keys[vertex] = VXSI_ASLEEP;
        return;
    }
    args->states[vertex].refused = 0;
    vxs_double3 centre = vxsi_point_of(&args->mesh, (uint32_t)vertex);
    double size = 0;
    VXSI_FOR_EDGES_FROM (edge, &args->mesh, vertex) {
        vxs_double3 point = vxsi_point_of(&args->mesh, vxsi_edge_end(&args->mesh, edge));
        size += vxsi_length_squared(vxsi_sub(point, centre));
    }
    uint32_t exponent = vxsi_float_bits((float)(size / (args->gap * args->gap))) >> 23;
    args->keys[vertex] = exponent << 23 | (uint32_t)(vxsi_hash64(vertex) >> 41) | 1;
}

VXSI_FN bool vxsi_is_barred(const vxsi_round_args *args, uint32_t vertex)
{
    return args->is_second && args->states[vertex].barred == args->round;
}

/* Whether it goes before all its neighbours. A second choice, among those that the first has left
 * free, saves a third of the rounds. */
VXSI_FN bool vxsi_choose_vertex(const vxsi_round_args *args, uint32_t vertex)
{
    if (vxsi_is_barred(args, vertex)) {
        return false;
    }
    VXSI_FOR_EDGES_FROM (edge, &args->mesh, vertex) {
        uint32_t other = vxsi_edge_end(&args->mesh, edge);
        if (!vxsi_goes_before(args, vertex, other) && !vxsi_is_barred(args, other)) {
            return false;
        }
    }
    if (!args->is_second) {
        args->states[vertex].barred = args->round;
        VXSI_FOR_EDGES_FROM (edge, &args->mesh, vertex) {
            vxsi_atomic_store32(&args->states[vxsi_edge_end(&args->mesh, edge)].barred,
                                args->round);
        }
    }
    return true;
}

enum { VXSI_CHOICE_GROUP = 256 };

/* Lists the chosen vertices, in any order. */
VXSI_TEAM_KERNEL(choose_vertices, const vxsi_round_args *args, uint64_t group)
{
    uint32_t found[VXSI_CHOICE_GROUP / VXSI_LANES], count = 0, awake = 0;
    VXSI_TEAM_FOR (i, VXSI_CHOICE_GROUP) {
        uint32_t vertex = (uint32_t)group * VXSI_CHOICE_GROUP + i;
        if (vertex < args->vertex_count && args->keys[vertex] != VXSI_ASLEEP) {
            awake++;
            if (vxsi_choose_vertex(args, vertex)) {
                found[count++] = vertex;
            }
        }
    }
    uint64_t first = 0, all = vxsi_team_sum(count), all_awake = vxsi_team_sum(awake);
    if (VXSI_LANE == 0 && all_awake) {
        vxsi_atomic_add(&args->totals->awake, args->is_second ? 0 : all_awake);
        first = vxsi_atomic_reserve(&args->totals->chosen, all) - args->chosen_before;
    }
    first = vxsi_team_sum(first) + vxsi_team_sum_before(count);
    for (uint32_t i = 0; i < count; i++) {
        args->chosen[first + i] = found[i];
    }
}

#endif
