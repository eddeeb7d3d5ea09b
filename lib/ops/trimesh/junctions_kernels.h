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
    const uint32_t *on_cracks;
    double drift; /* sides on cracks may be this far from those that they lie along */
} vxsi_junction_args;

/* The sides of a face whose middles a segment runs through, along them but with other ends. With a
 * drift, they may be that far from it, and need only overlap it. */
VXSI_FN uint32_t vxsi_sides_along(vxsi_face face, vxs_double3 from, vxs_double3 to, double drift)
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
        double aside = vxsi_length(vxsi_add_scaled(middle, -at, way));
        double beyond = vxsi_max_double(drift > 0 ? span / 2 - drift : 0, near);
        bool is_along = span > 0.999 * vxsi_length(along) - drift / 8 && at > -beyond &&
                        at < length + beyond && aside < near + drift;
        bool is_same = fabs(2 * at - length) + fabs(span - length) < 2 * near && aside < near;
        sides |= (uint32_t)(is_along && !is_same) << i;
    }
    return sides;
}

VXSI_FN vxsi_query_box vxsi_query_touching(vxsi_face face, double drift)
{
    return vxsi_query_between(vxsi_face_least(face), vxsi_face_most(face), 2 * VXSI_TOUCH + drift);
}

typedef vxsi_junction_args vxsi_find_junctions_args;

/* With the BVH of the rim. Sums the faces that an open side lies along. */
VXSI_TEAM_KERNEL(find_junctions, const vxsi_find_junctions_args *args, uint64_t item)
{
    vxsi_face face = vxsi_welded_face(&args->welded, item);
    const vxsi_query_box near = vxsi_query_touching(face, 0);
    uint32_t sides = 0;
    VXSI_FOR_PIECES(piece, &args->bvh, vxsi_box_meets(boxes, box, near), {
        const vxs_double3 *ends = args->bvh.faces[piece->id.face].corners;
        sides |= vxsi_sides_along(face, ends[0], ends[1], 0);
    });
    sides = (uint32_t)vxsi_team_or(sides);
    if (VXSI_LANE == 0 && sides) {
        vxsi_total_add(&args->totals, item, 0, 1);
    }
}

VXSI_FN uint32_t vxsi_sides_overlapped(const vxsi_junction_args *args, vxsi_face face,
                                       uint64_t number, uint32_t other_number, double drift)
{
    vxsi_face other = vxsi_welded_face(&args->welded, other_number);
    uint32_t sides = 0;
    for (int i = 0; i < 3 && other_number != number; i++) {
        sides |= vxsi_sides_along(face, other.corners[i], other.corners[(i + 1) % 3], drift);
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
    uint32_t corners_on_cracks = 0;
    for (uint64_t corner = 3 * item; corner < 3 * item + 3; corner++) {
        corners_on_cracks += args->on_cracks[args->welded.corners[corner]];
    }
    double drift = corners_on_cracks > 1 ? args->drift : 0;
    const vxsi_query_box near = vxsi_query_touching(face, drift);
    uint32_t sides = 0;
    VXSI_FOR_PIECES(piece, &args->bvh, vxsi_box_meets(boxes, box, near),
                    { sides |= vxsi_sides_overlapped(args, face, item, piece->id.face, drift); });
    sides = (uint32_t)vxsi_team_or(sides);
    VXSI_TEAM_FOR (i, 3) {
        if (sides >> i & 1 && args->mates[3 * item + i] < VXSI_OPEN_SIDE) {
            args->mates[3 * item + i] = VXSI_OVERLAPPED_SIDE;
        }
    }
}

#endif
