#include "groups.h"

#include "../common/interrupt.h"

/* A sphere's usual band has this many leaves for each square voxel of its radius. */
static const double sphere_leaves = 0.405;

/* Making the band a distance again takes as long as moving the surface by this many voxels. */
static const double settling_voxels = 5;

/* An iteration of a filter takes as long as this many of a flow. */
static const double filter_passes = 3.5;

static vxs_offset_options offset_options(void)
{
    return (vxs_offset_options){sizeof(vxs_offset_options), cancellable_progress()};
}

static vxs_length positional_length(const step *self)
{
    return self->arguments.values[0].length;
}

static double positional_voxels(const step *self, const item_estimate *input)
{
    return estimate_voxels(self, self->type->keys[0].name, input);
}

static double offset_passes(const step *self, const item_estimate *input)
{
    return positional_voxels(self, input) + settling_voxels;
}

static const key_spec offset_keys[] = {
    {"D", "the distance; a negative one shrinks", .type = KEY_LENGTH, .positional = true},
    GRID_KEY,
    {0},
};

static vxs_status offset(const step *self, const vxs_grid *grid, vxs_grid **result)
{
    vxs_offset_options options = offset_options();
    return vxs_level_set_offset(grid, positional_length(self), &options, result);
}

/* As if the solid were a ball. */
static void predict_offset(const step *self, item_estimate *estimate)
{
    double change = copysign(positional_voxels(self, estimate), positional_length(self).value);
    double radius = fmax(sqrt(estimate->leaves / sphere_leaves) + change, 0);
    estimate->leaves = sphere_leaves * radius * radius;
}

static const key_choice side_choices[] = {
    {.word = "in", .meaning = VXS_SHELL_IN},
    {.word = "out", .meaning = VXS_SHELL_OUT},
    {.word = "both", .meaning = VXS_SHELL_BOTH},
    {0},
};

static const key_spec shell_keys[] = {
    {"T", "the wall's thickness", .type = KEY_LENGTH, .range = ABOVE(0), .positional = true},
    {"side", "where the wall lies; both has half on each side", .type = KEY_CHOICE,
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

static const key_spec ball_keys[] = {
    {"D", "the ball's radius", .type = KEY_LENGTH, .range = AT_LEAST(0), .positional = true},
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
    {"band", "voxels each side, if not as before", .type = KEY_NUMBER, .range = BAND_RANGE},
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

static double redistance_passes(const step *self, const item_estimate *input)
{
    (void)input;
    return fmax(step_value(self, "band")->length.value, 3);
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
    {"iterations", "the repeats", .type = KEY_INTEGER, .range = BETWEEN(1, INT32_MAX),
     .fallback = "1"},
    MASK_KEYS("a file of weights: 0 keeps the surface, 1 smooths it fully"),
    GRID_KEY,
    {0},
};

static vxs_status smooth(const step *self, const vxs_grid *grid, vxs_grid **result)
{
    vxs_smooth_options options = {.struct_size = sizeof options,
                                  .method = (vxs_smoothing)step_value(self, "method")->choice,
                                  .iterations = (uint32_t)step_value(self, "iterations")->integer,
                                  .mask = self->field,
                                  .progress = cancellable_progress()};
    return vxs_level_set_smooth(grid, &options, result);
}

static double smooth_passes(const step *self, const item_estimate *input)
{
    (void)input;
    int method = step_value(self, "method")->choice;
    bool is_filter = method == VXS_SMOOTH_GAUSSIAN || method == VXS_SMOOTH_MEDIAN;
    return (double)step_value(self, "iterations")->integer * (is_filter ? filter_passes : 1);
}

static vxs_status fog(const step *self, const vxs_grid *grid, vxs_grid **result)
{
    (void)self;
    return vxs_level_set_to_fog(grid, CANCELLABLE(vxs_fog_options), result);
}

static void predict_fog(const step *self, item_estimate *estimate)
{
    (void)self;
    estimate->has_level_set = false;
}

const step_type level_set_steps[] = {
    {"--offset", "move the surface outward", offset_keys, .on_grid = offset,
     .requirement = &cubic_level_sets, .leaf_microseconds = 7, .passes = offset_passes,
     .predict = predict_offset},
    {"--shell", "a wall along the surface", shell_keys, .on_grid = shell,
     .requirement = &cubic_level_sets, .leaf_microseconds = 7, .passes = offset_passes},
    {"--open", "shrink, then grow: removes thin parts", ball_keys, .on_grid = open_solid,
     .requirement = &cubic_level_sets, .leaf_microseconds = 11, .passes = offset_passes},
    {"--close", "grow, then shrink: fills narrow gaps", ball_keys, .on_grid = close_solid,
     .requirement = &cubic_level_sets, .leaf_microseconds = 11, .passes = offset_passes},
    {"--redistance", "make the values distances, and keep the surface", redistance_keys,
     .on_grid = redistance, .requirement = &level_sets, .leaf_microseconds = 20,
     .passes = redistance_passes},
    {"--smooth", "smooth the surface", smooth_keys, .on_grid = smooth,
     .requirement = &smoothable_level_sets, .field = &mask_keys, .leaf_microseconds = 8,
     .passes = smooth_passes},
    {"--fog", "turn a level set into a fog volume", grid_key_only, .on_grid = fog,
     .requirement = &level_sets, .leaf_microseconds = 7, .predict = predict_fog},
    {0},
};
