#include "shorthand.h"

#include "../common/allocate.h"
#include "../common/console.h"

#include <string.h>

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

static void print_sides(void)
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
    .more_help = print_sides,
};
