/* Kernels that find, for each chosen vertex, a fan that keeps within the tolerance. */
#ifndef VXSI_OPS_DECIMATE_PROPOSAL_KERNELS_H
#define VXSI_OPS_DECIMATE_PROPOSAL_KERNELS_H

#include "ops/decimate/round.h"

/* Normal equations, for a position that fits some planes. */
typedef struct vxsi_fit {
    vxs_double3 rows[3], right;
} vxsi_fit;

VXSI_FN void vxsi_add_to_fit(vxsi_fit *fit, vxs_double3 normal, double weight, double moment)
{
    VXSI_UNROLL
    for (int row = 0; row < 3; row++) {
        fit->rows[row] =
            vxsi_add_scaled(fit->rows[row], weight * vxsi_component(normal, row), normal);
    }
    fit->right = vxsi_add_scaled(fit->right, moment, normal);
}

/* What each removal would cost: the squares of the volumes that it sweeps, and on a plane the
 * length of the edge. */
VXSI_FN void vxsi_find_costs(const vxsi_vertex_star *star, float costs[VXSI_MOST_NEIGHBOURS])
{
    vxsi_fit quadric = {{{0, 0, 0}, {0, 0, 0}, {0, 0, 0}}, {0, 0, 0}};
    for (uint32_t i = 0; i < star->count; i++) {
        vxsi_add_to_fit(&quadric, vxsi_star_area(star, star->centre, i), 1, 0);
    }
    double per_trace = 1 / (quadric.rows[0].x + quadric.rows[1].y + quadric.rows[2].z);
    double per_unit = 1 / vxsi_length_squared(vxsi_sub(star->points[0], star->centre));
    for (uint32_t i = 0; i < star->count; i++) {
        vxs_double3 step = vxsi_sub(star->points[i], star->centre);
        double swept = vxsi_dot(step, vxsi_combination(quadric.rows, step)) * per_trace;
        costs[i] = (float)((swept + 1e-5 * vxsi_length_squared(step)) * per_unit);
    }
}

/* Takes the cheapest that is left, or VXSI_GONE. */
VXSI_FN uint32_t vxsi_take_cheapest(const vxsi_vertex_star *star, const float *costs,
                                    uint32_t *taken)
{
    uint32_t best = VXSI_GONE;
    for (uint32_t i = 0; i < star->count; i++) {
        best = !(*taken >> i & 1) && (best == VXSI_GONE || costs[i] < costs[best]) ? i : best;
    }
    *taken |= best == VXSI_GONE ? 0 : 1U << best;
    return best;
}

enum { VXSI_MOST_TRIED_REMOVALS = 3 };

/* The search for a fan to take a star's place. */
typedef struct vxsi_fan_search {
    vxsi_vertex_star star;
    vxs_double3 direction;
    double least_cosine;
    uint32_t taken, tried;
    float costs[VXSI_MOST_NEIGHBOURS];
} vxsi_fan_search;

/* False if the star cannot change. */
VXSI_FN bool vxsi_start_fan_search(const vxsi_round_args *args, uint32_t vertex,
                                   vxsi_fan_search *search)
{
    if (!vxsi_find_star(&args->mesh, vertex, &search->star)) {
        return false;
    }
    double cosine = vxsi_star_direction(&search->star, &search->direction);
    search->least_cosine = vxsi_max_double(cosine / 2, 10 * VXSI_EDGE_ON);
    search->taken = args->states[vertex].refused;
    search->tried = 0;
    vxsi_find_costs(&search->star, search->costs);
    return cosine > 10 * VXSI_EDGE_ON;
}

/* The cheapest sound removal that is left. False if there is none, or enough have been tried. */
VXSI_FN bool vxsi_next_removal(const vxsi_round_args *args, vxsi_fan_search *search,
                               vxsi_new_fan *fan)
{
    const vxsi_vertex_star *star = &search->star;
    while (search->tried < VXSI_MOST_TRIED_REMOVALS) {
        uint32_t target = vxsi_take_cheapest(star, search->costs, &search->taken);
        if (target == VXSI_GONE) {
            return false;
        }
        *fan = vxsi_fan_from(star, target, star->centre);
        if (vxsi_fan_is_sound(star, fan, search->direction, search->least_cosine, args->gap) &&
            vxsi_removal_keeps_tints(&args->tints, star, fan, search->direction) &&
            vxsi_fan_is_manifold(&args->mesh, star, fan)) {
            search->tried++;
            return true;
        }
    }
    return false;
}

