/* NumPy's .npy: a Python dictionary, and then the array. */
#include "io/dense/facts.h"

#include <stdio.h>

#define MAGIC "\x93NUMPY"
#define BLANKS " \t\r\n"
enum { MAGIC_BYTES = sizeof MAGIC - 1, MOST_AXES = 4, HEADER_BYTES = 128 };

typedef struct dictionary {
    char *text, *at;
    uint64_t offset; /* of the text */
    const char *descr;
    bool has_order, fortran_order, has_shape;
    uint64_t shape[MOST_AXES];
    size_t axes;
} dictionary;

static bool accept(dictionary *self, const char *token)
{
    self->at += strspn(self->at, BLANKS);
    bool found = strncmp(self->at, token, strlen(token)) == 0;
    self->at += found ? strlen(token) : 0;
    return found;
}

static vxs_status expected(const dictionary *self, const char *what)
{
    return VXSI_FAIL_DAMAGED(self->offset + (uint64_t)(self->at - self->text),
                             "expected %s in the header", what);
}

static vxs_status parse_string(dictionary *self, const char **string)
{
    char *end = accept(self, "'") || accept(self, "\"") ? strchr(self->at, self->at[-1]) : NULL;
    if (!end) {
        return expected(self, "a quoted string");
    }
    *string = self->at;
    *end = 0;
    self->at = end + 1;
    return VXS_OK;
}

static vxs_status parse_shape(dictionary *self)
{
    VXSI_TRY(accept(self, "(") ? VXS_OK : expected(self, "a shape"));
    for (bool more = true; !accept(self, ")"); more = accept(self, ",")) {
        if (!more || *self->at < '0' || *self->at > '9') {
            return expected(self, "the rest of the shape");
        }
        self->shape[self->axes++ % MOST_AXES] = strtoull(self->at, &self->at, 10);
        accept(self, "L"); /* as Python 2 wrote them */
    }
    self->has_shape = true;
    return VXS_OK;
}

static vxs_status parse_entry(dictionary *self)
{
    const char *key = "";
    VXSI_TRY(parse_string(self, &key));
    VXSI_TRY(accept(self, ":") ? VXS_OK : expected(self, "a colon"));
    if (strcmp(key, "descr") == 0 && !self->descr) {
        return accept(self, "[") ? VXSI_FAIL(VXS_ERROR_UNSUPPORTED,
                                             "a structured array is not a volume; save one field")
                                 : parse_string(self, &self->descr);
    }
    if (strcmp(key, "fortran_order") == 0 && !self->has_order) {
        self->has_order = true;
        self->fortran_order = accept(self, "True");
        return self->fortran_order || accept(self, "False") ? VXS_OK
                                                            : expected(self, "True or False");
    }
    if (strcmp(key, "shape") == 0 && !self->has_shape) {
        return parse_shape(self);
    }
    return VXSI_FAIL_DAMAGED(self->offset + (uint64_t)(key - self->text),
                             "the key %s is unknown or repeated", vxsi_quote(key).text);
}

static vxs_status parse_dictionary(dictionary *self)
{
    VXSI_TRY(accept(self, "{") ? VXS_OK : expected(self, "a dictionary"));
    for (bool more = true; !accept(self, "}"); more = accept(self, ",")) {
        VXSI_TRY(more ? parse_entry(self) : expected(self, "a comma"));
    }
    bool whole = self->descr && self->has_order && self->has_shape;
    return whole ? VXS_OK : expected(self, "descr, fortran_order and shape");
}

static vxs_status take_type(const char *descr, vxsi_dense_array *array)
{
    static const char *const known[] = {
        "b1",
        "i1",
        "i2",
        "i4",
        "i8",
        "u1",
        "u2",
        "u4",
        "u8",
        "f2",
        "f4",
        "f8",
#if __SIZEOF_LONG_DOUBLE__ == 16
        "f16"
#endif
    };
    const char *code = descr + (*descr && strchr("<>|=", *descr));
    for (size_t i = 0; i < VXSI_COUNT_OF(known); i++) {
        if (strcmp(code, known[i]) == 0) {
            array->number = (vxsi_number_type){code[0], (uint8_t)strtoul(code + 1, NULL, 10)};
            array->big_endian = *descr == '>';
            return VXS_OK;
        }
    }
    return VXSI_FAIL(VXS_ERROR_UNSUPPORTED, "the dtype %s is not a bool, an integer or a float",
                     vxsi_quote(descr).text);
}

static vxs_status take_shape(const dictionary *header, vxsi_dense_array *array)
{
    if (header->axes < 2 || header->axes > MOST_AXES) {
        return VXSI_FAIL(VXS_ERROR_UNSUPPORTED,
                         "the array is %zu-dimensional; a volume has 3 axes, or 2 for one slice, "
                         "or 4 with channels or volumes last",
                         header->axes);
    }
    uint64_t last = header->axes == MOST_AXES ? header->shape[3] : 1;
    memcpy(array->size, header->shape, VXSI_MIN(header->axes, 3U) * sizeof *array->size);
    array->channels = last == 3 ? 3 : 1;
    array->volumes = last / array->channels;
    array->k_fastest = !header->fortran_order;
    array->channel_axis = header->fortran_order ? 3 : 0;
    array->volume_run = header->fortran_order ? 0 : 1;
    if (header->axes == 2) {
        vxsi_note_flag(array, FACT_FLAT);
    }
    return VXS_OK;
}

