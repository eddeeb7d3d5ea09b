/* The codecs of point attributes. Decoding gives the very floats that OpenVDB gives. Encoding
 * rounds to the nearest code, so a value that was read keeps its code however often it is written.
 */
#include "io/vdb/point_types.h"

#include "geometry/attributes.h"
#include "io/tasks.h"
#include "kernel/half.h"
#include "kernel/types.h"

#include <math.h>
#include <stdio.h>

#define FLOATS VXSI_TYPE_AND_SIZE(VXS_TYPE_FLOAT)
#define DOUBLES VXSI_TYPE_AND_SIZE(VXS_TYPE_DOUBLE)

static const vxsi_point_type types[] = {
    {"float", "null", FLOATS, 1, 4, VXSI_POINT_AS_IS},
    {"float", "trnc", FLOATS, 1, 2, VXSI_POINT_HALF},
    {"float", "ufxpt8", FLOATS, 1, 1, VXSI_POINT_FIXED},
    {"float", "ufxpt16", FLOATS, 1, 2, VXSI_POINT_FIXED},
    {"vec3s", "null", FLOATS, 3, 12, VXSI_POINT_AS_IS},
    {"vec3s", "trnc", FLOATS, 3, 6, VXSI_POINT_HALF},
    {"vec3s", "ufxpt8", FLOATS, 3, 3, VXSI_POINT_FIXED},
    {"vec3s", "ufxpt16", FLOATS, 3, 6, VXSI_POINT_FIXED},
    {"vec3s", "fxpt8", FLOATS, 3, 3, VXSI_POINT_FIXED_POSITION},
    {"vec3s", "fxpt16", FLOATS, 3, 6, VXSI_POINT_FIXED_POSITION},
    {"vec3s", "uvec", FLOATS, 3, 2, VXSI_POINT_UNIT_VECTOR},
    {"quats", "null", FLOATS, 4, 16, VXSI_POINT_AS_IS},
    {"mat3s", "null", FLOATS, 9, 36, VXSI_POINT_AS_IS},
    {"mat4s", "null", FLOATS, 16, 64, VXSI_POINT_AS_IS},
    {"double", "null", DOUBLES, 1, 8, VXSI_POINT_AS_IS},
    {"vec3d", "null", DOUBLES, 3, 24, VXSI_POINT_AS_IS},
    {"quatd", "null", DOUBLES, 4, 32, VXSI_POINT_AS_IS},
    {"mat3d", "null", DOUBLES, 9, 72, VXSI_POINT_AS_IS},
    {"mat4d", "null", DOUBLES, 16, 128, VXSI_POINT_AS_IS},
    {"int8", "null", VXSI_TYPE_AND_SIZE(VXS_TYPE_INT8), 1, 1, VXSI_POINT_AS_IS},
    {"int16", "null", VXSI_TYPE_AND_SIZE(VXS_TYPE_INT16), 1, 2, VXSI_POINT_AS_IS},
    {"int32", "null", VXSI_TYPE_AND_SIZE(VXS_TYPE_INT32), 1, 4, VXSI_POINT_AS_IS},
    {"vec3i", "null", VXSI_TYPE_AND_SIZE(VXS_TYPE_INT32), 3, 12, VXSI_POINT_AS_IS},
    {"int64", "null", VXSI_TYPE_AND_SIZE(VXS_TYPE_INT64), 1, 8, VXSI_POINT_AS_IS},
    {"bool", "null", VXSI_TYPE_AND_SIZE(VXS_TYPE_BOOL), 1, 1, VXSI_POINT_BOOL},
    {"uint8", "grp", VXSI_TYPE_AND_SIZE(VXS_TYPE_UINT8), 1, 1, VXSI_POINT_GROUPS},
    {"uint32", "str", VXSI_TYPE_AND_SIZE(VXS_TYPE_UINT32), 1, 4, VXSI_POINT_STRINGS},
};

const vxsi_point_type *vxsi_point_type_named(const char *name, const char *codec)
{
    for (size_t i = 0; name && codec && i < VXSI_COUNT_OF(types); i++) {
        if (strcmp(types[i].name, name) == 0 && strcmp(types[i].codec, codec) == 0) {
            return &types[i];
        }
    }
    return NULL;
}

const vxsi_point_type *vxsi_point_type_for(vxs_type element, uint32_t channels)
{
    const vxsi_point_type *found = NULL;
    for (const vxsi_point_type *type = types; type < types + VXSI_COUNT_OF(types); type++) {
        bool fits = type->components == 1 || (type->components == 3 && channels == 3);
        found = type->element == element && type->method <= VXSI_POINT_BOOL && fits ? type : found;
    }
    return found;
}

