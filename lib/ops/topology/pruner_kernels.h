/* Kernels that find the kinds of tile that could replace each leaf, tile and node, and that mark
 * the pruned topology. */
#ifndef VXSI_OPS_TOPOLOGY_PRUNER_KERNELS_H
#define VXSI_OPS_TOPOLOGY_PRUNER_KERNELS_H

#include "grid/marks.h"
#include "kernel/element.h"

enum {
    VXSI_TILE_KIND_BACKGROUND = 1,
    VXSI_TILE_KIND_INSIDE = 2,
    VXSI_TILE_KIND_INACTIVE = 4, /* these two with a value of their own */
    VXSI_TILE_KIND_ACTIVE = 8,
    VXSI_PLAIN_TILE_KINDS = VXSI_TILE_KIND_BACKGROUND | VXSI_TILE_KIND_INSIDE,
    VXSI_STORED_TILE_KINDS = VXSI_TILE_KIND_INACTIVE | VXSI_TILE_KIND_ACTIVE,
    VXSI_ALL_TILE_KINDS = VXSI_PLAIN_TILE_KINDS | VXSI_STORED_TILE_KINDS
};

VXSI_FN uint32_t vxsi_mark_of_tile_kinds(uint32_t kinds)
{
    return kinds & VXSI_TILE_KIND_BACKGROUND ? 0U
           : kinds & VXSI_TILE_KIND_INSIDE   ? (uint32_t)VXSI_MARK_INSIDE
           : kinds & VXSI_TILE_KIND_INACTIVE ? (uint32_t)VXSI_MARK_STORED
           : kinds & VXSI_TILE_KIND_ACTIVE   ? (uint32_t)VXSI_MARK_ACTIVE
                                             : (uint32_t)VXSI_MARK_CHILD;
}

/* One level of an index, and what may become of its slots. */
typedef struct vxsi_pruned_slots {
    vxsi_index index;
    int level;
    bool deactivates;        /* active tiles become inactive */
    const uint8_t *children; /* NULL: they stay */
    const uint8_t *tiles;    /* NULL: they stay */
    const uint64_t *erased;  /* NULL, or a bit for each tile that becomes background */
} vxsi_pruned_slots;

VXSI_FN uint32_t vxsi_tile_kinds_of(const vxsi_pruned_slots *slots, vxsi_ref ref)
{
    if (vxsi_is_leaf(ref)) {
        return slots->children ? slots->children[ref] : 0U;
    }
    if (slots->tiles) {
        return slots->tiles[vxsi_ref_tile(ref)];
    }
    if (vxsi_ref_tile(ref) < VXSI_FIRST_STORED_TILE) {
        return 1U << vxsi_ref_tile(ref);
    }
    return vxsi_is_active_tile(ref) && !slots->deactivates ? VXSI_TILE_KIND_ACTIVE
                                                           : VXSI_TILE_KIND_INACTIVE;
}

/* A word of the index without its erased tiles. Its ranks no longer hold. */
VXSI_FN vxsi_index_word vxsi_surviving_word(const vxsi_pruned_slots *slots, uint64_t number)
{
    vxsi_index_word word = slots->index.words[slots->level][number];
    uint64_t erased = slots->erased ? slots->erased[number] : 0;
    word.stored &= ~erased;
    word.flag &= ~erased;
    return word;
}

/* One channel, as pruning compares it. A child's range is its least and its greatest element. */
typedef struct vxsi_pruned_channel {
    const char *tiles;
    double tolerance; /* above 0 only for floats */
    uint32_t size;    /* of an element */
    uint32_t number, count;
} vxsi_pruned_channel;

VXSI_FN size_t vxsi_range_offset(const vxsi_pruned_channel *channel, uint64_t child)
{
    return (child * channel->count + channel->number) * 2 * channel->size;
}

VXSI_FN bool vxsi_within_tolerance(const vxsi_pruned_channel *channel, const void *a, const void *b)
{
    return vxsi_element_same(a, b, channel->size) ||
           (channel->tolerance > 0 &&
            fabs((double)*(const float *)a - (double)*(const float *)b) <= channel->tolerance);
}

VXSI_FN float vxsi_midpoint(const char *range)
{
    return (float)(((double)((const float *)range)[0] + (double)((const float *)range)[1]) / 2);
}

