/* Every kernel, by area and shape. Both back ends make their entry points from these lists. An
 * area's kernels are in the folder of its name, and the headers beside this one serve all areas.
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
#include "kernel/areas/device.h"
#include "kernel/areas/filter.h"
#include "kernel/areas/grid.h"
#include "kernel/areas/levelset.h"
#include "kernel/areas/meshing.h"
#include "kernel/areas/nanovdb.h"
#include "kernel/areas/operators.h"
#include "kernel/areas/points.h"
#include "kernel/areas/render.h"
#include "kernel/areas/sampling.h"
#include "kernel/areas/space.h"
#include "kernel/areas/topology.h"
#include "kernel/areas/trimesh.h"

/* clang-format off */
#define VXSI_AREAS(AREA, ...)                                                                      \
    AREA(arithmetic, __VA_ARGS__) AREA(device, __VA_ARGS__) AREA(filter, __VA_ARGS__)              \
    AREA(grid, __VA_ARGS__) AREA(levelset, __VA_ARGS__) AREA(meshing, __VA_ARGS__)                 \
    AREA(nanovdb, __VA_ARGS__) AREA(operators, __VA_ARGS__) AREA(points, __VA_ARGS__)              \
    AREA(render, __VA_ARGS__) AREA(sampling, __VA_ARGS__) AREA(space, __VA_ARGS__)                 \
    AREA(topology, __VA_ARGS__) AREA(trimesh, __VA_ARGS__)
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
