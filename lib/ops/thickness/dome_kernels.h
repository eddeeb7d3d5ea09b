/* Kernels that weed the sites, put them end to end, and fit a dome to each box of their BVH. */
#ifndef VXSI_OPS_THICKNESS_DOME_KERNELS_H
#define VXSI_OPS_THICKNESS_DOME_KERNELS_H

#include "kernel/atomic.h"
#include "ops/thickness/domes.h"

typedef struct vxsi_weed_sites_args {
    vxsi_channel_view values;
    const vxsi_ref *neighbours;
    double least_value; /* at a site that is kept */
    vxsi_packed_site *packed;
    uint32_t *counts;
    uint64_t *room; /* that each leaf's sites will take */
} vxsi_weed_sites_args;

VXSI_FN float vxsi_value_at_site(const vxsi_channel_view *values, const vxsi_ref *around,
                                 vxsi_packed_site site)
{
    vxs_float3 index = vxsi_site_index(site);
    vxs_coord below =
        vxs_coord_of((int32_t)floorf(index.x), (int32_t)floorf(index.y), (int32_t)floorf(index.z));
    float sum = 0;
    VXSI_ROLLED
    for (uint32_t i = 0; i < 8; i++) {
        vxs_coord at = vxsi_cube_origin(below, i, 0, 1);
        vxs_float3 apart = vxsi_float3_sub(index, vxsi_float3_from(at));
        sum += (1 - fabsf(apart.x)) * (1 - fabsf(apart.y)) * (1 - fabsf(apart.z)) *
               vxsi_value_around(values, around, at);
    }
    return sum;
}

/* In the middle of a thin curved wall, a few voxels guess a closest point that is well inside. Such
 * a site would halve the wall, so it goes. */
VXSI_TEAM_KERNEL(weed_sites, const vxsi_weed_sites_args *args, uint64_t leaf)
{
    const vxsi_ref *around = args->neighbours + leaf * VXSI_NEIGHBOURS;
    vxsi_packed_site *sites = args->packed + leaf * VXSI_LEAF_SITES;
    uint32_t count = args->counts[leaf];
    uint32_t kept = 0;
    for (uint32_t first = 0; first < count; first += 32) {
        VXSI_TEAM_FOR (i, 32) {
            vxsi_packed_site site = sites[first + i < count ? first + i : count - 1];
            bool keeps =
                first + i < count &&
                !(site.low >> 26 == VXSI_POINT_SHAPE &&
                  (double)vxsi_value_at_site(&args->values, around, site) < args->least_value);
            vxsi_team_sync();
            uint64_t keepers = vxsi_team_ballot(keeps, i);
            if (keeps) {
                sites[kept + vxsi_popcount(keepers & (((uint64_t)1 << i) - 1))] = site;
            }
            kept += vxsi_popcount(keepers);
        }
    }
    vxsi_team_sync();
    if (VXSI_LANE == 0) {
        args->counts[leaf] = kept;
        args->room[leaf] = (uint64_t)(kept + 31) / 32 * 32;
    }
}

typedef struct vxsi_line_up_sites_args {
    const vxsi_packed_site *packed;
    const uint32_t *counts;
    uint64_t first; /* of the device's share of the sites */
    uint64_t *starts;
    vxsi_packed_site *sites;
} vxsi_line_up_sites_args;

/* The starts count from the device's first site before, and from the first of all after. */
VXSI_TEAM_KERNEL(line_up_sites, const vxsi_line_up_sites_args *args, uint64_t leaf)
{
    uint64_t start = args->starts[leaf];
    uint32_t count = args->counts[leaf];
    VXSI_TEAM_FOR (i, (count + 31) / 32 * 32) {
        args->sites[start + i] = args->packed[leaf * VXSI_LEAF_SITES + (i < count ? i : count - 1)];
    }
    vxsi_team_sync();
    if (VXSI_LANE == 0) {
        args->starts[leaf] = args->first + start;
    }
}

typedef struct vxsi_fit_domes_args {
    vxsi_dome_view view; /* without its domes */
    uint64_t leaf_count;
    vxsi_domes *domes;
} vxsi_fit_domes_args;

