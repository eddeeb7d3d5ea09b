/* Kernels that find the connected regions of a set of voxels and tiles.
 *
 * The sets that are joined have these members, in this order: 0, for all that is unbounded; for
 * each root key, the gap of absent root slots between it and the next along z; each level's slots,
 * of which the first stands for a run of tiles along z; and the leaves' connected parts. */
#ifndef VXSI_KERNEL_SOLIDS_REGIONS_H
#define VXSI_KERNEL_SOLIDS_REGIONS_H

#include "kernel/grow.h"
#include "kernel/repair.h"
#include "kernel/totals.h"
#include "kernel/union_find.h"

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

/* 8 by 8 states with their neighbours along z, and along y. */
VXSI_FN uint64_t vxsi_with_columns(uint64_t states)
{
    return states | (states << 1 & vxsi_each_byte(0xfe)) | (states >> 1 & vxsi_each_byte(0x7f));
}

VXSI_FN uint64_t vxsi_with_rows(uint64_t states)
{
    return states | states << 8 | states >> 8;
}

/* The same by steps that move along at most that many axes. */
VXSI_FN uint64_t vxsi_with_neighbours(uint64_t states, int axes)
{
    return axes == 0   ? states
           : axes == 1 ? vxsi_with_rows(states) | vxsi_with_columns(states)
                       : vxsi_with_rows(vxsi_with_columns(states));
}

/* Moves the part that holds the lowest voxel out of the rest. False if there is none. */
VXSI_FN bool vxsi_take_part(vxs_mask *rest, vxs_mask *part, int axes)
{
    uint64_t found = 0;
    VXSI_UNROLL
    for (int x = 0; x < 8; x++) {
        part->words[x] = found ? 0 : rest->words[x] & (0 - rest->words[x]);
        found |= part->words[x];
    }
    for (uint64_t added = found; added;) {
        added = 0;
        VXSI_UNROLL
        for (int x = 0; x < 8; x++) {
            uint64_t own = part->words[x];
            uint64_t beside = part->words[x > 0 ? x - 1 : x] | part->words[x < 7 ? x + 1 : x];
            uint64_t near =
                vxsi_with_neighbours(own, axes) | vxsi_with_neighbours(beside, axes - 1);
            part->words[x] = own | (near & rest->words[x]);
            added |= part->words[x] ^ own;
        }
    }
    VXSI_UNROLL
    for (int x = 0; x < 8; x++) {
        rest->words[x] ^= part->words[x];
    }
    return found != 0;
}

typedef struct vxsi_split_leaves_args {
    const vxs_mask *masks;
    uint64_t *first_parts;
    vxs_mask *parts; /* NULL: count them into first_parts instead */
    int axes;
} vxsi_split_leaves_args;

VXSI_FN void vxsi_split_leaves_kernel(const vxsi_split_leaves_args *args, uint64_t leaf)
{
    vxs_mask rest = args->masks[leaf];
    vxs_mask part;
    uint64_t count = 0;
    for (; vxsi_take_part(&rest, &part, args->axes); count++) {
        if (args->parts) {
            args->parts[args->first_parts[leaf] + count] = part;
        }
    }
    if (!args->parts) {
        args->first_parts[leaf] = count;
    }
}

/* The voxels on a face, in an order that opposite faces share. */
VXSI_FN uint64_t vxsi_face_states(const vxs_mask *mask, int face)
{
    uint32_t depth = face % 2 ? 7 : 0;
    if (face / 2 == 0) {
        return mask->words[depth];
    }
    uint64_t states = 0;
    VXSI_UNROLL
    for (uint32_t x = 0; x < 8; x++) {
        states |= face / 2 == 1 ? (mask->words[x] >> 8 * depth & 0xff) << 8 * x
                                : (mask->words[x] >> depth & vxsi_each_byte(1)) << x;
    }
    return states;
}

/* The face across which a step leaves a cell: that of the first axis along which it moves. */
VXSI_FN int vxsi_face_of_step(vxs_coord step)
{
    int axis = step.x ? 0 : step.y ? 1 : 2;
    return 2 * axis + (vxsi_coord_along(step, axis) > 0);
}

VXSI_FN int vxsi_step_axes(vxs_coord step)
{
    return step.x * step.x + step.y * step.y + step.z * step.z;
}

/* The voxels that a part touches in the cell a step away, as states on that cell's facing face. */
VXSI_FN uint64_t vxsi_touched_states(const vxs_mask *part, vxs_coord step, int axes)
{
    int face = vxsi_face_of_step(step);
    uint64_t states = vxsi_face_states(part, face);
    int32_t row = face / 2 == 0 ? step.y : 0;
    int32_t column = face / 2 == 2 ? 0 : step.z;
    states = row > 0 ? states >> 56 : row < 0 ? states << 56 : states;
    states = column > 0   ? states >> 7 & vxsi_each_byte(1)
             : column < 0 ? states << 7 & vxsi_each_byte(0x80)
                          : states;
    int spare = axes - vxsi_step_axes(step);
    if (spare && (row || column)) {
        return row ? vxsi_with_columns(states) : vxsi_with_rows(states);
    }
    return vxsi_with_neighbours(states, spare);
}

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

