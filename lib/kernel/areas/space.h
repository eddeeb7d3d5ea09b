/* The kernels that resample and move a grid. See kernel/list.h. */
#ifndef VXSI_KERNEL_AREAS_SPACE_H
#define VXSI_KERNEL_AREAS_SPACE_H

#ifdef VXSI_KERNEL_CODE
#include "kernel/space/motion.h"
#include "kernel/space/pad.h"
#include "kernel/space/resample.h"
#include "kernel/space/survey.h"
#endif

/* clang-format off */
#define VXSI_KERNELS_space(ITEM, TEAM, LIGHT, STENCIL) \
    /* pad.h */ \
    TEAM(pad_leaves) \
    ITEM(check_warped_range) TEAM(mark_warped_root) TEAM(mark_warped_slots) \
    ITEM(poll_warped_leaves) ITEM(warp_tiles) ITEM(want_warped) \
    TEAM(warp_nearest) TEAM(warp_trilinear) TEAM(warp_triquadratic) TEAM(warp_frustum) \
    TEAM(judge_warped) \
    ITEM(move_values) ITEM(move_vertices) ITEM(mirror_triangles)
/* clang-format on */

#endif
