/* Deciding a table's separator and columns from its first lines. A line is passed over only if it
 * cannot be a row, and columns are taken only where no other reading is likely. */
#include "io/trimesh/table.h"

#include <stdio.h>
#include <strings.h>

#define UNITS " m mm cm dm km um \xC2\xB5m \xCE\xBCm nm in inch ft px metres meters microns "
#define ADVICE "; say which with columns=, such as columns=2,3,4"

/* In the order that they are tried. The zero at the end stands for blanks. */
static const char SEPARATORS[] = "\t;,|";

static const char *const ROLE_NAMES[VXSI_TABLE_ROLES] = {
    " x easting ",   " y northing ",  " z elevation ", " nx normal_x ",
    " ny normal_y ", " nz normal_z ", " radius "};

/* Words in a name that point to an axis, though not surely. */
static const char *const AXIS_HINTS[3] = {" x easting east lon longitude ",
                                          " y northing north lat latitude ",
                                          " z elevation height altitude "};

typedef struct wanted_column {
    size_t number; /* or 0 */
    const char *name;
    size_t length;
} wanted_column;

typedef struct place {
    uint64_t offset, line; /* before a line */
    bool is_set;
} place;

typedef struct header {
    uint64_t line; /* 0: there is none */
    bool is_comment;
    char separator;
    size_t count;
    size_t columns[VXSI_TABLE_ROLES];
    bool names_axis_twice;
} header;

typedef struct opening {
    vxsi_table *table;
    vxsi_text *text;
    wanted_column wanted[3];
    bool wants_names;
    vxsi_bytes joined, copy, storage;
    place here;
    vxsi_cells cells; /* of a copy of the present line */
    header header;
    place title, comment; /* the latest of each */
    place comments;       /* the first of those just before this line */
    place marked;         /* the first comment that could be a row */
    place worded;         /* a line that begins with a word and has numbers: a row or a title */
    place worded_comments;
    size_t worded_cells;
} opening;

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

static vxs_status next_line(opening *self)
{
    self->here = (place){vxsi_text_offset(self->text), self->text->line, true};
    return vxsi_next_record(self->text, &self->joined);
}

static vxs_status go_to(opening *self, place line)
{
    vxsi_text_seek(self->text, line.offset, line.line);
    return next_line(self);
}

/* Splits the present line from one of its bytes on, and leaves it as it is. */
static vxs_status split(opening *self, size_t from, char separator)
{
    self->copy.size = 0;
    vxsi_bytes_put(&self->copy, self->text->rest + from, strlen(self->text->rest + from) + 1);
    VXSI_TRY(self->copy.status);
    return vxsi_split_cells((char *)self->copy.data, separator, &self->storage, &self->cells);
}

static size_t count_numeric(const opening *self, bool without_blanks)
{
    size_t count = 0;
    for (size_t i = 0; i < self->cells.count; i++) {
        char *cell = self->cells.at[i];
        count += vxsi_looks_numeric(self->text, cell) && !(without_blanks && strchr(cell, ' '));
    }
    return count;
}

