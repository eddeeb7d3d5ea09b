/* Kernels that add, multiply or compare two grids of one index space. */
#ifndef VXSI_OPS_ARITHMETIC_PAIR_KERNELS_H
#define VXSI_OPS_ARITHMETIC_PAIR_KERNELS_H

#include "grid/marks.h"
#include "ops/arithmetic/batch.h"
#include "ops/arithmetic/program.h"

typedef struct vxsi_pair_marks_args {
    vxsi_marks marks;
    const vxs_coord *nodes;
    vxsi_index operands[2];
    /* The mark where plain tiles overlap. Bit i of the position says that operand i's is inside. */
    uint32_t plain_marks[4];
} vxsi_pair_marks_args;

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

/* The first three kinds of mark, for 64 slots of the result. */
VXSI_FN void vxsi_pair_words(const uint32_t plain_marks[4], vxsi_index_word a, vxsi_index_word b,
                             uint64_t kinds[3])
{
    kinds[0] = a.child | b.child;
    kinds[1] = a.stored | b.stored;
    kinds[2] = (a.stored & a.flag) | (b.stored & b.flag);
    uint64_t plain = ~(kinds[0] | kinds[1]);
    VXSI_UNROLL
    for (int i = 1; i < 4; i++) {
        uint64_t slots = plain & (i & 1 ? a.flag : ~a.flag) & (i & 2 ? b.flag : ~b.flag);
        kinds[1] |= plain_marks[i] == VXSI_MARK_STORED ? slots : 0;
        kinds[2] |= plain_marks[i] == VXSI_MARK_INSIDE ? slots : 0;
    }
}

/* An item is a root slot of the first operand, and then of the second. */
VXSI_ITEM_KERNEL(mark_pair_root, const vxsi_pair_marks_args *args, uint64_t item)
{
    const vxsi_index *both = args->operands;
    uint32_t count = both[0].key_count;
    vxs_coord at = vxsi_key_origin(item < count ? both[0].keys[item] : both[1].keys[item - count]);
    uint64_t kinds[3];
    vxsi_pair_words(args->plain_marks,
                    vxsi_uniform_word(vxsi_index_descend(&both[0], at, VXSI_LEVEL_ROOT)),
                    vxsi_uniform_word(vxsi_index_descend(&both[1], at, VXSI_LEVEL_ROOT)), kinds);
    uint64_t mark = (kinds[0] & VXSI_MARK_CHILD) | (kinds[1] & VXSI_MARK_STORED) |
                    (kinds[2] & VXSI_MARK_INSIDE);
    if (mark) {
        vxsi_mark_root(&args->marks, at, (uint32_t)mark);
    }
}

VXSI_FN vxsi_index_word vxsi_word_around(const vxsi_index *index, int level, vxs_coord at)
{
    vxsi_ref node = vxsi_index_descend(index, at, level - 1);
    return node & VXSI_REF_TILE ? vxsi_uniform_word(node)
                                : index->words[level][vxsi_node_slot(level, node, at) >> 6];
}

VXSI_ITEM_KERNEL(mark_pair_words, const vxsi_pair_marks_args *args, uint64_t word)
{
    int level = args->marks.level;
    vxs_coord at = vxsi_slot_origin(&args->marks.index, args->nodes, level, word * 64);
    vxsi_pair_words(args->plain_marks, vxsi_word_around(&args->operands[0], level, at),
                    vxsi_word_around(&args->operands[1], level, at),
                    args->marks.words + word * VXSI_MARK_KINDS);
}

typedef struct vxsi_pair_masks_args {
    vxsi_index operands[2];
    vxsi_span states[2];
    const vxs_coord *origins;
    vxs_mask *masks;
    vxsi_ref *refs; /* what each operand has at each leaf, so that no warp waits for a look-up */
} vxsi_pair_masks_args;