/* Without a fan, the vertex goes to sleep. */
VXSI_FN void vxsi_propose(const vxsi_round_args *args, uint64_t item, const vxsi_fan_search *search,
                          const vxsi_new_fan *fan, double error)
{
    const vxsi_vertex_star *star = &search->star;
    vxsi_proposal *proposal = &args->proposals[item];
    proposal->vertex = star->vertex;
    proposal->prospect = (uint32_t)(fan ? VXSI_PROPOSED : VXSI_NOT_NOW);
    if (!fan) {
        args->keys[star->vertex] = VXSI_ASLEEP;
        return;
    }
    proposal->target = fan->target;
    proposal->new_vertex = fan->vertex;
    proposal->direction = search->direction;
    vxsi_store_floats(proposal->apex.at, fan->apex);
    proposal->apex.at[3] = (float)(error * (1 + 0x1p-23));
    args->states[star->vertex].proposal = (uint32_t)item + 1;
    for (uint32_t i = 0; i < star->count; i++) {
        if (vxsi_fan_has(star, fan, i)) {
            vxsi_corners triangle = vxsi_fan_triangle(star, fan, i);
            vxsi_add_obstacle(&args->tree, *vxsi_branch_of(&args->mesh, star->edges[i] / 4),
                              &triangle);
        }
    }
}

/* In a rough stage, a removal's error is how far it moves the surface, plus the error before. */
VXSI_ITEM_KERNEL(propose_roughly, const vxsi_round_args *args, uint64_t item)
{
    vxsi_fan_search search;
    vxsi_new_fan fan;
    bool found = false;
    double error = 0;
    if (vxsi_start_fan_search(args, args->chosen[item], &search)) {
        uint32_t bits = 0;
        for (uint32_t i = 0; i < search.star.count; i++) {
            uint32_t own = args->mesh.sides[search.star.edges[i] / 4 * 4 + VXSI_ERROR_SLOT].vertex;
            bits = own > bits ? own : bits;
        }
        while (!found && vxsi_next_removal(args, &search, &fan)) {
            error = (double)vxsi_bits_float(bits) +
                    vxsi_removal_depth(&search.star, fan.target, search.direction);
            found = error <= args->tolerance;
        }
    }
    vxsi_propose(args, item, &search, found ? &fan : NULL, error);
}

/* What the tests of some fans' triangles have found. A lane has the triangles of one fan. */
typedef struct vxsi_fan_tests {
    uint32_t fan;
    uint32_t failure; /* twice the first such triangle's number, plus 1 if it is too large */
    vxsi_findings findings;
    float pulls[VXSI_PULL_FLOATS][VXSI_SHARE];
} vxsi_fan_tests;

VXSI_FN void vxsi_test_fans(const vxsi_round_args *args, const vxsi_vertex_star *star,
                            const vxsi_new_fan *fans, uint32_t count, vxsi_fan_tests *tests)
{
    vxsi_findings findings = {args->tolerance, 0, star->vertex, 0, false, {0}};
    tests->fan = VXSI_LANE / star->count;
    tests->failure = VXSI_GONE;
    VXSI_TEAM_FOR (place, count * star->count) {
        const vxsi_new_fan *fan = &fans[tests->fan];
        uint32_t i = place - tests->fan * star->count;
        if (tests->failure == VXSI_GONE && vxsi_fan_has(star, fan, i)) {
            vxsi_corners triangle = vxsi_fan_triangle(star, fan, i);
            uint32_t ways[3];
            vxsi_fan_ways(star, fan, i, args->ways, ways);
            findings.fits = fan->target == VXSI_GONE;
            vxsi_verdict verdict = vxsi_test_patch(&args->reference, &triangle, ways, &findings);
            tests->failure =
                verdict == VXSI_WITHIN ? VXSI_GONE : 2 * i + (verdict == VXSI_TOO_LARGE);
        }
        VXSI_UNROLL
        for (int k = 0; k < VXSI_PULL_FLOATS; k++) {
            tests->pulls[k][VXSI_OWN(place)] = findings.pull[k];
        }
    }
    tests->findings = findings;
}

/* Infinite if one of its triangles has failed. */
VXSI_FN double vxsi_fan_error(const vxsi_round_args *args, const vxsi_fan_tests *tests,
                              uint32_t fan, bool is_removal)
{
    bool is_own = tests->fan == fan;
    uint32_t failure = vxsi_team_min32(is_own ? tests->failure : VXSI_GONE);
    if (failure != VXSI_GONE && failure % 2 && VXSI_LANE == 0) {
        vxsi_set_bits(&args->totals->too_large, 1);
    }
    /* On a small piece, the new patches could go round the other way, and miss the vertex. */
    if (failure != VXSI_GONE || vxsi_team_sum(is_own ? tests->findings.holders : 0) != is_removal) {
        return HUGE_VAL;
    }
    float error = is_own ? (float)tests->findings.error : 0;
    return (double)vxsi_bits_float((uint32_t)vxsi_team_max(vxsi_float_bits(error)));
}

