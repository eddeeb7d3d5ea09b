/* Choosing the codes of a quantised leaf, for NanoVDB's files and for our own grids, and packing
 * them as view/codes.h reads them. A level set's values keep their signs. */
#ifndef VXSI_KERNEL_QUANTIZER_H
#define VXSI_KERNEL_QUANTIZER_H

#include "kernel/cells.h"
#include "kernel/team.h"

#include <float.h>

/* A value is code * quantum + minimum. A code has 1 << width bits. */
typedef struct vxsi_quantizer {
    float minimum, quantum;
    uint32_t width;
} vxsi_quantizer;

VXSI_FN uint32_t vxsi_top_code(vxsi_quantizer quantizer)
{
    return (1U << (1U << quantizer.width)) - 1;
}

VXSI_FN float vxsi_code_value(vxsi_quantizer quantizer, uint32_t code)
{
    return (float)(int32_t)code * quantizer.quantum + quantizer.minimum;
}

/* The range of a leaf's values, or of what a code may be decoded to. */
typedef struct vxsi_float_range {
    float low, high;
} vxsi_float_range;

/* Readers differ in whether they round the product. */
VXSI_FN vxsi_float_range vxsi_decoded_range(vxsi_quantizer quantizer, uint32_t code)
{
    float plain = vxsi_code_value(quantizer, code);
    float fused = fmaf((float)(int32_t)code, quantizer.quantum, quantizer.minimum);
    vxsi_float_range decoded = {vxsi_min(plain, fused), vxsi_max(plain, fused)};
    return decoded;
}

VXSI_FN bool vxsi_range_is_finite(vxsi_float_range range)
{
    return fabsf(range.low) <= FLT_MAX && fabsf(range.high) <= FLT_MAX;
}

/* For a team. An end is not finite if any value is not. */
VXSI_FN vxsi_float_range vxsi_leaf_range(const float *values)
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
    vxsi_float_range range = {vxsi_bits_float(vxsi_flip_negative(min ^ sign)),
                              vxsi_bits_float(vxsi_flip_negative(max ^ sign))};
    return range;
}

/* The top code reaches the maximum and code 0 is the minimum, so every sign has a code. False if
 * floats cannot do that. */
VXSI_FN bool vxsi_choose_quantizer(vxsi_float_range range, uint32_t width,
                                   vxsi_quantizer *quantizer)
{
    quantizer->minimum = range.low;
    quantizer->width = width;
    uint32_t top = vxsi_top_code(*quantizer);
    quantizer->quantum = (float)(((double)range.high - (double)range.low) / top);
    if (!vxsi_range_is_finite(range)) {
        return false;
    }
    while (vxsi_decoded_range(*quantizer, top).low < range.high) {
        quantizer->quantum = vxsi_bits_float(vxsi_float_bits(quantizer->quantum) + 1);
    }
    return vxsi_range_is_finite(vxsi_decoded_range(*quantizer, top));
}

/* The nearest code to a distance above the minimum. */
VXSI_FN uint32_t vxsi_code_near(vxsi_quantizer quantizer, double distance)
{
    double code = quantizer.quantum > 0 ? distance / (double)quantizer.quantum + 0.5 : 0;
    return (uint32_t)(int32_t)vxsi_min_double(vxsi_max_double(code, 0), vxsi_top_code(quantizer));
}

/* Sets the error to the most that the value moves, with a fused multiply-add or without. */
VXSI_FN uint32_t vxsi_code_for(vxsi_quantizer quantizer, float value, bool keep_signs,
                               double *error)
{
    uint32_t code = vxsi_code_near(quantizer, (double)value - (double)quantizer.minimum);
    vxsi_float_range read = vxsi_decoded_range(quantizer, code);
    while (keep_signs &&
           (value < 0 ? read.high >= 0 : read.low < 0 || (value > 0 && read.low == 0))) {
        code = value < 0 ? code - 1 : code + 1;
        read = vxsi_decoded_range(quantizer, code);
    }
    *error = vxsi_max_double((double)read.high - (double)value, (double)value - (double)read.low);
    return code;
}

/* A lane packs this many places in a row, whose codes fill whole pairs of bytes. */
enum { VXSI_PACKED_RUN = 16 };

/* The offset of the voxel for which vxsi_code_place gives this place. */
VXSI_FN uint32_t vxsi_voxel_at_place(uint32_t place)
{
    uint32_t offset = 0;
    VXSI_UNROLL
    for (uint32_t axis = 0; axis < 3; axis++) {
        uint32_t bits = place >> axis & 0x49;
        offset |= ((bits | bits >> 2 | bits >> 4) & 7) << 3 * axis;
    }
    return offset;
}

/* One lane's state while a team fills a leaf of a quantised grid. */
typedef struct vxsi_packer {
    vxsi_quantizer quantizer;
    float background;
    bool is_level_set, restores;
    uint32_t pair;
    uint16_t *pairs;
} vxsi_packer;

VXSI_FN vxsi_packer vxsi_packer_of(vxsi_quantizer quantizer, float background, bool is_level_set,
                                   void *leaf)
{
    vxsi_packer packer = {quantizer, background, is_level_set, false, 0, (uint16_t *)leaf};
    return packer;
}

VXSI_FN void vxsi_pack(vxsi_packer *packer, uint32_t place, bool is_active, uint32_t code)
{
    float value = vxsi_code_value(packer->quantizer, code);
    float restored =
        vxsi_restored(value, packer->quantizer.quantum, packer->background, packer->is_level_set);
    uint32_t bit = place << packer->quantizer.width;
    packer->restores |= !is_active && vxsi_float_bits(restored) != vxsi_float_bits(value);
    packer->pair |= code << bit % 16;
    if ((bit + (1U << packer->quantizer.width)) % 16 == 0) {
        packer->pairs[bit / 16] = (uint16_t)packer->pair;
        packer->pair = 0;
    }
}

/* For a team, once it has packed every place. */
VXSI_FN vxsi_leaf_scale vxsi_packed_scale(const vxsi_packer *packer)
{
    float quantum = fabsf(packer->quantizer.quantum);
    vxsi_leaf_scale scale = {packer->quantizer.minimum,
                             vxsi_team_any(packer->restores) ? -quantum : quantum};
    return scale;
}

#endif
