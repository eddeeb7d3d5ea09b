/* Reading a text file as lines, words and numbers, in any locale. */
#ifndef VXSI_IO_TRIMESH_TEXT_H
#define VXSI_IO_TRIMESH_TEXT_H

#include "io/message.h"
#include "io/trimesh/decimal.h"
#include "io/trimesh/soup.h"

#include <locale.h>

typedef struct vxsi_text {
    vxsi_soup *soup;
    vxsi_cursor cursor;
    vxsi_bytes block; /* the present line, and what has been read after it */
    size_t next;      /* in block, just after the first byte of the line's ending */
    bool after_return;
    bool ends_in_lone_returns;
    char comment; /* what begins one, or 0 */
    locale_t locale;
    uint64_t line; /* from 1; 0 where a failure belongs to no line */
    char *rest;    /* of the line, which may be changed in place; NULL after the last */
    /* Whether a comma is a decimal mark is decided from the whole file. */
    uint64_t first_comma_line;
    vxsi_quoted first_comma;
    bool saw_point, saw_sure_comma;
} vxsi_text;

/* Runs a parser, which starts before the first line. A failure's message gains the line. */
vxs_status vxsi_parse_text(vxsi_soup *soup, char comment, vxs_status (*parse)(vxsi_text *text));

/* Goes to the next line, which ends in LF, CRLF or CR, and cuts off its comment. */
vxs_status vxsi_text_next_line(vxsi_text *text);

/* Unless words are left on this line, goes to the next that has some. */
vxs_status vxsi_text_find_word(vxsi_text *text);

/* Goes to the next line with words, which holds number (from 0) of count things. */
vxs_status vxsi_text_next_item(vxsi_text *text, const char *thing, uint64_t number, uint64_t count);

/* Fails if any later line has words. */
vxs_status vxsi_text_expect_end(vxsi_text *text);

/* The offset in the file after the present line, where binary data may follow. */
uint64_t vxsi_text_offset(const vxsi_text *text);

static inline bool vxsi_is_blank(char character)
{
    return character != 0 && (unsigned char)character <= ' ';
}

static inline char *vxsi_skip_blanks(char *at)
{
    while (vxsi_is_blank(*at)) {
        at++;
    }
    return at;
}

/* Takes the line's next word, which is empty if there is none. */
char *vxsi_text_word(vxsi_text *text);

/* The same, in lower case. */
char *vxsi_text_keyword(vxsi_text *text);

/* Changes ASCII letters in place, whatever the locale. */
char *vxsi_lower_case(char *word);

/* Whether the word is one of a list that has a space before and after each. */
bool vxsi_is_one_of(const char *word, const char *list);

/* A number with a decimal point or comma. It may be NaN or infinite. */
vxs_status vxsi_text_number(vxsi_text *text, char *word, double *number);

/* Whether vxsi_text_number would take the word. */
bool vxsi_text_is_number(const vxsi_text *text, char *word);

/* Takes the line's next count words as numbers. */
vxs_status vxsi_text_numbers(vxsi_text *text, int count, double *numbers);

/* Takes the line's next word as a number that is most likely a whole one. */
vxs_status vxsi_text_whole_number(vxsi_text *text, double *number);

/* Fails unless the number is whole and not negative. */
vxs_status vxsi_to_count(double number, uint64_t *count);

/* Takes the line's next word as such a number. */
vxs_status vxsi_text_count(vxsi_text *text, uint64_t *count);

#endif
