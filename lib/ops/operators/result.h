/* All of an operator's result but the values in its leaves. */
#ifndef VXSI_OPS_OPERATORS_RESULT_H
#define VXSI_OPS_OPERATORS_RESULT_H

#include "grid/grid.h"

typedef enum vxsi_operator {
    VXSI_GRADIENT,
    VXSI_DIVERGENCE,
    VXSI_CURL,
    VXSI_LAPLACIAN,
    VXSI_MEAN_CURVATURE,
    VXSI_MAGNITUDE
} vxsi_operator;

/* The grid, with leaves wherever an active tile touches something different, since a stencil
 * computes only in leaves. Refuses at once if that and the result's leaves would not fit. */
vxs_status vxsi_operator_source(const vxs_grid *grid, vxsi_operator kind, vxs_grid **source);

/* A grid on the source's topology, with its description and its tiles. */
vxs_status vxsi_operator_result(const vxs_grid *source, vxsi_operator kind, bool staggered,
                                vxs_grid **result);

#endif
