/* The kernels that check triangle meshes and turn them into level sets. See kernel/list.h. */
#ifndef VXSI_KERNEL_AREAS_TRIMESH_H
#define VXSI_KERNEL_AREAS_TRIMESH_H

#ifdef VXSI_KERNEL_CODE
#include "kernel/trimesh/caps.h"
#include "kernel/trimesh/cavity_walls.h"
#include "kernel/trimesh/connect.h"
#include "kernel/trimesh/distance.h"
#include "kernel/trimesh/fragments.h"
#include "kernel/trimesh/inspect.h"
#include "kernel/trimesh/orient.h"
#include "kernel/trimesh/rim_build.h"
#include "kernel/trimesh/tree_build.h"
#include "kernel/trimesh/winding.h"
#endif

/* clang-format off */
#define VXSI_KERNELS_trimesh(ITEM, TEAM, LIGHT, STENCIL)                                           \
    /* inspect.h */                                                                                \
    ITEM(bound_vertices) ITEM(check_corners)                                                       \
    /* connect.h */                                                                                \
    ITEM(place_vertices) ITEM(weld_vertices) ITEM(weld_corners) ITEM(sum_faces) ITEM(enter_edges)  \
    ITEM(count_edges) ITEM(list_faces)                                                             \
    /* orient.h */                                                                                 \
    ITEM(enter_faces) ITEM(drop_repeats) ITEM(join_faces) ITEM(weigh_faces) ITEM(weigh_shells)     \
    ITEM(turn_faces)                                                                               \
    /* tree_build.h */                                                                             \
    ITEM(name_pieces) ITEM(key_pieces) ITEM(lay_pieces) ITEM(bound_nodes)                          \
    /* rim_build.h */                                                                              \
    ITEM(list_rim) ITEM(key_rim) ITEM(lay_rim) ITEM(gather_clusters) TEAM(list_spokes)             \
    /* winding.h, distance.h */                                                                    \
    TEAM(wind_cubes) ITEM(mark_sides) ITEM(mark_pieces) TEAM(measure_blocks) TEAM(mask_faces)      \
    /* fragments.h, caps.h */                                                                      \
    TEAM(judge_fragments) ITEM(sort_fragments)                                                     \
    LIGHT(heal_seams) ITEM(list_caps) TEAM(count_lost_walls)                                       \
    /* cavity_walls.h */                                                                           \
    ITEM(poll_faces) ITEM(keep_outer_faces)
/* clang-format on */

#endif
