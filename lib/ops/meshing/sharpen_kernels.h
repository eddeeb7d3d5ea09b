/* For sharp meshes: kernels that find feature vertices, and write the fans around them; see
 * sharpen.c. */
#ifndef VXSI_OPS_MESHING_SHARPEN_KERNELS_H
#define VXSI_OPS_MESHING_SHARPEN_KERNELS_H

#include "ops/meshing/planes_kernels.h"

/* In voxels: how far a feature vertex may be from each of its loop's planes, and from where the
 * values let the surface be. */
#define VXSI_FEATURE_SLACK 0.2

/* The sine of the angle at which a third plane closes a crease off as a corner. */
#define VXSI_CORNER_SINE 0.3

enum { VXSI_LONGEST_LOOP = 7, VXSI_FEATURE_PERIOD = 16 };

/* For each loop number, the cubes in which that loop has a feature vertex. */
typedef struct vxsi_slab_features {
    uint64_t loops[VXSI_CUBE_LOOPS];
} vxsi_slab_features;

typedef struct vxsi_cube_loop {
    vxs_coord cube;
    const vxsi_cube_case *surface;
    uint32_t number;
} vxsi_cube_loop;

VXSI_FN uint32_t vxsi_loop_length(vxsi_cube_loop loop)
{
    return (uint32_t)(loop.surface->loop_starts[loop.number + 1] -
                      loop.surface->loop_starts[loop.number]);
}

/* The place among the case's edges of the loop's i-th, going round. */
VXSI_FN uint32_t vxsi_loop_place(vxsi_cube_loop loop, uint32_t i)
{
    return loop.surface->loop_starts[loop.number] + i % vxsi_loop_length(loop);
}

VXSI_FN uint32_t vxsi_loop_edge(vxsi_cube_loop loop, uint32_t i)
{
    return loop.surface->edges[vxsi_loop_place(loop, i)];
}

/* Whether every crossing has a plane, and one had to borrow it. */
VXSI_FN bool vxsi_may_have_feature(const vxsi_contour *contour, const vxsi_ref *around,
                                   vxsi_cube_loop loop)
{
    bool borrows = false;
    for (uint32_t i = 0; i < vxsi_loop_length(loop); i++) {
        uint32_t edge = vxsi_loop_edge(loop, i);
        uint32_t source =
            vxsi_source_of(contour, around, vxsi_edge_start(loop.cube, edge), vxsi_edge_axis(edge));
        if (source == VXSI_NO_PLANE) {
            return false;
        }
        borrows |= source >= VXSI_BORROWED;
    }
    return borrows;
}

/* A loop's crossings and its feature vertex. */
typedef struct vxsi_fan {
    uint32_t length;
    vxsi_crossing ring[VXSI_LONGEST_LOOP]; /* with gradients of unit length */
    vxs_double3 gradient;                  /* one of them as it was */
    vxsi_crossing feature;
} vxsi_fan;

/* A crossing of the fan, from its cube's lowest corner. */
VXSI_FN vxs_double3 vxsi_ring_point(const vxsi_fan *fan, uint32_t i)
{
    return vxsi_add(
        vxsi_sub(vxsi_coord_vector(fan->ring[i].voxel), vxsi_coord_vector(fan->feature.voxel)),
        fan->ring[i].offset);
}

VXSI_FN double vxsi_ring_height(const vxsi_fan *fan, uint32_t i)
{
    return vxsi_dot(fan->ring[i].gradient, vxsi_ring_point(fan, i));
}

/* Puts the feature vertex on the two planes that differ most: at a third if there is one, else
 * beside the loop's middle. False if they differ by no more than one curved face could. */
