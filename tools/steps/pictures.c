#include "groups.h"

#include "../common/allocate.h"
#include "../common/console.h"
#include "../common/interrupt.h"
#include "../common/ranks.h"
#include "../grids/describe.h"
#include "output.h"
#include "shown_grid.h"
#include "thickness.h"

#include <string.h>
#include <strings.h>
#include <voxspan/render.h>
#include <voxspan/statistics.h>

enum { PIXEL_BYTES = 4, USUAL_SLICE_SIDE = 1024 };

/* clang-format off */
#define PICTURE_KEYS \
    {"FILE", "the .png file to write, or - for standard output", .positional = true, .file = FILE_WRITTEN}, \
    {"size", "the image size in pixels", .type = KEY_PIXELS, .range = BETWEEN(1, VXS_MAX_IMAGE_SIDE)}, \
    {"transparent", "whether to leave empty space clear", .type = KEY_YES_NO, .fallback = "no"}, \
    EDGE_KEY, SHOWN_GRID_KEYS
/* clang-format on */

static const key_choice color_choices[] = {
    {.word = "sequential", .meaning = VXS_COLORS_SEQUENTIAL},
    {.word = "diverging", .meaning = VXS_COLORS_DIVERGING},
    {.word = "warning", .meaning = VXS_COLORS_WARNING},
    {0},
};

static const key_spec render_keys[] = {
    PICTURE_KEYS,
    {"samples", "samples per pixel; by default 16 for fog, else 8", .type = KEY_INTEGER,
     .range = BETWEEN(1, VXS_MAX_RENDER_SAMPLES)},
    {"denoise", "whether to smooth the noise", .type = KEY_YES_NO, .fallback = "yes"},
    {"seed", "the random seed", .type = KEY_INTEGER, .range = AT_LEAST(0), .fallback = "0"},
    {"exposure", "in stops", .type = KEY_NUMBER, .range = BETWEEN(-64, 64), .fallback = "0"},
    {"from", "where the camera is; by default it sees the whole grid", .type = KEY_VECTOR},
    {"at", "what it looks at; by default the middle of the grid", .type = KEY_VECTOR},
    {"up", "the direction that is up", .type = KEY_VECTOR, .fallback = "0,1,0"},
    {"azimuth", "degrees around the grid, in place of from=", .type = KEY_NUMBER},
    {"elevation", "degrees above the horizon, in place of from=", .type = KEY_NUMBER,
     .range = BETWEEN(-90, 90)},
    {"fov", "the vertical field of view in degrees", .type = KEY_NUMBER,
     .range = &(const key_range){0, 179, true}, .fallback = "30"},
    {"orthographic", "whether the rays are parallel", .type = KEY_YES_NO, .fallback = "no"},
    {"steady",
     "whether the camera keeps one distance from every side; by default if an angle has a #",
     .type = KEY_YES_NO},
    {"sun", "the direction to the sun; by default above the camera and to its left",
     .type = KEY_VECTOR},
    {"sun-strength", "the sun's brightness", .type = KEY_NUMBER, .range = AT_LEAST(0)},
    {"sky", "the sky's colour and brightness", .shown_as = "R,G,B", .type = KEY_VECTOR,
     .range = AT_LEAST(0), .or_scalar = true},
    {"color", "the albedo of the surface or fog", .shown_as = "R,G,B", .type = KEY_VECTOR,
     .range = BETWEEN(0, 1), .or_scalar = true},
    {"iso", "show the surface at this value, not fog", .type = KEY_NUMBER,
     .kinds = VXS_HOLDS_GRIDS},
    INSIDE_KEY,
    {"color-by", "surfaces: the grid that colours them; by default thickness", .shown_as = "GRID",
     .type = KEY_SELECTOR, .kinds = VXS_HOLDS_GRIDS},
    {"colors", "its colour map; by default warning for a thickness, else sequential",
     .type = KEY_CHOICE, .choices = color_choices, .kinds = VXS_HOLDS_GRIDS},
    {"range", "the values at the ends of that map", .type = KEY_INTERVAL, .kinds = VXS_HOLDS_GRIDS},
    {"legend", "whether to show the map under the picture", .type = KEY_YES_NO, .fallback = "yes",
     .kinds = VXS_HOLDS_GRIDS},
    {"density-scale", "fog: extinction per world unit at density 1", .type = KEY_NUMBER,
     .range = ABOVE(0), .kinds = VXS_HOLDS_GRIDS},
    {"bounces", "fog: the most scattering events in a path", .type = KEY_INTEGER,
     .range = BETWEEN(0, 1024), .kinds = VXS_HOLDS_GRIDS},
    {"anisotropy", "fog: above 0, it scatters forward", .type = KEY_NUMBER,
     .range = BETWEEN(-0.99, 0.99), .kinds = VXS_HOLDS_GRIDS},
    {"temperature", "fog: the grid that glows; by default temperature, flame or heat",
     .shown_as = "GRID", .type = KEY_SELECTOR, .kinds = VXS_HOLDS_GRIDS},
    {"temperature-scale", "fog: kelvins per unit of that grid", .type = KEY_NUMBER,
     .range = ABOVE(0), .kinds = VXS_HOLDS_GRIDS},
    {"emission", "fog: multiplies the glow", .type = KEY_NUMBER, .range = AT_LEAST(0),
     .fallback = "1", .kinds = VXS_HOLDS_GRIDS},
    {0},
};

