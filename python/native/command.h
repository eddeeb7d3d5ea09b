#ifndef PYTHON_NATIVE_COMMAND_H
#define PYTHON_NATIVE_COMMAND_H

#include <voxspan/base.h>

/* The command's main, for the launcher. */
VXS_API int vxsp_command(int argc, char **argv);

#endif
