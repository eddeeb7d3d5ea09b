/* Vector clocks over the streams of a device mesh; see order.h. */
#include "device/order.h"

#include "device/device_mesh.h"

vxs_status vxsi_order_start(vxs_device_mesh *devices)
{
    VXSI_TRY(VXSI_NEW(devices->clocks.of, devices->count));
    return VXSI_NEW(devices->clocks.follows, (uint64_t)devices->local_count * devices->local_count);
}

void vxsi_order_stop(vxs_device_mesh *devices)
{
    free(devices->clocks.of);
    free(devices->clocks.follows);
}

static vxs_status record(vxs_device_mesh *devices, uint32_t device, uint64_t tick)
{
    vxsi_clock *clock = &devices->clocks.of[device];
    if (tick > clock->recorded && tick > clock->finished) {
        VXSI_TRY(devices->backend->ops->record(devices->backend, device));
        clock->recorded = clock->issued;
    }
    return VXS_OK;
}

static vxs_status follow(vxs_device_mesh *devices, uint32_t waiter, uint32_t other, uint64_t tick)
{
    const vxsi_clock *clock = &devices->clocks.of[other];
    if (waiter == other || tick <= clock->finished || !vxsi_is_local(devices, waiter) ||
        !vxsi_is_local(devices, other)) {
        return VXS_OK;
    }
    uint64_t *followed =
        &devices->clocks.follows[(size_t)(waiter - devices->first_local) * devices->local_count +
                                 (other - devices->first_local)];
    if (tick > *followed) {
        VXSI_TRY(record(devices, other, tick));
        VXSI_TRY(devices->backend->ops->wait(devices->backend, waiter, other));
        *followed = clock->recorded;
    }
    return VXS_OK;
}

static vxs_status follow_all(vxs_device_mesh *devices, uint32_t waiter)
{
    for (uint32_t other = devices->first_local; other < vxsi_local_end(devices); other++) {
        VXSI_TRY(follow(devices, waiter, other, devices->clocks.of[other].issued));
    }
    return VXS_OK;
}

static bool has_unlisted_readers(const vxsi_piece *piece)
{
    return piece->reader_count > VXSI_LISTED_READERS;
}

vxs_status vxsi_order_before(vxs_device_mesh *devices, uint32_t device, const vxsi_piece *piece,
                             bool writes)
{
    if (writes && has_unlisted_readers(piece)) {
        return follow_all(devices, device);
    }
    for (uint32_t i = 0; writes && i < piece->reader_count; i++) {
        VXSI_TRY(follow(devices, device, piece->readers[i], piece->read_at[i]));
    }
    return follow(devices, device, piece->device, piece->written_at);
}

void vxsi_order_tick(vxs_device_mesh *devices, uint32_t device)
{
    devices->clocks.of[device].issued++;
}

static void note_read(vxs_device_mesh *devices, uint32_t device, vxsi_piece *piece)
{
    if (has_unlisted_readers(piece)) {
        return;
    }
    uint32_t i = 0;
    while (i < piece->reader_count && piece->readers[i] != device) {
        i++;
    }
    piece->reader_count += i == piece->reader_count;
    if (i < VXSI_LISTED_READERS) {
        piece->readers[i] = device;
        piece->read_at[i] = devices->clocks.of[device].issued;
    }
}

void vxsi_order_after(vxs_device_mesh *devices, uint32_t device, vxsi_piece *piece, bool writes)
{
    if (writes) {
        piece->written_at = devices->clocks.of[device].issued;
        piece->reader_count = 0;
    } else {
        note_read(devices, device, piece);
    }
}

void vxsi_order_note_foreign_work(vxs_device_mesh *devices)
{
    for (uint32_t device = devices->first_local; device < vxsi_local_end(devices); device++) {
        vxsi_order_tick(devices, device);
    }
}

void vxsi_order_note_foreign_use(vxs_device_mesh *devices, vxsi_piece *piece)
{
    vxsi_order_after(devices, piece->device, piece, true);
    for (uint32_t d = devices->first_local;
         d < vxsi_local_end(devices) && !has_unlisted_readers(piece); d++) {
        note_read(devices, d, piece);
    }
}

vxs_status vxsi_order_record_all(vxs_device_mesh *devices)
{
    for (uint32_t d = devices->first_local; d < vxsi_local_end(devices) && devices->local_count > 1;
         d++) {
        VXSI_TRY(record(devices, d, devices->clocks.of[d].issued));
    }
    return VXS_OK;
}

vxs_status vxsi_order_barrier(vxs_device_mesh *devices)
{
    for (uint32_t waiter = devices->first_local; waiter < vxsi_local_end(devices); waiter++) {
        VXSI_TRY(follow_all(devices, waiter));
    }
    return VXS_OK;
}

vxs_status vxsi_order_await(vxs_device_mesh *devices, uint32_t device)
{
    VXSI_TRY(devices->backend->ops->synchronize(devices->backend, device));
    devices->clocks.of[device].finished = devices->clocks.of[device].issued;
    return VXS_OK;
}

vxs_status vxsi_order_drain(vxs_device_mesh *devices)
{
    vxs_status status = VXS_OK;
    for (uint32_t device = devices->first_local; device < vxsi_local_end(devices); device++) {
        vxs_status awaited = vxsi_order_await(devices, device);
        status = status == VXS_OK ? awaited : status;
    }
    return status;
}

vxs_status vxsi_order_follow_stream(vxs_device_mesh *devices, uint32_t device, void *stream)
{
    return devices->backend->ops->join(devices->backend, device, stream, true);
}

vxs_status vxsi_order_lead_stream(vxs_device_mesh *devices, uint32_t device, void *stream)
{
    return devices->backend->ops->join(devices->backend, device, stream, false);
}
