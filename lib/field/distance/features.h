/* Sites on sharp edges, corners and thin parts, from the distances that point at them. */
#ifndef VXSI_FIELD_DISTANCE_FEATURES_H
#define VXSI_FIELD_DISTANCE_FEATURES_H

#include "field/distance/surroundings.h"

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
        site.shape = near->args->doubtful_hops ? (uint32_t)VXSI_FLAT_DISC
                                               : VXSI_LONGEST_SEGMENT + (trace > 1.85F ? 3U : 2U);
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
        float squared = vxsi_float3_square(offset);
        if (!is_unknown && height * height > squared) {
            found.depth = vxsi_max(fabsf(height) - sqrtf(squared), found.depth);
        }
        found.unknown_signs |= !is_unknown ? 0 : value < 0 ? 1 : 2;
        signs |= height < 0 ? 1 : 2;
        bool is_farther = side * (height + vxsi_float3_dot(normal, offset)) > 0.05F;
        uint32_t traits = is_farther ? vxsi_traits_near(near, at) : 0;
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
        if (cosine < 0.985F && at_voxel <= own + 0.02F && overshoot > found.overshoot) {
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
                              vxs_float3 normal, vxsi_site *site)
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
                   (found.both_signs || !near->doubtful);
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
        /* The nearer voxel is the better witness where the face is curved. */
        float remoteness = 0.005F * vxsi_float3_square(vxsi_float3_from(step));
        if (-remoteness <= best) {
            break;
        }
        vxs_coord at = vxsi_coord_sum(from, step);
        uint32_t traits = vxsi_traits_near(near, at);
        if (!(traits & VXSI_PLANE)) {
            continue;
        }
        vxs_float3 normal = vxsi_traits_normal(traits);
        float above =
            vxsi_height_near(near, at) - vxsi_float3_dot(normal, vxsi_place_of(near, step));
        float score = -fabsf(above - height) - remoteness;
        if (side * (above - height) <= 0.04F && score > best) {
            best = score;
            site->axis = normal;
            site->at = vxsi_float3_plus(
                vxsi_place_of(near, from),
                fabsf(above - height) <= 0.04F || fabsf(height) < 0.08F ? -height : -above, normal);
        }
    }
    site->shape = vxsi_least_shape(near);
    return best > -FLT_MAX;
}

/* Whether the values around a voxel rise as the distance to a plane does, on one side of it along
 * every axis. A voxel that faces an edge has no such plane, unless CSG left it. */
VXSI_FN bool vxsi_measures_plane(const vxsi_surroundings *near, vxs_coord at, vxs_float3 normal)
{
    float height = vxsi_height_near(near, at);
    uint32_t axes = 0;
    VXSI_ROLLED
    for (int face = 0; face < 6; face++) {
        vxs_coord step = vxsi_face_step(face);
        float rise = vxsi_height_near(near, vxsi_coord_sum(at, step)) - height;
        bool agrees = fabsf(rise - vxsi_float3_dot(normal, vxsi_place_of(near, step))) < 0.04F;
        axes |= (uint32_t)agrees << face / 2;
    }
    return axes == 7;
}

#endif
