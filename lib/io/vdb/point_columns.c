/* From the descriptors of a point grid's leaves to the attributes of one cloud. Leaves may list
 * different attributes: the cloud has them all, with the default value where a leaf has none. */
#include "geometry/labels.h"
#include "io/intake.h"
#include "io/message.h"
#include "io/vdb/point_reader.h"

#include <math.h>

/* NULL if there is none. */
static vxsi_point_column *find_column(const vxsi_point_reader *reader, const char *name,
                                      bool is_group)
{
    for (size_t i = 0; i < reader->column_count; i++) {
        if (reader->columns[i].is_group == is_group && strcmp(reader->columns[i].name, name) == 0) {
            return &reader->columns[i];
        }
    }
    return NULL;
}

static vxs_status find_or_add(vxsi_point_reader *reader, vxsi_point_column wanted,
                              vxsi_point_column **column)
{
    *column = find_column(reader, wanted.name, wanted.is_group);
    if (!*column && reader->column_count == VXS_MAX_ATTRIBUTES) {
        return VXSI_FAIL(VXS_ERROR_RANGE, "more than %d attributes and groups, the limit",
                         VXS_MAX_ATTRIBUTES);
    }
    if (!*column) {
        *column = &reader->columns[reader->column_count++];
        **column = wanted;
    }
    return VXS_OK;
}

static vxs_status add_columns(vxsi_point_reader *reader, const vxsi_point_leaf *leaf)
{
    vxsi_point_descriptor *descriptor = leaf->descriptor;
    vxsi_point_group *group = descriptor->groups, *end = group + descriptor->group_count;
    for (uint32_t slot = 0; slot < descriptor->field_count; slot++) {
        vxsi_point_field *field = &descriptor->fields[slot];
        const vxsi_point_array *array = vxsi_point_array_of(&reader->layout, leaf, slot);
        vxsi_point_column column = {.name = field->name,
                                    .type = field->type,
                                    .descriptor = descriptor,
                                    .slot = slot,
                                    .stride = array->stride,
                                    .is_group =
                                        field->type && field->type->method == VXSI_POINT_GROUPS,
                                    .is_hidden = array->flags & VXSI_ARRAY_HIDDEN};
        VXSI_TRY(column.is_group ? VXS_OK : find_or_add(reader, column, &field->column));
        for (; group < end && group->slot == slot; group++) {
            column.name = group->name;
            column.stride = 1;
            VXSI_TRY(find_or_add(reader, column, &group->column));
        }
    }
    return VXS_OK;
}

static const char *flaw_of(const vxsi_point_field *field, const vxsi_point_array *array)
{
    const vxsi_point_column *column = field->column;
    if (!field->type || !column->type) {
        return "its type or codec is not one of OpenVDB's own";
    }
    if (array->storage & VXSI_ARRAY_STRIDED && !(array->flags & VXSI_ARRAY_CONSTANT_STRIDE)) {
        return "its values do not belong to single points";
    }
    if (strcmp(field->type->name, column->type->name) != 0 || array->stride != column->stride) {
        return "its type differs from leaf to leaf";
    }
    return (uint64_t)array->stride * field->type->components > VXS_MAX_ATTRIBUTE_CHANNELS
               ? "it has more than 1024 numbers for each point"
               : NULL;
}

/* An array with a flag may be compressed, so its size is checked when it is decoded. */
static vxs_status check_array(const vxsi_point_leaf *leaf, const vxsi_point_field *field,
                              const vxsi_point_array *array)
{
    uint64_t values = (uint64_t)array->length * array->stride;
    uint64_t bytes = (array->storage & VXSI_ARRAY_UNIFORM ? 1 : values) * field->type->stored_size;
    bool is_sound = array->length >= leaf->point_count && (field->column || array->stride == 1) &&
                    (bytes == array->bytes || vxsi_point_array_has_flag(array));
    return is_sound ? vxsi_point_check_growth(leaf->ends_offset, array->bytes, bytes)
                    : VXSI_FAIL_DAMAGED(leaf->ends_offset,
                                        "the attribute %s has the wrong size for %u points",
                                        vxsi_quote(field->name).text, leaf->point_count);
}

