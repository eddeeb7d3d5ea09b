/* Kernels that compare one channel of two grids, over a topology that has the nodes of both. */
#ifndef VXSI_GRID_COMPARE_KERNELS_H
#define VXSI_GRID_COMPARE_KERNELS_H

#include "kernel/cells.h"
#include "kernel/element.h"
#include "kernel/totals.h"

/* One sum, and then two maxima. */
enum { VXSI_COMPARE_STATES, VXSI_COMPARE_DISTANCE, VXSI_COMPARE_BITS, VXSI_COMPARE_WORDS };

typedef struct vxsi_compared {
    vxsi_index index;
    vxsi_span masks;
    vxsi_channel_view channel;
} vxsi_compared;

typedef struct vxsi_comparison {
    vxsi_totals totals;
    vxsi_compared sides[2];
    vxs_type type;
    uint32_t element_size;
    bool count_states;
} vxsi_comparison;

typedef struct vxsi_mismatch {
    uint64_t states, distance, bits;
} vxsi_mismatch;

VXSI_FN void vxsi_compare_voxel(const vxsi_comparison *job, vxsi_ref a, vxsi_ref b, uint32_t offset,
                                vxsi_mismatch *found)
{
    const void *x = vxsi_ref_element(&job->sides[0].channel, a, offset, job->element_size);
    const void *y = vxsi_ref_element(&job->sides[1].channel, b, offset, job->element_size);
    found->states += job->count_states && vxsi_ref_is_active(&job->sides[0].masks, a, offset) !=
                                              vxsi_ref_is_active(&job->sides[1].masks, b, offset);
    if (!vxsi_element_same(x, y, job->element_size)) {
        uint64_t distance =
            vxsi_double_bits(vxsi_element_distance(x, y, job->type, job->element_size));
        found->distance = distance > found->distance ? distance : found->distance;
        found->bits = 1;
    }
}

VXSI_FN void vxsi_total_mismatch(const vxsi_comparison *job, uint64_t item, vxsi_mismatch found)
{
    vxsi_total_add(&job->totals, item, VXSI_COMPARE_STATES, found.states);
    vxsi_total_max(&job->totals, item, VXSI_COMPARE_DISTANCE, found.distance);
    vxsi_total_max(&job->totals, item, VXSI_COMPARE_BITS, found.bits);
}

typedef struct vxsi_compare_leaves_args {
    vxsi_comparison job;
    const vxs_coord *origins;
} vxsi_compare_leaves_args;

VXSI_TEAM_KERNEL(compare_leaves, const vxsi_compare_leaves_args *args, uint64_t leaf)
{
    vxsi_ref a = vxsi_index_find(&args->job.sides[0].index, args->origins[leaf]);
    vxsi_ref b = vxsi_index_find(&args->job.sides[1].index, args->origins[leaf]);
    vxsi_mismatch found = {0, 0, 0};
    VXSI_TEAM_FOR (i, VXS_LEAF_VOXELS) {
        vxsi_compare_voxel(&args->job, a, b, i, &found);
    }
    vxsi_mismatch whole = {vxsi_team_sum(found.states), vxsi_team_max(found.distance),
                           vxsi_team_max(found.bits)};
    if (VXSI_LANE == 0) {
        vxsi_total_mismatch(&args->job, leaf, whole);
    }
}

typedef struct vxsi_compare_tiles_args {
    vxsi_comparison job;
    vxsi_index index;
    const vxs_coord *nodes;
    int level;
    uint64_t first;
} vxsi_compare_tiles_args;

/* The item after the root's last slot stands for all the space that neither grid mentions. */
VXSI_ITEM_KERNEL(compare_tiles, const vxsi_compare_tiles_args *args, uint64_t item)
{
    uint64_t slot = args->first + item;
    vxsi_ref a = VXSI_REF_BACKGROUND;
    vxsi_ref b = VXSI_REF_BACKGROUND;
    if (args->level != VXSI_LEVEL_ROOT || slot < args->index.key_count) {
        if (!(vxsi_index_slot(&args->index, args->level, slot) & VXSI_REF_TILE)) {
            return;
        }
        vxs_coord at = vxsi_slot_origin(&args->index, args->nodes, args->level, slot);
        a = vxsi_index_find(&args->job.sides[0].index, at);
        b = vxsi_index_find(&args->job.sides[1].index, at);
    }
    vxsi_mismatch found = {0, 0, 0};
    vxsi_compare_voxel(&args->job, a, b, 0, &found);
    found.states <<= 3 * vxsi_slot_shift(args->level);
    vxsi_total_mismatch(&args->job, item, found);
}

#endif
