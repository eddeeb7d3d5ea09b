/* NanoVDB's quantised leaves (Fp4, Fp8, Fp16 and FpN): choosing their codes, and decoding them.
 * A level set's values keep their signs. */
#ifndef VXSI_IO_NVDB_QUANTIZE_KERNELS_H
#define VXSI_IO_NVDB_QUANTIZE_KERNELS_H

#include "io/nvdb/bytes.h"
#include "kernel/team.h"

#include <float.h>

/* A value is code * quantum + minimum. A code has 1 << width bits. */
typedef struct vxsi_nvdb_quantizer {
    float minimum, quantum;
    uint32_t width;
} vxsi_nvdb_quantizer;

VXSI_FN uint32_t vxsi_nvdb_top_code(vxsi_nvdb_quantizer quantizer)
{
    return (1U << (1U << quantizer.width)) - 1;
}

VXSI_FN float vxsi_nvdb_code_value(vxsi_nvdb_quantizer quantizer, uint32_t code)
{
    return (float)(int32_t)code * quantizer.quantum + quantizer.minimum;
}

VXSI_FN uint32_t vxsi_nvdb_code_at(const uint8_t *leaf, vxsi_nvdb_quantizer quantizer,
                                   uint32_t voxel)
{
    uint32_t bit = voxel << quantizer.width;
    uint32_t pair = (uint32_t)vxsi_nvdb_load(leaf + VXSI_NVDB_CODES + (size_t)(bit / 16) * 2, 2);
    return pair >> bit % 16 & vxsi_nvdb_top_code(quantizer);
}

/* The range of a leaf's values, or of what a code may be decoded to. */
typedef struct vxsi_nvdb_range {
    float low, high;
} vxsi_nvdb_range;

/* Readers differ in whether they round the product. */
VXSI_FN vxsi_nvdb_range vxsi_nvdb_decoded_range(vxsi_nvdb_quantizer quantizer, uint32_t code)
{
    float plain = vxsi_nvdb_code_value(quantizer, code);
    float fused = fmaf((float)(int32_t)code, quantizer.quantum, quantizer.minimum);
    vxsi_nvdb_range decoded = {vxsi_min(plain, fused), vxsi_max(plain, fused)};
    return decoded;
}

VXSI_FN bool vxsi_nvdb_is_finite(vxsi_nvdb_range range)
{
    return fabsf(range.low) <= FLT_MAX && fabsf(range.high) <= FLT_MAX;
}

/* For a team. An end is not finite if any value is not. */
VXSI_FN vxsi_nvdb_range vxsi_nvdb_range_of(const float *values)
{
    const uint32_t sign = 0x80000000U;
    uint32_t min = UINT32_MAX;
    uint32_t max = 0;
    VXSI_TEAM_FOR (i, VXS_LEAF_VOXELS) {
        uint32_t key = vxsi_flip_negative(vxsi_float_bits(values[i])) ^ sign;
        min = key < min ? key : min;
        max = key > max ? key : max;
    }
    min = ~(uint32_t)vxsi_team_max(~min);
    max = (uint32_t)vxsi_team_max(max);
    vxsi_nvdb_range range = {vxsi_bits_float(vxsi_flip_negative(min ^ sign)),
                             vxsi_bits_float(vxsi_flip_negative(max ^ sign))};
    return range;
}

/* The top code reaches the maximum and code 0 is the minimum, so every sign has a code. False if
 * floats cannot do that. */
VXSI_FN bool vxsi_nvdb_choose_quantizer(vxsi_nvdb_range range, uint32_t width,
                                        vxsi_nvdb_quantizer *quantizer)
{
    quantizer->minimum = range.low;
    quantizer->width = width;
    uint32_t top = vxsi_nvdb_top_code(*quantizer);
    quantizer->quantum = (float)(((double)range.high - (double)range.low) / top);
    if (!vxsi_nvdb_is_finite(range)) {
        return false;
    }
    while (vxsi_nvdb_decoded_range(*quantizer, top).low < range.high) {
        quantizer->quantum = vxsi_bits_float(vxsi_float_bits(quantizer->quantum) + 1);
    }
    return vxsi_nvdb_is_finite(vxsi_nvdb_decoded_range(*quantizer, top));
}

/* The nearest code to a distance above the minimum. */
VXSI_FN uint32_t vxsi_nvdb_code_near(vxsi_nvdb_quantizer quantizer, double distance)
{
    double code = quantizer.quantum > 0 ? distance / (double)quantizer.quantum + 0.5 : 0;
    return (uint32_t)(int32_t)vxsi_min_double(vxsi_max_double(code, 0),
                                              vxsi_nvdb_top_code(quantizer));
}

/* Sets the error to the most that the value moves, with a fused multiply-add or without. */
VXSI_FN uint32_t vxsi_nvdb_code_for(vxsi_nvdb_quantizer quantizer, float value, bool keep_signs,
                                    double *error)
{
    uint32_t code = vxsi_nvdb_code_near(quantizer, (double)value - (double)quantizer.minimum);
    vxsi_nvdb_range read = vxsi_nvdb_decoded_range(quantizer, code);
    while (keep_signs &&
           (value < 0 ? read.high >= 0 : read.low < 0 || (value > 0 && read.low == 0))) {
        code = value < 0 ? code - 1 : code + 1;
        read = vxsi_nvdb_decoded_range(quantizer, code);
    }
    *error = vxsi_max_double((double)read.high - (double)value, (double)value - (double)read.low);
    return code;
}

/* For a team. Returns the bits of the most that an active value moves. A lane takes 16 voxels in a
 * row, whose codes fill whole pairs of bytes. */
VXSI_FN uint64_t vxsi_nvdb_store_codes(vxsi_nvdb_quantizer quantizer, const float *values,
                                       const vxs_mask *active, bool keep_signs, uint8_t *leaf)
{
    double worst = 0;
    VXSI_TEAM_FOR (row, VXS_LEAF_VOXELS / 16) {
        uint32_t pair = 0;
        for (uint32_t i = 16 * row; i < 16 * row + 16; i++) {
            double error = 0;
            uint32_t bit = i << quantizer.width;
            pair |= vxsi_nvdb_code_for(quantizer, values[i], keep_signs, &error) << bit % 16;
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
    vxsi_nvdb_range range = vxsi_nvdb_range_of(values);
    uint32_t width = 0;
    for (; width < VXSI_NVDB_MOST_WIDTH; width++) {
        vxsi_nvdb_quantizer quantizer;
        bool fits = vxsi_nvdb_choose_quantizer(range, width, &quantizer);
        for (uint32_t i = VXSI_LANE; i < VXS_LEAF_VOXELS && fits; i += VXSI_LANES) {
            double error = 0;
            (void)vxsi_nvdb_code_for(quantizer, values[i], args->keep_signs, &error);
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
