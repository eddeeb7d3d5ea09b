/* The compact forms of a value: a half float, or a code of 4, 8 or 16 bits.
 *
 * A quantised leaf has 512 codes and a scale, and its values are those of NanoVDB's Fp4, Fp8 and
 * Fp16. The codes are in Morton order, so that the eight around a point lie in few words and few
 * cache lines. The tiles of a quantised grid are floats.
 *
 * Decoding must give the same bits under any compiler flags, since the library computed the
 * majorants from those bits. */
#ifndef VOXSPAN_VIEW_CODES_H
#define VOXSPAN_VIEW_CODES_H

#include "numbers.h"

/* How a view's values are held. For codes, the number is log2 of their bits. */
enum {
    VXSI_STORED_OTHERWISE = 0, /* in a type that cannot be sampled */
    VXSI_STORED_HALVES = 1,
    VXSI_STORED_4_BITS = 2,
    VXSI_STORED_8_BITS = 3,
    VXSI_STORED_16_BITS = 4,
    VXSI_STORED_FLOATS = 5
};

/* A value is code * |quantum| + minimum. The quantum's sign bit is set if vxsi_restored changes any
 * of the leaf's inactive values, so that other leaves need no look at their masks. */
typedef struct VXSI_ALIGNED(8) vxsi_leaf_scale {
    float minimum, quantum;
} vxsi_leaf_scale;

VXSI_INLINE int vxsi_scale_restores(vxsi_leaf_scale scale)
{
    return (int)(vxsi_bits_of_float(scale.quantum) >> 31);
}

VXSI_INLINE uint32_t vxsi_spread_bits(int32_t coordinate)
{
    uint32_t bits = (uint32_t)coordinate & 7;
    return (bits | bits << 2 | bits << 4) & 0x49;
}

/* The place of a voxel's code in its leaf, from 0 to 511. */
VXSI_INLINE uint32_t vxsi_code_place(vxs_coord at)
{
    return 4 * vxsi_spread_bits(at.x) + 2 * vxsi_spread_bits(at.y) + vxsi_spread_bits(at.z);
}

/* The product is rounded, even where the compiler would fuse it with the sum. */
VXSI_INLINE float vxsi_scaled_code(float code, float quantum, float minimum)
{
#ifdef __CUDA_ARCH__
    float product = __fmul_rn(code, quantum);
#else
    volatile float product = code * quantum;
#endif
    return product + minimum;
}

/* Most inactive values were the background, or its negation in a level set. Codes only come near
 * it, so an inactive value within a quantum of it is restored exactly. */
VXSI_INLINE float vxsi_restored(float value, float quantum, float background, int is_level_set)
{
    const float four_epsilons = 4.76837158203125e-7F;
    float nearest = is_level_set && value < 0 ? -background : background;
    float reach = quantum + four_epsilons * vxsi_magnitude(background);
    return vxsi_magnitude(value - nearest) <= reach ? nearest : value;
}

/* The value of an IEEE 754 binary16. */
VXSI_INLINE float vxsi_half_to_float(uint32_t half)
{
    const float least = 5.9604644775390625e-8F;
    uint32_t sign = (half & 0x8000U) << 16;
    uint32_t magnitude = half & 0x7fffU;
    uint32_t rebias = magnitude >= 0x7c00U ? 224U : 112U;
    uint32_t subnormal = vxsi_bits_of_float((float)(int32_t)magnitude * least);
    return vxsi_float_of_bits(
        sign | (magnitude < 0x0400U ? subnormal : (magnitude << 13) + (rebias << 23)));
}

/* The two bytes that hold a bit. */
VXSI_INLINE uint32_t vxsi_pair_at(const char *leaf, uint32_t bit)
{
    return ((const unsigned short *)leaf)[bit / 16];
}

/* The code of 1 << width bits that begins at that bit. */
VXSI_INLINE float vxsi_code_in(uint32_t pair, uint32_t width, uint32_t bit)
{
    return (float)(int32_t)(pair >> bit % 16 & ((1U << (1U << width)) - 1));
}

#endif
