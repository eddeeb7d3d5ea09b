/* One pass of a list of steps over the stack. */
#ifndef TOOLS_PIPELINE_RUN_H
#define TOOLS_PIPELINE_RUN_H

#include "step.h"

/* Fails as bad usage if a step lacks items on the stack. The others need this to have passed. */
bool check_depths(const step_list *list);

/* Makes each step's own checks, and follows the stack with the kinds that each item may have. */
bool check_kinds_and_keys(const step_list *list);

bool run_steps(vxs_device_mesh *device_mesh, const step_list *list);

#endif
