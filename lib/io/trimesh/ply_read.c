/* The values of a PLY file. Rows are numbered through all elements. In a binary file, each byte
 * after the last counts as one more. */
#include "io/trimesh/ply_values.h"

typedef struct ply_reader {
    vxsi_part *part;
    vxsi_text *text;
    const vxsi_ply_header *header;
    const vxsi_ply_element *element;
    vxsi_ply_property *properties; /* the element's */
    bool is_text;
    bool has_wrapped; /* the row has gone on to another line */
} ply_reader;

static vxs_status fail_missing(void)
{
    return VXSI_FAIL(VXS_ERROR_FORMAT, "a number is missing");
}

/* Some programs wrap a row over several lines. */
static inline vxs_status find_value(ply_reader *reader)
{
    if (vxsi_text_has_word(reader->text)) {
        return VXS_OK;
    }
    reader->has_wrapped = true;
    VXSI_TRY(vxsi_text_find_word(reader->text));
    return reader->text->ended ? fail_missing() : VXS_OK;
}

/* Text keeps all its digits, whatever type the header gives it. */
static vxs_status read_word(ply_reader *reader, const vxsi_ply_type *type, double *value)
{
    VXSI_TRY(find_value(reader));
    return type->kind == VXSI_PLY_REAL ? vxsi_text_real(reader->text, value)
                                       : vxsi_text_whole_number(reader->text, value);
}

static inline __attribute__((always_inline)) vxs_status
read_value(ply_reader *reader, const vxsi_ply_type *type, double *value)
{
    if (reader->is_text) {
        return read_word(reader, type, value);
    }
    const uint8_t *bytes = NULL;
    VXSI_TRY(vxsi_text_take(reader->text, type->size, &bytes));
    *value = vxsi_ply_decode(type, bytes, reader->header->encoding == VXS_ENCODING_BIG_ENDIAN);
    return VXS_OK;
}

/* Whether the row's last count values are on its first line, which then needs no more reading. */
static bool line_holds(const ply_reader *reader, uint64_t count)
{
    return !reader->has_wrapped && vxsi_text_count_words(reader->text) >= count;
}

static vxs_status skip_values(ply_reader *reader, const vxsi_ply_property *property, uint64_t count)
{
    if (!reader->is_text) {
        return vxsi_text_skip(reader->text, vxsi_size_product(count, property->type->size));
    }
    if (property + 1 == reader->properties + reader->element->property_count &&
        line_holds(reader, count)) {
        return VXS_OK;
    }
    for (uint64_t i = 0; i < count; i++) {
        VXSI_TRY(find_value(reader));
        vxsi_text_word(reader->text);
    }
    return VXS_OK;
}

static vxs_status read_face(ply_reader *reader, const vxsi_ply_property *property, uint64_t count)
{
    if (!reader->part->reads_faces) {
        VXSI_TRY(skip_values(reader, property, count));
        vxsi_part_count_face(reader->part, count);
        return VXS_OK;
    }
    for (uint64_t i = 0; i < count; i++) {
        double index = 0;
        VXSI_TRY(read_value(reader, property->type, &index));
        VXSI_TRY(vxsi_check_index(index, reader->header->vertex_count));
        vxsi_part_add_corner(reader->part, (uint32_t)index);
    }
    return vxsi_part_end_face(reader->part);
}

/* An index of -1 starts a new strip, and a repeated one joins two without making a triangle. */
static vxs_status read_strips(ply_reader *reader, const vxsi_ply_type *type, uint64_t count)
{
    uint32_t a = 0, b = 0;
    for (uint64_t i = 0, length = 0; i < count; i++) {
        double index = 0;
        VXSI_TRY(read_value(reader, type, &index));
        if (index == -1) {
            length = 0;
            continue;
        }
        VXSI_TRY(vxsi_check_index(index, reader->header->vertex_count));
        uint32_t c = (uint32_t)index;
        if (++length >= 3 && a != b && b != c && c != a) {
            const uint32_t corners[3] = {length % 2 ? a : b, length % 2 ? b : a, c};
            VXSI_TRY(vxsi_part_add_triangles(reader->part, corners, 1));
        }
        a = b;
        b = c;
    }
    return VXS_OK;
}

