/* A jet where the band is too thin for any complete stencil, by least squares over the neighbours
 * that are not clamped. A distance field is linear along its normal, so the unknowns are three
 * slopes and three second derivatives across the normal, and one layer of voxels is enough for
 * those. */
#ifndef VXSI_OPS_OPERATORS_FIT_H
#define VXSI_OPS_OPERATORS_FIT_H

#include "ops/operators/jet.h"

enum { VXSI_FIT_UNKNOWNS = 6 };

/* The normal equations, each with its right side last. */
typedef struct vxsi_fit {
    float rows[VXSI_FIT_UNKNOWNS][VXSI_FIT_UNKNOWNS + 1];
} vxsi_fit;

/* Two coordinates that are constant along the normal. */
typedef struct vxsi_tangents {
    float s[3], t[3];
} vxsi_tangents;

VXSI_FN vxsi_tangents vxsi_tangents_of(const float step[3])
{
    int major = vxsi_major_axis(step);
    int next = (major + 1) % 3;
    int last = (major + 2) % 3;
    vxsi_tangents tangents = {{0, 0, 0}, {0, 0, 0}};
    tangents.s[next] = tangents.t[last] = 1;
    tangents.s[major] = -step[next] / step[major];
    tangents.t[major] = -step[last] / step[major];
    return tangents;
}

/* Adds what the slopes so far leave unexplained of one neighbour's value. */
VXSI_FN void vxsi_fit_add(vxsi_fit *fit, const vxsi_jet *jet, const vxsi_tangents *tangents,
                          vxs_coord to, float value)
{
    const float by[3] = {(float)to.x, (float)to.y, (float)to.z};
    float s = vxsi_dot_floats(tangents->s, by);
    float t = vxsi_dot_floats(tangents->t, by);
    float rest = value - jet->value - vxsi_dot_floats(jet->first, by);
    const float terms[] = {by[0], by[1], by[2], 0.5F * s * s, s * t, 0.5F * t * t, rest};
    VXSI_UNROLL
    for (int i = 0; i < VXSI_FIT_UNKNOWNS; i++) {
        VXSI_UNROLL
        for (int j = i; j <= VXSI_FIT_UNKNOWNS; j++) {
            fit->rows[i][j] = fmaf(terms[i], terms[j], fit->rows[i][j]);
        }
    }
}

/* Gaussian elimination on the upper triangle. A small ridge makes 0 of what the data leave open. */
VXSI_FN void vxsi_fit_solve(vxsi_fit *fit, float unknowns[VXSI_FIT_UNKNOWNS])
{
    VXSI_GPU_UNROLL
    for (int i = 0; i < VXSI_FIT_UNKNOWNS; i++) {
        fit->rows[i][i] += 1e-3F;
        for (int below = i + 1; below < VXSI_FIT_UNKNOWNS; below++) {
            float factor = fit->rows[i][below] / fit->rows[i][i];
            for (int j = below; j <= VXSI_FIT_UNKNOWNS; j++) {
                fit->rows[below][j] = fmaf(-factor, fit->rows[i][j], fit->rows[below][j]);
            }
        }
    }
    VXSI_GPU_UNROLL
    for (int i = VXSI_FIT_UNKNOWNS - 1; i >= 0; i--) {
        float sum = fit->rows[i][VXSI_FIT_UNKNOWNS];
        for (int j = i + 1; j < VXSI_FIT_UNKNOWNS; j++) {
            sum = fmaf(-fit->rows[i][j], unknowns[j], sum);
        }
        unknowns[i] = sum / fit->rows[i][i];
    }
}

VXSI_FN void vxsi_fit_apply(const float unknowns[VXSI_FIT_UNKNOWNS], const vxsi_tangents *tangents,
                            vxsi_jet *jet)
{
    const float *s = tangents->s;
    const float *t = tangents->t;
    VXSI_UNROLL
    for (int a = 0; a < 3; a++) {
        int b = (a + 1) % 3;
        int c = (a + 2) % 3;
        const float squares[3] = {s[a] * s[a], 2 * s[a] * t[a], t[a] * t[a]};
        const float products[3] = {s[b] * s[c], s[b] * t[c] + t[b] * s[c], t[b] * t[c]};
        jet->first[a] += unknowns[a];
        jet->second[a] = vxsi_dot_floats(unknowns + 3, squares);
        jet->mixed[a] = vxsi_dot_floats(unknowns + 3, products);
    }
}

VXSI_FN void vxsi_refit(const vxsi_band_space *space, vxsi_patch patch, vxsi_tangents tangents,
                        vxsi_jet *jet)
{
    vxsi_fit fit = {{{0}}};
    VXSI_ROLLED
    for (int i = 0; i < VXSI_NEIGHBOURS; i++) {
        vxs_coord to = vxsi_neighbour_step(i);
        float value = vxsi_at(patch, to.x, to.y, to.z);
        if (!vxsi_is_clamped(space, value)) {
            vxsi_fit_add(&fit, jet, &tangents, to, value * space->scale);
        }
    }
    float unknowns[VXSI_FIT_UNKNOWNS];
    vxsi_fit_solve(&fit, unknowns);
    vxsi_fit_apply(unknowns, &tangents, jet);
}

/* The second round has a better normal. */
VXSI_FN vxsi_jet vxsi_fitted_jet(const vxsi_band_space *space, vxsi_patch patch)
{
    vxsi_jet jet = {vxsi_at(patch, 0, 0, 0) * space->scale, {0, 0, 0}, {0, 0, 0}, {0, 0, 0}};
    vxsi_rough_slopes(space, patch, jet.first);
    VXSI_ROLLED
    for (int round = 0; round < 2; round++) {
        vxsi_normal normal = vxsi_normal_of(space, jet.first);
        if (normal.squared > 0) {
            vxsi_refit(space, patch, vxsi_tangents_of(normal.step), &jet);
        }
    }
    return jet;
}

#endif
