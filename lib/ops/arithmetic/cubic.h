/* A cubic polynomial in three variables, as a model of the values in and around a leaf. Positions
 * are in voxels from the leaf's centre. */
#ifndef VXSI_OPS_ARITHMETIC_CUBIC_H
#define VXSI_OPS_ARITHMETIC_CUBIC_H

#include "kernel/float3.h"

/* NOLINTBEGIN(bugprone-macro-parentheses): the counter is declared here */
#define VXSI_POWERS_FOR(power, degree)                                                             \
    VXSI_UNROLL                                                                                    \
    for (int power = 0; power <= (degree); power++)
/* NOLINTEND(bugprone-macro-parentheses) */

enum { VXSI_CUBIC_TERMS = 20 };

typedef struct vxsi_cubic {
    float terms[VXSI_CUBIC_TERMS];
} vxsi_cubic;

/* Where the coefficient of x^i y^j z^k is, less k. */
VXSI_FN int vxsi_cubic_row(int i, int j)
{
    return VXSI_CUBIC_TERMS - (4 - i) * (5 - i) * (6 - i) / 6 + j * (9 - 2 * i - j) / 2;
}

/* Turns values at -3.5, -1.5, 1.5 and 3.5 into multiples of the polynomials that are orthogonal
 * there: 1, t, t^2 - SQUARE_MEAN and t^3 - CUBE_SLOPE t. */
#define VXSI_SQUARE_MEAN 7.25F
#define VXSI_CUBE_SLOPE (155.125F / 14.5F)
VXSI_FN void vxsi_to_orthogonal(float *first, float *second, float *third, float *fourth)
{
    float outer = *fourth + *first, outer_rise = *fourth - *first;
    float inner = *third + *second, inner_rise = *third - *second;
    *first = 0.25F * (outer + inner);
    *second = 3.5F / 29 * outer_rise + 1.5F / 29 * inner_rise;
    *third = 0.05F * (outer - inner);
    *fourth = 1.0F / 70 * outer_rise - 1.0F / 30 * inner_rise;
}

VXSI_FN int vxsi_fitted_voxel(int i)
{
    return 2 * i + i / 2;
}

/* Least squares over 4 by 4 by 4 of the leaf's voxels, one axis at a time. */
VXSI_FN vxsi_cubic vxsi_cubic_through(const float *leaf)
{
    float c[4][4][4];
    VXSI_POWERS_FOR (i, 3) {
        VXSI_POWERS_FOR (j, 3) {
            VXSI_POWERS_FOR (k, 3) {
                c[i][j][k] = leaf[64 * vxsi_fitted_voxel(i) + 8 * vxsi_fitted_voxel(j) +
                                  vxsi_fitted_voxel(k)];
            }
            vxsi_to_orthogonal(&c[i][j][0], &c[i][j][1], &c[i][j][2], &c[i][j][3]);
        }
        VXSI_POWERS_FOR (k, 3) {
            vxsi_to_orthogonal(&c[i][0][k], &c[i][1][k], &c[i][2][k], &c[i][3][k]);
        }
    }
    VXSI_POWERS_FOR (j, 3) {
        VXSI_POWERS_FOR (k, 3 - j) {
            vxsi_to_orthogonal(&c[0][j][k], &c[1][j][k], &c[2][j][k], &c[3][j][k]);
        }
    }
    vxsi_cubic cubic;
    VXSI_POWERS_FOR (i, 3) {
        VXSI_POWERS_FOR (j, 3 - i) {
            VXSI_POWERS_FOR (k, 3 - i - j) {
                cubic.terms[vxsi_cubic_row(i, j) + k] =
                    i + j + k > 1
                        ? c[i][j][k]
                        : c[i][j][k] - (i ? VXSI_CUBE_SLOPE : VXSI_SQUARE_MEAN) * c[i + 2][j][k] -
                              (j ? VXSI_CUBE_SLOPE : VXSI_SQUARE_MEAN) * c[i][j + 2][k] -
                              (k ? VXSI_CUBE_SLOPE : VXSI_SQUARE_MEAN) * c[i][j][k + 2];
            }
        }
    }
    return cubic;
}

/* Horner's rule, for a polynomial in one variable. */
VXSI_FN float vxsi_horner(const float *terms, int degree, float t)
{
    float value = terms[degree];
    VXSI_POWERS_FOR (step, degree - 1) {
        value = fmaf(value, t, terms[degree - 1 - step]);
    }
    return value;
}

