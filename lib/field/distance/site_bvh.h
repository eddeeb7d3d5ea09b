/* The BVH over leaves of sites, and the tests that cull its boxes for a box of voxels. */
#ifndef VXSI_FIELD_DISTANCE_SITE_BVH_H
#define VXSI_FIELD_DISTANCE_SITE_BVH_H

#include "field/distance/site.h"
#include "geometry/hierarchy.h"

#include <float.h>

/* The sites of one leaf, as every device knows them. */
typedef struct vxsi_site_leaf {
    vxs_coord origin;
    uint32_t ordinal;
    vxsi_packed_site middle; /* the one nearest the middle of their box */
    uint32_t count;
} vxsi_site_leaf;

typedef struct vxsi_site_bvh {
    vxsi_site_metric metric;
    vxs_coord base; /* the boxes are measured from here */
    vxsi_hierarchy boxes;
    const vxsi_site_leaf *leaves; /* in Morton order */
} vxsi_site_bvh;

/* A box of voxels, in the BVH's space. */
typedef struct vxsi_query {
    vxs_coord origin;
    vxs_float3 corner, size;
} vxsi_query;

VXSI_FN vxsi_query vxsi_query_of(const vxsi_site_bvh *bvh, vxs_coord origin, int32_t side)
{
    vxsi_query query = {origin,
                        vxsi_float3_times(vxsi_step_between(origin, bvh->base), bvh->metric.sides),
                        vxsi_float3_scale(bvh->metric.sides, (float)(side - 1))};
    return query;
}

/* From the query's origin. */
typedef struct vxsi_extent3 {
    vxs_float3 least, most;
} vxsi_extent3;

VXSI_FN vxsi_extent3 vxsi_box_from(const vxsi_query *query, const vxsi_boxes *boxes, uint32_t i)
{
    vxsi_extent3 box = {
        vxsi_float3_sub(vxs_float3_of(boxes->least[0][i], boxes->least[1][i], boxes->least[2][i]),
                        query->corner),
        vxsi_float3_sub(vxs_float3_of(boxes->most[0][i], boxes->most[1][i], boxes->most[2][i]),
                        query->corner)};
    return box;
}

VXSI_FN float vxsi_gap_squared(float least, float most, float low, float high)
{
    float gap = vxsi_max(vxsi_max(least - high, low - most), 0);
    return gap * gap;
}

/* The squared distance between two boxes. An empty one is infinitely far. */
VXSI_FN float vxsi_boxes_apart(vxsi_extent3 box, vxs_float3 low, vxs_float3 high)
{
    return vxsi_gap_squared(box.least.x, box.most.x, low.x, high.x) +
           vxsi_gap_squared(box.least.y, box.most.y, low.y, high.y) +
           vxsi_gap_squared(box.least.z, box.most.z, low.z, high.z);
}

VXSI_FN bool vxsi_box_in_reach(const vxsi_query *query, vxsi_extent3 box, float reach)
{
    return vxsi_boxes_apart(box, vxs_float3_of(0, 0, 0), query->size) <= reach * reach;
}

/* Along one axis: the most that a point of [least, most] gains on the incumbent, at either end. */
VXSI_FN float vxsi_gain_along(float least, float most, float incumbent, float size)
{
    return vxsi_max(incumbent * incumbent - vxsi_gap_squared(least, most, 0, 0),
                    (incumbent - size) * (incumbent - size) -
                        vxsi_gap_squared(least, most, size, size));
}

/* Whether a point of the box could be as near as the incumbent to some voxel of the query. */
VXSI_FN bool vxsi_box_competes(const vxsi_query *query, vxsi_extent3 box, vxs_float3 incumbent)
{
    return vxsi_gain_along(box.least.x, box.most.x, incumbent.x, query->size.x) +
               vxsi_gain_along(box.least.y, box.most.y, incumbent.y, query->size.y) +
               vxsi_gain_along(box.least.z, box.most.z, incumbent.z, query->size.z) >=
           -VXSI_HANDICAP;
}

VXSI_FN vxs_float3 vxsi_middle_site(const vxsi_site_bvh *bvh, const vxsi_query *query,
                                    uint32_t leaf)
{
    return vxsi_site_position(&bvh->metric, bvh->leaves[leaf].middle,
                              vxsi_step_between(bvh->leaves[leaf].origin, query->origin));
}

/* Far from the BVH's base its boxes are rounded outward, but a leaf's origin is still exact. */
VXSI_FN bool vxsi_leaf_in_reach(const vxsi_site_bvh *bvh, const vxsi_query *query, uint32_t leaf,
                                float reach)
{
    vxs_float3 step = vxsi_step_between(bvh->leaves[leaf].origin, query->origin);
    vxs_float3 ones = vxs_float3_of(1, 1, 1);
    vxsi_extent3 box = {
        vxsi_float3_times(vxsi_float3_plus(step, -VXSI_SITE_MARGIN, ones), bvh->metric.sides),
        vxsi_float3_times(vxsi_float3_plus(step, 8 + VXSI_SITE_MARGIN, ones), bvh->metric.sides)};
    return vxsi_box_in_reach(query, box, reach);
}

