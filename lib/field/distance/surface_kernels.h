/* The kernel that takes sites from a level set's band. surface.c explains the three kinds. */
#ifndef VXSI_FIELD_DISTANCE_SURFACE_KERNELS_H
#define VXSI_FIELD_DISTANCE_SURFACE_KERNELS_H

#include "field/distance/interface.h"
#include "field/distance/traits_kernels.h"

typedef struct vxsi_surface_sites_args {
    vxsi_channel_view values;
    vxsi_span traits;
    const vxsi_ref *neighbours;
    vxsi_site_metric metric;
    float per_voxel;
    bool may_be_distances;
    const uint32_t *hops; /* see vxsi_site_request */
    uint32_t most_hops, doubtful_hops;
    vxsi_packed_site *sites;
    uint32_t *counts;
    vxsi_interface *interfaces;
    uint8_t *sides;
} vxsi_surface_sites_args;

/* A leaf and the cells around it. Voxels are from the leaf's origin, and at most 8 outside it. */
typedef struct vxsi_surroundings {
    const vxsi_surface_sites_args *args;
    const vxsi_ref *around;
    const float *values;
    const uint32_t *traits;
} vxsi_surroundings;

VXSI_FN bool vxsi_is_in_leaf(vxs_coord at)
{
    return (uint32_t)(at.x | at.y | at.z) < 8;
}

VXSI_FN vxsi_ref vxsi_ref_near(const vxsi_surroundings *near, vxs_coord at)
{
    return near->around[vxsi_neighbour(at.x >> 3, at.y >> 3, at.z >> 3)];
}

VXSI_FN float vxsi_value_near(const vxsi_surroundings *near, vxs_coord at)
{
    return vxsi_is_in_leaf(at)
               ? near->values[vxs_voxel_offset(at)]
               : vxsi_cell_value(vxsi_cell_of(&near->args->values, vxsi_ref_near(near, at)),
                                 vxs_voxel_offset(at));
}

/* In voxels. */
VXSI_FN float vxsi_height_near(const vxsi_surroundings *near, vxs_coord at)
{
    return vxsi_value_near(near, at) * near->args->per_voxel;
}

VXSI_FN uint32_t vxsi_traits_near(const vxsi_surroundings *near, vxs_coord at)
{
    if (vxsi_is_in_leaf(at)) {
        return near->traits[vxs_voxel_offset(at)];
    }
    vxsi_ref ref = vxsi_ref_near(near, at);
    return vxsi_is_leaf(ref) ? ((const uint32_t *)vxsi_span_at(
                                   &near->args->traits, ref,
                                   VXS_LEAF_VOXELS * sizeof(uint32_t)))[vxs_voxel_offset(at)]
                             : 0;
}

/* The voxels within two and a half of one, as part of a 5-cube. */
enum { VXSI_NEARBY = 125 };

VXSI_FN vxs_coord vxsi_nearby_step(int32_t i)
{
    return vxs_coord_of(i / 25 - 2, i / 5 % 5 - 2, i % 5 - 2);
}

VXSI_FN uint32_t vxsi_traits_nearby(const vxsi_surroundings *near, vxs_coord from, vxs_coord step)
{
    return step.x * step.x + step.y * step.y + step.z * step.z <= 6
               ? vxsi_traits_near(near, vxsi_coord_sum(from, step))
               : 0;
}

VXSI_FN bool vxsi_is_rough(uint32_t traits)
{
    return (traits & (VXSI_INTERFACE | VXSI_SMOOTH)) == VXSI_INTERFACE;
}

VXSI_FN vxs_float3 vxsi_place_of(const vxsi_surroundings *near, vxs_coord at)
{
    return vxsi_float3_times(vxsi_float3_from(at), near->args->metric.sides);
}

/* The voxel at or below a point, after a shift in voxels along every axis. */
VXSI_FN vxs_coord vxsi_voxel_below(const vxsi_surroundings *near, vxs_float3 point, float shift)
{
    vxs_float3 index = vxsi_float3_times(point, near->args->metric.per_side);
    return vxs_coord_of((int32_t)floorf(index.x + shift), (int32_t)floorf(index.y + shift),
                        (int32_t)floorf(index.z + shift));
}

/* Voxel i of the 4-cube around a point. */
VXSI_FN vxs_coord vxsi_voxel_around(vxs_coord below, uint32_t i)
{
    return vxsi_cube_origin(vxs_coord_of(below.x - 1, below.y - 1, below.z - 1), i, 0, 2);
}

