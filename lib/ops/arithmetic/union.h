/* The topology of a result that is computed from several grids of one index space. */
#ifndef VXSI_OPS_ARITHMETIC_UNION_H
#define VXSI_OPS_ARITHMETIC_UNION_H

#include "grid/grid.h"

#include <voxspan/arithmetic.h>

typedef struct vxsi_union {
    const vxs_grid *operands[VXS_MAX_EXPRESSION_GRIDS]; /* of floats */
    uint32_t count;
    uint32_t channels; /* of the result */
    /* A channel of the result, from the channels of each operand. NULL: all that is inactive is
     * background. */
    float (*compute)(const void *context, uint32_t channel, const float *const *values);
    const void *context;
} vxsi_union;

/* It has a leaf or a stored tile, and is active, wherever an operand has or is. Its inside tile
 * must be minus the background. If refs is not NULL, it gets the refs of two operands at each leaf.
 */
vxs_status vxsi_unite(const vxsi_union *job, vxsi_topology **topology, vxs_array **refs);

#endif
