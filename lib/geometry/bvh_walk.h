/* The BVH's layout, its depth-first traversal by a team, and the distance from a point to a
 * triangle. */
#ifndef VXSI_GEOMETRY_BVH_WALK_H
#define VXSI_GEOMETRY_BVH_WALK_H

#include "geometry/face.h"
#include "kernel/team.h"

/* The BVH's primitives are pieces of faces: squares of this side in the face's own frame. */
#define VXSI_PIECE_SIDE 16.0

enum { VXSI_BVH_BITS = 5, VXSI_BVH_WIDTH = 1 << VXSI_BVH_BITS, VXSI_BVH_LEVELS = 7 };

typedef struct vxsi_piece_id {
    uint32_t face;
    uint32_t column, row;
} vxsi_piece_id;

/* An edge in its face's plane: its direction, its line's offset, and where on that it lies. */
typedef struct vxsi_plane_edge {
    float dx, dy, offset, begin, end;
} vxsi_plane_edge;

/* A piece holds its whole face, relative to an anchor: a voxel near the piece. Floats are then
 * accurate around the piece, however large the face. */
typedef struct VXSI_ALIGNED(16) vxsi_face_piece {
    float anchor[3];
    float anchor_height; /* the anchor's height above the plane */
    float axes[3][3];
    vxsi_plane_edge edges[3];
    vxsi_piece_id id;
    uint32_t is_whole; /* its face has no other piece */
} vxsi_face_piece;

typedef struct vxsi_boxes {
    float least[3][VXSI_BVH_WIDTH], most[3][VXSI_BVH_WIDTH];
} vxsi_boxes;

/* Node n of level 0 has the boxes of pieces 32 n and on, and so on upward. */
typedef struct vxsi_bvh_view {
    const vxsi_face *faces;
    const vxsi_face_piece *pieces;
    const vxsi_boxes *nodes;
    uint32_t first_node[VXSI_BVH_LEVELS];
    int top;
} vxsi_bvh_view;

/*     for (vxsi_walk walk = vxsi_walk_from(bvh); walk.level >= 0; vxsi_walk_on(&walk, hits)) {
 *         hits = the boxes of vxsi_walk_boxes(bvh, &walk) that matter;
 *         if (walk.level == 0) use the piece vxsi_walk_piece(&walk, bit) for each bit of hits;
 *     }
 */
typedef struct vxsi_walk {
    int level, top;
    uint32_t node;
    uint32_t pending[VXSI_BVH_LEVELS];
} vxsi_walk;

VXSI_FN vxsi_walk vxsi_walk_from(const vxsi_bvh_view *bvh)
{
    vxsi_walk walk = {bvh->top, bvh->top, 0, {0}};
    return walk;
}

VXSI_FN const vxsi_boxes *vxsi_walk_boxes(const vxsi_bvh_view *bvh, const vxsi_walk *walk)
{
    return bvh->nodes + bvh->first_node[walk->level] + walk->node;
}

/* The first piece under one of the node's boxes. */
VXSI_FN uint32_t vxsi_walk_piece(const vxsi_walk *walk, uint32_t box)
{
    return (walk->node * VXSI_BVH_WIDTH + box) << VXSI_BVH_BITS * walk->level;
}

VXSI_FN void vxsi_walk_on(vxsi_walk *walk, uint32_t hits)
{
    hits = walk->level ? hits : 0;
    while (!hits && walk->level < walk->top) {
        hits = walk->pending[++walk->level];
        walk->node /= VXSI_BVH_WIDTH;
    }
    if (hits) {
        walk->pending[walk->level--] = hits & (hits - 1);
        walk->node = walk->node * VXSI_BVH_WIDTH + vxsi_lowest_bit(hits);
    } else {
        walk->level = -1;
    }
}

typedef struct vxsi_face_distance {
    float squared; /* the distance to the face, squared */
    float height;  /* above its plane */
    bool over;     /* the closest point is inside the face */
} vxsi_face_distance;

/* For a point that is measured from the anchor. */
VXSI_FN vxsi_face_distance vxsi_anchored_distance_to_face(const vxsi_face_piece *piece, float x,
                                                          float y, float z)
{
    const float(*axes)[3] = piece->axes;
    float u = fmaf(axes[0][0], x, fmaf(axes[0][1], y, axes[0][2] * z));
    float v = fmaf(axes[1][0], x, fmaf(axes[1][1], y, axes[1][2] * z));
    float height =
        fmaf(axes[2][0], x, fmaf(axes[2][1], y, fmaf(axes[2][2], z, piece->anchor_height)));
    /* The base comes first. Being within its ends keeps a needle's tip from rounding outward. */
    const vxsi_plane_edge *edge = piece->edges;
    float beside = v + edge->offset;
    float beyond = vxsi_max(edge->begin - u, u - edge->end);
    float within = vxsi_min(beside, -beyond);
    beyond = vxsi_max(beyond, 0);
    float squared = fmaf(beside, beside, beyond * beyond);
    VXSI_UNROLL
    for (int i = 1; i < 3; i++) {
        float along = fmaf(edge[i].dx, u, edge[i].dy * v);
        beside = fmaf(edge[i].dx, v, fmaf(-edge[i].dy, u, edge[i].offset));
        beyond = vxsi_max(vxsi_max(edge[i].begin - along, along - edge[i].end), 0);
        within = vxsi_min(beside, within);
        squared = vxsi_min(fmaf(beside, beside, beyond * beyond), squared);
    }
    vxsi_face_distance distance = {fmaf(height, height, within >= 0 ? 0 : squared), height,
                                   within >= 0};
    return distance;
}

VXSI_FN vxsi_face_distance vxsi_distance_to_face(const vxsi_face_piece *piece, float x, float y,
                                                 float z)
{
    return vxsi_anchored_distance_to_face(piece, x - piece->anchor[0], y - piece->anchor[1],
                                          z - piece->anchor[2]);
}

VXSI_FN uint32_t vxsi_pieces_along(double length)
{
    return (uint32_t)vxsi_max_double(ceil(length / VXSI_PIECE_SIDE), 1);
}

/* The face's greatest height within a column of pieces. */
VXSI_FN double vxsi_column_height(const vxsi_frame *frame, uint32_t column)
{
    double begin = column * VXSI_PIECE_SIDE;
    double end = begin + VXSI_PIECE_SIDE;
    double share = end < frame->apex     ? end / frame->apex
                   : begin > frame->apex ? (frame->base - begin) / (frame->base - frame->apex)
                                         : 1;
    return frame->height * share;
}

VXSI_FN uint32_t vxsi_piece_along(double place, double length)
{
    return (uint32_t)vxsi_min_double(vxsi_max_double(place / VXSI_PIECE_SIDE, 0),
                                     vxsi_pieces_along(length) - 1);
}

/* Exactly one of a face's pieces owns each of its points. */
VXSI_FN bool vxsi_piece_owns(vxsi_piece_id id, vxsi_face face, vxs_double3 point)
{
    vxsi_frame frame = vxsi_frame_of(face);
    point = vxsi_sub(point, frame.origin);
    return id.column == vxsi_piece_along(vxsi_dot(point, frame.axes[0]), frame.base) &&
           id.row == vxsi_piece_along(vxsi_dot(point, frame.axes[1]),
                                      vxsi_column_height(&frame, id.column));
}

#endif
