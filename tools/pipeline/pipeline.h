/* A sequence of steps over a stack of items. */
#ifndef TOOLS_PIPELINE_PIPELINE_H
#define TOOLS_PIPELINE_PIPELINE_H

#include "step.h"

/* Sets up a step of a known name, with its positional value if it has one. */
bool step_begin(step *self, const char *name, const char *positional);

/* Reads "[IN] STEP..." from words that end with NULL. There must be room for a step a word. */
bool pipeline_parse(char **words, step *steps, size_t *count);

/* Checks every step, and only then starts the devices and runs them, once or once a frame. */
bool pipeline_run(const arguments *globals, step *steps, size_t count);

#endif
