/* Arithmetic on vxs_float3. */
#ifndef VXSI_KERNEL_FLOAT3_H
#define VXSI_KERNEL_FLOAT3_H

#include "kernel/math.h"

VXSI_FN vxs_float3 vxsi_float3_from(vxs_coord at)
{
    return vxs_float3_of((float)at.x, (float)at.y, (float)at.z);
}

VXSI_FN float vxsi_float3_at(vxs_float3 vector, uint32_t i)
{
    return i == 0 ? vector.x : i == 1 ? vector.y : vector.z;
}

/* a + scale b */
VXSI_FN vxs_float3 vxsi_float3_plus(vxs_float3 a, float scale, vxs_float3 b)
{
    return vxs_float3_of(a.x + scale * b.x, a.y + scale * b.y, a.z + scale * b.z);
}

VXSI_FN vxs_float3 vxsi_float3_sub(vxs_float3 a, vxs_float3 b)
{
    return vxs_float3_of(a.x - b.x, a.y - b.y, a.z - b.z);
}

VXSI_FN vxs_float3 vxsi_float3_scale(vxs_float3 a, float scale)
{
    return vxs_float3_of(a.x * scale, a.y * scale, a.z * scale);
}

/* Component by component. */
VXSI_FN vxs_float3 vxsi_float3_times(vxs_float3 a, vxs_float3 b)
{
    return vxs_float3_of(a.x * b.x, a.y * b.y, a.z * b.z);
}

VXSI_FN float vxsi_float3_dot(vxs_float3 a, vxs_float3 b)
{
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

VXSI_FN float vxsi_float3_square(vxs_float3 a)
{
    return vxsi_float3_dot(a, a);
}

VXSI_FN vxs_float3 vxsi_float3_cross(vxs_float3 a, vxs_float3 b)
{
    return vxs_float3_of(a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x);
}

/* Of length 1, except that 0 stays 0. */
VXSI_FN vxs_float3 vxsi_float3_unit(vxs_float3 a)
{
    return vxsi_float3_scale(a, 1 / sqrtf(vxsi_max(vxsi_float3_square(a), 1e-30F)));
}

#endif