static vxs_status add_edge(const ply_reader *reader, const double ends[2])
{
    VXSI_TRY(vxsi_check_index(ends[0], reader->header->vertex_count));
    VXSI_TRY(vxsi_check_index(ends[1], reader->header->vertex_count));
    return vxsi_part_add_edge(reader->part, (uint32_t)ends[0], (uint32_t)ends[1]);
}

static vxs_status read_polyline(ply_reader *reader, const vxsi_ply_type *type, uint64_t count)
{
    double ends[2] = {0};
    for (uint64_t i = 0; i < count; i++) {
        ends[0] = ends[1];
        VXSI_TRY(read_value(reader, type, &ends[1]));
        VXSI_TRY(i ? add_edge(reader, ends) : VXS_OK);
    }
    return VXS_OK;
}

/* Whether this pass keeps the attributes of the vertices. */
static bool stores_attributes(const ply_reader *reader)
{
    return reader->part->reads_vertices && reader->part->stores;
}

static vxsi_ply_slot slot_of(const ply_reader *reader, const vxsi_ply_property *property)
{
    return (vxsi_ply_slot){&reader->part->soup->columns[property->column],
                           reader->part->at.vertices, property->channel};
}

static vxs_status store_value(ply_reader *reader, const vxsi_ply_type *type, vxsi_ply_slot slot)
{
    if (reader->is_text) {
        VXSI_TRY(find_value(reader));
        vxsi_ply_store_word(slot, reader->text);
        return VXS_OK;
    }
    const uint8_t *bytes = NULL;
    VXSI_TRY(vxsi_text_take(reader->text, type->size, &bytes));
    vxsi_ply_store_bytes(slot, type, reader->header->encoding == VXS_ENCODING_BIG_ENDIAN, bytes, 0,
                         1);
    return VXS_OK;
}

static vxs_status read_attribute(ply_reader *reader, const vxsi_ply_property *property,
                                 uint64_t count)
{
    if (!stores_attributes(reader)) {
        return skip_values(reader, property, count);
    }
    vxsi_ply_slot slot = slot_of(reader, property);
    VXSI_TRY(slot.vertex < reader->part->end.vertices ? VXS_OK : vxsi_fail_changed());
    if (property->count_type && count != property->length) {
        vxsi_column_spoil(slot.column, VXSI_PLY_MISFIT);
        return skip_values(reader, property, count);
    }
    for (uint64_t i = 0; i < count; i++, slot.channel++) {
        VXSI_TRY(store_value(reader, property->type, slot));
    }
    return VXS_OK;
}

static vxs_status read_list(ply_reader *reader, vxsi_ply_property *property)
{
    double number = 0;
    uint64_t count = 0;
    VXSI_TRY(read_value(reader, property->count_type, &number));
    VXSI_TRY(vxsi_to_count(number, &count));
    if (reader->header->is_measuring && !reader->part->at.vertices) {
        property->length = count;
    }
    switch (property->role) {
    case VXSI_PLY_ATTRIBUTE:
        return read_attribute(reader, property, count);
    case VXSI_PLY_FACE:
        return read_face(reader, property, count);
    case VXSI_PLY_STRIPS:
        return read_strips(reader, property->type, count);
    case VXSI_PLY_POLYLINE:
        return read_polyline(reader, property->type, count);
    default:
        return skip_values(reader, property, count);
    }
}

static void count_rows(const ply_reader *reader, uint64_t rows)
{
    reader->part->at.vertices += vxsi_ply_has(reader->element, VXSI_PLY_POSITION, 3) ? rows : 0;
    reader->part->at.normals += vxsi_ply_has(reader->element, VXSI_PLY_NORMAL, 3) ? rows : 0;
    reader->part->at.edges += vxsi_ply_has(reader->element, VXSI_PLY_ENDS, 2) ? rows : 0;
}

