/* An expression, from its text to its programs. */
#ifndef VXSI_OPS_ARITHMETIC_EXPRESSION_H
#define VXSI_OPS_ARITHMETIC_EXPRESSION_H

#include "ops/arithmetic/terms.h"

#include <voxspan/view/space.h>

/* How many results something has. An operation takes the greatest width among its operands. */
typedef enum vxsi_width {
    VXSI_WIDTH_ANY,  /* it reads no grid */
    VXSI_WIDTH_ONE,  /* it reads only scalars: named ones, or parts or lengths of vectors */
    VXSI_WIDTH_GRID, /* one for each channel of v */
    VXSI_WIDTH_THREE
} vxsi_width;

/* Part of an expression, as a term for each of three channels. */
typedef struct vxsi_subexpression {
    vxsi_width width;
    uint32_t terms[3];
    bool needs_vector; /* it takes v apart */
    bool is_open;      /* it reads a grid that is not known yet, and may be a vector */
} vxsi_subexpression;

/* A grid that an expression reads by name. Its channels are the inputs from the first on. */
typedef struct vxsi_named_grid {
    vxs_grid *grid;
    uint32_t first_input;
    double widest; /* the most that its band may grow to, once that is known; or 0 */
} vxsi_named_grid;

struct vxs_expression {
    vxsi_width width;
    bool needs_vector;
    bool reads_value;
    bool reads_position;
    bool is_heavy;
    bool is_open;            /* it only checks the syntax */
    const char *hiding_name; /* a variable that it reads and that is a grid's name too, or NULL */
    uint32_t input_groups;   /* the threes of inputs that follow those of v */
    uint32_t named_count;    /* it holds a reference to each */
    vxsi_named_grid named[VXS_MAX_EXPRESSION_GRIDS];
    vxsi_program programs[3]; /* program c reads its own channel of v as input c */
};

VXSI_DEFINE_OWNED(vxs_expression, vxs_expression_release)

/* Notes in the expression which grids and variables the text reads. column receives that of a
 * fault. */
vxs_status vxsi_parse_expression(const char *text, const vxs_expression_scope *scope,
                                 vxsi_terms *terms, uint32_t *column, vxs_expression *expression,
                                 vxsi_subexpression *parsed);

/* A copy whose named grids the caller may replace. If one of them is the given grid, the copy reads
 * it as v. */
vxs_status vxsi_expression_copy(const vxs_expression *expression, const vxs_grid *grid,
                                vxs_expression **copy);

/* Whether any instruction has an opcode in that range. */
bool vxsi_expression_uses(const vxs_expression *expression, vxsi_opcode first, vxsi_opcode last);

/* Its results are 0 and 1, so a surface lies between those. */
bool vxsi_is_comparison(const vxs_expression *expression);

/* Rewrites x, y and z in terms of the index, unless the map is a frustum. */
void vxsi_positions_to_index_space(vxsi_program *program, const vxs_map *map);

#endif
