/* IEEE 754 binary16, in integer arithmetic. */
#ifndef VXSI_KERNEL_HALF_H
#define VXSI_KERNEL_HALF_H

#include "kernel/math.h"

VXSI_FN float vxsi_half_to_float(uint16_t half)
{
    uint32_t sign = (uint32_t)(half & 0x8000U) << 16;
    uint32_t magnitude = half & 0x7fffU;
    if (magnitude < 0x0400U) {
        return vxsi_bits_float(sign | vxsi_float_bits((float)magnitude * 0x1p-24F));
    }
    uint32_t rebias = magnitude >= 0x7c00U ? 224U : 112U;
    return vxsi_bits_float(sign | ((magnitude << 13) + (rebias << 23)));
}

/* Rounds to nearest, ties to even, and overflows to infinity. */
VXSI_FN uint16_t vxsi_float_to_half(float value)
{
    uint32_t sign = vxsi_float_bits(value) >> 16 & 0x8000U;
    uint32_t magnitude = vxsi_float_bits(value) & 0x7fffffffU;
    if (magnitude > 0x7f800000U) {
        uint32_t payload = magnitude >> 13 & 0x03ffU;
        return (uint16_t)(sign | 0x7c00U | (payload ? payload : 0x0200U));
    }
    if (magnitude >= 0x47800000U) {
        return (uint16_t)(sign | 0x7c00U);
    }
    if (magnitude < 0x33000000U) {
        return (uint16_t)sign;
    }
    bool normal = magnitude >= 0x38800000U;
    uint32_t digits = normal ? magnitude - (112U << 23) : (magnitude & 0x007fffffU) | 0x00800000U;
    uint32_t dropped = normal ? 13U : 126U - (magnitude >> 23);
    uint32_t rounding = (1U << (dropped - 1)) - 1 + (digits >> dropped & 1);
    return (uint16_t)(sign | (digits + rounding) >> dropped);
}

#endif
