/* What the kernels of a round share. A round changes the stars of vertices that are not neighbours:
 * it chooses them, proposes a fan for each, clears the fans of obstacles, and makes the changes. */
#ifndef VXSI_OPS_DECIMATE_ROUND_H
#define VXSI_OPS_DECIMATE_ROUND_H

#include "kernel/team.h"
#include "ops/decimate/obstacles.h"
#include "ops/decimate/tints.h"

/* A vertex's key orders it among its neighbours, or is one of these. It sleeps from when nothing
 * can be done with it until its star changes. */
#define VXSI_UNRANKED 0U
#define VXSI_ASLEEP UINT32_MAX

typedef enum vxsi_prospect {
    VXSI_NOT_NOW,
    VXSI_PROPOSED,
    VXSI_NEAR_OBSTACLES,
    VXSI_CLEAR
} vxsi_prospect;

typedef struct vxsi_proposal {
    vxsi_quad apex; /* and then the new triangles' error */
    vxs_double3 direction;
    uint32_t vertex;
    uint32_t target;     /* see vxsi_new_fan */
    uint32_t new_vertex; /* the fan's apex */
    uint32_t prospect;
    uint32_t loose[2]; /* after a removal, the half-edges whose twins have yet to be told */
} vxsi_proposal;

typedef struct vxsi_vertex_state {
    uint32_t proposal;  /* its number in this round, plus 1; or 0 */
    uint32_t refused;   /* a bit for each neighbour whose fan has met an obstacle */
    uint32_t has_moved; /* or failed to; a second move would gain little */
    uint32_t barred;    /* the last round in which it or a neighbour was a first choice */
} vxsi_vertex_state;

/* These are counted on from round to round. */
typedef struct vxsi_round_totals {
    uint64_t chosen, awake, removed;
    uint64_t too_large; /* whether any patch was */
} vxsi_round_totals;

typedef struct vxsi_round_args {
    vxsi_half_edges mesh;
    vxsi_half_edges reference; /* this and the ways are NULL in a rough stage */
    uint32_t *ways;            /* for each half-edge; see patch.h */
    uint32_t *keys;
    vxsi_vertex_state *states;
    vxsi_octree tree;
    vxsi_tints tints;
    uint32_t *chosen;
    vxsi_proposal *proposals;
    vxsi_round_totals *totals;
    uint64_t chosen_before;
    double tolerance, gap;
    uint32_t vertex_count;
    uint32_t round;     /* from 1 */
    uint32_t quota;     /* a vertex is removed only if its hash with the round is at most this */
    uint32_t is_second; /* of the two choices in a round */
    uint32_t group;     /* the proposals that one team clears, up to 32 */
} vxsi_round_args;

VXSI_FN bool vxsi_goes_before(const vxsi_round_args *args, uint32_t vertex, uint32_t other)
{
    return args->keys[vertex] < args->keys[other] ||
           (args->keys[vertex] == args->keys[other] && vertex < other);
}

VXSI_FN vxsi_new_fan vxsi_proposed_fan(const vxsi_round_args *args, const vxsi_proposal *proposal,
                                       vxsi_vertex_star *star)
{
    vxsi_find_star(&args->mesh, proposal->vertex, star);
    return vxsi_fan_from(star, proposal->target, vxsi_quad_point(proposal->apex));
}

#endif
