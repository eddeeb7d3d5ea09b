/* STL, binary and text. It has no indices, so reading welds equal positions. */
#include "base/vector.h"
#include "io/trimesh/part.h"
#include "io/trimesh/writer.h"

#include <strings.h>

enum { TITLE_BYTES = 80, HEADER_BYTES = 84, FACET_BYTES = 50 };

static vxs_status read_binary_facet(vxsi_part *part)
{
    const uint8_t *facet = NULL;
    VXSI_TRY(vxsi_text_take(&part->text, FACET_BYTES, &facet));
    float at[9];
    memcpy(at, facet + 3 * sizeof *at, sizeof at);
    double positions[9];
    for (int i = 0; i < 9; i++) {
        positions[i] = at[i];
    }
    return vxsi_part_add_loose_triangle(part, positions);
}

static vxs_status read_binary_facets(vxsi_part *part)
{
    uint64_t count = (part->end.offset - vxsi_text_offset(&part->text)) / FACET_BYTES;
    if (!part->reads_faces) {
        part->at.row += count;
        VXSI_TRY(vxsi_part_add_triangles(part, NULL, count));
        return vxsi_text_skip(&part->text, count * FACET_BYTES);
    }
    for (uint64_t i = 0; i < count; i++) {
        vxs_status status = read_binary_facet(part);
        if (status != VXS_OK) {
            return VXSI_FAIL(status, "triangle %" PRIu64 ": %s", part->at.row + i,
                             vxs_last_error());
        }
    }
    return VXS_OK;
}

static void find_facet(const vxsi_soup *soup, vxsi_mark *mark)
{
    (void)soup;
    mark->row = vxsi_divide_up(mark->offset - HEADER_BYTES, FACET_BYTES);
    mark->offset = HEADER_BYTES + mark->row * FACET_BYTES;
}

static vxs_status read_binary(vxsi_soup *soup, uint64_t count)
{
    static const vxsi_grammar grammar = {read_binary_facets, .guess = find_facet};
    const vxsi_source *source = &soup->source;
    vxsi_cursor whole = vxsi_cursor_at(source, 0, source->size, 0);
    VXSI_TRY(vxsi_cursor_expect(&whole, HEADER_BYTES));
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
    soup->is_narrow = true;
    soup->start.offset = HEADER_BYTES;
    soup->end_offset = HEADER_BYTES + count * FACET_BYTES;
    VXSI_TRY(vxsi_soup_survey(soup, &grammar));
    return vxsi_soup_read(soup);
}

static vxs_status fail_unended(void)
{
    return VXSI_FAIL(VXS_ERROR_FORMAT, "truncated: the file ends before \"endsolid\"");
}

static vxs_status fail_unexpected(vxsi_text *text, const char *allowed)
{
    return text->ended ? fail_unended()
                       : VXSI_FAIL(VXS_ERROR_FORMAT, "%s is not what STL has here: %s",
                                   vxsi_quote(vxsi_text_keyword(text)).text, allowed);
}

static inline vxs_status expect(vxsi_text *text, const char *keyword)
{
    VXSI_TRY(vxsi_text_find_word(text));
    return vxsi_text_take_keyword(text, keyword) ? VXS_OK : fail_unexpected(text, keyword);
}

/* Takes "endloop" and the like, which some programs write as "end loop". */
static bool take_end(vxsi_text *text, const char *keyword)
{
    if (vxsi_text_take_keyword(text, keyword)) {
        return true;
    }
    char *start = text->rest;
    bool found = vxsi_text_take_keyword(text, "end") &&
                 vxsi_text_take_keyword(text, keyword + strlen("end"));
    text->rest = found ? text->rest : start;
    return found;
}

/* The normal is passed over unread: it is often missing, wrong or NaN. */
static vxs_status find_outer_loop(vxsi_text *text)
{
    bool may_be_here = strpbrk(text->rest, "uU");
    while (may_be_here && vxsi_text_has_word(text) && !vxsi_text_take_keyword(text, "outer")) {
        vxsi_text_word(text);
        may_be_here = vxsi_text_has_word(text);
    }
    if (!may_be_here) {
        text->rest = text->end;
        VXSI_TRY(expect(text, "outer"));
    }
    return expect(text, "loop");
}

static vxs_status read_corner(vxsi_part *part)
{
    vxsi_text *text = &part->text;
    if (!part->reads_faces && vxsi_text_count_words(text) == 3) {
        text->rest = text->end;
        return VXS_OK;
    }
    double position[3];
    VXSI_TRY(vxsi_text_reals(text, 3, position));
    return part->reads_faces ? vxsi_part_add_loose_corner(part, position) : VXS_OK;
}

static vxs_status read_facet(vxsi_part *part)
{
    vxsi_text *text = &part->text;
    VXSI_TRY(find_outer_loop(text));
    uint64_t corners = 0;
    for (;; corners++) {
        VXSI_TRY(vxsi_text_find_word(text));
        if (!vxsi_text_take_keyword(text, "vertex")) {
            break;
        }
        VXSI_TRY(read_corner(part));
    }
    if (corners < 3 || !take_end(text, "endloop")) {
        return fail_unexpected(text, corners < 3 ? "vertex" : "vertex endloop");
    }
    VXSI_TRY(vxsi_text_find_word(text));
    VXSI_TRY(take_end(text, "endfacet") ? VXS_OK : fail_unexpected(text, "endfacet"));
    if (!part->reads_faces) {
        vxsi_part_count_face(part, corners);
        return VXS_OK;
    }
    return vxsi_part_end_face(part);
}

