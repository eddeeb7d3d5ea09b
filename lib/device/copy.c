/* The copies that array.h declares. */
#include "device/cluster.h"
#include "device/copy_kernels.h"
#include "device/launch.h"
#include "device/local_copy.h"

#include <string.h>

enum { MOST_RELAYED_BYTES = 256 << 10 };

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

void vxsi_round_begin(vxs_device_mesh *devices)
{
    devices->round_depth++;
}

vxs_status vxsi_round_end(vxs_device_mesh *devices, vxs_status status)
{
    if (--devices->round_depth) {
        return status;
    }
    return devices->cluster ? vxsi_cluster_end_round(devices, status)
                            : vxsi_finish_downloads(devices, status);
}

vxs_status vxsi_copy_bytes(vxs_device_mesh *devices, vxsi_place to, vxsi_place from, uint64_t bytes)
{
    if (!bytes) {
        return VXS_OK;
    }
    return VXSI_IN_ONE_ROUND(
        devices, (devices->cluster ? vxsi_cluster_copy : vxsi_copy_here)(devices, to, from, bytes));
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

vxs_status vxsi_replica_read(const vxs_array *array, void *host)
{
    uint32_t own = array->devices->first_local;
    return vxsi_copy_bytes(array->devices, vxsi_private_place(host), vxsi_place_in(array, own, 0),
                           vxsi_array_bytes(array, own));
}

vxs_status vxsi_array_get_with(const vxs_array *array, uint64_t first, uint64_t count, void *to,
                               const vxs_array *replica, void *replica_to)
{
    vxsi_round_begin(array->devices);
    vxs_status status = copy_run(array, first, count, vxsi_place_at(to, 0, VXS_MEMORY_HOST), false);
    status = status == VXS_OK && replica ? vxsi_replica_read(replica, replica_to) : status;
    return vxsi_round_end(array->devices, status);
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

static bool gathers_in_place(const vxs_device_mesh *devices, uint64_t count, size_t element_size)
{
    return devices->count > 1 && devices->all_peers && !vxsi_on_cpu(devices) &&
           count * element_size <= UINT32_MAX && element_size % sizeof(vxsi_word) == 0;
}

vxs_status vxsi_replica_upload(vxs_device_mesh *devices, const void *host, uint64_t count,
                               size_t element_size, vxs_array **array)
{
    VXSI_OWNED(vxs_array) created = NULL;
    VXSI_TRY(vxsi_replica_create(devices, count, element_size, &created));
    vxsi_place from = vxsi_place_at(host, 0, VXS_MEMORY_HOST);
    uint64_t bytes = count * element_size;
    /* Such a copy cannot join a graph, so one is quicker than one for each device. */
    if (bytes > VXSI_PUT_BYTES && bytes <= MOST_RELAYED_BYTES &&
        gathers_in_place(devices, 1, bytes)) {
        VXSI_OWNED(vxs_array) first = NULL;
        VXSI_TRY(vxsi_array_create(devices, vxsi_shares_leader(1), bytes, &first));
        VXSI_TRY(vxsi_array_put(first, 0, 1, from));
        VXSI_TRY(vxsi_all_gather_in_place(first, created));
    } else {
        for (uint32_t d = 0; d < devices->count; d++) {
            VXSI_TRY(vxsi_copy_bytes(devices, vxsi_place_in(created, d, 0), from, bytes));
        }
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

vxs_status vxsi_all_gather_in_place(const vxs_array *source, vxs_array *replica)
{
    vxsi_all_gather_args args = {.element_words =
                                     (uint32_t)(source->element_size / sizeof(vxsi_word))};
    vxsi_launch launch = VXSI_LAUNCH(
        all_gather, &args, source->devices,
        vxsi_shares_each(source->devices, vxsi_array_count(source) * args.element_words));
    vxsi_reads_span(&launch, &args.from, source, NULL);
    vxsi_writes(&launch, &args.to, replica);
    return vxsi_run(&launch);
}

static vxs_status replicate_through_hosts(vxs_array *source, uint64_t count, vxs_array **array)
{
    VXSI_FREED char *host = NULL;
    VXSI_TRY(VXSI_NEW(host, count * source->element_size));
    VXSI_TRY(vxsi_array_get(source, 0, count, vxsi_place_at(host, 0, VXS_MEMORY_HOST)));
    return vxsi_replica_upload(source->devices, host, count, source->element_size, array);
}

vxs_status vxsi_array_replicate(vxs_array *source, vxs_array **array)
{
    vxs_device_mesh *devices = source->devices;
    uint64_t count = vxsi_array_count(source), bytes = count * source->element_size;
    if (devices->count == 1) {
        return vxsi_array_gather(source, array);
    }
    if (devices->cluster && bytes <= VXSI_MOST_SHARED_BYTES) {
        return replicate_through_hosts(source, count, array);
    }
    VXSI_OWNED(vxs_array) copy = NULL;
    VXSI_TRY(vxsi_replica_create(devices, count, source->element_size, &copy));
    if (!source->borrowed && gathers_in_place(devices, count, source->element_size)) {
        VXSI_TRY(vxsi_all_gather_in_place(source, copy));
    } else {
        VXSI_TRY(vxsi_array_get(source, 0, count, vxsi_place_in(copy, VXSI_LEADER, 0)));
        VXSI_TRY(vxsi_array_broadcast(copy));
    }
    VXSI_MOVE(*array, copy);
    return VXS_OK;
}
