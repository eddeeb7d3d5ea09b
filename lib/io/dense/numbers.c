/* Converting runs of numbers between a file's type and a grid's, and counting those that round. */
#include "io/dense/dense.h"

#include "kernel/element.h"

#include <math.h>

enum { BATCH = 256 };

vxsi_number_type vxsi_number_type_of(vxs_type type)
{
    const vxs_type_info *info = vxs_type_info_of(type);
    int kind = info->kind == VXS_KIND_REAL      ? 'f'
               : info->kind == VXS_KIND_BOOLEAN ? 'b'
               : info->min < 0                  ? 'i'
                                                : 'u';
    return (vxsi_number_type){(char)kind, (uint8_t)info->size};
}

vxs_type vxsi_dense_grid_type(const vxsi_dense_array *array)
{
    bool wide = array->number.kind == 'f' && array->number.size > sizeof(float);
    return wide ? VXS_TYPE_DOUBLE : VXS_TYPE_FLOAT;
}

vxsi_number_type vxsi_dense_input_type(const vxsi_dense_array *array)
{
    bool widened = array->packing == VXSI_TEXT && array->number.kind != 'f';
    return widened ? (vxsi_number_type){'f', sizeof(double)} : array->number;
}

static void swap_bytes(uint8_t *numbers, size_t count, size_t size)
{
    for (uint8_t *number = numbers; number < numbers + count * size; number += size) {
        for (size_t i = 0; i < size / 2; i++) {
            uint8_t low = number[i];
            number[i] = number[size - 1 - i];
            number[size - 1 - i] = low;
        }
    }
}

static bool fits_float(uint64_t magnitude)
{
    return !magnitude || magnitude >> __builtin_ctzll(magnitude) < 1U << 24;
}

static uint64_t magnitude_of(int64_t number)
{
    return number < 0 ? 0 - (uint64_t)number : (uint64_t)number;
}

#define TYPE_CODE(kind, size) ((kind) << 8 | (size))

/* The value and the test for loss are expressions of `number`. */
#define WIDEN(kind, type, value, lossy)                                                            \
    case TYPE_CODE(kind, sizeof(type)):                                                            \
        for (size_t i = 0; i < count; i++) {                                                       \
            type number = ((const type *)numbers)[i];                                              \
            wide[i] = (double)(value);                                                             \
            if (lossy) {                                                                           \
                rounded++;                                                                         \
            }                                                                                      \
        }                                                                                          \
        break

/* Returns how many of the numbers the grid's type cannot hold. */
static uint64_t widen(vxsi_number_type from, bool to_float, const void *numbers, size_t count,
                      double *wide)
{
    uint64_t rounded = 0;
    switch (TYPE_CODE((size_t)from.kind, from.size)) {
        WIDEN('b', uint8_t, number != 0, false);
        WIDEN('u', uint8_t, number, false);
        WIDEN('i', int8_t, number, false);
        WIDEN('u', uint16_t, number, false);
        WIDEN('i', int16_t, number, false);
        WIDEN('u', uint32_t, number, !fits_float(number));
        WIDEN('i', int32_t, number, (double)(float)number != number);
        /* Going through a double would round these twice. */
        WIDEN('u', uint64_t, (float)number, !fits_float(number));
        WIDEN('i', int64_t, (float)number, !fits_float(magnitude_of(number)));
        WIDEN('f', uint16_t, vxsi_half_to_float(number), false);
        WIDEN('f', float, number, false);
        WIDEN('f', double, number, to_float &&islessgreater((double)(float)number, number));
#if __SIZEOF_LONG_DOUBLE__ > __SIZEOF_DOUBLE__
        WIDEN('f', long double, number, islessgreater((long double)(double)number, number));
#endif
    default:
        memset(wide, 0, count * sizeof *wide);
    }
    return rounded;
}

uint64_t vxsi_dense_decode(const vxsi_dense_array *array, void *numbers, size_t count,
                           void *elements, size_t stride)
{
    vxsi_number_type from = vxsi_dense_input_type(array);
    bool to_float = vxsi_dense_grid_type(array) == VXS_TYPE_FLOAT;
    if (array->big_endian) {
        swap_bytes(numbers, count, from.size);
    }
    size_t element_size = to_float ? sizeof(float) : sizeof(double);
    if (from.kind == 'f' && from.size == element_size && !array->scaled && stride == 1) {
        memcpy(elements, numbers, count * element_size);
        return 0;
    }
    uint64_t rounded = 0;
    for (size_t first = 0; first < count; first += BATCH) {
        double wide[BATCH];
        size_t length = VXSI_MIN(count - first, (size_t)BATCH);
        rounded += widen(from, to_float, (uint8_t *)numbers + first * from.size, length, wide);
        for (size_t i = 0; array->scaled && i < length; i++) {
            double scaled = wide[i] * array->slope + array->intercept;
            rounded += isfinite(wide[i]) && isinf(to_float ? (double)(float)scaled : scaled);
            wide[i] = scaled;
        }
        for (size_t i = 0; i < length; i++) {
            if (to_float) {
                ((float *)elements)[(first + i) * stride] = (float)wide[i];
            } else {
                ((double *)elements)[(first + i) * stride] = wide[i];
            }
        }
    }
    return rounded;
}

vxs_status vxsi_dense_encode(const vxsi_dense_output *output, const void *elements, size_t stride,
                             size_t count, void *numbers, uint64_t *rounded)
{
    vxs_type from = output->desc.type;
    uint32_t from_size = output->desc.element_size, size = output->number.size;
    vxs_type to = size == sizeof(float) ? VXS_TYPE_FLOAT : VXS_TYPE_HALF;
    bool same = vxsi_same_number_type(output->number, vxsi_number_type_of(from));
    if (same && stride == 1) {
        memcpy(numbers, elements, count * size);
        return VXS_OK;
    }
    for (size_t i = 0; i < count; i++) {
        const void *element = (const uint8_t *)elements + i * stride * from_size;
        void *number = (uint8_t *)numbers + i * size;
        if (same) {
            vxsi_element_copy(number, element, size);
            continue;
        }
        vxsi_element_cast(number, to, element, from);
        double before = vxsi_element_number(element, from), after = vxsi_element_number(number, to);
        if (isfinite(before) && isinf(after)) {
            return VXSI_FAIL(VXS_ERROR_RANGE, "the value %g is too large for a %u-bit float",
                             before, 8 * size);
        }
        int64_t whole = from == VXS_TYPE_INT64 ? *(const int64_t *)element : 0;
        *rounded += islessgreater(before, after) || !fits_float(magnitude_of(whole));
    }
    return VXS_OK;
}
