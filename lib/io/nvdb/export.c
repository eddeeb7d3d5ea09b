/* Exporting a grid as a NanoVDB buffer. Each node holds the bounding box and statistics of those
 * below it, so a survey first finds those, from the leaves up. Any node can then be written, and a
 * file takes them a range at a time. Each device writes its own leaves, and the first device the
 * upper and lower nodes. Every sum has a fixed order, so the bytes do not depend on the devices. */
#include "io/nvdb/export.h"

#include "device/cluster.h"
#include "device/user_memory.h"
#include "grid/quantize.h"
#include "io/nvdb/export_branches_kernels.h"
#include "io/nvdb/export_leaves_kernels.h"

void vxsi_nvdb_export_free(vxsi_nvdb_export *job)
{
    vxs_array_release(job->widths);
    vxs_array_release(job->leaf_offsets);
    vxs_array_release(job->leaf_stats);
    vxs_array_release(job->codes);
    for (int level = 0; level <= VXSI_LEVELS; level++) {
        vxs_array_release(job->stats[level]);
    }
    vxsi_reduction_release(job->reduction);
    free(job->quantized_bytes);
    free(job->head);
    free(job->tail);
    vxsi_claim_release(&job->claim);
}

static vxs_status choose_widths(vxsi_nvdb_export *job)
{
    const vxsi_topology *topology = job->grid->topology;
    VXSI_TRY(vxsi_array_create(topology->devices, topology->leaves, 1, &job->widths));
    VXSI_TRY(vxsi_array_create(topology->devices, topology->leaves, sizeof(uint64_t),
                               &job->leaf_offsets));
    vxsi_nvdb_choose_widths_args args = {.max_error = job->options->max_error,
                                         .keep_signs = job->grid_class == VXS_CLASS_LEVEL_SET};
    vxsi_launch launch = VXSI_LEAF_LAUNCH(nvdb_choose_widths, &args, topology);
    vxsi_reads(&launch, &args.values, job->grid->channels[0].leaves);
    vxsi_writes(&launch, &args.widths, job->widths);
    vxsi_writes(&launch, &args.sizes, job->leaf_offsets);
    VXSI_TRY(vxsi_run(&launch));
    VXSI_TRY(vxsi_prefix_sum(job->leaf_offsets, &job->quantized_bytes));
    job->leaf_bytes = vxsi_shares_of(job->quantized_bytes);
    return VXS_OK;
}

vxs_status vxsi_nvdb_export_plan(vxsi_nvdb_export *job)
{
    VXSI_ENTER_GRID(job->grid);
    VXSI_TRY(vxsi_nvdb_export_describe(job));
    const vxsi_topology *topology = job->grid->topology;
    const vxsi_nvdb_tree_layout *layout = &job->layout;
    job->offsets[VXSI_LEVEL_ROOT] = sizeof(vxsi_nvdb_header);
    job->offsets[VXSI_LEVEL_UPPER] = sizeof(vxsi_nvdb_header) +
                                     layout->nodes[VXSI_LEVEL_ROOT].size +
                                     (uint64_t)topology->key_count * layout->entry_size;
    for (int level = VXSI_LEVEL_UPPER; level < VXSI_LEVELS; level++) {
        uint64_t count = topology->child_counts[level - 1];
        job->offsets[level + 1] = job->offsets[level] + count * layout->nodes[level].size;
    }
    job->leaf_bytes = vxsi_shares_times(&topology->leaves, layout->leaf.size);
    VXSI_TRY(job->type->code == VXSI_NVDB_FPN ? choose_widths(job) : VXS_OK);
    job->size = job->offsets[VXSI_LEVELS] + vxsi_shares_total(&job->leaf_bytes) +
                vxsi_nvdb_long_name_bytes(job->grid->desc->name);
    return VXS_OK;
}

