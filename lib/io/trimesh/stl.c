/* STL, binary and text. It has no indices, so reading welds equal positions. */
#include "base/vector.h"
#include "io/trimesh/text.h"
#include "io/trimesh/writer.h"

enum { TITLE_BYTES = 80, HEADER_BYTES = 84, FACET_BYTES = 50 };

/* A hash table of the soup's vertices, numbered from 1. */
typedef struct welder {
    vxsi_soup *soup;
    uint32_t *slots;
    int slot_bits;
} welder;

static void free_welder(welder *table)
{
    free(table->slots);
}

static const double *position_of(const welder *table, uint64_t vertex)
{
    return (const double *)(const void *)table->soup->positions.data + 3 * vertex;
}

/* The slot that holds the position, or the free one where it belongs. */
static uint32_t *find_slot(const welder *table, const double position[3])
{
    /* The address differs from run to run, so no file can be made to crowd a few slots. */
    uint64_t hash = (uintptr_t)table->slots;
    for (int axis = 0; axis < 3; axis++) {
        uint64_t bits = 0;
        memcpy(&bits, &(double){position[axis] + 0.0}, sizeof bits); /* -0 equals 0 */
        hash ^= bits;
        hash = (hash ^ hash >> 32) * 0x9E3779B97F4A7C15U;
    }
    uint64_t last = (UINT64_C(1) << table->slot_bits) - 1;
    for (uint64_t i = hash >> (64 - table->slot_bits);; i = (i + 1) & last) {
        const double *held = table->slots[i] ? position_of(table, table->slots[i] - 1) : position;
        if (!table->slots[i] ||
            (held[0] == position[0] && held[1] == position[1] && held[2] == position[2])) {
            return &table->slots[i];
        }
    }
}

static vxs_status add_corner(welder *table, const double position[3])
{
    uint64_t count = vxsi_soup_vertex_count(table->soup);
    if (!table->slots || count >> (table->slot_bits - 1)) {
        free(table->slots);
        table->slot_bits += 2;
        VXSI_TRY(VXSI_NEW(table->slots, UINT64_C(1) << table->slot_bits));
        for (uint32_t i = 0; i < count; i++) {
            *find_slot(table, position_of(table, i)) = i + 1;
        }
    }
    uint32_t *slot = find_slot(table, position);
    if (!*slot) {
        VXSI_TRY(vxsi_soup_add_vertex(table->soup, position));
        *slot = (uint32_t)count + 1;
    }
    vxsi_soup_add_corner(table->soup, *slot - 1);
    return VXS_OK;
}

static vxs_status read_binary_facet(welder *table, vxsi_cursor *cursor)
{
    const uint8_t *facet = NULL;
    VXSI_TRY(vxsi_cursor_take(cursor, FACET_BYTES, &facet));
    for (size_t corner = 1; corner <= 3; corner++) {
        float at[3];
        memcpy(at, facet + corner * sizeof at, sizeof at);
        VXSI_TRY(add_corner(table, (double[]){at[0], at[1], at[2]}));
    }
    return vxsi_soup_end_face(table->soup);
}

static vxs_status read_binary(vxsi_soup *soup, uint64_t count)
{
    const vxsi_source *source = &soup->file->source;
    VXSI_CURSOR cursor = vxsi_cursor_at(source, 0, source->size, VXSI_SOUP_READ_AHEAD);
    VXSI_TRY(vxsi_cursor_skip(&cursor, HEADER_BYTES));
    uint64_t room = (source->size - HEADER_BYTES) / FACET_BYTES;
    if (count > room) {
        return VXSI_FAIL(VXS_ERROR_FORMAT,
                         "triangle %" PRIu64 ": truncated, or not an STL file: the header "
                         "counts %" PRIu64 " triangles",
                         room, count);
    }
    if (count < room) {
        /* A program that writes to a pipe cannot go back to fill in the count. */
        bool uncounted = count == 0 && (source->size - HEADER_BYTES) % FACET_BYTES == 0;
        VXSI_SOUP_WARN(
            soup, "the header counts %" PRIu64 " triangles, but there is room for %" PRIu64 "; %s",
            count, room, uncounted ? "all are read" : "the rest of the file is skipped");
        count = uncounted ? room : count;
    }
    __attribute__((cleanup(free_welder))) welder table = {.soup = soup};
    for (uint64_t i = 0; i < count; i++) {
        if (i % VXSI_SOUP_ELEMENTS_PER_REPORT == 0) {
            VXSI_TRY(vxsi_soup_report(soup, cursor.offset));
        }
        vxs_status status = read_binary_facet(&table, &cursor);
        if (status != VXS_OK) {
            return VXSI_FAIL(status, "triangle %" PRIu64 ": %s", i, vxs_last_error());
        }
    }
    return VXS_OK;
}