static inline uint16_t load_code(const uint8_t *stored, size_t i, size_t size)
{
    uint16_t code = 0;
    memcpy(&code, stored + i * size, size);
    return code;
}

static inline bool same_bits(float a, float b)
{
    return vxsi_float_bits(a) == vxsi_float_bits(b);
}

static inline float largest_code(size_t size)
{
    return size == 1 ? UINT8_MAX : UINT16_MAX;
}

VXSI_INLINE void decode_fixed(const uint8_t *restrict stored, size_t count, float shift,
                              float *restrict values, size_t size)
{
#pragma omp simd
    for (size_t i = 0; i < count; i++) {
        uint16_t code = size == 1 ? stored[i] : load_code(stored, i, 2);
        values[i] = (float)code / largest_code(size) - shift;
    }
}

VXSI_INLINE bool encode_fixed(const float *restrict values, size_t count, float shift,
                              uint8_t *restrict stored, size_t size)
{
    uint32_t changes = 0;
#pragma omp simd reduction(| : changes)
    for (size_t i = 0; i < count; i++) {
        /* The sum has no fraction, and its low bits are the code if the value is in range. */
        uint32_t code = vxsi_float_bits((values[i] + shift) * largest_code(size) + 0x1p23F) &
                        ((1U << 8 * size) - 1);
        changes |= vxsi_float_bits((float)(int32_t)code / largest_code(size) - shift) ^
                   vxsi_float_bits(values[i]);
        if (size == 1) {
            stored[i] = (uint8_t)code;
        } else {
            memcpy(stored + 2 * i, &(uint16_t){(uint16_t)code}, 2);
        }
    }
    return !changes;
}

/* A direction is three signs and a point (x, y, z) of whole numbers whose sum is STEPS. The code
 * has 6 bits for x and 7 for y, and where x needs more it holds the complements of both. */
enum { STEPS = 126, Y_BITS = 7, X_MASK = 63, Y_MASK = 127, X_SIGN = 0x8000 };

static inline void decode_direction(uint16_t code, float direction[3])
{
    int x = code >> Y_BITS & X_MASK, y = code & Y_MASK;
    int complement = x + y > STEPS ? Y_MASK : 0;
    int steps[3] = {x ^ complement, y ^ complement, STEPS - (x ^ complement) - (y ^ complement)};
    float scale =
        (float)(1 / sqrt(steps[0] * steps[0] + steps[1] * steps[1] + steps[2] * steps[2]));
    for (int axis = 0; axis < 3; axis++) {
        direction[axis] = (float)steps[axis] * scale * (float)(1 - 2 * (code >> (15 - axis) & 1));
    }
}

static inline uint16_t encode_direction(const float direction[3])
{
    float sum = fabsf(direction[0]) + fabsf(direction[1]) + fabsf(direction[2]);
    if (!(sum > 0.5F && sum < 2)) {
        return 0;
    }
    int x = (int)(fabsf(direction[0]) * STEPS / sum + 0.5F);
    int y = (int)(fabsf(direction[1]) * STEPS / sum + 0.5F);
    int complement = x > X_MASK ? Y_MASK : 0;
    int code = (x ^ complement) << Y_BITS | (y ^ complement);
    for (int axis = 0; axis < 3; axis++) {
        code |= (signbit(direction[axis]) != 0) * (X_SIGN >> axis);
    }
    return (uint16_t)code;
}

static bool encode_directions(const float *values, size_t count, uint8_t *stored)
{
    bool exact = true;
    for (size_t i = 0; i < count; i++, values += 3) {
        uint16_t code = encode_direction(values);
        float back[3];
        decode_direction(code, back);
        exact &= same_bits(back[0], values[0]) && same_bits(back[1], values[1]) &&
                 same_bits(back[2], values[2]);
        memcpy(stored + i * sizeof code, &code, sizeof code);
    }
    return exact;
}

static bool encode_halves(const float *values, size_t count, uint8_t *stored)
{
    bool exact = true;
    for (size_t i = 0; i < count; i++) {
        /* Most values are normal halves, which need no rounding. */
        uint32_t bits = vxsi_float_bits(values[i]), rebiased = (bits & 0x7FFFFFFFU) - (112U << 23);
        uint16_t half = (uint16_t)((bits >> 16 & 0x8000U) | rebiased >> 13);
        if (rebiased - (1U << 23) >= 30U << 23 || bits & 0x1FFFU) {
            half = vxsi_float_to_half(values[i]);
            exact &= same_bits(vxsi_half_to_float(half), values[i]) || isnan(values[i]);
        }
        memcpy(stored + i * sizeof half, &half, sizeof half);
    }
    return exact;
}

