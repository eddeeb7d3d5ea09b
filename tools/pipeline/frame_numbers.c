/* Each part of a value is a sum of products of numbers and #. The results are written out, and the
 * key then reads them as if the user had. */
#include "frame_numbers.h"

#include "../common/console.h"

#include <stdlib.h>
#include <string.h>

typedef struct reader {
    const char *rest;
    double frame;
} reader;

static bool take(reader *self, char wanted)
{
    self->rest += strspn(self->rest, " ");
    bool found = *self->rest == wanted;
    self->rest += found;
    return found;
}

/* These give NaN for what is not a number. */

static double read_factor(reader *self)
{
    double sign = take(self, '-') ? -1 : 1;
    if (take(self, '#')) {
        self->rest += strspn(self->rest, "#");
        return sign * self->frame;
    }
    char *end = NULL;
    double number = strtod(self->rest, &end);
    bool found = end != self->rest;
    self->rest = end;
    return found ? sign * number : (double)NAN;
}

/* A remainder has the divisor's sign, as in --calc. */
static double read_product(reader *self)
{
    for (double value = read_factor(self);;) {
        if (take(self, '*')) {
            value *= read_factor(self);
        } else if (take(self, '/')) {
            value /= read_factor(self);
        } else if (take(self, '%')) {
            double divisor = read_factor(self);
            value -= divisor * floor(value / divisor);
        } else {
            return value;
        }
    }
}

static double read_sum(reader *self)
{
    double value = read_product(self);
    while (take(self, '+') || *self->rest == '-') {
        value += read_product(self);
    }
    return value;
}

/* With 15 digits, 0.1 * 3 is 0.3. */
static bool write_out(const char *text, int64_t frame, short_text *numbers)
{
    reader self = {text, (double)frame};
    do {
        double value = read_sum(&self);
        bool in_voxels = strncmp(self.rest, "vx", 2) == 0;
        self.rest += in_voxels ? 2 : 0;
        if (!isfinite(value)) {
            return false;
        }
        short_append(numbers, "%s%.15g%s", *numbers->text ? "," : "", value + 0,
                     in_voxels ? "vx" : "");
    } while (take(&self, ','));
    return !*self.rest;
}

static bool fill_number(const key_spec *key, int64_t frame, key_value *value)
{
    const char *text = value->text;
    short_text numbers = {""};
    if (!write_out(text, frame, &numbers)) {
        return BAD_USAGE(
            "%s%s'%s': expected a finite number from #, numbers and + - * / %%, as in #*3+90",
            key->name, key->positional ? " " : "=", text);
    }
    bool ok = key_parse(key, numbers.text, value);
    value->text = text;
    return ok;
}

const key_spec *varying_key(const step *self)
{
    for (size_t i = 0; i < key_count(self->type->keys); i++) {
        if (self->arguments.values[i].varies) {
            return &self->type->keys[i];
        }
    }
    return NULL;
}

bool fill_numbers(step *self)
{
    bool ok = true;
    for (size_t i = 0; ok && i < key_count(self->type->keys); i++) {
        key_value *value = &self->arguments.values[i];
        ok = !value->varies || fill_number(&self->type->keys[i], self->frame, value);
    }
    return ok;
}
