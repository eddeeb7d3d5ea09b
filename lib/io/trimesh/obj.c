/* Wavefront OBJ. */
#include "geometry/color.h"
#include "io/trimesh/columns.h"
#include "io/trimesh/part.h"
#include "io/trimesh/writer.h"

/* Statements that end in a name, whose last character may be a backslash. */
#define NAMING " o g usemtl mtllib usemap maplib shadow_obj trace_obj "
#define WITHOUT_SURFACE                                                                            \
    " vp s p mg lod bevel c_interp d_interp cstype deg bmat step curv curv2 parm trim hole "       \
    "scrv sp end con ctech stech "

enum { NORMAL_BYTES = 3 * sizeof(float), VERTICES_PER_TASK = 1 << 13 };

/* What all pieces add to, with atomics. */
typedef struct obj_findings {
    uint32_t *normal_numbers; /* for each vertex, from 1; 0 until a face gives it one */
    bool normals_are_per_corner;
    bool has_free_form;
    bool has_colors; /* the survey finds that out */
} obj_findings;

typedef struct obj_reader {
    vxsi_part *part;
    vxsi_text *text;
    obj_findings *findings;
    bool continues;        /* the line ended in a backslash */
    bool backslash_stands; /* as a word of its own */
} obj_reader;

static inline vxs_status next_line(obj_reader *reader)
{
    VXSI_TRY(vxsi_text_next_line(reader->text));
    char *line = reader->text->rest, *end = reader->text->end;
    while (end > line && vxsi_is_blank(end[-1])) {
        end--;
    }
    reader->continues = end > line && end[-1] == '\\';
    if (reader->continues) {
        reader->backslash_stands = end - 1 == line || vxsi_is_blank(end[-2]);
        end[-1] = ' ';
    }
    return VXS_OK;
}

/* Goes to the statement's next word, if it has one. */
static inline vxs_status find_word(obj_reader *reader)
{
    while (!vxsi_text_has_word(reader->text) && reader->continues) {
        VXSI_TRY(next_line(reader));
    }
    return VXS_OK;
}

/* A colour follows the position, and may have an alpha. Four numbers are a position and a weight.
 */
static inline void look_for_color(const obj_reader *reader)
{
    bool *found = &reader->findings->has_colors;
    if (!__atomic_load_n(found, __ATOMIC_RELAXED) && vxsi_text_count_words(reader->text) >= 6) {
        __atomic_store_n(found, true, __ATOMIC_RELAXED);
    }
}

/* Of the latest vertex. */
static void read_color(const obj_reader *reader)
{
    const vxsi_part *part = reader->part;
    float *color = (float *)(void *)part->soup->columns->values + 3 * (part->at.vertices - 1);
    double levels[3];
    bool has_color = vxsi_text_count_words(reader->text) >= 3 &&
                     vxsi_text_reals(reader->text, 3, levels) == VXS_OK;
    for (int c = 0; c < 3; c++) {
        color[c] = has_color ? (float)levels[c] : NAN;
    }
}

static vxs_status read_vector(obj_reader *reader, bool is_normal)
{
    vxsi_part *part = reader->part;
    if (!part->reads_vertices) {
        ++*(is_normal ? &part->at.normals : &part->at.vertices);
        if (!is_normal && !part->soup->is_surveyed) {
            look_for_color(reader);
        }
        return VXS_OK;
    }
    double vector[3];
    for (int axis = 0; axis < 3; axis++) {
        VXSI_TRY(find_word(reader));
        VXSI_TRY(vxsi_text_real(reader->text, &vector[axis]));
    }
    VXSI_TRY(is_normal ? vxsi_part_add_normal(part, vector)
                       : vxsi_part_add_vertex(part, vector, 0));
    if (part->soup->columns && part->stores && !is_normal) {
        read_color(reader);
    }
    return VXS_OK;
}

static bool normals_are_equal(const vxsi_soup *soup, uint64_t a, uint64_t b)
{
    const uint8_t *normals = (const void *)soup->normals;
    return a == b || (VXSI_MAX(a, b) <= soup->total.normals &&
                      !memcmp(normals + (a - 1) * NORMAL_BYTES, normals + (b - 1) * NORMAL_BYTES,
                              NORMAL_BYTES));
}

