/* Short rays that measure a thin wall, pin or gap, and tell it from a wedge; see lost.c. */
#ifndef VXSI_OPS_TRIMESH_THIN_PARTS_H
#define VXSI_OPS_TRIMESH_THIN_PARTS_H

#include "geometry/ray.h"
#include "ops/trimesh/facet.h"

/* In voxels. Every point is this near a voxel, and a part of twice the width always holds some. */
#define VXSI_HALF_DIAGONAL 0.87F

/* A key that is greater for a nearer piece: the complement of a distance above the piece's number.
 */
VXSI_FN uint64_t vxsi_nearness(float distance, const vxsi_bvh_view *bvh,
                               const vxsi_face_piece *piece)
{
    return ~((uint64_t)vxsi_float_bits(distance) << 32 | (uint64_t)(piece - bvh->pieces));
}

/* Of the faces that meet at the closest point, the one that the voxel is most nearly in front of.
 */
VXSI_FN const vxsi_face_piece *vxsi_nearest_piece(const vxsi_bvh_view *bvh, vxs_double3 voxel)
{
    const vxsi_query_box cube = vxsi_query_around(voxel, (double)VXSI_HALF_DIAGONAL);
    uint64_t best = 0;
    VXSI_FOR_PIECES(piece, bvh, vxsi_box_meets(boxes, box, cube), {
        vxsi_face_distance near = vxsi_distance_to_point(piece, voxel);
        uint64_t key =
            vxsi_nearness(sqrtf(near.squared) - 0.01F * fabsf(near.height) + 1, bvh, piece);
        best = key > best ? key : best;
    });
    best = vxsi_team_max(best);
    return best ? bvh->pieces + (uint32_t)~best : NULL;
}

/* A point within a face, near its closest point to a voxel. */
VXSI_FN vxs_double3 vxsi_point_near(const vxsi_face_piece *piece, vxs_double3 voxel)
{
    vxsi_face_distance near = vxsi_distance_to_point(piece, voxel);
    vxs_double3 from = vxsi_sub(voxel, vxsi_piece_vector(piece->anchor));
    float u = (float)vxsi_dot(from, vxsi_piece_vector(piece->axes[0]));
    float v = (float)vxsi_dot(from, vxsi_piece_vector(piece->axes[1]));
    float half = sqrtf(vxsi_max(near.squared - near.height * near.height, 0)) + 0.1F;
    vxsi_polygon polygon;
    vxsi_clipped_rectangle(&polygon, piece, u - half, v - half, u + half, v + half);
    return polygon.count ? vxsi_polygon_middle(&polygon, piece) : vxsi_point_of_plane(piece, u, v);
}

/* The first face in a direction, by default within the width that voxels always hold. */
typedef struct vxsi_far_side {
    float width;        /* 0 if there is none */
    vxs_double3 normal; /* away from the start */
} vxsi_far_side;

VXSI_FN vxsi_far_side vxsi_far_side_within(const vxsi_bvh_view *bvh, vxs_double3 from,
                                           vxs_double3 way, float reach)
{
    const vxsi_ray ray =
        vxsi_ray_of(vxsi_add_scaled(from, VXSI_TOUCH, way), vxsi_scale(way, (double)reach), 0);
    uint64_t best = 0;
    VXSI_FOR_PIECES(piece, bvh, vxsi_ray_meets_box(&ray, boxes, box), {
        vxsi_hit hit = vxsi_hit_piece(bvh, piece, ray.from, ray.along);
        uint64_t key =
            hit.way ? vxsi_nearness((float)hit.t * reach + (float)VXSI_TOUCH, bvh, piece) : 0;
        best = key > best ? key : best;
    });
    best = vxsi_team_max(best);
    vxsi_far_side far = {0, {0, 0, 0}};
    if (best) {
        vxs_double3 normal = vxsi_piece_vector(bvh->pieces[(uint32_t)~best].axes[2]);
        far.width = vxsi_bits_float((uint32_t)(~best >> 32));
        far.normal = vxsi_scale(normal, vxsi_dot(normal, way) < 0 ? -1 : 1);
    }
    return far;
}

VXSI_FN vxsi_far_side vxsi_far_side_from(const vxsi_bvh_view *bvh, vxs_double3 from,
                                         vxs_double3 way)
{
    return vxsi_far_side_within(bvh, from, way, 2 * VXSI_HALF_DIAGONAL);
}

/* Whether two faces are nearly parallel, or narrow to a neck and not to the edge of a wedge. */
VXSI_FN bool vxsi_is_wall(const vxsi_bvh_view *bvh, vxs_double3 middle, vxs_double3 way,
                          vxsi_far_side far)
{
    double cosine = vxsi_dot(far.normal, way);
    return cosine > 0.95 ||
           (cosine > 0.7 &&
            vxsi_far_side_within(bvh, middle, vxsi_normalized_or_zero(vxsi_sub(far.normal, way)), 8)
                    .width == 0);
}

/* Two faces at an angle are sides of a pin, and not of a wedge or a tip, if a third closes the
 * angle and all three run along one line. Returns the distance to the third, or else 0. */
VXSI_FN float vxsi_pin_depth(const vxsi_bvh_view *bvh, vxs_double3 middle, vxs_double3 way,
                             vxs_double3 far)
{
    vxsi_far_side third =
        vxsi_far_side_from(bvh, middle, vxsi_normalized_or_zero(vxsi_sub(way, far)));
    return fabs(vxsi_dot(third.normal, vxsi_normalized_or_zero(vxsi_cross(way, far)))) < 0.25
               ? third.width
               : 0;
}

/* Whether a wall is a voxel long and high around a point, and so more than a ridge or a sliver. */
VXSI_FN bool vxsi_is_broad(const vxsi_bvh_view *bvh, vxs_double3 middle,
                           const vxsi_face_piece *piece)
{
    bool is_broad = true;
    for (int axis = 0; axis < 2 && is_broad; axis++) {
        float length = 0;
        for (int way = -1; way < 2 && length < 1; way += 2) {
            float width = vxsi_far_side_from(bvh, middle,
                                             vxsi_scale(vxsi_piece_vector(piece->axes[axis]), way))
                              .width;
            length += width > 0 ? width : 1;
        }
        is_broad = length >= 1;
    }
    return is_broad;
}

#endif
