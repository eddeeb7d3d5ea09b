/* Creating, entering and describing a device mesh. Logical devices split a CPU or a GPU into
 * several members, which run the same partitioning and ordering code as separate GPUs do. */
#include "device/device_mesh.h"

#include "base/options.h"
#include "device/cluster.h"
#include "device/collective_kernels.h"
#include "device/host_memory.h"
#include "device/inherit.h"
#include "device/links.h"

#include <unistd.h>

enum { DEFAULT_MIN_LEAVES = 1024, MAX_THREADS = 4096 };

static vxs_status check_options(const vxs_device_mesh_options *options)
{
    VXSI_REQUIRE((unsigned)options->backend <= VXS_BACKEND_CUDA, "unknown back end");
    VXSI_REQUIRE((unsigned)options->placement <= VXS_PLACEMENT_MANAGED, "unknown placement");
    VXSI_REQUIRE((unsigned)options->reductions <= VXS_REDUCTIONS_NCCL, "unknown reductions");
    VXSI_REQUIRE(options->gpus || !options->gpu_count, "gpu_count is set, but gpus is NULL");
    VXSI_REQUIRE(options->collective_timeout >= 0, "collective_timeout must not be negative");
    VXSI_REQUIRE(options->threads <= MAX_THREADS, "there may be at most %d threads", MAX_THREADS);
    return VXS_OK;
}

static vxs_status start_gpus(vxs_device_mesh *devices, uint32_t share, uint32_t share_count,
                             bool *has_none)
{
    vxsi_backend *backend = NULL;
    VXSI_TRY(vxsi_cuda_backend_create(&devices->options, share, share_count,
                                      VXSI_KERNEL(clear)(NULL), has_none, &backend));
    vxs_status status =
        backend->unit_count > 1 ? vxsi_prove_links(backend, &devices->options) : VXS_OK;
    if (status != VXS_OK) {
        backend->ops->destroy(backend);
        return VXSI_FAIL(status, "cannot start the GPUs: %s", vxs_last_error());
    }
    devices->backend = backend;
    return VXS_OK;
}

static vxs_status start_backend(vxs_device_mesh *devices, uint32_t share, uint32_t share_count)
{
    const vxs_device_mesh_options *options = &devices->options;
    if (options->backend != VXS_BACKEND_CPU) {
        bool has_none = false;
        vxs_status status = start_gpus(devices, share, share_count, &has_none);
        if (status == VXS_OK || status == VXS_ERROR_ARGUMENT ||
            options->backend == VXS_BACKEND_CUDA || options->gpu_count) {
            return status;
        }
        if (!has_none) {
            vxsi_warn(devices, "%s; using the CPU", vxs_last_error());
        }
    }
    return vxsi_cpu_backend_create(options, &devices->threads, &devices->backend);
}

/* The other devices that one can read, from the first of its peer group on. */
static uint32_t peers_of(const vxs_device_mesh *devices, uint32_t device)
{
    vxsi_peer_group group = vxsi_peer_group_of(devices, device);
    uint32_t peers = 0;
    for (uint32_t d = group.first; d < group.end; d++) {
        peers |= (uint32_t)(d != device && vxsi_can_read(devices, device, d)) << (d - group.first);
    }
    return peers;
}

static vxs_status start_accounts(vxs_device_mesh *devices)
{
    VXSI_ENTER(devices);
    devices->all_peers = true;
    for (uint32_t d = 0; d < devices->count; d++) {
        devices->all_peers &= vxsi_popcount(peers_of(devices, d)) == devices->count - 1;
    }
    VXSI_TRY(vxsi_order_start(devices));
    VXSI_TRY(vxsi_pool_start(devices));
    return vxsi_mesh_enrol(devices);
}

static vxs_status start_ranks(vxs_device_mesh *devices, const vxs_transport *transport)
{
    if (!devices->options.threads) {
        uint32_t cores = (uint32_t)sysconf(_SC_NPROCESSORS_ONLN) / transport->machine_rank_count;
        devices->threads.count = VXSI_MIN(devices->threads.count, VXSI_MAX(cores, 1));
    }
    vxs_status status =
        start_backend(devices, transport->machine_rank, transport->machine_rank_count);
    status = vxsi_cluster_join(devices, transport, status);
    if (status != VXS_OK && devices->backend) {
        devices->backend->ops->destroy(devices->backend);
    }
    return status;
}

