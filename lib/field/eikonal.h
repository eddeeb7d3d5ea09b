/* Distances from the values around one voxel: seeds beside the surface, and the upwind solution of
 * the eikonal equation |grad phi| = 1 further from it. */
#ifndef VXSI_FIELD_EIKONAL_H
#define VXSI_FIELD_EIKONAL_H

#include "field/band_units.h"

/* Whether any of the 26 neighbours has the other sign. */
VXSI_FN bool vxsi_sign_changes_around(vxsi_patch patch)
{
    float least = FLT_MAX;
    float greatest = -FLT_MAX;
    VXSI_UNROLL
    for (int i = 0; i < VXSI_NEIGHBOURS; i++) {
        vxs_coord step = vxsi_neighbour_step(i);
        least = vxsi_min(vxsi_at(patch, step.x, step.y, step.z), least);
        greatest = vxsi_max(vxsi_at(patch, step.x, step.y, step.z), greatest);
    }
    return (least < 0) & (greatest >= 0);
}

/* Next to a change of sign: the distance to the surface, as value over slope, and no more than to
 * where an edge crosses it. Elsewhere: the background, with the value's sign.
 *
 * A voxel diagonally off a sharp edge is seeded too. Its nearer neighbours are hardly lower than
 * itself, so extending from them would chamfer the edge by half a voxel. */
VXSI_FN float vxsi_seed_distance(const vxsi_band_units *units, vxsi_patch patch)
{
    float centre = vxsi_at(patch, 0, 0, 0);
    float scale = centre < 0 ? -units->per_voxel : units->per_voxel;
    float phi = centre * scale;
    float slope_squared = 0;
    float drop_squared = 0;
    float crossing = FLT_MAX;
    VXSI_UNROLL
    for (int axis = 0; axis < 3; axis++) {
        float before = vxsi_along(patch, axis, -1);
        float after = vxsi_along(patch, axis, 1);
        bool crosses = ((before < 0) != (centre < 0)) | ((after < 0) != (centre < 0));
        float drop_before = phi - before * scale;
        float drop_after = phi - after * scale;
        float drop = vxsi_max(drop_before, drop_after);
        /* A central difference says nothing across a ridge, such as the middle of a thin wall. */
        bool ridge = crosses & (vxsi_min(drop_before, drop_after) >= 0);
        float slope = ridge ? drop : 0.5F * (drop_before - drop_after);
        slope_squared = fmaf(slope * slope, units->weights[axis], slope_squared);
        drop_squared = fmaf(vxsi_max(drop, 0) * drop, units->weights[axis], drop_squared);
        float reach = phi / drop * units->sides[axis];
        crossing = crosses ? vxsi_min(vxsi_min(reach, units->sides[axis]), crossing) : crossing;
    }
    float estimate = phi / sqrtf(slope_squared);
    bool off_edge =
        vxsi_sign_changes_around(patch) & (2 * drop_squared < slope_squared) & (estimate < 1.75F);
    float distance = vxsi_min(estimate, crossing);
    /* However thin the band, these voxels must stay within it. */
    distance = vxsi_min(distance, 0.999F * units->background * units->per_voxel);
    return vxsi_band_value(units, ((crossing < FLT_MAX) | off_edge) ? distance : FLT_MAX,
                           centre < 0);
}

/* What one axis contributes to the eikonal equation: weight * (distance - base)^2, above base. */
typedef struct vxsi_upwind {
    float base, weight;
} vxsi_upwind;

VXSI_FN vxsi_upwind vxsi_upwind_along(vxsi_patch patch, int axis, float scale, float weight,
                                      bool first_order)
{
    float before = vxsi_along(patch, axis, -1) * scale;
    float after = vxsi_along(patch, axis, 1) * scale;
    float far_before = vxsi_along(patch, axis, -2) * scale;
    float far_after = vxsi_along(patch, axis, 2) * scale;
    float near = vxsi_min(before, after);
    float far = before < after ? far_before : far_after;
    bool second_order = (far < near) & !first_order;
    vxsi_upwind upwind = {second_order ? fmaf(near - far, 1.0F / 3, near) : near,
                          second_order ? 2.25F * weight : weight};
    return upwind;
}

VXSI_FN vxsi_upwind vxsi_upwind_pick(bool first, vxsi_upwind a, vxsi_upwind b)
{
    vxsi_upwind picked = {first ? a.base : b.base, first ? a.weight : b.weight};
    return picked;
}

/* Solves the eikonal equation at a voxel from its neighbours nearer the surface, to second order.
 * An unknown neighbour holds the background, and so can never lower a distance within the band. */
VXSI_FN float vxsi_solve_eikonal(const vxsi_band_units *units, vxsi_patch patch, bool first_order)
{
    bool inside = vxsi_at(patch, 0, 0, 0) < 0;
    float scale = inside ? -units->per_voxel : units->per_voxel;
    vxsi_upwind x = vxsi_upwind_along(patch, 0, scale, units->weights[0], first_order);
    vxsi_upwind y = vxsi_upwind_along(patch, 1, scale, units->weights[1], first_order);
    vxsi_upwind z = vxsi_upwind_along(patch, 2, scale, units->weights[2], first_order);
    vxsi_upwind low = vxsi_upwind_pick(x.base < y.base, x, y);
    vxsi_upwind high = vxsi_upwind_pick(x.base < y.base, y, x);
    vxsi_upwind first = vxsi_upwind_pick(low.base < z.base, low, z);
    vxsi_upwind rest = vxsi_upwind_pick(low.base < z.base, z, low);
    vxsi_upwind second = vxsi_upwind_pick(rest.base < high.base, rest, high);
    vxsi_upwind third = vxsi_upwind_pick(rest.base < high.base, high, rest);

    /* An axis counts if the earlier ones alone would put the distance above its base. */
    float b = second.base - first.base;
    float c = third.base - first.base;
    float weight_b = first.weight * b * b < 1 ? second.weight : 0;
    float weight_c =
        first.weight * c * c + second.weight * (c - b) * (c - b) < 1 ? third.weight : 0;
    float weights = first.weight + weight_b + weight_c;
    float linear = weight_b * b + weight_c * c;
    float constant = weight_b * b * b + weight_c * c * c - 1;
    float above_base =
        (linear + sqrtf(vxsi_max(linear * linear - weights * constant, 0))) / weights;
    return vxsi_band_value(units, first.base + above_base, inside);
}

#endif
