/* The kernels of the level-set operations. See kernel/list.h. */
#ifndef VXSI_KERNEL_AREAS_LEVELSET_H
#define VXSI_KERNEL_AREAS_LEVELSET_H

#ifdef VXSI_KERNEL_CODE
#include "kernel/levelset/band.h"
#include "kernel/levelset/csg.h"
#include "kernel/levelset/depth.h"
#include "kernel/levelset/evolve.h"
#include "kernel/levelset/measure.h"
#include "kernel/levelset/repair.h"
#include "kernel/levelset/shapes.h"
#include "kernel/levelset/smooth.h"
#include "kernel/levelset/volume.h"
#endif

/* clang-format off */
#define VXSI_KERNELS_levelset(ITEM, TEAM, LIGHT, STENCIL)                                          \
    /* band.h */                                                                                   \
    STENCIL(seed_distance, 1, VXSI_BOX) STENCIL(extend_distance, 2, VXSI_CROSS)                    \
    TEAM(trim_band) TEAM(keep_side)                                                                \
    /* repair.h */                                                                                 \
    ITEM(mark_open_faces) ITEM(mark_sign_seams) ITEM(mark_inside_tiles) ITEM(activate_all)         \
    /* evolve.h */                                                                                 \
    STENCIL(normalize_weno, 3, VXSI_CROSS) LIGHT(normalize_upwind) TEAM(find_top_speed)            \
    STENCIL(carry_weno, 3, VXSI_CROSS) LIGHT(carry_upwind)                                         \
    STENCIL(enright_weno, 3, VXSI_CROSS) LIGHT(enright_upwind)                                     \
    STENCIL(push_weno, 3, VXSI_CROSS) LIGHT(push_upwind)                                           \
    /* smooth.h */                                                                                 \
    STENCIL(curvature_flow, 1, VXSI_BOX) LIGHT(heat_flow)                                          \
    /* csg.h */                                                                                    \
    ITEM(mark_csg_root) ITEM(mark_csg_words) TEAM(combine_leaves) LIGHT(weld)                      \
    /* measure.h */                                                                                \
    TEAM(measure_leaves) ITEM(measure_tiles) TEAM(fog_leaves)                                      \
    /* shapes.h */                                                                                 \
    ITEM(mark_solid) TEAM(fill_solid)                                                              \
    /* depth.h */                                                                                  \
    STENCIL(deepen, 2, VXSI_CROSS) TEAM(sift_depths) TEAM(turn_inside)                             \
    /* volume.h */                                                                                 \
    ITEM(subtract_iso) STENCIL(seed_crossings, 1, VXSI_BOX)
/* clang-format on */

#endif
