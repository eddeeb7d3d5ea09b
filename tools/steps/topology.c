#include "groups.h"

#include "../common/interrupt.h"

#include <voxspan/topology.h>

static const key_choice neighbour_choices[] = {
    {.word = "6", .meaning = 6},
    {.word = "18", .meaning = 18},
    {.word = "26", .meaning = 26},
    {0},
};

static const key_spec dilate_keys[] = {
    {"N", "the steps to take", .type = KEY_INTEGER, .range = BETWEEN(0, INT32_MAX),
     .positional = true},
    {"neighbours", "faces, edges too, or corners too", .type = KEY_CHOICE,
     .choices = neighbour_choices, .fallback = "6"},
    GRID_KEY,
    {0},
};

static vxs_status dilate(const step *self, const vxs_grid *grid, vxs_grid **result)
{
    vxs_dilate_options options = {.struct_size = sizeof options,
                                  .neighbours = (uint32_t)step_value(self, "neighbours")->choice,
                                  .progress = cancellable_progress()};
    return vxs_grid_dilate(grid, (uint32_t)step_value(self, "N")->integer, &options, result);
}

static double dilate_passes(const step *self, const item_estimate *input)
{
    (void)input;
    return (double)step_value(self, "N")->integer;
}

static vxs_status voxelize(const step *self, const vxs_grid *grid, vxs_grid **result)
{
    (void)self;
    return vxs_grid_voxelize(grid, result);
}

const step_type topology_steps[] = {
    {"--dilate", "activate the neighbours of active voxels", dilate_keys, .on_grid = dilate,
     .leaf_microseconds = 2, .passes = dilate_passes},
    {"--voxelize", "turn active tiles into leaves", grid_key_only, .on_grid = voxelize,
     .leaf_microseconds = 1},
    {0},
};
