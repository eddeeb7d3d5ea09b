/* What a table's first lines have shown so far. For table_header.c and table_columns.c. */
#ifndef VXSI_IO_TRIMESH_TABLE_OPENING_H
#define VXSI_IO_TRIMESH_TABLE_OPENING_H

#include "io/trimesh/table.h"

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

static inline vxs_status next_line(opening *self)
{
    self->here = (place){vxsi_text_offset(self->text), self->text->line, true};
    return vxsi_next_record(self->text, &self->joined);
}

static inline vxs_status go_to(opening *self, place line)
{
    vxsi_text_seek(self->text, line.offset, line.line);
    return next_line(self);
}

/* Splits the present line from one of its bytes on, and leaves it as it is. */
static inline vxs_status split(opening *self, size_t from, char separator)
{
    self->copy.size = 0;
    vxsi_bytes_put(&self->copy, self->text->rest + from, strlen(self->text->rest + from) + 1);
    VXSI_TRY(self->copy.status);
    return vxsi_split_cells((char *)self->copy.data, separator, &self->storage, &self->cells);
}

static inline size_t count_numeric(const opening *self, bool without_blanks)
{
    size_t count = 0;
    for (size_t i = 0; i < self->cells.count; i++) {
        char *cell = self->cells.at[i];
        count += vxsi_looks_numeric(self->text, cell) && !(without_blanks && strchr(cell, ' '));
    }
    return count;
}

static inline bool is_number(const opening *self, size_t column)
{
    return column <= self->cells.count &&
           vxsi_text_is_number(self->text, self->cells.at[column - 1]);
}

/* Given the cells of the first row, and its place. */
vxs_status vxsi_table_choose_columns(opening *self, place row);

#endif
