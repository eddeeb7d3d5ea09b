#include "text.h"

#include <float.h>
#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>
#include <wctype.h>

short_text short_format(const char *format, ...)
{
    short_text result;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(result.text, sizeof result.text, format, arguments);
    va_end(arguments);
    return result;
}

void short_append(short_text *to, const char *format, ...)
{
    size_t used = strlen(to->text);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(to->text + used, sizeof to->text - used, format, arguments);
    va_end(arguments);
}

/* %g drops trailing zeros, so the search can start at the digits that every normal number keeps. */
short_text number_text(double number)
{
    for (int digits = isnormal(number) ? DBL_DIG : 1;; digits++) {
        short_text result = short_format("%.*g", digits, number);
        if (digits == DBL_DECIMAL_DIG || strtod(result.text, NULL) == number) {
            return result;
        }
    }
}

short_text float_text(float number)
{
    for (int digits = isnormal(number) ? FLT_DIG : 1;; digits++) {
        short_text result = short_format("%.*g", digits, (double)number);
        if (digits == FLT_DECIMAL_DIG || strtof(result.text, NULL) == number) {
            return result;
        }
    }
}

bool has_word(const char *list, const char *word)
{
    size_t size = strlen(word);
    for (const char *at = strstr(list, word); at; at = strstr(at + 1, word)) {
        if ((at == list || at[-1] == ' ') && (!at[size] || at[size] == ' ')) {
            return true;
        }
    }
    return false;
}

short_text bytes_text(uint64_t bytes)
{
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    double amount = (double)bytes;
    size_t unit = 0;
    while (amount >= 1024 && unit + 1 < sizeof units / sizeof *units) {
        amount /= 1024;
        unit++;
    }
    return short_format("%.*f %s", unit ? 1 : 0, amount, units[unit]);
}

/* Marks, embeddings, overrides and isolates, which would reorder the rest of a line. */
static bool is_bidi_control(wchar_t code)
{
    return code == 0x061c || code == 0x200e || code == 0x200f ||
           (code >= 0x202a && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
}

character first_character(const char *bytes, size_t size)
{
    mbstate_t state;
    memset(&state, 0, sizeof state);
    wchar_t code = 0;
    size_t used = mbrtowc(&code, bytes, size, &state);
    if (used > size || code > 0x10ffff) {
        return (character){.size = 1};
    }
    return (character){.size = used ? used : 1,
                       .code = (uint32_t)code,
                       .valid = true,
                       .control = iswcntrl((wint_t)code) || is_bidi_control(code)};
}

size_t printable_prefix(const char *bytes, size_t size, const char *except)
{
    size_t count = 0;
    while (count < size && bytes[count] >= ' ' && bytes[count] <= '~' &&
           !strchr(except, bytes[count])) {
        count++;
    }
    return count;
}

void put_escaped(FILE *stream, const char *text)
{
    for (const char *end = text + strlen(text); text < end;) {
        size_t plain = printable_prefix(text, (size_t)(end - text), "");
        character next = plain ? (character){.size = plain, .valid = true}
                               : first_character(text, (size_t)(end - text));
        if (next.valid && !next.control) {
            fwrite(text, 1, next.size, stream);
        } else {
            for (size_t i = 0; i < next.size; i++) {
                fprintf(stream, "\\x%02x", (unsigned char)text[i]);
            }
        }
        text += next.size;
    }
}