/* The nodes of one kind, which lie in a row, and the launch that writes them. */
typedef struct node_row {
    uint64_t offset;
    vxsi_shares nodes, bytes;
    uint32_t size;            /* of a node, or of the largest */
    const vxs_array *offsets; /* if they differ */
    uint32_t items;           /* for each node */
    union {
        vxsi_nvdb_write_leaves_args leaves;
        vxsi_nvdb_write_branches_args branches;
    } args;
    vxsi_launch launch; /* it has declared all but its output */
    vxsi_nvdb_output *output;
} node_row;

/* Where a node is among its device's bytes. */
static vxs_status find_node(const node_row *row, uint32_t device, uint64_t node, uint64_t *offset)
{
    bool is_past = node >= vxsi_share(&row->nodes, device);
    *offset = is_past ? vxsi_share(&row->bytes, device) : node * row->size;
    return is_past || !node || !row->offsets
               ? VXS_OK
               : vxsi_array_get(row->offsets, vxsi_shares_first(&row->nodes, device) + node, 1,
                                vxsi_place_at(offset, 0, VXS_MEMORY_HOST));
}

static vxs_status copy_staged(const vxsi_nvdb_export *job, const node_row *row, uint64_t first,
                              const vxs_array *staged)
{
    for (uint32_t d = 0; d < staged->devices->count; d++) {
        uint64_t begin = 0;
        uint64_t end = 0;
        VXSI_TRY(find_node(row, d, first, &begin));
        VXSI_TRY(find_node(row, d, first + vxsi_share(&staged->shares, d), &end));
        uint64_t offset = row->offset + vxsi_shares_first(&row->bytes, d) + begin;
        VXSI_TRY(vxsi_copy_bytes(staged->devices, vxsi_nvdb_place(&job->memory, offset),
                                 vxsi_place_in(staged, d, 0), end - begin));
    }
    return VXS_OK;
}

/* Writes that many of each device's nodes, from its first on. Staged bytes begin with that one. */
static vxs_status launch_nodes(const node_row *row, uint64_t first, vxsi_shares counts,
                               vxs_array *bytes, bool is_staged)
{
    *row->output = (vxsi_nvdb_output){.is_staged = is_staged, .first = first, .size = row->size};
    vxsi_launch launch = row->launch;
    launch.items = vxsi_shares_times(&counts, row->items);
    vxsi_writes(&launch, &row->output->bytes, bytes);
    vxsi_reads(&launch, &row->output->offsets, row->offsets);
    return vxsi_run(&launch);
}

/* Writes to the caller's buffer, a run of each device's nodes at a time. For a file it writes only
 * quantised leaves, which it keeps. */
static vxs_status write_row(const vxsi_nvdb_export *job, const node_row *row, bool reports)
{
    vxs_device_mesh *devices = job->memory.devices;
    bool is_staged = job->memory.start.data && !vxsi_nvdb_is_in_place(&job->memory, 0);
    uint64_t length = vxsi_nvdb_run_bytes(&job->memory) / row->size;
    uint64_t total = vxsi_shares_total(&row->nodes);
    for (uint64_t first = 0, written = 0; written < total; first += length) {
        double done = job->progress_start + job->progress_share * ((double)written / (double)total);
        VXSI_TRY(reports ? vxsi_progress_report(&job->options->progress, done) : VXS_OK);
        VXSI_FREED vxsi_share_table *table = NULL;
        VXSI_TRY(vxsi_shares_within(devices, &row->nodes, first, length, &table));
        vxsi_shares run = vxsi_shares_of(table);
        written += vxsi_shares_total(&run);
        VXSI_OWNED(vxs_array) bytes = NULL;
        if (is_staged) {
            VXSI_TRY(vxsi_array_create(devices, run, row->size, &bytes));
        } else if (job->memory.start.data) {
            VXSI_TRY(vxsi_array_borrow(devices, vxsi_nvdb_place(&job->memory, row->offset).data,
                                       row->bytes, false, 1, &bytes));
        }
        VXSI_TRY(launch_nodes(row, first, run, bytes ? bytes : job->codes, is_staged));
        VXSI_TRY(is_staged ? copy_staged(job, row, first, bytes) : VXS_OK);
    }
    return VXS_OK;
}