/* Both count from 1. Whichever face comes first, the others agree with it only if all agree. */
static void pair_normal(const obj_reader *reader, int64_t vertex, int64_t normal)
{
    obj_findings *findings = reader->findings;
    if (__atomic_load_n(&findings->normals_are_per_corner, __ATOMIC_RELAXED)) {
        return;
    }
    uint32_t *number = &findings->normal_numbers[vertex - 1];
    uint32_t held = __atomic_load_n(number, __ATOMIC_RELAXED);
    bool agrees = normal >= 1 && normal <= UINT32_MAX &&
                  ((!held && __atomic_compare_exchange_n(number, &held, (uint32_t)normal, false,
                                                         __ATOMIC_RELAXED, __ATOMIC_RELAXED)) ||
                   normals_are_equal(reader->part->soup, held, (uint64_t)normal));
    if (!agrees) {
        __atomic_store_n(&findings->normals_are_per_corner, true, __ATOMIC_RELAXED);
    }
}

static vxs_status fail_index(int64_t index, uint64_t count, const char *when)
{
    return VXSI_FAIL(VXS_ERROR_FORMAT,
                     "the index %" PRId64 " is out of range: there are %" PRIu64
                     " vertices%s, numbered from 1",
                     index, count, when);
}

/* A corner is v, v/vt, v//vn or v/vt/vn. It may come before its vertex, whose number from 1 is left
 * in the first index. */
static inline vxs_status read_indices(const obj_reader *reader, int64_t indices[3])
{
    const vxsi_part *part = reader->part;
    vxsi_text *text = reader->text;
    const char *at = vxsi_parse_integer(text->rest, &indices[0]);
    for (int i = 1; i < 3 && at && *at == '/'; i++) {
        at++;
        at = !vxsi_ends_word(*at) && *at != '/' ? vxsi_parse_integer(at, &indices[i]) : at;
    }
    if (!at || !vxsi_ends_word(*at)) {
        return VXSI_FAIL(VXS_ERROR_FORMAT, "%s is not an index in range",
                         vxsi_quote(vxsi_text_word(text)).text);
    }
    text->rest += at - text->rest;
    int64_t vertex = indices[0] < 0 ? indices[0] + (int64_t)part->at.vertices + 1 : indices[0];
    if (vertex < 1) {
        return fail_index(indices[0], part->at.vertices, " so far");
    }
    if ((uint64_t)vertex > part->soup->total.vertices && part->soup->is_surveyed) {
        return fail_index(vertex, part->soup->total.vertices, "");
    }
    indices[0] = vertex;
    return VXS_OK;
}

static vxs_status read_corner(const obj_reader *reader)
{
    vxsi_part *part = reader->part;
    int64_t indices[3] = {0};
    VXSI_TRY(read_indices(reader, indices));
    vxsi_part_add_corner(part, (uint32_t)(indices[0] - 1));
    if (reader->findings->normal_numbers && part->stores) {
        pair_normal(reader, indices[0],
                    indices[2] < 0 ? indices[2] + (int64_t)part->at.normals + 1 : indices[2]);
    }
    return VXS_OK;
}

static vxs_status read_face(obj_reader *reader)
{
    vxsi_part *part = reader->part;
    uint64_t corners = 0;
    for (;;) {
        VXSI_TRY(find_word(reader));
        if (!*reader->text->rest) {
            break;
        }
        if (part->reads_faces) {
            VXSI_TRY(read_corner(reader));
            corners++;
        } else {
            corners += vxsi_text_count_words(reader->text);
            reader->text->rest = reader->text->end;
        }
    }
    if (corners < 3) {
        return VXSI_FAIL(VXS_ERROR_FORMAT, "a face needs three corners, and this has %" PRIu64,
                         corners);
    }
    if (!part->reads_faces) {
        vxsi_part_count_face(part, corners);
        return VXS_OK;
    }
    return vxsi_part_end_face(part);
}

static vxs_status read_polyline(obj_reader *reader)
{
    for (int64_t previous = 0;;) {
        VXSI_TRY(find_word(reader));
        if (!*reader->text->rest) {
            return VXS_OK;
        }
        int64_t indices[3] = {1};
        if (reader->part->reads_faces) {
            VXSI_TRY(read_indices(reader, indices));
        } else {
            vxsi_text_word(reader->text);
        }
        VXSI_TRY(previous ? vxsi_part_add_edge(reader->part, (uint32_t)(previous - 1),
                                               (uint32_t)(indices[0] - 1))
                          : VXS_OK);
        previous = indices[0];
    }
}

