/* Geomview's OFF, as text. */
#include "io/trimesh/text.h"
#include "io/trimesh/writer.h"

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
    if (!text->rest) {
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

static vxs_status read_face(vxsi_text *text, uint64_t vertex_count)
{
    uint64_t corners = 0;
    VXSI_TRY(vxsi_text_count(text, &corners));
    for (uint64_t i = 0; i < corners; i++) {
        double index = 0;
        VXSI_TRY(vxsi_text_whole_number(text, &index));
        VXSI_TRY(vxsi_check_index(index, vertex_count));
        vxsi_soup_add_corner(text->soup, (uint32_t)index);
    }
    return vxsi_soup_end_face(text->soup);
}

/* Colours and texture coordinates end a line, and are passed over with it. */
static vxs_status read_lines(vxsi_text *text)
{
    bool has_normals = false;
    VXSI_TRY(read_keyword(text, &has_normals));
    if (!text->rest) {
        return VXSI_FAIL(VXS_ERROR_FORMAT, "truncated: the file ends before its counts");
    }
    uint64_t vertex_count = 0, face_count = 0;
    VXSI_TRY(vxsi_text_count(text, &vertex_count));
    VXSI_TRY(vxsi_text_count(text, &face_count));
    for (uint64_t i = 0; i < vertex_count; i++) {
        double numbers[6];
        VXSI_TRY(vxsi_text_next_item(text, "vertex", i, vertex_count));
        VXSI_TRY(vxsi_text_numbers(text, has_normals ? 6 : 3, numbers));
        VXSI_TRY(vxsi_soup_add_vertex(text->soup, numbers));
        VXSI_TRY(has_normals ? vxsi_put_normal(&text->soup->normals, numbers + 3) : VXS_OK);
    }
    for (uint64_t i = 0; i < face_count; i++) {
        VXSI_TRY(vxsi_text_next_item(text, "face", i, face_count));
        VXSI_TRY(read_face(text, vertex_count));
    }
    return vxsi_text_expect_end(text);
}

static vxs_status parse_off(vxsi_soup *soup)
{
    return vxsi_parse_text(soup, '#', read_lines);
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
