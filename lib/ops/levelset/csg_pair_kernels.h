/* Kernels that combine two level sets; see csg_pair.c. */
#ifndef VXSI_OPS_LEVELSET_CSG_PAIR_KERNELS_H
#define VXSI_OPS_LEVELSET_CSG_PAIR_KERNELS_H

#include "ops/levelset/csg_leaf.h"

#include <voxspan/level_set.h>

/* Up to 64 slots: which hold a child, and which are inside throughout. */
typedef struct vxsi_csg_slots {
    uint64_t child, inside;
} vxsi_csg_slots;

VXSI_FN vxsi_csg_slots vxsi_csg_slots_of(vxsi_ref ref)
{
    vxsi_csg_slots slots = {ref & VXSI_REF_TILE ? 0 : UINT64_MAX,
                            ref == VXSI_REF_INSIDE ? UINT64_MAX : 0};
    return slots;
}

VXSI_FN vxsi_csg_slots vxsi_complement(vxsi_csg_slots slots, bool flip)
{
    slots.inside = flip ? ~(slots.child | slots.inside) : slots.inside;
    return slots;
}

/* Intersection and difference are unions of complements. A tile that is inside hides the other
 * operand's child. */
VXSI_FN vxsi_csg_slots vxsi_combine_slots(vxsi_csg_slots a, vxsi_csg_slots b, vxs_csg operation)
{
    vxsi_csg_slots both = {a.child | b.child, a.inside ^ b.inside};
    if (operation != VXS_CSG_XOR) {
        both.inside = vxsi_complement(a, operation != VXS_CSG_UNION).inside |
                      vxsi_complement(b, operation == VXS_CSG_INTERSECTION).inside;
        both.child &= ~both.inside;
        both = vxsi_complement(both, operation != VXS_CSG_UNION);
    }
    both.inside &= ~both.child;
    return both;
}

typedef struct vxsi_csg_marks_args {
    vxsi_marks marks;
    vxsi_index operands[2];
    const vxs_coord *nodes[2];
    uint64_t first_items; /* so many are the first operand's, and the rest the second's */
    int level;            /* of the operands' slots, which is that of the marks or below it */
    vxs_csg operation;
} vxsi_csg_marks_args;

VXSI_FN vxs_coord vxsi_csg_item_origin(const vxsi_csg_marks_args *args, uint64_t item,
                                       uint64_t slots)
{
    return item < args->first_items
               ? vxsi_slot_origin(&args->operands[0], args->nodes[0], args->level, item * slots)
               : vxsi_slot_origin(&args->operands[1], args->nodes[1], args->level,
                                  (item - args->first_items) * slots);
}

/* An item is a root slot. Its children are marked by what they hold. */
VXSI_ITEM_KERNEL(mark_csg_root, const vxsi_csg_marks_args *args, uint64_t item)
{
    vxs_coord at = vxsi_csg_item_origin(args, item, 1);
    vxsi_csg_slots both = vxsi_combine_slots(
        vxsi_csg_slots_of(vxsi_index_descend(&args->operands[0], at, VXSI_LEVEL_ROOT)),
        vxsi_csg_slots_of(vxsi_index_descend(&args->operands[1], at, VXSI_LEVEL_ROOT)),
        args->operation);
    if (both.inside) {
        vxsi_mark_root(&args->marks, at, VXSI_MARK_INSIDE);
    }
}

VXSI_FN vxsi_csg_slots vxsi_csg_word(const vxsi_index *index, int level, vxs_coord at)
{
    vxsi_ref node = vxsi_index_descend(index, at, level - 1);
    if (node & VXSI_REF_TILE) {
        return vxsi_csg_slots_of(node);
    }
    const vxsi_index_word *word = &index->words[level][vxsi_node_slot(level, node, at) >> 6];
    vxsi_csg_slots slots = {word->child, word->flag};
    return slots;
}