/* The same for its derivative. */
VXSI_FN float vxsi_horner_slope(const float *terms, int degree, float t)
{
    float value = terms[degree];
    float slope = degree ? value : 0;
    VXSI_POWERS_FOR (step, degree - 2) {
        value = fmaf(value, t, terms[degree - 1 - step]);
        slope = fmaf(slope, t, value);
    }
    return slope;
}

/* The coefficient of x^i on a line along x, and its derivatives across the line. */
typedef struct vxsi_line_term {
    float value, by_y, by_z;
} vxsi_line_term;

VXSI_FN vxsi_line_term vxsi_line_term_at(const vxsi_cubic *cubic, int i, float y, float z)
{
    float values[4], by_z[4];
    VXSI_POWERS_FOR (j, 3 - i) {
        values[j] = vxsi_horner(cubic->terms + vxsi_cubic_row(i, j), 3 - i - j, z);
        by_z[j] = vxsi_horner_slope(cubic->terms + vxsi_cubic_row(i, j), 3 - i - j, z);
    }
    vxsi_line_term term = {vxsi_horner(values, 3 - i, y), vxsi_horner_slope(values, 3 - i, y),
                           vxsi_horner(by_z, i < 3 ? 2 - i : 0, y)};
    return term;
}

typedef struct vxsi_tangent_plane {
    float value;
    vxs_float3 gradient;
} vxsi_tangent_plane;

VXSI_FN vxsi_tangent_plane vxsi_cubic_at(const vxsi_cubic *cubic, float x, float y, float z)
{
    float values[4], by_y[4], by_z[4];
    VXSI_POWERS_FOR (i, 3) {
        vxsi_line_term term = vxsi_line_term_at(cubic, i, y, z);
        values[i] = term.value;
        by_y[i] = term.by_y;
        by_z[i] = term.by_z;
    }
    vxsi_tangent_plane plane = {
        vxsi_horner(values, 3, x),
        {vxsi_horner_slope(values, 3, x), vxsi_horner(by_y, 2, x), vxsi_horner(by_z, 2, x)}};
    return plane;
}

/* The derivative that is of these orders in x, y and z, and of order 2 in all. */
VXSI_FN float vxsi_second_derivative(const vxsi_cubic *cubic, int i, int j, int k, vxs_float3 at)
{
    const float *terms = cubic->terms + k;
    return (i == 2 || j == 2 || k == 2 ? 2.0F : 1.0F) *
           (terms[vxsi_cubic_row(i, j)] + (float)(i + 1) * terms[vxsi_cubic_row(i + 1, j)] * at.x +
            (float)(j + 1) * terms[vxsi_cubic_row(i, j + 1)] * at.y +
            (float)(k + 1) * terms[vxsi_cubic_row(i, j) + 1] * at.z);
}

VXSI_FN vxs_float3 vxsi_hessian_row(const vxsi_cubic *cubic, int i, int j, int k, vxs_float3 at)
{
    return vxs_float3_of(vxsi_second_derivative(cubic, i + 1, j, k, at),
                         vxsi_second_derivative(cubic, i, j + 1, k, at),
                         vxsi_second_derivative(cubic, i, j, k + 1, at));
}

/* A bound on the Hessian's eigenvalues within a cube: the fourth root of the sum of their fourth
 * powers. That is convex, so a corner has the most. */
VXSI_FN float vxsi_cubic_bend(const vxsi_cubic *cubic, float half_side)
{
    float most = 0;
    for (int corner = 0; corner < 8; corner++) {
        vxs_float3 at = {corner & 4 ? half_side : -half_side, corner & 2 ? half_side : -half_side,
                         corner & 1 ? half_side : -half_side};
        vxs_float3 x = vxsi_hessian_row(cubic, 1, 0, 0, at);
        vxs_float3 y = vxsi_hessian_row(cubic, 0, 1, 0, at);
        vxs_float3 z = vxsi_hessian_row(cubic, 0, 0, 1, at);
        vxs_float3 diagonal = {vxsi_float3_square(x), vxsi_float3_square(y), vxsi_float3_square(z)};
        vxs_float3 across = {vxsi_float3_dot(x, y), vxsi_float3_dot(y, z), vxsi_float3_dot(z, x)};
        most = vxsi_max(most, vxsi_float3_square(diagonal) + 2 * vxsi_float3_square(across));
    }
    return sqrtf(sqrtf(most));
}

#endif
