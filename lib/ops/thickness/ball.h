/* An inscribed ball with the points that it touches, and one step of its growth. Lengths are in
 * voxels' shortest sides, and positions are from the origin of a leaf. */
#ifndef VXSI_OPS_THICKNESS_BALL_H
#define VXSI_OPS_THICKNESS_BALL_H

#include "ops/thickness/domes.h"

/* A slope is the radius that a ball gains for each unit that it moves. Between two faces it is the
 * sine of half their angle, so those that meet at less than 50 degrees make a wall. Three or more
 * make a sharp tip only at a lower slope than a regular tetrahedron's corner has. No common shape
 * is near either limit. Below the last, a ball is held whatever the doubt about its contacts. */
#define VXSI_WALL_SLOPE 0.4226F
#define VXSI_TIP_SLOPE 0.29F
#define VXSI_LEAST_SLOPE 0.15F

/* How deep a site may lie in a ball, and how far a contact may lie outside it. */
#define VXSI_BALL_OVERLAP 0.03F
#define VXSI_CONTACT_GAP 0.1F

enum { VXSI_MOST_CONTACTS = 4, VXSI_MOST_SHRINKS = 24 };

typedef struct vxsi_ball {
    vxs_float3 centre;
    float radius;
    vxs_float3 normals[VXSI_MOST_CONTACTS]; /* from each contact toward the centre */
    uint32_t contacts;                      /* a bit for each normal that is in use */
    uint32_t assumed; /* the contacts that have slid along a face, which may have ended since */
    /* The same normals, or where a contact is on the rim of a site, those of the site's face. */
    vxs_float3 faces[VXSI_MOST_CONTACTS];
    uint32_t rough; /* the contacts on sites with gaps around them */
} vxsi_ball;

VXSI_FN vxsi_ball vxsi_ball_at(vxs_float3 centre, float radius)
{
    vxsi_ball ball = {centre, radius, {{0, 0, 0}}, 0, 0, {{0, 0, 0}}, 0};
    return ball;
}

/* The way in which a ball gains most, and the contacts that it then keeps. */
typedef struct vxsi_ascent {
    vxs_float3 direction;
    float slope;
    uint32_t contacts;
} vxsi_ascent;

/* Tries a direction that leaves the kept contacts at one rate. */
VXSI_FN void vxsi_try_ascent(vxsi_ascent *best, const vxs_float3 normals[VXSI_MOST_CONTACTS],
                             uint32_t contacts, uint32_t kept, vxs_float3 direction)
{
    vxsi_ascent tried = {vxsi_float3_unit(direction), 1, kept};
    VXSI_UNROLL
    for (uint32_t i = 0; i < VXSI_MOST_CONTACTS; i++) {
        float rate = contacts >> i & 1 ? vxsi_float3_dot(normals[i], tried.direction) : 1;
        tried.slope = vxsi_min(rate, tried.slope);
    }
    *best = tried.slope > best->slope ? tried : *best;
}

/* The direction at equal angles to three others. */
VXSI_FN vxs_float3 vxsi_amid(vxs_float3 a, vxs_float3 b, vxs_float3 c)
{
    vxs_float3 normal = vxsi_float3_cross(vxsi_float3_sub(b, a), vxsi_float3_sub(c, a));
    return vxsi_float3_scale(normal, vxsi_float3_dot(normal, a) < 0 ? -1.0F : 1.0F);
}

/* The steepest ascent keeps one, two or three contacts. A ball that is enclosed has a slope of 0.
 */
VXSI_FN vxsi_ascent vxsi_ascent_of(const vxs_float3 normals[VXSI_MOST_CONTACTS], uint32_t contacts)
{
    vxsi_ascent best = {{0, 0, 0}, 0, 0};
    VXSI_UNROLL
    for (uint32_t kept = 1; kept < (1U << VXSI_MOST_CONTACTS) - 1; kept++) {
        uint32_t first = vxsi_lowest_bit(kept);
        uint32_t last = vxsi_highest_bit(kept);
        uint32_t middle = kept & ~(1U << first | 1U << last);
        if (!(kept & ~contacts)) {
            vxsi_try_ascent(
                &best, normals, contacts, kept,
                middle ? vxsi_amid(normals[first], normals[vxsi_lowest_bit(middle)], normals[last])
                       : vxsi_float3_plus(normals[first], 1, normals[last]));
        }
    }
    return best;
}

