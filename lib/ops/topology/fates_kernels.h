/* Kernels that turn leaves and nodes into tiles, from the leaves up.
 *
 * The fates of a child or a tile are the kinds of tile that could take its place. A node has those
 * that all its slots share, and one that has none stays. */
#ifndef VXSI_OPS_TOPOLOGY_FATES_KERNELS_H
#define VXSI_OPS_TOPOLOGY_FATES_KERNELS_H

#include "grid/marks.h"
#include "kernel/element.h"

enum {
    VXSI_FATE_BACKGROUND = 1,
    VXSI_FATE_INSIDE = 2,
    VXSI_FATE_INACTIVE = 4, /* these two with a value of their own */
    VXSI_FATE_ACTIVE = 8,
    VXSI_PLAIN_FATES = VXSI_FATE_BACKGROUND | VXSI_FATE_INSIDE,
    VXSI_STORED_FATES = VXSI_FATE_INACTIVE | VXSI_FATE_ACTIVE,
    VXSI_ALL_FATES = VXSI_PLAIN_FATES | VXSI_STORED_FATES
};

VXSI_FN uint32_t vxsi_mark_of_fates(uint32_t fates)
{
    return fates & VXSI_FATE_BACKGROUND ? 0U
           : fates & VXSI_FATE_INSIDE   ? (uint32_t)VXSI_MARK_INSIDE
           : fates & VXSI_FATE_INACTIVE ? (uint32_t)VXSI_MARK_STORED
           : fates & VXSI_FATE_ACTIVE   ? (uint32_t)VXSI_MARK_ACTIVE
                                        : (uint32_t)VXSI_MARK_CHILD;
}

/* One level of an index, and what may become of its slots. */
typedef struct vxsi_fated_slots {
    vxsi_index index;
    int level;
    bool deactivates;        /* active tiles become inactive */
    const uint8_t *children; /* NULL: they stay */
    const uint8_t *tiles;    /* NULL: they stay */
    const uint64_t *erased;  /* NULL, or a bit for each tile that becomes background */
} vxsi_fated_slots;

VXSI_FN uint32_t vxsi_fates_of(const vxsi_fated_slots *slots, vxsi_ref ref)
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
    return vxsi_is_active_tile(ref) && !slots->deactivates ? VXSI_FATE_ACTIVE : VXSI_FATE_INACTIVE;
}

/* A word of the index without its erased tiles. Its ranks no longer hold. */
VXSI_FN vxsi_index_word vxsi_surviving_word(const vxsi_fated_slots *slots, uint64_t number)
{
    vxsi_index_word word = slots->index.words[slots->level][number];
    uint64_t erased = slots->erased ? slots->erased[number] : 0;
    word.stored &= ~erased;
    word.flag &= ~erased;
    return word;
}

/* One channel, as pruning compares it. A child's ends are its least and its greatest element. */
typedef struct vxsi_pruned_channel {
    const char *tiles;
    double tolerance; /* above 0 only for floats */
    uint32_t size;    /* of an element */
    uint32_t number, count;
} vxsi_pruned_channel;

VXSI_FN size_t vxsi_ends_offset(const vxsi_pruned_channel *channel, uint64_t child)
{
    return (child * channel->count + channel->number) * 2 * channel->size;
}

VXSI_FN bool vxsi_within_tolerance(const vxsi_pruned_channel *channel, const void *a, const void *b)
{
    return vxsi_element_same(a, b, channel->size) ||
           (channel->tolerance > 0 &&
            fabs((double)*(const float *)a - (double)*(const float *)b) <= channel->tolerance);
}

VXSI_FN float vxsi_halfway(const char *ends)
{
    return (float)(((double)((const float *)ends)[0] + (double)((const float *)ends)[1]) / 2);
}

/* The fates of all that lies between two elements. */
VXSI_FN uint32_t vxsi_fates_between(const vxsi_pruned_channel *channel, const char *low,
                                    const char *high)
{
    uint32_t fates = 0;
    for (uint32_t plain = 0; plain < VXSI_FIRST_STORED_TILE; plain++) {
        const char *value = channel->tiles + (size_t)plain * channel->size;
        fates |= (uint32_t)(vxsi_within_tolerance(channel, low, value) &&
                            vxsi_within_tolerance(channel, high, value))
                 << plain;
    }
    bool uniform = vxsi_element_same(low, high, channel->size);
    if (!uniform && channel->tolerance > 0) {
        double middle = (double)vxsi_halfway(low);
        uniform = middle - (double)*(const float *)low <= channel->tolerance &&
                  (double)*(const float *)high - middle <= channel->tolerance;
    }
    return fates | (uniform ? (uint32_t)VXSI_STORED_FATES : 0U);
}

/* What a lane has seen: the range of elements of four bytes, or whether others differ. */
typedef struct vxsi_seen {
    int32_t low, high;
    bool differs;
} vxsi_seen;

