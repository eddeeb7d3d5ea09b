/* Reading a stretch of a file as lines, words and numbers, in any locale, or as bytes. */
#ifndef VXSI_IO_TRIMESH_TEXT_H
#define VXSI_IO_TRIMESH_TEXT_H

#include "device/host_memory.h"
#include "io/bytes.h"
#include "io/message.h"
#include "io/source.h"
#include "io/trimesh/decimal.h"

#include <locale.h>

/* The first word of some kind in a file. */
typedef struct vxsi_sighting {
    uint64_t line; /* 0: there is none */
    vxsi_quoted word;
} vxsi_sighting;

/* Whether a comma is a decimal mark is decided from the whole file. */
typedef struct vxsi_commas {
    vxsi_sighting first;
    bool saw_point, saw_sure_comma;
} vxsi_commas;

typedef struct vxsi_text {
    const vxsi_source *source;
    locale_t locale;
    char comment;    /* what begins one, or 0 */
    uint64_t loaded; /* the offset in the file at which the block ends */
    uint64_t stop;   /* about where the reading will end */
    uint64_t limit;  /* reading fails past this */
    /* Only on the calling thread, which may have to read any length. */
    vxsi_claim *claim;
    const vxs_progress *progress;

    vxsi_bytes block; /* the present line, and what has been read after it */
    size_t next;      /* in block, after the line */
    size_t most_held;
    uint64_t line; /* from 1; 0 where a failure belongs to no line */
    char *rest;    /* of the line, which may be changed in place */
    char *end;     /* of the line, without its comment */
    size_t ending_length;
    char ending; /* the last byte of its line ending */
    bool ended;  /* there was no next line, and the rest is empty */
    vxsi_commas commas;
} vxsi_text;

/* Passes a status on. The message of a fault in the file gains the line, unless that is 0. */
vxs_status vxsi_at_line(vxs_status status, uint64_t line);

/* The offset in the file after the present line, or after the bytes taken. */
static inline uint64_t vxsi_text_offset(const vxsi_text *text)
{
    return text->loaded - (text->block.size - text->next);
}

/* Goes to an offset, which is the end of the given line. */
void vxsi_text_seek(vxsi_text *text, uint64_t offset, uint64_t line);

/* Goes to the next line, which ends in LF, CRLF or CR, and cuts off its comment. */
vxs_status vxsi_text_next_line(vxsi_text *text);

/* Unless words are left on this line, goes to the next that has some. */
vxs_status vxsi_text_find_word(vxsi_text *text);

/* Makes sure that the block holds the next size bytes. */
vxs_status vxsi_text_load(vxsi_text *text, size_t size);

/* Points at the next size bytes, which are valid until the text is used again. */
static inline vxs_status vxsi_text_take(vxsi_text *text, size_t size, const uint8_t **bytes)
{
    VXSI_TRY(text->block.size - text->next < size ? vxsi_text_load(text, size) : VXS_OK);
    *bytes = text->block.data + text->next;
    text->next += size;
    return VXS_OK;
}

vxs_status vxsi_text_skip(vxsi_text *text, uint64_t size);

static inline bool vxsi_is_blank(char character)
{
    return (unsigned char)(character - 1) < ' ';
}

static inline bool vxsi_ends_word(char character)
{
    return (unsigned char)character <= ' ';
}

static inline char *vxsi_skip_blanks(char *at)
{
    while (vxsi_is_blank(*at)) {
        at++;
    }
    return at;
}

/* Passes over blanks, and tells whether the line has more. */
static inline bool vxsi_text_has_word(vxsi_text *text)
{
    return *(text->rest = vxsi_skip_blanks(text->rest));
}

/* The words left on the line. */
uint64_t vxsi_text_count_words(const vxsi_text *text);

/* Takes the line's next word, which is empty if there is none. */
char *vxsi_text_word(vxsi_text *text);

/* The same, in lower case. */
char *vxsi_text_keyword(vxsi_text *text);

/* Takes the next word only if it is this one, which is in lower case, in any letter case. */
static inline bool vxsi_text_take_keyword(vxsi_text *text, const char *keyword)
{
    char *at = text->rest = vxsi_skip_blanks(text->rest);
    for (; *keyword; keyword++, at++) {
        if ((*at | ('a' - 'A')) != *keyword) {
            return false;
        }
    }
    text->rest = vxsi_ends_word(*at) ? at : text->rest;
    return text->rest == at;
}

/* Changes ASCII letters in place, whatever the locale. */
char *vxsi_lower_case(char *word);

/* Whether the word is one of a list that has a space before and after each. */
bool vxsi_is_one_of(const char *word, const char *list);

/* A number with a decimal point or comma. It may be NaN or infinite. */
vxs_status vxsi_text_number(vxsi_text *text, char *word, double *number);

/* Whether vxsi_text_number would take the word. */
bool vxsi_text_is_number(const vxsi_text *text, char *word);

/* Takes the line's next word as a number. */
static inline vxs_status vxsi_text_real(vxsi_text *text, double *number)
{
    bool has_point = false;
    char *word = vxsi_skip_blanks(text->rest);
    const char *end = vxsi_parse_decimal(word, number, &has_point);
    if (!end || !vxsi_ends_word(*end)) {
        return vxsi_text_number(text, vxsi_text_word(text), number);
    }
    text->commas.saw_point |= has_point;
    text->rest = word + (end - word);
    return VXS_OK;
}

/* Takes the line's next count words as numbers. */
vxs_status vxsi_text_reals(vxsi_text *text, int count, double *numbers);

/* Takes the line's next word as a number that is most likely a whole one. */
static inline vxs_status vxsi_text_whole_number(vxsi_text *text, double *number)
{
    int64_t integer = 0;
    char *word = vxsi_skip_blanks(text->rest);
    const char *end = vxsi_parse_integer(word, &integer);
    if (!end || !vxsi_ends_word(*end)) {
        return vxsi_text_reals(text, 1, number);
    }
    *number = (double)integer;
    text->rest = word + (end - word);
    return VXS_OK;
}

/* Fails unless the number is whole and not negative. */
static inline vxs_status vxsi_to_count(double number, uint64_t *count)
{
    if (!(number >= 0 && number < 0x1p53 && (double)(int64_t)number == number)) {
        return VXSI_FAIL(VXS_ERROR_FORMAT, "%.17g is not a count", number);
    }
    *count = (uint64_t)(int64_t)number;
    return VXS_OK;
}

/* Takes the line's next word as such a number. */
vxs_status vxsi_text_count(vxsi_text *text, uint64_t *count);

/* These add what was seen in one stretch of a file to what was seen in others. */
void vxsi_merge_sighting(vxsi_sighting *all, const vxsi_sighting *more);
void vxsi_merge_commas(vxsi_commas *all, const vxsi_commas *more);

/* Fails if the commas of a whole file have two meanings. */
vxs_status vxsi_check_commas(const vxsi_commas *commas);

#endif
