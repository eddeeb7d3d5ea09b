/* A level set's first and second derivatives at a voxel, and their values nearby.
 *
 * The iso-surfaces of a distance field are parallel. So along a normal the gradient is constant,
 * and over a distance d each principal curvature k becomes k / (1 + k d). No function here may
 * depend on the field's slope being 1, or use a value that the band has clamped. */
#ifndef VXSI_OPS_OPERATORS_JET_H
#define VXSI_OPS_OPERATORS_JET_H

#include "ops/operators/operators_kernels.h"

/* Lengths are in the metric's unit, and values are multiplied by the scale. */
typedef struct vxsi_band_space {
    float inverse[3][3]; /* the inverse metric tensor of index space */
    float determinant;   /* of that */
    float sides[3];      /* of a voxel, in the world, scaled as a value is */
    float scale;         /* the metric's unit */
    float background;
    float tolerance; /* a value so near the background is clamped */
} vxsi_band_space;

/* In index space. */
typedef struct vxsi_jet {
    float value;
    float first[3];
    float second[3];
    float mixed[3]; /* over the two other axes */
} vxsi_jet;

typedef struct vxsi_normal {
    float step[3]; /* the gradient, as a displacement in index space */
    float squared; /* its length, squared */
} vxsi_normal;

typedef struct vxsi_curvatures {
    float mean, gaussian;
} vxsi_curvatures;

VXSI_FN float vxsi_dot_floats(const float a[3], const float b[3])
{
    return fmaf(a[0], b[0], fmaf(a[1], b[1], a[2] * b[2]));
}

VXSI_FN bool vxsi_is_clamped(const vxsi_band_space *space, float value)
{
    return fabsf(fabsf(value) - space->background) <= space->tolerance;
}

VXSI_FN vxsi_patch vxsi_patch_moved(vxsi_patch patch, vxs_coord by)
{
    patch.centre += by.x * patch.x_stride + by.y * patch.y_stride + by.z;
    return patch;
}

/* Whether the stencil of 7 points, or of 19, holds no clamped value. */
VXSI_FN bool vxsi_is_complete(const vxsi_band_space *space, vxsi_patch patch, bool diagonals)
{
    bool clamped = false;
    VXSI_UNROLL
    for (int i = 0; i < VXSI_NEIGHBOURS; i++) {
        vxs_coord to = vxsi_neighbour_step(i);
        if (to.x * to.x + to.y * to.y + to.z * to.z <= (diagonals ? 2 : 1)) {
            clamped |= vxsi_is_clamped(space, vxsi_at(patch, to.x, to.y, to.z));
        }
    }
    return !clamped;
}

/* From a complete stencil. */
VXSI_FN vxsi_jet vxsi_central_jet(const vxsi_band_space *space, vxsi_patch patch)
{
    vxsi_jet jet;
    jet.value = vxsi_at(patch, 0, 0, 0) * space->scale;
    VXSI_UNROLL
    for (int axis = 0; axis < 3; axis++) {
        jet.first[axis] = vxsi_central_difference(patch, axis) * (0.5F * space->scale);
        jet.second[axis] = vxsi_second_difference(patch, axis) * space->scale;
        jet.mixed[axis] = vxsi_mixed_difference(patch, axis) * (0.25F * space->scale);
    }
    return jet;
}

/* First derivatives from the neighbours that are not clamped. Where the whole band lies between two
 * neighbours, the normal is near their axis, and the values are taken to be distances. */
VXSI_FN void vxsi_rough_slopes(const vxsi_band_space *space, vxsi_patch patch, float first[3])
{
    float centre = vxsi_at(patch, 0, 0, 0);
    VXSI_UNROLL
    for (int axis = 0; axis < 3; axis++) {
        float lower = vxsi_along(patch, axis, -1);
        float upper = vxsi_along(patch, axis, 1);
        bool has_lower = !vxsi_is_clamped(space, lower);
        bool has_upper = !vxsi_is_clamped(space, upper);
        float rise = ((has_upper ? upper : centre) - (has_lower ? lower : centre)) * space->scale;
        first[axis] = (has_lower & has_upper) ? 0.5F * rise : rise;
        if (!(has_lower | has_upper) && (lower < 0) != (upper < 0)) {
            first[axis] = copysignf(space->sides[axis], upper);
        }
    }
}