VXSI_FN void vxsi_join_members(const vxsi_members *members, uint32_t own, uint32_t other)
{
    if (other != VXSI_NO_MEMBER) {
        vxsi_join_sets(members->links, own, other);
    }
}

typedef struct vxsi_join_parts_args {
    vxsi_members members;
    const vxs_coord *origins;
} vxsi_join_parts_args;

VXSI_FN void vxsi_join_parts_kernel(const vxsi_join_parts_args *args, uint64_t leaf)
{
    const vxsi_members *members = &args->members;
    const uint64_t *starts = members->first_parts;
    uint32_t first = members->first[VXSI_LEVELS];
    /* Of two leaves, the earlier finds the later. */
    int i = members->tiles == VXSI_NO_TILES ? VXSI_CENTRE + 1 : 0;
    for (; i < VXSI_NEIGHBOURS && starts[leaf] < starts[leaf + 1]; i++) {
        vxs_coord step = vxsi_neighbour_step(i);
        if (i == VXSI_CENTRE || vxsi_step_axes(step) > members->axes) {
            continue;
        }
        int face = vxsi_face_of_step(step);
        vxsi_found next = vxsi_find_member(members, args->origins[leaf], step, VXSI_LEVEL_LOWER);
        uint64_t begin = vxsi_is_leaf(next.ref) && face % 2 ? starts[next.ref] : 0;
        uint64_t end = vxsi_is_leaf(next.ref) && face % 2 ? starts[next.ref + 1] : 0;
        for (uint64_t part = starts[leaf]; part < starts[leaf + 1]; part++) {
            uint64_t states = vxsi_touched_states(members->parts + part, step, members->axes);
            vxsi_join_members(members, first + (uint32_t)part,
                              states ? next.member : VXSI_NO_MEMBER);
            for (uint64_t other = begin; other < end && states; other++) {
                if (states & vxsi_face_states(members->parts + other, face - 1)) {
                    vxsi_join_members(members, first + (uint32_t)part, first + (uint32_t)other);
                }
            }
        }
    }
}

typedef struct vxsi_join_tiles_args {
    vxsi_members members;
    const vxs_coord *nodes;
    int level;
} vxsi_join_tiles_args;

/* A tile joins those at least as large. Smaller ones, and leaves, are left to find it. */
VXSI_FN void vxsi_join_tiles_kernel(const vxsi_join_tiles_args *args, uint64_t slot)
{
    const vxsi_members *members = &args->members;
    int level = args->level;
    uint32_t own = vxsi_slot_member(members, level, slot);
    uint32_t bits = level == VXSI_LEVEL_ROOT ? 0 : vxsi_node_bits(level);
    uint32_t last = (1U << bits) - 1;
    for (int face = 0; face < 6 && own != VXSI_NO_MEMBER; face++) {
        uint32_t shift = (uint32_t)(2 - face / 2) * bits;
        if ((slot >> shift & last) == (face % 2 ? last : 0)) {
            vxs_coord origin = vxsi_slot_origin(&members->index, args->nodes, level, slot);
            vxsi_join_members(
                members, own,
                vxsi_find_member(members, origin, vxsi_face_step(face), level).member);
        } else if (face % 2 && shift) {
            /* Two runs need joining only where one of them begins. */
            uint32_t other = vxsi_slot_member(members, level, slot + ((uint64_t)1 << shift));
            uint32_t here = members->first[level] + (uint32_t)slot;
            if (own == here || other == here + (1U << shift)) {
                vxsi_join_members(members, own, other);
            }
        }
    }
    for (int i = 0; i < VXSI_NEIGHBOURS && members->axes > 1 && own != VXSI_NO_MEMBER; i++) {
        vxs_coord step = vxsi_neighbour_step(i);
        if (vxsi_step_axes(step) > 1 && vxsi_step_axes(step) <= members->axes) {
            vxs_coord origin = vxsi_slot_origin(&members->index, args->nodes, level, slot);
            vxsi_join_members(members, own, vxsi_find_member(members, origin, step, level).member);
        }
    }
}

typedef struct vxsi_join_gaps_args {
    vxsi_members members;
} vxsi_join_gaps_args;

/* Walks up each side of a gap, a key or another gap at a time. Once it is known to be unbounded,
 * its other neighbours are left to find it. */