static vxs_status skip_statement(obj_reader *reader, const char *keyword)
{
    if (vxsi_is_one_of(keyword, NAMING)) {
        reader->continues = reader->continues && reader->backslash_stands;
    } else if (*keyword && !vxsi_is_one_of(keyword, WITHOUT_SURFACE)) {
        if (keyword[strspn(keyword, "abcdefghijklmnopqrstuvwxyz_")]) {
            return VXSI_FAIL(VXS_ERROR_FORMAT, "%s is not an OBJ statement",
                             vxsi_quote(keyword).text);
        }
        if (strcmp(keyword, "surf") == 0 && reader->part->stores) {
            __atomic_store_n(&reader->findings->has_free_form, true, __ATOMIC_RELAXED);
        }
        if (!reader->part->skipped.line) {
            reader->part->skipped = (vxsi_sighting){reader->text->line, vxsi_quote(keyword)};
        }
    }
    return VXS_OK;
}

static vxs_status read_words(obj_reader *reader)
{
    vxsi_text *text = reader->text;
    VXSI_TRY(find_word(reader));
    if (vxsi_text_take_keyword(text, "f") || vxsi_text_take_keyword(text, "fo")) {
        return read_face(reader);
    }
    if (vxsi_text_take_keyword(text, "v")) {
        return read_vector(reader, false);
    }
    if (vxsi_text_take_keyword(text, "vn")) {
        return read_vector(reader, true);
    }
    if (vxsi_text_take_keyword(text, "l")) {
        return read_polyline(reader);
    }
    return vxsi_text_take_keyword(text, "vt") ? VXS_OK
                                              : skip_statement(reader, vxsi_text_keyword(text));
}

static vxs_status read_statement(vxsi_part *part)
{
    obj_reader reader = {.part = part, .text = &part->text, .findings = part->soup->layout};
    VXSI_TRY(next_line(&reader));
    VXSI_TRY(read_words(&reader));
    while (reader.continues) {
        VXSI_TRY(next_line(&reader));
    }
    return VXS_OK;
}

typedef struct gathering {
    const vxsi_soup *soup;
    const uint32_t *numbers;
    float *normals;
} gathering;

/* A vertex of no face takes the normal in its own place, if there are as many of each. The message
 * of a failure is for a warning. */
static vxs_status gather_normals(void *context, uint64_t task)
{
    const gathering *work = context;
    uint64_t count = work->soup->total.vertices, given = work->soup->total.normals;
    for (uint64_t i = task * VERTICES_PER_TASK; i < VXSI_MIN((task + 1) * VERTICES_PER_TASK, count);
         i++) {
        uint64_t number = work->numbers[i] || given != count ? work->numbers[i] : i + 1;
        if (number > given) {
            return VXSI_FAIL(VXS_ERROR_RANGE, "a face names number %" PRIu64 " of %" PRIu64, number,
                             given);
        }
        if (number) {
            memcpy(work->normals + 3 * i, work->soup->normals + 3 * (number - 1), NORMAL_BYTES);
        }
    }
    return VXS_OK;
}

/* Replaces the normals that the file lists by one for each vertex, or by none. */
static vxs_status settle_normals(vxsi_soup *soup, const obj_findings *findings)
{
    uint64_t count = soup->total.vertices;
    if (!soup->total.triangles && soup->total.normals == count) {
        return VXS_OK;
    }
    VXSI_FREED float *normals = NULL;
    vxs_status status = VXS_ERROR_RANGE;
    if (findings->normal_numbers && !findings->normals_are_per_corner) {
        VXSI_TRY(VXSI_SOUP_NEW(soup, normals, 3 * count));
        status =
            vxsi_soup_run(soup, soup->reported, vxsi_divide_up(count, VERTICES_PER_TASK),
                          gather_normals, &(gathering){soup, findings->normal_numbers, normals});
        if (status == VXS_ERROR_RANGE) {
            VXSI_SOUP_WARN(soup, "the normals are left out: %s", vxs_last_error());
        }
    }
    free(soup->normals);
    soup->normals = NULL;
    if (status == VXS_OK) {
        VXSI_MOVE(soup->normals, normals);
    }
    return status == VXS_ERROR_RANGE ? VXS_OK : status;
}

