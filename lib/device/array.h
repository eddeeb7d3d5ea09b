/* Arrays on a device mesh, and copies to, from and between their pieces.
 *
 * One type serves for a segmented array, for a replica with the whole count on every device, and
 * for scratch space: they differ only in their shares. */
#ifndef VXSI_DEVICE_ARRAY_H
#define VXSI_DEVICE_ARRAY_H

#include "device/device_mesh.h"
#include "device/shares.h"

#include <voxspan/array.h>

struct vxs_array {
    vxs_device_mesh *devices;
    uint32_t references;
    size_t element_size;
    vxsi_shares shares;
    vxsi_piece *borrowed; /* holds the pieces, if the memory is the caller's */
    bool exposed;         /* the application has had a pointer into it */
    const char *refusal;  /* if not NULL, why no launch may use it */
    vxsi_piece *pieces[]; /* NULL where the share is 0; then the table of the shares, if any */
};

VXSI_DEFINE_OWNED(vxs_array, vxs_array_release)

/* The contents are undefined. */
vxs_status vxsi_array_create(vxs_device_mesh *devices, vxsi_shares shares, size_t element_size,
                             vxs_array **array);

vxs_status vxsi_array_create_zeroed(vxs_device_mesh *devices, vxsi_shares shares,
                                    size_t element_size, vxs_array **array);

/* A copy on every device. */
vxs_status vxsi_replica_create(vxs_device_mesh *devices, uint64_t count, size_t element_size,
                               vxs_array **array);

/* An array over the caller's memory: each device's share in turn or, if whole, all from its start.
 */
vxs_status vxsi_array_borrow(vxs_device_mesh *devices, const void *data, vxsi_shares shares,
                             bool whole, size_t element_size, vxs_array **array);

vxs_array *vxsi_array_retain(vxs_array *array);

/* Releases *array and puts the replacement, which it takes over, in its place. */
void vxsi_array_replace(vxs_array **array, vxs_array **replacement);

static inline uint64_t vxsi_array_count(const vxs_array *array)
{
    return vxsi_shares_total(&array->shares);
}

static inline uint64_t vxsi_array_bytes(const vxs_array *array, uint32_t device)
{
    return vxsi_share(&array->shares, device) * array->element_size;
}

static inline void *vxsi_array_data(const vxs_array *array, uint32_t device)
{
    return array->pieces[device] ? array->pieces[device]->data : NULL;
}

/* One end of a copy. */
typedef struct vxsi_place {
    char *data;
    uint32_t device;   /* or VXSI_HOST */
    vxsi_piece *piece; /* NULL for memory that is not the pool's, and for another rank's */
    bool is_private;   /* on the host: other ranks are not given what is copied here */
} vxsi_place;

/* An element of one device's share. */
vxsi_place vxsi_place_in(const vxs_array *array, uint32_t device, uint64_t element);

/* Host memory for what only this rank needs, from its own devices. */
vxsi_place vxsi_private_place(void *data);

/* A byte of the caller's memory, or of ours on the host. */
vxsi_place vxsi_place_at(const void *data, uint64_t offset, vxs_memory memory);

/* Queues a copy. A copy to the host is complete on return; ordinary host memory that is copied
 * from may be reused at once, but the caller's may be pinned, and needs vxsi_finish. */
vxs_status vxsi_copy_bytes(vxs_device_mesh *devices, vxsi_place to, vxsi_place from,
                           uint64_t bytes);

/* Evaluates a call whose copies do not depend on each other, so that the host waits once for all
 * its downloads, and ranks exchange them in one round. They are complete only after it. */
#define VXSI_IN_ONE_ROUND(devices, call) (vxsi_round_begin(devices), vxsi_round_end(devices, call))
void vxsi_round_begin(vxs_device_mesh *devices);
vxs_status vxsi_round_end(vxs_device_mesh *devices, vxs_status status);

/* Copies elements [first, first + count) of a segmented array from or to other memory. */
vxs_status vxsi_array_put(vxs_array *array, uint64_t first, uint64_t count, vxsi_place from);
vxs_status vxsi_array_get(const vxs_array *array, uint64_t first, uint64_t count, vxsi_place to);

/* Copies a device's whole share to the host. */
vxs_status vxsi_array_download(const vxs_array *array, uint32_t device, void *host);

/* The same for an array that is alike on all devices, so that ranks need not communicate. */
vxs_status vxsi_replica_read(const vxs_array *array, void *host);

/* Copies a run of a segmented array to the host and, in the same wait, a replica or NULL. */
vxs_status vxsi_array_get_with(const vxs_array *array, uint64_t first, uint64_t count, void *to,
                               const vxs_array *replica, void *replica_to);

/* Copies the leader's share to the other devices. */
vxs_status vxsi_array_broadcast(vxs_array *array);

/* A replica of host memory. */
vxs_status vxsi_replica_upload(vxs_device_mesh *devices, const void *host, uint64_t count,
                               size_t element_size, vxs_array **array);

/* Copies between segmented arrays of the same count, whatever their shares. */
vxs_status vxsi_array_copy(const vxs_array *from, vxs_array *to);

/* The elements of a segmented array under other shares: the array itself, if it has those. */
vxs_status vxsi_array_reshare(vxs_array *source, vxsi_shares shares, vxs_array **array);

/* All its elements on the leader, or on every device. */
vxs_status vxsi_array_gather(vxs_array *source, vxs_array **array);
vxs_status vxsi_array_replicate(vxs_array *source, vxs_array **array);

/* Has every device read a segmented array in place, into an array of its own that is as large. */
vxs_status vxsi_all_gather_in_place(const vxs_array *source, vxs_array *replica);

/* One or more arrays of the leader's, end to end. */
vxs_status vxsi_array_join(vxs_array *const *parts, size_t count, vxs_array **array);

/* A new array with the same shares and contents. */
vxs_status vxsi_array_clone(const vxs_array *source, vxs_array **array);

/* For the application's kernels on the device's stream: orders that stream for writing the piece.
 */
vxs_status vxsi_array_expose(vxs_array *array, uint32_t device);

/* Accounts for whatever the application has queued on an exposed array so far. */
void vxsi_array_note_foreign_use(const vxs_array *array);

vxs_segment vxsi_array_segment(const vxs_array *array, uint32_t device);

#endif
