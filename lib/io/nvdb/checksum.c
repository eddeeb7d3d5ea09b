/* A buffer's two CRCs. What they cover changed after version 32.6.0. */
#include "io/nvdb/reader.h"

#include <zlib.h>

enum { BLOCK_BYTES = 4096, RANGES_PER_TASK = 64 };

/* Ranges of the buffer, each of which gets a CRC. */
typedef struct crc_list {
    const uint8_t *buffer;
    uint64_t count;
    struct crc_range {
        uint64_t offset;
        uint32_t size, crc;
    } * ranges;
} crc_list;

uint32_t vxsi_nvdb_crc(const void *bytes, uint64_t size)
{
    return (uint32_t)crc32_z(0, bytes, size);
}

static bool is_by_node(const vxsi_nvdb_reader *reader)
{
    return reader->header.version <= VXSI_NVDB_VERSION(6, 0);
}

static vxs_status mismatch(const vxsi_nvdb_reader *reader, const char *part)
{
    return VXSI_NVDB_DAMAGED(&reader->entry->payload, offsetof(vxsi_nvdb_header, head_crc),
                             "the checksum of the grid's %s is wrong; checksum=ignore reads it "
                             "anyway",
                             part);
}

static bool head_matches(const vxsi_nvdb_reader *reader, uint64_t end)
{
    return end >= sizeof reader->header && end <= reader->header.size &&
           reader->header.head_crc ==
               vxsi_nvdb_crc(reader->buffer + VXSI_NVDB_CHECKED_FROM, end - VXSI_NVDB_CHECKED_FROM);
}

vxs_status vxsi_nvdb_check_head(const vxsi_nvdb_reader *reader)
{
    const vxsi_nvdb_header *header = &reader->header;
    if (header->head_crc == VXSI_NVDB_NO_CRC && header->tail_crc == VXSI_NVDB_NO_CRC) {
        return VXS_OK;
    }
    /* Old libraries add up sizes, and new ones stop at the first upper node. Gaps set them apart.
     */
    uint64_t summed =
        sizeof *header + vxsi_nvdb_root_entry(reader, reader->entry_count) - reader->root;
    uint64_t first_upper =
        offsetof(vxsi_nvdb_header, tree) + header->tree.offsets[VXSI_NVDB_UPPERS];
    bool matches = is_by_node(reader)
                       ? head_matches(reader, summed) || head_matches(reader, first_upper)
                       : head_matches(reader, sizeof *header);
    return matches ? VXS_OK : mismatch(reader, "header");
}

static void sum_ranges(void *context, uint64_t begin, uint64_t end)
{
    const crc_list *list = context;
    for (struct crc_range *range = list->ranges + begin; range < list->ranges + end; range++) {
        range->crc = vxsi_nvdb_crc(list->buffer + range->offset, range->size);
    }
}

/* The CRC of the ranges' CRCs, each widened to that many bytes. */
static uint32_t crc_of_crcs(const crc_list *list, uInt width)
{
    uLong crc = 0;
    for (uint64_t i = 0; i < list->count; i++) {
        uint64_t wide = list->ranges[i].crc;
        crc = crc32(crc, (const Bytef *)&wide, width);
    }
    return (uint32_t)crc;
}

static void add_range(crc_list *list, uint64_t offset, uint32_t size)
{
    list->ranges[list->count++] = (struct crc_range){.offset = offset, .size = size};
}

/* Breadth first, in the order of the root's entries. */
static void list_nodes(const vxsi_nvdb_reader *reader, crc_list *list)
{
    const vxsi_nvdb_places *nodes = reader->shape.nodes;
    for (uint32_t i = 0; i < reader->entry_count; i++) {
        uint64_t child =
            vxsi_nvdb_word(reader, vxsi_nvdb_root_entry(reader, i) + VXSI_NVDB_ENTRY_CHILD);
        if (child) {
            add_range(list, reader->root + child, nodes[VXS_LEVEL_UPPER].size);
        }
    }
    uint64_t uppers = list->count;
    for (uint64_t i = 0; i < uppers + reader->branch_counts[VXS_LEVEL_LOWER]; i++) {
        int level = i < uppers ? VXS_LEVEL_UPPER : VXS_LEVEL_LOWER;
        uint64_t node = list->ranges[i].offset;
        for (uint32_t slot = 0; slot < vxsi_nvdb_slots(level); slot++) {
            if (vxsi_nvdb_bit(reader->buffer + node + vxsi_nvdb_child_mask(level), slot)) {
                uint64_t child =
                    node + vxsi_nvdb_word(reader, vxsi_nvdb_slot(reader, level, node, slot));
                add_range(list, child,
                          i < uppers ? nodes[VXS_LEVEL_LOWER].size
                                     : vxsi_nvdb_leaf_size(reader, child));
            }
        }
    }
}

/* The last block takes the remainder. */
static void list_blocks(uint64_t size, crc_list *list)
{
    for (uint64_t offset = sizeof(vxsi_nvdb_header); size - offset >= BLOCK_BYTES;) {
        uint64_t rest = size - offset;
        uint32_t block = rest / 2 < BLOCK_BYTES ? (uint32_t)rest : BLOCK_BYTES;
        add_range(list, offset, block);
        offset += block;
    }
}

/* Version 32.4 sums the nodes' CRCs as words of 4 or 8 bytes, as the platform has it. */
static bool tail_matches(const vxsi_nvdb_reader *reader, crc_list *list)
{
    vxsi_parallel_for(reader->threads, list->count, RANGES_PER_TASK, sum_ranges, list);
    return crc_of_crcs(list, 4) == reader->header.tail_crc ||
           (is_by_node(reader) && crc_of_crcs(list, 8) == reader->header.tail_crc);
}

vxs_status vxsi_nvdb_check_tail(const vxsi_nvdb_reader *reader)
{
    if (reader->header.tail_crc == VXSI_NVDB_NO_CRC) {
        return VXS_OK;
    }
    uint64_t branches =
        reader->branch_counts[VXS_LEVEL_UPPER] + reader->branch_counts[VXS_LEVEL_LOWER];
    VXSI_FREED struct crc_range *ranges = NULL;
    VXSI_TRY(VXSI_NEW(ranges, is_by_node(reader) ? branches + reader->leaf_count
                                                 : reader->header.size / BLOCK_BYTES));
    crc_list list = {.buffer = reader->buffer, .ranges = ranges};
    if (is_by_node(reader)) {
        list_nodes(reader, &list);
    } else {
        list_blocks(reader->header.size, &list);
    }
    bool matches = tail_matches(reader, &list);
    if (!matches && is_by_node(reader) && reader->header.type == VXSI_NVDB_FPN) {
        /* Version 32.4 leaves the codes out. */
        for (uint64_t i = branches; i < list.count; i++) {
            ranges[i].size = VXSI_NVDB_CODES;
        }
        matches = tail_matches(reader, &list);
    }
    return matches ? VXS_OK : mismatch(reader, "nodes");
}