/* Writes some of one device's nodes, which have one size, to the host. */
static vxs_status download_nodes(const node_row *row, uint32_t device, uint64_t first,
                                 uint64_t count, uint8_t *to)
{
    vxs_device_mesh *devices = row->launch.devices;
    vxsi_shares counts = vxsi_shares_on(device, count);
    VXSI_OWNED(vxs_array) bytes = NULL;
    VXSI_TRY(vxsi_usable_in_place(devices, VXS_MEMORY_HOST)
                 ? vxsi_array_borrow(devices, to, counts, true, row->size, &bytes)
                 : vxsi_array_create(devices, counts, row->size, &bytes));
    VXSI_TRY(launch_nodes(row, first, counts, bytes, true));
    return bytes->borrowed ? VXS_OK : vxsi_array_download(bytes, device, to);
}

/* Writes every node of the row that has a byte in the range, and writes it whole. */
static vxs_status download_range(const node_row *row, uint64_t first, uint64_t size, uint8_t *to)
{
    for (uint32_t d = 0; d < row->launch.devices->count; d++) {
        uint64_t start = row->offset + vxsi_shares_first(&row->bytes, d);
        uint64_t begin = VXSI_MAX(first, start);
        uint64_t end = VXSI_MIN(first + size, start + vxsi_share(&row->bytes, d));
        if (begin < end) {
            uint64_t node = (begin - start) / row->size;
            VXSI_TRY(download_nodes(row, d, node, vxsi_divide_up(end - start, row->size) - node,
                                    to + (begin - first) - (begin - start) % row->size));
        }
    }
    return VXS_OK;
}

static void reads_elements(vxsi_launch *launch, vxsi_nvdb_elements *member, const vxs_grid *grid,
                           bool tiles)
{
    member->type = grid->desc->type;
    member->size = grid->desc->element_size;
    member->count = grid->desc->channels;
    for (uint32_t c = 0; c < member->count; c++) {
        vxsi_reads(launch, &member->channels[c],
                   tiles ? grid->channels[c].tiles : grid->channels[c].leaves);
    }
}

/* The launch finds the leaves' statistics, unless the survey has done so. */
static void declare_leaves(const vxsi_nvdb_export *job, bool is_surveyed, node_row *row)
{
    const vxsi_topology *topology = job->grid->topology;
    vxsi_nvdb_write_leaves_args *args = &row->args.leaves;
    *row = (node_row){job->offsets[VXSI_LEVELS],
                      topology->leaves,
                      job->leaf_bytes,
                      job->widths ? vxsi_nvdb_quantized_size(VXSI_NVDB_MOST_WIDTH)
                                  : job->layout.leaf.size,
                      job->leaf_offsets,
                      .items = 1,
                      .args.leaves = {.type = job->type->code,
                                      .layout = job->layout,
                                      .keep_signs = job->grid_class == VXS_CLASS_LEVEL_SET},
                      .launch = VXSI_LEAF_LAUNCH(nvdb_write_leaves, args, topology),
                      .output = &args->output};
    vxsi_launch *launch = &row->launch;
    vxsi_binds_first(launch, &args->first_ordinal, &topology->leaves);
    vxsi_binds_first(launch, &args->first_offset, &job->leaf_bytes);
    vxsi_reads(launch, &args->origins, topology->origins);
    vxsi_reads(launch, &args->masks, topology->masks);
    reads_elements(launch, &args->elements, job->grid, false);
    vxsi_reads(launch, &args->widths, job->widths);
    vxsi_reads(launch, &args->known_stats, is_surveyed ? job->leaf_stats : NULL);
    vxsi_writes(launch, &args->node_stats, is_surveyed ? NULL : job->leaf_stats);
    vxsi_reduces(launch, &args->totals, job->reduction);
}