static vxs_status cover_leaf(const vxsi_point_reader *reader, const vxsi_point_leaf *leaf)
{
    const vxsi_point_descriptor *descriptor = leaf->descriptor;
    for (uint32_t slot = 0; slot < descriptor->field_count; slot++) {
        const vxsi_point_field *field = &descriptor->fields[slot];
        const vxsi_point_array *array = vxsi_point_array_of(&reader->layout, leaf, slot);
        vxsi_point_column *column = field->column;
        if (column) {
            column->flaw = column->flaw ? column->flaw : flaw_of(field, array);
            column->covered += leaf->point_count;
        }
        VXSI_TRY(column && column->flaw ? VXS_OK : check_array(leaf, field, array));
    }
    for (uint32_t i = 0; i < descriptor->group_count; i++) {
        descriptor->groups[i].column->covered += leaf->point_count;
    }
    return VXS_OK;
}

static vxs_status number_strings(vxsi_point_reader *reader)
{
    VXSI_TRY(vxsi_strings_add(&reader->strings, ""));
    for (const vxsi_point_descriptor *each = reader->layout.latest; each; each = each->previous) {
        for (uint32_t i = 1; i < each->string_count; i++) {
            VXSI_TRY(vxsi_strings_add(&reader->strings, each->strings[i].text));
        }
    }
    vxsi_strings_sort(&reader->strings);
    for (const vxsi_point_descriptor *each = reader->layout.latest; each; each = each->previous) {
        for (uint32_t i = 1; i < each->string_count; i++) {
            each->strings[i].position = vxsi_strings_find(&reader->strings, each->strings[i].text);
        }
    }
    return VXS_OK;
}

static bool holds(const vxsi_point_column *column, const char *type_name)
{
    return column && !column->flaw && column->stride == 1 &&
           strcmp(column->type->name, type_name) == 0;
}

vxs_status vxsi_point_find_columns(vxsi_point_reader *reader)
{
    VXSI_TRY(VXSI_NEW(reader->columns, VXS_MAX_ATTRIBUTES));
    const vxsi_point_descriptor *latest = NULL;
    for (size_t i = 0; i < reader->layout.leaf_count; i++) {
        const vxsi_point_leaf *leaf = &reader->layout.leaves[i];
        if (leaf->point_count) {
            VXSI_TRY(leaf->descriptor == latest ? VXS_OK : add_columns(reader, leaf));
            VXSI_TRY(cover_leaf(reader, leaf));
            latest = leaf->descriptor;
        }
    }
    reader->offsets = find_column(reader, "P", false);
    if (reader->point_count &&
        !(holds(reader->offsets, "vec3s") && reader->offsets->covered == reader->point_count)) {
        return VXSI_FAIL(VXS_ERROR_FORMAT, "its points lack positions: an attribute 'P' of vec3s");
    }
    return number_strings(reader);
}

/* The descriptor's entry for a column, or NULL. */
static vxs_status find_entry(const vxsi_point_column *column, const char *start,
                             const vxs_metadata_entry **entry)
{
    VXSI_FREED char *key = vxsi_point_key(start, column->name);
    *entry = key && !column->is_group ? vxs_metadata_find(column->descriptor->metadata, key) : NULL;
    return key ? VXS_OK : VXS_ERROR_MEMORY;
}

static vxs_status note(vxs_metadata *metadata, const char *name, const char *type,
                       const void *value, size_t size)
{
    return vxs_metadata_set(metadata, &(vxs_metadata_entry){name, type, value, size});
}

static vxs_status note_text(vxs_metadata *metadata, const char *name, const char *text)
{
    return note(metadata, name, "string", text, strlen(text));
}

static vxs_status describe_storage(const vxsi_point_column *column, vxs_metadata **metadata)
{
    const vxs_metadata_entry *preset = NULL;
    VXSI_TRY(find_entry(column, VXSI_POINT_DEFAULT_KEY, &preset));
    VXSI_TRY(vxs_metadata_create(NULL, metadata));
    VXSI_TRY(note_text(*metadata, VXSI_POINT_TYPE, column->type->name));
    VXSI_TRY(note_text(*metadata, VXSI_POINT_CODEC, column->type->codec));
    VXSI_TRY(note(*metadata, VXSI_POINT_POSITION, "int32", &column->slot, sizeof column->slot));
    VXSI_TRY(column->is_hidden ? note(*metadata, VXSI_POINT_HIDDEN, "bool", "\1", 1) : VXS_OK);
    return preset ? note(*metadata, VXSI_POINT_DEFAULT, preset->type, preset->value, preset->size)
                  : VXS_OK;
}