static vxs_status check_skipped(const vxsi_soup *soup, const obj_findings *findings)
{
    const vxsi_sighting *skipped = &soup->skipped;
    if (findings->has_free_form && !soup->total.triangles) {
        return VXSI_FAIL(VXS_ERROR_UNSUPPORTED,
                         "it holds free-form (NURBS) surfaces and no faces; export it as polygons");
    }
    if (skipped->line && !soup->total.vertices) {
        vxsi_set_error("%s is not an OBJ statement, and there are no vertices", skipped->word.text);
        return vxsi_at_line(VXS_ERROR_FORMAT, skipped->line);
    }
    if (skipped->line) {
        VXSI_SOUP_WARN(soup,
                       "line %" PRIu64 ": %s and any other unsupported statements are skipped",
                       skipped->line, skipped->word.text);
    }
    return VXS_OK;
}

static void free_findings(obj_findings *findings)
{
    free(findings->normal_numbers);
}

static vxs_status add_colors(vxsi_soup *soup)
{
    VXSI_TRY(vxsi_soup_add_column(
        soup, &(vxs_attribute){.name = VXSI_COLOR_NAME, .channels = 3, .role = VXS_ROLE_COLOR}));
    soup->columns->holds_levels = true;
    return VXS_OK;
}

static vxs_status parse_obj(vxsi_soup *soup)
{
    static const vxsi_grammar grammar = {.read = read_statement};
    __attribute__((cleanup(free_findings))) obj_findings findings = {0};
    soup->layout = &findings;
    soup->comment = '#';
    VXSI_TRY(vxsi_soup_read_header(soup, NULL));
    VXSI_TRY(vxsi_soup_survey(soup, &grammar));
    if (soup->total.normals && soup->total.triangles) {
        VXSI_TRY(VXSI_SOUP_NEW(soup, findings.normal_numbers, soup->total.vertices));
    }
    VXSI_TRY(findings.has_colors ? add_colors(soup) : VXS_OK);
    VXSI_TRY(vxsi_soup_read(soup));
    VXSI_TRY(check_skipped(soup, &findings));
    return settle_normals(soup, &findings);
}

static bool holds_attribute(const vxsi_trimesh_writer *writer, const vxsi_attribute *attribute)
{
    return attribute == vxsi_main_color(writer->trimesh);
}

static char *print_color(const vxsi_trimesh_writer *writer, const vxsi_record *record, char *at)
{
    const vxs_attribute *desc = &writer->attributes[0]->desc;
    size_t size = record->values->vertex_bytes / desc->channels;
    float levels[3];
    for (uint32_t c = 0; c < 3; c++) {
        levels[c] =
            (float)vxsi_color_level(vxsi_record_values(record, 0) + c * size, desc->type, c);
    }
    return vxsi_print_floats(writer, levels, 3, at);
}

static char *print_vertex(const vxsi_trimesh_writer *writer, const vxsi_record *record, char *at)
{
    at = vxsi_print_position(writer, record->position, stpcpy(at, "v "));
    at = vxsi_end_line(writer->attribute_count ? print_color(writer, record, at) : at);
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

static char *print_line(const vxsi_trimesh_writer *writer, const vxsi_record *record, char *at)
{
    (void)writer;
    at = vxsi_print_integer(record->line->vertices[0] + 1, stpcpy(at, "l "));
    return vxsi_end_line(vxsi_print_integer(record->line->vertices[1] + 1, at));
}

static vxs_status write_obj(vxsi_trimesh_writer *writer)
{
    VXSI_TRY(vxsi_write_text(writer, "# %" PRIu64 " vertices, %" PRIu64 " triangles\n",
                             writer->desc.vertex_count, writer->desc.triangle_count));
    if (writer->attribute_count && writer->attributes[0]->desc.channels > 3) {
        vxsi_warn(vxs_trimesh_device_mesh(writer->trimesh),
                  "%s: .obj cannot hold the alpha of %s; .ply and .glb keep it", writer->path,
                  vxsi_quote(writer->attributes[0]->desc.name).text);
    }
    VXSI_TRY(vxsi_write_vertices_with_attributes(writer, print_vertex));
    VXSI_TRY(vxsi_write_triangles(writer, print_face));
    return vxsi_write_lines(writer, print_line);
}

const vxsi_format vxsi_obj_format = {.extension = ".obj",
                                     .holds =
                                         VXS_HOLDS_TRIANGLES | VXS_HOLDS_POINTS | VXS_HOLDS_LINES,
                                     .writes_lines = true,
                                     .encodings = {[VXS_ENCODING_TEXT] = true},
                                     .parse_trimesh = parse_obj,
                                     .write_trimesh = write_obj,
                                     .holds_attribute = holds_attribute};