/* The shape of a site on a face that may end within a voxel. If values are only to be raised, a
 * disc that overhangs does less harm than a gap. */
VXSI_FN uint32_t vxsi_least_shape(const vxsi_surroundings *near)
{
    return near->args->hops ? VXSI_FLAT_DISC - 1U : (uint32_t)VXSI_POINT_SHAPE;
}

/* One Newton step to the surface, from a smooth voxel on it. */
VXSI_FN vxsi_site vxsi_smooth_site(const vxsi_surroundings *near, vxs_coord at, uint32_t traits)
{
    vxs_float3 normal = vxsi_traits_normal(traits);
    float value = vxsi_value_near(near, at);
    float slope = 0;
    float laplacian = 0;
    VXSI_UNROLL
    for (uint32_t axis = 0; axis < 3; axis++) {
        float per_side = vxsi_float3_at(near->args->metric.per_side, axis);
        float rise =
            vxsi_value_near(near, vxsi_coord_sum(at, vxsi_axis_step((int)axis, 1))) - value;
        float fall =
            value - vxsi_value_near(near, vxsi_coord_sum(at, vxsi_axis_step((int)axis, -1)));
        slope += 0.5F * (rise + fall) * per_side * vxsi_float3_at(normal, axis);
        laplacian += (rise - fall) * per_side * per_side;
    }
    vxsi_site site = {vxsi_float3_plus(vxsi_place_of(near, at),
                                       -vxsi_max(vxsi_min(value / slope, 4), -4), normal),
                      vxsi_float3_scale(normal, laplacian < 0 ? -1.0F : 1.0F),
                      vxsi_disc_shape(0.5F * laplacian / slope)};
    return site;
}

/* Half the squared distance, at a step from a voxel. */
VXSI_FN float vxsi_half_square(const vxsi_surroundings *near, vxs_coord at, vxs_coord step)
{
    float height = vxsi_height_near(near, vxsi_coord_sum(at, step));
    return 0.5F * height * height;
}

/* The closest point of a voxel that holds an exact distance. The Jacobian of closest points,
 * I - Hessian(d^2 / 2), has a trace of 2 on a face, 1 on an edge and 0 at a corner. On an edge, its
 * largest eigenvector is the edge's direction. */
VXSI_FN vxsi_site vxsi_projected_site(const vxsi_surroundings *near, vxs_coord at)
{
    float height = fabsf(vxsi_height_near(near, at));
    float gradient[3];
    float jacobian[3][3];
    VXSI_ROLLED
    for (int a = 0; a < 3; a++) {
        int b = (a + 1) % 3;
        float per_a = vxsi_float3_at(near->args->metric.per_side, (uint32_t)a);
        float after = vxsi_half_square(near, at, vxsi_axis_step(a, 1));
        float before = vxsi_half_square(near, at, vxsi_axis_step(a, -1));
        float mixed = 0;
        VXSI_ROLLED
        for (int i = 0; i < 4; i++) {
            float term = vxsi_half_square(near, at,
                                          vxsi_coord_sum(vxsi_axis_step(a, i & 1 ? 1 : -1),
                                                         vxsi_axis_step(b, i & 2 ? 1 : -1)));
            mixed += i == 0 || i == 3 ? term : -term;
        }
        gradient[a] = 0.5F * (after - before) * per_a;
        jacobian[a][a] = 1 - (after + before - height * height) * per_a * per_a;
        jacobian[a][b] = jacobian[b][a] =
            -0.25F * mixed * per_a * vxsi_float3_at(near->args->metric.per_side, (uint32_t)b);
    }
    vxs_float3 away = vxsi_float3_unit(vxs_float3_of(gradient[0], gradient[1], gradient[2]));
    vxsi_site site = {vxsi_float3_plus(vxsi_place_of(near, at), -height, away), away,
                      VXSI_POINT_SHAPE};
    float trace = jacobian[0][0] + jacobian[1][1] + jacobian[2][2];
    if (trace > 1.55F) {
        site.shape = near->args->doubtful_hops ? (uint32_t)VXSI_FLAT_DISC                                       : VXSI_LONGEST_SEGMENT + (trace > 1.85F ? 3U : 2U);
        return site;
    }
    int most = jacobian[0][0] > jacobian[1][1] ? 0 : 1;
    vxs_float3 tangent =
        vxsi_float3_from(vxsi_axis_step(jacobian[most][most] > jacobian[2][2] ? most : 2, 1));
    float stretch = 0;
    VXSI_ROLLED
    for (int i = 0; i < 5; i++) {
        vxs_float3 image = vxs_float3_of(
            vxsi_float3_dot(vxs_float3_of(jacobian[0][0], jacobian[0][1], jacobian[0][2]), tangent),
            vxsi_float3_dot(vxs_float3_of(jacobian[1][0], jacobian[1][1], jacobian[1][2]), tangent),
            vxsi_float3_dot(vxs_float3_of(jacobian[2][0], jacobian[2][1], jacobian[2][2]),
                            tangent));
        stretch = vxsi_float3_dot(image, tangent);
        tangent = vxsi_float3_unit(vxsi_float3_plus(image, -vxsi_float3_dot(image, away), away));
    }
    site.axis = tangent;
    site.shape = (uint32_t)vxsi_min(vxsi_max(6 * stretch - 1.8F, 0), VXSI_LONGEST_SEGMENT);
    return site;
}

