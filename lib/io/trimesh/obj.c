/* Wavefront OBJ. */
#include "io/trimesh/text.h"
#include "io/trimesh/writer.h"

/* Statements that end in a name, whose last character may be a backslash. */
#define NAMING " o g usemtl mtllib usemap maplib shadow_obj trace_obj "
#define WITHOUT_SURFACE                                                                            \
    " vp s l p mg lod bevel c_interp d_interp cstype deg bmat step curv curv2 parm trim hole "     \
    "scrv sp end con ctech stech "

enum { NORMAL_BYTES = 3 * sizeof(float) };

typedef struct obj_reader {
    vxsi_text *text;
    vxsi_soup *soup;
    bool continues;        /* the line ended in a backslash */
    bool backslash_stands; /* as a word of its own */
    /* A face may come before its vertices, so indices are checked at the end. */
    int64_t highest_index;
    uint64_t highest_index_line;
    vxsi_bytes normals;
    vxsi_bytes normal_numbers; /* for each vertex, from 1; 0 until a face gives it one */
    bool normals_are_per_corner;
    uint64_t skipped_line; /* of the first statement that may have meant something */
    vxsi_quoted skipped;
    bool has_free_form;
} obj_reader;

static vxs_status next_line(obj_reader *reader)
{
    VXSI_TRY(vxsi_text_next_line(reader->text));
    char *line = reader->text->rest;
    size_t length = line ? strlen(line) : 0;
    while (length && vxsi_is_blank(line[length - 1])) {
        length--;
    }
    reader->continues = length && line[length - 1] == '\\';
    if (reader->continues) {
        reader->backslash_stands = length == 1 || vxsi_is_blank(line[length - 2]);
        line[length - 1] = 0;
    }
    return VXS_OK;
}

/* The statement's next word, which is empty if there is none. */
static vxs_status next_word(obj_reader *reader, char **word)
{
    while (!*(*word = vxsi_text_word(reader->text)) && reader->continues) {
        VXSI_TRY(next_line(reader));
    }
    return VXS_OK;
}

static vxs_status read_vector(obj_reader *reader, double vector[3])
{
    for (int axis = 0; axis < 3; axis++) {
        char *word = NULL;
        VXSI_TRY(next_word(reader, &word));
        VXSI_TRY(vxsi_text_number(reader->text, word, &vector[axis]));
    }
    return VXS_OK;
}

static bool normals_are_equal(const obj_reader *reader, uint64_t a, uint64_t b)
{
    const uint8_t *normals = reader->normals.data;
    return a == b || (VXSI_MAX(a, b) <= reader->normals.size / NORMAL_BYTES &&
                      !memcmp(normals + (a - 1) * NORMAL_BYTES, normals + (b - 1) * NORMAL_BYTES,
                              NORMAL_BYTES));
}

/* Both count from 1. */
static void pair_normal(obj_reader *reader, int64_t vertex, int64_t normal)
{
    if (normal < 1 || normal > UINT32_MAX ||
        (uint64_t)vertex > vxsi_soup_vertex_count(reader->soup)) {
        reader->normals_are_per_corner = true;
        return;
    }
    uint32_t *number = (uint32_t *)(void *)reader->normal_numbers.data + (vertex - 1);
    reader->normals_are_per_corner =
        *number && !normals_are_equal(reader, *number, (uint64_t)normal);
    *number = (uint32_t)normal;
}

static vxs_status fail_index(int64_t index, uint64_t count, const char *when)
{
    return VXSI_FAIL(VXS_ERROR_FORMAT,
                     "the index %" PRId64 " is out of range: there are %" PRIu64
                     " vertices%s, numbered from 1",
                     index, count, when);
}

