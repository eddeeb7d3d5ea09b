/* Turning a grid's values into a file's numbers. */
#include "io/dense/pieces.h"

#include "kernel/element.h"

#include <math.h>

/* Adding and subtracting this rounds a double below 2^51 to a whole one, in vector registers. */
#define ROUNDER 0x1.8p52

/* The raw number that the scale would turn into this value. */
static bool unscale(const vxsi_dense_output *output, vxs_type type, double *number)
{
    double value = *number;
    *number = rint((value - output->intercept) / output->slope);
    double again = *number * output->slope + output->intercept;
    return (type == VXS_TYPE_FLOAT ? (double)(float)again : again) == value;
}

/* The same for a batch of floats. */
static bool unscale_floats(const vxsi_dense_output *output, size_t count, double *numbers)
{
    double slope = output->slope, intercept = output->intercept, error = 0;
#pragma omp simd reduction(+ : error)
    for (size_t i = 0; i < count; i++) {
        double value = numbers[i];
        numbers[i] = (value - intercept) / slope + ROUNDER - ROUNDER;
        error += fabs((double)(float)(numbers[i] * slope + intercept) - value);
    }
    return error == 0;
}

bool vxsi_dense_load(const vxsi_dense_output *output, vxsi_dense_part part, size_t first,
                     size_t count, double *numbers)
{
    size_t size = vxs_type_info_of(part.type)->size;
    if (part.type == VXS_TYPE_FLOAT) {
        const float *floats = (const float *)(const void *)part.values + first;
#pragma omp simd
        for (size_t i = 0; i < count; i++) {
            numbers[i] = floats[i];
        }
    } else {
        for (size_t i = 0; i < count; i++) {
            numbers[i] = vxsi_element_number(part.values + (first + i) * size, part.type);
        }
    }
    for (size_t i = 0; output->frame.turns && i + 3 <= count; i += 3) {
        vxsi_frame_apply(&output->frame, numbers + i);
    }
    if (output->scaled && part.type == VXS_TYPE_FLOAT) {
        return unscale_floats(output, count, numbers);
    }
    bool exact = true;
    for (size_t i = 0; output->scaled && i < count; i++) {
        exact &= unscale(output, part.type, &numbers[i]);
    }
    return exact;
}

/* Every from_stride-th of some values goes to every to_stride-th number. */
typedef struct transfer {
    size_t count, from_stride, to_stride;
    uint8_t *to;
} transfer;

/* The values are known to fit, so only the low bytes matter. */
#define STORE(type, via)                                                                           \
    case sizeof(type):                                                                             \
        _Pragma("omp simd") for (size_t i = 0; i < job.count; i++)                                 \
        {                                                                                          \
            ((type *)(void *)job.to)[i * job.to_stride] = (type)(via)from[i * job.from_stride];    \
        }                                                                                          \
        break

static void store_integers(const double *from, size_t size, transfer job)
{
    switch (size) {
        STORE(uint8_t, int32_t); /* NOLINT(bugprone-branch-clone): the types differ */
        STORE(uint16_t, int32_t);
        STORE(uint32_t, int64_t);
    default:
        for (size_t i = 0; i < job.count; i++) {
            double number = from[i * job.from_stride];
            ((uint64_t *)(void *)job.to)[i * job.to_stride] =
                number < 0 ? (uint64_t)(int64_t)number : (uint64_t)number;
        }
    }
}

static vxs_status store_reals(const double *from, size_t size, transfer job, uint64_t *rounded)
{
    vxs_type type = size == 2 ? VXS_TYPE_HALF : size == 4 ? VXS_TYPE_FLOAT : VXS_TYPE_DOUBLE;
    for (size_t i = 0; i < job.count; i++) {
        uint8_t *number = job.to + i * job.to_stride * size;
        double before = from[i * job.from_stride];
        vxsi_element_cast(number, type, &before, VXS_TYPE_DOUBLE);
        double after = vxsi_element_number(number, type);
        if (isfinite(before) && isinf(after)) {
            return VXSI_FAIL(VXS_ERROR_RANGE, "the value %g is too large for a %zu-bit float",
                             before, 8 * size);
        }
        *rounded += islessgreater(before, after) != 0;
    }
    return VXS_OK;
}

