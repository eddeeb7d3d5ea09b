#include "base/threads.h"

#include "base/float_mode.h"
#include "base/fork.h"
#include "base/memory.h"
#include "base/watch.h"

#include <omp.h>

/* Enough tasks to even out unequal ones, few enough that handing them out costs nothing. */
enum { TASKS_PER_THREAD = 16, MOST_PAUSING_TASKS = 1024 };

/* After its first pause, a loop looks at the clock this many times in each grain. */
enum { LOOKS_PER_GRAIN = 16 };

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

typedef struct team {
    loop *work;
    size_t tasks;
    uint32_t threads;
} team;

static void run_team(void *context)
{
    const team *self = context;
#pragma omp parallel for schedule(dynamic) num_threads(self->threads)
    for (size_t task = 0; task < self->tasks; task++) {
        run_task(self->work, task);
    }
}

static void run_on_openmp(team *self)
{
    if (!vxsi_thread_is_forked()) {
        run_team(self);
    } else if (self->threads == 1 || !vxsi_run_on_deputy(run_team, self)) {
        for (size_t task = 0; task < self->tasks; task++) {
            run_task(self->work, task);
        }
    }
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
        run_on_openmp(&(team){&work, tasks, threads->count});
    }
}

/* A loop whose tasks stop when a poll is due, and later go on from where they were. */
typedef struct pausing_loop {
    loop whole;
    uint64_t stride; /* the items between two looks at the clock */
    uint64_t due;
    size_t task_count;
    struct {
        uint64_t next, end;
    } tasks[MOST_PAUSING_TASKS];
} pausing_loop;

/* The first task always gets somewhere, however soon the poll is due. */
static void run_until_due(void *context, uint64_t first_task, uint64_t end_task)
{
    pausing_loop *work = context;
    for (uint64_t task = first_task; task < end_task; task++) {
        uint64_t next = work->tasks[task].next;
        uint64_t end = work->tasks[task].end;
        for (bool must = task == 0; next < end && (must || vxsi_coarse_clock() < work->due);
             must = false) {
            uint64_t stop = VXSI_MIN(next + work->stride, end);
            work->whole.run(work->whole.context, next, stop);
            next = stop;
        }
        work->tasks[task].next = next;
    }
}

static void drop_finished_tasks(pausing_loop *work)
{
    size_t kept = 0;
    for (size_t i = 0; i < work->task_count; i++) {
        if (work->tasks[i].next < work->tasks[i].end) {
            work->tasks[kept++] = work->tasks[i];
        }
    }
    work->task_count = kept;
}

vxs_status vxsi_cancellable_for(const vxsi_threads *threads, uint64_t count, uint64_t grain,
                                void (*run)(void *context, uint64_t begin, uint64_t end),
                                void *context)
{
    if (vxsi_poll_due() == UINT64_MAX) {
        vxsi_parallel_for(threads, count, grain, run, context);
        return VXS_OK;
    }
    uint64_t most_tasks = VXSI_MIN(threads->count * TASKS_PER_THREAD, MOST_PAUSING_TASKS);
    pausing_loop work; /* too large to clear for every launch */
    work.whole = (loop){count, VXSI_MAX(grain, vxsi_divide_up(count, most_tasks)), run, context};
    work.stride = grain;
    work.task_count = 0;
    for (uint64_t first = 0; first < count; first += work.whole.step) {
        work.tasks[work.task_count].next = first;
        work.tasks[work.task_count++].end = VXSI_MIN(first + work.whole.step, count);
    }
    while (work.task_count) {
        work.due = vxsi_poll_due();
        vxsi_parallel_for(threads, work.task_count, 1, run_until_due, &work);
        drop_finished_tasks(&work);
        VXSI_TRY(work.task_count ? vxsi_poll() : VXS_OK);
        work.stride = vxsi_divide_up(grain, LOOKS_PER_GRAIN);
    }
    return VXS_OK;
}
