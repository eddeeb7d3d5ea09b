/* The kernels that erode, prune, clip and label a topology. See kernel/list.h. */
#ifndef VXSI_KERNEL_AREAS_PIECES_H
#define VXSI_KERNEL_AREAS_PIECES_H

#ifdef VXSI_KERNEL_CODE
#endif

/* clang-format off */
#define VXSI_KERNELS_pieces(ITEM, TEAM, LIGHT, STENCIL)
/* clang-format on */

#endif
