/* How the kernels of sharp CSG mark and write the result's leaves, and note what each still needs.
 */
#ifndef VXSI_OPS_LEVELSET_CSG_LEAF_H
#define VXSI_OPS_LEVELSET_CSG_LEAF_H

#include "grid/marks.h"
#include "kernel/team.h"
#include "kernel/totals.h"

/* The sums count the leaves that are empty, that hold a film, and that hold a zero. */
enum { VXSI_EMPTY_LEAVES, VXSI_FILM_LEAVES, VXSI_ZERO_LEAVES, VXSI_CSG_SUMS };

typedef struct vxsi_csg_output {
    vxsi_totals totals;
    float *leaves;
    vxs_mask *masks;
    uint8_t *leaf_marks, *films, *zeros;
    float film;    /* surfaces this near each other coincide; 50 times it is a slight overlap */
    float epsilon; /* a distance that is no more than rounding */
} vxsi_csg_output;

/* A team holds a leaf in rows of 32 voxels. Each lane has VXSI_SHARE of each row. */
enum { VXSI_LEAF_ROWS = VXS_LEAF_VOXELS / 32 };

typedef struct vxsi_held_leaf {
    float rows[VXSI_LEAF_ROWS][VXSI_SHARE];
} vxsi_held_leaf;

/* NOLINTBEGIN(bugprone-macro-parentheses): both are declared here */
#define VXSI_FOR_HELD(row, own)                                                                    \
    VXSI_GPU_UNROLL                                                                                \
    for (uint32_t row = 0; row < VXSI_LEAF_ROWS; row++)                                            \
        VXSI_SIMD                                                                                  \
    for (uint32_t own = 0; own < VXSI_SHARE; own++)
/* NOLINTEND(bugprone-macro-parentheses) */

VXSI_FN size_t vxsi_held_voxel(size_t row, size_t own)
{
    return row * 32 + own + VXSI_LANE;
}

/* Marks the children and the inside tiles of the word at a coordinate, unless a tile covers it. */
VXSI_FN void vxsi_mark_word(const vxsi_marks *marks, vxs_coord at, uint64_t child, uint64_t inside)
{
    vxsi_ref node =
        child | inside ? vxsi_index_descend(&marks->index, at, marks->level - 1) : VXSI_REF_TILE;
    if (!(node & VXSI_REF_TILE)) {
        uint64_t *kinds =
            marks->words + (vxsi_node_slot(marks->level, node, at) >> 6) * VXSI_MARK_KINDS;
        vxsi_set_bits(kinds + vxsi_lowest_bit(VXSI_MARK_CHILD), child);
        vxsi_set_bits(kinds + vxsi_lowest_bit(VXSI_MARK_INSIDE), inside);
    }
}

/* What lies beyond an operand's band, or beyond the result's, is the result's background. */
VXSI_FN float vxsi_cut_to_band(float value, float limit, float background)
{
    float far = value < 0 ? -background : background;
    return fabsf(value) < limit ? value : far;
}

/* How much a voxel suggests that two surfaces coincide face to face, or overlap slightly. */
VXSI_FN float vxsi_film_weight(float a, float b, float apart, float film, float background)
{
    float weight = fabsf(a + b + 25 * film) < 25 * film ? 1.0F : 0.0F;
    weight = apart < film ? 3.0F : weight;
    return vxsi_max(fabsf(a), fabsf(b)) < background ? weight : 0.0F;
}

/* Where surfaces merely cross, a plane of voxels may coincide, and a thin sheet overlap. */
VXSI_FN bool vxsi_has_film(const float weights[VXSI_SHARE])
{
    uint32_t sum = 0;
    for (uint32_t own = 0; own < VXSI_SHARE; own++) {
        sum += (uint32_t)weights[own];
    }
    return vxsi_team_sum(sum) > 192;
}

VXSI_FN bool vxsi_has_zero(const vxsi_held_leaf *held, float epsilon)
{
    uint32_t found[VXSI_SHARE] = {0};
    VXSI_FOR_HELD (row, own) {
        found[own] |= fabsf(held->rows[row][own]) <= epsilon;
    }
    uint32_t any = 0;
    VXSI_VOTE(any, bit, found[VXSI_OWN(bit)]);
    return any != 0;
}

/* The mark for a leaf without active voxels. Only a leaf can hold both signs. */
VXSI_FN uint32_t vxsi_mark_of_empty(const vxsi_held_leaf *held)
{
    uint32_t inside = 0;
    VXSI_GPU_UNROLL
    for (uint32_t row = 0; row < VXSI_LEAF_ROWS; row++) {
        uint32_t negative = 0;
        VXSI_VOTE(negative, bit, held->rows[row][VXSI_OWN(bit)] < 0);
        inside += vxsi_popcount(negative);
    }
    return inside == VXS_LEAF_VOXELS ? VXSI_MARK_INSIDE
           : inside                  ? VXSI_MARK_CHILD
                                     : VXSI_MARK_BACKGROUND;
}

/* Writes the values and their mask, and says whether any is active. */
VXSI_FN bool vxsi_store_band(const vxsi_csg_output *out, uint64_t leaf, const vxsi_held_leaf *held,
                             float background)
{
    float *values = out->leaves + leaf * VXS_LEAF_VOXELS;
    VXSI_FOR_HELD (row, own) {
        values[vxsi_held_voxel(row, own)] = held->rows[row][own];
    }
    uint32_t any = 0;
    VXSI_GPU_UNROLL
    for (size_t x = 0; x < 8; x++) {
        uint32_t low = 0, high = 0;
        VXSI_VOTE(low, bit, fabsf(held->rows[2 * x][VXSI_OWN(bit)]) < background);
        VXSI_VOTE(high, bit, fabsf(held->rows[2 * x + 1][VXSI_OWN(bit)]) < background);
        if (VXSI_LANE == 0) {
            out->masks[leaf].words[x] = low | (uint64_t)high << 32;
        }
        any |= low | high;
    }
    return any != 0;
}

/* The weights of films are NULL for a leaf that only one operand has. */
VXSI_FN void vxsi_store_csg_leaf(const vxsi_csg_output *out, uint64_t leaf,
                                 const vxsi_held_leaf *held, const float *weights, float background)
{
    uint32_t mark = vxsi_store_band(out, leaf, held, background) ? (uint32_t)VXSI_MARK_CHILD
                                                                 : vxsi_mark_of_empty(held);
    bool has_film = weights && vxsi_has_film(weights);
    bool has_zero = weights && vxsi_has_zero(held, out->epsilon);
    if (VXSI_LANE == 0) {
        out->leaf_marks[leaf] = (uint8_t)mark;
        out->films[leaf] = has_film;
        out->zeros[leaf] = has_zero;
        vxsi_total_add(&out->totals, leaf, VXSI_EMPTY_LEAVES, mark != VXSI_MARK_CHILD);
        vxsi_total_add(&out->totals, leaf, VXSI_FILM_LEAVES, has_film);
        vxsi_total_add(&out->totals, leaf, VXSI_ZERO_LEAVES, has_zero);
    }
}

#endif