/* Whether the box of some leaf's sites is within reach of the query. */
VXSI_FN bool vxsi_sites_may_reach(const vxsi_site_bvh *bvh, const vxsi_query *query, float reach)
{
    uint32_t hits = 0;
    for (vxsi_walk walk = vxsi_walk_from(&bvh->boxes); walk.level >= 0 && reach >= 0;
         vxsi_walk_on(&walk, hits)) {
        const vxsi_boxes *boxes = vxsi_walk_boxes(&bvh->boxes, &walk);
        VXSI_VOTE(hits, i, vxsi_box_in_reach(query, vxsi_box_from(query, boxes, i), reach));
        for (uint32_t left = walk.level ? 0 : hits; left; left &= left - 1) {
            if (vxsi_leaf_in_reach(bvh, query, vxsi_walk_primitive(&walk, vxsi_lowest_bit(left)),
                                   reach)) {
                return true;
            }
        }
    }
    return false;
}

/* A squared distance above a number, so that the least of these is the nearest, then the first. */
VXSI_FN uint64_t vxsi_ranked(float squared, uint32_t number)
{
    return (uint64_t)vxsi_float_bits(squared) << 32 | number;
}

VXSI_FN uint64_t vxsi_nearer(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

VXSI_FN uint64_t vxsi_team_nearest(uint64_t ranked)
{
    uint32_t high = vxsi_team_min32((uint32_t)(ranked >> 32));
    return (uint64_t)high << 32 |
           vxsi_team_min32(ranked >> 32 == high ? (uint32_t)ranked : UINT32_MAX);
}

VXSI_FN float vxsi_ranked_squared(uint64_t ranked)
{
    return vxsi_bits_float((uint32_t)(ranked >> 32));
}

#define VXSI_NO_LEAF UINT32_MAX

/* The leaf whose middle site is nearest the query's centre, if that is within a limit, with the
 * squared distance. With `any`, the first that is found within it. */
VXSI_FN uint64_t vxsi_nearest_middle(const vxsi_site_bvh *bvh, const vxsi_query *query, float limit,
                                     bool any)
{
    vxs_float3 centre = vxsi_float3_scale(query->size, 0.5F);
    uint64_t best = vxsi_ranked(limit * limit, VXSI_NO_LEAF);
    uint32_t hits = 0;
    for (vxsi_walk walk = vxsi_walk_from(&bvh->boxes); walk.level >= 0; vxsi_walk_on(&walk, hits)) {
        const vxsi_boxes *boxes = vxsi_walk_boxes(&bvh->boxes, &walk);
        float bound = vxsi_ranked_squared(best);
        VXSI_VOTE(hits, i,
                  vxsi_boxes_apart(vxsi_box_from(query, boxes, i), centre, centre) <= bound);
        if (walk.level > 0 || !hits) {
            continue;
        }
        for (uint32_t left = vxsi_own_bits(hits); left; left &= left - 1) {
            uint32_t leaf = vxsi_walk_primitive(&walk, vxsi_lowest_bit(left));
            best = vxsi_nearer(best, vxsi_ranked(vxsi_float3_square(vxsi_float3_sub(
                                                     vxsi_middle_site(bvh, query, leaf), centre)),
                                                 leaf));
        }
        best = vxsi_team_nearest(best);
        if (any && (uint32_t)best != VXSI_NO_LEAF) {
            break;
        }
    }
    return best;
}

/* How far a leaf's middle site may be from the centre of a query that the leaf's box reaches. */
VXSI_FN float vxsi_middle_limit(const vxsi_site_bvh *bvh, float reach)
{
    return reach + 35 * bvh->metric.longest;
}

/* The first incumbent of a search. The ghosts of a search are the leaves that compete with it. */
VXSI_FN uint32_t vxsi_first_leaf(const vxsi_site_bvh *bvh, const vxsi_query *query, float reach)
{
    /* A narrow limit spares most of the tree where sites are near, as they mostly are. */
    float limit = vxsi_middle_limit(bvh, reach);
    uint32_t leaf = VXSI_NO_LEAF;
    float tried = 0;
    while (leaf == VXSI_NO_LEAF && tried < limit) {
        tried = vxsi_min(vxsi_max(2 * tried, 12), limit);
        leaf = (uint32_t)vxsi_nearest_middle(bvh, query, tried, false);
    }
    return leaf;
}

VXSI_FN bool vxsi_box_matters(const vxsi_query *query, vxsi_extent3 box, float reach,
                              vxs_float3 first, vxs_float3 second)
{
    bool in_reach = vxsi_box_in_reach(query, box, reach);
    bool with_first = vxsi_box_competes(query, box, first);
    bool with_second = vxsi_box_competes(query, box, second);
    return in_reach & with_first & with_second;
}

/* Those of a node's boxes that are in reach, and compete with two incumbents. */
VXSI_FN uint32_t vxsi_competing_boxes(const vxsi_query *query, const vxsi_boxes *boxes, float reach,
                                      vxs_float3 first, vxs_float3 second)
{
    uint32_t hits = 0;
    VXSI_VOTE(hits, i,
              vxsi_box_matters(query, vxsi_box_from(query, boxes, i), reach, first, second));
    return hits;
}

#endif
