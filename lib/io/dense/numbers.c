/* Turning runs of a file's numbers into a grid's, and counting those that round. */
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

vxsi_number_type vxsi_number_type_named(const char *name)
{
    for (vxs_type type = 0; vxs_type_info_of(type); type++) {
        if (strcmp(name, vxs_type_info_of(type)->name) == 0) {
            return vxsi_number_type_of(type);
        }
    }
    return (vxsi_number_type){'u', strcmp(name, "uint64") == 0 ? sizeof(uint64_t) : 0};
}

const char *vxsi_number_type_name(vxsi_number_type number)
{
    for (vxs_type type = 0; vxs_type_info_of(type); type++) {
        if (vxsi_same_number_type(number, vxsi_number_type_of(type))) {
            return vxs_type_info_of(type)->name;
        }
    }
    return number.kind == 'u' ? "uint64" : "double";
}

void vxsi_frame_apply(const vxsi_frame *frame, double vector[3])
{
    const double old[3] = {vector[0], vector[1], vector[2]};
    for (int row = 0; row < 3; row++) {
        vector[row] = 0;
        /* Skipping zeros keeps a NaN in its own component. */
        for (int column = 0; column < 3; column++) {
            double factor = frame->matrix[row][column];
            vector[row] += factor != 0 ? factor * old[column] : 0;
        }
    }
}

vxs_type vxsi_dense_grid_type(const vxsi_dense_array *array)
{
    bool wide = array->number.kind == 'f' && array->number.size > sizeof(float);
    return wide ? VXS_TYPE_DOUBLE : VXS_TYPE_FLOAT;
}

vxs_type vxsi_dense_exact_type(const vxsi_dense_array *array)
{
    if (array->number.kind == 'f' || array->number.size < sizeof(int32_t) || array->scaled) {
        return vxsi_dense_grid_type(array);
    }
    if (array->frame.turns) {
        return VXS_TYPE_DOUBLE;
    }
    return array->number.size == sizeof(int64_t) ? VXS_TYPE_INT64
           : array->number.kind == 'u'           ? VXS_TYPE_UINT32
                                                 : VXS_TYPE_INT32;
}

vxsi_number_type vxsi_dense_input_type(const vxsi_dense_array *array)
{
    bool widened = array->packing == VXSI_TEXT && array->number.kind != 'f';
    return widened ? (vxsi_number_type){'f', sizeof(long double)} : array->number;
}

static void swap_bytes(void *numbers, size_t count, size_t size)
{
    uint16_t *pairs = numbers;
    for (size_t i = 0; size > 1 && i < count * size / 2; i++) {
        pairs[i] = __builtin_bswap16(pairs[i]);
    }
    for (uint16_t *number = pairs; size > 2 && count--; number += size / 2) {
        for (size_t low = 0, high = size / 2 - 1; low < high; low++, high--) {
            uint16_t pair = number[low];
            number[low] = number[high];
            number[high] = pair;
        }
    }
}

static bool fits_digits(uint64_t magnitude, int digits)
{
    return !magnitude || !(magnitude >> __builtin_ctzll(magnitude) >> digits);
}

static uint64_t magnitude_of(int64_t number)
{
    return number < 0 ? 0 - (uint64_t)number : (uint64_t)number;
}

#define TYPE_CODE(kind, size) ((kind) << 8 | (size))

/* The value and the test for loss are expressions of `number`. */
#define WIDEN(kind, type, value, lossy)                                                            \
    case TYPE_CODE(kind, sizeof(type)):                                                            \
        _Pragma("omp simd reduction(+ : rounded)") for (size_t i = 0; i < count; i++)              \
        {                                                                                          \
            type number = ((const type *)numbers)[i];                                              \
            wide[i] = (double)(value);                                                             \
            rounded += (lossy) ? 1U : 0U;                                                          \
        }                                                                                          \
        break

/* Returns how many of the numbers the grid's type cannot hold. */
static uint32_t widen(vxsi_number_type from, bool to_float, const void *numbers, size_t count,
                      double *wide)
{
    int digits = to_float ? FLT_MANT_DIG : DBL_MANT_DIG;
    uint32_t rounded = 0;
    switch (TYPE_CODE((size_t)from.kind, from.size)) {
        WIDEN('b', uint8_t, number != 0, false);
        WIDEN('u', uint8_t, number, false);
        WIDEN('i', int8_t, number, false);
        WIDEN('u', uint16_t, number, false);
        WIDEN('i', int16_t, number, false);
        WIDEN('u', uint32_t, number, !fits_digits(number, digits));
        WIDEN('i', int32_t, number, !fits_digits(magnitude_of(number), digits));
        WIDEN('u', uint64_t, number, !fits_digits(number, digits));
        WIDEN('i', int64_t, number, !fits_digits(magnitude_of(number), digits));
        WIDEN('f', uint16_t, vxsi_half_to_float(number), false);
        WIDEN('f', float, number, false);
        WIDEN('f', double, number, to_float &&islessgreater((double)(float)number, number));
#if __SIZEOF_LONG_DOUBLE__ > __SIZEOF_DOUBLE__
        WIDEN('f', long double, number,
              islessgreater(to_float ? (long double)(float)number : (long double)(double)number,
                            number));
#endif
    default:
        memset(wide, 0, count * sizeof *wide);
    }
    return rounded;
}

