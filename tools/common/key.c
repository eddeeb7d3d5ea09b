#include "key.h"

#include "console.h"
#include "selector.h"
#include "suggest.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static const key_choice yes_no[] = {{.word = "yes", .meaning = 1}, {.word = "no"}, {0}};

static const key_choice *choices_of(const key_spec *key)
{
    return key->type == KEY_YES_NO ? yes_no : key->choices;
}

static bool in_range(const key_spec *key, double number)
{
    const key_range *range = key->range;
    return !range || (number <= range->max &&
                      (range->excludes_min ? number > range->min : number >= range->min));
}

static bool is_length(const key_spec *key)
{
    return key->type == KEY_LENGTH || key->type == KEY_LENGTHS || key->type == KEY_LENGTH_PAIR;
}

/* Reads a number and any vx after it. Returns what follows, or NULL. */
static const char *read_length(const key_spec *key, const char *text, vxs_length *length)
{
    char *end = NULL;
    length->value = strtod(text, &end);
    if (end == text || !isfinite(length->value) || !in_range(key, length->value)) {
        return NULL;
    }
    length->in_voxels = (is_length(key) || key->of_lengths) && strncmp(end, "vx", 2) == 0;
    return length->in_voxels ? end + 2 : end;
}

static bool parse_text(const key_spec *key, key_value *value)
{
    return key->type != KEY_SELECTOR || selector_is_valid(value->text);
}

static bool parse_choice(const key_spec *key, key_value *value)
{
    for (const key_choice *choice = choices_of(key); choice->word; choice++) {
        if (strcmp(choice->word, value->text) == 0) {
            value->choice = choice->meaning;
            return true;
        }
    }
    return false;
}

static bool parse_integer(const key_spec *key, key_value *value)
{
    char *end = NULL;
    errno = 0;
    value->integer = strtoll(value->text, &end, 10);
    return errno == 0 && end != value->text && !*end && in_range(key, (double)value->integer);
}

static bool parse_size(const key_spec *key, key_value *value)
{
    static const char prefixes[] = "KMGT";
    vxs_length amount;
    const char *unit = read_length(key, value->text, &amount);
    if (!unit) {
        return false;
    }
    const char *prefix = *unit ? strchr(prefixes, toupper((unsigned char)*unit)) : NULL;
    if (prefix) {
        amount.value = ldexp(amount.value, 10 * (int)(prefix - prefixes + 1));
        unit += strcasecmp(unit + 1, "iB") == 0 ? 2 : 1;
    }
    if ((*unit && strcasecmp(unit, "B") != 0) || amount.value < 1 || amount.value >= 0x1p63) {
        return false;
    }
    value->integer = (int64_t)amount.value;
    return true;
}

static bool parse_length(const key_spec *key, key_value *value)
{
    const char *rest = read_length(key, value->text, &value->length);
    return rest && !*rest;
}

static bool parse_parts(const key_spec *key, int count, key_value *value)
{
    const char *rest = value->text;
    for (int part = 0; part < count; part++) {
        rest = read_length(key, rest, &value->vector[part]);
        if (!rest || *rest++ != (part + 1 < count ? ',' : '\0')) {
            return false;
        }
    }
    return true;
}

static bool parse_vector(const key_spec *key, key_value *value)
{
    if ((key->or_scalar || key->type == KEY_LENGTHS) && parse_length(key, value)) {
        value->vector[0] = value->vector[1] = value->vector[2] = value->length;
        return true;
    }
    return parse_parts(key, 3, value);
}

static bool parse_pair(const key_spec *key, key_value *value)
{
    bool is_one = parse_parts(key, 1, value);
    value->vector[1] = value->vector[0];
    return is_one || parse_parts(key, 2, value);
}

static bool parse_interval(const key_spec *key, key_value *value)
{
    return parse_parts(key, 2, value) && value->vector[0].value < value->vector[1].value;
}

/* Reads decimal digits only, since strtod would take "0x10" for sixteen. */
static const char *read_side(const key_spec *key, const char *text, vxs_length *side)
{
    char *end = NULL;
    side->value = (double)strtoull(text, &end, 10);
    return isdigit((unsigned char)*text) && in_range(key, side->value) ? end : NULL;
}

static bool parse_pixels(const key_spec *key, key_value *value)
{
    const char *rest = value->text;
    if (tolower((unsigned char)*rest) != 'x') {
        rest = read_side(key, rest, &value->vector[0]);
    }
    if (rest && tolower((unsigned char)*rest) == 'x') {
        rest = read_side(key, rest + 1, &value->vector[1]);
    }
    return rest && !*rest;
}

