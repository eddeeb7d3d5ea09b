/* The copies that array.h declares. */
#include "device/cluster.h"

#include <string.h>

vxsi_place vxsi_place_in(const vxs_array *array, uint32_t device, uint64_t element)
{
    vxsi_piece *piece = array->pieces[device];
    if (!piece) {
        return (vxsi_place){.device = device};
    }
    return (vxsi_place){piece->data + element * array->element_size, piece->device, piece, false};
}

vxsi_place vxsi_place_at(const void *data, uint64_t offset, vxs_memory memory)
{
    vxsi_place place = {.device = memory == VXS_MEMORY_HOST ? VXSI_HOST : VXSI_LEADER};
    memcpy(&place.data, &data, sizeof data); /* a place serves for both reading and writing */
    place.data = offset ? place.data + offset : place.data;
    return place;
}

vxsi_place vxsi_private_place(void *data)
{
    return (vxsi_place){.data = data, .device = VXSI_HOST, .is_private = true};
}

/* The driver takes a copy to be all device memory or all host memory, so it stops at the seam. */
static uint64_t before_seam(vxsi_place place, uint64_t bytes)
{
    if (!place.piece) {
        return bytes;
    }
    const char *seam = place.piece->data + (place.piece->bytes - place.piece->host_bytes);
    return place.data < seam ? VXSI_MIN(bytes, (uint64_t)(seam - place.data)) : bytes;
}

vxs_status vxsi_copy_bytes(vxs_device_mesh *devices, vxsi_place to, vxsi_place from, uint64_t bytes)
{
    if (!bytes) {
        return VXS_OK;
    }
    return devices->cluster ? vxsi_cluster_copy(devices, to, from, bytes)
                            : vxsi_copy_here(devices, to, from, bytes);
}

vxs_status vxsi_copy_here(vxs_device_mesh *devices, vxsi_place to, vxsi_place from, uint64_t bytes)
{
    uint32_t runner = to.device == VXSI_HOST ? from.device : to.device;
    VXSI_TRY(to.piece ? vxsi_order_before(devices, runner, to.piece, true) : VXS_OK);
    VXSI_TRY(from.piece ? vxsi_order_before(devices, runner, from.piece, false) : VXS_OK);
    if (!from.piece && from.device != VXSI_HOST) {
        vxsi_order_tick(devices, VXSI_LEADER);
        vxsi_piece callers = {.device = VXSI_LEADER,
                              .written_at = devices->clocks.of[VXSI_LEADER].issued};
        VXSI_TRY(vxsi_order_before(devices, runner, &callers, false));
    }
    vxsi_order_tick(devices, runner);
    if (to.piece) {
        vxsi_order_after(devices, runner, to.piece, true);
    }
    if (from.piece) {
        vxsi_order_after(devices, runner, from.piece, false);
    }
    vxs_status status = VXS_OK;
    while (bytes && status == VXS_OK) {
        vxsi_copy copy = {to.device, from.device, to.data, from.data,
                          before_seam(to, before_seam(from, bytes))};
        status = devices->backend->ops->copy(devices->backend, &copy);
        to.data += copy.bytes;
        from.data += copy.bytes;
        bytes -= copy.bytes;
    }
    vxs_status awaited = to.device == VXSI_HOST ? vxsi_order_await(devices, runner) : VXS_OK;
    return awaited == VXS_OK ? status : awaited;
}

static vxs_status copy_run(const vxs_array *array, uint64_t first, uint64_t count, vxsi_place other,
                           bool into_array)
{
    uint32_t d = vxsi_shares_owner(&array->shares, first);
    for (first -= vxsi_shares_first(&array->shares, d); d < array->devices->count && count; d++) {
        uint64_t run = VXSI_MIN(count, vxsi_share(&array->shares, d) - first);
        vxsi_place ours = vxsi_place_in(array, d, first);
        VXSI_TRY(vxsi_copy_bytes(array->devices, into_array ? ours : other,
                                 into_array ? other : ours, run * array->element_size));
        other.data = other.data ? other.data + run * array->element_size : NULL;
        count -= run;
        first = 0;
    }
    return VXS_OK;
}

vxs_status vxsi_array_put(vxs_array *array, uint64_t first, uint64_t count, vxsi_place from)
{
    return VXSI_IN_ONE_ROUND(array->devices, copy_run(array, first, count, from, true));
}

vxs_status vxsi_array_get(const vxs_array *array, uint64_t first, uint64_t count, vxsi_place to)
{
    return VXSI_IN_ONE_ROUND(array->devices, copy_run(array, first, count, to, false));
}

