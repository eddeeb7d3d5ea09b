/* What OME-XML says of a stack. Only attributes of a few elements matter, so they are found by name
 * without building a tree. */
#include "io/dense/tiff_stack.h"

#ifdef HAVE_TIFF

#include <math.h>

#define BLANKS " \t\r\n"

typedef struct attribute {
    char text[128];
} attribute;

static bool is_named(const char *tag, const char *name)
{
    size_t length = strcspn(tag, BLANKS "/<>");
    const char *colon = memchr(tag, ':', length), *local = colon ? colon + 1 : tag;
    return (size_t)(tag + length - local) == strlen(name) && vxsi_starts_with(local, name);
}

/* The next such start tag, after its bracket; NULL if there is none before the end of the parent.
 */
static const char *find_element(const char *xml, const char *name, const char *parent)
{
    while ((xml = strchr(xml, '<')) && !(xml[1] == '/' && is_named(xml + 2, parent))) {
        if (is_named(++xml, name)) {
            return xml;
        }
    }
    return NULL;
}

static attribute unescape(const char *value, const char *end)
{
    static const char *const entities[] = {"&amp;", "&lt;", "&gt;", "&quot;", "&apos;"};
    attribute plain = {""};
    for (size_t length = 0; value < end && length + 1 < sizeof plain.text; length++) {
        size_t known = 0;
        while (known < VXSI_COUNT_OF(entities) && !vxsi_starts_with(value, entities[known])) {
            known++;
        }
        plain.text[length] = (char)(known < VXSI_COUNT_OF(entities) ? "&<>\"'"[known] : *value);
        value += known < VXSI_COUNT_OF(entities) ? strlen(entities[known]) : 1;
    }
    return plain;
}

/* Or "". */
static attribute attribute_of(const char *tag, const char *name)
{
    for (const char *at = tag + strcspn(tag, BLANKS "<>");;) {
        const char *key = at + strspn(at, BLANKS), *quote = key + strcspn(key, "\"'<>");
        const char *end = *quote == '"' || *quote == '\'' ? strchr(quote + 1, *quote) : NULL;
        if (!end) {
            return (attribute){""};
        }
        if (strcspn(key, BLANKS "=") == strlen(name) && vxsi_starts_with(key, name)) {
            return unescape(quote + 1, end);
        }
        at = end + 1;
    }
}

static uint64_t count_of(const char *tag, const char *name, uint64_t usual)
{
    attribute value = attribute_of(tag, name);
    return *value.text ? strtoull(value.text, NULL, 10) : usual;
}

static vxs_status take_counts(const char *pixels, uint64_t samples, vxsi_tiff_layout *layout)
{
    static const char letters[] = "ZCT";
    attribute order = attribute_of(pixels, "DimensionOrder");
    bool sound = strlen(order.text) == 5 && vxsi_starts_with(order.text, "XY");
    for (int i = 0; sound && i < 3; i++) {
        const char *letter = strchr(order.text + 2, letters[i]);
        uint64_t count = count_of(pixels, (const char[]){'S', 'i', 'z', 'e', letters[i], 0}, 1);
        /* The samples of a page count among the channels. */
        layout->counts[i] =
            i == VXSI_TIFF_CHANNELS && count % samples == 0 ? count / samples : count;
        sound = letter && count >= 1 && count <= VXSI_TIFF_MOST_PAGES;
        layout->order[sound ? letter - order.text - 2 : 0] = i;
    }
    return sound ? VXS_OK
                 : VXSI_FAIL(VXS_ERROR_FORMAT, "damaged: OME's DimensionOrder or sizes are wrong");
}

static void take_sides(const char *pixels, vxsi_tiff_layout *layout, vxsi_dense_array *array)
{
    vxsi_unit world = vxsi_unit_named("um");
    for (int axis = 0; axis < 3; axis++) {
        char name[24];
        snprintf(name, sizeof name, "PhysicalSize%c", 'X' + axis);
        double side = strtod(attribute_of(pixels, name).text, NULL);
        snprintf(name, sizeof name, "PhysicalSize%cUnit", 'X' + axis);
        attribute word = attribute_of(pixels, name);
        vxsi_unit unit = vxsi_unit_named(*word.text ? word.text : "um");
        if (axis == 0 && side != 0) {
            vxsi_note_text(array, FACT_UNIT, vxsi_is_among(unit.name, "pixel") ? "" : unit.name);
            world = (vxsi_unit){"", unit.scale, unit.millimetres};
        }
        layout->sides[axis] = side * vxsi_unit_divisor(world, unit);
    }
}

