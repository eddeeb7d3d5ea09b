/* For sharp meshes: lists the pieces, the loops that may differ from the plain mesh's; see
 * sharpen.c. */
#ifndef VXSI_OPS_MESHING_PIECES_KERNELS_H
#define VXSI_OPS_MESHING_PIECES_KERNELS_H

#include "grid/ghost_requests.h"
#include "ops/meshing/planes_kernels.h"

enum { VXSI_LONGEST_LOOP = 7 };

#define VXSI_NO_PIECE UINT32_MAX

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

VXSI_FN uint32_t vxsi_next_in_ring(uint32_t i, uint32_t length)
{
    return i + 1 < length ? i + 1 : 0;
}

VXSI_FN uint32_t vxsi_loop_edge(vxsi_cube_loop loop, uint32_t i)
{
    return loop.surface->edges[loop.surface->loop_starts[loop.number] + i];
}

/* The face across which the loop goes on from its i-th edge. */
VXSI_FN uint32_t vxsi_loop_face(vxsi_cube_loop loop, uint32_t i)
{
    return loop.surface->faces[loop.surface->loop_starts[loop.number] + i];
}

VXSI_FN const vxsi_cube_case *vxsi_case_at(const vxsi_contour *contour, const vxsi_ref *around,
                                           vxs_coord cube)
{
    uint32_t corners = 0;
    VXSI_UNROLL
    for (uint32_t corner = 0; corner < 8; corner++) {
        vxs_coord at = vxsi_edge_start(cube, corner);
        bool inside = vxsi_slab_sides(&contour->cubes.sides, around, at) & vxsi_slab_bit(at);
        corners |= (uint32_t)inside << corner;
    }
    return &contour->cases[corners];
}

/* A slab's pieces are numbered from first, by cube and then by loop. */
typedef struct VXSI_ALIGNED(16) vxsi_slab_pieces {
    uint64_t loops[VXSI_CUBE_LOOPS]; /* the cubes in which each loop is a piece */
    uint64_t cut;                    /* all its cut cubes */
    uint32_t first, count;
} vxsi_slab_pieces;

/* A loop in a cube with a borrowed plane. */
typedef struct VXSI_ALIGNED(16) vxsi_loop_piece {
    vxs_coord cube;
    uint32_t leaf; /* among its device's */
    uint8_t surface, number, length;
    bool has_apex;
    float ring[VXSI_LONGEST_LOOP][3]; /* its crossings as they are stored, if it has an apex */
    /* The pieces beyond those of its sides that a crease passes over. */
    uint32_t links[VXSI_LONGEST_LOOP];
    /* From the cube's lowest corner, the apex is at start + t along, for t from least to most. */
    float start[3], along[3], least, most;
    uint32_t chain[2]; /* the links behind and ahead of it, if it can slide */
    uint32_t corner;   /* the link whose corner it must stand beside instead, */
    float aside[3];    /* and on which side */
    float gradient[3];
} vxsi_loop_piece;

VXSI_FN const vxsi_loop_piece *vxsi_piece_at(const vxsi_span *pieces, uint32_t number)
{
    return (const vxsi_loop_piece *)vxsi_span_at(pieces, number, sizeof(vxsi_loop_piece));
}

/* The cube is counted from its leaf's origin. */
VXSI_FN vxsi_cube_loop vxsi_loop_of(const vxsi_contour *contour, const vxsi_loop_piece *piece)
{
    vxsi_cube_loop loop = {vxs_coord_of(piece->cube.x & 7, piece->cube.y & 7, piece->cube.z & 7),
                           &contour->cases[piece->surface], piece->number};
    return loop;
}

VXSI_FN const vxsi_ref *vxsi_around_piece(const vxsi_contour *contour, const vxsi_loop_piece *piece)
{
    return vxsi_around_slab(&contour->cubes, 8 * (uint64_t)piece->leaf);
}

/* Sets the bit of a piece's cube, in its device's words for the slabs. */
VXSI_FN void vxsi_mark_piece(uint64_t *slabs, const vxsi_loop_piece *piece)
{
    vxsi_atomic_or(&slabs[8 * (uint64_t)piece->leaf + (uint32_t)(piece->cube.x & 7)],
                   vxsi_slab_bit(piece->cube));
}

/* For a crossing that is counted from the origin of the piece's leaf. */
VXSI_FN void vxsi_store_crossing(const vxsi_contour *contour, const vxsi_loop_piece *piece,
                                 const vxsi_crossing *crossing, float stored[3])
{
    vxs_double3 index = vxsi_index_point(contour->cubes.origins[piece->leaf], crossing);
    vxsi_store_floats(stored, vxsi_world_position(&contour->map, index));
}

VXSI_FN vxs_double3 vxsi_widened(const float numbers[3])
{
    return vxs_double3_of((double)numbers[0], (double)numbers[1], (double)numbers[2]);
}

/* The voxel must be in a leaf, as any cut cube is. */
VXSI_FN const vxsi_slab_pieces *vxsi_pieces_at(const vxsi_contour *contour, const vxsi_ref *around,
                                               vxs_coord at)
{
    return (const vxsi_slab_pieces *)vxsi_slab_element(&contour->pieces, around, at,
                                                       sizeof(vxsi_slab_pieces));
}

/* The number of the first piece in the cube at a bit. */
VXSI_FN uint32_t vxsi_first_piece(const vxsi_slab_pieces *pieces, uint64_t bit)
{
    uint32_t number = pieces->first;
    VXSI_UNROLL
    for (uint32_t loop = 0; loop < VXSI_CUBE_LOOPS; loop++) {
        number += vxsi_popcount(pieces->loops[loop] & (bit - 1));
    }
    return number;
}

