/* Kernels that build the BVH over leaves of sites, and that find which leaves a search needs. */
#ifndef VXSI_FIELD_DISTANCE_SITES_KERNELS_H
#define VXSI_FIELD_DISTANCE_SITES_KERNELS_H

#include "field/distance/search.h"
#include "field/mapping.h"
#include "kernel/totals.h"

/* One sum: the leaves with sites. Then maxima: their box, with a bias added and the least
 * complemented. */
enum { VXSI_SITED_LEAVES, VXSI_SITES_LEAST, VXSI_SITES_MOST = 4, VXSI_SITES_TOTALS = 7 };
#define VXSI_SITES_BIAS ((int64_t)1 << 32)

typedef struct vxsi_bounded_leaf {
    vxsi_site_leaf leaf;
    vxsi_extent3 box; /* in index space, from the leaf's origin */
} vxsi_bounded_leaf;

typedef struct vxsi_bound_sites_args {
    vxsi_totals totals;
    const vxsi_packed_site *sites;
    const uint32_t *counts;
    const vxs_coord *origins;
    uint64_t first;
    vxsi_bounded_leaf *bounded;
} vxsi_bound_sites_args;

VXSI_FN vxsi_extent3 vxsi_box_of_sites(const vxsi_packed_site *sites, uint32_t count)
{
    uint32_t least[3] = {8191, 8191, 8191};
    uint32_t most[3] = {0, 0, 0};
    VXSI_TEAM_FOR (i, count) {
        const uint32_t steps[3] = {sites[i].low & 8191, sites[i].low >> 13 & 8191,
                                   sites[i].high & 8191};
        VXSI_UNROLL
        for (int axis = 0; axis < 3; axis++) {
            least[axis] = steps[axis] < least[axis] ? steps[axis] : least[axis];
            most[axis] = steps[axis] > most[axis] ? steps[axis] : most[axis];
        }
    }
    vxsi_packed_site low = {vxsi_team_min32(least[0]) | vxsi_team_min32(least[1]) << 13,
                            vxsi_team_min32(least[2])};
    vxsi_packed_site high = {~vxsi_team_min32(~most[0]) | ~vxsi_team_min32(~most[1]) << 13,
                             ~vxsi_team_min32(~most[2])};
    vxsi_extent3 box = {vxsi_site_index(low), vxsi_site_index(high)};
    return box;
}

VXSI_TEAM_KERNEL(bound_sites, const vxsi_bound_sites_args *args, uint64_t leaf)
{
    const vxsi_packed_site *sites = args->sites + leaf * VXSI_LEAF_SITES;
    uint32_t count = args->counts[leaf];
    vxsi_extent3 box = vxsi_box_of_sites(sites, count);
    vxs_float3 centre = vxsi_float3_scale(vxsi_float3_plus(box.least, 1, box.most), 0.5F);
    uint64_t best = UINT64_MAX;
    VXSI_TEAM_FOR (i, count) {
        best = vxsi_nearer(
            best,
            vxsi_ranked(vxsi_float3_square(vxsi_float3_sub(vxsi_site_index(sites[i]), centre)), i));
    }
    best = vxsi_team_nearest(best);
    if (VXSI_LANE != 0) {
        return;
    }
    vxsi_bounded_leaf bounded = {
        {args->origins[leaf], (uint32_t)(args->first + leaf), {0, 0}, count}, box};
    for (uint32_t axis = 0; axis < 3 && count; axis++) {
        int64_t origin = vxsi_coord_along(bounded.leaf.origin, (int)axis) + VXSI_SITES_BIAS;
        bounded.leaf.middle = sites[(uint32_t)best];
        vxsi_total_max(&args->totals, leaf, VXSI_SITES_LEAST + axis,
                       ~(uint64_t)(origin + (int64_t)ceilf(vxsi_float3_at(box.least, axis))));
        vxsi_total_max(&args->totals, leaf, VXSI_SITES_MOST + axis,
                       (uint64_t)(origin + (int64_t)floorf(vxsi_float3_at(box.most, axis))));
    }
    vxsi_total_add(&args->totals, leaf, VXSI_SITED_LEAVES, count != 0);
    args->bounded[leaf] = bounded;
}

typedef struct vxsi_site_leaf_keys_args {
    const vxsi_bounded_leaf *bounded;
    vxsi_morton_grid morton;
    uint64_t *keys;
} vxsi_site_leaf_keys_args;

/* Leaves without sites sort last. */
VXSI_ITEM_KERNEL(site_leaf_keys, const vxsi_site_leaf_keys_args *args, uint64_t leaf)
{
    const vxsi_site_leaf *own = &args->bounded[leaf].leaf;
    args->keys[leaf] = own->count ? vxsi_morton_code(&args->morton, vxsi_coord_vector(own->origin))
                                  : (uint64_t)1 << 3 * args->morton.bits;
}

