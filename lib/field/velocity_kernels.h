/* Kernels that choose where a velocity is extended, and from which voxels. */
#ifndef VXSI_FIELD_VELOCITY_KERNELS_H
#define VXSI_FIELD_VELOCITY_KERNELS_H

#include "field/mapping.h"
#include "kernel/float3.h"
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

typedef struct vxsi_activate_zeros_args {
    const vxsi_ref *neighbours;
    vxsi_span before;
    vxsi_channel_view channels[3];
    const vxs_mask *beside; /* the active voxels, and those at their faces */
    vxs_mask *masks;
} vxsi_activate_zeros_args;

/* Reads a voxel in or around a leaf, and says whether it is active. */
VXSI_FN bool vxsi_read_active(const vxsi_activate_zeros_args *args, const vxsi_ref *around,
                              vxs_coord at, vxs_float3 *velocity)
{
    vxsi_ref ref = around[vxsi_neighbour(at.x >> 3, at.y >> 3, at.z >> 3)];
    uint32_t offset = vxs_voxel_offset(at);
    if (!vxsi_ref_is_active(&args->before, ref, offset)) {
        return false;
    }
    *velocity = vxs_float3_of(vxsi_cell_value(vxsi_cell_of(&args->channels[0], ref), offset),
                              vxsi_cell_value(vxsi_cell_of(&args->channels[1], ref), offset),
                              vxsi_cell_value(vxsi_cell_of(&args->channels[2], ref), offset));
    return true;
}

VXSI_FN bool vxsi_is_slower(vxs_float3 a, float share, vxs_float3 b)
{
    return vxsi_float3_square(a) < share * share * vxsi_float3_square(b);
}

/* Whether the flow that comes to a voxel across one face reverses beyond it, or dies out there. A
 * speed that falls evenly to 0 has ratios of at most 1/2 and 2/3 in the last three voxels. */
VXSI_FN bool vxsi_stops_at(const vxsi_activate_zeros_args *args, const vxsi_ref *around,
                           vxs_coord at, int face)
{
    vxs_coord next = vxsi_coord_sum(at, vxsi_face_step(face));
    vxs_coord second = vxsi_coord_sum(next, vxsi_face_step(face));
    vxs_float3 near, far, furthest;
    if (!vxsi_read_active(args, around, next, &near)) {
        return false;
    }
    if (vxsi_read_active(args, around, vxsi_coord_sum(at, vxsi_face_step(face ^ 1)), &far)) {
        return vxsi_float3_dot(near, far) < 0;
    }
    return vxsi_read_active(args, around, second, &far) && vxsi_is_slower(near, 0.6F, far) &&
           vxsi_read_active(args, around, vxsi_coord_sum(second, vxsi_face_step(face)),
                            &furthest) &&
           vxsi_is_slower(far, 0.8F, furthest);
}

VXSI_TEAM_KERNEL(activate_zeros, const vxsi_activate_zeros_args *args, uint64_t leaf)
{
    const vxsi_ref *around = args->neighbours + leaf * VXSI_NEIGHBOURS;
    for (uint32_t x = 0; x < 8; x++) {
        uint64_t states = vxsi_cell_states(&args->before, around[VXSI_CENTRE], x);
        uint64_t candidates = args->beside[leaf].words[x] & ~states;
        VXSI_TEAM_FOR (bit, candidates ? 64U : 0U) {
            vxs_coord at = vxsi_voxel_coord(vxs_coord_of(0, 0, 0), 64 * x + bit);
            bool counts = false;
            for (int face = 0; face < 6 && candidates >> bit & 1 && !counts; face++) {
                counts = vxsi_stops_at(args, around, at, face);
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
