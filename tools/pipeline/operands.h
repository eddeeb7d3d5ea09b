/* The second grid that some steps need: a field, or a partner from another item. */
#ifndef TOOLS_PIPELINE_OPERANDS_H
#define TOOLS_PIPELINE_OPERANDS_H

#include "step.h"

/* The file that the step's field keys name, or NULL. */
const char *field_path(const step *self);

/* A reference to the grid that the step's field keys name, as floats; NULL if they name none. */
bool load_field(const step *self, const item *top, vxs_grid **field);

/* Finds each chosen grid of a its partner among the offered grids of b: the only one, or else the
 * one of its name. Grids that share a name pair in order. Warns of grids of b that are left over.
 */
bool pair_grids(const item *a, const selection *chosen, const item *b, const selection *offered,
                const vxs_grid **partners);

#endif
