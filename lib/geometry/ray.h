/* Line segments against a BVH's boxes and pieces. */
#ifndef VXSI_GEOMETRY_RAY_H
#define VXSI_GEOMETRY_RAY_H

#include "geometry/bvh_walk.h"

/* The points from + t along, for t from 0 to 1, and floats for testing boxes. */
typedef struct vxsi_ray {
    vxs_double3 from, along;
    float start[3], step[3], per_step[3];
    float margin;
} vxsi_ray;

/* It meets the boxes that lie within the margin of it. */
VXSI_FN vxsi_ray vxsi_ray_of(vxs_double3 from, vxs_double3 along, double margin)
{
    vxsi_ray ray;
    ray.from = from;
    ray.along = along;
    ray.margin = (float)(margin + (vxsi_length(from) + vxsi_length(along)) * 0x1p-21);
    VXSI_UNROLL
    for (int axis = 0; axis < 3; axis++) {
        double step = vxsi_component(along, axis);
        ray.start[axis] = (float)vxsi_component(from, axis);
        ray.step[axis] = (float)step;
        ray.per_step[axis] = fabs(step) > 1e-12 ? (float)(1 / step) : 1e12F;
    }
    return ray;
}

VXSI_FN bool vxsi_ray_meets_box(const vxsi_ray *ray, const vxsi_boxes *boxes, uint32_t box)
{
    float enters = 0;
    float leaves = 1;
    VXSI_UNROLL
    for (int axis = 0; axis < 3; axis++) {
        float low =
            (boxes->least[axis][box] - ray->start[axis] - ray->margin) * ray->per_step[axis];
        float high =
            (boxes->most[axis][box] - ray->start[axis] + ray->margin) * ray->per_step[axis];
        enters = vxsi_max(ray->per_step[axis] < 0 ? high : low, enters);
        leaves = vxsi_min(ray->per_step[axis] < 0 ? low : high, leaves);
    }
    return enters <= leaves;
}

/* A quick test for a short ray: false only if it passes the face by more than its margin. */
VXSI_FN bool vxsi_ray_may_hit(const vxsi_ray *ray, const vxsi_face_piece *piece)
{
    const float *normal = piece->axes[2];
    float x = ray->start[0] - piece->anchor[0];
    float y = ray->start[1] - piece->anchor[1];
    float z = ray->start[2] - piece->anchor[2];
    float first = normal[0] * x + normal[1] * y + normal[2] * z + piece->anchor_height;
    float last =
        first + normal[0] * ray->step[0] + normal[1] * ray->step[1] + normal[2] * ray->step[2];
    return vxsi_min(first, last) < ray->margin && vxsi_max(first, last) > -ray->margin;
}

typedef struct vxsi_hit {
    int way;  /* 1 from behind the face to before it, -1 the other way, and 0 for a miss */
    double t; /* along the ray */
} vxsi_hit;

/* A point of a face belongs to one piece, so a ray hits a face once at most. */
VXSI_FN vxsi_hit vxsi_hit_piece(const vxsi_bvh_view *bvh, const vxsi_face_piece *piece,
                                vxs_double3 from, vxs_double3 along)
{
    const vxsi_face *face = bvh->faces + piece->id.face;
    vxs_double3 a = vxsi_sub(face->corners[0], from);
    vxs_double3 b = vxsi_sub(face->corners[1], from);
    vxs_double3 c = vxsi_sub(face->corners[2], from);
    vxs_double3 normal = vxsi_face_normal(*face);
    double rate = vxsi_dot(normal, along);
    vxsi_hit hit = {0, vxsi_dot(normal, a) / rate};
    if (hit.t >= 0 && hit.t < 1 && rate * vxsi_dot(along, vxsi_cross(a, b)) >= 0 &&
        rate * vxsi_dot(along, vxsi_cross(b, c)) >= 0 &&
        rate * vxsi_dot(along, vxsi_cross(c, a)) >= 0 &&
        (piece->is_whole ||
         vxsi_piece_owns(piece->id, *face, vxsi_add_scaled(from, hit.t, along)))) {
        hit.way = rate > 0 ? 1 : -1;
    }
    return hit;
}

#endif
