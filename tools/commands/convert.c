#include "command.h"

#include "../common/console.h"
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
    step steps[2];
    bool ok = step_begin(&steps[0], "-i", call->operands[0]) &&
              step_begin(&steps[1], "-o", call->operands[1]);
    console_set_subject(convert_command.name);
    for (char **word = call->operands + 2; ok && *word; word++) {
        ok = arguments_take_pair(&side_for(*word, &steps[0], &steps[1])->arguments, *word);
    }
    return exit_status(ok && pipeline_run(&call->globals, steps, 2));
}

static void print_sides(void)
{
    print_line("Keys for IN:");
    print_keys(find_step_type("-i")->keys + 1);
    print_line("Keys for OUT:");
    print_keys(find_step_type("-o")->keys + 1);
}

const command convert_command = {
    .name = "convert",
    .synopsis = "IN OUT [KEY=VALUE...]",
    .summary = "rewrite a file; the same as run IN -o OUT",
    .run = convert,
    .min_operands = 2,
    .max_operands = SIZE_MAX,
    .more_help = print_sides,
};
