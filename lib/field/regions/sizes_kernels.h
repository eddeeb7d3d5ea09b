/* Kernels that list labelled regions, with their sizes. */
#ifndef VXSI_FIELD_REGIONS_SIZES_KERNELS_H
#define VXSI_FIELD_REGIONS_SIZES_KERNELS_H

#include "field/regions/regions_kernels.h"

typedef struct vxsi_region_list_args {
    vxsi_members members;
    vxsi_region *list; /* in no particular order */
    uint64_t *end;
    uint32_t *places; /* for each region's least member, its place in the list */
    const vxs_coord *nodes;
    int level;
} vxsi_region_list_args;

VXSI_ITEM_KERNEL(number_regions, const vxsi_region_list_args *args, uint64_t member)
{
    if (!args->members.links[member] && vxsi_member_exists(&args->members, (uint32_t)member)) {
        uint64_t place = vxsi_atomic_increment(args->end);
        args->places[member] = (uint32_t)place;
        args->list[place].member = member;
    }
}

/* Neighbours mostly share a region, so an item adds them up before it touches the list. */
VXSI_FN void vxsi_tally_region(const vxsi_region_list_args *args, vxsi_region *tally,
                               uint32_t region, uint64_t voxels, uint64_t place)
{
    if (region != tally->member) {
        if (tally->member) {
            vxsi_region *entry = args->list + args->places[tally->member];
            vxsi_atomic_add(&entry->voxels, tally->voxels);
            vxsi_atomic_max(&entry->earliness, tally->earliness);
        }
        tally->member = region;
        tally->voxels = 0;
        tally->earliness = ~place;
    }
    tally->voxels += voxels;
}

/* An item is a word of the index. */
VXSI_ITEM_KERNEL(size_regions, const vxsi_region_list_args *args, uint64_t word)
{
    const vxsi_members *members = &args->members;
    int level = args->level;
    uint64_t tiles = vxsi_member_slots(members, level, word);
    uint64_t leaves = level == VXSI_LEVEL_LOWER ? members->index.words[level][word].child : 0;
    if (!(tiles | leaves)) {
        return;
    }
    vxs_coord at = vxsi_slot_origin(&members->index, args->nodes, level, word * 64);
    uint64_t first = (uint64_t)vxsi_index_root_slot(&members->index, at) << 36 |
                     (uint64_t)vxsi_cube_offset(at, 7, 5) << 21 | vxsi_cube_offset(at, 3, 4) << 9;
    uint32_t shift = 3 * vxsi_slot_shift(level);
    vxsi_region tally = {0, 0, 0};
    for (uint64_t bits = tiles | leaves; bits; bits &= bits - 1) {
        uint64_t bit = vxsi_lowest_bit(bits);
        uint64_t place = first + (bit << shift);
        if (tiles >> bit & 1) {
            uint32_t member = vxsi_slot_member(members, level, word * 64 + bit);
            vxsi_tally_region(args, &tally, vxsi_region_of(members, member), (uint64_t)1 << shift,
                              place);
            continue;
        }
        const uint64_t *starts =
            members->first_parts + vxsi_index_slot(&members->index, level, word * 64 + bit);
        for (uint64_t part = starts[0]; part < starts[1]; part++) {
            uint64_t voxels = 0;
            VXSI_UNROLL
            for (int x = 0; x < 8; x++) {
                voxels += vxsi_popcount(members->parts[part].words[x]);
            }
            /* A leaf's parts are in the order of their first voxels. */
            vxsi_tally_region(args, &tally,
                              vxsi_region_of(members, members->first[VXSI_LEVELS] + (uint32_t)part),
                              voxels, place + part - starts[0]);
        }
    }
    vxsi_tally_region(args, &tally, 0, 0, 0);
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
