/* --frames: the range, and the steps of one frame with its number in their file names. */
#ifndef TOOLS_PIPELINE_FRAMES_H
#define TOOLS_PIPELINE_FRAMES_H

#include "step.h"

#include <sys/stat.h>

extern const key_spec frames_keys[];

typedef struct frame_range {
    int64_t first, last, stride;
    bool skips_missing;
} frame_range;

/* From the step that has frames_keys. Fails as bad usage. */
bool parse_frame_range(const step *frames, frame_range *range);

/* Fails as bad usage if two frames would write one file. */
bool check_outputs_are_numbered(const step_list *pattern);

/* A copy of the steps, with each run of # in their file names filled in. */
step_list fill_frame(const step_list *pattern, int64_t number);

/* Frees a list from fill_frame, and leaves it empty. */
void release_frame(step_list *frame);

/* A numbered input that neither exists nor is written by an earlier step, or NULL. */
const char *missing_input(const step_list *pattern, const step_list *frame);

/* Whether any step writes that file, under whatever name. */
bool frame_writes(const step_list *frame, const struct stat *file);

#endif
