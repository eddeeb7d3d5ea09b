/* Kernels that build a BVH; see bvh.c. */
#ifndef VXSI_GEOMETRY_BVH_KERNELS_H
#define VXSI_GEOMETRY_BVH_KERNELS_H

#include "geometry/bvh_walk.h"
#include "kernel/expansion.h"

#include <float.h>

typedef struct vxsi_list_pieces_args {
    vxsi_expansion ids;
    const vxsi_face *faces;
} vxsi_list_pieces_args;

VXSI_ITEM_KERNEL(list_pieces, const vxsi_list_pieces_args *args, uint64_t face)
{
    vxsi_frame frame = vxsi_frame_of(args->faces[face]);
    uint32_t columns = vxsi_frame_has_area(&frame) ? vxsi_pieces_along(frame.base) : 0;
    uint64_t count = 0;
    for (vxsi_piece_id id = {(uint32_t)face, 0, 0}; id.column < columns; id.column++) {
        uint32_t rows = vxsi_pieces_along(vxsi_column_height(&frame, id.column));
        for (id.row = 0; id.row < rows; id.row++) {
            VXSI_EMIT(args->ids, face, count, vxsi_piece_id, id);
        }
    }
    vxsi_emitted(&args->ids, face, count);
}

typedef struct vxsi_aabb {
    vxs_double3 least, most;
} vxsi_aabb;

VXSI_FN vxsi_aabb vxsi_piece_aabb(vxsi_face face, const vxsi_frame *frame, vxsi_piece_id id)
{
    double u = id.column * VXSI_PIECE_SIDE;
    double v = id.row * VXSI_PIECE_SIDE;
    double width = vxsi_min_double(frame->base - u, VXSI_PIECE_SIDE);
    double depth = vxsi_min_double(vxsi_column_height(frame, id.column) - v, VXSI_PIECE_SIDE);
    vxs_double3 corner =
        vxsi_add_scaled(vxsi_add_scaled(frame->origin, u, frame->axes[0]), v, frame->axes[1]);
    vxs_double3 along = vxsi_scale(frame->axes[0], width);
    vxs_double3 across = vxsi_scale(frame->axes[1], depth);
    vxs_double3 zero = vxs_double3_of(0, 0, 0);
    vxs_double3 least = vxsi_add_scaled(vxsi_add_scaled(corner, 1, vxsi_min3(along, zero)), 1,
                                        vxsi_min3(across, zero));
    vxs_double3 most = vxsi_add_scaled(vxsi_add_scaled(corner, 1, vxsi_max3(along, zero)), 1,
                                       vxsi_max3(across, zero));
    vxsi_aabb box = {vxsi_max3(least, vxsi_face_least(face)),
                     vxsi_min3(most, vxsi_face_most(face))};
    return box;
}

typedef struct vxsi_morton_codes_args {
    const vxsi_face *faces;
    const vxsi_piece_id *ids;
    vxsi_morton_grid morton;
    uint64_t *keys;
} vxsi_morton_codes_args;

VXSI_ITEM_KERNEL(morton_codes, const vxsi_morton_codes_args *args, uint64_t piece)
{
    vxsi_piece_id id = args->ids[piece];
    vxsi_face face = args->faces[id.face];
    vxsi_frame frame = vxsi_frame_of(face);
    vxsi_aabb box = vxsi_piece_aabb(face, &frame, id);
    args->keys[piece] =
        vxsi_morton_code(&args->morton, vxsi_scale(vxsi_add_scaled(box.least, 1, box.most), 0.5));
}

/* The edge from (u0, v0) to (u1, v1). */
VXSI_FN vxsi_plane_edge vxsi_plane_edge_of(double u0, double v0, double u1, double v1)
{
    vxs_double3 along = vxsi_normalized_or_zero(vxs_double3_of(u1 - u0, v1 - v0, 0));
    double dx = vxsi_dot(along, along) > 0 ? along.x : -1;
    double dy = along.y;
    vxsi_plane_edge edge = {(float)dx, (float)dy, (float)(dy * u0 - dx * v0),
                            (float)(dx * u0 + dy * v0), (float)(dx * u1 + dy * v1)};
    return edge;
}

