/* Kernels that match the open sides of cracks, and weld them; see cracks.c. */
#ifndef VXSI_OPS_TRIMESH_CRACKS_KERNELS_H
#define VXSI_OPS_TRIMESH_CRACKS_KERNELS_H

#include "geometry/bvh_walk.h"
#include "kernel/expansion.h"
#include "kernel/union_find.h"
#include "ops/trimesh/group.h"

#include <float.h>

typedef struct vxsi_list_rim_args {
    vxsi_expansion sides;
    vxsi_edges edges;
    bool takes_unbalanced;
} vxsi_list_rim_args;

VXSI_ITEM_KERNEL(list_rim, const vxsi_list_rim_args *args, uint64_t face)
{
    uint64_t count = 0;
    for (uint32_t side = 3 * (uint32_t)face; side < 3 * face + 3; side++) {
        uint64_t tally = vxsi_tally_of(&args->edges, side);
        if (args->takes_unbalanced ? vxsi_sides_up(tally) != vxsi_sides_down(tally)
                                   : vxsi_sides_up(tally) + vxsi_sides_down(tally) == 1) {
            VXSI_EMIT(args->sides, face, count, uint32_t, side);
        }
    }
    vxsi_emitted(&args->sides, face, count);
}

typedef struct vxsi_outline_rim_args {
    vxsi_welded welded;
    const uint32_t *rim;
    vxsi_face *faces;
    uint32_t *on_cracks;
} vxsi_outline_rim_args;

/* A needle along each open side, from its first corner to its second, for a BVH to hold. */
VXSI_ITEM_KERNEL(outline_rim, const vxsi_outline_rim_args *args, uint64_t item)
{
    uint32_t side = args->rim[item];
    vxs_double3 from = args->welded.points[args->welded.corners[side]];
    vxs_double3 to = args->welded.points[args->welded.corners[vxsi_next_corner(side)]];
    vxsi_atomic_or32(args->on_cracks + args->welded.corners[side], 1);
    vxsi_atomic_or32(args->on_cracks + args->welded.corners[vxsi_next_corner(side)], 1);
    args->faces[item] = vxsi_face_of(
        from, to, vxsi_add_scaled(from, VXSI_SNAP, vxs_double3_of(0.311, 0.5437, 0.7793)));
}

/* The two best matches of an open side. Each is a key that is greater for a nearer one, or 0: the
 * complement of a float above twice the other's place in the rim, plus 1 if they run the same way.
 */
typedef struct vxsi_matches {
    uint64_t best, second;
} vxsi_matches;

VXSI_FN float vxsi_match_distance(uint64_t key)
{
    return vxsi_bits_float((uint32_t)(~key >> 32));
}

VXSI_FN void vxsi_offer_match(vxsi_matches *matches, uint64_t key)
{
    uint64_t lesser = key > matches->best ? matches->best : key;
    matches->second = key != matches->best && lesser > matches->second ? lesser : matches->second;
    matches->best = key > matches->best ? key : matches->best;
}

typedef struct vxsi_match_sides_args {
    vxsi_bvh_view bvh; /* of the needles */
    const uint32_t *rim;
    vxsi_matches *matches;
    uint32_t *shell_links; /* may be NULL */
    double drift;          /* see vxsi_drift */
} vxsi_match_sides_args;

VXSI_FN double vxsi_ends_apart(const vxsi_face *own, const vxsi_face *other, bool same_way)
{
    return vxsi_max_double(vxsi_length(vxsi_sub(own->corners[0], other->corners[!same_way])),
                           vxsi_length(vxsi_sub(own->corners[1], other->corners[same_way])));
}

/* How far the other side passes from a side's middle, or a great distance if it runs another way.
 */
VXSI_FN float vxsi_gap_to_side(const vxsi_match_sides_args *args, uint64_t item,
                               const vxsi_face_piece *piece, vxs_double3 middle)
{
    const vxs_double3 *own = args->bvh.faces[item].corners;
    const vxs_double3 *other = args->bvh.faces[piece->id.face].corners;
    double cosine = vxsi_dot(vxsi_normalized_or_zero(vxsi_sub(own[1], own[0])),
                             vxsi_normalized_or_zero(vxsi_sub(other[1], other[0])));
    return args->rim[item] / 3 != args->rim[piece->id.face] / 3 && fabs(cosine) > 0.98
               ? sqrtf(vxsi_distance_to_point(piece, middle).squared)
               : FLT_MAX;
}

