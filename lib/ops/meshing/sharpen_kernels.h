/* For sharp meshes: counts the fans that stand, and writes them over the plain mesh; see sharpen.c.
 */
#ifndef VXSI_OPS_MESHING_SHARPEN_KERNELS_H
#define VXSI_OPS_MESHING_SHARPEN_KERNELS_H

#include "ops/meshing/retreat_kernels.h"

typedef struct vxsi_count_fans_args {
    const vxsi_slab_pieces *slabs;
    const vxsi_fan *fans;
    uint64_t first; /* the device's first piece */
    uint64_t *vertex_counts, *triangle_counts;
} vxsi_count_fans_args;

/* A fan has two triangles more than its loop had. */
VXSI_ITEM_KERNEL(count_fans, const vxsi_count_fans_args *args, uint64_t slab)
{
    for (uint32_t i = 0; i < args->slabs[slab].count; i++) {
        if (args->fans[args->slabs[slab].first - args->first + i].stands) {
            args->vertex_counts[slab] += 1;
            args->triangle_counts[slab] += 2;
        }
    }
}

typedef struct vxsi_place_sharp_vertices_args {
    vxsi_contour contour;
    const vxsi_loop_piece *pieces;
    vxsi_apex *apexes;
    uint64_t first;
    vxsi_vertex_run vertices;
} vxsi_place_sharp_vertices_args;

/* Moves a slab's crossings to the planes that they borrow, and puts its apexes after them. */
VXSI_ITEM_KERNEL(place_sharp_vertices, const vxsi_place_sharp_vertices_args *args, uint64_t slab)
{
    const vxsi_contour *contour = &args->contour;
    const vxsi_ref *around = vxsi_around_slab(&contour->cubes, slab);
    vxs_coord corner = vxsi_slab_voxel(slab, 0);
    const vxsi_slab_pieces *pieces = vxsi_pieces_at(contour, around, corner);
    if (!pieces->count) {
        return;
    }
    const vxsi_slab_planes *planes = vxsi_planes_at(contour, around, corner);
    vxsi_slab_numbers left = vxsi_numbers_at(contour, around, corner);
    for (; vxsi_edge_count(&left); left.first++) {
        uint32_t edge = vxsi_take_edge(&left);
        if (planes->borrowed[edge / 64] >> edge % 64 & 1) {
            double roughness;
            vxsi_crossing crossing = vxsi_borrowed_crossing(
                contour, around, vxsi_slab_voxel(slab, edge % 64), (int)(edge / 64), &roughness);
            vxsi_put_vertex(&args->vertices, contour, slab, left.first, &crossing);
        }
    }
    for (uint32_t i = 0; i < pieces->count; i++) {
        const vxsi_loop_piece *piece = &args->pieces[pieces->first - args->first + i];
        vxsi_apex *apex = &args->apexes[pieces->first - args->first + i];
        if (apex->stands) {
            vxsi_crossing vertex = {vxsi_loop_of(contour, piece).cube, vxsi_widened(apex->offset),
                                    vxsi_widened(piece->gradient)};
            apex->vertex = (uint32_t)left.first;
            vxsi_put_vertex(&args->vertices, contour, slab, left.first++, &vertex);
        }
    }
}

typedef struct vxsi_write_fans_args {
    vxsi_contour contour;
    const vxsi_loop_piece *pieces;
    const vxsi_fan *fans;
    vxsi_span apexes;
    uint64_t first;
    const uint64_t *offsets; /* the device's triangles before each slab's */
    uint32_t *triangles;
} vxsi_write_fans_args;

/* The fan takes the place of its loop's triangles, from first, and of two spare ones. */
VXSI_FN void vxsi_write_fan(const vxsi_write_fans_args *args, uint32_t number, uint64_t first,
                            uint64_t spare)
{
    const vxsi_contour *contour = &args->contour;
    const vxsi_loop_piece *piece = &args->pieces[number - args->first];
    const vxsi_ref *around = vxsi_around_piece(contour, piece);
    vxsi_cube_loop loop = vxsi_loop_of(contour, piece);
    uint32_t from = vxsi_edge_vertex(contour, around, loop.cube, vxsi_loop_edge(loop, 0));
    for (uint32_t i = 0; i < piece->length; i++) {
        uint32_t to = vxsi_edge_vertex(contour, around, loop.cube,
                                       vxsi_loop_edge(loop, vxsi_next_in_ring(i, piece->length)));
        bool flipped = args->fans[number - args->first].flips >> i & 1;
        vxsi_put_triangle(args->triangles + 3 * (i < 2 ? spare + i : first + i - 2), &contour->map,
                          vxsi_apex_at(&args->apexes, number)->vertex, from,
                          flipped ? vxsi_apex_at(&args->apexes, piece->links[i])->vertex : to);
        from = to;
    }
}

VXSI_ITEM_KERNEL(write_fans, const vxsi_write_fans_args *args, uint64_t slab)
{
    const vxsi_contour *contour = &args->contour;
    const vxsi_slab_pieces *pieces =
        vxsi_pieces_at(contour, vxsi_around_slab(&contour->cubes, slab), vxsi_slab_voxel(slab, 0));
    if (!pieces->count) {
        return;
    }
    vxsi_slab_cubes cubes = vxsi_cubes_of(&contour->cubes, slab);
    uint64_t first = args->offsets[slab];
    uint64_t spare = first + vxsi_slab_triangles(contour, &cubes);
    uint32_t number = pieces->first;
    for (uint64_t cut = pieces->cut; cut; cut &= cut - 1) {
        uint32_t bit = vxsi_lowest_bit(cut);
        const vxsi_cube_case *surface = vxsi_case_of(contour, &cubes, bit);
        if (!(pieces->loops[0] >> bit & 1)) {
            first += surface->triangle_count;
            continue;
        }
        for (uint32_t end = number + surface->loop_count; number < end; number++) {
            if (args->fans[number - args->first].stands) {
                vxsi_write_fan(args, number, first, spare);
                spare += 2;
            }
            first += args->pieces[number - args->first].length - 2U;
        }
    }
}

#endif
