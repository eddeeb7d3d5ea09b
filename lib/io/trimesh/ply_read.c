/* The values of a PLY file. */
#include "io/trimesh/ply.h"

typedef struct ply_reader {
    vxsi_text *text;
    vxsi_soup *soup;
    vxsi_ply_header header;
    bool is_text;
    vxsi_cursor cursor; /* if it is not */
} ply_reader;

static double decode(const vxsi_ply_type *type, const uint8_t *bytes, bool big_endian)
{
    bool negative = type->kind == VXSI_PLY_SIGNED && bytes[big_endian ? 0 : type->size - 1] >> 7;
    uint64_t bits = negative ? UINT64_MAX : 0;
    for (size_t i = 0; i < type->size; i++) {
        bits = bits << 8 | bytes[big_endian ? i : type->size - 1 - i];
    }
    if (type->kind != VXSI_PLY_REAL) {
        return negative ? (double)(int64_t)bits : (double)bits;
    }
    float narrow = 0;
    double wide = 0;
    memcpy(&narrow, &bits, sizeof narrow);
    memcpy(&wide, &bits, sizeof wide);
    return type->size == sizeof narrow ? narrow : wide;
}

/* Text keeps all its digits, whatever type the header gives it. */
static vxs_status read_value(ply_reader *reader, const vxsi_ply_type *type, double *value)
{
    if (reader->is_text) {
        return type->kind == VXSI_PLY_REAL ? vxsi_text_numbers(reader->text, 1, value)
                                           : vxsi_text_whole_number(reader->text, value);
    }
    const uint8_t *bytes = NULL;
    VXSI_TRY(vxsi_cursor_take(&reader->cursor, type->size, &bytes));
    *value = decode(type, bytes, reader->header.encoding == VXS_ENCODING_BIG_ENDIAN);
    return VXS_OK;
}

static vxs_status skip_values(ply_reader *reader, const vxsi_ply_type *type, uint64_t count)
{
    if (!reader->is_text) {
        return vxsi_cursor_skip(&reader->cursor, vxsi_size_product(count, type->size));
    }
    for (uint64_t i = 0; i < count; i++) {
        if (!*vxsi_text_word(reader->text)) {
            return VXSI_FAIL(VXS_ERROR_FORMAT, "a number is missing");
        }
    }
    return VXS_OK;
}

static vxs_status read_face(ply_reader *reader, const vxsi_ply_type *type, uint64_t count)
{
    for (uint64_t i = 0; i < count; i++) {
        double index = 0;
        VXSI_TRY(read_value(reader, type, &index));
        VXSI_TRY(vxsi_check_index(index, reader->header.vertex_count));
        vxsi_soup_add_corner(reader->soup, (uint32_t)index);
    }
    return vxsi_soup_end_face(reader->soup);
}

/* An index of -1 starts a new strip, and a repeated one joins two without making a triangle. */
static vxs_status read_strips(ply_reader *reader, const vxsi_ply_type *type, uint64_t count)
{
    uint32_t a = 0, b = 0;
    for (uint64_t i = 0, length = 0; i < count; i++) {
        double index = 0;
        VXSI_TRY(reader->is_text ? vxsi_text_find_word(reader->text) : VXS_OK);
        VXSI_TRY(read_value(reader, type, &index));
        if (index == -1) {
            length = 0;
            continue;
        }
        VXSI_TRY(vxsi_check_index(index, reader->header.vertex_count));
        uint32_t c = (uint32_t)index;
        if (++length >= 3 && a != b && b != c && c != a) {
            vxsi_soup_add_corner(reader->soup, length % 2 ? a : b);
            vxsi_soup_add_corner(reader->soup, length % 2 ? b : a);
            vxsi_soup_add_corner(reader->soup, c);
            VXSI_TRY(vxsi_soup_end_face(reader->soup));
        }
        a = b;
        b = c;
    }
    return VXS_OK;
}

