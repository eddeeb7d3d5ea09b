/* The kernels that sample points, cast rays and carry fog. See kernel/list.h. */
#ifndef VXSI_KERNEL_AREAS_QUERY_H
#define VXSI_KERNEL_AREAS_QUERY_H

#ifdef VXSI_KERNEL_CODE
#include "kernel/advect.h"
#include "kernel/query.h"
#include "kernel/ray_bounds.h"
#endif

/* clang-format off */
#define VXSI_KERNELS_query(ITEM, TEAM, LIGHT, STENCIL) \
    /* ray_bounds.h */ \
    TEAM(bound_leaves) ITEM(mask_cut_cubes) ITEM(fit_slabs) ITEM(mask_cut_blocks) \
    ITEM(widen_extent) ITEM(finish_extent) \
    /* advect.h */ \
    TEAM(find_largest) ITEM(want_nearby) TEAM(advect_leaves) TEAM(judge_advected) \
    /* query.h */ \
    ITEM(want_probes) ITEM(probe_trilinear) ITEM(probe_values) ITEM(probe_gradients) \
    TEAM(cast_rays)
/* clang-format on */

#endif
