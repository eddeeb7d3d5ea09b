#ifndef TOOLS_COMMANDS_DISPATCH_H
#define TOOLS_COMMANDS_DISPATCH_H

/* All of main. It takes over the process's signals and streams, and returns the exit status. */
int run_command_line(int argc, char **argv);

#endif
