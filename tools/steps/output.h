/* The parts of the step -o. */
#ifndef TOOLS_STEPS_OUTPUT_H
#define TOOLS_STEPS_OUTPUT_H

#include "../pipeline/step.h"

extern const key_spec output_keys[];

bool check_output(const step *self);
bool check_output_kinds(const step *self, uint32_t *kinds);
bool write_output(const step *self, const item *chosen);

#endif
