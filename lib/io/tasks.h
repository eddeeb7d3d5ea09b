/* Parallel tasks that can fail. */
#ifndef VXSI_IO_TASKS_H
#define VXSI_IO_TASKS_H

#include "base/status.h"
#include "base/threads.h"

enum { VXSI_MOST_BATCH_TASKS = 128 };

/* How many tasks of like size keep these threads busy. It bounds the memory of a batch. */
uint64_t vxsi_batch_tasks(const vxsi_threads *threads);

/* Runs every task. The status and message are those of the lowest-numbered one that fails. */
vxs_status vxsi_run_tasks(const vxsi_threads *threads, uint64_t count,
                          vxs_status (*task)(void *context, uint64_t number), void *context);

#endif
