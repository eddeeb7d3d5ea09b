/* One-sided derivatives, in voxels: of first order, or Hamilton-Jacobi WENO of fifth. */
#ifndef VXSI_KERNEL_WENO_H
#define VXSI_KERNEL_WENO_H

#include "kernel/stencil.h"

/* How rough a three-difference stencil is, squared. */
VXSI_FN float vxsi_roughness(float bend, float slope)
{
    float indicator = fmaf(13.0F / 12 * bend, bend, fmaf(0.25F * slope, slope, 1e-6F));
    return indicator * indicator;
}

/* Jiang and Peng's derivative from five differences, the most upwind first. The weights are
 * multiplied through by all three roughnesses, which leaves one division. */
VXSI_FN float vxsi_weno5(float v1, float v2, float v3, float v4, float v5)
{
    float a = v2 - v1;
    float b = v3 - v2;
    float c = v4 - v3;
    float d = v5 - v4;
    float rough_far = vxsi_roughness(a - b, fmaf(-3, b, a));
    float rough_middle = vxsi_roughness(b - c, b + c);
    float rough_near = vxsi_roughness(c - d, fmaf(3, c, -d));
    float far = rough_middle * rough_near;
    float middle = 6 * rough_far * rough_near;
    float near = 3 * rough_far * rough_middle;
    /* The middle stencil's estimate, and what the other two would change. */
    float change = fmaf(2 * far, (c - b) - (b - a), near * ((d - c) - (c - b)));
    float correction = change / (far + middle + near);
    return fmaf(1.0F / 6, fmaf(2, c, b) - correction, v3);
}

/* The derivative along an axis, from behind or from ahead. */
VXSI_FN float vxsi_one_sided(vxsi_patch patch, int axis, float per_voxel, bool from_behind,
                             bool weno)
{
    float differences[6];
    VXSI_UNROLL
    for (int i = 0; i < 6; i++) {
        differences[i] =
            weno || i == 2 || i == 3
                ? (vxsi_along(patch, axis, i - 2) - vxsi_along(patch, axis, i - 3)) * per_voxel
                : 0;
    }
    float v[5];
    VXSI_UNROLL
    for (int i = 0; i < 5; i++) {
        v[i] = from_behind ? differences[i] : differences[5 - i];
    }
    return weno ? vxsi_weno5(v[0], v[1], v[2], v[3], v[4]) : v[2];
}

/* Godunov's squared norm of the gradient, for a front that moves outward, or inward. */
VXSI_FN float vxsi_gradient_squared(vxsi_patch patch, float per_voxel, bool outward, bool weno)
{
    float direction = outward ? 1.0F : -1.0F;
    float sum = 0;
    VXSI_UNROLL
    for (int axis = 0; axis < 3; axis++) {
        float behind = direction * vxsi_one_sided(patch, axis, per_voxel, true, weno);
        float ahead = direction * vxsi_one_sided(patch, axis, per_voxel, false, weno);
        float slope = vxsi_max(vxsi_max(behind, -ahead), 0);
        sum = fmaf(slope, slope, sum);
    }
    return sum;
}

#endif