VXSI_FN bool vxsi_intersect_planes(vxsi_fan *fan, double roughness)
{
    uint32_t pair[2] = {0, 0};
    double least = VXSI_CREASE_COSINE - roughness;
    vxs_double3 sum = {0, 0, 0};
    for (uint32_t i = 0; i < fan->length; i++) {
        sum = vxsi_add(sum, vxsi_ring_point(fan, i));
        for (uint32_t j = 0; j < i; j++) {
            double cosine = vxsi_dot(fan->ring[i].gradient, fan->ring[j].gradient);
            if (cosine < least) {
                least = cosine;
                pair[0] = i;
                pair[1] = j;
            }
        }
    }
    if (pair[0] == pair[1]) {
        return false;
    }
    vxs_double3 a = fan->ring[pair[0]].gradient;
    vxs_double3 b = fan->ring[pair[1]].gradient;
    vxs_double3 crease = vxsi_normalized(vxsi_cross(a, b));
    vxs_double3 c = crease;
    vxs_double3 heights =
        vxs_double3_of(vxsi_ring_height(fan, pair[0]), vxsi_ring_height(fan, pair[1]),
                       vxsi_dot(crease, sum) / fan->length);
    fan->feature.gradient = vxsi_add(a, b);
    double most = VXSI_CORNER_SINE;
    for (uint32_t i = 0; i < fan->length; i++) {
        double sine = fabs(vxsi_dot(fan->ring[i].gradient, crease));
        if (sine > most) {
            most = sine;
            c = fan->ring[i].gradient;
            heights.z = vxsi_ring_height(fan, i);
            fan->feature.gradient = vxsi_add(vxsi_add(a, b), c);
        }
    }
    vxs_double3 duals[3] = {vxsi_cross(b, c), vxsi_cross(c, a), vxsi_cross(a, b)};
    fan->feature.offset = vxsi_scale(vxsi_combination(duals, heights), 1 / vxsi_dot(a, duals[0]));
    return true;
}

/* The nearest odd multiple of half the pitch that is in a given class. */
VXSI_FN double vxsi_on_lattice(double position, double pitch, uint32_t residue)
{
    double phase = residue + 0.5;
    return (floor((position / pitch - phase) / VXSI_FEATURE_PERIOD + 0.5) * VXSI_FEATURE_PERIOD +
            phase) *
           pitch;
}

/* Several loops may find the same corner. Each of those within reach has a lattice of its own, off
 * the lines that crossings are on, so no two vertices can share a position. */
VXSI_FN bool vxsi_find_fan(const vxsi_contour *contour, const vxsi_ref *around, vxsi_cube_loop loop,
                           vxsi_fan *fan)
{
    fan->length = vxsi_loop_length(loop);
    fan->feature.voxel = loop.cube;
    double roughest = 0;
    for (uint32_t i = 0; i < fan->length; i++) {
        uint32_t edge = vxsi_loop_edge(loop, i);
        double roughness;
        fan->ring[i] = vxsi_planar_crossing(contour, around, vxsi_edge_start(loop.cube, edge),
                                            vxsi_edge_axis(edge), &roughness);
        roughest = vxsi_max_double(roughest, roughness);
        fan->gradient = fan->ring[i].gradient;
        fan->ring[i].gradient = vxsi_normalized(fan->gradient);
    }
    if (!vxsi_intersect_planes(fan, roughest)) {
        return false;
    }
    vxs_double3 at = fan->feature.offset;
    uint32_t place = vxs_voxel_offset(loop.cube);
    fan->feature.offset =
        vxs_double3_of(vxsi_on_lattice(at.x, contour->pitch, place / 64 + loop.number % 2 * 8),
                       vxsi_on_lattice(at.y, contour->pitch, place / 8 % 8 + loop.number / 2 * 8),
                       vxsi_on_lattice(at.z, contour->pitch, place % 8));
    bool fits = vxsi_length_squared(vxsi_sub(at, vxs_double3_of(0.5, 0.5, 0.5))) <
                VXSI_FEATURE_REACH * VXSI_FEATURE_REACH;
    for (uint32_t i = 0; i < fan->length; i++) {
        fits &= fabs(vxsi_dot(fan->ring[i].gradient, at) - vxsi_ring_height(fan, i)) <
                VXSI_FEATURE_SLACK;
    }
    return fits;
}

VXSI_FN vxs_double3 vxsi_stored_position(const vxsi_contour *contour, vxs_coord origin,
                                         const vxsi_crossing *vertex)
{
    float stored[3];
    vxsi_store_floats(stored, vxsi_world_position(&contour->map, vxsi_index_point(origin, vertex)));
    return vxs_double3_of((double)stored[0], (double)stored[1], (double)stored[2]);
}

