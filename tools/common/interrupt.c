#include "interrupt.h"

#include "allocate.h"
#include "console.h"

#include <signal.h>
#include <stdatomic.h>
#include <sys/time.h>
#include <unistd.h>

enum { PATIENCE_MICROSECONDS = 700000, RETRY_MICROSECONDS = 50000 };

/* Atomic, since any of the library's threads may run the handler. */
static atomic_int caught_signal;
static atomic_bool writing_file;

static _Thread_local bool (*thread_must_stop)(void *context);
static _Thread_local void *thread_context;
static _Thread_local double thread_fraction;

static void die_of(int number)
{
    signal(number, SIG_DFL);
    raise(number);
}

/* For work that cannot be cancelled, such as a long kernel on a GPU, or the wait for a pipe. */
static void on_timer(int number)
{
    static const char message[] = "voxspan: cancelled\n";
    (void)number;
    if (!writing_file) {
        (void)!write(STDERR_FILENO, message, console_has_failed() ? 0 : sizeof message - 1);
        die_of(caught_signal);
    }
}

static void on_signal(int number)
{
    static const struct sigaction action = {.sa_handler = on_timer, .sa_flags = SA_RESTART};
    static const struct itimerval patience = {.it_interval.tv_usec = RETRY_MICROSECONDS,
                                              .it_value.tv_usec = PATIENCE_MICROSECONDS};
    if (!atomic_exchange(&caught_signal, number)) {
        sigaction(SIGALRM, &action, NULL);
        setitimer(ITIMER_REAL, &patience, NULL);
    } else if (!writing_file) {
        die_of(number);
    }
}

void catch_signals(void)
{
    static const int numbers[] = {SIGINT, SIGTERM, SIGHUP};
    const struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_RESTART};
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        /* What nohup or a shell's & has turned off stays off. */
        struct sigaction inherited;
        if (sigaction(numbers[i], NULL, &inherited) == 0 && inherited.sa_handler != SIG_IGN) {
            sigaction(numbers[i], &action, NULL);
        }
    }
    /* A write past the file size limit then fails like one to a full disk. */
    signal(SIGXFSZ, SIG_IGN);
}

void cancel_thread_if(bool (*test)(void *context), void *context)
{
    thread_must_stop = test;
    thread_context = context;
    thread_fraction = 0;
}

double thread_progress(void)
{
    return thread_fraction;
}

bool is_interrupted(void)
{
    return caught_signal || (thread_must_stop && thread_must_stop(thread_context));
}

static bool report_progress(void *user, double fraction)
{
    (void)user;
    thread_fraction = fraction;
    draw_progress_bar(fraction);
    return !is_interrupted();
}

vxs_progress cancellable_progress(void)
{
    return (vxs_progress){.report = report_progress};
}

bool not_interrupted(void)
{
    return !is_interrupted() || FAIL("cancelled");
}

void set_writing_file(bool writing)
{
    writing_file = writing;
}

void resend_caught_signal(void)
{
    if (caught_signal) {
        die_of(caught_signal);
    }
}
