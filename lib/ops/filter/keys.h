/* Rank filters compare floats as integer keys, so -0 is below +0, every NaN is above infinity, and
 * an answer cannot depend on the order of the comparisons. */
#ifndef VXSI_OPS_FILTER_KEYS_H
#define VXSI_OPS_FILTER_KEYS_H

#include "kernel/math.h"

/* Taking this many from a key wraps the negative NaNs round to the top. */
enum { VXSI_NANS_OF_A_SIGN = 0x7fffff };

VXSI_FN int32_t vxsi_key_of(float value)
{
    return (int32_t)(vxsi_flip_negative(vxsi_float_bits(value)) - VXSI_NANS_OF_A_SIGN);
}

VXSI_FN float vxsi_value_of_key(int32_t key)
{
    return vxsi_bits_float(vxsi_flip_negative((uint32_t)key + VXSI_NANS_OF_A_SIGN));
}

/* A minimum is the maximum of the negated values. The negation is 0 or a float's sign bit. */
VXSI_FN int32_t vxsi_extremum_key(float value, uint32_t negation)
{
    return vxsi_key_of(vxsi_bits_float(vxsi_float_bits(value) ^ negation));
}

VXSI_FN float vxsi_extremum_value(int32_t key, uint32_t negation)
{
    return vxsi_canonical(vxsi_bits_float(vxsi_float_bits(vxsi_value_of_key(key)) ^ negation));
}

#endif
