/* Reading the leaves' values. Only a walk through the leaves before it finds where a leaf begins,
 * so one thread walks a batch ahead of the decoding. That thread must not also have to read the
 * whole file: the others read ahead of it, a slice each, into a ring that it and they then use.
 *
 * The ring is a cache. What it lacks is read from the file, and so is anything damaged, so that a
 * message has the file's offsets. */
#include "device/cluster.h"
#include "grid/draft.h"
#include "io/intake.h"
#include "io/message.h"
#include "io/tasks.h"
#include "io/vdb/reader.h"

/* The ring holds the batches that are being decoded, walked and read. */
enum { BATCH_BYTES = 4 << 20, RING_BATCHES = 3, LEAVES_PER_REPORT = 16384 };

/* Where a batch's pieces lie in the file, and what the ring does while they are decoded. */
typedef struct located_batch {
    uint64_t starts[VXSI_MOST_BATCH_TASKS + 1];
    uint64_t piece_count;
    uint64_t held_end;             /* it holds the batch, and what follows, up to here */
    uint64_t read_first, read_end; /* and gains these bytes */
} located_batch;

typedef struct leaf_reader {
    const vxsi_vdb_topology *topology;
    vxsi_cursor *walker;
    uint64_t end;        /* of the tree */
    uint64_t first_leaf; /* that this process holds */
    uint64_t piece_leaves, batch_leaves;
    located_batch batches[2];
    uint8_t *ring; /* a byte's place is its offset, modulo the size */
    uint64_t ring_size;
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

/* An old leaf repeats its origin, and may have spare buffers after its values. */
static vxs_status read_old_leaf(vxsi_cursor *cursor, const vxsi_vdb_coding *coding,
                                vxsi_vdb_node node)
{
    int8_t buffer_count = 0;
    VXSI_TRY(vxsi_cursor_skip(cursor, sizeof(vxs_coord)));
    VXSI_TRY(VXSI_READ(cursor, buffer_count));
    if (buffer_count < 1) {
        return VXSI_FAIL_DAMAGED(cursor->offset - 1, "a leaf has %d buffers", buffer_count);
    }
    for (; buffer_count; buffer_count--, node.values = NULL) {
        VXSI_TRY(vxsi_vdb_decode_values(cursor, coding, &node));
    }
    return VXS_OK;
}

/* Reads on from the leaf's mask. */
static vxs_status read_values(vxsi_cursor *cursor, const vxsi_vdb_coding *coding,
                              const vxsi_vdb_node *node)
{
    if (vxsi_vdb_is_bits(coding->type)) {
        return read_bool_leaf(cursor, coding->type, node);
    }
    return coding->is_old ? read_old_leaf(cursor, coding, *node)
                          : vxsi_vdb_decode_values(cursor, coding, node);
}

vxs_status vxsi_vdb_skip_leaves(vxsi_cursor *cursor, const vxsi_vdb_coding *coding, uint64_t count,
                                const vxs_progress *progress)
{
    vxs_mask mask;
    vxsi_vdb_node node = {.slots = VXS_LEAF_VOXELS, .active = mask.words};
    for (uint64_t done = 1; done <= count; done++) {
        VXSI_TRY(VXSI_READ(cursor, mask));
        VXSI_TRY(read_values(cursor, coding, &node));
        VXSI_TRY(done % LEAVES_PER_REPORT ? VXS_OK : vxsi_progress_report(progress, 0));
    }
    return VXS_OK;
}

static vxs_status read_leaf(vxsi_cursor *cursor, const vxsi_vdb_topology *topology,
                            uint64_t ordinal, vxsi_vdb_node node)
{
    cursor->offset = topology->starts ? topology->starts[ordinal] : cursor->offset;
    vxs_mask mask;
    VXSI_TRY(VXSI_READ(cursor, mask));
    if (memcmp(&mask, &topology->masks[ordinal], sizeof mask) != 0) {
        vxs_coord at = topology->origins[ordinal];
        return VXSI_FAIL_DAMAGED(cursor->offset - sizeof mask,
                                 "the two masks of the leaf at (%d, %d, %d) differ", at.x, at.y,
                                 at.z);
    }
    node.active = mask.words;
    return read_values(cursor, &topology->coding, &node);
}

/* A leaf's inactive values are stored wide, so one leaf at a time is decoded wide. */
static vxs_status store_halves(void *const *runs, uint64_t leaf, const vxsi_vdb_type *type,
                               const uint8_t *values)
{
    uint16_t halves[VXS_LEAF_VOXELS * VXSI_VDB_LARGEST_VALUE / sizeof(float)];
    VXSI_TRY(vxsi_vdb_narrow(type, values, VXS_LEAF_VOXELS, (uint8_t *)halves));
    for (size_t c = 0; c < type->channels; c++) {
        for (size_t i = 0; i < VXS_LEAF_VOXELS; i++) {
            ((uint16_t *)runs[c])[leaf * VXS_LEAF_VOXELS + i] = halves[i * type->channels + c];
        }
    }
    return VXS_OK;
}

static vxs_status decode_leaves(vxsi_cursor *cursor, const vxsi_vdb_topology *topology,
                                uint64_t first, uint64_t count, void *const *runs)
{
    const vxsi_vdb_type *type = topology->coding.type;
    bool is_direct = type->channels == 1 && !topology->keeps_halves;
    vxsi_vdb_node node = {.slots = VXS_LEAF_VOXELS};
    VXSI_FREED uint8_t *block = NULL;
    VXSI_TRY(vxsi_vdb_node_allocate(&node, &topology->coding, &block));
    for (uint64_t leaf = 0; leaf < count; leaf++) {
        if (is_direct) {
            node.values = (uint8_t *)runs[0] + leaf * VXS_LEAF_VOXELS * type->element_size;
        }
        VXSI_TRY(read_leaf(cursor, topology, first + leaf, node));
        if (topology->keeps_halves) {
            VXSI_TRY(store_halves(runs, leaf, type, node.values));
        } else if (!is_direct) {
            vxsi_vdb_split_channels(runs, leaf, type->element_size, node.values);
        }
    }
    return VXS_OK;
}

/* The bytes that the ring holds in a row from that offset on. There may be none. */
static vxsi_source held_from(const leaf_reader *reader, uint64_t offset, uint64_t held_end)
{
    uint64_t place = offset < held_end ? offset % reader->ring_size : 0;
    uint64_t size = offset < held_end ? VXSI_MIN(held_end - offset, reader->ring_size - place) : 0;
    return (vxsi_source){
        .descriptor = -1, .memory = size ? reader->ring + place : NULL, .size = size};
}

/* Damage is left for the piece's decoding to report, so that the earliest in the file is named. */
static vxs_status walk_piece(const leaf_reader *reader, uint64_t count, uint64_t held_end)
{
    const vxsi_vdb_coding *coding = &reader->topology->coding;
    vxsi_source held = held_from(reader, reader->walker->offset, held_end);
    vxsi_cursor cursor = vxsi_cursor_at(&held, 0, held.size, 0);
    if (held.size && vxsi_vdb_skip_leaves(&cursor, coding, count, NULL) == VXS_OK) {
        reader->walker->offset += cursor.offset;
        return VXS_OK;
    }
    vxs_status status = vxsi_vdb_skip_leaves(reader->walker, coding, count, NULL);
    if (status == VXS_ERROR_FORMAT) {
        reader->walker->offset = reader->end;
        return VXS_OK;
    }
    return status;
}

static vxs_status locate_batch(void *context, uint64_t first, uint64_t count)
{
    leaf_reader *reader = context;
    if (first == reader->first_leaf) {
        reader->batch_leaves = count;
    }
    uint64_t number = (first - reader->first_leaf) / reader->batch_leaves;
    located_batch *batch = &reader->batches[number % 2];
    const located_batch *before = &reader->batches[1 - number % 2];
    batch->starts[0] = reader->walker->offset;
    batch->piece_count = 0;
    for (uint64_t done = 0; done < count; done += reader->piece_leaves) {
        VXSI_TRY(
            walk_piece(reader, VXSI_MIN(reader->piece_leaves, count - done), before->held_end));
        batch->starts[++batch->piece_count] = reader->walker->offset;
    }
    batch->held_end = before->read_end;
    batch->read_end =
        reader->ring ? VXSI_MIN(batch->starts[0] + reader->ring_size, reader->end) : 0;
    batch->read_first =
        VXSI_MIN(VXSI_MAX(batch->held_end, reader->walker->offset), batch->read_end);
    return VXS_OK;
}

static vxs_status read_slice(const leaf_reader *reader, const located_batch *batch, uint64_t piece)
{
    uint64_t bytes = batch->read_end - batch->read_first;
    uint64_t offset = batch->read_first + bytes * piece / batch->piece_count;
    uint64_t end = batch->read_first + bytes * (piece + 1) / batch->piece_count;
    while (offset < end) {
        uint64_t size = held_from(reader, offset, end).size;
        VXSI_TRY(vxsi_source_read(reader->topology->source, offset,
                                  reader->ring + offset % reader->ring_size, size));
        offset += size;
    }
    return VXS_OK;
}

static vxs_status decode_piece(void *context, uint64_t first, uint64_t count, void *const *runs)
{
    const leaf_reader *reader = context;
    uint64_t done = first - reader->first_leaf;
    const located_batch *batch = &reader->batches[done / reader->batch_leaves % 2];
    uint64_t piece = done % reader->batch_leaves / reader->piece_leaves;
    uint64_t offset = batch->starts[piece];
    uint64_t size = batch->starts[piece + 1] - offset;
    vxsi_source held = held_from(reader, offset, batch->held_end);
    vxsi_cursor in_ring = vxsi_cursor_at(&held, 0, held.size, 0);
    vxs_status status = held.size && held.size >= size
                            ? decode_leaves(&in_ring, reader->topology, first, count, runs)
                            : VXS_ERROR_FORMAT;
    if (status == VXS_ERROR_FORMAT) {
        VXSI_CURSOR in_file = vxsi_cursor_at(reader->topology->source, offset, reader->end,
                                             VXSI_MIN(size, (uint64_t)VXSI_VDB_READ_AHEAD));
        status = decode_leaves(&in_file, reader->topology, first, count, runs);
    }
    return status == VXS_OK ? read_slice(reader, batch, piece) : status;
}

/* For leaves that have been located already. Few of them follow each other. */
static vxs_status decode_scattered(void *context, uint64_t first, uint64_t count, void *const *runs)
{
    enum { READ_AHEAD = 16 << 10 };
    const leaf_reader *reader = context;
    VXSI_CURSOR cursor = vxsi_cursor_at(reader->topology->source, 0, reader->end, READ_AHEAD);
    return decode_leaves(&cursor, reader->topology, first, count, runs);
}

/* Enough for leaves that are stored whole, and less where the file's are on average far smaller. */
static uint64_t choose_ring_size(const leaf_reader *reader, uint64_t batch_leaves)
{
    enum { LEAF_OVERHEAD = 96 };
    const vxsi_vdb_topology *topology = reader->topology;
    if (topology->source->memory || topology->leaf_count <= RING_BATCHES * batch_leaves) {
        return 0;
    }
    uint64_t whole = VXS_LEAF_VOXELS * topology->coding.stored_size + LEAF_OVERHEAD;
    uint64_t mean = (reader->end - reader->walker->offset) / topology->leaf_count;
    return RING_BATCHES * batch_leaves * VXSI_MIN(whole, 2 * mean);
}

vxs_status vxsi_vdb_read_leaves(vxsi_cursor *cursor, const vxsi_vdb_topology *topology,
                                vxs_draft *draft)
{
    const vxs_progress *progress = topology->progress;
    leaf_reader reader = {.topology = topology, .walker = cursor, .end = cursor->end};
    vxsi_filling filling = {.array_count = topology->coding.type->channels,
                            .look_ahead = locate_batch,
                            .fill = decode_piece,
                            .context = &reader,
                            .progress = progress};
    for (uint32_t channel = 0; channel < filling.array_count; channel++) {
        filling.arrays[channel] = vxsi_draft_leaves(draft, channel);
    }
    uint64_t tasks = vxsi_batch_tasks(&topology->claim.devices->threads);
    uint64_t piece_bytes = VXSI_MIN(BATCH_BYTES / tasks, (uint64_t)VXSI_PIECE_BYTES);
    reader.piece_leaves = filling.piece_elements =
        piece_bytes / (VXS_LEAF_VOXELS * topology->coding.value_size);
    if (topology->starts) {
        filling.look_ahead = NULL;
        filling.fill = decode_scattered;
        VXSI_TRY(vxsi_fill_arrays(&filling));
        return vxsi_progress_report(progress, 1);
    }
    VXSI_FREED uint8_t *ring = NULL;
    reader.ring_size = choose_ring_size(&reader, tasks * reader.piece_leaves);
    VXSI_TRY(reader.ring_size ? VXSI_NEW(ring, reader.ring_size) : VXS_OK);
    reader.ring = ring;
    vxsi_own_share(vxsi_draft_leaves(draft, 0), &reader.first_leaf, &(uint64_t){0});
    VXSI_TRY(vxsi_vdb_skip_leaves(cursor, &topology->coding, reader.first_leaf, progress));
    VXSI_TRY(vxsi_fill_arrays(&filling));
    return vxsi_progress_report(progress, 1);
}
