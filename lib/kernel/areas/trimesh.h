/* The kernels that check triangle meshes and turn them into level sets. See kernel/list.h. */
#ifndef VXSI_KERNEL_AREAS_TRIMESH_H
#define VXSI_KERNEL_AREAS_TRIMESH_H

#ifdef VXSI_KERNEL_CODE
#include "kernel/trimesh/inspect.h"
#endif

/* clang-format off */
#define VXSI_KERNELS_trimesh(ITEM, TEAM, LIGHT, STENCIL) \
    /* inspect.h */ \
    ITEM(bound_vertices) ITEM(check_corners)
/* clang-format on */

#endif
