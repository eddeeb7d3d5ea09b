/* What a NRRD file's values are, and where. */
#include "base/c_locale.h"
#include "io/dense/input.h"
#include "io/dense/nrrd.h"

#include <math.h>

const vxsi_nrrd_type vxsi_nrrd_types[] = {
    {{'i', 1}, "int8|int8_t|signed char"},
    {{'u', 1}, "uint8|uint8_t|uchar|unsigned char"},
    {{'i', 2}, "int16|int16_t|short|short int|signed short|signed short int"},
    {{'u', 2}, "uint16|uint16_t|ushort|unsigned short|unsigned short int"},
    {{'i', 4}, "int32|int32_t|int|signed int"},
    {{'u', 4}, "uint32|uint32_t|uint|unsigned int"},
    {{'i', 8},
     "int64|int64_t|longlong|long long|long long int|signed long long|signed long long int"},
    {{'u', 8}, "uint64|uint64_t|ulonglong|unsigned long long|unsigned long long int"},
    {{'f', 4}, "float"},
    {{'f', 8}, "double"},
    {{0, 0}, NULL}};

static const char *value_of(const vxsi_nrrd_header *header, vxsi_nrrd_key key)
{
    return header->values[key] ? header->values[key] : "";
}

static vxs_status refuse(const vxsi_nrrd_header *header, vxsi_nrrd_key key, const char *choices)
{
    return VXSI_NRRD_FAIL(header, key,
                          header->values[key] ? VXS_ERROR_UNSUPPORTED : VXS_ERROR_FORMAT,
                          "%s is not %s", vxsi_quote(value_of(header, key)).text, choices);
}

static vxs_status take_coding(const vxsi_nrrd_header *header, vxsi_dense_array *array)
{
    const vxsi_nrrd_type *type = vxsi_nrrd_types;
    while (type->names && !vxsi_is_among(value_of(header, NRRD_TYPE), type->names)) {
        type++;
    }
    VXSI_TRY(type->names ? VXS_OK : refuse(header, NRRD_TYPE, "one of NRRD's types of number"));
    array->number = type->number;
    const char *encoding = value_of(header, NRRD_ENCODING), *endian = value_of(header, NRRD_ENDIAN);
    if (vxsi_is_among(encoding, "txt|text|ascii")) {
        array->packing = VXSI_TEXT;
        return VXS_OK;
    }
    if (!vxsi_is_among(encoding, "raw|gz|gzip")) {
        return refuse(header, NRRD_ENCODING, "raw, gzip or text, the encodings that can be read");
    }
    array->packing = vxsi_is_among(encoding, "raw") ? VXSI_RAW : VXSI_GZIP;
    array->big_endian = vxsi_is_among(endian, "big");
    return array->number.size == 1 || vxsi_is_among(endian, "big|little")
               ? VXS_OK
               : refuse(header, NRRD_ENDIAN, "big or little");
}

/* gzip records only the last member's length, and only its low bits. */
static vxs_status skip_to_last_values(const vxsi_source *source, vxsi_dense_array *array)
{
    VXSI_DENSE_INPUT input = vxsi_dense_input_at(source, array->offset, VXSI_GZIP, 1);
    uint64_t total = 0;
    VXSI_TRY(vxsi_dense_input_count(&input, &total));
    array->skip = total - VXSI_MIN(total, vxsi_dense_byte_count(array));
    return VXS_OK;
}

static vxs_status find_values(const vxsi_nrrd_header *header, const vxsi_source *source,
                              vxsi_dense_array *array)
{
    int64_t lines = 0, bytes = 0;
    VXSI_TRY(vxsi_nrrd_integers(header, NRRD_LINE_SKIP, 1, 0, &lines));
    VXSI_TRY(vxsi_nrrd_integers(header, NRRD_BYTE_SKIP, 1, -1, &bytes));
    VXSI_CURSOR cursor =
        vxsi_cursor_at(source, array->detached.size ? 0 : header->end, source->size, BUFSIZ);
    for (char character = 0; lines; lines -= character == '\n') {
        VXSI_TRY(VXSI_READ(&cursor, character));
    }
    array->offset = cursor.offset;
    if (bytes >= 0) {
        *(array->packing == VXSI_GZIP ? &array->skip : &array->offset) += (uint64_t)bytes;
        return VXS_OK;
    }
    if (array->packing == VXSI_GZIP) {
        return skip_to_last_values(source, array);
    }
    if (array->packing == VXSI_TEXT) {
        return VXSI_NRRD_FAIL(header, NRRD_BYTE_SKIP, VXS_ERROR_UNSUPPORTED,
                              "-1 does not go with text");
    }
    /* The values end where the file does. */
    array->offset =
        source->size - VXSI_MIN(vxsi_dense_byte_count(array), source->size - cursor.offset);
    return VXS_OK;
}

static vxs_status take_remarks(const vxsi_nrrd_header *header, vxsi_dense_array *array)
{
    vxsi_note_text(array, FACT_DESCRIPTION, header->values[NRRD_CONTENT]);
    vxsi_note_text(array, FACT_NRRD_SAMPLE_UNITS, header->values[NRRD_SAMPLE_UNITS]);
    vxsi_note_text(array, FACT_NRRD_LABELS, header->values[NRRD_LABELS]);
    vxsi_note_text(array, FACT_NRRD_THICKNESSES, header->values[NRRD_THICKNESSES]);
    vxsi_note_text(array, FACT_NRRD_CENTERS, header->values[NRRD_CENTERS]);
    double range[2];
    VXSI_TRY(vxsi_nrrd_numbers(header, NRRD_OLD_MIN, 1, &range[0]));
    VXSI_TRY(vxsi_nrrd_numbers(header, NRRD_OLD_MAX, 1, &range[1]));
    if (isfinite(range[0]) && isfinite(range[1])) {
        vxsi_note_numbers(array, FACT_NRRD_OLD_RANGE, range);
    }
    return VXS_OK;
}

static void free_header(vxsi_nrrd_header *header)
{
    free(header->text);
}

vxs_status vxsi_nrrd_list(vxs_file *file)
{
    VXSI_USE_C_LOCALE;
    __attribute__((cleanup(free_header))) vxsi_nrrd_header header = {0};
    vxsi_dense_array *array = NULL;
    VXSI_TRY(vxsi_dense_begin(file, &array));
    VXSI_TRY(vxsi_nrrd_read_header(file, &header));
    VXSI_TRY(take_remarks(&header, array));
    if (vxsi_has_extension(file->path, ".seg.nrrd") ||
        vxsi_has_extension(file->path, ".seg.nhdr")) {
        vxsi_note_flag(array, FACT_LABELS);
    }
    VXSI_TRY(take_coding(&header, array));
    VXSI_TRY(vxsi_nrrd_take_axes(&header, array));
    const char *name = header.values[NRRD_DATA_FILE];
    vxs_status status = name ? vxsi_dense_open_detached(file, name) : VXS_OK;
    if (status != VXS_OK) {
        return VXSI_NRRD_FAIL(&header, NRRD_DATA_FILE, status, "%s: %s", vxsi_quote(name).text,
                              vxs_last_error());
    }
    VXSI_TRY(find_values(&header, vxsi_dense_source(file), array));
    return vxsi_dense_list(file);
}
