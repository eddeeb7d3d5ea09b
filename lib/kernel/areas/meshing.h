/* The kernels that turn an iso-surface into triangles. See kernel/list.h. */
#ifndef VXSI_KERNEL_AREAS_MESHING_H
#define VXSI_KERNEL_AREAS_MESHING_H

#ifdef VXSI_KERNEL_CODE
#endif

/* clang-format off */
#define VXSI_KERNELS_meshing(ITEM, TEAM, LIGHT, STENCIL)
/* clang-format on */

#endif
