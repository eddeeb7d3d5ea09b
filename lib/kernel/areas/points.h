/* The kernels that make a level set of points. See kernel/list.h. */
#ifndef VXSI_KERNEL_AREAS_POINTS_H
#define VXSI_KERNEL_AREAS_POINTS_H

#ifdef VXSI_KERNEL_CODE
#include "kernel/points/points.h"
#endif

/* clang-format off */
#define VXSI_KERNELS_points(ITEM, TEAM, LIGHT, STENCIL)                                            \
    ITEM(survey_balls) ITEM(sample_balls) ITEM(count_samples) ITEM(count_helpers)                  \
    ITEM(mark_balls) ITEM(bury_children) ITEM(list_balls) TEAM(unite_balls)
/* clang-format on */

#endif
