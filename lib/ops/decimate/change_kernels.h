/* Kernels that put the clear fans in the place of their stars. */
#ifndef VXSI_OPS_DECIMATE_CHANGE_KERNELS_H
#define VXSI_OPS_DECIMATE_CHANGE_KERNELS_H

#include "ops/decimate/round.h"

/* A triangle goes, and the half-edge that was the twin of its spoke takes the place of its rim. The
 * rim points there, for a neighbouring star whose triangle on that rim goes too. */
VXSI_FN void vxsi_drop_triangle(const vxsi_half_edges *mesh, uint32_t rim, uint32_t heir)
{
    mesh->sides[heir].twin = mesh->sides[rim].twin;
    mesh->sides[rim].twin = heir;
    mesh->sides[rim / 4 * 4].vertex = VXSI_GONE;
}

/* Only the star that has a vertex's half-edge changes it. */
VXSI_FN void vxsi_hand_over_edge(const vxsi_half_edges *mesh, uint32_t vertex, uint32_t edge,
                                 uint32_t heir)
{
    vxsi_atomic_cas32(&mesh->edges[vertex], edge, heir);
}

VXSI_FN void vxsi_remove_vertex(const vxsi_half_edges *mesh, const vxsi_vertex_star *star,
                                vxsi_proposal *proposal)
{
    uint32_t target = proposal->target;
    uint32_t after = vxsi_star_after(star, target), before = vxsi_star_before(star, target);
    uint32_t outward = star->edges[after];
    uint32_t inward = vxsi_previous_edge(star->edges[vxsi_star_before(star, before)]);
    uint32_t left = star->edges[target], right = star->edges[before];
    vxsi_drop_triangle(mesh, vxsi_next_edge(left), outward);
    vxsi_drop_triangle(mesh, vxsi_next_edge(right), inward);
    vxsi_hand_over_edge(mesh, proposal->new_vertex, vxsi_next_edge(left), outward);
    vxsi_hand_over_edge(mesh, proposal->new_vertex, vxsi_previous_edge(right), outward);
    vxsi_hand_over_edge(mesh, star->neighbours[after], vxsi_previous_edge(left),
                        vxsi_next_edge(outward));
    vxsi_hand_over_edge(mesh, star->neighbours[before], vxsi_next_edge(right), inward);
    mesh->edges[star->vertex] = VXSI_GONE;
    proposal->loose[0] = outward;
    proposal->loose[1] = inward;
}

VXSI_ITEM_KERNEL(apply_fans, const vxsi_round_args *args, uint64_t item)
{
    const vxsi_half_edges *mesh = &args->mesh;
    vxsi_proposal *proposal = &args->proposals[item];
    args->states[proposal->vertex].proposal = 0;
    if (proposal->prospect != VXSI_CLEAR ||
        (proposal->target != VXSI_GONE &&
         (uint32_t)vxsi_hash64((uint64_t)args->round << 32 | proposal->vertex) > args->quota)) {
        proposal->prospect = VXSI_NOT_NOW;
        return;
    }
    vxsi_vertex_star star;
    vxsi_new_fan fan = vxsi_proposed_fan(args, proposal, &star);
    for (uint32_t i = 0; i < star.count; i++) {
        uint32_t edge = star.edges[i];
        if (vxsi_fan_has(&star, &fan, i) && args->ways) {
            uint32_t ways[3];
            vxsi_fan_ways(&star, &fan, i, args->ways, ways);
            args->ways[edge] = ways[0];
            args->ways[vxsi_previous_edge(edge)] = ways[2];
        }
        if (vxsi_fan_has(&star, &fan, i)) {
            mesh->sides[edge].vertex = fan.vertex;
            mesh->sides[edge / 4 * 4 + VXSI_ERROR_SLOT].vertex =
                vxsi_float_bits(proposal->apex.at[3]);
        }
        vxsi_atomic_store32(&args->keys[star.neighbours[i]], VXSI_UNRANKED);
    }
    args->keys[star.vertex] = VXSI_ASLEEP;
    if (fan.target == VXSI_GONE) {
        vxsi_store_floats(mesh->points[star.vertex].at, fan.apex);
        args->states[star.vertex].has_moved = true;
    } else {
        vxsi_remove_vertex(mesh, &star, proposal);
    }
}

enum { VXSI_JOINING_GROUP = 32 };

/* Both sides of an edge may write here, but they write the same. */
VXSI_TEAM_KERNEL(join_fans, const vxsi_round_args *args, uint64_t group)
{
    const vxsi_half_edges *mesh = &args->mesh;
    uint64_t removed = 0;
    VXSI_TEAM_FOR (i, VXSI_JOINING_GROUP) {
        uint64_t item = group * VXSI_JOINING_GROUP + i;
        if (item >= args->totals->chosen - args->chosen_before) {
            break;
        }
        const vxsi_proposal *proposal = &args->proposals[item];
        if (proposal->prospect != VXSI_CLEAR || proposal->target == VXSI_GONE) {
            continue;
        }
        for (int side = 0; side < 2; side++) {
            uint32_t edge = proposal->loose[side],
                     twin = vxsi_atomic_load32(&mesh->sides[edge].twin);
            twin = mesh->sides[twin / 4 * 4].vertex == VXSI_GONE ? mesh->sides[twin].twin : twin;
            vxsi_atomic_store32(&mesh->sides[edge].twin, twin);
            vxsi_atomic_store32(&mesh->sides[twin].twin, edge);
        }
        removed++;
    }
    removed = vxsi_team_sum(removed);
    if (VXSI_LANE == 0 && removed) {
        vxsi_atomic_add(&args->totals->removed, removed);
    }
}

#endif
