/* The topology builder's own kernels: from marks to an index, and from that to leaves. */
#ifndef VXSI_GRID_BUILDER_KERNELS_H
#define VXSI_GRID_BUILDER_KERNELS_H

#include "grid/marks.h"
#include "kernel/team.h"

#include <voxspan/grid.h>

/* Words are counted and ranked in groups of one lower node. */
enum { VXSI_GROUP_WORDS = 64 };

typedef struct vxsi_inherit_root_args {
    vxsi_marks marks;
    vxsi_index source;
    bool keep_children;
} vxsi_inherit_root_args;

VXSI_ITEM_KERNEL(inherit_root, const vxsi_inherit_root_args *args, uint64_t slot)
{
    uint32_t mark = vxsi_mark_of(vxsi_index_slot(&args->source, VXSI_LEVEL_ROOT, slot));
    if (args->keep_children || mark != VXSI_MARK_CHILD) {
        vxsi_mark_root(&args->marks, vxsi_key_origin(args->source.keys[slot]), mark);
    }
}

typedef struct vxsi_inherit_upward_args {
    vxsi_marks marks;
    vxsi_index source;
    const vxs_coord *nodes;
    int level; /* of the source's words, below that of the marks */
} vxsi_inherit_upward_args;

/* Keeps the nodes that the source's smaller tiles need, when its children are not all kept. */
VXSI_TEAM_KERNEL(inherit_upward, const vxsi_inherit_upward_args *args, uint64_t group)
{
    const vxsi_index_word *words = args->source.words[args->level] + group * VXSI_GROUP_WORDS;
    uint64_t mark = 0;
    VXSI_TEAM_FOR (i, VXSI_GROUP_WORDS) {
        mark |= words[i].stored ? VXSI_MARK_CHILD : 0;
        mark |= words[i].flag ? VXSI_MARK_INSIDE : 0;
        mark |= ~(words[i].child | words[i].flag) ? VXSI_MARK_BACKGROUND : 0;
    }
    mark = vxsi_team_or(mark);
    if (VXSI_LANE == 0 && mark) {
        vxsi_mark(&args->marks,
                  vxsi_slot_origin(&args->source, args->nodes, args->level,
                                   group * VXSI_GROUP_WORDS * 64),
                  (uint32_t)mark);
    }
}

/* Children, stored tiles, and whether any tile is flagged. */
enum { VXSI_LEVEL_TOTALS = 3 };

typedef struct vxsi_count_slots_args {
    vxsi_marks marks;
    const vxs_coord *nodes;
    vxsi_index sources[2];
    uint32_t source_count;
    bool keep_children;
    uint64_t *counts; /* each group's children, then each group's stored tiles */
    uint64_t group_count;
    uint64_t *totals; /* the last is cleared here, for ranking to set */
} vxsi_count_slots_args;

/* Gives a group of the new level the tiles that a source has in the same place. For a team. */
VXSI_FN void vxsi_inherit_group(const vxsi_count_slots_args *args, const vxsi_index *source,
                                uint64_t group, uint64_t *marks)
{
    int level = args->marks.level;
    vxs_coord at =
        vxsi_slot_origin(&args->marks.index, args->nodes, level, group * VXSI_GROUP_WORDS * 64);
    vxsi_ref node = vxsi_index_descend(source, at, level - 1);
    uint32_t mark = node & VXSI_REF_TILE ? vxsi_mark_of(node) : 0;
    vxsi_index_word uniform = {0, 0, 0, mark & VXSI_MARK_STORED ? UINT64_MAX : 0,
                               mark & VXSI_MARK_INSIDE ? UINT64_MAX : 0};
    VXSI_TEAM_FOR (i, VXSI_GROUP_WORDS) {
        vxsi_index_word from =
            mark ? uniform : source->words[level][(vxsi_node_slot(level, node, at) >> 6) + i];
        uint64_t *kinds = marks + (size_t)i * VXSI_MARK_KINDS;
        kinds[0] |= args->keep_children ? from.child : 0;
        kinds[1] |= from.stored;
        kinds[2] |= from.flag;
    }
}

VXSI_FN uint64_t vxsi_packed_counts(vxsi_index_word word)
{
    return vxsi_popcount(word.child) | (uint64_t)vxsi_popcount(word.stored) << 32;
}

