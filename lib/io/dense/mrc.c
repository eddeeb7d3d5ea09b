/* The MRC formats, and writing them. */
#include "io/dense/mrc.h"

#include "base/vector.h"
#include "io/dense/text.h"
#include "kernel/element.h"

#include <math.h>

static vxs_status put_type(vxsi_dense_output *output, vxsi_mrc_header *header)
{
    output->wants_moments = true;
    bool is_rgb = output->desc.channels == 3;
    VXSI_TRY(vxsi_dense_choose_number(output, is_rgb ? "u1" : "i1 u2 i2 f2 f4"));
    if (is_rgb && output->number.kind != 'u') {
        return VXSI_FAIL(VXS_ERROR_UNSUPPORTED, "%s holds three channels only as colours of uint8",
                         output->format->extension);
    }
    const vxsi_mrc_mode *known = vxsi_mrc_modes;
    while (!vxsi_same_number_type(known->number, output->number)) {
        known++;
    }
    header->mode = known->mode;
    VXSI_TRY(vxsi_dense_take_survey(output));
    const vxsi_dense_survey *survey = &output->survey;
    double count = (double)(output->size[0] * output->size[1] * output->size[2]) *
                   (double)(output->volumes * output->desc.channels);
    double offset = survey->sum / count;
    /* The format's way to say that these are not known is a maximum below the minimum. */
    bool known_all = isfinite(survey->squares);
    header->min = known_all ? (float)survey->min : 0;
    header->max = known_all ? (float)survey->max : -1;
    header->mean = known_all ? (float)(survey->pivot + offset) : -2;
    header->rms = known_all ? (float)sqrt(fmax(survey->squares / count - offset * offset, 0)) : -1;
    return VXS_OK;
}

static vxs_double3 column_of(const vxs_transform *transform, int column)
{
    return vxs_double3_of(transform->matrix[0][column], transform->matrix[1][column],
                          transform->matrix[2][column]);
}

static float degrees_between(vxs_double3 a, vxs_double3 b)
{
    return (float)(acos(vxsi_dot(a, b) / vxsi_length(a) / vxsi_length(b)) * 180 / M_PI);
}

static void put_cell(vxsi_dense_output *output, const vxs_transform *transform,
                     vxsi_mrc_header *header)
{
    double sampling[3];
    bool is_kept = output->volumes == 1 && vxsi_take_numbers(output, FACT_MRC_SAMPLING, sampling);
    vxs_double3 edges[3];
    for (int index = 0; index < 3; index++) {
        int axis = header->axes[index] - 1;
        edges[axis] = column_of(transform, index);
        header->sampling[axis] = (int32_t)(is_kept ? vxsi_saturate(sampling[axis], 1, INT32_MAX)
                                                   : (int64_t)output->size[index]);
        header->cell[axis] = (float)(vxsi_length(edges[axis]) * header->sampling[axis]);
        header->origin[index] = (float)transform->matrix[index][3];
    }
    for (int axis = 0; axis < 3; axis++) {
        header->angles[axis] = degrees_between(edges[(axis + 1) % 3], edges[(axis + 2) % 3]);
    }
}

/* The output is the one in angstroms. */
static bool keeps_place(const vxsi_dense_output *output, const vxsi_mrc_header *header)
{
    vxs_transform stored = vxsi_mrc_transform(header);
    return vxsi_dense_keeps_place(output, &stored);
}

/* Tries each order of axes. That of a stack of volumes must end with Z. */
static bool fit_axes(vxsi_dense_output *output, vxsi_mrc_header *header)
{
    static const int32_t orders[][3] = {{1, 2, 3}, {2, 1, 3}, {1, 3, 2},
                                        {2, 3, 1}, {3, 1, 2}, {3, 2, 1}};
    for (size_t i = 0; i < (output->volumes > 1 ? 2 : VXSI_COUNT_OF(orders)); i++) {
        memcpy(header->axes, orders[i], sizeof header->axes);
        put_cell(output, &output->transform, header);
        vxs_transform stored = vxsi_mrc_transform(header);
        for (int row = 0; row < 3; row++) {
            stored.matrix[row][3] = output->transform.matrix[row][3];
        }
        if (vxsi_dense_keeps_place(output, &stored)) {
            return true;
        }
    }
    memcpy(header->axes, orders[0], sizeof header->axes);
    return false;
}

static void put_start(const double start[3], vxsi_mrc_header *header)
{
    for (int index = 0; index < 3; index++) {
        header->start[index] = (int32_t)vxsi_saturate(rint(start[index]), INT32_MIN, INT32_MAX);
    }
}

/* Crystallographers' programs know only the start, and microscopists' prefer the origin. */
static void prefer_start(vxsi_dense_output *output, vxsi_mrc_header *header)
{
    double start[3];
    if (vxsi_take_numbers(output, FACT_MRC_UNUSED_START, start)) {
        put_start(start, header);
        return;
    }
    bool is_ccp4 = vxsi_is_among(output->format->extension, ".map|.map.gz|.ccp4");
    if (!vxsi_take_flag(output, FACT_MRC_START) &&
        (!is_ccp4 || vxsi_take_flag(output, FACT_MRC_ORIGIN))) {
        return;
    }
    vxs_transform_to_index(&output->transform, (const double[]){0, 0, 0}, start);
    vxsi_mrc_header started = *header;
    memset(started.origin, 0, sizeof started.origin);
    put_start((const double[]){-start[0], -start[1], -start[2]}, &started);
    *header = keeps_place(output, &started) ? started : *header;
}

