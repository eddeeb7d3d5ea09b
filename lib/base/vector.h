/* Vectors as arrays of three doubles. */
#ifndef VXSI_BASE_VECTOR_H
#define VXSI_BASE_VECTOR_H

#include <math.h>

static inline double vxsi_dot(const double *a, const double *b)
{
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

static inline double vxsi_length(const double *a)
{
    return sqrt(vxsi_dot(a, a));
}

static inline void vxsi_cross(const double *a, const double *b, double product[3])
{
    for (int i = 0; i < 3; i++) {
        product[i] = a[(i + 1) % 3] * b[(i + 2) % 3] - a[(i + 2) % 3] * b[(i + 1) % 3];
    }
}

/* Twice a triangle's area, along its normal. */
static inline void vxsi_area_vector(const double *a, const double *b, const double *c,
                                    double area[3])
{
    const double to_b[3] = {b[0] - a[0], b[1] - a[1], b[2] - a[2]};
    const double to_c[3] = {c[0] - a[0], c[1] - a[1], c[2] - a[2]};
    vxsi_cross(to_b, to_c, area);
}

#endif
