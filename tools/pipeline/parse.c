#include "pipeline.h"

#include "../common/console.h"
#include "../common/devices.h"

#include <string.h>

static bool has_positional(const step_type *type)
{
    return type->keys && type->keys[0].positional;
}

bool step_begin(step *self, const char *name, const char *positional)
{
    const step_type *type = find_step_type(name);
    *self = (step){.type = type, .arguments.keys = type->keys};
    console_set_subject(type->name);
    return !positional || arguments_set(&self->arguments, &type->keys[0], positional);
}

static bool fail_unknown_step(const char *word)
{
    console_set_subject(NULL);
    if (strcmp(word, "--help") == 0) {
        return BAD_USAGE("for help, see 'voxspan help STEP' or 'voxspan help run'");
    }
    if (find_key(global_keys, word)) {
        return BAD_USAGE("%s is a global option, and goes before the command", word);
    }
    suggestion closest = {.word = word};
    offer_steps(&closest);
    return BAD_USAGE("unknown step '%s'%s", word,
                     suggestion_text(&closest, "; see 'voxspan help run'").text);
}

static bool take_word(step *self, const char *word)
{
    if (strchr(word, '=') || find_key(self->type->keys, word)) {
        return arguments_take_pair(&self->arguments, word);
    }
    suggestion closest = {.word = word};
    offer_keys(&closest, self->type->keys);
    offer_steps(&closest);
    short_text advice = short_format("; see 'voxspan help %s'", self->type->name);
    return BAD_USAGE("'%s' is neither KEY=VALUE nor a step%s", word,
                     suggestion_text(&closest, advice.text).text);
}

static bool parse_step(char ***cursor, step *self)
{
    const char *word = *(*cursor)++;
    if (word[0] != '-') {
        return step_begin(self, "-i", word);
    }
    const step_type *type = find_step_type(word);
    if (!type) {
        return fail_unknown_step(word);
    }
    return step_begin(self, word, has_positional(type) && **cursor ? *(*cursor)++ : NULL);
}

bool pipeline_parse(char **words, step *steps, size_t *count)
{
    while (*words) {
        step *next = &steps[(*count)++];
        if (!parse_step(&words, next)) {
            return false;
        }
        for (; *words && **words != '-'; words++) {
            if (!take_word(next, *words)) {
                return false;
            }
        }
    }
    return true;
}
