/* The operators on a level set. At the edge of its band a stencil would read clamped values. A
 * first pass, which the CPU vectorises, leaves NaN there. In a second, each such
 * voxel follows its normal toward the surface, a plane of voxels at a time, to where the stencil is
 * complete, and carries the derivatives back from there (jet.h). All other voxels must get the bits
 * that they would in a grid of another class. */
#ifndef VXSI_OPS_OPERATORS_BAND_KERNELS_H
#define VXSI_OPS_OPERATORS_BAND_KERNELS_H

#include "ops/operators/fit.h"
#include "ops/operators/operators_kernels.h"

/* A stencil reaches no further than 1.5 voxels along a normal. */
enum { VXSI_EDGE_STEPS = 2 };
#define VXSI_EDGE_RADIUS (VXSI_EDGE_STEPS + 1)

/* Where principal curvatures exceed this, in the metric's unit, they may change by 1% over the
 * half voxel between a normal and the nearest voxel. So the four voxels around it are blended. */
#define VXSI_GENTLE_CURVATURE (1.0F / 64)

typedef struct vxsi_band_operator_args {
    vxsi_stencil stencil;
    vxsi_metric metric;
    vxsi_band_space space;
    const float *core[3]; /* the first pass's result */
} vxsi_band_operator_args;

typedef enum vxsi_quantity {
    VXSI_SLOPES,
    VXSI_FACE_SLOPES, /* each on the voxel's lower face */
    VXSI_CURVATURE,
    VXSI_SECOND_SUM /* the Laplacian */
} vxsi_quantity;

/* Weighted sums of a quantity at the patch's centre, in the units of jet.h. */
typedef struct vxsi_estimate {
    float sums[3];
    float weight;
    bool gentle;
} vxsi_estimate;

/* Adds what the jet of the voxel at an offset says of the centre, whose scaled value is given. */
VXSI_FN void vxsi_transport(const vxsi_band_space *space, vxsi_quantity quantity,
                            const vxsi_jet *jet, vxs_coord offset, float value, float weight,
                            vxsi_estimate *estimate)
{
    vxsi_normal normal = vxsi_normal_of(space, jet->first);
    if (normal.squared < FLT_MIN) {
        return;
    }
    vxsi_curvatures curvatures = vxsi_curvatures_of(space, jet, &normal);
    float slope = sqrtf(normal.squared);
    float distance = (value - jet->value) / slope;
    estimate->weight += weight;
    float squares = 4 * curvatures.mean * curvatures.mean - 2 * curvatures.gaussian;
    estimate->gentle = squares < VXSI_GENTLE_CURVATURE * VXSI_GENTLE_CURVATURE;
    if (quantity >= VXSI_CURVATURE) {
        float mean = vxsi_mean_curvature_at(curvatures, distance);
        estimate->sums[0] += weight * (quantity == VXSI_CURVATURE ? mean : 2 * slope * mean);
        return;
    }
    float first[3];
    VXSI_UNROLL
    for (int axis = 0; axis < 3; axis++) {
        float by[3] = {(float)-offset.x, (float)-offset.y, (float)-offset.z};
        by[axis] -= quantity == VXSI_FACE_SLOPES ? 0.5F : 0;
        if (axis == 0 || quantity == VXSI_FACE_SLOPES) {
            vxsi_slopes_at(space, jet, &normal, by, vxsi_focusing(curvatures.mean, distance),
                           first);
        }
        estimate->sums[axis] += weight * first[axis];
    }
}

/* The step to the next plane of voxels toward the surface. Returns the gradient's squared length.
 */
VXSI_FN float vxsi_step_inward(const vxsi_band_space *space, vxsi_patch patch, float step[3])
{
    float first[3];
    vxsi_rough_slopes(space, patch, first);
    vxsi_normal normal = vxsi_normal_of(space, first);
    float longest =
        vxsi_max(fabsf(normal.step[0]), vxsi_max(fabsf(normal.step[1]), fabsf(normal.step[2])));
    VXSI_UNROLL
    for (int axis = 0; axis < 3; axis++) {
        step[axis] = normal.step[axis] / copysignf(longest, -vxsi_at(patch, 0, 0, 0));
    }
    return normal.squared;
}