VXSI_FN vxsi_face_piece vxsi_piece_at(const vxsi_frame *frame, vxs_double3 near, vxsi_piece_id id)
{
    vxsi_face_piece piece;
    vxs_double3 anchor = vxs_double3_of(floor(near.x), floor(near.y), floor(near.z));
    VXSI_UNROLL
    for (int i = 0; i < 3; i++) {
        piece.anchor[i] = (float)vxsi_component(anchor, i);
        VXSI_UNROLL
        for (int axis = 0; axis < 3; axis++) {
            piece.axes[axis][i] = (float)vxsi_component(frame->axes[axis], i);
        }
    }
    vxs_double3 origin = vxsi_sub(frame->origin, anchor);
    double u = vxsi_dot(origin, frame->axes[0]);
    double v = vxsi_dot(origin, frame->axes[1]);
    piece.anchor_height = (float)-vxsi_dot(origin, frame->axes[2]);
    piece.edges[0] = vxsi_plane_edge_of(u, v, u + frame->base, v);
    piece.edges[1] = vxsi_plane_edge_of(u + frame->base, v, u + frame->apex, v + frame->height);
    piece.edges[2] = vxsi_plane_edge_of(u + frame->apex, v + frame->height, u, v);
    piece.id = id;
    piece.is_whole = frame->base <= VXSI_PIECE_SIDE;
    return piece;
}

/* A float beyond a coordinate, on the given side, by more than any rounding on the way to it. */
VXSI_FN float vxsi_round_outward(double coordinate, double side)
{
    return (float)(coordinate + side * (fabs(coordinate) * 0x1p-22 + VXSI_SNAP));
}

typedef struct vxsi_build_bvh_leaves_args {
    const vxsi_face *faces;
    const vxsi_piece_id *ids;
    const uint32_t *order;
    uint64_t count; /* the items go on to the end of the last node */
    vxsi_face_piece *pieces;
    vxsi_boxes *nodes;
} vxsi_build_bvh_leaves_args;

VXSI_ITEM_KERNEL(build_bvh_leaves, const vxsi_build_bvh_leaves_args *args, uint64_t piece)
{
    vxsi_boxes *node = args->nodes + piece / VXSI_BVH_WIDTH;
    vxsi_aabb box = {{0, 0, 0}, {0, 0, 0}};
    bool live = piece < args->count;
    if (live) {
        vxsi_piece_id id = args->ids[args->order[piece]];
        vxsi_face face = args->faces[id.face];
        vxsi_frame frame = vxsi_frame_of(face);
        box = vxsi_piece_aabb(face, &frame, id);
        args->pieces[piece] = vxsi_piece_at(&frame, box.least, id);
    }
    VXSI_UNROLL
    for (int axis = 0; axis < 3; axis++) {
        node->least[axis][piece % VXSI_BVH_WIDTH] =
            live ? vxsi_round_outward(vxsi_component(box.least, axis), -1) : FLT_MAX;
        node->most[axis][piece % VXSI_BVH_WIDTH] =
            live ? vxsi_round_outward(vxsi_component(box.most, axis), 1) : -FLT_MAX;
    }
}

typedef struct vxsi_bound_nodes_args {
    vxsi_boxes *nodes;
    uint32_t first_child, first_parent; /* the items go on to the end of the last parent */
} vxsi_bound_nodes_args;

VXSI_ITEM_KERNEL(bound_nodes, const vxsi_bound_nodes_args *args, uint64_t item)
{
    const vxsi_boxes *child = args->nodes + args->first_child + item;
    vxsi_boxes *parent = args->nodes + args->first_parent + item / VXSI_BVH_WIDTH;
    int count = args->first_child + item < args->first_parent ? VXSI_BVH_WIDTH : 0;
    for (int axis = 0; axis < 3; axis++) {
        float least = FLT_MAX;
        float most = -FLT_MAX;
        for (int box = 0; box < count; box++) {
            least = vxsi_min(child->least[axis][box], least);
            most = vxsi_max(child->most[axis][box], most);
        }
        parent->least[axis][item % VXSI_BVH_WIDTH] = least;
        parent->most[axis][item % VXSI_BVH_WIDTH] = most;
    }
}

#endif
