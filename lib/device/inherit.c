/* Device meshes in a forked child. The CPU's memory is mapped privately, so the child has its own
 * copy of every grid. GPUs and other ranks stay with the parent, so such a mesh gets a back end
 * that refuses all work and releases nothing.
 *
 * A fork cannot wait for the calls of other threads: their callbacks may need a lock that the
 * forking thread holds, such as Python's. The child instead forgets what such a call may have left
 * half changed, and never gets that call's memory back. */
#include "device/inherit.h"

#include "base/fork.h"
#include "device/cluster.h"

#include <stdio.h>
#include <string.h>

typedef struct member {
    vxs_device_mesh *devices;
    struct member *next;
} member;

static member *members;
static pthread_mutex_t members_lock = PTHREAD_MUTEX_INITIALIZER;

static void lock_members(void)
{
    pthread_mutex_lock(&members_lock);
}

static void unlock_members(void)
{
    pthread_mutex_unlock(&members_lock);
}

void vxsi_mesh_lock_init(vxs_device_mesh *devices)
{
    pthread_mutexattr_t recursive;
    pthread_mutexattr_init(&recursive);
    pthread_mutexattr_settype(&recursive, PTHREAD_MUTEX_RECURSIVE);
    pthread_mutex_init(&devices->lock, &recursive);
    pthread_mutexattr_destroy(&recursive);
}

vxs_status vxsi_mesh_enrol(vxs_device_mesh *devices)
{
    member *added = NULL;
    VXSI_TRY(VXSI_NEW(added, 1));
    lock_members();
    *added = (member){devices, members};
    members = added;
    unlock_members();
    return VXS_OK;
}

void vxsi_mesh_withdraw(const vxs_device_mesh *devices)
{
    lock_members();
    member **link = &members;
    while (*link && (*link)->devices != devices) {
        link = &(*link)->next;
    }
    member *found = *link;
    *link = found ? found->next : NULL;
    unlock_members();
    free(found);
}

static vxs_status refuse(vxsi_backend *backend)
{
    return VXSI_FAIL(VXS_ERROR_DEVICE_LOST, "%s", backend->lost);
}

static vxs_status refuse_entry(vxsi_backend *backend, void **saved)
{
    (void)saved;
    return refuse(backend);
}

static vxs_status refuse_device(vxsi_backend *backend, uint32_t device)
{
    (void)device;
    return refuse(backend);
}

static void keep_backend(vxsi_backend *backend)
{
    (void)backend;
}

static void keep_mapping(vxsi_backend *backend, vxsi_mapping *mapping)
{
    (void)backend;
    (void)mapping;
}

/* NOLINTNEXTLINE(readability-non-const-parameter): the table sets the type */
static void keep_pinned(vxsi_backend *backend, uint8_t *data)
{
    (void)backend;
    (void)data;
}

/* Only releasing goes on after a refused entry, and it needs no more than these. */
static const vxsi_backend_ops parents_ops = {
    .destroy = keep_backend,
    .enter = refuse_entry,
    .unmap = keep_mapping,
    .unpin = keep_pinned,
    .record = refuse_device,
    .flush = refuse,
    .synchronize = refuse_device,
};

static void leave_to_parent(vxs_device_mesh *devices)
{
    vxsi_backend *backend = devices->backend;
    backend->ops = &parents_ops;
    snprintf(backend->lost, sizeof backend->lost,
             "this process was forked, and cannot use its parent's %s; " VXSI_FORK_CURE,
             devices->cluster ? "ranks" : "GPUs");
    if (devices->cluster) {
        devices->cluster->disconnected = VXS_ERROR_DEVICE_LOST;
    }
}

static void forget_call(vxs_device_mesh *devices)
{
    devices->pool.idle = NULL;
    memset(devices->pool.slot_pools, 0, devices->local_count * sizeof *devices->pool.slot_pools);
    devices->downloads = (vxsi_downloads){0};
    devices->round_depth = 0;
}

static void inherit_all(void)
{
    for (const member *each = members; each; each = each->next) {
        vxs_device_mesh *devices = each->devices;
        if (pthread_mutex_trylock(&devices->lock) == 0) {
            pthread_mutex_unlock(&devices->lock);
        } else {
            forget_call(devices);
            vxsi_mesh_lock_init(devices);
        }
        if (devices->cluster || !vxsi_on_cpu(devices)) {
            leave_to_parent(devices);
        }
    }
    unlock_members();
}

__attribute__((constructor)) static void watch_for_forks(void)
{
    pthread_atfork(lock_members, unlock_members, inherit_all);
}
