#include "base/threads.h"

#include "base/float_mode.h"
#include "base/memory.h"

#include <omp.h>

/* Enough tasks to even out unequal ones, few enough that handing them out costs nothing. */
enum { TASKS_PER_THREAD = 16 };

typedef struct loop {
    uint64_t count;
    uint64_t step;
    void (*run)(void *context, uint64_t begin, uint64_t end);
    void *context;
} loop;

vxsi_threads vxsi_threads_of(uint32_t count, vxs_parallel_for *parallel_for, void *user)
{
    return (vxsi_threads){count ? count : (uint32_t)omp_get_max_threads(), parallel_for, user};
}

static void run_task(void *context, size_t task)
{
    const loop *work = context;
    VXSI_STANDARD_FLOAT_MODE;
    work->run(work->context, task * work->step, VXSI_MIN((task + 1) * work->step, work->count));
}

void vxsi_parallel_for(const vxsi_threads *threads, uint64_t count, uint64_t grain,
                       void (*run)(void *context, uint64_t begin, uint64_t end), void *context)
{
    if (count == 0) {
        return;
    }
    uint64_t even_step = vxsi_divide_up(count, (uint64_t)threads->count * TASKS_PER_THREAD);
    loop work = {count, VXSI_MAX(grain, even_step), run, context};
    size_t tasks = vxsi_divide_up(count, work.step);
    if (tasks == 1) {
        run_task(&work, 0);
    } else if (threads->parallel_for) {
        threads->parallel_for(threads->user, tasks, run_task, &work);
    } else {
#pragma omp parallel for schedule(dynamic) num_threads(threads->count)
        for (size_t task = 0; task < tasks; task++) {
            run_task(&work, task);
        }
    }
}
