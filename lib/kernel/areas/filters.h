/* The kernels of the median, and of masked filters. See kernel/list.h. */
#ifndef VXSI_KERNEL_AREAS_FILTERS_H
#define VXSI_KERNEL_AREAS_FILTERS_H

#ifdef VXSI_KERNEL_CODE
#endif

/* clang-format off */
#define VXSI_KERNELS_filters(ITEM, TEAM, LIGHT, STENCIL)
/* clang-format on */

#endif
