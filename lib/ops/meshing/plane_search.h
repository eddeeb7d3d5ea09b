/* For sharp meshes: finds which nearby face an edge passes through, from their tangent planes. */
#ifndef VXSI_OPS_MESHING_PLANE_SEARCH_H
#define VXSI_OPS_MESHING_PLANE_SEARCH_H

#include "ops/meshing/contour.h"

/* The cosine of 20 degrees. Planes that differ by more belong to different faces. */
#define VXSI_CREASE_COSINE 0.94

/* In voxels: how far a plane may be from a value that it accounts for, apart from curvature. */
#define VXSI_PLANE_SLACK 0.03
#define VXSI_SAME_PLANE 1e-3 /* and from one that is on it exactly */
#define VXSI_LEAST_STEP 0.7  /* between parallel planes of different faces */

enum { VXSI_NEARBY_FACES = 5 };

/* A borrowing edge's source is its donor's place in the 8-cube that begins so far before it. */
enum { VXSI_DONOR_REACH = 3, VXSI_NO_DONOR = VXS_LEAF_VOXELS, VXSI_DONOR_SHELLS = 3 };

VXSI_FN vxs_coord vxsi_donor_step(uint32_t place)
{
    return vxsi_voxel_coord(vxs_coord_of(-VXSI_DONOR_REACH, -VXSI_DONOR_REACH, -VXSI_DONOR_REACH),
                            place);
}

/* Squared, from the middle of the edge. */
VXSI_FN double vxsi_donor_distance(uint32_t place, int axis)
{
    vxs_coord step = vxsi_donor_step(place);
    return step.x * step.x + step.y * step.y + step.z * step.z - vxsi_coord_along(step, axis) +
           0.25;
}

/* A donor's tangent plane, as seen from the start of an edge. */
typedef struct vxsi_tangent_plane {
    vxs_double3 normal;
    vxs_double3 donor;
    double start; /* the distance from it of the edge's start */
    double slope; /* of the field */
} vxsi_tangent_plane;

VXSI_FN vxsi_tangent_plane vxsi_tangent_plane_of(vxsi_star star, vxs_coord step)
{
    vxsi_tangent_plane plane;
    plane.slope = sqrt(vxsi_length_squared(star.gradient));
    plane.normal = vxsi_scale(star.gradient, 1 / plane.slope);
    plane.donor = vxsi_coord_vector(step);
    plane.start = star.excess / plane.slope - vxsi_dot(plane.normal, plane.donor);
    return plane;
}

typedef struct vxsi_plane_candidate {
    vxsi_tangent_plane plane;
    double cost;
    double slack;
    uint32_t place;
} vxsi_plane_candidate;

/* The search for one edge's plane. */
typedef struct vxsi_plane_search {
    int axis;
    double ends[2];   /* their excess */
    double roughness; /* the greater of theirs */
    double steepest;  /* likewise of their slopes, squared */
    uint32_t count;
    vxsi_plane_candidate faces[VXSI_NEARBY_FACES]; /* the best candidate from each */
} vxsi_plane_search;

VXSI_FN bool vxsi_planes_agree(const vxsi_tangent_plane *a, const vxsi_tangent_plane *b)
{
    return vxsi_dot(a->normal, b->normal) > VXSI_CREASE_COSINE;
}

VXSI_FN bool vxsi_same_face(const vxsi_tangent_plane *a, const vxsi_tangent_plane *b)
{
    return vxsi_planes_agree(a, b) && fabs(a->start - b->start) < VXSI_LEAST_STEP;
}

VXSI_FN double vxsi_plane_height(const vxsi_tangent_plane *plane, int axis, double fraction)
{
    return plane->start + fraction * vxsi_component(plane->normal, axis);
}

/* How far a plane is from the value at one end of the edge. */
VXSI_FN double vxsi_miss_at_end(const vxsi_plane_search *search, const vxsi_tangent_plane *plane,
                                int end)
{
    return fabs(vxsi_plane_height(plane, search->axis, end) - search->ends[end] / plane->slope);
}

