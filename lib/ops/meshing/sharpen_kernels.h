/* For sharp meshes: kernels that rewrite a plain mesh. A loop with a peak becomes a fan around it,
 * and where a crease passes between two fans, their common edge is turned to join the peaks. */
#ifndef VXSI_OPS_MESHING_SHARPEN_KERNELS_H
#define VXSI_OPS_MESHING_SHARPEN_KERNELS_H

#include "ops/meshing/peaks_kernels.h"

VXSI_FN const vxsi_slab_peaks *vxsi_peaks_at(const vxsi_contour *contour, const vxsi_ref *around,
                                             vxs_coord at)
{
    return (const vxsi_slab_peaks *)vxsi_slab_element(&contour->peaks, around, at,
                                                      sizeof(vxsi_slab_peaks));
}

VXSI_FN bool vxsi_has_peak(const vxsi_contour *contour, const vxsi_ref *around, vxsi_cube_loop loop)
{
    return vxsi_peaks_at(contour, around, loop.cube)->loops[loop.number] & vxsi_slab_bit(loop.cube);
}

/* A slab's peaks follow its crossings, by cube and then by loop. */
VXSI_FN uint32_t vxsi_peak_vertex(const vxsi_contour *contour, const vxsi_ref *around,
                                  vxsi_cube_loop loop)
{
    vxsi_slab_numbers numbers = vxsi_numbers_at(contour, around, loop.cube);
    const vxsi_slab_peaks *peaks = vxsi_peaks_at(contour, around, loop.cube);
    uint32_t vertex = (uint32_t)numbers.first + vxsi_edge_count(&numbers);
    for (uint32_t number = 0; number < VXSI_CUBE_LOOPS; number++) {
        vertex += vxsi_popcount(peaks->loops[number] &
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
 * another stretch as well, since joining their peaks twice would pinch the surface. */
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

/* The third corner of the fan's triangle on its i-th crossing: the next crossing, or the peak
 * beyond those two. Both fans make the same tests of the same numbers, so they agree. */
VXSI_FN uint32_t vxsi_fan_corner(const vxsi_contour *contour, uint64_t slab, vxsi_cube_loop loop,
                                 const vxsi_fan *fan, uint32_t i)
{
    const vxsi_ref *around = vxsi_around_slab(&contour->cubes, slab);
    vxs_coord origin = contour->cubes.origins[slab / 8];
    const vxsi_crossing *from = &fan->rim[i];
    const vxsi_crossing *to = &fan->rim[(i + 1) % fan->length];
    vxsi_cube_loop beyond;
    vxsi_fan other;
    if (vxsi_dot(from->gradient, to->gradient) < VXSI_CREASE_COSINE &&
        vxsi_loop_beyond(contour, around, loop, i, &beyond) &&
        vxsi_has_peak(contour, around, beyond) && vxsi_find_fan(contour, around, beyond, &other) &&
        vxsi_has_width(contour, origin, &fan->peak, from, &other.peak) &&
        vxsi_has_width(contour, origin, &other.peak, to, &fan->peak)) {
        return vxsi_peak_vertex(contour, around, beyond);
    }
    return vxsi_edge_vertex(contour, around, loop.cube, vxsi_loop_edge(loop, i + 1));
}

typedef struct vxsi_raise_fans_args {
    vxsi_contour contour;
    const uint64_t *ranks; /* the device's triangles before each slab's */
    uint32_t *triangles;
    vxsi_vertex_run vertices;
} vxsi_raise_fans_args;

/* The fan takes the place of its loop's triangles, from first, and of two spare ones. */
VXSI_FN void vxsi_raise_fan(const vxsi_raise_fans_args *args, uint64_t slab, vxsi_cube_loop loop,
                            uint64_t first, uint64_t spare)
{
    const vxsi_contour *contour = &args->contour;
    const vxsi_ref *around = vxsi_around_slab(&contour->cubes, slab);
    uint32_t peak = vxsi_peak_vertex(contour, around, loop);
    vxsi_fan fan;
    vxsi_find_fan(contour, around, loop, &fan);
    vxsi_put_vertex(&args->vertices, contour, slab, peak, &fan.peak);
    for (uint32_t i = 0; i < fan.length; i++) {
        vxsi_put_triangle(args->triangles + 3 * (i < 2 ? spare + i : first + i - 2), &contour->map,
                          peak,
                          vxsi_edge_vertex(contour, around, loop.cube, vxsi_loop_edge(loop, i)),
                          vxsi_fan_corner(contour, slab, loop, &fan, i));
    }
}

VXSI_ITEM_KERNEL(raise_fans, const vxsi_raise_fans_args *args, uint64_t slab)
{
    const vxsi_contour *contour = &args->contour;
    const vxsi_ref *around = vxsi_around_slab(&contour->cubes, slab);
    const uint64_t *loops = vxsi_peaks_at(contour, around, vxsi_slab_voxel(slab, 0))->loops;
    if (!(loops[0] | loops[1] | loops[2] | loops[3])) {
        return;
    }
    vxsi_slab_cubes cubes = vxsi_cubes_of(&contour->cubes, slab);
    uint64_t first = args->ranks[slab];
    uint64_t spare = first + vxsi_slab_triangles(contour, &cubes);
    for (uint64_t cut = vxsi_cut_cubes(&cubes); cut; cut &= cut - 1) {
        uint32_t bit = vxsi_lowest_bit(cut);
        vxsi_cube_loop loop = {vxsi_slab_voxel(slab, bit), vxsi_case_of(contour, &cubes, bit), 0};
        for (; loop.number < loop.surface->loop_count; loop.number++) {
            if (loops[loop.number] >> bit & 1) {
                vxsi_raise_fan(args, slab, loop, first, spare);
                spare += 2;
            }
            first += vxsi_loop_length(loop) - 2;
        }
    }
}

#endif
