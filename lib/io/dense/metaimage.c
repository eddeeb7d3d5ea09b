/* The two MetaImage formats, and writing them. */
#include "io/dense/metaimage.h"

#include "base/c_locale.h"

#include <math.h>

/* The room that is left for the compressed size, which is known last. */
#define SIZE_FORMAT "%-20" PRIu64
enum { SIZE_DIGITS = 20, LONGEST_VALUE = 254 };

typedef struct layout {
    vxsi_dense_output output;
    int axes;
    double matrix[4][5]; /* in LPS, with time, and with the origin last */
    vxsi_bytes text;
    size_t size_offset;
    bool lost_keys;
} layout;

static void free_layout(layout *self)
{
    vxsi_bytes_free(&self->text);
}

static void choose_axes(layout *self)
{
    vxsi_dense_output *output = &self->output;
    const double *z = output->transform.matrix[2];
    bool is_flat = vxsi_is_flat(output) && z[0] == 0 && z[1] == 0 && fabs(z[2]) == 1 && z[3] == 0;
    output->volume_fastest = output->volumes != 3 && output->desc.channels == 1 &&
                             vxsi_fact_is(output, FACT_SERIES, VXSI_CHANNELS);
    self->axes = output->volumes > 1 && !output->volume_fastest ? 4 : is_flat ? 2 : 3;
    for (int i = 0; i < 12; i++) {
        self->matrix[i / 4][i % 4 < 3 ? i % 4 : 4] =
            output->transform.matrix[i / 4][i % 4] * (i / 4 < 2 ? -1 : 1);
    }
    const char *unit = "";
    if (self->axes == 4) {
        vxsi_take_time(output, &self->matrix[3][4], &self->matrix[3][3], &unit);
        self->matrix[3][3] = self->matrix[3][3] != 0 ? self->matrix[3][3] : 1;
    }
    if (self->axes > 2 && *vxsi_take_vector_type(output)) {
        output->frame = VXSI_LPS_FRAME;
    }
}

static void put_place(layout *self)
{
    vxsi_bytes *text = &self->text;
    double sides[4] = {[3] = fabs(self->matrix[3][3])};
    vxs_transform_voxel_size(&self->output.transform, sides);
    for (int i = 0; i < self->axes * self->axes; i++) {
        vxsi_put_number(text, i ? " " : "\nTransformMatrix = ",
                        self->matrix[i % self->axes][i / self->axes], sides[i / self->axes]);
    }
    for (int axis = 0; axis < self->axes; axis++) {
        vxsi_put_number(text, axis ? " " : "\nOffset = ", self->matrix[axis][4], 1);
    }
    for (int axis = 0; axis < self->axes; axis++) {
        vxsi_put_number(text, axis ? " " : "\nElementSpacing = ", sides[axis], 1);
    }
}

static void put_key(void *context, const char *key, const char *value)
{
    layout *self = context;
    /* MetaIO ends a key at a colon too, and has fields of a fixed length. */
    if (!*key || !*value || *key == '#' || strpbrk(key, "=:") || vxsi_metaimage_is_field(key) ||
        strlen(key) > LONGEST_VALUE) {
        self->lost_keys |= *value != 0;
        return;
    }
    vxsi_put_text(&self->text, "\n");
    vxsi_put_inline(&self->text, key, "");
    vxsi_put_text(&self->text, " = ");
    vxsi_put_inline(&self->text, value, "");
}

static void put_remarks(layout *self)
{
    vxsi_dense_output *output = &self->output;
    char comment[LONGEST_VALUE + 1];
    const char *description = vxsi_take_text(output, FACT_DESCRIPTION);
    if (snprintf(comment, sizeof comment, "%s", description) > LONGEST_VALUE) {
        VXSI_DENSE_WARN(output, "holds only the first %d bytes of a description", LONGEST_VALUE);
    }
    vxsi_put_text(&self->text, *comment ? "\nComment = " : "");
    vxsi_put_inline(&self->text, comment, "");
    if (output->desc.channels == 3 && output->number.kind != 'u' && !output->frame.turns &&
        self->axes > 2 && !vxsi_fact_is(output, FACT_COMPONENTS, VXSI_UNTURNED_LPS)) {
        vxsi_put_text(&self->text, "\n" VXSI_METAIMAGE_PLAIN_KEY " = True");
    }
    vxsi_take_keys(output, put_key, self);
    if (self->lost_keys) {
        VXSI_DENSE_WARN(output, "loses the keys that %s",
                        "are its own fields, or have = or : in them");
    }
    /* The world is in millimetres, which is what ITK assumes. */
    const vxs_metadata_entry *unit = vxsi_find_fact(output, FACT_UNIT);
    if (unit && vxsi_unit_named(unit->value).millimetres == 1) {
        vxsi_take_flag(output, FACT_UNIT);
    }
    vxsi_warn_of_unnamed_space(output);
}

