/* One-sided derivatives, in voxels, by first-order upwinding or HJ-WENO5, and Godunov's norm of the
 * gradient.
 *
 * WENO's weights are multiplied through by their denominators, which leaves one quotient for each
 * derivative. vxsi_quotient takes it with multiply-adds, because the weights are tiny and IEEE
 * division of tiny numbers is slow on a GPU. */
#ifndef VXSI_FIELD_WENO_H
#define VXSI_FIELD_WENO_H

#include "kernel/stencil.h"

/* WENO takes a stencil for smooth if its indicator is well below epsilon. This is the usual one. */
#define VXSI_WENO_EPSILON 4e-6F

/* Along one axis, in voxels: the two differences beside the centre, and the five second and four
 * third differences around it. Both sides' derivatives share them. */
typedef struct vxsi_differences {
    float backward, forward;
    float second[5];
    float third[4];
} vxsi_differences;

VXSI_FN float vxsi_along_either(vxsi_patch patch, int axis, int distance, bool mirrored)
{
    float ahead = vxsi_along(patch, axis, distance);
    float behind = vxsi_along(patch, axis, -distance);
    return mirrored ? behind : ahead;
}

VXSI_FN vxsi_differences vxsi_differences_along(vxsi_patch patch, int axis, bool mirrored,
                                                float scale, bool weno)
{
    float first[6] = {0};
    vxsi_differences differences = {0, 0, {0}, {0}};
    VXSI_UNROLL
    for (int i = 0; i < 6; i++) {
        if (weno || i == 2 || i == 3) {
            first[i] = vxsi_along_either(patch, axis, i - 2, mirrored) -
                       vxsi_along_either(patch, axis, i - 3, mirrored);
        }
    }
    differences.backward = first[2] * scale;
    differences.forward = first[3] * scale;
    VXSI_UNROLL
    for (int i = 0; i < 5; i++) {
        differences.second[i] = (first[i + 1] - first[i]) * scale;
    }
    VXSI_UNROLL
    for (int i = 0; i < 4; i++) {
        differences.third[i] = differences.second[i + 1] - differences.second[i];
    }
    return differences;
}

/* The square of the smoothness indicator of one of WENO's three stencils. */
VXSI_FN float vxsi_weno_beta(float third, float slope, float epsilon)
{
    float indicator = fmaf(slope, slope, fmaf(13.0F / 3 * third, third, epsilon));
    return indicator * indicator;
}

/* Six times what the backward WENO derivative adds to the first difference. a to d are second
 * differences, the most upwind first. Times sign, ab, bc and cd are the third differences between
 * them. */
VXSI_FN float vxsi_weno_term(float a, float b, float c, float d, float ab, float bc, float cd,
                             float sign, float epsilon)
{
    float beta_far = vxsi_weno_beta(ab, fmaf(-3, b, a), epsilon);
    float beta_middle = vxsi_weno_beta(bc, b + c, epsilon);
    float beta_near = vxsi_weno_beta(cd, fmaf(-3, c, d), epsilon);
    float far = beta_middle * beta_near;
    float near = beta_far * beta_middle;
    float total = fmaf(6, beta_far * beta_near, fmaf(3, near, far));
    /* The middle stencil's estimate, less what the other two would change. */
    float change = fmaf(far, bc - ab, 1.5F * near * (cd - bc));
    return fmaf(-2 * sign, vxsi_quotient(change, total), fmaf(2, c, b));
}

/* The backward derivative, or the forward one. */
VXSI_FN float vxsi_one_sided(vxsi_differences from, bool backward, bool weno, float epsilon)
{
    const float *second = from.second;
    const float *third = from.third;
    float first = backward ? from.backward : from.forward;
    if (!weno) {
        return first;
    }
    float term = vxsi_weno_term(backward ? second[0] : second[4], backward ? second[1] : second[3],
                                second[2], backward ? second[3] : second[1],
                                backward ? third[0] : third[3], backward ? third[1] : third[2],
                                backward ? third[2] : third[1], backward ? 1.0F : -1.0F, epsilon);
    return fmaf(backward ? 1.0F / 6 : -1.0F / 6, term, first);
}

/* Transport makes no shocks, and within two voxels of the surface a kink is an edge or the middle
 * of a thin sheet, which WENO's damping would wear away. So it is eased there. Further out, the
 * weights must still shun the kink at the band's edge. */
typedef struct vxsi_easing {
    float epsilon;  /* at the surface: a large one brings the weights near the linear ones */
    float centring; /* the share of the way from those to central differences, which do not damp */
} vxsi_easing;

/* One axis's term of velocity . grad phi, with the upwind derivative: the backward one, once the
 * axis points with the flow. */
VXSI_FN float vxsi_transport(vxsi_patch patch, int axis, float per_voxel, float velocity, bool weno,
                             vxsi_easing easing)
{
    float nearness = vxsi_max(fmaf(-0.5F * per_voxel, fabsf(vxsi_at(patch, 0, 0, 0)), 1), 0);
    vxsi_differences from = vxsi_differences_along(patch, axis, velocity < 0, per_voxel, weno);
    float epsilon = fmaf(easing.epsilon * nearness, nearness, VXSI_WENO_EPSILON);
    float upwind = vxsi_one_sided(from, true, weno, epsilon);
    float sixth = fmaf(3, from.third[1] - from.third[2], from.third[3] - from.third[0]);
    float share = easing.centring * (1.0F / 60) * vxsi_min(1.5F * nearness, 1);
    return fabsf(velocity) * (weno ? fmaf(share, sixth, upwind) : upwind);
}

/* Godunov's squared norm of the gradient, for a front that moves outward, or inward. */
VXSI_FN float vxsi_gradient_squared(vxsi_patch patch, float per_voxel, bool outward, bool weno)
{
    float sum = 0;
    VXSI_UNROLL
    for (int axis = 0; axis < 3; axis++) {
        vxsi_differences differences =
            vxsi_differences_along(patch, axis, false, outward ? per_voxel : -per_voxel, weno);
        float slope =
            vxsi_max(vxsi_max(vxsi_one_sided(differences, true, weno, VXSI_WENO_EPSILON),
                              -vxsi_one_sided(differences, false, weno, VXSI_WENO_EPSILON)),
                     0);
        sum = fmaf(slope, slope, sum);
    }
    return sum;
}

#endif
