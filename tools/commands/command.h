/* The commands, and their help. */
#ifndef TOOLS_COMMANDS_COMMAND_H
#define TOOLS_COMMANDS_COMMAND_H

#include "../common/arguments.h"

typedef struct invocation {
    arguments globals;
    arguments options;
    size_t count;
    char **operands; /* they end with NULL */
} invocation;

typedef struct command {
    const char *name;
    const char *synopsis;
    const char *summary;
    int (*run)(const invocation *call); /* returns the exit status */
    const key_spec *options;
    size_t min_operands, max_operands;
    bool dashed_operands;    /* words that begin with a dash are operands, not options */
    void (*more_help)(void); /* optional */
} command;

extern const command info_command, convert_command, run_command, diff_command, validate_command,
    render_command, devices_command, bench_command, help_command;

/* Ends with NULL. */
extern const command *const commands[];

/* NULL if there is none. */
const command *find_command(const char *name);
void offer_commands(suggestion *closest);

/* For a command whose only option is --json. */
extern const key_spec json_option[];

void print_overview(void);
void print_command_help(const command *topic);
void print_step_list(void);

/* One line of a list in help. */
void print_help_row(const char *term, const char *meaning);
void print_keys(const key_spec *keys);

#endif
