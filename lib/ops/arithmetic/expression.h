/* An expression, from its text to its programs. */
#ifndef VXSI_OPS_ARITHMETIC_EXPRESSION_H
#define VXSI_OPS_ARITHMETIC_EXPRESSION_H

#include "ops/arithmetic/terms.h"

#include <voxspan/view/space.h>

/* How many results something has. An operation takes the greatest width among its operands. */
typedef enum vxsi_width {
    VXSI_WIDTH_ANY,  /* it does not read v */
    VXSI_WIDTH_ONE,  /* it reads only parts or lengths of v */
    VXSI_WIDTH_GRID, /* one for each channel */
    VXSI_WIDTH_THREE
} vxsi_width;

/* Part of an expression, as a term for each of three channels. */
typedef struct vxsi_subexpression {
    vxsi_width width;
    bool needs_vector; /* it takes v apart */
    uint32_t terms[3];
} vxsi_subexpression;

/* column receives that of a fault. */
vxs_status vxsi_parse_expression(const char *text, vxsi_terms *terms, uint32_t *column,
                                 vxsi_subexpression *parsed);

struct vxs_expression {
    vxsi_width width;
    bool needs_vector;
    bool reads_position;
    bool is_heavy;
    vxsi_program programs[3]; /* program c reads its own channel as input c */
};

/* Replaces result with the expression's values on the source's topology. The source has no active
 * tile if the expression reads a position. */
vxs_status vxsi_evaluate(const vxs_grid *source, const vxs_expression *expression,
                         const vxs_progress *progress, vxs_grid **result);

/* Activates and fills all the leaves of a new float grid. The expression does not read v. */
vxs_status vxsi_evaluate_positions(const vxs_expression *expression, vxs_grid *grid);

/* Rewrites x, y and z in terms of the index, unless the map is a frustum. */
void vxsi_positions_to_index_space(vxsi_program *program, const vxs_map *map);

#endif