static vxs_status next_keyword(vxsi_text *text, const char *allowed, const char **keyword)
{
    VXSI_TRY(vxsi_text_find_word(text));
    if (!text->rest) {
        return VXSI_FAIL(VXS_ERROR_FORMAT, "truncated: the file ends before \"endsolid\"");
    }
    *keyword = vxsi_text_keyword(text);
    /* Some programs write "end loop" and the like. */
    if (strcmp(*keyword, "end") == 0) {
        const char *what = vxsi_text_keyword(text);
        *keyword = !strcmp(what, "loop")    ? "endloop"
                   : !strcmp(what, "facet") ? "endfacet"
                   : !strcmp(what, "solid") ? "endsolid"
                                            : "end";
    }
    if (!vxsi_is_one_of(*keyword, allowed)) {
        return VXSI_FAIL(VXS_ERROR_FORMAT, "%s is not what STL has here:%.*s",
                         vxsi_quote(*keyword).text, (int)strlen(allowed) - 1, allowed);
    }
    return VXS_OK;
}

/* The normal is passed over unread: it is often missing, wrong or NaN. */
static vxs_status read_text_facet(vxsi_text *text, welder *table)
{
    const char *keyword = NULL;
    while (*(keyword = vxsi_text_keyword(text)) && strcmp(keyword, "outer") != 0) {
    }
    VXSI_TRY(*keyword ? VXS_OK : next_keyword(text, " outer ", &keyword));
    VXSI_TRY(next_keyword(text, " loop ", &keyword));
    for (size_t corners = 0;; corners++) {
        VXSI_TRY(next_keyword(text, corners < 3 ? " vertex " : " vertex endloop ", &keyword));
        if (strcmp(keyword, "endloop") == 0) {
            break;
        }
        double position[3];
        VXSI_TRY(vxsi_text_numbers(text, 3, position));
        VXSI_TRY(add_corner(table, position));
    }
    VXSI_TRY(next_keyword(text, " endfacet ", &keyword));
    return vxsi_soup_end_face(text->soup);
}

static vxs_status read_solids(vxsi_text *text)
{
    __attribute__((cleanup(free_welder))) welder table = {.soup = text->soup};
    do {
        const char *keyword = NULL;
        VXSI_TRY(next_keyword(text, " solid ", &keyword));
        VXSI_TRY(vxsi_text_next_line(text));
        for (bool ended = false; !ended;) {
            VXSI_TRY(next_keyword(text, " facet color endsolid ", &keyword));
            ended = strcmp(keyword, "endsolid") == 0;
            VXSI_TRY(strcmp(keyword, "facet") == 0 ? read_text_facet(text, &table)
                                                   : vxsi_text_next_line(text));
        }
        VXSI_TRY(vxsi_text_find_word(text));
    } while (text->rest);
    return VXS_OK;
}

/* A binary file may begin with "solid" too, but its count or first facets hold a zero byte. */
static vxs_status parse_stl(vxsi_soup *soup)
{
    const vxsi_source *source = &soup->file->source;
    uint8_t head[HEADER_BYTES + 2 * FACET_BYTES] = {0};
    size_t size = VXSI_MIN(sizeof head, source->size);
    VXSI_CURSOR cursor = vxsi_cursor_at(source, 0, source->size, 0);
    VXSI_TRY(vxsi_cursor_read(&cursor, head, size));
    uint32_t count = 0;
    memcpy(&count, head + TITLE_BYTES, sizeof count);
    uint64_t binary_size = HEADER_BYTES + (uint64_t)count * FACET_BYTES;
    bool utf16 = memcmp(head, "\xFF\xFE", 2) == 0 || memcmp(head, "\xFE\xFF", 2) == 0;
    if (binary_size == source->size || (memchr(head, 0, size) && !utf16)) {
        return read_binary(soup, count);
    }
    return vxsi_parse_text(soup, 0, read_solids);
}

static const float *corner_of(const vxsi_trimesh_writer *writer, const vxsi_record *record, int i)
{
    return writer->all_positions + 3 * (size_t)record->corners[i];
}

