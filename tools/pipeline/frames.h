/* --frames: the range, and the steps of one frame with its number in their file names. */
#ifndef TOOLS_PIPELINE_FRAMES_H
#define TOOLS_PIPELINE_FRAMES_H

#include "step.h"

#include <sys/stat.h>

extern const key_spec frames_keys[];

typedef struct frame_range {
    int64_t first, last, stride, count;
    bool skips_missing;
} frame_range;

/* Walks the file names that a list's steps were given. Set list, and zero the rest. */
typedef struct file_walk {
    const step_list *list;
    size_t next;
    size_t step, key; /* of the name in hand */
    file_role role;
    const char *name;
} file_walk;

bool next_file(file_walk *walk);

/* From the step that has frames_keys. Fails as bad usage. */
bool parse_frame_range(const step *frames, frame_range *range);

/* Fails as bad usage if two frames would write one file. */
bool check_outputs_are_numbered(const step_list *pattern);

/* Fails as bad usage if a number with a # is wrong in any frame. Without --frames the range is
 * NULL. */
bool check_numbers(const step_list *pattern, const frame_range *range);

/* A copy of the steps, with each run of # in their file names and checked numbers filled in. */
step_list fill_frame(const step_list *pattern, int64_t number);

/* Frees a list from fill_frame, and leaves it empty. */
void release_frame(step_list *frame);

/* A numbered input that neither exists nor is written by an earlier step, or NULL. */
const char *missing_input(const step_list *pattern, const step_list *frame);

/* The files that a frame reads, as they were at one moment. Free the states. */
typedef struct input_states {
    struct stat *states; /* all zero for one that is missing */
    bool has_stream;
} input_states;

input_states look_at_inputs(const step_list *frame);
bool inputs_are_unchanged(const step_list *frame, const input_states *before);

#endif
