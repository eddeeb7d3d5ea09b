#include "groups.h"

#include "../common/console.h"
#include "../common/interrupt.h"

#include <voxspan/filter.h>

#include <math.h>

/* clang-format off */
#define SIZE_KEY(name, summary) \
    {name, summary, .type = KEY_LENGTHS, .range = AT_LEAST(0), .required = true}
#define FILTER_KEYS EDGE_KEY, MASK_KEYS("a file of weights: 0 keeps a value, 1 filters it fully"), GRID_KEY
/* clang-format on */

static const key_spec blur_keys[] = {
    SIZE_KEY("sigma", "the standard deviation"),
    FILTER_KEYS,
    {0},
};

static const key_spec radius_keys[] = {
    SIZE_KEY("radius", "the box's side is 2 radius + 1 voxels"),
    FILTER_KEYS,
    {0},
};

#define FILTER_STEP(name, size)                                                                    \
    static vxs_status name(const step *self, const vxs_grid *grid, vxs_grid **result)              \
    {                                                                                              \
        const vxs_filter_options options = {sizeof options, cancellable_progress(),                \
                                            step_edge(self), self->field,                          \
                                            step_value(self, size)->vector};                       \
        return vxs_grid_##name(grid, options.per_axis[0], &options, result);                       \
    }

FILTER_STEP(blur, "sigma")
FILTER_STEP(mean, "radius")
FILTER_STEP(median, "radius")
FILTER_STEP(minimum, "radius")
FILTER_STEP(maximum, "radius")

/* A radius in world units has to wait for the grid. */
static bool check_median(const step *self)
{
    bool fits = true;
    for (int axis = 0; axis < 3; axis++) {
        vxs_length radius = step_value(self, "radius")->vector[axis];
        fits &= !radius.in_voxels || round(radius.value) <= VXS_MAX_MEDIAN_RADIUS;
    }
    return fits || BAD_USAGE("radius= may be at most %d voxels", VXS_MAX_MEDIAN_RADIUS);
}

const step_type filter_steps[] = {
    {"--blur", "Gaussian blur; grows the active set, unless of a level set", blur_keys,
     .on_grid = blur, .requirement = &float_grids, .field = &mask_keys},
    {"--mean", "the mean of the box around each voxel", radius_keys, .on_grid = mean,
     .requirement = &float_grids, .field = &mask_keys},
    {"--median", "the median of that box, up to a radius of 4 voxels", radius_keys, check_median,
     .on_grid = median, .requirement = &float_grids, .field = &mask_keys, .cost = COST_BOX},
    {"--minimum", "the least value in that box: grey erosion", radius_keys, .on_grid = minimum,
     .requirement = &float_grids, .field = &mask_keys,
     .example = "--sphere radius=9 voxel=1 --fog --minimum radius=1,2,0 -o least.vdb"},
    {"--maximum", "the greatest value in that box: grey dilation", radius_keys, .on_grid = maximum,
     .requirement = &float_grids, .field = &mask_keys,
     .example = "--sphere radius=9 voxel=1 --fog --maximum radius=9 -o greatest.vdb"},
    {0},
};
