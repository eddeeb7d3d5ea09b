#include "io/dense/text.h"

#include <float.h>
#include <stdarg.h>
#include <strings.h>

#define BLANKS " \t\r"

bool vxsi_is_among(const char *word, const char *list)
{
    for (size_t length = strlen(word);; list++) {
        size_t span = strcspn(list, "|");
        if (span == length && strncasecmp(word, list, length) == 0) {
            return true;
        }
        list += span;
        if (!*list) {
            return false;
        }
    }
}

char *vxsi_trim(char *text)
{
    text += strspn(text, BLANKS);
    for (size_t length = strlen(text); length && strchr(BLANKS, text[length - 1]);) {
        text[--length] = 0;
    }
    return text;
}

void vxsi_put_format(vxsi_bytes *text, const char *format, ...)
{
    char piece[256];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(piece, sizeof piece, format, arguments);
    va_end(arguments);
    vxsi_put_text(text, piece);
}

void vxsi_put_inline(vxsi_bytes *text, const char *piece, const char *forbidden)
{
    for (; *piece; piece++) {
        VXSI_PUT(text, char, strchr("\r\n", *piece) || strchr(forbidden, *piece) ? ' ' : *piece);
    }
}

void vxsi_put_number(vxsi_bytes *text, const char *lead, double number, double scale)
{
    char digits[32];
    for (int count = DBL_DIG; count <= DBL_DECIMAL_DIG; count++) {
        snprintf(digits, sizeof digits, "%.*g", count, number / scale + 0.0);
        if (strtod(digits, NULL) * scale == number) {
            break;
        }
    }
    vxsi_put_format(text, "%s%s", lead, digits);
}

vxsi_unit vxsi_unit_named(const char *word)
{
    static const struct {
        vxsi_unit unit;
        const char *spellings;
    } units[] = {
        {{"m", 1e3, 1}, "meter|meters|metre|metres"},
        {{"cm", 10, 1}, "centimeter|centimeters|centimetre|centimetres"},
        {{"mm", 1, 1}, "millimeter|millimeters|millimetre|millimetres"},
        {{"um", 1e-3, 1},
         "\xc2\xb5m|\xce\xbcm|\xb5m|\\u00b5m|&#181;m|&#xb5;m|micron|microns|micrometer|micrometers|"
         "micrometre|micrometres"},
        {{"nm", 1e-6, 1}, "nanometer|nanometers|nanometre|nanometres"},
        {{"pm", 1e-9, 1}, "picometer|picometers|picometre|picometres"},
        {{"km", 1e6, 1}, "kilometer|kilometers|kilometre|kilometres"},
        {{"inch", 25.4, 1}, "in|inches"},
        {{"ft", 304.8, 1}, "foot|feet"},
        {{"angstrom", 1, 1e-7}, "a|angstroms|\xc3\x85|\xe2\x84\xab|\xc5|\\u00c5|&#197;|&#xc5;"}};
    for (size_t i = 0; i < VXSI_COUNT_OF(units); i++) {
        if (vxsi_is_among(word, units[i].unit.name) || vxsi_is_among(word, units[i].spellings)) {
            return units[i].unit;
        }
    }
    return (vxsi_unit){word, 1, 0};
}

double vxsi_unit_divisor(vxsi_unit world, vxsi_unit written)
{
    bool converts = world.millimetres > 0 && written.millimetres > 0;
    return converts ? written.scale * (written.millimetres / world.millimetres) : 1;
}
