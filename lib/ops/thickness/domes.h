/* The nearest site to one point, however deep in the solid that lies.
 *
 * A large ball hugs the surface, so boxes alone would leave it most of a sphere to search. Each box
 * of the BVH therefore also has a dome: a piece of a sphere or a plane, and how far its sites stray
 * from that. A dome culls a flat or evenly curved part whole, at any size and tilt. */
#ifndef VXSI_OPS_THICKNESS_DOMES_H
#define VXSI_OPS_THICKNESS_DOMES_H

#include "field/distance/site_bvh.h"

/* For a site at y from the apex, the height is axis . y + bend |y|^2 / 2. The bounds are the bits
 * of floats that are not negative, which order as those do. */
typedef struct vxsi_domes {
    float apex[3][VXSI_BVH_WIDTH], axis[3][VXSI_BVH_WIDTH], bend[VXSI_BVH_WIDTH];
    uint32_t below[VXSI_BVH_WIDTH], above[VXSI_BVH_WIDTH], radius[VXSI_BVH_WIDTH];
} vxsi_domes;

/* Each leaf's sites are repeated up to a multiple of 32. */
typedef struct vxsi_dome_view {
    vxsi_site_bvh bvh;
    const vxsi_domes *domes; /* one for each node */
    const vxsi_packed_site *sites;
    const uint64_t *starts; /* of each leaf's sites, by its ordinal */
    float padding;          /* more than any rounding of a position from the BVH's base */
    float largest;          /* no inscribed ball has a greater radius */
} vxsi_dome_view;

VXSI_FN vxs_float3 vxsi_column_of(const float rows[3][VXSI_BVH_WIDTH], uint32_t i)
{
    return vxs_float3_of(rows[0][i], rows[1][i], rows[2][i]);
}

VXSI_FN float vxsi_float3_length(vxs_float3 a)
{
    return sqrtf(vxsi_float3_square(a));
}

VXSI_FN const vxsi_packed_site *vxsi_leaf_sites(const vxsi_dome_view *view, uint32_t leaf)
{
    return view->sites + view->starts[view->bvh.leaves[leaf].ordinal];
}

/* A lower bound on the squared distance from a point to a dome's sites. It is a parabola in a
 * site's distance from the apex. */
VXSI_FN float vxsi_dome_apart(const vxsi_domes *domes, uint32_t i, vxs_float3 point)
{
    vxs_float3 offset = vxsi_float3_sub(point, vxsi_column_of(domes->apex, i));
    vxs_float3 axis = vxsi_column_of(domes->axis, i);
    float along = vxsi_float3_dot(offset, axis);
    float aside = vxsi_float3_length(vxsi_float3_plus(offset, -along, axis));
    float square = 1 + domes->bend[i] * along;
    float out = vxsi_min(aside / vxsi_max(square, 1e-20F), vxsi_bits_float(domes->radius[i]));
    out = square > 0 ? out : vxsi_bits_float(domes->radius[i]);
    float stray = vxsi_max(along * vxsi_bits_float(domes->above[i]),
                           -along * vxsi_bits_float(domes->below[i]));
    return vxsi_float3_square(offset) + out * (square * out - 2 * aside) - 2 * stray;
}

/* For each box of a node, a lower bound on the squared distance, with the box's number in its last
 * bits. Those that are out of reach or done with have UINT32_MAX. */
typedef struct vxsi_box_keys {
    uint32_t of[VXSI_SHARE];
} vxsi_box_keys;

VXSI_FN void vxsi_rank_boxes(vxsi_box_keys *keys, const vxsi_dome_view *view, uint32_t node,
                             vxs_float3 point)
{
    const vxsi_boxes *boxes = view->bvh.boxes.nodes + node;
    const vxsi_domes *domes = view->domes + node;
    VXSI_SIMD
    for (uint32_t own = 0; own < VXSI_SHARE; own++) {
        uint32_t i = own + VXSI_LANE;
        vxsi_extent3 box = {vxsi_column_of(boxes->least, i), vxsi_column_of(boxes->most, i)};
        float squared =
            vxsi_max(vxsi_dome_apart(domes, i, point), vxsi_boxes_apart(box, point, point));
        keys->of[own] = (vxsi_float_bits(squared) & (0U - VXSI_BVH_WIDTH)) | i;
    }
}