static vxs_status list_npy(vxs_file *file)
{
    VXSI_CURSOR cursor = vxsi_cursor_at(&file->source, 0, file->source.size, HEADER_BYTES);
    uint8_t start[MAGIC_BYTES + 2];
    VXSI_TRY(VXSI_READ(&cursor, start));
    if (memcmp(start, MAGIC, MAGIC_BYTES) != 0) {
        return VXSI_FAIL(VXS_ERROR_FORMAT, "not a .npy file");
    }
    int major = start[MAGIC_BYTES], minor = start[MAGIC_BYTES + 1];
    if (major < 1 || major > 3 || minor) {
        return VXSI_FAIL(VXS_ERROR_UNSUPPORTED, ".npy version %d.%d is not 1.0, 2.0 or 3.0", major,
                         minor);
    }
    uint32_t length = 0;
    VXSI_TRY(vxsi_cursor_read(&cursor, &length, major == 1 ? sizeof(uint16_t) : sizeof length));
    if (length > VXSI_DENSE_MOST_HEADER_BYTES) {
        return VXSI_FAIL_DAMAGED((uint64_t)sizeof start, "a header of %u bytes; the limit is %d",
                                 length, VXSI_DENSE_MOST_HEADER_BYTES);
    }
    const uint8_t *bytes = NULL;
    VXSI_TRY(vxsi_cursor_take(&cursor, length, &bytes));
    VXSI_FREED char *text = vxsi_duplicate(bytes, length);
    VXSI_TRY(text ? VXS_OK : VXS_ERROR_MEMORY);
    dictionary header = {.text = text, .at = text, .offset = cursor.offset - length, .descr = NULL};
    VXSI_TRY(parse_dictionary(&header));
    vxsi_dense_array *array = NULL;
    VXSI_TRY(vxsi_dense_begin(file, &array));
    array->offset = cursor.offset;
    VXSI_TRY(take_type(header.descr, array));
    VXSI_TRY(take_shape(&header, array));
    return vxsi_dense_list(file);
}

static vxs_status plan_npy(vxsi_dense_output *output, char *shape, size_t room)
{
    VXSI_REQUIRE(output->volumes == 1 || output->desc.channels == 1,
                 ".npy holds one grid of vectors, not %zu; select one with grid=", output->volumes);
    VXSI_TRY(vxsi_dense_choose_number(output, "b1 f2 " VXSI_USUAL_NUMBERS));
    vxsi_dense_keys keys;
    VXSI_TRY(vxsi_dense_placing_keys(output, &keys));
    if (keys.text[0]) {
        VXSI_DENSE_WARN(output, "holds no transform; read it back with%s", keys.text);
    }
    if (output->volumes == 3) {
        VXSI_DENSE_WARN(output, "does not tell 3 volumes from %s", "vectors, and is read as those");
    }
    output->k_fastest = output->volume_fastest = true;
    const uint64_t sizes[] = {output->size[0], output->size[1], output->size[2],
                              output->volumes * output->desc.channels};
    int axes = sizes[3] > 1 ? 4 : vxsi_is_flat(output) ? 2 : 3;
    for (int axis = 0; axis < axes; axis++) {
        size_t length = strlen(shape);
        snprintf(shape + length, room - length, "%s%" PRIu64, axis ? ", " : "", sizes[axis]);
    }
    return VXS_OK;
}

static vxs_status write_npy(const vxsi_format *format, vxsi_sink *sink, vxs_grid *const *grids,
                            size_t grid_count, const vxs_write_options *options)
{
    vxsi_dense_output output;
    char shape[48] = "";
    VXSI_TRY(vxsi_dense_plan(format, grids, grid_count, options, &output));
    VXSI_TRY(plan_npy(&output, shape, sizeof shape));
    enum { START = MAGIC_BYTES + 4 };
    char header[HEADER_BYTES] = MAGIC "\1";
    header[START - 2] = HEADER_BYTES - START;
    size_t length = (size_t)snprintf(header + START, sizeof header - START,
                                     "{'descr': '%c%c%d', 'fortran_order': False, 'shape': (%s), }",
                                     output.number.size == 1 ? '|' : '<', output.number.kind,
                                     output.number.size, shape);
    memset(header + START + length, ' ', sizeof header - START - length);
    header[sizeof header - 1] = '\n';
    return vxsi_dense_write(sink, &output, header, sizeof header);
}

const vxsi_format vxsi_npy_format = {
    VXSI_DENSE_FORMAT,         .extension = ".npy", .magic = MAGIC,
    .magic_size = MAGIC_BYTES, .holds_half = true,  .holds_series = true,
    .is_bare = true,           .list = list_npy,    .write = write_npy};
