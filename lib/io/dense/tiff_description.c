/* What ImageJ, or tifffile, says of a stack in its first page's description. */
#include "io/dense/tiff_stack.h"

#ifdef HAVE_TIFF

#include <float.h>
#include <math.h>

enum { MOST_COMPOSITE_CHANNELS = 7 };

typedef struct word {
    char text[48];
} word;

/* Of a line "key=value", or "". */
static word value_of(const char *text, const char *key)
{
    word pattern, value = {""};
    snprintf(pattern.text, sizeof pattern.text, "\n%s=", key);
    const char *found = strstr(text, pattern.text);
    if (found) {
        found += strlen(pattern.text);
        snprintf(value.text, sizeof value.text, "%.*s", (int)strcspn(found, "\r\n"), found);
    }
    return value;
}

static double number_of(const char *text, const char *key, double usual)
{
    word value = value_of(text, key);
    char *end = NULL;
    double number = strtod(value.text, &end);
    return !*value.text ? usual : *end ? (double)NAN : number;
}

double vxsi_tiff_pixel_side(double pixels_per_unit)
{
    double side = 1 / pixels_per_unit;
    for (int count = 1; count <= FLT_DIG; count++) {
        char digits[32];
        snprintf(digits, sizeof digits, "%.*g", count, side);
        /* ImageJ cuts the resolution off after six decimals. */
        if (fabs(1 / strtod(digits, NULL) - pixels_per_unit) <=
            pixels_per_unit * (double)FLT_EPSILON +
                (count < 5 && pixels_per_unit > 0.1 ? 1e-6 : 0)) {
            return strtod(digits, NULL);
        }
    }
    return side;
}

static vxs_status take_counts(const char *text, vxsi_tiff_layout *layout)
{
    double channels = number_of(text, "channels", 1), frames = number_of(text, "frames", 1);
    double images = number_of(text, "images", 0);
    const double counts[] = {
        number_of(text, "slices", images != 0 ? images / channels / frames : 1), channels, frames};
    for (int i = 0; i < 3; i++) {
        if (!(counts[i] >= 1 && counts[i] <= VXSI_TIFF_MOST_PAGES) ||
            counts[i] != floor(counts[i]) ||
            (images != 0 && images != counts[0] * channels * frames)) {
            return VXSI_FAIL(
                VXS_ERROR_FORMAT,
                "damaged: ImageJ's %g images are not %g slices of %g channels and %g frames",
                images, counts[0], channels, frames);
        }
        layout->counts[i] = (uint64_t)counts[i];
    }
    /* tifffile calls the first of three axes channels unless it is told otherwise. */
    if (counts[0] == 1 && !*value_of(text, "slices").text && (channels == 1 || frames == 1) &&
        (*value_of(text, "spacing").text || channels > MOST_COMPOSITE_CHANNELS)) {
        layout->counts[VXSI_SLICES] = (uint64_t)(channels * frames);
        layout->counts[VXSI_TIFF_CHANNELS] = layout->counts[VXSI_FRAMES] = 1;
    }
    if (images == 0 && counts[0] * channels * frames == 1) {
        layout->counts[VXSI_SLICES] = 0;
    }
    layout->may_be_contiguous = true;
    return VXS_OK;
}

static void take_calibration(const char *text, vxsi_tiff_layout *layout, vxsi_dense_array *array)
{
    static const char *const units[] = {"unit", "yunit", "zunit"};
    static const char *const origins[] = {"xorigin", "yorigin", "zorigin"};
    word first = value_of(text, "unit");
    vxsi_unit world = vxsi_unit_named(vxsi_is_among(first.text, "pixel|pixels") ? "" : first.text);
    vxsi_note_text(array, FACT_UNIT, world.name);
    for (int axis = 0; axis < 3; axis++) {
        word own = value_of(text, units[axis]);
        double scale =
            axis && *own.text ? vxsi_unit_divisor(world, vxsi_unit_named(own.text)) : world.scale;
        double side = axis == 2 ? fabs(number_of(text, "spacing", 1))
                      : layout->pixels_per_unit[axis] > 0
                          ? vxsi_tiff_pixel_side(layout->pixels_per_unit[axis])
                          : 1;
        layout->sides[axis] = side * scale;
        layout->origin[axis] = 0 - number_of(text, origins[axis], 0) * layout->sides[axis];
    }
}

static vxs_status take_imagej(const char *text, vxsi_tiff_layout *layout, vxsi_dense_array *array)
{
    VXSI_TRY(take_counts(text, layout));
    if (*value_of(text, "unit").text || *value_of(text, "spacing").text) {
        take_calibration(text, layout, array);
    }
    double interval = number_of(text, "finterval", 0);
    if (isfinite(interval) && interval != 0) {
        word unit = value_of(text, "tunit");
        VXSI_NOTE(array, FACT_TIME, 0, interval);
        vxsi_note_text(array, FACT_TIME_UNIT, vxsi_is_among(unit.text, "|sec") ? "s" : unit.text);
    }
    if (*value_of(text, "cf").text) {
        vxsi_note_flag(array, FACT_TIFF_EXTRAS);
    }
    return VXS_OK;
}

/* tifffile records the array's shape. The axes before a page's are slices and, before them, frames.
 */
static void take_shape(const char *list, const vxsi_dense_array *array, vxsi_tiff_layout *layout,
                       bool has_samples)
{
    enum { MOST_AXES = 8 };
    uint64_t lengths[MOST_AXES], planes = 1;
    size_t count = 0;
    for (char *end = NULL; count < MOST_AXES && strchr("[,", *list) && *list; list = end) {
        lengths[count] = strtoull(list + 1, &end, 10);
        count += lengths[count] > 1;
    }
    size_t own = (size_t)(array->size[0] > 1) + (array->size[1] > 1) + has_samples;
    for (size_t i = 0; i + own < count; i++) {
        planes = vxsi_size_product(planes, lengths[i]);
    }
    if (count > own && planes <= VXSI_TIFF_MOST_PAGES) {
        layout->counts[VXSI_SLICES] = lengths[count - own - 1];
        layout->counts[VXSI_FRAMES] = planes / lengths[count - own - 1];
        layout->is_hint = layout->may_be_contiguous = true;
    }
}

vxs_status vxsi_tiff_take_description(const char *text, vxsi_tiff_layout *layout,
                                      vxsi_dense_array *array)
{
    static const char shape[] = "\"shape\": ";
    if (vxsi_starts_with(text, "ImageJ=") || vxsi_starts_with(text, "SCIFIO=")) {
        return take_imagej(text, layout, array);
    }
    if (strstr(text, "openmicroscopy.org") && strstr(text, "Pixels")) {
        return vxsi_ome_take_layout(text, layout, array);
    }
    if (*text == '{' && strstr(text, shape)) {
        take_shape(strstr(text, shape) + strlen(shape), array, layout,
                   array->channels * array->volumes > 1);
    } else {
        vxsi_note_text(array, FACT_DESCRIPTION, text);
    }
    return VXS_OK;
}

#endif
