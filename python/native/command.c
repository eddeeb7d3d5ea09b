#include "command.h"

#include "../../tools/commands/dispatch.h"

int vxsp_command(int argc, char **argv)
{
    return run_command_line(argc, argv);
}
