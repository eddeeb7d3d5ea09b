/* Following a buffer's offsets from its root to its leaves. Each node is checked to lie inside
 * the buffer, and apart from all others, before a kernel reads it. Nodes that a device cannot
 * read in place are copied to it a run at a time. */
#include "device/user_memory.h"
#include "io/nvdb/import.h"
#include "io/nvdb/import_branches_kernels.h"

typedef struct level_launch {
    const vxsi_nvdb_import *job;
    int level;
    const vxsi_launch *declared;
    vxsi_nvdb_input *input;
} level_launch;

static vxs_status stage(vxs_device_mesh *devices, uint32_t device, vxsi_place from, uint64_t size,
                        vxs_array **bytes)
{
    if (vxsi_nvdb_is_in_place(&(vxsi_nvdb_memory){devices, from}, 0)) {
        return vxsi_array_borrow(devices, from.data, vxsi_shares_on(device, size), true, 1, bytes);
    }
    VXSI_TRY(vxsi_array_create(devices, vxsi_shares_on(device, size), 1, bytes));
    return vxsi_copy_bytes(devices, vxsi_place_in(*bytes, device, 0), from, size);
}

static vxs_status launch_on(const level_launch *self, uint32_t device, const vxsi_nvdb_node *run,
                            uint64_t count, vxsi_place first)
{
    const vxsi_nvdb_import *job = self->job;
    vxs_device_mesh *devices = job->request->devices;
    VXSI_OWNED(vxs_array) nodes = NULL;
    VXSI_OWNED(vxs_array) bytes = NULL;
    /* The list goes first: it is not pinned, so its copy may wait for those before it. */
    VXSI_TRY(vxsi_import(devices, vxsi_place_at(run, 0, VXS_MEMORY_HOST),
                         vxsi_shares_on(device, count), true, sizeof *run, &nodes));
    VXSI_TRY(stage(devices, device, first, vxsi_nvdb_span(run, count), &bytes));
    vxsi_nvdb_input *input = self->input;
    *input = job->input;
    input->first_number = vxsi_shares_first(&job->levels[self->level].shares, device);
    input->level = self->level;
    vxsi_launch launch = *self->declared;
    launch.items = vxsi_shares_on(
        device, self->level == VXSI_LEVELS ? count : count * vxsi_nvdb_node_words(self->level));
    vxsi_reads(&launch, &input->bytes, bytes);
    vxsi_reads(&launch, &input->nodes, nodes);
    vxsi_reads(&launch, &input->channel, job->channel);
    vxsi_reduces(&launch, &input->faults, job->faults);
    return vxsi_run(&launch);
}

/* Cuts the run wherever its nodes pass to another device. */
static vxs_status launch_run(void *context, const vxsi_nvdb_node *run, uint64_t count,
                             vxsi_place first)
{
    const level_launch *self = context;
    const vxsi_shares *shares = &self->job->levels[self->level].shares;
    for (uint64_t begin = 0, end = 0; begin < count; begin = end) {
        uint32_t device = vxsi_shares_owner(shares, run[begin].number);
        uint64_t least = vxsi_shares_first(shares, device), share = vxsi_share(shares, device);
        while (end < count && run[end].number - least < share) {
            end++;
        }
        vxsi_place place = first;
        place.data += run[begin].offset - run->offset;
        VXSI_TRY(launch_on(self, device, run + begin, end - begin, place));
    }
    return VXS_OK;
}

vxs_status vxsi_nvdb_read_level(vxsi_nvdb_import *job, int level, const vxsi_launch *declared,
                                vxsi_nvdb_input *input)
{
    const vxsi_nvdb_nodes *nodes = &job->levels[level];
    vxsi_nvdb_sweep sweep = {
        nodes->list,         nodes->count,
        nodes->size,         .progress = level == VXSI_LEVELS ? job->request->progress : NULL,
        .visit = launch_run, .context = &(level_launch){job, level, declared, input}};
    return vxsi_nvdb_run_sweep(job, &sweep);
}