/* What the voxels around a supposed point of the surface say against it. */
typedef struct vxsi_objection {
    float depth;            /* the most that it lies within a voxel's distance of that voxel */
    bool both_signs;        /* some are inside and some outside */
    uint32_t unknown_signs; /* of those whose distance is unknown: 1 for inside, 2 for outside */
    float overshoot;        /* the most that it lies beyond another face */
    vxs_float3 normal;      /* of that face */
} vxsi_objection;

/* Faces count only if a side is given, as 1 or -1, with the voxel whose closest point this is. They
 * are those that are no farther from that voxel than its own face, as at a convex edge. */
VXSI_FN vxsi_objection vxsi_object_to(const vxsi_surroundings *near, vxs_float3 point, float side,
                                      vxs_coord from, vxs_float3 normal)
{
    vxsi_objection found = {0, false, 0, 0, {0, 0, 0}};
    vxs_coord below = vxsi_voxel_below(near, point, 0);
    float own = fabsf(vxsi_height_near(near, from));
    uint32_t signs = 0;
    VXSI_ROLLED
    for (uint32_t i = 0; i < 64; i++) {
        vxs_coord at = vxsi_voxel_around(below, i);
        float value = vxsi_value_near(near, at);
        float height = value * near->args->per_voxel;
        vxs_float3 offset = vxsi_float3_sub(point, vxsi_place_of(near, at));
        bool is_unknown = fabsf(value) == VXSI_UNKNOWN_DISTANCE;
        found.depth = vxsi_max(is_unknown ? 0 : fabsf(height) - sqrtf(vxsi_float3_square(offset)),
                               found.depth);
        found.unknown_signs |= !is_unknown ? 0 : value < 0 ? 1 : 2;
        signs |= height < 0 ? 1 : 2;
        uint32_t traits = side != 0 ? vxsi_traits_near(near, at) : 0;
        if (!(traits & VXSI_PLANE)) {
            continue;
        }
        vxs_float3 other = vxsi_traits_normal(traits);
        float cosine = vxsi_float3_dot(other, normal);
        /* A face that lies back to back with this one leaves no solid, even if it only touches. */
        float overshoot =
            side * (height + vxsi_float3_dot(other, offset)) + (cosine < -0.995F ? 0.02F : -0.02F);
        float at_voxel =
            side * (height + vxsi_float3_dot(other, vxsi_float3_sub(vxsi_place_of(near, from),
                                                                    vxsi_place_of(near, at))));
        bool is_farther = side * (height + vxsi_float3_dot(normal, offset)) > 0.05F;
        if (cosine < 0.985F && is_farther && at_voxel <= own + 0.02F &&
            overshoot > found.overshoot) {
            found.overshoot = overshoot;
            found.normal = other;
        }
    }
    found.both_signs = signs == 3;
    return found;
}

/* Checks a projected site. After CSG or an offset, values beside a crease are distances to a face's
 * whole plane, so the site may lie beyond the crease; it then slides back to it, and along it to a
 * corner. */
