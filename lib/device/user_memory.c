#include "device/user_memory.h"

#include <inttypes.h>

vxs_status vxsi_check_memory(vxs_memory memory)
{
    VXSI_REQUIRE((unsigned)memory <= VXS_MEMORY_DEVICE, "memory must be host or device");
    return VXS_OK;
}

vxs_status vxsi_check_run(const vxs_array *array, uint64_t first, uint64_t count, const void *data,
                          vxs_memory memory)
{
    uint64_t total = vxsi_array_count(array);
    VXSI_REQUIRE(first <= total && count <= total - first,
                 "%" PRIu64 " from %" PRIu64 " reaches past the end, at %" PRIu64, count, first,
                 total);
    VXSI_REQUIRE(data || !count, "the array to copy from or to is NULL");
    return vxsi_check_memory(memory);
}

bool vxsi_usable_in_place(const vxs_device_mesh *devices, vxs_memory memory)
{
    return !devices->cluster && (vxsi_on_cpu(devices) || (memory == VXS_MEMORY_DEVICE &&
                                                          devices->backend->unit_count == 1));
}

static vxs_memory memory_of(vxsi_place place)
{
    return place.device == VXSI_HOST ? VXS_MEMORY_HOST : VXS_MEMORY_DEVICE;
}

vxs_status vxsi_import(vxs_device_mesh *devices, vxsi_place from, vxsi_shares shares, bool whole,
                       size_t element_size, vxs_array **array)
{
    if (vxsi_usable_in_place(devices, memory_of(from))) {
        return vxsi_array_borrow(devices, from.data, shares, whole, element_size, array);
    }
    VXSI_OWNED(vxs_array) copy = NULL;
    VXSI_TRY(vxsi_array_create(devices, shares, element_size, &copy));
    for (uint32_t d = 0; d < devices->count; d++) {
        uint64_t bytes = vxsi_array_bytes(copy, d);
        VXSI_TRY(vxsi_copy_bytes(devices, vxsi_place_in(copy, d, 0), from, bytes));
        from.data = whole || !bytes ? from.data : from.data + bytes;
    }
    VXSI_MOVE(*array, copy);
    return VXS_OK;
}

vxs_status vxsi_export_begin(vxs_device_mesh *devices, vxsi_place to, uint64_t count,
                             size_t element_size, vxs_array **array)
{
    vxsi_shares shares = vxsi_shares_leader(count);
    return vxsi_usable_in_place(devices, VXS_MEMORY_HOST) || memory_of(to) == VXS_MEMORY_DEVICE
               ? vxsi_array_borrow(devices, to.data, shares, true, element_size, array)
               : vxsi_array_create(devices, shares, element_size, array);
}

vxs_status vxsi_export_end(const vxs_array *array, vxsi_place to)
{
    return array->borrowed ? VXS_OK : vxsi_array_download(array, VXSI_LEADER, to.data);
}