/* Whether a triangle, as stored, is wider than the gap between floats. */
VXSI_FN bool vxsi_has_width(const vxsi_contour *contour, vxs_coord origin,
                            const vxsi_crossing *first, const vxsi_crossing *second,
                            const vxsi_crossing *third)
{
    vxs_double3 corner = vxsi_stored_position(contour, origin, first);
    vxs_double3 a = vxsi_sub(vxsi_stored_position(contour, origin, second), corner);
    vxs_double3 b = vxsi_sub(vxsi_stored_position(contour, origin, third), corner);
    double longest = vxsi_max_double(vxsi_length_squared(a), vxsi_length_squared(b));
    return vxsi_length_squared(vxsi_cross(a, b)) > longest * contour->map.ulp * contour->map.ulp;
}

/* Whether the values around the feature vertex let the surface pass through it. */
VXSI_FN bool vxsi_feature_is_possible(const vxsi_contour *contour, const vxsi_ref *around,
                                      const vxsi_fan *fan)
{
    vxs_double3 at = fan->feature.offset;
    vxs_coord low = vxs_coord_of((int32_t)floor(at.x), (int32_t)floor(at.y), (int32_t)floor(at.z));
    bool possible = true;
    for (uint32_t corner = 0; corner < 8; corner++) {
        vxs_coord step = vxsi_edge_start(low, corner);
        possible &= vxsi_can_reach(
            &contour->map, vxsi_excess(contour, around, vxsi_coord_sum(fan->feature.voxel, step)),
            fan->gradient, vxsi_sub(at, vxsi_coord_vector(step)), VXSI_FEATURE_SLACK);
    }
    return possible;
}

VXSI_FN bool vxsi_fan_is_sound(const vxsi_contour *contour, vxs_coord origin, const vxsi_fan *fan)
{
    /* The pitch does not allow for a frustum's voxels narrowing much further. */
    bool sound = vxsi_world_spread(&contour->map, vxsi_index_point(origin, &fan->feature)) >
                 0.9 * vxsi_world_spread(&contour->map, vxsi_index_point(origin, &fan->ring[0]));
    for (uint32_t i = 0; i < fan->length; i++) {
        sound &= vxsi_has_width(contour, origin, &fan->feature, &fan->ring[i],
                                &fan->ring[(i + 1) % fan->length]);
    }
    return sound;
}

typedef struct vxsi_find_features_args {
    vxsi_contour contour;
    vxsi_slab_features *features;
    uint64_t *vertex_counts, *triangle_counts;
} vxsi_find_features_args;

/* A fan has two triangles more than its loop had. */
VXSI_ITEM_KERNEL(find_features, const vxsi_find_features_args *args, uint64_t slab)
{
    const vxsi_contour *contour = &args->contour;
    const vxsi_ref *around = vxsi_around_slab(&contour->cubes, slab);
    vxsi_slab_cubes cubes = vxsi_cubes_of(&contour->cubes, slab);
    vxsi_slab_features features = {{0, 0, 0, 0}};
    for (uint64_t cut = vxsi_cut_cubes(&cubes); cut; cut &= cut - 1) {
        uint32_t bit = vxsi_lowest_bit(cut);
        vxsi_cube_loop loop = {vxsi_slab_voxel(slab, bit), vxsi_case_of(contour, &cubes, bit), 0};
        for (; loop.number < loop.surface->loop_count; loop.number++) {
            vxsi_fan fan;
            if (vxsi_may_have_feature(contour, around, loop) &&
                vxsi_find_fan(contour, around, loop, &fan) &&
                vxsi_feature_is_possible(contour, around, &fan) &&
                vxsi_fan_is_sound(contour, contour->cubes.origins[slab / 8], &fan)) {
                features.loops[loop.number] |= (uint64_t)1 << bit;
                args->vertex_counts[slab] += 1;
                args->triangle_counts[slab] += 2;
            }
        }
    }
    args->features[slab] = features;
}

