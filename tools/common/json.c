#include "json.h"

#include "allocate.h"
#include "console.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

void json_start(json_writer *json)
{
    *json = (json_writer){0};
    json->stream = open_memstream(&json->text, &json->size);
    if (!json->stream) {
        exit_out_of_memory();
    }
}

char *json_finish(json_writer *json)
{
    if (ferror(json->stream) || fclose(json->stream) != 0) {
        exit_out_of_memory();
    }
    return json->text;
}

void json_print_part(json_writer *json)
{
    char *text = json_finish(json);
    bool needs_comma = json->needs_comma;
    print_part(text);
    free(text);
    json_start(json);
    json->needs_comma = needs_comma;
}

bool json_print(json_writer *json, bool complete)
{
    char *text = json_finish(json);
    if (complete) {
        print_line("%s", text);
    }
    free(text);
    return complete && flush_results();
}

static void put_string(FILE *stream, const char *bytes, size_t size)
{
    fputc('"', stream);
    for (size_t at = 0; at < size;) {
        size_t plain = printable_prefix(bytes + at, size - at, "\"\\");
        character next = plain ? (character){.size = plain, .valid = true}
                               : first_character(bytes + at, size - at);
        if (!next.valid || next.control) {
            fprintf(stream, "\\u%04" PRIx32, next.valid ? next.code : 0xfffdU);
        } else if (next.code == '"' || next.code == '\\') {
            fprintf(stream, "\\%c", bytes[at]);
        } else {
            fwrite(bytes + at, 1, next.size, stream);
        }
        at += next.size;
    }
    fputc('"', stream);
}

static void put_value(json_writer *json, const char *name, const char *text)
{
    if (json->needs_comma) {
        fputs(", ", json->stream);
    }
    if (name) {
        put_string(json->stream, name, strlen(name));
        fputs(": ", json->stream);
    }
    fputs(text, json->stream);
    json->needs_comma = true;
}

void json_open_object(json_writer *json, const char *name)
{
    put_value(json, name, "{");
    json->needs_comma = false;
}

void json_close_object(json_writer *json)
{
    fputc('}', json->stream);
    json->needs_comma = true;
}

void json_open_array(json_writer *json, const char *name)
{
    put_value(json, name, "[");
    json->needs_comma = false;
}

void json_close_array(json_writer *json)
{
    fputc(']', json->stream);
    json->needs_comma = true;
}

void json_null(json_writer *json, const char *name)
{
    put_value(json, name, "null");
}

void json_bool(json_writer *json, const char *name, bool truth)
{
    put_value(json, name, truth ? "true" : "false");
}

void json_integer(json_writer *json, const char *name, int64_t integer)
{
    put_value(json, name, short_format("%" PRId64, integer).text);
}

void json_count(json_writer *json, const char *name, uint64_t count)
{
    put_value(json, name, short_format("%" PRIu64, count).text);
}

void json_number(json_writer *json, const char *name, double number)
{
    if (isfinite(number) || json->for_people) {
        put_value(json, name, number_text(number).text);
    } else {
        json_null(json, name);
    }
}

/* JSON readers parse into doubles, so they need a double's digits to get the exact value. */
void json_float(json_writer *json, const char *name, float number)
{
    if (json->for_people) {
        put_value(json, name, float_text(number).text);
    } else {
        json_number(json, name, (double)number);
    }
}

void json_numbers(json_writer *json, const char *name, const double *numbers, size_t count)
{
    json_open_array(json, name);
    for (size_t i = 0; i < count; i++) {
        json_number(json, NULL, numbers[i]);
    }
    json_close_array(json);
}

void json_string(json_writer *json, const char *name, const char *text)
{
    json_sized_string(json, name, text, strlen(text));
}

void json_sized_string(json_writer *json, const char *name, const char *bytes, size_t size)
{
    put_value(json, name, "");
    put_string(json->stream, bytes, size);
}
