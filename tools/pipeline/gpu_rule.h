/* Whether --devices auto starts the GPUs. Both functions are a gpu_rule. */
#ifndef TOOLS_PIPELINE_GPU_RULE_H
#define TOOLS_PIPELINE_GPU_RULE_H

#include "step.h"

typedef struct repeated_steps {
    const step_list *list;
    int64_t frames;
} repeated_steps;

/* The job is a repeated_steps. */
bool steps_need_gpu(const void *job, int cores);

/* The job is to look once at each file of a file_list. */
bool files_need_gpu(const void *job, int cores);

#endif
