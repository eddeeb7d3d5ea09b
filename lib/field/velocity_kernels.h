/* Kernels that choose where a velocity is extended, and from which voxels. */
#ifndef VXSI_FIELD_VELOCITY_KERNELS_H
#define VXSI_FIELD_VELOCITY_KERNELS_H

#include "field/mapping.h"
#include "kernel/totals.h"

typedef struct vxsi_mark_images_args {
    vxsi_marks marks;
    vxsi_index stored;
    vxsi_affine map;
    double margin;
    const vxs_coord *origins;
} vxsi_mark_images_args;

/* Leaves around a leaf's image, except within the stored active tiles. */
VXSI_TEAM_KERNEL(mark_images, const vxsi_mark_images_args *args, uint64_t leaf)
{
    vxsi_lattice cells = vxsi_lattice_over(
        vxsi_staggered_box(&args->map, args->origins[leaf], 8, args->margin), 3, false);
    for (uint64_t i = VXSI_LANE; i < vxsi_lattice_count(&cells); i += VXSI_LANES) {
        vxs_coord at = vxsi_lattice_point(&cells, i);
        if (!vxsi_is_active_tile(vxsi_index_find(&args->stored, at))) {
            vxsi_mark(&args->marks, at, VXSI_MARK_CHILD);
        }
    }
}

typedef struct vxsi_activate_reversals_args {
    const vxsi_ref *neighbours;
    vxsi_span before;
    vxsi_channel_view channels[3];
    vxs_mask *masks;
} vxsi_activate_reversals_args;

/* Whether a voxel's two neighbours along an axis are active, and point in opposite ways. */
VXSI_FN bool vxsi_reverses(const vxsi_activate_reversals_args *args, const vxsi_ref *around,
                           vxs_coord at, int axis)
{
    vxsi_ref refs[2];
    uint32_t offsets[2];
    VXSI_UNROLL
    for (int side = 0; side < 2; side++) {
        vxs_coord next = vxsi_coord_sum(at, vxsi_axis_step(axis, 2 * side - 1));
        refs[side] = around[vxsi_neighbour(next.x >> 3, next.y >> 3, next.z >> 3)];
        offsets[side] = vxs_voxel_offset(next);
        if (!vxsi_ref_is_active(&args->before, refs[side], offsets[side])) {
            return false;
        }
    }
    float dot = 0;
    for (uint32_t c = 0; c < 3; c++) {
        dot += vxsi_cell_value(vxsi_cell_of(&args->channels[c], refs[0]), offsets[0]) *
               vxsi_cell_value(vxsi_cell_of(&args->channels[c], refs[1]), offsets[1]);
    }
    return dot < 0;
}

VXSI_TEAM_KERNEL(activate_reversals, const vxsi_activate_reversals_args *args, uint64_t leaf)
{
    const vxsi_ref *around = args->neighbours + leaf * VXSI_NEIGHBOURS;
    for (uint32_t x = 0; x < 8; x++) {
        uint64_t active = vxsi_cell_states(&args->before, around[VXSI_CENTRE], x);
        uint64_t states = 0;
        VXSI_TEAM_FOR (bit, 64) {
            vxs_coord at = vxsi_voxel_coord(vxs_coord_of(0, 0, 0), 64 * x + bit);
            bool counts = active >> bit & 1;
            for (int axis = 0; axis < 3 && !counts; axis++) {
                counts = vxsi_reverses(args, around, at, axis);
            }
            states |= vxsi_team_ballot(counts, bit);
        }
        if (VXSI_LANE == 0) {
            args->masks[leaf].words[x] = states;
        }
    }
}

typedef struct vxsi_activate_unlike_args {
    vxsi_totals added;
    const float *leaves;
    float value;
    vxs_mask *masks;
} vxsi_activate_unlike_args;

VXSI_TEAM_KERNEL(activate_unlike, const vxsi_activate_unlike_args *args, uint64_t leaf)
{
    for (uint32_t x = 0; x < 8; x++) {
        const float *slab = args->leaves + (leaf * 8 + x) * 64;
        uint64_t unlike = 0;
        VXSI_TEAM_FOR (bit, 64) {
            unlike |= vxsi_team_ballot(slab[bit] != args->value, bit);
        }
        if (VXSI_LANE == 0) {
            vxsi_total_add(&args->added, leaf, 0,
                           vxsi_popcount(unlike & ~args->masks[leaf].words[x]));
            args->masks[leaf].words[x] |= unlike;
        }
    }
}

#endif