/* Whether this pass needs the values of a row that are not lists. */
static bool reads_scalars(const ply_reader *reader)
{
    return (reader->part->reads_vertices && vxsi_ply_has(reader->element, VXSI_PLY_POSITION, 3)) ||
           (reader->part->reads_faces && vxsi_ply_has(reader->element, VXSI_PLY_ENDS, 2));
}

static inline vxs_status add_vertex(const ply_reader *reader, const double row[VXSI_PLY_FACE])
{
    VXSI_TRY(vxsi_part_add_vertex(reader->part, row + VXSI_PLY_POSITION, row[VXSI_PLY_RADIUS]));
    return vxsi_ply_has(reader->element, VXSI_PLY_NORMAL, 3)
               ? vxsi_part_add_normal(reader->part, row + VXSI_PLY_NORMAL)
               : VXS_OK;
}

static vxs_status read_row(ply_reader *reader)
{
    double row[VXSI_PLY_FACE] = {0};
    bool is_read = reads_scalars(reader);
    for (size_t i = 0; i < reader->element->property_count; i++) {
        vxsi_ply_property *property = &reader->properties[i];
        if (property->count_type) {
            VXSI_TRY(read_list(reader, property));
        } else if (is_read && property->role < VXSI_PLY_FACE) {
            VXSI_TRY(read_value(reader, property->type, &row[property->role]));
        } else if (property->role == VXSI_PLY_ATTRIBUTE) {
            VXSI_TRY(read_attribute(reader, property, 1));
        } else {
            VXSI_TRY(skip_values(reader, property, 1));
        }
    }
    if (!is_read) {
        count_rows(reader, 1);
        return VXS_OK;
    }
    return vxsi_ply_has(reader->element, VXSI_PLY_ENDS, 2) ? add_edge(reader, row + VXSI_PLY_ENDS)
                                                           : add_vertex(reader, row);
}

/* A wrapped row that ends inside a line has taken what it lacks from the next row. */
static vxs_status read_text_row(ply_reader *reader)
{
    uint64_t first_line = reader->text->line;
    reader->has_wrapped = false;
    if (!reader->element->has_lists && !reads_scalars(reader) &&
        line_holds(reader, reader->element->property_count)) {
        count_rows(reader, 1);
        return VXS_OK;
    }
    VXSI_TRY(read_row(reader));
    if (reader->has_wrapped && vxsi_text_has_word(reader->text)) {
        reader->text->line = first_line;
        return fail_missing();
    }
    return VXS_OK;
}

/* How many of the next rows, if they have that size, are the element's, the part's and the file's.
 */
static uint64_t rows_ahead(const ply_reader *reader, uint64_t row_bytes)
{
    const vxsi_part *part = reader->part;
    uint64_t offset = vxsi_text_offset(reader->text);
    uint64_t rows = VXSI_MIN(vxsi_divide_up(part->end.offset - offset, row_bytes),
                             (part->soup->end_offset - offset) / row_bytes);
    return VXSI_MIN(rows, reader->element->end_row - part->at.row);
}

static vxs_status skip_rows(const ply_reader *reader, uint64_t *rows)
{
    *rows = rows_ahead(reader, reader->element->row_bytes);
    count_rows(reader, *rows);
    return vxsi_text_skip(reader->text, *rows * reader->element->row_bytes);
}

static bool holds_plain_faces(const ply_reader *reader)
{
    const vxsi_ply_property *list = reader->properties;
    return reader->element->property_count == 1 && list->role == VXSI_PLY_FACE &&
           list->count_type->size == 1 && list->type->size == 4 &&
           list->type->kind != VXSI_PLY_REAL && reader->header->encoding == VXS_ENCODING_BINARY &&
           reader->header->vertex_count <= INT32_MAX;
}