VXSI_FN const vxsi_slab_features *vxsi_features_at(const vxsi_contour *contour,
                                                   const vxsi_ref *around, vxs_coord at)
{
    return (const vxsi_slab_features *)vxsi_slab_element(&contour->features, around, at,
                                                         sizeof(vxsi_slab_features));
}

VXSI_FN bool vxsi_has_feature(const vxsi_contour *contour, const vxsi_ref *around,
                              vxsi_cube_loop loop)
{
    return vxsi_features_at(contour, around, loop.cube)->loops[loop.number] &
           vxsi_slab_bit(loop.cube);
}

/* A slab's feature vertices follow its crossings, by cube and then by loop. */
VXSI_FN uint32_t vxsi_feature_vertex(const vxsi_contour *contour, const vxsi_ref *around,
                                     vxsi_cube_loop loop)
{
    vxsi_slab_numbers numbers = vxsi_numbers_at(contour, around, loop.cube);
    const vxsi_slab_features *features = vxsi_features_at(contour, around, loop.cube);
    uint32_t vertex = (uint32_t)numbers.first + vxsi_edge_count(&numbers);
    for (uint32_t number = 0; number < VXSI_CUBE_LOOPS; number++) {
        vertex += vxsi_popcount(features->loops[number] &
                                ((vxsi_slab_bit(loop.cube) << (number < loop.number ? 1 : 0)) - 1));
    }
    return vertex;
}

typedef struct vxsi_move_crossings_args {
    vxsi_contour contour;
    vxsi_vertex_run vertices;
} vxsi_move_crossings_args;

VXSI_ITEM_KERNEL(move_crossings, const vxsi_move_crossings_args *args, uint64_t slab)
{
    const vxsi_contour *contour = &args->contour;
    const vxsi_ref *around = vxsi_around_slab(&contour->cubes, slab);
    for (vxsi_slab_numbers left = vxsi_numbers_at(contour, around, vxsi_slab_voxel(slab, 0));
         vxsi_edge_count(&left); left.first++) {
        uint32_t edge = vxsi_take_edge(&left);
        vxs_coord start = vxsi_slab_voxel(slab, edge % 64);
        if (vxsi_source_of(contour, around, start, (int)(edge / 64)) >= VXSI_BORROWED) {
            double roughness;
            vxsi_crossing crossing =
                vxsi_planar_crossing(contour, around, start, (int)(edge / 64), &roughness);
            vxsi_put_vertex(&args->vertices, contour, slab, left.first, &crossing);
        }
    }
}

VXSI_FN uint32_t vxsi_passes_over(vxsi_cube_loop loop, uint32_t face)
{
    uint32_t count = 0;
    for (uint32_t i = 0; i < vxsi_loop_length(loop); i++) {
        count += loop.surface->faces[vxsi_loop_place(loop, i)] == face;
    }
    return count;
}

/* The loop that runs the other way between a loop's i-th edge and its next. False if the two share
 * another stretch as well, since joining their feature vertices twice would pinch the surface. */
VXSI_FN bool vxsi_loop_beyond(const vxsi_contour *contour, const vxsi_ref *around,
                              vxsi_cube_loop loop, uint32_t i, vxsi_cube_loop *beyond)
{
    uint32_t face = loop.surface->faces[vxsi_loop_place(loop, i)];
    uint32_t shared = vxsi_loop_edge(loop, i) ^ 4U >> face / 2;
    uint32_t corners = 0;
    beyond->cube = vxsi_coord_sum(loop.cube, vxsi_face_step((int)face));
    for (uint32_t corner = 0; corner < 8; corner++) {
        vxs_coord at = vxsi_edge_start(beyond->cube, corner);
        bool inside = vxsi_slab_sides(&contour->cubes.sides, around, at) & vxsi_slab_bit(at);
        corners |= (uint32_t)inside << corner;
    }
    beyond->surface = &contour->cases[corners];
    beyond->number = 0;
    for (uint32_t place = 0; beyond->surface->edges[place] != shared; place++) {
        beyond->number += place + 1 == beyond->surface->loop_starts[beyond->number + 1];
    }
    return vxsi_passes_over(loop, face) == 1 || vxsi_passes_over(*beyond, face ^ 1) == 1;
}

