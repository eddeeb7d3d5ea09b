/* Parallel loops on the host, on OpenMP or on the application's threads. */
#ifndef VXSI_BASE_THREADS_H
#define VXSI_BASE_THREADS_H

#include <voxspan/device_mesh.h>

typedef struct vxsi_threads {
    uint32_t count;
    vxs_parallel_for *parallel_for;
    void *user;
} vxsi_threads;

/* A count of 0 means OpenMP's default. */
vxsi_threads vxsi_threads_of(uint32_t count, vxs_parallel_for *parallel_for, void *user);

/* Calls run on disjoint ranges that cover [0, count), each about grain long or more, under the
 * standard floating-point mode. A worker's vxsi_set_error does not reach the calling thread. */
void vxsi_parallel_for(const vxsi_threads *threads, uint64_t count, uint64_t grain,
                       void (*run)(void *context, uint64_t begin, uint64_t end), void *context);

/* The same, but it pauses for vxsi_poll whenever that is due, and stops part-way if cancelled. */
vxs_status vxsi_cancellable_for(const vxsi_threads *threads, uint64_t count, uint64_t grain,
                                void (*run)(void *context, uint64_t begin, uint64_t end),
                                void *context);

#endif
