/* Numbers as text, with the fewest digits that read back as the same float. */
#include "io/trimesh/decimal.h"
#include "io/trimesh/writer.h"
#include "kernel/element.h"

#include <float.h>
#include <math.h>
#include <stdio.h>

/* A number, and what its text must give from two origins: the trimesh's and the reader's. */
typedef struct target {
    double value;
    double origins[2];
    float offsets[2];
    double shift; /* which the reader adds first */
} target;

static bool reads_back(const target *wanted, double read)
{
    read += wanted->shift;
    return (float)(read - wanted->origins[0]) == wanted->offsets[0] &&
           (float)(read - wanted->origins[1]) == wanted->offsets[1];
}

/* The digits of a number below 10^8, a byte each in the order of memory. */
static inline uint64_t spread_digits(uint64_t value)
{
    uint64_t fours = value / 10000 | value % 10000 << 32;
    uint64_t hundreds = fours * 10486 >> 20 & 0x0000007F0000007FU;
    uint64_t twos = hundreds | (fours - 100 * hundreds) << 16;
    uint64_t tens = twos * 103 >> 10 & 0x000F000F000F000FU;
    return tens | (twos - 10 * tens) << 8;
}

/* Prints at least width digits, and may write up to seven bytes past them. */
static char *print_digits(uint64_t value, int width, char *at)
{
    enum { EIGHT_DIGITS = 100000000 };
    if (value >= EIGHT_DIGITS || width > 8) {
        at = print_digits(value / EIGHT_DIGITS, VXSI_MAX(width - 8, 1), at);
        value %= EIGHT_DIGITS;
        width = 8;
    }
    uint64_t digits = spread_digits(value);
    int zeros = __builtin_ctzll(digits | UINT64_C(1) << 8 * (8 - width)) / 8;
    digits = (digits | 0x3030303030303030U) >> 8 * zeros;
    memcpy(at, &digits, sizeof digits);
    return at + 8 - zeros;
}

char *vxsi_print_integer(uint64_t value, char *at)
{
    at = print_digits(value, 1, at);
    *at = ' ';
    return at + 1;
}

/* Leaves out the zeros at the end of the decimals. */
static char *print_decimal(uint64_t digits, int decimals, char *at)
{
    char *end = print_digits(digits, decimals + 1, at), *point = end - decimals;
    char tail[VXSI_POWERS_OF_TEN + 1];
    memcpy(tail, point, sizeof tail);
    memcpy(point + 1, tail, sizeof tail);
    *point = '.';
    while (*end == '0') {
        end--;
    }
    end += end > point;
    *end = ' ';
    return end + 1;
}

/* As %g does, for a number below 1. */
static char *print_with_exponent(uint64_t digits, int decimals, char *at)
{
    int later_digits = (int)(print_digits(digits, 1, at) - at) - 1;
    at = stpcpy(print_decimal(digits, later_digits, at) - 1, "e-");
    at = print_digits((uint64_t)(decimals - later_digits), 2, at);
    *at = ' ';
    return at + 1;
}

static char *print_with_library(const target *wanted, locale_t locale, char *at)
{
    locale_t hosts = uselocale(locale);
    int length = 0;
    for (int digits = FLT_DIG; digits <= DBL_DECIMAL_DIG; digits++) {
        length = snprintf(at, VXSI_LONGEST_NUMBER, "%.*g ", digits, wanted->value);
        if (reads_back(wanted, strtod(at, NULL))) {
            break;
        }
    }
    uselocale(hosts);
    return at + length;
}

/* The most decimals whose steps are no finer than the floats there. At most one number with so few
 * reads back, and any with fewer is that one without its last zeros. */
static int coarse_decimals(const target *wanted, double magnitude)
{
    float least = VXSI_MIN(fabsf(wanted->offsets[0]), fabsf(wanted->offsets[1]));
    uint32_t bits = 0;
    memcpy(&bits, &(float){VXSI_MAX(least, (float)magnitude * 0x1p-24F)}, sizeof bits);
    int fraction_bits = FLT_MANT_DIG - 1 - ((int)(bits >> (FLT_MANT_DIG - 1)) - (FLT_MAX_EXP - 1));
    return magnitude == 0 || fraction_bits < 0 ? 0 : fraction_bits * 3 / 10;
}

/* Searching with snprintf and strtod is many times slower. While the digits and the power of ten
 * are exact as doubles, their quotient is what strtod would return. */
static char *print_number(const target *wanted, locale_t locale, char *at)
{
    double magnitude = fabs(wanted->value);
    bool needs_exponent = magnitude != 0 && magnitude < 1e-5;
    for (int decimals = coarse_decimals(wanted, magnitude);
         decimals < VXSI_POWERS_OF_TEN && magnitude * vxsi_powers_of_ten[decimals] < 0x1p52;
         decimals++) {
        double scale = vxsi_powers_of_ten[decimals];
        int64_t digits = (int64_t)(magnitude * scale + 0.5);
        if (reads_back(wanted, copysign((double)digits / scale, wanted->value))) {
            *at = '-';
            at += signbit(wanted->value) != 0;
            return needs_exponent && digits ? print_with_exponent((uint64_t)digits, decimals, at)
                                            : print_decimal((uint64_t)digits, decimals, at);
        }
    }
    return print_with_library(wanted, locale, at);
}

char *vxsi_print_coordinate(const vxsi_trimesh_writer *writer, const float *position, int axis,
                            double shift, char *at)
{
    double world = vxsi_world_coordinate(writer, position, axis);
    double own = writer->desc.origin[axis], readers = writer->reading_origin[axis];
    target wanted = {
        world - shift, {own, readers}, {(float)(world - own), (float)(world - readers)}, shift};
    return print_number(&wanted, writer->locale, at);
}

char *vxsi_print_position(const vxsi_trimesh_writer *writer, const float *position, char *at)
{
    for (int axis = 0; axis < 3; axis++) {
        at = vxsi_print_coordinate(writer, position, axis, 0, at);
    }
    return at;
}

char *vxsi_print_floats(const vxsi_trimesh_writer *writer, const float *values, int count, char *at)
{
    for (int i = 0; i < count; i++) {
        at = print_number(&(target){values[i], {0, 0}, {values[i], values[i]}, 0}, writer->locale,
                          at);
    }
    return at;
}

static char *print_double(double value, locale_t locale, char *at)
{
    locale_t hosts = uselocale(locale);
    int length = snprintf(at, VXSI_LONGEST_NUMBER, "%.*g ", DBL_DIG, value);
    if (strtod(at, NULL) != value) {
        length = snprintf(at, VXSI_LONGEST_NUMBER, "%.*g ", DBL_DECIMAL_DIG, value);
    }
    uselocale(hosts);
    return at + length;
}

static char *print_signed(int64_t value, char *at)
{
    *at = '-';
    return vxsi_print_integer(value < 0 ? 0 - (uint64_t)value : (uint64_t)value, at + (value < 0));
}

char *vxsi_print_element(const vxsi_trimesh_writer *writer, const void *element, vxs_type type,
                         char *at)
{
    double number = vxsi_element_number(element, type);
    if (type == VXS_TYPE_DOUBLE || !isfinite(number)) {
        return print_double(number, writer->locale, at);
    }
    if (type == VXS_TYPE_FLOAT || type == VXS_TYPE_HALF) {
        return vxsi_print_floats(writer, &(float){(float)number}, 1, at);
    }
    return print_signed(type == VXS_TYPE_INT64 ? *(const int64_t *)element : (int64_t)number, at);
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