/* The kinds of tile that could stand for every value between two elements. */
VXSI_FN uint32_t vxsi_tile_kinds_between(const vxsi_pruned_channel *channel, const char *low,
                                         const char *high)
{
    uint32_t kinds = 0;
    for (uint32_t plain = 0; plain < VXSI_FIRST_STORED_TILE; plain++) {
        const char *value = channel->tiles + (size_t)plain * channel->size;
        kinds |= (uint32_t)(vxsi_within_tolerance(channel, low, value) &&
                            vxsi_within_tolerance(channel, high, value))
                 << plain;
    }
    bool uniform = vxsi_element_same(low, high, channel->size);
    if (!uniform && channel->tolerance > 0) {
        double middle = (double)vxsi_midpoint(low);
        uniform = middle - (double)*(const float *)low <= channel->tolerance &&
                  (double)*(const float *)high - middle <= channel->tolerance;
    }
    return kinds | (uniform ? (uint32_t)VXSI_STORED_TILE_KINDS : 0U);
}

/* What a lane has seen: the range of elements of four bytes, or whether others differ. */
typedef struct vxsi_extrema {
    int32_t low, high;
    bool differs;
} vxsi_extrema;

VXSI_FN void vxsi_extrema_add_bits(vxsi_extrema *extrema, uint32_t bits)
{
    int32_t place = (int32_t)vxsi_flip_negative(bits);
    extrema->low = place < extrema->low ? place : extrema->low;
    extrema->high = place > extrema->high ? place : extrema->high;
}

VXSI_FN void vxsi_extrema_add_element(vxsi_extrema *extrema, const char *element, const char *first,
                                      uint32_t size)
{
    if (size == 4) {
        vxsi_extrema_add_bits(extrema, *(const vxsi_word *)element);
    } else {
        extrema->differs |= !vxsi_element_same(element, first, size);
    }
}

/* For a team: writes a child's range, and gives the kinds of tile that fit it to lane 0. */
VXSI_FN uint32_t vxsi_reduce_range(const vxsi_pruned_channel *channel, vxsi_extrema extrema,
                                   const char *first, char *range)
{
    const uint32_t sign = 0x80000000U;
    bool differs = vxsi_team_any(extrema.differs);
    uint32_t low = (uint32_t)vxsi_team_max((uint32_t)extrema.low ^ ~sign) ^ ~sign;
    uint32_t high = (uint32_t)vxsi_team_max((uint32_t)extrema.high ^ sign) ^ sign;
    if (VXSI_LANE != 0 || differs) {
        return 0;
    }
    if (channel->size == 4) {
        ((vxsi_word *)range)[0] = vxsi_flip_negative(low);
        ((vxsi_word *)range)[1] = vxsi_flip_negative(high);
    } else {
        vxsi_element_copy(range, first, channel->size);
        vxsi_element_copy(range + channel->size, first, channel->size);
    }
    return vxsi_tile_kinds_between(channel, range, range + channel->size);
}

typedef struct vxsi_leaf_tile_kinds_args {
    vxsi_pruned_channel channel;
    const vxs_mask *masks;
    const char *leaves;
    char *ranges;
    uint8_t *kinds; /* each channel after the first narrows them */
    uint32_t allowed;
} vxsi_leaf_tile_kinds_args;

