/* IEEE 754 binary16, in integer arithmetic. The way back, vxsi_half_to_float, is view.h's. */
#ifndef VXSI_KERNEL_HALF_H
#define VXSI_KERNEL_HALF_H

#include "kernel/math.h"

#include <voxspan/view/codes.h>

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
