/* A solid as a printer's layers, with pixels and a step of one voxel. */
#include "bench.h"

#include "../common/console.h"

#include <math.h>
#include <voxspan/layers.h>

static bool prepare_masks(trial *self)
{
    return make_trial_folder(self, "######.png");
}

static bool prepare_contours(trial *self)
{
    return make_trial_folder(self, "######.svg");
}

static vxs_status write_layers(const trial *self, vxs_layers_info *stack)
{
    const vxs_layers_options options = {.struct_size = sizeof options, .step = {1, true}};
    return vxs_level_set_write_layers(self->input, self->path, &options, stack);
}

static vxs_status run_layers(trial *self)
{
    return write_layers(self, NULL);
}

/* A contour may be half a voxel from a flat face, but masks hold the solid's own volume. */
static bool check_volume(trial *self, double voxels)
{
    vxs_layers_info stack = {.struct_size = sizeof stack};
    vxs_level_set_measures solid;
    if (!succeeded(write_layers(self, &stack)) || !measure_solid(self->input, &solid)) {
        return false;
    }
    add_figure(&self->summary, "volume", stack.volume);
    return fabs(stack.volume - solid.volume) <= voxels * solid.area ||
           FAIL("wrong result: the volume is %.7g, not %.7g", stack.volume, solid.volume);
}

static bool check_masks(trial *self)
{
    return check_volume(self, self->inputs->is_file ? 0.1 : 0.02);
}

static bool check_contours(trial *self)
{
    return check_volume(self, self->inputs->is_file ? 0.5 : 0.05);
}

const bench_case layer_cases[] = {
    {"layers", "to a PNG mask for each plane of voxels", prepare_masks, run_layers, check_masks,
     .needs = NEEDS_LEVEL_SET, .gpu_radius = 256},
    {"contours", "to an SVG file for each plane of voxels", prepare_contours, run_layers,
     check_contours, .needs = NEEDS_LEVEL_SET, .gpu_radius = 256},
    {0},
};
