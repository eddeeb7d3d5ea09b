/* Reading one grid from its buffer, a batch of leaves at a time. */
#include "device/device_mesh.h"
#include "io/nvdb/reader.h"
#include "io/tasks.h"

#include <voxspan/draft.h>

VXSI_DEFINE_OWNED(vxs_draft, vxs_draft_release)

typedef struct leaf_batch {
    const vxsi_nvdb_reader *reader;
    uint64_t first, count;
    uint8_t *elements;
    size_t leaf_bytes, stride;
} leaf_batch;

static void free_reader(vxsi_nvdb_reader *reader)
{
    free(reader->claimed);
    free(reader->leaves);
    free(reader->tiles);
}

static vxs_status make_draft(const vxsi_nvdb_reader *reader, const vxsi_listed_grid *listed,
                             vxs_device_mesh *device_mesh, vxs_draft **draft)
{
    const vxsi_nvdb_type *type = reader->entry->value_type;
    size_t value_size = (size_t)type->element_size * type->channels;
    VXSI_FREED vxs_coord *origins = NULL;
    VXSI_FREED vxs_mask *masks = NULL;
    VXSI_FREED vxs_tile *tiles = NULL;
    VXSI_FREED uint8_t *values = NULL;
    VXSI_TRY(VXSI_NEW(origins, reader->leaf_count));
    VXSI_TRY(VXSI_NEW(masks, reader->leaf_count));
    VXSI_TRY(VXSI_NEW(tiles, reader->tile_count));
    VXSI_TRY(VXSI_NEW(values, (reader->tile_count + 1) * value_size));
    for (size_t i = 0; i < reader->leaf_count; i++) {
        vxsi_nvdb_leaf leaf = vxsi_nvdb_leaf_at(reader, reader->leaves[i]);
        origins[i] = vxs_coord_of(leaf.low.x & ~7, leaf.low.y & ~7, leaf.low.z & ~7);
        masks[i] = leaf.active;
    }
    VXSI_TRY(vxsi_nvdb_decode_tile(reader, reader->root + reader->shape.background, false, values));
    for (size_t i = 0; i < reader->tile_count; i++) {
        tiles[i] = reader->tiles[i].tile;
        VXSI_TRY(vxsi_nvdb_decode_tile(reader, reader->tiles[i].value, tiles[i].active,
                                       values + (i + 1) * value_size));
    }
    vxs_grid_desc desc = {sizeof desc,
                          listed->name,
                          listed->grid_class,
                          type->element,
                          type->channels,
                          .background = values,
                          .transform = &listed->transform};
    vxs_layout layout = {sizeof layout, reader->leaf_count, origins, masks, reader->tile_count,
                         tiles,         values + value_size};
    return vxsi_blame_file(vxs_draft_from_layout(device_mesh, &desc, &layout, draft));
}

static vxs_status decode_leaves(void *context, uint64_t task)
{
    const leaf_batch *batch = context;
    uint64_t end = VXSI_MIN((task + 1) * VXSI_NVDB_TASK_LEAVES, batch->count);
    for (uint64_t i = task * VXSI_NVDB_TASK_LEAVES; i < end; i++) {
        VXSI_TRY(vxsi_nvdb_decode_leaf(batch->reader, batch->reader->leaves[batch->first + i],
                                       batch->elements + i * batch->leaf_bytes, batch->stride));
    }
    return VXS_OK;
}