VXSI_TEAM_KERNEL(count_slots, const vxsi_count_slots_args *args, uint64_t group)
{
    uint64_t *marks = args->marks.words + group * VXSI_GROUP_WORDS * VXSI_MARK_KINDS;
    for (uint32_t i = 0; i < args->source_count; i++) {
        vxsi_inherit_group(args, &args->sources[i], group, marks);
    }
    uint64_t counts = 0;
    VXSI_TEAM_FOR (i, VXSI_GROUP_WORDS) {
        counts += vxsi_packed_counts(vxsi_resolve_marks(marks + (size_t)i * VXSI_MARK_KINDS));
    }
    counts = vxsi_team_sum(counts);
    if (VXSI_LANE == 0) {
        args->counts[group] = counts & UINT32_MAX;
        args->counts[args->group_count + group] = counts >> 32;
    }
    if (VXSI_LANE == 0 && group == 0) {
        args->totals[2] = 0;
    }
}

/* Up to so many groups, each sums the counts before it, which saves the launch of a prefix sum. */
enum { VXSI_FEW_GROUPS = 256 };

typedef struct vxsi_rank_slots_args {
    const uint64_t *counts; /* their prefix sums, unless the groups are few */
    uint64_t group_count;
    vxsi_index_word *words; /* each holds its marks until it is written */
    uint64_t *totals;
} vxsi_rank_slots_args;

/* The sum of so many counts, from the first on. For a team. */
VXSI_FN uint64_t vxsi_sum_counts(const vxsi_rank_slots_args *args, uint64_t first, uint64_t count)
{
    if (args->group_count > VXSI_FEW_GROUPS) {
        return args->counts[first + count] - args->counts[first];
    }
    uint64_t sum = 0;
    VXSI_TEAM_FOR (i, count) {
        sum += args->counts[first + i];
    }
    return vxsi_team_sum(sum);
}

VXSI_TEAM_KERNEL(rank_slots, const vxsi_rank_slots_args *args, uint64_t group)
{
    uint64_t children = vxsi_sum_counts(args, 0, group);
    uint64_t stored = vxsi_sum_counts(args, args->group_count, group);
    const uint64_t *marks = (const uint64_t *)args->words;
    uint64_t flags = 0;
    VXSI_TEAM_FOR (i, VXSI_GROUP_WORDS) {
        uint64_t position = group * VXSI_GROUP_WORDS + i;
        vxsi_index_word word = vxsi_resolve_marks(marks + position * VXSI_MARK_KINDS);
        uint64_t before = vxsi_team_sum_before(vxsi_packed_counts(word));
        uint64_t round = vxsi_team_sum(vxsi_packed_counts(word));
        word.child_rank = (uint32_t)(children + before);
        word.stored_rank = (uint32_t)(stored + (before >> 32));
        args->words[position] = word;
        children += round & UINT32_MAX;
        stored += round >> 32;
        flags |= word.flag;
    }
    flags = vxsi_team_or(flags);
    if (VXSI_LANE == 0 && flags) {
        vxsi_set_bits(&args->totals[2], 1);
    }
    if (VXSI_LANE == 0 && group == args->group_count - 1) {
        args->totals[0] = children;
        args->totals[1] = stored;
    }
}

typedef struct vxsi_child_origins_args {
    vxsi_index index;
    const vxs_coord *nodes;
    int level;
    uint64_t first, count; /* the children that this device holds */
    vxs_coord *origins;
    uint64_t word_count;
    vxsi_index_word *marks; /* those children's, which are cleared in the same launch */
    uint64_t mark_count;
} vxsi_child_origins_args;

VXSI_ITEM_KERNEL(child_origins, const vxsi_child_origins_args *args, uint64_t word)
{
    if (word < args->mark_count) {
        vxsi_index_word none = {0, 0, 0, 0, 0};
        args->marks[word] = none;
    }
    if (word >= args->word_count) {
        return;
    }
    const vxsi_index_word *slots = &args->index.words[args->level][word];
    uint64_t child = slots->child_rank - args->first;
    for (uint64_t bits = slots->child; bits; bits &= bits - 1, child++) {
        if (child < args->count) {
            args->origins[child] = vxsi_slot_origin(&args->index, args->nodes, args->level,
                                                    word * 64 + vxsi_lowest_bit(bits));
        }
    }
}

