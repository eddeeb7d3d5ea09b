/* The kernels that make solids of points and volumes, and find their cavities. See kernel/list.h.
 */
#ifndef VXSI_KERNEL_AREAS_SOLIDS_H
#define VXSI_KERNEL_AREAS_SOLIDS_H

#ifdef VXSI_KERNEL_CODE
#include "kernel/solids/depth.h"
#include "kernel/solids/points.h"
#include "kernel/solids/regions.h"
#include "kernel/solids/volume.h"
#endif

/* clang-format off */
#define VXSI_KERNELS_solids(ITEM, TEAM, LIGHT, STENCIL) \
    /* regions.h */ \
    ITEM(split_leaves) ITEM(join_parts) ITEM(join_tiles) ITEM(join_gaps) ITEM(flatten_regions) \
    ITEM(touch_regions) ITEM(region_voxels) ITEM(mark_region_tiles) \
    /* depth.h */ \
    STENCIL(deepen, 2, VXSI_CROSS) TEAM(sift_depths) TEAM(turn_inside) \
    /* points.h */ \
    ITEM(survey_balls) ITEM(sample_balls) ITEM(count_samples) ITEM(count_helpers) \
    ITEM(mark_balls) ITEM(bury_children) ITEM(list_balls) TEAM(unite_balls) \
    /* volume.h */ \
    ITEM(subtract_iso) STENCIL(seed_crossings, 1, VXSI_BOX)
/* clang-format on */

#endif