static float shift_of(const vxsi_point_type *type)
{
    return type->method == VXSI_POINT_FIXED_POSITION ? 0.5F : 0;
}

void vxsi_point_decode(const vxsi_point_type *type, const uint8_t *stored, size_t count,
                       void *values)
{
    size_t elements = count * type->components;
    float *floats = values;
    switch (type->method) {
    case VXSI_POINT_BOOL:
        for (size_t i = 0; i < count; i++) {
            ((uint8_t *)values)[i] = stored[i] != 0;
        }
        break;
    case VXSI_POINT_HALF:
        for (size_t i = 0; i < elements; i++) {
            floats[i] = vxsi_half_to_float(load_code(stored, i, 2));
        }
        break;
    case VXSI_POINT_FIXED:
    case VXSI_POINT_FIXED_POSITION:
        type->stored_size == type->components
            ? decode_fixed(stored, elements, shift_of(type), floats, 1)
            : decode_fixed(stored, elements, shift_of(type), floats, 2);
        break;
    case VXSI_POINT_UNIT_VECTOR:
        for (size_t i = 0; i < count; i++) {
            decode_direction(load_code(stored, i, 2), floats + 3 * i);
        }
        break;
    default:
        memcpy(values, stored, count * type->stored_size);
    }
}

bool vxsi_point_encode(const vxsi_point_type *type, const void *values, size_t count,
                       uint8_t *stored)
{
    size_t elements = count * type->components;
    switch (type->method) {
    case VXSI_POINT_HALF:
        return encode_halves(values, elements, stored);
    case VXSI_POINT_FIXED:
    case VXSI_POINT_FIXED_POSITION:
        return type->stored_size == type->components
                   ? encode_fixed(values, elements, shift_of(type), stored, 1)
                   : encode_fixed(values, elements, shift_of(type), stored, 2);
    case VXSI_POINT_UNIT_VECTOR:
        return encode_directions(values, count, stored);
    default:
        memcpy(stored, values, count * type->stored_size);
        return true;
    }
}

vxs_role vxsi_point_role(vxs_attribute desc, const char *word)
{
    for (desc.role = VXS_ROLE_PLAIN; word && desc.role <= VXS_ROLE_COLOR; desc.role++) {
        if (strcmp(word, vxs_role_name(desc.role)) == 0 && vxsi_suits_role(&desc)) {
            return desc.role;
        }
    }
    desc.role = VXS_ROLE_PLAIN;
    return vxsi_customary_role(desc);
}

char *vxsi_point_key(const char *start, const char *name)
{
    size_t size = strlen(start) + strlen(name) + 1;
    char *key = vxsi_allocate(size, 1);
    if (key) {
        snprintf(key, size, "%s%s", start, name);
    }
    return key;
}

typedef struct task_batch {
    vxs_status (*task)(void *context, uint64_t number);
    void *context;
    uint64_t first;
} task_batch;

static vxs_status run_in_batch(void *context, uint64_t number)
{
    const task_batch *batch = context;
    return batch->task(batch->context, batch->first + number);
}

vxs_status vxsi_point_tasks(const vxsi_threads *threads, const vxs_progress *progress,
                            const double fractions[2], uint64_t count,
                            vxs_status (*task)(void *context, uint64_t number), void *context)
{
    uint64_t step = 2 * vxsi_batch_tasks(threads);
    for (task_batch batch = {task, context, 0}; batch.first < count; batch.first += step) {
        double done = (double)batch.first / (double)count;
        VXSI_TRY(
            vxsi_progress_report(progress, fractions[0] + done * (fractions[1] - fractions[0])));
        VXSI_TRY(
            vxsi_run_tasks(threads, VXSI_MIN(step, count - batch.first), run_in_batch, &batch));
    }
    return VXS_OK;
}

vxs_status vxsi_strings_add(vxsi_string_table *table, const char *string)
{
    VXSI_TRY(vxsi_reserve(&table->strings, &table->capacity, table->count + 1, sizeof(char *)));
    table->strings[table->count++] = string;
    return VXS_OK;
}

static int compare_strings(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

void vxsi_strings_sort(vxsi_string_table *table)
{
    size_t kept = 0;
    qsort(table->strings, table->count, sizeof(char *), compare_strings);
    for (size_t i = 0; i < table->count; i++) {
        if (!kept || strcmp(table->strings[kept - 1], table->strings[i]) != 0) {
            table->strings[kept++] = table->strings[i];
        }
    }
    table->count = kept;
}

uint32_t vxsi_strings_find(const vxsi_string_table *table, const char *string)
{
    const char **found =
        bsearch(&string, table->strings, table->count, sizeof(char *), compare_strings);
    return (uint32_t)(found - table->strings);
}