static const char *const fog_keys[] = {"density-scale", "bounces",           "anisotropy",
                                       "temperature",   "temperature-scale", "emission"};

static const char *const coloring_keys[] = {"color-by", "colors", "range", "legend"};

static uint32_t given_side(const step *self, int axis)
{
    return (uint32_t)step_value(self, "size")->vector[axis].value;
}

static bool check_picture_file(const step *self)
{
    const char *path = step_path(self);
    const char *extension = strrchr(path, '.');
    if (!is_output_stream(path) && (!extension || strcasecmp(extension, ".png") != 0)) {
        return BAD_USAGE("%s: pictures are written as PNG, so the name must end in .png", path);
    }
#ifdef HAVE_PNG
    return check_destination(self, false);
#else
    return BAD_USAGE("%s: this Voxspan was built without libpng", path);
#endif
}

typedef struct picture {
    uint32_t width, height;
    host_buffer pixels;
} picture;

static bool allocate_pixels(const step *self, picture *image)
{
    return host_buffer_create(self->device_mesh, (uint64_t)image->width * image->height,
                              PIXEL_BYTES, &image->pixels);
}

static vxs_status put_picture(const char *path, const int *descriptor, const void *content)
{
    const picture *image = content;
    const vxs_png_options options = {sizeof options, cancellable_progress(), descriptor};
    return writes_files() ? vxs_image_write_png_with(path, image->width, image->height,
                                                     image->pixels.data, &options)
                          : VXS_OK;
}

static bool is_steady(const step *self)
{
    return is_given(self, "steady")
               ? step_value(self, "steady")->choice
               : step_value(self, "azimuth")->varies || step_value(self, "elevation")->varies;
}

static vxs_render_options render_options(const step *self)
{
    vxs_render_options options = {.struct_size = sizeof options,
                                  .progress = cancellable_progress(),
                                  .edge = step_edge(self),
                                  .width = given_side(self, 0),
                                  .height = given_side(self, 1),
                                  .samples = (uint32_t)step_value(self, "samples")->integer,
                                  .seed = (uint64_t)step_value(self, "seed")->integer,
                                  .exposure = step_number(self, "exposure"),
                                  .transparent = step_value(self, "transparent")->choice,
                                  .keep_noise = !step_value(self, "denoise")->choice,
                                  .has_from = is_given(self, "from"),
                                  .has_at = is_given(self, "at"),
                                  .has_azimuth = is_given(self, "azimuth"),
                                  .has_elevation = is_given(self, "elevation"),
                                  .orthographic = step_value(self, "orthographic")->choice,
                                  .steady = is_steady(self),
                                  .azimuth = step_number(self, "azimuth"),
                                  .elevation = step_number(self, "elevation"),
                                  .field_of_view = step_number(self, "fov"),
                                  .has_sun_strength = is_given(self, "sun-strength"),
                                  .has_sky = is_given(self, "sky"),
                                  .sun_strength = step_number(self, "sun-strength"),
                                  .has_color = is_given(self, "color"),
                                  .has_iso = is_given(self, "iso"),
                                  .iso = step_number(self, "iso"),
                                  .inside = (vxs_inside)step_value(self, "inside")->choice,
                                  .has_anisotropy = is_given(self, "anisotropy"),
                                  .has_bounces = is_given(self, "bounces"),
                                  .bounces = (uint32_t)step_value(self, "bounces")->integer,
                                  .density_scale = step_number(self, "density-scale"),
                                  .anisotropy = step_number(self, "anisotropy"),
                                  .temperature_scale = step_number(self, "temperature-scale"),
                                  .emission = step_number(self, "emission")};
    key_numbers(step_value(self, "from"), options.from);
    key_numbers(step_value(self, "at"), options.at);
    key_numbers(step_value(self, "up"), options.up);
    key_numbers(step_value(self, "sun"), options.sun);
    key_numbers(step_value(self, "sky"), options.sky);
    key_numbers(step_value(self, "color"), options.color);
    return options;
}

