/* Records and cells, with the quoting of RFC 4180. */
#include "io/trimesh/table.h"

enum { MOST_CELLS = 16384, MOST_RECORD_BYTES = 1 << 20 };

static bool ends_cell(char character, char separator)
{
    return separator ? !character || character == separator : vxsi_ends_word(character);
}

static char *skip_padding(char *at, char separator)
{
    while (vxsi_is_blank(*at) && *at != separator) {
        at++;
    }
    return at;
}

/* Given an opening quote. Two together stand for one. */
static char *find_closing_quote(char *at)
{
    while ((at = strchr(at + 1, '"')) && at[1] == '"') {
        at++;
    }
    return at;
}

static bool begins_remark(const char *at)
{
    return *at == '#' && at[-1] == ' ' && (at[1] == ' ' || !at[1]);
}

/* Returns where the next cell begins. Quotes count only around a whole cell, and a remark only
 * after a number, so that a name may be "Tree # 5". */
static char *cut_cell(char **start, char separator, bool *saw_number)
{
    char *closing = **start == '"' ? find_closing_quote(*start) : NULL, *at = *start;
    if (closing &&
        ends_cell(*(separator ? skip_padding(closing + 1, separator) : closing + 1), separator)) {
        *start = vxsi_skip_blanks(at + 1);
        at = closing;
    } else {
        closing = NULL;
    }
    *saw_number = *saw_number || vxsi_is_digit((*start)[strspn(*start, "+-.")]);
    while (!ends_cell(*at, separator) && !(*saw_number && begins_remark(at))) {
        at++;
    }
    char *end = closing ? closing : at, *next = *at == '#' ? at + strlen(at) : at + (*at != 0);
    while (end > *start && vxsi_is_blank(end[-1])) {
        end--;
    }
    /* Under blanks, the one before a remark is about to become the end of this cell. */
    next = !separator && *saw_number && begins_remark(next) ? next + strlen(next) : next;
    *end = 0;
    return next;
}

vxs_status vxsi_split_cells(char *line, char separator, vxsi_bytes *storage, vxsi_cells *cells)
{
    *cells = (vxsi_cells){0};
    storage->size = 0;
    size_t count = 0;
    bool saw_number = false;
    for (char *at = skip_padding(line, separator); *at; at = skip_padding(at, separator)) {
        if (++count > MOST_CELLS) {
            return VXSI_FAIL(VXS_ERROR_FORMAT, "more than %d columns", MOST_CELLS);
        }
        cells->first_is_quoted |= count == 1 && *at == '"';
        cells->second_is_quoted |= count == 2 && *at == '"';
        char *cell = at;
        at = cut_cell(&cell, separator, &saw_number);
        vxsi_bytes_put(storage, &cell, sizeof cell);
        cells->count = *cell ? count : cells->count;
    }
    cells->at = (char **)(void *)storage->data;
    return storage->status;
}

/* Whether the line ends inside a quoted cell, given whether it begins inside one. */
static bool ends_in_quotes(const char *line, bool is_inside)
{
    bool begins_cell = !is_inside;
    for (const char *at = line; *at; at++) {
        if (*at == '"' && is_inside) {
            is_inside = at[1] == '"';
            at += is_inside;
        } else if (*at == '"') {
            is_inside = begins_cell;
        }
        begins_cell = !is_inside && (*at == ' ' ? begins_cell : strchr("\t;,", *at) != NULL);
    }
    return is_inside;
}

static size_t count_numbers(const char *line)
{
    size_t count = 0;
    for (const char *at = line; *at; at += *at != 0) {
        at += strspn(at, " +-");
        count += vxsi_is_digit(*at) || (*at == '.' && vxsi_is_digit(at[1]));
        at += strcspn(at, "\t;,");
    }
    return count;
}