VXSI_FN bool vxsi_verify_site(const vxsi_surroundings *near, vxs_coord from, bool is_flat,
                              vxs_float3 normal, bool needs_signs, vxsi_site *site)
{
    bool is_inside = vxsi_value_near(near, from) < 0;
    float side = !is_flat ? 0 : is_inside ? -1.0F : 1.0F;
    VXSI_ROLLED
    for (int faces = 1; faces <= 3; faces++) {
        vxs_float3 moved = vxsi_float3_times(vxsi_float3_sub(site->at, vxsi_place_of(near, from)),
                                             near->args->metric.per_side);
        if (!(vxsi_float3_square(moved) < 3.9F * 3.9F)) {
            return false;
        }
        vxsi_objection found = vxsi_object_to(near, site->at, side, from, normal);
        if (found.unknown_signs & (is_inside ? 1 : 2)) {
            return false;
        }
        if (found.overshoot == 0 || faces == 3) {
            return found.overshoot < 0.03F && found.depth < 0.045F &&
                   (found.both_signs || !needs_signs);
        }
        vxs_float3 edge =
            faces == 1 ? vxsi_float3_unit(vxsi_float3_cross(normal, found.normal)) : site->axis;
        vxs_float3 way = faces == 1 ? vxsi_float3_cross(edge, normal) : edge;
        float rate = side * vxsi_float3_dot(way, found.normal);
        if (fabsf(rate) < 0.1F) {
            return false;
        }
        site->at = vxsi_float3_plus(site->at, -(found.overshoot + 0.02F) / rate, way);
        site->axis = edge;
        site->shape = faces == 1 ? VXSI_LONGEST_SEGMENT : VXSI_POINT_SHAPE;
    }
    return false;
}

/* For a voxel whose own differences straddle a kink: its foot on the plane of a face nearby. That
 * is the farthest plane that is no farther than its value says. */
VXSI_FN bool vxsi_site_on_nearby_face(const vxsi_surroundings *near, vxs_coord from, float height,
                                      vxsi_site *site)
{
    float side = height < 0 ? -1.0F : 1.0F;
    float best = -FLT_MAX;
    VXSI_ROLLED
    for (int32_t i = 0; i < VXSI_NEARBY; i++) {
        vxs_coord step = vxsi_nearby_step(i);
        vxs_coord at = vxsi_coord_sum(from, step);
        uint32_t traits = vxsi_traits_nearby(near, from, step);
        if (!(traits & VXSI_PLANE)) {
            continue;
        }
        vxs_float3 normal = vxsi_traits_normal(traits);
        float above =
            vxsi_height_near(near, at) - vxsi_float3_dot(normal, vxsi_place_of(near, step));
        /* The nearer voxel is the better witness where the face is curved. */
        float score = -fabsf(above - height) - 0.005F * vxsi_float3_square(vxsi_float3_from(step));
        if (side * (above - height) <= 0.04F && score > best) {
            best = score;
            site->axis = normal;
            site->at = vxsi_float3_plus(vxsi_place_of(near, from),
                                        fabsf(above - height) <= 0.04F ? -height : -above, normal);
        }
    }
    site->shape = vxsi_least_shape(near);
    return best > -FLT_MAX;
}

/* Whether a rough voxel lies among distances, which then describe the surface better than it can.
 */
VXSI_FN bool vxsi_is_among_distances(const vxsi_surroundings *near, uint32_t voxel)
{
    vxs_coord at = vxsi_voxel_coord(vxs_coord_of(0, 0, 0), voxel);
    uint32_t all = 0;
    for (int32_t i = 0; i < VXSI_NEARBY && !(all & VXSI_EXACT); i++) {
        all |= vxsi_traits_nearby(near, at, vxsi_nearby_step(i));
    }
    return all & VXSI_EXACT;
}

/* What became of a voxel's search for its closest point. */
enum { VXSI_FOUND_SITE = 1, VXSI_VALUE_CONFIRMED = 2, VXSI_VALUE_REFUTED = 4 };

/* Where the closest point lands on a smooth part, that has its own sites and can judge the value.
 * Returns 0 elsewhere. */