static vxs_status fill_draft(const vxsi_nvdb_reader *reader, const vxs_progress *progress,
                             vxs_draft *draft)
{
    const vxsi_nvdb_type *type = reader->entry->value_type;
    uint64_t total = reader->leaf_count;
    uint64_t capacity = VXSI_MIN(vxsi_batch_tasks(reader->threads) * VXSI_NVDB_TASK_LEAVES, total);
    leaf_batch batch = {.reader = reader,
                        .leaf_bytes = (size_t)VXS_LEAF_VOXELS * type->element_size};
    batch.stride = capacity * batch.leaf_bytes;
    VXSI_FREED uint8_t *elements = NULL;
    VXSI_TRY(VXSI_NEW(elements, batch.stride * type->channels));
    batch.elements = elements;
    for (; batch.first < total; batch.first += capacity) {
        VXSI_TRY(vxsi_progress_report(progress, (double)batch.first / (double)total));
        batch.count = VXSI_MIN(capacity, total - batch.first);
        VXSI_TRY(vxsi_run_tasks(reader->threads, vxsi_divide_up(batch.count, VXSI_NVDB_TASK_LEAVES),
                                decode_leaves, &batch));
        for (uint32_t channel = 0; channel < type->channels; channel++) {
            VXSI_TRY(vxs_draft_write_values(draft, channel, batch.first, batch.count,
                                            elements + channel * batch.stride));
        }
    }
    return vxsi_progress_report(progress, 1);
}

static vxs_status check_buffer(vxsi_nvdb_reader *reader, bool verify)
{
    const vxsi_nvdb_entry *entry = reader->entry;
    memcpy(&reader->header, reader->buffer, sizeof reader->header);
    if (reader->header.size != entry->payload.size ||
        reader->header.type != entry->tree_type->code) {
        return VXSI_FAIL(VXS_ERROR_FORMAT, "the file changed while it was open");
    }
    VXSI_TRY(vxsi_nvdb_find_root(reader));
    VXSI_TRY(verify ? vxsi_nvdb_check_head(reader) : VXS_OK);
    VXSI_TRY(vxsi_nvdb_walk(reader));
    return verify ? vxsi_nvdb_check_tail(reader) : VXS_OK;
}

vxs_status vxsi_nvdb_read(const vxs_file *file, size_t position, vxs_device_mesh *device_mesh,
                          const vxs_read_options *options, vxs_grid **grid)
{
    const vxsi_listed_grid *listed = &file->grids[position];
    const vxsi_nvdb_entry *entry = (const vxsi_nvdb_entry *)file->details + position;
    const vxsi_nvdb_payload *payload = &entry->payload;
    if (!listed->readable) {
        return VXSI_FAIL(VXS_ERROR_UNSUPPORTED, "Voxspan cannot read %s of type \"%s\"%s",
                         entry->value_type == entry->tree_type ? "grids" : "channels",
                         listed->type_name,
                         entry->tree_type->code == VXSI_NVDB_POINT_INDEX ? " (point data)" : "");
    }
    VXSI_TRY(vxsi_progress_report(&options->progress, 0));
    __attribute__((cleanup(free_reader)))
    vxsi_nvdb_reader reader = {.entry = entry,
                               .threads = vxsi_device_mesh_threads(device_mesh),
                               .shape = vxsi_nvdb_type_shape(entry->tree_type)};
    VXSI_CURSOR cursor =
        vxsi_cursor_at(payload->source, payload->offset + payload->start, payload->end, 0);
    VXSI_FREED uint8_t *unpacked = NULL;
    if (payload->codec == VXSI_NVDB_CODEC_NONE) {
        VXSI_TRY(vxsi_cursor_take(&cursor, payload->size, &reader.buffer));
    } else {
        VXSI_TRY(VXSI_NEW(unpacked, payload->size));
        VXSI_TRY(vxsi_nvdb_unpack(payload, reader.threads, 0, payload->size, unpacked));
        reader.buffer = unpacked;
    }
    VXSI_TRY(check_buffer(&reader, !options->ignore_checksum));
    VXSI_OWNED(vxs_draft) draft = NULL;
    VXSI_TRY(make_draft(&reader, listed, device_mesh, &draft));
    VXSI_TRY(fill_draft(&reader, &options->progress, draft));
    if (entry->unread_blinds) {
        vxsi_warn(device_mesh, "%s: the blind data of grid %s is not read", file->path,
                  vxsi_quote(listed->name).text);
    }
    vxs_draft *filled = NULL;
    VXSI_MOVE(filled, draft);
    return vxs_draft_commit(filled, grid);
}
