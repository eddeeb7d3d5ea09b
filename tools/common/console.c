#include "console.h"

#include "repeats.h"

#include <argz.h>
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { BAR_CELLS = 30, BAR_SUBJECT_WIDTH = 26, BAR_WIDTH = BAR_SUBJECT_WIDTH + BAR_CELLS + 8 };
enum { NO_BAR = -1 };

typedef enum line_role { MESSAGE, RESULT, PART_OF_RESULT } line_role;

typedef struct held_line {
    struct held_line *next;
    line_role role;
    message_kind kind;
    const char *subject;
    char text[];
} held_line;

static verbosity current_verbosity = VERBOSITY_NORMAL;
static _Thread_local const char *current_subject;
static _Thread_local bool is_in_frame;
static _Thread_local int64_t current_frame;
static _Thread_local transcript *holding;
static atomic_bool has_failed;
static bool diverts_results;
static int failure_status = EXIT_FAILURE;
static int bar_percent = NO_BAR;
static bool keeps_errors, is_silent;
static char *kept_error;
static char *kept_warnings; /* an argz vector */
static size_t kept_warnings_size;

void console_set_verbosity(verbosity level)
{
    current_verbosity = level;
}

bool console_is_verbose(void)
{
    return current_verbosity == VERBOSITY_VERBOSE;
}

void console_set_subject(const char *subject)
{
    current_subject = subject;
}

void console_hold(transcript *into)
{
    holding = into;
}

bool console_has_failed(void)
{
    return has_failed;
}

void console_divert_results(void)
{
    diverts_results = true;
}

static _Noreturn void die_of_no_memory(void)
{
    fputs("voxspan: out of memory\n", stderr);
    exit(failure_status);
}

__attribute__((format(printf, 1, 0))) static char *format_line(const char *format,
                                                               va_list arguments)
{
    char *line = NULL;
    if (vasprintf(&line, format, arguments) < 0) {
        die_of_no_memory();
    }
    return line;
}

static void put_line(FILE *stream, const char *line)
{
    put_escaped(stream, line);
    fputc('\n', stream);
}

static short_text frames_prefix(int64_t first, int64_t last)
{
    return first == last ? short_format("frame %" PRId64 ": ", first)
                         : short_format("frames %" PRId64 "-%" PRId64 ": ", first, last);
}

static short_text frame_prefix(void)
{
    return is_in_frame ? frames_prefix(current_frame, current_frame) : (short_text){""};
}

static void put_repeat(const char *text, int64_t first_frame, int64_t last_frame)
{
    erase_progress_bar();
    fprintf(stderr, "voxspan: warning: %s", frames_prefix(first_frame, last_frame).text);
    put_line(stderr, text);
}

void console_begin_frame(int64_t number)
{
    is_in_frame = true;
    current_frame = number;
}

void console_end_frame(bool is_last)
{
    is_in_frame = false;
    (is_last ? print_all_repeats : print_ended_repeats)(put_repeat);
}

static void hold(line_role role, message_kind kind, const char *text)
{
    size_t size = strlen(text) + 1;
    held_line *line = malloc(sizeof *line + size);
    if (!line) {
        die_of_no_memory();
    }
    *line = (held_line){NULL, role, kind, current_subject};
    memcpy(line->text, text, size);
    *(holding->last ? &holding->last->next : &holding->first) = line;
    holding->last = line;
    holding->has_error |= kind >= MESSAGE_ERROR;
}

static void put_result(line_role role, const char *text)
{
    FILE *stream = diverts_results ? stderr : stdout;
    if (holding) {
        hold(role, MESSAGE_NOTE, text);
        return;
    }
    erase_progress_bar();
    (role == RESULT ? put_line : put_escaped)(stream, text);
}

void print_line(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *line = format_line(format, arguments);
    va_end(arguments);
    put_result(RESULT, line);
    free(line);
}

void print_part(const char *text)
{
    put_result(PART_OF_RESULT, text);
}

bool flush_results(void)
{
    if (holding || (fflush(stdout) == 0 && !ferror(stdout))) {
        return true;
    }
    print_message(MESSAGE_ERROR, "cannot write to standard output: %s", strerror(errno));
    clearerr(stdout);
    return false;
}

static void keep_warning(const char *line)
{
    char *framed = NULL;
    if (asprintf(&framed, "%s%s", frame_prefix().text, line) < 0 ||
        argz_add(&kept_warnings, &kept_warnings_size, framed) != 0) {
        die_of_no_memory();
    }
    free(framed);
}

