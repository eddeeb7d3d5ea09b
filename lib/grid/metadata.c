/* Metadata: the named, typed values of a grid or a file. */
#include "base/memory.h"
#include "grid/desc.h"

#include <voxspan/metadata.h>

#include <string.h>

typedef struct held_entry {
    vxs_metadata_entry entry;
    char *storage; /* its value, name and type, each with a zero byte after it */
} held_entry;

struct vxs_metadata {
    held_entry *entries;
    size_t count, capacity;
};

vxs_status vxs_metadata_create(const vxs_metadata *source, vxs_metadata **metadata)
{
    VXSI_CLEAR_OUTPUT(metadata);
    VXSI_OWNED(vxs_metadata) created = NULL;
    VXSI_TRY(VXSI_NEW(created, 1));
    for (size_t i = 0; i < vxs_metadata_count(source); i++) {
        VXSI_TRY(vxs_metadata_set(created, vxs_metadata_at(source, i)));
    }
    VXSI_MOVE(*metadata, created);
    return VXS_OK;
}

void vxs_metadata_release(vxs_metadata *metadata)
{
    if (metadata) {
        for (size_t i = 0; i < metadata->count; i++) {
            free(metadata->entries[i].storage);
        }
        free(metadata->entries);
        free(metadata);
    }
}

/* Where the name is, or would go. */
static size_t position_of(const vxs_metadata *metadata, const char *name)
{
    size_t low = 0;
    size_t high = vxs_metadata_count(metadata);
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (strcmp(metadata->entries[middle].entry.name, name) < 0) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

vxs_status vxs_metadata_set(vxs_metadata *metadata, const vxs_metadata_entry *entry)
{
    VXSI_REQUIRE_POINTER(metadata);
    VXSI_REQUIRE(entry && entry->name && entry->type && (entry->value || !entry->size),
                 "a metadata entry needs a name, a type and a value");
    VXSI_REQUIRE(entry->size <= UINT32_MAX, "a metadata value may not reach 4 GiB");
    size_t size = entry->size;
    size_t name_bytes = strlen(entry->name) + 1;
    size_t type_bytes = strlen(entry->type) + 1;
    VXSI_FREED char *storage = NULL;
    VXSI_TRY(VXSI_NEW(storage, size + 1 + name_bytes + type_bytes));
    /* The entry may be one of this set's own, so it is copied before anything moves. */
    char *name = memcpy(storage + size + 1, entry->name, name_bytes);
    char *type = memcpy(name + name_bytes, entry->type, type_bytes);
    memcpy(storage, size ? entry->value : "", size);
    VXSI_TRY(vxsi_reserve(&metadata->entries, &metadata->capacity, metadata->count + 1,
                          sizeof(held_entry)));
    vxs_metadata_remove(metadata, name);
    held_entry *place = metadata->entries + position_of(metadata, name);
    memmove(place + 1, place,
            (size_t)(metadata->entries + metadata->count++ - place) * sizeof *place);
    place->entry = (vxs_metadata_entry){name, type, storage, size};
    VXSI_MOVE(place->storage, storage);
    return VXS_OK;
}

void vxs_metadata_remove(vxs_metadata *metadata, const char *name)
{
    if (vxs_metadata_find(metadata, name)) {
        size_t position = position_of(metadata, name);
        held_entry *place = metadata->entries + position;
        free(place->storage);
        memmove(place, place + 1, (--metadata->count - position) * sizeof *place);
    }
}

size_t vxs_metadata_count(const vxs_metadata *metadata)
{
    return metadata ? metadata->count : 0;
}

const vxs_metadata_entry *vxs_metadata_at(const vxs_metadata *metadata, size_t position)
{
    return position < vxs_metadata_count(metadata) ? &metadata->entries[position].entry : NULL;
}

const vxs_metadata_entry *vxs_metadata_find(const vxs_metadata *metadata, const char *name)
{
    const vxs_metadata_entry *entry =
        name ? vxs_metadata_at(metadata, position_of(metadata, name)) : NULL;
    return entry && strcmp(entry->name, name) == 0 ? entry : NULL;
}
