/* The parts of the step -o. */
#ifndef TOOLS_STEPS_OUTPUT_H
#define TOOLS_STEPS_OUTPUT_H

#include "../pipeline/step.h"

extern const key_spec output_keys[];

/* Fails unless the folder of the step's file exists, since a typo should not cost the whole job,
 * and if binary data would go to a terminal. */
bool check_destination(const step *self, bool is_text);

/* Writes to the path, or to the descriptor unless that is NULL. */
typedef vxs_status file_writer(const char *path, const int *descriptor, const void *content);

/* Writes the step's file or stream, once all earlier frames are done. */
bool write_file(const step *self, file_writer *put, const void *content);

bool check_output(const step *self);
bool check_output_kinds(const step *self, uint32_t *kinds);
bool write_output(const step *self, const item *chosen);

#endif
