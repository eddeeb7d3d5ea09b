/* The kernels of the differential operators. See kernel/list.h. */
#ifndef VXSI_KERNEL_AREAS_OPERATORS_H
#define VXSI_KERNEL_AREAS_OPERATORS_H

#ifdef VXSI_KERNEL_CODE
#include "kernel/operators.h"
#endif

/* clang-format off */
#define VXSI_KERNELS_operators(ITEM, TEAM, LIGHT, STENCIL) \
    LIGHT(laplacian)
/* clang-format on */

#endif
