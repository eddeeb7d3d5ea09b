/* The words, numbers and units of text headers. Numbers expect the C locale. */
#ifndef VXSI_IO_DENSE_TEXT_H
#define VXSI_IO_DENSE_TEXT_H

#include "io/bytes.h"

#include <stdio.h>

static inline bool vxsi_starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

/* Whether the word is one of a list with bars between them, in any letter case. */
bool vxsi_is_among(const char *word, const char *list);

/* What ends the lines of a header. Values may follow a line, so only the first can tell whether a
 * lone CR does. */
static inline char vxsi_line_ending(const char *text)
{
    const char *end = text + strcspn(text, "\r\n");
    return end[0] == '\r' && end[strspn(end, "\r")] != '\n' ? '\r' : '\n';
}

/* Cuts blanks off both ends, in place. */
char *vxsi_trim(char *text);

static inline void vxsi_put_text(vxsi_bytes *text, const char *piece)
{
    vxsi_bytes_put(text, piece, strlen(piece));
}

/* For a piece of up to 255 bytes. */
void vxsi_put_format(vxsi_bytes *text, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Text from metadata, with spaces for its line breaks and the other forbidden characters. */
void vxsi_put_inline(vxsi_bytes *text, const char *piece, const char *forbidden);

/* The lead, and number / scale in the fewest digits that give the number when multiplied again. */
void vxsi_put_number(vxsi_bytes *text, const char *lead, double number, double scale);

typedef struct vxsi_unit {
    const char *name;
    double scale;       /* a file's lengths are multiplied by this to give the world's */
    double millimetres; /* in one of the world's units; 0 if that is not known */
} vxsi_unit;

/* Known lengths become millimetres, but for angstroms, which are too small a part of one for most
 * programs. Any other word is its own name, and changes nothing. */
vxsi_unit vxsi_unit_named(const char *word);

/* What lengths in the world of one unit are divided by, to write them in another. */
double vxsi_unit_divisor(vxsi_unit world, vxsi_unit written);

#endif
