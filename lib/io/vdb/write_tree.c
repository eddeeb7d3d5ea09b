/* Encoding a planned tree. */
#include "device/cluster.h"
#include "grid/grid.h"
#include "io/intake.h"
#include "io/vdb/writer.h"

/* The values of one piece stay in a core's cache. */
enum { PIECE_BYTES = 256 << 10 };

static vxs_status allow_cancel(void *context, uint64_t first_piece)
{
    const vxsi_vdb_plan *plan = context;
    (void)first_piece;
    return vxsi_progress_report(&plan->progress, 0);
}

VXSI_INLINE void place_tiles(const vxsi_vdb_plan *plan, const vxsi_vdb_planned_branch *branch,
                             uint64_t *active, uint8_t *values, size_t size)
{
    for (size_t i = branch->tiles.first; i < branch->tiles.end; i++) {
        size_t slot = vxsi_vdb_slot_of(branch->level, plan->tiles[i].origin);
        vxsi_vdb_set_bit(active, slot, plan->tiles[i].active);
        memcpy(values + slot * size, plan->tile_values + i * size, size);
    }
}

static vxs_status encode_branch(void *context, uint64_t piece, vxsi_bytes *bytes)
{
    const vxsi_vdb_plan *plan = context;
    const vxsi_vdb_planned_branch *branch = &plan->branches[piece];
    bool upper = branch->level == VXSI_LEVEL_UPPER;
    uint64_t children[VXSI_VDB_MOST_WORDS] = {0};
    uint64_t active[VXSI_VDB_MOST_WORDS] = {0};
    vxsi_vdb_node node = {vxsi_vdb_slots(branch->level), active, children, NULL, NULL};
    VXSI_FREED uint8_t *block = NULL;
    VXSI_TRY(vxsi_vdb_node_allocate(&node, &plan->coding, &block));
    vxsi_repeat(node.values, node.slots, plan->coding.background, plan->coding.value_size);
    VXSI_VDB_WITH_SIZE(plan->coding.value_size, place_tiles, plan, branch, active, node.values);
    for (size_t i = branch->children.first; i < branch->children.end; i++) {
        vxs_coord origin = upper ? plan->branches[i].origin : plan->origins[i];
        vxsi_vdb_set_bit(children, vxsi_vdb_slot_of(branch->level, origin), true);
    }

    if (upper) {
        vxsi_bytes_put(bytes, &branch->origin, sizeof branch->origin);
    }
    vxsi_bytes_put(bytes, children, node.slots / 8);
    vxsi_bytes_put(bytes, active, node.slots / 8);
    VXSI_TRY(vxsi_vdb_encode_values(bytes, &plan->coding, &node));
    if (!upper) {
        vxsi_bytes_put(bytes, plan->masks + branch->children.first,
                       (branch->children.end - branch->children.first) * sizeof(vxs_mask));
    }
    return VXS_OK;
}

/* Half storage leaves root tiles unrounded, but a level set's must follow its background. */
static const uint8_t *root_tile_value(const vxsi_vdb_plan *plan, size_t tile)
{
    size_t size = plan->coding.value_size;
    const uint8_t *value = plan->tile_values + tile * size;
    bool inside =
        !plan->tiles[tile].active && memcmp(value, plan->exact.minus_background, size) == 0;
    return inside ? plan->coding.minus_background : value;
}

/* Each thread holds a branch's values, and two batches their bytes, of which tiles make the most.
 */
static uint64_t branch_scratch_bytes(const vxsi_vdb_plan *plan, uint64_t batch)
{
    uint64_t upper = VXSI_VDB_UPPER_SLOTS * plan->coding.value_size;
    uint64_t busy = VXSI_MIN(VXSI_MIN(plan->upper_count, batch), plan->threads->count);
    uint64_t stored = VXSI_MIN(VXSI_MIN(plan->upper_count, plan->tile_count), 2 * batch);
    return (3 * busy + stored) * upper;
}

vxs_status vxsi_vdb_write_topology(vxsi_stream *stream, vxsi_vdb_plan *plan)
{
    enum { BUFFERS_PER_LEAF = 1 };
    VXSI_BYTES root = {0};
    VXSI_PUT(&root, int32_t, BUFFERS_PER_LEAF);
    vxsi_bytes_put(&root, plan->coding.background, plan->coding.value_size);
    VXSI_PUT(&root, uint32_t, plan->root_tile_count);
    VXSI_PUT(&root, uint32_t, plan->upper_count);
    for (size_t i = 0; i < plan->root_tile_count; i++) {
        vxsi_bytes_put(&root, &plan->tiles[i].origin, sizeof(vxs_coord));
        vxsi_bytes_put(&root, root_tile_value(plan, i), plan->coding.value_size);
        VXSI_PUT(&root, uint8_t, plan->tiles[i].active != 0);
    }
    VXSI_TRY(vxsi_stream_append(stream, &root));
    VXSI_CLAIM claim = {plan->claim.devices, 0};
    stream->batch = vxsi_intake_batch(claim.devices, PIECE_BYTES);
    VXSI_TRY(vxsi_claim_scratch(&claim, branch_scratch_bytes(plan, stream->batch)));
    vxsi_pieces pieces = {plan->branch_count, allow_cancel, encode_branch, plan};
    return vxsi_stream_append_pieces(stream, plan->threads, &pieces);
}

