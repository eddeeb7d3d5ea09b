/* Kernels that combine two level sets of one index space, whose tiles are all plain. */
#ifndef VXSI_OPS_LEVELSET_CSG_KERNELS_H
#define VXSI_OPS_LEVELSET_CSG_KERNELS_H

#include "grid/marks.h"
#include "kernel/stencil.h"
#include "kernel/team.h"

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
    return both;
}

typedef struct vxsi_csg_marks_args {
    vxsi_marks marks;
    const vxs_coord *nodes;
    vxsi_index operands[2];
    vxs_csg operation;
} vxsi_csg_marks_args;

/* An item is a root slot of the first operand, and then of the second. */
VXSI_ITEM_KERNEL(mark_csg_root, const vxsi_csg_marks_args *args, uint64_t item)
{
    const vxsi_index *a = &args->operands[0];
    const vxsi_index *b = &args->operands[1];
    vxs_coord at =
        vxsi_key_origin(item < a->key_count ? a->keys[item] : b->keys[item - a->key_count]);
    vxsi_csg_slots both = vxsi_combine_slots(
        vxsi_csg_slots_of(vxsi_index_descend(a, at, VXSI_LEVEL_ROOT)),
        vxsi_csg_slots_of(vxsi_index_descend(b, at, VXSI_LEVEL_ROOT)), args->operation);
    if (both.child | both.inside) {
        vxsi_mark_root(&args->marks, at, both.child ? VXSI_MARK_CHILD : VXSI_MARK_INSIDE);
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

VXSI_ITEM_KERNEL(mark_csg_words, const vxsi_csg_marks_args *args, uint64_t word)
{
    int level = args->marks.level;
    vxs_coord at = vxsi_slot_origin(&args->marks.index, args->nodes, level, word * 64);
    vxsi_csg_slots both =
        vxsi_combine_slots(vxsi_csg_word(&args->operands[0], level, at),
                           vxsi_csg_word(&args->operands[1], level, at), args->operation);
    args->marks.words[word * VXSI_MARK_KINDS + vxsi_lowest_bit(VXSI_MARK_CHILD)] = both.child;
    args->marks.words[word * VXSI_MARK_KINDS + vxsi_lowest_bit(VXSI_MARK_INSIDE)] = both.inside;
}

typedef struct vxsi_operand {
    vxsi_index index;
    vxsi_channel_view channel;
    float background;
    float sign; /* -1 for its complement */
} vxsi_operand;

typedef struct vxsi_combine_leaves_args {
    vxsi_operand operands[2];
    const vxs_coord *origins;
    float *leaves;
    float background;
    float sign;
    float blend, per_blend; /* both 0 for a sharp seam */
    float seam_radius;
    uint32_t exclusive;
    float film;     /* surfaces this near each other coincide; 50 times it is a slight overlap */
    uint8_t *flags; /* whether each leaf holds such a film */
} vxsi_combine_leaves_args;

VXSI_FN float vxsi_operand_value(const vxsi_operand *operand, float value, float background)
{
    float far = value < 0 ? -background : background;
    return operand->sign * (fabsf(value) < operand->background ? value : far);
}

VXSI_TEAM_KERNEL(combine_leaves, const vxsi_combine_leaves_args *args, uint64_t leaf)
{
    const vxsi_operand *operands = args->operands;
    vxsi_cell first = vxsi_cell_of(&operands[0].channel,
                                   vxsi_index_find(&operands[0].index, args->origins[leaf]));
    vxsi_cell second = vxsi_cell_of(&operands[1].channel,
                                    vxsi_index_find(&operands[1].index, args->origins[leaf]));
    /* Only xor takes the overlap out. A limit in place of a condition lets the CPU vectorise. */
    float overlap_limit = args->exclusive ? INFINITY : -INFINITY;
    float half_overlap = 25 * args->film;
    float seam_limit = args->blend > 0 ? INFINITY : -INFINITY;
    float coincident[4] = {0, 0, 0, 0};
    VXSI_TEAM_FOR (i, VXS_LEAF_VOXELS / 4) {
        vxsi_quad from_first = vxsi_cell_quad(first, 4 * i);
        vxsi_quad from_second = vxsi_cell_quad(second, 4 * i);
        vxsi_quad result;
        VXSI_SIMD
        for (int z = 0; z < 4; z++) {
            float a = vxsi_operand_value(&operands[0], from_first.at[z], args->background);
            float b = vxsi_operand_value(&operands[1], from_second.at[z], args->background);
            float nearness = vxsi_max(args->blend - fabsf(a - b), 0);
            float united = vxsi_min(a, b) - 0.25F * nearness * (nearness * args->per_blend);
            float value = args->sign * vxsi_max(united, vxsi_min(-vxsi_max(a, b), overlap_limit));
            float farther = vxsi_max(fabsf(a), fabsf(b));
            float near_seam = vxsi_max(united, farther - args->seam_radius);
            result.at[z] = (farther < seam_limit ? near_seam : value) + 0; /* no -0 */
            float apart = vxsi_min(fabsf(a + b), vxsi_max(fabsf(a - b), -overlap_limit));
            float weight = fabsf(a + b + half_overlap) < half_overlap ? 1.0F : 0.0F;
            weight = apart < args->film ? 3.0F : weight;
            coincident[z] += farther < args->background ? weight : 0.0F;
        }
        vxsi_quad_store((vxsi_quad *)args->leaves + leaf * (VXS_LEAF_VOXELS / 4) + i, result);
    }
    /* Where surfaces merely cross, a plane of voxels may coincide, and a thin sheet overlap. */
    bool has_film =
        vxsi_team_sum((uint32_t)(coincident[0] + coincident[1] + coincident[2] + coincident[3])) >
        192;
    if (VXSI_LANE == 0) {
        args->flags[leaf] = has_film;
    }
}

typedef struct vxsi_weld_args {
    vxsi_stencil stencil;
    float epsilon; /* a distance that is no more than rounding */
} vxsi_weld_args;

/* Where two surfaces coincide on a plane of voxels, they leave a gap or a film with no thickness.
 * Its voxels take the sign of what lies on both sides. */
VXSI_LIGHT_KERNEL(weld, float, const vxsi_weld_args *args, vxsi_patch patch)
{
    float value = vxsi_at(patch, 0, 0, 0);
    float welded = value;
    VXSI_UNROLL
    for (int axis = 0; axis < 3; axis++) {
        float before = vxsi_along(patch, axis, -1);
        float after = vxsi_along(patch, axis, 1);
        welded = vxsi_max(before, after) < -args->epsilon ? -args->epsilon : welded;
        welded = vxsi_min(before, after) > args->epsilon ? fabsf(value) : welded;
    }
    return fabsf(value) <= args->epsilon ? welded : value;
}

#endif