VXSI_TEAM_KERNEL(leaf_tile_kinds, const vxsi_leaf_tile_kinds_args *args, uint64_t leaf)
{
    uint32_t size = args->channel.size;
    uint64_t some = 0;
    uint64_t all = UINT64_MAX;
    VXSI_TEAM_FOR (x, 8) {
        some |= args->masks[leaf].words[x];
        all &= args->masks[leaf].words[x];
    }
    uint32_t kinds = args->channel.number ? args->kinds[leaf] : args->allowed;
    kinds &= vxsi_team_any(some) ? (uint32_t)VXSI_TILE_KIND_ACTIVE : (uint32_t)VXSI_ALL_TILE_KINDS;
    kinds &= vxsi_team_any(~all) ? ~(uint32_t)VXSI_TILE_KIND_ACTIVE : (uint32_t)VXSI_ALL_TILE_KINDS;
    if (vxsi_team_any(kinds)) {
        const char *elements = args->leaves + leaf * VXS_LEAF_VOXELS * size;
        vxsi_extrema extrema = {INT32_MAX, INT32_MIN, false};
        if (size == 4) {
            VXSI_GPU_UNROLL
            for (uint32_t i = 0; i < VXS_LEAF_VOXELS / VXSI_LANES; i++) {
                vxsi_extrema_add_bits(&extrema,
                                      ((const vxsi_word *)elements)[i * VXSI_LANES + VXSI_LANE]);
            }
        } else {
            VXSI_TEAM_FOR (i, VXS_LEAF_VOXELS) {
                vxsi_extrema_add_element(&extrema, elements + (size_t)i * size, elements, size);
            }
        }
        kinds &= vxsi_reduce_range(&args->channel, extrema, elements,
                                   args->ranges + vxsi_range_offset(&args->channel, leaf));
    }
    if (VXSI_LANE == 0) {
        args->kinds[leaf] = (uint8_t)kinds;
    }
}

typedef struct vxsi_stored_tile_kinds_args {
    vxsi_pruned_channel channel;
    const vxs_tile *stored;
    uint8_t *kinds;
} vxsi_stored_tile_kinds_args;

VXSI_ITEM_KERNEL(stored_tile_kinds, const vxsi_stored_tile_kinds_args *args, uint64_t tile)
{
    bool active =
        tile >= VXSI_FIRST_STORED_TILE && args->stored[tile - VXSI_FIRST_STORED_TILE].active;
    const char *value = args->channel.tiles + tile * args->channel.size;
    uint32_t kinds = args->channel.number ? args->kinds[tile]
                     : active             ? (uint32_t)VXSI_TILE_KIND_ACTIVE
                              : (uint32_t)(VXSI_PLAIN_TILE_KINDS | VXSI_TILE_KIND_INACTIVE);
    args->kinds[tile] = (uint8_t)(kinds & vxsi_tile_kinds_between(&args->channel, value, value));
}

typedef struct vxsi_node_tile_kinds_args {
    vxsi_pruned_slots slots;
    vxsi_pruned_channel channel;
    const char *child_ranges;
    char *ranges; /* NULL: values are not compared, so only the plain kinds may be allowed */
    uint8_t *kinds;
    uint32_t allowed;
} vxsi_node_tile_kinds_args;

VXSI_FN const char *vxsi_range_end(const vxsi_node_tile_kinds_args *args, vxsi_ref ref,
                                   uint32_t end)
{
    size_t size = args->channel.size;
    return vxsi_is_leaf(ref)
               ? args->child_ranges + vxsi_range_offset(&args->channel, ref) + end * size
               : args->channel.tiles + vxsi_ref_tile(ref) * size;
}

VXSI_TEAM_KERNEL(node_tile_kinds, const vxsi_node_tile_kinds_args *args, uint64_t node)
{
    const vxsi_pruned_slots *slots = &args->slots;
    uint32_t words = 1U << (3 * vxsi_node_bits(slots->level) - 6);
    uint32_t kinds = args->channel.number ? args->kinds[node] : args->allowed;
    vxsi_ref corner = vxsi_index_slot(&slots->index, slots->level, node * words * 64);
    kinds = vxsi_is_leaf(corner) && !vxsi_tile_kinds_of(slots, corner) ? 0 : kinds;
    const char *first = args->ranges ? vxsi_range_end(args, corner, 0) : NULL;
    vxsi_extrema extrema = {INT32_MAX, INT32_MIN, false};
    for (uint32_t i = VXSI_LANE; i < words && kinds; i += VXSI_LANES) {
        uint64_t number = node * words + i;
        vxsi_index_word word = vxsi_surviving_word(slots, number);
        /* One slot of each plain kind stands for the others. */
        uint64_t inside = word.flag & ~word.stored;
        uint64_t background = ~(word.child | word.stored | word.flag);
        uint64_t bits =
            word.child | word.stored | (inside & (0 - inside)) | (background & (0 - background));
        for (; bits && kinds; bits &= bits - 1) {
            uint32_t bit = vxsi_lowest_bit(bits);
            vxsi_ref ref = background >> bit & 1
                               ? VXSI_REF_BACKGROUND
                               : vxsi_index_slot(&slots->index, slots->level, number * 64 + bit);
            kinds &= vxsi_tile_kinds_of(slots, ref);
            for (uint32_t end = 0; end < 2 && kinds && first; end++) {
                vxsi_extrema_add_element(&extrema, vxsi_range_end(args, ref, end), first,
                                         args->channel.size);
            }
        }
    }
    kinds = ~(uint32_t)vxsi_team_or(~kinds);
    if (kinds && first) {
        kinds &= vxsi_reduce_range(&args->channel, extrema, first,
                                   args->ranges + vxsi_range_offset(&args->channel, node));
    }
    if (VXSI_LANE == 0) {
        args->kinds[node] = (uint8_t)kinds;
    }
}

