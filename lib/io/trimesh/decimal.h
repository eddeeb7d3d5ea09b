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

/* Appends a run of digits to a number, which may wrap around, and returns what follows. */
static inline const char *vxsi_parse_digits(const char *at, uint64_t *digits)
{
    uint64_t value = *digits;
    for (; vxsi_is_digit(*at); at++) {
        value = value * 10 + (uint64_t)(*at - '0');
    }
    *digits = value;
    return at;
}

/* Those that are exact as doubles. */
enum { VXSI_POWERS_OF_TEN = 23 };
static const double vxsi_powers_of_ten[VXSI_POWERS_OF_TEN] = {
    1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8,  1e9,  1e10, 1e11,
    1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};

/* The double nearest digits / 10^places, where 5^places fits in a word. */
static inline double vxsi_divide_by_power_of_ten(uint64_t digits, int places)
{
    __extension__ typedef unsigned __int128 two_words;
    if (digits >> 53 == 0 && places < VXSI_POWERS_OF_TEN) {
        return (double)(int64_t)digits / vxsi_powers_of_ten[places];
    }
    if (!digits) {
        return 0;
    }
    uint64_t fives = 1;
    for (int i = 0; i < places; i++) {
        fives *= 5;
    }
    /* The quotient has bits to spare, and its lowest tells the rounding of any remainder. */
    int up = __builtin_clzll(digits), down = __builtin_clzll(fives);
    two_words dividend = (two_words)(digits << up) << 62;
    uint64_t divisor = fives << down, quotient = (uint64_t)(dividend / divisor);
    quotient |= (two_words)quotient * divisor != dividend;
    return ldexp((double)(int64_t)quotient, down - up - 62 - places);
}

static inline ptrdiff_t vxsi_count_leading_zeros(const char *at)
{
    ptrdiff_t zeros = 0;
    for (; *at == '0' || *at == '.'; at++) {
        zeros += *at == '0';
    }
    return zeros;
}

/* Reads a number of at most 19 digits, over at most 10^27, and returns what follows. For anything
 * else it returns NULL. */
static inline const char *vxsi_parse_decimal(const char *word, double *number, bool *has_point)
{
    enum { MOST_DIGITS = 19, MOST_PLACES = 27 };
    const char *start = word + (*word == '-' || *word == '+');
    uint64_t digits = 0;
    int64_t places = 0, exponent = 0;
    const char *at = vxsi_parse_digits(start, &digits);
    ptrdiff_t whole = at - start;
    *has_point = *at == '.';
    if (*has_point) {
        at = vxsi_parse_digits(at + 1, &digits);
        places = at - start - whole - 1;
    }
    if (!whole || (whole + places > MOST_DIGITS &&
                   whole + places - vxsi_count_leading_zeros(start) > MOST_DIGITS)) {
        return NULL;
    }
    at = *at == 'e' || *at == 'E' ? vxsi_parse_integer(at + 1, &exponent) : at;
    places -= exponent;
    if (places < 0 || places > MOST_PLACES) {
        return NULL;
    }
    *number = copysign(vxsi_divide_by_power_of_ten(digits, (int)places), 1 - 2 * (*word == '-'));
    return at;
}

#endif
