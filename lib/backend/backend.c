#include "backend/backend.h"

#include "base/memory.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <time.h>

vxs_status vxsi_backend_lay_out(vxsi_backend *backend, uint32_t unit_count, uint32_t split)
{
    uint64_t count = (uint64_t)unit_count * split;
    VXSI_REQUIRE(count <= VXS_MAX_DEVICES,
                 "a device mesh holds at most %d devices, logical ones included, not %" PRIu64,
                 VXS_MAX_DEVICES, count);
    VXSI_TRY(VXSI_NEW(backend->devices, count));
    backend->unit_count = unit_count;
    backend->split = split;
    backend->device_count = (uint32_t)count;
    for (uint32_t device = 0; device < count; device++) {
        backend->devices[device].unit = device / split;
    }
    return VXS_OK;
}

void vxsi_backend_warn(const vxs_device_mesh_options *options, const char *format, ...)
{
    if (options->warn) {
        char message[VXSI_MESSAGE_BYTES];
        va_list arguments;
        va_start(arguments, format);
        vsnprintf(message, sizeof message, format, arguments);
        va_end(arguments);
        options->warn(options->user, message);
    }
}

double vxsi_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

uint64_t vxsi_mapping_bytes(const vxsi_mapping *mapping)
{
    uint64_t total = 0;
    for (uint32_t i = 0; i < mapping->count; i++) {
        total += mapping->segments[i].bytes;
    }
    return total;
}

uint64_t vxsi_mapping_host_bytes(const vxsi_mapping *mapping)
{
    uint64_t total = 0;
    for (uint32_t i = 0; i < mapping->count; i++) {
        total += mapping->segments[i].host_bytes;
    }
    return total;
}

vxsi_mapping vxsi_mapping_on(const vxsi_mapping *mapping, uint32_t first, uint32_t count)
{
    vxsi_mapping part = *mapping;
    uint32_t end = VXSI_MIN(first + count, mapping->first_device + mapping->count);
    part.first_device = VXSI_MIN(VXSI_MAX(first, mapping->first_device), end);
    part.count = end - part.first_device;
    part.segments += part.count ? part.first_device - mapping->first_device : 0;
    return part;
}

vxs_status vxsi_backend_capacity(vxsi_backend *backend, uint32_t unit, uint64_t *bytes)
{
    *bytes = vxsi_host_total_bytes();
    return backend->kind == VXS_BACKEND_CPU
               ? VXS_OK
               : backend->ops->free_bytes(backend, unit * backend->split, bytes);
}

#ifndef HAVE_CUDA
vxs_status vxsi_cuda_backend_create(const vxs_device_mesh_options *options, uint32_t share,
                                    uint32_t share_count, const vxsi_kernel *probe, bool *has_none,
                                    vxsi_backend **backend)
{
    (void)options;
    (void)share;
    (void)share_count;
    (void)probe;
    (void)backend;
    *has_none = true;
    return VXSI_FAIL(
        VXS_ERROR_UNSUPPORTED,
        "no usable GPU: Voxspan was built without CUDA; build it again with nvcc on the PATH");
}
#endif