typedef struct vxsi_order_site_leaves_args {
    const vxsi_bounded_leaf *bounded;
    const uint32_t *order;
    uint64_t count; /* the items go on to the end of the last node */
    vxs_coord base;
    vxs_float3 sides;
    float padding; /* more than any rounding of a position from the base */
    vxsi_site_leaf *leaves;
    vxsi_boxes *nodes;
} vxsi_order_site_leaves_args;

VXSI_ITEM_KERNEL(order_site_leaves, const vxsi_order_site_leaves_args *args, uint64_t slot)
{
    vxsi_extent3 box = {{FLT_MAX, FLT_MAX, FLT_MAX}, {-FLT_MAX, -FLT_MAX, -FLT_MAX}};
    if (slot < args->count) {
        vxsi_bounded_leaf bounded = args->bounded[args->order[slot]];
        vxs_float3 step = vxsi_step_between(bounded.leaf.origin, args->base);
        box.least = vxsi_float3_times(vxsi_float3_plus(step, 1, bounded.box.least), args->sides);
        box.most = vxsi_float3_times(vxsi_float3_plus(step, 1, bounded.box.most), args->sides);
        args->leaves[slot] = bounded.leaf;
    }
    VXSI_UNROLL
    for (uint32_t axis = 0; axis < 3; axis++) {
        vxsi_boxes *node = args->nodes + slot / VXSI_BVH_WIDTH;
        node->least[axis][slot % VXSI_BVH_WIDTH] = vxsi_float3_at(box.least, axis) - args->padding;
        node->most[axis][slot % VXSI_BVH_WIDTH] = vxsi_float3_at(box.most, axis) + args->padding;
    }
}

typedef struct vxsi_request_sites_args {
    vxsi_ghost_requests requests;
    vxsi_site_bvh bvh;
    const vxs_coord *origins;
    float reach;
    /* If mapped, the requests are for another grid's leaves around the images of the sites. */
    bool mapped;
    vxsi_affine to_other;
    uint32_t other_leaves;
} vxsi_request_sites_args;

VXSI_FN void vxsi_request_site_leaf(const vxsi_request_sites_args *args, uint32_t leaf)
{
    const vxsi_site_leaf *own = &args->bvh.leaves[leaf];
    if (args->mapped) {
        vxsi_request_box(&args->requests,
                         vxsi_mapped_box(&args->to_other, own->origin, 8,
                                         VXSI_SITE_MARGIN + 2 * (double)args->bvh.metric.longest),
                         args->other_leaves);
    } else {
        vxsi_request_ghost(&args->requests, own->ordinal);
    }
}

/* Asks for every leaf that vxsi_find_nearest may read. */
VXSI_TEAM_KERNEL(request_sites, const vxsi_request_sites_args *args, uint64_t leaf)
{
    const vxsi_site_bvh *bvh = &args->bvh;
    vxsi_query query = vxsi_query_of(bvh, args->origins[leaf], 8);
    uint32_t first = vxsi_first_leaf(bvh, &query, args->reach);
    if (first == VXSI_NO_LEAF) {
        return;
    }
    vxs_float3 middle = vxsi_middle_site(bvh, &query, first);
    vxsi_request_site_leaf(args, first);
    uint32_t hits = 0;
    for (vxsi_walk walk = vxsi_walk_from(&bvh->boxes); walk.level >= 0; vxsi_walk_on(&walk, hits)) {
        hits = vxsi_competing_boxes(&query, vxsi_walk_boxes(&bvh->boxes, &walk), args->reach,
                                    middle, middle);
        for (uint32_t left = walk.level ? 0 : vxsi_own_bits(hits); left; left &= left - 1) {
            vxsi_request_site_leaf(args, vxsi_walk_primitive(&walk, vxsi_lowest_bit(left)));
        }
    }
}

typedef struct vxsi_mark_shell_args {
    vxsi_marks marks;
    vxsi_site_bvh bvh;
    const vxs_coord *nodes;
    uint64_t first;
    uint32_t
        block_bits; /* log2 of a block's side in slots or, at the root, the slots around a key */
    vxsi_index source;
    /* Leaves go where the signed distance is between these. If the source's tiles are NULL, the
     * distance has no sign, and only leaves are marked. */
    float low, high;
    const float *tiles;
    const uint8_t *leaf_sides; /* the mark of a tile with each leaf's signs, or of a child */
} vxsi_mark_shell_args;

/* Whether one site is within a distance of the whole query. */
VXSI_FN bool vxsi_sites_cover(const vxsi_site_bvh *bvh, const vxsi_query *query, float distance)
{
    float limit = distance - 0.5F * sqrtf(vxsi_float3_square(query->size));
    return limit > 0 && (uint32_t)vxsi_nearest_middle(bvh, query, limit, true) != VXSI_NO_LEAF;
}

