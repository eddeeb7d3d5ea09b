/* Kernels that turn float leaves into codes, and back. */
#ifndef VXSI_GRID_QUANTIZE_KERNELS_H
#define VXSI_GRID_QUANTIZE_KERNELS_H

#include "kernel/quantizer.h"
#include "kernel/totals.h"

/* Maxima: the bits of an error, and the complement of an ordinal. */
enum { VXSI_QUANTIZE_ERROR, VXSI_QUANTIZE_BAD_LEAF, VXSI_QUANTIZE_TOTALS };

typedef struct vxsi_quantize_args {
    const float *values, *background;
    const vxs_mask *masks;
    uint32_t width, is_level_set;
    uint64_t first_ordinal;
    char *codes;
    vxsi_leaf_scale *scales;
    vxsi_totals totals;
} vxsi_quantize_args;

/* For a team. Returns the bits of the most that an active value moves. */
VXSI_FN uint64_t vxsi_pack_values(vxsi_packer *packer, const float *values, const vxs_mask *mask)
{
    double worst = 0;
    VXSI_TEAM_FOR (run, VXS_LEAF_VOXELS / VXSI_PACKED_RUN) {
        for (uint32_t place = VXSI_PACKED_RUN * run; place < VXSI_PACKED_RUN * (run + 1); place++) {
            double error = 0;
            uint32_t voxel = vxsi_voxel_at_place(place);
            bool is_active = vxs_mask_test(mask, voxel);
            vxsi_pack(
                packer, place, is_active,
                vxsi_code_for(packer->quantizer, values[voxel], packer->is_level_set, &error));
            worst = vxsi_max_double(is_active ? error : 0, worst);
        }
    }
    return vxsi_team_max(vxsi_double_bits(worst));
}

/* A leaf that cannot be quantised leaves its range in its scale, for the message. */
VXSI_TEAM_KERNEL(quantize, const vxsi_quantize_args *args, uint64_t leaf)
{
    const float *values = args->values + leaf * VXS_LEAF_VOXELS;
    vxsi_float_range range = vxsi_leaf_range(values);
    vxsi_leaf_scale scale = {range.low, range.high};
    vxsi_quantizer quantizer;
    uint64_t error = 0;
    bool fits = vxsi_choose_quantizer(range, args->width, &quantizer);
    if (fits) {
        vxsi_packer packer = vxsi_packer_of(quantizer, *args->background, args->is_level_set,
                                            args->codes + (leaf << (6 + args->width)));
        error = vxsi_pack_values(&packer, values, &args->masks[leaf]);
        scale = vxsi_packed_scale(&packer);
    }
    if (VXSI_LANE == 0) {
        args->scales[leaf] = scale;
        vxsi_total_max(&args->totals, leaf, fits ? VXSI_QUANTIZE_ERROR : VXSI_QUANTIZE_BAD_LEAF,
                       fits ? error : ~(args->first_ordinal + leaf));
    }
}

typedef struct vxsi_list_scales_args {
    const vxsi_leaf_scale *of_leaves;
    const float *tiles;
    uint64_t leaf_count;
    vxsi_leaf_scale *table;
} vxsi_list_scales_args;

VXSI_ITEM_KERNEL(list_scales, const vxsi_list_scales_args *args, uint64_t item)
{
    if (item < args->leaf_count) {
        args->table[item] = args->of_leaves[item];
    } else {
        vxsi_leaf_scale tile = {args->tiles[item - args->leaf_count], 0};
        args->table[item] = tile;
    }
}

typedef struct vxsi_dequantize_args {
    vxs_view view;
    uint64_t channel;
    float *values;
} vxsi_dequantize_args;

VXSI_TEAM_KERNEL(dequantize, const vxsi_dequantize_args *args, uint64_t leaf)
{
    const vxs_view *view = &args->view;
    vxsi_ref ordinal = view->masks.own_first + (uint32_t)leaf;
    VXSI_TEAM_FOR (i, VXS_LEAF_VOXELS) {
        args->values[leaf * VXS_LEAF_VOXELS + i] =
            vxsi_canonical(vxsi_decode_voxel(view, view->storage, (uint32_t)args->channel, ordinal,
                                             vxsi_voxel_coord(vxs_coord_of(0, 0, 0), i)));
    }
}

#endif
