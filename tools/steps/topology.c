#include "groups.h"

#include "../common/console.h"
#include "../common/interrupt.h"

#include <voxspan/topology.h>

const key_choice neighbour_choices[] = {
    {.word = "6", .meaning = 6},
    {.word = "18", .meaning = 18},
    {.word = "26", .meaning = 26},
    {0},
};

static const key_spec dilate_keys[] = {
    {"N", "the number of iterations", .type = KEY_INTEGER, .range = BETWEEN(0, INT32_MAX),
     .positional = true},
    NEIGHBOURS_KEY,
    EDGE_KEY,
    GRID_KEY,
    {0},
};

static vxs_morphology_options neighbourhood(const step *self)
{
    return (vxs_morphology_options){.struct_size = sizeof(vxs_morphology_options),
                                    .neighbours = (uint32_t)step_value(self, "neighbours")->choice,
                                    .edge = step_edge(self),
                                    .progress = cancellable_progress()};
}

static vxs_status dilate(const step *self, const vxs_grid *grid, vxs_grid **result)
{
    vxs_morphology_options options = neighbourhood(self);
    return vxs_grid_dilate(grid, (uint32_t)step_value(self, "N")->integer, &options, result);
}

static vxs_status erode(const step *self, const vxs_grid *grid, vxs_grid **result)
{
    vxs_morphology_options options = neighbourhood(self);
    vxs_status status =
        vxs_grid_erode(grid, (uint32_t)step_value(self, "N")->integer, &options, result);
    return note_if_class_lost(status, grid, result, OFFSET_INSTEAD);
}

static vxs_status voxelize(const step *self, const vxs_grid *grid, vxs_grid **result)
{
    (void)self;
    return vxs_grid_voxelize(grid, CANCELLABLE(vxs_voxelize_options), result);
}

static const key_spec extend_keys[] = {
    {"D", "the distance from the active voxels", .type = KEY_LENGTH, .range = AT_LEAST(0),
     .positional = true},
    GRID_KEY,
    {0},
};

static vxs_status extend(const step *self, const vxs_grid *grid, vxs_grid **result)
{
    return vxs_grid_extend(grid, self->arguments.values[0].length, CANCELLABLE(vxs_extend_options),
                           result);
}

static const key_spec prune_keys[] = {
    {"tolerance", "the largest change allowed in a value", .type = KEY_NUMBER, .range = AT_LEAST(0),
     .fallback = "0"},
    GRID_KEY,
    {0},
};

static bool suits_tolerance(const step *self, const vxs_grid_desc *desc)
{
    return step_number(self, "tolerance") == 0 || desc->type == VXS_TYPE_FLOAT;
}

static const grid_requirement prunable_grids = {
    "a float grid, where tolerance= is given (--cast float makes one)", .is_met = suits_tolerance};

static vxs_status prune(const step *self, const vxs_grid *grid, vxs_grid **result)
{
    vxs_prune_options options = {.struct_size = sizeof options,
                                 .tolerance = step_number(self, "tolerance"),
                                 .progress = cancellable_progress()};
    return vxs_grid_prune(grid, &options, result);
}

static const key_spec clip_keys[] = {
    {"min", "the box's lowest corner; a coordinate with vx is an index", .type = KEY_VECTOR,
     .required = true, .of_lengths = true, .or_scalar = true},
    {"max", "its highest corner", .type = KEY_VECTOR, .required = true, .of_lengths = true,
     .or_scalar = true},
    EDGE_KEY,
    GRID_KEY,
    {0},
};

static bool check_clip(const step *self)
{
    const vxs_length *min = step_value(self, "min")->vector;
    const vxs_length *max = step_value(self, "max")->vector;
    for (int axis = 0; axis < 3; axis++) {
        if (min[axis].in_voxels == max[axis].in_voxels && min[axis].value > max[axis].value) {
            return BAD_USAGE("min= is above max= along %c", "xyz"[axis]);
        }
    }
    return true;
}

static vxs_status clip(const step *self, const vxs_grid *grid, vxs_grid **result)
{
    const vxs_clip_options options = {sizeof options, cancellable_progress(), step_edge(self)};
    return vxs_grid_clip(grid, step_value(self, "min")->vector, step_value(self, "max")->vector,
                         &options, result);
}

static const key_spec components_keys[] = {
    {"keep", "how many to keep, largest first; by default 1, unless min-voxels= is given",
     .type = KEY_INTEGER, .range = AT_LEAST(1)},
    {"min-voxels", "drop components with fewer voxels", .type = KEY_INTEGER, .range = AT_LEAST(1)},
    NEIGHBOURS_KEY,
    GRID_KEY,
    {0},
};

static vxs_status components(const step *self, const vxs_grid *grid, vxs_grid **result)
{
    vxs_components_options options = {
        .struct_size = sizeof options,
        .neighbours = (uint32_t)step_value(self, "neighbours")->choice,
        .keep = (uint64_t)step_value(self, "keep")->integer,
        .min_voxels = (uint64_t)step_value(self, "min-voxels")->integer,
        .progress = cancellable_progress()};
    return vxs_grid_keep_components(grid, &options, result);
}

const step_type topology_steps[] = {
    {"--dilate", "grow the active set, or spread a scan's high values", dilate_keys,
     .on_grid = dilate},
    {"--erode", "shrink the active set, or spread a scan's low values", dilate_keys,
     .on_grid = erode},
    {"--extend", "activate nearby voxels, with the value of the nearest active one", extend_keys,
     .on_grid = extend,
     .example = "--sphere radius=5 voxel=0.5 --gradient --extend 4 -o extended.vdb"},
    {"--prune", "turn uniform leaves and nodes into tiles", prune_keys, .on_grid = prune,
     .requirement = &prunable_grids},
    {"--clip", "keep what is in a box; a level set is cut as a solid", clip_keys,
     .check = check_clip, .on_grid = clip, .free_keys = "min max"},
    {"--components", "keep the largest connected components; by default one", components_keys,
     .on_grid = components, .free_keys = "keep min-voxels"},
    {"--voxelize", "turn active tiles into leaves", grid_key_only, .on_grid = voxelize,
     .cost = COST_VOLUME},
    {0},
};
