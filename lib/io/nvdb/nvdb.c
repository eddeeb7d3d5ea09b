#include "io/nvdb/nvdb.h"

const vxsi_format vxsi_nvdb_format = {.extension = ".nvdb",
                                      .magic = "NanoVDB",
                                      .magic_size = sizeof "NanoVDB" - 1,
                                      .holds = VXS_HOLDS_GRIDS,
                                      .encodings = {[VXS_ENCODING_BINARY] = true},
                                      .codecs = {[VXS_CODEC_ZIP] = true, [VXS_CODEC_BLOSC] = true},
                                      .quantizes = true,
                                      .has_checksum = true,

                                      .list = vxsi_nvdb_list,
                                      .read = vxsi_nvdb_read,
                                      .write = vxsi_nvdb_write};

static const vxsi_nvdb_type types[] = {
    {.name = "unknown"},
    {"float", VXSI_NVDB_FLOAT, VXS_TYPE_FLOAT, 4, 4, 1},
    {"double", VXSI_NVDB_DOUBLE, VXS_TYPE_DOUBLE, 8, 8, 1},
    {"int32", VXSI_NVDB_INT16, VXS_TYPE_INT32, 4, 2, 1},
    {"int32", VXSI_NVDB_INT32, VXS_TYPE_INT32, 4, 4, 1},
    {"int64", VXSI_NVDB_INT64, VXS_TYPE_INT64, 8, 8, 1},
    {"vec3s", VXSI_NVDB_VEC3F, VXS_TYPE_FLOAT, 4, 4, 3},
    {"vec3d", VXSI_NVDB_VEC3D, VXS_TYPE_DOUBLE, 8, 8, 3},
    {"mask", VXSI_NVDB_MASK, VXS_TYPE_MASK, 1, 1, 1},
    {"half", VXSI_NVDB_HALF, VXS_TYPE_HALF, 2, 2, 1},
    {"int64", VXSI_NVDB_UINT32, VXS_TYPE_INT64, 8, 4, 1},
    {"bool", VXSI_NVDB_BOOL, VXS_TYPE_BOOL, 1, 1, 1},
    {"vec4i", VXSI_NVDB_RGBA8, VXS_TYPE_INT32, 4, 1, 4},
    {"float", VXSI_NVDB_FP4, VXS_TYPE_FLOAT, 4, 4, 1},
    {"float", VXSI_NVDB_FP8, VXS_TYPE_FLOAT, 4, 4, 1},
    {"float", VXSI_NVDB_FP16, VXS_TYPE_FLOAT, 4, 4, 1},
    {"float", VXSI_NVDB_FPN, VXS_TYPE_FLOAT, 4, 4, 1},
    {"vec4s", VXSI_NVDB_VEC4F, VXS_TYPE_FLOAT, 4, 4, 4},
    {"vec4d", VXSI_NVDB_VEC4D, VXS_TYPE_DOUBLE, 8, 8, 4},
    {"int64", VXSI_NVDB_INDEX, VXS_TYPE_INT64, 8, 8, 1},
    {"int64", VXSI_NVDB_ON_INDEX, VXS_TYPE_INT64, 8, 8, 1},
    {.name = "indexmask", .code = VXSI_NVDB_INDEX_MASK},
    {.name = "onindexmask", .code = VXSI_NVDB_ON_INDEX_MASK},
    {.name = "points", .code = VXSI_NVDB_POINT_INDEX},
    {"vec3i", VXSI_NVDB_VEC3U8, VXS_TYPE_INT32, 4, 1, 3},
    {"vec3i", VXSI_NVDB_VEC3U16, VXS_TYPE_INT32, 4, 2, 3},
    {"int32", VXSI_NVDB_UINT8, VXS_TYPE_INT32, 4, 1, 1},
};

const vxsi_nvdb_type *vxsi_nvdb_type_of(uint32_t code)
{
    return &types[code < VXSI_COUNT_OF(types) ? code : 0];
}
