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

/* Where more boxes than this hold a point, as in a fan of slivers, the rest are not searched. */
enum { VXSI_MOST_JUNCTION_NODES = 6 };

/* A side, which looks for others that run through its middle. */
typedef struct vxsi_seeker {
    vxs_double3 along, middle;
    double near;
} vxsi_seeker;

VXSI_FN vxsi_seeker vxsi_seeker_of(const vxsi_junction_args *args, uint64_t side)
{
    uint32_t from = args->welded.corners[side];
    uint32_t to = args->welded.corners[vxsi_next_corner(side)];
    vxs_double3 along = vxsi_sub(args->welded.points[to], args->welded.points[from]);
    vxsi_seeker seeker = {along, vxsi_add_scaled(args->welded.points[from], 0.5, along),
                          2 * VXSI_TOUCH +
                              (args->on_cracks[from] && args->on_cracks[to] ? args->drift : 0)};
    return seeker;
}

/* Whether a segment runs along the side and through its middle, but with other ends. */
VXSI_FN bool vxsi_runs_along(const vxsi_seeker *own, vxs_double3 from, vxs_double3 to)
{
    const double exact = 2 * VXSI_TOUCH;
    double length = vxsi_length(vxsi_sub(to, from));
    vxs_double3 way = vxsi_normalized_or_zero(vxsi_sub(to, from));
    vxs_double3 middle = vxsi_sub(own->middle, from);
    double span = fabs(vxsi_dot(own->along, way));
    double at = vxsi_dot(middle, way);
    double aside = vxsi_length(vxsi_add_scaled(middle, -at, way));
    bool is_same = fabs(2 * at - length) + fabs(span - length) < 2 * exact && aside < exact;
    return span > 0.999 * vxsi_length(own->along) - (own->near - exact) / 8 && at > -exact &&
           at < length + exact && aside < own->near && !is_same;
}

VXSI_FN void vxsi_part_side(const vxsi_junction_args *args, uint64_t side)
{
    uint32_t mate = vxsi_atomic_load32(args->mates + side);
    if (mate < VXSI_OPEN_SIDE) {
        vxsi_atomic_cas32(args->mates + side, mate, VXSI_OVERLAPPED_SIDE);
    }
}

/* Parts the side and those of another face that run along it, and joins their shells. */
VXSI_FN void vxsi_part_along(const vxsi_junction_args *args, const vxsi_seeker *own, uint64_t side,
                             uint32_t face)
{
    vxsi_face other = vxsi_welded_face(&args->welded, face);
    for (uint32_t i = 0; i < 3 && face != side / 3; i++) {
        if (vxsi_runs_along(own, other.corners[i], other.corners[(i + 1) % 3])) {
            vxsi_part_side(args, side);
            vxsi_part_side(args, 3 * (uint64_t)face + i);
            if (args->shell_links) {
                vxsi_join_sets(args->shell_links, 2 * (uint32_t)(side / 3), 2 * face);
            }
        }
    }
}

/* For a team. With the BVH of the rim, it says whether an open side runs along this one. With that
 * of the faces, it parts all that do. */
VXSI_FN bool vxsi_seek_along(const vxsi_junction_args *args, uint64_t side, bool in_rim)
{
    const vxsi_seeker own = vxsi_seeker_of(args, side);
    const vxsi_query_box near = vxsi_query_around(own.middle, own.near);
    bool found = false;
    uint32_t hits = 0;
    int nodes = vxsi_dot(own.along, own.along) > 0 ? VXSI_MOST_JUNCTION_NODES : 0;
    for (vxsi_walk walk = vxsi_walk_from(&args->bvh.boxes); walk.level >= 0 && nodes;
         vxsi_walk_on(&walk, hits)) {
        const vxsi_boxes *boxes = vxsi_walk_boxes(&args->bvh.boxes, &walk);
        VXSI_VOTE(hits, i, vxsi_box_meets(boxes, i, near));
        nodes -= !walk.level && hits;
        for (uint32_t left = walk.level ? 0 : vxsi_own_bits(hits); left; left &= left - 1) {
            const vxsi_face_piece *piece =
                args->bvh.pieces + vxsi_walk_primitive(&walk, vxsi_lowest_bit(left));
            const vxs_double3 *ends = args->bvh.faces[piece->id.face].corners;
            if (in_rim) {
                found |= vxsi_runs_along(&own, ends[0], ends[1]);
            } else if ((double)vxsi_distance_to_point(piece, own.middle).squared <
                       2 * own.near * own.near) {
                vxsi_part_along(args, &own, side, piece->id.face);
            }
        }
    }
    return vxsi_team_any(found);
}

typedef vxsi_junction_args vxsi_find_junctions_args;

VXSI_TEAM_KERNEL(find_junctions, const vxsi_find_junctions_args *args, uint64_t side)
{
    if (vxsi_seek_along(args, side, true) && VXSI_LANE == 0) {
        vxsi_total_add(&args->totals, side, 0, 1);
    }
}

typedef vxsi_junction_args vxsi_find_overlaps_args;

VXSI_TEAM_KERNEL(find_overlaps, const vxsi_find_overlaps_args *args, uint64_t side)
{
    vxsi_seek_along(args, side, false);
}

#endif
