/* The device mesh: a back end, its memory pool and the order of its streams, under one lock. */
#ifndef VXSI_DEVICE_DEVICE_MESH_H
#define VXSI_DEVICE_DEVICE_MESH_H

#include "backend/backend.h"
#include "base/float_mode.h"
#include "base/memory.h"
#include "device/order.h"
#include "device/pool.h"

#include <pthread.h>

/* The device that does what only one need do, and that holds the caller's device memory. */
enum { VXSI_LEADER = 0 };

typedef struct vxsi_cluster vxsi_cluster;
typedef struct vxsi_letter vxsi_letter;

/* The copies to the host that have yet to be waited for; see local_copy.c. */
typedef struct vxsi_downloads {
    bool are_queued;
    uint8_t *mailbox;
    uint32_t mailed_bytes;
    vxsi_letter *letters;
    size_t letter_count, letter_capacity;
} vxsi_downloads;

struct vxs_device_mesh {
    uint32_t references;
    uint32_t count;
    vxsi_backend *backend;
    vxsi_cluster *cluster;             /* NULL in one process; see cluster.h */
    uint32_t first_local, local_count; /* the devices of this process */
    vxs_device_mesh_options options;   /* without the list of GPUs */
    vxsi_threads threads;
    pthread_mutex_t lock; /* recursive */
    vxsi_clocks clocks;
    vxsi_pool pool;
    uint32_t round_depth; /* of VXSI_IN_ONE_ROUND */
    vxsi_downloads downloads;
    uint64_t topologies_made;
    bool has_proven_nccl;
    bool all_peers; /* every device can read every other's segments in place */
};

static inline bool vxsi_is_local(const vxs_device_mesh *devices, uint32_t device)
{
    return device - devices->first_local < devices->local_count;
}

static inline bool vxsi_on_cpu(const vxs_device_mesh *devices)
{
    return devices->backend->kind == VXS_BACKEND_CPU;
}

static inline uint32_t vxsi_local_end(const vxs_device_mesh *devices)
{
    return devices->first_local + devices->local_count;
}

/* The devices in a row whose memory one of them may read in place: all, if a span can list them,
 * and otherwise so few that a launch costs each device the same, however many there are. */
typedef struct vxsi_peer_group {
    uint32_t first, end;
} vxsi_peer_group;

static inline vxsi_peer_group vxsi_peer_group_of(const vxs_device_mesh *devices, uint32_t device)
{
    uint32_t size = devices->count <= VXSI_SPAN_RUNS ? VXSI_SPAN_RUNS : VXSI_SPAN_RUNS / 2;
    uint32_t first = device & (0 - size);
    return (vxsi_peer_group){first, VXSI_MIN(first + size, devices->count)};
}

/* Whether one device's kernels can read another's memory in place. */
static inline bool vxsi_can_read(const vxs_device_mesh *devices, uint32_t reader, uint32_t owner)
{
    return vxsi_peer_group_of(devices, reader).first == vxsi_peer_group_of(devices, owner).first &&
           vxsi_backend_can_read(devices->backend, reader, owner);
}

static inline void *vxsi_stream_of(const vxs_device_mesh *devices, uint32_t device)
{
    return devices->backend->devices[device].stream;
}

static inline void vxsi_retain(uint32_t *references)
{
    __atomic_fetch_add(references, 1, __ATOMIC_RELAXED);
}

/* True for the last reference. */
static inline bool vxsi_drop(uint32_t *references)
{
    return __atomic_sub_fetch(references, 1, __ATOMIC_ACQ_REL) == 0;
}

#define vxsi_warn(devices, ...) vxsi_backend_warn(&(devices)->options, __VA_ARGS__)

vxs_status vxsi_check_device(const vxs_device_mesh *devices, uint32_t device);

typedef struct vxsi_guard {
    vxs_device_mesh *devices;
    vxs_status status;
    bool entered;
    void *context;
    femode_t float_mode;
} vxsi_guard;

vxsi_guard vxsi_guard_enter(vxs_device_mesh *devices);
void vxsi_guard_leave(vxsi_guard *guard);

/* Begins every public call that touches devices. Until its scope ends, the call holds the lock and
 * runs in the standard floating-point mode; then the caller's mode and CUDA context come back. */
#define VXSI_ENTER(device_mesh)                                                                    \
    __attribute__((cleanup(vxsi_guard_leave))) vxsi_guard vxsi_call_guard =                        \
        vxsi_guard_enter(device_mesh);                                                             \
    VXSI_TRY(vxsi_call_guard.status)

/* Ends one step of a loop. Its work starts now, and the next steps can repeat it as a whole. */
static inline vxs_status vxsi_submit_step(vxs_device_mesh *devices)
{
    return devices->backend->ops->flush(devices->backend);
}

/* Ends a call whose queued work uses the caller's arrays: waits for it, even after a failure. */
vxs_status vxsi_finish(vxs_device_mesh *devices, vxs_status status);

#endif
