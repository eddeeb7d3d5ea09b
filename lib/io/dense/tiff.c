/* The TIFF formats, and writing them with ImageJ's description or with OME's. */
#include "device/cluster.h"
#include "io/dense/tiff_write.h"

#ifdef HAVE_TIFF

#include "base/c_locale.h"
#include "grid/grid.h"
#include "kernel/element.h"

/* What both descriptions tell. */
typedef struct calibration {
    vxs_transform upright;
    vxsi_unit unit;
    size_t channels, frames;
    bool has_time;
    double step;
    const char *time_unit;
} calibration;

static void free_output(vxsi_tiff_output *tiff)
{
    vxsi_bytes_free(&tiff->strip_sizes);
    vxsi_bytes_free(&tiff->description);
}

/* Volumes are frames, unless they were channels or have been gathered from several files. */
static size_t count_channels(vxsi_dense_output *output)
{
    double channels = 1;
    if (vxsi_take_numbers(output, FACT_TIFF_CHANNELS, &channels)) {
        size_t count = (size_t)vxsi_saturate(channels, 1, (int64_t)output->volumes);
        return count && output->volumes % count == 0 ? count : 1;
    }
    bool are_channels =
        vxsi_fact_is(output, FACT_SERIES, VXSI_CHANNELS) || vxsi_position_in_file(output, 0) < 0;
    return are_channels && output->desc.channels == 1 ? output->volumes : 1;
}

static vxs_status calibrate(vxsi_tiff_output *tiff, calibration *found)
{
    vxsi_dense_output *output = &tiff->output;
    *found = (calibration){.upright = vxsi_dense_upright(output),
                           .unit = vxsi_unit_named(vxsi_take_text(output, FACT_UNIT)),
                           .channels = count_channels(output),
                           .time_unit = ""};
    found->frames = output->volumes / found->channels;
    double start = 0;
    found->has_time =
        found->frames > 1 && vxsi_take_time(output, &start, &found->step, &found->time_unit);
    for (int axis = 0; axis < 2; axis++) {
        double resolution = found->unit.scale / found->upright.matrix[axis][axis];
        if (!(resolution > 1e-9 && resolution < 1e9)) {
            return VXSI_FAIL(VXS_ERROR_RANGE, "TIFF cannot express %g pixels to a unit",
                             resolution);
        }
        tiff->pixels_per_unit[axis] = resolution;
    }
    return VXS_OK;
}

static void put_count(vxsi_bytes *text, const char *key, uint64_t count)
{
    if (count > 1) {
        vxsi_put_format(text, "\n%s=%" PRIu64, key, count);
    }
}

static void describe_for_imagej(vxsi_tiff_output *tiff, const calibration *scale, uint64_t slices)
{
    static const char *const origins[] = {"\nxorigin=", "\nyorigin=", "\nzorigin="};
    const vxsi_dense_output *output = &tiff->output;
    const double(*matrix)[4] = scale->upright.matrix;
    vxsi_bytes *text = &tiff->description;
    /* ImageJ takes the version for that of the format. */
    vxsi_put_format(text, "ImageJ=1.11a\nimages=%" PRIu64, slices * output->volumes);
    put_count(text, "channels", scale->channels);
    vxsi_put_format(text, "\nslices=%" PRIu64, slices);
    put_count(text, "frames", scale->frames);
    vxsi_put_text(text, output->volumes > 1 ? "\nhyperstack=true" : "");
    vxsi_put_text(text, scale->channels > 1 ? "\nmode=grayscale\nunit=" : "\nunit=");
    const char *unit = scale->unit.name;
    vxsi_put_inline(text, !*unit ? "pixel" : strcmp(unit, "angstrom") == 0 ? "\\u00C5" : unit, "");
    vxsi_put_number(text, "\nspacing=", matrix[2][2], scale->unit.scale);
    for (int axis = 0; axis < 3; axis++) {
        if (matrix[axis][3] != 0) {
            vxsi_put_number(text, origins[axis], -matrix[axis][3], matrix[axis][axis]);
        }
    }
    if (scale->has_time) {
        vxsi_put_number(text, "\nfinterval=", scale->step, 1);
        vxsi_put_text(text, vxsi_is_among(scale->time_unit, "|s") ? "" : "\ntunit=");
        vxsi_put_inline(text, vxsi_is_among(scale->time_unit, "s") ? "" : scale->time_unit, "");
    }
    vxsi_put_text(text, "\n");
}

static void put_attribute(vxsi_bytes *text, const char *name, const char *value, size_t length)
{
    vxsi_put_format(text, " %s=\"", name);
    for (size_t i = 0; i < length; i++) {
        const char *entity = value[i] == '&'   ? "&amp;"
                             : value[i] == '<' ? "&lt;"
                             : value[i] == '"' ? "&quot;"
                                               : NULL;
        vxsi_put_text(
            text, entity
                      ? entity
                      : (const char[]){(char)((unsigned char)value[i] < ' ' ? ' ' : value[i]), 0});
    }
    vxsi_put_text(text, "\"");
}