/* The library would take a zero vector for its default. */
static bool check_direction(const step *self, const char *name)
{
    const vxs_length *parts = step_value(self, name)->vector;
    return !is_given(self, name) || parts[0].value != 0 || parts[1].value != 0 ||
           parts[2].value != 0 || BAD_USAGE("%s= is a direction, and cannot be zero", name);
}

static bool check_camera(const vxs_render_options *options)
{
    bool differ = !options->has_from || !options->has_at;
    for (int axis = 0; axis < 3; axis++) {
        differ = differ || options->from[axis] != options->at[axis];
    }
    return differ || BAD_USAGE("from= and at= are the same point");
}

static const char *first_given(const step *self, const char *const *keys, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (is_given(self, keys[i])) {
            return keys[i];
        }
    }
    return NULL;
}

static const char *first_fog_key(const step *self)
{
    return first_given(self, fog_keys, COUNT_OF(fog_keys));
}

static bool check_render(const step *self)
{
    const vxs_render_options options = render_options(self);
    uint32_t width = 0;
    uint32_t height = 0;
    const char *fog_key = first_fog_key(self);
    return check_not_both(self, "from", "azimuth") && check_not_both(self, "from", "elevation") &&
           (!fog_key || check_not_both(self, "iso", fog_key)) && check_direction(self, "up") &&
           check_direction(self, "sun") && check_camera(&options) &&
           (vxs_render_size(&options, &width, &height) == VXS_OK ||
            BAD_USAGE("%s", vxs_last_error())) &&
           check_picture_file(self);
}

static bool choose_coloring(const step *self, const item *chosen, const vxs_grid *shown,
                            vxs_render_options *options)
{
    const char *key = first_given(self, coloring_keys, COUNT_OF(coloring_keys));
    if (!find_coloring(self, chosen, shown, &options->color_by)) {
        return false;
    }
    if (!options->color_by) {
        return !key ||
               FAIL("%s= needs a grid that colours the surface: name one with color-by=", key);
    }
    const key_value *range = step_value(self, "range");
    options->colors = is_given(self, "colors") ? (vxs_colors)step_value(self, "colors")->choice
                      : is_thickness(options->color_by) ? VXS_COLORS_WARNING
                                                        : VXS_COLORS_SEQUENTIAL;
    options->no_legend = !step_value(self, "legend")->choice;
    options->has_range = range->given;
    options->range[0] = range->vector[0].value;
    options->range[1] = range->vector[1].value;
    return true;
}

/* Fails for keys that would have no effect on this grid. */
static bool choose_shading(const step *self, const item *chosen, const vxs_grid *shown,
                           vxs_render_options *options)
{
    vxs_grid_desc desc = describe_grid(shown);
    if (options->has_iso || desc.grid_class == VXS_CLASS_LEVEL_SET) {
        return first_fog_key(self)
                   ? FAIL("%s= is for fog, and grid '%s' is a level set; --fog converts it",
                          first_fog_key(self), desc.name)
                   : choose_coloring(self, chosen, shown, options);
    }
    const char *coloring_key = first_given(self, coloring_keys, COUNT_OF(coloring_keys));
    if (coloring_key) {
        return FAIL("%s= is for a surface, and grid '%s' is shown as fog; iso= makes it one",
                    coloring_key, desc.name);
    }
    if (is_given(self, "inside")) {
        return FAIL("inside= needs iso=, since grid '%s' is not a level set", desc.name);
    }
    if (options->emission == 0) {
        return true;
    }
    return find_temperature(self, chosen, shown, &options->temperature) &&
           (options->temperature ||
            !(is_given(self, "emission") || is_given(self, "temperature-scale")) ||
            FAIL("nothing glows: name a grid with temperature="));
}

