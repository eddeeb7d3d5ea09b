/* For sharp meshes: a loop that runs over two or three faces gets a peak, a vertex where their
 * planes meet. */
#ifndef VXSI_OPS_MESHING_PEAKS_KERNELS_H
#define VXSI_OPS_MESHING_PEAKS_KERNELS_H

#include "ops/meshing/planes_kernels.h"

/* In voxels. A corner may poke through cubes that have no voxel inside. */
#define VXSI_PEAK_REACH 2.5
#define VXSI_PEAK_SLACK                                                                            \
    0.2 /* from each of the loop's planes, and from where the surface can be                       \
         */

/* The sine of the angle at which a third plane closes a crease off as a corner. */
#define VXSI_CORNER_SINE 0.3

enum { VXSI_LONGEST_LOOP = 7, VXSI_PEAK_PERIOD = 16 };

/* For each loop number, the cubes in which that loop has a peak. */
typedef struct vxsi_slab_peaks {
    uint64_t loops[VXSI_CUBE_LOOPS];
} vxsi_slab_peaks;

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
VXSI_FN bool vxsi_loop_may_peak(const vxsi_contour *contour, const vxsi_ref *around,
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

/* A loop's crossings and its peak. */
typedef struct vxsi_fan {
    uint32_t length;
    vxsi_crossing rim[VXSI_LONGEST_LOOP]; /* with gradients of unit length */
    vxs_double3 gradient;                 /* one of them as it was */
    vxsi_crossing peak;
} vxsi_fan;

/* A crossing of the fan, from its cube's lowest corner. */
VXSI_FN vxs_double3 vxsi_rim_point(const vxsi_fan *fan, uint32_t i)
{
    return vxsi_add(
        vxsi_sub(vxsi_coord_vector(fan->rim[i].voxel), vxsi_coord_vector(fan->peak.voxel)),
        fan->rim[i].offset);
}

VXSI_FN double vxsi_rim_height(const vxsi_fan *fan, uint32_t i)
{
    return vxsi_dot(fan->rim[i].gradient, vxsi_rim_point(fan, i));
}

/* Puts the peak on the two planes that differ most: at a third if there is one, else beside the
 * loop's middle. False if they differ by no more than one bent face could. */
VXSI_FN bool vxsi_meet_planes(vxsi_fan *fan, double roughness)
{
    uint32_t pair[2] = {0, 0};
    double least = VXSI_CREASE_COSINE - roughness;
    vxs_double3 sum = {0, 0, 0};
    for (uint32_t i = 0; i < fan->length; i++) {
        sum = vxsi_add(sum, vxsi_rim_point(fan, i));
        for (uint32_t j = 0; j < i; j++) {
            double cosine = vxsi_dot(fan->rim[i].gradient, fan->rim[j].gradient);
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
    vxs_double3 a = fan->rim[pair[0]].gradient;
    vxs_double3 b = fan->rim[pair[1]].gradient;
    vxs_double3 crease = vxsi_normalized(vxsi_cross(a, b));
    vxs_double3 c = crease;
    vxs_double3 heights =
        vxs_double3_of(vxsi_rim_height(fan, pair[0]), vxsi_rim_height(fan, pair[1]),
                       vxsi_dot(crease, sum) / fan->length);
    fan->peak.gradient = vxsi_add(a, b);
    double most = VXSI_CORNER_SINE;
    for (uint32_t i = 0; i < fan->length; i++) {
        double sine = fabs(vxsi_dot(fan->rim[i].gradient, crease));
        if (sine > most) {
            most = sine;
            c = fan->rim[i].gradient;
            heights.z = vxsi_rim_height(fan, i);
            fan->peak.gradient = vxsi_add(vxsi_add(a, b), c);
        }
    }
    vxs_double3 duals[3] = {vxsi_cross(b, c), vxsi_cross(c, a), vxsi_cross(a, b)};
    fan->peak.offset = vxsi_scale(vxsi_combination(duals, heights), 1 / vxsi_dot(a, duals[0]));
    return true;
}

/* The nearest odd multiple of half the pitch that is in a given class. */
VXSI_FN double vxsi_on_lattice(double position, double pitch, uint32_t residue)
{
    double phase = residue + 0.5;
    return (floor((position / pitch - phase) / VXSI_PEAK_PERIOD + 0.5) * VXSI_PEAK_PERIOD + phase) *
           pitch;
}

/* Several loops may find the same corner. Each of those within reach has a lattice of its own, off
 * the lines that crossings are on, so no two vertices can share a position. */
VXSI_FN bool vxsi_find_fan(const vxsi_contour *contour, const vxsi_ref *around, vxsi_cube_loop loop,
                           vxsi_fan *fan)
{
    fan->length = vxsi_loop_length(loop);
    fan->peak.voxel = loop.cube;
    double roughest = 0;
    for (uint32_t i = 0; i < fan->length; i++) {
        uint32_t edge = vxsi_loop_edge(loop, i);
        double roughness;
        fan->rim[i] = vxsi_planar_crossing(contour, around, vxsi_edge_start(loop.cube, edge),
                                           vxsi_edge_axis(edge), &roughness);
        roughest = vxsi_max_double(roughest, roughness);
        fan->gradient = fan->rim[i].gradient;
        fan->rim[i].gradient = vxsi_normalized(fan->gradient);
    }
    if (!vxsi_meet_planes(fan, roughest)) {
        return false;
    }
    vxs_double3 at = fan->peak.offset;
    uint32_t place = vxs_voxel_offset(loop.cube);
    fan->peak.offset =
        vxs_double3_of(vxsi_on_lattice(at.x, contour->pitch, place / 64 + loop.number % 2 * 8),
                       vxsi_on_lattice(at.y, contour->pitch, place / 8 % 8 + loop.number / 2 * 8),
                       vxsi_on_lattice(at.z, contour->pitch, place % 8));
    bool fits = vxsi_length_squared(vxsi_sub(at, vxs_double3_of(0.5, 0.5, 0.5))) <
                VXSI_PEAK_REACH * VXSI_PEAK_REACH;
    for (uint32_t i = 0; i < fan->length; i++) {
        fits &=
            fabs(vxsi_dot(fan->rim[i].gradient, at) - vxsi_rim_height(fan, i)) < VXSI_PEAK_SLACK;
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

/* Whether the values around the peak let the surface pass through it. */
VXSI_FN bool vxsi_peak_is_possible(const vxsi_contour *contour, const vxsi_ref *around,
                                   const vxsi_fan *fan)
{
    vxs_double3 at = fan->peak.offset;
    vxs_coord low = vxs_coord_of((int32_t)floor(at.x), (int32_t)floor(at.y), (int32_t)floor(at.z));
    bool possible = true;
    for (uint32_t corner = 0; corner < 8; corner++) {
        vxs_coord step = vxsi_edge_start(low, corner);
        possible &= vxsi_can_reach(
            &contour->map, vxsi_excess(contour, around, vxsi_coord_sum(fan->peak.voxel, step)),
            fan->gradient, vxsi_sub(at, vxsi_coord_vector(step)), VXSI_PEAK_SLACK);
    }
    return possible;
}

VXSI_FN bool vxsi_fan_is_sound(const vxsi_contour *contour, vxs_coord origin, const vxsi_fan *fan)
{
    /* The pitch does not allow for a frustum's voxels narrowing much further. */
    bool sound = vxsi_world_spread(&contour->map, vxsi_index_point(origin, &fan->peak)) >
                 0.9 * vxsi_world_spread(&contour->map, vxsi_index_point(origin, &fan->rim[0]));
    for (uint32_t i = 0; i < fan->length; i++) {
        sound &= vxsi_has_width(contour, origin, &fan->peak, &fan->rim[i],
                                &fan->rim[(i + 1) % fan->length]);
    }
    return sound;
}

typedef struct vxsi_find_peaks_args {
    vxsi_contour contour;
    vxsi_slab_peaks *peaks;
    uint64_t *vertex_counts, *triangle_counts;
} vxsi_find_peaks_args;

/* A fan has two triangles more than its loop had. */
VXSI_ITEM_KERNEL(find_peaks, const vxsi_find_peaks_args *args, uint64_t slab)
{
    const vxsi_contour *contour = &args->contour;
    const vxsi_ref *around = vxsi_around_slab(&contour->cubes, slab);
    vxsi_slab_cubes cubes = vxsi_cubes_of(&contour->cubes, slab);
    vxsi_slab_peaks peaks = {{0, 0, 0, 0}};
    for (uint64_t cut = vxsi_cut_cubes(&cubes); cut; cut &= cut - 1) {
        uint32_t bit = vxsi_lowest_bit(cut);
        vxsi_cube_loop loop = {vxsi_slab_voxel(slab, bit), vxsi_case_of(contour, &cubes, bit), 0};
        for (; loop.number < loop.surface->loop_count; loop.number++) {
            vxsi_fan fan;
            if (vxsi_loop_may_peak(contour, around, loop) &&
                vxsi_find_fan(contour, around, loop, &fan) &&
                vxsi_peak_is_possible(contour, around, &fan) &&
                vxsi_fan_is_sound(contour, contour->cubes.origins[slab / 8], &fan)) {
                peaks.loops[loop.number] |= (uint64_t)1 << bit;
                args->vertex_counts[slab] += 1;
                args->triangle_counts[slab] += 2;
            }
        }
    }
    args->peaks[slab] = peaks;
}

#endif