/* Removes the least key. */
VXSI_FN uint32_t vxsi_take_box(vxsi_box_keys *keys)
{
    uint32_t least = UINT32_MAX;
    for (uint32_t own = 0; own < VXSI_SHARE; own++) {
        least = keys->of[own] < least ? keys->of[own] : least;
    }
    least = vxsi_team_min32(least);
    VXSI_SIMD
    for (uint32_t own = 0; own < VXSI_SHARE; own++) {
        keys->of[own] = keys->of[own] == least ? UINT32_MAX : keys->of[own];
    }
    return least;
}

/* A site, and its position from the origin of the query's leaf. */
typedef struct vxsi_found_site {
    vxsi_packed_site packed;
    vxs_float3 at;
    float distance;
} vxsi_found_site;

/* Replaces the found site if one of the leaf's is nearer. */
VXSI_FN void vxsi_scan_leaf(vxsi_found_site *found, const vxsi_dome_view *view, uint32_t leaf,
                            vxs_coord origin, vxs_float3 point)
{
    const vxsi_site_metric metric = view->bvh.metric;
    const vxsi_packed_site *sites = vxsi_leaf_sites(view, leaf);
    vxs_float3 step = vxsi_step_between(view->bvh.leaves[leaf].origin, origin);
    vxs_float3 from_point = vxsi_float3_sub(step, vxsi_float3_times(point, metric.per_side));
    float limit = found->distance * found->distance;
    uint32_t count = (view->bvh.leaves[leaf].count + 31) / 32 * 32;
    int32_t most = 0;
    VXSI_TEAM_FOR (i, count) {
        float gain = limit - vxsi_float3_square(vxsi_site_position(&metric, sites[i], from_point));
        int32_t key = (int32_t)((vxsi_float_bits(gain) & (0U - VXSI_LEAF_SITES)) | i);
        most = key > most ? key : most;
    }
    uint32_t best = ~vxsi_team_min32(~(uint32_t)most);
    if (best >= VXSI_LEAF_SITES) {
        found->packed = sites[best % VXSI_LEAF_SITES];
        found->at = vxsi_site_position(&metric, found->packed, step);
        found->distance = vxsi_min(vxsi_float3_length(vxsi_float3_sub(found->at, point)),
                                   found->distance * (1 - FLT_EPSILON));
    }
}

/* What a search may overlook. At the centre of a rough sphere everything competes, so a search that
 * drags on settles for less, down to a 64th of the distance. */
VXSI_FN float vxsi_search_slack(uint32_t visits, float distance)
{
    float effort = (float)visits * (1.0F / 256);
    return vxsi_min(effort * effort, distance * (1.0F / 64));
}

/* In voxels: a site must be this much nearer than the nearest so far to be sure to be found. */
#define VXSI_NEAREST_SLACK 0.03F

/* The nearest site to a point, which is given from the query's origin. If none is within the limit,
 * the distance is the limit. */
VXSI_FN vxsi_found_site vxsi_nearest_site(const vxsi_dome_view *view, const vxsi_query *query,
                                          vxs_float3 point, float limit)
{
    const vxsi_hierarchy *tree = &view->bvh.boxes;
    vxs_float3 from_base = vxsi_float3_plus(point, 1, query->corner);
    vxsi_found_site found = {{0, 0}, {0, 0, 0}, limit};
    vxsi_box_keys keys[VXSI_BVH_LEVELS];
    uint32_t node = 0;
    bool is_new = true;
    for (int level = tree->top, visits = 0; level <= tree->top; visits++) {
        if (is_new) {
            vxsi_rank_boxes(&keys[level], view, tree->first_node[level] + node, from_base);
        }
        uint32_t key = vxsi_take_box(&keys[level]);
        uint32_t child = node * VXSI_BVH_WIDTH + key % VXSI_BVH_WIDTH;
        float reach = vxsi_max(found.distance + view->padding - VXSI_NEAREST_SLACK -
                                   vxsi_search_slack((uint32_t)visits, found.distance),
                               0);
        bool in_reach = key < vxsi_float_bits(reach * reach);
        is_new = in_reach && level > 0;
        if (in_reach && level == 0) {
            vxsi_scan_leaf(&found, view, child, query->origin, point);
        } else {
            node = is_new ? child : node / VXSI_BVH_WIDTH;
            level += is_new ? -1 : 1;
        }
    }
    return found;
}

/* The point of a site's disc or segment that is closest to another. */
VXSI_FN vxs_float3 vxsi_point_on_site(const vxsi_dome_view *view, const vxsi_found_site *site,
                                      vxs_float3 point)
{
    vxs_float3 offset = vxsi_float3_sub(point, site->at);
    return vxsi_float3_plus(site->at, 1,
                            vxsi_closest_on_site(&view->bvh.metric, site->packed, offset).slide);
}

#endif
