/* All that the command prints, and the exit status that follows from it.
 *
 * A function that can fail prints the cause itself and returns false. Control bytes in any argument
 * are escaped, so a file's names never reach a terminal as they are. */
#ifndef TOOLS_COMMON_CONSOLE_H
#define TOOLS_COMMON_CONSOLE_H

#include "text.h"

#include <voxspan/base.h>

enum { EXIT_USAGE = 2 };

typedef enum verbosity { VERBOSITY_QUIET, VERBOSITY_NORMAL, VERBOSITY_VERBOSE } verbosity;

void console_set_verbosity(verbosity level);
bool console_is_verbose(void);

/* What this thread's messages are about, such as a step's name; NULL for nothing. */
void console_set_subject(const char *subject);

/* The frame that they are about. A warning that the frame before gave too is held back, until a
 * frame ends without it, or an error or the last frame comes. */
void console_begin_frame(int64_t number);
void console_end_frame(bool is_last);

/* What a thread would have printed. Start it zeroed. */
typedef struct transcript {
    struct held_line *first, *last;
    bool has_error;
    vxs_status status; /* of the library's latest failure, if it had one */
} transcript;

/* From now on the calling thread prints nothing, and adds to the transcript. NULL ends that. Only
 * one thread at a time may go without one. */
void console_hold(transcript *into);

/* Both leave it empty. Printing fails as flush_results does. */
bool transcript_print(transcript *held);
void transcript_discard(transcript *held);

/* Its lines as one text for you to free. Each begins with a letter for its kind, from "dnweu" for a
 * message or 'r' for results, and ends in a zero. The transcript is left empty. */
char *transcript_take(transcript *held, size_t *size);

/* Whether an error has been printed. A signal handler may ask. */
bool console_has_failed(void);

/* Sends results to standard error, since standard output is to carry a file. */
void console_divert_results(void);

/* For one of several ranks: the first error is kept for the second call, which names the rank
 * unless that is negative. */
bool console_keep_errors(bool prints_the_rest);
void console_print_kept_error(int rank);

/* A rank's warnings since the last call, each ending in a zero, to be freed. */
char *console_take_warnings(size_t *size);
void console_print_warning_of(int rank, const char *warning);

/* A line of results, on standard output. */
void print_line(const char *format, ...) PRINTF_LIKE(1);

/* The start of one, which print_line ends. */
void print_part(const char *text);

/* Fails if any result so far could not be written. */
bool flush_results(void);

typedef enum message_kind {
    MESSAGE_DETAIL, /* with --verbose only */
    MESSAGE_NOTE,   /* not with --quiet */
    MESSAGE_WARNING,
    MESSAGE_ERROR,
    MESSAGE_USAGE
} message_kind;

void print_message(message_kind kind, const char *format, ...) PRINTF_LIKE(2);

/* A device mesh's warn callback. */
void print_library_warning(void *user, const char *message);

/* These yield false in a form that the static analyser can follow. */
#define FAIL(...) (print_message(MESSAGE_ERROR, __VA_ARGS__), false)
#define BAD_USAGE(...) (print_message(MESSAGE_USAGE, __VA_ARGS__), false)

void console_note_failure(vxs_status status);

/* Whether the status is VXS_OK. Any other is noted in the thread's transcript. */
static inline bool is_ok(vxs_status status)
{
    if (status != VXS_OK) {
        console_note_failure(status);
    }
    return status == VXS_OK;
}

/* Whether a library call succeeded. */
static inline bool succeeded(vxs_status status)
{
    return is_ok(status) || FAIL("%s", vxs_last_error());
}

/* 0 for success, else EXIT_USAGE after bad usage, else the failure status, which starts as 1. */
int exit_status(bool success);
void set_failure_status(int status);

/* The bar shows only on a terminal. Any message erases it. */
void draw_progress_bar(double fraction);
void erase_progress_bar(void);

#endif
