/* The table of value types, for the host and for kernels. A row is
 *
 *     X(enumerator, name, C type, kind, least finite value, greatest finite value)
 *
 * To add an integer type that doubles hold exactly, add its enumerator to voxspan/grid.h, its row
 * to VXSI_INTEGER_TYPES, and its code to each file format that can hold it. */
#ifndef VXSI_KERNEL_TYPES_H
#define VXSI_KERNEL_TYPES_H

#include <voxspan/grid.h>

#include <float.h>

#define VXSI_INTEGER_TYPES(X)                                                                      \
    X(VXS_TYPE_UINT8, "uint8", uint8_t, VXS_KIND_INTEGER, 0, UINT8_MAX)                            \
    X(VXS_TYPE_INT8, "int8", int8_t, VXS_KIND_INTEGER, INT8_MIN, INT8_MAX)                         \
    X(VXS_TYPE_UINT16, "uint16", uint16_t, VXS_KIND_INTEGER, 0, UINT16_MAX)                        \
    X(VXS_TYPE_INT16, "int16", int16_t, VXS_KIND_INTEGER, INT16_MIN, INT16_MAX)                    \
    X(VXS_TYPE_UINT32, "uint32", uint32_t, VXS_KIND_INTEGER, 0, UINT32_MAX)                        \
    X(VXS_TYPE_INT32, "int32", int32_t, VXS_KIND_INTEGER, INT32_MIN, INT32_MAX)                    \
    X(VXS_TYPE_INT64, "int64", int64_t, VXS_KIND_INTEGER, INT64_MIN, INT64_MAX)

#define VXSI_TYPES(X)                                                                              \
    X(VXS_TYPE_FLOAT, "float", float, VXS_KIND_REAL, -FLT_MAX, FLT_MAX)                            \
    X(VXS_TYPE_DOUBLE, "double", double, VXS_KIND_REAL, -DBL_MAX, DBL_MAX)                         \
    X(VXS_TYPE_HALF, "half", uint16_t, VXS_KIND_REAL, -65504, 65504)                               \
    VXSI_INTEGER_TYPES(X)                                                                          \
    X(VXS_TYPE_BOOL, "bool", uint8_t, VXS_KIND_BOOLEAN, 0, 1)                                      \
    X(VXS_TYPE_BYTES, "bytes", uint8_t, VXS_KIND_BYTES, 0, 0)                                      \
    X(VXS_TYPE_MASK, "mask", uint8_t, VXS_KIND_BOOLEAN, 0, 1)

#define VXSI_DEFINE_SIZE(type, name, c_type, kind, ...)                                            \
    VXSI_SIZE_OF_##type = (kind) == VXS_KIND_BYTES ? 0 : sizeof(c_type),
enum { VXSI_TYPES(VXSI_DEFINE_SIZE) };

/* An enumerator and its size, for the static tables of file formats. */
#define VXSI_TYPE_AND_SIZE(type) type, VXSI_SIZE_OF_##type

#endif
