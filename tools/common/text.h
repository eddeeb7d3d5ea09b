/* Bytes and numbers as text that is safe to show. */
#ifndef TOOLS_COMMON_TEXT_H
#define TOOLS_COMMON_TEXT_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#define PRINTF_LIKE(position) __attribute__((format(printf, position, (position) + 1)))

/* Short text by value, so that a call can be an argument of printf. */
typedef struct short_text {
    char text[128];
} short_text;

/* Cuts what does not fit. */
short_text short_format(const char *format, ...) PRINTF_LIKE(1);
void short_append(short_text *to, const char *format, ...) PRINTF_LIKE(2);

/* Whether a list of words between spaces has that one. */
bool has_word(const char *list, const char *word);

/* The fewest digits that read back as the same double, or float. */
short_text number_text(double number);
short_text float_text(float number);

/* Such as "1.5 MiB". */
short_text bytes_text(uint64_t bytes);

typedef struct character {
    size_t size; /* 1 if it is not valid */
    uint32_t code;
    bool valid;
    bool control;
} character;

/* The UTF-8 character at the start of size bytes. */
character first_character(const char *bytes, size_t size);

/* How many bytes at the start are printable ASCII, and none of those excepted. */
size_t printable_prefix(const char *bytes, size_t size, const char *except);

/* Writes control characters and invalid UTF-8 as \xNN, and the rest as it is. */
void put_escaped(FILE *stream, const char *text);

#endif
