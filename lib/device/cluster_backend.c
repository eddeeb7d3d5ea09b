/* All the ranks' devices as one back end. It passes on the work for this rank's, by their own
 * numbers. */
#include "device/cluster.h"

#include <string.h>

static vxsi_backend *local_of(vxsi_backend *backend)
{
    return ((vxsi_cluster *)backend)->local;
}

/* Renumbers a device if it is this rank's. */
static bool localise(vxsi_backend *backend, uint32_t *device)
{
    if (*device == VXSI_HOST) {
        return true;
    }
    uint32_t own = *device - ((vxsi_cluster *)backend)->first_device;
    bool is_local = own < local_of(backend)->device_count;
    *device = is_local ? own : *device;
    return is_local;
}

#define PASS_ON(call, ...) local_of(backend)->ops->call(local_of(backend), __VA_ARGS__)

void vxsi_cluster_free(vxsi_cluster *cluster)
{
    if (cluster) {
        free(cluster->base.devices);
        free(cluster->ranks);
        free(cluster->capacities);
        free(cluster->endpoints);
        free(cluster);
    }
}

static void destroy(vxsi_backend *backend)
{
    vxsi_cluster *cluster = (vxsi_cluster *)backend;
    /* NCCL is then aborted, and does not wait for ranks that are elsewhere. */
    if (backend->lost[0]) {
        memcpy(cluster->local->lost, backend->lost, sizeof backend->lost);
    }
    cluster->local->ops->destroy(cluster->local);
    if (cluster->transport.release) {
        cluster->transport.release(cluster->transport.user);
    }
    vxsi_cluster_free(cluster);
}

static vxs_status enter(vxsi_backend *backend, void **saved)
{
    if (!backend->lost[0]) {
        memcpy(backend->lost, local_of(backend)->lost, sizeof backend->lost);
    }
    return PASS_ON(enter, saved);
}

static void leave(vxsi_backend *backend, void *saved)
{
    PASS_ON(leave, saved);
}

static vxs_status free_bytes(vxsi_backend *backend, uint32_t device, uint64_t *bytes)
{
    *bytes = ((vxsi_cluster *)backend)->capacities[backend->devices[device].unit];
    return localise(backend, &device) ? PASS_ON(free_bytes, device, bytes) : VXS_OK;
}

/* Only this rank's devices have any bytes. */
static vxsi_mapping own_part(vxsi_backend *backend, const vxsi_mapping *mapping)
{
    uint32_t first = ((vxsi_cluster *)backend)->first_device;
    vxsi_mapping own = vxsi_mapping_on(mapping, first, local_of(backend)->device_count);
    own.first_device -= first;
    return own;
}

static vxs_status map(vxsi_backend *backend, vxsi_mapping *mapping)
{
    vxsi_mapping own = own_part(backend, mapping);
    VXSI_TRY(PASS_ON(map, &own));
    own.first_device = mapping->first_device;
    own.count = mapping->count;
    own.segments = mapping->segments;
    *mapping = own;
    return VXS_OK;
}

static void unmap(vxsi_backend *backend, vxsi_mapping *mapping)
{
    vxsi_mapping own = own_part(backend, mapping);
    PASS_ON(unmap, &own);
}

static vxs_status pin(vxsi_backend *backend, uint64_t bytes, uint8_t **data)
{
    return PASS_ON(pin, bytes, data);
}

static void unpin(vxsi_backend *backend, uint8_t *data)
{
    PASS_ON(unpin, data);
}

static vxs_status launch(vxsi_backend *backend, uint32_t device, const vxsi_task *task)
{
    return localise(backend, &device) ? PASS_ON(launch, device, task) : VXS_OK;
}

static vxs_status copy(vxsi_backend *backend, const vxsi_copy *request)
{
    vxsi_copy own = *request;
    return localise(backend, &own.to_device) && localise(backend, &own.from_device)
               ? PASS_ON(copy, &own)
               : VXS_OK;
}

static vxs_status record(vxsi_backend *backend, uint32_t device)
{
    return localise(backend, &device) ? PASS_ON(record, device) : VXS_OK;
}

static vxs_status wait(vxsi_backend *backend, uint32_t device, uint32_t recorded_device)
{
    return localise(backend, &device) && localise(backend, &recorded_device)
               ? PASS_ON(wait, device, recorded_device)
               : VXS_OK;
}

static vxs_status join(vxsi_backend *backend, uint32_t device, void *stream, bool device_waits)
{
    return localise(backend, &device) ? PASS_ON(join, device, stream, device_waits) : VXS_OK;
}

static vxs_status flush(vxsi_backend *backend)
{
    return local_of(backend)->ops->flush(local_of(backend));
}

static vxs_status synchronize(vxsi_backend *backend, uint32_t device)
{
    return localise(backend, &device) ? PASS_ON(synchronize, device) : VXS_OK;
}

static vxs_status communicator(vxsi_backend *backend, uint32_t unit, void **result)
{
    uint32_t device = unit * backend->split;
    if (backend->reductions != VXS_REDUCTIONS_NCCL) {
        return VXSI_FAIL(VXS_ERROR_UNSUPPORTED, "these ranks do not use NCCL");
    }
    VXSI_REQUIRE(localise(backend, &device), "the device is another rank's");
    return PASS_ON(communicator, device / backend->split, result);
}

/* The devices are one of each of this rank's units. */
static vxs_status all_reduce(vxsi_backend *backend, const uint32_t *devices, uint64_t *const *words,
                             uint32_t sum_count, uint32_t max_count)
{
    uint32_t own[VXSI_MAX_GPUS];
    for (uint32_t unit = 0; unit < local_of(backend)->unit_count; unit++) {
        own[unit] = devices[unit] - ((vxsi_cluster *)backend)->first_device;
    }
    return PASS_ON(all_reduce, own, words, sum_count, max_count);
}

const vxsi_backend_ops vxsi_cluster_ops = {
    .destroy = destroy,
    .enter = enter,
    .leave = leave,
    .free_bytes = free_bytes,
    .map = map,
    .unmap = unmap,
    .pin = pin,
    .unpin = unpin,
    .launch = launch,
    .copy = copy,
    .record = record,
    .wait = wait,
    .join = join,
    .flush = flush,
    .synchronize = synchronize,
    .communicator = communicator,
    .all_reduce = all_reduce,
};
