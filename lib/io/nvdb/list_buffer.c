/* Listing the grids of a buffer: itself, or the channels in its blind data. */
#include "io/nvdb/lister.h"

#include <stdio.h>
#include <stdlib.h>

/* One buffer, while it is listed. */
typedef struct found_buffer {
    vxsi_nvdb_payload payload;
    vxsi_nvdb_header header;
    vxs_transform transform;
    char *name;
    vxsi_nvdb_blind *blinds; /* with offsets from the buffer's start */
} found_buffer;

#define FOUND_BUFFER __attribute__((cleanup(free_found))) found_buffer

static void free_found(found_buffer *found)
{
    free(found->name);
    free(found->blinds);
}

/* Channels share a buffer, and buffers may share a payload, whose start each then decodes anew. */
static vxs_status charge(vxsi_nvdb_lister *list, const vxsi_nvdb_payload *payload)
{
    uint64_t cost = payload->size;
    if (payload->start && payload->codec != VXSI_NVDB_CODEC_NONE) {
        cost += payload->codec == VXSI_NVDB_CODEC_ZIP ? payload->start : VXSI_NVDB_BLOCK_BYTES;
    }
    if (cost > list->budget) {
        return VXSI_FAIL_DAMAGED(payload->offset,
                                 "so many grids share these bytes that reading them all would "
                                 "decode more than the limit for a file of this size");
    }
    list->budget -= cost;
    return VXS_OK;
}

/* Takes the name, which may be NULL if there was no memory for it. */
static vxs_status add_grid(vxsi_nvdb_lister *list, const found_buffer *found, char *name,
                           vxsi_nvdb_entry entry)
{
    VXSI_FREED char *owned = name;
    vxs_file *file = list->file;
    VXSI_TRY(owned ? VXS_OK : VXS_ERROR_MEMORY);
    if (file->grid_count == VXSI_NVDB_MOST_GRIDS) {
        return VXSI_FAIL_DAMAGED(found->payload.offset, "the limit is %d grids",
                                 VXSI_NVDB_MOST_GRIDS);
    }
    VXSI_TRY(charge(list, &found->payload));
    size_t count = file->grid_count + 1;
    VXSI_TRY(vxsi_reserve(&file->grids, &list->grid_capacity, count, sizeof *file->grids));
    VXSI_TRY(vxsi_reserve(&file->details, &list->entry_capacity, count, sizeof entry));
    ((vxsi_nvdb_entry *)file->details)[file->grid_count] = entry;
    vxsi_listed_grid *listed = &file->grids[file->grid_count++];
    uint32_t grid_class = found->header.grid_class;
    *listed = (vxsi_listed_grid){
        .readable = entry.contents.value_type->stored_size != 0,
        .grid_class = grid_class <= VXS_CLASS_STAGGERED ? grid_class : VXS_CLASS_UNKNOWN,
        .transform = found->transform};
    VXSI_MOVE(listed->name, owned);
    VXSI_TRY(vxsi_nvdb_copy_name(entry.contents.value_type->name, VXSI_NVDB_NAME_BYTES,
                                 &listed->type_name));
    return vxs_metadata_create(NULL, &listed->metadata);
}

