#include "shorthand.h"

#include "../common/console.h"

static int convert(const invocation *call)
{
    shorthand steps;
    return exit_status(shorthand_parse(&convert_command, call, "-o", &steps) &&
                       shorthand_run(call, &steps));
}

static void print_sides(void)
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
    .more_help = print_sides,
};