/* Joins the shells of two sides that run along each other, and says how well their ends match. */
VXSI_FN uint64_t vxsi_try_side(const vxsi_match_sides_args *args, uint64_t item,
                               const vxsi_face_piece *piece, vxs_double3 middle, double reach)
{
    const vxsi_face *own = args->bvh.faces + item;
    const vxsi_face *other = args->bvh.faces + piece->id.face;
    uint32_t faces[2] = {args->rim[item] / 3, args->rim[piece->id.face] / 3};
    if (faces[0] == faces[1] ||
        (double)vxsi_distance_to_point(piece, middle).squared > reach * reach) {
        return 0;
    }
    vxs_double3 along = vxsi_sub(own->corners[1], own->corners[0]);
    double length = vxsi_length(along);
    double rate =
        vxsi_dot(along, vxsi_normalized_or_zero(vxsi_sub(other->corners[1], other->corners[0])));
    bool is_parallel = fabs(rate) > 0.98 * length;
    if (args->shell_links && is_parallel) {
        vxsi_join_sets(args->shell_links, 2 * faces[0], 2 * faces[1]);
    }
    /* Only the finest cracks may be wide beside their sides, or their ends would be in doubt. */
    double apart = vxsi_ends_apart(own, other, rate > 0);
    bool matches = apart < vxsi_min_double(0.45 * length, 0.1) ||
                   (is_parallel && apart < vxsi_min_double(0.25 * length, VXSI_WIDEST_CRACK_END));
    return matches ? ~((uint64_t)vxsi_float_bits((float)apart) << 32 |
                       (2 * piece->id.face + (rate > 0)))
                   : 0;
}

VXSI_TEAM_KERNEL(match_sides, const vxsi_match_sides_args *args, uint64_t item)
{
    const vxs_double3 *ends = args->bvh.faces[item].corners;
    vxs_double3 middle = vxsi_scale(vxsi_add(ends[0], ends[1]), 0.5);
    double reach =
        vxsi_min_double(2 * vxsi_length(vxsi_sub(ends[1], ends[0])) + 0.1, VXSI_WIDEST_CRACK);
    const vxsi_query_box near = vxsi_query_around(middle, reach);
    /* A side whose partner has other ends must not take one that is further off, across a wall or a
     * gap. */
    float gap = (float)reach;
    VXSI_FOR_PIECES(piece, &args->bvh, vxsi_box_meets(boxes, box, near),
                    { gap = vxsi_min(gap, vxsi_gap_to_side(args, item, piece, middle)); });
    gap = vxsi_bits_float(vxsi_team_min32(vxsi_float_bits(gap)));
    reach = vxsi_min_double(reach, vxsi_max_double(2 * (double)gap + VXSI_COINCIDENT, args->drift));
    vxsi_matches own = {0, 0};
    VXSI_FOR_PIECES(piece, &args->bvh, vxsi_box_meets(boxes, box, near),
                    { vxsi_offer_match(&own, vxsi_try_side(args, item, piece, middle, reach)); });
    vxsi_matches all = {vxsi_team_max(own.best), 0};
    all.second = vxsi_team_max(own.best == all.best ? own.second : own.best);
    if (VXSI_LANE == 0) {
        args->matches[item] = all;
    }
}

typedef struct vxsi_weld_rim_args {
    vxsi_totals totals; /* a sum of the sides that are welded, and a maximum: the bits of how far */
    vxs_double3 *points;
    const uint32_t *corners, *rim;
    const vxsi_matches *matches;
    float drift; /* see vxsi_drift */
    uint32_t *point_links;
    uint32_t *elected; /* for each set of points: the complement of its first end, or 0 */
    uint64_t *planes;  /* VXSI_PLANE_SUMS for each end */
    uint32_t *welded;  /* for each point, that which stands for it */
} vxsi_weld_rim_args;

/* End 2 i + k is the start or the finish of side i of the rim. */
VXSI_FN uint32_t vxsi_point_at_end(const vxsi_weld_rim_args *args, uint64_t end)
{
    uint32_t side = args->rim[end / 2];
    return args->corners[end % 2 ? vxsi_next_corner(side) : side];
}

/* A side that has no match of its own is no side of a crack. */
VXSI_FN bool vxsi_is_crack(const vxsi_weld_rim_args *args, uint64_t key)
{
    return key && args->matches[(uint32_t)~key / 2].best;
}

typedef vxsi_weld_rim_args vxsi_measure_cracks_args;

VXSI_ITEM_KERNEL(measure_cracks, const vxsi_measure_cracks_args *args, uint64_t item)
{
    uint64_t best = args->matches[item].best;
    vxsi_total_add(&args->totals, item, 0, vxsi_is_crack(args, best));
    vxsi_total_max(&args->totals, item, 1, vxsi_is_crack(args, best) ? ~best >> 32 : 0);
}

typedef vxsi_weld_rim_args vxsi_join_matches_args;

/* Where parts touch, the nearest side may be the other part's. So a rival is welded too. */
VXSI_ITEM_KERNEL(join_matches, const vxsi_join_matches_args *args, uint64_t item)
{
    const uint64_t keys[2] = {args->matches[item].best, args->matches[item].second};
    float reach = vxsi_max(2 * vxsi_match_distance(keys[0]) + (float)VXSI_TOUCH, args->drift);
    for (uint32_t i = 0; i < 4; i++) {
        if (vxsi_is_crack(args, keys[i / 2]) && vxsi_match_distance(keys[i / 2]) < reach) {
            vxsi_join_sets(args->point_links, vxsi_point_at_end(args, 2 * item + i % 2),
                           vxsi_point_at_end(args, (uint32_t)~keys[i / 2] ^ 1 ^ i % 2));
        }
    }
}

