/* Triangles in index space, in double precision. */
#ifndef VXSI_KERNEL_TRIMESH_FACE_H
#define VXSI_KERNEL_TRIMESH_FACE_H

#include "kernel/math.h"

/* Vertices are snapped to multiples of this, so that their differences are exact, and those that
 * differ only by rounding weld. It moves none by more than 0.0003 voxel. */
#define VXSI_SNAP 0x1p-12

/* Faces this near each other, in voxels, touch. */
#define VXSI_TOUCH 0x1p-10

typedef struct vxsi_double3 {
    double at[3];
} vxsi_double3;

VXSI_FN vxsi_double3 vxsi_double3_of(double x, double y, double z)
{
    vxsi_double3 point = {{x, y, z}};
    return point;
}

/* a + scale b */
VXSI_FN vxsi_double3 vxsi_step(vxsi_double3 a, double scale, vxsi_double3 b)
{
    return vxsi_double3_of(a.at[0] + scale * b.at[0], a.at[1] + scale * b.at[1],
                           a.at[2] + scale * b.at[2]);
}

VXSI_FN vxsi_double3 vxsi_minus(vxsi_double3 a, vxsi_double3 b)
{
    return vxsi_double3_of(a.at[0] - b.at[0], a.at[1] - b.at[1], a.at[2] - b.at[2]);
}

VXSI_FN vxsi_double3 vxsi_scaled(vxsi_double3 a, double scale)
{
    return vxsi_double3_of(scale * a.at[0], scale * a.at[1], scale * a.at[2]);
}

VXSI_FN double vxsi_dot(vxsi_double3 a, vxsi_double3 b)
{
    return a.at[0] * b.at[0] + a.at[1] * b.at[1] + a.at[2] * b.at[2];
}

VXSI_FN vxsi_double3 vxsi_cross(vxsi_double3 a, vxsi_double3 b)
{
    return vxsi_double3_of(a.at[1] * b.at[2] - a.at[2] * b.at[1],
                           a.at[2] * b.at[0] - a.at[0] * b.at[2],
                           a.at[0] * b.at[1] - a.at[1] * b.at[0]);
}

VXSI_FN double vxsi_length(vxsi_double3 a)
{
    return sqrt(vxsi_dot(a, a));
}

VXSI_FN bool vxsi_same_place(vxsi_double3 a, vxsi_double3 b)
{
    return a.at[0] == b.at[0] && a.at[1] == b.at[1] && a.at[2] == b.at[2];
}

/* 0 stays 0. */
VXSI_FN vxsi_double3 vxsi_unit(vxsi_double3 a)
{
    double length = vxsi_length(a);
    return vxsi_scaled(a, length > 0 ? 1 / length : 0);
}

VXSI_FN vxsi_double3 vxsi_least(vxsi_double3 a, vxsi_double3 b)
{
    return vxsi_double3_of(vxsi_min_double(a.at[0], b.at[0]), vxsi_min_double(a.at[1], b.at[1]),
                           vxsi_min_double(a.at[2], b.at[2]));
}

VXSI_FN vxsi_double3 vxsi_most(vxsi_double3 a, vxsi_double3 b)
{
    return vxsi_double3_of(vxsi_max_double(a.at[0], b.at[0]), vxsi_max_double(a.at[1], b.at[1]),
                           vxsi_max_double(a.at[2], b.at[2]));
}

VXSI_FN vxsi_double3 vxsi_snapped(vxsi_double3 a)
{
    return vxsi_scaled(vxsi_double3_of(floor(a.at[0] / VXSI_SNAP + 0.5),
                                       floor(a.at[1] / VXSI_SNAP + 0.5),
                                       floor(a.at[2] / VXSI_SNAP + 0.5)),
                       VXSI_SNAP);
}

typedef struct vxsi_face {
    vxsi_double3 corners[3];
} vxsi_face;

VXSI_FN vxsi_face vxsi_face_of(vxsi_double3 a, vxsi_double3 b, vxsi_double3 c)
{
    vxsi_face face = {{a, b, c}};
    return face;
}

/* The same face, starting at another corner. */
VXSI_FN vxsi_face vxsi_face_from(vxsi_face face, int first)
{
    return first == 0   ? face
           : first == 1 ? vxsi_face_of(face.corners[1], face.corners[2], face.corners[0])
                        : vxsi_face_of(face.corners[2], face.corners[0], face.corners[1]);
}

