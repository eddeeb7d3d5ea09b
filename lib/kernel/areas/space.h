/* The kernels that resample a grid. See kernel/list.h. */
#ifndef VXSI_KERNEL_AREAS_SPACE_H
#define VXSI_KERNEL_AREAS_SPACE_H

#ifdef VXSI_KERNEL_CODE
#endif

/* clang-format off */
#define VXSI_KERNELS_space(ITEM, TEAM, LIGHT, STENCIL)
/* clang-format on */

#endif
