/* The kernels that make solids of points and volumes, and find their cavities. See kernel/list.h.
 */
#ifndef VXSI_KERNEL_AREAS_SOLIDS_H
#define VXSI_KERNEL_AREAS_SOLIDS_H

#ifdef VXSI_KERNEL_CODE
#endif

/* clang-format off */
#define VXSI_KERNELS_solids(ITEM, TEAM, LIGHT, STENCIL)
/* clang-format on */

#endif
