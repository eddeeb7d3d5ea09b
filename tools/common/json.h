/* One line of JSON, built in memory so that a failure prints none of it.
 *
 * Each call that adds a value takes the member's name, which is NULL in an array or at the top. */
#ifndef TOOLS_COMMON_JSON_H
#define TOOLS_COMMON_JSON_H

#include "text.h"

typedef struct json_writer {
    FILE *stream;
    char *text;
    size_t size;
    bool needs_comma;
    bool for_people; /* floats get only a float's digits, and NaN and infinity keep their names */
} json_writer;

/* The writer must stay where it is until json_finish or json_print. */
void json_start(json_writer *json);

/* The text, to be freed. */
char *json_finish(json_writer *json);

/* Ends the writer, and prints the line if it is complete. */
bool json_print(json_writer *json, bool complete);

/* Prints what there is so far of a long report, which can no longer fail. */
void json_print_part(json_writer *json);

void json_open_object(json_writer *json, const char *name);
void json_close_object(json_writer *json);
void json_open_array(json_writer *json, const char *name);
void json_close_array(json_writer *json);

void json_null(json_writer *json, const char *name);
void json_bool(json_writer *json, const char *name, bool truth);
void json_integer(json_writer *json, const char *name, int64_t integer);
void json_count(json_writer *json, const char *name, uint64_t count);

/* NaN and infinity become null. */
void json_number(json_writer *json, const char *name, double number);
void json_float(json_writer *json, const char *name, float number);
void json_numbers(json_writer *json, const char *name, const double *numbers, size_t count);

/* Invalid UTF-8 becomes U+FFFD. */
void json_string(json_writer *json, const char *name, const char *text);
void json_sized_string(json_writer *json, const char *name, const char *bytes, size_t size);

#endif
