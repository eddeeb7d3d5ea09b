/* Kernels that find edges which lie along others; see junctions.c. */
#ifndef VXSI_OPS_TRIMESH_JUNCTIONS_KERNELS_H
#define VXSI_OPS_TRIMESH_JUNCTIONS_KERNELS_H

#include "geometry/bvh_walk.h"
#include "kernel/union_find.h"
#include "ops/trimesh/group.h"

typedef struct vxsi_junction_args {
    vxsi_totals totals; /* where a kernel says so */
    vxsi_bvh_view bvh;
    vxsi_welded welded;
    uint32_t *mates;
    uint32_t *shell_links;
} vxsi_junction_args;

/* The sides of a face whose middles a segment runs through, along them but with other ends. */
VXSI_FN uint32_t vxsi_sides_along(vxsi_face face, vxs_double3 from, vxs_double3 to)
{
    const double near = 2 * VXSI_TOUCH;
    double length = vxsi_length(vxsi_sub(to, from));
    vxs_double3 way = vxsi_normalized_or_zero(vxsi_sub(to, from));
    uint32_t sides = 0;
    for (int i = 0; i < 3; i++) {
        vxs_double3 start = vxsi_sub(face.corners[i], from);
        vxs_double3 along = vxsi_sub(face.corners[(i + 1) % 3], face.corners[i]);
        vxs_double3 middle = vxsi_add_scaled(start, 0.5, along);
        double span = fabs(vxsi_dot(along, way));
        double at = vxsi_dot(middle, way);
        bool is_along = span > 0.999 * vxsi_length(along) && at > -near && at < length + near &&
                        vxsi_length(vxsi_add_scaled(middle, -at, way)) < near;
        bool is_same = fabs(2 * at - length) + fabs(span - length) < 2 * near;
        sides |= (uint32_t)(is_along && !is_same) << i;
    }
    return sides;
}

VXSI_FN vxsi_query_box vxsi_query_touching(vxsi_face face)
{
    return vxsi_query_between(vxsi_face_least(face), vxsi_face_most(face), 2 * VXSI_TOUCH);
}

typedef vxsi_junction_args vxsi_find_junctions_args;

/* With the BVH of the rim. Sums the faces that an open side lies along. */
VXSI_TEAM_KERNEL(find_junctions, const vxsi_find_junctions_args *args, uint64_t item)
{
    vxsi_face face = vxsi_welded_face(&args->welded, item);
    const vxsi_query_box near = vxsi_query_touching(face);
    uint32_t sides = 0;
    VXSI_FOR_PIECES(piece, &args->bvh, vxsi_box_meets(boxes, box, near), {
        const vxs_double3 *ends = args->bvh.faces[piece->id.face].corners;
        sides |= vxsi_sides_along(face, ends[0], ends[1]);
    });
    sides = (uint32_t)vxsi_team_or(sides);
    if (VXSI_LANE == 0 && sides) {
        vxsi_total_add(&args->totals, item, 0, 1);
    }
}

VXSI_FN uint32_t vxsi_sides_overlapped(const vxsi_junction_args *args, vxsi_face face,
                                       uint64_t number, uint32_t other_number)
{
    vxsi_face other = vxsi_welded_face(&args->welded, other_number);
    uint32_t sides = 0;
    for (int i = 0; i < 3 && other_number != number; i++) {
        sides |= vxsi_sides_along(face, other.corners[i], other.corners[(i + 1) % 3]);
    }
    if (sides && args->shell_links) {
        vxsi_join_sets(args->shell_links, 2 * (uint32_t)number, 2 * other_number);
    }
    return sides;
}

typedef vxsi_junction_args vxsi_find_overlaps_args;

/* With the BVH of the faces. It joins their shells too, if it has links. */
VXSI_TEAM_KERNEL(find_overlaps, const vxsi_find_overlaps_args *args, uint64_t item)
{
    vxsi_face face = vxsi_welded_face(&args->welded, item);
    const vxsi_query_box near = vxsi_query_touching(face);
    uint32_t sides = 0;
    VXSI_FOR_PIECES(piece, &args->bvh, vxsi_box_meets(boxes, box, near),
                    { sides |= vxsi_sides_overlapped(args, face, item, piece->id.face); });
    sides = (uint32_t)vxsi_team_or(sides);
    VXSI_TEAM_FOR (i, 3) {
        if (sides >> i & 1 && args->mates[3 * item + i] < VXSI_OPEN_SIDE) {
            args->mates[3 * item + i] = VXSI_OVERLAPPED_SIDE;
        }
    }
}

#endif