VXSI_FN void vxsi_join_gaps_kernel(const vxsi_join_gaps_args *args, uint64_t slot)
{
    const vxsi_members *members = &args->members;
    const uint64_t *keys = members->index.keys;
    uint32_t length = vxsi_gap_length(members, (uint32_t)slot);
    for (int face = 0; face < 4; face++) {
        for (uint32_t up = 1; up <= length; up++) {
            vxsi_found next = vxsi_find_member(members, vxsi_key_origin(keys[slot] + up),
                                               vxsi_face_step(face), VXSI_LEVEL_ROOT);
            vxsi_join_members(members, VXSI_FIRST_GAP + (uint32_t)slot, next.member);
            if (next.member == 0) {
                return;
            }
            if (next.member < members->first[VXSI_LEVEL_ROOT]) {
                uint64_t end = keys[next.member - VXSI_FIRST_GAP + 1];
                up = (uint32_t)((end - 1 - keys[slot]) & ((1U << VXSI_KEY_Z_BITS) - 1));
            }
        }
    }
}

/* The least member of a member's region, once the links are flat. */
VXSI_FN uint32_t vxsi_region_of(const vxsi_members *members, uint32_t member)
{
    return members->links[member] ? ~members->links[member] : member;
}

VXSI_FN bool vxsi_member_exists(const vxsi_members *members, uint32_t member)
{
    if (member < members->first[VXSI_LEVEL_ROOT]) {
        return member && vxsi_gap_length(members, member - VXSI_FIRST_GAP);
    }
    int level = (member >= members->first[1]) + (member >= members->first[2]);
    return member >= members->first[VXSI_LEVELS] ||
           vxsi_slot_member(members, level, member - members->first[level]) == member;
}

typedef struct vxsi_flatten_regions_args {
    vxsi_totals totals; /* the regions other than 0 */
    vxsi_members members;
    const uint64_t *touched; /* if not NULL, a bit for each region */
    bool keep_touched;       /* the other kind become part of region 0 */
} vxsi_flatten_regions_args;

VXSI_FN void vxsi_flatten_regions_kernel(const vxsi_flatten_regions_args *args, uint64_t item)
{
    uint32_t member = (uint32_t)item;
    if (vxsi_member_exists(&args->members, member)) {
        uint32_t root = vxsi_find_set(args->members.links, member);
        if (args->touched &&
            (bool)(args->touched[root / 64] >> root % 64 & 1) != args->keep_touched) {
            root = 0;
        }
        vxsi_atomic_max32(args->members.links + member, root == member ? 0 : ~root);
        vxsi_total_add(&args->totals, item, 0, root == member);
    }
}

typedef struct vxsi_touch_regions_args {
    vxsi_members members;
    const vxs_mask *seeds;
    uint64_t *touched;
} vxsi_touch_regions_args;

VXSI_FN void vxsi_touch_regions_kernel(const vxsi_touch_regions_args *args, uint64_t leaf)
{
    const vxsi_members *members = &args->members;
    for (uint64_t part = members->first_parts[leaf]; part < members->first_parts[leaf + 1];
         part++) {
        uint64_t shared = 0;
        VXSI_UNROLL
        for (int x = 0; x < 8; x++) {
            shared |= members->parts[part].words[x] & args->seeds[leaf].words[x];
        }
        uint32_t root = vxsi_region_of(members, members->first[VXSI_LEVELS] + (uint32_t)part);
        vxsi_set_bits(args->touched + root / 64, (uint64_t)(shared != 0) << root % 64);
    }
}

typedef struct vxsi_region_voxels_args {
    vxsi_members members;
    uint64_t *words;
} vxsi_region_voxels_args;

/* An item is one x of a leaf. */
VXSI_FN void vxsi_region_voxels_kernel(const vxsi_region_voxels_args *args, uint64_t item)
{
    const vxsi_members *members = &args->members;
    const uint64_t *starts = members->first_parts + item / 8;
    uint64_t states = 0;
    for (uint64_t part = starts[0]; part < starts[1]; part++) {
        if (vxsi_region_of(members, members->first[VXSI_LEVELS] + (uint32_t)part)) {
            states |= members->parts[part].words[item % 8];
        }
    }
    args->words[item] = states;
}

typedef struct vxsi_mark_region_tiles_args {
    vxsi_marks marks;
    vxsi_members members;
    const vxs_coord *nodes;
    uint32_t mark;
} vxsi_mark_region_tiles_args;

VXSI_FN void vxsi_mark_region_tiles_kernel(const vxsi_mark_region_tiles_args *args, uint64_t slot)
{
    const vxsi_members *members = &args->members;
    int level = args->marks.level;
    uint32_t member = vxsi_slot_member(members, level, slot);
    if (member != VXSI_NO_MEMBER && vxsi_region_of(members, member)) {
        vxsi_mark(&args->marks, vxsi_slot_origin(&members->index, args->nodes, level, slot),
                  args->mark);
    }
    if (level == VXSI_LEVEL_ROOT && vxsi_region_of(members, VXSI_FIRST_GAP + (uint32_t)slot)) {
        for (uint32_t up = vxsi_gap_length(members, (uint32_t)slot); up; up--) {
            vxsi_mark_root(&args->marks, vxsi_key_origin(members->index.keys[slot] + up),
                           args->mark);
        }
    }
}

#endif
