/* Which steps run under --mpi. */
#ifndef TOOLS_PIPELINE_ACROSS_RANKS_H
#define TOOLS_PIPELINE_ACROSS_RANKS_H

#include "step.h"

/* Fails as bad usage, naming the first step or file that does not. */
bool check_steps_across_ranks(const step_list *list);

#endif