/* An item is a word. It marks its tiles, and the leaves that only one operand has. */
VXSI_ITEM_KERNEL(mark_csg_words, const vxsi_csg_marks_args *args, uint64_t item)
{
    vxs_coord at = vxsi_csg_item_origin(args, item, 64);
    vxsi_csg_slots a = vxsi_csg_word(&args->operands[0], args->level, at);
    vxsi_csg_slots b = vxsi_csg_word(&args->operands[1], args->level, at);
    vxsi_csg_slots both = vxsi_combine_slots(a, b, args->operation);
    uint64_t leaves = args->level == VXSI_LEVEL_LOWER ? both.child & (a.child ^ b.child) : 0;
    if (args->level == args->marks.level) {
        vxsi_mark_word(&args->marks, at, leaves, both.inside);
    } else {
        vxsi_mark(&args->marks, at,
                  (leaves ? VXSI_MARK_CHILD : 0U) | (both.inside ? VXSI_MARK_INSIDE : 0U) |
                      (~(both.child | both.inside) ? VXSI_MARK_BACKGROUND : 0U));
    }
}

typedef struct vxsi_operand {
    vxsi_index index;
    vxsi_channel_view channel;
    float background;
    float sign; /* -1 for its complement */
} vxsi_operand;

typedef struct vxsi_operands {
    vxsi_operand of[2];
    const vxs_coord *origins; /* of the launch's leaves */
    float background;
    /* Infinite for xor, which takes the overlap out, and otherwise minus that. A limit in place of
     * a condition lets the CPU vectorise. */
    float overlap_limit;
} vxsi_operands;

VXSI_FN vxsi_cell vxsi_operand_cell(const vxsi_operands *pair, int which, uint64_t leaf)
{
    const vxsi_operand *operand = &pair->of[which];
    return vxsi_cell_of(&operand->channel, vxsi_index_find(&operand->index, pair->origins[leaf]));
}

VXSI_FN float vxsi_operand_value(const vxsi_operands *pair, int which, float value)
{
    const vxsi_operand *operand = &pair->of[which];
    return operand->sign * vxsi_cut_to_band(value, operand->background, pair->background);
}

/* Of two operand values. It is never -0. */
VXSI_FN float vxsi_sharp_value(const vxsi_operands *pair, float a, float b)
{
    float overlap = vxsi_min(-vxsi_max(a, b), pair->overlap_limit);
    return pair->of[0].sign * vxsi_max(vxsi_min(a, b), overlap) + 0;
}

/* What is left where both operands have a leaf. The first row with a voxel in the band settles it.
 */
VXSI_FN uint32_t vxsi_mark_of_overlap(const vxsi_operands *pair, const float *first,
                                      const float *second)
{
    uint32_t any_inside = 0, any_outside = 0;
    for (uint32_t i = 0; i < VXSI_LEAF_ROWS; i++) {
        uint32_t row = i % 2 ? VXSI_LEAF_ROWS - 1 - i / 2 : i / 2; /* both ends first */
        float values[VXSI_SHARE];
        VXSI_SIMD
        for (uint32_t own = 0; own < VXSI_SHARE; own++) {
            size_t voxel = vxsi_held_voxel(row, own);
            values[own] = vxsi_sharp_value(pair, vxsi_operand_value(pair, 0, first[voxel]),
                                           vxsi_operand_value(pair, 1, second[voxel]));
        }
        uint32_t inside = 0, outside = 0;
        VXSI_VOTE(inside, bit, values[VXSI_OWN(bit)] < pair->background);
        VXSI_VOTE(outside, bit, values[VXSI_OWN(bit)] > -pair->background);
        any_inside |= inside;
        any_outside |= outside;
        if (any_inside && any_outside) {
            return VXSI_MARK_CHILD;
        }
    }
    return any_inside ? VXSI_MARK_INSIDE : VXSI_MARK_BACKGROUND;
}

typedef struct vxsi_survey_overlap_args {
    vxsi_operands pair;
    uint8_t *leaf_marks; /* 0 where the second operand has no leaf */
} vxsi_survey_overlap_args;

/* An item is a leaf of the first operand. */
VXSI_TEAM_KERNEL(survey_overlap, const vxsi_survey_overlap_args *args, uint64_t leaf)
{
    const float *second = vxsi_operand_cell(&args->pair, 1, leaf).leaf;
    const float *first =
        (const float *)args->pair.of[0].channel.leaves.own + leaf * VXS_LEAF_VOXELS;
    uint32_t mark = second ? vxsi_mark_of_overlap(&args->pair, first, second) : 0;
    if (VXSI_LANE == 0) {
        args->leaf_marks[leaf] = (uint8_t)mark;
    }
}

