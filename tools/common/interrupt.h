/* Signals cancel the work in hand, so that the library can remove what it was writing. */
#ifndef TOOLS_COMMON_INTERRUPT_H
#define TOOLS_COMMON_INTERRUPT_H

#include <voxspan/base.h>

void catch_signals(void);

/* For library calls: draws the progress bar, and cancels after a signal. */
vxs_progress cancellable_progress(void);

/* A pointer to options of that type which set nothing else. */
#define CANCELLABLE(type)                                                                          \
    (&(const type){.struct_size = sizeof(type), .progress = cancellable_progress()})

/* The calling thread's work is also cancelled once the test, if any, holds. */
void cancel_thread_if(bool (*test)(void *context), void *context);

/* The fraction that the library last reported on this thread. */
double thread_progress(void);

bool is_interrupted(void);

/* Fails after a signal. */
bool not_interrupted(void);

/* Work that has not stopped soon after a signal is ended with the process, and at once by a second
 * signal, except while a file is being written. */
void set_writing_file(bool writing);

/* Dies of the signal that was caught, if any, so that a calling shell stops too. */
void resend_caught_signal(void);

#endif
