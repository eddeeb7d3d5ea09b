/* The kernels of marching cubes: they bound the surface, and count and write its vertices and
 * triangles. */
#ifndef VXSI_OPS_MESHING_MESHING_KERNELS_H
#define VXSI_OPS_MESHING_MESHING_KERNELS_H

#include "kernel/totals.h"
#include "ops/meshing/contour.h"

typedef struct vxsi_bound_cut_cubes_args {
    vxsi_side_view view;
    vxsi_totals totals;
} vxsi_bound_cut_cubes_args;

VXSI_ITEM_KERNEL(bound_cut_cubes, const vxsi_bound_cut_cubes_args *args, uint64_t leaf)
{
    uint64_t used[3] = {0, 0, 0}; /* a bit for each position along each axis */
    uint64_t cut = 0;
    for (uint32_t x = 0; x < 8; x++) {
        vxsi_slab_cubes cubes = vxsi_cubes_of(&args->view, 8 * leaf + x);
        used[0] |= (uint64_t)(vxsi_cut_cubes(&cubes) != 0) << x;
        cut |= vxsi_cut_cubes(&cubes);
    }
    if (!cut) {
        return;
    }
    for (uint32_t y = 0; y < 8; y++) {
        used[1] |= (uint64_t)((cut >> 8 * y & 0xff) != 0) << y;
        used[2] |= cut >> 8 * y & 0xff;
    }
    VXSI_UNROLL
    for (uint32_t axis = 0; axis < 3; axis++) {
        uint64_t origin =
            (uint64_t)(vxsi_coord_along(args->view.origins[leaf], (int)axis) + VXSI_SURVEY_BIAS);
        vxsi_total_max(&args->totals, leaf, VXSI_SURVEY_LEAST + axis,
                       ~(origin + vxsi_lowest_bit(used[axis])));
        vxsi_total_max(&args->totals, leaf, VXSI_SURVEY_GREATEST + axis,
                       origin + vxsi_highest_bit(used[axis]) + 1);
    }
}

/* A slab's vertices are numbered from first, by voxel and then by axis. */
typedef struct VXSI_ALIGNED(16) vxsi_slab_numbers {
    uint64_t edges[3];
    uint64_t first;
} vxsi_slab_numbers;

/* Takes the first of a slab's remaining edges, as 64 axis + bit. */
VXSI_FN uint32_t vxsi_take_edge(vxsi_slab_numbers *left)
{
    uint32_t bit = vxsi_lowest_bit(left->edges[0] | left->edges[1] | left->edges[2]);
    uint32_t axis = left->edges[0] >> bit & 1 ? 0 : left->edges[1] >> bit & 1 ? 1 : 2;
    VXSI_UNROLL
    for (uint32_t i = 0; i < 3; i++) {
        left->edges[i] ^= (uint64_t)(i == axis) << bit;
    }
    return 64 * axis + bit;
}

VXSI_FN uint32_t vxsi_edge_count(const vxsi_slab_numbers *numbers)
{
    return vxsi_popcount(numbers->edges[0]) + vxsi_popcount(numbers->edges[1]) +
           vxsi_popcount(numbers->edges[2]);
}

VXSI_FN vxsi_slab_numbers vxsi_number_slab(const vxsi_contour *contour, uint64_t slab,
                                           uint64_t first)
{
    vxsi_slab_cubes cubes = vxsi_cubes_of(&contour->cubes, slab);
    vxsi_slab_numbers numbers = {
        {vxsi_cut_edges(&cubes, 0), vxsi_cut_edges(&cubes, 1), vxsi_cut_edges(&cubes, 2)}, first};
    return numbers;
}

VXSI_FN vxsi_slab_numbers vxsi_numbers_at(const vxsi_contour *contour, const vxsi_ref *around,
                                          vxs_coord at)
{
    return *(const vxsi_slab_numbers *)vxsi_slab_element(&contour->numbers, around, at,
                                                         sizeof(vxsi_slab_numbers));
}