static const struct {
    bool (*parse)(const key_spec *key, key_value *value);
    const char *placeholder;
    const char *expectation;
} types[] = {
    [KEY_TEXT] = {parse_text, "TEXT", ""},
    [KEY_SELECTOR] = {parse_text, "A,B", "names or @POSITIONs, where a backslash escapes"},
    [KEY_FLAG] = {parse_text, "", ""},
    [KEY_YES_NO] = {parse_choice, "", ""},
    [KEY_CHOICE] = {parse_choice, "", ""},
    [KEY_INTEGER] = {parse_integer, "N", "a whole number"},
    [KEY_SIZE] = {parse_size, "SIZE", "a size such as 512M or 8G"},
    [KEY_NUMBER] = {parse_length, "NUMBER", "a number"},
    [KEY_LENGTH] = {parse_length, "LENGTH", "a length"},
    [KEY_LENGTHS] = {parse_vector, "LENGTH", "a length"},
    [KEY_LENGTH_PAIR] = {parse_pair, "LENGTH", "a length"},
    [KEY_VECTOR] = {parse_vector, "X,Y,Z", "x,y,z"},
    [KEY_INTERVAL] = {parse_interval, "LOW,HIGH", "two numbers, the lesser first"},
    [KEY_PIXELS] = {parse_pixels, "WxH", "WxH, W or xH, each"},
};

static short_text choices_text(const key_spec *key)
{
    short_text list = {""};
    for (const key_choice *choice = choices_of(key); choice && choice->word; choice++) {
        if (!choice->is_alias) {
            short_append(&list, "%s%s", *list.text ? "|" : "", choice->word);
        }
    }
    return list;
}

static const char *separator(const key_spec *key)
{
    return key->positional || key->name[0] == '-' ? " " : "=";
}

short_text key_synopsis(const key_spec *key)
{
    if (key->positional || key->type == KEY_FLAG) {
        return short_format("%s", key->name);
    }
    return short_format("%s%s%s%s", key->name, separator(key),
                        key->shown_as ? key->shown_as : types[key->type].placeholder,
                        choices_text(key).text);
}

short_text key_expectation(const key_spec *key)
{
    bool is_vector = key->type == KEY_VECTOR;
    const char *form = is_vector && key->shown_as ? key->shown_as : types[key->type].expectation;
    short_text result = short_format("%s%s%s", form, choices_text(key).text,
                                     key->or_scalar ? " or one number for all three" : "");
    const key_range *range = key->range;
    if (range && is_vector) {
        short_append(&result, ", each");
    }
    if (range && isfinite(range->max)) {
        short_append(&result,
                     range->excludes_min ? " above %.15g, up to %.15g" : " from %.15g to %.15g",
                     range->min, range->max);
    } else if (range) {
        short_append(&result, " %s %.15g", range->excludes_min ? "above" : "of at least",
                     range->min);
    }
    if (is_length(key)) {
        short_append(&result, ", in world units or with the suffix vx%s",
                     key->type == KEY_LENGTHS       ? ", or x,y,z"
                     : key->type == KEY_LENGTH_PAIR ? ", or x,y"
                                                    : "");
    }
    return result;
}

bool key_parse(const key_spec *key, const char *text, key_value *value)
{
    value->text = text;
    if (types[key->type].parse(key, value)) {
        return true;
    }
    suggestion closest = {.word = text};
    for (const key_choice *choice = choices_of(key); choice && choice->word; choice++) {
        if (!choice->is_alias) {
            suggestion_offer(&closest, choice->word);
        }
    }
    return BAD_USAGE("%s%s'%s': expected %s (%s)%s", key->name, separator(key), text,
                     key_expectation(key).text, key->help, suggestion_text(&closest, "").text);
}

bool key_is_numeric(const key_spec *key)
{
    return key->type == KEY_INTEGER || key->type == KEY_NUMBER || is_length(key) ||
           key->type == KEY_VECTOR || key->type == KEY_INTERVAL;
}

void key_numbers(const key_value *value, double numbers[3])
{
    for (int axis = 0; axis < 3; axis++) {
        numbers[axis] = value->vector[axis].value;
    }
}

const char *choice_word(const key_choice *choices, int meaning)
{
    while (choices->word && choices->meaning != meaning) {
        choices++;
    }
    return choices->word ? choices->word : "unknown";
}