/* A curved face that came from a mesh is made of flat facets. Its flattest donor may lie on another
 * facet than the edge, so a donor also pays for missing the edge's values. */
#define VXSI_MISS_COST 8

VXSI_FN vxsi_plane_candidate vxsi_candidate_of(const vxsi_plane_search *search, vxsi_star star,
                                               uint32_t place)
{
    vxsi_tangent_plane plane = vxsi_tangent_plane_of(star, vxsi_donor_step(place));
    double distance = vxsi_donor_distance(place, search->axis);
    double roughness = star.roughness / plane.slope;
    double slack =
        VXSI_PLANE_SLACK + vxsi_min_double(roughness * distance / 2, 2 * VXSI_PLANE_SLACK);
    double miss =
        vxsi_min_double(vxsi_miss_at_end(search, &plane, 0), vxsi_miss_at_end(search, &plane, 1));
    /* A linear crossing is off by at most an eighth of the roughness, so a plane must do better. */
    vxsi_plane_candidate candidate = {
        plane, (roughness + 1e-3) * (distance + 1) + VXSI_MISS_COST * miss,
        vxsi_min_double(slack, search->roughness / plane.slope / 8), place};
    return candidate;
}

VXSI_FN bool vxsi_is_best_of_face(const vxsi_plane_search *search,
                                  const vxsi_plane_candidate *candidate)
{
    bool beaten = false;
    for (uint32_t i = 0; i < search->count; i++) {
        beaten |= search->faces[i].cost <= candidate->cost &&
                  vxsi_same_face(&search->faces[i].plane, &candidate->plane);
    }
    return !beaten;
}

/* It replaces every candidate from its face. */
VXSI_FN void vxsi_add_candidate(vxsi_plane_search *search, vxsi_plane_candidate candidate)
{
    uint32_t count = 0;
    uint32_t worst = 0;
    for (uint32_t i = 0; i < search->count; i++) {
        if (!vxsi_same_face(&search->faces[i].plane, &candidate.plane)) {
            search->faces[count] = search->faces[i];
            worst = search->faces[count].cost > search->faces[worst].cost ? count : worst;
            count++;
        }
    }
    if (count < VXSI_NEARBY_FACES) {
        search->faces[count++] = candidate;
    } else if (candidate.cost < search->faces[worst].cost) {
        search->faces[worst] = candidate;
    }
    search->count = count;
}

/* 1 if two faces make a convex crease, -1 for a concave one, and 0 if they are nearly parallel. At
 * a convex one, each donor is higher above its own plane than above the other's. */
VXSI_FN int vxsi_crease_kind(const vxsi_tangent_plane *a, const vxsi_tangent_plane *b)
{
    double opening = vxsi_dot(vxsi_sub(a->normal, b->normal), vxsi_sub(a->donor, b->donor));
    return vxsi_planes_agree(a, b) ? 0 : opening > 0 ? 1 : -1;
}

/* How far a point of the edge, on one face's plane, is past that face's border. If two neighbours
 * both make convex creases with it and a concave one with each other, or the reverse, the point
 * need only be within one of them. */
VXSI_FN double vxsi_overshoot(const vxsi_plane_search *search, uint32_t face, double fraction)
{
    const vxsi_plane_candidate *faces = search->faces;
    double most = -HUGE_VAL;
    for (uint32_t i = 0; i < search->count; i++) {
        int kind = vxsi_crease_kind(&faces[face].plane, &faces[i].plane);
        double past = kind * vxsi_plane_height(&faces[i].plane, search->axis, fraction);
        for (uint32_t j = 0; j < search->count && kind; j++) {
            if (vxsi_crease_kind(&faces[face].plane, &faces[j].plane) == kind &&
                vxsi_crease_kind(&faces[i].plane, &faces[j].plane) == -kind) {
                past = vxsi_min_double(
                    past, kind * vxsi_plane_height(&faces[j].plane, search->axis, fraction));
            }
        }
        most = kind ? vxsi_max_double(most, past) : most;
    }
    return most;
}

