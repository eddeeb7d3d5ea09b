/* The kernels that sample points, cast rays and carry fog. See kernel/list.h. */
#ifndef VXSI_KERNEL_AREAS_SAMPLING_H
#define VXSI_KERNEL_AREAS_SAMPLING_H

#ifdef VXSI_KERNEL_CODE
#include "kernel/sampling/advect.h"
#include "kernel/sampling/query.h"
#include "kernel/sampling/sample.h"
#endif

/* clang-format off */
#define VXSI_KERNELS_sampling(ITEM, TEAM, LIGHT, STENCIL)                                          \
    /* sample.h */                                                                                 \
    ITEM(want_mapped) TEAM(sample_leaves)                                                          \
    /* advect.h */                                                                                 \
    TEAM(find_largest) ITEM(want_nearby) TEAM(advect_leaves) TEAM(judge_advected)                  \
    /* query.h */                                                                                  \
    ITEM(want_probes) ITEM(probe_trilinear) ITEM(probe_values) ITEM(probe_gradients)               \
    TEAM(cast_rays)
/* clang-format on */

#endif
