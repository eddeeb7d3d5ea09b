/* Kernels that find which proposals would cross the mesh, or clash with each other. */
#ifndef VXSI_OPS_DECIMATE_CLEARANCE_KERNELS_H
#define VXSI_OPS_DECIMATE_CLEARANCE_KERNELS_H

#include "ops/decimate/round.h"

/* The proposal for a vertex that goes before this one, or NULL. */
VXSI_FN const vxsi_proposal *vxsi_earlier_proposal(const vxsi_round_args *args, uint32_t vertex,
                                                   uint32_t other)
{
    uint32_t number = args->states[other].proposal;
    return number && vxsi_goes_before(args, other, vertex) ? &args->proposals[number - 1] : NULL;
}

/* Whether an earlier removal would add one of the fan's edges too. */
VXSI_FN bool vxsi_edge_is_taken(const vxsi_round_args *args, const vxsi_vertex_star *star,
                                const vxsi_new_fan *fan)
{
    const vxsi_half_edges *mesh = &args->mesh;
    VXSI_FOR_EDGES_FROM (edge, mesh, fan->vertex) {
        uint32_t other = vxsi_edge_end(mesh, edge);
        const vxsi_proposal *earlier = vxsi_earlier_proposal(args, star->vertex, other);
        if (earlier && vxsi_fan_joins(star, fan, earlier->new_vertex)) {
            return true;
        }
        if (earlier && earlier->new_vertex == fan->vertex) {
            VXSI_FOR_EDGES_FROM (spoke, mesh, other) {
                if (vxsi_fan_joins(star, fan, vxsi_edge_end(mesh, spoke))) {
                    return true;
                }
            }
        }
    }
    return false;
}

/* Turns a triangle into what an earlier proposal makes of it. False if that is nothing new. */
VXSI_FN bool vxsi_as_proposed(const vxsi_round_args *args, uint32_t vertex, vxsi_corners *triangle)
{
    for (int i = 0; i < 3; i++) {
        const vxsi_proposal *earlier = vxsi_earlier_proposal(args, vertex, triangle->vertices[i]);
        if (earlier) {
            triangle->vertices[i] = earlier->new_vertex;
            triangle->points[i] = vxsi_quad_point(earlier->apex);
            return earlier->new_vertex != triangle->vertices[(i + 1) % 3] &&
                   earlier->new_vertex != triangle->vertices[(i + 2) % 3];
        }
    }
    return false;
}

VXSI_FN bool vxsi_obstructs_fan(const vxsi_corners *obstacle, const vxsi_vertex_star *star,
                                const vxsi_new_fan *fan, const vxsi_swept_space *space, double gap)
{
    if (!vxsi_may_obstruct(obstacle, space)) {
        return false;
    }
    VXSI_ROLLED
    for (uint32_t i = 0; i < star->count; i++) {
        vxsi_corners triangle = vxsi_fan_triangle(star, fan, i);
        if (vxsi_fan_has(star, fan, i) &&
            vxsi_obstructs(obstacle, &triangle, star, space->direction, gap)) {
            return true;
        }
    }
    return false;
}

/* Most fans have no obstacle near them, and are cleared here. */
VXSI_ITEM_KERNEL(screen_fans, const vxsi_round_args *args, uint64_t item)
{
    vxsi_proposal *proposal = &args->proposals[item];
    if (proposal->prospect == VXSI_NOT_NOW) {
        return;
    }
    vxsi_vertex_star star;
    vxsi_new_fan fan = vxsi_proposed_fan(args, proposal, &star);
    if (fan.target != VXSI_GONE && vxsi_edge_is_taken(args, &star, &fan)) {
        proposal->prospect = VXSI_NOT_NOW;
        return;
    }
    vxsi_swept_space space = vxsi_space_swept(&star, fan.apex, proposal->direction, args->gap);
    vxsi_obstacle_walk walk;
    vxsi_start_obstacle_walk(&walk, &args->tree, &space);
    proposal->prospect =
        (uint32_t)(vxsi_next_obstacles(&walk, &args->tree) ? VXSI_NEAR_OBSTACLES : VXSI_CLEAR);
}

enum { VXSI_BLOCKED_BY_MESH = 1, VXSI_BLOCKED_BY_PROPOSAL = 2 };

VXSI_FN uint32_t vxsi_blocks(const vxsi_round_args *args, uint32_t triangle,
                             const vxsi_vertex_star *star, const vxsi_new_fan *fan,
                             const vxsi_swept_space *space)
{
    if (args->mesh.sides[4 * (size_t)triangle].vertex == VXSI_GONE) {
        return 0;
    }
    vxsi_corners obstacle = vxsi_corners_of(&args->mesh, triangle);
    VXSI_ROLLED
    for (uint32_t kind = VXSI_BLOCKED_BY_MESH; kind <= VXSI_BLOCKED_BY_PROPOSAL; kind++) {
        if ((kind == VXSI_BLOCKED_BY_MESH || vxsi_as_proposed(args, star->vertex, &obstacle)) &&
            vxsi_obstructs_fan(&obstacle, star, fan, space, args->gap)) {
            return kind;
        }
    }
    return 0;
}

/* The changes could be made one after another, in the order of their keys, since each is clear of
 * the mesh and of all the earlier proposals. */
VXSI_FN void vxsi_clear_fan(const vxsi_round_args *args, vxsi_proposal *proposal)
{
    vxsi_vertex_star star;
    vxsi_new_fan fan = vxsi_proposed_fan(args, proposal, &star);
    vxsi_swept_space space = vxsi_space_swept(&star, fan.apex, proposal->direction, args->gap);
    vxsi_obstacle_walk walk;
    vxsi_start_obstacle_walk(&walk, &args->tree, &space);
    uint32_t blocks = 0;
    while (!(blocks & VXSI_BLOCKED_BY_MESH) && vxsi_next_obstacles(&walk, &args->tree)) {
        VXSI_TEAM_FOR (i, walk.end - walk.first) {
            blocks |= vxsi_blocks(args, args->tree.order[walk.first + i], &star, &fan, &space);
        }
        blocks = (uint32_t)vxsi_team_or(blocks);
    }
    vxsi_team_sync();
    if (VXSI_LANE != 0) {
        return;
    }
    proposal->prospect = (uint32_t)(blocks ? VXSI_NOT_NOW : VXSI_CLEAR);
    if (blocks & VXSI_BLOCKED_BY_MESH && fan.target == VXSI_GONE) {
        args->states[star.vertex].has_moved = true;
    } else if (blocks & VXSI_BLOCKED_BY_MESH) {
        args->states[star.vertex].refused |= 1U << fan.target;
    }
}

VXSI_TEAM_KERNEL(clear_fans, const vxsi_round_args *args, uint64_t group)
{
    uint64_t first = group * args->group, count = args->totals->chosen - args->chosen_before;
    uint64_t near = 0;
    VXSI_TEAM_FOR (i, args->group) {
        near |= (uint64_t)(first + i < count &&
                           args->proposals[first + i].prospect == VXSI_NEAR_OBSTACLES)
                << i;
    }
    for (near = vxsi_team_or(near); near; near &= near - 1) {
        vxsi_clear_fan(args, &args->proposals[first + vxsi_lowest_bit(near)]);
    }
}

#endif
