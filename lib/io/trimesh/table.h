/* A table of points, as scanners, scripts and spreadsheets write it. */
#ifndef VXSI_IO_TRIMESH_TABLE_H
#define VXSI_IO_TRIMESH_TABLE_H

#include "io/trimesh/text.h"

/* What a column may hold. */
enum { VXSI_TABLE_NORMAL = 3, VXSI_TABLE_RADIUS = 6, VXSI_TABLE_ROLES = 7 };

/* What a table's first lines decide for all its rows. */
typedef struct vxsi_table {
    const char *wanted;   /* the option that gives the columns, or NULL */
    bool has_many_counts; /* each scan has a line that counts its points */

    char separator;                   /* or 0 for blanks */
    size_t columns[VXSI_TABLE_ROLES]; /* from 1; 0 for what it does not hold */
    size_t header_cells;              /* 0 unless a header keeps the columns in their places */
    bool has_header;
    bool has_labels;         /* no header says so, but the first row begins with a word */
    bool begins_with_number; /* the first row does */
    uint64_t count_line, stated_count;
    uint64_t first_row_line;
    size_t row_cells, row_numbers; /* of the first row */
    vxsi_commas commas;            /* in it */
} vxsi_table;

/* Fails unless the text gives three different columns, by number or by name. */
vxs_status vxsi_check_columns(const char *wanted);

/* Fills in the table, and leaves the text before its first row. */
vxs_status vxsi_table_read_header(vxsi_table *table, vxsi_text *text);

/* The cells of a line, without their quotes and outer blanks, or the empty ones at its end. */
typedef struct vxsi_cells {
    char **at;
    size_t count;
    bool first_is_quoted, second_is_quoted;
} vxsi_cells;

/* Cuts a line up in place. The cells lie in the storage. */
vxs_status vxsi_split_cells(char *line, char separator, vxsi_bytes *storage, vxsi_cells *cells);

/* Goes to the next line. If a quoted cell runs past its end, the rest is the whole record, which
 * is put together in joined. */
vxs_status vxsi_next_record(vxsi_text *text, vxsi_bytes *joined);

/* Whether it is a number, or seems meant for one, as 1,234.5 and 2mm do but a date does not. */
bool vxsi_looks_numeric(const vxsi_text *text, char *cell);

/* The cells up to the last that looks numeric, which leaves out a closing remark. */
size_t vxsi_numeric_width(const vxsi_text *text, const vxsi_cells *cells);

/* The length of the marks that would make the line a comment. */
size_t vxsi_comment_marks(const char *line);

/* Whether a line has numbers for x, y and z, after a first cell that may be a label. */
bool vxsi_holds_position(const vxsi_table *table, const vxsi_text *text, const vxsi_cells *cells);

/* Whether a cell that begins with such marks is a label all the same, such as #1. */
bool vxsi_is_label(const vxsi_table *table, const char *cell);

#endif