VXSI_FN uint32_t vxsi_judge_by_smooth_part(const vxsi_surroundings *near, vxs_float3 closest,
                                           vxs_float3 normal)
{
    vxs_coord other = vxsi_voxel_below(near, closest, 0.5F);
    uint32_t traits = vxsi_traits_near(near, other);
    vxs_float3 theirs = vxsi_traits_normal(traits);
    if (!(traits & VXSI_SMOOTH) || vxsi_float3_dot(theirs, normal) < 0.98F) {
        return 0;
    }
    float found = vxsi_height_near(near, other);
    int axis = fabsf(theirs.x) > fabsf(theirs.y) ? 0 : 1;
    axis = fabsf(vxsi_float3_at(theirs, (uint32_t)axis)) > fabsf(theirs.z) ? axis : 2;
    vxs_coord step =
        vxsi_axis_step(axis, found * vxsi_float3_at(theirs, (uint32_t)axis) > 0 ? -1 : 1);
    if (!(traits & VXSI_ON_SURFACE) &&
        !(vxsi_traits_near(near, vxsi_coord_sum(other, step)) & VXSI_ON_SURFACE)) {
        return 0;
    }
    float miss =
        found + vxsi_float3_dot(vxsi_float3_sub(closest, vxsi_place_of(near, other)), theirs);
    return fabsf(miss) < 0.06F && !(traits & VXSI_SHALLOW) ? VXSI_VALUE_CONFIRMED
                                                           : VXSI_VALUE_REFUTED;
}

VXSI_FN float vxsi_site_distance(const vxsi_surroundings *near, vxs_coord at, const vxsi_site *site)
{
    return sqrtf(vxsi_float3_square(vxsi_float3_sub(site->at, vxsi_place_of(near, at))));
}

/* The site that a voxel finds along its normal, if it has one. */
VXSI_FN uint32_t vxsi_site_along_normal(const vxsi_surroundings *near, uint32_t voxel,
                                        bool needs_signs, vxsi_site *site)
{
    uint32_t traits = near->traits[voxel];
    vxs_coord at = vxsi_voxel_coord(vxs_coord_of(0, 0, 0), voxel);
    if (traits & VXSI_ON_SURFACE) {
        *site = vxsi_smooth_site(near, at, traits);
        return VXSI_FOUND_SITE |
               (traits & VXSI_EXACT && near->args->may_be_distances ? VXSI_VALUE_CONFIRMED : 0);
    }
    float height = near->values[voxel] * near->args->per_voxel;
    bool is_kinked = traits & VXSI_KINKED;
    if (!near->args->may_be_distances || !(fabsf(height) <= 2.1F) ||
        !(is_kinked || traits & VXSI_EXACT)) {
        return 0;
    }
    vxs_float3 normal = vxsi_traits_normal(traits);
    uint32_t verdict = vxsi_judge_by_smooth_part(
        near, vxsi_float3_plus(vxsi_place_of(near, at), -height, normal), normal);
    if (verdict == VXSI_VALUE_CONFIRMED || (verdict && traits & VXSI_SMOOTH)) {
        return verdict;
    }
    bool is_flat = traits & VXSI_PLANE;
    if (is_kinked) {
        is_flat = vxsi_site_on_nearby_face(near, at, height, site);
        if (is_flat) {
            normal = site->axis;
        } else {
            site->at = vxsi_float3_plus(vxsi_place_of(near, at), -height, normal);
            site->axis = normal;
            if (traits & VXSI_SHALLOW ||
                !(near->args->hops || vxsi_is_among_distances(near, voxel))) {
                return 0;
            }
        }
    } else {
        *site = vxsi_projected_site(near, at);
    }
    /* A face that is nearer than the value says cannot be what the value measures. */
    bool explains = vxsi_site_distance(near, at, site) > fabsf(height) - 0.04F;
    if (!vxsi_verify_site(near, at, is_flat, normal, needs_signs, site)) {
        return 0;
    }
    bool reaches = vxsi_site_distance(near, at, site) < fabsf(height) + (is_kinked ? 0.1F : 0.04F);
    return VXSI_FOUND_SITE | (reaches ? VXSI_VALUE_CONFIRMED : explains ? VXSI_VALUE_REFUTED : 0);
}

/* The share of the way to a neighbour at which the sign changes, or 2 if it does not. An infinity
 * puts the surface halfway. */
VXSI_FN float vxsi_crossing_share(const vxsi_surroundings *near, vxs_coord at, int face)
{
    float own = vxsi_value_near(near, at);
    float other = vxsi_value_near(near, vxsi_coord_sum(at, vxsi_face_step(face)));
    if ((own < 0) == (other < 0)) {
        return 2;
    }
    return fabsf(own) <= FLT_MAX && fabsf(other) <= FLT_MAX ? 1 / (1 - other / (own + 0)) : 0.5F;
}

enum { VXSI_NEAREST_FACE = 6 };