static vxs_status begin_solid(vxsi_soup *soup, vxsi_text *text)
{
    (void)soup;
    return expect(text, "solid");
}

/* A record ends with a line. The one row that a file counts is the end of its last solid. */
static vxs_status read_text_record(vxsi_part *part)
{
    vxsi_text *text = &part->text;
    VXSI_TRY(vxsi_text_next_line(text));
    while (vxsi_text_take_keyword(text, "facet")) {
        VXSI_TRY(read_facet(part));
    }
    if (take_end(text, "endsolid")) {
        text->rest = text->end;
        VXSI_TRY(vxsi_text_find_word(text));
        part->at.row += text->ended;
        return text->ended ? VXS_OK : begin_solid(part->soup, text);
    }
    bool is_skipped = !vxsi_text_has_word(text) || vxsi_text_take_keyword(text, "color");
    return is_skipped ? VXS_OK : fail_unexpected(text, "facet color endsolid");
}

/* A long line most likely holds whole facets. */
static bool ends_facet(vxsi_text *text)
{
    return take_end(text, "endfacet") || vxsi_text_count_words(text) > 16;
}

static vxs_status check_text_end(vxsi_soup *soup, const vxsi_mark *end)
{
    (void)soup;
    return end->row ? VXS_OK : vxsi_at_line(fail_unended(), end->line);
}

/* A binary file may begin with "solid" too, but its count or first facets hold a zero byte. Text
 * has those only where they pad its name. */
static bool looks_binary(const char *head, size_t size)
{
    enum { TELLING_BYTES = HEADER_BYTES + 2 * FACET_BYTES };
    if (memcmp(head, "\xFF\xFE", 2) == 0 || memcmp(head, "\xFE\xFF", 2) == 0) {
        return false;
    }
    const char *second_line = memchr(head, '\n', size);
    const char *word = second_line ? second_line + strspn(second_line, "\n\r\t ") : head;
    if (strncasecmp(word, "facet", strlen("facet")) != 0) {
        return memchr(head, 0, VXSI_MIN(size, (size_t)TELLING_BYTES));
    }
    size_t left = size - (size_t)(word - head);
    return strlen(word) < VXSI_MIN(left, (size_t)HEADER_BYTES);
}

static vxs_status parse_stl(vxsi_soup *soup)
{
    static const vxsi_grammar grammar = {read_text_record, check_text_end,
                                         .ends_record = ends_facet};
    char head[512] = "";
    size_t size = VXSI_MIN(sizeof head - 1, soup->source.size);
    VXSI_TRY(vxsi_source_read(&soup->source, 0, head, size));
    uint32_t count = 0;
    memcpy(&count, head + TITLE_BYTES, sizeof count);
    soup->is_loose = true;
    if (HEADER_BYTES + (uint64_t)count * FACET_BYTES == soup->source.size ||
        looks_binary(head, size)) {
        return read_binary(soup, count);
    }
    VXSI_TRY(vxsi_soup_read_header(soup, begin_solid));
    VXSI_TRY(vxsi_soup_survey(soup, &grammar));
    return vxsi_soup_read(soup);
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
    double length = vxsi_length(area);
    for (int axis = 0; axis < 3; axis++) {
        double part = vxsi_component(area, axis);
        normal[axis] = part != 0 ? (float)(part / length) : 0;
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
                  "%s: binary STL holds floats, which move vertices this far from 0 by up to %.3g, "
                  "and can make triangles cross; "
                  "encoding=text, .ply and .obj keep the precision",
                  writer->path, worst);
    }
}

/* They are copied unless the host has them in one run already. */
static vxs_status find_all_positions(vxsi_trimesh_writer *writer, vxsi_claim *claim, float **copy)
{
    uint64_t count = writer->desc.vertex_count;
    if (vxsi_on_cpu(claim->devices) && claim->devices->count == 1) {
        writer->all_positions =
            vxsi_array_data(writer->trimesh->buffers[VXS_TRIMESH_POSITIONS], VXSI_LEADER);
        return VXS_OK;
    }
    VXSI_TRY(vxsi_claim_resize(claim, 3 * count * sizeof **copy));
    VXSI_TRY(VXSI_NEW(*copy, 3 * count));
    writer->all_positions = *copy;
    return vxs_trimesh_read(writer->trimesh, VXS_TRIMESH_POSITIONS, 0, count, *copy,
                            VXS_MEMORY_HOST);
}

static vxs_status write_stl(vxsi_trimesh_writer *writer)
{
    VXSI_CLAIM claim = {vxs_trimesh_device_mesh(writer->trimesh), 0};
    VXSI_FREED float *copy = NULL;
    VXSI_TRY(find_all_positions(writer, &claim, &copy));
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
