#include "describe.h"

#include <math.h>
#include <string.h>

/* The letter that .vdb puts after "vec3" or "mat4", or NULL if it has no vectors of the type. */
static const char *vector_suffix(vxs_type type)
{
    return type == VXS_TYPE_FLOAT    ? "s"
           : type == VXS_TYPE_DOUBLE ? "d"
           : type == VXS_TYPE_INT32  ? "i"
                                     : NULL;
}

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
    const char *suffix = vector_suffix(type);
    if (elements == 1) {
        return short_format("%s", vxs_type_info_of(type)->name);
    }
    if (suffix && elements <= 4) {
        return short_format("vec%u%s", elements, suffix);
    }
    return short_format("%s[%u]", vxs_type_info_of(type)->name, elements);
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

static const void *element_address(vxs_type type, const void *value, size_t position)
{
    return (const char *)value + position * vxs_type_info_of(type)->size;
}

double element_at(vxs_type type, const void *value, size_t position)
{
    return vxs_type_to_double(type, element_address(type, value, position));
}

static void json_element(json_writer *json, const char *name, vxs_type type, const void *value,
                         size_t position)
{
    double number = element_at(type, value, position);
    if (type == VXS_TYPE_FLOAT) {
        json_float(json, name, (float)number);
    } else if (type == VXS_TYPE_INT64) {
        int64_t exact = 0; /* which a double may not be */
        memcpy(&exact, element_address(type, value, position), sizeof exact);
        json_integer(json, name, exact);
    } else if (vxs_type_info_of(type)->kind == VXS_KIND_BOOLEAN) {
        json_bool(json, name, number != 0);
    } else {
        json_number(json, name, number);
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
        json_value(json, NULL, type, element_address(type, elements, 4 * row), 4);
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
    size_t size = vxs_type_info_of(type)->size;
    size_t elements = entry->size / size;
    const char *suffix = vector_suffix(type);
    if (elements * size != entry->size) {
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
    for (vxs_type type = 0; vxs_type_info_of(type); type++) {
        if (vxs_type_info_of(type)->size && json_numeric_entry(json, name, entry, type)) {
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
