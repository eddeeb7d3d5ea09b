/* The kernels that measure walls. thickness.c explains the method. */
#ifndef VXSI_OPS_THICKNESS_THICKNESS_KERNELS_H
#define VXSI_OPS_THICKNESS_THICKNESS_KERNELS_H

#include "ops/thickness/ball.h"

typedef struct vxsi_measure_walls_args {
    vxsi_dome_view view;
    vxsi_channel_view values;
    const vxsi_ref *neighbours;
    const vxs_coord *origins;
    float per_value; /* from a value to voxels */
    float voxel;     /* in the world */
    vxs_mask *masks;
    float *leaves;
} vxsi_measure_walls_args;

/* Balls that earlier voxels of the leaf passed through, and the thickness that each led to. */
typedef struct vxsi_trail {
    float x[VXSI_SHARE], y[VXSI_SHARE], z[VXSI_SHARE], radius[VXSI_SHARE], thickness[VXSI_SHARE];
    uint32_t known, open; /* bits: those with a thickness, and those of the ball that is growing */
    uint32_t count;
} vxsi_trail;

/* A team's work on one leaf. */
typedef struct vxsi_survey {
    const vxsi_measure_walls_args *args;
    const vxsi_ref *around;
    const float *values;
    vxsi_query query;
    float last_radius; /* of the last voxel's own ball, as a guess at the next */
} vxsi_survey;

/* Positive inside, in voxels. The voxel is at most 8 outside the leaf. */
VXSI_FN float vxsi_depth_at(const vxsi_survey *survey, vxs_coord at)
{
    float value = (uint32_t)(at.x | at.y | at.z) < 8
                      ? survey->values[vxs_voxel_offset(at)]
                      : vxsi_value_around(&survey->args->values, survey->around, at);
    return -value * survey->args->per_value;
}

VXSI_FN vxs_float3 vxsi_survey_place(const vxsi_survey *survey, vxs_coord at)
{
    return vxsi_float3_times(vxsi_float3_from(at), survey->args->view.bvh.metric.sides);
}

/* Whether a voxel is inside, and one of its six neighbours is not. */
VXSI_FN bool vxsi_is_under_surface(const vxsi_survey *survey, uint32_t voxel)
{
    vxs_coord at = vxsi_voxel_coord(vxs_coord_of(0, 0, 0), voxel);
    bool found = false;
    VXSI_UNROLL
    for (int face = 0; face < 6; face++) {
        found = found || !(vxsi_depth_at(survey, vxsi_coord_sum(at, vxsi_face_step(face))) > 0);
    }
    return found;
}

/* For walls too thin to hold a ball: the shortest way through a voxel along an axis, from the
 * surface or the neighbour on one side to that on the other. */
VXSI_FN float vxsi_shortest_chord(const vxsi_survey *survey, vxs_coord at)
{
    float depth = vxsi_depth_at(survey, at);
    float shortest = FLT_MAX;
    VXSI_ROLLED
    for (int axis = 0; axis < 3; axis++) {
        float shares = 0;
        for (int32_t step = -1; step <= 1; step += 2) {
            float other = vxsi_depth_at(survey, vxsi_coord_sum(at, vxsi_axis_step(axis, step)));
            shares += vxsi_min(depth / (depth - vxsi_min(other, 0)), 1);
        }
        shortest = vxsi_min(
            shares * vxsi_float3_at(survey->args->view.bvh.metric.sides, (uint32_t)axis), shortest);
    }
    return shortest;
}

/* Where the values are nearly linear, their gradient is a better normal than any site's. */
VXSI_FN bool vxsi_ball_from_gradient(vxsi_ball *ball, const vxsi_survey *survey, vxs_coord at)
{
    float depth = vxsi_depth_at(survey, at);
    float slopes[3];
    float bend = 0;
    VXSI_UNROLL
    for (int axis = 0; axis < 3; axis++) {
        float per_side = vxsi_float3_at(survey->args->view.bvh.metric.per_side, (uint32_t)axis);
        float rise = vxsi_depth_at(survey, vxsi_coord_sum(at, vxsi_axis_step(axis, 1))) - depth;
        float fall = depth - vxsi_depth_at(survey, vxsi_coord_sum(at, vxsi_axis_step(axis, -1)));
        slopes[axis] = 0.5F * (rise + fall) * per_side;
        bend += fabsf(rise - fall) * per_side;
    }
    vxs_float3 gradient = vxs_float3_of(slopes[0], slopes[1], slopes[2]);
    float slope = vxsi_float3_length(gradient);
    *ball = vxsi_ball_at(vxsi_survey_place(survey, at), depth / slope);
    ball->normals[0] = ball->faces[0] = vxsi_float3_unit(gradient);
    ball->contacts = 1;
    return bend < 0.15F * slope;
}

