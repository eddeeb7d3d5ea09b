/* NanoVDB's value types, and access to a buffer in host or device memory. */
#include "io/nvdb/buffer.h"

#include "device/host_memory.h"
#include "device/user_memory.h"
#include "kernel/types.h"

#include <zlib.h>

static const vxsi_nvdb_type types[] = {
    {.name = "unknown"},
    {"float", VXSI_NVDB_FLOAT, VXSI_TYPE_AND_SIZE(VXS_TYPE_FLOAT), 4, 1},
    {"double", VXSI_NVDB_DOUBLE, VXSI_TYPE_AND_SIZE(VXS_TYPE_DOUBLE), 8, 1},
    {"int32", VXSI_NVDB_INT16, VXSI_TYPE_AND_SIZE(VXS_TYPE_INT32), 2, 1},
    {"int32", VXSI_NVDB_INT32, VXSI_TYPE_AND_SIZE(VXS_TYPE_INT32), 4, 1},
    {"int64", VXSI_NVDB_INT64, VXSI_TYPE_AND_SIZE(VXS_TYPE_INT64), 8, 1},
    {"vec3s", VXSI_NVDB_VEC3F, VXSI_TYPE_AND_SIZE(VXS_TYPE_FLOAT), 4, 3},
    {"vec3d", VXSI_NVDB_VEC3D, VXSI_TYPE_AND_SIZE(VXS_TYPE_DOUBLE), 8, 3},
    {"mask", VXSI_NVDB_MASK, VXSI_TYPE_AND_SIZE(VXS_TYPE_MASK), 1, 1},
    {"half", VXSI_NVDB_HALF, VXSI_TYPE_AND_SIZE(VXS_TYPE_HALF), 2, 1},
    {"int64", VXSI_NVDB_UINT32, VXSI_TYPE_AND_SIZE(VXS_TYPE_INT64), 4, 1},
    {"bool", VXSI_NVDB_BOOL, VXSI_TYPE_AND_SIZE(VXS_TYPE_BOOL), 1, 1},
    {"vec4i", VXSI_NVDB_RGBA8, VXSI_TYPE_AND_SIZE(VXS_TYPE_INT32), 1, 4},
    {"float", VXSI_NVDB_FP4, VXSI_TYPE_AND_SIZE(VXS_TYPE_FLOAT), 4, 1},
    {"float", VXSI_NVDB_FP8, VXSI_TYPE_AND_SIZE(VXS_TYPE_FLOAT), 4, 1},
    {"float", VXSI_NVDB_FP16, VXSI_TYPE_AND_SIZE(VXS_TYPE_FLOAT), 4, 1},
    {"float", VXSI_NVDB_FPN, VXSI_TYPE_AND_SIZE(VXS_TYPE_FLOAT), 4, 1},
    {"vec4s", VXSI_NVDB_VEC4F, VXSI_TYPE_AND_SIZE(VXS_TYPE_FLOAT), 4, 4},
    {"vec4d", VXSI_NVDB_VEC4D, VXSI_TYPE_AND_SIZE(VXS_TYPE_DOUBLE), 8, 4},
    {"int64", VXSI_NVDB_INDEX, VXSI_TYPE_AND_SIZE(VXS_TYPE_INT64), 8, 1},
    {"int64", VXSI_NVDB_ON_INDEX, VXSI_TYPE_AND_SIZE(VXS_TYPE_INT64), 8, 1},
    {.name = "indexmask", .code = VXSI_NVDB_INDEX_MASK},
    {.name = "onindexmask", .code = VXSI_NVDB_ON_INDEX_MASK},
    {.name = "points", .code = VXSI_NVDB_POINT_INDEX},
    {"vec3i", VXSI_NVDB_VEC3U8, VXSI_TYPE_AND_SIZE(VXS_TYPE_INT32), 1, 3},
    {"vec3i", VXSI_NVDB_VEC3U16, VXSI_TYPE_AND_SIZE(VXS_TYPE_INT32), 2, 3},
    {"int32", VXSI_NVDB_UINT8, VXSI_TYPE_AND_SIZE(VXS_TYPE_INT32), 1, 1},
};

const vxsi_nvdb_type *vxsi_nvdb_type_of(uint32_t code)
{
    return &types[code < VXSI_COUNT_OF(types) ? code : 0];
}

uint32_t vxsi_nvdb_crc(const void *bytes, uint64_t size)
{
    return (uint32_t)crc32_z(0, bytes, size);
}

vxsi_nvdb_memory vxsi_nvdb_memory_at(vxs_device_mesh *devices, const void *data, vxs_memory memory)
{
    return (vxsi_nvdb_memory){devices, vxsi_place_at(data, 0, memory)};
}

bool vxsi_nvdb_is_on_host(const vxsi_nvdb_memory *memory)
{
    return vxsi_on_cpu(memory->devices) || memory->start.device == VXSI_HOST;
}

vxs_status vxsi_nvdb_wait_for_stream(const vxsi_nvdb_memory *memory, void *stream)
{
    return vxsi_nvdb_is_on_host(memory)
               ? VXS_OK
               : vxsi_order_follow_stream(memory->devices, VXSI_LEADER, stream);
}

bool vxsi_nvdb_is_in_place(const vxsi_nvdb_memory *memory, uint64_t offset)
{
    bool is_aligned = ((uintptr_t)memory->start.data + offset) % VXSI_NVDB_ALIGNMENT == 0;
    return vxsi_usable_in_place(memory->devices, VXS_MEMORY_HOST) ||
           (!vxsi_nvdb_is_on_host(memory) && is_aligned &&
            vxsi_usable_in_place(memory->devices, VXS_MEMORY_DEVICE));
}

static vxs_status copy(const vxsi_nvdb_memory *memory, vxsi_place to, vxsi_place from,
                       uint64_t size)
{
    if (!vxsi_nvdb_is_on_host(memory)) {
        return vxsi_copy_bytes(memory->devices, to, from, size);
    }
    memcpy(to.data, from.data, size);
    return VXS_OK;
}

vxs_status vxsi_nvdb_put(const vxsi_nvdb_memory *memory, uint64_t offset, uint64_t size,
                         const void *from)
{
    return copy(memory, vxsi_nvdb_place(memory, offset), vxsi_place_at(from, 0, VXS_MEMORY_HOST),
                size);
}

vxs_status vxsi_nvdb_get(const vxsi_nvdb_memory *memory, uint64_t offset, uint64_t size, void *to)
{
    return copy(memory, vxsi_place_at(to, 0, VXS_MEMORY_HOST), vxsi_nvdb_place(memory, offset),
                size);
}

uint64_t vxsi_nvdb_run_bytes(const vxsi_nvdb_memory *memory)
{
    const uint64_t thread_bytes = 2 << 20;
    return vxsi_on_cpu(memory->devices)       ? thread_bytes * memory->devices->threads.count
           : vxsi_nvdb_is_in_place(memory, 0) ? INT64_MAX
                                              : VXSI_BATCH_BYTES;
}
