/* Choosing a table's columns. They are taken only where no other reading is likely. */
#include "io/trimesh/table_opening.h"

#include <stdio.h>

#define ADVICE "; say which with columns=, by their names or by their numbers from 1"

/* Words in a name that point to an axis, though not surely. */
static const char *const AXIS_HINTS[3] = {" x easting east e lon longitude col column ",
                                          " y northing north n lat latitude row ",
                                          " z elevation elev height h altitude alt slice "};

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

/* The axis of a name that differs from another only in that letter, as posX does from posY; or -1.
 */
static int lettered_axis(const char *name, const char *other)
{
    while (*name && *name == *other) {
        name++, other++;
    }
    bool are_axes = *name >= 'x' && *name <= 'z' && *other >= 'x' && *other <= 'z';
    return are_axes && strcmp(name + 1, other + 1) == 0 ? *name - 'x' : -1;
}

/* The axis that a name's words point to, or -1. */
static int worded_axis(char *name)
{
    char *rest = NULL;
    for (char *word = name; (word = strtok_r(word, " _-./:([])", &rest)); word = NULL) {
        for (int axis = 0; axis < 3; axis++) {
            if (vxsi_is_one_of(word, AXIS_HINTS[axis])) {
                return axis;
            }
        }
    }
    return -1;
}

/* Counts the names over the position that point to an axis, and those that point to their own. */
static void count_hints(const opening *self, int *hints, int *agreeing)
{
    char **names = self->cells.at + self->table->has_labels;
    int axes[3];
    for (int i = 0; i < 3; i++) {
        vxsi_lower_case(names[i]);
    }
    for (int i = 0; i < 3; i++) {
        axes[i] = VXSI_MAX(lettered_axis(names[i], names[(i + 1) % 3]),
                           lettered_axis(names[i], names[(i + 2) % 3]));
    }
    for (int i = 0; i < 3; i++) {
        int axis = axes[i] < 0 ? worded_axis(names[i]) : axes[i];
        *hints += axis >= 0;
        *agreeing += axis == i;
    }
}

/* A line that names no x, y and z may be a header all the same, if it is as wide as the rows. With
 * a separator it surely is; three words between blanks may be a title. */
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
    int hints = 0, agreeing = 0;
    if (count == cells && count >= 3) {
        count_hints(self, &hints, &agreeing);
    }
    bool is_header = count == cells && table->separator && !marks;
    if ((is_as_wide && table->row_numbers - table->has_labels > 3) || (is_header && agreeing < 3)) {
        return fail_unsure(self, self->text->line, "the header does not name them");
    }
    return hints > 1 && agreeing < hints
               ? fail_unsure(self, self->text->line, "the header suggests another order")
               : VXS_OK;
}

/* NaN for what is no number. */
static double value_of(const opening *self, char *cell)
{
    vxsi_text unheeded = {.locale = self->text->locale};
    double value = 0;
    return vxsi_text_number(&unheeded, cell, &value) == VXS_OK ? value : (double)NAN;
}

/* Whether a cell shows a fraction where the other, which holds a whole number, does not. */
static bool is_finer(const opening *self, char *cell, const char *whole)
{
    double value = value_of(self, cell);
    return value != floor(value) || (strpbrk(cell, ".,") && !strpbrk(whole, ".,"));
}

/* Whole numbers that change from row to row, before three more numbers, may be no coordinate. */
static vxs_status check_for_index(opening *self, place row)
{
    enum { MOST_ROWS = 16 };
    size_t first = self->table->has_labels, rows = 0;
    double before = 0, second = 0;
    bool counts = true, has_fraction = false, second_changes = false;
    for (vxsi_text_seek(self->text, row.offset, row.line); rows < MOST_ROWS; rows++) {
        /* Any fault is for the passes to find, in its turn. */
        if (next_line(self) != VXS_OK || split(self, 0, self->table->separator) != VXS_OK ||
            !is_number(self, first + 4)) {
            break;
        }
        char **cells = self->cells.at + first;
        double index = value_of(self, cells[0]);
        if (index != floor(index) || (rows && index == before)) {
            return VXS_OK;
        }
        counts &= !rows || index == before + 1;
        has_fraction |= is_finer(self, cells[1], cells[0]) || is_finer(self, cells[2], cells[0]);
        second_changes |= rows && second != value_of(self, cells[1]);
        before = index;
        second = value_of(self, cells[1]);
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
    /* Spare tabs may line up three numbers, in the same way in every row. */
    bool skips_gaps = table->separator == '\t' && count_numeric(self, false) == 3;
    size_t columns[3];
    for (size_t i = 0, next = table->has_labels; i < 3; i++) {
        while (skips_gaps && next < table->row_cells && !*self->cells.at[next]) {
            next++;
        }
        columns[i] = ++next;
    }
    for (int axis = 0; axis < 3; axis++) {
        table->columns[axis] = columns[names->line ? rank_of(names, axis) : (size_t)axis];
    }
    /* A molecule has a count, a line of free text, and a label for each atom. */
    if (!names->line && !(table->count_line && table->has_labels)) {
        VXSI_TRY(check_title(self, self->title));
        VXSI_TRY(check_title(self, self->comment));
    }
    return table->has_many_counts ? VXS_OK : check_for_index(self, row);
}

/* pandas names an array's columns 0, 1, 2 and so on, after an empty cell if it numbers the rows. */
static vxs_status check_for_numbered_columns(const opening *self)
{
    const vxsi_cells *cells = &self->cells;
    size_t first = cells->count && !*cells->at[0];
    bool is_numbered = self->table->separator && !self->header.line && cells->count >= first + 3;
    for (size_t i = first; is_numbered && i < cells->count; i++) {
        char name[24];
        snprintf(name, sizeof name, "%zu", i - first);
        is_numbered = strcmp(cells->at[i], name) == 0;
    }
    return is_numbered ? VXSI_FAIL(VXS_ERROR_FORMAT,
                                   "this may be a point or a header that numbers the columns; "
                                   "put a header that names x, y and z above it, or in its place")
                       : VXS_OK;
}

vxs_status vxsi_table_choose_columns(opening *self, place row)
{
    VXSI_TRY(check_for_numbered_columns(self));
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
