/* Copies, and the pinned memory that some pass through. */
#include "backend/cuda/cuda_backend.h"
#include "base/memory.h"

#include <string.h>

enum { RELAY_HALF_BYTES = 1 << 20, RING_BYTES = 1 << 20, MOST_RINGED_BYTES = RING_BYTES / 4 };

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

static vxs_status queue_copy(vxsi_cuda *cuda, uint32_t device, CUstream stream, void *to,
                             const void *from, uint64_t bytes)
{
    VXSI_TRY(vxsi_cuda_select(cuda, device));
    return VXSI_CUDA(cuda, copy, vxsi_cuda_address(to), vxsi_cuda_address(from), bytes, stream);
}

/* Callers free a pageable source at once. Most drivers have staged it by then, but a GPU that can
 * reach pageable memory may read it later. */
static vxs_status upload_pageable(vxsi_cuda *cuda, const vxsi_copy *copy)
{
    uint32_t device = copy->to_device;
    vxsi_queue *queue = &cuda->queues[device];
    CUstream stream = cuda->base.devices[device].stream;
    if (copy->bytes > MOST_RINGED_BYTES) {
        VXSI_TRY(queue_copy(cuda, device, stream, copy->to, copy->from, copy->bytes));
        return vxsi_cuda_synchronize(&cuda->base, device);
    }
    VXSI_TRY(queue->ring ? VXS_OK : vxsi_cuda_pin(&cuda->base, RING_BYTES, &queue->ring));
    if (queue->ring_used + copy->bytes > RING_BYTES) {
        VXSI_TRY(vxsi_cuda_synchronize(&cuda->base, device));
        queue->ring_used = 0;
    }
    const void *held = memcpy(queue->ring + queue->ring_used, copy->from, copy->bytes);
    queue->ring_used += vxsi_round_up(copy->bytes, 16);
    return queue_copy(cuda, device, stream, copy->to, held, copy->bytes);
}

static vxs_status prepare_relay(vxsi_cuda *cuda, const vxsi_copy *copy, vxsi_gpu *source)
{
    uint8_t **relay = &cuda->queues[copy->to_device].relay;
    VXSI_TRY(*relay ? VXS_OK : vxsi_cuda_pin(&cuda->base, 2ULL * RELAY_HALF_BYTES, relay));
    VXSI_TRY(vxsi_cuda_select(cuda, copy->from_device));
    VXSI_TRY(source->sent ? VXS_OK
                          : VXSI_CUDA(cuda, event_create, &source->sent, CU_EVENT_DISABLE_TIMING));
    return source->outbound
               ? VXS_OK
               : VXSI_CUDA(cuda, stream_create, &source->outbound, CU_STREAM_NON_BLOCKING);
}

/* The source's GPU sends a part to one half of the relay, while the other half is received. All of
 * it falls within the work of the destination's stream. */
static vxs_status relay_parts(vxsi_cuda *cuda, const vxsi_copy *copy, const vxsi_gpu *source)
{
    CUstream inbound = cuda->base.devices[copy->to_device].stream;
    CUevent is_free = cuda->queues[copy->to_device].join_event;
    uint8_t *relay = cuda->queues[copy->to_device].relay, *half = NULL;
    uint64_t done = 0, size = 0;
    for (uint64_t part = 0; done < copy->bytes; part++) {
        VXSI_TRY(vxsi_cuda_select(cuda, copy->to_device));
        VXSI_TRY(VXSI_CUDA(cuda, event_record, is_free, inbound));
        VXSI_TRY(
            size ? queue_copy(cuda, copy->to_device, inbound, (char *)copy->to + done, half, size)
                 : VXS_OK);
        done += size;
        size = VXSI_MIN(copy->bytes - done, (uint64_t)RELAY_HALF_BYTES);
        half = relay + part % 2 * RELAY_HALF_BYTES;
        if (size) {
            VXSI_TRY(vxsi_cuda_select(cuda, copy->from_device));
            VXSI_TRY(VXSI_CUDA(cuda, stream_wait, source->outbound, is_free, 0));
            VXSI_TRY(queue_copy(cuda, copy->from_device, source->outbound, half,
                                (const char *)copy->from + done, size));
            VXSI_TRY(VXSI_CUDA(cuda, event_record, source->sent, source->outbound));
            VXSI_TRY(vxsi_cuda_select(cuda, copy->to_device));
            VXSI_TRY(VXSI_CUDA(cuda, stream_wait, inbound, source->sent, 0));
        }
    }
    return VXS_OK;
}

/* The driver's own peer copy would take a link that it wrongly trusts, or move managed pages. */
static vxs_status copy_through_host(vxsi_cuda *cuda, const vxsi_copy *copy)
{
    vxsi_gpu *source = &cuda->gpus[cuda->base.devices[copy->from_device].unit];
    VXSI_TRY(prepare_relay(cuda, copy, source));
    vxs_status status = relay_parts(cuda, copy, source);
    if (status != VXS_OK) {
        cuda->driver.stream_synchronize(source->outbound); /* nothing else may wait for it now */
    }
    return status;
}

vxs_status vxsi_cuda_copy(vxsi_backend *backend, const vxsi_copy *copy)
{
    vxsi_cuda *cuda = (vxsi_cuda *)backend;
    uint32_t device = copy->to_device == VXSI_HOST ? copy->from_device : copy->to_device;
    const vxsi_device *runner = &backend->devices[device];
    if (copy->from_device == VXSI_HOST && cuda->gpus[runner->unit].reads_pageable_memory &&
        !is_pinned(cuda, copy->from)) {
        return upload_pageable(cuda, copy);
    }
    if (copy->from_device == VXSI_HOST ||
        backend->devices[copy->from_device].unit == runner->unit) {
        return queue_copy(cuda, device, runner->stream, copy->to, copy->from, copy->bytes);
    }
    if (!vxsi_backend_can_read(backend, device, copy->from_device)) {
        return copy_through_host(cuda, copy);
    }
    VXSI_TRY(vxsi_cuda_select(cuda, device));
    return VXSI_CUDA(cuda, copy_peer, vxsi_cuda_address(copy->to), runner->context,
                     vxsi_cuda_address(copy->from), backend->devices[copy->from_device].context,
                     copy->bytes, runner->stream);
}
