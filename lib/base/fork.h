/* What a process must know and do if fork() made it. */
#ifndef VXSI_BASE_FORK_H
#define VXSI_BASE_FORK_H

#include <stdbool.h>

/* The end of every message about something that a child cannot use. */
#define VXSI_FORK_CURE "start the process with exec, or in Python with the 'spawn' start method"

bool vxsi_is_forked(void);

/* Whether this thread came through a fork, and so must not start an OpenMP team. */
bool vxsi_thread_is_forked(void);

/* For that thread only: has another thread make the call, and waits. False if none can start. */
bool vxsi_run_on_deputy(void (*run)(void *context), void *context);

#endif
