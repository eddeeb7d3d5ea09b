/* The parts of the step -o. */
#ifndef TOOLS_STEPS_OUTPUT_H
#define TOOLS_STEPS_OUTPUT_H

#include "../pipeline/step.h"

extern const key_spec output_keys[];

/* Fails unless the folder of a file to be written exists: a typo should not cost the whole job. */
bool check_folder(const char *path);

bool check_output(const step *self);
bool check_output_kinds(const step *self, uint32_t *kinds);
bool write_output(const step *self, const item *chosen);

#endif