/* Whether two of the contacts face each other, or all of them close in on the ball, by some margin
 * of slope. */
VXSI_FN bool vxsi_contacts_hold(const vxs_float3 normals[VXSI_MOST_CONTACTS], uint32_t contacts,
                                float slope, float margin)
{
    float cosine = 1;
    VXSI_UNROLL
    for (uint32_t i = 0; i < VXSI_MOST_CONTACTS * VXSI_MOST_CONTACTS; i++) {
        uint32_t a = i / VXSI_MOST_CONTACTS;
        uint32_t b = i % VXSI_MOST_CONTACTS;
        if (a < b && contacts >> a & contacts >> b & 1) {
            cosine = vxsi_min(vxsi_float3_dot(normals[a], normals[b]), cosine);
        }
    }
    return slope < VXSI_TIP_SLOPE - margin ||
           sqrtf(vxsi_max(0.5F + 0.5F * cosine, 0)) < VXSI_WALL_SLOPE - margin;
}

/* Whether the ball measures a wall. A small one sinks into the gaps between the sites near an edge,
 * and its contacts then face each other more than their faces do. The smaller it is, the more
 * squarely those must face each other. */
VXSI_FN bool vxsi_is_held(const vxsi_ball *ball, const vxsi_ascent *ascent, float longest)
{
    if (ascent->slope < VXSI_LEAST_SLOPE || ascent->slope >= VXSI_WALL_SLOPE) {
        return ascent->slope < VXSI_LEAST_SLOPE;
    }
    float gap = longest / ball->radius;
    float margin = vxsi_max(0.08F * gap, ball->rough & ball->contacts ? 0.25F * gap * gap : 0);
    return vxsi_contacts_hold(ball->faces, ball->contacts,
                              vxsi_ascent_of(ball->faces, ball->contacts).slope, margin);
}

/* There must be room for it. */
VXSI_FN void vxsi_add_contact(vxsi_ball *ball, vxsi_packed_site site, vxs_float3 point)
{
    uint32_t slot = vxsi_lowest_bit(~ball->contacts);
    vxs_float3 normal = vxsi_float3_unit(vxsi_float3_sub(ball->centre, point));
    vxs_float3 axis = vxsi_float3_unit(vxsi_unpack_direction(site.high >> 13, 10, 9));
    float cosine = vxsi_float3_dot(axis, normal);
    bool is_rough = vxsi_site_handicap(site) > 0;
    bool is_segment = (site.low >> 26) - 1 < VXSI_LONGEST_SEGMENT;
    vxs_float3 face = is_rough && !is_segment && fabsf(cosine) > 0.6F
                          ? vxsi_float3_scale(axis, copysignf(1, cosine))
                          : normal;
    VXSI_UNROLL
    for (uint32_t i = 0; i < VXSI_MOST_CONTACTS; i++) {
        ball->normals[i] = i == slot ? normal : ball->normals[i];
        ball->faces[i] = i == slot ? face : ball->faces[i];
    }
    ball->contacts |= 1U << slot;
    ball->assumed &= ~(1U << slot);
    ball->rough = (ball->rough & ~(1U << slot)) | (uint32_t)is_rough << slot;
}

/* How far a ball can ascend before it reaches a point, which it does reach. */
VXSI_FN float vxsi_travel_to(const vxsi_ball *ball, const vxsi_ascent *ascent, vxs_float3 point)
{
    vxs_float3 offset = vxsi_float3_sub(point, ball->centre);
    float a = 1 - ascent->slope * ascent->slope;
    float b = vxsi_float3_dot(offset, ascent->direction) + ball->radius * ascent->slope;
    float c = vxsi_float3_square(offset) - ball->radius * ball->radius;
    return vxsi_max(c, 0) / vxsi_max(b + sqrtf(vxsi_max(b * b - a * c, 0)), 1e-9F);
}

