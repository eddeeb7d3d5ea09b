/* The commonest decimal numbers, several times faster than strtod and with the same result. */
#ifndef VXSI_IO_TRIMESH_DECIMAL_H
#define VXSI_IO_TRIMESH_DECIMAL_H

#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

static inline bool vxsi_is_digit(char character)
{
    return character >= '0' && character <= '9';
}

/* Reads digits with an optional sign, and returns what follows, or NULL if there are none or
 * more than a double can hold. */
static inline const char *vxsi_parse_integer(const char *at, int64_t *integer)
{
    enum { MOST_DIGITS = 15 };
    bool negative = *at == '-';
    at += negative || *at == '+';
    int64_t value = 0;
    int digits = 0;
    for (; vxsi_is_digit(at[digits]); digits++) {
        if (digits == MOST_DIGITS) {
            return NULL;
        }
        value = value * 10 + (at[digits] - '0');
    }
    *integer = negative ? -value : value;
    return digits ? at + digits : NULL;
}

/* Appends a run of digits to a number, and returns what follows. It stops before overflowing. */
static inline const char *vxsi_parse_digits(const char *at, uint64_t *digits)
{
    for (; vxsi_is_digit(*at) && *digits < UINT64_MAX / 10; at++) {
        *digits = *digits * 10 + (uint64_t)(*at - '0');
    }
    return at;
}

/* The double nearest digits / 10^places, where 5^places fits in a word. */
static inline double vxsi_divide_by_power_of_ten(uint64_t digits, int places)
{
    __extension__ typedef unsigned __int128 two_words;
    uint64_t fives = 1;
    for (int i = 0; i < places; i++) {
        fives *= 5;
    }
    if (digits >> 53 == 0 && fives >> 53 == 0) {
        return (double)digits / ((double)fives * (double)(INT64_C(1) << places));
    }
    if (!digits) {
        return 0;
    }
    /* The quotient has bits to spare, and its lowest tells the rounding of any remainder. */
    int up = __builtin_clzll(digits), down = __builtin_clzll(fives);
    two_words dividend = (two_words)(digits << up) << 62;
    uint64_t divisor = fives << down, quotient = (uint64_t)(dividend / divisor);
    quotient |= (two_words)quotient * divisor != dividend;
    return ldexp((double)(int64_t)quotient, down - up - 62 - places);
}

/* False unless the whole word is such a number: at most 19 digits, over at most 10^27. */
static inline bool vxsi_parse_decimal(const char *word, double *number)
{
    enum { MOST_PLACES = 27 };
    const char *start = word + (*word == '-' || *word == '+');
    uint64_t digits = 0;
    int64_t places = 0, exponent = 0;
    const char *at = vxsi_parse_digits(start, &digits);
    if (at == start) {
        return false;
    }
    if (*at == '.') {
        start = at + 1;
        at = vxsi_parse_digits(start, &digits);
        places = at - start;
    }
    at = *at == 'e' || *at == 'E' ? vxsi_parse_integer(at + 1, &exponent) : at;
    places -= exponent;
    if (!at || *at || places < 0 || places > MOST_PLACES) {
        return false;
    }
    double magnitude = vxsi_divide_by_power_of_ten(digits, (int)places);
    *number = *word == '-' ? -magnitude : magnitude;
    return true;
}

#endif
