/* The lock, injected failures, handles, the verdict, and the controls that tests use. */
#include "simulator.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

enum { VIOLATION_EXIT_STATUS = 70 };

sim_state sim;
_Thread_local CUcontext sim_current;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct CUctx_st application_context;
static bool serves_a_command;

CUresult sim_violate(const char *format, ...)
{
    if (!sim.violation[0]) {
        va_list arguments;
        va_start(arguments, format);
        vsnprintf(sim.violation, sizeof sim.violation, format, arguments);
        va_end(arguments);
    }
    sim.lost = true;
    return CUDA_ERROR_ILLEGAL_ADDRESS;
}

CUresult sim_begin_call(const char *name)
{
    pthread_mutex_lock(&lock);
    bool fails = ++sim.counters.calls == sim.failing_call;
    if (fails) {
        sim.counters.failed_call = name;
        sim.lost |= sim.failure_is_sticky;
    }
    if (sim.lost) {
        return CUDA_ERROR_ILLEGAL_ADDRESS;
    }
    return fails ? CUDA_ERROR_UNKNOWN : CUDA_SUCCESS;
}

void sim_end_call(const CUresult *outcome)
{
    (void)outcome;
    pthread_mutex_unlock(&lock);
}

static const CUresult *take_lock(void)
{
    pthread_mutex_lock(&lock);
    return NULL;
}

static void drop_lock(const CUresult *const *held)
{
    sim_end_call(*held);
}

#define LOCKED __attribute__((cleanup(drop_lock), unused)) const CUresult *held = take_lock()

void *sim_allocate(size_t bytes)
{
    void *memory = calloc(1, bytes);
    if (!memory) {
        fputs("simulator: out of memory\n", stderr);
        abort();
    }
    return memory;
}

void *sim_object_create(const char *kind, int gpu, size_t bytes)
{
    sim_object *object = sim_allocate(bytes);
    *object = (sim_object){sim.objects, kind, gpu};
    sim.objects = object;
    return object;
}

static sim_object **link_to(const void *handle)
{
    sim_object **link = &sim.objects;
    while (*link && *link != handle) {
        link = &(*link)->next;
    }
    return link;
}

CUresult sim_object_check(const void *handle, const char *kind)
{
    const sim_object *object = *link_to(handle);
    SIM_REQUIRE(object && strcmp(object->kind, kind) == 0, "a handle is no live %s", kind);
    return CUDA_SUCCESS;
}

void sim_object_destroy(void *handle)
{
    *link_to(handle) = ((sim_object *)handle)->next;
    free(handle);
}

static bool configure(const char *settings)
{
    LOCKED;
    sim_reset_memory();
    sim_reset_streams();
    sim_reset_nccl();
    sim_reset_graphs();
    while (sim.objects) {
        sim_object_destroy(sim.objects);
    }
    sim = (sim_state){0};
    sim_current = &application_context;
    return sim_parse_settings(settings, &sim.settings);
}

static CUresult check_nothing_is_left(void)
{
    SIM_REQUIRE(!sim.objects, "leak: some %s of GPU %d", sim.objects->kind, sim.objects->gpu);
    SIM_REQUIRE(!sim_has_ranges(), "leak: an address range");
    for (int gpu = 0; gpu < SIM_MAX_GPUS; gpu++) {
        SIM_REQUIRE(!sim.gpus[gpu].references, "leak: the context of GPU %d", gpu);
        SIM_REQUIRE(!sim.gpus[gpu].used_bytes, "leak: memory of GPU %d", gpu);
    }
    return CUDA_SUCCESS;
}

static const char *violation(bool at_end)
{
    LOCKED;
    if (sim_current != &application_context && !sim_context_is_excused()) {
        sim_violate("the caller's context was not restored");
    }
    if (at_end) {
        check_nothing_is_left();
    }
    return sim.violation[0] ? sim.violation : NULL;
}

static sim_counters counters(void)
{
    LOCKED;
    return sim.counters;
}

static void fail_call(uint64_t after, bool sticky)
{
    LOCKED;
    sim.failing_call = sim.counters.calls + after + 1;
    sim.failure_is_sticky = sticky;
}

static void pin(const void *data, uint64_t bytes)
{
    LOCKED;
    sim.pinned = data;
    sim.pinned_bytes = bytes;
}

static sim_piece piece_at(const void *address)
{
    LOCKED;
    const sim_region *region = sim_region_in(address, 1);
    return region ? region->piece : (sim_piece){0};
}

static void *default_stream(int gpu)
{
    LOCKED;
    return sim_default_stream(gpu);
}

static void queue(void *stream, const sim_user_work *work)
{
    LOCKED;
    sim_queue_user_work(stream, work);
}

SIM_EXPORT const sim_control sim_controls = {configure, violation, counters,       fail_call,
                                             pin,       piece_at,  default_stream, queue};

/* A program that knows nothing of the simulator gets its machine from the environment. */
__attribute__((constructor)) static void start_for_a_command(void)
{
    const char *settings = getenv("VOXSPAN_SIMULATED_MACHINE");
    serves_a_command = settings != NULL;
    if (settings && !configure(settings)) {
        fprintf(stderr, "simulator: bad settings: %s\n", settings);
        _exit(VIOLATION_EXIT_STATUS);
    }
}

__attribute__((destructor)) static void judge_a_command(void)
{
    if (serves_a_command && violation(true)) {
        fprintf(stderr, "simulator: %s\n", sim.violation);
        _exit(VIOLATION_EXIT_STATUS);
    }
}
