/* Metadata values from text. Only what JSON would call a number is taken for one unasked, so that
 * 007, 0x10 and nan stay text. */
#include "base/c_locale.h"
#include "base/float_mode.h"
#include "grid/entries.h"
#include "kernel/element.h"

#include <errno.h>

enum { MOST_PARTS = 16 };

typedef struct entry_type {
    const char *name;
    vxs_type element;
    size_t parts;
} entry_type;

/* The first that can hold some numbers is the one that they get. */
static const entry_type types[] = {
    {"int32", VXS_TYPE_INT32, 1},  {"int64", VXS_TYPE_INT64, 1}, {"double", VXS_TYPE_DOUBLE, 1},
    {"float", VXS_TYPE_FLOAT, 1},  {"half", VXS_TYPE_HALF, 1},   {"vec2i", VXS_TYPE_INT32, 2},
    {"vec2d", VXS_TYPE_DOUBLE, 2}, {"vec2s", VXS_TYPE_FLOAT, 2}, {"vec3i", VXS_TYPE_INT32, 3},
    {"vec3d", VXS_TYPE_DOUBLE, 3}, {"vec3s", VXS_TYPE_FLOAT, 3}, {"vec4i", VXS_TYPE_INT32, 4},
    {"vec4d", VXS_TYPE_DOUBLE, 4}, {"vec4s", VXS_TYPE_FLOAT, 4}, {"mat4d", VXS_TYPE_DOUBLE, 16},
    {"mat4s", VXS_TYPE_FLOAT, 16}};

static const char digits[] = "0123456789";

/* These return what follows the number, or NULL. */

static const char *read_integer(const char *text, vxs_type type, uint8_t *element)
{
    char *end = NULL;
    errno = 0;
    int64_t number = strtoll(text, &end, 10);
    memcpy(element, &number, vxs_type_info_of(type)->size);
    return end == text || errno || (type == VXS_TYPE_INT32 && number != (int32_t)number) ? NULL
                                                                                         : end;
}

static const char *read_real(const char *text, vxs_type type, uint8_t *element)
{
    char *end = NULL;
    double number = strtod(text, &end);
    vxsi_element_cast(element, type, &number, VXS_TYPE_DOUBLE);
    return end != text && isfinite(vxs_type_to_double(type, element)) ? end : NULL;
}

/* A whole number that no integer holds is more likely a serial number than a quantity. */
static const char *skip_plain_number(const char *text)
{
    const char *start = text + (*text == '-'), *rest = start + strspn(start, digits);
    if (rest == start || (*start == '0' && rest > start + 1)) {
        return NULL;
    }
    if (*rest == '.' && !strspn(rest + 1, digits)) {
        return NULL;
    }
    uint8_t unused[sizeof(double)];
    return *rest && strchr(".eE", *rest) ? read_real(text, VXS_TYPE_DOUBLE, unused)
                                         : read_integer(text, VXS_TYPE_INT64, unused);
}

static bool holds_plain_numbers(const char *text)
{
    const char *rest = skip_plain_number(text);
    while (rest && *rest == ',') {
        rest = skip_plain_number(rest + 1);
    }
    return rest && !*rest;
}

static bool read_parts(const entry_type *type, const char *text, uint8_t *value)
{
    const vxs_type_info *info = vxs_type_info_of(type->element);
    for (size_t i = 0; i < type->parts; i++) {
        text = (info->kind == VXS_KIND_INTEGER ? read_integer : read_real)(text, type->element,
                                                                           value + i * info->size);
        if (!text || *text++ != (i + 1 < type->parts ? ',' : '\0')) {
            return false;
        }
    }
    return true;
}

static const char *type_for(const char *text)
{
    uint8_t unused[MOST_PARTS * sizeof(double)];
    for (size_t i = 0; holds_plain_numbers(text) && i < VXSI_COUNT_OF(types); i++) {
        if (read_parts(&types[i], text, unused)) {
            return types[i].name;
        }
    }
    return strcmp(text, "true") == 0 || strcmp(text, "false") == 0 ? "bool" : "string";
}

static vxs_status set_bool(vxs_metadata *metadata, const char *name, const char *text)
{
    static const char *const words[] = {"false", "true", "no", "yes", "0", "1"};
    for (size_t i = 0; i < VXSI_COUNT_OF(words); i++) {
        if (strcmp(text, words[i]) == 0) {
            return vxs_metadata_set(metadata,
                                    &(vxs_metadata_entry){name, "bool", &(bool){i % 2}, 1});
        }
    }
    return VXSI_FAIL(VXS_ERROR_ARGUMENT, "%.100s has the type bool, which takes true or false",
                     name);
}

static vxs_status set_numbers(vxs_metadata *metadata, const char *name, const entry_type *type,
                              const char *text)
{
    const vxs_type_info *info = vxs_type_info_of(type->element);
    uint8_t value[MOST_PARTS * sizeof(double)];
    VXSI_REQUIRE(read_parts(type, text, value),
                 "%.100s has the type %s, which takes %zu %snumber%s within the range of %s", name,
                 type->name, type->parts, info->kind == VXS_KIND_INTEGER ? "whole " : "",
                 type->parts > 1 ? "s, between commas," : "", info->name);
    return vxs_metadata_set(
        metadata, &(vxs_metadata_entry){name, type->name, value, type->parts * info->size});
}

vxs_status vxsi_metadata_parse(vxs_metadata *metadata, const char *name, const char *type,
                               const char *text)
{
    VXSI_STANDARD_FLOAT_MODE;
    VXSI_USE_C_LOCALE;
    type = type ? type : type_for(text);
    if (strcmp(type, "string") == 0) {
        return vxs_metadata_set(metadata, &(vxs_metadata_entry){name, type, text, strlen(text)});
    }
    for (size_t i = 0; i < VXSI_COUNT_OF(types); i++) {
        if (strcmp(type, types[i].name) == 0) {
            return set_numbers(metadata, name, &types[i], text);
        }
    }
    VXSI_REQUIRE(strcmp(type, "bool") == 0, "a value of the type %.100s cannot be made from text",
                 type);
    return set_bool(metadata, name, text);
}
