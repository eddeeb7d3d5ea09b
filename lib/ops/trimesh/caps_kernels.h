/* Kernels on changes of sign that have no face; see caps.c. */
#ifndef VXSI_OPS_TRIMESH_CAPS_KERNELS_H
#define VXSI_OPS_TRIMESH_CAPS_KERNELS_H

#include "geometry/bvh_walk.h"
#include "kernel/expansion.h"
#include "kernel/stencil.h"
#include "ops/trimesh/winding_kernels.h"

typedef struct vxsi_voxel_scale {
    float voxel, background;
} vxsi_voxel_scale;

/* Whether two neighbouring voxels differ in sign, yet are too far from any face for one between. */
VXSI_FN bool vxsi_needs_cap(vxsi_voxel_scale scale, float a, float b)
{
    return ((a < 0) != (b < 0)) & ((fabsf(a) + fabsf(b) > 1.005F * scale.voxel) |
                                   (vxsi_max(fabsf(a), fabsf(b)) >= scale.background));
}

typedef struct vxsi_smooth_sides_args {
    vxsi_stencil stencil;
} vxsi_smooth_sides_args;

/* Near a crack, a lone voxel may be on the wrong side of a half, or between faces that overshoot.
 * And where a hole lies flat against another part, the voxels on it are at just a half, between two
 * that are inside. */
VXSI_LIGHT_KERNEL(smooth_sides, float, const vxsi_smooth_sides_args *args, vxsi_patch patch)
{
    (void)args;
    float side = vxsi_at(patch, 0, 0, 0);
    uint32_t axes = 0; /* along which both neighbours are on the other side */
    VXSI_UNROLL
    for (int axis = 0; axis < 3; axis++) {
        bool before = (vxsi_along(patch, axis, -1) < 0) != (side < 0);
        bool after = (vxsi_along(patch, axis, 1) < 0) != (side < 0);
        axes += before & after;
    }
    bool is_stray = ((axes == 3) & ((fabsf(side) < 0.45F) | (vxsi_winding_of(side) < -0.5F))) |
                    ((axes > 0) & (side >= 0) & (side < 0.005F));
    return is_stray ? vxsi_just_across(side) : side;
}

typedef struct vxsi_turn_strays_args {
    vxsi_stencil stencil;
    vxsi_voxel_scale scale;
    bool inward;
} vxsi_turn_strays_args;

/* Turns inward a voxel between two that are inside, or else outward one that would need a cap on
 * both sides. */
VXSI_LIGHT_KERNEL(turn_strays, float, const vxsi_turn_strays_args *args, vxsi_patch patch)
{
    float centre = vxsi_at(patch, 0, 0, 0);
    bool stray = false;
    VXSI_UNROLL
    for (int axis = 0; axis < 3; axis++) {
        float before = vxsi_along(patch, axis, -1);
        float after = vxsi_along(patch, axis, 1);
        stray |= args->inward ? (before < 0) & (after < 0)
                              : (int)vxsi_needs_cap(args->scale, centre, before) &
                                    vxsi_needs_cap(args->scale, centre, after);
    }
    return (stray & ((centre < 0) != args->inward)) ? -centre : centre;
}

typedef struct vxsi_heal_seams_args {
    vxsi_bvh_view bvh;
    const vxs_coord *origins;
    double reach; /* in voxels */
    float voxel;
    const float *turned;
    float *values;
} vxsi_heal_seams_args;

/* Takes the new sign where the voxel lies on a buried face, and so between two that touch. An item
 * is 32 voxels. */
VXSI_TEAM_KERNEL(heal_seams, const vxsi_heal_seams_args *args, uint64_t item)
{
    const float *turned = args->turned + 32 * item;
    float *values = args->values + 32 * item;
    uint32_t strays = 0;
    VXSI_VOTE(strays, i, turned[i] != values[i]);
    for (; strays; strays &= strays - 1) {
        uint32_t i = vxsi_lowest_bit(strays);
        vxs_double3 at = vxsi_coord_vector(
            vxsi_voxel_coord(args->origins[item / 16], (uint32_t)(item % 16) * 32 + i));
        double exposed = (double)(fabsf(turned[i]) / args->voxel);
        double reach = vxsi_min_double(args->reach, exposed - 2 * VXSI_TOUCH);
        const vxsi_query_box near = vxsi_query_around(at, args->reach);
        bool touches = false;
        VXSI_FOR_PIECES(piece, &args->bvh, vxsi_box_meets(boxes, box, near), {
            touches |= (double)vxsi_distance_to_point(piece, at).squared < reach * fabs(reach);
        });
        if (vxsi_team_any(touches) && VXSI_LANE == i % VXSI_LANES) {
            values[i] = turned[i];
        }
    }
}

typedef struct vxsi_list_caps_args {
    vxsi_expansion faces;
    vxsi_channel_view values, sides;
    const vxsi_ref *neighbours;
    const vxs_coord *origins;
    const uint32_t *hops; /* if not NULL, leaves beyond 1 have no caps */
    vxsi_voxel_scale scale;
    float per_side; /* scales the sides to a background of 0.5, like vxsi_outsideness */
} vxsi_list_caps_args;

VXSI_FN float vxsi_side_around(const vxsi_list_caps_args *args, const vxsi_ref *around,
                               vxs_coord at)
{
    return vxsi_value_around(&args->sides, around, at) * args->per_side;
}