VXSI_FN void vxsi_see_bits(vxsi_seen *seen, uint32_t bits)
{
    int32_t place = (int32_t)vxsi_flip_negative(bits);
    seen->low = place < seen->low ? place : seen->low;
    seen->high = place > seen->high ? place : seen->high;
}

VXSI_FN void vxsi_see_element(vxsi_seen *seen, const char *element, const char *first,
                              uint32_t size)
{
    if (size == 4) {
        vxsi_see_bits(seen, *(const vxsi_word *)element);
    } else {
        seen->differs |= !vxsi_element_same(element, first, size);
    }
}

/* For a team: writes a child's ends, and gives their fates to lane 0. */
VXSI_FN uint32_t vxsi_settle_ends(const vxsi_pruned_channel *channel, vxsi_seen seen,
                                  const char *first, char *ends)
{
    const uint32_t sign = 0x80000000U;
    bool differs = vxsi_team_any(seen.differs);
    uint32_t low = (uint32_t)vxsi_team_max((uint32_t)seen.low ^ ~sign) ^ ~sign;
    uint32_t high = (uint32_t)vxsi_team_max((uint32_t)seen.high ^ sign) ^ sign;
    if (VXSI_LANE != 0 || differs) {
        return 0;
    }
    if (channel->size == 4) {
        ((vxsi_word *)ends)[0] = vxsi_flip_negative(low);
        ((vxsi_word *)ends)[1] = vxsi_flip_negative(high);
    } else {
        vxsi_element_copy(ends, first, channel->size);
        vxsi_element_copy(ends + channel->size, first, channel->size);
    }
    return vxsi_fates_between(channel, ends, ends + channel->size);
}

typedef struct vxsi_leaf_fates_args {
    vxsi_pruned_channel channel;
    const vxs_mask *masks;
    const char *leaves;
    char *ends;
    uint8_t *fates; /* each channel after the first narrows them */
    uint32_t allowed;
} vxsi_leaf_fates_args;

VXSI_TEAM_KERNEL(leaf_fates, const vxsi_leaf_fates_args *args, uint64_t leaf)
{
    uint32_t size = args->channel.size;
    uint64_t some = 0;
    uint64_t all = UINT64_MAX;
    VXSI_TEAM_FOR (x, 8) {
        some |= args->masks[leaf].words[x];
        all &= args->masks[leaf].words[x];
    }
    uint32_t fates = args->channel.number ? args->fates[leaf] : args->allowed;
    fates &= vxsi_team_any(some) ? (uint32_t)VXSI_FATE_ACTIVE : (uint32_t)VXSI_ALL_FATES;
    fates &= vxsi_team_any(~all) ? ~(uint32_t)VXSI_FATE_ACTIVE : (uint32_t)VXSI_ALL_FATES;
    if (vxsi_team_any(fates)) {
        const char *elements = args->leaves + leaf * VXS_LEAF_VOXELS * size;
        vxsi_seen seen = {INT32_MAX, INT32_MIN, false};
        if (size == 4) {
            VXSI_GPU_UNROLL
            for (uint32_t i = 0; i < VXS_LEAF_VOXELS / VXSI_LANES; i++) {
                vxsi_see_bits(&seen, ((const vxsi_word *)elements)[i * VXSI_LANES + VXSI_LANE]);
            }
        } else {
            VXSI_TEAM_FOR (i, VXS_LEAF_VOXELS) {
                vxsi_see_element(&seen, elements + (size_t)i * size, elements, size);
            }
        }
        fates &= vxsi_settle_ends(&args->channel, seen, elements,
                                  args->ends + vxsi_ends_offset(&args->channel, leaf));
    }
    if (VXSI_LANE == 0) {
        args->fates[leaf] = (uint8_t)fates;
    }
}

typedef struct vxsi_tile_fates_args {
    vxsi_pruned_channel channel;
    const vxs_tile *stored;
    uint8_t *fates;
} vxsi_tile_fates_args;

VXSI_ITEM_KERNEL(tile_fates, const vxsi_tile_fates_args *args, uint64_t tile)
{
    bool active =
        tile >= VXSI_FIRST_STORED_TILE && args->stored[tile - VXSI_FIRST_STORED_TILE].active;
    const char *value = args->channel.tiles + tile * args->channel.size;
    uint32_t fates = args->channel.number ? args->fates[tile]
                     : active             ? (uint32_t)VXSI_FATE_ACTIVE
                                          : (uint32_t)(VXSI_PLAIN_FATES | VXSI_FATE_INACTIVE);
    args->fates[tile] = (uint8_t)(fates & vxsi_fates_between(&args->channel, value, value));
}

