/* Reductions within kernels. They are integer sums and maxima, so neither the order of the items
 * nor their partition among devices can change them. Floats are summed exactly in fixed point,
 * and rounded once. */
#ifndef VXSI_KERNEL_TOTALS_H
#define VXSI_KERNEL_TOTALS_H

#include "kernel/atomic.h"
#include "kernel/math.h"

/* Items spread their atomics over this many copies of the totals, which are folded afterwards. */
enum { VXSI_STRIPES = 64 };

/* Each stripe is sum_count sums and then maxima, width words in all. All start at zero. */
typedef struct vxsi_totals {
    uint64_t *stripes;
    uint32_t sum_count;
    uint32_t width;
} vxsi_totals;

VXSI_FN uint64_t *vxsi_stripe(const vxsi_totals *totals, uint64_t item)
{
    return totals->stripes + item / 32 % VXSI_STRIPES * totals->width;
}

VXSI_FN void vxsi_total_add(const vxsi_totals *totals, uint64_t item, uint32_t word,
                            uint64_t amount)
{
    if (amount) {
        vxsi_atomic_add(vxsi_stripe(totals, item) + word, amount);
    }
}

VXSI_FN void vxsi_total_max(const vxsi_totals *totals, uint64_t item, uint32_t word, uint64_t value)
{
    vxsi_atomic_max(vxsi_stripe(totals, item) + word, value);
}

/* A wide sum is a fixed-point number that spans every double, with room above for many of them.
 * Its digits are 32 bits apart in 64-bit words, so carries can wait until the end. */
enum { VXSI_WIDE_DIGITS = 72, VXSI_WIDE_LOWEST_EXPONENT = -1088 };

/* Adds mantissa * 2^exponent to the wide sum that starts at the given word. */
VXSI_FN void vxsi_total_add_wide(const vxsi_totals *totals, uint64_t item, uint32_t word,
                                 int64_t mantissa, int exponent)
{
    uint32_t position = (uint32_t)(exponent - VXSI_WIDE_LOWEST_EXPONENT);
    uint32_t shift = position % 32;
    uint64_t magnitude = mantissa < 0 ? 0 - (uint64_t)mantissa : (uint64_t)mantissa;
    uint64_t above = magnitude >> (32 - shift);
    uint64_t digits[3] = {magnitude << shift & UINT32_MAX, above & UINT32_MAX, above >> 32};
    VXSI_UNROLL
    for (uint32_t i = 0; i < 3; i++) {
        vxsi_total_add(totals, item, word + position / 32 + i,
                       mantissa < 0 ? 0 - digits[i] : digits[i]);
    }
}

/* The exponent of the last place of a finite double. */
VXSI_FN int vxsi_last_place(double number)
{
    int biased = (int)(vxsi_double_bits(number) >> 52 & 0x7ff);
    return (biased ? biased : 1) - 1075;
}

/* A finite number in units of 2^exponent, rounded toward zero. Its last place is at most that. */
VXSI_FN int64_t vxsi_in_units(double number, int exponent)
{
    uint64_t bits = vxsi_double_bits(number);
    uint64_t leading = (uint64_t)1 << 52;
    uint64_t mantissa = (bits & (leading - 1)) | (bits >> 52 & 0x7ff ? leading : 0);
    int shift = exponent - vxsi_last_place(number);
    int64_t units = shift < 64 ? (int64_t)(mantissa >> shift) : 0;
    return bits >> 63 ? -units : units;
}

/* What vxsi_in_units leaves over. The subtraction is exact. */
VXSI_FN double vxsi_below_units(double number, int exponent)
{
    int shift = exponent - vxsi_last_place(number);
    return shift > 52 ? number
                      : number - vxsi_bits_double(vxsi_double_bits(number) >> shift << shift);
}

#endif