static void reads_level(vxsi_launch *launch, vxsi_nvdb_level *member, const vxsi_nvdb_export *job,
                        int level)
{
    const vxs_grid *grid = job->grid;
    member->level = level;
    vxsi_reads_index(launch, &member->index, grid->topology);
    vxsi_reads(launch, &member->nodes, grid->topology->nodes[level]);
    reads_elements(launch, &member->tiles, grid, true);
    vxsi_reads(launch, &member->children, job->stats[level + 1]);
    vxsi_reduces(launch, &member->totals, job->reduction);
}

/* Merges equal runs of statistics, so that count remain. */
static vxs_status fold(vxs_array **node_stats, uint64_t count)
{
    vxs_device_mesh *devices = (*node_stats)->devices;
    VXSI_OWNED(vxs_array) sums = NULL;
    VXSI_TRY(vxsi_array_create(devices, vxsi_shares_leader(count), sizeof(vxsi_nvdb_stats), &sums));
    vxsi_nvdb_fold_args args = {.factor = count ? vxsi_array_count(*node_stats) / count : 0};
    vxsi_launch launch = VXSI_LAUNCH(nvdb_fold, &args, devices, sums->shares);
    vxsi_reads(&launch, &args.parts, *node_stats);
    vxsi_writes(&launch, &args.sums, sums);
    VXSI_TRY(vxsi_run(&launch));
    vxsi_array_replace(node_stats, &sums);
    return VXS_OK;
}

static vxs_status reduce_level(vxsi_nvdb_export *job, int level)
{
    const vxsi_topology *topology = job->grid->topology;
    vxs_array **node_stats = &job->stats[level];
    uint64_t words = vxsi_word_count(topology, level);
    VXSI_TRY(vxsi_array_create(topology->devices, vxsi_shares_leader(words),
                               sizeof(vxsi_nvdb_stats), node_stats));
    vxsi_nvdb_sum_words_args args = {0};
    vxsi_launch launch =
        VXSI_LAUNCH(nvdb_sum_words, &args, topology->devices, (*node_stats)->shares);
    reads_level(&launch, &args.of, job, level);
    vxsi_writes(&launch, &args.sums, *node_stats);
    VXSI_TRY(vxsi_run(&launch));
    /* An upper node's 512 words would be a long chain for one thread. */
    VXSI_TRY(level == VXSI_LEVEL_UPPER ? fold(node_stats, words / 16) : VXS_OK);
    return fold(node_stats, level == VXSI_LEVEL_ROOT ? 1 : topology->child_counts[level - 1]);
}

/* The root's row is that of its entries. */
static void declare_branches(const vxsi_nvdb_export *job, int level, node_row *row)
{
    const vxs_array *node_stats = job->stats[level];
    vxsi_nvdb_write_branches_args *args = &row->args.branches;
    *row = (node_row){
        job->offsets[level],
        node_stats->shares,
        .size = job->layout.nodes[level].size,
        .items = vxsi_nvdb_slots(level) / 64,
        .args.branches = {.layout = job->layout,
                          .children_at = job->offsets[level + 1] - job->offsets[level],
                          .is_quantized = vxsi_nvdb_is_quantized(job->type->code)},
        .launch = VXSI_VARIANT_LAUNCH(level == VXSI_LEVEL_ROOT ? VXSI_KERNEL(nvdb_write_entries)
                                                               : VXSI_KERNEL(nvdb_write_branches),
                                      args, node_stats->devices, node_stats->shares),
        .output = &args->output};
    if (level == VXSI_LEVEL_ROOT) {
        row->offset += row->size;
        row->nodes = vxsi_shares_leader(job->grid->topology->key_count);
        row->size = job->layout.entry_size;
        row->items = 1;
    }
    row->bytes = vxsi_shares_times(&row->nodes, row->size);
    reads_level(&row->launch, &args->of, job, level);
    vxsi_reads(&row->launch, &args->node_stats, node_stats);
}