/* The ball around a point that reaches the nearest site. It may exceed a radius by 8 voxels. */
VXSI_FN vxsi_ball vxsi_ball_around(const vxsi_survey *survey, vxs_float3 centre, float radius)
{
    const vxsi_dome_view *view = &survey->args->view;
    vxsi_ball ball = vxsi_ball_at(centre, 0);
    float limit = radius + 8 * view->bvh.metric.longest;
    vxsi_found_site site = vxsi_nearest_site(view, &survey->query, ball.centre, limit);
    if (site.distance < limit) {
        vxs_float3 point = vxsi_point_on_site(view, &site, ball.centre);
        ball.radius = vxsi_float3_length(vxsi_float3_sub(point, ball.centre));
        vxsi_add_contact(&ball, site.packed, point);
    }
    return ball;
}

/* The deepest of a voxel and the 26 around it. Of two that are about as deep, it is the nearer. */
VXSI_FN vxs_coord vxsi_deepest_around(const vxsi_survey *survey, vxs_coord at)
{
    uint64_t best = UINT64_MAX;
    VXSI_TEAM_FOR (i, VXSI_NEIGHBOURS) {
        vxs_coord step = vxsi_neighbour_step((int)i);
        float depth = vxsi_max(vxsi_depth_at(survey, vxsi_coord_sum(at, step)), 0);
        float rank = vxsi_max(16 - depth, 0) + 0.1F * vxsi_float3_square(vxsi_float3_from(step));
        best = vxsi_nearer(best, vxsi_ranked(rank, i));
    }
    return vxsi_coord_sum(at, vxsi_neighbour_step((int)(uint32_t)vxsi_team_nearest(best)));
}

VXSI_FN void vxsi_leave_trail(vxsi_trail *trail, const vxsi_ball *ball)
{
    uint32_t slot = trail->count++ % 32;
    if (vxsi_own_bits(1U << slot)) {
        trail->x[VXSI_OWN(slot)] = ball->centre.x;
        trail->y[VXSI_OWN(slot)] = ball->centre.y;
        trail->z[VXSI_OWN(slot)] = ball->centre.z;
        trail->radius[VXSI_OWN(slot)] = ball->radius;
    }
    trail->known &= ~(1U << slot);
    trail->open |= 1U << slot;
}

VXSI_FN void vxsi_close_trail(vxsi_trail *trail, float thickness)
{
    for (uint32_t left = vxsi_own_bits(trail->open); left; left &= left - 1) {
        trail->thickness[VXSI_OWN(vxsi_lowest_bit(left))] = thickness;
    }
    trail->known |= trail->open;
    trail->open = 0;
}

/* Whether a ball lies so well within one of the trail that it would end where that did. */
VXSI_FN bool vxsi_joins_trail(const vxsi_trail *trail, uint32_t own, const vxsi_ball *ball)
{
    vxs_float3 centre = vxs_float3_of(trail->x[own], trail->y[own], trail->z[own]);
    float reach = vxsi_max(trail->radius[own] - 0.75F * ball->radius, 0);
    return vxsi_float3_square(vxsi_float3_sub(centre, ball->centre)) < reach * reach;
}

/* What one voxel's ball found. */
typedef struct vxsi_reading {
    float thickness;
    /* The largest ball on its way that still touched the voxel's part of the surface. */
    vxs_float3 centre;
    float radius;     /* -1 if none did */
    vxs_float3 taper; /* if that measured the wall, the gradient of the wall's radius */
} vxsi_reading;

/* How far outside a ball the surface may be, and still take the ball's reading. */
#define VXSI_TOUCHING 0.2F

/* In a ball smaller than this, the contacts have no certain direction. */
#define VXSI_LEAST_RADIUS 0.3F

enum { VXSI_MOST_STEPS = 96 };