/* The third corner of the fan's triangle on its i-th crossing: the next crossing or, if that edge
 * is flipped, the feature vertex beyond it. Both fans make the same tests of the same numbers, so
 * they agree. */
VXSI_FN uint32_t vxsi_fan_corner(const vxsi_contour *contour, uint64_t slab, vxsi_cube_loop loop,
                                 const vxsi_fan *fan, uint32_t i)
{
    const vxsi_ref *around = vxsi_around_slab(&contour->cubes, slab);
    vxs_coord origin = contour->cubes.origins[slab / 8];
    const vxsi_crossing *from = &fan->ring[i];
    const vxsi_crossing *to = &fan->ring[(i + 1) % fan->length];
    vxsi_cube_loop beyond;
    vxsi_fan other;
    if (vxsi_dot(from->gradient, to->gradient) < VXSI_CREASE_COSINE &&
        vxsi_loop_beyond(contour, around, loop, i, &beyond) &&
        vxsi_has_feature(contour, around, beyond) &&
        vxsi_find_fan(contour, around, beyond, &other) &&
        vxsi_has_width(contour, origin, &fan->feature, from, &other.feature) &&
        vxsi_has_width(contour, origin, &other.feature, to, &fan->feature)) {
        return vxsi_feature_vertex(contour, around, beyond);
    }
    return vxsi_edge_vertex(contour, around, loop.cube, vxsi_loop_edge(loop, i + 1));
}

typedef struct vxsi_write_fans_args {
    vxsi_contour contour;
    const uint64_t *offsets; /* the device's triangles before each slab's */
    uint32_t *triangles;
    vxsi_vertex_run vertices;
} vxsi_write_fans_args;

/* The fan takes the place of its loop's triangles, from first, and of two spare ones. */
VXSI_FN void vxsi_write_fan(const vxsi_write_fans_args *args, uint64_t slab, vxsi_cube_loop loop,
                            uint64_t first, uint64_t spare)
{
    const vxsi_contour *contour = &args->contour;
    const vxsi_ref *around = vxsi_around_slab(&contour->cubes, slab);
    uint32_t feature = vxsi_feature_vertex(contour, around, loop);
    vxsi_fan fan;
    vxsi_find_fan(contour, around, loop, &fan);
    vxsi_put_vertex(&args->vertices, contour, slab, feature, &fan.feature);
    for (uint32_t i = 0; i < fan.length; i++) {
        vxsi_put_triangle(args->triangles + 3 * (i < 2 ? spare + i : first + i - 2), &contour->map,
                          feature,
                          vxsi_edge_vertex(contour, around, loop.cube, vxsi_loop_edge(loop, i)),
                          vxsi_fan_corner(contour, slab, loop, &fan, i));
    }
}

VXSI_ITEM_KERNEL(write_fans, const vxsi_write_fans_args *args, uint64_t slab)
{
    const vxsi_contour *contour = &args->contour;
    const vxsi_ref *around = vxsi_around_slab(&contour->cubes, slab);
    const uint64_t *loops = vxsi_features_at(contour, around, vxsi_slab_voxel(slab, 0))->loops;
    if (!(loops[0] | loops[1] | loops[2] | loops[3])) {
        return;
    }
    vxsi_slab_cubes cubes = vxsi_cubes_of(&contour->cubes, slab);
    uint64_t first = args->offsets[slab];
    uint64_t spare = first + vxsi_slab_triangles(contour, &cubes);
    for (uint64_t cut = vxsi_cut_cubes(&cubes); cut; cut &= cut - 1) {
        uint32_t bit = vxsi_lowest_bit(cut);
        vxsi_cube_loop loop = {vxsi_slab_voxel(slab, bit), vxsi_case_of(contour, &cubes, bit), 0};
        for (; loop.number < loop.surface->loop_count; loop.number++) {
            if (loops[loop.number] >> bit & 1) {
                vxsi_write_fan(args, slab, loop, first, spare);
                spare += 2;
            }
            first += vxsi_loop_length(loop) - 2;
        }
    }
}

#endif