static vxs_status put_place(vxsi_dense_output *output, vxsi_mrc_header *header)
{
    const vxs_metadata_entry *named = vxsi_find_fact(output, FACT_UNIT);
    vxsi_unit unit = vxsi_unit_named(named ? named->value : "");
    double divisor = vxsi_unit_divisor(unit, vxsi_unit_named("angstrom"));
    if (unit.millimetres > 0) {
        vxsi_take_flag(output, FACT_UNIT);
    }
    for (int i = 0; i < 12; i++) {
        output->transform.matrix[i / 4][i % 4] /= divisor;
    }
    VXSI_TRY(vxs_transform_check(&output->transform));
    if (!fit_axes(output, header)) {
        output->transform = vxsi_dense_upright(output);
        put_cell(output, &output->transform, header);
    }
    prefer_start(output, header);
    vxs_transform stored = vxsi_mrc_transform(header);
    if (vxs_transform_check(&stored) != VXS_OK) {
        return VXSI_FAIL(VXS_ERROR_RANGE, "MRC holds its cell in floats, which cannot express it");
    }
    if (!keeps_place(output, header)) {
        VXSI_DENSE_WARN(output, "holds its cell in floats, which moves the voxels of %s",
                        vxsi_quote(output->desc.name).text);
    }
    return VXS_OK;
}

static vxs_status put_shape(vxsi_dense_output *output, vxsi_mrc_header *header)
{
    uint64_t sections = output->size[2] * output->volumes;
    if (sections >= 1 << 24) {
        return VXSI_FAIL(VXS_ERROR_RANGE, "%" PRIu64 " sections are too many for MRC", sections);
    }
    header->size[0] = (int32_t)output->size[0];
    header->size[1] = (int32_t)output->size[1];
    header->size[2] = (int32_t)sections;
    double group = vxsi_is_flat(output) || vxsi_take_flag(output, FACT_MRC_IMAGES) ? 0 : 1;
    vxsi_take_numbers(output, FACT_MRC_SYMMETRY, &group);
    header->group = (int32_t)vxsi_saturate(group, 0, VXSI_MRC_SERIES - 1);
    if (output->volumes > 1) {
        header->group = VXSI_MRC_SERIES + VXSI_MIN(VXSI_MAX(header->group, 1), 230);
    }
    return VXS_OK;
}

static void put_labels(vxsi_dense_output *output, vxsi_mrc_header *header)
{
    const char *text = vxsi_take_text(output, FACT_DESCRIPTION);
    for (; *text && header->label_count < VXSI_MRC_LABELS; text += strspn(text, "\n")) {
        size_t length = VXSI_MIN(strcspn(text, "\n"), (size_t)VXSI_MRC_LABEL_BYTES);
        char *label = header->labels[header->label_count++];
        memcpy(memset(label, ' ', VXSI_MRC_LABEL_BYTES), text, length);
        text += length;
    }
    if (*text) {
        VXSI_DENSE_WARN(output, "holds ten lines of description, and loses %s",
                        vxsi_quote(text).text);
    }
}

static vxs_status put_prefix(vxsi_dense_output *output, vxsi_mrc_header *header, vxsi_bytes *bytes)
{
    VXSI_BYTES type = {0};
    VXSI_BYTES extended = {0};
    vxsi_put_unescaped(&extended,
                       vxsi_put_unescaped(&type, vxsi_take_text(output, FACT_MRC_EXTENDED)));
    VXSI_TRY(type.status);
    VXSI_TRY(extended.status);
    VXSI_REQUIRE(extended.size <= INT32_MAX, "the extended header is too long");
    if (type.size == sizeof header->extended_type) {
        memcpy(header->extended_type, type.data, type.size);
    }
    header->extended_bytes = (int32_t)extended.size;
    vxsi_bytes_put(bytes, header, sizeof *header);
    vxsi_bytes_put(bytes, extended.data, extended.size);
    return bytes->status;
}

static vxs_status write_mrc(const vxsi_format *format, vxsi_sink *sink, vxs_grid *const *grids,
                            size_t grid_count, const vxs_write_options *options)
{
    vxsi_dense_output output;
    vxsi_mrc_header header = {
        .version = 20141, .map = {'M', 'A', 'P', ' '}, .machine = {0x44, 0x44}};
    VXSI_TRY(vxsi_dense_plan(format, grids, grid_count, options, &output));
    VXSI_TRY(vxsi_dense_require_affine(&output));
    VXSI_TRY(put_shape(&output, &header));
    VXSI_TRY(put_type(&output, &header));
    VXSI_TRY(put_place(&output, &header));
    put_labels(&output, &header);
    VXSI_BYTES prefix = {0};
    VXSI_TRY(put_prefix(&output, &header, &prefix));
    return vxsi_dense_write(sink, &output, prefix.data, prefix.size);
}

#define MRC_FORMAT                                                                                 \
    VXSI_DENSE_FORMAT, .holds_half = true, .holds_series = true, .list = vxsi_mrc_list,            \
                       .write = write_mrc
#define GZIPPED                                                                                    \
    .magic = "\x1f\x8b", .magic_size = 2, .codecs = {[VXS_CODEC_ZIP] = true},                      \
    .always_compressed = true

const vxsi_format vxsi_mrc_formats[VXSI_MRC_FORMATS] = {
    {MRC_FORMAT, .extension = ".mrc"},
    {MRC_FORMAT, .extension = ".mrcs"},
    {MRC_FORMAT, .extension = ".rec"},
    {MRC_FORMAT, .extension = ".map"},
    {MRC_FORMAT, .extension = ".ccp4"},
    {MRC_FORMAT, GZIPPED, .extension = ".mrc.gz"},
    {MRC_FORMAT, GZIPPED, .extension = ".map.gz"}};
