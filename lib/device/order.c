/* Vector clocks over the streams of a device mesh; see order.h. */
#include "device/order.h"

#include "device/device_mesh.h"

static vxs_status follow(vxs_device_mesh *devices, uint32_t waiter, uint32_t other, uint64_t tick)
{
    vxsi_clocks *clocks = &devices->clocks;
    vxsi_backend *backend = devices->backend;
    if (waiter == other || tick <= clocks->finished[other] ||
        tick <= clocks->follows[waiter][other]) {
        return VXS_OK;
    }
    if (clocks->recorded[other] < tick) {
        VXSI_TRY(backend->ops->record(backend, other));
        clocks->recorded[other] = clocks->issued[other];
    }
    VXSI_TRY(backend->ops->wait(backend, waiter, other));
    clocks->follows[waiter][other] = clocks->recorded[other];
    return VXS_OK;
}

vxs_status vxsi_order_before(vxs_device_mesh *devices, uint32_t device, const vxsi_piece *piece,
                             bool writes)
{
    for (uint32_t reader = 0; writes && reader < devices->count; reader++) {
        VXSI_TRY(follow(devices, device, reader, piece->read_at[reader]));
    }
    return follow(devices, device, piece->device, piece->written_at);
}

void vxsi_order_tick(vxs_device_mesh *devices, uint32_t device)
{
    devices->clocks.issued[device]++;
}

void vxsi_order_after(vxs_device_mesh *devices, uint32_t device, vxsi_piece *piece, bool writes)
{
    *(writes ? &piece->written_at : &piece->read_at[device]) = devices->clocks.issued[device];
}

void vxsi_order_note_foreign_work(vxs_device_mesh *devices)
{
    for (uint32_t device = 0; device < devices->count; device++) {
        vxsi_order_tick(devices, device);
    }
}

vxs_status vxsi_order_barrier(vxs_device_mesh *devices)
{
    for (uint32_t waiter = 0; waiter < devices->count; waiter++) {
        for (uint32_t other = 0; other < devices->count; other++) {
            VXSI_TRY(follow(devices, waiter, other, devices->clocks.issued[other]));
        }
    }
    return VXS_OK;
}

vxs_status vxsi_order_await(vxs_device_mesh *devices, uint32_t device)
{
    VXSI_TRY(devices->backend->ops->synchronize(devices->backend, device));
    devices->clocks.finished[device] = devices->clocks.issued[device];
    return VXS_OK;
}

vxs_status vxsi_order_drain(vxs_device_mesh *devices)
{
    vxs_status status = VXS_OK;
    for (uint32_t device = 0; device < devices->count; device++) {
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
