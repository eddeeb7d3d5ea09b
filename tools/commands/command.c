#include "command.h"

#include <string.h>

const command *const commands[] = {
    &info_command,   &convert_command, &run_command,   &diff_command, &validate_command,
    &render_command, &devices_command, &bench_command, &help_command, NULL,
};

const key_spec json_option[] = {{"--json", "print one line of JSON", .type = KEY_FLAG}, {0}};

const command *find_command(const char *name)
{
    const command *const *known = commands;
    while (*known && strcmp((*known)->name, name) != 0) {
        known++;
    }
    return *known;
}

void offer_commands(suggestion *closest)
{
    for (const command *const *known = commands; *known; known++) {
        suggestion_offer(closest, (*known)->name);
    }
}
