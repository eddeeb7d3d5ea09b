/* Finding a table's separator, header and first row. A line is passed over only if it cannot be a
 * row. */
#include "io/trimesh/table_opening.h"

#include <strings.h>

#define UNITS " m mm cm dm km um \xC2\xB5m \xCE\xBCm nm in inch ft px metres meters microns "

/* In the order that they are tried. The zero at the end stands for blanks. */
static const char SEPARATORS[] = "\t;,|";

static const char *const ROLE_NAMES[VXSI_TABLE_ROLES] = {
    " x easting ",   " y northing ",  " z elevation ", " nx normal_x ",
    " ny normal_y ", " nz normal_z ", " radius "};

static vxs_status parse_wanted(const char *text, wanted_column wanted[3])
{
    const char *at = text;
    for (int axis = 0; axis < 3; axis++) {
        at += strspn(at, " ");
        size_t length = strcspn(at, ",");
        bool is_number = strspn(at, "0123456789") == length && length < 9;
        wanted[axis] = (wanted_column){is_number ? strtoul(at, NULL, 10) : 0, at, length};
        bool is_new = true;
        for (int other = 0; other < axis; other++) {
            is_new &=
                wanted[other].length != length || strncasecmp(wanted[other].name, at, length) != 0;
        }
        VXSI_REQUIRE(
            is_new && (!is_number || wanted[axis].number) && at[length] == (axis < 2 ? ',' : 0),
            "columns=%s: give three different columns for x, y and z, by name or by number from 1",
            vxsi_quote(text).text);
        at += length + 1;
    }
    return VXS_OK;
}

vxs_status vxsi_check_columns(const char *wanted)
{
    wanted_column columns[3];
    return parse_wanted(wanted, columns);
}

/* Takes the header's separator or else the first that gives three numbers, or the most. */
static vxs_status split_as_row(opening *self)
{
    size_t most = 0;
    bool has_header = self->header.line && !self->header.is_comment;
    char *best = &self->table->separator;
    *best = (char)(has_header ? self->header.separator : 0);
    for (size_t i = !has_header; i <= sizeof SEPARATORS && most < 3; i++) {
        char separator = *(i ? &SEPARATORS[i - 1] : &self->header.separator);
        VXSI_TRY(split(self, 0, separator));
        size_t count = count_numeric(self, separator == ',');
        if (count > most && self->cells.count > 1) {
            most = count;
            *best = separator;
        }
    }
    return split(self, 0, *best);
}

/* Leaves z of "Z (mm)" and "z_um". */
static char *bare_name(char *name)
{
    char *end = vxsi_lower_case(name) + strcspn(name, "([#");
    while (end > name && (end[-1] == ' ' || end[-1] == '_')) {
        end--;
    }
    *end = 0;
    while (end > name && !strchr(" _/.-", end[-1])) {
        end--;
    }
    if (end > name && vxsi_is_one_of(end, UNITS "coord coordinate pos position ")) {
        end[-1] = 0;
    }
    return name;
}

static bool is_wanted(const wanted_column *wanted, const char *name)
{
    return !wanted->number && strlen(name) == wanted->length &&
           strncasecmp(name, wanted->name, wanted->length) == 0;
}

static void name_column(const opening *self, char *name, header *found)
{
    bool matches[VXSI_TABLE_ROLES] = {false};
    for (int axis = 0; self->wants_names && axis < 3; axis++) {
        matches[axis] = is_wanted(&self->wanted[axis], name);
    }
    bare_name(name);
    found->count++;
    for (int role = 0; role < VXSI_TABLE_ROLES; role++) {
        bool by_option = self->wants_names && role < 3;
        if (by_option ? matches[role] : vxsi_is_one_of(name, ROLE_NAMES[role])) {
            found->names_axis_twice |= role < 3 && found->columns[role];
            found->columns[role] = found->columns[role] ? found->columns[role] : found->count;
        }
    }
}

/* A comment may introduce the names with words that end in a colon. */
static vxs_status read_names(opening *self, char separator, header *found)
{
    const char *line = self->text->rest;
    size_t marks = vxsi_comment_marks(line);
    const char *colon = marks ? strstr(line, ": ") : NULL;
    VXSI_TRY(split(self, colon ? (size_t)(colon + 1 - line) : marks, separator));
    *found = (header){.line = self->text->line, .is_comment = marks, .separator = separator};
    for (size_t i = 0; i < self->cells.count; i++) {
        char *name = self->cells.at[i];
        if (separator || (*name != '(' && *name != '[')) {
            name_column(self, name, found);
        }
    }
    return VXS_OK;
}

static bool names_axes(const opening *self, const header *names)
{
    bool all = true;
    for (int axis = 0; axis < 3; axis++) {
        all &= names->columns[axis] || (self->wants_names && self->wanted[axis].number);
    }
    return all;
}

static vxs_status try_as_header(opening *self, bool *is_header)
{
    header found = {0};
    for (size_t i = 0; i < sizeof SEPARATORS && !*is_header; i++) {
        VXSI_TRY(read_names(self, SEPARATORS[i], &found));
        *is_header = names_axes(self, &found);
    }
    if (*is_header && (!found.is_comment || !self->header.line || self->header.is_comment)) {
        self->header = found;
    }
    return VXS_OK;
}

