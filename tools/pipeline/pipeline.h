/* A sequence of steps over a stack of items. */
#ifndef TOOLS_PIPELINE_PIPELINE_H
#define TOOLS_PIPELINE_PIPELINE_H

#include "step.h"

/* Checks every step, and only then starts the devices and runs them, once or once a frame. */
bool pipeline_run(const arguments *globals, step *steps, size_t count);

#endif
