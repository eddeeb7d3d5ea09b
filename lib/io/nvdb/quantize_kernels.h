/* The codes of NanoVDB's quantised leaves (Fp4, Fp8, Fp16 and FpN), and the widths of FpN's. */
#ifndef VXSI_IO_NVDB_QUANTIZE_KERNELS_H
#define VXSI_IO_NVDB_QUANTIZE_KERNELS_H

#include "io/nvdb/bytes.h"
#include "kernel/quantizer.h"

VXSI_FN uint32_t vxsi_nvdb_code_at(const uint8_t *leaf, vxsi_quantizer quantizer, uint32_t voxel)
{
    uint32_t bit = voxel << quantizer.width;
    uint32_t pair = (uint32_t)vxsi_nvdb_load(leaf + VXSI_NVDB_CODES + (size_t)(bit / 16) * 2, 2);
    return pair >> bit % 16 & vxsi_top_code(quantizer);
}

/* For a team. Returns the bits of the most that an active value moves. A lane takes 16 voxels in a
 * row, whose codes fill whole pairs of bytes. */
VXSI_FN uint64_t vxsi_nvdb_store_codes(vxsi_quantizer quantizer, const float *values,
                                       const vxs_mask *active, bool keep_signs, uint8_t *leaf)
{
    double worst = 0;
    VXSI_TEAM_FOR (row, VXS_LEAF_VOXELS / 16) {
        uint32_t pair = 0;
        for (uint32_t i = 16 * row; i < 16 * row + 16; i++) {
            double error = 0;
            uint32_t bit = i << quantizer.width;
            pair |= vxsi_code_for(quantizer, values[i], keep_signs, &error) << bit % 16;
            worst = vxsi_max_double(vxs_mask_test(active, i) ? error : 0, worst);
            if ((bit + (1U << quantizer.width)) % 16 == 0) {
                vxsi_nvdb_store(leaf + VXSI_NVDB_CODES + (size_t)(bit / 16) * 2, 2, pair);
                pair = 0;
            }
        }
    }
    return vxsi_team_max(vxsi_double_bits(worst));
}

typedef struct vxsi_nvdb_choose_widths_args {
    const float *values;
    double max_error;
    bool keep_signs;
    uint8_t *widths;
    uint64_t *sizes;
} vxsi_nvdb_choose_widths_args;

/* The narrowest codes that keep to the error, or else the widest. Samplers read inactive values
 * too, so those count. */
VXSI_TEAM_KERNEL(nvdb_choose_widths, const vxsi_nvdb_choose_widths_args *args, uint64_t leaf)
{
    const float *values = args->values + leaf * VXS_LEAF_VOXELS;
    vxsi_float_range range = vxsi_leaf_range(values);
    uint32_t width = 0;
    for (; width < VXSI_NVDB_MOST_WIDTH; width++) {
        vxsi_quantizer quantizer;
        bool fits = vxsi_choose_quantizer(range, width, &quantizer);
        for (uint32_t i = VXSI_LANE; i < VXS_LEAF_VOXELS && fits; i += VXSI_LANES) {
            double error = 0;
            (void)vxsi_code_for(quantizer, values[i], args->keep_signs, &error);
            fits = error <= args->max_error;
        }
        if (!vxsi_team_any(!fits)) {
            break;
        }
    }
    if (VXSI_LANE == 0) {
        args->widths[leaf] = (uint8_t)width;
        args->sizes[leaf] = vxsi_nvdb_quantized_size(width);
    }
}

#endif
