/* Finding the grid that a name in an expression stands for. */
#ifndef VXSI_OPS_ARITHMETIC_SCOPE_H
#define VXSI_OPS_ARITHMETIC_SCOPE_H

#include "ops/arithmetic/tokens.h"

#include <voxspan/arithmetic.h>

/* Whether any grid has the token's name. */
bool vxsi_scope_has(const vxs_expression_scope *scope, const vxsi_token *token);

/* Whether the token reads a grid, and is none of the language's own names. A name such as vel.x is
 * taken whole if a grid has it, and the token then grows. */
bool vxsi_scope_claims(const vxs_expression_scope *scope, vxsi_token *token);

/* The grid of such a token. Fails, with a suggestion, unless there is exactly one. */
vxs_status vxsi_scope_find(const vxs_expression_scope *scope, const vxsi_token *token,
                           const vxs_grid **grid);

#endif