static void put_ome_sizes(vxsi_bytes *text, const calibration *scale)
{
    const char *name = scale->unit.name;
    const char *unit = scale->unit.millimetres == 0    ? "pixel"
                       : strcmp(name, "um") == 0       ? "\xc2\xb5m"
                       : strcmp(name, "angstrom") == 0 ? "\xc3\x85"
                       : strcmp(name, "inch") == 0     ? "in"
                                                       : name;
    for (int axis = 0; axis < 3; axis++) {
        vxsi_put_format(text, " PhysicalSize%c", 'X' + axis);
        vxsi_put_number(text, "=\"", scale->upright.matrix[axis][axis], scale->unit.scale);
        vxsi_put_format(text, "\" PhysicalSize%cUnit=\"%s\"", 'X' + axis, unit);
    }
    if (scale->has_time) {
        unit = strcmp(scale->time_unit, "us") == 0 ? "\xc2\xb5s"
               : *scale->time_unit                 ? scale->time_unit
                                                   : "s";
        vxsi_put_number(text, " TimeIncrement=\"", scale->step, 1);
        vxsi_put_text(text, "\"");
        put_attribute(text, "TimeIncrementUnit", unit, strlen(unit));
    }
}

static void describe_for_ome(vxsi_tiff_output *tiff, const calibration *scale)
{
    const vxsi_dense_output *output = &tiff->output;
    vxsi_bytes *text = &tiff->description;
    vxsi_put_text(text, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>"
                        "<OME xmlns=\"http://www.openmicroscopy.org/Schemas/OME/2016-06\">"
                        "<Image ID=\"Image:0\"><Pixels ID=\"Pixels:0\" DimensionOrder=\"XYCZT\"");
    vxsi_put_format(text,
                    " Type=\"%s\" SizeX=\"%" PRIu64 "\" SizeY=\"%" PRIu64 "\" SizeZ=\"%" PRIu64
                    "\" SizeC=\"%zu\" SizeT=\"%zu\"%s",
                    vxsi_number_type_name(output->number), output->size[0], output->size[1],
                    output->size[2], scale->channels * output->desc.channels, scale->frames,
                    output->desc.channels > 1 ? " Interleaved=\"true\"" : "");
    put_ome_sizes(text, scale);
    vxsi_put_text(text, ">");
    for (size_t c = 0; c < scale->channels; c++) {
        const char *name = output->grids[c]->desc->name, *suffix = strrchr(name, '_');
        vxsi_put_format(text, "<Channel ID=\"Channel:0:%zu\" SamplesPerPixel=\"%u\"", c,
                        output->desc.channels);
        if (*name && !vxsi_starts_with(name, "density") && !vxsi_starts_with(name, "vector")) {
            put_attribute(text, "Name", name,
                          suffix && scale->frames > 1 ? (size_t)(suffix - name) : strlen(name));
        }
        vxsi_put_text(text, "/>");
    }
    vxsi_put_format(text, "<TiffData IFD=\"0\" PlaneCount=\"%" PRIu64 "\"/></Pixels></Image></OME>",
                    output->size[2] * output->volumes);
    const double(*matrix)[4] = scale->upright.matrix;
    if (matrix[0][3] != 0 || matrix[1][3] != 0 || matrix[2][3] != 0) {
        VXSI_DENSE_WARN(output, "with OME's description holds no origin, so that of %s is lost",
                        vxsi_quote(output->desc.name).text);
    }
}

static vxs_status plan_tiff(vxsi_tiff_output *tiff, bool is_numbered)
{
    vxsi_dense_output *output = &tiff->output;
    VXSI_TRY(vxsi_dense_require_affine(output));
    if (output->size[2] * output->volumes > VXSI_TIFF_MOST_PAGES) {
        return VXSI_FAIL(VXS_ERROR_RANGE, "a stack may have %d pages", VXSI_TIFF_MOST_PAGES);
    }
    bool asks_ome = vxsi_starts_with(output->format->extension, ".ome");
    VXSI_REQUIRE(!is_numbered || (!asks_ome && output->volumes == 1),
                 "numbered slices hold one grid, and are not OME-TIFF");
    VXSI_TRY(vxsi_dense_choose_number(output, asks_ome ? "u1 i1 u2 i2 u4 i4 f4 f8"
                                                       : "f2 " VXSI_USUAL_NUMBERS));
    bool suits_ome = output->number.kind == 'f' ? output->number.size > 2 : output->number.size < 8;
    calibration scale;
    VXSI_TRY(calibrate(tiff, &scale));
    VXSI_USE_C_LOCALE;
    if (asks_ome || (vxsi_take_flag(output, FACT_TIFF_OME) && suits_ome && !is_numbered)) {
        describe_for_ome(tiff, &scale);
    } else {
        describe_for_imagej(tiff, &scale, is_numbered ? 1 : output->size[2]);
    }
    VXSI_PUT(&tiff->description, char, 0);
    tiff->name = vxsi_take_text(output, FACT_DESCRIPTION);
    tiff->wants_big = strstr(output->format->extension, ".btf");
    output->plane_volumes = scale.channels;
    output->packing = output->packing == VXSI_RAW ? VXSI_RAW : VXSI_ZLIB;
    output->strip_sizes = &tiff->strip_sizes;
    return tiff->description.status;
}

