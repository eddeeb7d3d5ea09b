/* Kernels that turn a volume into a field that is negative on one side of an iso-value. */
#ifndef VXSI_OPS_LEVELSET_VOLUME_KERNELS_H
#define VXSI_OPS_LEVELSET_VOLUME_KERNELS_H

#include "kernel/math.h"

typedef struct vxsi_subtract_iso_args {
    const float *from;
    float *to;
    float iso;
    float sign; /* -1 if the inside is above the iso-value */
} vxsi_subtract_iso_args;

/* Negative inside. Never -0, and never NaN, which is outside. */
VXSI_FN float vxsi_minus_iso(float value, float iso, float sign)
{
    float phi = (value - iso) * sign + 0.0F;
    return phi == phi ? phi : INFINITY;
}

VXSI_ITEM_KERNEL(subtract_iso, const vxsi_subtract_iso_args *args, uint64_t item)
{
    args->to[item] = vxsi_minus_iso(args->from[item], args->iso, args->sign);
}

#endif
