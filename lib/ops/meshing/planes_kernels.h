/* For sharp meshes: chooses the tangent plane that each crossing lies on; see sharpen.c. */
#ifndef VXSI_OPS_MESHING_PLANES_KERNELS_H
#define VXSI_OPS_MESHING_PLANES_KERNELS_H

#include "ops/meshing/meshing_kernels.h"

/* Roughness over slope, which is the curvature in voxels of a distance field. */
#define VXSI_FLAT_ROUGHNESS 0.04  /* a crossing needs no other plane */
#define VXSI_USABLE_ROUGHNESS 0.2 /* beyond this, a gradient says nothing about a face */

/* The cosine of 20 degrees. Planes that differ by more belong to different faces. */
#define VXSI_CREASE_COSINE 0.94

/* In voxels: how far a plane may be from a value that it accounts for, apart from curvature. */
#define VXSI_PLANE_SLACK 0.03
#define VXSI_LEAST_STEP 0.7 /* between parallel planes of different faces */

enum { VXSI_NEARBY_FACES = 5 };

/* A cut edge's source is one of these, or VXSI_BORROWED plus the donor's place in the 8-cube that
 * begins VXSI_DONOR_REACH before the edge. */
enum { VXSI_OWN_PLANE, VXSI_NO_PLANE, VXSI_BORROWED, VXSI_DONOR_REACH = 3 };

typedef struct vxsi_slab_sources {
    uint16_t edges[3 * 64];
} vxsi_slab_sources;

