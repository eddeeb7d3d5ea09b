/* Reading the tiles and the links of a buffer's branches. An item is a word: 64 slots of a node, or
 * one root entry that holds a tile. */
#ifndef VXSI_IO_NVDB_IMPORT_BRANCHES_KERNELS_H
#define VXSI_IO_NVDB_IMPORT_BRANCHES_KERNELS_H

#include "grid/marks.h"
#include "io/nvdb/import_input.h"
#include "ops/topology/clip_box.h"

VXSI_FN uint32_t vxsi_nvdb_node_words(int level)
{
    return level == VXSI_LEVEL_ROOT ? 1 : vxsi_nvdb_slots(level) / 64;
}

/* What the slots of a word hold, as in the index. */
typedef struct vxsi_nvdb_kinds {
    uint64_t child, stored, flag;
} vxsi_nvdb_kinds;

VXSI_FN vxs_coord vxsi_nvdb_slot_origin(const vxsi_nvdb_node *nodes, int level, uint64_t word,
                                        uint32_t bit)
{
    vxs_coord origin = nodes[word / vxsi_nvdb_node_words(level)].origin;
    return level == VXSI_LEVEL_ROOT
               ? origin
               : vxsi_cube_origin(origin, (uint32_t)word * 64 + bit, vxsi_slot_shift(level),
                                  vxsi_node_bits(level));
}

/* A word's place in tree order. */
VXSI_FN uint64_t vxsi_nvdb_word_number(const vxsi_nvdb_node *nodes, int level, uint64_t word)
{
    uint32_t words = vxsi_nvdb_node_words(level);
    return nodes[word / words].number * words + word % words;
}

typedef struct vxsi_nvdb_word {
    uint64_t number; /* among the level's */
    uint64_t node;   /* this and the next are offsets in the buffer */
    uint64_t offset;
    const uint8_t *slots;
    uint64_t active, child;
} vxsi_nvdb_word;

VXSI_FN vxsi_nvdb_word vxsi_nvdb_word_of(const vxsi_nvdb_input *input, uint64_t item)
{
    int level = input->level;
    uint32_t words = vxsi_nvdb_node_words(level);
    const uint8_t *node = vxsi_nvdb_node_bytes(input, item / words);
    uint64_t own = item % words;
    uint64_t place = level == VXSI_LEVEL_ROOT
                         ? input->layout.entry_value
                         : input->layout.nodes[level].body + own * 64 * input->layout.slot_size;
    uint64_t offset = input->nodes[item / words].offset;
    vxsi_nvdb_word word = {vxsi_nvdb_word_number(input->nodes, level, item),
                           offset,
                           offset + place,
                           node + place,
                           0,
                           0};
    if (level == VXSI_LEVEL_ROOT) {
        word.active = vxsi_nvdb_load(node + VXSI_NVDB_ENTRY_STATE, 4) != 0;
    } else {
        word.active = vxsi_nvdb_load(node + sizeof(vxsi_nvdb_branch) + own * 8, 8);
        word.child = vxsi_nvdb_load(node + vxsi_nvdb_child_mask(level) + own * 8, 8);
    }
    return word;
}

/* Where a tile's value is stored. */
VXSI_FN const uint8_t *vxsi_nvdb_tile_at(const vxsi_nvdb_input *input, const vxsi_nvdb_word *word,
                                         uint32_t bit)
{
    size_t place = (size_t)bit * input->layout.slot_size;
    return input->channel ? vxsi_nvdb_look_up(input, vxsi_nvdb_load(word->slots + place, 8),
                                              word->offset + place, VXSI_NVDB_FAULT_TILE_INDEX)
                          : word->slots + place;
}

typedef struct vxsi_nvdb_classify_slots_args {
    vxsi_nvdb_input input;
    vxsi_nvdb_kinds *kinds;
    uint64_t *child_counts;
    vxsi_clip_box reach;
    uint64_t is_part; /* children beyond the reach then count as background */
} vxsi_nvdb_classify_slots_args;

VXSI_FN uint64_t vxsi_nvdb_children_beyond(const vxsi_nvdb_classify_slots_args *args, uint64_t item,
                                           uint64_t children)
{
    int level = args->input.level;
    uint64_t beyond = 0;
    for (; children; children &= children - 1) {
        uint32_t bit = vxsi_lowest_bit(children);
        vxs_coord origin = vxsi_nvdb_slot_origin(args->input.nodes, level, item, bit);
        beyond |= (uint64_t)!vxsi_clip_reaches(&args->reach, origin, vxsi_slot_shift(level)) << bit;
    }
    return beyond;
}

VXSI_ITEM_KERNEL(nvdb_classify_slots, const vxsi_nvdb_classify_slots_args *args, uint64_t item)
{
    const vxsi_nvdb_input *input = &args->input;
    vxsi_nvdb_word word = vxsi_nvdb_word_of(input, item);
    uint64_t tiles = input->level == VXSI_LEVEL_ROOT ? 1 : ~word.child;
    vxsi_nvdb_kinds kinds = {word.child, word.active & tiles, word.active & tiles};
    uint64_t inactive = input->tree_type == VXSI_NVDB_MASK ? 0 : tiles & ~word.active;
    for (; inactive; inactive &= inactive - 1) {
        uint32_t bit = vxsi_lowest_bit(inactive);
        const uint8_t *value = vxsi_nvdb_tile_at(input, &word, bit);
        bool is_background = true;
        bool is_inside = true;
        for (uint32_t c = 0; c < input->type.channels; c++) {
            uint64_t element = vxsi_nvdb_element(&input->type, value, c);
            is_background &= element == input->background[c];
            is_inside &= element == input->inside[c];
        }
        kinds.stored |= (uint64_t)(!is_background && !is_inside) << bit;
        kinds.flag |= (uint64_t)(!is_background && is_inside) << bit;
    }
    kinds.child &= ~vxsi_nvdb_children_beyond(args, item, args->is_part ? kinds.child : 0);
    args->kinds[word.number] = kinds;
    args->child_counts[word.number] = vxsi_popcount(kinds.child);
}

