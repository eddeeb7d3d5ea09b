/* Reading one grid: its topology, then its leaves in batches. */
#include "grid/draft.h"
#include "grid/grid.h"
#include "grid/weak_ref.h"
#include "io/message.h"
#include "io/tasks.h"
#include "io/vdb/reader.h"

#include <voxspan/draft.h>

enum { HUGE_PAGE_BYTES = 2 << 20 };

typedef struct task_offsets {
    uint64_t at[VXSI_MOST_BATCH_TASKS + 1];
} task_offsets;

typedef struct leaf_reader {
    const vxsi_vdb_topology *topology;
    vxsi_cursor *lookahead; /* runs one batch ahead of the decoding */
    uint64_t end;
    vxsi_vdb_batch batch;
    uint64_t first;     /* the ordinal of the batch's first leaf */
    uint64_t share_end; /* the ordinal after the last that this process holds */
    task_offsets offsets, next_offsets;
} leaf_reader;

static vxs_status read_bool_leaf(vxsi_cursor *cursor, const vxsi_vdb_type *type,
                                 const vxsi_vdb_node *node)
{
    VXSI_TRY(vxsi_cursor_skip(cursor, sizeof(vxs_coord)));
    if (type->element == VXS_TYPE_MASK) {
        return VXS_OK; /* committing the draft gives it its values */
    }
    vxs_mask stored;
    VXSI_TRY(VXSI_READ(cursor, stored));
    for (size_t slot = 0; node->values && slot < VXS_LEAF_VOXELS; slot++) {
        node->values[slot] = vxsi_vdb_bit(stored.words, slot);
    }
    return VXS_OK;
}

static vxs_status read_leaf(vxsi_cursor *cursor, const vxsi_vdb_topology *topology,
                            uint64_t ordinal, vxsi_vdb_node node)
{
    vxs_mask mask;
    VXSI_TRY(VXSI_READ(cursor, mask));
    if (memcmp(&mask, &topology->masks[ordinal], sizeof mask) != 0) {
        vxs_coord at = topology->origins[ordinal];
        return VXSI_FAIL_DAMAGED(cursor->offset - sizeof mask,
                                 "the two masks of the leaf at (%d, %d, %d) differ", at.x, at.y,
                                 at.z);
    }
    node.active = mask.words;
    return vxsi_vdb_is_bits(topology->coding.type)
               ? read_bool_leaf(cursor, topology->coding.type, &node)
               : vxsi_vdb_decode_values(cursor, &topology->coding, &node);
}

vxs_status vxsi_vdb_skip_leaves(vxsi_cursor *cursor, const vxsi_vdb_topology *topology,
                                uint64_t first, uint64_t end)
{
    for (uint64_t ordinal = first; ordinal < end; ordinal++) {
        VXSI_TRY(read_leaf(cursor, topology, ordinal, (vxsi_vdb_node){.slots = VXS_LEAF_VOXELS}));
    }
    return VXS_OK;
}

/* Finds where each task of the batch from ordinal first begins. A fault is left for the task that
 * holds it to report, so that the earliest one in the file is named. */
static void locate_batch(leaf_reader *reader, uint64_t first)
{
    uint64_t batch_end = VXSI_MIN(first + reader->batch.capacity, reader->share_end);
    uint64_t *offset = reader->next_offsets.at;
    *offset = reader->lookahead->offset;
    for (; first < batch_end; first += reader->batch.leaves_per_task) {
        uint64_t end = VXSI_MIN(first + reader->batch.leaves_per_task, batch_end);
        if (vxsi_vdb_skip_leaves(reader->lookahead, reader->topology, first, end) != VXS_OK) {
            reader->lookahead->offset = reader->end;
        }
        *++offset = reader->lookahead->offset;
    }
}

