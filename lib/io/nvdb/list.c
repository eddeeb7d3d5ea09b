/* Finding the payloads of a file's segments, and its raw buffers. */
#include "io/nvdb/lister.h"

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
    return name ? vxsi_nvdb_copy_name((const char *)text, record->name_size, name) : VXS_OK;
}

static vxs_status list_record(vxsi_nvdb_lister *list, vxsi_cursor *records, vxsi_cursor *payloads,
                              uint32_t codec)
{
    VXSI_FREED char *name = NULL;
    vxsi_nvdb_record record;
    uint64_t place = records->offset;
    uint64_t offset = payloads->offset;
    VXSI_TRY(read_record(records, &record, &name));
    vxs_status status = vxsi_cursor_skip(payloads, record.payload_size);
    uint64_t expansion = codec == VXSI_NVDB_CODEC_NONE ? 1 : VXSI_NVDB_MOST_EXPANSION;
    if (status == VXS_OK &&
        record.buffer_size > vxsi_size_product(record.payload_size, expansion)) {
        status = VXSI_FAIL_DAMAGED(place, "%" PRIu64 " bytes cannot hold a grid of %" PRIu64,
                                   record.payload_size, record.buffer_size);
    }
    VXSI_TRY(vxsi_blame_grid(status, list->file->grid_count, name));
    vxsi_nvdb_payload payload = {payloads->source, offset, payloads->offset, record.buffer_size,
                                 .codec = codec};
    return vxsi_nvdb_list_payload(list, payload, &name);
}

static vxs_status list_segment(vxsi_nvdb_lister *list, vxsi_cursor *cursor)
{
    uint64_t offset = cursor->offset;
    vxsi_nvdb_segment segment;
    VXSI_TRY(VXSI_READ(cursor, segment));
    VXSI_TRY(vxsi_nvdb_check_version(segment.version, offset));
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
           (start->magic == VXSI_NVDB_MAGIC(0) && vxsi_nvdb_is_known_version(start->version) &&
            (!vxsi_nvdb_is_known_version(start->head_crc) ||
             start->grid_index < start->grid_count));
}

static vxs_status list_next(vxsi_nvdb_lister *list, vxsi_cursor *cursor)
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
        return vxsi_nvdb_list_payload(list, payload, &(char *){NULL});
    }
    if (start.magic == VXSI_NVDB_MAGIC(0) || start.magic == VXSI_NVDB_MAGIC(2)) {
        return list_segment(list, cursor);
    }
    return offset ? VXSI_FAIL_DAMAGED(offset, "neither a segment nor a grid begins here")
                  : VXSI_FAIL(VXS_ERROR_FORMAT, "not a .nvdb file");
}

static vxsi_nvdb_lister lister_of(vxs_file *file, size_t last_wanted)
{
    return (vxsi_nvdb_lister){.file = file,
                              .threads = vxsi_threads_of(1, NULL, NULL),
                              .budget = ((uint64_t)2 << 30) +
                                        file->source.size * VXSI_NVDB_MOST_EXPANSION,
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
    vxsi_nvdb_lister list = lister_of(file, position);
    vxsi_nvdb_payload payload = {.end = size, .plain_size = size, .memory = memory};
    return vxsi_nvdb_list_payload(&list, payload, &(char *){NULL});
}

vxs_status vxsi_nvdb_list(vxs_file *file)
{
    vxsi_nvdb_lister list = lister_of(file, SIZE_MAX);
    VXSI_CURSOR cursor = vxsi_cursor_at(&file->source, 0, file->source.size, 0);
    while (cursor.offset < cursor.end) {
        VXSI_TRY(list_next(&list, &cursor));
    }
    return list.next_index ? vxsi_cursor_expect(&cursor, sizeof(vxsi_nvdb_header)) : VXS_OK;
}