static vxs_status claim_more(vxsi_nvdb_import *job, uint64_t bytes)
{
    return vxsi_claim_resize(&job->claim, job->claim.bytes + bytes);
}

vxs_status vxsi_nvdb_new_nodes(vxsi_nvdb_import *job, uint64_t count, vxsi_nvdb_node **list)
{
    VXSI_TRY(claim_more(job, count * sizeof **list));
    return VXSI_NEW(*list, count);
}

static vxs_status check_place(vxsi_nvdb_import *job, uint64_t link, uint64_t node, uint64_t size)
{
    if (node < sizeof job->header || node > job->header.size || size > job->header.size - node) {
        return VXSI_NVDB_FAIL_AT(job, link, "a node lies outside the grid");
    }
    return node % VXSI_NVDB_ALIGNMENT ? VXSI_NVDB_FAIL_AT(job, link, "a node is misaligned")
                                      : VXS_OK;
}

/* No byte may belong to two nodes, so a walk takes time and memory in proportion to the buffer. */
vxs_status vxsi_nvdb_claim(vxsi_nvdb_import *job, uint64_t link, uint64_t node, uint64_t size)
{
    VXSI_TRY(check_place(job, link, node, size));
    uint64_t end = (node + size) / VXSI_NVDB_ALIGNMENT;
    for (uint64_t unit = node / VXSI_NVDB_ALIGNMENT; unit < end;) {
        uint64_t count = VXSI_MIN(end - unit, 64 - unit % 64);
        uint64_t bits = UINT64_MAX >> (64 - count) << unit % 64;
        if (job->claimed[unit / 64] & bits) {
            return VXSI_NVDB_FAIL_AT(job, link, "a node is shared, or overlaps another");
        }
        job->claimed[unit / 64] |= bits;
        unit += count;
    }
    return VXS_OK;
}

vxs_status vxsi_nvdb_find_root(vxsi_nvdb_import *job)
{
    uint64_t tree = offsetof(vxsi_nvdb_header, tree);
    job->root = tree + job->header.tree.offsets[VXSI_NVDB_ROOT];
    VXSI_TRY(check_place(job, tree, job->root, job->input.layout.nodes[VXSI_LEVEL_ROOT].size));
    vxsi_nvdb_root root = {0};
    VXSI_TRY(vxsi_nvdb_fetch(job, job->root, sizeof root, &root));
    job->entry_count = root.entry_count;
    uint64_t words = job->header.size / VXSI_NVDB_ALIGNMENT / 64 + 1;
    VXSI_TRY(claim_more(job, words * sizeof *job->claimed));
    VXSI_TRY(VXSI_NEW(job->claimed, words));
    return vxsi_nvdb_claim(job, job->root, job->root,
                           vxsi_nvdb_root_entry(job, root.entry_count) - job->root);
}

static int compare_entries(const void *a, const void *b)
{
    uint64_t first = vxsi_root_key(((const vxsi_nvdb_node *)a)->origin);
    uint64_t second = vxsi_root_key(((const vxsi_nvdb_node *)b)->origin);
    return (first > second) - (first < second);
}

/* The bytes begin with the first entry. */
static vxs_status sort_entries(vxsi_nvdb_import *job, const uint8_t *bytes, vxsi_nvdb_node *entries)
{
    uint32_t size = job->input.layout.entry_size;
    for (size_t i = 0; i < job->entry_count; i++) {
        uint64_t offset = vxsi_nvdb_root_entry(job, i);
        uint64_t key = vxsi_nvdb_load(bytes + i * size + VXSI_NVDB_ENTRY_KEY, 8);
        vxs_coord origin = {(int32_t)(key >> 42 << 12), (int32_t)(key >> 21 << 12),
                            (int32_t)(key << 12)};
        if (vxsi_nvdb_root_key(origin) != key) {
            return VXSI_NVDB_FAIL_AT(job, offset, "a root key names no place");
        }
        entries[i] = (vxsi_nvdb_node){offset, offset + VXSI_NVDB_ENTRY_CHILD, origin, size, 0};
    }
    qsort(entries, job->entry_count, sizeof *entries, compare_entries);
    for (uint32_t i = 1; i < job->entry_count; i++) {
        if (compare_entries(&entries[i - 1], &entries[i]) == 0) {
            return VXSI_NVDB_FAIL_AT(job, VXSI_MAX(entries[i - 1].offset, entries[i].offset),
                                     "a root key is repeated");
        }
    }
    return VXS_OK;
}