VXSI_FN uint32_t vxsi_edge_vertex(const vxsi_contour *contour, const vxsi_ref *around,
                                  vxs_coord cube, uint32_t edge)
{
    vxs_coord at = vxsi_edge_start(cube, edge);
    vxsi_slab_numbers numbers = vxsi_numbers_at(contour, around, at);
    uint64_t bit = vxsi_slab_bit(at);
    uint32_t vertex = (uint32_t)numbers.first;
    VXSI_UNROLL
    for (int axis = 0; axis < 3; axis++) {
        vertex += vxsi_popcount(numbers.edges[axis] &
                                ((bit << (axis < vxsi_edge_axis(edge) ? 1 : 0)) - 1));
    }
    return vertex;
}

VXSI_FN uint32_t vxsi_slab_triangles(const vxsi_contour *contour, const vxsi_slab_cubes *cubes)
{
    uint32_t count = 0;
    for (uint64_t cut = vxsi_cut_cubes(cubes); cut; cut &= cut - 1) {
        count += vxsi_case_of(contour, cubes, vxsi_lowest_bit(cut))->triangle_count;
    }
    return count;
}

typedef struct vxsi_count_contour_args {
    vxsi_contour contour;
    uint64_t *vertex_counts, *triangle_counts;
} vxsi_count_contour_args;

VXSI_ITEM_KERNEL(count_contour, const vxsi_count_contour_args *args, uint64_t slab)
{
    vxsi_slab_cubes cubes = vxsi_cubes_of(&args->contour.cubes, slab);
    args->vertex_counts[slab] = vxsi_popcount(vxsi_cut_edges(&cubes, 0)) +
                                vxsi_popcount(vxsi_cut_edges(&cubes, 1)) +
                                vxsi_popcount(vxsi_cut_edges(&cubes, 2));
    args->triangle_counts[slab] = vxsi_slab_triangles(&args->contour, &cubes);
}

typedef struct vxsi_place_crossings_args {
    vxsi_contour contour;
    const uint64_t *offsets; /* the device's vertices before each slab's */
    vxsi_slab_numbers *numbers;
    vxsi_vertex_run vertices;
} vxsi_place_crossings_args;

VXSI_ITEM_KERNEL(place_crossings, const vxsi_place_crossings_args *args, uint64_t slab)
{
    vxsi_slab_numbers left =
        vxsi_number_slab(&args->contour, slab, args->vertices.first + args->offsets[slab]);
    args->numbers[slab] = left;
    for (uint32_t count = vxsi_edge_count(&left); count; count--) {
        uint32_t edge = vxsi_take_edge(&left);
        vxsi_crossing crossing = vxsi_linear_crossing(
            &args->contour, vxsi_around_slab(&args->contour.cubes, slab),
            vxsi_slab_voxel(slab, edge % 64), (int)(edge / 64), args->vertices.normals);
        vxsi_put_vertex(&args->vertices, &args->contour, slab, left.first++, &crossing);
    }
}

VXSI_FN void vxsi_put_triangle(uint32_t *to, const vxsi_world_map *map, uint32_t a, uint32_t b,
                               uint32_t c)
{
    to[0] = a;
    to[1] = map->mirrors ? c : b;
    to[2] = map->mirrors ? b : c;
}

typedef struct vxsi_join_crossings_args {
    vxsi_contour contour;
    const uint64_t *offsets; /* the device's triangles before each slab's */
    uint32_t *triangles;
} vxsi_join_crossings_args;

VXSI_ITEM_KERNEL(join_crossings, const vxsi_join_crossings_args *args, uint64_t slab)
{
    const vxsi_contour *contour = &args->contour;
    const vxsi_ref *around = vxsi_around_slab(&contour->cubes, slab);
    vxsi_slab_cubes cubes = vxsi_cubes_of(&contour->cubes, slab);
    uint64_t triangle = args->offsets[slab];
    for (uint64_t cut = vxsi_cut_cubes(&cubes); cut; cut &= cut - 1) {
        vxs_coord cube = vxsi_slab_voxel(slab, vxsi_lowest_bit(cut));
        const vxsi_cube_case *surface = vxsi_case_of(contour, &cubes, vxsi_lowest_bit(cut));
        for (uint32_t i = 0; i < surface->triangle_count; i++) {
            const uint8_t *edges = surface->triangles[i];
            vxsi_put_triangle(args->triangles + 3 * triangle++, &contour->map,
                              vxsi_edge_vertex(contour, around, cube, edges[0]),
                              vxsi_edge_vertex(contour, around, cube, edges[1]),
                              vxsi_edge_vertex(contour, around, cube, edges[2]));
        }
    }
}

#endif
