/* Warnings that frame after frame gives. Each is printed for its first frame, and then once more
 * for the whole run of frames that repeated it. */
#ifndef TOOLS_COMMON_REPEATS_H
#define TOOLS_COMMON_REPEATS_H

#include <stdbool.h>
#include <stdint.h>

typedef void repeat_printer(const char *text, int64_t first_frame, int64_t last_frame);

/* Records a warning. Returns whether the frame before gave it too, so that it is held back. */
bool hold_if_repeated(const char *text, int64_t frame);

/* At the end of a frame: prints what was held back, and was not repeated once more. */
void print_ended_repeats(repeat_printer *print);

void print_all_repeats(repeat_printer *print);

#endif