/* Its length is twice the area. */
VXSI_FN vxsi_double3 vxsi_face_normal(vxsi_face face)
{
    return vxsi_cross(vxsi_minus(face.corners[1], face.corners[0]),
                      vxsi_minus(face.corners[2], face.corners[0]));
}

VXSI_FN double vxsi_face_area(vxsi_face face)
{
    return vxsi_length(vxsi_face_normal(face)) / 2;
}

VXSI_FN vxsi_double3 vxsi_face_centre(vxsi_face face)
{
    return vxsi_scaled(
        vxsi_step(vxsi_step(face.corners[0], 1, face.corners[1]), 1, face.corners[2]), 1.0 / 3);
}

VXSI_FN vxsi_double3 vxsi_face_least(vxsi_face face)
{
    return vxsi_least(vxsi_least(face.corners[0], face.corners[1]), face.corners[2]);
}

VXSI_FN vxsi_double3 vxsi_face_most(vxsi_face face)
{
    return vxsi_most(vxsi_most(face.corners[0], face.corners[1]), face.corners[2]);
}

/* A face in its own axes: along its longest edge, across that, and its normal. Its corners are then
 * (0, 0), (base, 0) and (apex, height), so it lies within base by height. */
typedef struct vxsi_frame {
    vxsi_double3 origin;
    vxsi_double3 axes[3];
    double base, apex, height;
} vxsi_frame;

VXSI_FN vxsi_frame vxsi_frame_of(vxsi_face face)
{
    double squares[3];
    VXSI_UNROLL
    for (int edge = 0; edge < 3; edge++) {
        vxsi_double3 along = vxsi_minus(face.corners[(edge + 1) % 3], face.corners[edge]);
        squares[edge] = vxsi_dot(along, along);
    }
    double other = vxsi_max_double(squares[1], squares[2]);
    face = vxsi_face_from(face, squares[0] >= other ? 0 : squares[1] >= other ? 1 : 2);
    vxsi_frame frame;
    frame.origin = face.corners[0];
    frame.base = sqrt(vxsi_max_double(squares[0], other));
    frame.axes[0] = vxsi_unit(vxsi_minus(face.corners[1], frame.origin));
    vxsi_double3 across = vxsi_minus(face.corners[2], frame.origin);
    frame.apex = vxsi_dot(across, frame.axes[0]);
    across = vxsi_step(across, -frame.apex, frame.axes[0]);
    /* Again, since in a sliver little but rounding is left. */
    across = vxsi_step(across, -vxsi_dot(across, frame.axes[0]), frame.axes[0]);
    frame.height = vxsi_length(across);
    frame.axes[1] = vxsi_unit(across);
    frame.axes[2] = vxsi_cross(frame.axes[0], frame.axes[1]);
    return frame;
}

VXSI_FN bool vxsi_frame_has_area(const vxsi_frame *frame)
{
    return frame->height > frame->base * 0x1p-48;
}

/* Twice the signed area of (0, a, b) in the plane, with exactly the right sign. If that is 0, the
 * sign is as if 0 lay a little to the right and still less up, so a ray never grazes an edge. */
VXSI_FN double vxsi_orientation(double ax, double ay, double bx, double by)
{
    double product = ay * bx;
    double area = fma(ax, by, -product) - fma(ay, bx, -product);
    double nudge = ay != by ? ay - by : bx - ax;
    return area != 0 ? area : nudge < 0 ? -1e-30 : 1e-30;
}

/* Keys along a Z-order curve through a box. */
typedef struct vxsi_curve {
    vxsi_double3 least;
    double scale;
    uint32_t bits; /* for each axis, 21 at most */
} vxsi_curve;

VXSI_FN uint64_t vxsi_curve_key(const vxsi_curve *curve, vxsi_double3 point)
{
    double last = (double)((1U << curve->bits) - 1);
    uint64_t key = 0;
    VXSI_UNROLL
    for (int axis = 0; axis < 3; axis++) {
        double place = (point.at[axis] - curve->least.at[axis]) * curve->scale;
        uint64_t bits = (uint32_t)vxsi_min_double(vxsi_max_double(place, 0), last);
        bits = (bits | bits << 32) & 0x001f00000000ffffU;
        bits = (bits | bits << 16) & 0x001f0000ff0000ffU;
        bits = (bits | bits << 8) & 0x100f00f00f00f00fU;
        bits = (bits | bits << 4) & 0x10c30c30c30c30c3U;
        key = key << 1 | ((bits | bits << 2) & 0x1249249249249249U);
    }
    return key;
}

#endif
