#include "command.h"

#include "../common/allocate.h"
#include "../common/console.h"
#include "../pipeline/pipeline.h"

static int run_pipeline(const invocation *call)
{
    step *steps = allocate(call->count, sizeof *steps);
    size_t count = 0;
    bool ok =
        pipeline_parse(call->operands, steps, &count) && pipeline_run(&call->globals, steps, count);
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
