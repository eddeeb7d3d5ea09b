/* Reading a descriptor: the types and names of a leaf's attributes, its groups, and metadata that
 * holds its strings and default values. */
#include "io/message.h"
#include "io/vdb/point_reader.h"

void vxsi_point_descriptor_free(vxsi_point_descriptor *descriptor)
{
    for (uint32_t i = 0; descriptor->fields && i < descriptor->field_count; i++) {
        free(descriptor->fields[i].name);
        free(descriptor->fields[i].type_name);
        free(descriptor->fields[i].codec);
    }
    for (uint32_t i = 0; descriptor->groups && i < descriptor->group_count; i++) {
        free(descriptor->groups[i].name);
    }
    free(descriptor->fields);
    free(descriptor->groups);
    free(descriptor->strings);
    vxs_metadata_release(descriptor->metadata);
    free(descriptor);
}

static vxs_status read_count(vxsi_cursor *cursor, const char *what, uint32_t *count)
{
    uint64_t stated = 0;
    VXSI_TRY(VXSI_READ(cursor, stated));
    if (stated > VXS_MAX_ATTRIBUTES) {
        return VXSI_FAIL_DAMAGED(cursor->offset - sizeof stated, "%" PRIu64 " %s; the limit is %d",
                                 stated, what, VXS_MAX_ATTRIBUTES);
    }
    *count = (uint32_t)stated;
    return VXS_OK;
}

/* Names are stored in order, each with a number. */
static vxs_status read_numbered(vxsi_cursor *cursor, const char *previous, char **name,
                                uint64_t *number)
{
    uint64_t offset = cursor->offset;
    VXSI_TRY(vxsi_vdb_read_name(cursor, name));
    if (strcmp(previous, *name) >= 0) {
        return VXSI_FAIL_DAMAGED(offset, "the name %s is empty, repeated or out of order",
                                 vxsi_quote(*name).text);
    }
    return VXSI_READ(cursor, *number);
}

static vxs_status read_field_names(vxsi_cursor *cursor, vxsi_point_descriptor *descriptor)
{
    const char *previous = "";
    for (uint32_t i = 0; i < descriptor->field_count; i++) {
        VXSI_FREED char *name = NULL;
        uint64_t slot = 0;
        VXSI_TRY(read_numbered(cursor, previous, &name, &slot));
        if (slot >= descriptor->field_count || descriptor->fields[slot].name) {
            return VXSI_FAIL_DAMAGED(cursor->offset - sizeof slot,
                                     "the attribute %s has no array of its own",
                                     vxsi_quote(name).text);
        }
        previous = name;
        VXSI_MOVE(descriptor->fields[slot].name, name);
    }
    return VXS_OK;
}

static vxs_status read_fields(vxsi_cursor *cursor, vxsi_point_descriptor *descriptor)
{
    VXSI_TRY(read_count(cursor, "attributes", &descriptor->field_count));
    VXSI_TRY(VXSI_NEW(descriptor->fields, descriptor->field_count));
    for (uint32_t i = 0; i < descriptor->field_count; i++) {
        vxsi_point_field *field = &descriptor->fields[i];
        VXSI_TRY(vxsi_vdb_read_name(cursor, &field->type_name));
        VXSI_TRY(vxsi_vdb_read_name(cursor, &field->codec));
        field->type = vxsi_point_type_named(field->type_name, field->codec);
    }
    return read_field_names(cursor, descriptor);
}

static int compare_groups(const void *left, const void *right)
{
    const vxsi_point_group *a = left, *b = right;
    return a->number != b->number ? (a->number > b->number ? 1 : -1) : strcmp(a->name, b->name);
}

static vxs_status place_groups(vxsi_point_descriptor *descriptor)
{
    qsort(descriptor->groups, descriptor->group_count, sizeof(vxsi_point_group), compare_groups);
    vxsi_point_group *next = descriptor->groups, *end = next + descriptor->group_count;
    for (uint32_t slot = 0, bits = 0; slot < descriptor->field_count; slot++) {
        const vxsi_point_type *type = descriptor->fields[slot].type;
        bits += type && type->method == VXSI_POINT_GROUPS ? VXSI_GROUPS_PER_ARRAY : 0;
        for (; next < end && next->number < bits; next++) {
            next->slot = slot;
        }
    }
    return next == end ? VXS_OK
                       : VXSI_FAIL_DAMAGED(descriptor->offset, "no array holds the group %s",
                                           vxsi_quote(next->name).text);
}

static vxs_status read_groups(vxsi_cursor *cursor, vxsi_point_descriptor *descriptor)
{
    VXSI_TRY(read_count(cursor, "groups", &descriptor->group_count));
    VXSI_TRY(VXSI_NEW(descriptor->groups, descriptor->group_count));
    for (uint32_t i = 0; i < descriptor->group_count; i++) {
        vxsi_point_group *group = &descriptor->groups[i];
        VXSI_TRY(read_numbered(cursor, i ? group[-1].name : "", &group->name, &group->number));
    }
    return place_groups(descriptor);
}

/* 0 unless the entry is one of the strings. */
static uint32_t code_of(const vxs_metadata_entry *entry)
{
    size_t start = strlen(VXSI_POINT_STRING_KEY);
    if (strncmp(entry->name, VXSI_POINT_STRING_KEY, start) != 0 ||
        strcmp(entry->type, "string") != 0) {
        return 0;
    }
    const char *digits = entry->name + start;
    size_t count = strspn(digits, "0123456789");
    bool is_number = count && count <= 10 && !digits[count] && (count == 1 || digits[0] != '0');
    uint64_t number = is_number ? strtoull(digits, NULL, 10) : UINT32_MAX;
    return number < UINT32_MAX ? (uint32_t)number + 1 : 0;
}

static int compare_codes(const void *left, const void *right)
{
    const vxsi_point_string *a = left, *b = right;
    return (a->code > b->code) - (a->code < b->code);
}

static vxs_status list_strings(vxsi_point_descriptor *descriptor)
{
    size_t count = vxs_metadata_count(descriptor->metadata);
    VXSI_TRY(VXSI_NEW(descriptor->strings, count + 1));
    descriptor->strings[descriptor->string_count++].text = "";
    for (size_t i = 0; i < count; i++) {
        const vxs_metadata_entry *entry = vxs_metadata_at(descriptor->metadata, i);
        vxsi_point_string string = {.code = code_of(entry), .text = entry->value};
        if (string.code) {
            descriptor->strings[descriptor->string_count++] = string;
        }
    }
    qsort(descriptor->strings, descriptor->string_count, sizeof(vxsi_point_string), compare_codes);
    return VXS_OK;
}

vxs_status vxsi_point_read_descriptor(vxsi_cursor *cursor, vxsi_point_descriptor *descriptor)
{
    descriptor->offset = cursor->offset;
    VXSI_TRY(read_fields(cursor, descriptor));
    VXSI_TRY(read_groups(cursor, descriptor));
    VXSI_TRY(vxs_metadata_create(NULL, &descriptor->metadata));
    VXSI_TRY(vxsi_vdb_read_metadata(cursor, descriptor->metadata));
    return list_strings(descriptor);
}
