/* The kernels that compute each voxel from the same voxel of other grids. See kernel/list.h. */
#ifndef VXSI_KERNEL_AREAS_ARITHMETIC_H
#define VXSI_KERNEL_AREAS_ARITHMETIC_H

#ifdef VXSI_KERNEL_CODE
#include "kernel/arithmetic/calc.h"
#include "kernel/arithmetic/pair.h"
#include "kernel/arithmetic/sift.h"
#endif

/* clang-format off */
#define VXSI_KERNELS_arithmetic(ITEM, TEAM, LIGHT, STENCIL) \
    /* pair.h */ \
    ITEM(mark_pair_root) ITEM(mark_pair_words) ITEM(pair_masks) ITEM(pair_tiles) \
    TEAM(pair_alike) TEAM(pair_apart) \
    /* calc.h */ \
    TEAM(calc_light) TEAM(calc_heavy) ITEM(calc_tiles) \
    /* sift.h */ \
    ITEM(mark_sifted_tiles) TEAM(sift_leaves)
/* clang-format on */

#endif
