/* Following a buffer's offsets from its root to its leaves. Each node is checked to lie inside
 * the buffer, and apart from all others, before a kernel reads it. Nodes that a device cannot
 * read in place are copied to it a run at a time. */
#include "device/user_memory.h"
#include "io/nvdb/import.h"
#include "io/nvdb/import_branches_kernels.h"

vxs_status vxsi_nvdb_on_host(const vxsi_nvdb_import *job, uint64_t offset, uint64_t size,
                             const uint8_t **bytes, uint8_t **copy)
{
    if (vxsi_nvdb_is_on_host(job->memory)) {
        *bytes = (const uint8_t *)vxsi_nvdb_place(job->memory, offset).data;
        return VXS_OK;
    }
    VXSI_TRY(VXSI_NEW(*copy, size));
    *bytes = *copy;
    return vxsi_nvdb_get(job->memory, offset, size, *copy);
}

/* Packs one device's nodes, with one copy for those that lie in a row. */
static vxs_status stage_nodes(const vxsi_nvdb_import *job, const vxsi_nvdb_node *nodes,
                              uint32_t device, const vxs_array *bytes,
                              const vxs_array *staged_offsets)
{
    uint64_t count = staged_offsets->shares.counts[device];
    VXSI_FREED uint64_t *packed = NULL;
    VXSI_TRY(VXSI_NEW(packed, count + 1));
    for (uint64_t i = 0, first = 0; i < count; i++) {
        packed[i + 1] = packed[i] + nodes[i].size;
        if (i + 1 == count || nodes[i + 1].offset != nodes[i].offset + nodes[i].size) {
            VXSI_TRY(vxsi_copy_bytes(bytes->devices, vxsi_place_in(bytes, device, packed[first]),
                                     vxsi_nvdb_place(job->memory, nodes[first].offset),
                                     packed[i + 1] - packed[first]));
            first = i + 1;
        }
    }
    return vxsi_copy_bytes(bytes->devices, vxsi_place_in(staged_offsets, device, 0),
                           vxsi_place_at(packed, 0, VXS_MEMORY_HOST), count * sizeof *packed);
}

static vxs_status stage(const vxsi_nvdb_import *job, const vxsi_nvdb_nodes *nodes,
                        const vxsi_nvdb_run *run, vxs_array **bytes, vxs_array **staged_offsets)
{
    vxs_device_mesh *devices = job->memory->devices;
    if (vxsi_nvdb_is_in_place(job->memory, 0)) {
        return vxsi_array_borrow(devices, job->memory->start.data,
                                 vxsi_shares_each(devices, job->header.size), true, 1, bytes);
    }
    VXSI_TRY(vxsi_array_create(devices, vxsi_shares_times(&run->counts, nodes->size), 1, bytes));
    VXSI_TRY(vxsi_array_create(devices, run->counts, sizeof(uint64_t), staged_offsets));
    for (uint32_t d = 0; d < devices->count; d++) {
        if (run->counts.counts[d]) {
            uint64_t first = vxsi_shares_first(&run->all, d) + run->first;
            VXSI_TRY(stage_nodes(job, nodes->list + first, d, *bytes, *staged_offsets));
        }
    }
    return VXS_OK;
}

