/* Listing the grids of a .nvdb file, which may mix segments and raw buffers. A buffer gives one
 * grid, except that an index grid gives one for each channel in its blind data. Only headers are
 * decompressed. */
#include "io/nvdb/nvdb.h"

#include <stdio.h>

typedef struct lister {
    vxs_file *file;
    size_t grid_capacity, entry_capacity;
    uint64_t budget;     /* of bytes that reading every grid may yet decode */
    uint32_t next_index; /* of a run of raw buffers that has more to come, or 0 */
    size_t last_wanted;  /* the position after which a payload need not be listed */
} lister;

static bool is_known_version(uint32_t version)
{
    return version >> 21 == VXSI_NVDB_WRITTEN_VERSION >> 21;
}

static vxs_status check_version(uint32_t version, uint64_t offset)
{
    return is_known_version(version)
               ? VXS_OK
               : VXSI_FAIL(VXS_ERROR_UNSUPPORTED,
                           "NanoVDB version %u.%u.%u, at byte %" PRIu64
                           ", is not supported; only version 32 is",
                           version >> 21, version >> 10 & 2047, version & 1023, offset);
}

static vxs_status copy_name(const char *text, size_t room, char **name)
{
    *name = vxsi_duplicate(text, strnlen(text, room));
    return *name ? VXS_OK : VXS_ERROR_MEMORY;
}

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
static vxs_status spend_budget(lister *list, const vxsi_nvdb_payload *payload)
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
static vxs_status add_grid(lister *list, const found_buffer *found, char *name,
                           vxsi_nvdb_entry entry)
{
    VXSI_FREED char *owned = name;
    vxs_file *file = list->file;
    VXSI_TRY(owned ? VXS_OK : VXS_ERROR_MEMORY);
    if (file->grid_count == VXSI_NVDB_MOST_GRIDS) {
        return VXSI_FAIL_DAMAGED(found->payload.offset, "the limit is %d grids",
                                 VXSI_NVDB_MOST_GRIDS);
    }
    VXSI_TRY(spend_budget(list, &found->payload));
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
    VXSI_TRY(copy_name(entry.contents.value_type->name, VXSI_NVDB_NAME_BYTES, &listed->type_name));
    return vxs_metadata_create(NULL, &listed->metadata);
}

static vxs_status read_range(const vxsi_nvdb_payload *payload, uint64_t offset, uint64_t size,
                             void *destination)
{
    VXSI_NVDB_DECODER decoder = {.payload = payload};
    return vxsi_nvdb_decode(&decoder, offset, size, destination);
}