/* One of the 8 voxels around a point, the nearest first, and its trilinear weight. */
VXSI_FN float vxsi_corner_of(const float step[3], int steps, int corner, vxs_coord *offset)
{
    float weight = 1;
    int32_t at[3];
    VXSI_UNROLL
    for (int axis = 0; axis < 3; axis++) {
        float point = step[axis] * (float)steps;
        int32_t nearest = (int32_t)(point + (VXSI_EDGE_STEPS + 0.5F)) - VXSI_EDGE_STEPS;
        float rest = point - (float)nearest;
        bool is_far = corner >> axis & 1;
        at[axis] = nearest + (is_far ? (rest > 0) - (rest < 0) : 0);
        weight *= is_far ? fabsf(rest) : 1 - fabsf(rest);
    }
    *offset = vxs_coord_of(at[0], at[1], at[2]);
    return weight;
}

/* Adds the voxels with complete stencils around the point that many steps away. */
VXSI_FN void vxsi_gather(const vxsi_band_space *space, vxsi_quantity quantity, vxsi_patch patch,
                         const float step[3], int steps, vxsi_estimate *estimate)
{
    VXSI_ROLLED
    for (int corner = 0; corner < 8; corner++) {
        vxs_coord offset;
        float weight = vxsi_corner_of(step, steps, corner, &offset);
        if (weight > 0 && vxsi_is_complete(space, vxsi_patch_moved(patch, offset), true)) {
            vxsi_jet jet = vxsi_central_jet(space, vxsi_patch_moved(patch, offset));
            vxsi_transport(space, quantity, &jet, offset, vxsi_at(patch, 0, 0, 0) * space->scale,
                           weight, estimate);
        }
        if (estimate->gentle) {
            break;
        }
    }
}

/* The voxel on the way that is nearest to the surface, and so has the most neighbours. */
VXSI_FN vxs_coord vxsi_innermost(vxsi_patch patch, const float step[3])
{
    vxs_coord best = vxs_coord_of(0, 0, 0);
    for (int steps = 1; steps <= VXSI_EDGE_STEPS; steps++) {
        vxs_coord next;
        vxsi_corner_of(step, steps, 0, &next);
        if (fabsf(vxsi_at(patch, next.x, next.y, next.z)) <
            fabsf(vxsi_at(patch, best.x, best.y, best.z))) {
            best = next;
        }
    }
    return best;
}

VXSI_FN vxsi_estimate vxsi_estimate_along(const vxsi_band_space *space, vxsi_quantity quantity,
                                          vxsi_patch patch, const float step[3])
{
    vxsi_estimate estimate = {{0, 0, 0}, 0, false};
    VXSI_ROLLED
    for (int steps = 1; steps <= VXSI_EDGE_STEPS; steps++) {
        vxsi_gather(space, quantity, patch, step, steps, &estimate);
        if (estimate.gentle || estimate.weight > 0.75F) {
            break;
        }
    }
    if (estimate.weight == 0) {
        vxs_coord offset = vxsi_innermost(patch, step);
        vxsi_jet jet = vxsi_fitted_jet(space, vxsi_patch_moved(patch, offset));
        vxsi_transport(space, quantity, &jet, offset, vxsi_at(patch, 0, 0, 0) * space->scale, 1,
                       &estimate);
    }
    return estimate;
}

/* The quantity at a voxel on the band's edge, or 0 where the field is flat. */
VXSI_FN vxsi_components vxsi_at_edge(const vxsi_band_space *space, vxsi_quantity quantity,
                                     vxsi_patch patch)
{
    float step[3];
    float squared = vxsi_step_inward(space, patch, step);
    float none = squared <= FLT_MAX ? 0 : NAN;
    vxsi_components found = {{none, none, none}};
    if (squared >= FLT_MIN && squared <= FLT_MAX) {
        vxsi_estimate estimate = vxsi_estimate_along(space, quantity, patch, step);
        VXSI_UNROLL
        for (int c = 0; c < 3; c++) {
            found.at[c] = estimate.weight == 0 ? 0 : estimate.sums[c] / estimate.weight;
        }
    }
    return found;
}

/* The first pass */

VXSI_FN float vxsi_nan_unless(bool complete, float value)
{
    return vxsi_bits_float(vxsi_float_bits(value) | (complete ? 0 : 0x7fc00000U));
}