/* A ball's way from a voxel to the wall that it measures. */
typedef struct vxsi_climb {
    vxsi_ball ball;
    vxs_coord voxel;
    float marked; /* the radius at which it last left a trail; 0 until it is first squeezed */
    vxsi_reading reading;
} vxsi_climb;

VXSI_FN bool vxsi_ball_touches(vxs_float3 centre, float radius, vxs_float3 place, float depth)
{
    float reach = radius + VXSI_TOUCHING - depth;
    return reach > 0 && vxsi_float3_square(vxsi_float3_sub(place, centre)) <= reach * reach;
}

/* No voxel beside the surface is deeper than its longest side, whatever its value. */
VXSI_FN float vxsi_own_depth(const vxsi_survey *survey, uint32_t voxel)
{
    return vxsi_min(-survey->values[voxel] * survey->args->per_value,
                    survey->args->view.bvh.metric.longest);
}

VXSI_FN void vxsi_note_ball(vxsi_climb *climb, const vxsi_survey *survey, vxs_float3 taper)
{
    const vxsi_ball *ball = &climb->ball;
    if (vxsi_ball_touches(ball->centre, ball->radius, vxsi_survey_place(survey, climb->voxel),
                          vxsi_own_depth(survey, vxs_voxel_offset(climb->voxel)))) {
        climb->reading.centre = ball->centre;
        climb->reading.radius = ball->radius;
        climb->reading.taper = taper;
    }
}

/* Balls with one contact nest, so they may grow by any amount. Another must overlap the last, or it
 * could land beyond a wall. */
VXSI_FN float vxsi_next_travel(const vxsi_survey *survey, const vxsi_ball *ball,
                               const vxsi_ascent *ascent)
{
    float travel = vxsi_popcount(ascent->contacts) == 1
                       ? vxsi_max(1.1F * survey->last_radius + 1 - ball->radius, ball->radius + 1)
                       : ball->radius * vxsi_min(1.2F / vxsi_max(1 - ascent->slope, 0.1F), 4);
    return vxsi_min(travel, (survey->args->view.largest + 1 - ball->radius) / ascent->slope);
}

/* Follows the trail if the squeezed ball has come upon it, and else adds to it. */
VXSI_FN bool vxsi_follows_trail(vxsi_climb *climb, vxsi_trail *trail)
{
    uint32_t joined = 0;
    VXSI_VOTE(joined, i, vxsi_joins_trail(trail, VXSI_OWN(i), &climb->ball));
    if (joined & trail->known) {
        climb->reading.thickness =
            vxsi_team_read(trail->thickness, vxsi_lowest_bit(joined & trail->known));
        return true;
    }
    if (climb->ball.radius > 1.3F * climb->marked) {
        climb->marked = climb->ball.radius;
        vxsi_leave_trail(trail, &climb->ball);
    }
    return false;
}

/* In voxels' longest sides. The gaps between sites can tilt the contacts of a ball below the first
 * radius until they seem to hold it. At a sharp edge, they can enclose one below the second. */
#define VXSI_DOUBTED_RADIUS 10.0F
#define VXSI_TINY_RADIUS 1.25F

VXSI_FN vxs_coord vxsi_step_within_two(uint32_t i)
{
    return vxs_coord_of((int32_t)(i / 25) - 2, (int32_t)(i / 5 % 5) - 2, (int32_t)(i % 5) - 2);
}

/* The voxel nearest to a place, kept two voxels inside the neighbouring leaves. */
VXSI_FN vxs_coord vxsi_survey_voxel(const vxsi_survey *survey, vxs_float3 place)
{
    vxs_float3 index = vxsi_float3_times(place, survey->args->view.bvh.metric.per_side);
    return vxs_coord_of((int32_t)vxsi_min(vxsi_max(index.x + 6.5F, 0), 19) - 6,
                        (int32_t)vxsi_min(vxsi_max(index.y + 6.5F, 0), 19) - 6,
                        (int32_t)vxsi_min(vxsi_max(index.z + 6.5F, 0), 19) - 6);
}

/* The voxel up to two from a ball's centre that has most room to spare. False if the solid is about
 * as deep there as the ball. */