/* Splits the root into tiles and upper nodes, on the host, which must sort its entries anyway. */
static vxs_status read_entries(vxsi_nvdb_import *job)
{
    vxsi_nvdb_nodes *tiles = &job->levels[VXSI_LEVEL_ROOT];
    vxsi_nvdb_nodes *uppers = &job->levels[VXSI_LEVEL_UPPER];
    uint64_t first = vxsi_nvdb_root_entry(job, 0);
    uint64_t size = (uint64_t)job->entry_count * tiles->size;
    VXSI_FREED uint8_t *bytes = NULL;
    VXSI_TRY(claim_more(job, size));
    VXSI_TRY(vxsi_nvdb_new_nodes(job, job->entry_count, &tiles->list));
    VXSI_TRY(vxsi_nvdb_new_nodes(job, job->entry_count, &uppers->list));
    VXSI_TRY(VXSI_NEW(bytes, size));
    VXSI_TRY(vxsi_nvdb_fetch(job, first, size, bytes));
    VXSI_TRY(sort_entries(job, bytes, tiles->list));
    for (uint32_t i = 0; i < job->entry_count; i++) {
        vxsi_nvdb_node entry = tiles->list[i];
        uint64_t child = vxsi_nvdb_load(bytes + (entry.link - first), 8);
        if (job->request->part &&
            !vxsi_clip_reaches(&job->reach, entry.origin, vxsi_slot_shift(VXSI_LEVEL_ROOT))) {
            continue;
        }
        vxsi_nvdb_nodes *level = child ? uppers : tiles;
        entry.offset = child ? job->root + child : entry.offset;
        entry.size = level->size;
        entry.number = level->count;
        level->list[level->count++] = entry;
    }
    return VXS_OK;
}

static vxs_status list_children(vxsi_nvdb_import *job, int level, vxs_array *child_counts)
{
    vxs_device_mesh *devices = job->request->devices;
    vxsi_nvdb_nodes *children = &job->levels[level + 1];
    VXSI_FREED vxsi_share_table *total = NULL;
    VXSI_OWNED(vxs_array) listed = NULL;
    VXSI_TRY(vxsi_prefix_sum(child_counts, &total));
    VXSI_TRY(vxsi_array_create(devices, vxsi_shares_of(total), sizeof *children->list, &listed));
    vxsi_nvdb_list_children_args args = {.child_size = children->size};
    vxsi_launch launch = VXSI_LAUNCH(nvdb_list_children, &args, devices, child_counts->shares);
    vxsi_reads(&launch, &args.kinds, job->levels[level].kinds);
    vxsi_reads(&launch, &args.child_ranks, child_counts);
    vxsi_writes(&launch, &args.children, listed);
    VXSI_TRY(vxsi_nvdb_read_level(job, level, &launch, &args.input));
    children->count = vxsi_array_count(listed);
    VXSI_TRY(vxsi_nvdb_new_nodes(job, children->count, &children->list));
    return vxsi_array_download(listed, VXSI_LEADER, children->list);
}

static int compare_offsets(const void *a, const void *b)
{
    uint64_t first = ((const vxsi_nvdb_node *)a)->offset;
    uint64_t second = ((const vxsi_nvdb_node *)b)->offset;
    return (first > second) - (first < second);
}

/* In most buffers they lie in tree order. */
static void sort_by_offset(vxsi_nvdb_nodes *nodes)
{
    for (uint64_t i = 1; i < nodes->count; i++) {
        if (nodes->list[i - 1].offset > nodes->list[i].offset) {
            qsort(nodes->list, nodes->count, sizeof *nodes->list, compare_offsets);
            return;
        }
    }
}