static uint64_t decode_reals(const vxsi_dense_array *array, const uint8_t *numbers, size_t count,
                             bool to_float, void *elements, size_t stride)
{
    vxsi_number_type from = vxsi_dense_input_type(array);
    uint64_t rounded = 0;
    for (size_t first = 0; first < count; first += BATCH) {
        double wide[BATCH];
        size_t length = VXSI_MIN(count - first, (size_t)BATCH);
        rounded += widen(from, to_float, numbers + first * from.size, length, wide);
        for (size_t i = 0; array->scaled && i < length; i++) {
            double scaled = wide[i] * array->slope + array->intercept;
            rounded += isfinite(wide[i]) && isinf(to_float ? (double)(float)scaled : scaled);
            wide[i] = scaled;
        }
        if (to_float && stride == 1) {
#pragma omp simd
            for (size_t i = 0; i < length; i++) {
                ((float *)elements)[first + i] = (float)wide[i];
            }
            continue;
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

/* The numbers are integers of the elements' size, or came from text. */
static uint64_t decode_integers(vxsi_number_type from, const uint8_t *numbers, size_t count,
                                const vxs_type_info *to, uint8_t *elements, size_t stride)
{
    long double least = to->min, beyond = least < 0 ? -least : (long double)to->max + 1;
    uint64_t misfits = 0;
    for (size_t i = 0; i < count; i++) {
        int64_t whole = 0;
        if (from.kind == 'f') {
            long double number = ((const long double *)(const void *)numbers)[i];
            whole = number >= least && number < beyond ? (int64_t)number : 0;
            misfits += (long double)whole != number;
        } else {
            memcpy(&whole, numbers + i * from.size, from.size);
            misfits += from.kind == 'u' && whole < 0;
        }
        memcpy(elements + i * stride * to->size, &whole, to->size);
    }
    return misfits;
}

/* Small integers, which most scans have. With a modest scale, none can round or overflow. */
#define SCALE(kind, type)                                                                          \
    case TYPE_CODE(kind, sizeof(type)):                                                            \
        if (array->scaled) {                                                                       \
            _Pragma("omp simd") for (size_t i = 0; i < count; i++)                                 \
            {                                                                                      \
                floats[i] = (float)(((const type *)numbers)[i] * slope + intercept);               \
            }                                                                                      \
            return true;                                                                           \
        }                                                                                          \
        _Pragma("omp simd") for (size_t i = 0; i < count; i++)                                     \
        {                                                                                          \
            floats[i] = (float)((const type *)numbers)[i];                                         \
        }                                                                                          \
        return true

static bool decode_small_integers(const vxsi_dense_array *array, const void *numbers, size_t count,
                                  float *floats)
{
    vxsi_number_type from = vxsi_dense_input_type(array);
    double slope = array->slope, intercept = array->intercept;
    if (array->scaled && !(fabs(slope) * UINT16_MAX + fabs(intercept) < (double)FLT_MAX / 2)) {
        return false;
    }
    switch (TYPE_CODE((size_t)from.kind, from.size)) {
        SCALE('u', uint8_t); /* NOLINT(bugprone-branch-clone): the types differ */
        SCALE('i', int8_t);
        SCALE('u', uint16_t);
        SCALE('i', int16_t);
    default:
        return false;
    }
}

static bool is_of_type(const vxsi_dense_array *array, vxs_type type)
{
    return vxsi_same_number_type(vxsi_dense_input_type(array), vxsi_number_type_of(type)) &&
           !array->scaled;
}

bool vxsi_dense_needs_no_decoding(const vxsi_dense_array *array, vxs_type type)
{
    return is_of_type(array, type) && !array->big_endian;
}

uint64_t vxsi_dense_decode(const vxsi_dense_array *array, void *numbers, size_t count,
                           vxs_type type, void *elements, size_t stride)
{
    vxsi_number_type from = vxsi_dense_input_type(array);
    const vxs_type_info *to = vxs_type_info_of(type);
    if (array->big_endian) {
        swap_bytes(numbers, count, from.size);
    }
    if (is_of_type(array, type) && stride == 1) {
        memcpy(elements, numbers, count * to->size);
        return 0;
    }
    if (type == VXS_TYPE_FLOAT && stride == 1 &&
        decode_small_integers(array, numbers, count, elements)) {
        return 0;
    }
    return to->kind == VXS_KIND_INTEGER
               ? decode_integers(from, numbers, count, to, elements, stride)
               : decode_reals(array, numbers, count, type == VXS_TYPE_FLOAT, elements, stride);
}
