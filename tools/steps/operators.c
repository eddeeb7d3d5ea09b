#include "groups.h"

#include "../common/interrupt.h"

#include <voxspan/operators.h>

static const grid_requirement scalars = {"a float grid (--cast float makes one of other scalars)",
                                         .is_float = true, .channels = 1};
static const grid_requirement vectors = {"a vec3s grid (--cast float makes one of other vectors)",
                                         .is_float = true, .channels = 3};

static const key_spec gradient_keys[] = {
    {"staggered", "put each component on the voxel's lower face", .type = KEY_YES_NO,
     .fallback = "no"},
    EDGE_KEY,
    GRID_KEY,
    {0},
};

static const key_spec operator_keys[] = {EDGE_KEY, GRID_KEY, {0}};

static vxs_status gradient(const step *self, const vxs_grid *grid, vxs_grid **result)
{
    vxs_gradient_options options = {.struct_size = sizeof options,
                                    .staggered = step_value(self, "staggered")->choice,
                                    .edge = step_edge(self),
                                    .progress = cancellable_progress()};
    return vxs_grid_gradient(grid, &options, result);
}

#define OPERATOR_STEP(name)                                                                        \
    static vxs_status name(const step *self, const vxs_grid *grid, vxs_grid **result)              \
    {                                                                                              \
        const vxs_operator_options options = {sizeof options, cancellable_progress(),              \
                                              step_edge(self)};                                    \
        return vxs_grid_##name(grid, &options, result);                                            \
    }

OPERATOR_STEP(divergence)
OPERATOR_STEP(curl)
OPERATOR_STEP(laplacian)
OPERATOR_STEP(mean_curvature)
OPERATOR_STEP(magnitude)

const step_type operator_steps[] = {
    {"--gradient", "the gradient, a vector in world axes and units", gradient_keys,
     .on_grid = gradient, .requirement = &scalars},
    {"--divergence", "the divergence of a vector, in world units", operator_keys,
     .on_grid = divergence, .requirement = &vectors},
    {"--curl", "the curl of a vector, in world axes and units", operator_keys, .on_grid = curl,
     .requirement = &vectors},
    {"--laplacian", "the Laplacian, in world units", operator_keys, .on_grid = laplacian,
     .requirement = &float_grids},
    {"--curvature", "the mean curvature of iso-surfaces: 1/r on a sphere", operator_keys,
     .on_grid = mean_curvature, .requirement = &scalars,
     .example = "--torus radius=8 tube=3 voxel=0.5 --curvature -o curvature.nrrd"},
    {"--magnitude", "the length of a vector", operator_keys, .on_grid = magnitude,
     .requirement = &vectors},
    {0},
};