vxs_status vxsi_nvdb_read_level(const vxsi_nvdb_import *job, int level, const vxsi_launch *declared,
                                vxsi_nvdb_input *input)
{
    const vxsi_nvdb_nodes *nodes = &job->levels[level];
    bool of_leaves = level == VXSI_LEVELS;
    for (vxsi_nvdb_run run = vxsi_nvdb_runs(job->memory, nodes->array->shares, nodes->size);
         vxsi_nvdb_next_run(&run);) {
        VXSI_TRY(of_leaves
                     ? vxsi_progress_report(job->request->progress, vxsi_nvdb_run_fraction(&run))
                     : VXS_OK);
        VXSI_OWNED(vxs_array) bytes = NULL;
        VXSI_OWNED(vxs_array) staged_offsets = NULL;
        VXSI_TRY(stage(job, nodes, &run, &bytes, &staged_offsets));
        *input = job->input;
        input->first = run.first;
        input->level = level;
        vxsi_launch launch = *declared;
        launch.items = vxsi_shares_times(&run.counts, of_leaves ? 1 : vxsi_nvdb_node_words(level));
        vxsi_reads(&launch, &input->bytes, bytes);
        vxsi_reads(&launch, &input->staged_offsets, staged_offsets);
        vxsi_reads(&launch, &input->nodes, nodes->array);
        vxsi_reads(&launch, &input->channel, job->channel);
        vxsi_reduces(&launch, &input->faults, job->faults);
        VXSI_TRY(vxsi_run(&launch));
    }
    return VXS_OK;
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
    VXSI_TRY(vxsi_nvdb_get(job->memory, job->root, sizeof root, &root));
    job->entry_count = root.entry_count;
    VXSI_TRY(VXSI_NEW(job->claimed, job->header.size / VXSI_NVDB_ALIGNMENT / 64 + 1));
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
        entries[i] = (vxsi_nvdb_node){offset, offset + VXSI_NVDB_ENTRY_CHILD, origin, size};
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
    const uint8_t *bytes = NULL;
    VXSI_FREED uint8_t *copy = NULL;
    VXSI_TRY(
        vxsi_nvdb_on_host(job, first, (uint64_t)job->entry_count * tiles->size, &bytes, &copy));
    VXSI_TRY(VXSI_NEW(tiles->list, job->entry_count));
    VXSI_TRY(VXSI_NEW(uppers->list, job->entry_count));
    VXSI_TRY(sort_entries(job, bytes, tiles->list));
    for (uint32_t i = 0; i < job->entry_count; i++) {
        vxsi_nvdb_node entry = tiles->list[i];
        uint64_t child = vxsi_nvdb_load(bytes + (entry.link - first), 8);
        if (child) {
            uppers->list[uppers->count++] =
                (vxsi_nvdb_node){job->root + child, entry.link, entry.origin, uppers->size};
        } else {
            tiles->list[tiles->count++] = entry;
        }
    }
    return VXS_OK;
}

static vxs_status list_children(vxsi_nvdb_import *job, int level, vxs_array *child_counts)
{
    vxs_device_mesh *devices = job->memory->devices;
    vxsi_nvdb_nodes *children = &job->levels[level + 1];
    vxsi_shares total = {{0}};
    VXSI_OWNED(vxs_array) listed = NULL;
    VXSI_TRY(vxsi_prefix_sum(child_counts, &total));
    VXSI_TRY(vxsi_array_create(devices, total, sizeof *children->list, &listed));
    vxsi_nvdb_list_children_args args = {.child_size = children->size};
    vxsi_launch launch = VXSI_LAUNCH(nvdb_list_children, &args, devices, child_counts->shares);
    vxsi_reads(&launch, &args.kinds, job->levels[level].kinds);
    vxsi_reads(&launch, &args.child_ranks, child_counts);
    vxsi_writes(&launch, &args.children, listed);
    VXSI_TRY(vxsi_nvdb_read_level(job, level, &launch, &args.input));
    children->count = total.counts[VXSI_LEADER];
    VXSI_TRY(VXSI_NEW(children->list, children->count));
    return vxsi_array_download(listed, VXSI_LEADER, children->list);
}

static vxs_status read_branches(vxsi_nvdb_import *job, int level)
{
    vxs_device_mesh *devices = job->memory->devices;
    vxsi_nvdb_nodes *nodes = &job->levels[level];
    vxsi_shares words = vxsi_shares_leader(nodes->count * vxsi_nvdb_node_words(level));
    VXSI_OWNED(vxs_array) child_counts = NULL;
    VXSI_TRY(vxsi_import(devices, vxsi_place_at(nodes->list, 0, VXS_MEMORY_HOST),
                         vxsi_shares_leader(nodes->count), false, sizeof *nodes->list,
                         &nodes->array));
    VXSI_TRY(vxsi_array_create(devices, words, sizeof(vxsi_nvdb_kinds), &nodes->kinds));
    VXSI_TRY(vxsi_array_create(devices, words, sizeof(uint64_t), &child_counts));
    vxsi_nvdb_classify_slots_args args = {0};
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
    if (job->header.type == VXSI_NVDB_FPN) {
        bound_leaf_sizes(job, &job->levels[VXSI_LEVELS]);
    }
    return counts_match ? VXS_OK
                        : VXSI_NVDB_FAIL_AT(job, offsetof(vxsi_nvdb_header, tree.node_counts),
                                            "the tree does not have as many nodes as it says");
}