typedef struct vxsi_mark_pruned_args {
    vxsi_marks marks;
    vxsi_pruned_slots slots;
    const vxs_coord *nodes;
} vxsi_mark_pruned_args;

/* An item is a slot of the source's root, or a word below that. */
VXSI_ITEM_KERNEL(mark_pruned, const vxsi_mark_pruned_args *args, uint64_t item)
{
    const vxsi_pruned_slots *slots = &args->slots;
    int level = slots->level;
    if (level == VXSI_LEVEL_ROOT) {
        uint32_t mark = vxsi_mark_of_tile_kinds(
            vxsi_tile_kinds_of(slots, vxsi_index_slot(&slots->index, level, item)));
        if (mark && !(slots->erased && slots->erased[item / 64] >> item % 64 & 1)) {
            vxsi_mark_root(&args->marks, vxsi_key_origin(slots->index.keys[item]), mark);
        }
        return;
    }
    vxsi_index_word word = vxsi_surviving_word(slots, item);
    if (!(word.child | word.stored | word.flag)) {
        return;
    }
    vxs_coord at = vxsi_slot_origin(&slots->index, args->nodes, level, item * 64);
    vxsi_ref node = vxsi_index_descend(&args->marks.index, at, level - 1);
    if (node & VXSI_REF_TILE) {
        return;
    }
    bool drops_inside = vxsi_tile_kinds_of(slots, VXSI_REF_INSIDE) & VXSI_TILE_KIND_BACKGROUND;
    uint64_t kinds[3] = {0, 0, drops_inside ? 0 : word.flag & ~word.stored};
    for (uint64_t bits = word.child | word.stored; bits; bits &= bits - 1) {
        uint32_t bit = vxsi_lowest_bit(bits);
        uint64_t mark = vxsi_mark_of_tile_kinds(
            vxsi_tile_kinds_of(slots, vxsi_index_slot(&slots->index, level, item * 64 + bit)));
        VXSI_UNROLL
        for (int kind = 0; kind < 3; kind++) {
            kinds[kind] |= (mark >> kind & 1) << bit;
        }
    }
    VXSI_UNROLL
    for (uint32_t kind = 0; kind < 3; kind++) {
        args->marks.words[(vxsi_node_slot(level, node, at) >> 6) * VXSI_MARK_KINDS + kind] =
            kinds[kind];
    }
}

typedef struct vxsi_store_merged_args {
    vxsi_pruned_channel channel;
    vxsi_index source;
    const char *ranges[VXSI_LEVELS];
    const vxs_tile *stored;
    char *tiles;
} vxsi_store_merged_args;

/* A tile that was a child takes the middle of its range. */
VXSI_ITEM_KERNEL(store_merged, const vxsi_store_merged_args *args, uint64_t item)
{
    uint32_t size = args->channel.size;
    int level = vxsi_tile_level(args->stored[item].side);
    vxsi_ref child = vxsi_index_descend(&args->source, args->stored[item].origin, level);
    if (child & VXSI_REF_TILE) {
        return;
    }
    const char *range = args->ranges[level] + vxsi_range_offset(&args->channel, child);
    char *value = args->tiles + (VXSI_FIRST_STORED_TILE + item) * size;
    if (vxsi_element_same(range, range + size, size)) {
        vxsi_element_copy(value, range, size);
    } else {
        *(float *)value = vxsi_midpoint(range);
    }
}

#endif
