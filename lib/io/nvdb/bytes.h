/* Loading and storing a buffer's numbers. They are aligned on a GPU, but need not be on the CPU. */
#ifndef VXSI_IO_NVDB_BYTES_H
#define VXSI_IO_NVDB_BYTES_H

#include "io/nvdb/layout.h"
#include "kernel/math.h"

#ifdef __CUDACC__
#define VXSI_NVDB_ANYWHERE
#else
#define VXSI_NVDB_ANYWHERE __attribute__((may_alias, aligned(1)))
#endif

typedef uint16_t VXSI_NVDB_ANYWHERE vxsi_nvdb_u16;
typedef uint32_t VXSI_NVDB_ANYWHERE vxsi_nvdb_u32;
typedef uint64_t VXSI_NVDB_ANYWHERE vxsi_nvdb_u64;

/* The size is 1, 2, 4 or 8. */
VXSI_FN uint64_t vxsi_nvdb_load(const uint8_t *from, uint32_t size)
{
    return size == 4   ? *(const vxsi_nvdb_u32 *)from
           : size == 8 ? *(const vxsi_nvdb_u64 *)from
           : size == 2 ? *(const vxsi_nvdb_u16 *)from
                       : *from;
}

VXSI_FN void vxsi_nvdb_store(uint8_t *to, uint32_t size, uint64_t number)
{
    if (size == 4) {
        *(vxsi_nvdb_u32 *)to = (uint32_t)number;
    } else if (size == 8) {
        *(vxsi_nvdb_u64 *)to = number;
    } else if (size == 2) {
        *(vxsi_nvdb_u16 *)to = (uint16_t)number;
    } else {
        *to = (uint8_t)number;
    }
}

VXSI_FN float vxsi_nvdb_load_float(const uint8_t *from)
{
    return vxsi_bits_float(*(const vxsi_nvdb_u32 *)from);
}

VXSI_FN void vxsi_nvdb_store_coord(uint8_t *to, vxs_coord at)
{
    vxsi_nvdb_store(to, 4, (uint32_t)at.x);
    vxsi_nvdb_store(to + 4, 4, (uint32_t)at.y);
    vxsi_nvdb_store(to + 8, 4, (uint32_t)at.z);
}

/* A value's bytes as they are stored, and zeros after them. */
typedef struct vxsi_nvdb_value {
    uint64_t words[VXSI_NVDB_MOST_CHANNELS];
} vxsi_nvdb_value;

/* The size is 1 or a multiple of 4. Like vxsi_nvdb_clear it stores 32 bits at a time, so that no
 * compiler takes the two to touch different bytes. */
VXSI_FN void vxsi_nvdb_store_value(uint8_t *to, uint32_t size, vxsi_nvdb_value value)
{
    if (size == 1) {
        *to = (uint8_t)value.words[0];
    }
    VXSI_GPU_UNROLL
    for (uint32_t at = 0; at < sizeof value; at += 4) {
        if (at + 4 <= size) {
            vxsi_nvdb_store(to + at, 4, value.words[at / 8] >> at % 8 * 8);
        }
    }
}

VXSI_FN void vxsi_nvdb_clear(uint8_t *node, uint32_t first, uint32_t end)
{
    for (uint32_t at = first; at < end; at += 4) {
        vxsi_nvdb_store(node + at, 4, 0);
    }
}

#endif