VXSI_LIGHT_KERNEL(core_gradient, vxsi_components, const vxsi_band_operator_args *args,
                  vxsi_patch patch)
{
    vxsi_components gradient = vxsi_gradient_of(&args->metric, patch);
    gradient.at[0] = vxsi_nan_unless(vxsi_is_complete(&args->space, patch, false), gradient.at[0]);
    return gradient;
}

VXSI_LIGHT_KERNEL(core_staggered_gradient, vxsi_components, const vxsi_band_operator_args *args,
                  vxsi_patch patch)
{
    vxsi_components gradient = vxsi_staggered_gradient_of(&args->metric, patch);
    gradient.at[0] = vxsi_nan_unless(vxsi_is_complete(&args->space, patch, false), gradient.at[0]);
    return gradient;
}

VXSI_LIGHT_KERNEL(core_laplacian, float, const vxsi_band_operator_args *args, vxsi_patch patch)
{
    return vxsi_nan_unless(vxsi_is_complete(&args->space, patch, false),
                           vxsi_laplacian_of(&args->metric, patch));
}

VXSI_STENCIL_KERNEL(core_sheared_laplacian, float, VXSI_BOX, 1, const vxsi_band_operator_args *args,
                    vxsi_patch patch)
{
    return vxsi_nan_unless(vxsi_is_complete(&args->space, patch, true),
                           vxsi_sheared_laplacian_of(&args->metric, patch));
}

VXSI_STENCIL_KERNEL(core_mean_curvature, float, VXSI_BOX, 1, const vxsi_band_operator_args *args,
                    vxsi_patch patch)
{
    return vxsi_nan_unless(vxsi_is_complete(&args->space, patch, true),
                           vxsi_mean_curvature_of(&args->metric, patch));
}

/* The second pass */

VXSI_FN bool vxsi_is_edge(const vxsi_band_operator_args *args, vxsi_patch patch)
{
    return args->core[0][patch.voxel] != args->core[0][patch.voxel];
}

VXSI_FN vxsi_components vxsi_edge_slopes(const vxsi_band_operator_args *args, vxsi_patch patch,
                                         vxsi_quantity quantity)
{
    vxsi_components gradient = {
        {args->core[0][patch.voxel], args->core[1][patch.voxel], args->core[2][patch.voxel]}};
    if (vxsi_is_edge(args, patch)) {
        vxsi_components slopes = vxsi_at_edge(&args->space, quantity, patch);
        VXSI_UNROLL
        for (int world = 0; world < 3; world++) {
            const float(*first)[3] = args->metric.first;
            const float weights[3] = {first[0][world], first[1][world], first[2][world]};
            gradient.at[world] = vxsi_dot_floats(weights, slopes.at) * (2 * args->metric.per_unit);
        }
    }
    return gradient;
}

VXSI_STENCIL_KERNEL(edge_gradient, vxsi_components, VXSI_BOX, VXSI_EDGE_RADIUS,
                    const vxsi_band_operator_args *args, vxsi_patch patch)
{
    return vxsi_edge_slopes(args, patch, VXSI_SLOPES);
}

VXSI_STENCIL_KERNEL(edge_staggered_gradient, vxsi_components, VXSI_BOX, VXSI_EDGE_RADIUS,
                    const vxsi_band_operator_args *args, vxsi_patch patch)
{
    return vxsi_edge_slopes(args, patch, VXSI_FACE_SLOPES);
}

VXSI_STENCIL_KERNEL(edge_laplacian, float, VXSI_BOX, VXSI_EDGE_RADIUS,
                    const vxsi_band_operator_args *args, vxsi_patch patch)
{
    return vxsi_is_edge(args, patch)
               ? vxsi_at_edge(&args->space, VXSI_SECOND_SUM, patch).at[0] * args->metric.unit
               : args->core[0][patch.voxel];
}

VXSI_STENCIL_KERNEL(edge_mean_curvature, float, VXSI_BOX, VXSI_EDGE_RADIUS,
                    const vxsi_band_operator_args *args, vxsi_patch patch)
{
    return vxsi_is_edge(args, patch)
               ? vxsi_at_edge(&args->space, VXSI_CURVATURE, patch).at[0] * args->metric.unit
               : args->core[0][patch.voxel];
}

#endif
