#include "base/memory.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static void set_allocation_error(uint64_t bytes)
{
    vxsi_set_error("out of memory: the host cannot allocate %s", vxsi_format_size(bytes).text);
}

void *vxsi_allocate(uint64_t count, size_t size)
{
    uint64_t bytes = vxsi_size_product(count, size);
    void *memory = bytes <= PTRDIFF_MAX ? calloc(1, VXSI_MAX(bytes, 1)) : NULL;
    if (!memory) {
        set_allocation_error(bytes);
    }
    return memory;
}

void *vxsi_allocate_undefined(size_t bytes)
{
    void *memory = bytes <= PTRDIFF_MAX ? malloc(VXSI_MAX(bytes, 1)) : NULL;
    if (!memory) {
        set_allocation_error(bytes);
    }
    return memory;
}

vxs_status vxsi_reserve(void *address_of_pointer, size_t *capacity, uint64_t needed, size_t size)
{
    if (needed <= *capacity) {
        return VXS_OK;
    }
    uint64_t count = VXSI_MAX(needed, *capacity + *capacity / 2 + 8);
    uint64_t bytes = vxsi_size_product(count, size);
    void *memory = NULL;
    memcpy(&memory, address_of_pointer, sizeof memory);
    memory = bytes <= PTRDIFF_MAX ? realloc(memory, VXSI_MAX(bytes, 1)) : NULL;
    if (!memory) {
        set_allocation_error(bytes);
        return VXS_ERROR_MEMORY;
    }
    memcpy(address_of_pointer, &memory, sizeof memory);
    *capacity = count;
    return VXS_OK;
}

void *vxsi_duplicate(const void *bytes, size_t size)
{
    void *copy = vxsi_allocate(size < SIZE_MAX ? size + 1 : size, 1);
    if (copy && size) {
        memcpy(copy, bytes, size);
    }
    return copy;
}

void vxsi_free_at(void *address_of_pointer)
{
    void *memory = NULL;
    memcpy(&memory, address_of_pointer, sizeof memory);
    free(memory);
}

vxsi_size_text vxsi_format_size(uint64_t bytes)
{
    static const char *const units[] = {"KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    vxsi_size_text size;
    if (bytes < 1024) {
        snprintf(size.text, sizeof size.text, "%" PRIu64 " bytes", bytes);
        return size;
    }
    size_t unit = 0;
    double amount = (double)bytes / 1024;
    for (; amount >= 1024; unit++) {
        amount /= 1024;
    }
    snprintf(size.text, sizeof size.text, "%.1f %s (%" PRIu64 " bytes)", amount, units[unit],
             bytes);
    return size;
}

void vxsi_repeat(void *values, size_t count, const void *value, size_t size)
{
    memcpy(values, value, size);
    for (size_t done = size, total = count * size; done < total; done *= 2) {
        memcpy((char *)values + done, values, VXSI_MIN(done, total - done));
    }
}
