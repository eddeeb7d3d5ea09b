/* Arithmetic that gives the same bits on every device.
 *
 * Both compilers are told not to contract a multiplication and an addition, so kernels call fmaf
 * where they want one rounding. Of libm, only what IEEE 754 defines exactly may reach a result:
 * sqrt, fma, fabs, floor, ceil and the like. Other functions are written out here. */
#ifndef VXSI_KERNEL_MATH_H
#define VXSI_KERNEL_MATH_H

#include "kernel/portable.h"

#include <math.h>

VXSI_FN uint32_t vxsi_float_bits(float value)
{
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

VXSI_FN float vxsi_bits_float(uint32_t bits)
{
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

VXSI_FN uint64_t vxsi_double_bits(double value)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

VXSI_FN double vxsi_bits_double(uint64_t bits)
{
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* Processors disagree on the payload of a computed NaN, so only this one is stored. */
VXSI_FN float vxsi_canonical(float value)
{
    return value != value ? vxsi_bits_float(0x7fc00000U) : value;
}

VXSI_FN double vxsi_canonical_double(double value)
{
    return value != value ? vxsi_bits_double(0x7ff8000000000000U) : value;
}

/* fminf and fmaxf may return either zero. These return b on a tie or a NaN. */
VXSI_FN float vxsi_min(float a, float b)
{
    return a < b ? a : b;
}

VXSI_FN float vxsi_max(float a, float b)
{
    return a > b ? a : b;
}

VXSI_FN double vxsi_min_double(double a, double b)
{
    return a < b ? a : b;
}

VXSI_FN double vxsi_max_double(double a, double b)
{
    return a > b ? a : b;
}

/* a / b to a few units in the last place, for a positive b from 1e-37 to 1e37: a guess from the
 * bits, refined twice. IEEE division costs a GPU several times as much when a or b is tiny. */
VXSI_FN float vxsi_quotient(float a, float b)
{
    float reciprocal = vxsi_bits_float(0x7ef311c7U - vxsi_float_bits(b));
    float error = fmaf(-b, reciprocal, 1);
    reciprocal = fmaf(reciprocal, fmaf(error, error, error), reciprocal);
    float quotient = a * reciprocal;
    return fmaf(quotient, fmaf(-b, reciprocal, 1), quotient);
}

/* A hash in which every bit affects every other. */
VXSI_FN uint64_t vxsi_hash64(uint64_t bits)
{
    bits = (bits ^ bits >> 32) * 0x9e3779b97f4a7c15U;
    bits = (bits ^ bits >> 29) * 0x9e3779b97f4a7c15U;
    return bits ^ bits >> 32;
}

/* Turns a float's bits into a signed integer that sorts as it does, with NaNs beyond the
 * infinities, and back. */
VXSI_FN uint32_t vxsi_flip_negative(uint32_t bits)
{
    return bits ^ (uint32_t)((int32_t)bits >> 31) >> 1;
}

/* An integer that sorts as the number does, with -0 below +0. Never 0 or ~0, except for a NaN. */
VXSI_FN uint64_t vxsi_ordered(double value)
{
    uint64_t bits = vxsi_double_bits(value);
    return bits >> 63 ? ~bits : bits | (uint64_t)1 << 63;
}

VXSI_FN double vxsi_unordered(uint64_t ordered)
{
    return vxsi_bits_double(ordered >> 63 ? ordered & ~((uint64_t)1 << 63) : ~ordered);
}

/* For exponents from -1022 to 1023. */
VXSI_FN double vxsi_power_of_two(int exponent)
{
    return vxsi_bits_double((uint64_t)(exponent + 1023) << 52);
}

/* Within a few units in the last place. Results below the normal range become 0. */
VXSI_FN double vxsi_exp(double x)
{
    if (!(x > -708.0 && x < 709.0)) {
        return x < 0 ? 0.0 : x * vxsi_bits_double(0x7ff0000000000000U);
    }
    double twos = floor(x * 1.4426950408889634 + 0.5);
    double rest = fma(twos, -2.3190468138462996e-17, fma(twos, -0.6931471805599453, x));
    double sum = 1;
    for (int term = 14; term > 0; term--) {
        sum = 1 + sum * rest / term;
    }
    return sum * vxsi_power_of_two((int)twos);
}

/* The natural logarithm of a positive normal float, to about 2e-7 of itself: the series of atanh.
 */
VXSI_FN float vxsi_log(float x)
{
    uint32_t half_root = 0x3f3504f3U;
    uint32_t shifted = vxsi_float_bits(x) + (0x3f800000U - half_root);
    float rest = vxsi_bits_float((shifted & 0x7fffffU) + half_root);
    float ratio = (rest - 1) / (rest + 1);
    float square = ratio * ratio;
    float sum = 2 + square * (2.0F / 3 + square * (2.0F / 5 + square * (2.0F / 7)));
    return (float)((int32_t)(shifted >> 23) - 127) * 0.69314718F + ratio * sum;
}

/* The angle of (x, y) in turns, from -1/2 to 1/2, to about 1e-7: a Taylor series about the nearest
 * eighth of a turn. */
VXSI_FN float vxsi_atan2_turns(float y, float x)
{
    float least = vxsi_min(fabsf(x), fabsf(y));
    float most = vxsi_max(fabsf(x), fabsf(y));
    bool diagonal = least > 0.41421356F * most;
    float ratio =
        (diagonal ? least - most : least) / vxsi_max(diagonal ? least + most : most, 1e-37F);
    float square = ratio * ratio;
    float sum =
        fmaf(square, fmaf(square, fmaf(square, 1.0F / 13, -1.0F / 11), 1.0F / 9), -1.0F / 7);
    sum = fmaf(square, fmaf(square, fmaf(square, sum, 1.0F / 5), -1.0F / 3), 1);
    float turns = fmaf(ratio * sum, 0.15915494F, diagonal ? 0.125F : 0);
    turns = fabsf(y) > fabsf(x) ? 0.25F - turns : turns;
    turns = x < 0 ? 0.5F - turns : turns;
    return y < 0 ? -turns : turns;
}

/* sin(pi x) and cos(pi x) to about 1e-7, for x from -1/2 to 1/2: their Taylor series. */
VXSI_FN float vxsi_sin_pi(float x)
{
    float square = x * x;
    float sum = fmaf(square, -7.3704309e-3F, 8.2145887e-2F);
    sum = fmaf(square, fmaf(square, sum, -0.59926453F), 2.5501640F);
    return x * fmaf(square, fmaf(square, sum, -5.1677128F), 3.1415927F);
}

VXSI_FN float vxsi_cos_pi(float x)
{
    float square = x * x;
    float sum = fmaf(square, fmaf(square, 1.9295743e-3F, -2.5806891e-2F), 0.23533063F);
    sum = fmaf(square, fmaf(square, sum, -1.3352628F), 4.0587121F);
    return fmaf(square, fmaf(square, sum, -4.9348022F), 1);
}

#endif