static vxs_status fail_in_leaf(const vxsi_nvdb_export *job, uint64_t ordinal)
{
    vxsi_nvdb_stats stats = {0};
    VXSI_TRY(
        vxsi_array_get(job->leaf_stats, ordinal, 1, vxsi_place_at(&stats, 0, VXS_MEMORY_HOST)));
    return vxsi_fail_to_quantize(job->grid, ordinal, vxsi_bits_float((uint32_t)stats.min.words[0]),
                                 vxsi_bits_float((uint32_t)stats.max.words[0]));
}

static vxs_status fail_in_tile(void)
{
    return VXSI_FAIL(VXS_ERROR_RANGE,
                     "NaN and infinities cannot be quantised, and a tile or the background is one");
}

static vxs_status check_quantizing(vxsi_nvdb_export *job)
{
    if (!isfinite(vxsi_background_of(job->grid))) {
        return fail_in_tile();
    }
    if (job->totals[VXSI_NVDB_TOTAL_BAD_LEAF]) {
        return fail_in_leaf(job, ~job->totals[VXSI_NVDB_TOTAL_BAD_LEAF]);
    }
    job->error = vxsi_bits_double(job->totals[VXSI_NVDB_TOTAL_ERROR]);
    if (job->widths && job->error > job->options->max_error) {
        /* The factor makes three digits round up, so that the figure will do as a limit. */
        return VXSI_FAIL(VXS_ERROR_RANGE,
                         "a largest error of %g is out of reach; the least that 16 bits allow is "
                         "%.3g",
                         job->options->max_error, job->error * 1.006);
    }
    return VXS_OK;
}

/* The survey has one, and the writing of the branches another. */
static vxs_status begin_reduction(vxsi_nvdb_export *job)
{
    vxsi_reduction_release(job->reduction);
    job->reduction = NULL;
    return vxsi_reduction_begin(job->memory.devices, VXSI_LEVELS, VXSI_NVDB_TOTALS - VXSI_LEVELS,
                                &job->reduction);
}

static vxs_status write_head(vxsi_nvdb_export *job)
{
    uint64_t size = job->offsets[VXSI_LEVEL_UPPER];
    job->claim.devices = job->memory.devices;
    VXSI_TRY(vxsi_claim_scratch(&job->claim, size));
    VXSI_TRY(VXSI_NEW(job->head, size));
    node_row entries;
    declare_branches(job, VXSI_LEVEL_ROOT, &entries);
    VXSI_TRY(download_range(&entries, 0, size, job->head));
    return vxsi_nvdb_export_header(job);
}

/* On its way it writes the leaves, if there is anywhere to write them. */
static vxs_status survey(vxsi_nvdb_export *job)
{
    const vxsi_topology *topology = job->grid->topology;
    VXSI_TRY(begin_reduction(job));
    VXSI_TRY(vxsi_array_create(topology->devices, topology->leaves, sizeof(vxsi_nvdb_stats),
                               &job->leaf_stats));
    node_row leaves;
    declare_leaves(job, false, &leaves);
    VXSI_TRY(write_row(job, &leaves, true));
    VXSI_TRY(vxsi_array_gather(job->leaf_stats, &job->stats[VXSI_LEVELS]));
    for (int level = VXSI_LEVEL_LOWER; level >= VXSI_LEVEL_ROOT; level--) {
        VXSI_TRY(reduce_level(job, level));
    }
    VXSI_TRY(vxsi_array_download(job->stats[VXSI_LEVEL_ROOT], VXSI_LEADER, &job->all));
    VXSI_TRY(vxsi_reduction_end(job->reduction, job->totals));
    VXSI_TRY(vxsi_nvdb_is_quantized(job->type->code) ? check_quantizing(job) : VXS_OK);
    VXSI_TRY(begin_reduction(job));
    return write_head(job);
}

