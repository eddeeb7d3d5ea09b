#include "io/nvdb/quantize.h"

#include <float.h>
#include <math.h>

/* What a code may be decoded to: readers differ in whether they round the product. */
typedef struct readings {
    float low, high;
} readings;

static uint32_t top_code(uint32_t width)
{
    return (1U << (1U << width)) - 1;
}

static float value_of(const vxsi_nvdb_codes *codes, uint32_t code)
{
    return (float)code * codes->quantum + codes->minimum;
}

static readings readings_of(const vxsi_nvdb_codes *codes, uint32_t code)
{
    float plain = value_of(codes, code);
    float fused = fmaf((float)code, codes->quantum, codes->minimum);
    return (readings){VXSI_MIN(plain, fused), VXSI_MAX(plain, fused)};
}

/* The top code reaches the maximum and code 0 is the minimum, so every sign has a code. */
static bool choose_scale(vxsi_nvdb_codes *codes, float maximum)
{
    uint32_t top = top_code(codes->width);
    codes->quantum = (float)(((double)maximum - (double)codes->minimum) / top);
    while (readings_of(codes, top).low < maximum) {
        codes->quantum = nextafterf(codes->quantum, INFINITY);
    }
    return isfinite(readings_of(codes, top).high);
}

static double code_of(const vxsi_nvdb_codes *codes, double distance)
{
    double code = codes->quantum > 0 ? distance / (double)codes->quantum + 0.5 : 0;
    return VXSI_MIN(VXSI_MAX(code, 0), top_code(codes->width));
}

/* Gives up, and returns false, at the first value that moves by more than the limit. */
static bool choose_codes(vxsi_nvdb_codes *codes, const float *values, const vxs_mask *active,
                         bool keep_signs, double limit)
{
    codes->error = 0;
    for (uint32_t i = 0; i < VXS_LEAF_VOXELS; i++) {
        float value = values[i];
        uint32_t code = (uint32_t)code_of(codes, (double)value - (double)codes->minimum);
        readings read = readings_of(codes, code);
        while (keep_signs &&
               (value < 0 ? read.high >= 0 : read.low < 0 || (value > 0 && read.low == 0))) {
            code = value < 0 ? code - 1 : code + 1;
            read = readings_of(codes, code);
        }
        double error =
            VXSI_MAX((double)read.high - (double)value, (double)value - (double)read.low);
        if (error > limit) {
            return false;
        }
        codes->codes[i] = (uint16_t)code;
        codes->error = vxs_mask_test(active, i) ? VXSI_MAX(codes->error, error) : codes->error;
    }
    return true;
}

vxs_status vxsi_nvdb_quantize(const vxsi_nvdb_quantizer *quantizer, const float *values,
                              const vxs_mask *active, vxsi_nvdb_codes *codes)
{
    float minimum = values[0];
    float maximum = values[0];
    bool finite = true;
    for (uint32_t i = 0; i < VXS_LEAF_VOXELS; i++) {
        finite &= fabsf(values[i]) <= FLT_MAX;
        minimum = VXSI_MIN(minimum, values[i]);
        maximum = VXSI_MAX(maximum, values[i]);
    }
    if (!finite) {
        return VXSI_FAIL(VXS_ERROR_RANGE, "NaN and infinities cannot be quantised");
    }
    codes->minimum = minimum;
    bool automatic = quantizer->type == VXSI_NVDB_FPN;
    uint32_t last = automatic ? VXSI_NVDB_MOST_WIDTH : vxsi_nvdb_width(quantizer->type, 0);
    /* Samplers read inactive values too, so they count in the choice of a width. */
    for (codes->width = automatic ? 0 : last; codes->width <= last; codes->width++) {
        if (choose_scale(codes, maximum) &&
            choose_codes(codes, values, active, quantizer->keep_signs,
                         codes->width < last ? quantizer->max_error : (double)INFINITY)) {
            return VXS_OK;
        }
    }
    return VXSI_FAIL(VXS_ERROR_RANGE, "values from %g to %g are too far apart to be quantised",
                     (double)minimum, (double)maximum);
}

void vxsi_nvdb_codes_values(const vxsi_nvdb_codes *codes, float *values)
{
    for (uint32_t i = 0; i < VXS_LEAF_VOXELS; i++) {
        values[i] = value_of(codes, codes->codes[i]);
    }
}

void vxsi_nvdb_codes_store(const vxsi_nvdb_codes *codes, const vxsi_nvdb_summary *summary,
                           const vxs_mask *active, uint8_t *leaf)
{
    vxsi_nvdb_scale scale = {.minimum = codes->minimum, .quantum = codes->quantum};
    if (summary->count) {
        scale.least = UINT16_MAX;
        scale.mean = (uint16_t)code_of(codes, summary->mean - (double)codes->minimum);
        scale.deviation = (uint16_t)code_of(codes, vxsi_nvdb_deviation(summary));
    }
    uint16_t pairs[VXS_LEAF_VOXELS] = {0};
    for (uint32_t i = 0; i < VXS_LEAF_VOXELS; i++) {
        uint16_t code = codes->codes[i];
        uint32_t bit = i << codes->width;
        pairs[bit / 16] |= (uint16_t)(code << bit % 16);
        if (vxs_mask_test(active, i)) {
            scale.least = VXSI_MIN(scale.least, code);
            scale.most = VXSI_MAX(scale.most, code);
        }
    }
    memcpy(leaf + sizeof(vxsi_nvdb_leaf), &scale, sizeof scale);
    memcpy(leaf + VXSI_NVDB_CODES, pairs, vxsi_nvdb_quantized_size(codes->width) - VXSI_NVDB_CODES);
}