/* Cuts the rest of the payload down to the buffer at its start. */
static vxs_status read_header(found_buffer *found)
{
    vxsi_nvdb_payload *payload = &found->payload;
    const vxsi_nvdb_header *header = &found->header;
    if (payload->size < sizeof *header) {
        return VXSI_NVDB_DAMAGED(payload, 0, "a grid of only %" PRIu64 " bytes", payload->size);
    }
    VXSI_TRY(read_range(payload, 0, sizeof *header, &found->header));
    if (header->magic != VXSI_NVDB_MAGIC(0) && header->magic != VXSI_NVDB_MAGIC(1)) {
        return VXSI_NVDB_DAMAGED(payload, 0, "the grid lacks its magic number");
    }
    VXSI_TRY(check_version(header->version, payload->offset));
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

static vxs_status read_blinds(found_buffer *found)
{
    uint32_t count = found->header.blind_count;
    if (found->blinds || !count) {
        return VXS_OK;
    }
    VXSI_TRY(VXSI_NEW(found->blinds, count));
    VXSI_TRY(read_range(&found->payload, found->header.blind_offset, count * sizeof *found->blinds,
                        found->blinds));
    for (uint32_t i = 0; i < count; i++) {
        found->blinds[i].offset += descriptor_offset(found, i);
    }
    return VXS_OK;
}

/* A record's name is whole, so only a raw buffer's is looked for in the blind data. */
static vxs_status read_name(found_buffer *found)
{
    if (!(found->header.flags & VXSI_NVDB_HAS_LONG_NAME)) {
        free(found->name);
        return copy_name(found->header.name, sizeof found->header.name, &found->name);
    }
    if (found->name) {
        return VXS_OK;
    }
    VXSI_TRY(read_blinds(found));
    for (uint32_t i = 0; i < found->header.blind_count; i++) {
        const vxsi_nvdb_blind *blind = &found->blinds[i];
        if (blind->data_class == VXSI_NVDB_BLIND_NAME &&
            blind->count <= VXSI_NVDB_LONGEST_NAME + 1 &&
            vxsi_nvdb_holds(&found->payload, blind->offset, blind->count)) {
            VXSI_TRY(VXSI_NEW(found->name, blind->count + 1));
            return read_range(&found->payload, blind->offset, blind->count, found->name);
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

static vxs_status add_channels(lister *list, found_buffer *found, vxsi_nvdb_entry entry,
                               bool *any_readable)
{
    VXSI_TRY(read_blinds(found));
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

static vxs_status add_buffer(lister *list, found_buffer *found)
{
    const vxsi_nvdb_header *header = &found->header;
    VXSI_TRY(read_header(found));
    VXSI_TRY(read_name(found));
    bool points = header->grid_class == VXSI_NVDB_CLASS_POINT_INDEX ||
                  header->grid_class == VXSI_NVDB_CLASS_POINT_DATA;
    bool only_blind = header->type == VXSI_NVDB_VEC3U8 || header->type == VXSI_NVDB_VEC3U16;
    const vxsi_nvdb_type *type = vxsi_nvdb_type_of(points       ? VXSI_NVDB_POINT_INDEX
                                                   : only_blind ? 0
                                                                : header->type);
    uint64_t first_leaf = offsetof(vxsi_nvdb_header, tree) + header->tree.offsets[VXSI_NVDB_LEAVES];
    vxsi_nvdb_entry entry = {
        .payload = found->payload,
        .contents = {.tree_type = type, .value_type = type, .first_leaf = first_leaf}};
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

/* Lists the grids of a payload's buffers. Takes the name, which is that of the first, or NULL. */
static vxs_status list_payload(lister *list, vxsi_nvdb_payload payload, char **name)
{
    do {
        FOUND_BUFFER found = {.payload = payload};
        found.payload.size = payload.plain_size - payload.start;
        VXSI_MOVE(found.name, *name);
        size_t position = list->file->grid_count;
        vxs_status status = add_buffer(list, &found);
        VXSI_TRY(vxsi_with_grid(status, position, found.name ? found.name : ""));
        payload.start += found.payload.size;
    } while (payload.start < payload.plain_size && list->file->grid_count <= list->last_wanted);
    return VXS_OK;
}

static vxs_status read_record(vxsi_cursor *cursor, vxsi_nvdb_record *record, char **name)
{
    uint64_t offset = cursor->offset;
    VXSI_TRY(VXSI_READ(cursor, *record));
    if (record->name_size > VXSI_NVDB_LONGEST_NAME + 1) {
        return VXSI_FAIL_DAMAGED(offset, "a name of %u bytes; the limit is %d",
                                 record->name_size - 1, VXSI_NVDB_LONGEST_NAME);
    }
    const uint8_t *text = NULL;
    VXSI_TRY(vxsi_cursor_take(cursor, record->name_size, &text));
    return name ? copy_name((const char *)text, record->name_size, name) : VXS_OK;
}

/* In Warp's records, the size of a compressed payload leaves out the length that begins it. */
static vxs_status skip_payload(vxsi_cursor *cursor, uint32_t codec, uint64_t size)
{
    uint64_t start = cursor->offset;
    uint64_t length = 0;
    VXSI_TRY(codec == VXSI_NVDB_CODEC_NONE ? VXS_OK : VXSI_READ(cursor, length));
    cursor->offset = length == size ? cursor->offset : start;
    return vxsi_cursor_skip(cursor, size);
}

static vxs_status list_record(lister *list, vxsi_cursor *records, vxsi_cursor *payloads,
                              uint32_t codec)
{
    VXSI_FREED char *name = NULL;
    vxsi_nvdb_record record;
    uint64_t place = records->offset;
    uint64_t offset = payloads->offset;
    VXSI_TRY(read_record(records, &record, &name));
    vxs_status status = skip_payload(payloads, codec, record.payload_size);
    uint64_t expansion = codec == VXSI_NVDB_CODEC_NONE ? 1 : VXSI_NVDB_MOST_EXPANSION;
    if (status == VXS_OK &&
        record.buffer_size > vxsi_size_product(record.payload_size, expansion)) {
        status = VXSI_FAIL_DAMAGED(place, "%" PRIu64 " bytes cannot hold a grid of %" PRIu64,
                                   record.payload_size, record.buffer_size);
    }
    VXSI_TRY(vxsi_with_grid(status, list->file->grid_count, name));
    vxsi_nvdb_payload payload = {payloads->source, offset, payloads->offset, record.buffer_size,
                                 .codec = codec};
    return list_payload(list, payload, &name);
}

static vxs_status list_segment(lister *list, vxsi_cursor *cursor)
{
    uint64_t offset = cursor->offset;
    vxsi_nvdb_segment segment;
    VXSI_TRY(VXSI_READ(cursor, segment));
    VXSI_TRY(check_version(segment.version, offset));
    if (segment.codec > VXSI_NVDB_CODEC_BLOSC) {
        return VXSI_FAIL_DAMAGED(offset, "%u is not a codec", segment.codec);
    }
    VXSI_CURSOR records = vxsi_cursor_at(cursor->source, cursor->offset, cursor->end, 0);
    for (uint32_t i = 0; i < segment.grid_count; i++) {
        vxsi_nvdb_record record;
        VXSI_TRY(read_record(cursor, &record, NULL));
    }
    for (uint32_t i = 0; i < segment.grid_count; i++) {
        VXSI_TRY(list_record(list, &records, cursor, segment.codec));
    }
    return VXS_OK;
}

/* In a segment, these places hold the version, the buffer's size and the payload's size. Either
 * can look like a version by chance. */
static bool is_raw(const vxsi_nvdb_header *start)
{
    return start->magic == VXSI_NVDB_MAGIC(1) ||
           (start->magic == VXSI_NVDB_MAGIC(0) && is_known_version(start->version) &&
            (!is_known_version(start->head_crc) || start->grid_index < start->grid_count));
}

static vxs_status list_next(lister *list, vxsi_cursor *cursor)
{
    uint64_t offset = cursor->offset;
    vxsi_nvdb_header start = {0};
    VXSI_TRY(vxsi_cursor_read(cursor, &start,
                              VXSI_MIN(offsetof(vxsi_nvdb_header, name), cursor->end - offset)));
    cursor->offset = offset;
    if (is_raw(&start)) {
        VXSI_TRY(vxsi_cursor_expect(cursor, sizeof start));
        VXSI_TRY(vxsi_cursor_skip(cursor, start.size));
        bool in_run = !start.grid_index || start.grid_index == list->next_index;
        list->next_index =
            in_run && start.grid_index + 1 < start.grid_count ? start.grid_index + 1 : 0;
        vxsi_nvdb_payload payload = {cursor->source, offset, cursor->offset, start.size,
                                     .codec = VXSI_NVDB_CODEC_NONE};
        return list_payload(list, payload, &(char *){NULL});
    }
    if (start.magic == VXSI_NVDB_MAGIC(0) || start.magic == VXSI_NVDB_MAGIC(2)) {
        return list_segment(list, cursor);
    }
    return offset ? VXSI_FAIL_DAMAGED(offset, "neither a segment nor a grid begins here")
                  : VXSI_FAIL(VXS_ERROR_FORMAT, "not a .nvdb file");
}

static lister lister_of(vxs_file *file, size_t last_wanted)
{
    return (lister){.file = file,
                    .budget = ((uint64_t)2 << 30) + file->source.size * VXSI_NVDB_MOST_EXPANSION,
                    .last_wanted = last_wanted};
}

vxs_status vxsi_nvdb_list_memory(vxs_file *file, const vxsi_nvdb_memory *memory, size_t position)
{
    uint64_t size = file->source.size;
    vxsi_nvdb_header start = {0};
    VXSI_TRY(vxsi_nvdb_get(memory, 0, VXSI_MIN(offsetof(vxsi_nvdb_header, name), size), &start));
    if (!is_raw(&start)) {
        return VXSI_FAIL(VXS_ERROR_FORMAT, "not a NanoVDB buffer of version 32; for the bytes of a "
                                           "file, use vxs_file_open_memory");
    }
    lister list = lister_of(file, position);
    vxsi_nvdb_payload payload = {.end = size, .plain_size = size, .memory = memory};
    return list_payload(&list, payload, &(char *){NULL});
}

vxs_status vxsi_nvdb_list(vxs_file *file)
{
    lister list = lister_of(file, SIZE_MAX);
    VXSI_CURSOR cursor = vxsi_cursor_at(&file->source, 0, file->source.size, 0);
    while (cursor.offset < cursor.end) {
        VXSI_TRY(list_next(&list, &cursor));
    }
    return list.next_index ? vxsi_cursor_expect(&cursor, sizeof(vxsi_nvdb_header)) : VXS_OK;
}