/* What a dome is fitted to: a leaf's sites, or the middle sites of evenly spaced leaves. */
typedef struct vxsi_dome_samples {
    const vxsi_site_bvh *bvh;
    const vxsi_packed_site *sites; /* NULL for several leaves */
    uint32_t first_leaf, stride, count;
} vxsi_dome_samples;

enum { VXSI_MOST_DOME_SAMPLES = 256 };

VXSI_FN vxsi_dome_samples vxsi_samples_under(const vxsi_fit_domes_args *args, int level,
                                             uint32_t first_leaf)
{
    const vxsi_site_bvh *bvh = &args->view.bvh;
    if (level == 0) {
        vxsi_dome_samples own = {bvh, vxsi_leaf_sites(&args->view, first_leaf), first_leaf, 0,
                                 bvh->leaves[first_leaf].count};
        return own;
    }
    uint32_t left = (uint32_t)args->leaf_count - first_leaf;
    uint32_t leaves = left >> VXSI_BVH_BITS * level ? 1U << VXSI_BVH_BITS * level : left;
    uint32_t stride = (leaves - 1) / VXSI_MOST_DOME_SAMPLES + 1;
    vxsi_dome_samples middles = {bvh, NULL, first_leaf, stride, (leaves - 1) / stride + 1};
    return middles;
}

/* From the BVH's base. */
VXSI_FN vxs_float3 vxsi_dome_sample(const vxsi_dome_samples *samples, uint32_t i)
{
    const vxsi_site_leaf *leaf = &samples->bvh->leaves[samples->first_leaf + i * samples->stride];
    return vxsi_site_position(&samples->bvh->metric,
                              samples->sites ? samples->sites[i] : leaf->middle,
                              vxsi_step_between(leaf->origin, samples->bvh->base));
}

/* Inversion about the apex turns each sphere through the apex into a plane. */
VXSI_FN vxs_float3 vxsi_inverted(vxs_float3 offset)
{
    return vxsi_float3_scale(offset, 1 / vxsi_max(vxsi_float3_square(offset), 1e-6F));
}

/* The apex is the sample nearest the middle of the box. Each of three more is the farthest from the
 * point, the line or the circle of those before it. Less is better. */
VXSI_FN float vxsi_sample_rank(const vxs_float3 chosen[4], int turn, vxs_float3 sample)
{
    vxs_float3 offset = vxsi_float3_sub(sample, chosen[0]);
    float squared = vxsi_float3_square(offset);
    if (turn < 2) {
        return turn == 0 ? squared : 1 / (1 + squared);
    }
    if (turn == 2) {
        return 1 / (1 + vxsi_float3_length(vxsi_float3_cross(offset, chosen[1])) * 1000);
    }
    vxs_float3 area = vxsi_float3_cross(vxsi_float3_sub(vxsi_inverted(offset), chosen[1]),
                                        vxsi_float3_sub(chosen[2], chosen[1]));
    return 1 / (1 + squared * vxsi_float3_length(area) * 1000);
}

/* The apex, which starts as the middle of the box, and the inverses of three samples about it. */
VXSI_FN void vxsi_choose_samples(const vxsi_dome_samples *samples, vxs_float3 chosen[4])
{
    VXSI_UNROLL
    for (int turn = 0; turn < 4; turn++) {
        uint64_t best = UINT64_MAX;
        VXSI_TEAM_FOR (i, samples->count) {
            best = vxsi_nearer(
                best, vxsi_ranked(vxsi_sample_rank(chosen, turn, vxsi_dome_sample(samples, i)), i));
        }
        vxs_float3 sample = vxsi_dome_sample(samples, (uint32_t)vxsi_team_nearest(best));
        chosen[turn] = turn ? vxsi_inverted(vxsi_float3_sub(sample, chosen[0])) : sample;
    }
}

/* An item is a box of any level, and gets the sphere through four of its sites. Any dome would be
 * right, since its bounds are measured afterwards. */
