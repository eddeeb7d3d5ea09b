#include "allocate.h"

#include "console.h"

void exit_out_of_memory(void)
{
    console_hold(NULL);
    exit(exit_status(FAIL("out of memory")));
}

void *allocate(size_t count, size_t size)
{
    void *memory = calloc(count ? count : 1, size);
    if (!memory) {
        exit_out_of_memory();
    }
    return memory;
}

bool host_buffer_create(vxs_device_mesh *device_mesh, uint64_t count, size_t size,
                        host_buffer *buffer)
{
    *buffer = (host_buffer){0};
    if (!succeeded(vxs_device_mesh_claim(device_mesh, count * size))) {
        return false;
    }
    *buffer = (host_buffer){calloc(count ? count : 1, size), count * size, device_mesh};
    return buffer->data || FAIL("out of memory: %s needed", bytes_text(buffer->bytes).text);
}

void host_buffer_release(host_buffer *buffer)
{
    free(buffer->data);
    vxs_device_mesh_unclaim(buffer->device_mesh, buffer->bytes);
    *buffer = (host_buffer){0};
}
