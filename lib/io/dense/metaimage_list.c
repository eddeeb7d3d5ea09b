/* What a MetaImage header says. */
#include "base/c_locale.h"
#include "io/dense/metaimage.h"

#include <math.h>

enum { MOST_AXES = 4 };

typedef enum field {
    OBJECT_TYPE,
    DIMENSIONS,
    SIZES,
    TYPE,
    CHANNELS,
    SPACING,
    ELEMENT_SIZE,
    OFFSET,
    MATRIX,
    BINARY,
    BIG_ENDIAN_DATA,
    COMPRESSED,
    HEADER_SIZE,
    COMMENT,
    PLAIN,
    DATA_FILE,
    IGNORED,
    FIELDS
} field;

static const char *const field_names[FIELDS] = {
    [OBJECT_TYPE] = "ObjectType",
    [DIMENSIONS] = "NDims",
    [SIZES] = "DimSize",
    [TYPE] = "ElementType",
    [CHANNELS] = "ElementNumberOfChannels",
    [SPACING] = "ElementSpacing",
    [ELEMENT_SIZE] = "ElementSize",
    [OFFSET] = "Offset|Position|Origin",
    [MATRIX] = "TransformMatrix|Rotation|Orientation",
    [BINARY] = "BinaryData",
    [BIG_ENDIAN_DATA] = "BinaryDataByteOrderMSB|ElementByteOrderMSB",
    [COMPRESSED] = "CompressedData",
    [HEADER_SIZE] = "HeaderSize",
    [COMMENT] = "Comment",
    [PLAIN] = VXSI_METAIMAGE_PLAIN_KEY,
    [DATA_FILE] = "ElementDataFile",
    [IGNORED] = "CompressedDataSize|CenterOfRotation|AnatomicalOrientation|ElementMin|ElementMax"};

/* MetaIO's long has 32 bits everywhere. */
const vxsi_metaimage_type vxsi_metaimage_types[] = {{{'i', 1}, "MET_CHAR"},
                                                    {{'u', 1}, "MET_UCHAR"},
                                                    {{'i', 2}, "MET_SHORT"},
                                                    {{'u', 2}, "MET_USHORT"},
                                                    {{'i', 4}, "MET_INT|MET_LONG"},
                                                    {{'u', 4}, "MET_UINT|MET_ULONG"},
                                                    {{'i', 8}, "MET_LONG_LONG"},
                                                    {{'u', 8}, "MET_ULONG_LONG"},
                                                    {{'f', 4}, "MET_FLOAT"},
                                                    {{'f', 8}, "MET_DOUBLE"},
                                                    {{0, 0}, NULL}};

typedef struct meta_header {
    char *text;
    char *values[FIELDS]; /* in the text; NULL for a field that is absent */
    uint64_t end;
    size_t axes;
} meta_header;

static field find_field(const char *key)
{
    field found = 0;
    while (found < FIELDS && !vxsi_is_among(key, field_names[found])) {
        found++;
    }
    return found;
}

bool vxsi_metaimage_is_field(const char *key)
{
    return find_field(key) < FIELDS;
}

static vxs_status refuse(const meta_header *header, field key, vxs_status status,
                         const char *wanted)
{
    int length = (int)strcspn(field_names[key], "|");
    const char *value = header->values[key];
    return value ? VXSI_FAIL(status, "%.*s at byte %td: %s is not %s", length, field_names[key],
                             value - header->text, vxsi_quote(value).text, wanted)
                 : VXSI_FAIL(VXS_ERROR_FORMAT, "the header has no %.*s before its ElementDataFile",
                             length, field_names[key]);
}

static vxs_status take_line(meta_header *header, vxsi_dense_array *array, char *line)
{
    uint64_t offset = (uint64_t)(line - header->text);
    char *separator = strpbrk(line, strchr(line, '=') ? "=" : ":");
    if (!*line || *line == '#') {
        return VXS_OK;
    }
    if (!separator) {
        return VXSI_FAIL_DAMAGED(offset, "the header's line %s is not \"Key = value\"",
                                 vxsi_quote(line).text);
    }
    *separator = 0;
    char *key = vxsi_trim(line), *value = vxsi_trim(separator + 1);
    field found = find_field(key);
    if (found == FIELDS) {
        vxsi_note_key(array, key, value);
    } else if (found < COMMENT && header->values[found] &&
               strcmp(header->values[found], value) != 0) {
        return VXSI_FAIL_DAMAGED(offset, "%s contradicts an earlier line", vxsi_quote(key).text);
    } else {
        header->values[found] = value;
    }
    return array->facts_status;
}

