/* Rays, and their steps through index space.
 *
 * A cube is the cell between 2x2x2 voxel centres, in which a trilinear sample reads the same 8
 * values. Steps count whole cubes in integers, so none can stall or miss one, and use floats only
 * for the offset within a cube. Lengths here are in voxels along the ray's fastest axis. */
#ifndef VOXSPAN_VIEW_RAY_H
#define VOXSPAN_VIEW_RAY_H

#include "space.h"

/* The points origin + t direction, in the world. The direction may be from 1e-30 to 1e30 voxels
 * long. */
typedef struct vxs_ray {
    vxs_double3 origin, direction;
    double t_min, t_max; /* either may be infinite */
} vxs_ray;

/* A ray from t = 0 on. */
VXSI_INLINE vxs_ray vxs_ray_of(vxs_double3 origin, vxs_double3 direction)
{
    vxs_ray ray = {origin, direction, 0, 1.7e308};
    return ray;
}

/* The point at t, whether or not that is between t_min and t_max. */
VXSI_INLINE vxs_double3 vxs_ray_at(vxs_ray ray, double t)
{
    return vxs_double3_of(ray.origin.x + t * ray.direction.x, ray.origin.y + t * ray.direction.y,
                          ray.origin.z + t * ray.direction.z);
}

VXSI_INLINE void vxsi_clip_to_slab(vxs_ray *ray, double origin, double direction, double low,
                                   double high)
{
    if (direction == 0) {
        ray->t_max = origin < low || origin > high ? ray->t_min : ray->t_max;
        return;
    }
    double inverse = 1 / direction;
    double enters = ((direction > 0 ? low : high) - origin) * inverse;
    double leaves = ((direction > 0 ? high : low) - origin) * inverse;
    ray->t_min = VXSI_GREATER(enters, ray->t_min);
    ray->t_max = VXSI_LESSER(leaves, ray->t_max);
}

/* The part of a ray inside a box. If there is none, t_min is not below t_max. */
VXSI_INLINE vxs_ray vxs_ray_clip(vxs_ray ray, vxs_double3 low, vxs_double3 high)
{
    vxsi_clip_to_slab(&ray, ray.origin.x, ray.direction.x, low.x, high.x);
    vxsi_clip_to_slab(&ray, ray.origin.y, ray.direction.y, low.y, high.y);
    vxsi_clip_to_slab(&ray, ray.origin.z, ray.direction.z, low.z, high.z);
    return ray;
}

/* A direction whose largest component is 1. As in a DDA, t_delta is the length of ray that
 * crosses one voxel along each axis. */
typedef struct vxsi_heading {
    vxs_float3 direction, t_delta;
} vxsi_heading;

VXSI_INLINE float vxsi_t_delta(float direction)
{
    return direction == 0 ? 1e30F : 1 / VXSI_SIZE(direction);
}

VXSI_INLINE vxsi_heading vxsi_heading_of(vxs_double3 direction)
{
    vxs_float3 d = vxs_float3_of((float)direction.x, (float)direction.y, (float)direction.z);
    vxsi_heading heading = {d, {vxsi_t_delta(d.x), vxsi_t_delta(d.y), vxsi_t_delta(d.z)}};
    return heading;
}

VXSI_INLINE float vxsi_length_to_face(float offset, float direction, float t_delta, int32_t ahead)
{
    return ((float)ahead + (direction < 0 ? offset : 1 - offset)) * t_delta;
}

/* The ray's distance to the exit face on each axis, of a box that extends the given number of cubes
 * beyond the current one. */
VXSI_INLINE vxs_float3 vxsi_lengths_to_faces(vxs_position from, vxsi_heading heading,
                                             vxs_coord ahead)
{
    return vxs_float3_of(
        vxsi_length_to_face(from.offset.x, heading.direction.x, heading.t_delta.x, ahead.x),
        vxsi_length_to_face(from.offset.y, heading.direction.y, heading.t_delta.y, ahead.y),
        vxsi_length_to_face(from.offset.z, heading.direction.z, heading.t_delta.z, ahead.z));
}

VXSI_INLINE float vxsi_shortest(vxs_float3 lengths)
{
    float shorter = VXSI_LESSER(lengths.x, lengths.y);
    return VXSI_LESSER(shorter, lengths.z);
}

/* Wraps around, so that a ray that leaves the 32-bit range causes no signed overflow. */
VXSI_INLINE int32_t vxsi_wrapping_sum(int32_t a, int32_t b)
{
    return (int32_t)((uint32_t)a + (uint32_t)b);
}

VXSI_INLINE void vxsi_slide_axis(int32_t *voxel, float *offset, float change, int32_t ahead)
{
    float moved = *offset + change;
    int32_t whole = (int32_t)moved;
    whole -= (float)whole > moved;
    whole = VXSI_LESSER(whole, ahead);
    whole = VXSI_GREATER(whole, -ahead);
    moved -= (float)whole;
    moved = VXSI_GREATER(moved, 0);
    *offset = VXSI_LESSER(moved, VXSI_UNDER_ONE);
    *voxel = vxsi_wrapping_sum(*voxel, whole);
}

/* Moves along a ray, but never out of that box. */
VXSI_INLINE vxs_position vxsi_slide(vxs_position at, vxs_float3 direction, float length,
                                    vxs_coord ahead)
{
    vxsi_slide_axis(&at.voxel.x, &at.offset.x, length * direction.x, ahead.x);
    vxsi_slide_axis(&at.voxel.y, &at.offset.y, length * direction.y, ahead.y);
    vxsi_slide_axis(&at.voxel.z, &at.offset.z, length * direction.z, ahead.z);
    return at;
}

VXSI_INLINE void vxsi_cross_face(int32_t *voxel, float *offset, float direction)
{
    *voxel = vxsi_wrapping_sum(*voxel, direction < 0 ? -1 : 1);
    *offset = direction < 0 ? VXSI_UNDER_ONE : 0;
}

/* Steps a position that lies on the nearest exit face across it, into the next cube. */
VXSI_INLINE vxs_position vxsi_cross_nearest_face(vxs_position at, vxs_float3 direction,
                                                 vxs_float3 lengths)
{
    if (lengths.x <= lengths.y && lengths.x <= lengths.z) {
        vxsi_cross_face(&at.voxel.x, &at.offset.x, direction.x);
    } else if (lengths.y <= lengths.z) {
        vxsi_cross_face(&at.voxel.y, &at.offset.y, direction.y);
    } else {
        vxsi_cross_face(&at.voxel.z, &at.offset.z, direction.z);
    }
    return at;
}

#endif
