#include "device/host_memory.h"

/* Pinning costs more than it saves on less. */
enum { LEAST_PINNED_BYTES = 2 << 20, USUAL_BYTES = 2 * VXSI_BATCH_BYTES };

vxs_status vxsi_claim_resize(vxsi_claim *claim, uint64_t bytes)
{
    vxs_device_mesh *devices = claim->devices;
    VXSI_ENTER(devices);
    VXSI_TRY(bytes > claim->bytes ? vxsi_pool_require_host(devices, bytes - claim->bytes) : VXS_OK);
    devices->pool.claimed_bytes += bytes - claim->bytes;
    claim->bytes = bytes;
    return VXS_OK;
}

void vxsi_claim_release(vxsi_claim *claim)
{
    if (claim->bytes) {
        pthread_mutex_lock(&claim->devices->lock);
        claim->devices->pool.claimed_bytes -= claim->bytes;
        pthread_mutex_unlock(&claim->devices->lock);
        claim->bytes = 0;
    }
}

vxs_status vxs_device_mesh_claim(vxs_device_mesh *device_mesh, uint64_t bytes)
{
    return vxsi_claim_resize(&(vxsi_claim){device_mesh, 0}, bytes);
}

void vxs_device_mesh_unclaim(vxs_device_mesh *device_mesh, uint64_t bytes)
{
    vxsi_claim_release(&(vxsi_claim){device_mesh, device_mesh ? bytes : 0});
}

static vxs_status take_pinned(vxs_device_mesh *devices, vxsi_staging *staging)
{
    VXSI_ENTER(devices);
    staging->bytes = VXSI_MAX(staging->bytes, (uint64_t)USUAL_BYTES);
    if (staging->bytes == USUAL_BYTES && devices->pool.idle_staging) {
        VXSI_MOVE(staging->data, devices->pool.idle_staging);
        return VXS_OK;
    }
    return devices->backend->ops->pin(devices->backend, staging->bytes, &staging->data);
}

vxs_status vxsi_staging_create(vxs_device_mesh *devices, uint64_t bytes, vxsi_staging *staging)
{
    *staging = (vxsi_staging){.claim = {devices, 0},
                              .bytes = bytes,
                              .is_pinned = !vxsi_on_cpu(devices) && bytes >= LEAST_PINNED_BYTES};
    VXSI_TRY(bytes > USUAL_BYTES ? vxsi_claim_resize(&staging->claim, bytes) : VXS_OK);
    if (staging->is_pinned) {
        return take_pinned(devices, staging);
    }
    staging->data = vxsi_allocate_undefined(bytes);
    return staging->data ? VXS_OK : VXS_ERROR_MEMORY;
}

void vxsi_staging_release(vxsi_staging *staging)
{
    vxs_device_mesh *devices = staging->claim.devices;
    if (staging->is_pinned && staging->data) {
        vxsi_guard guard = vxsi_guard_enter(devices);
        vxsi_order_drain(devices);
        if (staging->bytes == USUAL_BYTES && !devices->pool.idle_staging) {
            devices->pool.idle_staging = staging->data;
        } else {
            devices->backend->ops->unpin(devices->backend, staging->data);
        }
        vxsi_guard_leave(&guard);
    } else {
        free(staging->data);
    }
    staging->data = NULL;
    vxsi_claim_release(&staging->claim);
}

void vxsi_staging_trim(vxs_device_mesh *devices)
{
    if (devices->pool.idle_staging) {
        devices->backend->ops->unpin(devices->backend, devices->pool.idle_staging);
        devices->pool.idle_staging = NULL;
    }
}