/* A stray quote must not swallow the rows up to the next one. */
static vxs_status join_lines(vxsi_text *text, vxsi_bytes *joined)
{
    uint64_t first_line = text->line;
    joined->size = 0;
    vxsi_bytes_put(joined, text->rest, strlen(text->rest));
    do {
        VXSI_TRY(vxsi_text_next_line(text));
        size_t length = strlen(text->rest), quoted = strcspn(text->rest, "\"");
        char kept = text->rest[quoted];
        bool is_row = length && (text->rest[quoted] = 0, count_numbers(text->rest) >= 3);
        if (text->ended || is_row || joined->size + length > MOST_RECORD_BYTES) {
            text->line = first_line;
            return VXSI_FAIL(
                VXS_ERROR_FORMAT,
                "a quote opens a cell and is not closed before the next row of numbers");
        }
        text->rest[quoted] = kept;
        VXSI_PUT(joined, char, ' ');
        vxsi_bytes_put(joined, text->rest, length);
    } while (ends_in_quotes(text->rest, true));
    VXSI_PUT(joined, uint64_t, 0);
    VXSI_TRY(joined->status);
    text->rest = (char *)joined->data;
    text->end = text->rest + joined->size - sizeof(uint64_t);
    return VXS_OK;
}

vxs_status vxsi_next_record(vxsi_text *text, vxsi_bytes *joined)
{
    VXSI_TRY(vxsi_text_next_line(text));
    size_t length = (size_t)(text->end - text->rest);
    if (length > MOST_RECORD_BYTES) {
        return VXSI_FAIL(VXS_ERROR_FORMAT, "a line is longer than %d bytes", MOST_RECORD_BYTES);
    }
    bool is_open = memchr(text->rest, '"', length) && ends_in_quotes(text->rest, false) &&
                   (!vxsi_comment_marks(text->rest) || count_numbers(text->rest) >= 3);
    return is_open ? join_lines(text, joined) : VXS_OK;
}

static bool is_letter(char character)
{
    return (character | ('a' - 'A')) >= 'a' && (character | ('a' - 'A')) <= 'z';
}

bool vxsi_looks_numeric(const vxsi_text *text, char *cell)
{
    const char *at = cell;
    while (*at && *at != '#' && !vxsi_is_digit(*at) && !is_letter(*at)) {
        at++;
    }
    if (!vxsi_is_digit(*at)) {
        return *at && strchr("nNiI", *at) && vxsi_text_is_number(text, cell);
    }
    const char *dash = strchr(at, '-');
    return !strpbrk(at, ":/\t;") && (!dash || dash[-1] == 'e' || dash[-1] == 'E');
}

size_t vxsi_numeric_width(const vxsi_text *text, const vxsi_cells *cells)
{
    size_t count = cells->count;
    while (count && !vxsi_looks_numeric(text, cells->at[count - 1])) {
        count--;
    }
    return count;
}

/* A cell such as #DIV/0! or #N/A begins a row with a bad value, not a comment. */
static bool is_spreadsheet_error(const char *line)
{
    size_t length = *line == '#' ? strspn(line + 1, "ABCDEFGHIJKLMNOPQRSTUVWXYZ/0") : 0;
    return length >= 3 && (line[1 + length] == '!' || line[1 + length] == '?' || line[2] == '/');
}

size_t vxsi_comment_marks(const char *line)
{
    size_t blanks = strspn(line, " \t"), marks = strspn(line + blanks, "#%/");
    return marks && !is_spreadsheet_error(line + blanks) ? blanks + marks : 0;
}

bool vxsi_holds_position(const vxsi_table *table, const vxsi_text *text, const vxsi_cells *cells)
{
    for (int axis = 0; axis < 3; axis++) {
        size_t column = table->columns[axis];
        if (column < 2 || column > cells->count ||
            !vxsi_looks_numeric(text, cells->at[column - 1])) {
            return false;
        }
    }
    return true;
}

bool vxsi_is_label(const vxsi_table *table, const char *cell)
{
    /* Between separators, a mark alone is a label. Before a blank it begins a comment. */
    char after = cell[vxsi_comment_marks(cell)];
    return after ? after != ' ' : table->separator != 0;
}