vxs_status vxsi_vdb_fetch_leaves(void *context, uint64_t first_piece)
{
    vxsi_vdb_leaf_writer *writer = context;
    const vxsi_vdb_plan *plan = writer->plan;
    uint64_t start = first_piece * writer->piece_leaves;
    writer->first = VXSI_MAX(start, writer->begin);
    VXSI_TRY(vxsi_progress_report(&plan->progress, (double)writer->first / (double)writer->end));
    uint64_t count =
        VXSI_MIN(start + writer->batch * writer->piece_leaves, writer->end) - writer->first;
    VXSI_ENTER_GRID(plan->grid);
    for (uint32_t channel = 0; channel < plan->coding.type->channels; channel++) {
        const vxs_array *leaves = plan->grid->channels[channel].leaves;
        if (!writer->staged) {
            writer->channels[channel] = vxsi_place_in(leaves, VXSI_LEADER, writer->first).data;
            continue;
        }
        writer->channels[channel] = writer->staged + channel * count * leaves->element_size;
        VXSI_TRY(vxsi_array_get(leaves, writer->first, count,
                                vxsi_private_place(writer->channels[channel])));
    }
    return VXS_OK;
}

/* A leaf of the batch as the tree's type, in the node's own room or in place. */
static uint8_t *values_of(const vxsi_vdb_leaf_writer *writer, uint64_t leaf, vxsi_vdb_node room)
{
    const vxsi_vdb_plan *plan = writer->plan;
    size_t size = plan->grid->desc->element_size;
    uint8_t *values = (uint8_t *)writer->channels[0] + leaf * VXS_LEAF_VOXELS * size;
    if (plan->coding.type->channels > 1) {
        values = plan->widens ? room.scratch : room.values;
        vxsi_vdb_join_channels(writer->channels, leaf, size, values);
    }
    if (plan->widens) {
        vxsi_vdb_widen(plan->coding.type, values, VXS_LEAF_VOXELS, room.values);
    }
    return plan->widens ? room.values : values;
}

static void put_bool_leaf(vxsi_bytes *bytes, vxs_coord origin, const uint8_t *values)
{
    vxs_mask bits = {0};
    for (size_t slot = 0; slot < VXS_LEAF_VOXELS; slot++) {
        vxsi_vdb_set_bit(bits.words, slot, values[slot]);
    }
    vxsi_bytes_put(bytes, &origin, sizeof origin);
    vxsi_bytes_put(bytes, &bits, sizeof bits);
}

vxs_status vxsi_vdb_encode_leaves(void *context, uint64_t piece, vxsi_bytes *bytes)
{
    const vxsi_vdb_leaf_writer *writer = context;
    const vxsi_vdb_plan *plan = writer->plan;
    const vxsi_vdb_type *type = plan->coding.type;
    vxsi_vdb_node room = {.slots = VXS_LEAF_VOXELS};
    VXSI_FREED uint8_t *block = NULL;
    VXSI_TRY(vxsi_vdb_node_allocate(&room, &plan->coding, &block));
    uint64_t end = VXSI_MIN((piece + 1) * writer->piece_leaves, writer->end);
    for (uint64_t ordinal = VXSI_MAX(piece * writer->piece_leaves, writer->begin); ordinal < end;
         ordinal++) {
        vxsi_vdb_node node = room;
        node.values = values_of(writer, ordinal - writer->first, room);
        node.active = plan->masks[ordinal].words;
        vxsi_bytes_put(bytes, node.active, sizeof(vxs_mask));
        if (type->element == VXS_TYPE_BOOL) {
            put_bool_leaf(bytes, plan->origins[ordinal], node.values);
        } else if (type->element == VXS_TYPE_MASK) {
            vxsi_bytes_put(bytes, &plan->origins[ordinal], sizeof(vxs_coord));
        } else {
            VXSI_TRY(vxsi_vdb_encode_values(bytes, &plan->coding, &node));
        }
    }
    return VXS_OK;
}

vxs_status vxsi_vdb_write_leaves(vxsi_stream *stream, const vxsi_vdb_plan *plan)
{
    vxs_device_mesh *devices = plan->claim.devices;
    uint64_t leaf_bytes = VXS_LEAF_VOXELS * plan->coding.value_size;
    vxsi_vdb_leaf_writer writer = {.plan = plan,
                                   .piece_leaves = PIECE_BYTES / leaf_bytes,
                                   .batch = vxsi_intake_batch(devices, PIECE_BYTES)};
    uint64_t batch_bytes =
        VXSI_MIN(writer.batch * writer.piece_leaves, plan->leaf_count) * leaf_bytes;
    bool in_place = vxsi_on_cpu(devices) && devices->count == 1 && !devices->cluster;
    VXSI_CLAIM encoded = {devices, 0};
    VXSI_STAGING staging = {0};
    VXSI_TRY(vxsi_claim_scratch(&encoded, 2 * batch_bytes));
    VXSI_TRY(in_place ? VXS_OK : vxsi_staging_create(devices, batch_bytes, &staging));
    writer.staged = staging.data;
    vxsi_own_share(plan->grid->channels[0].leaves, &writer.begin, &writer.end);
    if (devices->cluster) {
        return vxsi_vdb_write_shares(stream, &writer);
    }
    stream->batch = writer.batch;
    vxsi_pieces pieces = {vxsi_divide_up(plan->leaf_count, writer.piece_leaves),
                          vxsi_vdb_fetch_leaves, vxsi_vdb_encode_leaves, &writer};
    return vxsi_stream_append_pieces(stream, plan->threads, &pieces);
}