static void copy_elements(const uint8_t *from, uint32_t size, transfer job)
{
    if (job.from_stride == 1 && job.to_stride == 1) {
        memcpy(job.to, from, job.count * size);
        return;
    }
    for (size_t i = 0; i < job.count; i++) {
        vxsi_element_copy(job.to + i * job.to_stride * size, from + i * job.from_stride * size,
                          size);
    }
}

/* Those that were rounded on their way to doubles. */
static uint64_t count_long_integers(vxsi_dense_part part, size_t first, size_t count)
{
    uint64_t found = 0;
    for (size_t i = first; part.type == VXS_TYPE_INT64 && i < first + count; i++) {
        int64_t whole = ((const int64_t *)(const void *)part.values)[i];
        found += (double)whole >= 0x1p63 || (int64_t)(double)whole != whole;
    }
    return found;
}

static vxs_status convert(const vxsi_dense_output *output, vxsi_dense_part part, size_t channel,
                          transfer job, uint64_t *rounded)
{
    size_t total = part.voxels * output->desc.channels, size = output->number.size;
    uint64_t changed = 0;
    for (size_t first = 0; first < total; first += VXSI_DENSE_BATCH) {
        double wide[VXSI_DENSE_BATCH];
        size_t length = VXSI_MIN(total - first, (size_t)VXSI_DENSE_BATCH);
        vxsi_dense_load(output, part, first, length, wide);
        changed += count_long_integers(part, first, length);
        job.count = length / job.from_stride;
        if (output->number.kind == 'f') {
            VXSI_TRY(store_reals(wide + channel, size, job, &changed));
        } else {
            store_integers(wide + channel, size, job);
        }
        job.to += job.count * job.to_stride * size;
    }
    if (changed && vxs_type_info_of(part.type)->kind == VXS_KIND_INTEGER) {
        return VXSI_FAIL(VXS_ERROR_RANGE,
                         "%s has no type that holds these integers exactly; write .nrrd or .nii, "
                         "or round them with --cast float",
                         output->format->extension);
    }
    /* Turning a float gives a double, which is no more exact for that. */
    *rounded += part.type == VXS_TYPE_DOUBLE ? changed : 0;
    return VXS_OK;
}

/* Most scans are small integers in the file and floats in the grid. They are known to fit. */
#define NARROW(type)                                                                               \
    _Pragma("omp simd") for (size_t i = 0; i < job.count; i++)                                     \
    {                                                                                              \
        ((type *)(void *)job.to)[i] = (type)(int32_t)from[i];                                      \
    }

static void narrow_floats(const float *from, size_t size, transfer job)
{
    if (size == sizeof(uint8_t)) { /* NOLINT(bugprone-branch-clone): the types differ */
        NARROW(uint8_t)
    } else {
        NARROW(uint16_t)
    }
}

static bool has_same_bytes(const vxsi_dense_output *output, vxs_type type)
{
    vxsi_number_type own = vxsi_number_type_of(type), to = output->number;
    return own.size == to.size && (own.kind == 'f') == (to.kind == 'f') && !output->frame.turns &&
           !output->scaled;
}

vxs_status vxsi_dense_encode(const vxsi_dense_cutting *cutting, const vxsi_dense_piece *piece,
                             uint8_t *numbers, uint64_t *rounded)
{
    const vxsi_dense_output *output = cutting->output;
    size_t size = output->number.size, channel = piece->first_channel;
    for (size_t i = 0; i < cutting->volumes_at_once; i++) {
        vxsi_dense_part part = vxsi_dense_part_of(cutting, piece, i);
        transfer job = {.count = part.voxels * cutting->channels_at_once,
                        .from_stride = output->desc.channels / cutting->channels_at_once,
                        .to_stride = cutting->volumes_at_once};
        job.to = numbers + i * size;
        if (has_same_bytes(output, part.type)) {
            copy_elements(part.values + channel * size, (uint32_t)size, job);
        } else if (vxsi_dense_is_plain_float(output, part) && output->number.kind != 'f' &&
                   size <= sizeof(uint16_t) && job.from_stride * job.to_stride == 1) {
            narrow_floats((const float *)(const void *)part.values, size, job);
        } else {
            VXSI_TRY(convert(output, part, channel, job, rounded));
        }
    }
    return VXS_OK;
}
