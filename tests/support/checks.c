#include "test.h"

#include <inttypes.h>

void test_check_status_at(const char *file, int line, const char *call, vxs_status status,
                          vxs_status expected, const char *words)
{
    if (status != expected) {
        test_fail_at(file, line, "%s gave \"%s\", not \"%s\"", call, vxs_status_name(status),
                     vxs_status_name(expected));
    }
    if (status != VXS_OK && (!*vxs_last_error() || !strstr(vxs_last_error(), words))) {
        test_fail_at(file, line, "the message of %s does not say \"%s\"", call, words);
    }
}

void test_check_equal_at(const char *file, int line, const char *text, int64_t value,
                         int64_t expected)
{
    if (value != expected) {
        test_fail_at(file, line, "%s is %" PRId64 ", not %" PRId64, text, value, expected);
    }
}

void test_check_near_at(const char *file, int line, const char *text, double value, double expected,
                        double tolerance)
{
    if (!(value == expected || fabs(value - expected) <= tolerance ||
          (isnan(value) && isnan(expected)))) {
        test_fail_at(file, line, "%s is %.17g, not within %g of %.17g", text, value, tolerance,
                     expected);
    }
}

void test_check_string_at(const char *file, int line, const char *text, const char *value,
                          const char *expected)
{
    if (!value || strcmp(value, expected) != 0) {
        test_fail_at(file, line, "%s is \"%s\", not \"%s\"", text, value ? value : "(null)",
                     expected);
    }
}

void test_check_bytes_at(const char *file, int line, const char *text, const void *bytes,
                         const void *expected, size_t size)
{
    const unsigned char *ours = bytes;
    const unsigned char *theirs = expected;
    if (size == 0 || memcmp(ours, theirs, size) == 0) {
        return;
    }
    size_t i = 0;
    while (ours[i] == theirs[i]) {
        i++;
    }
    test_fail_at(file, line, "byte %zu of %s is 0x%02x, not 0x%02x", i, text, ours[i], theirs[i]);
}
