/* XYZ: a table of points, as scanners, scripts and spreadsheets write it. */
#include "io/trimesh/text.h"
#include "io/trimesh/writer.h"

#define NUMBER_STARTS "0123456789+-."

enum { POSITION = 0, NORMAL = 3, RADIUS = 6, ROLES = 7 };

static const char *const ROLE_NAMES[ROLES] = {" x easting ",   " y northing ",  " z elevation ",
                                              " nx normal_x ", " ny normal_y ", " nz normal_z ",
                                              " radius "};

typedef struct header {
    uint64_t line; /* 0: there is none */
    bool is_comment;
    size_t field_count;
    size_t columns[ROLES]; /* from 1; 0 for a role that it does not name */
} header;

typedef struct xyz_reader {
    vxsi_text *text;
    vxsi_bytes fields; /* of the present line, as pointers into it */
    char separator;    /* or 0 for blanks */
    header header;
    uint64_t last_title_line; /* that is neither numbers nor a comment */
    uint64_t count_line, stated_count;
    uint64_t first_row_line;
    size_t row_fields, row_numbers; /* of the first row */
} xyz_reader;

static size_t field_count(const xyz_reader *reader)
{
    return reader->fields.size / sizeof(char *);
}

static char *field(const xyz_reader *reader, size_t i)
{
    return ((char **)(void *)reader->fields.data)[i];
}

static bool has(const header *names, int first, int count)
{
    return names->columns[first] && names->columns[first + count / 2] &&
           names->columns[first + count - 1];
}

/* Commas separate, unless they all lie inside words that blanks separate: 1,5 2,5 3,5. */
static char find_separator(const char *line)
{
    if (strchr(line, ';')) {
        return ';';
    }
    size_t numbers = 0;
    bool loose_comma = false;
    for (const char *at = line; *at; at++) {
        bool starts_word = !vxsi_is_blank(*at) && (at == line || vxsi_is_blank(at[-1]));
        numbers += starts_word && strchr(NUMBER_STARTS, *at);
        loose_comma |=
            *at == ',' && (at == line || !vxsi_is_digit(at[-1]) || !vxsi_is_digit(at[1]));
    }
    if (strchr(line, ',') && (loose_comma || numbers < 2)) {
        return ',';
    }
    return 0;
}

static bool ends_field(char character, char separator)
{
    return !character || (separator ? character == separator : vxsi_is_blank(character));
}

/* Cuts the line up in place, without the fields' quotes and outer blanks. */
static vxs_status split(xyz_reader *reader, char *line)
{
    reader->fields.size = 0;
    for (char *at = vxsi_skip_blanks(line); *at; at = vxsi_skip_blanks(at)) {
        char *start = at, *end = *at == '"' ? strchr(at + 1, '"') : NULL;
        if (end) {
            start++;
            at = end;
        }
        while (!ends_field(*at, reader->separator)) {
            at++;
        }
        for (end = end ? end : at; end > start && vxsi_is_blank(end[-1]);) {
            end--;
        }
        at += *at != 0;
        *end = 0;
        vxsi_bytes_put(&reader->fields, &start, sizeof start);
    }
    while (field_count(reader) && !*field(reader, field_count(reader) - 1)) {
        reader->fields.size -= sizeof(char *);
    }
    return reader->fields.status;
}

/* A header that names x, y and z outranks later lines that do not. Units are passed over. */
static void read_header(xyz_reader *reader, bool is_comment)
{
    header found = {.line = reader->text->line, .is_comment = is_comment};
    for (size_t i = 0; i < field_count(reader); i++) {
        char *name = vxsi_lower_case(field(reader, i));
        if (!reader->separator && (*name == '(' || *name == '[')) {
            continue;
        }
        if (is_comment && *name && name[strlen(name) - 1] == ':') {
            found = (header){.line = found.line, .is_comment = true};
            continue;
        }
        name[strcspn(name, " ([")] = 0;
        found.field_count++;
        for (int role = 0; role < ROLES; role++) {
            if (!found.columns[role] && vxsi_is_one_of(name, ROLE_NAMES[role])) {
                found.columns[role] = found.field_count;
            }
        }
    }
    if (has(&found, POSITION, 3) || (!is_comment && !has(&reader->header, POSITION, 3))) {
        reader->header = found;
    }
}

