/* XYZ, CSV, TSV and Leica's PTS: the rows of a table of points. */
#include "io/trimesh/part.h"
#include "io/trimesh/table.h"
#include "io/trimesh/writer.h"

static bool has_normals(const vxsi_table *table)
{
    const size_t *columns = table->columns + VXSI_TABLE_NORMAL;
    return columns[0] && columns[1] && columns[2];
}

static vxs_status count_row(vxsi_part *part, const vxsi_table *table)
{
    part->at.vertices++;
    part->at.normals += has_normals(table);
    return VXS_OK;
}

/* A spreadsheet may end with a row that sums up the others. */
static bool is_summary(char *label)
{
    return !vxsi_is_digit(*label) && strchr("tTsSmMaAgG", *label) &&
           (vxsi_is_one_of(vxsi_lower_case(label), " total totals total: sum mean average ") ||
            strcmp(label, "grand total") == 0);
}

static vxs_status check_shape(const vxsi_table *table, const vxsi_text *text,
                              const vxsi_cells *cells)
{
    /* A counted scan may have other columns than the one before. */
    bool is_counted = table->has_many_counts && table->count_line && !table->has_header;
    if (!is_counted && cells->count > table->header_cells && cells->count != table->row_cells &&
        vxsi_numeric_width(text, cells) != table->row_numbers) {
        return VXSI_FAIL(VXS_ERROR_FORMAT, "%zu columns, but line %" PRIu64 " has %zu%s",
                         cells->count, table->first_row_line, table->row_cells,
                         table->separator == ',' ? "; decimal commas would be ambiguous here" : "");
    }
    if (is_summary(cells->at[0])) {
        return VXSI_FAIL(
            VXS_ERROR_FORMAT,
            "the row %s seems to sum up the others; remove it, or rename it if it is a point",
            vxsi_quote(cells->at[0]).text);
    }
    if (table->has_labels && vxsi_text_is_number(text, cells->at[0]) &&
        strpbrk(cells->at[0], "0123456789")) {
        return VXSI_FAIL(VXS_ERROR_FORMAT,
                         "it begins with a number, and line %" PRIu64
                         " with a word; put # before a "
                         "title, or say where x, y and z are with columns=",
                         table->first_row_line);
    }
    return VXS_OK;
}

static vxs_status read_row(vxsi_part *part, const vxsi_table *table, const vxsi_cells *cells)
{
    double values[VXSI_TABLE_ROLES] = {0};
    for (int role = 0; role < VXSI_TABLE_ROLES; role++) {
        size_t column = table->columns[role];
        if (column > cells->count) {
            return VXSI_FAIL(VXS_ERROR_FORMAT, "a number is missing: column %zu is empty or absent",
                             column);
        }
        VXSI_TRY(column ? vxsi_text_number(&part->text, cells->at[column - 1], &values[role])
                        : VXS_OK);
    }
    VXSI_TRY(check_shape(table, &part->text, cells));
    VXSI_TRY(vxsi_part_add_vertex(part, values, values[VXSI_TABLE_RADIUS]));
    return has_normals(table) ? vxsi_part_add_normal(part, values + VXSI_TABLE_NORMAL) : VXS_OK;
}

/* The rows that a table counts are the points that its later counts announce. */
static vxs_status read_count(vxsi_part *part, char *cell)
{
    double number = 0;
    uint64_t count = 0;
    VXSI_TRY(vxsi_text_number(&part->text, cell, &number));
    VXSI_TRY(vxsi_to_count(number, &count));
    part->at.row += VXSI_MIN(count, UINT32_MAX);
    return VXS_OK;
}

static vxs_status read_record(vxsi_part *part)
{
    const vxsi_table *table = part->soup->layout;
    vxsi_text *text = &part->text;
    VXSI_TRY(vxsi_next_record(text, &part->scratch.record));
    const char *first = vxsi_skip_blanks(text->rest);
    bool begins_plainly = vxsi_is_digit(*first) || *first == '-';
    if (begins_plainly && !part->reads_vertices &&
        (!table->has_many_counts || vxsi_text_count_words(text) > 2)) {
        return count_row(part, table);
    }
    bool is_blank = !*first, is_marked = !begins_plainly && vxsi_comment_marks(text->rest);
    vxsi_cells cells;
    VXSI_TRY(vxsi_split_cells(text->rest, table->separator, &part->scratch.table, &cells));
    if (is_blank || !cells.count || (is_marked && !vxsi_holds_position(table, text, &cells))) {
        return VXS_OK;
    }
    if (is_marked && !vxsi_is_label(table, cells.at[0])) {
        if (!part->skipped.line && !table->begins_with_number) {
            part->skipped = (vxsi_sighting){text->line, vxsi_quote(cells.at[0])};
        }
        return VXS_OK;
    }
    if (is_marked && table->begins_with_number) {
        return VXSI_FAIL(
            VXS_ERROR_FORMAT,
            "%s may begin a comment or a row; put a space after the mark, or remove the mark",
            vxsi_quote(cells.at[0]).text);
    }
    if (table->has_many_counts && cells.count == 1) {
        return read_count(part, cells.at[0]);
    }
    return part->reads_vertices ? read_row(part, table, &cells) : count_row(part, table);
}

