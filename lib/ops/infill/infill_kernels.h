/* Kernels that mark and fill the leaves of a lattice in a solid; see infill.c. */
#ifndef VXSI_OPS_INFILL_INFILL_KERNELS_H
#define VXSI_OPS_INFILL_INFILL_KERNELS_H

#include "field/band_units.h"
#include "kernel/totals.h"
#include "ops/infill/pattern.h"

typedef struct vxsi_mark_infill_args {
    vxsi_marks marks;
    vxsi_index solid, core; /* the core is what a skin leaves hollow, or else the solid again */
    vxsi_pattern pattern;
    const vxs_coord *nodes;
    uint64_t first;
    float hollow_beyond, solid_within; /* distances in cells, with the band */
    float diagonal;                    /* of a voxel, in cells */
    uint32_t has_skin;
} vxsi_mark_infill_args;

/* A mark for what a slot holds. */
VXSI_FN uint32_t vxsi_slot_content(const vxsi_index *index, vxs_coord origin, int level)
{
    vxsi_ref ref = vxsi_index_descend(index, origin, level);
    return ref & VXSI_REF_TILE ? vxsi_mark_of(ref) : (uint32_t)VXSI_MARK_CHILD;
}

VXSI_FN uint32_t vxsi_lattice_content(const vxsi_mark_infill_args *args, vxs_coord origin,
                                      int level)
{
    const vxsi_pattern *pattern = &args->pattern;
    float half = (float)((1 << vxsi_slot_shift(level)) - 1) * 0.5F;
    vxs_float3 centre = vxsi_place_in_cell(pattern, origin, (double)half);
    float distance = vxsi_pattern_distance(pattern->table, pattern->bits, pattern->kind, centre.x,
                                           centre.y, centre.z);
    float reach = 1.05F * half * args->diagonal; /* a table's slope is not quite 1 */
    return distance - reach > args->hollow_beyond  ? VXSI_MARK_BACKGROUND
           : distance + reach < args->solid_within ? VXSI_MARK_INSIDE
                                                   : VXSI_MARK_CHILD;
}

/* An item is a slot, and at the root one of the solid's. */
VXSI_ITEM_KERNEL(mark_infill, const vxsi_mark_infill_args *args, uint64_t item)
{
    int level = args->marks.level;
    uint64_t slot = args->first + item;
    vxs_coord origin = level == VXSI_LEVEL_ROOT
                           ? vxsi_key_origin(args->solid.keys[slot])
                           : vxsi_slot_origin(&args->marks.index, args->nodes, level, slot);
    uint32_t solid = vxsi_slot_content(&args->solid, origin, level);
    if (solid == VXSI_MARK_BACKGROUND) {
        return;
    }
    uint32_t core =
        args->has_skin ? vxsi_slot_content(&args->core, origin, level) : (uint32_t)VXSI_MARK_INSIDE;
    uint32_t filler = core == VXSI_MARK_BACKGROUND ? (uint32_t)VXSI_MARK_INSIDE
                                                   : vxsi_lattice_content(args, origin, level);
    if (filler == VXSI_MARK_BACKGROUND && core == VXSI_MARK_INSIDE) {
        return;
    }
    uint32_t mark = solid == VXSI_MARK_INSIDE && filler == VXSI_MARK_INSIDE ? VXSI_MARK_INSIDE
                                                                            : VXSI_MARK_CHILD;
    if (level == VXSI_LEVEL_ROOT) {
        vxsi_mark_root(&args->marks, origin, mark);
    } else {
        vxsi_mark_slot(&args->marks, slot, mark);
    }
}

/* Counts of the voxels inside the lattice and the core: all, and those whose wall was too thin. */
enum { VXSI_LATTICE_VOXELS, VXSI_THICKENED_VOXELS, VXSI_INFILL_SUMS };

typedef struct vxsi_infill_operand {
    vxsi_index index;
    vxsi_channel_view channel;
} vxsi_infill_operand;

typedef struct vxsi_fill_infill_args {
    vxsi_totals totals;
    vxsi_infill_operand solid, core;
    vxsi_pattern pattern;
    const vxs_coord *origins;
    const float *factors; /* the mask's samples; may be NULL */
    float *leaves;
    /* These are in world units. */
    float cell, half_wall, least_half_wall;
    float background;
    float skin_limits[2]; /* on the core's complement: without a skin, both are the background */
} vxsi_fill_infill_args;

