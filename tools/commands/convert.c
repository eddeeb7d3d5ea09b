#include "command.h"

#include "../common/console.h"
#include "../pipeline/frames.h"
#include "../pipeline/pipeline.h"

/* A key that both sides have, grid=, goes to the input, so that the other grids are not read. */
static step *side_for(const char *word, step *input, step *output)
{
    if (find_key(input->type->keys, word)) {
        return input;
    }
    suggestion closest = {.word = word};
    offer_keys(&closest, input->type->keys);
    offer_keys(&closest, output->type->keys);
    return closest.best && find_key(input->type->keys, closest.best) ? input : output;
}

static int convert(const invocation *call)
{
    const char *frames = argument(&call->options, "--frames")->text;
    step steps[3];
    bool ok = step_begin(&steps[0], "-i", call->operands[0]) &&
              step_begin(&steps[1], "-o", call->operands[1]) &&
              step_begin(&steps[2], "--frames", frames);
    console_set_subject(convert_command.name);
    for (char **word = call->operands + 2; ok && *word; word++) {
        if (find_key(frames_keys, *word)) {
            ok = frames ? arguments_take_pair(&steps[2].arguments, *word)
                        : BAD_USAGE("%s needs --frames", *word);
        } else {
            ok = arguments_take_pair(&side_for(*word, &steps[0], &steps[1])->arguments, *word);
        }
    }
    return exit_status(ok && pipeline_run(&call->globals, steps, frames ? 3 : 2));
}

static const key_spec convert_options[] = {
    {"--frames", "convert once a frame, whose number replaces each run of #",
     .shown_as = "A-B[xSTEP]"},
    {0},
};

static void print_sides(void)
{
    print_line("Keys for IN:");
    print_keys(find_step_type("-i")->keys + 1);
    print_line("Keys for OUT:");
    print_keys(find_step_type("-o")->keys + 1);
    print_line("Keys for --frames:");
    print_keys(frames_keys + 1);
}

const command convert_command = {
    .name = "convert",
    .synopsis = "IN OUT [KEY=VALUE...]",
    .summary = "rewrite a file; the same as run IN -o OUT",
    .run = convert,
    .options = convert_options,
    .min_operands = 2,
    .max_operands = SIZE_MAX,
    .more_help = print_sides,
};
