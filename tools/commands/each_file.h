/* Commands that look at each of several files in turn. */
#ifndef TOOLS_COMMANDS_EACH_FILE_H
#define TOOLS_COMMANDS_EACH_FILE_H

#include "../grids/input.h"
#include "command.h"

typedef bool file_visitor(const invocation *call, input_file *input, vxs_device_mesh *device_mesh);

/* Opens each operand, and goes on after one that fails. Returns the exit status. */
int visit_each_file(const command *self, const invocation *call, file_visitor *visit);

#endif
