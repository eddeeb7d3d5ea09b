/* Copying between strided arrays of any two types. A team takes a short run of the last axis. */
#ifndef VXSI_GRID_TENSOR_KERNELS_H
#define VXSI_GRID_TENSOR_KERNELS_H

#include "kernel/atomic.h"
#include "kernel/element.h"

#include <voxspan/tensor.h>

enum { VXSI_TENSOR_RUN = 512 };

typedef struct vxsi_strided {
    char *data;
    int64_t strides[VXS_TENSOR_AXES]; /* in bytes */
    int type;
    uint32_t size;
} vxsi_strided;

typedef struct vxsi_copy_tensor_args {
    vxsi_strided from, to;
    uint64_t shape[VXS_TENSOR_AXES];
    double offset;
    uint32_t *changed; /* may be NULL */
} vxsi_copy_tensor_args;

/* An element of a type that grids have. */
typedef struct vxsi_number {
    union {
        double real;
        float single;
        int64_t whole;
        uint32_t word;
        uint16_t pair;
    } as;
    vxs_type type;
    bool is_rounded;
} vxsi_number;

VXSI_FN vxsi_number vxsi_load_number(const vxsi_copy_tensor_args *args, const char *from)
{
    vxsi_number number = {{0}, VXS_TYPE_DOUBLE, false};
    int type = args->from.type;
    if (type == VXS_TENSOR_BFLOAT16) {
        number.as.real = vxsi_bits_float((uint32_t)((const uint16_t *)(const void *)from)[0] << 16);
    } else if (type != VXS_TENSOR_UINT64 && type != VXS_TYPE_INT64) {
        number.as.real = vxsi_element_number(from, (vxs_type)type);
    } else if (args->offset == 0 &&
               (type == VXS_TYPE_INT64 || *(const int64_t *)(const void *)from >= 0)) {
        number.as.whole = *(const int64_t *)(const void *)from;
        number.type = VXS_TYPE_INT64;
    } else if (type == VXS_TYPE_INT64) {
        number.as.real = (double)*(const int64_t *)(const void *)from;
    } else {
        uint64_t large = *(const uint64_t *)(const void *)from;
        number.as.real = (double)large;
        number.is_rounded = number.as.real >= 0x1p64 || (uint64_t)number.as.real != large;
    }
    if (args->offset != 0) {
        number.as.real += args->offset;
    }
    return number;
}

/* Returns whether the value changed. */
VXSI_FN bool vxsi_store_number(void *to, int to_type, vxsi_number number)
{
    vxs_type type = to_type == VXS_TENSOR_UINT64 ? VXS_TYPE_INT64 : (vxs_type)to_type;
    bool is_whole = number.type == VXS_TYPE_INT64;
    if (is_whole && type == VXS_TYPE_INT64) {
        *(int64_t *)to = number.as.whole;
    } else {
        vxsi_element_cast(to, type, &number.as, number.type);
    }
    if (to_type == VXS_TENSOR_UINT64 && *(int64_t *)to < 0) {
        *(int64_t *)to = 0;
    }
    double stored = vxsi_element_number(to, type);
    if (is_whole) {
        return type == VXS_TYPE_INT64
                   ? *(int64_t *)to != number.as.whole
                   : stored >= 0x1p63 ||
                         vxsi_saturate(stored, INT64_MIN, INT64_MAX) != number.as.whole;
    }
    return number.is_rounded || (type == VXS_TYPE_INT64 && number.as.real >= 0x1p63) ||
           (stored != number.as.real && stored == stored);
}

#define VXSI_WIDEN_RUN(type, c_type)                                                               \
    case type:                                                                                     \
        VXSI_TEAM_FOR (i, count) {                                                                 \
            to[i] = (float)((const c_type *)from)[i];                                              \
        }                                                                                          \
        return true;

/* The usual types of scans have loops of their own, which are vectorised. */
VXSI_FN bool vxsi_widen_run(float *__restrict to, const void *from, int type, uint32_t count)
{
    switch (type) {
        VXSI_WIDEN_RUN(VXS_TYPE_UINT8, uint8_t)
        VXSI_WIDEN_RUN(VXS_TYPE_UINT16, uint16_t)
        VXSI_WIDEN_RUN(VXS_TYPE_INT16, int16_t)
    default:
        return false;
    }
}

/* Returns whether any value changed. */
VXSI_FN bool vxsi_copy_tensor_run(const vxsi_copy_tensor_args *args, char *to, const char *from,
                                  uint32_t count)
{
    int64_t to_step = args->to.strides[VXS_TENSOR_AXES - 1];
    int64_t from_step = args->from.strides[VXS_TENSOR_AXES - 1];
    if (args->offset == 0 && args->from.type == args->to.type) {
        VXSI_TEAM_FOR (i, count) {
            vxsi_element_copy(to + i * to_step, from + i * from_step, args->to.size);
        }
        return false;
    }
    if (args->offset == 0 && args->to.type == VXS_TYPE_FLOAT && to_step == args->to.size &&
        from_step == args->from.size &&
        vxsi_widen_run((float *)(void *)to, from, args->from.type, count)) {
        return false;
    }
    bool changed = false;
    VXSI_TEAM_FOR (i, count) {
        changed |= vxsi_store_number(to + i * to_step, args->to.type,
                                     vxsi_load_number(args, from + i * from_step));
    }
    return changed;
}

VXSI_FN uint64_t vxsi_tensor_runs(const vxsi_copy_tensor_args *args)
{
    return (args->shape[VXS_TENSOR_AXES - 1] + VXSI_TENSOR_RUN - 1) / VXSI_TENSOR_RUN;
}

VXSI_FN void vxsi_copy_tensor_item(const vxsi_copy_tensor_args *args, uint64_t item)
{
    const int last = VXS_TENSOR_AXES - 1;
    uint64_t first = item % vxsi_tensor_runs(args) * VXSI_TENSOR_RUN;
    uint64_t row = item / vxsi_tensor_runs(args), left = args->shape[last] - first;
    int64_t to = (int64_t)first * args->to.strides[last];
    int64_t from = (int64_t)first * args->from.strides[last];
    for (int axis = last - 1; axis >= 0; axis--) {
        to += (int64_t)(row % args->shape[axis]) * args->to.strides[axis];
        from += (int64_t)(row % args->shape[axis]) * args->from.strides[axis];
        row /= args->shape[axis];
    }
    uint32_t count = left < VXSI_TENSOR_RUN ? (uint32_t)left : (uint32_t)VXSI_TENSOR_RUN;
    bool changed = vxsi_copy_tensor_run(args, args->to.data + to, args->from.data + from, count);
    if (vxsi_team_any(changed) && VXSI_LANE == 0 && args->changed) {
        vxsi_atomic_or32(args->changed, 1);
    }
}

VXSI_TEAM_KERNEL(copy_tensor, const vxsi_copy_tensor_args *args, uint64_t item)
{
    vxsi_copy_tensor_item(args, item);
}

#endif