VXSI_FN bool vxsi_find_deeper(const vxsi_survey *survey, const vxsi_ball *ball, vxs_float3 *place)
{
    vxs_coord middle = vxsi_survey_voxel(survey, ball->centre);
    uint64_t best = UINT64_MAX;
    VXSI_TEAM_FOR (i, 125) {
        vxs_coord at = vxsi_coord_sum(middle, vxsi_step_within_two(i));
        float way =
            vxsi_float3_length(vxsi_float3_sub(vxsi_survey_place(survey, at), ball->centre));
        float spare = vxsi_depth_at(survey, at) - ball->radius - VXSI_LEAST_SLOPE * way;
        best = spare > 0.1F ? vxsi_nearer(best, vxsi_ranked(1 / spare, i)) : best;
    }
    best = vxsi_team_nearest(best);
    *place = vxsi_survey_place(survey,
                               vxsi_coord_sum(middle, vxsi_step_within_two((uint32_t)best % 125)));
    return best != UINT64_MAX;
}

/* Moves a ball to the medial axis near a place, if it gains more on the way than a wall would
 * allow, and is still squeezed there to less than some slope. */
VXSI_FN bool vxsi_gains_at(vxsi_ball *ball, const vxsi_survey *survey, vxs_float3 place,
                           float steepest)
{
    const vxsi_dome_view *view = &survey->args->view;
    vxsi_ball ahead = vxsi_ball_around(survey, place, ball->radius);
    vxsi_ascent onward = vxsi_ascent_of(ahead.normals, ahead.contacts);
    vxsi_advance_ball(&ahead, view, &survey->query, &onward, 2 * view->bvh.metric.longest);
    onward = vxsi_ascent_of(ahead.normals, ahead.contacts);
    float slope =
        vxsi_is_held(&ahead, &onward, view->bvh.metric.longest) ? VXSI_WALL_SLOPE : VXSI_TIP_SLOPE;
    float way = vxsi_float3_length(vxsi_float3_sub(ahead.centre, ball->centre));
    bool gains = ahead.radius - ball->radius > vxsi_max(slope * way, VXSI_BALL_OVERLAP) &&
                 onward.slope < steepest;
    *ball = gains ? ahead : *ball;
    return gains;
}

/* Where a ball gets to if it rolls on a little. */
VXSI_FN vxs_float3 vxsi_place_ahead(vxsi_ball ball, const vxsi_survey *survey,
                                    const vxsi_ascent *ascent)
{
    const vxsi_dome_view *view = &survey->args->view;
    vxsi_advance_ball(
        &ball, view, &survey->query, ascent,
        vxsi_min(vxsi_next_travel(survey, &ball, ascent), 5 * view->bvh.metric.longest));
    return ball.centre;
}

/* Tries a small ball that seems held farther on: first where it would roll, and then at a deeper
 * voxel. That must still be in an edge, or the ball would leap from the root of a thin fin. */
VXSI_FN bool vxsi_slips_free(vxsi_ball *ball, const vxsi_survey *survey, const vxsi_ascent *ascent)
{
    float radius = ball->radius / survey->args->view.bvh.metric.longest;
    bool may_be_enclosed = radius < VXSI_TINY_RADIUS && ball->rough & ball->contacts;
    bool may_be_tilted =
        radius < VXSI_DOUBTED_RADIUS &&
        ascent->slope > vxsi_max(VXSI_WALL_SLOPE - 0.4F / radius, VXSI_LEAST_SLOPE);
    if (!may_be_enclosed && !may_be_tilted) {
        return false;
    }
    VXSI_ROLLED
    for (int turn = may_be_enclosed; turn < 2; turn++) {
        vxs_float3 place = turn ? ball->centre : vxsi_place_ahead(*ball, survey, ascent);
        if ((!turn || vxsi_find_deeper(survey, ball, &place)) &&
            vxsi_gains_at(ball, survey, place, turn ? 0.8F : FLT_MAX)) {
            return true;
        }
    }
    return false;
}

/* Grows the ball until it measures a wall. One that slips out of the solid, through a wall too thin
 * to stop it, leaves no thickness. */
