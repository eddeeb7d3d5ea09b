/* Bytes on their way to a file. */
#ifndef VXSI_IO_BYTES_H
#define VXSI_IO_BYTES_H

#include "base/memory.h"

#include <string.h>

/* After a failure to grow, additions do nothing, so one look at status covers them all. */
typedef struct vxsi_bytes {
    uint8_t *data;
    size_t size;
    size_t capacity;
    vxs_status status;
} vxsi_bytes;

/* `VXSI_BYTES bytes = {0};` is freed when its scope ends. */
#define VXSI_BYTES __attribute__((cleanup(vxsi_bytes_free))) vxsi_bytes

static inline void vxsi_bytes_free(vxsi_bytes *bytes)
{
    free(bytes->data);
}

/* Makes room for size more bytes after the present ones. */
static inline vxs_status vxsi_bytes_reserve(vxsi_bytes *bytes, size_t size)
{
    if (bytes->status == VXS_OK && size > bytes->capacity - bytes->size) {
        bytes->status = vxsi_reserve(&bytes->data, &bytes->capacity, bytes->size + size, 1);
    }
    return bytes->status;
}

static inline void vxsi_bytes_put(vxsi_bytes *bytes, const void *data, size_t size)
{
    if (size && vxsi_bytes_reserve(bytes, size) == VXS_OK) {
        memcpy(bytes->data + bytes->size, data, size);
        bytes->size += size;
    }
}

/* Adds a number as the given type. */
#define VXSI_PUT(bytes, type, number) vxsi_bytes_put(bytes, &(type){(type)(number)}, sizeof(type))

#endif