typedef vxsi_weld_rim_args vxsi_elect_ends_args;

/* By ends, since the numbers of points depend on the order of threads. */
VXSI_ITEM_KERNEL(elect_ends, const vxsi_elect_ends_args *args, uint64_t end)
{
    vxsi_atomic_max32(args->elected +
                          vxsi_find_set(args->point_links, vxsi_point_at_end(args, end)),
                      ~(uint32_t)end);
}

typedef vxsi_weld_rim_args vxsi_choose_welds_args;

/* A chain of matches may stray far, and is then cut short. */
VXSI_ITEM_KERNEL(choose_welds, const vxsi_choose_welds_args *args, uint64_t point)
{
    uint32_t elected = args->elected[vxsi_find_set(args->point_links, (uint32_t)point)];
    uint32_t other = elected ? vxsi_point_at_end(args, ~elected) : (uint32_t)point;
    bool is_near =
        vxsi_length(vxsi_sub(args->points[other], args->points[point])) < 2 * VXSI_WIDEST_CRACK_END;
    args->welded[point] = is_near ? other : (uint32_t)point;
}

/* The normal equations of the planes at a weld, in fixed point: each row has a matrix's three
 * columns and the right-hand side. A fourth row sums the points, and counts them. */
enum { VXSI_PLANE_SUMS = 16 };
#define VXSI_PLANE_UNIT 0x1p-30

typedef vxsi_weld_rim_args vxsi_sum_planes_args;

VXSI_ITEM_KERNEL(sum_planes, const vxsi_sum_planes_args *args, uint64_t end)
{
    uint32_t point = vxsi_point_at_end(args, end);
    uint32_t elected = ~args->elected[vxsi_find_set(args->point_links, point)];
    if (args->welded[point] != vxsi_point_at_end(args, elected)) {
        return;
    }
    const vxsi_welded mesh = {args->points, args->corners};
    vxs_double3 normal =
        vxsi_normalized_or_zero(vxsi_face_normal(vxsi_welded_face(&mesh, args->rim[end / 2] / 3)));
    vxs_double3 from = vxsi_sub(args->points[point], args->points[args->welded[point]]);
    uint64_t *sums = args->planes + (uint64_t)elected * VXSI_PLANE_SUMS;
    for (int i = 0; i < VXSI_PLANE_SUMS; i++) {
        double term =
            i >= 12 ? (i < 15 ? vxsi_component(from, i - 12) : 1)
                    : vxsi_component(normal, i / 4) *
                          (i % 4 < 3 ? vxsi_component(normal, i % 4) : vxsi_dot(normal, from));
        vxsi_atomic_add(sums + i, (uint64_t)(int64_t)(term / VXSI_PLANE_UNIT));
    }
}

VXSI_FN vxs_double3 vxsi_sums_vector(const uint64_t *sums, size_t stride, double count)
{
    return vxsi_scale(vxs_double3_of((double)(int64_t)sums[0], (double)(int64_t)sums[stride],
                                     (double)(int64_t)sums[2 * stride]),
                      1 / count);
}

typedef vxsi_weld_rim_args vxsi_place_welds_args;

/* Moves a weld to where its faces' planes meet, so that flat faces stay put and edges stay sharp. A
 * slight pull toward the mean settles the directions that the planes leave free. */
VXSI_ITEM_KERNEL(place_welds, const vxsi_place_welds_args *args, uint64_t end)
{
    const double pull = 0.005;
    const uint64_t *sums = args->planes + end * VXSI_PLANE_SUMS;
    double count = (double)sums[VXSI_PLANE_SUMS - 1];
    if (count == 0) {
        return;
    }
    vxs_double3 mean = vxsi_sums_vector(sums + 12, 1, count);
    vxs_double3 right = vxsi_add_scaled(vxsi_sums_vector(sums + 3, 4, count), pull, mean);
    vxs_double3 rows[3];
    vxs_double3 cofactors[3];
    for (int i = 0; i < 3; i++) {
        rows[i] =
            vxsi_add(vxsi_sums_vector(sums + 4 * (size_t)i, 1, count), vxsi_axis_vector(i, pull));
    }
    for (int i = 0; i < 3; i++) {
        cofactors[i] = vxsi_cross(rows[(i + 1) % 3], rows[(i + 2) % 3]);
    }
    vxs_double3 best =
        vxsi_scale(vxsi_combination(cofactors, right), 1 / vxsi_dot(rows[0], cofactors[0]));
    vxs_double3 *point = args->points + vxsi_point_at_end(args, end);
    *point = vxsi_snapped(
        vxsi_add(*point, vxsi_length(vxsi_sub(best, mean)) < VXSI_WIDEST_CRACK ? best : mean));
}

#endif
