/* A BVH's pieces of triangles, and the distance from a point to one. */
#ifndef VXSI_GEOMETRY_BVH_WALK_H
#define VXSI_GEOMETRY_BVH_WALK_H

#include "geometry/hierarchy.h"

/* The BVH's primitives are pieces of faces: squares of this side in the face's own frame. */
#define VXSI_PIECE_SIDE 16.0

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

typedef struct vxsi_bvh_view {
    const vxsi_face *faces;
    const vxsi_face_piece *pieces;
    vxsi_hierarchy boxes;
} vxsi_bvh_view;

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

VXSI_FN vxs_double3 vxsi_piece_vector(const float floats[3])
{
    return vxs_double3_of((double)floats[0], (double)floats[1], (double)floats[2]);
}

VXSI_FN vxsi_face_distance vxsi_distance_to_point(const vxsi_face_piece *piece, vxs_double3 point)
{
    vxs_double3 from = vxsi_sub(point, vxsi_piece_vector(piece->anchor));
    return vxsi_anchored_distance_to_face(piece, (float)from.x, (float)from.y, (float)from.z);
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

/* Runs a statement for each piece whose box passes a test, which may use `boxes` and `box`. The
 * lanes of a team share the pieces out. */
/* NOLINTBEGIN(bugprone-macro-parentheses): piece is declared here */
#define VXSI_FOR_PIECES(piece, bvh, test, ...)                                                     \
    do {                                                                                           \
        uint32_t hits = 0;                                                                         \
        for (vxsi_walk walk = vxsi_walk_from(&(bvh)->boxes); walk.level >= 0;                      \
             vxsi_walk_on(&walk, hits)) {                                                          \
            const vxsi_boxes *boxes = vxsi_walk_boxes(&(bvh)->boxes, &walk);                       \
            VXSI_VOTE(hits, box, test);                                                            \
            for (uint32_t left = walk.level ? 0 : vxsi_own_bits(hits); left; left &= left - 1) {   \
                const vxsi_face_piece *piece =                                                     \
                    (bvh)->pieces + vxsi_walk_primitive(&walk, vxsi_lowest_bit(left));             \
                __VA_ARGS__                                                                        \
            }                                                                                      \
        }                                                                                          \
    } while (0)
/* NOLINTEND(bugprone-macro-parentheses) */

#endif
