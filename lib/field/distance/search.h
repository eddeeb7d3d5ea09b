/* The nearest site to each voxel of a leaf, found by a team.
 *
 * A site can be ignored if another, the incumbent, is at least as near to every point of the leaf.
 * The difference of two squared distances is linear, so that is a test at the leaf's corners, one
 * axis at a time. The same test culls whole boxes of the BVH. What survives lies within about a
 * leaf's width of the incumbent however far away that is, so the cost does not grow with distance.
 */
#ifndef VXSI_FIELD_DISTANCE_SEARCH_H
#define VXSI_FIELD_DISTANCE_SEARCH_H

#include "field/distance/site_bvh.h"

typedef struct vxsi_site_view {
    vxsi_site_bvh bvh;
    vxsi_span sites;
} vxsi_site_view;

VXSI_FN const vxsi_packed_site *vxsi_sites_of(const vxsi_site_view *view, uint32_t leaf)
{
    return (const vxsi_packed_site *)vxsi_span_at(&view->sites, view->bvh.leaves[leaf].ordinal,
                                                  VXSI_LEAF_SITES * sizeof(vxsi_packed_site));
}

/* A lane has these columns of a leaf, each the 8 voxels that share a y and a z. */
enum { VXSI_COLUMNS = 64 / VXSI_LANES };

VXSI_FN uint32_t vxsi_column_voxel(uint32_t x, uint32_t column)
{
    return x * 64 + column * VXSI_LANES + VXSI_LANE;
}

/* A key is a squared distance less the incumbent's, in fixed point, with the site's number in its
 * last 9 bits. */
typedef struct vxsi_nearest {
    uint32_t keys[8][VXSI_COLUMNS];
    uint32_t leaves[8][VXSI_COLUMNS]; /* VXSI_NO_LEAF where no site is in reach */
} vxsi_nearest;

VXSI_FN uint32_t vxsi_key_site(uint32_t key)
{
    return key % VXSI_LEAF_SITES;
}

/* Rounds a number below 2^22, and biases it so that unsigned keys compare as the numbers do. */
VXSI_FN uint32_t vxsi_key_of(float number)
{
    return vxsi_float_bits(number + 0x1.8p23F) * VXSI_LEAF_SITES;
}

typedef struct vxsi_candidate {
    vxs_float3 at; /* from the query's origin */
    float handicap;
} vxsi_candidate;

VXSI_FN vxsi_candidate vxsi_candidate_of(const vxsi_site_metric *metric, vxsi_packed_site site,
                                         vxs_float3 step)
{
    vxsi_candidate candidate = {vxsi_site_position(metric, site, step), vxsi_site_handicap(site)};
    return candidate;
}

/* The site of one leaf that is nearest the query's centre. */
VXSI_FN vxsi_candidate vxsi_nearest_in_leaf(const vxsi_site_view *view, const vxsi_query *query,
                                            uint32_t leaf)
{
    const vxsi_packed_site *sites = vxsi_sites_of(view, leaf);
    const vxsi_site_metric metric = view->bvh.metric;
    vxs_float3 step = vxsi_step_between(view->bvh.leaves[leaf].origin, query->origin);
    vxs_float3 from_centre = vxsi_float3_sub(step, vxs_float3_of(3.5F, 3.5F, 3.5F));
    uint32_t count = view->bvh.leaves[leaf].count;
    uint32_t best = UINT32_MAX;
    for (uint32_t first = 0; first < count; first += 32) {
        VXSI_TEAM_FOR (i, 32) {
            float squared =
                vxsi_float3_square(vxsi_site_position(&metric, (sites + first)[i], from_centre));
            uint32_t key = (vxsi_float_bits(squared) & (0U - VXSI_LEAF_SITES)) | (first + i) |
                           (0U - (first + i >= count));
            best = key < best ? key : best;
        }
    }
    return vxsi_candidate_of(&metric, sites[vxsi_team_min32(best) % VXSI_LEAF_SITES], step);
}

/* The difference of two sites' squared distances, as a function of a voxel's place in its leaf. */
typedef struct vxsi_lead {
    float constant;
    vxs_float3 slope;
} vxsi_lead;

