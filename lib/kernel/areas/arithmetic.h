/* The kernels that compute each voxel from the same voxel of other grids. See kernel/list.h. */
#ifndef VXSI_KERNEL_AREAS_ARITHMETIC_H
#define VXSI_KERNEL_AREAS_ARITHMETIC_H

#ifdef VXSI_KERNEL_CODE
#endif

/* clang-format off */
#define VXSI_KERNELS_arithmetic(ITEM, TEAM, LIGHT, STENCIL)
/* clang-format on */

#endif