static vxs_status read_header(const vxs_file *file, meta_header *header)
{
    size_t size = VXSI_MIN(file->source.size, (uint64_t)VXSI_DENSE_MOST_HEADER_BYTES);
    VXSI_CURSOR cursor = vxsi_cursor_at(&file->source, 0, file->source.size, 0);
    VXSI_TRY(VXSI_NEW(header->text, size + 1));
    VXSI_TRY(vxsi_cursor_read(&cursor, header->text, size));
    char *text = header->text, *end = text + size;
    char *next = text + (vxsi_starts_with(text, VXSI_BYTE_ORDER_MARK) ? 3 : 0);
    char ending = vxsi_line_ending(next);
    while (next < end && !header->values[DATA_FILE]) {
        char *line = next, *stop = memchr(line, ending, (size_t)(end - line));
        stop = stop ? stop : end;
        if (memchr(line, 0, (size_t)(stop - line))) {
            return VXSI_FAIL_DAMAGED((uint64_t)(line - text),
                                     "binary data, where a MetaImage header needs a line of text");
        }
        *stop = 0;
        next = VXSI_MIN(stop + 1, end);
        VXSI_TRY(take_line(header, file->details, vxsi_trim(line)));
    }
    header->end = (uint64_t)(next - text);
    return header->values[DATA_FILE]
               ? VXS_OK
               : VXSI_FAIL(VXS_ERROR_FORMAT,
                           "truncated or damaged: there is no ElementDataFile up to byte %zu",
                           size);
}

/* An absent field leaves the numbers as they are. */
static vxs_status read_numbers(const meta_header *header, field key, size_t count, double *numbers)
{
    char *at = header->values[key], wanted[32];
    bool sound = true;
    for (size_t i = 0; at && i < count; i++) {
        char *start = at;
        numbers[i] = strtod(start, &at);
        sound &= at > start && (!*at || strchr(" \t", *at));
    }
    snprintf(wanted, sizeof wanted, "%zu number%s", count, count > 1 ? "s" : "");
    return !at || (sound && !*at) ? VXS_OK : refuse(header, key, VXS_ERROR_FORMAT, wanted);
}

static vxs_status read_counts(const meta_header *header, field key, size_t count, double least,
                              double *numbers)
{
    VXSI_TRY(read_numbers(header, key, count, numbers));
    for (size_t i = 0; i < count; i++) {
        if (!(numbers[i] >= least && numbers[i] < 0x1p53) || numbers[i] != floor(numbers[i])) {
            return refuse(header, key, VXS_ERROR_FORMAT, "whole and in range");
        }
    }
    return VXS_OK;
}

static vxs_status read_flag(const meta_header *header, field key, bool *flag)
{
    const char *value = header->values[key];
    *flag = value ? vxsi_is_among(value, "True|T|1") : *flag;
    return !value || *flag || vxsi_is_among(value, "False|F|0")
               ? VXS_OK
               : refuse(header, key, VXS_ERROR_FORMAT, "True or False");
}

static vxs_status take_coding(const meta_header *header, vxsi_dense_array *array)
{
    if (header->values[OBJECT_TYPE] && !vxsi_is_among(header->values[OBJECT_TYPE], "Image")) {
        return refuse(header, OBJECT_TYPE, VXS_ERROR_UNSUPPORTED, "Image");
    }
    char *name = header->values[TYPE], *suffix = name ? strstr(name, "_ARRAY") : NULL;
    if (suffix) {
        *suffix = 0;
    }
    const vxsi_metaimage_type *type = vxsi_metaimage_types;
    while (type->names && !(name && vxsi_is_among(name, type->names))) {
        type++;
    }
    VXSI_TRY(type->names ? VXS_OK
                         : refuse(header, TYPE, VXS_ERROR_UNSUPPORTED, "a type of number"));
    array->number = type->number;
    bool binary = true, compressed = false;
    VXSI_TRY(read_flag(header, BINARY, &binary));
    VXSI_TRY(read_flag(header, COMPRESSED, &compressed));
    VXSI_TRY(binary ? read_flag(header, BIG_ENDIAN_DATA, &array->big_endian) : VXS_OK);
    array->packing = !binary ? VXSI_TEXT : compressed ? VXSI_ZLIB : VXSI_RAW;
    return VXS_OK;
}

