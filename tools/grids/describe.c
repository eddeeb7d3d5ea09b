#include "describe.h"

#include "../common/allocate.h"

#include <math.h>
#include <string.h>

static const struct {
    const char *word;
    const char *vector_suffix;
    size_t size;
} types[] = {
    [VXS_TYPE_FLOAT] = {"float", "s", 4},  [VXS_TYPE_DOUBLE] = {"double", "d", 8},
    [VXS_TYPE_HALF] = {"half", NULL, 2},   [VXS_TYPE_INT32] = {"int32", "i", 4},
    [VXS_TYPE_INT64] = {"int64", NULL, 8}, [VXS_TYPE_BOOL] = {"bool", NULL, 1},
    [VXS_TYPE_BYTES] = {"bytes", NULL, 0}, [VXS_TYPE_MASK] = {"mask", NULL, 1},
};

vxs_grid_desc describe_grid(const vxs_grid *grid)
{
    /* With a grid and the right size, this cannot fail. */
    vxs_grid_desc desc = {.struct_size = sizeof desc};
    (void)vxs_grid_describe(grid, &desc);
    return desc;
}

double shortest_voxel_side(const vxs_transform *transform)
{
    double sides[3];
    vxs_transform_voxel_size(transform, sides);
    return fmin(sides[0], fmin(sides[1], sides[2]));
}

static short_text word_for(vxs_type type, uint32_t elements)
{
    const char *suffix = types[type].vector_suffix;
    if (elements == 1) {
        return short_format("%s", types[type].word);
    }
    if (suffix && elements <= 4) {
        return short_format("vec%u%s", elements, suffix);
    }
    return short_format("%s[%u]", types[type].word, elements);
}

short_text type_word(const vxs_grid_desc *desc)
{
    return word_for(desc->type, desc->channels);
}

const char *class_word(vxs_grid_class grid_class)
{
    switch (grid_class) {
    case VXS_CLASS_LEVEL_SET:
        return "level set";
    case VXS_CLASS_FOG:
        return "fog volume";
    case VXS_CLASS_STAGGERED:
        return "staggered";
    default:
        return "unknown";
    }
}

typedef union element {
    float as_float;
    double as_double;
    uint16_t as_half;
    int32_t as_int32;
    int64_t as_int64;
    uint8_t as_bool;
} element;

static element load(vxs_type type, const void *value, size_t position)
{
    element loaded = {.as_int64 = 0};
    memcpy(&loaded, (const char *)value + position * types[type].size, types[type].size);
    return loaded;
}

static double half_value(uint16_t bits)
{
    int exponent = bits >> 10 & 31;
    int fraction = bits & 1023;
    double magnitude = exponent ? ldexp(1024 + fraction, exponent - 25) : ldexp(fraction, -24);
    if (exponent == 31) {
        magnitude = fraction ? (double)NAN : (double)INFINITY;
    }
    return bits >> 15 ? -magnitude : magnitude;
}

double element_at(vxs_type type, const void *value, size_t position)
{
    element loaded = load(type, value, position);
    switch (type) {
    case VXS_TYPE_FLOAT:
        return (double)loaded.as_float;
    case VXS_TYPE_DOUBLE:
        return loaded.as_double;
    case VXS_TYPE_HALF:
        return half_value(loaded.as_half);
    case VXS_TYPE_INT32:
        return loaded.as_int32;
    case VXS_TYPE_INT64:
        return (double)loaded.as_int64;
    case VXS_TYPE_BOOL:
    case VXS_TYPE_MASK:
        return loaded.as_bool != 0;
    default:
        return (double)NAN;
    }
}

static void json_element(json_writer *json, const char *name, vxs_type type, const void *value,
                         size_t position)
{
    element loaded = load(type, value, position);
    if (type == VXS_TYPE_FLOAT) {
        json_float(json, name, loaded.as_float);
    } else if (type == VXS_TYPE_INT64) {
        json_integer(json, name, loaded.as_int64);
    } else if (type == VXS_TYPE_BOOL || type == VXS_TYPE_MASK) {
        json_bool(json, name, loaded.as_bool != 0);
    } else {
        json_number(json, name, element_at(type, value, position));
    }
}

void json_value(json_writer *json, const char *name, vxs_type type, const void *value,
                size_t elements)
{
    if (elements == 1) {
        json_element(json, name, type, value, 0);
        return;
    }
    json_open_array(json, name);
    for (size_t i = 0; i < elements; i++) {
        json_element(json, NULL, type, value, i);
    }
    json_close_array(json);
}

static void json_matrix(json_writer *json, const char *name, vxs_type type, const void *elements,
                        size_t rows)
{
    json_open_array(json, name);
    for (size_t row = 0; row < rows; row++) {
        json_value(json, NULL, type, (const char *)elements + 4 * row * types[type].size, 4);
    }
    json_close_array(json);
}

void json_transform(json_writer *json, const char *name, const vxs_transform *transform)
{
    bool is_frustum = transform->kind == VXS_TRANSFORM_FRUSTUM;
    json_open_object(json, name);
    json_string(json, "kind", is_frustum ? "frustum" : "affine");
    json_matrix(json, "matrix", VXS_TYPE_DOUBLE, transform->matrix, 3);
    if (is_frustum) {
        json_numbers(json, "min", transform->frustum.min, 3);
        json_numbers(json, "max", transform->frustum.max, 3);
        json_number(json, "taper", transform->frustum.taper);
        json_number(json, "depth", transform->frustum.depth);
    }
    json_close_object(json);
}

static bool json_numeric_entry(json_writer *json, const char *name, const vxs_metadata_entry *entry,
                               vxs_type type)
{
    size_t elements = entry->size / types[type].size;
    const char *suffix = types[type].vector_suffix;
    if (elements * types[type].size != entry->size) {
        return false;
    }
    if (elements <= 4 && strcmp(entry->type, word_for(type, (uint32_t)elements).text) == 0) {
        json_value(json, name, type, entry->value, elements);
        return true;
    }
    if (elements == 16 && suffix && strcmp(entry->type, short_format("mat4%s", suffix).text) == 0) {
        json_matrix(json, name, type, entry->value, 4);
        return true;
    }
    return false;
}

void json_metadata_entry(json_writer *json, const char *name, const vxs_metadata_entry *entry)
{
    if (strcmp(entry->type, "string") == 0) {
        json_sized_string(json, name, entry->value, entry->size);
        return;
    }
    for (size_t type = 0; type < COUNT_OF(types); type++) {
        if (types[type].size && json_numeric_entry(json, name, entry, (vxs_type)type)) {
            return;
        }
    }
    json_open_object(json, name);
    json_string(json, "type", entry->type);
    json_count(json, "bytes", entry->size);
    json_close_object(json);
}

void json_metadata(json_writer *json, const vxs_metadata *metadata)
{
    json_open_object(json, "metadata");
    for (size_t i = 0; i < vxs_metadata_count(metadata); i++) {
        const vxs_metadata_entry *entry = vxs_metadata_at(metadata, i);
        json_metadata_entry(json, entry->name, entry);
    }
    json_close_object(json);
}

void json_start_inline(json_writer *json)
{
    json_start(json);
    json->for_people = true;
}