/* The transport is NULL for one process. */
static vxs_status create(const vxs_transport *transport, const vxs_device_mesh_options *options,
                         vxs_device_mesh **device_mesh)
{
    VXSI_FREED vxs_device_mesh *devices = NULL;
    VXSI_TRY(VXSI_NEW(devices, 1));
    vxs_device_mesh_options *ours = &devices->options;
    VXSI_TRY(VXSI_STRUCT_IN(*ours, options));
    VXSI_TRY(check_options(ours));
    if (!ours->min_leaves_per_device) {
        ours->min_leaves_per_device = ours->split || transport ? 1 : DEFAULT_MIN_LEAVES;
    }
    devices->threads = vxsi_threads_of(ours->threads, ours->parallel_for, ours->user);
    VXSI_TRY(transport ? start_ranks(devices, transport) : start_backend(devices, 0, 1));
    ours->gpus = NULL;
    devices->count = devices->backend->device_count;
    devices->local_count =
        devices->cluster ? devices->cluster->local->device_count : devices->count;
    devices->references = 1;
    vxsi_mesh_lock_init(devices);

    vxs_status status = vxs_device_mesh_agree(devices, start_accounts(devices));
    if (status == VXS_OK) {
        *device_mesh = devices;
    } else {
        vxs_device_mesh_release(devices);
    }
    devices = NULL;
    return status;
}

vxs_status vxs_device_mesh_create(const vxs_device_mesh_options *options,
                                  vxs_device_mesh **device_mesh)
{
    VXSI_CLEAR_OUTPUT(device_mesh);
    return create(NULL, options, device_mesh);
}

vxs_status vxs_device_mesh_create_across(const vxs_transport *transport,
                                         const vxs_device_mesh_options *options,
                                         vxs_device_mesh **device_mesh)
{
    VXSI_CLEAR_OUTPUT(device_mesh);
    vxs_transport ours;
    VXSI_TRY(VXSI_STRUCT_IN(ours, transport));
    VXSI_REQUIRE(ours.reduce && ours.exchange && ours.rank < ours.rank_count &&
                     ours.machine_rank < ours.machine_rank_count,
                 "the transport lacks its functions or its ranks");
    VXSI_REQUIRE(ours.rank_count <= VXS_MAX_DEVICES, "a device mesh spans at most %d ranks, not %u",
                 VXS_MAX_DEVICES, ours.rank_count);
    void (*release)(void *user) = ours.release;
    ours.release = NULL;
    VXSI_TRY(create(&ours, options, device_mesh));
    (*device_mesh)->cluster->transport.release = release;
    return VXS_OK;
}

void vxs_device_mesh_release(vxs_device_mesh *device_mesh)
{
    if (!device_mesh || !vxsi_drop(&device_mesh->references)) {
        return;
    }
    vxsi_mesh_withdraw(device_mesh);
    vxsi_guard guard = vxsi_guard_enter(device_mesh);
    vxsi_pool_stop(device_mesh);
    vxsi_order_stop(device_mesh);
    vxsi_guard_leave(&guard);
    device_mesh->backend->ops->destroy(device_mesh->backend);
    pthread_mutex_destroy(&device_mesh->lock);
    free(device_mesh->downloads.letters);
    free(device_mesh);
}

vxsi_guard vxsi_guard_enter(vxs_device_mesh *devices)
{
    vxsi_guard guard = {.devices = devices};
    if (!devices) {
        guard.status = VXSI_FAIL(VXS_ERROR_ARGUMENT, "the device mesh is NULL");
        return guard;
    }
    pthread_mutex_lock(&devices->lock);
    guard.float_mode = vxsi_float_mode_enter();
    guard.status = devices->backend->ops->enter(devices->backend, &guard.context);
    guard.entered = guard.status == VXS_OK;
    if (devices->backend->lost[0]) {
        guard.status = VXSI_FAIL(VXS_ERROR_DEVICE_LOST, "%s", devices->backend->lost);
    }
    return guard;
}

