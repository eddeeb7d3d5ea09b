/* Copies, and the pinned memory that some pass through. */
#include "backend/cuda/cuda_backend.h"
#include "base/memory.h"

#include <string.h>

enum { RELAY_HALF_BYTES = 1 << 20, RING_BYTES = 1 << 20, MOST_RINGED_BYTES = RING_BYTES / 4 };
enum { MOST_BATCHED_BYTES = 64 << 20 };

struct vxsi_pinned {
    vxsi_pinned *next;
    uint8_t *data;
    uint64_t bytes;
};

vxs_status vxsi_cuda_pin(vxsi_backend *backend, uint64_t bytes, uint8_t **data)
{
    vxsi_cuda *cuda = (vxsi_cuda *)backend;
    VXSI_FREED vxsi_pinned *entry = NULL;
    void *pinned = NULL;
    VXSI_TRY(VXSI_NEW(entry, 1));
    VXSI_TRY(vxsi_cuda_select(cuda, 0));
    VXSI_TRY(VXSI_CUDA(cuda, host_allocate, &pinned, bytes, CU_MEMHOSTALLOC_PORTABLE));
    *entry = (vxsi_pinned){cuda->pinned, pinned, bytes};
    *data = pinned;
    VXSI_MOVE(cuda->pinned, entry);
    return VXS_OK;
}

void vxsi_cuda_unpin(vxsi_backend *backend, uint8_t *data)
{
    vxsi_cuda *cuda = (vxsi_cuda *)backend;
    vxsi_pinned **link = &cuda->pinned;
    while ((*link)->data != data) {
        link = &(*link)->next;
    }
    VXSI_FREED vxsi_pinned *entry = *link;
    *link = entry->next;
    cuda->driver.context_set(cuda->gpus[0].context);
    cuda->driver.host_free(data);
}

void vxsi_cuda_unpin_all(vxsi_cuda *cuda)
{
    while (cuda->pinned) {
        vxsi_cuda_unpin(&cuda->base, cuda->pinned->data);
    }
}

static bool is_pinned(const vxsi_cuda *cuda, const void *data)
{
    const vxsi_pinned *entry = cuda->pinned;
    while (entry && (uintptr_t)data - (uintptr_t)entry->data >= entry->bytes) {
        entry = entry->next;
    }
    return entry;
}

/* from_lane is on the GPU that has the source, if it is not on the host. */
static vxs_status queue_copy_from(vxsi_cuda *cuda, uint32_t lane, void *to, uint32_t from_lane,
                                  const void *from, uint64_t bytes)
{
    return vxsi_cuda_queue(cuda, &(vxsi_command){VXSI_COMMAND_COPY, lane, from_lane,
                                                 .copy = {.to = to, .from = from, .bytes = bytes}});
}

static vxs_status queue_copy(vxsi_cuda *cuda, uint32_t lane, void *to, const void *from,
                             uint64_t bytes)
{
    return queue_copy_from(cuda, lane, to, lane, from, bytes);
}

/* Callers free a pageable source at once. Most drivers have staged it by then, but a GPU that can
 * reach pageable memory may read it later. */
static vxs_status upload_pageable(vxsi_cuda *cuda, const vxsi_copy *copy)
{
    uint32_t device = copy->to_device;
    vxsi_queue *queue = &cuda->queues[device];
    if (copy->bytes > MOST_RINGED_BYTES) {
        VXSI_TRY(queue_copy(cuda, device, copy->to, copy->from, copy->bytes));
        return vxsi_cuda_synchronize(&cuda->base, device);
    }
    VXSI_TRY(queue->ring ? VXS_OK : vxsi_cuda_pin(&cuda->base, RING_BYTES, &queue->ring));
    if (queue->ring_used + copy->bytes > RING_BYTES) {
        VXSI_TRY(vxsi_cuda_synchronize(&cuda->base, device));
        queue->ring_used = 0;
    }
    const void *held = memcpy(queue->ring + queue->ring_used, copy->from, copy->bytes);
    queue->ring_used += vxsi_round_up(copy->bytes, 16);
    return queue_copy(cuda, device, copy->to, held, copy->bytes);
}

