/* A buffer's two CRCs. What they cover changed after version 32.6.0. The host computes them. */
#include "io/nvdb/import.h"

#include <zlib.h>

enum { BLOCK_BYTES = 4096, NODES_PER_TASK = 64 };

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

static vxs_status match_head(vxsi_nvdb_import *job, uint64_t end, bool *matches)
{
    if (*matches || end < sizeof job->header || end > job->header.size) {
        return VXS_OK;
    }
    VXSI_FREED uint8_t *bytes = NULL;
    VXSI_TRY(VXSI_NEW(bytes, VXSI_MIN(end, (uint64_t)VXSI_NVDB_BLOCK_BYTES)));
    uLong crc = 0;
    for (uint64_t offset = VXSI_NVDB_CHECKED_FROM; offset < end; offset += VXSI_NVDB_BLOCK_BYTES) {
        uint64_t size = VXSI_MIN(end - offset, (uint64_t)VXSI_NVDB_BLOCK_BYTES);
        VXSI_TRY(vxsi_poll());
        VXSI_TRY(vxsi_nvdb_fetch(job, offset, size, bytes));
        crc = crc32_z(crc, bytes, size);
    }
    *matches = job->header.head_crc == crc;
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

/* Version 32.4 leaves out the codes of an FpN leaf. */
enum { WHOLE, WITHOUT_CODES, FORMS };

typedef struct node_crc {
    uint64_t root_key;
    uint32_t crcs[FORMS];
} node_crc;

/* The CRC of the nodes' CRCs. Version 32.4 takes them as words of 4 or 8 bytes, as the platform has
 * it. */
typedef struct tail_crcs {
    uLong narrow[FORMS], wide[FORMS];
} tail_crcs;

typedef struct summing {
    vxsi_nvdb_import *job;
    bool has_widths;
    node_crc *found; /* in tree order */
    const vxsi_nvdb_node *run;
    const uint8_t *bytes; /* of the run's first node */
} summing;

static void sum_nodes(void *context, uint64_t begin, uint64_t end)
{
    const summing *self = context;
    for (const vxsi_nvdb_node *node = self->run + begin; node < self->run + end; node++) {
        const uint8_t *bytes = self->bytes + (node->offset - self->run->offset);
        uint32_t size = node->size;
        if (self->has_widths) {
            uint32_t width = vxsi_nvdb_width(VXSI_NVDB_FPN, bytes[offsetof(vxsi_nvdb_leaf, flags)]);
            size = VXSI_MIN(size, vxsi_nvdb_quantized_size(width));
        }
        uint32_t crc = vxsi_nvdb_crc(bytes, size);
        self->found[node->number] =
            (node_crc){vxsi_root_key(node->origin),
                       {crc, self->has_widths ? vxsi_nvdb_crc(bytes, VXSI_NVDB_CODES) : crc}};
    }
}

static vxs_status sum_run(void *context, const vxsi_nvdb_node *nodes, uint64_t count,
                          vxsi_place first)
{
    summing *self = context;
    vxsi_nvdb_memory run = {self->job->request->devices, first};
    VXSI_FREED uint8_t *copy = NULL;
    if (!vxsi_nvdb_is_on_host(&run)) {
        VXSI_TRY(VXSI_NEW(copy, vxsi_nvdb_span(nodes, count)));
        VXSI_TRY(vxsi_nvdb_get(&run, 0, vxsi_nvdb_span(nodes, count), copy));
    }
    self->run = nodes;
    self->bytes = copy ? copy : (const uint8_t *)first.data;
    vxsi_parallel_for(&run.devices->threads, count, NODES_PER_TASK, sum_nodes, self);
    return VXS_OK;
}

/* Adds the nodes below one of the root's entries. */
static void add_nodes(tail_crcs *tail, const node_crc *nodes, uint64_t count, uint64_t root_key)
{
    uint64_t i = 0;
    for (uint64_t step = (uint64_t)1 << 32; step; step /= 2) {
        i += i + step <= count && nodes[i + step - 1].root_key < root_key ? step : 0;
    }
    for (; i < count && nodes[i].root_key == root_key; i++) {
        for (int form = 0; form < FORMS; form++) {
            uint64_t wide = nodes[i].crcs[form];
            tail->narrow[form] = crc32(tail->narrow[form], (const Bytef *)&wide, sizeof(uint32_t));
            tail->wide[form] = crc32(tail->wide[form], (const Bytef *)&wide, sizeof wide);
        }
    }
}

/* Adds the nodes below each of the uppers in turn. */
static vxs_status add_level(vxsi_nvdb_import *job, const vxsi_nvdb_nodes *nodes,
                            const vxsi_nvdb_nodes *uppers, tail_crcs *tail)
{
    VXSI_CLAIM claim = {job->request->devices, 0};
    VXSI_FREED node_crc *found = NULL;
    VXSI_TRY(vxsi_claim_resize(&claim, nodes->count * sizeof *found));
    VXSI_TRY(VXSI_NEW(found, nodes->count));
    summing self = {.job = job,
                    .has_widths =
                        job->header.type == VXSI_NVDB_FPN && nodes == &job->levels[VXSI_LEVELS],
                    .found = found};
    vxsi_nvdb_sweep sweep = {nodes->list,    nodes->count,     nodes->size,
                             .copies = true, .visit = sum_run, .context = &self};
    VXSI_TRY(vxsi_nvdb_run_sweep(job, &sweep));
    for (uint64_t i = 0; i < uppers->count; i++) {
        add_nodes(tail, found, nodes->count, vxsi_root_key(uppers->list[i].origin));
    }
    return VXS_OK;
}

static int compare_links(const void *a, const void *b)
{
    uint64_t first = ((const vxsi_nvdb_node *)a)->link;
    uint64_t second = ((const vxsi_nvdb_node *)b)->link;
    return (first > second) - (first < second);
}

/* Breadth first, in the order of the root's entries. */
static vxs_status sum_tree(vxsi_nvdb_import *job, tail_crcs *tail)
{
    vxsi_nvdb_nodes uppers = job->levels[VXSI_LEVEL_UPPER];
    VXSI_FREED vxsi_nvdb_node *entries =
        vxsi_duplicate(uppers.list, uppers.count * sizeof *entries);
    VXSI_TRY(entries ? VXS_OK : VXS_ERROR_MEMORY);
    qsort(entries, uppers.count, sizeof *entries, compare_links);
    uppers.list = entries;
    for (int level = VXSI_LEVEL_UPPER; level <= VXSI_LEVELS; level++) {
        VXSI_TRY(add_level(job, &job->levels[level], &uppers, tail));
    }
    return VXS_OK;
}

/* Blocks count as the nodes of one upper. The last takes the remainder. */
static vxs_status sum_blocks(vxsi_nvdb_import *job, tail_crcs *tail)
{
    uint64_t size = job->header.size - sizeof job->header;
    vxsi_nvdb_nodes blocks = {.count = size / BLOCK_BYTES, .size = 2 * BLOCK_BYTES};
    VXSI_FREED vxsi_nvdb_node *list = NULL;
    VXSI_TRY(vxsi_nvdb_new_nodes(job, blocks.count, &list));
    for (uint64_t i = 0; i < blocks.count; i++) {
        list[i] = (vxsi_nvdb_node){
            .offset = sizeof job->header + i * BLOCK_BYTES,
            .size = (uint32_t)(i + 1 < blocks.count ? BLOCK_BYTES : size - i * BLOCK_BYTES),
            .number = i};
    }
    blocks.list = list;
    return add_level(job, &blocks, &(vxsi_nvdb_nodes){.count = 1, .list = &(vxsi_nvdb_node){0}},
                     tail);
}

vxs_status vxsi_nvdb_check_tail(vxsi_nvdb_import *job)
{
    uint32_t stated = job->header.tail_crc;
    if (stated == VXSI_NVDB_NO_CRC) {
        return VXS_OK;
    }
    tail_crcs tail = {0};
    VXSI_TRY(is_by_node(job) ? sum_tree(job, &tail) : sum_blocks(job, &tail));
    bool matches = false;
    for (int form = 0; form < FORMS; form++) {
        matches |= tail.narrow[form] == stated || (is_by_node(job) && tail.wide[form] == stated);
    }
    return matches ? VXS_OK : mismatch(job, "nodes");
}