typedef struct vxsi_combine_leaves_args {
    vxsi_operands pair;
    vxsi_csg_output out;
} vxsi_combine_leaves_args;

VXSI_FN void vxsi_combine_both(const vxsi_combine_leaves_args *args, uint64_t leaf,
                               const float *first, const float *second)
{
    const vxsi_operands *pair = &args->pair;
    vxsi_held_leaf held;
    float weights[VXSI_SHARE] = {0};
    VXSI_FOR_HELD (row, own) {
        float a = vxsi_operand_value(pair, 0, first[vxsi_held_voxel(row, own)]);
        float b = vxsi_operand_value(pair, 1, second[vxsi_held_voxel(row, own)]);
        float apart = vxsi_min(fabsf(a + b), vxsi_max(fabsf(a - b), -pair->overlap_limit));
        held.rows[row][own] = vxsi_sharp_value(pair, a, b);
        weights[own] += vxsi_film_weight(a, b, apart, args->out.film, pair->background);
    }
    vxsi_store_csg_leaf(&args->out, leaf, &held, weights, pair->background);
}

/* Beside a tile that does not hide it, a leaf keeps its values or changes their sign. */
VXSI_FN void vxsi_copy_one(const vxsi_combine_leaves_args *args, uint64_t leaf, vxsi_cell first,
                           vxsi_cell second)
{
    const vxsi_operands *pair = &args->pair;
    float far = pair->background;
    float outside =
        vxsi_sharp_value(pair, vxsi_operand_value(pair, 0, first.leaf ? far : first.tile),
                         vxsi_operand_value(pair, 1, second.leaf ? far : second.tile));
    float sign = outside < 0 ? -1 : 1;
    float limit = first.leaf ? pair->of[0].background : pair->of[1].background;
    const float *values = first.leaf ? first.leaf : second.leaf;
    vxsi_held_leaf held;
    VXSI_FOR_HELD (row, own) {
        held.rows[row][own] =
            sign * vxsi_cut_to_band(values[vxsi_held_voxel(row, own)], limit, far) + 0;
    }
    vxsi_store_csg_leaf(&args->out, leaf, &held, NULL, far);
}

VXSI_TEAM_KERNEL(combine_leaves, const vxsi_combine_leaves_args *args, uint64_t leaf)
{
    vxsi_cell first = vxsi_operand_cell(&args->pair, 0, leaf);
    vxsi_cell second = vxsi_operand_cell(&args->pair, 1, leaf);
    if (first.leaf && second.leaf) {
        vxsi_combine_both(args, leaf, first.leaf, second.leaf);
    } else {
        vxsi_copy_one(args, leaf, first, second);
    }
}

typedef struct vxsi_blend_leaves_args {
    vxsi_operands pair;
    float *leaves;
    float blend, per_blend;
    double seam_radius;
} vxsi_blend_leaves_args;

/* The quadratic smooth minimum, cut off away from the seam. */
VXSI_TEAM_KERNEL(blend_leaves, const vxsi_blend_leaves_args *args, uint64_t leaf)
{
    vxsi_cell first = vxsi_operand_cell(&args->pair, 0, leaf);
    vxsi_cell second = vxsi_operand_cell(&args->pair, 1, leaf);
    float seam_radius = (float)args->seam_radius;
    VXSI_TEAM_FOR (i, VXS_LEAF_VOXELS / 4) {
        vxsi_quad from_first = vxsi_cell_quad(first, 4 * i);
        vxsi_quad from_second = vxsi_cell_quad(second, 4 * i);
        vxsi_quad result;
        VXSI_SIMD
        for (int z = 0; z < 4; z++) {
            float a = vxsi_operand_value(&args->pair, 0, from_first.at[z]);
            float b = vxsi_operand_value(&args->pair, 1, from_second.at[z]);
            float nearness = vxsi_max(args->blend - fabsf(a - b), 0);
            float united = vxsi_min(a, b) - 0.25F * nearness * (nearness * args->per_blend);
            result.at[z] = vxsi_max(united, vxsi_max(fabsf(a), fabsf(b)) - seam_radius) + 0;
        }
        vxsi_quad_store((vxsi_quad *)args->leaves + leaf * (VXS_LEAF_VOXELS / 4) + i, result);
    }
}

#endif