/* A corner is v, v/vt, v//vn or v/vt/vn. */
static vxs_status read_corner(obj_reader *reader, const char *word)
{
    int64_t indices[3] = {0};
    const char *at = vxsi_parse_integer(word, &indices[0]);
    for (int i = 1; i < 3 && at && *at == '/'; i++) {
        at++;
        at = *at && *at != '/' ? vxsi_parse_integer(at, &indices[i]) : at;
    }
    if (!at || *at) {
        return VXSI_FAIL(VXS_ERROR_FORMAT, "%s is not an index in range", vxsi_quote(word).text);
    }
    uint64_t count = vxsi_soup_vertex_count(reader->soup);
    int64_t vertex = indices[0] < 0 ? indices[0] + (int64_t)count + 1 : indices[0];
    if (vertex < 1) {
        return fail_index(indices[0], count, " so far");
    }
    if (vertex > reader->highest_index) {
        reader->highest_index = vertex;
        reader->highest_index_line = reader->text->line;
    }
    vxsi_soup_add_corner(reader->soup, (uint32_t)(vertex - 1));
    if (!reader->normals_are_per_corner) {
        int64_t normal_count = (int64_t)(reader->normals.size / NORMAL_BYTES);
        pair_normal(reader, vertex, indices[2] < 0 ? indices[2] + normal_count + 1 : indices[2]);
    }
    return VXS_OK;
}

static vxs_status read_face(obj_reader *reader)
{
    size_t corners = 0;
    for (;; corners++) {
        char *word = NULL;
        VXSI_TRY(next_word(reader, &word));
        if (!*word) {
            break;
        }
        VXSI_TRY(read_corner(reader, word));
    }
    if (corners < 3) {
        return VXSI_FAIL(VXS_ERROR_FORMAT, "a face needs three corners, and this has %zu", corners);
    }
    return vxsi_soup_end_face(reader->soup);
}

static vxs_status skip_statement(obj_reader *reader, const char *keyword)
{
    if (strcmp(keyword, "vt") == 0) {
        return VXS_OK;
    }
    if (vxsi_is_one_of(keyword, NAMING)) {
        reader->continues = reader->continues && reader->backslash_stands;
    } else if (*keyword && !vxsi_is_one_of(keyword, WITHOUT_SURFACE)) {
        if (keyword[strspn(keyword, "abcdefghijklmnopqrstuvwxyz_")]) {
            return VXSI_FAIL(VXS_ERROR_FORMAT, "%s is not an OBJ statement",
                             vxsi_quote(keyword).text);
        }
        reader->has_free_form |= strcmp(keyword, "surf") == 0;
        if (!reader->skipped_line) {
            reader->skipped_line = reader->text->line;
            reader->skipped = vxsi_quote(keyword);
        }
    }
    return VXS_OK;
}

static vxs_status read_statement(obj_reader *reader)
{
    char *keyword = NULL;
    VXSI_TRY(next_word(reader, &keyword));
    vxsi_lower_case(keyword);
    double vector[3];
    if (strcmp(keyword, "f") == 0 || strcmp(keyword, "fo") == 0) {
        return read_face(reader);
    }
    if (strcmp(keyword, "v") == 0) {
        VXSI_TRY(read_vector(reader, vector));
        VXSI_TRY(vxsi_soup_add_vertex(reader->soup, vector));
        VXSI_PUT(&reader->normal_numbers, uint32_t, 0);
        return reader->normal_numbers.status;
    }
    if (strcmp(keyword, "vn") == 0) {
        VXSI_TRY(read_vector(reader, vector));
        return vxsi_put_normal(&reader->normals, vector);
    }
    return skip_statement(reader, keyword);
}

/* A vertex of no face takes the normal in its own place, if there are as many of each. */
static vxs_status gather_normals(obj_reader *reader)
{
    vxsi_soup *soup = reader->soup;
    const uint32_t *numbers = (const void *)reader->normal_numbers.data;
    uint64_t count = vxsi_soup_vertex_count(soup), given = reader->normals.size / NORMAL_BYTES;
    if (reader->normals_are_per_corner || !given || (!soup->corners.size && given != count)) {
        return VXS_OK;
    }
    for (uint64_t i = 0; i < count; i++) {
        if (numbers[i] > given) {
            VXSI_SOUP_WARN(soup, "the normals are left out: a face names number %u of %" PRIu64,
                           numbers[i], given);
            return VXS_OK;
        }
    }
    for (uint64_t i = 0; i < count; i++) {
        static const uint8_t zero[NORMAL_BYTES];
        uint64_t number = numbers[i] || given != count ? numbers[i] : i + 1;
        vxsi_bytes_put(&soup->normals,
                       number ? reader->normals.data + (number - 1) * NORMAL_BYTES : zero,
                       NORMAL_BYTES);
    }
    return soup->normals.status;
}

