/* Steps on one level set, and CSG on two. */
#include "groups.h"

#include "../common/interrupt.h"
#include "thickness.h"

static vxs_offset_options offset_options(void)
{
    return (vxs_offset_options){.struct_size = sizeof(vxs_offset_options),
                                .progress = cancellable_progress()};
}

static vxs_length positional_length(const step *self)
{
    return self->arguments.values[0].length;
}

static const key_spec offset_keys[] = {
    {"D", "the distance; a negative one shrinks", .type = KEY_LENGTH, .positional = true},
    MASK_KEYS("a file of factors: each point of the surface moves by D times its value there"),
    GRID_KEY,
    {0},
};

static vxs_status offset(const step *self, const vxs_grid *grid, vxs_grid **result)
{
    vxs_offset_options options = offset_options();
    options.mask = self->field;
    return vxs_level_set_offset(grid, positional_length(self), &options, result);
}

static const key_choice side_choices[] = {
    {.word = "in", .meaning = VXS_SHELL_IN},
    {.word = "out", .meaning = VXS_SHELL_OUT},
    {.word = "both", .meaning = VXS_SHELL_BOTH},
    {0},
};

static const key_spec shell_keys[] = {
    {"T", "the wall's thickness", .type = KEY_LENGTH, .range = ABOVE(0), .positional = true},
    {"side", "the side of the surface for the wall; both centres it", .type = KEY_CHOICE,
     .choices = side_choices, .fallback = "in"},
    GRID_KEY,
    {0},
};

static vxs_status shell(const step *self, const vxs_grid *grid, vxs_grid **result)
{
    vxs_shell_options options = {.struct_size = sizeof options,
                                 .progress = cancellable_progress(),
                                 .side = (vxs_shell_side)step_value(self, "side")->choice};
    return vxs_level_set_shell(grid, positional_length(self), &options, result);
}

static const key_choice infill_choices[] = {
    {.word = "gyroid", .meaning = VXS_INFILL_GYROID},
    {.word = "schwarz", .meaning = VXS_INFILL_SCHWARZ},
    {.word = "diamond", .meaning = VXS_INFILL_DIAMOND},
    {.word = "cubic", .meaning = VXS_INFILL_CUBIC},
    {.word = "octet", .meaning = VXS_INFILL_OCTET},
    {0},
};

static const key_spec infill_keys[] = {
    {"PATTERN", "three kinds of sheet, and two of struts", .type = KEY_CHOICE,
     .choices = infill_choices, .positional = true},
    {"cell", "the length after which the pattern repeats", .type = KEY_LENGTH, .range = ABOVE(0),
     .required = true},
    {"wall", "a sheet's thickness, or a strut's diameter", .type = KEY_LENGTH, .range = ABOVE(0),
     .required = true},
    {"skin", "the thickness of a wall to keep along the surface", .type = KEY_LENGTH,
     .range = AT_LEAST(0)},
    MASK_KEYS("a file of factors: the wall at each point is wall= times its value there"),
    GRID_KEY,
    {0},
};

static vxs_status infill(const step *self, const vxs_grid *grid, vxs_grid **result)
{
    const vxs_infill_options options = {.struct_size = sizeof options,
                                        .progress = cancellable_progress(),
                                        .skin = step_value(self, "skin")->length,
                                        .mask = self->field};
    return vxs_level_set_infill(grid, (vxs_infill)step_value(self, "PATTERN")->choice,
                                step_value(self, "cell")->length, step_value(self, "wall")->length,
                                &options, result);
}

static const key_spec open_close_keys[] = {
    {"D", "the distance to shrink and grow by", .type = KEY_LENGTH, .range = AT_LEAST(0),
     .positional = true},
    GRID_KEY,
    {0},
};

static vxs_status open_solid(const step *self, const vxs_grid *grid, vxs_grid **result)
{
    vxs_offset_options options = offset_options();
    return vxs_level_set_open(grid, positional_length(self), &options, result);
}

static vxs_status close_solid(const step *self, const vxs_grid *grid, vxs_grid **result)
{
    vxs_offset_options options = offset_options();
    return vxs_level_set_close(grid, positional_length(self), &options, result);
}

static const key_spec redistance_keys[] = {
    {"band", "a new half-width in voxels for the narrow band", .type = KEY_NUMBER,
     .range = BAND_RANGE},
    SCHEME_KEY,
    GRID_KEY,
    {0},
};

static vxs_status redistance(const step *self, const vxs_grid *grid, vxs_grid **result)
{
    vxs_redistance_options options = {.struct_size = sizeof options,
                                      .band = step_value(self, "band")->length.value,
                                      .scheme = (vxs_scheme)step_value(self, "scheme")->choice,
                                      .progress = cancellable_progress()};
    return vxs_level_set_redistance(grid, &options, result);
}

static vxs_status closest_point(const step *self, const vxs_grid *grid, vxs_grid **result)
{
    (void)self;
    return vxs_level_set_closest_points(grid, CANCELLABLE(vxs_closest_point_options), result);
}

