/* Arithmetic on vxs_double3, for the host and for kernels. */
#ifndef VXSI_BASE_VECTOR_H
#define VXSI_BASE_VECTOR_H

#include <voxspan/view/numbers.h>

#include <math.h>
#include <stdbool.h>

VXSI_INLINE vxs_double3 vxsi_load3(const double numbers[3])
{
    return vxs_double3_of(numbers[0], numbers[1], numbers[2]);
}

VXSI_INLINE vxs_double3 vxsi_coord_vector(vxs_coord at)
{
    return vxs_double3_of(at.x, at.y, at.z);
}

VXSI_INLINE vxs_double3 vxsi_axis_vector(int axis, double length)
{
    return vxs_double3_of(axis == 0 ? length : 0, axis == 1 ? length : 0, axis == 2 ? length : 0);
}

VXSI_INLINE double vxsi_component(vxs_double3 a, int axis)
{
    return axis == 0 ? a.x : axis == 1 ? a.y : a.z;
}

VXSI_INLINE vxs_double3 vxsi_add(vxs_double3 a, vxs_double3 b)
{
    return vxs_double3_of(a.x + b.x, a.y + b.y, a.z + b.z);
}

VXSI_INLINE vxs_double3 vxsi_sub(vxs_double3 a, vxs_double3 b)
{
    return vxs_double3_of(a.x - b.x, a.y - b.y, a.z - b.z);
}

VXSI_INLINE vxs_double3 vxsi_scale(vxs_double3 a, double factor)
{
    return vxs_double3_of(a.x * factor, a.y * factor, a.z * factor);
}

VXSI_INLINE double vxsi_dot(vxs_double3 a, vxs_double3 b)
{
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

VXSI_INLINE double vxsi_length_squared(vxs_double3 a)
{
    return vxsi_dot(a, a);
}

VXSI_INLINE vxs_double3 vxsi_cross(vxs_double3 a, vxs_double3 b)
{
    return vxs_double3_of(a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x);
}

VXSI_INLINE vxs_double3 vxsi_normalized(vxs_double3 a)
{
    return vxsi_scale(a, 1 / sqrt(vxsi_length_squared(a)));
}

/* The same, except that 0 stays 0. */
VXSI_INLINE vxs_double3 vxsi_normalized_or_zero(vxs_double3 a)
{
    return vxsi_length_squared(a) > 0 ? vxsi_normalized(a) : a;
}

/* The sum of three vectors, each times one of the weights. */
VXSI_INLINE vxs_double3 vxsi_combination(const vxs_double3 vectors[3], vxs_double3 weights)
{
    return vxsi_add(vxsi_add(vxsi_scale(vectors[0], weights.x), vxsi_scale(vectors[1], weights.y)),
                    vxsi_scale(vectors[2], weights.z));
}

VXSI_INLINE void vxsi_store_floats(float *to, vxs_double3 a)
{
#ifdef __CUDACC__
    float *floats = to;
#else
    volatile float *floats = to; /* or GCC 12 skips the rounding, if they are read back at once */
#endif
    floats[0] = (float)a.x;
    floats[1] = (float)a.y;
    floats[2] = (float)a.z;
}

/* a + scale b */
VXSI_INLINE vxs_double3 vxsi_add_scaled(vxs_double3 a, double scale, vxs_double3 b)
{
    return vxs_double3_of(a.x + scale * b.x, a.y + scale * b.y, a.z + scale * b.z);
}

VXSI_INLINE double vxsi_length(vxs_double3 a)
{
    return sqrt(vxsi_dot(a, a));
}

VXSI_INLINE bool vxsi_equal3(vxs_double3 a, vxs_double3 b)
{
    return a.x == b.x && a.y == b.y && a.z == b.z;
}

VXSI_INLINE vxs_double3 vxsi_min3(vxs_double3 a, vxs_double3 b)
{
    return vxs_double3_of(a.x < b.x ? a.x : b.x, a.y < b.y ? a.y : b.y, a.z < b.z ? a.z : b.z);
}

VXSI_INLINE vxs_double3 vxsi_max3(vxs_double3 a, vxs_double3 b)
{
    return vxs_double3_of(a.x > b.x ? a.x : b.x, a.y > b.y ? a.y : b.y, a.z > b.z ? a.z : b.z);
}

/* Twice a triangle's area, along its normal. */
VXSI_INLINE vxs_double3 vxsi_area_vector(vxs_double3 a, vxs_double3 b, vxs_double3 c)
{
    return vxsi_cross(vxsi_sub(b, a), vxsi_sub(c, a));
}

#endif