static void put_shape(layout *self)
{
    const vxsi_dense_output *output = &self->output;
    for (int axis = 0; axis < self->axes; axis++) {
        vxsi_put_format(&self->text, "%s %" PRIu64,
                        axis ? "" : "\nDimSize =", axis < 3 ? output->size[axis] : output->volumes);
    }
    size_t channels = output->volume_fastest ? output->volumes : output->desc.channels;
    if (channels > 1) {
        vxsi_put_format(&self->text, "\nElementNumberOfChannels = %zu", channels);
    }
    const vxsi_metaimage_type *type = vxsi_metaimage_types;
    while (!vxsi_same_number_type(type->number, output->number)) {
        type++;
    }
    vxsi_put_format(&self->text, "\nElementType = %.*s", (int)strcspn(type->names, "|"),
                    type->names);
}

/* Everything up to the data file's name. */
static vxs_status put_fields(layout *self)
{
    vxsi_dense_output *output = &self->output;
    VXSI_TRY(vxsi_dense_require_affine(output));
    output->packing = output->packing == VXSI_RAW ? VXSI_RAW : VXSI_ZLIB;
    choose_axes(self);
    VXSI_TRY(vxsi_dense_choose_number(output, VXSI_USUAL_NUMBERS));
    VXSI_USE_C_LOCALE;
    vxsi_put_format(&self->text,
                    "ObjectType = Image\nNDims = %d\nBinaryData = True\n"
                    "BinaryDataByteOrderMSB = False\nCompressedData = %s",
                    self->axes, output->packing == VXSI_RAW ? "False" : "True");
    if (output->packing != VXSI_RAW) {
        vxsi_put_format(&self->text, "\nCompressedDataSize = " SIZE_FORMAT, (uint64_t)0);
        self->size_offset = self->text.size - SIZE_DIGITS;
    }
    put_place(self);
    put_remarks(self);
    put_shape(self);
    vxsi_put_text(&self->text, "\nElementDataFile = ");
    return self->text.status;
}

static vxs_status write_metaimage(const vxsi_format *format, vxsi_sink *sink,
                                  vxs_grid *const *grids, size_t grid_count,
                                  const vxs_write_options *options)
{
    __attribute__((cleanup(free_layout))) layout self = {0};
    VXSI_TRY(vxsi_dense_plan(format, grids, grid_count, options, &self.output));
    VXSI_TRY(put_fields(&self));
    if (format == &vxsi_mhd_format) {
        VXSI_TRY(vxsi_dense_open_companion(sink, format, self.size_offset ? ".zraw" : ".raw",
                                           &self.text));
    }
    vxsi_put_text(&self.text, sink->companion ? "\n" : "LOCAL\n");
    VXSI_TRY(self.text.status);
    VXSI_TRY(vxsi_sink_write(sink, 0, self.text.data, self.text.size));
    vxsi_sink *values = sink->companion ? sink->companion : sink;
    uint64_t start = values->size;
    VXSI_TRY(vxsi_dense_write(values, &self.output, NULL, 0));
    char digits[SIZE_DIGITS + 1];
    snprintf(digits, sizeof digits, SIZE_FORMAT, values->size - start);
    return self.size_offset ? vxsi_sink_write(sink, self.size_offset, digits, SIZE_DIGITS) : VXS_OK;
}

#define METAIMAGE_FORMAT                                                                           \
    VXSI_DENSE_FORMAT, .codecs = {[VXS_CODEC_ZIP] = true}, .default_codec = VXS_CODEC_NONE,        \
                       .holds_series = true, .list = vxsi_metaimage_list, .write = write_metaimage

const vxsi_format vxsi_mha_format = {METAIMAGE_FORMAT, .extension = ".mha"};
const vxsi_format vxsi_mhd_format = {METAIMAGE_FORMAT, .extension = ".mhd"};
