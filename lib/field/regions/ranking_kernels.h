/* Kernels that size the regions, rank them, and write each one's rank into its voxels. */
#ifndef VXSI_FIELD_REGIONS_RANKING_KERNELS_H
#define VXSI_FIELD_REGIONS_RANKING_KERNELS_H

#include "field/regions/regions_kernels.h"
#include "kernel/team.h"

#include <voxspan/grid.h>

typedef struct vxsi_region_list_args {
    vxsi_members members;
    vxsi_region *list; /* in the order of their least members */
    uint64_t *places;  /* for each region's least member, its place in the list */
    const vxs_coord *nodes;
    int level;
} vxsi_region_list_args;

/* The prefix sum of these flags gives the places. */
VXSI_ITEM_KERNEL(flag_regions, const vxsi_region_list_args *args, uint64_t member)
{
    args->places[member] =
        !args->members.links[member] && vxsi_member_exists(&args->members, (uint32_t)member);
}

/* Neighbours mostly share a region, so an item adds them up before it touches the list. */
VXSI_FN void vxsi_tally_region(const vxsi_region_list_args *args, vxsi_region *tally,
                               uint32_t region, uint64_t voxels, uint64_t place)
{
    if (region != tally->member) {
        if (tally->member) {
            vxsi_region *entry = args->list + args->places[tally->member];
            vxsi_atomic_add(&entry->voxels, tally->voxels);
            vxsi_atomic_max(&entry->inverted_first, tally->inverted_first);
            vxsi_atomic_max(&entry->member, tally->member);
        }
        tally->member = region;
        tally->voxels = 0;
        tally->inverted_first = ~place;
    }
    tally->voxels += voxels;
}

/* An item is a byte of the index: eight slots. */
VXSI_ITEM_KERNEL(size_regions, const vxsi_region_list_args *args, uint64_t item)
{
    uint64_t word = item / 8;
    const vxsi_members *members = &args->members;
    int level = args->level;
    uint64_t tiles = vxsi_member_slots(members, level, word);
    uint64_t leaves = level == VXSI_LEVEL_LOWER ? members->index.words[level][word].child : 0;
    uint64_t slots = (tiles | leaves) & (uint64_t)0xff << item % 8 * 8;
    if (!slots) {
        return;
    }
    vxs_coord at = vxsi_slot_origin(&members->index, args->nodes, level, word * 64);
    uint64_t first = (uint64_t)vxsi_index_root_slot(&members->index, at) << 36 |
                     (uint64_t)vxsi_cube_offset(at, 7, 5) << 21 | vxsi_cube_offset(at, 3, 4) << 9;
    uint32_t shift = 3 * vxsi_slot_shift(level);
    vxsi_region tally = {0, 0, 0};
    for (uint64_t bits = slots; bits; bits &= bits - 1) {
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

typedef struct vxsi_region_keys_args {
    const vxsi_region *list;
    const uint32_t *order; /* NULL: that of the list */
    uint64_t *keys;
    bool by_size; /* or else by the first voxel */
} vxsi_region_keys_args;

VXSI_ITEM_KERNEL(region_keys, const vxsi_region_keys_args *args, uint64_t item)
{
    const vxsi_region *region = args->list + (args->order ? args->order[item] : item);
    args->keys[item] = ~(args->by_size ? region->voxels : region->inverted_first);
}

typedef struct vxsi_rank_regions_args {
    const uint32_t *order;
    int32_t *ranks;
} vxsi_rank_regions_args;

VXSI_ITEM_KERNEL(rank_regions, const vxsi_rank_regions_args *args, uint64_t item)
{
    args->ranks[args->order[item]] = (int32_t)item + 1;
}

typedef struct vxsi_label_members_args {
    vxsi_members members;
    const uint64_t *places;
    const int32_t *ranks;
    const vxs_tile *stored;
    int32_t *labels;
} vxsi_label_members_args;

VXSI_FN int32_t vxsi_member_label(const vxsi_label_members_args *args, uint32_t member)
{
    uint32_t region = member == VXSI_NO_MEMBER ? 0 : vxsi_region_of(&args->members, member);
    return region ? args->ranks[args->places[region]] : 0;
}

VXSI_ITEM_KERNEL(label_parts, const vxsi_label_members_args *args, uint64_t part)
{
    args->labels[part] = vxsi_member_label(args, args->members.first[VXSI_LEVELS] + (uint32_t)part);
}

VXSI_ITEM_KERNEL(label_tiles, const vxsi_label_members_args *args, uint64_t tile)
{
    uint32_t member = VXSI_NO_MEMBER;
    if (tile >= VXSI_FIRST_STORED_TILE) {
        vxs_coord origin = args->stored[tile - VXSI_FIRST_STORED_TILE].origin;
        member = vxsi_find_member(&args->members, origin, vxs_coord_of(0, 0, 0), VXSI_LEVEL_LOWER)
                     .member;
    }
    args->labels[tile] = vxsi_member_label(args, member);
}

typedef struct vxsi_paint_parts_args {
    const uint64_t *first_parts; /* counted over all devices */
    const vxs_mask *parts;
    const int32_t *labels;
    uint64_t leaf_count, part_count; /* on this device */
    int32_t *leaves;
} vxsi_paint_parts_args;

VXSI_TEAM_KERNEL(paint_parts, const vxsi_paint_parts_args *args, uint64_t leaf)
{
    const uint64_t *starts = args->first_parts;
    uint64_t end = leaf + 1 < args->leaf_count ? starts[leaf + 1] - starts[0] : args->part_count;
    int32_t own[16][VXSI_SHARE] = {{0}};
    for (uint64_t part = starts[leaf] - starts[0]; part < end; part++) {
        int32_t label = args->labels[part];
        VXSI_GPU_UNROLL
        for (uint32_t row = 0; row < 16; row++) {
            uint32_t bits = (uint32_t)(args->parts[part].words[row / 2] >> row % 2 * 32);
            if (VXSI_LANES > 1 || bits) {
                VXSI_TEAM_FOR (i, 32) {
                    own[row][VXSI_OWN(i)] |= label & -(int32_t)(bits >> i & 1);
                }
            }
        }
    }
    VXSI_GPU_UNROLL
    for (uint32_t row = 0; row < 16; row++) {
        int32_t *labels = args->leaves + (leaf * 16 + row) * 32;
        VXSI_TEAM_FOR (i, 32) {
            labels[i] = own[row][VXSI_OWN(i)];
        }
    }
}

#endif
