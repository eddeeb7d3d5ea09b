/* The kernels of the differential operators. See kernel/list.h. */
#ifndef VXSI_KERNEL_AREAS_OPERATORS_H
#define VXSI_KERNEL_AREAS_OPERATORS_H

#ifdef VXSI_KERNEL_CODE
#include "kernel/operators/operators.h"
#endif

/* clang-format off */
#define VXSI_KERNELS_operators(ITEM, TEAM, LIGHT, STENCIL) \
    LIGHT(laplacian) STENCIL(sheared_laplacian, 1, VXSI_BOX) STENCIL(mean_curvature, 1, VXSI_BOX) \
    LIGHT(gradient) LIGHT(staggered_gradient) \
    LIGHT(divergence) LIGHT(aligned_divergence) STENCIL(staggered_divergence, 1, VXSI_BOX) \
    LIGHT(curl) STENCIL(staggered_curl, 1, VXSI_BOX) \
    TEAM(magnitude) LIGHT(staggered_magnitude) ITEM(operate_on_tiles)
/* clang-format on */

#endif
