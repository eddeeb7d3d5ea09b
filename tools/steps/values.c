#include "groups.h"

#include "../common/interrupt.h"

#include <voxspan/filter.h>

static const key_choice edge_choices[] = {
    {.word = "background", .meaning = VXS_EDGE_BACKGROUND},
    {.word = "nearest", .meaning = VXS_EDGE_NEAREST},
    {0},
};

static const key_spec blur_keys[] = {
    {"sigma", "the standard deviation", .type = KEY_LENGTH, .range = AT_LEAST(0), .required = true},
    {"edge", "what lies beyond a scan's box; nearest repeats its faces", .type = KEY_CHOICE,
     .choices = edge_choices, .fallback = "background"},
    GRID_KEY,
    {0},
};

static vxs_status blur(const step *self, const vxs_grid *grid, vxs_grid **result)
{
    vxs_blur_options options = {.struct_size = sizeof options,
                                .progress = cancellable_progress(),
                                .edge = (vxs_edge)step_value(self, "edge")->choice};
    return vxs_grid_blur(grid, step_value(self, "sigma")->length, &options, result);
}

/* Rebuilding a level set's band takes as long as this much more sigma, in voxels. */
static const double band_rebuild_passes = 4;

static double blur_passes(const step *self, const item_estimate *input)
{
    return estimate_voxels(self, "sigma", input) + (input->has_level_set ? band_rebuild_passes : 0);
}

const step_type value_steps[] = {
    {"--blur", "Gaussian blur; all but level sets grow by 3 sigma", blur_keys, .on_grid = blur,
     .requirement = &float_grids, .leaf_microseconds = 10, .passes = blur_passes},
    {0},
};
