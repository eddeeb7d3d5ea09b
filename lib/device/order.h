/* Orders the devices' streams from what their work reads and writes.
 *
 * Each stream counts its work in ticks. A piece of memory is written only by its own device, and
 * remembers the tick of its last write and of each device's last read since, through pool
 * reuse too. A stream waits on another's event only for a tick that it is not yet known to follow.
 */
#ifndef VXSI_DEVICE_ORDER_H
#define VXSI_DEVICE_ORDER_H

#include "base/status.h"

#include <voxspan/device_mesh.h>

typedef struct vxsi_range vxsi_range;

/* After more readers than this, a write follows all the work on every stream. */
enum { VXSI_LISTED_READERS = 32 };

/* One device's part of an array. */
typedef struct vxsi_piece {
    char *data;
    uint64_t bytes;
    uint64_t host_bytes; /* at its end */
    uint32_t device;
    uint64_t written_at;
    uint32_t reader_count; /* one more than are listed, if there were more */
    uint32_t readers[VXSI_LISTED_READERS];
    uint64_t read_at[VXSI_LISTED_READERS];
    /* The rest belongs to the pool. */
    vxsi_range *range;
    uint64_t charged_bytes;
    struct vxsi_piece *next_free;
} vxsi_piece;

typedef struct vxsi_clock {
    uint64_t issued;
    uint64_t recorded; /* in the device's event */
    uint64_t finished; /* as the host has seen */
} vxsi_clock;

typedef struct vxsi_clocks {
    vxsi_clock *of;    /* each device */
    uint64_t *follows; /* [waiter][other], among this process's devices */
} vxsi_clocks;

vxs_status vxsi_order_start(vxs_device_mesh *devices);
void vxsi_order_stop(vxs_device_mesh *devices);

/* Before queueing work on a device: makes its stream wait for conflicting work on the others. */
vxs_status vxsi_order_before(vxs_device_mesh *devices, uint32_t device, const vxsi_piece *piece,
                             bool writes);

/* After queueing it, or failing to: counts the work, and then notes each piece that it touches. */
void vxsi_order_tick(vxs_device_mesh *devices, uint32_t device);
void vxsi_order_after(vxs_device_mesh *devices, uint32_t device, vxsi_piece *piece, bool writes);

/* Counts a tick on every stream, for whatever the application may have queued there. */
void vxsi_order_note_foreign_work(vxs_device_mesh *devices);

/* Notes that such work may have written a piece, and read it from any stream. */
void vxsi_order_note_foreign_use(vxs_device_mesh *devices, vxsi_piece *piece);

/* Records every stream's event now, so that waiting for one's work so far does not mean waiting
 * for what is queued next. */
vxs_status vxsi_order_record_all(vxs_device_mesh *devices);

/* Makes every stream wait for all the work on the others. */
vxs_status vxsi_order_barrier(vxs_device_mesh *devices);

/* Makes the host wait for one stream, or for all. */
vxs_status vxsi_order_await(vxs_device_mesh *devices, uint32_t device);
vxs_status vxsi_order_drain(vxs_device_mesh *devices);

/* Makes a device's stream wait for the work on one of the application's, or the reverse. */
vxs_status vxsi_order_follow_stream(vxs_device_mesh *devices, uint32_t device, void *stream);
vxs_status vxsi_order_lead_stream(vxs_device_mesh *devices, uint32_t device, void *stream);

#endif