static vxs_status check_whole(obj_reader *reader)
{
    uint64_t count = vxsi_soup_vertex_count(reader->soup);
    if ((uint64_t)reader->highest_index > count) {
        reader->text->line = reader->highest_index_line;
        return fail_index(reader->highest_index, count, "");
    }
    if (reader->has_free_form && !reader->soup->corners.size) {
        return VXSI_FAIL(VXS_ERROR_UNSUPPORTED,
                         "it holds free-form (NURBS) surfaces and no faces; export it as polygons");
    }
    if (reader->skipped_line && !count) {
        reader->text->line = reader->skipped_line;
        return VXSI_FAIL(VXS_ERROR_FORMAT, "%s is not an OBJ statement, and there are no vertices",
                         reader->skipped.text);
    }
    if (reader->skipped_line) {
        VXSI_SOUP_WARN(reader->soup,
                       "line %" PRIu64 ": %s and any other unsupported statements are skipped",
                       reader->skipped_line, reader->skipped.text);
    }
    return VXS_OK;
}

static void free_reader(obj_reader *reader)
{
    vxsi_bytes_free(&reader->normals);
    vxsi_bytes_free(&reader->normal_numbers);
}

static vxs_status read_statements(vxsi_text *text)
{
    __attribute__((cleanup(free_reader))) obj_reader reader = {.text = text, .soup = text->soup};
    while (text->rest) {
        VXSI_TRY(read_statement(&reader));
        while (reader.continues) {
            VXSI_TRY(next_line(&reader));
        }
        VXSI_TRY(next_line(&reader));
    }
    VXSI_TRY(check_whole(&reader));
    return gather_normals(&reader);
}

static vxs_status parse_obj(vxsi_soup *soup)
{
    return vxsi_parse_text(soup, '#', read_statements);
}

static char *print_vertex(const vxsi_trimesh_writer *writer, const vxsi_record *record, char *at)
{
    at = vxsi_end_line(vxsi_print_position(writer, record->position, stpcpy(at, "v ")));
    if (record->normal) {
        at = vxsi_end_line(vxsi_print_floats(writer, record->normal, 3, stpcpy(at, "vn ")));
    }
    return at;
}

static char *print_face(const vxsi_trimesh_writer *writer, const vxsi_record *record, char *at)
{
    at = stpcpy(at, "f ");
    for (int i = 0; i < 3; i++) {
        at = vxsi_print_integer(record->corners[i] + 1, at);
        if (writer->desc.has_normals) {
            at = vxsi_print_integer(record->corners[i] + 1, stpcpy(at - 1, "//"));
        }
    }
    return vxsi_end_line(at);
}

static vxs_status write_obj(vxsi_trimesh_writer *writer)
{
    VXSI_TRY(vxsi_write_text(writer, "# %" PRIu64 " vertices, %" PRIu64 " triangles\n",
                             writer->desc.vertex_count, writer->desc.triangle_count));
    VXSI_TRY(vxsi_write_vertices(writer, print_vertex));
    return vxsi_write_triangles(writer, print_face);
}

const vxsi_format vxsi_obj_format = {.extension = ".obj",
                                     .holds = VXS_HOLDS_TRIANGLES | VXS_HOLDS_POINTS,
                                     .encodings = {[VXS_ENCODING_TEXT] = true},
                                     .parse_trimesh = parse_obj,
                                     .write_trimesh = write_obj};
