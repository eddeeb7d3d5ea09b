/* The kernel that takes sites from a level set's band. surface.c explains the method. */
#ifndef VXSI_FIELD_DISTANCE_SURFACE_KERNELS_H
#define VXSI_FIELD_DISTANCE_SURFACE_KERNELS_H

#include "field/distance/features.h"

VXSI_FN bool vxsi_is_rough(uint32_t traits)
{
    return (traits & (VXSI_INTERFACE | VXSI_SMOOTH)) == VXSI_INTERFACE;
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

/* What became of a voxel's search for its closest point. */
enum {
    VXSI_FOUND_SITE = 1,
    VXSI_VALUE_CONFIRMED = 2,
    VXSI_VALUE_REFUTED = 4,
    VXSI_VALUE_SHORT = 8
};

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

/* The site that a voxel finds along its normal, if it has one. */
VXSI_FN uint32_t vxsi_site_along_normal(const vxsi_surroundings *near, uint32_t voxel,
                                        vxsi_site *site)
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
    if (near->is_plain && traits & VXSI_SMOOTH) {
        return VXSI_VALUE_CONFIRMED;
    }
    vxs_float3 normal = vxsi_traits_normal(traits);
    uint32_t verdict = vxsi_judge_by_smooth_part(
        near, vxsi_float3_plus(vxsi_place_of(near, at), -height, normal), normal);
    if (verdict == VXSI_VALUE_CONFIRMED || (verdict && traits & VXSI_SMOOTH)) {
        return verdict;
    }
    if (near->film_side * height > 0) {
        return 0;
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
    if (!vxsi_verify_site(near, at, is_flat, normal, site)) {
        return 0;
    }
    float squared = vxsi_float3_square(vxsi_float3_sub(site->at, vxsi_place_of(near, at)));
    /* Around an edge of true distances, many voxels face the edge itself. */
    bool is_short = is_flat && squared > vxsi_squared(fabsf(height) + 0.08F) &&
                    vxsi_measures_plane(near, at, normal) &&
                    !vxsi_is_near_exact(near, voxel, 6, VXSI_SMOOTH);
    return VXSI_FOUND_SITE | (is_short ? VXSI_VALUE_SHORT : 0) |
           (is_kinked || squared < vxsi_squared(fabsf(height) + 0.04F) ? VXSI_VALUE_CONFIRMED
                                                                       : VXSI_VALUE_REFUTED);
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

/* Writes the leaf's sides and its interface, and sums them up in the surroundings. */
VXSI_FN void vxsi_find_interface(vxsi_surroundings *near, uint64_t leaf)
{
    uint32_t rough_count = 0;
    const uint32_t plain = VXSI_SMOOTH | VXSI_EXACT;
    const float reach = 1.99F / near->args->per_voxel;
    uint32_t any_uneven = 0;
    uint32_t any_inside = 0;
    uint32_t any_outside = 0;
    for (size_t half = 0; half < 16; half++) {
        const uint32_t *traits = near->traits + 32 * half;
        const float *values = near->values + 32 * half;
        uint32_t inside = 0;
        uint32_t beside = 0;
        uint32_t rough = 0;
        uint32_t uneven = 0;
        VXSI_VOTE(uneven, bit, (fabsf(values[bit]) < reach) & ((traits[bit] & plain) != plain));
        VXSI_VOTE(inside, bit, values[bit] < 0);
        VXSI_VOTE(beside, bit, (traits[bit] & VXSI_INTERFACE) != 0);
        VXSI_VOTE(rough, bit, vxsi_is_rough(traits[bit]));
        if (VXSI_LANE == 0) {
            near->args->interfaces[leaf].voxels[half] = beside;
        }
        rough_count += vxsi_popcount(rough);
        any_uneven |= uneven;
        any_inside |= inside;
        any_outside |= ~inside;
    }
    if (VXSI_LANE == 0) {
        near->args->sides[leaf] = !any_inside   ? VXSI_MARK_BACKGROUND
                                  : any_outside ? VXSI_MARK_CHILD
                                                : VXSI_MARK_INSIDE;
    }
    near->rough_count = rough_count;
    near->is_plain = any_inside && any_outside && !any_uneven && !near->doubtful;
}

/* Whether a film, or a voxel that has just changed sides, may have set this one's value. */
VXSI_FN bool vxsi_is_doubted(const vxsi_surroundings *near, uint32_t voxel)
{
    vxs_coord at = vxsi_voxel_coord(vxs_coord_of(0, 0, 0), voxel);
    if (near->film_side != 0) {
        return near->film_side * near->values[voxel] > 0 && near->traits[voxel] & VXSI_SHALLOW;
    }
    float unknown = near->values[voxel] < 0 ? -VXSI_UNKNOWN_DISTANCE : VXSI_UNKNOWN_DISTANCE;
    bool found = false;
    for (int32_t i = 0; i < VXSI_NEARBY && !found && !(near->traits[voxel] & VXSI_EXACT); i++) {
        found = vxsi_value_near(near, vxsi_coord_sum(at, vxsi_nearby_step(i))) == unknown;
    }
    return found;
}

/* Faces that pass through voxels change no sign at their edges. */
VXSI_FN bool vxsi_touches_zero(const vxsi_surroundings *near, uint32_t voxel)
{
    vxs_coord at = vxsi_voxel_coord(vxs_coord_of(0, 0, 0), voxel);
    bool found = false;
    for (int face = 0; face < 6; face++) {
        found |= vxsi_value_near(near, vxsi_coord_sum(at, vxsi_face_step(face))) == 0;
    }
    return found;
}

/* Whether a voxel beside the surface is near a sharp feature of a distance field. */
VXSI_FN bool vxsi_is_at_crease(const vxsi_surroundings *near, uint32_t voxel, uint32_t outcome)
{
    uint32_t traits = near->traits[voxel];
    if ((traits & VXSI_EXACT && outcome != VXSI_VALUE_REFUTED) ||
        (vxsi_is_rough(traits) && traits & VXSI_PLAUSIBLE)) {
        return true;
    }
    vxs_coord at = vxsi_voxel_coord(vxs_coord_of(0, 0, 0), voxel);
    bool is_bent =
        !(traits & VXSI_SMOOTH) || (traits & VXSI_KINKED && outcome != VXSI_VALUE_REFUTED);
    for (int face = 0; face < 6 && !is_bent; face++) {
        is_bent = vxsi_is_rough(vxsi_traits_near(near, vxsi_coord_sum(at, vxsi_face_step(face))));
    }
    for (int32_t i = 0; i < VXSI_NEARBY && !is_bent && near->rough_count; i++) {
        is_bent = vxsi_is_rough(vxsi_traits_nearby(near, at, i));
    }
    return is_bent && vxsi_is_among_distances(near, voxel);
}

/* One face at a time, so that the order of the sites does not depend on the size of a team. */
VXSI_FN void vxsi_append_crossings(const vxsi_surroundings *near, uint64_t leaf, uint32_t half,
                                   uint32_t voxels, uint32_t among_distances, bool crowded,
                                   uint32_t *count)
{
    int end = !voxels ? 0 : crowded ? VXSI_NEAREST_FACE + 1 : 6;
    for (int face = crowded ? VXSI_NEAREST_FACE : 0; face < end; face++) {
        VXSI_TEAM_FOR_BITS (bit, voxels) {
            vxsi_site site = {{0, 0, 0}, {0, 0, 0}, 0};
            bool found =
                voxels >> bit & 1 && vxsi_site_at_crossing(near, 32 * half + bit, face,
                                                           among_distances >> bit & 1, &site);
            vxsi_append_site(near->args, leaf, count, bit, found, site);
        }
    }
}

/* Appends the sites of 32 voxels, and writes their bits of the interface. */
VXSI_FN void vxsi_append_sites(const vxsi_surroundings *near, uint64_t leaf, uint32_t half,
                               bool crowded, uint32_t *count)
{
    const vxsi_surface_sites_args *args = near->args;
    const uint32_t *traits = near->traits + 32 * (size_t)half;
    uint32_t candidates = 0;
    uint32_t pinned = 0;
    uint32_t creased = 0;
    uint32_t doubted = 0;
    uint32_t crossing = 0;
    uint32_t among = 0;
    VXSI_VOTE(candidates, bit,
              ((traits[bit] & VXSI_INTERFACE) != 0) |
                  (fabsf((near->values + 32 * (size_t)half)[bit]) * args->per_voxel <= 2.1F));
    VXSI_TEAM_FOR_BITS (bit, candidates) {
        uint32_t voxel = 32 * half + bit;
        bool is_candidate = candidates >> bit & 1;
        vxsi_site site = {{0, 0, 0}, {0, 0, 0}, 0};
        uint32_t outcome = is_candidate ? vxsi_site_along_normal(near, voxel, &site) : 0;
        vxsi_append_site(args, leaf, count, bit, outcome & VXSI_FOUND_SITE, site);
        bool crosses = !outcome && vxsi_is_rough(traits[bit]);
        bool among_distances = outcome < VXSI_VALUE_CONFIRMED && args->may_be_distances &&
                               is_candidate && (crosses || !args->hops) &&
                               traits[bit] & VXSI_KINKED && vxsi_is_among_distances(near, voxel);
        bool is_beside = traits[bit] & VXSI_INTERFACE;
        bool is_short = args->hops ? is_beside && near->doubtful && vxsi_is_doubted(near, voxel)
                                   : outcome & VXSI_VALUE_SHORT;
        bool at_crease = !args->hops && args->may_be_distances &&
                         (is_beside || (among_distances && vxsi_touches_zero(near, voxel))) &&
                         vxsi_is_at_crease(near, voxel, outcome);
        creased |= (uint32_t)vxsi_team_ballot(at_crease, bit);
        pinned |=
            (uint32_t)vxsi_team_ballot(among_distances || outcome & VXSI_VALUE_CONFIRMED, bit);
        doubted |= (uint32_t)vxsi_team_ballot(is_short, bit);
        crossing |=
            (uint32_t)vxsi_team_ballot(crosses && !(among_distances && near->film_side != 0), bit);
        among |= (uint32_t)vxsi_team_ballot(among_distances, bit);
    }
    vxsi_append_crossings(near, leaf, half, crossing, among, crowded, count);
    if (VXSI_LANE == 0) {
        args->interfaces[leaf].pinned[half] = pinned;
        args->interfaces[leaf].creased[half] = creased;
        args->interfaces[leaf].doubted[half] = doubted;
    }
}

VXSI_RESIDENT_TEAM_KERNEL(8, surface_sites, const vxsi_surface_sites_args *args, uint64_t leaf)
{
    const vxsi_ref *around = args->neighbours + leaf * VXSI_NEIGHBOURS;
    bool doubtful = args->hops && args->hops[leaf] < args->doubtful_hops;
    vxsi_surroundings near = {doubtful,
                              doubtful ? args->film_side : 0,
                              args,
                              around,
                              vxsi_cell_of(&args->values, around[VXSI_CENTRE]).leaf,
                              (const uint32_t *)vxsi_span_at(&args->traits, around[VXSI_CENTRE],
                                                             VXS_LEAF_VOXELS * sizeof(uint32_t)),
                              0,
                              false};
    bool wanted = !args->hops || args->hops[leaf] <= args->most_hops;
    if (wanted) {
        vxsi_find_interface(&near, leaf);
    }
    bool crowded = near.rough_count > VXSI_MOST_ROUGH_VOXELS;
    uint32_t count = 0;
    for (uint32_t half = 0; half < 16 && wanted; half++) {
        vxsi_append_sites(&near, leaf, half, crowded, &count);
    }
    if (VXSI_LANE == 0) {
        args->counts[leaf] = count < VXSI_LEAF_SITES ? count : (uint32_t)VXSI_LEAF_SITES;
    }
}

#endif