/* The commonest rows: a byte that says 3, and three indices in range. It stops at any other. */
static vxs_status read_plain_triangles(const ply_reader *reader, uint64_t *rows)
{
    enum { ROW_BYTES = 13, MOST_ROWS = 256 };
    uint32_t corners[MOST_ROWS][3];
    vxsi_text *text = reader->text;
    uint64_t room = VXSI_MIN(rows_ahead(reader, ROW_BYTES), (uint64_t)MOST_ROWS), count = 0;
    if (!room) {
        return VXS_OK;
    }
    VXSI_TRY(vxsi_text_load(text, room * ROW_BYTES));
    const uint8_t *row = text->block.data + text->next;
    uint64_t limit = reader->header->vertex_count;
    for (; count < room && row[0] == 3; count++, row += ROW_BYTES) {
        uint32_t a = (uint32_t)vxsi_ply_bits(row + 1, 4, false),
                 b = (uint32_t)vxsi_ply_bits(row + 5, 4, false),
                 c = (uint32_t)vxsi_ply_bits(row + 9, 4, false);
        if (a >= limit || b >= limit || c >= limit) {
            break;
        }
        corners[count][0] = a, corners[count][1] = b, corners[count][2] = c;
    }
    text->next += count * ROW_BYTES;
    *rows = count;
    return count ? vxsi_part_add_triangles(reader->part, corners[0], count) : VXS_OK;
}

enum { BLOCK_ROWS = 256 };

static void read_block_property(const ply_reader *reader, const vxsi_ply_property *property,
                                const uint8_t *bytes, uint64_t count, double (*rows)[VXSI_PLY_FACE])
{
    bool big_endian = reader->header->encoding == VXS_ENCODING_BIG_ENDIAN;
    size_t stride = reader->element->row_bytes;
    if (property->role == VXSI_PLY_ATTRIBUTE) {
        vxsi_ply_store_bytes(slot_of(reader, property), property->type, big_endian, bytes, stride,
                             count);
    } else if (property->role < VXSI_PLY_FACE) {
        const vxsi_ply_type type = *property->type;
        for (uint64_t i = 0; i < count; i++) {
            rows[i][property->role] = vxsi_ply_decode(&type, bytes + i * stride, big_endian);
        }
    }
}

/* Binary vertices without lists, a property at a time. A pass that only checks finds their faults
 * again, and names the row. */
static vxs_status read_vertex_block(const ply_reader *reader, uint64_t *count)
{
    double rows[BLOCK_ROWS][VXSI_PLY_FACE];
    size_t stride = reader->element->row_bytes;
    const uint8_t *bytes = NULL;
    *count = VXSI_MIN(rows_ahead(reader, stride), (uint64_t)BLOCK_ROWS);
    VXSI_TRY(reader->part->at.vertices + *count <= reader->part->end.vertices
                 ? VXS_OK
                 : vxsi_fail_changed());
    VXSI_TRY(vxsi_text_take(reader->text, *count * stride, &bytes));
    for (uint64_t i = 0; i < *count; i++) {
        rows[i][VXSI_PLY_RADIUS] = 0;
    }
    for (size_t i = 0; i < reader->element->property_count; i++) {
        read_block_property(reader, &reader->properties[i], bytes, *count, rows);
        bytes += reader->properties[i].type->size;
    }
    for (uint64_t i = 0; i < *count; i++) {
        VXSI_TRY(add_vertex(reader, rows[i]));
    }
    return VXS_OK;
}

