#include "io/tasks.h"

#include "base/memory.h"

#include <pthread.h>
#include <stdio.h>

typedef struct task_set {
    vxs_status (*task)(void *context, uint64_t number);
    void *context;
    pthread_mutex_t lock;
    uint64_t first_failure;
    vxs_status status;
    char message[VXSI_MESSAGE_BYTES];
} task_set;

uint64_t vxsi_batch_tasks(const vxsi_threads *threads)
{
    enum { TASKS_PER_THREAD = 4, FEWEST = 16 };
    uint64_t count = VXSI_MAX((uint64_t)threads->count * TASKS_PER_THREAD, FEWEST);
    return VXSI_MIN(count, VXSI_MOST_BATCH_TASKS);
}

static void record_failure(task_set *set, uint64_t number, vxs_status status)
{
    pthread_mutex_lock(&set->lock);
    if (number < set->first_failure) {
        set->first_failure = number;
        set->status = status;
        snprintf(set->message, sizeof set->message, "%s", vxs_last_error());
    }
    pthread_mutex_unlock(&set->lock);
}

static void run_range(void *context, uint64_t begin, uint64_t end)
{
    task_set *set = context;
    for (uint64_t number = begin; number < end; number++) {
        vxs_status status = set->task(set->context, number);
        if (status != VXS_OK) {
            record_failure(set, number, status);
            return;
        }
    }
}

vxs_status vxsi_run_tasks(const vxsi_threads *threads, uint64_t count,
                          vxs_status (*task)(void *context, uint64_t number), void *context)
{
    task_set set = {task, context, PTHREAD_MUTEX_INITIALIZER, UINT64_MAX, VXS_OK, ""};
    vxsi_parallel_for(threads, count, 1, run_range, &set);
    pthread_mutex_destroy(&set.lock);
    return set.status == VXS_OK ? VXS_OK : VXSI_FAIL(set.status, "%s", set.message);
}