VXSI_FN vxsi_lead vxsi_lead_over(vxsi_candidate site, vxsi_candidate other, vxs_float3 sides)
{
    vxs_float3 apart = vxsi_float3_sub(site.at, other.at);
    vxsi_lead lead = {vxsi_float3_dot(apart, vxsi_float3_plus(site.at, 1, other.at)) +
                          (site.handicap - other.handicap),
                      vxsi_float3_times(apart, vxsi_float3_scale(sides, -2))};
    return lead;
}

VXSI_FN bool vxsi_leads_somewhere(vxsi_lead lead)
{
    return lead.constant + 7 * (vxsi_min(lead.slope.x, 0) + vxsi_min(lead.slope.y, 0) +
                                vxsi_min(lead.slope.z, 0)) <=
           0;
}

typedef struct vxsi_search {
    vxsi_query query;
    vxsi_candidate incumbent;
    float reach;
    float key_scale; /* keeps the keys of every site that leads somewhere below 2^22 */
} vxsi_search;

/* The keys of 32 sites at a leaf's first voxel, and their steps along each axis. */
typedef struct vxsi_key_planes {
    uint32_t first[VXSI_SHARE], x[VXSI_SHARE], y[VXSI_SHARE], z[VXSI_SHARE];
} vxsi_key_planes;

/* Says whether the site is in reach, and somewhere leads both the incumbent and a rival. */
VXSI_FN bool vxsi_set_key_plane(vxsi_key_planes *planes, uint32_t i, const vxsi_search *search,
                                vxsi_candidate site, vxsi_candidate rival, vxs_float3 sides)
{
    vxsi_lead lead = vxsi_lead_over(site, search->incumbent, sides);
    planes->first[VXSI_OWN(i)] = vxsi_key_of(lead.constant * search->key_scale) + i;
    planes->x[VXSI_OWN(i)] = vxsi_key_of(lead.slope.x * search->key_scale) - vxsi_key_of(0);
    planes->y[VXSI_OWN(i)] = vxsi_key_of(lead.slope.y * search->key_scale) - vxsi_key_of(0);
    planes->z[VXSI_OWN(i)] = vxsi_key_of(lead.slope.z * search->key_scale) - vxsi_key_of(0);
    vxsi_extent3 point = {site.at, site.at};
    bool leads = vxsi_leads_somewhere(lead);
    bool leads_rival = vxsi_leads_somewhere(vxsi_lead_over(site, rival, sides));
    bool in_reach = vxsi_box_in_reach(&search->query, point, search->reach);
    return leads & leads_rival & in_reach;
}

/* A lane's columns lie in rows along z. */
enum {
    VXSI_ROW_COLUMNS = VXSI_COLUMNS == 64 ? 8 : 1,
    VXSI_LANE_ROWS = VXSI_COLUMNS / VXSI_ROW_COLUMNS
};

VXSI_FN void vxsi_offer_site(uint32_t keys[8][VXSI_COLUMNS], const vxsi_key_planes *planes,
                             uint32_t i, uint32_t first)
{
    uint32_t along_x = vxsi_team_read_bits(planes->x, i);
    uint32_t along_y = vxsi_team_read_bits(planes->y, i);
    uint32_t along_z = vxsi_team_read_bits(planes->z, i);
    uint32_t start = vxsi_team_read_bits(planes->first, i) + first + along_y * (VXSI_LANE / 8);
    VXSI_SIMD
    for (uint32_t z = 0; z < VXSI_ROW_COLUMNS; z++) {
        uint32_t row_key = start + along_z * (z + VXSI_LANE % 8);
        VXSI_UNROLL
        for (size_t row = 0; row < VXSI_LANE_ROWS; row++) {
            VXSI_UNROLL
            for (size_t x = 0; x < 8; x++) {
                uint32_t *best = &keys[x][row * VXSI_ROW_COLUMNS + z];
                uint32_t key = row_key + (uint32_t)x * along_x;
                *best = key < *best ? key : *best;
            }
            row_key += along_y * (8 / VXSI_LANE_ROWS);
        }
    }
}