static const key_choice method_choices[] = {
    {.word = "curvature", .meaning = VXS_SMOOTH_CURVATURE},
    {.word = "laplacian", .meaning = VXS_SMOOTH_LAPLACIAN},
    {.word = "gaussian", .meaning = VXS_SMOOTH_GAUSSIAN},
    {.word = "median", .meaning = VXS_SMOOTH_MEDIAN},
    {0},
};

static const key_spec smooth_keys[] = {
    {"method", "the flow or filter", .type = KEY_CHOICE, .choices = method_choices,
     .fallback = "curvature"},
    {"iterations", "the number of iterations", .type = KEY_INTEGER, .range = BETWEEN(1, 100000),
     .fallback = "1"},
    MASK_KEYS("a file of weights: 0 keeps the surface, 1 smooths it fully"),
    GRID_KEY,
    {0},
};

static const grid_requirement smoothable_level_sets = {A_LEVEL_SET "; --blur softens fog",
                                                       .is_level_set = true, .channels = 1};

static vxs_status smooth(const step *self, const vxs_grid *grid, vxs_grid **result)
{
    vxs_smooth_options options = {.struct_size = sizeof options,
                                  .method = (vxs_smoothing)step_value(self, "method")->choice,
                                  .iterations = (uint32_t)step_value(self, "iterations")->integer,
                                  .mask = self->field,
                                  .progress = cancellable_progress()};
    return vxs_level_set_smooth(grid, &options, result);
}

static vxs_status fog(const step *self, const vxs_grid *grid, vxs_grid **result)
{
    (void)self;
    return vxs_level_set_to_fog(grid, CANCELLABLE(vxs_fog_options), result);
}

const step_type level_set_steps[] = {
    {"--offset", "move the surface outward", offset_keys, .on_grid = offset,
     .requirement = &level_sets, .field = &mask_keys},
    {"--shell", "hollow the solid, leaving a wall along its surface", shell_keys, .on_grid = shell,
     .requirement = &level_sets},
    {"--infill", "fill the solid with a lattice", infill_keys, .on_grid = infill,
     .requirement = &level_sets, .field = &mask_keys, .cost = COST_VOLUME, .free_keys = "cell wall",
     .example = "--sphere radius=9 voxel=0.4 --infill gyroid cell=7 wall=0.9 skin=1 -o infill.vdb"},
    {"--open", "shrink, then grow: removes thin parts", open_close_keys, .on_grid = open_solid,
     .requirement = &level_sets},
    {"--close", "grow, then shrink: fills narrow gaps", open_close_keys, .on_grid = close_solid,
     .requirement = &level_sets},
    {"--redistance", "rebuild the signed distances, keeping the surface", redistance_keys,
     .on_grid = redistance, .requirement = &level_sets},
    {"--closest-point", "the nearest point of the surface, in world coordinates", grid_key_only,
     .on_grid = closest_point, .requirement = &level_sets,
     .example = "--box size=9,7,5 voxel=0.4 --closest-point -o closest.vdb"},
    {"--thickness", "add a grid of the wall's thickness near the surface", grid_key_only,
     .edit = add_thickness, .on_grid = measure_thickness, .requirement = &level_sets,
     .cost = COST_HEAVY,
     .example =
         "--box size=9,7,5 voxel=0.3 --sphere radius=4 --difference --thickness -o walls.vdb"},
    {"--smooth", "smooth the surface", smooth_keys, .on_grid = smooth,
     .requirement = &smoothable_level_sets, .field = &mask_keys},
    {"--fog", "turn a level set into a fog volume", grid_key_only, .on_grid = fog,
     .requirement = &level_sets},
    {0},
};

static const key_spec csg_keys[] = {
    {"blend", "the width of a rounded seam", .type = KEY_LENGTH, .range = AT_LEAST(0)},
    {"all", "whether to combine the lowest item with all the others on the stack",
     .type = KEY_YES_NO, .fallback = "no"},
    GRID_KEY,
    {0},
};

static vxs_csg operation_of(const step *self)
{
    return (vxs_csg)(self->type - csg_steps);
}

static vxs_status combine_all(const step *self, const vxs_grid *const *grids, size_t count,
                              vxs_grid **result)
{
    vxs_csg_options options = {.struct_size = sizeof options, .progress = cancellable_progress()};
    if (operation_of(self) != VXS_CSG_XOR) {
        options.blend = step_value(self, "blend")->length;
    }
    return vxs_level_set_combine_all(grids, count, operation_of(self), &options, result);
}

static vxs_status combine(const step *self, const vxs_grid *a, const vxs_grid *b, vxs_grid **result)
{
    return combine_all(self, (const vxs_grid *[]){a, b}, 2, result);
}

#define CSG                                                                                        \
    .on_pair = combine, .on_all = combine_all, .requirement = &level_sets,                         \
    .partner_requirement = &level_sets

const step_type csg_steps[] = {
    [VXS_CSG_UNION] = {"--union", "the CSG union of the top two items", csg_keys, CSG},
    [VXS_CSG_INTERSECTION] = {"--intersect", "their CSG intersection", csg_keys, CSG},
    [VXS_CSG_DIFFERENCE] = {"--difference", "the earlier item minus the top one", csg_keys, CSG},
    [VXS_CSG_XOR] = {"--xor", "what is inside exactly one of the top two items", grid_key_only,
                     CSG},
    {0},
};
