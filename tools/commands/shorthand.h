/* Commands of the form IN OUT [KEY=VALUE...], which stand for `run IN STEP OUT`. */
#ifndef TOOLS_COMMANDS_SHORTHAND_H
#define TOOLS_COMMANDS_SHORTHAND_H

#include "../pipeline/step.h"
#include "command.h"

typedef struct shorthand {
    step input, output, frames;
} shorthand;

extern const key_spec shorthand_options[];

/* Gives each key to the step that has it, and one that both have to the input. */
bool shorthand_parse(const command *self, const invocation *call, const char *output_step,
                     shorthand *steps);

bool shorthand_run(const invocation *call, const shorthand *steps);

void print_shorthand_keys(const char *output_step);

#endif