/* The central difference or, if a face may have disturbed it, the lesser one-sided difference. */
VXSI_FN double vxsi_side_slope(const vxsi_list_caps_args *args, const vxsi_ref *around,
                               vxs_coord at, int axis)
{
    float here = vxsi_side_around(args, around, at);
    float before = vxsi_smooth_change(
        vxsi_side_around(args, around, vxsi_coord_sum(at, vxsi_axis_step(axis, -1))), here);
    float after = vxsi_smooth_change(
        here, vxsi_side_around(args, around, vxsi_coord_sum(at, vxsi_axis_step(axis, 1))));
    float lesser = fabsf(before) < fabsf(after) ? before : after;
    return (double)(fabsf(before - after) < 0.1F ? (before + after) / 2 : lesser);
}

/* A square that lies in the cap, around where it crosses from a voxel to the next. Seen along the
 * axis nearest its normal it is a voxel wide, so that such squares cover the cap. It shrinks near
 * a face, where the cap ends. */
VXSI_FN void vxsi_cap_square(const vxsi_list_caps_args *args, uint64_t leaf, vxs_coord at,
                             vxs_coord step, vxs_double3 corners[4])
{
    const vxsi_ref *around = args->neighbours + leaf * VXSI_NEIGHBOURS;
    float here = vxsi_side_around(args, around, at);
    float there = vxsi_side_around(args, around, vxsi_coord_sum(at, step));
    vxs_coord voxel = vxsi_coord_sum(args->origins[leaf], at);
    vxs_double3 along = vxs_double3_of(step.x, step.y, step.z);
    float share = (here < 0) != (there < 0) ? here / (here - there) : 0.5F;
    vxs_double3 centre =
        vxsi_add_scaled(vxs_double3_of(voxel.x, voxel.y, voxel.z), (double)share, along);
    float room = (1 - share) * fabsf(vxsi_value_around(&args->values, around, at)) +
                 share * fabsf(vxsi_value_around(&args->values, around, vxsi_coord_sum(at, step)));
    double scale = (double)vxsi_min(vxsi_max(room / args->scale.voxel - 0.5F, 0.01F), 1);
    double slopes[3];
    int steepest = 0;
    for (int axis = 0; axis < 3; axis++) {
        slopes[axis] =
            vxsi_coord_along(step, axis)
                ? vxsi_coord_along(step, axis) * ((double)(there - here) + 1e-30)
                : (double)(1 - share) * vxsi_side_slope(args, around, at, axis) +
                      (double)share * vxsi_side_slope(args, around, vxsi_coord_sum(at, step), axis);
        steepest = fabs(slopes[axis]) > fabs(slopes[steepest]) ? axis : steepest;
    }
    vxs_double3 normal = vxs_double3_of(slopes[0], slopes[1], slopes[2]);
    for (int i = 0; i < 4; i++) {
        vxs_double3 corner = vxsi_add(vxsi_axis_vector((steepest + 1) % 3, i % 3 ? 0.5 : -0.5),
                                      vxsi_axis_vector((steepest + 2) % 3, i / 2 ? 0.5 : -0.5));
        corner = vxsi_add(corner,
                          vxsi_axis_vector(steepest, -vxsi_dot(corner, normal) / slopes[steepest]));
        corners[i] = vxsi_add_scaled(centre, scale, corner);
    }
}

/* An item is a leaf's 64 voxels with one x. Each looks up its axes, and down them into tiles. */
VXSI_ITEM_KERNEL(list_caps, const vxsi_list_caps_args *args, uint64_t item)
{
    const vxsi_ref *around = args->neighbours + item / 8 * VXSI_NEIGHBOURS;
    vxsi_cell own = vxsi_cell_of(&args->values, around[VXSI_CENTRE]);
    uint64_t count = 0;
    for (int face = 0; face < 6 && (!args->hops || args->hops[item / 8] <= 1); face++) {
        vxs_coord step = vxsi_axis_step(face / 2, face % 2 ? 1 : -1);
        vxsi_cell beyond =
            vxsi_cell_of(&args->values, around[vxsi_neighbour(step.x, step.y, step.z)]);
        for (uint32_t i = 0; i < (face % 2 || !beyond.leaf ? 64U : 0); i++) {
            uint32_t offset = (uint32_t)(item % 8) * 64 + i;
            vxs_coord at = vxsi_voxel_coord(vxs_coord_of(0, 0, 0), offset);
            vxs_coord next = vxsi_coord_sum(at, step);
            bool leaves = (next.x | next.y | next.z) & 8;
            if ((face % 2 || leaves) &&
                vxsi_needs_cap(args->scale, vxsi_cell_value(own, offset),
                               vxsi_cell_value(leaves ? beyond : own, vxs_voxel_offset(next)))) {
                vxs_double3 corners[4];
                vxsi_cap_square(args, item / 8, at, step, corners);
                VXSI_EMIT(args->faces, item, count, vxsi_face,
                          vxsi_face_of(corners[0], corners[1], corners[2]));
                VXSI_EMIT(args->faces, item, count, vxsi_face,
                          vxsi_face_of(corners[0], corners[2], corners[3]));
            }
        }
    }
    vxsi_emitted(&args->faces, item, count);
}

#endif
