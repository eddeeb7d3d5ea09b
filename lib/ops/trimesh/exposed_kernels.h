/* Kernels that list and split facets, and make faces of their exposed cells; see exposed.c. */
#ifndef VXSI_OPS_TRIMESH_EXPOSED_KERNELS_H
#define VXSI_OPS_TRIMESH_EXPOSED_KERNELS_H

#include "kernel/expansion.h"
#include "ops/trimesh/facet_view.h"

typedef struct vxsi_find_shallow_voxels_args {
    const float *sides;
    vxs_mask *masks;
} vxsi_find_shallow_voxels_args;

/* Those that are within one part at most. */
VXSI_TEAM_KERNEL(find_shallow_voxels, const vxsi_find_shallow_voxels_args *args, uint64_t leaf)
{
    for (size_t x = 0; x < 8; x++) {
        const float *plane = args->sides + leaf * VXS_LEAF_VOXELS + x * 64;
        uint32_t low = 0;
        uint32_t high = 0;
        VXSI_VOTE(low, bit, plane[bit] > -1);
        VXSI_VOTE(high, bit, (plane + 32)[bit] > -1);
        if (VXSI_LANE == 0) {
            args->masks[leaf].words[x] = low | (uint64_t)high << 32;
        }
    }
}

typedef struct vxsi_list_facets_args {
    vxsi_expansion facets;
    vxsi_facet_view view;
    const uint32_t *hops; /* NULL: all leaves */
    uint32_t most_hops;
    uint8_t *crowded; /* for each leaf, from the first run to the second */
} vxsi_list_facets_args;

/* The area of faces in a leaf, roughly and in squares of 8, beyond which the leaf is crowded. */
enum { VXSI_CROWDED_LAYERS = 48 };

VXSI_FN uint64_t vxsi_rough_area(const vxsi_face_piece *piece)
{
    float base = piece->edges[0].end - piece->edges[0].begin;
    float height = (piece->edges[1].end - piece->edges[1].begin) * piece->edges[1].dy;
    return (uint32_t)(vxsi_min(base, 8) * vxsi_min(fabsf(height), 8) * 16);
}

/* Lists a leaf's facets, and counts them. It stops, with
 * UINT64_MAX, once the leaf proves crowded. */
VXSI_FN uint64_t vxsi_list_pieces_in(const vxsi_list_facets_args *args, vxsi_facet facet)
{
    const vxsi_hierarchy *tree = &args->view.bvh.boxes;
    const vxsi_query_box cube = vxsi_cube_box(&args->view, facet);
    uint64_t count = 0;
    uint64_t area = 0;
    uint32_t hits = 0;
    for (vxsi_walk walk = vxsi_walk_from(tree); walk.level >= 0; vxsi_walk_on(&walk, hits)) {
        const vxsi_boxes *boxes = vxsi_walk_boxes(tree, &walk);
        VXSI_VOTE(hits, i, vxsi_box_meets(boxes, i, cube));
        VXSI_TEAM_FOR_BITS (bit, walk.level ? 0 : hits) {
            facet.piece = vxsi_walk_primitive(&walk, bit);
            bool meets = hits >> bit & 1 && vxsi_piece_may_meet_cube(&args->view, facet);
            uint64_t lanes = vxsi_team_ballot(meets, bit);
            uint64_t place = count + vxsi_popcount(lanes & (((uint64_t)1 << bit) - 1));
            if (meets) {
                VXSI_EMIT(args->facets, facet.leaf, place, vxsi_facet, facet);
            }
            count += vxsi_popcount(lanes);
            area += meets ? vxsi_rough_area(args->view.bvh.pieces + facet.piece) : 0;
        }
        if (vxsi_team_sum(area) > VXSI_CROWDED_LAYERS * 64 * 16) {
            return UINT64_MAX;
        }
    }
    return count;
}

VXSI_FN uint64_t vxsi_list_cubes_in(const vxsi_list_facets_args *args, uint32_t leaf)
{
    uint64_t count = 0;
    for (uint32_t i = 0; i < 64 && VXSI_LANE == 0; i++) {
        vxsi_facet cube = {leaf, VXSI_ANY_PIECE,
                           (uint16_t)(i / 16 * 128 + i / 4 % 4 * 16 + i % 4 * 2), 2, true};
        if (!vxsi_cube_is_buried(&args->view, cube)) {
            VXSI_EMIT(args->facets, leaf, count, vxsi_facet, cube);
        }
    }
    return count;
}

