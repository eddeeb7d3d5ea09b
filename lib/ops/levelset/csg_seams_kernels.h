/* Kernels that mend the seams of CSG; see csg_seams.c. */
#ifndef VXSI_OPS_LEVELSET_CSG_SEAMS_KERNELS_H
#define VXSI_OPS_LEVELSET_CSG_SEAMS_KERNELS_H

#include "ops/levelset/csg_leaf.h"

/* A bit for each voxel of a leaf. */
typedef struct vxsi_welds {
    uint32_t either[VXS_LEAF_VOXELS / 32], inside[VXS_LEAF_VOXELS / 32];
} vxsi_welds;

typedef struct vxsi_find_welds_args {
    vxsi_channel_view values;
    const vxsi_ref *neighbours;
    const uint8_t *zeros; /* whether a leaf has any such voxel; others get no welds */
    vxsi_welds *welds;
    double epsilon;
} vxsi_find_welds_args;

/* The value beside a voxel of a leaf, across one of its faces. */
VXSI_FN float vxsi_value_beside(const vxsi_find_welds_args *args, const vxsi_ref *around,
                                const float *values, uint32_t voxel, int face)
{
    vxs_coord at =
        vxsi_coord_sum(vxsi_voxel_coord(vxs_coord_of(0, 0, 0), voxel), vxsi_face_step(face));
    return (uint32_t)vxsi_coord_along(at, face / 2) < 8
               ? values[vxs_voxel_offset(at)]
               : vxsi_value_around(&args->values, around, at);
}

/* The sign that a voxel has on both sides along some axis, or 0. */
VXSI_FN int vxsi_sign_around(const vxsi_find_welds_args *args, const vxsi_ref *around,
                             const float *values, uint32_t voxel)
{
    float epsilon = (float)args->epsilon;
    int sign = 0;
    VXSI_UNROLL
    for (int axis = 0; axis < 3; axis++) {
        float before = vxsi_value_beside(args, around, values, voxel, 2 * axis);
        float after = vxsi_value_beside(args, around, values, voxel, 2 * axis + 1);
        sign = vxsi_max(before, after) < -epsilon  ? -1
               : vxsi_min(before, after) > epsilon ? 1
                                                   : sign;
    }
    return sign;
}

/* A voxel that is zero but for rounding takes the sign of what lies on both sides. */
VXSI_TEAM_KERNEL(find_welds, const vxsi_find_welds_args *args, uint64_t leaf)
{
    if (!args->zeros[leaf]) {
        return;
    }
    const vxsi_ref *around = args->neighbours + leaf * VXSI_NEIGHBOURS;
    const float *values = vxsi_cell_of(&args->values, around[VXSI_CENTRE]).leaf;
    for (uint32_t row = 0; row < VXS_LEAF_VOXELS / 32; row++) {
        uint32_t zeros = 0, inside = 0, outside = 0;
        VXSI_VOTE(zeros, bit, fabsf((values + (size_t)row * 32)[bit]) <= (float)args->epsilon);
        VXSI_TEAM_FOR_BITS (bit, zeros) {
            int sign =
                zeros >> bit & 1 ? vxsi_sign_around(args, around, values, row * 32 + bit) : 0;
            inside |= (uint32_t)vxsi_team_ballot(sign < 0, bit);
            outside |= (uint32_t)vxsi_team_ballot(sign > 0, bit);
        }
        if (VXSI_LANE == 0) {
            args->welds[leaf].inside[row] = inside;
            args->welds[leaf].either[row] = inside | outside;
        }
    }
}

typedef struct vxsi_apply_welds_args {
    const uint8_t *zeros;
    const vxsi_welds *welds;
    float *leaves;
    double epsilon;
} vxsi_apply_welds_args;

VXSI_TEAM_KERNEL(apply_welds, const vxsi_apply_welds_args *args, uint64_t leaf)
{
    const vxsi_welds *welds = args->welds + leaf;
    float *values = args->leaves + leaf * VXS_LEAF_VOXELS;
    for (uint32_t row = 0; row < VXS_LEAF_VOXELS / 32 && args->zeros[leaf]; row++) {
        VXSI_TEAM_FOR_BITS (bit, vxsi_own_bits(welds->either[row])) {
            float *value = values + (row * 32 + bit);
            *value = welds->inside[row] >> bit & 1 ? -(float)args->epsilon : fabsf(*value);
        }
    }
}

typedef struct vxsi_choose_patch_args {
    const uint32_t *hops;
    uint8_t *leaf_marks;
    uint64_t most_hops;
} vxsi_choose_patch_args;

VXSI_ITEM_KERNEL(choose_patch, const vxsi_choose_patch_args *args, uint64_t leaf)
{
    args->leaf_marks[leaf] =
        args->hops[leaf] <= args->most_hops ? VXSI_MARK_CHILD : VXSI_MARK_BACKGROUND;
}

typedef struct vxsi_flag_patch_args {
    vxsi_index whole;
    vxsi_span hops;
    const vxs_coord *origins;
    uint8_t *films;
} vxsi_flag_patch_args;

VXSI_ITEM_KERNEL(flag_patch, const vxsi_flag_patch_args *args, uint64_t leaf)
{
    vxsi_ref ordinal = vxsi_index_find(&args->whole, args->origins[leaf]);
    args->films[leaf] = !*(const uint32_t *)vxsi_span_at(&args->hops, ordinal, sizeof(uint32_t));
}

typedef struct vxsi_paste_patch_args {
    vxsi_index index;
    vxsi_channel_view patch;
    const vxs_coord *origins;
    const uint32_t *hops;
    uint32_t most_hops;
    float background;
    vxsi_csg_output out;
} vxsi_paste_patch_args;

/* The sum of empty leaves is again that of the whole grid. */
VXSI_TEAM_KERNEL(paste_patch, const vxsi_paste_patch_args *args, uint64_t leaf)
{
    if (args->hops[leaf] > args->most_hops) {
        vxsi_total_add(&args->out.totals, leaf, VXSI_EMPTY_LEAVES,
                       VXSI_LANE == 0 && args->out.leaf_marks[leaf] != VXSI_MARK_CHILD);
        return;
    }
    vxsi_cell cell = vxsi_cell_of(&args->patch, vxsi_index_find(&args->index, args->origins[leaf]));
    vxsi_held_leaf held;
    VXSI_FOR_HELD (row, own) {
        held.rows[row][own] = vxsi_cell_value(cell, (uint32_t)vxsi_held_voxel(row, own));
    }
    vxsi_store_csg_leaf(&args->out, leaf, &held, NULL, args->background);
}

#endif