/* The source's GPU sends a part to one half of the relay, while the other half is received. All of
 * it falls within the work of the destination's stream. */
static vxs_status relay_parts(vxsi_cuda *cuda, const vxsi_copy *copy, uint32_t outbound)
{
    uint32_t inbound = copy->to_device;
    uint8_t *relay = cuda->queues[inbound].relay, *half = NULL;
    uint64_t done = 0, size = 0;
    for (uint64_t part = 0; done < copy->bytes; part++) {
        VXSI_TRY(vxsi_cuda_order(cuda, VXSI_COMMAND_RECORD, inbound, inbound, VXSI_SPARE_EVENT));
        VXSI_TRY(size ? queue_copy(cuda, inbound, (char *)copy->to + done, half, size) : VXS_OK);
        done += size;
        size = VXSI_MIN(copy->bytes - done, (uint64_t)RELAY_HALF_BYTES);
        half = relay + part % 2 * RELAY_HALF_BYTES;
        if (size) {
            VXSI_TRY(vxsi_cuda_order(cuda, VXSI_COMMAND_WAIT, outbound, inbound, VXSI_SPARE_EVENT));
            VXSI_TRY(queue_copy(cuda, outbound, half, (const char *)copy->from + done, size));
            VXSI_TRY(
                vxsi_cuda_order(cuda, VXSI_COMMAND_RECORD, outbound, outbound, VXSI_DONE_EVENT));
            VXSI_TRY(vxsi_cuda_order(cuda, VXSI_COMMAND_WAIT, inbound, outbound, VXSI_DONE_EVENT));
        }
    }
    return VXS_OK;
}

/* The driver's own peer copy would take a link that it wrongly trusts, or move managed pages. */
static vxs_status copy_through_host(vxsi_cuda *cuda, const vxsi_copy *copy)
{
    uint32_t source = cuda->base.devices[copy->from_device].unit;
    uint32_t outbound = cuda->base.device_count + source;
    uint8_t **relay = &cuda->queues[copy->to_device].relay;
    VXSI_TRY(*relay ? VXS_OK : vxsi_cuda_pin(&cuda->base, 2ULL * RELAY_HALF_BYTES, relay));
    VXSI_TRY(cuda->lanes[outbound].stream ? VXS_OK : vxsi_cuda_open_lane(cuda, outbound, source));
    vxs_status status = relay_parts(cuda, copy, outbound);
    if (status != VXS_OK) {
        vxsi_cuda_synchronize(&cuda->base, outbound); /* nothing else may wait for it now */
    }
    return status;
}

static vxs_status route_copy(vxsi_cuda *cuda, const vxsi_copy *copy)
{
    uint32_t device = copy->to_device == VXSI_HOST ? copy->from_device : copy->to_device;
    if (copy->from_device == VXSI_HOST) {
        bool reads_late = cuda->gpus[cuda->lanes[device].unit].reads_pageable_memory;
        return reads_late && !is_pinned(cuda, copy->from)
                   ? upload_pageable(cuda, copy)
                   : queue_copy(cuda, device, copy->to, copy->from, copy->bytes);
    }
    return cuda->lanes[copy->from_device].unit == cuda->lanes[device].unit ||
                   vxsi_backend_can_read(&cuda->base, device, copy->from_device)
               ? queue_copy_from(cuda, device, copy->to, copy->from_device, copy->from, copy->bytes)
               : copy_through_host(cuda, copy);
}

vxs_status vxsi_cuda_copy(vxsi_backend *backend, const vxsi_copy *copy)
{
    vxsi_cuda *cuda = (vxsi_cuda *)backend;
    /* A graph's copy could move managed pages, and a long one gains nothing by being held back. */
    cuda->is_direct = !copy->is_pooled || backend->placement == VXS_PLACEMENT_MANAGED ||
                      copy->bytes > MOST_BATCHED_BYTES;
    vxs_status status = route_copy(cuda, copy);
    cuda->is_direct = false;
    return status;
}