/* Cuts the rest of the payload down to the buffer at its start. */
static vxs_status read_header(const vxsi_nvdb_lister *list, found_buffer *found)
{
    vxsi_nvdb_payload *payload = &found->payload;
    const vxsi_nvdb_header *header = &found->header;
    if (payload->size < sizeof *header) {
        return VXSI_NVDB_DAMAGED(payload, 0, "a grid of only %" PRIu64 " bytes", payload->size);
    }
    VXSI_TRY(vxsi_nvdb_unpack(payload, &list->threads, 0, sizeof *header, &found->header));
    if (header->magic != VXSI_NVDB_MAGIC(0) && header->magic != VXSI_NVDB_MAGIC(1)) {
        return VXSI_NVDB_DAMAGED(payload, 0, "the grid lacks its magic number");
    }
    VXSI_TRY(vxsi_nvdb_check_version(header->version, payload->offset));
    if (header->size < sizeof *header || header->size > payload->size) {
        return VXSI_NVDB_DAMAGED(payload, offsetof(vxsi_nvdb_header, size),
                                 "the grid's size does not fit its %s",
                                 payload->memory ? "buffer" : "record");
    }
    payload->size = header->size;
    if (header->blind_count > VXSI_NVDB_MOST_BLINDS ||
        (header->blind_count && !vxsi_nvdb_holds(payload, header->blind_offset,
                                                 header->blind_count * sizeof *found->blinds))) {
        return VXSI_NVDB_DAMAGED(payload, offsetof(vxsi_nvdb_header, blind_offset),
                                 "%u arrays of blind data are outside the grid, or over the limit "
                                 "of %d",
                                 header->blind_count, VXSI_NVDB_MOST_BLINDS);
    }
    for (int row = 0; row < 3; row++) {
        memcpy(found->transform.matrix[row], header->map.matrix[row], sizeof *header->map.matrix);
        found->transform.matrix[row][3] = header->map.translation[row];
    }
    return vxs_transform_check(&found->transform) == VXS_OK
               ? VXS_OK
               : VXSI_NVDB_DAMAGED(payload, offsetof(vxsi_nvdb_header, map), "%s",
                                   vxs_last_error());
}

static uint64_t descriptor_offset(const found_buffer *found, uint32_t position)
{
    return found->header.blind_offset + position * sizeof *found->blinds;
}

static vxs_status read_blinds(const vxsi_nvdb_lister *list, found_buffer *found)
{
    uint32_t count = found->header.blind_count;
    if (found->blinds || !count) {
        return VXS_OK;
    }
    VXSI_TRY(VXSI_NEW(found->blinds, count));
    VXSI_TRY(vxsi_nvdb_unpack(&found->payload, &list->threads, found->header.blind_offset,
                              count * sizeof *found->blinds, found->blinds));
    for (uint32_t i = 0; i < count; i++) {
        found->blinds[i].offset += descriptor_offset(found, i);
    }
    return VXS_OK;
}

/* A record's name is whole, so only a raw buffer's is looked for in the blind data. */
static vxs_status read_name(const vxsi_nvdb_lister *list, found_buffer *found)
{
    if (!(found->header.flags & VXSI_NVDB_HAS_LONG_NAME)) {
        free(found->name);
        return vxsi_nvdb_copy_name(found->header.name, sizeof found->header.name, &found->name);
    }
    if (found->name) {
        return VXS_OK;
    }
    VXSI_TRY(read_blinds(list, found));
    for (uint32_t i = 0; i < found->header.blind_count; i++) {
        const vxsi_nvdb_blind *blind = &found->blinds[i];
        if (blind->data_class == VXSI_NVDB_BLIND_NAME &&
            blind->count <= VXSI_NVDB_LONGEST_NAME + 1 &&
            vxsi_nvdb_holds(&found->payload, blind->offset, blind->count)) {
            VXSI_TRY(VXSI_NEW(found->name, blind->count + 1));
            return vxsi_nvdb_unpack(&found->payload, &list->threads, blind->offset, blind->count,
                                    found->name);
        }
    }
    return VXSI_NVDB_DAMAGED(&found->payload, offsetof(vxsi_nvdb_header, flags),
                             "the grid's long name is missing, or over the limit of %d bytes",
                             VXSI_NVDB_LONGEST_NAME);
}

/* "grid.channel", or whichever of the two is not empty. */
static char *channel_name(const char *grid, const vxsi_nvdb_blind *blind)
{
    size_t room = strlen(grid) + sizeof blind->name + 2;
    char *name = vxsi_allocate(room, 1);
    if (name) {
        snprintf(name, room, "%s%s%.*s", grid, *grid && *blind->name ? "." : "",
                 (int)sizeof blind->name, blind->name);
    }
    return name;
}

