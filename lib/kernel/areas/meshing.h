/* The kernels that turn an iso-surface into triangles. See kernel/list.h. */
#ifndef VXSI_KERNEL_AREAS_MESHING_H
#define VXSI_KERNEL_AREAS_MESHING_H

#ifdef VXSI_KERNEL_CODE
#include "kernel/meshing/creases.h"
#include "kernel/meshing/sides.h"
#include "kernel/meshing/triangles.h"
#endif

/* clang-format off */
#define VXSI_KERNELS_meshing(ITEM, TEAM, LIGHT, STENCIL) \
    /* sides.h */ \
    TEAM(side_leaves) ITEM(side_tiles) ITEM(find_cut_rims) ITEM(find_cut_seams) \
    ITEM(bound_cut_cubes) \
    /* triangles.h */ \
    ITEM(count_contour) ITEM(place_crossings) ITEM(join_crossings) \
    /* planes.h, peaks.h, creases.h */ \
    ITEM(choose_planes) ITEM(find_peaks) ITEM(move_crossings) ITEM(raise_fans)
/* clang-format on */

#endif