static vxs_status describe_values(const vxsi_point_reader *reader, const vxsi_point_column *column,
                                  vxs_attribute *desc)
{
    const vxs_metadata_entry *role = NULL;
    VXSI_TRY(find_entry(column, VXSI_POINT_ROLE_KEY, &role));
    desc->type = column->is_group ? VXS_TYPE_BOOL : column->type->element;
    desc->channels = column->stride * column->type->components;
    desc->role =
        column->is_group ? VXS_ROLE_GROUP : vxsi_point_role(*desc, role ? role->value : NULL);
    if (column->type->method == VXSI_POINT_STRINGS) {
        desc->role = VXS_ROLE_STRING;
        desc->strings = reader->strings.strings;
        desc->string_count = reader->strings.count;
    }
    return VXS_OK;
}

/* A group and an attribute may have one name. The group's then gains a prefix. */
static vxs_status rename_group(const vxsi_point_reader *reader, const char **name, char **owned,
                               vxs_metadata *metadata)
{
    VXSI_TRY(note_text(metadata, VXSI_POINT_GROUP, *name));
    while (find_column(reader, *name, false) || find_column(reader, *name, true)) {
        char *longer = vxsi_point_key("group_", *name);
        free(*owned);
        *name = *owned = longer;
        VXSI_TRY(longer ? VXS_OK : VXS_ERROR_MEMORY);
    }
    return VXS_OK;
}

static vxs_status claim_more(vxsi_point_reader *reader, uint64_t bytes)
{
    return vxsi_claim_resize(&reader->layout.claim, reader->layout.claim.bytes + bytes);
}

static uint64_t string_bytes(const vxs_attribute *desc)
{
    enum { OVERHEAD = 32 };
    uint64_t bytes = 0;
    for (size_t i = 0; i < desc->string_count; i++) {
        bytes += strlen(desc->strings[i]) + OVERHEAD;
    }
    return bytes;
}

static vxs_status add_attribute(vxsi_point_reader *reader, vxsi_point_column *column,
                                vxs_trimesh *trimesh)
{
    VXSI_OWNED(vxs_metadata) metadata = NULL;
    VXSI_FREED char *name = NULL;
    VXSI_TRY(describe_storage(column, &metadata));
    vxs_attribute desc = {.name = column->name, .metadata = metadata};
    VXSI_TRY(describe_values(reader, column, &desc));
    VXSI_TRY(claim_more(reader, string_bytes(&desc)));
    if (column->is_group && find_column(reader, column->name, false)) {
        VXSI_TRY(rename_group(reader, &desc.name, &name, metadata));
    }
    vxs_array *array = NULL;
    VXSI_TRY(vxsi_trimesh_add_attribute(trimesh, &desc, &array));
    column->array = vxsi_array_retain(array);
    return VXS_OK;
}

/* The rest of the text, or NULL if it starts otherwise. */
static const char *after(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0 ? text + strlen(start) : NULL;
}

/* Whether a descriptor's entry goes with one of the attributes. */
static bool is_taken(const vxsi_point_reader *reader, const char *key)
{
    const char *owner = after(key, VXSI_POINT_DEFAULT_KEY);
    return after(key, VXSI_POINT_STRING_KEY) || after(key, VXSI_POINT_ROLE_KEY) ||
           (owner && find_column(reader, owner, false));
}

/* The positions' column fills the labels' offsets, and its descriptor speaks for all. */
static vxs_status add_offsets(const vxsi_point_reader *reader, vxs_trimesh *trimesh)
{
    vxsi_point_column *column = reader->offsets;
    vxsi_labels *labels = trimesh->labels;
    const vxs_array *positions = trimesh->buffers[VXS_TRIMESH_POSITIONS];
    VXSI_TRY(describe_storage(column, &labels->storage[VXS_TRIMESH_POSITIONS]));
    VXSI_TRY(vxs_metadata_create(NULL, &labels->descriptor));
    for (size_t i = 0; i < vxs_metadata_count(column->descriptor->metadata); i++) {
        const vxs_metadata_entry *entry = vxs_metadata_at(column->descriptor->metadata, i);
        VXSI_TRY(is_taken(reader, entry->name) ? VXS_OK
                                               : vxs_metadata_set(labels->descriptor, entry));
    }
    VXSI_TRY(vxsi_array_create(positions->devices, positions->shares, positions->element_size,
                               &labels->offsets));
    column->array = vxsi_array_retain(labels->offsets);
    return VXS_OK;
}