/* The columns up to the last that looks like a number, which leaves out a closing remark. */
static size_t count_numeric_columns(const xyz_reader *reader)
{
    size_t count = field_count(reader);
    while (count && strspn(field(reader, count - 1), NUMBER_STARTS) == 0) {
        count--;
    }
    return count;
}

static vxs_status choose_columns(xyz_reader *reader)
{
    header *names = &reader->header;
    size_t count = field_count(reader);
    bool named = has(names, POSITION, 3);
    bool leads = named && names->columns[0] + names->columns[1] + names->columns[2] == 1 + 2 + 3;
    if (named && reader->separator == ',' && count > names->field_count && !names->is_comment) {
        return VXSI_FAIL(VXS_ERROR_FORMAT,
                         "%zu values under %zu names are ambiguous; if the numbers have decimal "
                         "commas, write them with decimal points",
                         count, names->field_count);
    }
    if (named && (count == names->field_count || !names->is_comment)) {
        return VXS_OK;
    }
    if (!named && count > 3 && count == names->field_count && reader->separator) {
        reader->text->line = names->line;
        return VXSI_FAIL(VXS_ERROR_FORMAT,
                         "the header does not say which of %zu columns are x, y and z", count);
    }
    /* A comment that does not fit the rows is prose. A first column of words holds labels. */
    if (!leads) {
        size_t labels = count > 3 && !vxsi_text_is_number(reader->text, field(reader, 0)) &&
                        strspn(field(reader, 0), NUMBER_STARTS) == 0 && *field(reader, 0);
        *names = (header){.columns = {labels + 1, labels + 2, labels + 3}};
    }
    memset(names->columns + NORMAL, 0, (ROLES - NORMAL) * sizeof *names->columns);
    return VXS_OK;
}

static vxs_status read_row(xyz_reader *reader)
{
    vxsi_soup *soup = reader->text->soup;
    const header *names = &reader->header;
    double values[ROLES] = {0};
    for (int role = 0; role < ROLES; role++) {
        size_t column = names->columns[role];
        if (column > field_count(reader)) {
            return VXSI_FAIL(VXS_ERROR_FORMAT, "a number is missing: there is no column %zu",
                             column);
        }
        if (column) {
            VXSI_TRY(vxsi_text_number(reader->text, field(reader, column - 1), &values[role]));
        }
    }
    /* Under a header, separators keep the columns in their places. */
    if (!(reader->separator && names->line && field_count(reader) <= names->field_count) &&
        field_count(reader) != reader->row_fields &&
        count_numeric_columns(reader) != reader->row_numbers) {
        return VXSI_FAIL(VXS_ERROR_FORMAT, "%zu columns, but line %" PRIu64 " has %zu%s",
                         field_count(reader), reader->first_row_line, reader->row_fields,
                         reader->separator == ',' ? "; decimal commas would be ambiguous here"
                                                  : "");
    }
    VXSI_TRY(vxsi_soup_add_vertex(soup, values + POSITION));
    VXSI_TRY(has(names, NORMAL, 3) ? vxsi_put_normal(&soup->normals, values + NORMAL) : VXS_OK);
    return has(names, RADIUS, 1) ? vxsi_soup_add_radius(soup, values[RADIUS]) : VXS_OK;
}

/* Before the first row, a line is a title, a header or the number of points. */
static vxs_status read_opening_line(xyz_reader *reader)
{
    size_t count = field_count(reader), numbers = 0;
    for (size_t i = 0; i < count; i++) {
        char *word = field(reader, i);
        bool is_grouped = count > 1 && vxsi_is_digit(word[*word == '-']) &&
                          !word[1 + strspn(word + 1, "0123456789.,' ")];
        numbers += is_grouped || vxsi_text_is_number(reader->text, word);
    }
    if (numbers >= 3 || (numbers == 2 && count <= 3)) {
        reader->first_row_line = reader->text->line;
        reader->row_fields = count;
        reader->row_numbers = count_numeric_columns(reader);
        VXSI_TRY(choose_columns(reader));
        return read_row(reader);
    }
    if (numbers == 1 && count == 1 && !reader->count_line) {
        reader->count_line = reader->text->line;
        reader->text->rest = field(reader, 0);
        return vxsi_text_count(reader->text, &reader->stated_count);
    }
    reader->last_title_line = reader->text->line;
    read_header(reader, false);
    return VXS_OK;
}