VXSI_ITEM_KERNEL(pair_masks, const vxsi_pair_masks_args *args, uint64_t leaf)
{
    vxsi_ref a = vxsi_index_find(&args->operands[0], args->origins[leaf]);
    vxsi_ref b = vxsi_index_find(&args->operands[1], args->origins[leaf]);
    vxs_mask mask;
    VXSI_UNROLL
    for (uint32_t x = 0; x < 8; x++) {
        mask.words[x] =
            vxsi_cell_states(&args->states[0], a, x) | vxsi_cell_states(&args->states[1], b, x);
    }
    args->masks[leaf] = mask;
    args->refs[2 * leaf] = a;
    args->refs[2 * leaf + 1] = b;
}

typedef struct vxsi_pair_tiles_args {
    vxsi_index operands[2];
    const float *values[2];
    const vxs_tile *stored;
    float *tiles;
    uint32_t opcode;
    bool alike; /* the operands have the result's topology */
} vxsi_pair_tiles_args;

VXSI_ITEM_KERNEL(pair_tiles, const vxsi_pair_tiles_args *args, uint64_t tile)
{
    float values[2];
    VXSI_UNROLL
    for (int i = 0; i < 2; i++) {
        uint64_t from = args->alike ? tile : 0;
        if (!args->alike && tile >= VXSI_FIRST_STORED_TILE) {
            from = vxsi_ref_tile(vxsi_index_find(
                &args->operands[i], args->stored[tile - VXSI_FIRST_STORED_TILE].origin));
        }
        values[i] = args->values[i][from];
    }
    uint32_t bits =
        vxsi_float_bits(vxsi_canonical(vxsi_operate_pair(args->opcode, values[0], values[1])));
    bool negated = !args->alike && tile == vxsi_ref_tile(VXSI_REF_INSIDE);
    args->tiles[tile] = vxsi_bits_float(negated ? bits ^ 0x80000000U : bits);
}

#define VXSI_PAIR_CASE(name, formula)                                                              \
    case VXSI_OP_##name:                                                                           \
        VXSI_BATCH_FOR (n) {                                                                       \
            float a = first[n];                                                                    \
            float b = second[n];                                                                   \
            result[n] = vxsi_canonical(formula);                                                   \
        }                                                                                          \
        break;

VXSI_FN void vxsi_pair_cells(uint32_t opcode, vxsi_cell one, vxsi_cell other, float *leaf)
{
    float scratch[2][VXSI_BATCH];
    const float *first = vxsi_batch_of(one, scratch[0]);
    const float *second = vxsi_batch_of(other, scratch[1]);
    float *result = vxsi_batch_begin(leaf, scratch[0]);
    switch (opcode) {
        /* NOLINTNEXTLINE(bugprone-branch-clone): it takes all OpenMP loops to be alike */
        VXSI_PAIR_OPERATIONS(VXSI_PAIR_CASE)
    default:
        break;
    }
    vxsi_batch_finish(leaf, result);
}

typedef struct vxsi_pair_alike_args {
    const float *values[2];
    float *leaves;
    uint32_t opcode;
} vxsi_pair_alike_args;

VXSI_TEAM_KERNEL(pair_alike, const vxsi_pair_alike_args *args, uint64_t leaf)
{
    vxsi_cell a = {args->values[0] + leaf * VXS_LEAF_VOXELS, 0};
    vxsi_cell b = {args->values[1] + leaf * VXS_LEAF_VOXELS, 0};
    vxsi_pair_cells(args->opcode, a, b, args->leaves + leaf * VXS_LEAF_VOXELS);
}

typedef struct vxsi_pair_apart_args {
    vxsi_channel_view values[2];
    const vxsi_ref *refs;
    float *leaves;
    uint32_t opcode;
} vxsi_pair_apart_args;

VXSI_TEAM_KERNEL(pair_apart, const vxsi_pair_apart_args *args, uint64_t leaf)
{
    vxsi_pair_cells(args->opcode, vxsi_cell_of(&args->values[0], args->refs[2 * leaf]),
                    vxsi_cell_of(&args->values[1], args->refs[2 * leaf + 1]),
                    args->leaves + leaf * VXS_LEAF_VOXELS);
}

#endif