vxs_status vxsi_nvdb_export_check_tiles(vxsi_nvdb_export *job)
{
    if (!vxsi_nvdb_is_quantized(job->type->code)) {
        return VXS_OK;
    }
    VXSI_ENTER_GRID(job->grid);
    uint64_t totals[VXSI_NVDB_TOTALS];
    VXSI_TRY(vxsi_reduction_end(job->reduction, totals));
    return totals[VXSI_NVDB_TOTAL_BAD_TILE] ? fail_in_tile() : VXS_OK;
}

static uint64_t tail_offset(const vxsi_nvdb_export *job)
{
    return job->tail ? job->header.blind_offset : job->size;
}

static vxs_status write_buffer(vxsi_nvdb_export *job)
{
    VXSI_TRY(survey(job));
    for (int level = VXSI_LEVEL_UPPER; level < VXSI_LEVELS; level++) {
        node_row branches;
        declare_branches(job, level, &branches);
        VXSI_TRY(write_row(job, &branches, false));
    }
    VXSI_TRY(vxsi_nvdb_export_check_tiles(job));
    VXSI_TRY(vxsi_nvdb_put(&job->memory, 0, job->offsets[VXSI_LEVEL_UPPER], job->head));
    return job->tail ? vxsi_nvdb_put(&job->memory, tail_offset(job), job->size - tail_offset(job),
                                     job->tail)
                     : VXS_OK;
}

vxs_status vxsi_nvdb_export_write(vxsi_nvdb_export *job, void *buffer, vxs_memory memory,
                                  void *stream)
{
    VXSI_ENTER_GRID(job->grid);
    VXSI_TRY(vxsi_require_one_process(job->grid->topology->devices, "a NanoVDB buffer"));
    job->memory = vxsi_nvdb_memory_at(job->grid->topology->devices, buffer, memory);
    VXSI_TRY(vxsi_nvdb_wait_for_stream(&job->memory, stream));
    return vxsi_finish(job->memory.devices, write_buffer(job));
}

/* Quantising is too slow to do twice, and its codes take at most half of the grid's memory. */
vxs_status vxsi_nvdb_export_survey(vxsi_nvdb_export *job)
{
    VXSI_ENTER_GRID(job->grid);
    job->memory = vxsi_nvdb_memory_at(job->grid->topology->devices, NULL, VXS_MEMORY_HOST);
    VXSI_TRY(vxsi_nvdb_is_quantized(job->type->code)
                 ? vxsi_array_create(job->memory.devices, job->leaf_bytes, 1, &job->codes)
                 : VXS_OK);
    return survey(job);
}

uint32_t vxsi_nvdb_export_margin(const vxsi_nvdb_export *job)
{
    return job->layout.nodes[VXSI_LEVEL_UPPER].size;
}

vxs_status vxsi_nvdb_export_range(vxsi_nvdb_export *job, uint64_t first, uint64_t size, uint8_t *to)
{
    VXSI_ENTER_GRID(job->grid);
    uint64_t end = first + size, leaves = job->offsets[VXSI_LEVELS], tail = tail_offset(job);
    if (first < job->offsets[VXSI_LEVEL_UPPER]) {
        memcpy(to, job->head + first, VXSI_MIN(end, job->offsets[VXSI_LEVEL_UPPER]) - first);
    }
    if (end > tail) {
        uint64_t from = VXSI_MAX(first, tail);
        memcpy(to + (from - first), job->tail + (from - tail), end - from);
    }
    node_row row;
    for (int level = VXSI_LEVEL_UPPER; level < VXSI_LEVELS; level++) {
        declare_branches(job, level, &row);
        VXSI_TRY(download_range(&row, first, size, to));
    }
    if (!job->codes) {
        declare_leaves(job, true, &row);
        return download_range(&row, first, size, to);
    }
    uint64_t from = VXSI_MAX(first, leaves);
    end = VXSI_MIN(end, tail);
    return from < end ? vxsi_array_get(job->codes, from - leaves, end - from,
                                       vxsi_place_at(to, from - first, VXS_MEMORY_HOST))
                      : VXS_OK;
}
