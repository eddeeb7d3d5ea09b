/* Describing attributes, and adding them to trimeshes. Values are never changed in place, so a
 * trimesh with one attribute more or less shares all the rest. */
#include "geometry/attributes.h"

#include "base/options.h"
#include "device/collective.h"
#include "device/user_memory.h"
#include "geometry/attributes_kernels.h"
#include "geometry/labels.h"

#include <inttypes.h>

void vxsi_attribute_release(vxsi_attribute *attribute)
{
    if (attribute && vxsi_drop(&attribute->references)) {
        for (size_t i = 0; i < attribute->desc.string_count; i++) {
            free((void *)attribute->desc.strings[i]);
        }
        free((void *)attribute->desc.strings);
        free((void *)attribute->desc.name);
        vxs_metadata_release((vxs_metadata *)attribute->desc.metadata);
        vxs_array_release(attribute->values);
        free(attribute);
    }
}

bool vxsi_suits_role(const vxs_attribute *desc)
{
    bool is_real = desc->type == VXS_TYPE_FLOAT || desc->type == VXS_TYPE_DOUBLE;
    switch (desc->role) {
    case VXS_ROLE_PLAIN:
        return true;
    case VXS_ROLE_VECTOR:
    case VXS_ROLE_NORMAL:
    case VXS_ROLE_POSITION:
        return is_real && desc->channels == 3;
    case VXS_ROLE_COLOR:
        return (is_real || desc->type == VXS_TYPE_UINT8) &&
               (desc->channels == 3 || desc->channels == 4);
    case VXS_ROLE_GROUP:
        return desc->type == VXS_TYPE_BOOL && desc->channels == 1;
    case VXS_ROLE_STRING:
        return desc->type == VXS_TYPE_UINT32;
    default:
        return false;
    }
}

static vxs_status check(const vxs_attribute *desc)
{
    VXSI_REQUIRE(desc->name && *desc->name, "an attribute needs a name");
    VXSI_REQUIRE(vxs_type_info_of(desc->type) && desc->type != VXS_TYPE_BYTES &&
                     desc->type != VXS_TYPE_MASK,
                 "the attribute '%s' needs a type of numbers, or bool", desc->name);
    VXSI_REQUIRE(desc->channels <= VXS_MAX_ATTRIBUTE_CHANNELS,
                 "the attribute '%s' has more than %d channels, the limit", desc->name,
                 VXS_MAX_ATTRIBUTE_CHANNELS);
    VXSI_REQUIRE(vxsi_suits_role(desc),
                 "the type or channels of the attribute '%s' do not suit its role", desc->name);
    VXSI_REQUIRE(!desc->string_count || (desc->strings && desc->role == VXS_ROLE_STRING),
                 "the attribute '%s' counts strings that it does not have", desc->name);
    return VXS_OK;
}

static vxs_status copy_strings(const vxs_attribute *from, vxs_attribute *to)
{
    const char **strings = NULL;
    VXSI_TRY(from->string_count ? VXSI_NEW(strings, from->string_count) : VXS_OK);
    for (to->strings = strings; to->string_count < from->string_count; to->string_count++) {
        const char *string = from->strings[to->string_count];
        VXSI_REQUIRE(string, "string %zu of the attribute '%s' is NULL", to->string_count,
                     from->name);
        strings[to->string_count] = vxsi_duplicate(string, strlen(string));
        VXSI_TRY(strings[to->string_count] ? VXS_OK : VXS_ERROR_MEMORY);
    }
    return VXS_OK;
}

static vxs_status copy_desc(vxs_attribute from, vxs_attribute *to)
{
    from.channels = VXSI_MAX(from.channels, 1U);
    VXSI_TRY(check(&from));
    *to = (vxs_attribute){.struct_size = sizeof *to,
                          .name = vxsi_duplicate(from.name, strlen(from.name)),
                          .type = from.type,
                          .channels = from.channels,
                          .role = from.role};
    VXSI_TRY(to->name ? VXS_OK : VXS_ERROR_MEMORY);
    vxs_metadata *metadata = NULL;
    VXSI_TRY(from.metadata ? vxs_metadata_create(from.metadata, &metadata) : VXS_OK);
    to->metadata = metadata;
    return copy_strings(&from, to);
}

vxs_status vxsi_attribute_create(const vxs_attribute *desc, vxsi_attribute **attribute)
{
    VXSI_OWNED(vxsi_attribute) created = NULL;
    VXSI_TRY(VXSI_NEW(created, 1));
    created->references = 1;
    VXSI_TRY(copy_desc(*desc, &created->desc));
    VXSI_MOVE(*attribute, created);
    return VXS_OK;
}