static vxs_status read_property(ply_reader *reader, const vxsi_ply_property *property, double *row)
{
    uint64_t count = 1;
    if (property->count_type) {
        double number = 0;
        VXSI_TRY(read_value(reader, property->count_type, &number));
        VXSI_TRY(vxsi_to_count(number, &count));
        /* Some programs put the items on the line after their count. */
        VXSI_TRY(reader->is_text && count ? vxsi_text_find_word(reader->text) : VXS_OK);
    }
    switch (property->role) {
    case VXSI_PLY_FACE:
        return read_face(reader, property->type, count);
    case VXSI_PLY_STRIPS:
        return read_strips(reader, property->type, count);
    case VXSI_PLY_UNUSED:
        return skip_values(reader, property->type, count);
    default:
        return read_value(reader, property->type, &row[property->role]);
    }
}

static vxs_status read_row(ply_reader *reader, const vxsi_ply_element *element)
{
    const vxsi_ply_property *properties = (const void *)reader->header.properties.data;
    double row[VXSI_PLY_FACE] = {0};
    for (size_t i = 0; i < element->property_count; i++) {
        VXSI_TRY(read_property(reader, &properties[element->first_property + i], row));
    }
    if (vxsi_ply_has(element, VXSI_PLY_POSITION, 3)) {
        VXSI_TRY(vxsi_soup_add_vertex(reader->soup, row + VXSI_PLY_POSITION));
    }
    if (vxsi_ply_has(element, VXSI_PLY_NORMAL, 3)) {
        VXSI_TRY(vxsi_put_normal(&reader->soup->normals, row + VXSI_PLY_NORMAL));
    }
    if (vxsi_ply_has(element, VXSI_PLY_RADIUS, 1)) {
        VXSI_TRY(vxsi_soup_add_radius(reader->soup, row[VXSI_PLY_RADIUS]));
    }
    return VXS_OK;
}

/* Every row takes at least a byte, so the file's length bounds this loop. */
static vxs_status read_rows(ply_reader *reader, const vxsi_ply_element *element)
{
    for (uint64_t i = 0; element->property_count && i < element->count; i++) {
        if (reader->is_text) {
            VXSI_TRY(vxsi_text_next_item(reader->text, element->name, i, element->count));
        } else if (i % VXSI_SOUP_ELEMENTS_PER_REPORT == 0) {
            VXSI_TRY(vxsi_soup_report(reader->soup, reader->cursor.offset));
        }
        vxs_status status = read_row(reader, element);
        if (status != VXS_OK) {
            return VXSI_FAIL(status, "%s %" PRIu64 ": %s", element->name, i, vxs_last_error());
        }
    }
    return VXS_OK;
}

static void free_reader(ply_reader *reader)
{
    vxsi_bytes_free(&reader->header.elements);
    vxsi_bytes_free(&reader->header.properties);
    vxsi_cursor_free(&reader->cursor);
}

static vxs_status read_file(vxsi_text *text)
{
    __attribute__((cleanup(free_reader))) ply_reader reader = {.text = text, .soup = text->soup};
    VXSI_TRY(vxsi_ply_read_header(text, &reader.header));
    reader.is_text = reader.header.encoding == VXS_ENCODING_TEXT;
    const vxsi_source *source = &text->soup->file->source;
    reader.cursor =
        vxsi_cursor_at(source, vxsi_text_offset(text), source->size, VXSI_SOUP_READ_AHEAD);
    text->line = reader.is_text ? text->line : 0;
    const vxsi_ply_element *elements = (const void *)reader.header.elements.data;
    for (size_t i = 0; i < reader.header.elements.size / sizeof *elements; i++) {
        VXSI_TRY(read_rows(&reader, &elements[i]));
    }
    if (reader.is_text) {
        return vxsi_text_expect_end(text);
    }
    uint64_t left = source->size - reader.cursor.offset;
    if (left > strlen("\r\n")) {
        VXSI_SOUP_WARN(text->soup, "%" PRIu64 " bytes after all that the header counts are skipped",
                       left);
    }
    return VXS_OK;
}

vxs_status vxsi_ply_parse(vxsi_soup *soup)
{
    return vxsi_parse_text(soup, 0, read_file);
}
