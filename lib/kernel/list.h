/* Every kernel, by area and shape. Both back ends make their entry points from these lists.
 *
 * Kernel NAME is vxsi_NAME_kernel, a function of a vxsi_NAME_args and of:
 *   ITEM     an item number; one GPU thread runs it
 *   TEAM     an item number; see team.h
 *   LIGHT    a patch, of which it reads 7 points; see stencil.h
 *   STENCIL  a patch, of which it reads a cross or a box of the given radius
 *
 * A back end defines VXSI_KERNEL_CODE first, to get the kernels' code as well as their names. */
#ifndef VXSI_KERNEL_LIST_H
#define VXSI_KERNEL_LIST_H

#include "kernel/areas/arithmetic.h"
#include "kernel/areas/filters.h"
#include "kernel/areas/grid.h"
#include "kernel/areas/level_set.h"
#include "kernel/areas/meshing.h"
#include "kernel/areas/nanovdb.h"
#include "kernel/areas/operators.h"
#include "kernel/areas/pieces.h"
#include "kernel/areas/query.h"
#include "kernel/areas/render.h"
#include "kernel/areas/solids.h"
#include "kernel/areas/space.h"
#include "kernel/areas/trimesh.h"

/* clang-format off */
#define VXSI_AREAS(AREA, ...) \
    AREA(grid, __VA_ARGS__) AREA(query, __VA_ARGS__) \
    AREA(filters, __VA_ARGS__) AREA(operators, __VA_ARGS__) AREA(arithmetic, __VA_ARGS__) \
    AREA(pieces, __VA_ARGS__) AREA(space, __VA_ARGS__) \
    AREA(level_set, __VA_ARGS__) AREA(trimesh, __VA_ARGS__) \
    AREA(nanovdb, __VA_ARGS__) \
    AREA(meshing, __VA_ARGS__) AREA(solids, __VA_ARGS__) AREA(render, __VA_ARGS__)
/* clang-format on */

#define VXSI_AREA_KERNELS(area, ...) VXSI_KERNELS_##area(__VA_ARGS__)
#define VXSI_KERNELS(ITEM, TEAM, LIGHT, STENCIL)                                                   \
    VXSI_AREAS(VXSI_AREA_KERNELS, ITEM, TEAM, LIGHT, STENCIL)

#define VXSI_KERNEL_ID(name) VXSI_KERNEL_##name,
#define VXSI_STENCIL_ID(name, radius, shape) VXSI_KERNEL_##name,

typedef enum vxsi_kernel {
    VXSI_KERNELS(VXSI_KERNEL_ID, VXSI_KERNEL_ID, VXSI_KERNEL_ID, VXSI_STENCIL_ID) VXSI_KERNEL_COUNT
} vxsi_kernel;

#endif