typedef struct vxsi_nvdb_list_children_args {
    vxsi_nvdb_input input;
    const vxsi_nvdb_kinds *kinds;
    const uint64_t *child_ranks;
    uint32_t child_size;
    vxsi_nvdb_node *children;
} vxsi_nvdb_list_children_args;

/* The offsets are only listed. The host checks them before any is followed. */
VXSI_ITEM_KERNEL(nvdb_list_children, const vxsi_nvdb_list_children_args *args, uint64_t item)
{
    const vxsi_nvdb_input *input = &args->input;
    vxsi_nvdb_word word = vxsi_nvdb_word_of(input, item);
    uint64_t rank = args->child_ranks[word.number];
    for (uint64_t bits = args->kinds[word.number].child; bits; bits &= bits - 1) {
        uint32_t bit = vxsi_lowest_bit(bits);
        size_t place = (size_t)bit * input->layout.slot_size;
        vxsi_nvdb_node child = {
            word.node + vxsi_nvdb_load(word.slots + place, 8), word.offset + place,
            vxsi_nvdb_slot_origin(input->nodes, input->level, item, bit), args->child_size, rank};
        args->children[rank++] = child;
    }
}

typedef struct vxsi_nvdb_mark_args {
    vxsi_marks marks;
    const vxsi_nvdb_node *nodes;
    const vxsi_nvdb_kinds *kinds;
    int level; /* of the words: that of the marks, or below it */
} vxsi_nvdb_mark_args;

/* A branch is marked by what it holds, so one of nothing but background, or inside, is a tile. */
VXSI_ITEM_KERNEL(nvdb_mark, const vxsi_nvdb_mark_args *args, uint64_t word)
{
    int level = args->level;
    vxsi_nvdb_kinds kinds = args->kinds[vxsi_nvdb_word_number(args->nodes, level, word)];
    vxs_coord at = vxsi_nvdb_slot_origin(args->nodes, level, word, 0);
    uint64_t leaves = level == VXSI_LEVEL_LOWER ? kinds.child : 0;
    uint32_t mark = kinds.flag ? (uint32_t)VXSI_MARK_INSIDE : 0U;
    if (level == VXSI_LEVEL_ROOT) {
        mark |= kinds.stored ? (uint32_t)VXSI_MARK_STORED : 0U;
    } else if (args->marks.level < level) {
        mark |= leaves | kinds.stored ? (uint32_t)VXSI_MARK_CHILD : 0U;
        mark |= ~(kinds.child | kinds.flag) ? (uint32_t)VXSI_MARK_BACKGROUND : 0U;
    } else {
        vxsi_ref node = vxsi_index_descend(&args->marks.index, at, level - 1);
        if (vxsi_is_leaf(node)) {
            uint64_t *marks =
                args->marks.words + (vxsi_node_slot(level, node, at) >> 6) * VXSI_MARK_KINDS;
            vxsi_set_bits(&marks[0], leaves);
            vxsi_set_bits(&marks[1], kinds.stored);
            vxsi_set_bits(&marks[2], kinds.flag);
        }
        return;
    }
    if (mark) {
        vxsi_mark(&args->marks, at, mark);
    }
}

typedef struct vxsi_nvdb_read_tiles_args {
    vxsi_nvdb_input input;
    const vxsi_nvdb_kinds *kinds;
    vxsi_index index;
    uint8_t *tiles[VXSI_NVDB_MOST_CHANNELS];
} vxsi_nvdb_read_tiles_args;

VXSI_ITEM_KERNEL(nvdb_read_tiles, const vxsi_nvdb_read_tiles_args *args, uint64_t item)
{
    const vxsi_nvdb_input *input = &args->input;
    vxsi_nvdb_word word = vxsi_nvdb_word_of(input, item);
    uint64_t bits = args->kinds[word.number].stored;
    if (!bits) {
        return;
    }
    uint32_t size = input->type.element_size;
    vxs_coord at = vxsi_nvdb_slot_origin(input->nodes, input->level, item, vxsi_lowest_bit(bits));
    size_t tile = vxsi_ref_tile(vxsi_index_descend(&args->index, at, input->level));
    for (; bits; bits &= bits - 1, tile++) {
        const uint8_t *value = vxsi_nvdb_tile_at(input, &word, vxsi_lowest_bit(bits));
        for (uint32_t c = 0; c < input->type.channels; c++) {
            vxsi_nvdb_store(
                args->tiles[c] + tile * size, size,
                input->tree_type == VXSI_NVDB_MASK ? 1 : vxsi_nvdb_element(&input->type, value, c));
        }
    }
}

#endif
