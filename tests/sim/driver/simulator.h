/* The state that the files of the simulated driver share, all under one lock. */
#ifndef TEST_SIM_DRIVER_SIMULATOR_H
#define TEST_SIM_DRIVER_SIMULATOR_H

#include "../control.h"
#include "backend/cuda/driver.h"
#include "base/memory.h"

#include <string.h>

#define SIM_EXPORT __attribute__((visibility("default")))

/* sim_launch is exported as cuLaunchKernel, and so on, with the types that the library expects. */
#define SIM_DECLARE(field, symbol, parameters)                                                     \
    SIM_EXPORT CUresult sim_##field parameters __asm__(#symbol);
VXSI_DRIVER_FUNCTIONS(SIM_DECLARE)

enum { SIM_MAX_STREAMS = 128, SIM_MAX_FUNCTIONS = 256, SIM_ON_HOST = -1, SIM_TEXT_BYTES = 256 };

/* settings.c */

typedef enum sim_p2p { SIM_P2P_FULL, SIM_P2P_PAIRS, SIM_P2P_NONE } sim_p2p;

typedef enum sim_nccl_fault {
    SIM_NCCL_WORKS,
    SIM_NCCL_MISSING,
    SIM_NCCL_FAILS_INIT,
    SIM_NCCL_FAILS_COLLECTIVE,
    SIM_NCCL_HANGS_INIT,
    SIM_NCCL_HANGS_COLLECTIVE,
    SIM_NCCL_HANGS_FINALIZE,
    SIM_NCCL_FAILS_SEND,
    SIM_NCCL_CORRUPTS_SEND
} sim_nccl_fault;

enum {
    SIM_LACKS_VMM = 1,
    SIM_LACKS_MANAGED = 2,
    SIM_LACKS_HOST_PAGES = 4,
    SIM_LACKS_CODE = 8,
    SIM_LACKS_PERMISSION = 16,
    SIM_LACKS_NEAR_MEMORY = 32,
    SIM_LACKS_GRAPHS = 64
};
enum { SIM_CORRUPTS_READS = 1, SIM_CORRUPTS_COPIES = 2, SIM_CORRUPTS_LARGE = 4 };
enum { SIM_DROPS_WAITS = 1, SIM_DROPS_GRANTS = 2 };

typedef struct sim_settings {
    int gpu_count;
    int version;
    uint64_t granularity[SIM_MAX_GPUS];
    uint64_t memory[SIM_MAX_GPUS];
    sim_p2p p2p;
    sim_nccl_fault nccl;
    uint64_t sound_collectives; /* before NCCL's fault sets in */
    uint64_t most_peers;
    uint64_t unsupported_gpu;
    uint32_t lacks, drops, corrupts;
    bool reads_pageable_late;
    uint64_t seed;
    bool audits;
} sim_settings;

bool sim_parse_settings(const char *text, sim_settings *settings);

/* simulator.c */

struct CUctx_st {
    uint32_t references;
    uint32_t enabled_peers;
    uint32_t linked_peers; /* either way, by any means */
    uint64_t used_bytes;
};

/* The start of every object behind a handle. */
typedef struct sim_object {
    struct sim_object *next;
    const char *kind;
    int gpu;
} sim_object;

typedef struct sim_state {
    sim_settings settings;
    sim_counters counters;
    struct CUctx_st gpus[SIM_MAX_GPUS];
    sim_object *objects;
    uint64_t failing_call; /* counted from 1 */
    bool failure_is_sticky;
    bool started;
    bool lost;
    bool has_new_work; /* since the host last waited */
    const char *pinned;
    uint64_t pinned_bytes;
    char violation[SIM_TEXT_BYTES];
} sim_state;

extern sim_state sim;
extern _Thread_local CUcontext sim_current;

/* Records the first violation, and ends the machine as a sticky error does. */
CUresult sim_violate(const char *format, ...) __attribute__((format(printf, 1, 2)));

#define SIM_REQUIRE(condition, ...)                                                                \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            return sim_violate(__VA_ARGS__);                                                       \
        }                                                                                          \
    } while (0)

#define SIM_TRY(call)                                                                              \
    do {                                                                                           \
        CUresult tried = (call);                                                                   \
        if (tried != CUDA_SUCCESS) {                                                               \
            return tried;                                                                          \
        }                                                                                          \
    } while (0)

CUresult sim_begin_call(const char *name);
void sim_end_call(const CUresult *outcome);

/* Holds the lock to the end of the scope, and sets outcome to the failure that is due, if any. A
 * call that releases or waits does so even then. */
#define SIM_BEGIN __attribute__((cleanup(sim_end_call))) CUresult outcome = sim_begin_call(__func__)

/* The same, for a call that does nothing if it fails. */
#define SIM_CALL                                                                                   \
    SIM_BEGIN;                                                                                     \
    SIM_TRY(outcome)

/* Zeroed memory, without fail. */
void *sim_allocate(size_t bytes);

void *sim_object_create(const char *kind, int gpu, size_t bytes);
CUresult sim_object_check(const void *handle, const char *kind);
void sim_object_destroy(void *handle);

/* devices.c */

