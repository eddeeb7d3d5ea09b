/* Exporting a grid as a NanoVDB buffer. Nodes are written from the leaves up, since each holds
 * the bounding box and statistics of those below it. Each device writes its own leaves, and the
 * first device the upper and lower nodes. Every sum has a fixed order, so the bytes do not
 * depend on the devices. */
#include "io/nvdb/export.h"

#include "device/cluster.h"
#include "io/nvdb/export_branches_kernels.h"
#include "io/nvdb/export_leaves_kernels.h"

void vxsi_nvdb_export_free(vxsi_nvdb_export *job)
{
    vxs_array_release(job->widths);
    vxs_array_release(job->leaf_offsets);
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
    return vxsi_prefix_sum(job->leaf_offsets, &job->leaf_bytes);
}

vxs_status vxsi_nvdb_export_plan(vxsi_nvdb_export *job)
{
    VXSI_ENTER_GRID(job->grid);
    VXSI_TRY(vxsi_require_one_process(job->grid->topology->devices, "a NanoVDB buffer"));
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
    job->size = job->offsets[VXSI_LEVELS] + vxsi_shares_first(&job->leaf_bytes, VXS_MAX_DEVICES) +
                vxsi_nvdb_long_name_bytes(job->grid->desc->name);
    return VXS_OK;
}

/* The nodes of one kind, which lie in a row. */
typedef struct node_row {
    uint64_t offset;
    vxsi_shares nodes, bytes;
    uint32_t size;            /* of a node, or of the largest */
    const vxs_array *offsets; /* if they differ */
    uint32_t items;           /* for each node */
    bool reports;
} node_row;

/* Where a node is among its device's bytes. */
static vxs_status find_node(const node_row *row, uint32_t device, uint64_t node, uint64_t *offset)
{
    bool is_past = node >= row->nodes.counts[device];
    *offset = is_past ? row->bytes.counts[device] : node * row->size;
    return is_past || !node || !row->offsets
               ? VXS_OK
               : vxsi_array_get(row->offsets, vxsi_shares_first(&row->nodes, device) + node, 1,
                                vxsi_place_at(offset, 0, VXS_MEMORY_HOST));
}

static vxs_status copy_staged(const vxsi_nvdb_export *job, const node_row *row,
                              const vxsi_nvdb_run *run, const vxs_array *staged)
{
    for (uint32_t d = 0; d < staged->devices->count; d++) {
        uint64_t begin = 0;
        uint64_t end = 0;
        VXSI_TRY(find_node(row, d, run->first, &begin));
        VXSI_TRY(find_node(row, d, run->first + run->length, &end));
        uint64_t offset = row->offset + vxsi_shares_first(&row->bytes, d) + begin;
        VXSI_TRY(vxsi_copy_bytes(staged->devices, vxsi_nvdb_place(&job->memory, offset),
                                 vxsi_place_in(staged, d, 0), end - begin));
    }
    return VXS_OK;
}

