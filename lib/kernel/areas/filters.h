/* The kernels of the median, and of masked filters. See kernel/list.h. */
#ifndef VXSI_KERNEL_AREAS_FILTERS_H
#define VXSI_KERNEL_AREAS_FILTERS_H

#ifdef VXSI_KERNEL_CODE
#include "kernel/median.h"
#include "kernel/weigh.h"
#endif

/* clang-format off */
#define VXSI_KERNELS_filters(ITEM, TEAM, LIGHT, STENCIL) \
    STENCIL(median, 1, VXSI_BOX) STENCIL(large_median, 4, VXSI_BOX) \
    TEAM(weigh_change)
/* clang-format on */

#endif