VXSI_FN void vxsi_grow_ball(vxsi_climb *climb, const vxsi_survey *survey, vxsi_trail *trail)
{
    const vxsi_dome_view *view = &survey->args->view;
    vxsi_ball *ball = &climb->ball;
    for (int step = 0; step < VXSI_MOST_STEPS && ball->radius < view->largest; step++) {
        vxsi_ascent ascent = vxsi_ascent_of(ball->normals, ball->contacts);
        bool is_held = vxsi_is_held(ball, &ascent, view->bvh.metric.longest);
        vxsi_note_ball(climb, survey,
                       vxsi_float3_scale(ascent.direction, is_held ? ascent.slope : 0));
        if (is_held && !ball->assumed) {
            if (!vxsi_slips_free(ball, survey, &ascent)) {
                break;
            }
        } else if (is_held) {
            vxsi_confirm_contact(ball, view, &survey->query);
        } else if (vxsi_popcount(ascent.contacts) > 1 && vxsi_follows_trail(climb, trail)) {
            return;
        } else {
            vxsi_advance_ball(ball, view, &survey->query, &ascent,
                              vxsi_next_travel(survey, ball, &ascent));
        }
    }
    climb->reading.thickness = ball->radius < view->largest ? 2 * ball->radius : 0;
    if (climb->marked > 0 && ball->radius < view->largest) {
        vxsi_leave_trail(trail, ball);
    }
}

/* A small ball that touches the surface at a voxel. False if the wall has no room for one. */
VXSI_FN bool vxsi_first_ball(vxsi_ball *ball, const vxsi_survey *survey, vxs_coord at)
{
    if (vxsi_ball_from_gradient(ball, survey, at)) {
        return true;
    }
    bool is_shallow = vxsi_depth_at(survey, at) < VXSI_LEAST_RADIUS;
    *ball = vxsi_ball_around(
        survey, vxsi_survey_place(survey, is_shallow ? vxsi_deepest_around(survey, at) : at), 0);
    /* The very tip of a corner may have no room beside it. */
    vxs_float3 deeper = {0, 0, 0};
    if (!(ball->radius > 0.5F * VXSI_LEAST_RADIUS) && vxsi_find_deeper(survey, ball, &deeper)) {
        *ball = vxsi_ball_around(survey, deeper, 0);
    }
    return ball->radius > 0.5F * VXSI_LEAST_RADIUS;
}

VXSI_FN vxsi_reading vxsi_read_wall(const vxsi_survey *survey, vxsi_trail *trail, uint32_t voxel)
{
    vxs_coord at = vxsi_voxel_coord(vxs_coord_of(0, 0, 0), voxel);
    const vxsi_reading unshared = {0, {0, 0, 0}, -1, {0, 0, 0}};
    vxsi_climb climb = {vxsi_ball_at(unshared.centre, 0), at, 0, unshared};
    if (vxsi_first_ball(&climb.ball, survey, at)) {
        vxsi_grow_ball(&climb, survey, trail);
    }
    if (!(climb.reading.thickness > 0)) {
        climb.reading = unshared;
        climb.reading.thickness = vxsi_shortest_chord(survey, at);
    }
    vxsi_close_trail(trail, climb.reading.thickness);
    return climb.reading;
}

/* Whether the reading holds at another voxel too: its ball touches the surface there, and a wall
 * that tapers has not changed by much. */
VXSI_FN bool vxsi_shares_reading(const vxsi_survey *survey, const vxsi_reading *reading,
                                 uint32_t seed, uint32_t voxel)
{
    vxs_float3 place = vxsi_survey_place(survey, vxsi_voxel_coord(vxs_coord_of(0, 0, 0), voxel));
    vxs_float3 from = vxsi_survey_place(survey, vxsi_voxel_coord(vxs_coord_of(0, 0, 0), seed));
    return vxsi_ball_touches(reading->centre, reading->radius, place,
                             vxsi_own_depth(survey, voxel)) &&
           fabsf(vxsi_float3_dot(reading->taper, vxsi_float3_sub(place, from))) <
               0.1F + 0.005F * reading->radius;
}

/* Voxels in the middle of the leaf go first, since their readings serve the most. */
VXSI_FN uint32_t vxsi_seed_key(uint32_t voxel)
{
    vxs_coord at = vxsi_voxel_coord(vxs_coord_of(0, 0, 0), voxel);
    int32_t off_middle = at.x * (at.x - 7) + at.y * (at.y - 7) + at.z * (at.z - 7) + 36;
    return (uint32_t)off_middle * VXS_LEAF_VOXELS + voxel;
}