vxs_status vxsi_array_download(const vxs_array *array, uint32_t device, void *host)
{
    return vxsi_copy_bytes(array->devices, vxsi_place_at(host, 0, VXS_MEMORY_HOST),
                           vxsi_place_in(array, device, 0), vxsi_array_bytes(array, device));
}

static vxs_status copy_from_leader(vxs_array *array)
{
    for (uint32_t d = VXSI_LEADER + 1; d < array->devices->count; d++) {
        VXSI_TRY(vxsi_copy_bytes(array->devices, vxsi_place_in(array, d, 0),
                                 vxsi_place_in(array, VXSI_LEADER, 0), vxsi_array_bytes(array, d)));
    }
    return VXS_OK;
}

vxs_status vxsi_array_broadcast(vxs_array *array)
{
    return VXSI_IN_ONE_ROUND(array->devices, copy_from_leader(array));
}

vxs_status vxsi_replica_upload(vxs_device_mesh *devices, const void *host, uint64_t count,
                               size_t element_size, vxs_array **array)
{
    VXSI_OWNED(vxs_array) created = NULL;
    VXSI_TRY(vxsi_replica_create(devices, count, element_size, &created));
    for (uint32_t d = 0; d < devices->count; d++) {
        VXSI_TRY(vxsi_copy_bytes(devices, vxsi_place_in(created, d, 0),
                                 vxsi_place_at(host, 0, VXS_MEMORY_HOST), count * element_size));
    }
    VXSI_MOVE(*array, created);
    return VXS_OK;
}

vxs_status vxsi_array_clone(const vxs_array *source, vxs_array **array)
{
    VXSI_OWNED(vxs_array) created = NULL;
    VXSI_TRY(vxsi_array_create(source->devices, source->shares, source->element_size, &created));
    for (uint32_t d = 0; d < source->devices->count; d++) {
        VXSI_TRY(vxsi_copy_bytes(source->devices, vxsi_place_in(created, d, 0),
                                 vxsi_place_in(source, d, 0), vxsi_array_bytes(source, d)));
    }
    VXSI_MOVE(*array, created);
    return VXS_OK;
}

static vxs_status copy_shares(const vxs_array *source, vxs_array *copy)
{
    for (uint32_t d = 0; d < source->devices->count; d++) {
        VXSI_TRY(vxsi_array_get(source, vxsi_shares_first(&copy->shares, d),
                                vxsi_share(&copy->shares, d), vxsi_place_in(copy, d, 0)));
    }
    return VXS_OK;
}

vxs_status vxsi_array_copy(const vxs_array *from, vxs_array *to)
{
    return VXSI_IN_ONE_ROUND(from->devices, copy_shares(from, to));
}

vxs_status vxsi_array_reshare(vxs_array *source, vxsi_shares shares, vxs_array **array)
{
    if (vxsi_shares_equal(source->devices, &shares, &source->shares)) {
        *array = vxsi_array_retain(source);
        return VXS_OK;
    }
    VXSI_OWNED(vxs_array) copy = NULL;
    VXSI_TRY(vxsi_array_create(source->devices, shares, source->element_size, &copy));
    VXSI_TRY(vxsi_array_copy(source, copy));
    VXSI_MOVE(*array, copy);
    return VXS_OK;
}

vxs_status vxsi_array_gather(vxs_array *source, vxs_array **array)
{
    return vxsi_array_reshare(source, vxsi_shares_leader(vxsi_array_count(source)), array);
}

vxs_status vxsi_array_join(vxs_array *const *parts, size_t count, vxs_array **array)
{
    uint64_t total = 0;
    for (size_t i = 0; i < count; i++) {
        total += vxsi_array_count(parts[i]);
    }
    VXSI_TRY(vxsi_array_create(parts[0]->devices, vxsi_shares_leader(total), parts[0]->element_size,
                               array));
    for (uint64_t i = 0, first = 0; i < count; first += vxsi_array_count(parts[i++])) {
        VXSI_TRY(vxsi_array_put(*array, first, vxsi_array_count(parts[i]),
                                vxsi_place_in(parts[i], VXSI_LEADER, 0)));
    }
    return VXS_OK;
}

vxs_status vxsi_array_replicate(vxs_array *source, vxs_array **array)
{
    if (source->devices->count == 1) {
        return vxsi_array_gather(source, array);
    }
    uint64_t count = vxsi_array_count(source);
    VXSI_OWNED(vxs_array) copy = NULL;
    VXSI_TRY(vxsi_replica_create(source->devices, count, source->element_size, &copy));
    VXSI_TRY(vxsi_array_get(source, 0, count, vxsi_place_in(copy, VXSI_LEADER, 0)));
    VXSI_TRY(vxsi_array_broadcast(copy));
    VXSI_MOVE(*array, copy);
    return VXS_OK;
}
