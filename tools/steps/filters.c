#include "groups.h"

#include "../common/console.h"
#include "../common/interrupt.h"

#include <voxspan/filter.h>

#include <math.h>

static const key_choice edge_choices[] = {
    {.word = "background", .meaning = VXS_EDGE_BACKGROUND},
    {.word = "nearest", .meaning = VXS_EDGE_NEAREST},
    {0},
};

/* clang-format off */
#define FILTER_KEYS \
    {"edge", "the values beyond a dense file's box; nearest repeats the edge", .type = KEY_CHOICE, \
     .choices = edge_choices, .fallback = "background"}, \
    MASK_KEYS("a file of weights: 0 keeps a value, 1 filters it fully"), GRID_KEY
/* clang-format on */

static const key_spec blur_keys[] = {
    {"sigma", "the standard deviation", .type = KEY_LENGTH, .range = AT_LEAST(0), .required = true},
    FILTER_KEYS,
    {0},
};

static const key_spec radius_keys[] = {
    {"radius", "the box's side is 2 radius + 1 voxels", .type = KEY_LENGTH, .range = AT_LEAST(0),
     .required = true},
    FILTER_KEYS,
    {0},
};

static vxs_filter_options filter_options(const step *self)
{
    return (vxs_filter_options){.struct_size = sizeof(vxs_filter_options),
                                .progress = cancellable_progress(),
                                .edge = (vxs_edge)step_value(self, "edge")->choice,
                                .mask = self->field};
}

static vxs_status blur(const step *self, const vxs_grid *grid, vxs_grid **result)
{
    vxs_filter_options options = filter_options(self);
    return vxs_grid_blur(grid, step_value(self, "sigma")->length, &options, result);
}

static vxs_status mean(const step *self, const vxs_grid *grid, vxs_grid **result)
{
    vxs_filter_options options = filter_options(self);
    return vxs_grid_mean(grid, step_value(self, "radius")->length, &options, result);
}

static vxs_status median(const step *self, const vxs_grid *grid, vxs_grid **result)
{
    vxs_filter_options options = filter_options(self);
    return vxs_grid_median(grid, step_value(self, "radius")->length, &options, result);
}

/* A radius in world units has to wait for the grid. */
static bool check_median(const step *self)
{
    vxs_length radius = step_value(self, "radius")->length;
    return !radius.in_voxels || round(radius.value) <= VXS_MAX_MEDIAN_RADIUS ||
           BAD_USAGE("radius= may be at most %d voxels", VXS_MAX_MEDIAN_RADIUS);
}

const step_type filter_steps[] = {
    {"--blur", "Gaussian blur; grows the active set, unless of a level set", blur_keys,
     .on_grid = blur, .requirement = &float_grids, .field = &mask_keys},
    {"--mean", "the mean of the box around each voxel", radius_keys, .on_grid = mean,
     .requirement = &float_grids, .field = &mask_keys},
    {"--median", "the median of that box, up to a radius of 4 voxels", radius_keys, check_median,
     .on_grid = median, .requirement = &float_grids, .field = &mask_keys, .cost = COST_BOX},
    {0},
};