VXSI_FN vxsi_normal vxsi_normal_of(const vxsi_band_space *space, const float first[3])
{
    vxsi_normal normal;
    VXSI_UNROLL
    for (int axis = 0; axis < 3; axis++) {
        normal.step[axis] = vxsi_dot_floats(space->inverse[axis], first);
    }
    normal.squared = vxsi_dot_floats(normal.step, first);
    return normal;
}

/* The axis on which a displacement is longest. */
VXSI_FN int vxsi_major_axis(const float step[3])
{
    int axis = fabsf(step[1]) > fabsf(step[0]);
    return fabsf(step[2]) > vxsi_max(fabsf(step[0]), fabsf(step[1])) ? 2 : axis;
}

/* One row of the Hessian, times a displacement. */
VXSI_FN float vxsi_hessian_row(const vxsi_jet *jet, int axis, const float by[3])
{
    int next = (axis + 1) % 3;
    int last = (axis + 2) % 3;
    return fmaf(jet->second[axis], by[axis],
                fmaf(jet->mixed[last], by[next], jet->mixed[next] * by[last]));
}

/* Of the iso-surface. The Gaussian curvature is the Hessian's adjugate along the gradient. */
VXSI_FN vxsi_curvatures vxsi_curvatures_of(const vxsi_band_space *space, const vxsi_jet *jet,
                                           const vxsi_normal *normal)
{
    float laplacian = 0;
    float along_normal = 0;
    float adjugate = 0;
    VXSI_UNROLL
    for (int a = 0; a < 3; a++) {
        int b = (a + 1) % 3;
        int c = (a + 2) % 3;
        float minor = jet->second[b] * jet->second[c] - jet->mixed[a] * jet->mixed[a];
        float across = jet->mixed[b] * jet->mixed[c] - jet->second[a] * jet->mixed[a];
        laplacian += vxsi_hessian_row(jet, a, space->inverse[a]);
        along_normal = fmaf(normal->step[a], vxsi_hessian_row(jet, a, normal->step), along_normal);
        adjugate = fmaf(jet->first[a] * jet->first[a], minor, adjugate);
        adjugate = fmaf(2 * jet->first[b] * jet->first[c], across, adjugate);
    }
    float per_squared = 1 / normal->squared;
    vxsi_curvatures found = {0.5F * (laplacian - along_normal * per_squared) * sqrtf(per_squared),
                             space->determinant * (adjugate * per_squared) * per_squared};
    return found;
}

/* 1 / (1 + k d). Normals cross at a crease, where this has a pole. So it stops where the curvature
 * would pass one over a voxel. */
VXSI_FN float vxsi_focusing(float curvature, float distance)
{
    return 1 /
           vxsi_max(fmaf(curvature, distance, 1), vxsi_min(vxsi_max(fabsf(curvature), 0.25F), 1));
}

VXSI_FN float vxsi_mean_curvature_at(vxsi_curvatures curvatures, float distance)
{
    float spread = sqrtf(vxsi_max(curvatures.mean * curvatures.mean - curvatures.gaussian, 0));
    float most = curvatures.mean + spread;
    float least = curvatures.mean - spread;
    return 0.5F * (most * vxsi_focusing(most, distance) + least * vxsi_focusing(least, distance));
}

/* The first derivatives at a displacement, whose part along the normal changes nothing. Its other
 * part turns the gradient, which keeps its length. */
VXSI_FN void vxsi_slopes_at(const vxsi_band_space *space, const vxsi_jet *jet,
                            const vxsi_normal *normal, const float by[3], float focusing,
                            float first[3])
{
    float along = vxsi_dot_floats(jet->first, by) / normal->squared;
    float sideways[3];
    VXSI_UNROLL
    for (int axis = 0; axis < 3; axis++) {
        sideways[axis] = fmaf(-along, normal->step[axis], by[axis]);
    }
    VXSI_UNROLL
    for (int axis = 0; axis < 3; axis++) {
        first[axis] = fmaf(focusing, vxsi_hessian_row(jet, axis, sideways), jet->first[axis]);
    }
    float shortening = sqrtf(normal->squared / vxsi_normal_of(space, first).squared);
    VXSI_UNROLL
    for (int axis = 0; axis < 3; axis++) {
        first[axis] *= shortening;
    }
}

#endif