static void put_message(message_kind kind, const char *text)
{
    if (holding) {
        hold(MESSAGE, kind, text);
        return;
    }
    if (kind == MESSAGE_USAGE) {
        failure_status = EXIT_USAGE;
    }
    erase_progress_bar();
    char *line = NULL;
    if (asprintf(&line, "%s%s%s", current_subject ? current_subject : "",
                 current_subject ? ": " : "", text) < 0) {
        die_of_no_memory();
    }
    if (kind >= MESSAGE_ERROR) {
        print_all_repeats(put_repeat);
        has_failed = true;
    }
    if (keeps_errors && kind == MESSAGE_WARNING) {
        keep_warning(line);
    }
    if (keeps_errors && kind >= MESSAGE_ERROR) {
        if (!kept_error) {
            kept_error = line;
            return;
        }
    } else if (!is_silent &&
               !(kind == MESSAGE_WARNING && is_in_frame && hold_if_repeated(line, current_frame))) {
        fprintf(stderr, "voxspan: %s%s", kind == MESSAGE_WARNING ? "warning: " : "",
                frame_prefix().text);
        put_line(stderr, line);
    }
    free(line);
}

bool console_keep_errors(bool prints_the_rest)
{
    keeps_errors = true;
    is_silent = !prints_the_rest;
    return prints_the_rest || freopen("/dev/null", "w", stdout) ||
           FAIL("cannot open /dev/null: %s", strerror(errno));
}

char *console_take_warnings(size_t *size)
{
    char *taken = kept_warnings;
    *size = kept_warnings_size;
    kept_warnings = NULL;
    kept_warnings_size = 0;
    return taken;
}

void console_print_warning_of(int rank, const char *warning)
{
    fprintf(stderr, "voxspan: warning: rank %d: ", rank);
    put_line(stderr, warning);
}

void console_print_kept_error(int rank)
{
    fprintf(stderr, "voxspan: %s", rank < 0 ? "" : short_format("rank %d: ", rank).text);
    put_line(stderr, kept_error ? kept_error : "failed");
}

void print_message(message_kind kind, const char *format, ...)
{
    if ((kind == MESSAGE_DETAIL && !console_is_verbose()) ||
        (kind <= MESSAGE_WARNING && current_verbosity == VERBOSITY_QUIET)) {
        return;
    }
    va_list arguments;
    va_start(arguments, format);
    char *text = format_line(format, arguments);
    va_end(arguments);
    put_message(kind, text);
    free(text);
}

bool transcript_print(transcript *held)
{
    const char *subject = current_subject;
    for (const held_line *line = held->first; line; line = line->next) {
        current_subject = line->subject;
        if (line->role == MESSAGE) {
            put_message(line->kind, line->text);
        } else {
            put_result(line->role, line->text);
            fflush(stdout); /* it may share a terminal or a pipe with the messages */
        }
    }
    current_subject = subject;
    transcript_discard(held);
    return flush_results();
}

char *transcript_take(transcript *held, size_t *size)
{
    char *text = NULL;
    FILE *stream = open_memstream(&text, size);
    for (const held_line *line = held->first; stream && line; line = line->next) {
        fprintf(stream, "%c%s%c", line->role == MESSAGE ? "dnweu"[line->kind] : 'r', line->text, 0);
    }
    if (!stream || fclose(stream) != 0) {
        die_of_no_memory();
    }
    transcript_discard(held);
    return text;
}

void console_note_failure(vxs_status status)
{
    if (holding) {
        holding->status = status;
    }
}

void transcript_discard(transcript *held)
{
    for (held_line *line = held->first, *next = NULL; line; line = next) {
        next = line->next;
        free(line);
    }
    *held = (transcript){0};
}

void print_library_warning(void *user, const char *message)
{
    (void)user;
    print_message(MESSAGE_WARNING, "%s", message);
}

int exit_status(bool success)
{
    return success ? EXIT_SUCCESS : failure_status;
}

void set_failure_status(int status)
{
    failure_status = status;
}

void draw_progress_bar(double fraction)
{
    int percent = (int)(100 * fmin(fmax(fraction, 0), 1));
    if (holding || is_silent || percent == bar_percent || current_verbosity == VERBOSITY_QUIET ||
        !isatty(STDERR_FILENO)) {
        return;
    }
    char cells[BAR_CELLS + 1] = "";
    memset(cells, '#', (size_t)(percent * BAR_CELLS / 100));
    short_text label =
        short_format("%s%s", frame_prefix().text, current_subject ? current_subject : "");
    fprintf(stderr, "\r%-*.*s [%-*s] %3d%%", BAR_SUBJECT_WIDTH, BAR_SUBJECT_WIDTH, label.text,
            BAR_CELLS, cells, percent);
    fflush(stderr);
    bar_percent = percent;
}

void erase_progress_bar(void)
{
    if (!holding && bar_percent != NO_BAR) {
        fprintf(stderr, "\r%*s\r", BAR_WIDTH, "");
        fflush(stderr);
        bar_percent = NO_BAR;
    }
}