/* The GPU of a live primary context, or a negative number. */
int sim_gpu_of(CUcontext context);
CUresult sim_check_gpu(int gpu);
CUresult sim_check_context(void);
bool sim_has_p2p(int gpu, int owner);
/* Fails past the limit on a GPU's peers. */
CUresult sim_link(int gpu, int owner);
/* Whether P2P garbles what goes that way. Those links are the last GPU's. */
bool sim_corrupts(uint32_t way, int gpu, int owner);
/* After the library was refused its saving or restoring, the context is anybody's guess. */
bool sim_context_is_excused(void);

/* streams.c */

/* For each stream, the tick of the last of its work that is known to come first. */
typedef struct sim_clock {
    uint64_t ticks[SIM_MAX_STREAMS];
} sim_clock;

typedef struct sim_work {
    struct sim_work *next;
    void (*run)(void *payload);
    uint32_t awaited_slot;
    uint64_t awaited_tick;
    const bool *blocked; /* it cannot finish while this is true */
    _Alignas(16) char payload[];
} sim_work;

struct CUstream_st {
    sim_object object;
    uint32_t slot;
    sim_clock clock;
    sim_work *first, *last;
    const void *communicator; /* the live one that last used it */
    bool held_by_nccl;        /* until that has been polled to success */
};

/* Checks a stream of the current context, and turns NULL into that context's default one. */
CUresult sim_use_stream(CUstream *stream);
/* Queues work with a zeroed payload, which the caller fills in before sim_maybe_run. */
sim_work *sim_enqueue(CUstream stream, void (*run)(void *payload), size_t payload_bytes);
/* Holds a stream back until the other's work so far has run, and promises no order. */
void sim_stall(CUstream stream, CUstream other);
/* Makes a stream wait for what had come first on another, whose clock that was. */
void sim_follow(CUstream stream, uint32_t slot, const sim_clock *clock);
CUresult sim_create_stream(int gpu, CUstream *stream);
CUresult sim_destroy_stream(CUstream stream);
uint64_t sim_tick(CUstream stream);
bool sim_host_has_seen(uint32_t slot, uint64_t tick);
void sim_maybe_run(void);
void sim_for_each_stream(void (*visit)(CUstream stream, const void *argument),
                         const void *argument);
CUstream sim_default_stream(int gpu);
void sim_destroy_default_stream(int gpu);
void sim_reset_streams(void);

/* pieces.c */

typedef struct sim_span {
    char *data;
    uint64_t bytes;
} sim_span;

/* A reserved address range, or a managed allocation. */
typedef struct sim_range {
    sim_span span;
    sim_span mapped; /* from the system */
    bool managed;
} sim_range;

typedef struct sim_use {
    sim_span span;
    const char *name;
    uint32_t slot;
    uint64_t tick;
    bool writes;
} sim_use;

typedef struct sim_region {
    sim_span span;
    sim_piece piece;
    struct sim_physical *physical;
    sim_use *uses; /* those that the host has not seen finish */
    size_t use_count, use_capacity;
} sim_region;

sim_range *sim_range_create(uint64_t bytes, uint64_t alignment, bool managed);
void sim_range_destroy(sim_range *range);
sim_range *sim_range_at(const void *address);
bool sim_range_holds(const sim_range *range, const char *data, uint64_t bytes);

/* Makes the bytes usable, and poisons them. */
sim_region *sim_region_create(char *data, uint64_t bytes, int gpu);
/* A violation if work may still use it. */
void sim_region_destroy(sim_region *region);
/* Any region that overlaps the bytes. */
sim_region *sim_region_in(const void *data, uint64_t bytes);
/* The region that holds all of the bytes, if the GPU may touch them. */
CUresult sim_reach(const char *name, int gpu, vxsi_access access, sim_region **region);
/* Notes an access by the stream's latest work: a violation if it races with another. */
CUresult sim_note_use(const char *name, CUstream stream, vxsi_access access, sim_region *region);

uint64_t sim_free_bytes(int gpu);
void sim_charge(int gpu, uint64_t bytes);
bool sim_has_ranges(void);
void sim_reset_memory(void);

static inline char *sim_pointer(CUdeviceptr address)
{
    return (char *)(uintptr_t)address;
}

/* nccl.c */

void sim_reset_nccl(void);

/* graphs.c */

void sim_reset_graphs(void);

/* work.c */

/* Checks a launch on a GPU, and finds its task. */
CUresult sim_check_launch(const CUDA_KERNEL_NODE_PARAMS *launch, int gpu, const vxsi_task **found);
/* A copy of a task, in sim_task_bytes of memory that begins with it. */
size_t sim_task_bytes(const vxsi_task *task);
void sim_copy_task(void *to, const vxsi_task *task);
CUresult sim_queue_kernel(CUstream stream, const vxsi_task *task);
/* A copy on a stream, from the memory of any GPU. */
CUresult sim_queue_copy(CUstream stream, char *to, const char *from, size_t bytes);

CUresult sim_queue_user_work(CUstream stream, const sim_user_work *work);

struct CUfunc_st {
    CUmodule module;
    const char *name;
};

struct CUmod_st {
    sim_object object;
    const void *image;
    size_t function_count;
    struct CUfunc_st functions[SIM_MAX_FUNCTIONS];
};

#endif