static vxs_status decode_task(const leaf_reader *reader, uint64_t task)
{
    const vxsi_vdb_topology *topology = reader->topology;
    const vxsi_vdb_type *type = topology->coding.type;
    const vxsi_vdb_batch *batch = &reader->batch;
    const uint64_t *offset = &reader->offsets.at[task];
    uint64_t read_ahead = VXSI_MIN(offset[1] - offset[0], (uint64_t)2 * VXSI_VDB_READ_AHEAD);
    VXSI_CURSOR cursor = vxsi_cursor_at(topology->source, *offset, reader->end, read_ahead);
    vxsi_vdb_node node = {.slots = VXS_LEAF_VOXELS};
    VXSI_FREED uint8_t *block = NULL;
    VXSI_TRY(vxsi_vdb_node_allocate(&node, &topology->coding, &block));
    uint64_t first = reader->first + task * batch->leaves_per_task;
    uint64_t end = VXSI_MIN(first + batch->leaves_per_task, reader->share_end);
    for (uint64_t ordinal = first; ordinal < end; ordinal++) {
        uint64_t leaf = batch->in_place ? ordinal : ordinal - reader->first;
        if (type->channels == 1) {
            node.values = batch->channels[0] + leaf * VXS_LEAF_VOXELS * type->element_size;
        }
        VXSI_TRY(read_leaf(&cursor, topology, ordinal, node));
        if (type->channels > 1) {
            vxsi_vdb_split_channels(batch, leaf, type->element_size, node.values);
        }
    }
    return VXS_OK;
}

static vxs_status locate_or_decode(void *context, uint64_t number)
{
    leaf_reader *reader = context;
    if (number > 0) {
        return decode_task(reader, number - 1);
    }
    locate_batch(reader, reader->first + reader->batch.capacity);
    return VXS_OK;
}

static void touch_pages(void *elements, uint64_t begin, uint64_t end)
{
    for (uint64_t page = begin; page < end; page++) {
        ((uint8_t *)elements)[page * HUGE_PAGE_BYTES] = 0;
    }
}

/* Touches each huge page first: tasks that fault on one together each have the system clear one. */
static vxs_status decode_in_place(leaf_reader *reader, const vxsi_threads *threads,
                                  vxs_draft *draft)
{
    const vxsi_vdb_type *type = reader->topology->coding.type;
    for (uint32_t channel = 0; channel < type->channels; channel++) {
        vxs_leaf_segment leaves = {.struct_size = sizeof leaves};
        VXSI_TRY(vxs_draft_segment(draft, channel, 0, &leaves));
        reader->batch.channels[channel] = leaves.elements;
        vxsi_parallel_for(threads,
                          leaves.count * VXS_LEAF_VOXELS * type->element_size / HUGE_PAGE_BYTES, 1,
                          touch_pages, leaves.elements);
    }
    return VXS_OK;
}

static vxs_status read_leaves(vxsi_cursor *cursor, const vxsi_vdb_topology *topology,
                              const vxs_device_mesh *device_mesh, const vxs_progress *progress,
                              vxs_draft *draft)
{
    const vxsi_threads *threads = &device_mesh->threads;
    leaf_reader reader = {.topology = topology, .lookahead = cursor, .end = cursor->end};
    const vxsi_vdb_type *type = topology->coding.type;
    VXSI_FREED uint8_t *block = NULL;
    VXSI_TRY(
        vxsi_vdb_batch_allocate(&reader.batch, type, device_mesh, topology->leaf_count, &block));
    VXSI_TRY(reader.batch.in_place ? decode_in_place(&reader, threads, draft) : VXS_OK);
    vxsi_draft_own_leaves(draft, &reader.first, &reader.share_end);
    VXSI_TRY(vxsi_vdb_skip_leaves(cursor, topology, 0, reader.first));
    locate_batch(&reader, reader.first);
    for (; reader.first < reader.share_end; reader.first += reader.batch.capacity) {
        VXSI_TRY(vxsi_progress_report(progress, (double)reader.first / (double)reader.share_end));
        reader.offsets = reader.next_offsets;
        uint64_t count = VXSI_MIN(reader.batch.capacity, reader.share_end - reader.first);
        uint64_t tasks = vxsi_divide_up(count, reader.batch.leaves_per_task);
        VXSI_TRY(vxsi_run_tasks(threads, 1 + tasks, locate_or_decode, &reader));
        for (uint32_t channel = 0; !reader.batch.in_place && channel < type->channels; channel++) {
            VXSI_TRY(vxs_draft_write_values(draft, channel, reader.first, count,
                                            reader.batch.channels[channel]));
        }
    }
    return vxsi_progress_report(progress, 1);
}

