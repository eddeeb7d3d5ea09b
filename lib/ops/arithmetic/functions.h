/* The elementary functions of floats, with C's special values and the same bits on every device.
 * Each is a series in doubles, rounded once, and has no branch, so that loops over it vectorise. */
#ifndef VXSI_OPS_ARITHMETIC_FUNCTIONS_H
#define VXSI_OPS_ARITHMETIC_FUNCTIONS_H

#include "kernel/math.h"

#define VXSI_HALF_TURN 3.141592653589793
#define VXSI_LOG_OF_TWO 0.6931471805599453
#define VXSI_LOG2_OF_E 1.4426950408889634

/* Adding this rounds a double below 2^51 to an integer, which is then in its lowest bits. */
#define VXSI_ROUNDER 6755399441055744.0

VXSI_FN bool vxsi_float_is_finite(float x)
{
    return fabsf(x) < INFINITY;
}

/* Unlike vxsi_min and vxsi_max, these pass on either NaN. */
VXSI_FN float vxsi_least(float a, float b)
{
    return a != a ? a : vxsi_min(a, b);
}

VXSI_FN float vxsi_greatest(float a, float b)
{
    return a != a ? a : vxsi_max(a, b);
}

/* 2^t. It saturates, but only beyond the floats. */
VXSI_FN double vxsi_exp2_double(double t)
{
    t = vxsi_min_double(200, vxsi_max_double(-200, t));
    double rounded = t + VXSI_ROUNDER;
    double x = (t - (rounded - VXSI_ROUNDER)) * VXSI_LOG_OF_TWO;
    double sum = fma(x, fma(x, fma(x, 1.0 / 362880, 1.0 / 40320), 1.0 / 5040), 1.0 / 720);
    sum = fma(x, fma(x, fma(x, sum, 1.0 / 120), 1.0 / 24), 1.0 / 6);
    sum = fma(x, fma(x, fma(x, sum, 0.5), 1.0), 1.0);
    return sum * vxsi_bits_double((vxsi_double_bits(rounded) + 1023) << 52);
}

/* The series of atanh, for a float that has been widened. */
VXSI_FN double vxsi_log2_double(double x)
{
    uint64_t half_root = 0x3fe6a09e667f3bcdU;
    uint64_t shifted = vxsi_double_bits(x) + (0x3ff0000000000000U - half_root);
    double rest = vxsi_bits_double((shifted & 0xfffffffffffffU) + half_root);
    double twos =
        vxsi_bits_double(vxsi_double_bits(VXSI_ROUNDER) + (shifted >> 52)) - (VXSI_ROUNDER + 1023);
    double ratio = (rest - 1) / (rest + 1);
    double s = ratio * ratio;
    double sum = fma(s, fma(s, fma(s, 1.0 / 15, 1.0 / 13), 1.0 / 11), 1.0 / 9);
    sum = fma(s, fma(s, fma(s, fma(s, sum, 1.0 / 7), 1.0 / 5), 1.0 / 3), 1.0);
    double result = fma(ratio * sum, 2 * VXSI_LOG2_OF_E, twos);
    result = x < (double)INFINITY ? result : x;
    result = x == 0 ? -(double)INFINITY : result;
    return x < 0 ? (double)NAN : result;
}

VXSI_FN float vxsi_power(float x, float y)
{
    float result = (float)vxsi_exp2_double((double)y * vxsi_log2_double((double)fabsf(x)));
    result = fabsf(x) == 1 ? 1 : result;
    result = y == 0 ? 1 : result;
    bool whole = floorf(y) == y;
    float signed_result = 2 * floorf(y / 2) != y ? copysignf(result, x) : result;
    float of_fraction = x < 0 ? NAN : result;
    of_fraction = x == -INFINITY ? result : of_fraction;
    return whole ? signed_result : of_fraction;
}

VXSI_FN float vxsi_tanh(float x)
{
    double growth = vxsi_exp2_double(2 * VXSI_LOG2_OF_E * (double)x);
    float result = (float)((growth - 1) / (growth + 1));
    return fabsf(x) < 1e-4F ? x : result;
}

/* sin(x + pi shift), for a widened float that is not negative. A large float is a multiple of a
 * large power of two, so the leading bits of 1 / pi would add only whole turns, and are left out.
 */
