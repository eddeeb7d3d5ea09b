/* What exporting and importing share: the value types, and the memory that holds a buffer. */
#ifndef VXSI_IO_NVDB_BUFFER_H
#define VXSI_IO_NVDB_BUFFER_H

#include "device/collective.h"
#include "grid/grid.h"
#include "io/nvdb/layout.h"

/* An unknown code gives a type that cannot be read. */
const vxsi_nvdb_type *vxsi_nvdb_type_of(uint32_t code);

/* The CRC-32 of any number of bytes. */
uint32_t vxsi_nvdb_crc(const void *bytes, uint64_t size);

/* A buffer in memory that is not the pool's. */
typedef struct vxsi_nvdb_memory {
    vxs_device_mesh *devices;
    vxsi_place start;
} vxsi_nvdb_memory;

vxsi_nvdb_memory vxsi_nvdb_memory_at(vxs_device_mesh *devices, const void *data, vxs_memory memory);

/* Makes all later use of device memory follow the work queued on the application's stream. */
vxs_status vxsi_nvdb_wait_for_stream(const vxsi_nvdb_memory *memory, void *stream);

static inline vxsi_place vxsi_nvdb_place(const vxsi_nvdb_memory *memory, uint64_t offset)
{
    return (vxsi_place){.data = memory->start.data + offset, .device = memory->start.device};
}

bool vxsi_nvdb_is_on_host(const vxsi_nvdb_memory *memory);

/* Whether every device's kernels can use the bytes from that offset on where they are. */
bool vxsi_nvdb_is_in_place(const vxsi_nvdb_memory *memory, uint64_t offset);

/* Copies from or to the host. */
vxs_status vxsi_nvdb_put(const vxsi_nvdb_memory *memory, uint64_t offset, uint64_t size,
                         const void *from);
vxs_status vxsi_nvdb_get(const vxsi_nvdb_memory *memory, uint64_t offset, uint64_t size, void *to);

/* How much of a buffer a launch should take. On the CPU, runs serve only to report progress. */
uint64_t vxsi_nvdb_run_bytes(const vxsi_nvdb_memory *memory);

#endif