static vxs_status make_draft(vxs_device_mesh *device_mesh, vxs_grid_desc desc,
                             const vxsi_vdb_topology *topology, vxs_draft **draft)
{
    desc.background = topology->coding.background;
    vxs_layout layout = {.struct_size = sizeof layout,
                         .leaf_count = topology->leaf_count,
                         .origins = topology->origins,
                         .masks = topology->masks,
                         .tile_count = topology->all_tiles.count,
                         .tiles = topology->all_tiles.tiles,
                         .tile_values = topology->all_tiles.values};
    return vxs_draft_from_layout(device_mesh, &desc, &layout, draft);
}

static vxs_status decode_tree(const vxsi_source *source, const vxsi_vdb_tree *tree,
                              const vxs_grid_desc *desc, vxs_device_mesh *device_mesh,
                              const vxs_progress *progress, vxs_grid **grid)
{
    const vxsi_threads *threads = &device_mesh->threads;
    VXSI_CURSOR cursor = vxsi_cursor_at(source, tree->offset, tree->end, VXSI_VDB_READ_AHEAD);
    VXSI_VDB_TOPOLOGY topology = {0};
    VXSI_TRY(vxsi_vdb_walk_topology(&cursor, tree, progress, &topology));
    /* Each leaf's buffer repeats its mask: a file too short for that gets no memory for values. */
    VXSI_TRY(vxsi_cursor_expect(&cursor, topology.leaf_count * (sizeof(vxs_mask) + 1)));
    VXSI_TRY(vxsi_vdb_decode_branches(&topology, threads));
    VXSI_OWNED(vxs_draft) draft = NULL;
    VXSI_TRY(
        vxsi_vdb_as_damage_at(make_draft(device_mesh, *desc, &topology, &draft), tree->offset));
    VXSI_TRY(read_leaves(&cursor, &topology, device_mesh, progress, draft));
    return vxsi_draft_finish(&draft, grid);
}

vxs_status vxsi_vdb_read(const vxs_file *file, size_t position, vxs_device_mesh *device_mesh,
                         const vxs_read_options *options, vxs_grid **grid)
{
    const vxsi_listed_grid *listed = &file->grids[position];
    vxsi_vdb_entry *entries = ((vxsi_vdb_contents *)file->details)->entries;
    const vxsi_vdb_tree *tree = &entries[position].tree;
    if (entries[position].fault) {
        return VXSI_FAIL(VXS_ERROR_FORMAT, "%s", entries[position].fault);
    }
    if (!listed->readable) {
        bool points = strncmp(listed->type_name, "ptdataidx", strlen("ptdataidx")) == 0;
        return VXSI_FAIL(VXS_ERROR_UNSUPPORTED, "Voxspan cannot read grids of type %s%s",
                         vxsi_quote(listed->type_name).text, points ? " (point data)" : "");
    }
    uint64_t spare_bytes = ((const vxsi_vdb_contents *)file->details)->spare_bytes;
    if (spare_bytes && position + 1 == file->grid_count) {
        vxsi_warn(device_mesh, "%s: the %" PRIu64 " bytes after the last grid are ignored",
                  file->path, spare_bytes);
    }
    vxs_grid_desc desc = {.struct_size = sizeof desc,
                          .name = listed->name,
                          .grid_class = listed->grid_class,
                          .type = tree->type->element,
                          .channels = tree->type->channels,
                          .transform = &listed->transform,
                          .metadata = listed->metadata,
                          .half_storage = tree->half_suffix};
    vxsi_vdb_entry *owner = &entries[entries[position].owner];
    VXSI_OWNED(vxs_grid) decoded = vxsi_weak_ref_retain(&owner->decoded);
    if (vxs_grid_device_mesh(decoded) == device_mesh) {
        VXSI_TRY(vxsi_progress_report(&options->progress, 1));
        return vxs_grid_relabel(decoded, &desc, grid);
    }
    VXSI_TRY(decode_tree(&file->source, tree, &desc, device_mesh, &options->progress, grid));
    if (owner->has_instances) {
        vxsi_weak_ref_set(&owner->decoded, *grid);
    }
    return VXS_OK;
}
