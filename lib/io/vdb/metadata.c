/* Metadata as .vdb stores it, and the entries that OpenVDB gives a meaning. */
#include "grid/entries.h"
#include "io/message.h"
#include "io/vdb/nodes.h"

#include <strings.h>

static bool is_private_type(const char *type)
{
    return strncmp(type, "__", 2) == 0;
}

/* OpenVDB ignores the stated size of a type it knows, so a wrong one would derail it. */
static vxs_status check_entry(const vxs_metadata_entry *entry)
{
    static const struct {
        const char *type;
        size_t size;
    } fixed[] = {{"bool", 1},   {"half", 2},   {"float", 4},  {"int32", 4},  {"double", 8},
                 {"int64", 8},  {"vec2i", 8},  {"vec2s", 8},  {"vec2d", 16}, {"vec3i", 12},
                 {"vec3s", 12}, {"vec3d", 24}, {"vec4i", 16}, {"vec4s", 16}, {"vec4d", 32},
                 {"mat4s", 64}, {"mat4d", 128}};
    VXSI_REQUIRE(entry->name[0], "a metadata entry has no name");
    for (size_t i = 0; i < VXSI_COUNT_OF(fixed); i++) {
        VXSI_REQUIRE(entry->size == fixed[i].size || strcmp(entry->type, fixed[i].type) != 0,
                     "metadata %s has %zu bytes, but a %s has %zu", vxsi_quote(entry->name).text,
                     entry->size, fixed[i].type, fixed[i].size);
    }
    return VXS_OK;
}

typedef struct stored_entry {
    uint64_t offset;
    char *name, *type;
    void *value; /* NULL for a private type */
    uint32_t size;
} stored_entry;

typedef struct entry_list {
    stored_entry *entries;
    size_t count, capacity;
} entry_list;

static void free_entries(entry_list *list)
{
    for (size_t i = 0; i < list->count; i++) {
        free(list->entries[i].name);
        free(list->entries[i].type);
        free(list->entries[i].value);
    }
    free(list->entries);
}

static vxs_status read_entry(vxsi_cursor *cursor, entry_list *list)
{
    VXSI_TRY(vxsi_reserve(&list->entries, &list->capacity, list->count + 1, sizeof(stored_entry)));
    stored_entry *entry = &list->entries[list->count++];
    *entry = (stored_entry){.offset = cursor->offset};
    VXSI_TRY(vxsi_vdb_read_name(cursor, &entry->name));
    VXSI_TRY(vxsi_vdb_read_name(cursor, &entry->type));
    VXSI_TRY(VXSI_READ(cursor, entry->size));
    if (is_private_type(entry->type)) {
        return vxsi_cursor_skip(cursor, entry->size);
    }
    const uint8_t *value = NULL;
    VXSI_TRY(vxsi_cursor_take(cursor, entry->size, &value));
    vxs_metadata_entry found = {entry->name, entry->type, value, entry->size};
    VXSI_TRY(vxsi_vdb_as_damage_at(check_entry(&found), entry->offset));
    entry->value = vxsi_duplicate(value, entry->size);
    return entry->value ? VXS_OK : VXS_ERROR_MEMORY;
}

/* Of two entries with one name, the later wins. */
static int compare_entries(const void *left, const void *right)
{
    const stored_entry *a = left;
    const stored_entry *b = right;
    int order = strcmp(a->name, b->name);
    return order ? order : (a->offset > b->offset) - (a->offset < b->offset);
}

/* In any order but that of their names, each would move those that are there already. */
static vxs_status set_entries(const entry_list *list, vxs_metadata *metadata)
{
    if (list->count > 1) {
        qsort(list->entries, list->count, sizeof(stored_entry), compare_entries);
    }
    for (size_t i = 0; i < list->count; i++) {
        const stored_entry *stored = &list->entries[i];
        vxs_metadata_entry entry = {stored->name, stored->type, stored->value, stored->size};
        if (stored->value) {
            VXSI_TRY(vxsi_vdb_as_damage_at(vxs_metadata_set(metadata, &entry), stored->offset));
        }
    }
    return VXS_OK;
}

vxs_status vxsi_vdb_read_metadata(vxsi_cursor *cursor, vxs_metadata *metadata)
{
    uint32_t count = 0;
    VXSI_TRY(VXSI_READ(cursor, count));
    if (count > VXSI_VDB_MOST_ITEMS) {
        return VXSI_FAIL_DAMAGED(cursor->offset - sizeof count,
                                 "%u metadata entries; the limit is %d", count,
                                 VXSI_VDB_MOST_ITEMS);
    }
    __attribute__((cleanup(free_entries))) entry_list list = {0};
    for (uint32_t i = 0; i < count; i++) {
        VXSI_TRY(read_entry(cursor, &list));
    }
    return set_entries(&list, metadata);
}

