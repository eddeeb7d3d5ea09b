#include "repeats.h"

#include <stdlib.h>
#include <string.h>

/* Any more than these are simply printed each time. */
enum { MOST_WARNINGS = 64 };

typedef struct warning {
    char *text;
    bool is_in_this_frame;
    bool is_held;
    int64_t first_held, last_held;
} warning;

static warning recent[MOST_WARNINGS];
static size_t recent_count;

bool hold_if_repeated(const char *text, int64_t frame)
{
    for (warning *known = recent; known < recent + recent_count; known++) {
        if (!known->is_in_this_frame && strcmp(known->text, text) == 0) {
            known->first_held = known->is_held ? known->first_held : frame;
            known->last_held = frame;
            known->is_in_this_frame = known->is_held = true;
            return true;
        }
    }
    char *copy = recent_count < MOST_WARNINGS ? strdup(text) : NULL;
    if (copy) {
        recent[recent_count++] = (warning){.text = copy, .is_in_this_frame = true};
    }
    return false;
}

static void print_repeats(repeat_printer *print, bool keeps_running_ones)
{
    size_t kept = 0;
    for (size_t i = 0; i < recent_count; i++) {
        warning known = recent[i];
        if (known.is_in_this_frame && keeps_running_ones) {
            known.is_in_this_frame = false;
            recent[kept++] = known;
            continue;
        }
        if (known.is_held) {
            print(known.text, known.first_held, known.last_held);
        }
        free(known.text);
    }
    recent_count = kept;
}

void print_ended_repeats(repeat_printer *print)
{
    print_repeats(print, true);
}

void print_all_repeats(repeat_printer *print)
{
    print_repeats(print, false);
}