#define VXSI_FOR_EACH_KEY(x, column)                                                               \
    VXSI_GPU_UNROLL                                                                                \
    for (uint32_t x = 0; x < 8; x++)                                                               \
        VXSI_SIMD                                                                                  \
    for (uint32_t column = 0; column < VXSI_COLUMNS; column++)

VXSI_FN void vxsi_offer_leaf(vxsi_nearest *nearest, const vxsi_site_view *view,
                             const vxsi_search *search, uint32_t leaf)
{
    const vxsi_packed_site *sites = vxsi_sites_of(view, leaf);
    const vxsi_site_metric metric = view->bvh.metric;
    vxs_float3 step = vxsi_step_between(view->bvh.leaves[leaf].origin, search->query.origin);
    vxsi_candidate rival = vxsi_nearest_in_leaf(view, &search->query, leaf);
    uint32_t count = view->bvh.leaves[leaf].count;
    uint32_t keys[8][VXSI_COLUMNS];
    bool offered = false;
    for (uint32_t first = 0; first < count; first += 32) {
        vxsi_key_planes planes;
        uint32_t leaders = 0;
        VXSI_VOTE(leaders, i,
                  vxsi_set_key_plane(&planes, i, search,
                                     vxsi_candidate_of(&metric, (sites + first)[i], step), rival,
                                     metric.sides));
        leaders &= count - first < 32 ? (1U << (count - first)) - 1 : UINT32_MAX;
        if (leaders && !offered) {
            memcpy(keys, nearest->keys, sizeof keys);
            offered = true;
        }
        for (; leaders; leaders &= leaders - 1) {
            vxsi_offer_site(keys, &planes, vxsi_lowest_bit(leaders), first);
        }
    }
    if (offered) {
        VXSI_FOR_EACH_KEY (x, column) {
            nearest->leaves[x][column] =
                keys[x][column] < nearest->keys[x][column] ? leaf : nearest->leaves[x][column];
            nearest->keys[x][column] = keys[x][column];
        }
    }
}

/* Finds the nearest site of each voxel that has one within reach; the others may get any, or none.
 * Returns false, with none, if one site is within `least` of every voxel. */
VXSI_FN bool vxsi_find_nearest(vxsi_nearest *nearest, const vxsi_site_view *view, vxs_coord origin,
                               float least, float reach)
{
    const vxsi_site_bvh *bvh = &view->bvh;
    vxsi_query query = vxsi_query_of(bvh, origin, 8);
    VXSI_FOR_EACH_KEY (x, column) {
        nearest->keys[x][column] = UINT32_MAX;
        nearest->leaves[x][column] = VXSI_NO_LEAF;
    }
    uint32_t first = vxsi_first_leaf(bvh, &query, reach);
    if (first == VXSI_NO_LEAF) {
        return true;
    }
    vxs_float3 middle = vxsi_middle_site(bvh, &query, first);
    vxsi_candidate incumbent = vxsi_nearest_in_leaf(view, &query, first);
    vxs_float3 at = incumbent.at;
    float farthest = sqrtf(vxsi_float3_square(vxs_float3_of(vxsi_max(at.x, query.size.x - at.x),
                                                            vxsi_max(at.y, query.size.y - at.y),
                                                            vxsi_max(at.z, query.size.z - at.z))));
    if (farthest < least) {
        return false;
    }
    const vxsi_search search = {query, incumbent, reach,
                                0x1p22F / (100 * bvh->metric.longest * (farthest + 1))};
    uint32_t hits = 0;
    for (vxsi_walk walk = vxsi_walk_from(&bvh->boxes); walk.level >= 0; vxsi_walk_on(&walk, hits)) {
        hits = vxsi_competing_boxes(&query, vxsi_walk_boxes(&bvh->boxes, &walk), reach, middle, at);
        for (uint32_t left = walk.level ? 0 : hits; left; left &= left - 1) {
            vxsi_offer_leaf(nearest, view, &search,
                            vxsi_walk_primitive(&walk, vxsi_lowest_bit(left)));
        }
    }
    return true;
}

#endif
