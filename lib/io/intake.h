/* Bringing a file to the devices, in pieces that are read and decoded in parallel. */
#ifndef VXSI_IO_INTAKE_H
#define VXSI_IO_INTAKE_H

#include "device/array.h"

#include <voxspan/grid.h>

/* A piece of about this size stays in a core's cache, and makes batches that keep many busy. */
enum { VXSI_PIECE_BYTES = 128 << 10 };

typedef struct vxsi_intake {
    uint64_t count;
    size_t piece_bytes; /* of staging for each; a multiple of 8, or 0 */
    /* Optional, for what must be done in the file's order. It runs on one thread for each batch in
     * turn, while the batch before is decoded. */
    vxs_status (*look_ahead)(void *context, uint64_t first, uint64_t count);
    bool looks_in_parallel; /* it has tasks of its own, so it runs between batches instead */
    /* Runs on any thread. */
    vxs_status (*decode)(void *context, uint64_t piece, uint8_t *staged);
    /* Optional. Runs on the calling thread, inside VXSI_ENTER, and queues copies from a batch's
     * staging, where its pieces lie piece_bytes apart. They go on while the next is decoded. */
    vxs_status (*deliver)(void *context, uint64_t first, uint64_t count, const uint8_t *staged);
    void *context;
    const vxs_progress *progress;
} vxsi_intake;

/* The pieces in each batch but the last. */
uint64_t vxsi_intake_batch(const vxs_device_mesh *devices, size_t piece_bytes);

/* The device mesh is not locked while pieces are decoded, so other threads can use it. */
vxs_status vxsi_take_in(vxs_device_mesh *devices, const vxsi_intake *intake);

/* An intake whose pieces are runs of the elements of new arrays, which have the same shares. */
typedef struct vxsi_filling {
    vxs_array *arrays[VXS_MAX_CHANNELS];
    uint32_t array_count;
    uint64_t piece_elements; /* pieces are counted from this process's first element */
    /* As above, but given elements. */
    vxs_status (*look_ahead)(void *context, uint64_t first, uint64_t count);
    /* Runs on any thread, and writes a run of each array. On the CPU it does so in place. */
    vxs_status (*fill)(void *context, uint64_t first, uint64_t count, void *const *runs);
    void *context;
    const vxs_progress *progress;
} vxsi_filling;

/* On the CPU, has the system map a new array's pages, before threads write to it in small runs. */
void vxsi_touch_pages(const vxs_array *array);

/* Fills the elements that this process holds. */
vxs_status vxsi_fill_arrays(const vxsi_filling *filling);

#endif