/* Whether the surface can pass a step away from a voxel, in a field as steep as the gradient. The
 * values may be distances in the world or in voxels. */
VXSI_FN bool vxsi_can_reach(const vxsi_world_map *map, double excess, vxs_double3 gradient,
                            vxs_double3 step, double slack)
{
    double in_world = vxsi_length_squared(vxsi_combination(map->duals, gradient)) *
                      vxsi_length_squared(vxsi_combination(map->axes, step));
    double in_voxels = vxsi_length_squared(gradient) * vxsi_length_squared(step);
    return fabs(excess) <=
           sqrt(vxsi_max_double(in_world, in_voxels)) + slack * sqrt(vxsi_length_squared(gradient));
}

/* The face that the edge passes through, or the count if there is none. Beside a crease, unlike on
 * a fillet, some face's plane gives the value at one of the ends. */
VXSI_FN uint32_t vxsi_crossed_face(const vxsi_plane_search *search, const vxsi_world_map *map)
{
    int axis = search->axis;
    double outward = search->ends[0] < 0 ? 1 : -1;
    double least = HUGE_VAL;
    uint32_t best = search->count;
    bool explained = false;
    for (uint32_t i = 0; i < search->count; i++) {
        const vxsi_tangent_plane *plane = &search->faces[i].plane;
        double slack = search->faces[i].slack;
        double change = vxsi_component(plane->normal, axis);
        double fraction = vxsi_min_double(vxsi_max_double(-plane->start / change, 0), 1);
        bool crosses =
            change * outward > 1e-6 && fabs(vxsi_plane_height(plane, axis, fraction)) < slack;
        for (int end = 0; end < 2; end++) {
            explained |= vxsi_miss_at_end(search, plane, end) < slack;
            crosses &= vxsi_can_reach(map, search->ends[end] / plane->slope, plane->normal,
                                      vxsi_axis_vector(axis, fraction - end), slack);
        }
        double past = crosses ? vxsi_overshoot(search, i, fraction) : HUGE_VAL;
        if (past < least) {
            least = past;
            best = i;
        }
    }
    return explained ? best : search->count;
}

/* Whether a face that is already known gives a voxel's value exactly. */
VXSI_FN bool vxsi_is_on_known_face(const vxsi_plane_search *search, vxs_coord step, double excess)
{
    bool known = false;
    for (uint32_t i = 0; i < search->count; i++) {
        const vxsi_tangent_plane *plane = &search->faces[i].plane;
        double height = plane->start + vxsi_dot(plane->normal, vxsi_coord_vector(step));
        known |= fabs(height * plane->slope - excess) < VXSI_SAME_PLANE * plane->slope;
    }
    return known;
}

/* Whether flat faces give the values at both ends exactly, as they do in a thin wall. */
VXSI_FN bool vxsi_ends_are_on_faces(const vxsi_plane_search *search)
{
    return vxsi_is_on_known_face(search, vxs_coord_of(0, 0, 0), search->ends[0]) &&
           vxsi_is_on_known_face(search, vxsi_axis_step(search->axis, 1), search->ends[1]);
}

/* Whether one donor's plane does. */
VXSI_FN bool vxsi_holds_edge(const vxsi_plane_search *search, vxsi_star donor, vxs_coord step)
{
    double start = donor.excess - vxsi_dot(donor.gradient, vxsi_coord_vector(step));
    double end = start + vxsi_component(donor.gradient, search->axis);
    double miss = fabs(start - search->ends[0]) + fabs(end - search->ends[1]);
    return miss * miss < VXSI_SAME_PLANE * VXSI_SAME_PLANE * vxsi_length_squared(donor.gradient) &&
           (start < end) == (search->ends[0] < 0) && start != end;
}

#endif
