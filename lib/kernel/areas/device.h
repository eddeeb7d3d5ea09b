/* The kernels that scan, sort, reduce and fetch ghosts. See kernel/list.h. */
#ifndef VXSI_KERNEL_AREAS_DEVICE_H
#define VXSI_KERNEL_AREAS_DEVICE_H

#ifdef VXSI_KERNEL_CODE
#include "kernel/device/ghosts.h"
#include "kernel/device/primitives.h"
#include "kernel/device/sort.h"
#include "kernel/totals.h"
#endif

/* clang-format off */
#define VXSI_KERNELS_device(ITEM, TEAM, LIGHT, STENCIL)                                            \
    /* primitives.h, totals.h */                                                                   \
    ITEM(clear) ITEM(merge) TEAM(scan_groups) ITEM(scan_offsets) ITEM(fold_totals)                 \
    /* ghosts.h */                                                                                 \
    ITEM(want_around) ITEM(count_ghosts) ITEM(rank_ghosts) ITEM(list_ghosts) TEAM(pack_ghosts)     \
    /* sort.h */                                                                                   \
    TEAM(sort_digit)
/* clang-format on */

#endif
