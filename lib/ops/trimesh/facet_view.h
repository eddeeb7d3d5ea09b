/* What the kernels over facets share; see exposed.c. */
#ifndef VXSI_OPS_TRIMESH_FACET_VIEW_H
#define VXSI_OPS_TRIMESH_FACET_VIEW_H

#include "ops/trimesh/facet.h"

typedef struct vxsi_facet_view {
    vxsi_bvh_view bvh;
    const vxs_coord *origins;
    /* The voxels beside one that is outside, within two of one inside, and beside a shallow one. */
    const vxs_mask *near_sides[2], *near_shallow;
} vxsi_facet_view;

VXSI_FN vxs_coord vxsi_facet_corner(const vxsi_facet_view *view, vxsi_facet facet)
{
    return vxsi_voxel_coord(view->origins[facet.leaf], facet.corner);
}

VXSI_FN vxsi_query_box vxsi_cube_box(const vxsi_facet_view *view, vxsi_facet facet)
{
    vxs_double3 corner = vxsi_coord_vector(vxsi_facet_corner(view, facet));
    return vxsi_query_between(corner,
                              vxsi_add(corner, vxs_double3_of(facet.side, facet.side, facet.side)),
                              2 * (double)VXSI_CUBE_SHIFT);
}

/* A gap may pass between voxels that are in one part each. Where faces crowd, it is left to close.
 */
VXSI_FN bool vxsi_cube_is_buried(const vxsi_facet_view *view, vxsi_facet facet)
{
    const vxs_mask *near = (facet.side > 2 ? view->near_shallow : view->near_sides[0]) + facet.leaf;
    uint64_t rows = 0x0101010101010101U >> 8 * (8 - facet.side);
    uint64_t square = rows * ((1U << facet.side) - 1) << facet.corner % 64;
    uint64_t any = 0;
    for (uint32_t x = 0; x < facet.side; x++) {
        any |= near->words[facet.corner / 64 + x];
    }
    return !(any & square);
}

/* False only if the facet is empty. */
VXSI_FN bool vxsi_piece_may_meet_cube(const vxsi_facet_view *view, vxsi_facet facet)
{
    const vxsi_face_piece *piece = view->bvh.pieces + facet.piece;
    const float *normal = piece->axes[2];
    vxs_coord corner = vxsi_facet_corner(view, facet);
    float half = 0.5F * (float)facet.side;
    vxsi_face_distance middle = vxsi_anchored_distance_to_face(
        piece, (float)corner.x - piece->anchor[0] + half, (float)corner.y - piece->anchor[1] + half,
        (float)corner.z - piece->anchor[2] + half);
    half += 2 * VXSI_CUBE_SHIFT;
    return middle.squared < 3 * half * half &&
           fabsf(middle.height) < half * (fabsf(normal[0]) + fabsf(normal[1]) + fabsf(normal[2]));
}

/* Stands for the few faces that show in a cube of a crowded leaf, until they are chosen. */
#define VXSI_ANY_PIECE 0xffffffffU
enum { VXSI_CHOSEN_PIECES = 3 * VXSI_FACET_LINES };

/* A bit for each cell, unless the facet is split or its pieces are chosen. */
typedef struct vxsi_verdict {
    union {
        vxsi_line lines[VXSI_FACET_LINES];
        uint32_t pieces[VXSI_CHOSEN_PIECES]; /* for a facet of VXSI_ANY_PIECE */
    };
    uint16_t count, is_split; /* the count is of lines or pieces */
    uint16_t exposed, flipped;
} vxsi_verdict;

VXSI_FN void vxsi_facet_polygon(vxsi_polygon *polygon, const vxsi_facet_view *view,
                                vxsi_facet facet)
{
    const vxsi_face_piece *piece = view->bvh.pieces + facet.piece;
    const float length = (float)VXSI_PIECE_SIDE;
    const float spare = facet.is_whole_face ? 4.0F : 0;
    float u = piece->edges->begin + length * (float)piece->id.column;
    float v = length * (float)piece->id.row - piece->edges->offset;
    vxsi_clipped_rectangle(polygon, piece, u - spare, v - spare, u + length + spare,
                           v + length + spare);
    vxsi_clip_to_cube(polygon, piece, vxsi_facet_corner(view, facet), facet.side);
}

#endif