/* The cubes of a slab that have an edge which borrows its plane. */
VXSI_FN uint64_t vxsi_borrowing_cubes(const vxsi_contour *contour, uint64_t slab)
{
    const vxsi_ref *around = vxsi_around_slab(&contour->cubes, slab);
    /* For each step in y and z, the edges that begin so far from a cube, in the four slabs. */
    uint64_t steps[4][4];
    VXSI_UNROLL
    for (uint32_t part = 0; part < 4; part++) {
        uint64_t edges[2][3] = {{0, 0, 0}, {0, 0, 0}};
        VXSI_UNROLL
        for (int32_t dx = 0; dx < 2; dx++) {
            vxs_coord at = vxsi_window_part(vxs_coord_of((int32_t)(slab % 8) + dx, 1, 1), part);
            if (vxsi_is_leaf(vxsi_cell_around(around, at))) {
                const vxsi_slab_planes *planes = vxsi_planes_at(contour, around, at);
                VXSI_UNROLL
                for (int axis = 0; axis < 3; axis++) {
                    edges[dx][axis] = planes->borrowed[axis];
                }
            }
        }
        steps[3][part] = edges[0][0];
        steps[2][part] = edges[0][0] | edges[0][2] | edges[1][2];
        steps[1][part] = edges[0][0] | edges[0][1] | edges[1][1];
        steps[0][part] = steps[1][part] | steps[2][part];
    }
    uint64_t cubes = 0;
    VXSI_UNROLL
    for (uint32_t step = 0; step < 4; step++) {
        cubes |= vxsi_window(steps[step], vxsi_corner_step(step));
    }
    return cubes;
}

typedef struct vxsi_count_pieces_args {
    vxsi_contour contour;
    vxsi_slab_pieces *slabs;
    uint64_t *counts;
} vxsi_count_pieces_args;

VXSI_ITEM_KERNEL(count_pieces, const vxsi_count_pieces_args *args, uint64_t slab)
{
    vxsi_slab_cubes cubes = vxsi_cubes_of(&args->contour.cubes, slab);
    vxsi_slab_pieces pieces = {{0, 0, 0, 0}, vxsi_cut_cubes(&cubes), 0, 0};
    uint64_t left = pieces.cut ? vxsi_borrowing_cubes(&args->contour, slab) : 0;
    for (; left; left &= left - 1) {
        uint32_t bit = vxsi_lowest_bit(left);
        uint32_t count = vxsi_case_of(&args->contour, &cubes, bit)->loop_count;
        VXSI_UNROLL
        for (uint32_t loop = 0; loop < VXSI_CUBE_LOOPS; loop++) {
            pieces.loops[loop] |= (uint64_t)(loop < count) << bit;
        }
        pieces.count += count;
    }
    args->slabs[slab] = pieces;
    args->counts[slab] = pieces.count;
}

typedef struct vxsi_list_loops_args {
    vxsi_contour contour;
    const uint64_t *offsets; /* the device's pieces before each slab's */
    uint64_t first;          /* the device's */
    vxsi_slab_pieces *slabs;
    vxsi_loop_piece *pieces;
} vxsi_list_loops_args;

VXSI_ITEM_KERNEL(list_loops, const vxsi_list_loops_args *args, uint64_t slab)
{
    uint64_t left = args->slabs[slab].loops[0];
    uint64_t next = args->offsets[slab];
    args->slabs[slab].first = (uint32_t)(args->first + next);
    if (!left) {
        return;
    }
    vxsi_slab_cubes cubes = vxsi_cubes_of(&args->contour.cubes, slab);
    for (; left; left &= left - 1) {
        uint32_t bit = vxsi_lowest_bit(left);
        vxsi_cube_loop loop = {vxsi_slab_voxel(slab, bit),
                               vxsi_case_of(&args->contour, &cubes, bit), 0};
        for (; loop.number < loop.surface->loop_count; loop.number++) {
            vxsi_loop_piece *piece = &args->pieces[next++];
            piece->cube = vxsi_coord_sum(args->contour.cubes.origins[slab / 8], loop.cube);
            piece->leaf = (uint32_t)(slab / 8);
            piece->surface = (uint8_t)(loop.surface - args->contour.cases);
            piece->number = (uint8_t)loop.number;
            piece->length = (uint8_t)vxsi_loop_length(loop);
        }
    }
}

typedef struct vxsi_request_pieces_args {
    vxsi_contour contour;
    vxsi_ghost_requests requests;
} vxsi_request_pieces_args;

/* A leaf that has pieces reads those of its neighbours. */
VXSI_ITEM_KERNEL(request_pieces, const vxsi_request_pieces_args *args, uint64_t leaf)
{
    const vxsi_ref *around = vxsi_around_slab(&args->contour.cubes, 8 * leaf);
    const vxsi_slab_pieces *own = vxsi_pieces_at(&args->contour, around, vxs_coord_of(0, 0, 0));
    for (int i = 0; i < VXSI_NEIGHBOURS && own[0].first < own[7].first + own[7].count; i++) {
        if (vxsi_is_leaf(around[i])) {
            const vxsi_slab_pieces *slabs = (const vxsi_slab_pieces *)vxsi_span_at(
                &args->contour.pieces, around[i], 8 * sizeof *slabs);
            for (uint32_t piece = slabs[0].first; piece < slabs[7].first + slabs[7].count;
                 piece++) {
                vxsi_request_ghost(&args->requests, piece);
            }
        }
    }
}

#endif