/* Codes with no scale, masks and indices are not values. */
static const vxsi_nvdb_type *channel_type(const found_buffer *found, const vxsi_nvdb_blind *blind)
{
    const vxsi_nvdb_type *type = vxsi_nvdb_type_of(blind->type);
    bool fits = found->header.version < VXSI_NVDB_VERSION(6, 0) ||
                blind->value_size == type->stored_size * type->channels;
    bool is_value = !vxsi_nvdb_is_quantized(type->code) && !vxsi_nvdb_is_index(type->code) &&
                    type->code != VXSI_NVDB_MASK;
    return fits && is_value ? type : vxsi_nvdb_type_of(0);
}

static vxs_status add_channels(vxsi_nvdb_lister *list, found_buffer *found, vxsi_nvdb_entry entry,
                               bool *any_readable)
{
    VXSI_TRY(read_blinds(list, found));
    uint64_t unclaimed = found->payload.size;
    for (uint32_t i = 0; i < found->header.blind_count; i++) {
        const vxsi_nvdb_blind *blind = &found->blinds[i];
        if (blind->data_class == VXSI_NVDB_BLIND_NAME) {
            continue;
        }
        const vxsi_nvdb_type *type = entry.contents.value_type = channel_type(found, blind);
        uint64_t size =
            vxsi_size_product(blind->count, (uint64_t)type->stored_size * type->channels);
        if (size > unclaimed || (size && !vxsi_nvdb_holds(&found->payload, blind->offset, size))) {
            return VXSI_NVDB_DAMAGED(&found->payload, descriptor_offset(found, i),
                                     "a channel does not fit in the grid");
        }
        unclaimed -= size;
        entry.contents.channel_offset = blind->offset;
        entry.contents.channel_count = blind->count;
        *any_readable |= type->stored_size != 0;
        VXSI_TRY(add_grid(list, found, channel_name(found->name, blind), entry));
    }
    return VXS_OK;
}

static vxs_status add_buffer(vxsi_nvdb_lister *list, found_buffer *found)
{
    const vxsi_nvdb_header *header = &found->header;
    VXSI_TRY(read_header(list, found));
    VXSI_TRY(read_name(list, found));
    bool points = header->grid_class == VXSI_NVDB_CLASS_POINT_INDEX ||
                  header->grid_class == VXSI_NVDB_CLASS_POINT_DATA;
    bool only_blind = header->type == VXSI_NVDB_VEC3U8 || header->type == VXSI_NVDB_VEC3U16;
    const vxsi_nvdb_type *type = vxsi_nvdb_type_of(points       ? VXSI_NVDB_POINT_INDEX
                                                   : only_blind ? 0
                                                                : header->type);
    vxsi_nvdb_entry entry = {.payload = found->payload,
                             .contents = {.tree_type = type, .value_type = type}};
    bool has_channel = false;
    if (vxsi_nvdb_is_index(type->code)) {
        VXSI_TRY(add_channels(list, found, entry, &has_channel));
    } else if (header->blind_count) {
        entry.unread_blinds = header->blind_count - (header->flags & VXSI_NVDB_HAS_LONG_NAME);
    }
    return has_channel
               ? VXS_OK
               : add_grid(list, found, vxsi_duplicate(found->name, strlen(found->name)), entry);
}

vxs_status vxsi_nvdb_list_payload(vxsi_nvdb_lister *list, vxsi_nvdb_payload payload, char **name)
{
    do {
        FOUND_BUFFER found = {.payload = payload};
        found.payload.size = payload.plain_size - payload.start;
        VXSI_MOVE(found.name, *name);
        size_t position = list->file->grid_count;
        vxs_status status = add_buffer(list, &found);
        VXSI_TRY(vxsi_blame_grid(status, position, found.name ? found.name : ""));
        payload.start += found.payload.size;
    } while (payload.start < payload.plain_size && list->file->grid_count <= list->last_wanted);
    return VXS_OK;
}
