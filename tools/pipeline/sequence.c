#include "sequence.h"

#include "../common/allocate.h"
#include "../common/console.h"
#include "../common/devices.h"
#include "../common/interrupt.h"

#include <pthread.h>
#include <stdatomic.h>

enum { LANES = 3 };

typedef enum phase { STARTED, WORKING, WRITING, DONE, PHASES } phase;

typedef struct sequence {
    const sequence_plan *plan;
    uint64_t free_bytes; /* at the start */
    pthread_mutex_t lock;
    pthread_cond_t changed;
    /* These change only under the lock. */
    _Atomic int64_t reached[PHASES]; /* by how many frames */
    atomic_bool has_failed;
    bool is_serial; /* no frame starts before its turn */
    bool ran_any;
} sequence;

struct frame_run {
    sequence *all;
    int64_t index;
    step_list list;
    bool is_skipped;

    /* For a frame that starts early. */
    bool is_held; /* it may not print yet */
    bool is_spoiled;
    bool lost_results;
    input_states inputs;
    transcript held;
};

/* Under the lock. */
static void mark(const frame_run *run, phase now)
{
    for (phase past = STARTED; past <= now; past++) {
        if (run->all->reached[past] <= run->index) {
            run->all->reached[past] = run->index + 1;
        }
    }
    pthread_cond_broadcast(&run->all->changed);
}

/* Under the lock. */
static void wait_for_earlier(const frame_run *run, phase wanted)
{
    sequence *all = run->all;
    while (all->reached[wanted] < run->index && !all->has_failed) {
        pthread_cond_wait(&all->changed, &all->lock);
    }
}

/* The thread's test for cancelling. It also lets the frame speak, as soon as its turn has come. */
static bool must_stop(void *context)
{
    frame_run *run = context;
    if (run->is_held && !run->is_spoiled && run->all->reached[DONE] == run->index) {
        run->is_spoiled = run->held.has_error || !inputs_are_unchanged(&run->list, &run->inputs);
        if (!run->is_spoiled) {
            run->is_held = false;
            console_hold(NULL);
            run->lost_results = !transcript_print(&run->held);
        }
    }
    return run->is_spoiled || run->lost_results || run->all->has_failed;
}

bool await_devices(frame_run *run)
{
    if (!run) {
        return true;
    }
    pthread_mutex_lock(&run->all->lock);
    wait_for_earlier(run, WRITING);
    mark(run, WORKING);
    pthread_mutex_unlock(&run->all->lock);
    return not_interrupted();
}

static void wait_for_turn(const frame_run *run)
{
    sequence *all = run->all;
    bool is_tight = describe_devices(all->plan->device_mesh).peak_bytes > all->free_bytes / LANES;
    pthread_mutex_lock(&all->lock);
    all->is_serial |= is_tight;
    wait_for_earlier(run, WRITING);
    mark(run, WRITING);
    wait_for_earlier(run, DONE);
    pthread_mutex_unlock(&all->lock);
}

bool await_turn(frame_run *run)
{
    if (run) {
        wait_for_turn(run);
    }
    return not_interrupted();
}

static bool attempt(frame_run *run)
{
    const sequence_plan *plan = run->all->plan;
    const char *missing =
        plan->range.skips_missing ? missing_input(plan->pattern, &run->list) : NULL;
    console_set_subject(NULL);
    run->is_skipped = missing;
    if (missing) {
        print_message(MESSAGE_WARNING, "skipped: there is no %s", missing);
    }
    return not_interrupted() && (missing || plan->run_steps(plan->device_mesh, &run->list));
}

/* Returns once the frame's turn has come, or an earlier frame has failed. The frame is still held
 * if its work does not count. */
static bool attempt_early(frame_run *run)
{
    run->inputs = look_at_inputs(&run->list);
    console_hold(&run->held);
    /* A stream cannot be read again. */
    run->is_spoiled = run->inputs.has_stream;
    bool ok = !run->is_spoiled && attempt(run);
    wait_for_turn(run);
    must_stop(run);
    console_hold(NULL);
    transcript_discard(&run->held);
    free(run->inputs.states);
    return ok && !run->lost_results;
}

/* What has spoiled one frame is likely to spoil the next. */
static bool attempt_again(frame_run *run)
{
    pthread_mutex_lock(&run->all->lock);
    run->all->is_serial = true;
    pthread_mutex_unlock(&run->all->lock);
    run->is_held = run->is_spoiled = false;
    return attempt(run);
}

static void finish(const frame_run *run, bool ok)
{
    sequence *all = run->all;
    console_end_frame(!ok || run->index + 1 == all->plan->range.count);
    pthread_mutex_lock(&all->lock);
    all->ran_any |= !run->is_skipped;
    all->has_failed = !ok;
    mark(run, ok ? DONE : WRITING);
    pthread_mutex_unlock(&all->lock);
}

static void run_frame(frame_run *run)
{
    const sequence_plan *plan = run->all->plan;
    int64_t number = plan->range.first + run->index * plan->range.stride;
    run->list = fill_frame(plan->pattern, number);
    for (size_t i = 0; i < run->list.count; i++) {
        run->list.steps[i].run = run;
    }
    console_begin_frame(number);
    cancel_thread_if(must_stop, run);
    bool ok = run->is_held ? attempt_early(run) : attempt(run);
    if (!run->all->has_failed) {
        finish(run, run->is_held ? attempt_again(run) : ok);
    }
    cancel_thread_if(NULL, NULL);
    release_frame(&run->list);
}

/* Under the lock. The first frame shows how much memory one takes. */
static bool may_start(const sequence *all, int64_t index)
{
    return all->reached[DONE] == index ||
           (!all->is_serial && all->reached[WORKING] == index && all->reached[WRITING] > 0);
}

/* False if there is none left to run. */
static bool take_frame(sequence *all, frame_run *run)
{
    pthread_mutex_lock(&all->lock);
    while (!all->has_failed && all->reached[STARTED] < all->plan->range.count &&
           !may_start(all, all->reached[STARTED])) {
        pthread_cond_wait(&all->changed, &all->lock);
    }
    *run = (frame_run){.all = all, .index = all->reached[STARTED]};
    run->is_held = all->reached[DONE] < run->index;
    bool is_taken = !all->has_failed && run->index < all->plan->range.count;
    if (is_taken) {
        mark(run, STARTED);
    }
    pthread_mutex_unlock(&all->lock);
    return is_taken;
}

static void *run_lane(void *all)
{
    for (frame_run run; take_frame(all, &run);) {
        run_frame(&run);
    }
    return NULL;
}

bool run_frames(const sequence_plan *plan)
{
    vxs_device_info first = {.struct_size = sizeof first};
    if (!succeeded(vxs_device_mesh_describe_device(plan->device_mesh, 0, &first))) {
        return false;
    }
    sequence all = {plan, first.free_bytes, PTHREAD_MUTEX_INITIALIZER,
                    .changed = PTHREAD_COND_INITIALIZER};
    pthread_t others[LANES - 1];
    size_t count = 0;
    while (!plan->is_serial && count < COUNT_OF(others) &&
           pthread_create(&others[count], NULL, run_lane, &all) == 0) {
        count++;
    }
    run_lane(&all);
    while (count) {
        pthread_join(others[--count], NULL);
    }
    return !all.has_failed && (all.ran_any || FAIL("every frame was skipped"));
}