vxs_status vxsi_ome_take_layout(const char *xml, vxsi_tiff_layout *layout, vxsi_dense_array *array)
{
    const char *pixels = find_element(xml, "Pixels", "OME");
    if (!pixels) {
        return VXS_OK;
    }
    layout->ome = pixels;
    VXSI_TRY(take_counts(pixels, array->channels * array->volumes, layout));
    take_sides(pixels, layout, array);
    vxsi_note_flag(array, FACT_TIFF_OME);
    double step = strtod(attribute_of(pixels, "TimeIncrement").text, NULL);
    if (isfinite(step) && step != 0) {
        attribute unit = attribute_of(pixels, "TimeIncrementUnit");
        VXSI_NOTE(array, FACT_TIME, 0, step);
        vxsi_note_text(array, FACT_TIME_UNIT,
                       !*unit.text                           ? "s"
                       : strcmp(unit.text, "\xc2\xb5s") == 0 ? "us"
                                                             : unit.text);
    }
    static const char *const extras[] = {"Instrument", "StructuredAnnotations", "Plane", "ROI"};
    for (size_t i = 0; i < VXSI_COUNT_OF(extras); i++) {
        if (find_element(xml, extras[i], "OME")) {
            vxsi_note_flag(array, FACT_TIFF_EXTRAS);
        }
    }
    if (find_element(pixels, "Pixels", "OME")) {
        array->caveat = "it holds several OME images, and only the first is read";
    }
    return VXS_OK;
}

vxs_status vxsi_ome_map_pages(const vxsi_tiff_layout *layout, uint64_t page_count, uint64_t *pages)
{
    static const char *const firsts[] = {"FirstZ", "FirstC", "FirstT"};
    uint64_t planes = layout->counts[0] * layout->counts[1] * layout->counts[2], mapped = 0;
    for (const char *tag = layout->ome; (tag = find_element(tag, "TiffData", "Pixels"));) {
        uint64_t plane = 0, page = count_of(tag, "IFD", 0);
        bool sound = true;
        for (int i = 3; i-- > 0;) {
            uint64_t first = count_of(tag, firsts[layout->order[i]], 0);
            sound &= first < layout->counts[layout->order[i]];
            plane = plane * layout->counts[layout->order[i]] + first;
        }
        uint64_t count =
            count_of(tag, "PlaneCount", *attribute_of(tag, "IFD").text ? 1 : planes - plane);
        mapped += count;
        if (!sound || count > planes - plane || mapped > planes || page > page_count ||
            count > page_count - page) {
            return VXSI_FAIL(VXS_ERROR_FORMAT,
                             "damaged: OME's TiffData names a plane or page that is not there");
        }
        for (uint64_t i = 0; i < count; i++) {
            pages[plane + i] = page + i;
        }
    }
    return VXS_OK;
}

vxs_status vxsi_ome_name_grids(const vxsi_tiff_layout *layout, vxs_file *file)
{
    size_t channels = layout->counts[VXSI_TIFF_CHANNELS], frames = layout->counts[VXSI_FRAMES];
    const char *tag = file->grid_count == channels * frames ? layout->ome : NULL;
    for (size_t c = 0; c < channels && tag && (tag = find_element(tag, "Channel", "Pixels")); c++) {
        attribute name = attribute_of(tag, "Name");
        for (size_t frame = 0; *name.text && frame < frames; frame++) {
            char text[sizeof name.text + 24];
            snprintf(text, sizeof text, "%s_%zu", name.text, frame);
            char *copy = vxsi_duplicate(text, strlen(frames > 1 ? text : name.text));
            VXSI_TRY(copy ? VXS_OK : VXS_ERROR_MEMORY);
            free(file->grids[frame * channels + c].name);
            file->grids[frame * channels + c].name = copy;
        }
    }
    return VXS_OK;
}

#endif