void vxsi_guard_leave(vxsi_guard *guard)
{
    if (guard->devices) {
        if (guard->entered) {
            guard->devices->backend->ops->leave(guard->devices->backend, guard->context);
        }
        vxsi_float_mode_leave(&guard->float_mode);
        pthread_mutex_unlock(&guard->devices->lock);
    }
}

vxs_status vxsi_finish(vxs_device_mesh *devices, vxs_status status)
{
    vxs_status drained = vxsi_order_drain(devices);
    return drained == VXS_OK ? status : drained;
}

vxs_status vxsi_check_device(const vxs_device_mesh *devices, uint32_t device)
{
    VXSI_REQUIRE(device < devices->count, "there is no device %u: the device mesh has %u", device,
                 devices->count);
    return VXS_OK;
}

vxs_status vxs_device_mesh_describe(const vxs_device_mesh *device_mesh, vxs_device_mesh_info *info)
{
    VXSI_REQUIRE_POINTER(device_mesh);
    pthread_mutex_t *lock = (pthread_mutex_t *)&device_mesh->lock;
    pthread_mutex_lock(lock);
    const vxsi_backend *backend = device_mesh->backend;
    const vxsi_pool *pool = &device_mesh->pool;
    vxs_device_mesh_info ours = {
        .backend = backend->kind,
        .placement = backend->placement,
        .reductions = backend->reductions,
        .device_count = device_mesh->count,
        .page_bytes = backend->page_bytes,
        .used_bytes = pool->used_bytes,
        .peak_bytes = pool->peak_bytes,
        .pooled_bytes = pool->mapped_bytes - pool->used_bytes,
        .threads = device_mesh->threads.count,
    };
    pthread_mutex_unlock(lock);
    return VXSI_STRUCT_OUT(info, ours);
}

vxs_status vxs_device_mesh_describe_device(const vxs_device_mesh *device_mesh, uint32_t device,
                                           vxs_device_info *info)
{
    VXSI_ENTER((vxs_device_mesh *)device_mesh);
    VXSI_TRY(vxsi_check_device(device_mesh, device));
    vxsi_backend *backend = device_mesh->backend;
    const vxsi_device *member = &backend->devices[device];
    vxs_device_info ours = {
        .name = member->name,
        .gpu = member->gpu,
        .peers = peers_of(device_mesh, device),
        .first_peer = vxsi_peer_group_of(device_mesh, device).first,
        .stream = member->stream,
        .context = member->context,
        .rank = device_mesh->cluster ? device_mesh->cluster->ranks[device] : 0,
    };
    VXSI_TRY(backend->ops->free_bytes(backend, device, &ours.free_bytes));
    return VXSI_STRUCT_OUT(info, ours);
}

vxs_status vxs_device_mesh_communicator(vxs_device_mesh *device_mesh, uint32_t device,
                                        void **communicator)
{
    VXSI_CLEAR_OUTPUT(communicator);
    VXSI_ENTER(device_mesh);
    VXSI_TRY(vxsi_check_device(device_mesh, device));
    vxsi_backend *backend = device_mesh->backend;
    return backend->ops->communicator(backend, backend->devices[device].unit, communicator);
}

vxs_status vxs_device_mesh_synchronize(vxs_device_mesh *device_mesh)
{
    VXSI_ENTER(device_mesh);
    return vxsi_order_drain(device_mesh);
}

vxs_status vxs_device_mesh_barrier(vxs_device_mesh *device_mesh)
{
    VXSI_ENTER(device_mesh);
    vxsi_order_note_foreign_work(device_mesh);
    return vxsi_order_barrier(device_mesh);
}

vxs_status vxs_device_mesh_trim(vxs_device_mesh *device_mesh)
{
    VXSI_ENTER(device_mesh);
    vxsi_pool_trim(device_mesh);
    vxsi_staging_trim(device_mesh);
    return VXS_OK;
}

void vxs_device_mesh_reset_peak(vxs_device_mesh *device_mesh)
{
    if (device_mesh) {
        pthread_mutex_lock(&device_mesh->lock);
        device_mesh->pool.peak_bytes = device_mesh->pool.used_bytes;
        pthread_mutex_unlock(&device_mesh->lock);
    }
}