typedef struct vxsi_node_fates_args {
    vxsi_fated_slots slots;
    vxsi_pruned_channel channel;
    const char *child_ends;
    char *ends; /* NULL: values are not compared, so only the plain fates may be allowed */
    uint8_t *fates;
    uint32_t allowed;
} vxsi_node_fates_args;

VXSI_FN const char *vxsi_end_of(const vxsi_node_fates_args *args, vxsi_ref ref, uint32_t end)
{
    size_t size = args->channel.size;
    return vxsi_is_leaf(ref) ? args->child_ends + vxsi_ends_offset(&args->channel, ref) + end * size
                             : args->channel.tiles + vxsi_ref_tile(ref) * size;
}

VXSI_TEAM_KERNEL(node_fates, const vxsi_node_fates_args *args, uint64_t node)
{
    const vxsi_fated_slots *slots = &args->slots;
    uint32_t words = 1U << (3 * vxsi_node_bits(slots->level) - 6);
    uint32_t fates = args->channel.number ? args->fates[node] : args->allowed;
    vxsi_ref corner = vxsi_index_slot(&slots->index, slots->level, node * words * 64);
    fates = vxsi_is_leaf(corner) && !vxsi_fates_of(slots, corner) ? 0 : fates;
    const char *first = args->ends ? vxsi_end_of(args, corner, 0) : NULL;
    vxsi_seen seen = {INT32_MAX, INT32_MIN, false};
    for (uint32_t i = VXSI_LANE; i < words && fates; i += VXSI_LANES) {
        uint64_t number = node * words + i;
        vxsi_index_word word = vxsi_surviving_word(slots, number);
        /* One slot of each plain kind stands for the others. */
        uint64_t inside = word.flag & ~word.stored;
        uint64_t background = ~(word.child | word.stored | word.flag);
        uint64_t bits =
            word.child | word.stored | (inside & (0 - inside)) | (background & (0 - background));
        for (; bits && fates; bits &= bits - 1) {
            uint32_t bit = vxsi_lowest_bit(bits);
            vxsi_ref ref = background >> bit & 1
                               ? VXSI_REF_BACKGROUND
                               : vxsi_index_slot(&slots->index, slots->level, number * 64 + bit);
            fates &= vxsi_fates_of(slots, ref);
            for (uint32_t end = 0; end < 2 && fates && first; end++) {
                vxsi_see_element(&seen, vxsi_end_of(args, ref, end), first, args->channel.size);
            }
        }
    }
    fates = ~(uint32_t)vxsi_team_or(~fates);
    if (fates && first) {
        fates &= vxsi_settle_ends(&args->channel, seen, first,
                                  args->ends + vxsi_ends_offset(&args->channel, node));
    }
    if (VXSI_LANE == 0) {
        args->fates[node] = (uint8_t)fates;
    }
}

typedef struct vxsi_mark_fates_args {
    vxsi_marks marks;
    vxsi_fated_slots slots;
    const vxs_coord *nodes;
} vxsi_mark_fates_args;

/* An item is a slot of the source's root, or a word below that. */
VXSI_ITEM_KERNEL(mark_fates, const vxsi_mark_fates_args *args, uint64_t item)
{
    const vxsi_fated_slots *slots = &args->slots;
    int level = slots->level;
    if (level == VXSI_LEVEL_ROOT) {
        uint32_t mark =
            vxsi_mark_of_fates(vxsi_fates_of(slots, vxsi_index_slot(&slots->index, level, item)));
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
    bool drops_inside = vxsi_fates_of(slots, VXSI_REF_INSIDE) & VXSI_FATE_BACKGROUND;
    uint64_t kinds[3] = {0, 0, drops_inside ? 0 : word.flag & ~word.stored};
    for (uint64_t bits = word.child | word.stored; bits; bits &= bits - 1) {
        uint32_t bit = vxsi_lowest_bit(bits);
        uint64_t mark = vxsi_mark_of_fates(
            vxsi_fates_of(slots, vxsi_index_slot(&slots->index, level, item * 64 + bit)));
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
    const char *ends[VXSI_LEVELS];
    const vxs_tile *stored;
    char *tiles;
} vxsi_store_merged_args;

/* A tile that was a child takes the middle of its ends. */
VXSI_ITEM_KERNEL(store_merged, const vxsi_store_merged_args *args, uint64_t item)
{
    uint32_t size = args->channel.size;
    int level = vxsi_tile_level(args->stored[item].side);
    vxsi_ref child = vxsi_index_descend(&args->source, args->stored[item].origin, level);
    if (child & VXSI_REF_TILE) {
        return;
    }
    const char *ends = args->ends[level] + vxsi_ends_offset(&args->channel, child);
    char *value = args->tiles + (VXSI_FIRST_STORED_TILE + item) * size;
    if (vxsi_element_same(ends, ends + size, size)) {
        vxsi_element_copy(value, ends, size);
    } else {
        *(float *)value = vxsi_halfway(ends);
    }
}

#endif