/* Whether a site that a ball has run over is only a bump of the faces that it slides along. The
 * ball then goes on from where it is, or a rough surface would stop it at every voxel. */
VXSI_FN bool vxsi_is_bump(const vxsi_ascent *ascent, vxs_float3 from_site, float radius)
{
    float distance = vxsi_float3_length(from_site);
    return distance > 0.98F * radius &&
           vxsi_float3_dot(from_site, ascent->direction) > 0.8F * ascent->slope * distance;
}

/* Moves a ball up to some way along its ascent, and stops it at the first site, by the shrinking
 * ball iteration. */
VXSI_FN void vxsi_advance_ball(vxsi_ball *ball, const vxsi_dome_view *view, const vxsi_query *query,
                               const vxsi_ascent *ascent, float travel)
{
    vxs_float3 touched = {0, 0, 0};
    vxsi_packed_site packed = {0, 0};
    bool touches = false;
    for (int shrinks = 0; shrinks < VXSI_MOST_SHRINKS && travel > 0; shrinks++) {
        vxs_float3 centre = vxsi_float3_plus(ball->centre, travel, ascent->direction);
        float radius = ball->radius + travel * ascent->slope;
        vxsi_found_site site = vxsi_nearest_site(view, query, centre, radius - VXSI_BALL_OVERLAP);
        if (!(site.distance < radius - VXSI_BALL_OVERLAP)) {
            break;
        }
        touches = true;
        packed = site.packed;
        touched = vxsi_point_on_site(view, &site, centre);
        if (vxsi_is_bump(ascent, vxsi_float3_sub(centre, touched), radius)) {
            break;
        }
        travel = vxsi_min(vxsi_travel_to(ball, ascent, touched), travel);
        centre = vxsi_float3_plus(ball->centre, travel, ascent->direction);
        vxs_float3 nearer = vxsi_point_on_site(view, &site, centre);
        float shorter = vxsi_travel_to(ball, ascent, nearer);
        bool is_nearer = vxsi_float3_square(vxsi_float3_sub(nearer, centre)) <
                         vxsi_float3_square(vxsi_float3_sub(touched, centre));
        touched = is_nearer ? nearer : touched;
        travel = is_nearer ? vxsi_min(shorter, travel) : travel;
    }
    ball->centre = vxsi_float3_plus(ball->centre, travel, ascent->direction);
    ball->radius += travel * ascent->slope;
    ball->contacts = ascent->contacts;
    bool slides = travel > 0 && vxsi_popcount(ball->contacts) > 1;
    if (touches) {
        float distance = vxsi_float3_length(vxsi_float3_sub(touched, ball->centre));
        slides |= distance < ball->radius - VXSI_CONTACT_GAP;
        ball->radius = vxsi_min(distance, ball->radius);
    }
    ball->assumed = slides ? ball->contacts : ball->assumed & ball->contacts;
    if (touches) {
        vxsi_add_contact(ball, packed, touched);
    }
}

/* Looks for the surface where one contact is assumed to be, and forgets the contact if it is not
 * there. */
VXSI_FN void vxsi_confirm_contact(vxsi_ball *ball, const vxsi_dome_view *view,
                                  const vxsi_query *query)
{
    uint32_t slot = vxsi_lowest_bit(ball->assumed);
    vxs_float3 expected = ball->centre;
    VXSI_UNROLL
    for (uint32_t i = 0; i < VXSI_MOST_CONTACTS; i++) {
        expected = vxsi_float3_plus(expected, i == slot ? -ball->radius : 0, ball->normals[i]);
    }
    ball->contacts &= ~(1U << slot);
    ball->assumed &= ~(1U << slot);
    float limit = 1.5F * view->bvh.metric.longest;
    vxsi_found_site site = vxsi_nearest_site(view, query, expected, limit);
    vxs_float3 point = vxsi_point_on_site(view, &site, ball->centre);
    if (site.distance < limit && vxsi_float3_length(vxsi_float3_sub(point, ball->centre)) <
                                     ball->radius + VXSI_CONTACT_GAP) {
        vxsi_add_contact(ball, site.packed, point);
    }
}

#endif