vxs_status vxsi_vdb_put_metadata(vxsi_bytes *bytes, const vxs_metadata *metadata)
{
    size_t count = 0;
    for (size_t i = 0; i < vxs_metadata_count(metadata); i++) {
        count += !is_private_type(vxs_metadata_at(metadata, i)->type);
    }
    if (count > VXSI_VDB_MOST_ITEMS) {
        return VXSI_FAIL(VXS_ERROR_RANGE, "%zu metadata entries; the limit is %d", count,
                         VXSI_VDB_MOST_ITEMS);
    }
    VXSI_PUT(bytes, uint32_t, count);
    for (size_t i = 0; i < vxs_metadata_count(metadata); i++) {
        const vxs_metadata_entry *entry = vxs_metadata_at(metadata, i);
        if (!is_private_type(entry->type)) {
            VXSI_TRY(check_entry(entry));
            vxsi_vdb_put_name(bytes, entry->name);
            vxsi_vdb_put_name(bytes, entry->type);
            VXSI_PUT(bytes, uint32_t, entry->size);
            vxsi_bytes_put(bytes, entry->value, entry->size);
        }
    }
    return bytes->status;
}

static const void *typed_value(const vxs_metadata *metadata, const char *name, const char *type)
{
    const vxs_metadata_entry *entry = vxs_metadata_find(metadata, name);
    return entry && strcmp(entry->type, type) == 0 ? entry->value : NULL;
}

const char *vxsi_vdb_text_entry(const vxs_metadata *metadata, const char *name)
{
    return typed_value(metadata, name, "string");
}

vxs_grid_class vxsi_vdb_class_of(const vxs_metadata *metadata)
{
    const char *text = vxsi_vdb_text_entry(metadata, "class");
    for (size_t i = 0; text && i < VXSI_COUNT_OF(vxsi_class_names); i++) {
        if (strcasecmp(text, vxsi_class_names[i]) == 0) {
            return (vxs_grid_class)i;
        }
    }
    return VXS_CLASS_UNKNOWN;
}

void vxsi_vdb_remove_storage_entries(vxs_metadata *metadata)
{
    static const char *const names[] = {"file_bbox_max",     "file_bbox_min",  "file_compression",
                                        "file_delayed_load", "file_mem_bytes", "file_voxel_count"};
    for (size_t i = 0; i < VXSI_COUNT_OF(names); i++) {
        vxs_metadata_remove(metadata, names[i]);
    }
}

static vxs_status set_value(vxs_metadata *metadata, const char *name, const char *type,
                            const void *value, size_t size)
{
    return vxs_metadata_set(metadata, &(vxs_metadata_entry){name, type, value, size});
}

static vxs_status set_text(vxs_metadata *metadata, const char *name, const char *text)
{
    return set_value(metadata, name, "string", text, strlen(text));
}

/* An absent entry agrees with an empty name, an unknown class and full-width storage. */
static vxs_status correct_labels(vxs_metadata *metadata, const vxs_grid_desc *desc, bool half)
{
    const char *name = vxsi_vdb_text_entry(metadata, "name");
    if (strcmp(name ? name : "", desc->name) != 0) {
        VXSI_TRY(set_text(metadata, "name", desc->name));
    }
    if (vxsi_vdb_class_of(metadata) != desc->grid_class) {
        VXSI_TRY(set_text(metadata, "class", vxsi_class_names[desc->grid_class]));
    }
    const uint8_t *says_half = typed_value(metadata, "is_saved_as_half_float", "bool");
    if ((says_half && *says_half) != half) {
        VXSI_TRY(set_value(metadata, "is_saved_as_half_float", "bool", &half, 1));
    }
    return VXS_OK;
}

vxs_status vxsi_vdb_update_metadata(vxs_metadata *metadata, const vxs_grid_desc *desc,
                                    const vxsi_vdb_tree *tree, vxsi_vdb_summary summary)
{
    static const char *const compressions[] = {[VXS_CODEC_NONE] = "active values",
                                               [VXS_CODEC_ZIP] = "zip + active values",
                                               [VXS_CODEC_BLOSC] = "blosc + active values"};
    VXSI_TRY(correct_labels(metadata, desc, tree->half_suffix));
    vxsi_vdb_remove_storage_entries(metadata);
    vxs_box box = summary.active_box;
    VXSI_TRY(set_value(metadata, "file_bbox_min", "vec3i", &box.min, sizeof box.min));
    VXSI_TRY(set_value(metadata, "file_bbox_max", "vec3i", &box.max, sizeof box.max));
    VXSI_TRY(set_value(metadata, "file_voxel_count", "int64", &summary.active_voxels, 8));
    VXSI_TRY(set_value(metadata, "file_mem_bytes", "int64", &summary.memory_bytes, 8));
    return set_text(metadata, "file_compression", compressions[vxsi_vdb_codec_of(tree)]);
}