static vxs_status read_comment(opening *self)
{
    bool is_header = false;
    VXSI_TRY(try_as_header(self, &is_header));
    VXSI_TRY(split_as_row(self));
    bool could_be_row = count_numeric(self, false) >= 3 &&
                        ((self->header.line && !self->header.is_comment) ||
                         !vxsi_is_blank(self->text->rest[vxsi_comment_marks(self->text->rest)]));
    self->marked = self->marked.is_set || !could_be_row ? self->marked : self->here;
    self->comments = self->comments.is_set ? self->comments : self->here;
    self->comment = self->here;
    return VXS_OK;
}

static bool holds_only_units(opening *self)
{
    for (size_t i = 0; i < self->cells.count; i++) {
        char *cell = vxsi_lower_case(self->cells.at[i]);
        if (vxsi_is_one_of(cell, UNITS) || *cell == '[' || *cell == '(') {
            return !count_numeric(self, false);
        }
    }
    return false;
}

/* Sets row if the line, which is no comment, shows where the rows begin. */
static vxs_status read_plain_line(opening *self, place *row)
{
    bool is_header = false;
    VXSI_TRY(try_as_header(self, &is_header));
    VXSI_TRY(split_as_row(self));
    size_t numbers = count_numeric(self, false), cells = self->cells.count;
    bool begins_with_number = is_number(self, 1);
    if (is_header && numbers < 3) {
        self->worded = self->title = self->marked = (place){0};
    } else if (begins_with_number && cells == 1 && !self->table->count_line) {
        double count = 0;
        self->table->count_line = self->text->line;
        VXSI_TRY(vxsi_text_number(self->text, self->cells.at[0], &count));
        VXSI_TRY(vxsi_to_count(count, &self->table->stated_count));
    } else if (self->header.line && !self->header.is_comment) {
        *row = holds_only_units(self) ? *row : self->here;
    } else if (numbers < (self->table->count_line && !begins_with_number ? 3U : 2U)) {
        self->title = self->here;
    } else if (self->worded.is_set && (!begins_with_number || cells == self->worded_cells)) {
        *row = self->worded;
        self->comments = self->worded_comments;
    } else if (begins_with_number) {
        *row = self->here;
    } else {
        self->worded = self->here;
        self->worded_comments = self->comments;
        self->worded_cells = cells;
    }
    self->comments.is_set &= row->is_set;
    return VXS_OK;
}

static vxs_status find_first_row(opening *self, place *row)
{
    while (!row->is_set) {
        VXSI_TRY(next_line(self));
        const char *line = self->text->rest;
        if (self->text->ended) {
            *row = self->worded.is_set ? self->worded : self->marked;
            self->comments = self->worded.is_set ? self->worded_comments : (place){0};
            return VXS_OK;
        }
        bool is_rule = !line[strspn(line, " \t;,|\"-=_+")];
        if (!is_rule && *vxsi_skip_blanks(self->text->rest)) {
            VXSI_TRY(vxsi_comment_marks(line) ? read_comment(self) : read_plain_line(self, row));
        }
    }
    return VXS_OK;
}

/* A decimal comma in any column casts doubt on a point in the others. */
static void notice_commas(opening *self)
{
    for (size_t i = 0; self->table->separator == ';' && i < self->cells.count; i++) {
        if (strchr(self->cells.at[i], ',') && is_number(self, i + 1)) {
            vxsi_text_number(self->text, self->cells.at[i], &(double){0});
        }
    }
    self->table->commas = self->text->commas.saw_sure_comma ? self->text->commas : (vxsi_commas){0};
}

static void free_opening(opening *self)
{
    vxsi_bytes_free(&self->joined);
    vxsi_bytes_free(&self->copy);
    vxsi_bytes_free(&self->storage);
}

vxs_status vxsi_table_read_header(vxsi_table *table, vxsi_text *text)
{
    __attribute__((cleanup(free_opening))) opening self = {.table = table, .text = text};
    VXSI_TRY(table->wanted ? parse_wanted(table->wanted, self.wanted) : VXS_OK);
    self.wants_names =
        table->wanted && !(self.wanted[0].number && self.wanted[1].number && self.wanted[2].number);
    place row = {0};
    VXSI_TRY(find_first_row(&self, &row));
    if (!row.is_set) {
        text->line = self.title.is_set ? self.title.line + 1 : text->line;
        return self.title.is_set ? VXSI_FAIL(VXS_ERROR_FORMAT,
                                             "not a table of points: no line holds three numbers")
                                 : VXS_OK;
    }
    VXSI_TRY(go_to(&self, row));
    VXSI_TRY(split_as_row(&self));
    notice_commas(&self);
    table->first_row_line = text->line;
    table->row_cells = self.cells.count;
    table->begins_with_number = is_number(&self, 1);
    table->row_numbers = vxsi_numeric_width(text, &self.cells);
    VXSI_TRY(vxsi_table_choose_columns(&self, row));
    /* The comments just before may be rows with labels such as #1. */
    place start = self.comments.is_set ? self.comments : row;
    vxsi_text_seek(text, start.offset, start.line);
    return VXS_OK;
}
