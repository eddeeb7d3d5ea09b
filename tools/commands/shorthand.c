#include "shorthand.h"

#include "../common/console.h"
#include "../pipeline/frames.h"
#include "../pipeline/pipeline.h"

const key_spec shorthand_options[] = {
    {"--frames", "run once a frame, whose number replaces each run of #", .shown_as = "A-B[xSTEP]"},
    {0},
};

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

bool shorthand_parse(const command *self, const invocation *call, const char *output_step,
                     shorthand *steps)
{
    const char *frames = argument(&call->options, "--frames")->text;
    bool ok = step_begin(&steps->input, "-i", call->operands[0]) &&
              step_begin(&steps->output, output_step, call->operands[1]) &&
              step_begin(&steps->frames, "--frames", frames);
    console_set_subject(self->name);
    for (char **word = call->operands + 2; ok && *word; word++) {
        if (find_key(frames_keys, *word)) {
            ok = frames ? arguments_take_pair(&steps->frames.arguments, *word)
                        : BAD_USAGE("%s needs --frames", *word);
        } else {
            step *side = side_for(*word, &steps->input, &steps->output);
            ok = arguments_take_pair(&side->arguments, *word);
        }
    }
    return ok;
}

bool shorthand_run(const invocation *call, const shorthand *steps)
{
    step list[] = {steps->input, steps->output, steps->frames};
    return pipeline_run(&call->globals, list, argument(&call->options, "--frames")->text ? 3 : 2);
}

void print_shorthand_keys(const char *output_step)
{
    print_line("Keys for IN:");
    print_keys(find_step_type("-i")->keys + 1);
    print_line("Keys for OUT:");
    print_keys(find_step_type(output_step)->keys + 1);
    print_line("Keys for --frames:");
    print_keys(frames_keys + 1);
}
