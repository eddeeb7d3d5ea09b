/* Points and directions in double precision. */
#ifndef VXSI_KERNEL_TRIPLE_H
#define VXSI_KERNEL_TRIPLE_H

#include "kernel/math.h"

typedef struct vxsi_triple {
    double x, y, z;
} vxsi_triple;

VXSI_FN vxsi_triple vxsi_triple_of(double x, double y, double z)
{
    vxsi_triple triple = {x, y, z};
    return triple;
}

VXSI_FN vxsi_triple vxsi_triple_from(const double numbers[3])
{
    return vxsi_triple_of(numbers[0], numbers[1], numbers[2]);
}

VXSI_FN vxsi_triple vxsi_triple_at(vxs_coord at)
{
    return vxsi_triple_of(at.x, at.y, at.z);
}

VXSI_FN vxsi_triple vxsi_triple_on_axis(int axis, double length)
{
    return vxsi_triple_of(axis == 0 ? length : 0, axis == 1 ? length : 0, axis == 2 ? length : 0);
}

VXSI_FN double vxsi_triple_along(vxsi_triple a, int axis)
{
    return axis == 0 ? a.x : axis == 1 ? a.y : a.z;
}

VXSI_FN vxsi_triple vxsi_triple_sum(vxsi_triple a, vxsi_triple b)
{
    return vxsi_triple_of(a.x + b.x, a.y + b.y, a.z + b.z);
}

VXSI_FN vxsi_triple vxsi_triple_minus(vxsi_triple a, vxsi_triple b)
{
    return vxsi_triple_of(a.x - b.x, a.y - b.y, a.z - b.z);
}

VXSI_FN vxsi_triple vxsi_triple_times(vxsi_triple a, double factor)
{
    return vxsi_triple_of(a.x * factor, a.y * factor, a.z * factor);
}

VXSI_FN double vxsi_triple_dot(vxsi_triple a, vxsi_triple b)
{
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

VXSI_FN double vxsi_triple_square(vxsi_triple a)
{
    return vxsi_triple_dot(a, a);
}

VXSI_FN vxsi_triple vxsi_triple_cross(vxsi_triple a, vxsi_triple b)
{
    return vxsi_triple_of(a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x);
}

VXSI_FN vxsi_triple vxsi_triple_unit(vxsi_triple a)
{
    return vxsi_triple_times(a, 1 / sqrt(vxsi_triple_square(a)));
}

/* The same, except that 0 stays 0. */
VXSI_FN vxsi_triple vxsi_triple_direction(vxsi_triple a)
{
    return vxsi_triple_square(a) > 0 ? vxsi_triple_unit(a) : a;
}

/* The sum of three vectors, each times one of the weights. */
VXSI_FN vxsi_triple vxsi_triple_mix(const vxsi_triple vectors[3], vxsi_triple weights)
{
    return vxsi_triple_sum(vxsi_triple_sum(vxsi_triple_times(vectors[0], weights.x),
                                           vxsi_triple_times(vectors[1], weights.y)),
                           vxsi_triple_times(vectors[2], weights.z));
}

VXSI_FN void vxsi_triple_store(float *to, vxsi_triple a)
{
    to[0] = (float)a.x;
    to[1] = (float)a.y;
    to[2] = (float)a.z;
}

/* a + scale b */
VXSI_FN vxsi_triple vxsi_triple_step(vxsi_triple a, double scale, vxsi_triple b)
{
    return vxsi_triple_of(a.x + scale * b.x, a.y + scale * b.y, a.z + scale * b.z);
}

VXSI_FN double vxsi_triple_length(vxsi_triple a)
{
    return sqrt(vxsi_triple_dot(a, a));
}

VXSI_FN bool vxsi_triple_same(vxsi_triple a, vxsi_triple b)
{
    return a.x == b.x && a.y == b.y && a.z == b.z;
}

VXSI_FN vxsi_triple vxsi_triple_least(vxsi_triple a, vxsi_triple b)
{
    return vxsi_triple_of(vxsi_min_double(a.x, b.x), vxsi_min_double(a.y, b.y),
                          vxsi_min_double(a.z, b.z));
}

VXSI_FN vxsi_triple vxsi_triple_most(vxsi_triple a, vxsi_triple b)
{
    return vxsi_triple_of(vxsi_max_double(a.x, b.x), vxsi_max_double(a.y, b.y),
                          vxsi_max_double(a.z, b.z));
}

#endif