/* The launch has declared all but its output. */
static vxs_status write_row(const vxsi_nvdb_export *job, const node_row *row,
                            const vxsi_launch *declared, vxsi_nvdb_output *output)
{
    vxs_device_mesh *devices = declared->devices;
    const char *start = vxsi_nvdb_place(&job->memory, row->offset).data;
    bool is_staged = !vxsi_nvdb_is_in_place(&job->memory, 0);
    for (vxsi_nvdb_run run = vxsi_nvdb_runs(&job->memory, row->nodes, row->size);
         vxsi_nvdb_next_run(&run);) {
        double done = job->progress_start + job->progress_share * vxsi_nvdb_run_fraction(&run);
        VXSI_TRY(row->reports ? vxsi_progress_report(&job->options->progress, done) : VXS_OK);
        VXSI_OWNED(vxs_array) bytes = NULL;
        VXSI_TRY(is_staged ? vxsi_array_create(devices, run.counts, row->size, &bytes)
                           : vxsi_array_borrow(devices, start, row->bytes, false, 1, &bytes));
        *output = (vxsi_nvdb_output){.is_staged = is_staged, .first = run.first, .size = row->size};
        vxsi_launch launch = *declared;
        launch.items = vxsi_shares_times(&run.counts, row->items);
        vxsi_writes(&launch, &output->bytes, bytes);
        vxsi_reads(&launch, &output->offsets, row->offsets);
        VXSI_TRY(vxsi_run(&launch));
        VXSI_TRY(is_staged ? copy_staged(job, row, &run, bytes) : VXS_OK);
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

static vxs_status write_leaves(const vxsi_nvdb_export *job, vxsi_reduction *totals,
                               vxs_array *node_stats)
{
    const vxsi_topology *topology = job->grid->topology;
    vxsi_nvdb_write_leaves_args args = {.type = job->type->code,
                                        .layout = job->layout,
                                        .keep_signs = job->grid_class == VXS_CLASS_LEVEL_SET};
    vxsi_launch launch = VXSI_LEAF_LAUNCH(nvdb_write_leaves, &args, topology);
    vxsi_binds_first(&launch, &args.first_ordinal, &topology->leaves);
    vxsi_binds_first(&launch, &args.first_offset, &job->leaf_bytes);
    vxsi_reads(&launch, &args.origins, topology->origins);
    vxsi_reads(&launch, &args.masks, topology->masks);
    reads_elements(&launch, &args.elements, job->grid, false);
    vxsi_reads(&launch, &args.widths, job->widths);
    vxsi_writes(&launch, &args.node_stats, node_stats);
    vxsi_reduces(&launch, &args.totals, totals);
    node_row row = {job->offsets[VXSI_LEVELS],
                    topology->leaves,
                    job->leaf_bytes,
                    job->widths ? vxsi_nvdb_quantized_size(VXSI_NVDB_MOST_WIDTH)
                                : job->layout.leaf.size,
                    job->leaf_offsets,
                    .items = 1,
                    .reports = true};
    return write_row(job, &row, &launch, &args.output);
}

/* One level in the writing. */
typedef struct level_work {
    const vxsi_nvdb_export *job;
    int level;
    vxsi_reduction *totals;
    const vxs_array *children; /* their statistics */
} level_work;

static void reads_level(vxsi_launch *launch, vxsi_nvdb_level *member, const level_work *work)
{
    const vxs_grid *grid = work->job->grid;
    member->level = work->level;
    vxsi_reads_index(launch, &member->index, grid->topology);
    vxsi_reads(launch, &member->nodes, grid->topology->nodes[work->level]);
    reads_elements(launch, &member->tiles, grid, true);
    vxsi_reads(launch, &member->children, work->children);
    vxsi_reduces(launch, &member->totals, work->totals);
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

static vxs_status reduce_level(const level_work *work, vxs_array **node_stats)
{
    const vxsi_topology *topology = work->job->grid->topology;
    uint64_t words = vxsi_word_count(topology, work->level);
    VXSI_TRY(vxsi_array_create(topology->devices, vxsi_shares_leader(words),
                               sizeof(vxsi_nvdb_stats), node_stats));
    vxsi_nvdb_sum_words_args args = {0};
    vxsi_launch launch =
        VXSI_LAUNCH(nvdb_sum_words, &args, topology->devices, (*node_stats)->shares);
    reads_level(&launch, &args.of, work);
    vxsi_writes(&launch, &args.sums, *node_stats);
    VXSI_TRY(vxsi_run(&launch));
    /* An upper node's 512 words would be a long chain for one thread. */
    VXSI_TRY(work->level == VXSI_LEVEL_UPPER ? fold(node_stats, words / 16) : VXS_OK);
    return fold(node_stats,
                work->level == VXSI_LEVEL_ROOT ? 1 : topology->child_counts[work->level - 1]);
}

static vxs_status write_branches(const level_work *work, const vxs_array *node_stats)
{
    const vxsi_nvdb_export *job = work->job;
    int level = work->level;
    vxsi_nvdb_write_branches_args args = {.layout = job->layout,
                                          .children_at =
                                              job->offsets[level + 1] - job->offsets[level],
                                          .is_quantized = vxsi_nvdb_is_quantized(job->type->code)};
    node_row row = {job->offsets[level], node_stats->shares, .size = job->layout.nodes[level].size,
                    .items = vxsi_nvdb_slots(level) / 64};
    vxsi_launch launch =
        VXSI_VARIANT_LAUNCH(level == VXSI_LEVEL_ROOT ? VXSI_KERNEL(nvdb_write_entries)
                                                     : VXSI_KERNEL(nvdb_write_branches),
                            &args, node_stats->devices, row.nodes);
    if (level == VXSI_LEVEL_ROOT) {
        row = (node_row){row.offset + row.size, vxsi_shares_leader(job->grid->topology->key_count),
                         .size = job->layout.entry_size, .items = 1};
    }
    row.bytes = vxsi_shares_times(&row.nodes, row.size);
    reads_level(&launch, &args.of, work);
    vxsi_reads(&launch, &args.node_stats, node_stats);
    return write_row(job, &row, &launch, &args.output);
}

static vxs_status fail_in_leaf(const vxsi_nvdb_export *job, const vxs_array *node_stats,
                               uint64_t ordinal)
{
    vxs_coord at = {0};
    vxsi_nvdb_stats stats = {0};
    VXSI_TRY(vxsi_array_get(job->grid->topology->origins, ordinal, 1,
                            vxsi_place_at(&at, 0, VXS_MEMORY_HOST)));
    VXSI_TRY(vxsi_array_get(node_stats, ordinal, 1, vxsi_place_at(&stats, 0, VXS_MEMORY_HOST)));
    vxsi_nvdb_range range = {vxsi_bits_float((uint32_t)stats.min.words[0]),
                             vxsi_bits_float((uint32_t)stats.max.words[0])};
    if (vxsi_nvdb_is_finite(range)) {
        vxsi_set_error("values from %g to %g are too far apart to be quantised", (double)range.low,
                       (double)range.high);
    } else {
        vxsi_set_error("NaN and infinities cannot be quantised");
    }
    return VXSI_FAIL(VXS_ERROR_RANGE, "%s, in the leaf at (%d, %d, %d)", vxs_last_error(), at.x,
                     at.y, at.z);
}

static vxs_status check_quantizing(vxsi_nvdb_export *job, const vxs_array *leaf_stats)
{
    if (job->totals[VXSI_NVDB_TOTAL_BAD_TILE] || !isfinite(vxsi_background_of(job->grid))) {
        return VXSI_FAIL(VXS_ERROR_RANGE, "NaN and infinities cannot be quantised, and a tile or "
                                          "the background is one");
    }
    if (job->totals[VXSI_NVDB_TOTAL_BAD_LEAF]) {
        return fail_in_leaf(job, leaf_stats, ~job->totals[VXSI_NVDB_TOTAL_BAD_LEAF]);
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

static vxs_status write_buffer(vxsi_nvdb_export *job)
{
    const vxsi_topology *topology = job->grid->topology;
    VXSI_OWNED(vxsi_reduction) totals = NULL;
    VXSI_OWNED(vxs_array) leaves = NULL;
    VXSI_OWNED(vxs_array) below = NULL;
    VXSI_TRY(vxsi_reduction_begin(topology->devices, VXSI_LEVELS, VXSI_NVDB_TOTALS - VXSI_LEVELS,
                                  &totals));
    VXSI_TRY(
        vxsi_array_create(topology->devices, topology->leaves, sizeof(vxsi_nvdb_stats), &leaves));
    VXSI_TRY(write_leaves(job, totals, leaves));
    VXSI_TRY(vxsi_array_gather(leaves, &below));
    for (int level = VXSI_LEVEL_LOWER; level >= VXSI_LEVEL_ROOT; level--) {
        level_work work = {job, level, totals, below};
        VXSI_OWNED(vxs_array) node_stats = NULL;
        VXSI_TRY(reduce_level(&work, &node_stats));
        VXSI_TRY(write_branches(&work, node_stats));
        vxsi_array_replace(&below, &node_stats);
    }
    VXSI_TRY(vxsi_array_download(below, VXSI_LEADER, &job->all));
    VXSI_TRY(vxsi_reduction_end(totals, job->totals));
    VXSI_TRY(vxsi_nvdb_is_quantized(job->type->code) ? check_quantizing(job, leaves) : VXS_OK);
    return vxsi_nvdb_export_header(job);
}

vxs_status vxsi_nvdb_export_write(vxsi_nvdb_export *job, void *buffer, vxs_memory memory,
                                  void *stream)
{
    VXSI_ENTER_GRID(job->grid);
    job->memory = vxsi_nvdb_memory_at(job->grid->topology->devices, buffer, memory);
    VXSI_TRY(vxsi_nvdb_wait_for_stream(&job->memory, stream));
    return vxsi_finish(job->memory.devices, write_buffer(job));
}
