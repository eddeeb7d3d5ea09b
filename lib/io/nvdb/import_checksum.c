/* A buffer's two CRCs. What they cover changed after version 32.6.0. The host computes them. */
#include "io/nvdb/import.h"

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

static bool is_by_node(const vxsi_nvdb_import *job)
{
    return job->header.version <= VXSI_NVDB_VERSION(6, 0);
}

static vxs_status mismatch(vxsi_nvdb_import *job, const char *part)
{
    return VXSI_NVDB_FAIL_AT(job, offsetof(vxsi_nvdb_header, head_crc),
                             "the checksum of the grid's %s is wrong; checksum=ignore reads it "
                             "anyway",
                             part);
}

static vxs_status match_head(const vxsi_nvdb_import *job, uint64_t end, bool *matches)
{
    if (!*matches && end >= sizeof job->header && end <= job->header.size) {
        const uint8_t *bytes = NULL;
        VXSI_FREED uint8_t *copy = NULL;
        uint64_t size = end - VXSI_NVDB_CHECKED_FROM;
        VXSI_TRY(vxsi_nvdb_on_host(job, VXSI_NVDB_CHECKED_FROM, size, &bytes, &copy));
        *matches = job->header.head_crc == vxsi_nvdb_crc(bytes, size);
    }
    return VXS_OK;
}

vxs_status vxsi_nvdb_check_head(vxsi_nvdb_import *job)
{
    const vxsi_nvdb_header *header = &job->header;
    if (header->head_crc == VXSI_NVDB_NO_CRC && header->tail_crc == VXSI_NVDB_NO_CRC) {
        return VXS_OK;
    }
    /* Old libraries find the end by adding up sizes, and new ones stop at the first upper node. The
     * two differ if there is a gap. */
    uint64_t summed = sizeof *header + vxsi_nvdb_root_entry(job, job->entry_count) - job->root;
    uint64_t first_upper =
        offsetof(vxsi_nvdb_header, tree) + header->tree.offsets[VXSI_NVDB_UPPERS];
    bool matches = false;
    VXSI_TRY(match_head(job, is_by_node(job) ? summed : sizeof *header, &matches));
    VXSI_TRY(is_by_node(job) ? match_head(job, first_upper, &matches) : VXS_OK);
    return matches ? VXS_OK : mismatch(job, "header");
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

static uint32_t leaf_size(const vxsi_nvdb_import *job, const uint8_t *leaf)
{
    uint32_t width = vxsi_nvdb_width(VXSI_NVDB_FPN, leaf[offsetof(vxsi_nvdb_leaf, flags)]);
    return job->header.type == VXSI_NVDB_FPN ? vxsi_nvdb_quantized_size(width)
                                             : job->input.layout.leaf.size;
}

/* Breadth first, in the order of the root's entries. */
static void list_nodes(const vxsi_nvdb_import *job, crc_list *list)
{
    const vxsi_nvdb_tree_layout *layout = &job->input.layout;
    for (uint32_t i = 0; i < job->entry_count; i++) {
        uint64_t child =
            vxsi_nvdb_load(list->buffer + vxsi_nvdb_root_entry(job, i) + VXSI_NVDB_ENTRY_CHILD, 8);
        if (child) {
            add_range(list, job->root + child, layout->nodes[VXSI_LEVEL_UPPER].size);
        }
    }
    uint64_t uppers = list->count;
    for (uint64_t i = 0; i < uppers + job->levels[VXSI_LEVEL_LOWER].count; i++) {
        int level = i < uppers ? VXSI_LEVEL_UPPER : VXSI_LEVEL_LOWER;
        uint64_t node = list->ranges[i].offset;
        const uint8_t *children = list->buffer + node + vxsi_nvdb_child_mask(level);
        const uint8_t *slots = list->buffer + node + layout->nodes[level].body;
        for (size_t slot = 0; slot < vxsi_nvdb_slots(level); slot++) {
            if (children[slot / 8] >> slot % 8 & 1) {
                uint64_t child = node + vxsi_nvdb_load(slots + slot * layout->slot_size, 8);
                add_range(list, child,
                          i < uppers ? layout->nodes[VXSI_LEVEL_LOWER].size
                                     : leaf_size(job, list->buffer + child));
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
static bool tail_matches(const vxsi_nvdb_import *job, crc_list *list)
{
    vxsi_parallel_for(&job->memory->devices->threads, list->count, RANGES_PER_TASK, sum_ranges,
                      list);
    return crc_of_crcs(list, 4) == job->header.tail_crc ||
           (is_by_node(job) && crc_of_crcs(list, 8) == job->header.tail_crc);
}

vxs_status vxsi_nvdb_check_tail(vxsi_nvdb_import *job)
{
    if (job->header.tail_crc == VXSI_NVDB_NO_CRC) {
        return VXS_OK;
    }
    uint64_t branches = job->levels[VXSI_LEVEL_UPPER].count + job->levels[VXSI_LEVEL_LOWER].count;
    VXSI_FREED struct crc_range *ranges = NULL;
    VXSI_TRY(VXSI_NEW(ranges, is_by_node(job) ? branches + job->levels[VXSI_LEVELS].count
                                              : job->header.size / BLOCK_BYTES));
    crc_list list = {.ranges = ranges};
    VXSI_FREED uint8_t *copy = NULL;
    VXSI_TRY(vxsi_nvdb_on_host(job, 0, job->header.size, &list.buffer, &copy));
    if (is_by_node(job)) {
        list_nodes(job, &list);
    } else {
        list_blocks(job->header.size, &list);
    }
    bool matches = tail_matches(job, &list);
    if (!matches && is_by_node(job) && job->header.type == VXSI_NVDB_FPN) {
        /* Version 32.4 leaves the codes out. */
        for (uint64_t i = branches; i < list.count; i++) {
            ranges[i].size = VXSI_NVDB_CODES;
        }
        matches = tail_matches(job, &list);
    }
    return matches ? VXS_OK : mismatch(job, "nodes");
}