/* Reads at least one row, or an empty line. */
static vxs_status read_some_rows(ply_reader *reader, uint64_t *rows)
{
    if (reader->is_text) {
        VXSI_TRY(vxsi_text_next_line(reader->text));
        *rows = vxsi_text_has_word(reader->text);
        return *rows ? read_text_row(reader) : VXS_OK;
    }
    if (!reader->element->has_lists && !reads_scalars(reader)) {
        VXSI_TRY(skip_rows(reader, rows));
    } else if (!reader->element->has_lists && stores_attributes(reader)) {
        VXSI_TRY(read_vertex_block(reader, rows));
    } else if (holds_plain_faces(reader) && !reader->part->soup->numbers) {
        VXSI_TRY(read_plain_triangles(reader, rows));
    }
    if (*rows) {
        return VXS_OK;
    }
    *rows = 1;
    return read_row(reader);
}

/* NULL after the last. */
static const vxsi_ply_element *element_of_row(const vxsi_ply_header *header, uint64_t row)
{
    for (size_t i = 0; i < vxsi_ply_element_count(header); i++) {
        if (row < vxsi_ply_element_at(header, i)->end_row) {
            return vxsi_ply_element_at(header, i);
        }
    }
    return NULL;
}

static ply_reader reader_of(vxsi_part *part, const vxsi_ply_element *element)
{
    const vxsi_ply_header *header = part->soup->layout;
    return (ply_reader){part,
                        &part->text,
                        header,
                        element,
                        vxsi_ply_properties(header, element),
                        header->encoding == VXS_ENCODING_TEXT,
                        false};
}

static vxs_status read_past_last_row(vxsi_part *part)
{
    const vxsi_ply_header *header = part->soup->layout;
    if (header->encoding != VXS_ENCODING_TEXT) {
        uint64_t left = part->end.offset - vxsi_text_offset(&part->text);
        part->at.row += left;
        return vxsi_text_skip(&part->text, left);
    }
    do {
        VXSI_TRY(vxsi_text_next_line(&part->text));
        VXSI_TRY(vxsi_text_has_word(&part->text) ? vxsi_fail_uncounted(&part->text) : VXS_OK);
    } while (vxsi_part_goes_on(part));
    return VXS_OK;
}

static vxs_status read_rows(vxsi_part *part)
{
    const vxsi_ply_element *element = element_of_row(part->soup->layout, part->at.row);
    if (!element) {
        return read_past_last_row(part);
    }
    ply_reader reader = reader_of(part, element);
    while (part->at.row < element->end_row && vxsi_part_goes_on(part)) {
        uint64_t rows = 0;
        vxs_status status = read_some_rows(&reader, &rows);
        if (status != VXS_OK) {
            return status == VXS_ERROR_CANCELLED
                       ? status
                       : VXSI_FAIL(status, "%s %" PRIu64 ": %s", element->name,
                                   part->at.row - element->first_row, vxs_last_error());
        }
        part->at.row += rows;
    }
    return VXS_OK;
}

static vxs_status check_end(vxsi_soup *soup, const vxsi_mark *end)
{
    const vxsi_ply_header *header = soup->layout;
    const vxsi_ply_element *element = element_of_row(header, end->row);
    if (!element) {
        return VXS_OK;
    }
    uint64_t number = end->row - element->first_row;
    if (header->encoding == VXS_ENCODING_TEXT) {
        return vxsi_fail_truncated(end, element->name, number, element->count);
    }
    return VXSI_FAIL(VXS_ERROR_FORMAT, "%s %" PRIu64 ": truncated: the header counts %" PRIu64,
                     element->name, number, element->count);
}

/* Takes every row of an element to be as long as its first. */
static void guess_row(const vxsi_soup *soup, vxsi_mark *mark)
{
    const vxsi_ply_header *header = soup->layout;
    vxsi_mark start = soup->start;
    for (size_t i = 0; i < vxsi_ply_element_count(header); i++) {
        const vxsi_ply_element *element = vxsi_ply_element_at(header, i);
        uint64_t bytes = vxsi_size_product(element->count, element->row_bytes);
        if (mark->offset - start.offset < bytes) {
            uint64_t rows = vxsi_divide_up(mark->offset - start.offset, element->row_bytes);
            *mark = (vxsi_mark){.offset = start.offset + rows * element->row_bytes,
                                .row = start.row + rows};
            return;
        }
        start = (vxsi_mark){.offset = start.offset + bytes, .row = element->end_row};
    }
    mark->row = start.row + (mark->offset - start.offset);
}

