/* Numbering the pieces of a grid that are joined into regions.
 *
 * The sets that are joined have these members, in this order: 0, for all that is unbounded; for
 * each root key, the gap of absent root slots between it and the next along z; each level's slots,
 * of which the first stands for a run of tiles along z; and the leaves' connected parts. */
#ifndef VXSI_FIELD_REGIONS_MEMBERS_H
#define VXSI_FIELD_REGIONS_MEMBERS_H

#include "kernel/cells.h"

typedef enum vxsi_tile_set {
    VXSI_NO_TILES,
    VXSI_BACKGROUND_TILES, /* and all the space that the index leaves out; by faces only */
    VXSI_INSIDE_TILES,
    VXSI_ACTIVE_TILES
} vxsi_tile_set;

#define VXSI_NO_MEMBER UINT32_MAX

enum { VXSI_FIRST_GAP = 1, VXSI_KEY_Z_BITS = 20 };

typedef struct vxsi_members {
    vxsi_index index;
    vxsi_tile_set tiles;
    int axes;                        /* along how many a step to a neighbour may move */
    uint32_t first[VXSI_LEVELS + 1]; /* of each level's slots, and of the parts */
    const uint64_t *first_parts;     /* for each leaf, and one more */
    const vxs_mask *parts;
    uint32_t *links;
} vxsi_members;

/* The slots of a word that hold tiles of the set. */
VXSI_FN uint64_t vxsi_member_slots(const vxsi_members *members, int level, uint64_t number)
{
    const vxsi_index_word *word = &members->index.words[level][number];
    switch (members->tiles) {
    case VXSI_BACKGROUND_TILES:
        return ~(word->child | word->stored | word->flag);
    case VXSI_INSIDE_TILES:
        return word->flag & ~word->stored;
    case VXSI_ACTIVE_TILES:
        return word->flag & word->stored;
    default:
        return 0;
    }
}

VXSI_FN uint32_t vxsi_slot_member(const vxsi_members *members, int level, uint64_t slot)
{
    uint64_t others = ~vxsi_member_slots(members, level, slot >> 6);
    uint32_t bit = (uint32_t)slot & 63;
    if (others >> bit & 1) {
        return VXSI_NO_MEMBER;
    }
    uint32_t row = level == VXSI_LEVEL_ROOT ? bit : bit & (0 - (1U << vxsi_node_bits(level)));
    others &= ((uint64_t)1 << bit) - ((uint64_t)1 << row);
    return members->first[level] + (uint32_t)slot - bit +
           (others ? vxsi_highest_bit(others) + 1 : row);
}

/* How many absent root slots lie between a key and the next one in its column. */
VXSI_FN uint32_t vxsi_gap_length(const vxsi_members *members, uint32_t slot)
{
    const uint64_t *keys = members->index.keys;
    bool closed = members->tiles == VXSI_BACKGROUND_TILES && slot + 1 < members->index.key_count &&
                  !((keys[slot] ^ keys[slot + 1]) >> VXSI_KEY_Z_BITS);
    return closed ? (uint32_t)(keys[slot + 1] - keys[slot] - 1) : 0;
}

VXSI_FN uint32_t vxsi_keys_before(const vxsi_index *index, uint64_t key)
{
    uint32_t low = 0;
    for (uint32_t high = index->key_count; low < high;) {
        uint32_t middle = (low + high) / 2;
        bool before = index->keys[middle] < key;
        low = before ? middle + 1 : low;
        high = before ? high : middle;
    }
    return low;
}

/* What lies somewhere: a tile's member, or else a child of the level that was asked for. */
typedef struct vxsi_found {
    uint32_t member;
    vxsi_ref ref;
} vxsi_found;

VXSI_FN vxsi_found vxsi_find_member(const vxsi_members *members, vxs_coord at, vxs_coord step,
                                    int level)
{
    const vxsi_index *index = &members->index;
    vxsi_found found = {members->tiles == VXSI_BACKGROUND_TILES ? 0 : VXSI_NO_MEMBER,
                        VXSI_REF_BACKGROUND};
    if (!vxsi_coord_move(&at, step, 1 << vxsi_slot_shift(level))) {
        return found;
    }
    uint64_t key = vxsi_root_key(at);
    uint32_t root = vxsi_keys_before(index, key);
    if (root == index->key_count || index->keys[root] != key) {
        bool in_gap = root && vxsi_gap_length(members, root - 1);
        found.member = in_gap ? VXSI_FIRST_GAP + root - 1 : found.member;
        return found;
    }
    uint64_t slot = root;
    for (int reached = VXSI_LEVEL_ROOT;; reached++) {
        found.ref = vxsi_index_slot(index, reached, slot);
        if (found.ref & VXSI_REF_TILE || reached == level) {
            found.member = vxsi_slot_member(members, reached, slot);
            return found;
        }
        slot = vxsi_node_slot(reached + 1, found.ref, at);
    }
}

typedef struct vxsi_region {
    uint64_t voxels;
    uint64_t
        inverted_first; /* ~ its first voxel's place in tree order, so that a maximum finds it */
    uint64_t member;    /* its least */
} vxsi_region;

#endif