/* The count of attributes if there is none. */
static size_t position_of(const vxs_trimesh *trimesh, const char *name)
{
    size_t position = 0;
    while (position < trimesh->attribute_count &&
           strcmp(trimesh->attributes[position]->desc.name, name) != 0) {
        position++;
    }
    return position;
}

vxsi_attribute *vxsi_find_attribute(const vxs_trimesh *trimesh, const char *name)
{
    size_t position = position_of(trimesh, name);
    return position < trimesh->attribute_count ? trimesh->attributes[position] : NULL;
}

vxs_status vxsi_trimesh_share_attribute(vxs_trimesh *trimesh, vxsi_attribute *attribute)
{
    size_t position = position_of(trimesh, attribute->desc.name),
           capacity = trimesh->attribute_count;
    if (position == VXS_MAX_ATTRIBUTES) {
        return VXSI_FAIL(VXS_ERROR_RANGE, "more than %d attributes, the limit", VXS_MAX_ATTRIBUTES);
    }
    VXSI_TRY(vxsi_reserve(&trimesh->attributes, &capacity, position + 1, sizeof(vxsi_attribute *)));
    vxsi_retain(&attribute->references);
    if (position < trimesh->attribute_count) {
        vxsi_attribute_release(trimesh->attributes[position]);
    } else {
        trimesh->attribute_count++;
    }
    trimesh->attributes[position] = attribute;
    return VXS_OK;
}

vxs_status vxsi_trimesh_add_attribute(vxs_trimesh *trimesh, const vxs_attribute *desc,
                                      vxs_array **values)
{
    const vxs_array *positions = trimesh->buffers[VXS_TRIMESH_POSITIONS];
    VXSI_OWNED(vxsi_attribute) created = NULL;
    VXSI_TRY(vxsi_attribute_create(desc, &created));
    VXSI_TRY(vxsi_array_create(positions->devices, positions->shares,
                               vxsi_attribute_bytes(&created->desc), &created->values));
    *values = created->values;
    return vxsi_trimesh_share_attribute(trimesh, created);
}

vxs_status vxsi_trimesh_share(const vxs_trimesh *trimesh, vxs_trimesh **copy)
{
    VXSI_OWNED(vxs_trimesh) created = NULL;
    VXSI_TRY(VXSI_NEW(created, 1));
    created->references = 1;
    memcpy(created->origin, trimesh->origin, sizeof created->origin);
    for (int buffer = 0; buffer < VXSI_TRIMESH_BUFFERS; buffer++) {
        created->buffers[buffer] =
            trimesh->buffers[buffer] ? vxsi_array_retain(trimesh->buffers[buffer]) : NULL;
    }
    for (size_t i = 0; i < trimesh->attribute_count; i++) {
        VXSI_TRY(vxsi_trimesh_share_attribute(created, trimesh->attributes[i]));
    }
    VXSI_TRY(vxsi_trimesh_copy_labels(trimesh, created));
    VXSI_MOVE(*copy, created);
    return VXS_OK;
}

vxs_status vxsi_trimesh_create_bare(const vxs_trimesh *trimesh, vxs_trimesh **bare)
{
    VXSI_TRY(vxsi_trimesh_share(trimesh, bare));
    for (int buffer = 0; buffer < VXSI_TRIMESH_BUFFERS; buffer++) {
        vxsi_array_replace(&(*bare)->buffers[buffer], &(vxs_array *){NULL});
    }
    if ((*bare)->labels) {
        vxsi_array_replace(&(*bare)->labels->offsets, &(vxs_array *){NULL});
    }
    while ((*bare)->attribute_count) {
        vxsi_attribute_release((*bare)->attributes[--(*bare)->attribute_count]);
    }
    return VXS_OK;
}

size_t vxs_trimesh_attribute_count(const vxs_trimesh *trimesh)
{
    return trimesh ? trimesh->attribute_count : 0;
}

vxs_status vxs_trimesh_find_attribute(const vxs_trimesh *trimesh, const char *name,
                                      size_t *position)
{
    VXSI_REQUIRE_POINTER(trimesh);
    VXSI_REQUIRE_POINTER(name);
    VXSI_REQUIRE_POINTER(position);
    *position = position_of(trimesh, name);
    if (*position < trimesh->attribute_count) {
        return VXS_OK;
    }
    vxsi_set_error("there is no attribute '%s'; the vertices have%s", name,
                   trimesh->attribute_count ? ":" : " none");
    for (size_t i = 0; i < trimesh->attribute_count; i++) {
        vxsi_set_error("%s %s", vxs_last_error(), trimesh->attributes[i]->desc.name);
    }
    return VXS_ERROR_ARGUMENT;
}

