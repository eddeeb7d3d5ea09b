/* Host memory for the command's own bookkeeping. Running out of it ends the command. */
#ifndef TOOLS_COMMON_ALLOCATE_H
#define TOOLS_COMMON_ALLOCATE_H

#include <stdlib.h>
#include <voxspan/device_mesh.h>

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

_Noreturn void exit_out_of_memory(void);

/* Zeroed, and never NULL. */
void *allocate(size_t count, size_t size) __attribute__((returns_nonnull));

/* For what grows with the data. It counts against --max-memory, and running out is an error like
 * any other. */
typedef struct host_buffer {
    void *data;
    uint64_t bytes;
    vxs_device_mesh *device_mesh;
} host_buffer;

/* Zeroed. Release it even if this fails. */
bool host_buffer_create(vxs_device_mesh *device_mesh, uint64_t count, size_t size,
                        host_buffer *buffer);

/* Leaves it empty. */
void host_buffer_release(host_buffer *buffer);

#endif