VXSI_FN vxs_coord vxsi_donor_step(uint32_t place)
{
    return vxsi_voxel_coord(vxs_coord_of(-VXSI_DONOR_REACH, -VXSI_DONOR_REACH, -VXSI_DONOR_REACH),
                            place);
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
    double ends[2]; /* their excess */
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

/* distance is the donor's squared distance from the middle of the edge. */
VXSI_FN void vxsi_add_candidate(vxsi_plane_search *search, vxsi_star star, uint32_t place,
                                double distance)
{
    vxsi_tangent_plane plane = vxsi_tangent_plane_of(star, vxsi_donor_step(place));
    double roughness = star.roughness / plane.slope;
    if (!(roughness < VXSI_USABLE_ROUGHNESS)) {
        return;
    }
    vxsi_plane_candidate candidate = {
        plane, (roughness + 1e-3) * (distance + 1),
        VXSI_PLANE_SLACK + vxsi_min_double(roughness * distance / 2, 2 * VXSI_PLANE_SLACK), place};
    /* It must beat every candidate from its face, and then replaces them all. */
    for (uint32_t i = 0; i < search->count; i++) {
        if (search->faces[i].cost <= candidate.cost &&
            vxsi_same_face(&search->faces[i].plane, &plane)) {
            return;
        }
    }
    uint32_t count = 0;
    uint32_t worst = 0;
    for (uint32_t i = 0; i < search->count; i++) {
        if (!vxsi_same_face(&search->faces[i].plane, &plane)) {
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

VXSI_FN double vxsi_plane_height(const vxsi_tangent_plane *plane, int axis, double fraction)
{
    return plane->start + fraction * vxsi_component(plane->normal, axis);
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
            explained |= fabs(vxsi_plane_height(plane, axis, end) -
                              search->ends[end] / plane->slope) < slack;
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

/* Whether all seven voxels are in a level set's band. Its end would hide a curve. */
VXSI_FN bool vxsi_star_is_in_band(const vxsi_contour *contour, vxsi_star star, double band)
{
    double step = vxsi_max_double(fabs(star.gradient.x),
                                  vxsi_max_double(fabs(star.gradient.y), fabs(star.gradient.z)));
    return fabs(star.excess + (double)contour->threshold.level) + step + star.roughness / 2 < band;
}

VXSI_FN uint32_t vxsi_choose_source(const vxsi_contour *contour, double band,
                                    const vxsi_ref *around, vxs_coord start, int axis)
{
    vxsi_plane_search search;
    double roughness = 0;
    double steepest = 0;
    for (int32_t end = 0; end < 2; end++) {
        vxsi_star star =
            vxsi_star_at(contour, around, vxsi_coord_sum(start, vxsi_axis_step(axis, end)));
        if (!isfinite(star.roughness)) {
            return VXSI_NO_PLANE;
        }
        search.ends[end] = star.excess;
        roughness = vxsi_max_double(roughness, star.roughness);
        steepest = vxsi_max_double(steepest, vxsi_length_squared(star.gradient));
    }
    double slope = vxsi_max_double(sqrt(steepest), fabs(search.ends[1] - search.ends[0]));
    if (roughness <= VXSI_FLAT_ROUGHNESS * slope) {
        return VXSI_OWN_PLANE;
    }
    search.axis = axis;
    search.count = 0;
    for (uint32_t place = 0; place < VXS_LEAF_VOXELS; place++) {
        vxs_coord step = vxsi_donor_step(place);
        /* Four times the squared distance from the edge's middle, less one. */
        int32_t quarters = 4 * (step.x * step.x + step.y * step.y + step.z * step.z -
                                vxsi_coord_along(step, axis));
        if (quarters > 4 * 12) {
            continue;
        }
        /* On a surface that is merely curved, no voxel is much flatter than the crossing. */
        vxsi_star star = vxsi_star_at(contour, around, vxsi_coord_sum(start, step));
        if (star.roughness < roughness / 2 && vxsi_length_squared(star.gradient) > steepest / 4 &&
            vxsi_star_is_in_band(contour, star, band)) {
            vxsi_add_candidate(&search, star, place, (quarters + 1) / 4.0);
        }
    }
    uint32_t best = vxsi_crossed_face(&search, &contour->map);
    if (best == search.count) {
        return (uint32_t)(roughness <= VXSI_USABLE_ROUGHNESS * slope ? VXSI_OWN_PLANE
                                                                     : VXSI_NO_PLANE);
    }
    return VXSI_BORROWED + search.faces[best].place;
}

typedef struct vxsi_choose_planes_args {
    vxsi_contour contour;
    vxsi_slab_sources *sources;
    double band;
} vxsi_choose_planes_args;

VXSI_ITEM_KERNEL(choose_planes, const vxsi_choose_planes_args *args, uint64_t slab)
{
    vxsi_slab_numbers left = vxsi_number_slab(&args->contour, slab, 0);
    while (vxsi_edge_count(&left)) {
        uint32_t edge = vxsi_take_edge(&left);
        args->sources[slab].edges[edge] = (uint16_t)vxsi_choose_source(
            &args->contour, args->band, vxsi_around_slab(&args->contour.cubes, slab),
            vxsi_slab_voxel(slab, edge % 64), (int)(edge / 64));
    }
}

VXSI_FN uint32_t vxsi_source_of(const vxsi_contour *contour, const vxsi_ref *around,
                                vxs_coord start, int axis)
{
    const vxsi_slab_sources *sources = (const vxsi_slab_sources *)vxsi_slab_element(
        &contour->sources, around, start, sizeof(vxsi_slab_sources));
    return sources->edges[64 * (uint32_t)axis + vxs_voxel_offset(start) % 64];
}

/* A crossing on its face's plane, and how curved that face is. */
VXSI_FN vxsi_crossing vxsi_planar_crossing(const vxsi_contour *contour, const vxsi_ref *around,
                                           vxs_coord start, int axis, double *roughness)
{
    uint32_t source = vxsi_source_of(contour, around, start, axis);
    vxs_coord step =
        source < VXSI_BORROWED ? vxs_coord_of(0, 0, 0) : vxsi_donor_step(source - VXSI_BORROWED);
    vxsi_star donor = vxsi_star_at(contour, around, vxsi_coord_sum(start, step));
    vxsi_tangent_plane plane = vxsi_tangent_plane_of(donor, step);
    *roughness = donor.roughness / plane.slope;
    if (source < VXSI_BORROWED) {
        return vxsi_linear_crossing(contour, around, start, axis, true);
    }
    double fraction = vxsi_edge_fraction(contour, plane.start, vxsi_plane_height(&plane, axis, 1));
    vxsi_crossing borrowed = {start, vxsi_axis_vector(axis, fraction), donor.gradient};
    return borrowed;
}

#endif