VXSI_FN void vxsi_write_distances(const vxsi_fill_infill_args *args, vxs_infill kind,
                                  vxs_coord origin, float *__restrict values)
{
    const vxsi_pattern *pattern = &args->pattern;
    const float *table = pattern->table;
    uint32_t bits = pattern->bits;
    vxs_float3 corner = vxsi_place_in_cell(pattern, origin, 0);
    float steps[9];
    VXSI_UNROLL
    for (int i = 0; i < 9; i++) {
        steps[i] = (float)pattern->to_cells[i / 3][i % 3];
    }
    VXSI_SIMD
    for (int32_t i = 0; i < VXS_LEAF_VOXELS / (int32_t)VXSI_LANES; i++) {
        int32_t voxel = i * (int32_t)VXSI_LANES + (int32_t)VXSI_LANE;
        float x = (float)(voxel >> 6), y = (float)(voxel >> 3 & 7), z = (float)(voxel & 7);
        values[voxel] = vxsi_pattern_distance(
            table, bits, kind, corner.x + (x * steps[0] + y * steps[1] + z * steps[2]),
            corner.y + (x * steps[3] + y * steps[4] + z * steps[5]),
            corner.z + (x * steps[6] + y * steps[7] + z * steps[8]));
    }
}

VXSI_FN vxsi_cell vxsi_operand_cell(const vxsi_infill_operand *operand, vxs_coord origin)
{
    return vxsi_cell_of(&operand->channel, vxsi_index_find(&operand->index, origin));
}

/* The lattice's distances go to the leaf first, in a loop with no branch. */
VXSI_TEAM_KERNEL(fill_infill, const vxsi_fill_infill_args *args, uint64_t leaf)
{
    vxs_coord origin = args->origins[leaf];
    float *values = args->leaves + leaf * VXS_LEAF_VOXELS;
    if (args->pattern.kind == VXS_INFILL_CUBIC) {
        vxsi_write_distances(args, VXS_INFILL_CUBIC, origin, values);
    } else if (args->pattern.kind == VXS_INFILL_OCTET) {
        vxsi_write_distances(args, VXS_INFILL_OCTET, origin, values);
    } else {
        vxsi_write_distances(args, VXS_INFILL_GYROID, origin, values);
    }
    vxsi_team_sync();
    vxsi_cell solid = vxsi_operand_cell(&args->solid, origin),
              core = vxsi_operand_cell(&args->core, origin);
    const float cell = args->cell, half_wall = args->half_wall, least = args->least_half_wall;
    const float background = args->background, skin_low = args->skin_limits[0],
                skin_high = args->skin_limits[1];
    float inside[4] = {0, 0, 0, 0}, thickened[4] = {0, 0, 0, 0};
    VXSI_TEAM_FOR (i, VXS_LEAF_VOXELS / 4) {
        vxsi_quad outer = vxsi_cell_quad(solid, 4 * i), inner = vxsi_cell_quad(core, 4 * i);
        vxsi_quad factors = args->factors ? vxsi_quad_load((const vxsi_quad *)args->factors +
                                                           leaf * (VXS_LEAF_VOXELS / 4) + i)
                                          : vxsi_quad_of(1);
        vxsi_quad quad = vxsi_quad_load((vxsi_quad *)values + i);
        VXSI_SIMD
        for (int z = 0; z < 4; z++) {
            float half = half_wall * factors.at[z];
            float lattice = half > 0 ? quad.at[z] * cell - vxsi_max(half, least) : background;
            float counts = vxsi_max(lattice, inner.at[z]) < 0 ? 1.0F : 0.0F;
            inside[z] += counts;
            thickened[z] += half < least ? counts : 0.0F;
            float filler = vxsi_min(lattice, vxsi_min(vxsi_max(-inner.at[z], skin_low), skin_high));
            quad.at[z] = vxsi_min(vxsi_max(outer.at[z], filler), background) + 0; /* no -0 */
        }
        vxsi_quad_store((vxsi_quad *)values + i, quad);
    }
    uint64_t counts =
        vxsi_team_sum((uint32_t)(inside[0] + inside[1] + inside[2] + inside[3]) |
                      (uint32_t)(thickened[0] + thickened[1] + thickened[2] + thickened[3]) << 16);
    vxsi_total_add(&args->totals, leaf, VXSI_LATTICE_VOXELS, VXSI_LANE ? 0 : counts & 0xffff);
    vxsi_total_add(&args->totals, leaf, VXSI_THICKENED_VOXELS, VXSI_LANE ? 0 : counts >> 16);
}

#endif