/* A cell such as #DIV/0! or #N/A begins a row with a bad value, not a comment. */
static bool is_spreadsheet_error(const char *line)
{
    size_t length = *line == '#' ? strspn(line + 1, "ABCDEFGHIJKLMNOPQRSTUVWXYZ/0") : 0;
    return length >= 3 && (line[1 + length] == '!' || line[1 + length] == '?' || line[2] == '/');
}

static vxs_status read_line(xyz_reader *reader)
{
    char *line = vxsi_skip_blanks(reader->text->rest);
    size_t marks = is_spreadsheet_error(line) ? 0 : strspn(line, "#%/");
    if (marks && reader->first_row_line) {
        return VXS_OK;
    }
    line += marks;
    char *remark = strchr(line, '#');
    if (remark && remark > line && vxsi_is_blank(remark[-1])) {
        *remark = 0;
    }
    if (!reader->first_row_line) {
        reader->separator = find_separator(line);
    }
    VXSI_TRY(split(reader, line));
    if (marks) {
        read_header(reader, true);
    } else if (field_count(reader)) {
        return reader->first_row_line ? read_row(reader) : read_opening_line(reader);
    }
    return VXS_OK;
}

static vxs_status check_whole(const xyz_reader *reader)
{
    uint64_t count = vxsi_soup_vertex_count(reader->text->soup);
    if (reader->count_line && count != reader->stated_count) {
        reader->text->line = reader->count_line;
        return VXSI_FAIL(
            VXS_ERROR_FORMAT, "%s: it counts %" PRIu64 " points, but there are %" PRIu64,
            count < reader->stated_count ? "truncated" : "damaged", reader->stated_count, count);
    }
    bool only_header =
        has(&reader->header, POSITION, 3) && reader->last_title_line == reader->header.line;
    if (!count && reader->last_title_line && !only_header) {
        reader->text->line = reader->last_title_line;
        return VXSI_FAIL(VXS_ERROR_FORMAT, "not an XYZ file: no line holds three numbers");
    }
    if (reader->separator == ',' && reader->row_fields == 6 && !reader->header.line &&
        !reader->text->saw_point && !reader->text->first_comma_line) {
        VXSI_SOUP_WARN(reader->text->soup,
                       "line %" PRIu64
                       " is ambiguous: it is read as six whole numbers, not as three with "
                       "decimal commas; a header that names the columns decides it",
                       reader->first_row_line);
    }
    return VXS_OK;
}

static vxs_status read_lines(vxsi_text *text)
{
    xyz_reader reader = {.text = text};
    vxs_status status = VXS_OK;
    while (status == VXS_OK && text->rest) {
        status = read_line(&reader);
        status = status == VXS_OK ? vxsi_text_next_line(text) : status;
    }
    vxsi_bytes_free(&reader.fields);
    return status == VXS_OK ? check_whole(&reader) : status;
}

static vxs_status parse_xyz(vxsi_soup *soup)
{
    return vxsi_parse_text(soup, 0, read_lines);
}

/* Bare positions get no header, since every program reads those. */
static vxs_status write_xyz(vxsi_trimesh_writer *writer)
{
    const vxs_trimesh_info *desc = &writer->desc;
    if (desc->has_normals || desc->has_radii || !desc->vertex_count) {
        VXSI_TRY(vxsi_write_text(writer, "# x y z%s%s\n", desc->has_normals ? " nx ny nz" : "",
                                 desc->has_radii ? " radius" : ""));
    }
    return vxsi_write_vertices(writer, vxsi_print_vertex_line);
}

const vxsi_format vxsi_xyz_format = {.extension = ".xyz",
                                     .holds = VXS_HOLDS_POINTS,
                                     .holds_radii = true,
                                     .encodings = {[VXS_ENCODING_TEXT] = true},
                                     .parse_trimesh = parse_xyz,
                                     .write_trimesh = write_xyz};