VXSI_TEAM_KERNEL(fit_domes, const vxsi_fit_domes_args *args, uint64_t slot)
{
    const vxsi_hierarchy *tree = &args->view.bvh.boxes;
    uint64_t node = slot / VXSI_BVH_WIDTH;
    uint32_t i = slot % VXSI_BVH_WIDTH;
    int level = tree->top;
    while (node < tree->first_node[level]) {
        level--;
    }
    uint64_t first_leaf = (slot - (uint64_t)tree->first_node[level] * VXSI_BVH_WIDTH)
                          << VXSI_BVH_BITS * level;
    if (first_leaf >= args->leaf_count) {
        return;
    }
    vxsi_dome_samples samples = vxsi_samples_under(args, level, (uint32_t)first_leaf);
    vxs_float3 ends = vxsi_float3_plus(vxsi_column_of(tree->nodes[node].least, i), 1,
                                       vxsi_column_of(tree->nodes[node].most, i));
    vxs_float3 chosen[4] = {vxsi_float3_scale(ends, 0.5F), {0, 0, 0}, {0, 0, 0}, {0, 0, 0}};
    vxsi_choose_samples(&samples, chosen);
    vxs_float3 normal = vxsi_float3_cross(vxsi_float3_sub(chosen[2], chosen[1]),
                                          vxsi_float3_sub(chosen[3], chosen[1]));
    vxs_float3 axis =
        vxsi_float3_square(normal) > 1e-29F ? vxsi_float3_unit(normal) : vxs_float3_of(0, 0, 1);
    vxsi_domes *domes = &args->domes[node];
    for (uint32_t a = 0; a < 3 && VXSI_LANE == 0; a++) {
        domes->apex[a][i] = vxsi_float3_at(chosen[0], a);
        domes->axis[a][i] = vxsi_float3_at(axis, a);
        domes->bend[i] = vxsi_max(vxsi_min(-2 * vxsi_float3_dot(axis, chosen[1]), 1), -1);
    }
}

VXSI_FN void vxsi_raise_bound(uint32_t *bound, int32_t bits)
{
    uint32_t most = ~vxsi_team_min32(~(uint32_t)bits);
    if (VXSI_LANE == 0) {
        vxsi_atomic_max32(bound, most);
    }
}

VXSI_FN int32_t vxsi_greater_bits(int32_t bits, float number)
{
    return (int32_t)vxsi_float_bits(number) > bits ? (int32_t)vxsi_float_bits(number) : bits;
}

VXSI_FN void vxsi_widen_dome(const vxsi_dome_view *view, uint32_t leaf, vxsi_domes *domes,
                             uint32_t box)
{
    const vxsi_site_metric metric = view->bvh.metric;
    const vxsi_packed_site *sites = vxsi_leaf_sites(view, leaf);
    vxs_float3 step = vxsi_step_between(view->bvh.leaves[leaf].origin, view->bvh.base);
    vxs_float3 apex = vxs_float3_of(domes->apex[0][box], domes->apex[1][box], domes->apex[2][box]);
    vxs_float3 axis = vxs_float3_of(domes->axis[0][box], domes->axis[1][box], domes->axis[2][box]);
    float bend = domes->bend[box];
    int32_t below = 0;
    int32_t above = 0;
    int32_t radius = 0;
    VXSI_TEAM_FOR (i, (view->bvh.leaves[leaf].count + 31) / 32 * 32) {
        vxs_float3 offset = vxsi_float3_sub(vxsi_site_position(&metric, sites[i], step), apex);
        float height = vxsi_float3_dot(axis, offset) + 0.5F * bend * vxsi_float3_square(offset);
        below = vxsi_greater_bits(below, -height);
        above = vxsi_greater_bits(above, height);
        radius = vxsi_greater_bits(radius, vxsi_float3_length(offset));
    }
    vxsi_raise_bound(&domes->below[box], below);
    vxsi_raise_bound(&domes->above[box], above);
    vxsi_raise_bound(&domes->radius[box], radius);
}

/* An item is a leaf, which widens its own dome and each above it. */
VXSI_TEAM_KERNEL(bound_domes, const vxsi_fit_domes_args *args, uint64_t leaf)
{
    const vxsi_hierarchy *tree = &args->view.bvh.boxes;
    uint32_t slot = (uint32_t)leaf;
    for (int level = 0; level <= tree->top; level++, slot /= VXSI_BVH_WIDTH) {
        vxsi_widen_dome(&args->view, (uint32_t)leaf,
                        &args->domes[tree->first_node[level] + slot / VXSI_BVH_WIDTH],
                        slot % VXSI_BVH_WIDTH);
    }
}

#endif
