/* Numbers as text, with the fewest digits that read back as the same float. */
#include "io/trimesh/writer.h"

#include <float.h>
#include <math.h>
#include <stdio.h>

enum { LONGEST_NUMBER = 32 };

/* A number, and what its text must give from two origins: the trimesh's and the reader's. */
typedef struct target {
    double value;
    double origins[2];
    float offsets[2];
} target;

static bool reads_back(const target *wanted, double read)
{
    return (float)(read - wanted->origins[0]) == wanted->offsets[0] &&
           (float)(read - wanted->origins[1]) == wanted->offsets[1];
}

static char *print_decimal(uint64_t digits, int decimals, char *at)
{
    char reversed[LONGEST_NUMBER];
    int length = 0;
    do {
        reversed[length++] = (char)('0' + digits % 10);
        digits /= 10;
    } while (digits || length <= decimals);
    while (length) {
        if (length == decimals) {
            *at++ = '.';
        }
        *at++ = reversed[--length];
    }
    *at++ = ' ';
    return at;
}

char *vxsi_print_integer(uint64_t value, char *at)
{
    return print_decimal(value, 0, at);
}

static char *print_with_library(const target *wanted, locale_t locale, char *at)
{
    locale_t hosts = uselocale(locale);
    int length = 0;
    for (int digits = FLT_DIG; digits <= DBL_DECIMAL_DIG; digits++) {
        length = snprintf(at, LONGEST_NUMBER, "%.*g ", digits, wanted->value);
        if (reads_back(wanted, strtod(at, NULL))) {
            break;
        }
    }
    uselocale(hosts);
    return at + length;
}

/* Searching with snprintf and strtod is many times slower. While the digits and the power of ten
 * are exact as doubles, their quotient is what strtod would return. */
static char *print_number(const target *wanted, locale_t locale, char *at)
{
    double magnitude = fabs(wanted->value), scale = 1;
    bool needs_no_exponent = magnitude == 0 || magnitude >= 1e-5;
    for (int decimals = 0; needs_no_exponent && magnitude * scale < 0x1p52; decimals++) {
        int64_t digits = (int64_t)(magnitude * scale + 0.5);
        if (reads_back(wanted, copysign((double)digits / scale, wanted->value))) {
            *at = '-';
            return print_decimal((uint64_t)digits, decimals, signbit(wanted->value) ? at + 1 : at);
        }
        scale *= 10;
    }
    return print_with_library(wanted, locale, at);
}

char *vxsi_print_position(const vxsi_trimesh_writer *writer, const float *position, char *at)
{
    for (int axis = 0; axis < 3; axis++) {
        double world = vxsi_world_coordinate(writer, position, axis);
        double own = writer->desc.origin[axis], readers = writer->reading_origin[axis];
        target wanted = {world, {own, readers}, {(float)(world - own), (float)(world - readers)}};
        at = print_number(&wanted, writer->locale, at);
    }
    return at;
}

char *vxsi_print_floats(const vxsi_trimesh_writer *writer, const float *values, int count, char *at)
{
    for (int i = 0; i < count; i++) {
        at = print_number(&(target){values[i], {0, 0}, {values[i], values[i]}}, writer->locale, at);
    }
    return at;
}

char *vxsi_print_vertex_line(const vxsi_trimesh_writer *writer, const vxsi_record *record, char *at)
{
    at = vxsi_print_position(writer, record->position, at);
    at = vxsi_print_floats(writer, record->normal, record->normal ? 3 : 0, at);
    return vxsi_end_line(vxsi_print_floats(writer, record->radius, record->radius ? 1 : 0, at));
}

char *vxsi_print_triangle_line(const vxsi_trimesh_writer *writer, const vxsi_record *record,
                               char *at)
{
    (void)writer;
    at = vxsi_print_integer(3, at);
    for (int i = 0; i < 3; i++) {
        at = vxsi_print_integer(record->corners[i], at);
    }
    return vxsi_end_line(at);
}