static vxs_status read_branches(vxsi_nvdb_import *job, int level)
{
    vxs_device_mesh *devices = job->request->devices;
    vxsi_nvdb_nodes *nodes = &job->levels[level];
    vxsi_shares words = vxsi_shares_leader(nodes->count * vxsi_nvdb_node_words(level));
    VXSI_OWNED(vxs_array) child_counts = NULL;
    nodes->shares = vxsi_shares_leader(nodes->count);
    sort_by_offset(nodes);
    VXSI_TRY(vxsi_array_create(devices, words, sizeof(vxsi_nvdb_kinds), &nodes->kinds));
    VXSI_TRY(vxsi_array_create(devices, words, sizeof(uint64_t), &child_counts));
    vxsi_nvdb_classify_slots_args args = {.reach = job->reach,
                                          .is_part = job->request->part != NULL};
    vxsi_launch launch = VXSI_LAUNCH(nvdb_classify_slots, &args, devices, words);
    vxsi_writes(&launch, &args.kinds, nodes->kinds);
    vxsi_writes(&launch, &args.child_counts, child_counts);
    VXSI_TRY(vxsi_nvdb_read_level(job, level, &launch, &args.input));
    return level == VXSI_LEVEL_ROOT ? VXS_OK : list_children(job, level, child_counts);
}

/* An FpN leaf's size is stored in the leaf, which the host does not read. So each has claimed only
 * the smallest size, and its kernel may read as far as the next node or the buffer's end. */
static void bound_leaf_sizes(vxsi_nvdb_import *job, vxsi_nvdb_nodes *leaves)
{
    leaves->size = vxsi_nvdb_quantized_size(VXSI_NVDB_MOST_WIDTH);
    for (uint64_t i = 0; i < leaves->count; i++) {
        vxsi_nvdb_node *leaf = &leaves->list[i];
        uint64_t end =
            VXSI_MIN(leaf->offset + leaves->size, job->header.size) / VXSI_NVDB_ALIGNMENT;
        uint64_t unit = (leaf->offset + leaf->size) / VXSI_NVDB_ALIGNMENT;
        while (unit < end && !(job->claimed[unit / 64] >> unit % 64 & 1)) {
            unit++;
        }
        leaf->size = (uint32_t)(unit * VXSI_NVDB_ALIGNMENT - leaf->offset);
    }
}

vxs_status vxsi_nvdb_walk(vxsi_nvdb_import *job)
{
    const vxsi_nvdb_tree_layout *layout = &job->input.layout;
    job->levels[VXSI_LEVEL_ROOT].size = layout->entry_size;
    job->levels[VXSI_LEVEL_UPPER].size = layout->nodes[VXSI_LEVEL_UPPER].size;
    job->levels[VXSI_LEVEL_LOWER].size = layout->nodes[VXSI_LEVEL_LOWER].size;
    job->levels[VXSI_LEVELS].size = layout->leaf.size;
    VXSI_TRY(read_entries(job));
    bool counts_match = true;
    for (int level = 0; level < VXSI_LEVELS; level++) {
        VXSI_TRY(read_branches(job, level));
        const vxsi_nvdb_nodes *children = &job->levels[level + 1];
        for (uint64_t i = 0; i < children->count; i++) {
            const vxsi_nvdb_node *child = &children->list[i];
            VXSI_TRY(vxsi_nvdb_claim(job, child->link, child->offset, child->size));
        }
        counts_match &= children->count == job->header.tree.node_counts[VXSI_LEVEL_LOWER - level];
    }
    sort_by_offset(&job->levels[VXSI_LEVELS]);
    if (job->header.type == VXSI_NVDB_FPN) {
        bound_leaf_sizes(job, &job->levels[VXSI_LEVELS]);
    }
    job->lacks_nodes = job->request->part && !counts_match;
    return counts_match || job->lacks_nodes
               ? VXS_OK
               : VXSI_NVDB_FAIL_AT(job, offsetof(vxsi_nvdb_header, tree.node_counts),
                                   "the tree does not have as many nodes as it says");
}