/* Gives the seed's reading to the pending voxels that share it, and returns the next seed's key. */
VXSI_FN uint32_t vxsi_spread_reading(const vxsi_survey *survey, const vxsi_reading *reading,
                                     uint32_t seed, uint32_t pending[16], float *results)
{
    uint32_t next = UINT32_MAX;
    for (uint32_t half = 0; half < 16; half++) {
        uint32_t done = 0;
        VXSI_TEAM_FOR_BITS (bit, pending[half]) {
            uint32_t voxel = 32 * half + bit;
            bool is_pending = pending[half] >> bit & 1;
            bool shares =
                is_pending && (voxel == seed || vxsi_shares_reading(survey, reading, seed, voxel));
            if (shares) {
                results[voxel] = reading->thickness * survey->args->voxel;
            } else if (is_pending) {
                next = vxsi_seed_key(voxel) < next ? vxsi_seed_key(voxel) : next;
            }
            done |= (uint32_t)vxsi_team_ballot(shares, bit);
        }
        pending[half] &= ~done;
    }
    return vxsi_team_min32(next);
}

/* Finds the voxels to measure, clears the results, and returns the first seed's key. */
VXSI_FN uint32_t vxsi_begin_survey(const vxsi_survey *survey, uint32_t pending[16], float *results)
{
    uint32_t first = UINT32_MAX;
    VXSI_TEAM_FOR (voxel, VXS_LEAF_VOXELS) {
        results[voxel] = 0;
    }
    for (uint32_t half = 0; half < 16; half++) {
        uint32_t inside = 0;
        VXSI_VOTE(inside, bit, (survey->values + 32 * (size_t)half)[bit] < 0);
        pending[half] = 0;
        VXSI_TEAM_FOR_BITS (bit, inside) {
            uint32_t voxel = 32 * half + bit;
            bool is_wanted = inside >> bit & 1 && vxsi_is_under_surface(survey, voxel);
            first = is_wanted && vxsi_seed_key(voxel) < first ? vxsi_seed_key(voxel) : first;
            pending[half] |= (uint32_t)vxsi_team_ballot(is_wanted, bit);
        }
    }
    return vxsi_team_min32(first);
}

/* The thickness at each voxel just under the surface. The masks become those voxels. */
VXSI_TEAM_KERNEL(measure_walls, const vxsi_measure_walls_args *args, uint64_t leaf)
{
    const vxsi_ref *around = args->neighbours + leaf * VXSI_NEIGHBOURS;
    vxsi_survey survey = {args, around, vxsi_cell_of(&args->values, around[VXSI_CENTRE]).leaf,
                          vxsi_query_of(&args->view.bvh, args->origins[leaf], 8), 4};
    float *results = args->leaves + leaf * VXS_LEAF_VOXELS;
    uint32_t pending[16];
    uint32_t key = vxsi_begin_survey(&survey, pending, results);
    VXSI_TEAM_FOR (x, 8) {
        args->masks[leaf].words[x] = pending[2 * x] | (uint64_t)pending[2 * x + 1] << 32;
    }
    vxsi_trail trail = {{0}, {0}, {0}, {0}, {0}, 0, 0, 0};
    while (key != UINT32_MAX) {
        vxsi_reading reading = vxsi_read_wall(&survey, &trail, key % VXS_LEAF_VOXELS);
        survey.last_radius = reading.radius;
        key = vxsi_spread_reading(&survey, &reading, key % VXS_LEAF_VOXELS, pending, results);
    }
}

typedef struct vxsi_keep_band_args {
    const vxs_mask *band;
    vxs_mask *masks;
    float *leaves;
} vxsi_keep_band_args;

/* Clears the voxels that are not in the level set's band. */
VXSI_TEAM_KERNEL(keep_band, const vxsi_keep_band_args *args, uint64_t leaf)
{
    VXSI_TEAM_FOR (voxel, VXS_LEAF_VOXELS) {
        float *value = &args->leaves[leaf * VXS_LEAF_VOXELS + voxel];
        *value = vxs_mask_test(&args->band[leaf], voxel) ? *value : 0;
    }
    VXSI_TEAM_FOR (x, 8) {
        args->masks[leaf].words[x] &= args->band[leaf].words[x];
    }
}

#endif
