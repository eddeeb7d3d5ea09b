#include "groups.h"

#include "../common/console.h"
#include "../common/interrupt.h"

#include <voxspan/operators.h>

static bool is_scalar(const step *self, const vxs_grid_desc *desc)
{
    return float_grids.is_met(self, desc) && desc->channels == 1;
}

static bool is_vector(const step *self, const vxs_grid_desc *desc)
{
    return float_grids.is_met(self, desc) && desc->channels == 3;
}

static bool is_either(const step *self, const vxs_grid_desc *desc)
{
    return float_grids.is_met(self, desc);
}

static bool check_affine(const vxs_grid_desc *desc)
{
    return desc->transform->kind == VXS_TRANSFORM_AFFINE ||
           FAIL("grid '%s' is a frustum, and the step needs regular voxels; --resample voxel=SIZE "
                "makes them",
                desc->name);
}

#define VECTOR_GRID "a vec3s grid (--cast float makes one of other vectors)"

static const grid_requirement affine_scalars = {
    is_scalar, "a float grid (--cast float makes one of other scalars)", check_affine};
static const grid_requirement affine_vectors = {is_vector, VECTOR_GRID, check_affine};
static const grid_requirement any_vectors = {is_vector, .description = VECTOR_GRID};
static const grid_requirement affine_floats = {
    is_either, "a float or vec3s grid (--cast float makes one)", check_affine};

static const key_spec gradient_keys[] = {
    {"staggered", "put each component on the voxel's lower face", .type = KEY_YES_NO,
     .fallback = "no"},
    GRID_KEY,
    {0},
};

static vxs_status gradient(const step *self, const vxs_grid *grid, vxs_grid **result)
{
    vxs_gradient_options options = {.struct_size = sizeof options,
                                    .staggered = step_value(self, "staggered")->choice,
                                    .progress = cancellable_progress()};
    return vxs_grid_gradient(grid, &options, result);
}

#define KEYLESS_STEP(name)                                                                         \
    static vxs_status name(const step *self, const vxs_grid *grid, vxs_grid **result)              \
    {                                                                                              \
        (void)self;                                                                                \
        return vxs_grid_##name(grid, CANCELLABLE(vxs_operator_options), result);                   \
    }

KEYLESS_STEP(divergence)
KEYLESS_STEP(curl)
KEYLESS_STEP(laplacian)
KEYLESS_STEP(mean_curvature)
KEYLESS_STEP(magnitude)

const step_type operator_steps[] = {
    {"--gradient", "the gradient, a vector in world axes and units", gradient_keys,
     .on_grid = gradient, .requirement = &affine_scalars},
    {"--divergence", "the divergence of a vector, in world units", grid_key_only,
     .on_grid = divergence, .requirement = &affine_vectors},
    {"--curl", "the curl of a vector, in world axes and units", grid_key_only, .on_grid = curl,
     .requirement = &affine_vectors},
    {"--laplacian", "the Laplacian, in world units", grid_key_only, .on_grid = laplacian,
     .requirement = &affine_floats},
    {"--curvature", "the level surfaces' mean curvature: 1/r on a sphere", grid_key_only,
     .on_grid = mean_curvature, .requirement = &affine_scalars},
    {"--magnitude", "the length of a vector", grid_key_only, .on_grid = magnitude,
     .requirement = &any_vectors},
    {0},
};