static vxs_status write_stack(vxsi_sink *sink, vxsi_tiff_output *tiff)
{
    static const uint8_t header[VXSI_TIFF_HEADER_BYTES];
    tiff->strip_sizes.size = 0;
    VXSI_TRY(vxsi_dense_append(sink, &tiff->output, header, sizeof header));
    return vxsi_tiff_write_pages(sink, tiff);
}

static vxs_status write_tiff(const vxsi_format *format, vxsi_sink *sink, vxs_grid *const *grids,
                             size_t grid_count, const vxs_write_options *options)
{
    __attribute__((cleanup(free_output))) vxsi_tiff_output tiff = {0};
    VXSI_TRY(vxsi_dense_plan(format, grids, grid_count, options, &tiff.output));
    VXSI_TRY(plan_tiff(&tiff, false));
    VXSI_TRY(write_stack(sink, &tiff));
    vxsi_warn_of_lost_facts(&tiff.output);
    return VXS_OK;
}

static vxs_status write_slice(const char *pattern, uint64_t number, bool discards,
                              vxsi_tiff_output *tiff)
{
    VXSI_BYTES path = {0};
    VXSI_TRY(vxsi_slice_path(pattern, number, &path));
    __attribute__((cleanup(vxsi_sink_close))) vxsi_sink sink = vxsi_sink_in_memory();
    sink.discards = discards;
    VXSI_TRY(discards ? VXS_OK : vxsi_sink_open(&sink, (const char *)path.data));
    VXSI_TRY(write_stack(&sink, tiff));
    return discards ? VXS_OK : vxsi_sink_commit(&sink);
}

static vxs_status write_slices(const vxsi_format *format, const char *pattern,
                               vxs_grid *const *grids, size_t grid_count,
                               const vxs_write_options *options)
{
    __attribute__((cleanup(free_output))) vxsi_tiff_output tiff = {0};
    vxsi_dense_output *output = &tiff.output;
    VXSI_TRY(vxsi_dense_plan(format, grids, grid_count, options, output));
    uint64_t count = output->size[2], first = 0, last = 0, older = 0;
    bool discards = !vxsi_is_first_rank(vxs_grid_device_mesh(grids[0]));
    VXSI_TRY(discards ? VXS_OK : vxsi_find_slices(pattern, &first, &last, &older));
    if (older && last >= count) {
        return VXSI_FAIL(VXS_ERROR_IO,
                         "an older slice %" PRIu64 " would be read with these %" PRIu64
                         "; remove the older stack first",
                         last, count);
    }
    VXSI_TRY(plan_tiff(&tiff, true));
    vxs_write_options quiet = *options;
    quiet.progress = (vxs_progress){0};
    output->options = &quiet;
    output->size[2] = 1;
    vxs_box *box = &output->box;
    vxs_coord start = box->min;
    for (uint64_t slice = 0; slice < count; slice++) {
        if (options->axes == VXS_AXES_ZYX) {
            box->min.x = box->max.x = start.x + (int32_t)slice;
        } else {
            box->min.z = box->max.z = start.z + (int32_t)slice;
        }
        VXSI_TRY(vxsi_progress_report(&options->progress, (double)slice / (double)count));
        VXSI_TRY(write_slice(pattern, slice, discards, &tiff));
    }
    vxsi_warn_of_lost_facts(output);
    return vxsi_progress_report(&options->progress, 1);
}

#define TIFF_FORMAT                                                                                \
    VXSI_DENSE_FORMAT, .codecs = {[VXS_CODEC_ZIP] = true}, .default_codec = VXS_CODEC_NONE,        \
                       .holds_series = true, .list = vxsi_tiff_list, .write = write_tiff,          \
                       .write_numbered = write_slices
#else
#define TIFF_FORMAT                                                                                \
    VXSI_DENSE_FORMAT, .missing = "TIFF needs libtiff, and this Voxspan was built without it"
#endif

/* The longer extensions come first. */
const vxsi_format vxsi_tiff_formats[VXSI_TIFF_FORMATS] = {
    {TIFF_FORMAT, .extension = ".ome.tif"},
    {TIFF_FORMAT, .extension = ".ome.tiff"},
    {TIFF_FORMAT, .extension = ".ome.btf"},
    {TIFF_FORMAT, .extension = ".tif", .holds_half = true, .magic = "II*", .magic_size = 4},
    {TIFF_FORMAT, .extension = ".tiff", .holds_half = true},
    {TIFF_FORMAT, .extension = ".btf", .holds_half = true}};
