/* The kernels of the level-set operations. See kernel/list.h. */
#ifndef VXSI_KERNEL_AREAS_LEVEL_SET_H
#define VXSI_KERNEL_AREAS_LEVEL_SET_H

#ifdef VXSI_KERNEL_CODE
#include "kernel/band.h"
#include "kernel/csg.h"
#include "kernel/evolve.h"
#include "kernel/measure.h"
#include "kernel/repair.h"
#include "kernel/sample.h"
#include "kernel/shapes.h"
#include "kernel/smooth.h"
#endif

/* clang-format off */
#define VXSI_KERNELS_level_set(ITEM, TEAM, LIGHT, STENCIL) \
    /* band.h */ \
    STENCIL(seed_distance, 1, VXSI_BOX) STENCIL(extend_distance, 2, VXSI_CROSS) \
    TEAM(trim_band) TEAM(keep_side) \
    /* repair.h */ \
    ITEM(mark_open_faces) ITEM(mark_sign_seams) ITEM(mark_inside_tiles) ITEM(activate_all) \
    /* evolve.h */ \
    STENCIL(normalize_weno, 3, VXSI_CROSS) LIGHT(normalize_upwind) TEAM(find_top_speed) \
    STENCIL(carry_weno, 3, VXSI_CROSS) LIGHT(carry_upwind) \
    STENCIL(enright_weno, 3, VXSI_CROSS) LIGHT(enright_upwind) \
    STENCIL(push_weno, 3, VXSI_CROSS) LIGHT(push_upwind) \
    /* smooth.h */ \
    STENCIL(curvature_flow, 1, VXSI_BOX) LIGHT(heat_flow) \
    /* sample.h */ \
    ITEM(want_mapped) TEAM(sample_leaves) \
    /* csg.h */ \
    ITEM(mark_csg_root) ITEM(mark_csg_words) TEAM(combine_leaves) LIGHT(weld) \
    /* measure.h */ \
    TEAM(measure_leaves) ITEM(measure_tiles) TEAM(fog_leaves) \
    /* shapes.h */ \
    ITEM(mark_solid) TEAM(fill_solid)
/* clang-format on */

#endif