static bool render(const step *self, const item *chosen)
{
    vxs_render_options options = render_options(self);
    picture image = {0};
    vxs_grid *shown = NULL;
    bool ok = succeeded(vxs_render_size(&options, &image.width, &image.height)) &&
              make_shown_grid(self, chosen,
                              picture_resolution(self, fmin(image.width, image.height)), &shown) &&
              choose_shading(self, chosen, shown, &options);
    ok = ok && allocate_pixels(self, &image) &&
         succeeded_on(shown, vxs_grid_render(shown, &options, image.pixels.data)) &&
         write_file(self, put_picture, &image);
    host_buffer_release(&image.pixels);
    vxs_grid_release(shown);
    return ok;
}

static const key_choice axis_choices[] = {
    {.word = "x", .meaning = VXS_SLICE_X},
    {.word = "y", .meaning = VXS_SLICE_Y},
    {.word = "z", .meaning = VXS_SLICE_Z},
    {0},
};

static const key_spec slice_keys[] = {
    PICTURE_KEYS,
    {"axis", "the index axis normal to the plane", .type = KEY_CHOICE, .choices = axis_choices,
     .fallback = "z"},
    {"at", "the position along that axis; by default the middle", .type = KEY_LENGTH},
    {"range", "the values at the ends of the colour map", .type = KEY_INTERVAL},
    {"devices", "whether to colour each leaf by its device", .type = KEY_YES_NO, .fallback = "no"},
    {0},
};

static bool check_slice(const step *self)
{
    return (!step_value(self, "devices")->choice || check_not_both(self, "devices", "range")) &&
           check_picture_file(self);
}

static double slice_side(const step *self)
{
    return is_given(self, "size") ? fmax(given_side(self, 0), given_side(self, 1))
                                  : USUAL_SLICE_SIDE;
}

static bool warn_if_empty(const vxs_grid *grid)
{
    vxs_statistics statistics = {.struct_size = sizeof statistics};
    if (!succeeded(vxs_grid_statistics(grid, &statistics))) {
        return false;
    }
    if (!statistics.active_voxels) {
        print_message(MESSAGE_WARNING, "grid '%s' has no active voxels", describe_grid(grid).name);
    }
    return true;
}

static bool slice(const step *self, const item *chosen)
{
    const key_value *range = step_value(self, "range");
    const vxs_slice_options options = {.struct_size = sizeof options,
                                       .progress = cancellable_progress(),
                                       .edge = step_edge(self),
                                       .width = given_side(self, 0),
                                       .height = given_side(self, 1),
                                       .transparent = step_value(self, "transparent")->choice,
                                       .devices = step_value(self, "devices")->choice,
                                       .has_position = is_given(self, "at"),
                                       .has_range = range->given,
                                       .axis = (vxs_slice_axis)step_value(self, "axis")->choice,
                                       .position = step_value(self, "at")->length,
                                       .range = {range->vector[0].value, range->vector[1].value}};
    picture image = {0};
    vxs_grid *shown = NULL;
    bool ok =
        make_shown_grid(self, chosen, picture_resolution(self, slice_side(self)), &shown) &&
        warn_if_empty(shown) &&
        succeeded_on(shown, vxs_grid_slice_size(shown, &options, &image.width, &image.height));
    ok = ok && allocate_pixels(self, &image) &&
         succeeded_on(shown, vxs_grid_slice(shown, &options, image.pixels.data)) &&
         write_file(self, put_picture, &image);
    host_buffer_release(&image.pixels);
    vxs_grid_release(shown);
    return ok;
}

static bool has_numbers(const step *self, const vxs_grid_desc *desc)
{
    (void)self;
    return desc->type != VXS_TYPE_BYTES;
}

static const grid_requirement numeric_grids = {"a grid of numbers", .is_met = has_numbers};

#define ANY_ITEM .takes = ANY_KIND, .requirement = &numeric_grids

const step_type picture_steps[] = {
    {"--render", "write a lit view of a surface or of fog as PNG", render_keys, check_render,
     ANY_ITEM, .report = render, .cost = COST_HEAVY},
    {"--slice", "write one plane of voxels as PNG", slice_keys, check_slice, ANY_ITEM,
     .report = slice, .cost = COST_HEAVY},
    {0},
};
