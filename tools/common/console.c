#include "console.h"

#include <errno.h>
#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { BAR_CELLS = 30, BAR_SUBJECT_WIDTH = 14, BAR_WIDTH = BAR_SUBJECT_WIDTH + BAR_CELLS + 8 };
enum { NO_BAR = -1 };

static verbosity current_verbosity = VERBOSITY_NORMAL;
static const char *current_subject;
static int failure_status = EXIT_FAILURE;
static int bar_percent = NO_BAR;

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

__attribute__((format(printf, 2, 0))) static void put_line(FILE *stream, const char *format,
                                                           va_list arguments)
{
    char *line = NULL;
    if (vasprintf(&line, format, arguments) < 0) {
        fputs("voxspan: out of memory\n", stderr);
        exit(failure_status);
    }
    put_escaped(stream, line);
    fputc('\n', stream);
    free(line);
}

void print_line(const char *format, ...)
{
    erase_progress_bar();
    va_list arguments;
    va_start(arguments, format);
    put_line(stdout, format, arguments);
    va_end(arguments);
}

bool flush_results(void)
{
    if (fflush(stdout) == 0 && !ferror(stdout)) {
        return true;
    }
    print_message(MESSAGE_ERROR, "cannot write to standard output: %s", strerror(errno));
    clearerr(stdout);
    return false;
}

void print_message(message_kind kind, const char *format, ...)
{
    if ((kind == MESSAGE_DETAIL && !console_is_verbose()) ||
        (kind == MESSAGE_WARNING && current_verbosity == VERBOSITY_QUIET)) {
        return;
    }
    if (kind == MESSAGE_USAGE) {
        failure_status = EXIT_USAGE;
    }
    erase_progress_bar();
    fputs(kind == MESSAGE_WARNING ? "voxspan: warning: " : "voxspan: ", stderr);
    if (current_subject) {
        fprintf(stderr, "%s: ", current_subject);
    }
    va_list arguments;
    va_start(arguments, format);
    put_line(stderr, format, arguments);
    va_end(arguments);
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
    if (percent == bar_percent || current_verbosity == VERBOSITY_QUIET || !isatty(STDERR_FILENO)) {
        return;
    }
    char cells[BAR_CELLS + 1] = "";
    memset(cells, '#', (size_t)(percent * BAR_CELLS / 100));
    fprintf(stderr, "\r%-*s [%-*s] %3d%%", BAR_SUBJECT_WIDTH,
            current_subject ? current_subject : "", BAR_CELLS, cells, percent);
    fflush(stderr);
    bar_percent = percent;
}

void erase_progress_bar(void)
{
    if (bar_percent != NO_BAR) {
        fprintf(stderr, "\r%*s\r", BAR_WIDTH, "");
        fflush(stderr);
        bar_percent = NO_BAR;
    }
}
