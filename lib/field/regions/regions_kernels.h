/* Kernels that join members into regions by union-find, and then select, count and list them. */
#ifndef VXSI_FIELD_REGIONS_REGIONS_KERNELS_H
#define VXSI_FIELD_REGIONS_REGIONS_KERNELS_H

#include "field/regions/members.h"
#include "field/regions/parts_kernels.h"
#include "kernel/totals.h"
#include "kernel/union_find.h"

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

/* The parts of a leaf that reach one of its faces. No two are side by side, so at most 32 do. */
typedef struct vxsi_face_parts {
    uint64_t states[32];
    uint32_t members[32];
} vxsi_face_parts;

VXSI_FN uint32_t vxsi_list_face_parts(const vxsi_members *members, vxsi_ref leaf, int face,
                                      vxsi_face_parts *found)
{
    uint32_t count = 0;
    for (uint64_t part = members->first_parts[leaf]; part < members->first_parts[leaf + 1];
         part++) {
        uint64_t states = vxsi_face_states(members->parts + part, face);
        if (states) {
            found->states[count] = states;
            found->members[count++] = members->first[VXSI_LEVELS] + (uint32_t)part;
        }
    }
    return count;
}

VXSI_ITEM_KERNEL(join_parts, const vxsi_join_parts_args *args, uint64_t leaf)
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
        vxsi_face_parts facing;
        uint32_t count = vxsi_is_leaf(next.ref) && face % 2
                             ? vxsi_list_face_parts(members, next.ref, face - 1, &facing)
                             : 0;
        for (uint64_t part = starts[leaf]; part < starts[leaf + 1]; part++) {
            uint64_t states = vxsi_touched_states(members->parts + part, step, members->axes);
            vxsi_join_members(members, first + (uint32_t)part,
                              states ? next.member : VXSI_NO_MEMBER);
            for (uint32_t other = 0; other < count && states; other++) {
                if (states & facing.states[other]) {
                    vxsi_join_members(members, first + (uint32_t)part, facing.members[other]);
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
VXSI_ITEM_KERNEL(join_tiles, const vxsi_join_tiles_args *args, uint64_t slot)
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
VXSI_ITEM_KERNEL(join_gaps, const vxsi_join_gaps_args *args, uint64_t slot)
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

VXSI_ITEM_KERNEL(flatten_regions, const vxsi_flatten_regions_args *args, uint64_t item)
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

VXSI_ITEM_KERNEL(touch_regions, const vxsi_touch_regions_args *args, uint64_t leaf)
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
VXSI_ITEM_KERNEL(region_voxels, const vxsi_region_voxels_args *args, uint64_t item)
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

VXSI_ITEM_KERNEL(mark_region_tiles, const vxsi_mark_region_tiles_args *args, uint64_t slot)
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

typedef struct vxsi_region_tiles_args {
    vxsi_members members;
    uint64_t *words;
    int level;
} vxsi_region_tiles_args;

VXSI_ITEM_KERNEL(region_tiles, const vxsi_region_tiles_args *args, uint64_t word)
{
    const vxsi_members *members = &args->members;
    uint64_t found = 0;
    for (uint64_t bits = vxsi_member_slots(members, args->level, word); bits; bits &= bits - 1) {
        uint32_t bit = vxsi_lowest_bit(bits);
        uint32_t member = vxsi_slot_member(members, args->level, word * 64 + bit);
        found |= (uint64_t)(vxsi_region_of(members, member) != 0) << bit;
    }
    args->words[word] = found;
}

#endif