static vxs_status find_values(vxsi_point_reader *reader, vxsi_point_column *column)
{
    uint64_t bytes = reader->point_count * column->array->element_size;
    if (reader->in_place) {
        vxsi_touch_pages(column->array);
        column->values = vxsi_array_data(column->array, VXSI_LEADER);
        return VXS_OK;
    }
    VXSI_TRY(claim_more(reader, bytes));
    column->values = vxsi_allocate_undefined(bytes);
    return column->values ? VXS_OK : VXS_ERROR_MEMORY;
}

static vxs_status fill_with_default(const vxsi_point_reader *reader,
                                    const vxsi_point_column *column)
{
    const vxs_metadata_entry *preset = NULL;
    size_t size = vxsi_point_value_size(column->type);
    VXSI_TRY(find_entry(column, VXSI_POINT_DEFAULT_KEY, &preset));
    memset(column->values, 0, reader->point_count * column->array->element_size);
    if (preset && preset->size == size && strcmp(preset->type, column->type->name) == 0 &&
        column->type->method != VXSI_POINT_STRINGS) {
        const uint8_t *value = preset->value, truth = *value != 0;
        vxsi_repeat(column->values, reader->point_count * column->stride,
                    column->type->method == VXSI_POINT_BOOL ? &truth : value, size);
    }
    return VXS_OK;
}

vxs_status vxsi_point_create_columns(vxsi_point_reader *reader, vxs_trimesh *trimesh)
{
    for (size_t i = 0; i < reader->column_count; i++) {
        vxsi_point_column *column = &reader->columns[i];
        if (column->flaw) {
            vxsi_warn(reader->layout.claim.devices, "%s: the attribute %s is left out: %s",
                      reader->file->path, vxsi_quote(column->name).text, column->flaw);
            continue;
        }
        VXSI_TRY(column == reader->offsets ? add_offsets(reader, trimesh)
                                           : add_attribute(reader, column, trimesh));
        VXSI_TRY(find_values(reader, column));
        VXSI_TRY(column->covered < reader->point_count ? fill_with_default(reader, column)
                                                       : VXS_OK);
    }
    reader->positions.array = vxsi_array_retain(trimesh->buffers[VXS_TRIMESH_POSITIONS]);
    return find_values(reader, &reader->positions);
}

static vxs_status promote(const vxsi_point_column *column, vxs_trimesh_buffer buffer,
                          vxs_trimesh *trimesh)
{
    vxsi_attribute *attribute = vxsi_find_attribute(trimesh, column->name);
    VXSI_TRY(vxs_metadata_create(attribute->desc.metadata, &trimesh->labels->storage[buffer]));
    trimesh->buffers[buffer] = vxsi_array_retain(column->array);
    size_t kept = 0;
    for (size_t i = 0; i < trimesh->attribute_count; i++) {
        trimesh->attributes[kept] = trimesh->attributes[i];
        kept += trimesh->attributes[i] != attribute;
    }
    trimesh->attribute_count = kept;
    vxsi_attribute_release(attribute);
    return VXS_OK;
}

static bool are_radii(const float *values, uint64_t count)
{
    int flawed = 0;
#pragma omp simd reduction(| : flawed)
    for (uint64_t i = 0; i < count; i++) {
        flawed |= !(values[i] >= 0) | (values[i] == HUGE_VALF);
    }
    return !flawed;
}

vxs_status vxsi_point_promote_columns(const vxsi_point_reader *reader, vxs_trimesh *trimesh)
{
    const vxsi_point_column *normals = find_column(reader, "N", false);
    const vxsi_point_column *radii = find_column(reader, "pscale", false);
    VXSI_TRY(holds(normals, "vec3s") ? promote(normals, VXS_TRIMESH_NORMALS, trimesh) : VXS_OK);
    if (holds(radii, "float") && are_radii((const void *)radii->values, reader->point_count)) {
        return promote(radii, VXS_TRIMESH_RADII, trimesh);
    }
    if (radii && !radii->flaw) {
        vxsi_warn(reader->layout.claim.devices,
                  "%s: 'pscale' is not taken as the radii, which are finite floats from 0 up",
                  reader->file->path);
    }
    return VXS_OK;
}