static vxs_status check_count(vxsi_soup *soup, const vxsi_mark *end)
{
    const vxsi_table *table = soup->layout;
    uint64_t stated = table->stated_count + end->row;
    if ((!table->count_line && !end->row) || stated == end->vertices) {
        return VXS_OK;
    }
    vxsi_set_error("%s: it counts %" PRIu64 " points, but there are %" PRIu64,
                   end->vertices < stated ? "truncated" : "damaged", stated, end->vertices);
    return vxsi_at_line(VXS_ERROR_FORMAT, table->count_line);
}

static vxs_status read_header(vxsi_soup *soup, vxsi_text *text)
{
    return vxsi_table_read_header(soup->layout, text);
}

static vxs_status parse_table(vxsi_soup *soup)
{
    static const vxsi_grammar grammar = {.read = read_record, .check_end = check_count};
    vxsi_table table = {.wanted = soup->options->columns,
                        .has_many_counts = soup->file->format == &vxsi_pts_format};
    soup->layout = &table;
    VXSI_TRY(vxsi_soup_read_header(soup, read_header));
    soup->commas = table.commas;
    soup->has_radii = table.columns[VXSI_TABLE_RADIUS];
    VXSI_TRY(vxsi_soup_survey(soup, &grammar));
    VXSI_TRY(vxsi_soup_read(soup));
    if (soup->skipped.line) {
        VXSI_SOUP_WARN(soup,
                       "line %" PRIu64 ": the row %s and any like it are taken for comments; quote "
                       "their labels to read them",
                       soup->skipped.line, soup->skipped.word.text);
    }
    if (table.separator == ',' && table.row_cells == 6 && !table.has_header && !table.wanted &&
        !soup->commas.saw_point && !soup->commas.first.line) {
        VXSI_SOUP_WARN(soup,
                       "line %" PRIu64
                       " is ambiguous: it is read as six whole numbers, not as three with "
                       "decimal commas; a header or columns= decides it",
                       table.first_row_line);
    }
    return VXS_OK;
}

static char *separate(char *start, char *end, char separator)
{
    for (char *at = start; at < end; at++) {
        *at = (char)(*at == ' ' ? separator : *at);
    }
    return end;
}

static char *print_with_commas(const vxsi_trimesh_writer *writer, const vxsi_record *record,
                               char *at)
{
    return separate(at, vxsi_print_vertex_line(writer, record, at), ',');
}

static char *print_with_tabs(const vxsi_trimesh_writer *writer, const vxsi_record *record, char *at)
{
    return separate(at, vxsi_print_vertex_line(writer, record, at), '\t');
}

static vxs_status write_names(vxsi_trimesh_writer *writer, const char *mark, char separator)
{
    char names[32];
    char *end = stpcpy(stpcpy(names, "x y z"), writer->desc.has_normals ? " nx ny nz" : "");
    separate(names, stpcpy(end, writer->desc.has_radii ? " radius" : ""), separator);
    return vxsi_write_text(writer, "%s%s\n", mark, names);
}

/* Bare positions get no header, since every program reads those. */
static vxs_status write_xyz(vxsi_trimesh_writer *writer)
{
    const vxs_trimesh_info *desc = &writer->desc;
    bool is_bare = !desc->has_normals && !desc->has_radii && desc->vertex_count;
    VXSI_TRY(is_bare ? VXS_OK : write_names(writer, "# ", ' '));
    return vxsi_write_vertices(writer, vxsi_print_vertex_line);
}

static vxs_status write_csv(vxsi_trimesh_writer *writer)
{
    VXSI_TRY(write_names(writer, "", ','));
    return vxsi_write_vertices(writer, print_with_commas);
}

static vxs_status write_tsv(vxsi_trimesh_writer *writer)
{
    VXSI_TRY(write_names(writer, "", '\t'));
    return vxsi_write_vertices(writer, print_with_tabs);
}

/* Other programs would take further columns for intensity and colour. */
static vxs_status write_pts(vxsi_trimesh_writer *writer)
{
    if (writer->desc.has_normals && writer->desc.vertex_count) {
        vxsi_warn(vxs_trimesh_device_mesh(writer->trimesh),
                  "%s: the normals are left out, because .pts has none; .ply keeps them",
                  writer->path);
    }
    writer->desc.has_normals = false;
    VXSI_TRY(vxsi_write_text(writer, "%" PRIu64 "\n", writer->desc.vertex_count));
    return vxsi_write_vertices(writer, vxsi_print_vertex_line);
}

#define TABLE_FORMAT(name, write, radii)                                                           \
    {                                                                                              \
        .extension = (name), .holds = VXS_HOLDS_POINTS, .holds_radii = (radii),                    \
        .has_columns = true, .encodings = {[VXS_ENCODING_TEXT] = true},                            \
        .parse_trimesh = parse_table, .write_trimesh = (write)                                     \
    }

const vxsi_format vxsi_xyz_format = TABLE_FORMAT(".xyz", write_xyz, true);
const vxsi_format vxsi_csv_format = TABLE_FORMAT(".csv", write_csv, true);
const vxsi_format vxsi_tsv_format = TABLE_FORMAT(".tsv", write_tsv, true);
const vxsi_format vxsi_pts_format = TABLE_FORMAT(".pts", write_pts, false);
