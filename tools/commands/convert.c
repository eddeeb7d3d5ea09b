/* convert and render, which stand for `run IN STEP OUT`. */
#include "command.h"

#include "../common/allocate.h"
#include "../common/console.h"
#include "../grids/input.h"
#include "../pipeline/frames.h"
#include "../pipeline/pipeline.h"

#include <string.h>

typedef struct shorthand {
    step input, output, frames;
} shorthand;

static const key_spec shorthand_options[] = {
    {"--frames", "run once for each frame; its number replaces # in file names",
     .shown_as = "A-B[xSTEP]"},
    {0},
};

/* A key that both sides have goes to the input, as grid= must so that the other grids are not read.
 * The exceptions are a picture's size, and axes that only the output has. */
static bool suits_only_output(const char *word, const step *input, const step *output)
{
    bool is_size = strncmp(word, "size=", strlen("size=")) == 0;
    bool is_axes = strncmp(word, "axes=", strlen("axes=")) == 0;
    return find_key(output->type->keys, word) &&
           ((is_size && strchr(word, ',') == strrchr(word, ',')) ||
            (is_axes && !is_dense_file(INPUT_NAME(input)) && is_dense_file(OUTPUT_NAME(output))));
}

static step *side_for(const char *word, step *input, step *output)
{
    if (find_key(input->type->keys, word)) {
        return suits_only_output(word, input, output) ? output : input;
    }
    suggestion closest = {.word = word};
    offer_keys(&closest, input->type->keys);
    offer_keys(&closest, output->type->keys);
    return closest.best && find_key(input->type->keys, closest.best) ? input : output;
}

static bool is_format(const char *word)
{
    return strncmp(word, "format=", strlen("format=")) == 0;
}

static bool lacks_format(const step *side)
{
    return find_key(side->type->keys, "format") && !step_format(side) &&
           !has_known_format(step_path(side));
}

/* Each format= goes to the first side that lacks one. One alone serves both if both do. */
static bool take_formats(char **words, shorthand *steps)
{
    const char *latest = NULL;
    bool ok = true;
    for (; ok && *words; words++) {
        if (is_format(*words)) {
            bool is_outputs = !lacks_format(&steps->input) && lacks_format(&steps->output);
            latest = *words;
            ok = arguments_take_pair(&(is_outputs ? &steps->output : &steps->input)->arguments,
                                     latest);
        }
    }
    bool shares =
        latest && lacks_format(&steps->output) && is_output_stream(step_path(&steps->output));
    return ok && (!shares || arguments_take_pair(&steps->output.arguments, latest));
}

static bool shorthand_parse(const command *self, const invocation *call, const char *output_step,
                            shorthand *steps)
{
    const char *frames = argument(&call->options, "--frames")->text;
    bool ok = step_begin(&steps->input, "-i", call->operands[0]) &&
              step_begin(&steps->output, output_step, call->operands[1]) &&
              step_begin(&steps->frames, "--frames", frames);
    console_set_subject(self->name);
    ok = ok && take_formats(call->operands + 2, steps);
    for (char **word = call->operands + 2; ok && *word; word++) {
        if (find_key(frames_keys, *word)) {
            ok = frames ? arguments_take_pair(&steps->frames.arguments, *word)
                        : BAD_USAGE("%s needs --frames", *word);
        } else if (!is_format(*word)) {
            step *side = side_for(*word, &steps->input, &steps->output);
            ok = arguments_take_pair(&side->arguments, *word);
        }
    }
    return ok;
}

static bool shorthand_run(const invocation *call, const shorthand *steps)
{
    step list[] = {steps->input, steps->output, steps->frames};
    return pipeline_run(&call->globals, list, argument(&call->options, "--frames")->text ? 3 : 2);
}

static void print_shorthand_keys(const char *output_step)
{
    print_line("Keys for IN:");
    print_keys(find_step_type("-i")->keys + 1);
    print_line("Keys for OUT:");
    print_keys(find_step_type(output_step)->keys + 1);
    print_line("Keys for --frames:");
    print_keys(frames_keys + 1);
}

static int convert(const invocation *call)
{
    shorthand steps;
    return exit_status(shorthand_parse(&convert_command, call, "-o", &steps) &&
                       shorthand_run(call, &steps));
}

static void print_convert_keys(void)
{
    print_shorthand_keys("-o");
}

const command convert_command = {
    .name = "convert",
    .synopsis = "IN OUT [KEY=VALUE...]",
    .summary = "rewrite a file; the same as run IN -o OUT",
    .run = convert,
    .options = shorthand_options,
    .min_operands = 2,
    .max_operands = SIZE_MAX,
    .more_help = print_convert_keys,
};

/* grid= has gone to the input, which would then leave out the grid that temperature= names. Free
 * the selector that reads both. */
static bool keep_temperature(shorthand *steps, char **both)
{
    const char *shown = step_value(&steps->input, "grid")->text;
    const char *glowing = step_value(&steps->output, "temperature")->text;
    if (!shown || !glowing) {
        return true;
    }
    size_t size = strlen(shown) + strlen(glowing) + 2;
    *both = allocate(size, 1);
    snprintf(*both, size, "%s,%s", shown, glowing);
    /* Positions stay those of the file only if all of it is read. */
    arguments *input = &steps->input.arguments;
    input->values[find_key(input->keys, "grid") - input->keys].text =
        strchr(*both, '@') ? NULL : *both;
    arguments *output = &steps->output.arguments;
    return arguments_set(output, find_key(output->keys, "grid"), shown);
}

static int render(const invocation *call)
{
    shorthand steps;
    char *both = NULL;
    bool ok = shorthand_parse(&render_command, call, "--render", &steps) &&
              keep_temperature(&steps, &both) && shorthand_run(call, &steps);
    free(both);
    return exit_status(ok);
}

static void print_render_keys(void)
{
    print_shorthand_keys("--render");
}

const command render_command = {
    .name = "render",
    .synopsis = "IN OUT.png [KEY=VALUE...]",
    .summary = "make a picture; the same as run IN --render OUT.png",
    .run = render,
    .options = shorthand_options,
    .min_operands = 2,
    .max_operands = SIZE_MAX,
    .more_help = print_render_keys,
};