typedef struct vxsi_list_tiles_args {
    vxsi_index index;
    const vxs_coord *nodes;
    int level;
    vxs_tile *tiles; /* the stored ones only */
} vxsi_list_tiles_args;

VXSI_ITEM_KERNEL(list_tiles, const vxsi_list_tiles_args *args, uint64_t word)
{
    const vxsi_index_word *slots = &args->index.words[args->level][word];
    vxs_tile *tile = args->tiles + (args->index.first_tile[args->level] - VXSI_FIRST_STORED_TILE) +
                     slots->stored_rank;
    for (uint64_t bits = slots->stored; bits; bits &= bits - 1, tile++) {
        uint32_t bit = vxsi_lowest_bit(bits);
        tile->origin = vxsi_slot_origin(&args->index, args->nodes, args->level, word * 64 + bit);
        tile->side = 1U << vxsi_slot_shift(args->level);
        tile->active = slots->flag >> bit & 1;
    }
}

typedef struct vxsi_link_leaves_args {
    vxsi_index index;
    const vxs_coord *origins;
    vxsi_ref *neighbours;
} vxsi_link_leaves_args;

/* As vxsi_index_slot, without its branch on leaf or plain tile, which a CPU cannot predict. */
VXSI_FN vxsi_ref vxsi_lower_slot(const vxsi_index *index, uint64_t slot)
{
    const vxsi_index_word *word = &index->words[VXSI_LEVEL_LOWER][slot >> 6];
    uint32_t bit = slot & 63;
    if (word->stored >> bit & 1) {
        return vxsi_index_slot(index, VXSI_LEVEL_LOWER, slot);
    }
    vxsi_ref leaf = word->child_rank + vxsi_popcount(word->child & (((uint64_t)1 << bit) - 1));
    vxsi_ref tile = VXSI_REF_BACKGROUND | (uint32_t)(word->flag >> bit & 1);
    uint32_t is_leaf = 0U - (uint32_t)(word->child >> bit & 1);
    return (leaf & is_leaf) | (tile & ~is_leaf);
}

VXSI_TEAM_KERNEL(link_leaves, const vxsi_link_leaves_args *args, uint64_t leaf)
{
    vxs_coord origin = args->origins[leaf];
    vxsi_ref lower = vxsi_index_descend(&args->index, origin, VXSI_LEVEL_UPPER);
#ifndef __CUDACC__
    /* Away from its node's faces, a leaf's neighbours are a cube of that node's slots. A warp would
     * gain nothing, since it looks them all up at once. */
    if (((uint32_t)origin.x + 8) % 128 >= 16 && ((uint32_t)origin.y + 8) % 128 >= 16 &&
        ((uint32_t)origin.z + 8) % 128 >= 16) {
        vxs_coord corner = vxsi_coord_sum(origin, vxs_coord_of(-8, -8, -8));
        uint64_t first = vxsi_node_slot(VXSI_LEVEL_LOWER, lower, corner);
        VXSI_UNROLL
        for (uint64_t i = 0; i < VXSI_NEIGHBOURS; i++) {
            args->neighbours[leaf * VXSI_NEIGHBOURS + i] =
                vxsi_lower_slot(&args->index, first + (i / 9 << 8 | i / 3 % 3 << 4 | i % 3));
        }
        return;
    }
#endif
    VXSI_TEAM_FOR (i, VXSI_NEIGHBOURS) {
        vxs_coord at = origin;
        vxsi_ref ref = VXSI_REF_BACKGROUND;
        if (vxsi_coord_move(&at, vxsi_neighbour_step((int)i), 8)) {
            bool same_node =
                (uint32_t)((at.x ^ origin.x) | (at.y ^ origin.y) | (at.z ^ origin.z)) < 128;
            ref = same_node ? lower : vxsi_index_descend(&args->index, at, VXSI_LEVEL_UPPER);
        }
        if (!(ref & VXSI_REF_TILE)) {
            ref = vxsi_lower_slot(&args->index, vxsi_node_slot(VXSI_LEVEL_LOWER, ref, at));
        }
        args->neighbours[leaf * VXSI_NEIGHBOURS + i] = ref;
    }
}

#endif
