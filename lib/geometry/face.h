/* Triangles in index space, in double precision. */
#ifndef VXSI_GEOMETRY_FACE_H
#define VXSI_GEOMETRY_FACE_H

#include "base/vector.h"
#include "kernel/math.h"

/* Vertices are snapped to multiples of this, so that their differences are exact, and those that
 * differ only by rounding weld. It moves none by more than 0.0003 voxel. */
#define VXSI_SNAP 0x1p-12

/* Faces this near each other, in voxels, touch. */
#define VXSI_TOUCH 0x1p-10

/* Parallel faces this near each other coincide: they are copies, or a contact between parts. */
#define VXSI_COINCIDENT 0.05

VXSI_FN vxs_double3 vxsi_snapped(vxs_double3 a)
{
    return vxsi_scale(vxs_double3_of(floor(a.x / VXSI_SNAP + 0.5), floor(a.y / VXSI_SNAP + 0.5),
                                     floor(a.z / VXSI_SNAP + 0.5)),
                      VXSI_SNAP);
}

typedef struct vxsi_face {
    vxs_double3 corners[3];
} vxsi_face;

VXSI_FN vxsi_face vxsi_face_of(vxs_double3 a, vxs_double3 b, vxs_double3 c)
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
VXSI_FN vxs_double3 vxsi_face_normal(vxsi_face face)
{
    return vxsi_area_vector(face.corners[0], face.corners[1], face.corners[2]);
}

VXSI_FN double vxsi_face_area(vxsi_face face)
{
    return vxsi_length(vxsi_face_normal(face)) / 2;
}

VXSI_FN vxs_double3 vxsi_face_centre(vxsi_face face)
{
    return vxsi_scale(
        vxsi_add_scaled(vxsi_add_scaled(face.corners[0], 1, face.corners[1]), 1, face.corners[2]),
        1.0 / 3);
}

VXSI_FN vxs_double3 vxsi_face_least(vxsi_face face)
{
    return vxsi_min3(vxsi_min3(face.corners[0], face.corners[1]), face.corners[2]);
}

VXSI_FN vxs_double3 vxsi_face_most(vxsi_face face)
{
    return vxsi_max3(vxsi_max3(face.corners[0], face.corners[1]), face.corners[2]);
}

/* A face in its own axes: along its longest edge, across that, and its normal. Its corners are then
 * (0, 0), (base, 0) and (apex, height), so it lies within base by height. */
typedef struct vxsi_frame {
    vxs_double3 origin;
    vxs_double3 axes[3];
    double base, apex, height;
} vxsi_frame;

VXSI_FN vxsi_frame vxsi_frame_of(vxsi_face face)
{
    double squares[3];
    VXSI_UNROLL
    for (int edge = 0; edge < 3; edge++) {
        vxs_double3 along = vxsi_sub(face.corners[(edge + 1) % 3], face.corners[edge]);
        squares[edge] = vxsi_dot(along, along);
    }
    double other = vxsi_max_double(squares[1], squares[2]);
    face = vxsi_face_from(face, squares[0] >= other ? 0 : squares[1] >= other ? 1 : 2);
    vxsi_frame frame;
    frame.origin = face.corners[0];
    frame.base = sqrt(vxsi_max_double(squares[0], other));
    frame.axes[0] = vxsi_normalized_or_zero(vxsi_sub(face.corners[1], frame.origin));
    vxs_double3 across = vxsi_sub(face.corners[2], frame.origin);
    frame.apex = vxsi_dot(across, frame.axes[0]);
    across = vxsi_add_scaled(across, -frame.apex, frame.axes[0]);
    /* Again, since in a sliver little but rounding is left. */
    across = vxsi_add_scaled(across, -vxsi_dot(across, frame.axes[0]), frame.axes[0]);
    frame.height = vxsi_length(across);
    frame.axes[1] = vxsi_normalized_or_zero(across);
    frame.axes[2] = vxsi_cross(frame.axes[0], frame.axes[1]);
    return frame;
}

VXSI_FN bool vxsi_frame_has_area(const vxsi_frame *frame)
{
    return frame->height > frame->base * 0x1p-48;
}

/* The 2D orientation predicate: twice the signed area of (0, a, b), with exactly the right sign.
 * A tie is broken by symbolic perturbation, as if 0 lay a little to the right and still less up,
 * so a ray never grazes an edge. */
VXSI_FN double vxsi_orientation(double ax, double ay, double bx, double by)
{
    double product = ay * bx;
    double area = fma(ax, by, -product) - fma(ay, bx, -product);
    double nudge = ay != by ? ay - by : bx - ax;
    return area != 0 ? area : nudge < 0 ? -1e-30 : 1e-30;
}

/* Quantises points within a box, for their Morton codes. */
typedef struct vxsi_morton_grid {
    vxs_double3 least;
    double scale;
    uint32_t bits; /* for each axis, 21 at most */
} vxsi_morton_grid;

VXSI_FN uint64_t vxsi_morton_code(const vxsi_morton_grid *morton, vxs_double3 point)
{
    double last = (double)((1U << morton->bits) - 1);
    uint64_t key = 0;
    VXSI_UNROLL
    for (int axis = 0; axis < 3; axis++) {
        double place =
            (vxsi_component(point, axis) - vxsi_component(morton->least, axis)) * morton->scale;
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
