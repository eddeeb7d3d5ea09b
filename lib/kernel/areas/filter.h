/* The kernels of the Gaussian, the mean and the median. See kernel/list.h. */
#ifndef VXSI_KERNEL_AREAS_FILTER_H
#define VXSI_KERNEL_AREAS_FILTER_H

#ifdef VXSI_KERNEL_CODE
#include "kernel/filter/filter.h"
#include "kernel/filter/median.h"
#include "kernel/filter/weigh.h"
#endif

/* clang-format off */
#define VXSI_KERNELS_filter(ITEM, TEAM, LIGHT, STENCIL)                                            \
    /* filter.h */                                                                                 \
    ITEM(mark_workspace) TEAM(filter_axis) TEAM(filter_axis_within) ITEM(mark_leaves_in_box)       \
    ITEM(confine_masks)                                                                            \
    /* median.h */                                                                                 \
    STENCIL(median, 1, VXSI_BOX) STENCIL(large_median, 4, VXSI_BOX)                                \
    /* weigh.h */                                                                                  \
    TEAM(weigh_change)
/* clang-format on */

#endif
