/* What the simulated driver offers to tests, besides the functions of CUDA and NCCL.
 * docs/testing.md lists the settings that describe a machine. */
#ifndef TEST_SIM_CONTROL_H
#define TEST_SIM_CONTROL_H

#include "backend/backend.h"

enum { SIM_MAX_GPUS = 8 };

typedef struct sim_counters {
    uint64_t calls;
    uint64_t launches; /* calls that queue a kernel, a copy or a whole graph */
    uint64_t kernels;  /* in graphs too */
    uint64_t updates;  /* of a graph's nodes */
    uint64_t graphs;   /* that were built */
    uint64_t waits;    /* times that the host waited, for any streams, since it last queued work */
    uint64_t communicators;
    uint64_t collectives;
    uint64_t sends;
    uint64_t peer_copies;
    uint64_t aborts;
    uint64_t managed_allocations;
    uint64_t largest_piece; /* the bytes of one physical allocation or managed segment */
    uint64_t peak_bytes[SIM_MAX_GPUS];
    const char *failed_call; /* the function that was made to fail, or NULL */
} sim_counters;

/* One mapping, or one advised segment of managed memory. Sets of GPUs are bit masks. */
typedef struct sim_piece {
    char *data;
    uint64_t bytes;
    int gpu;         /* its owner or preferred location, or -1 for the host */
    uint32_t grants; /* access grants, or accessed-by advice */
    bool managed, prefetched;
} sim_piece;

/* Stands for a kernel of the application's. The argument must last until it has run. */
typedef struct sim_user_work {
    void (*run)(void *argument);
    void *argument;
    const vxsi_access *accesses;
    size_t access_count;
} sim_user_work;

typedef struct sim_control {
    /* Forgets everything and becomes that machine, with a context of the application's current on
     * this thread. False if the settings make no sense. */
    bool (*configure)(const char *settings);
    /* The first broken contract, or NULL. With at_end, whatever is still alive counts as one. */
    const char *(*violation)(bool at_end);
    sim_counters (*counters)(void);
    /* Fails the call that comes after so many more. A sticky error fails all later ones too. */
    void (*fail_call)(uint64_t after, bool sticky);
    /* Treats this host memory, and no other, as pinned: copies read it only when they run. */
    void (*pin)(const void *data, uint64_t bytes);
    /* Zeroed if the address lies in none. */
    sim_piece (*piece_at)(const void *address);
    /* A stream that is the application's own. It lasts as the GPU's context does. */
    void *(*default_stream)(int gpu);
    void (*queue)(void *stream, const sim_user_work *work);
} sim_control;

#endif
