/* Kernels that unite the topologies of several grids. */
#ifndef VXSI_OPS_ARITHMETIC_UNION_KERNELS_H
#define VXSI_OPS_ARITHMETIC_UNION_KERNELS_H

#include "grid/marks.h"

#include <voxspan/arithmetic.h>

enum { VXSI_PLAIN_MARKS = 1 << VXS_MAX_EXPRESSION_GRIDS };

typedef struct vxsi_union_marks_args {
    vxsi_marks marks;
    const vxs_coord *nodes;
    vxsi_index operands[VXS_MAX_EXPRESSION_GRIDS];
    uint64_t count;
    /* The mark where plain tiles overlap. Bit i of the position says that operand i's is inside. */
    uint8_t plain_marks[VXSI_PLAIN_MARKS];
} vxsi_union_marks_args;

VXSI_FN uint64_t vxsi_all_if(bool condition)
{
    return condition ? UINT64_MAX : 0;
}

/* 64 slots that all hold the same. */
VXSI_FN vxsi_index_word vxsi_uniform_word(vxsi_ref ref)
{
    uint32_t mark = vxsi_mark_of(ref);
    vxsi_index_word word = {vxsi_all_if(mark & VXSI_MARK_CHILD), 0, 0,
                            vxsi_all_if(mark & VXSI_MARK_STORED),
                            vxsi_all_if(mark & VXSI_MARK_INSIDE)};
    return word;
}

VXSI_FN vxsi_index_word vxsi_word_around(const vxsi_index *index, int level, vxs_coord at)
{
    vxsi_ref node = vxsi_index_descend(index, at, level == VXSI_LEVEL_ROOT ? level : level - 1);
    return level == VXSI_LEVEL_ROOT || node & VXSI_REF_TILE
               ? vxsi_uniform_word(node)
               : index->words[level][vxsi_node_slot(level, node, at) >> 6];
}

/* The first three kinds of mark, for the 64 slots of the result from a coordinate on. */
VXSI_FN void vxsi_unite_words(const vxsi_union_marks_args *args, vxs_coord at, uint64_t kinds[3])
{
    uint64_t flags[VXS_MAX_EXPRESSION_GRIDS];
    uint64_t child = 0, stored = 0, flag = 0;
    for (uint32_t i = 0; i < args->count; i++) {
        vxsi_index_word word = vxsi_word_around(&args->operands[i], args->marks.level, at);
        child |= word.child;
        stored |= word.stored;
        flag |= word.stored & word.flag;
        flags[i] = word.flag;
    }
    /* Each round marks the plain slots that are inside the same operands. */
    for (uint64_t left = ~(child | stored); left;) {
        uint32_t slot = vxsi_lowest_bit(left), insides = 0;
        uint64_t alike = left;
        for (uint32_t i = 0; i < args->count; i++) {
            insides |= (uint32_t)(flags[i] >> slot & 1) << i;
            alike &= flags[i] >> slot & 1 ? flags[i] : ~flags[i];
        }
        stored |= args->plain_marks[insides] == VXSI_MARK_STORED ? alike : 0;
        flag |= args->plain_marks[insides] == VXSI_MARK_INSIDE ? alike : 0;
        left &= ~alike;
    }
    kinds[0] = child;
    kinds[1] = stored;
    kinds[2] = flag;
}

/* The items are the root slots of one operand after another. */
VXSI_ITEM_KERNEL(mark_union_root, const vxsi_union_marks_args *args, uint64_t item)
{
    uint32_t owner = 0;
    for (; item >= args->operands[owner].key_count; owner++) {
        item -= args->operands[owner].key_count;
    }
    vxs_coord at = vxsi_key_origin(args->operands[owner].keys[item]);
    uint64_t kinds[3];
    vxsi_unite_words(args, at, kinds);
    uint64_t mark = (kinds[0] & VXSI_MARK_CHILD) | (kinds[1] & VXSI_MARK_STORED) |
                    (kinds[2] & VXSI_MARK_INSIDE);
    if (mark) {
        vxsi_mark_root(&args->marks, at, (uint32_t)mark);
    }
}

VXSI_ITEM_KERNEL(mark_union_words, const vxsi_union_marks_args *args, uint64_t word)
{
    vxs_coord at = vxsi_slot_origin(&args->marks.index, args->nodes, args->marks.level, word * 64);
    vxsi_unite_words(args, at, args->marks.words + word * VXSI_MARK_KINDS);
}

typedef struct vxsi_union_masks_args {
    vxsi_index operands[2];
    vxsi_span states[2];
    const vxs_coord *origins;
    vxs_mask *masks;
    vxsi_ref *refs; /* or NULL. With them, no warp later waits for a look-up */
    uint64_t adds;  /* the masks hold earlier operands' states */
} vxsi_union_masks_args;

VXSI_ITEM_KERNEL(union_masks, const vxsi_union_masks_args *args, uint64_t leaf)
{
    vxsi_ref a = vxsi_index_find(&args->operands[0], args->origins[leaf]);
    vxsi_ref b = vxsi_index_find(&args->operands[1], args->origins[leaf]);
    vxs_mask mask;
    VXSI_UNROLL
    for (uint32_t x = 0; x < 8; x++) {
        mask.words[x] = vxsi_cell_states(&args->states[0], a, x) |
                        vxsi_cell_states(&args->states[1], b, x) |
                        (args->adds ? args->masks[leaf].words[x] : 0);
    }
    args->masks[leaf] = mask;
    if (args->refs) {
        args->refs[2 * leaf] = a;
        args->refs[2 * leaf + 1] = b;
    }
}

#endif