/* Below the root, the parent is what the source has there one level up. */
VXSI_FN uint32_t vxsi_source_side(const vxsi_mark_shell_args *args, vxsi_ref parent, vxs_coord at)
{
    int level = args->marks.level;
    vxsi_ref ref = level == VXSI_LEVEL_ROOT ? vxsi_index_descend(&args->source, at, level)
                                            : vxsi_index_enter(&args->source, level, parent, at);
    if (!args->tiles) {
        return vxsi_is_active_tile(ref) ? VXSI_MARK_ACTIVE : VXSI_MARK_BACKGROUND;
    }
    if (!vxsi_is_leaf(ref)) {
        return args->tiles[vxsi_ref_tile(ref)] < 0 ? VXSI_MARK_INSIDE : VXSI_MARK_BACKGROUND;
    }
    return args->marks.level == VXSI_LEVEL_LOWER ? args->leaf_sides[ref]
                                                 : (uint32_t)VXSI_MARK_CHILD;
}

/* What a cube of voxels becomes if it is on that side, or on both: the side itself beyond the
 * shell, the opposite one between the shell and the surface, and 0 if it may touch the shell. */
VXSI_FN uint32_t vxsi_shell_mark(const vxsi_mark_shell_args *args, vxs_coord at, uint32_t shift,
                                 uint32_t side)
{
    vxsi_query query = vxsi_query_of(&args->bvh, at, 1 << shift);
    float reach = side == VXSI_MARK_BACKGROUND ? args->high
                  : side == VXSI_MARK_INSIDE   ? -args->low
                                               : vxsi_max(args->high, -args->low);
    if (side == VXSI_MARK_ACTIVE || !vxsi_sites_may_reach(&args->bvh, &query, reach)) {
        return side;
    }
    if (vxsi_sites_cover(&args->bvh, &query, vxsi_max(args->low, -args->high))) {
        return args->low > 0 ? VXSI_MARK_INSIDE : VXSI_MARK_BACKGROUND;
    }
    return 0;
}

VXSI_FN void vxsi_mark_shell_slot(const vxsi_mark_shell_args *args, vxs_coord at, uint32_t mark)
{
    if (mark == VXSI_MARK_CHILD || mark == VXSI_MARK_INSIDE) {
        vxsi_mark(&args->marks, at, mark);
    }
}

/* An item is a block of slots, which is tested whole before its slots are. At the root it is one
 * slot near a key of the source. */
VXSI_TEAM_KERNEL(mark_shell, const vxsi_mark_shell_args *args, uint64_t item)
{
    int level = args->marks.level;
    uint32_t shift = vxsi_slot_shift(level);
    uint32_t bits = level == VXSI_LEVEL_ROOT ? 0 : args->block_bits;
    uint64_t block = args->first + item;
    vxs_coord origin;
    if (level == VXSI_LEVEL_ROOT) {
        int32_t around = (int32_t)args->block_bits;
        vxs_box steps = {{-around, -around, -around}, {around, around, around}};
        vxsi_lattice lattice = vxsi_lattice_over(steps, 0, false);
        origin = vxsi_key_origin(args->source.keys[block / vxsi_lattice_count(&lattice)]);
        if (!vxsi_coord_move(&origin,
                             vxsi_lattice_point(&lattice, block % vxsi_lattice_count(&lattice)),
                             1 << shift)) {
            return;
        }
    } else {
        uint32_t block_bits = vxsi_node_bits(level) - bits;
        origin = vxsi_cube_origin(args->nodes[block >> 3 * block_bits], (uint32_t)block,
                                  shift + bits, block_bits);
    }
    vxsi_ref parent = vxsi_index_descend(&args->source, origin, level ? level - 1 : level);
    uint32_t whole = vxsi_shell_mark(args, origin, shift + bits, VXSI_MARK_CHILD);
    if (whole) {
        VXSI_TEAM_FOR (i, 1U << 3 * bits) {
            vxs_coord at = vxsi_cube_origin(origin, i, shift, bits);
            vxsi_mark_shell_slot(
                args, at, whole == VXSI_MARK_CHILD ? vxsi_source_side(args, parent, at) : whole);
        }
        return;
    }
    for (uint32_t i = 0; i < 1U << 3 * bits; i++) {
        vxs_coord at = vxsi_cube_origin(origin, i, shift, bits);
        uint32_t mark = vxsi_shell_mark(args, at, shift, vxsi_source_side(args, parent, at));
        if (VXSI_LANE == 0) {
            vxsi_mark_shell_slot(args, at, mark ? mark : (uint32_t)VXSI_MARK_CHILD);
        }
    }
}

#endif
