/* run, and the parsing of its steps. */
#include "command.h"

#include "../common/allocate.h"
#include "../common/console.h"
#include "../common/devices.h"
#include "../pipeline/advice.h"
#include "../pipeline/pipeline.h"

#include <string.h>

static bool has_positional(const step_type *type)
{
    return type->keys && type->keys[0].positional;
}

static bool fail_unknown_step(const char *word, const step *previous)
{
    console_set_subject(NULL);
    if (strcmp(word, "--help") == 0) {
        return BAD_USAGE("for help, see 'voxspan help STEP' or 'voxspan help run'");
    }
    if (find_key(global_keys, word)) {
        return BAD_USAGE("%s is a global option, and goes before the command", word);
    }
    return BAD_USAGE("unknown step '%s'%s", word, advise_on_step(word, previous).text);
}

static bool take_word(step *self, const char *word)
{
    if (find_key(self->type->keys, word)) {
        return arguments_take_pair(&self->arguments, word);
    }
    if (strchr(word, '=')) {
        return BAD_USAGE("unknown key '%.*s'%s", (int)strcspn(word, "="), word,
                         advise_on_key(word, self).text);
    }
    return BAD_USAGE("'%s' is neither KEY=VALUE nor a step%s", word,
                     advise_on_word(word, self).text);
}

static bool parse_step(char ***cursor, const step *previous, step *self)
{
    const char *word = *(*cursor)++;
    if (word[0] != '-' || (!word[1] && !previous)) {
        return step_begin(self, "-i", word);
    }
    const step_type *type = find_step_type(word);
    if (!type) {
        return fail_unknown_step(word, previous);
    }
    return step_begin(self, word, has_positional(type) && **cursor ? *(*cursor)++ : NULL);
}

/* There must be room for a step a word. */
static bool parse_steps(char **words, step *steps, size_t *count)
{
    while (*words) {
        step *next = &steps[(*count)++];
        if (!parse_step(&words, next == steps ? NULL : next - 1, next)) {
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

static int run_pipeline(const invocation *call)
{
    step *steps = allocate(call->count, sizeof *steps);
    size_t count = 0;
    bool ok =
        parse_steps(call->operands, steps, &count) && pipeline_run(&call->globals, steps, count);
    free(steps);
    return exit_status(ok);
}

const command run_command = {
    .name = "run",
    .synopsis = "[IN] STEP...",
    .summary = "run steps on a stack; data stays on the devices",
    .run = run_pipeline,
    .min_operands = 1,
    .max_operands = SIZE_MAX,
    .dashed_operands = true,
    .more_help = print_step_list,
};