/* The crossing on the edge through one face of a rough voxel, unless the voxel at its other end is
 * rough too and nearer to it. */
VXSI_FN bool vxsi_site_at_crossing(const vxsi_surroundings *near, uint32_t voxel, int face,
                                   bool among_distances, vxsi_site *site)
{
    vxs_coord at = vxsi_voxel_coord(vxs_coord_of(0, 0, 0), voxel);
    bool nearest = face == VXSI_NEAREST_FACE;
    int last = nearest ? 5 : face;
    float share = 2;
    VXSI_ROLLED
    for (int tried = nearest ? 0 : face; tried <= last; tried++) {
        float found = vxsi_crossing_share(near, at, tried);
        face = found < share ? tried : face;
        share = vxsi_min(found, share);
    }
    if (share > 1) {
        return false;
    }
    vxs_coord step = vxsi_face_step(face);
    uint32_t other = vxsi_traits_near(near, vxsi_coord_sum(at, step));
    if (!nearest && vxsi_is_rough(other) && share > (face % 2 ? 0.501F : 0.4995F)) {
        return false;
    }
    vxs_float3 outward =
        vxsi_float3_scale(vxsi_float3_from(step), near->values[voxel] < 0 ? 1.0F : -1.0F);
    vxs_float3 own = vxsi_traits_normal(near->traits[voxel]);
    vxs_float3 theirs = other ? vxsi_traits_normal(other) : own;
    /* Across a thin wall a central difference points anywhere. */
    own = vxsi_float3_dot(own, outward) > 0 ? own : outward;
    theirs = vxsi_float3_dot(theirs, outward) > 0 ? theirs : outward;
    site->at = vxsi_float3_plus(vxsi_place_of(near, at), share, vxsi_place_of(near, step));
    site->axis = vxsi_float3_plus(vxsi_float3_scale(own, 1 - share), share, theirs);
    site->shape = among_distances ? vxsi_least_shape(near) : vxsi_disc_shape(0.4F);
    if (!among_distances) {
        return true;
    }
    vxsi_objection found = vxsi_object_to(near, site->at, 0, at, own);
    return found.depth < 0.03F && !found.unknown_signs;
}

/* Inside VXSI_TEAM_FOR(bit, 32): appends the site of each lane that has one, while there is room.
 */
VXSI_FN void vxsi_append_site(const vxsi_surface_sites_args *args, uint64_t leaf, uint32_t *count,
                              uint32_t bit, bool found, vxsi_site site)
{
    uint64_t finders = vxsi_team_ballot(found, bit);
    uint32_t place = *count + vxsi_popcount(finders & (((uint64_t)1 << bit) - 1));
    if (found && place < VXSI_LEAF_SITES) {
        args->sites[leaf * VXSI_LEAF_SITES + place] = vxsi_pack_site(&args->metric, site);
    }
    *count += vxsi_popcount(finders);
}

/* A leaf with more rough voxels than this may lack room for all its crossings. Each of them then
 * gives only its nearest. */
enum { VXSI_MOST_ROUGH_VOXELS = 256 };

/* Writes the leaf's sides and its interface, and counts its rough voxels. */
VXSI_FN uint32_t vxsi_find_interface(const vxsi_surroundings *near, uint64_t leaf)
{
    uint32_t rough_count = 0;
    uint32_t any_inside = 0;
    uint32_t any_outside = 0;
    for (size_t half = 0; half < 16; half++) {
        const uint32_t *traits = near->traits + 32 * half;
        const float *values = near->values + 32 * half;
        uint32_t inside = 0;
        uint32_t beside = 0;
        uint32_t rough = 0;
        VXSI_VOTE(inside, bit, values[bit] < 0);
        VXSI_VOTE(beside, bit, (traits[bit] & VXSI_INTERFACE) != 0);
        VXSI_VOTE(rough, bit, vxsi_is_rough(traits[bit]));
        if (VXSI_LANE == 0) {
            near->args->interfaces[leaf].voxels[half] = beside;
        }
        rough_count += vxsi_popcount(rough);
        any_inside |= inside;
        any_outside |= ~inside;
    }
    if (VXSI_LANE == 0) {
        near->args->sides[leaf] = !any_inside   ? VXSI_MARK_BACKGROUND
                                  : any_outside ? VXSI_MARK_CHILD
                                                : VXSI_MARK_INSIDE;
    }
    return rough_count;
}