static bool is_number(const opening *self, size_t column)
{
    return column <= self->cells.count &&
           vxsi_text_is_number(self->text, self->cells.at[column - 1]);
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
    char *end = vxsi_lower_case(name) + strcspn(name, "([");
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
                        !vxsi_is_blank(self->text->rest[vxsi_comment_marks(self->text->rest)]);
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

static vxs_status fail_unsure(opening *self, uint64_t line, const char *why)
{
    self->text->line = line;
    return VXSI_FAIL(VXS_ERROR_FORMAT, "it is not certain which columns are x, y and z: %s" ADVICE,
                     why);
}

/* Whether the names lie over the first row's cells, after shift cells that have none. */
static bool header_fits(const opening *self, size_t *shift)
{
    const header *names = &self->header;
    const vxsi_cells *cells = &self->cells;
    size_t last = 0, roles = 0;
    for (int role = 0; role < VXSI_TABLE_ROLES; role++) {
        last = VXSI_MAX(last, names->columns[role]);
        roles += names->columns[role] != 0;
    }
    if (cells->count == names->count) {
        return true;
    }
    if (cells->count < names->count) {
        return (self->table->separator && names->separator && !names->is_comment) ||
               (last == roles && last <= cells->count) ||
               (!names->is_comment && last > cells->count);
    }
    /* R gives its rows names, and their column none. */
    bool begins_with_name = !vxsi_looks_numeric(self->text, cells->at[0]) ||
                            (cells->first_is_quoted && !cells->second_is_quoted);
    if (cells->count == names->count + 1 && begins_with_name && is_number(self, last + 1)) {
        *shift = 1;
        return true;
    }
    return last == roles && !is_number(self, last + 1);
}

/* The order of x, y and z among a comment's words. */
static size_t rank_of(const header *names, int axis)
{
    const size_t *columns = names->columns;
    return (size_t)(columns[0] < columns[axis]) + (columns[1] < columns[axis]) +
           (columns[2] < columns[axis]);
}

/* The axis that a name's words point to, or -1. */
static int hinted_axis(char *name)
{
    char *rest = NULL;
    for (char *word = vxsi_lower_case(name); (word = strtok_r(word, " _-./:([])", &rest));
         word = NULL) {
        for (int axis = 0; axis < 3; axis++) {
            if (vxsi_is_one_of(word, AXIS_HINTS[axis])) {
                return axis;
            }
        }
    }
    return -1;
}

/* A line that names no x, y and z may be a header all the same, if it is as wide as the rows. */
static vxs_status check_title(opening *self, place title)
{
    const vxsi_table *table = self->table;
    size_t cells = table->row_cells;
    if (!title.is_set) {
        return VXS_OK;
    }
    VXSI_TRY(go_to(self, title));
    size_t marks = vxsi_comment_marks(self->text->rest);
    VXSI_TRY(split(self, marks, table->separator));
    size_t count = self->cells.count;
    bool is_as_wide = count == cells || (!marks && count + 1 >= cells);
    if (is_as_wide && table->row_numbers - table->has_labels > 3) {
        return fail_unsure(self, self->text->line, "the header does not name them");
    }
    for (size_t i = 0; count == cells && i < count; i++) {
        int axis = hinted_axis(self->cells.at[i]);
        if (axis >= 0 && table->columns[axis] != i + 1) {
            return fail_unsure(self, self->text->line, "the header suggests another order");
        }
    }
    return VXS_OK;
}

static bool is_integer(const char *cell, int64_t *integer)
{
    const char *end = vxsi_parse_integer(cell, integer);
    return end && !*end;
}

/* Whole numbers that rise from row to row, before three more numbers, may be no coordinate. */
static vxs_status check_for_index(opening *self, place row)
{
    enum { MOST_ROWS = 16 };
    size_t first = self->table->has_labels, rows = 0;
    int64_t before = 0, index = 0;
    bool counts = true, has_fraction = false, second_changes = false;
    vxsi_quoted second = {""};
    for (vxsi_text_seek(self->text, row.offset, row.line); rows < MOST_ROWS;
         rows++, before = index) {
        /* Any fault is for the passes to find, in its turn. */
        if (next_line(self) != VXS_OK || split(self, 0, self->table->separator) != VXS_OK ||
            !is_number(self, first + 4)) {
            break;
        }
        char **cells = self->cells.at + first;
        if (!is_integer(cells[0], &index) || (rows && index <= before)) {
            return VXS_OK;
        }
        counts &= !rows || index == before + 1;
        has_fraction |= strpbrk(cells[1], ".,") && strpbrk(cells[3], ".,");
        second_changes |= rows && strcmp(second.text, vxsi_quote(cells[1]).text) != 0;
        second = vxsi_quote(cells[1]);
    }
    VXSI_TRY(self->joined.status || self->copy.status || self->storage.status ||
                     self->text->block.status
                 ? VXS_ERROR_MEMORY
                 : VXS_OK);
    return second_changes && (counts || has_fraction)
               ? fail_unsure(self, row.line + 1, "the first number may count the rows")
               : VXS_OK;
}

/* Without a header that fits, the position is the first three columns after any label. */
static vxs_status take_first_columns(opening *self, place row)
{
    vxsi_table *table = self->table;
    const header *names = &self->header;
    table->has_labels = table->row_cells > 3 &&
                        !vxsi_looks_numeric(self->text, self->cells.at[0]) &&
                        self->cells.at[0][0] &&
                        (self->cells.at[0][0] != '#' || vxsi_comment_marks(self->cells.at[0]));
    bool leads = names->columns[0] + names->columns[1] + names->columns[2] == 1 + 2 + 3;
    if (names->line &&
        (!names->is_comment || (!leads && table->row_numbers - table->has_labels > 3))) {
        char why[128];
        snprintf(why, sizeof why, "%zu values under %zu names are ambiguous%s", table->row_cells,
                 names->count, table->separator == ',' ? ", as decimal commas would be" : "");
        return fail_unsure(self, table->first_row_line, why);
    }
    for (int axis = 0; axis < 3; axis++) {
        table->columns[axis] =
            1 + table->has_labels + (names->line ? rank_of(names, axis) : (size_t)axis);
    }
    /* A molecule has a count, a line of free text, and a label for each atom. */
    if (!names->line && !(table->count_line && table->has_labels)) {
        VXSI_TRY(check_title(self, self->title));
        VXSI_TRY(check_title(self, self->comment));
    }
    return table->has_many_counts ? VXS_OK : check_for_index(self, row);
}

static vxs_status choose_columns(opening *self, place row)
{
    vxsi_table *table = self->table;
    const header *names = &self->header;
    size_t shift = 0;
    table->has_header = names->line && header_fits(self, &shift);
    if (table->has_header) {
        for (int role = 0; role < VXSI_TABLE_ROLES; role++) {
            table->columns[role] = names->columns[role] ? names->columns[role] + shift : 0;
        }
        table->header_cells = table->separator ? names->count + shift : 0;
    }
    for (int axis = 0; axis < 3; axis++) {
        table->columns[axis] =
            self->wanted[axis].number ? self->wanted[axis].number : table->columns[axis];
    }
    if (table->wanted && !self->wants_names) {
        table->header_cells =
            table->separator ? VXSI_MAX(table->header_cells, table->row_cells) : 0;
        return VXS_OK;
    }
    if (table->has_header) {
        return names->names_axis_twice
                   ? fail_unsure(self, names->line, "the header names one twice")
                   : VXS_OK;
    }
    if (self->wants_names) {
        return VXSI_FAIL(
            VXS_ERROR_FORMAT,
            "no header that fits this row has the names %s; give columns= their numbers, from 1",
            vxsi_quote(table->wanted).text);
    }
    return take_first_columns(self, row);
}

/* Tabs that only line up bare numbers are blanks like any other. */
static vxs_status split_first_row(opening *self)
{
    VXSI_TRY(split_as_row(self));
    bool has_spaces = false;
    for (size_t i = 0; i < self->cells.count; i++) {
        has_spaces |= strchr(self->cells.at[i], ' ') != NULL;
    }
    vxsi_table *table = self->table;
    if (table->separator == '\t' && !has_spaces && !table->wanted &&
        self->header.separator != '\t' && !self->title.is_set) {
        table->separator = 0;
    }
    return split(self, 0, table->separator);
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
    VXSI_TRY(split_first_row(&self));
    table->first_row_line = text->line;
    table->row_cells = self.cells.count;
    table->begins_with_number = is_number(&self, 1);
    table->row_numbers = vxsi_numeric_width(text, &self.cells);
    VXSI_TRY(choose_columns(&self, row));
    /* The comments just before may be rows with labels such as #1. */
    place start = self.comments.is_set ? self.comments : row;
    vxsi_text_seek(text, start.offset, start.line);
    return VXS_OK;
}