static vxs_status measure_first_row(vxsi_soup *soup, vxsi_ply_element *element, uint64_t offset)
{
    VXSI_PART part = {0};
    VXSI_TRY(vxsi_part_open(&part, soup, &(vxsi_mark){.offset = offset},
                            &(vxsi_mark){.offset = offset}));
    ply_reader reader = reader_of(&part, element);
    vxs_status status = read_row(&reader);
    element->row_bytes =
        status == VXS_OK ? vxsi_text_offset(&part.text) - offset : element->row_bytes;
    return status == VXS_ERROR_FORMAT ? VXS_OK : status;
}

static vxs_status measure_rows(vxsi_soup *soup, const vxsi_ply_header *header)
{
    uint64_t offset = soup->start.offset;
    for (size_t i = 0; i < vxsi_ply_element_count(header) && offset < soup->end_offset; i++) {
        vxsi_ply_element *element = vxsi_ply_element_at(header, i);
        VXSI_TRY(element->has_lists && element->count ? measure_first_row(soup, element, offset)
                                                      : VXS_OK);
        offset += VXSI_MIN(vxsi_size_product(element->count, element->row_bytes), soup->end_offset);
    }
    return VXS_OK;
}

/* Counts the piece with the first vertex again, which notes the lengths of that one's lists. */
static vxs_status measure_lists(vxsi_soup *soup, vxsi_ply_header *header)
{
    const vxsi_mark *start = soup->marks;
    while (!start[1].vertices) {
        start++;
    }
    VXSI_CLAIM claim = {soup->device_mesh, 0};
    VXSI_PART part = {0};
    VXSI_TRY(vxsi_part_open(&part, soup, start, start + 1));
    vxsi_part_unleash(&part, &claim);
    header->is_measuring = true;
    vxs_status status = vxsi_part_read(&part);
    header->is_measuring = false;
    return status;
}

static vxs_status find_attributes(vxsi_soup *soup, vxsi_ply_header *header)
{
    const vxsi_ply_element *element = vxsi_ply_element_at(header, 0);
    while (strcmp(element->name, "vertex") != 0) {
        element++;
    }
    VXSI_TRY(element->has_lists && soup->total.vertices ? measure_lists(soup, header) : VXS_OK);
    return vxsi_ply_add_columns(soup, element);
}

static void free_header(vxsi_ply_header *header)
{
    vxsi_bytes_free(&header->elements);
    vxsi_bytes_free(&header->properties);
    vxsi_bytes_free(&header->names);
    vxsi_bytes_free(&header->notes);
    vxsi_bytes_free(&header->noted_words);
}

vxs_status vxsi_ply_parse(vxsi_soup *soup)
{
    static const vxsi_grammar text = {read_rows, check_end, .counts_rows = true};
    static const vxsi_grammar binary = {read_rows, check_end, .guess = guess_row};
    __attribute__((cleanup(free_header))) vxsi_ply_header header = {0};
    soup->layout = &header;
    VXSI_TRY(vxsi_soup_read_header(soup, vxsi_ply_read_header));
    bool is_text = header.encoding == VXS_ENCODING_TEXT;
    soup->start.line = is_text ? soup->start.line : 0;
    VXSI_TRY(is_text ? VXS_OK : measure_rows(soup, &header));
    VXSI_TRY(vxsi_soup_survey(soup, is_text ? &text : &binary));
    VXSI_TRY(find_attributes(soup, &header));
    VXSI_TRY(vxsi_soup_read(soup));
    uint64_t left = soup->total.row - header.row_count;
    if (left > strlen("\r\n")) {
        VXSI_SOUP_WARN(soup, "%" PRIu64 " bytes after all that the header counts are skipped",
                       left);
    }
    return VXS_OK;
}