/* Whether a voxel that has just changed sides is near enough to have set this one's value. */
VXSI_FN bool vxsi_is_doubted(const vxsi_surroundings *near, uint32_t voxel)
{
    vxs_coord at = vxsi_voxel_coord(vxs_coord_of(0, 0, 0), voxel);
    float unknown = near->values[voxel] < 0 ? -VXSI_UNKNOWN_DISTANCE : VXSI_UNKNOWN_DISTANCE;
    bool found = false;
    for (int32_t i = 0; i < VXSI_NEARBY && !found; i++) {
        found = vxsi_value_near(near, vxsi_coord_sum(at, vxsi_nearby_step(i))) == unknown;
    }
    return found;
}

/* Appends the sites of 32 voxels, and writes which of them are pinned or doubted. */
VXSI_FN void vxsi_append_sites(const vxsi_surroundings *near, uint64_t leaf, uint32_t half,
                               bool crowded, uint32_t *count)
{
    const vxsi_surface_sites_args *args = near->args;
    const uint32_t *traits = near->traits + 32 * (size_t)half;
    bool doubtful = args->hops && args->hops[leaf] < args->doubtful_hops;
    uint32_t candidates = 0;
    uint32_t pinned = 0;
    uint32_t doubted = 0;
    VXSI_VOTE(candidates, bit,
              ((traits[bit] & VXSI_INTERFACE) != 0) |
                  (fabsf((near->values + 32 * (size_t)half)[bit]) * args->per_voxel <= 2.1F));
    VXSI_TEAM_FOR_BITS (bit, candidates) {
        uint32_t voxel = 32 * half + bit;
        vxsi_site site = {{0, 0, 0}, {0, 0, 0}, 0};
        uint32_t outcome =
            candidates >> bit & 1 ? vxsi_site_along_normal(near, voxel, doubtful, &site) : 0;
        vxsi_append_site(args, leaf, count, bit, outcome & VXSI_FOUND_SITE, site);
        bool crosses = !outcome && vxsi_is_rough(traits[bit]);
        bool among_distances = outcome < VXSI_VALUE_CONFIRMED && args->may_be_distances &&
                               candidates >> bit & 1 && traits[bit] & VXSI_KINKED &&
                               vxsi_is_among_distances(near, voxel);
        pinned |=
            (uint32_t)vxsi_team_ballot(among_distances || outcome & VXSI_VALUE_CONFIRMED, bit);
        doubted |= (uint32_t)vxsi_team_ballot(doubtful && traits[bit] & VXSI_INTERFACE &&
                                                  !(traits[bit] & VXSI_EXACT) &&
                                                  vxsi_is_doubted(near, voxel),
                                              bit);
        int end = !vxsi_team_any(crosses) ? 0 : crowded ? VXSI_NEAREST_FACE + 1 : 6;
        for (int face = crowded ? VXSI_NEAREST_FACE : 0; face < end; face++) {
            bool found =
                crosses && vxsi_site_at_crossing(near, voxel, face, among_distances, &site);
            vxsi_append_site(args, leaf, count, bit, found, site);
        }
    }
    if (VXSI_LANE == 0) {
        args->interfaces[leaf].pinned[half] = pinned;
        args->interfaces[leaf].doubted[half] = doubted;
    }
}

VXSI_TEAM_KERNEL(surface_sites, const vxsi_surface_sites_args *args, uint64_t leaf)
{
    const vxsi_ref *around = args->neighbours + leaf * VXSI_NEIGHBOURS;
    vxsi_surroundings near = {args, around, vxsi_cell_of(&args->values, around[VXSI_CENTRE]).leaf,
                              (const uint32_t *)vxsi_span_at(&args->traits, around[VXSI_CENTRE],
                                                             VXS_LEAF_VOXELS * sizeof(uint32_t))};
    bool wanted = !args->hops || args->hops[leaf] <= args->most_hops;
    bool crowded = wanted && vxsi_find_interface(&near, leaf) > VXSI_MOST_ROUGH_VOXELS;
    uint32_t count = 0;
    for (uint32_t half = 0; half < 16 && wanted; half++) {
        vxsi_append_sites(&near, leaf, half, crowded, &count);
    }
    if (VXSI_LANE == 0) {
        args->counts[leaf] = count < VXSI_LEAF_SITES ? count : (uint32_t)VXSI_LEAF_SITES;
    }
}

#endif