VXSI_FN double vxsi_shifted_sine(double x, double shift)
{
    double high = 0.3183098861837907;
    double low = -1.9678676675182486e-17;
    high = x >= 0x1p50 ? 1.284127663345183e-08 : high;
    low = x >= 0x1p50 ? -2.7170920538718753e-25 : low;
    high = x >= 0x1p76 ? 1.46854777018591e-16 : high;
    low = x >= 0x1p76 ? 5.090832193749855e-33 : low;
    high = x >= 0x1p102 ? 3.037013244824923e-24 : high;
    low = x >= 0x1p102 ? 1.5718273777458022e-40 : low;
    double rounded = fma(x, high, shift) + VXSI_ROUNDER;
    double angle = VXSI_HALF_TURN * fma(x, low, fma(x, high, shift - (rounded - VXSI_ROUNDER)));
    double s = angle * angle;
    double sum = fma(s, fma(s, -1.0 / 1307674368000, 1.0 / 6227020800), -1.0 / 39916800);
    sum = fma(s, fma(s, fma(s, sum, 1.0 / 362880), -1.0 / 5040), 1.0 / 120);
    sum = angle * fma(s, fma(s, sum, -1.0 / 6), 1.0);
    return vxsi_bits_double(vxsi_double_bits(sum) ^ vxsi_double_bits(rounded) << 63);
}

VXSI_FN float vxsi_sine(float x)
{
    return copysignf(1, x) * (float)vxsi_shifted_sine((double)fabsf(x), 0);
}

VXSI_FN float vxsi_cosine(float x)
{
    return (float)vxsi_shifted_sine((double)fabsf(x), 0.5);
}

VXSI_FN float vxsi_tangent(float x)
{
    double size = (double)fabsf(x);
    return copysignf(1, x) * (float)(vxsi_shifted_sine(size, 0) / vxsi_shifted_sine(size, 0.5));
}

/* atan2: a Taylor series about the nearest eighth of a turn. */
VXSI_FN float vxsi_atan2(double y, double x)
{
    /* No float is near these bounds, which spare 0 / 0 and infinity / infinity. */
    double across = vxsi_min_double(1e300, fabs(x));
    double up = vxsi_min_double(1e300, fabs(y));
    double least = vxsi_min_double(across, up);
    double most = vxsi_max_double(1e-300, vxsi_max_double(up, across));
    double diagonal = least > 0.41421356 * most ? 1 : 0;
    double ratio = fma(-diagonal, most, least) / fma(diagonal, least, most);
    double s = ratio * ratio;
    double sum = fma(s, fma(s, fma(s, 1.0 / 21, -1.0 / 19), 1.0 / 17), -1.0 / 15);
    sum = fma(s, fma(s, fma(s, fma(s, sum, 1.0 / 13), -1.0 / 11), 1.0 / 9), -1.0 / 7);
    sum = fma(s, fma(s, fma(s, sum, 1.0 / 5), -1.0 / 3), 1.0);
    double angle = fma(ratio, sum, diagonal * (VXSI_HALF_TURN / 4));
    angle = up > across ? VXSI_HALF_TURN / 2 - angle : angle;
    angle = copysign(1.0, x) < 0 ? VXSI_HALF_TURN - angle : angle;
    return (float)copysign(angle, y);
}

/* The other leg of a right triangle whose hypotenuse is 1. */
VXSI_FN double vxsi_other_leg(float leg)
{
    return sqrt(fma(-(double)leg, (double)leg, 1.0));
}

VXSI_FN float vxsi_hypotenuse(float a, float b, float c)
{
    double squares = fma((double)a, (double)a, fma((double)b, (double)b, (double)c * (double)c));
    float length = (float)sqrt(squares);
    length = fabsf(a) == INFINITY ? INFINITY : length;
    length = fabsf(b) == INFINITY ? INFINITY : length;
    return fabsf(c) == INFINITY ? INFINITY : length;
}

/* The remainder with the sign of b. Each round is exact, and takes 50 bits off the quotient. */
VXSI_FN float vxsi_modulo(float a, float b)
{
    double divisor = vxsi_min_double(1e100, fabs((double)b));
    double inverse = 1 / divisor;
    double rest = (double)(a * copysignf(1, b));
    VXSI_UNROLL
    for (int i = 0; i < 6; i++) {
        rest = fma(-floor(fma(rest, inverse, 0.5)), divisor, rest);
    }
    return copysignf((float)(rest < 0 ? rest + divisor : rest), b);
}

VXSI_FN float vxsi_smoothstep(float from, float to, float x)
{
    float t = vxsi_min(1, vxsi_max(0, (x - from) / (to - from)));
    return t * t * fmaf(-2, t, 3);
}

/* The minimum, rounded off by a parabola where the two differ by less than the width. */
VXSI_FN float vxsi_smooth_least(float a, float b, float width)
{
    float overlap = width - fabsf(a - b);
    float rounded = fmaf(-0.25F * overlap, overlap / width, vxsi_least(a, b));
    rounded = overlap > 0 ? rounded : vxsi_least(a, b);
    return width != width ? width : rounded;
}

#endif
