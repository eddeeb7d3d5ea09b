#include "interrupt.h"

#include "allocate.h"
#include "console.h"

#include <signal.h>

/* Atomic, since any of the library's threads may run the handler. */
static atomic_int caught_signal;
static atomic_bool writing_file;

static _Thread_local const atomic_bool *thread_cancelled;

static void die_of(int number)
{
    signal(number, SIG_DFL);
    raise(number);
}

static void on_signal(int number)
{
    if (atomic_exchange(&caught_signal, number) && !writing_file) {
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

void cancel_thread_on(const atomic_bool *flag)
{
    thread_cancelled = flag;
}

bool is_interrupted(void)
{
    return caught_signal || (thread_cancelled && *thread_cancelled);
}

static bool report_progress(void *user, double fraction)
{
    (void)user;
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
