/* Checks a render's options, and fills in their defaults. */
#include "base/options.h"
#include "ops/render/color_map.h"

/* Beyond this, the squares that measure noise could overflow. */
#define BRIGHTEST 1e6

static vxs_status choose_size(vxs_render_options *options)
{
    uint64_t width = options->width;
    uint64_t height = options->height;
    if (!width) {
        width = height ? (4 * height + 1) / 3 : VXS_DEFAULT_RENDER_WIDTH;
    }
    height = height ? height : (3 * width + 2) / 4;
    VXSI_TRY(vxsi_check_picture(width, height, options->format));
    options->width = (uint32_t)width;
    options->height = (uint32_t)height;
    return VXS_OK;
}

vxs_status vxs_render_size(const vxs_render_options *options, uint32_t *width, uint32_t *height)
{
    VXSI_REQUIRE_POINTER(width);
    VXSI_REQUIRE_POINTER(height);
    vxs_render_options ours;
    VXSI_TRY(VXSI_STRUCT_IN(ours, options));
    VXSI_TRY(choose_size(&ours));
    *width = ours.width;
    *height = ours.height;
    return VXS_OK;
}

static vxs_status check_range(const char *name, bool given, const double *numbers, int count,
                              double least, double most)
{
    for (int i = 0; given && i < count; i++) {
        VXSI_REQUIRE(isfinite(numbers[i]), "the %s must be finite", name);
        VXSI_REQUIRE(numbers[i] >= least || most < HUGE_VAL, "the %s may not be negative", name);
        VXSI_REQUIRE(numbers[i] >= least && numbers[i] <= most,
                     "the %s must be from %g to %g, not %g", name, least, most, numbers[i]);
    }
    return VXS_OK;
}

static vxs_status check_numbers(const vxs_render_options *o)
{
    VXSI_TRY(check_range("exposure", true, &o->exposure, 1, -64, 64));
    VXSI_TRY(check_range("camera's position", o->has_from, o->from, 3, -HUGE_VAL, HUGE_VAL));
    VXSI_TRY(check_range("camera's target", o->has_at, o->at, 3, -HUGE_VAL, HUGE_VAL));
    VXSI_TRY(check_range("up direction", true, o->up, 3, -HUGE_VAL, HUGE_VAL));
    VXSI_TRY(check_range("azimuth", o->has_azimuth, &o->azimuth, 1, -HUGE_VAL, HUGE_VAL));
    VXSI_TRY(check_range("elevation", o->has_elevation, &o->elevation, 1, -90, 90));
    VXSI_TRY(check_range("sun's direction", true, o->sun, 3, -HUGE_VAL, HUGE_VAL));
    VXSI_TRY(check_range("sun's strength", o->has_sun_strength, &o->sun_strength, 1, 0, BRIGHTEST));
    VXSI_TRY(check_range("sky's colour", o->has_sky, o->sky, 3, 0, BRIGHTEST));
    VXSI_TRY(check_range("colour", o->has_color, o->color, 3, 0, 1));
    VXSI_TRY(check_range("iso-value", o->has_iso, &o->iso, 1, -HUGE_VAL, HUGE_VAL));
    VXSI_TRY(check_range("density scale", true, &o->density_scale, 1, 0, HUGE_VAL));
    VXSI_TRY(check_range("temperature scale", true, &o->temperature_scale, 1, 0, HUGE_VAL));
    VXSI_TRY(check_range("emission", true, &o->emission, 1, 0, BRIGHTEST));
    VXSI_REQUIRE(!o->has_anisotropy || fabs(o->anisotropy) < 1,
                 "the anisotropy must be between -1 and 1, not %g", o->anisotropy);
    VXSI_REQUIRE(o->field_of_view >= 0 && o->field_of_view < 180,
                 "the field of view must be between 0 and 180 degrees, not %g", o->field_of_view);
    VXSI_REQUIRE(o->samples <= VXS_MAX_RENDER_SAMPLES, "a pixel may have %d samples, not %u",
                 VXS_MAX_RENDER_SAMPLES, o->samples);
    VXSI_REQUIRE((unsigned)o->inside <= VXS_INSIDE_ABOVE, "there is no side %d", (int)o->inside);
    VXSI_REQUIRE(!o->has_from || !(o->has_azimuth || o->has_elevation),
                 "give the camera's position, or its azimuth and elevation, but not both");
    return VXS_OK;
}

static vxs_status check_coloring(const vxs_grid *grid, const vxs_render_options *options)
{
    VXSI_REQUIRE(options->has_iso,
                 "only a surface can be coloured by a grid, and this one is shown as fog");
    VXSI_REQUIRE(options->color_by->topology->devices == grid->topology->devices,
                 "the grid of colours is on another device mesh");
    VXSI_REQUIRE((unsigned)options->colors <= VXS_COLORS_WARNING, "there is no colour map %d",
                 (int)options->colors);
    VXSI_TRY(vxsi_check_color_range(options->has_range, options->range));
    return vxsi_require_numbers(options->color_by, "the grid of colours");
}

vxs_status vxsi_render_settings(const vxs_grid *grid, const vxs_render_options *theirs,
                                vxs_render_options *options)
{
    VXSI_TRY(VXSI_STRUCT_IN(*options, theirs));
    VXSI_TRY(choose_size(options));
    VXSI_TRY(check_numbers(options));
    VXSI_TRY(vxsi_require_numbers(grid, "the grid"));
    bool level_set = vxsi_is_surface(grid->desc);
    options->iso = options->has_iso ? options->iso : 0;
    options->has_iso |= level_set;
    if (options->inside == VXS_INSIDE_DEFAULT) {
        options->inside = level_set ? VXS_INSIDE_BELOW : VXS_INSIDE_ABOVE;
    }
    if (options->temperature) {
        VXSI_REQUIRE(!options->has_iso, "only fog can glow, and this grid is shown as a surface");
        VXSI_REQUIRE(options->temperature->topology->devices == grid->topology->devices,
                     "the temperature grid is on another device mesh");
        VXSI_TRY(vxsi_require_numbers(options->temperature, "the temperature grid"));
    }
    VXSI_TRY(options->color_by ? check_coloring(grid, options) : VXS_OK);

    static const double plaster[3] = {0.3, 0.3, 0.3};
    static const double clay[3] = {0.68, 0.46, 0.30};
    static const double cloud[3] = {0.85, 0.85, 0.85};
    static const double soot[3] = {0.35, 0.35, 0.35};
    if (!options->has_color) {
        memcpy(options->color,
               options->color_by      ? plaster
               : options->has_iso     ? clay
               : options->temperature ? soot
                                      : cloud,
               sizeof options->color);
    }
    if (!options->has_sun_strength) {
        options->sun_strength = options->has_iso ? 0.95 : 2.4;
    }
    options->samples = options->samples ? options->samples : options->has_iso ? 8 : 16;
    options->field_of_view = options->field_of_view > 0 ? options->field_of_view : 30;
    options->anisotropy = options->has_anisotropy ? options->anisotropy : 0.1;
    options->bounces = options->has_bounces ? options->bounces : UINT32_MAX;
    options->emission = options->emission > 0 ? options->emission : 1;
    return VXS_OK;
}
