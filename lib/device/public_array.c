/* Segmented arrays as the application sees them. */
#include "base/options.h"
#include "device/user_memory.h"

#include <inttypes.h>

vxs_status vxs_array_create(vxs_device_mesh *device_mesh, uint64_t count, size_t element_size,
                            const vxs_array_options *options, vxs_array **array)
{
    VXSI_CLEAR_OUTPUT(array);
    VXSI_ENTER(device_mesh);
    vxs_array_options ours;
    VXSI_TRY(VXSI_STRUCT_IN(ours, options));
    VXSI_REQUIRE(element_size, "an array's element size must not be 0");
    vxsi_shares shares = vxsi_shares_even(device_mesh, count);
    VXSI_FREED vxsi_share_table *table = NULL;
    if (ours.counts) {
        VXSI_TRY(vxsi_share_table_create(device_mesh, &table));
        shares = vxsi_shares_of(table);
        uint64_t left = count;
        bool adds_up = true;
        for (uint32_t d = 0; d < device_mesh->count; d++) {
            vxsi_share_table_add(table, ours.counts[d]);
            adds_up &= !__builtin_sub_overflow(left, ours.counts[d], &left);
        }
        VXSI_REQUIRE(adds_up && !left, "the devices' counts do not add up to %" PRIu64, count);
    }
    return vxsi_array_create(device_mesh, shares, element_size, array);
}

vxs_status vxs_array_segment(vxs_array *array, uint32_t device, vxs_segment *segment)
{
    VXSI_REQUIRE_POINTER(array);
    VXSI_ENTER(array->devices);
    VXSI_TRY(vxsi_check_device(array->devices, device));
    VXSI_TRY(vxsi_array_expose(array, device));
    vxs_segment ours = vxsi_array_segment(array, device);
    return VXSI_STRUCT_OUT(segment, ours);
}

/* The application's next kernels may write any segment, so they must follow these reads. */
static vxs_status after_reading(vxs_array *array)
{
    for (uint32_t d = 0; d < array->devices->count && array->exposed; d++) {
        VXSI_TRY(vxsi_array_expose(array, d));
    }
    return VXS_OK;
}

/* Checks a run of elements to read or write, and orders that after the caller's work. */
static vxs_status begin_transfer(const vxs_array *array, uint64_t first, uint64_t count,
                                 const void *elements, vxs_memory memory)
{
    VXSI_TRY(vxsi_check_run(array, first, count, elements, memory));
    vxsi_array_note_foreign_use(array);
    return VXS_OK;
}

vxs_status vxs_array_write(vxs_array *array, uint64_t first, uint64_t count, const void *elements,
                           vxs_memory memory)
{
    VXSI_REQUIRE_POINTER(array);
    VXSI_ENTER(array->devices);
    VXSI_TRY(begin_transfer(array, first, count, elements, memory));
    return vxsi_finish(array->devices,
                       vxsi_array_put(array, first, count, vxsi_place_at(elements, 0, memory)));
}

vxs_status vxs_array_read(const vxs_array *array, uint64_t first, uint64_t count, void *elements,
                          vxs_memory memory)
{
    VXSI_REQUIRE_POINTER(array);
    VXSI_ENTER(array->devices);
    VXSI_TRY(begin_transfer(array, first, count, elements, memory));
    return vxsi_finish(array->devices,
                       vxsi_array_get(array, first, count, vxsi_place_at(elements, 0, memory)));
}

vxs_status vxs_array_copy(const vxs_array *from, vxs_array *to)
{
    VXSI_REQUIRE(from && to && from != to, "a copy needs two different arrays");
    VXSI_REQUIRE(from->devices == to->devices && from->element_size == to->element_size &&
                     vxsi_array_count(from) == vxsi_array_count(to),
                 "the arrays differ in device mesh, count or element size");
    VXSI_ENTER(from->devices);
    vxsi_array_note_foreign_use(from);
    vxsi_array_note_foreign_use(to);
    VXSI_TRY(vxsi_array_copy(from, to));
    return after_reading((vxs_array *)from);
}