static vxs_status check_position(const vxs_trimesh *trimesh, size_t position)
{
    VXSI_REQUIRE_POINTER(trimesh);
    VXSI_REQUIRE(position < trimesh->attribute_count,
                 "there is no attribute %zu: the trimesh has %zu", position,
                 trimesh->attribute_count);
    return VXS_OK;
}

vxs_status vxs_trimesh_describe_attribute(const vxs_trimesh *trimesh, size_t position,
                                          vxs_attribute *attribute)
{
    VXSI_TRY(check_position(trimesh, position));
    return VXSI_STRUCT_OUT(attribute, trimesh->attributes[position]->desc);
}

vxs_status vxs_trimesh_read_attribute(const vxs_trimesh *trimesh, size_t position, uint64_t first,
                                      uint64_t count, void *values, vxs_memory memory)
{
    VXSI_TRY(check_position(trimesh, position));
    return vxs_array_read(trimesh->attributes[position]->values, first, count, values, memory);
}

vxs_status vxs_trimesh_attribute_segment(const vxs_trimesh *trimesh, size_t position,
                                         uint32_t device, vxs_segment *segment)
{
    VXSI_TRY(check_position(trimesh, position));
    return vxs_array_segment(trimesh->attributes[position]->values, device, segment);
}

static vxs_status check_strings(const vxs_attribute *desc, const vxs_array *values)
{
    uint64_t bound = 0;
    VXSI_OWNED(vxsi_reduction) reduction = NULL;
    VXSI_TRY(vxsi_reduction_begin(values->devices, 0, 1, &reduction));
    vxsi_bound_indices_args args = {0};
    vxsi_launch launch =
        VXSI_LAUNCH(bound_indices, &args, values->devices,
                    vxsi_shares_times(&values->shares, values->element_size / sizeof(uint32_t)));
    vxsi_reduces(&launch, &args.totals, reduction);
    vxsi_reads(&launch, &args.indices, values);
    VXSI_TRY(vxsi_run(&launch));
    VXSI_TRY(vxsi_reduction_end(reduction, &bound));
    VXSI_REQUIRE(bound <= desc->string_count,
                 "a value of the attribute '%s' picks string %" PRIu64 ", but it has %zu",
                 desc->name, bound - 1, desc->string_count);
    return VXS_OK;
}

vxs_status vxs_trimesh_set_attribute(const vxs_trimesh *trimesh, const vxs_attribute *attribute,
                                     const void *values, vxs_memory memory, vxs_trimesh **result)
{
    VXSI_CLEAR_OUTPUT(result);
    VXSI_ENTER_TRIMESH(trimesh);
    vxs_attribute ours;
    VXSI_REQUIRE_POINTER(attribute);
    VXSI_TRY(VXSI_STRUCT_IN(ours, attribute));
    VXSI_TRY(vxsi_check_memory(memory));
    VXSI_REQUIRE(values || !vxsi_vertex_count(trimesh), "the values are NULL");
    VXSI_OWNED(vxs_trimesh) copy = NULL;
    vxs_array *array = NULL;
    VXSI_TRY(vxsi_trimesh_share(trimesh, &copy));
    VXSI_TRY(vxsi_trimesh_add_attribute(copy, &ours, &array));
    VXSI_TRY(vxsi_finish(array->devices, vxsi_array_put(array, 0, vxsi_array_count(array),
                                                        vxsi_place_at(values, 0, memory))));
    VXSI_TRY(ours.role == VXS_ROLE_STRING ? check_strings(&ours, array) : VXS_OK);
    VXSI_MOVE(*result, copy);
    return VXS_OK;
}

vxs_status vxs_trimesh_remove_attribute(const vxs_trimesh *trimesh, size_t position,
                                        vxs_trimesh **result)
{
    VXSI_CLEAR_OUTPUT(result);
    VXSI_ENTER_TRIMESH(trimesh);
    VXSI_TRY(check_position(trimesh, position));
    VXSI_TRY(vxsi_trimesh_share(trimesh, result));
    vxsi_attribute **attributes = (*result)->attributes;
    vxsi_attribute_release(attributes[position]);
    memmove(attributes + position, attributes + position + 1,
            (--(*result)->attribute_count - position) * sizeof(vxsi_attribute *));
    return VXS_OK;
}