static vxs_status take_shape(meta_header *header, vxsi_dense_array *array)
{
    double axes = 0, channels = 1, sizes[MOST_AXES] = {0};
    VXSI_TRY(read_counts(header, DIMENSIONS, 1, 1, &axes));
    if (axes < 2 || axes > MOST_AXES) {
        return refuse(header, DIMENSIONS, VXS_ERROR_UNSUPPORTED, "2, 3 or 4");
    }
    header->axes = (size_t)axes;
    VXSI_TRY(read_counts(header, SIZES, header->axes, 1, sizes));
    VXSI_TRY(read_counts(header, CHANNELS, 1, 1, &channels));
    for (size_t axis = 0; axis < header->axes; axis++) {
        *(axis < 3 ? &array->size[axis] : &array->volumes) = (uint64_t)sizes[axis];
    }
    if (channels == 3) {
        array->channels = 3;
    } else if (channels > 1 && array->volumes > 1) {
        return refuse(header, CHANNELS, VXS_ERROR_UNSUPPORTED,
                      "1 or 3, as with four axes it must be");
    } else if (channels > 1) {
        array->volumes = (uint64_t)channels;
        array->volume_run = 1;
        vxsi_note_text(array, FACT_SERIES, VXSI_CHANNELS);
    }
    if (header->axes == 2) {
        vxsi_note_flag(array, FACT_FLAT);
    }
    return VXS_OK;
}

/* Each row of the matrix is the direction of one axis. */
static vxs_status take_place(const meta_header *header, vxsi_dense_array *array)
{
    size_t axes = header->axes;
    double spacing[MOST_AXES] = {1, 1, 1, 1}, offset[MOST_AXES] = {0};
    double matrix[MOST_AXES * MOST_AXES] = {0};
    for (size_t axis = 0; axis < axes; axis++) {
        matrix[axis * axes + axis] = 1;
    }
    VXSI_TRY(read_numbers(header, header->values[SPACING] ? SPACING : ELEMENT_SIZE, axes, spacing));
    VXSI_TRY(read_numbers(header, OFFSET, axes, offset));
    VXSI_TRY(read_numbers(header, MATRIX, axes * axes, matrix));
    for (size_t row = 0; row < VXSI_MIN(axes, 3U); row++) {
        double sign = row < 2 ? -1 : 1, *entries = array->transform.matrix[row];
        for (size_t axis = 0; axis < VXSI_MIN(axes, 3U); axis++) {
            entries[axis] = sign * matrix[axis * axes + row] * spacing[axis] + 0.0;
        }
        entries[3] = sign * offset[row] + 0.0;
    }
    if ((spacing[3] != 1 || offset[3] != 0) && isfinite(spacing[3] + offset[3])) {
        VXSI_NOTE(array, FACT_TIME, offset[3], spacing[3]);
    }
    if (array->channels == 3 && axes > 2 && array->number.kind != 'u' && !header->values[PLAIN]) {
        array->frame = VXSI_LPS_FRAME;
        vxsi_note_text(array, FACT_VECTOR_TYPE, VXSI_DISPLACEMENTS);
    }
    return VXS_OK;
}

static vxs_status find_values(const vxs_file *file, const meta_header *header,
                              vxsi_dense_array *array)
{
    const char *name = header->values[DATA_FILE];
    bool is_local = vxsi_is_among(name, "LOCAL");
    if (vxsi_is_among(name, "LIST|LIST 2D|LIST 3D")) {
        return VXSI_FAIL(VXS_ERROR_UNSUPPORTED, "values in a list of files are not supported");
    }
    if (!is_local && vxsi_starts_with("LOCAL", name) && header->end == file->source.size) {
        return VXSI_FAIL(VXS_ERROR_FORMAT, "truncated: the header breaks off in ElementDataFile");
    }
    vxs_status status = is_local ? VXS_OK : vxsi_dense_open_detached(file, name);
    if (status != VXS_OK) {
        return VXSI_FAIL(status, "ElementDataFile %s: %s", vxsi_quote(name).text, vxs_last_error());
    }
    double skipped = 0;
    VXSI_TRY(read_counts(header, HEADER_SIZE, 1, -1, &skipped));
    array->offset = skipped > 0 ? (uint64_t)skipped : is_local ? header->end : 0;
    if (skipped < 0) {
        VXSI_TRY(array->packing == VXSI_RAW ? VXS_OK
                                            : refuse(header, HEADER_SIZE, VXS_ERROR_UNSUPPORTED,
                                                     "possible with this coding"));
        uint64_t size = vxsi_dense_source(file)->size;
        array->offset = size - VXSI_MIN(vxsi_dense_byte_count(array), size - array->offset);
    }
    return VXS_OK;
}

static void free_header(meta_header *header)
{
    free(header->text);
}

vxs_status vxsi_metaimage_list(vxs_file *file)
{
    VXSI_USE_C_LOCALE;
    __attribute__((cleanup(free_header))) meta_header header = {0};
    vxsi_dense_array *array = NULL;
    VXSI_TRY(vxsi_dense_begin(file, &array));
    VXSI_TRY(read_header(file, &header));
    VXSI_TRY(take_coding(&header, array));
    VXSI_TRY(take_shape(&header, array));
    VXSI_TRY(take_place(&header, array));
    VXSI_TRY(find_values(file, &header, array));
    vxsi_note_text(array, FACT_DESCRIPTION, header.values[COMMENT]);
    return vxsi_dense_list(file);
}