static void find_normal(const vxsi_trimesh_writer *writer, const vxsi_record *record,
                        float normal[3])
{
    vxs_double3 corners[3];
    for (int i = 0; i < 3; i++) {
        const float *corner = corner_of(writer, record, i);
        corners[i] = vxs_double3_of(corner[0], corner[1], corner[2]);
    }
    vxs_double3 area = vxsi_area_vector(corners[0], corners[1], corners[2]);
    for (int axis = 0; axis < 3; axis++) {
        double part = vxsi_component(area, axis);
        normal[axis] = part != 0 ? (float)(part / vxsi_length(area)) : 0;
    }
}

static char *encode_facet(const vxsi_trimesh_writer *writer, const vxsi_record *record, char *at)
{
    float numbers[4][3];
    find_normal(writer, record, numbers[0]);
    for (int i = 0; i < 3; i++) {
        for (int axis = 0; axis < 3; axis++) {
            numbers[1 + i][axis] =
                (float)vxsi_world_coordinate(writer, corner_of(writer, record, i), axis);
        }
    }
    memset(at, 0, FACET_BYTES);
    memcpy(at, numbers, sizeof numbers);
    return at + FACET_BYTES;
}

static char *print_facet(const vxsi_trimesh_writer *writer, const vxsi_record *record, char *at)
{
    float normal[3];
    find_normal(writer, record, normal);
    at = vxsi_end_line(vxsi_print_floats(writer, normal, 3, stpcpy(at, "facet normal ")));
    at = stpcpy(at, " outer loop\n");
    for (int i = 0; i < 3; i++) {
        at = stpcpy(at, "  vertex ");
        at = vxsi_end_line(vxsi_print_position(writer, corner_of(writer, record, i), at));
    }
    return stpcpy(at, " endloop\nendfacet\n");
}

/* Rounding is no loss while it is no more than a trimesh without an origin may have. */
static void warn_of_rounding(const vxsi_trimesh_writer *writer)
{
    double size = 0, worst = 0;
    for (int axis = 0; axis < 3; axis++) {
        size = VXSI_MAX(size, writer->bounds.max[axis] - writer->bounds.min[axis]);
        for (uint64_t i = 0; writer->desc.origin[axis] != 0 && i < writer->desc.vertex_count; i++) {
            double world = vxsi_world_coordinate(writer, writer->all_positions + 3 * i, axis);
            worst = VXSI_MAX(worst, fabs((float)world - world));
        }
    }
    if (worst > 0x1p-19 * size) {
        vxsi_warn(vxs_trimesh_device_mesh(writer->trimesh),
                  "%s: binary STL holds floats, which move vertices this far from 0 by up to %.3g; "
                  "encoding=text, .ply and .obj keep the precision",
                  writer->path, worst);
    }
}

static vxs_status write_stl(vxsi_trimesh_writer *writer)
{
    VXSI_FREED float *positions = NULL;
    VXSI_TRY(VXSI_NEW(positions, 3 * writer->desc.vertex_count));
    VXSI_TRY(vxs_trimesh_read(writer->trimesh, VXS_TRIMESH_POSITIONS, 0, writer->desc.vertex_count,
                              positions, VXS_MEMORY_HOST));
    writer->all_positions = positions;
    writer->record_count = writer->desc.triangle_count;
    if (writer->encoding == VXS_ENCODING_TEXT) {
        VXSI_TRY(vxsi_write_text(writer, "solid voxspan\n"));
        VXSI_TRY(vxsi_write_triangles(writer, print_facet));
        return vxsi_write_text(writer, "endsolid voxspan\n");
    }
    warn_of_rounding(writer);
    char header[HEADER_BYTES] = "Binary STL from Voxspan";
    memcpy(header + TITLE_BYTES, &(uint32_t){(uint32_t)writer->record_count}, sizeof(uint32_t));
    VXSI_TRY(vxsi_sink_write(writer->stream.sink, 0, header, sizeof header));
    return vxsi_write_triangles(writer, encode_facet);
}

const vxsi_format vxsi_stl_format = {
    .extension = ".stl",
    .holds = VXS_HOLDS_TRIANGLES,
    .encodings = {[VXS_ENCODING_TEXT] = true, [VXS_ENCODING_BINARY] = true},
    .parse_trimesh = parse_stl,
    .write_trimesh = write_stl};
