/* Geomview's OFF, as text. */
#include "io/trimesh/part.h"
#include "io/trimesh/writer.h"

typedef struct off_header {
    bool has_normals;
    uint64_t vertex_count, face_count;
} off_header;

static bool take_prefix(vxsi_text *text, const char *prefix)
{
    bool found = strncmp(text->rest, prefix, strlen(prefix)) == 0;
    text->rest += found ? strlen(prefix) : 0;
    return found;
}

/* The keyword, [ST][C][N]OFF, is optional, and the counts may follow it without a space. */
static vxs_status read_keyword(vxsi_text *text, bool *has_normals)
{
    VXSI_TRY(vxsi_text_find_word(text));
    if (text->ended) {
        return VXS_OK;
    }
    vxsi_quoted line = vxsi_quote(text->rest);
    vxsi_lower_case(text->rest);
    take_prefix(text, "st");
    *has_normals = take_prefix(text, "nc");
    take_prefix(text, "c");
    *has_normals |= take_prefix(text, "n");
    if (take_prefix(text, "4off") || take_prefix(text, "4noff") || strstr(text->rest, "binary")) {
        return VXSI_FAIL(VXS_ERROR_UNSUPPORTED, "%s: only text OFF in three dimensions is read",
                         line.text);
    }
    if (!take_prefix(text, "off") && !vxsi_is_digit(*text->rest)) {
        return VXSI_FAIL(VXS_ERROR_FORMAT, "not an OFF file: it begins with %s", line.text);
    }
    return vxsi_text_find_word(text);
}

static vxs_status read_header(vxsi_soup *soup, vxsi_text *text)
{
    off_header *header = soup->layout;
    VXSI_TRY(read_keyword(text, &header->has_normals));
    if (text->ended) {
        return VXSI_FAIL(VXS_ERROR_FORMAT, "truncated: the file ends before its counts");
    }
    VXSI_TRY(vxsi_text_count(text, &header->vertex_count));
    return vxsi_text_count(text, &header->face_count);
}

static vxs_status read_vertex(vxsi_part *part, bool has_normals)
{
    if (!part->reads_vertices) {
        part->at.vertices++;
        part->at.normals += has_normals;
        return VXS_OK;
    }
    double numbers[6];
    VXSI_TRY(vxsi_text_reals(&part->text, has_normals ? 6 : 3, numbers));
    VXSI_TRY(vxsi_part_add_vertex(part, numbers, 0));
    return has_normals ? vxsi_part_add_normal(part, numbers + 3) : VXS_OK;
}

static vxs_status read_face(vxsi_part *part, uint64_t vertex_count)
{
    uint64_t corners = 0;
    VXSI_TRY(vxsi_text_count(&part->text, &corners));
    if (!part->reads_faces && corners <= vxsi_text_count_words(&part->text)) {
        vxsi_part_count_face(part, corners);
        return VXS_OK;
    }
    for (uint64_t i = 0; i < corners; i++) {
        double index = 0;
        VXSI_TRY(vxsi_text_whole_number(&part->text, &index));
        VXSI_TRY(vxsi_check_index(index, vertex_count));
        vxsi_part_add_corner(part, (uint32_t)index);
    }
    return vxsi_part_end_face(part);
}

/* Colours and texture coordinates end a line, and are passed over with it. */
static vxs_status read_line(vxsi_part *part)
{
    const off_header *header = part->soup->layout;
    VXSI_TRY(vxsi_text_next_line(&part->text));
    if (!vxsi_text_has_word(&part->text)) {
        return VXS_OK;
    }
    uint64_t row = part->at.row++;
    if (row < header->vertex_count) {
        return read_vertex(part, header->has_normals);
    }
    return row - header->vertex_count < header->face_count ? read_face(part, header->vertex_count)
                                                           : vxsi_fail_uncounted(&part->text);
}

static vxs_status check_end(vxsi_soup *soup, const vxsi_mark *end)
{
    const off_header *header = soup->layout;
    if (end->row < header->vertex_count) {
        return vxsi_fail_truncated(end, "vertex", end->row, header->vertex_count);
    }
    uint64_t faces = end->row - header->vertex_count;
    return faces < header->face_count ? vxsi_fail_truncated(end, "face", faces, header->face_count)
                                      : VXS_OK;
}

static vxs_status parse_off(vxsi_soup *soup)
{
    static const vxsi_grammar grammar = {read_line, check_end, .counts_rows = true};
    off_header header = {0};
    soup->layout = &header;
    soup->comment = '#';
    VXSI_TRY(vxsi_soup_read_header(soup, read_header));
    VXSI_TRY(vxsi_soup_survey(soup, &grammar));
    return vxsi_soup_read(soup);
}

static vxs_status write_off(vxsi_trimesh_writer *writer)
{
    VXSI_TRY(vxsi_write_text(writer, "%sOFF\n%" PRIu64 " %" PRIu64 " 0\n",
                             writer->desc.has_normals ? "N" : "", writer->desc.vertex_count,
                             writer->desc.triangle_count));
    VXSI_TRY(vxsi_write_vertices(writer, vxsi_print_vertex_line));
    return vxsi_write_triangles(writer, vxsi_print_triangle_line);
}

const vxsi_format vxsi_off_format = {.extension = ".off",
                                     .magic = "OFF\n",
                                     .magic_size = 4,
                                     .holds = VXS_HOLDS_TRIANGLES | VXS_HOLDS_POINTS,
                                     .encodings = {[VXS_ENCODING_TEXT] = true},
                                     .parse_trimesh = parse_off,
                                     .write_trimesh = write_off};