/* The normal equations of the triangles' pulls, summed in their order. */
VXSI_FN vxsi_fit vxsi_sum_pulls(const vxsi_fan_tests *tests, uint32_t fan, uint32_t count)
{
    vxsi_fit fit = {{{0, 0, 0}, {0, 0, 0}, {0, 0, 0}}, {0, 0, 0}};
    for (uint32_t i = fan * count; i < (fan + 1) * count; i++) {
        double pull[VXSI_PULL_FLOATS];
        VXSI_UNROLL
        for (int k = 0; k < VXSI_PULL_FLOATS; k++) {
            pull[k] = (double)vxsi_team_read(tests->pulls[k], i);
        }
        vxsi_add_to_fit(&fit, vxs_double3_of(pull[0], pull[1], pull[2]), pull[3], pull[4]);
    }
    return fit;
}

/* The least-squares position, damped where the triangles leave it free, and kept near its place. */
VXSI_FN vxs_double3 vxsi_fitted_position(const vxsi_round_args *args, const vxsi_vertex_star *star,
                                         vxsi_fit fit)
{
    vxs_double3 *rows = fit.rows;
    double damping = 0.03 * (rows[0].x + rows[1].y + rows[2].z);
    rows[0].x += damping;
    rows[1].y += damping;
    rows[2].z += damping;
    vxs_double3 duals[3] = {vxsi_cross(rows[1], rows[2]), vxsi_cross(rows[2], rows[0]),
                            vxsi_cross(rows[0], rows[1])};
    vxs_double3 best = vxsi_add_scaled(star->centre, 1 / vxsi_dot(rows[0], duals[0]),
                                       vxsi_combination(duals, fit.right));
    vxsi_quad place = vxsi_quad_load(&args->reference.points[star->vertex]);
    vxs_double3 offset = vxsi_sub(best, vxsi_quad_point(place));
    double leash = 0.95 * (args->tolerance - (double)place.at[3]);
    double share = vxsi_length(offset) > leash ? leash / vxsi_length(offset) : 1;
    vxsi_store_floats(place.at, vxsi_add_scaled(vxsi_quad_point(place), share, offset));
    return vxsi_quad_point(place);
}

/* Lists the next fans to test, as many as the lanes can take at once: the removals, and then the
 * star as it is, if its vertex may move. */
VXSI_FN uint32_t vxsi_list_fans(const vxsi_round_args *args, vxsi_fan_search *search,
                                vxsi_new_fan *fans)
{
    const vxsi_vertex_star *star = &search->star;
    uint32_t count = 0;
    do {
        if (!vxsi_next_removal(args, search, &fans[count])) {
            fans[count] = vxsi_fan_from(star, VXSI_GONE, star->centre);
            return count + (!args->states[star->vertex].has_moved &&
                            vxsi_star_is_plain(&args->tints, star));
        }
        count++;
    } while ((count + 1) * star->count <= VXSI_LANES);
    return count;
}

/* In a fine stage, errors are measured against the reference. If no removal will do, the vertex
 * moves to fit its patches, which gives its neighbours' removals more room. All go through one
 * test, to keep the kernel small. */
VXSI_TEAM_KERNEL(propose_finely, const vxsi_round_args *args, uint64_t item)
{
    vxsi_fan_search search;
    const vxsi_vertex_star *star = &search.star;
    vxsi_new_fan fans[VXSI_MOST_TRIED_REMOVALS + 1];
    const vxsi_new_fan *found = NULL;
    uint32_t count = vxsi_start_fan_search(args, args->chosen[item], &search)
                         ? vxsi_list_fans(args, &search, fans)
                         : 0;
    bool is_fitted = false;
    double error = HUGE_VAL;
    while (count) {
        vxsi_fan_tests tests;
        vxsi_test_fans(args, star, fans, count, &tests);
        uint32_t last = 0;
        while ((error = vxsi_fan_error(args, &tests, last, fans[last].target != VXSI_GONE)) ==
                   HUGE_VAL &&
               last + 1 < count) {
            last++;
        }
        bool is_removal = fans[last].target != VXSI_GONE;
        count = 0;
        if (error == HUGE_VAL) {
            count = is_removal ? vxsi_list_fans(args, &search, fans) : 0;
        } else if (is_removal || is_fitted) {
            found = &fans[last];
        } else {
            vxs_double3 fitted =
                vxsi_fitted_position(args, star, vxsi_sum_pulls(&tests, last, star->count));
            fans[0] = vxsi_fan_from(star, VXSI_GONE, fitted);
            is_fitted = true;
            count =
                vxsi_length(vxsi_sub(fitted, star->centre)) > 0.05 * args->tolerance &&
                vxsi_fan_is_sound(star, &fans[0], search.direction, search.least_cosine, args->gap);
        }
    }
    vxsi_team_sync();
    if (VXSI_LANE == 0) {
        vxsi_propose(args, item, &search, found, error);
    }
}

#endif