VXSI_TEAM_KERNEL(list_facets, const vxsi_list_facets_args *args, uint64_t leaf)
{
    const vxsi_facet whole = {(uint32_t)leaf, 0, 0, 8, false};
    uint64_t count = 0;
    if ((!args->hops || args->hops[leaf] <= args->most_hops) &&
        !vxsi_cube_is_buried(&args->view, whole)) {
        count = args->facets.counting || !args->crowded[leaf] ? vxsi_list_pieces_in(args, whole)
                                                              : UINT64_MAX;
        if (args->facets.counting && VXSI_LANE == 0) {
            args->crowded[leaf] = count == UINT64_MAX;
        }
        count = count == UINT64_MAX ? vxsi_list_cubes_in(args, whole.leaf) : count;
    }
    if (VXSI_LANE == 0) {
        vxsi_emitted(&args->facets, leaf, count);
    }
}

typedef struct vxsi_use_verdicts_args {
    vxsi_expansion result;
    vxsi_facet_view view;
    const vxsi_facet *facets;
    const vxsi_verdict *verdicts;
} vxsi_use_verdicts_args;

typedef vxsi_use_verdicts_args vxsi_split_facets_args;

VXSI_ITEM_KERNEL(split_facets, const vxsi_split_facets_args *args, uint64_t item)
{
    const vxsi_verdict *verdict = args->verdicts + item;
    bool is_choice = args->facets[item].piece == VXSI_ANY_PIECE;
    uint64_t count = 0;
    for (uint32_t i = 0; is_choice && i < verdict->count; i++) {
        vxsi_facet chosen = args->facets[item];
        chosen.piece = verdict->pieces[i];
        VXSI_EMIT(args->result, item, count, vxsi_facet, chosen);
    }
    for (uint32_t i = 0; i < (verdict->is_split ? 8U : 0); i++) {
        vxsi_facet part = args->facets[item];
        part.side /= 2;
        part.corner = (uint16_t)(part.corner + part.side * ((i & 4) << 4 | (i & 2) << 2 | (i & 1)));
        if (!vxsi_cube_is_buried(&args->view, part) &&
            vxsi_piece_may_meet_cube(&args->view, part)) {
            VXSI_EMIT(args->result, item, count, vxsi_facet, part);
        }
    }
    vxsi_emitted(&args->result, item, count);
}

typedef vxsi_use_verdicts_args vxsi_list_exposed_args;

/* A fan of faces that look outward, for each exposed cell. */
VXSI_ITEM_KERNEL(list_exposed, const vxsi_list_exposed_args *args, uint64_t item)
{
    const vxsi_verdict *verdict = args->verdicts + item;
    vxsi_facet facet = args->facets[item];
    uint64_t count = 0;
    vxsi_polygon whole;
    whole.count = 0;
    if (verdict->exposed) {
        vxsi_facet_polygon(&whole, &args->view, facet);
    }
    for (uint32_t cells = verdict->exposed; cells; cells &= cells - 1) {
        const vxsi_face_piece *piece = args->view.bvh.pieces + facet.piece;
        vxsi_polygon part = whole;
        vxsi_clip_to_cell(&part, verdict->lines, verdict->count, vxsi_lowest_bit(cells));
        uint32_t flipped = verdict->flipped >> vxsi_lowest_bit(cells) & 1;
        for (uint32_t i = 2; i < part.count; i++) {
            uint32_t second = i - 1 + flipped;
            uint32_t third = i - flipped;
            VXSI_EMIT(args->result, item, count, vxsi_face,
                      vxsi_face_of(vxsi_point_of_plane(piece, part.u[0], part.v[0]),
                                   vxsi_point_of_plane(piece, part.u[second], part.v[second]),
                                   vxsi_point_of_plane(piece, part.u[third], part.v[third])));
        }
    }
    vxsi_emitted(&args->result, item, count);
}

#endif
