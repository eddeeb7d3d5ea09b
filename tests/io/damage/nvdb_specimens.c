#include "io/nvdb/layout.h"
#include "specimens.h"

#include <zlib.h>

static vxsi_nvdb_header *header_of(const specimen *raw)
{
    return (void *)raw->bytes.data;
}

/* The buffer of an uncompressed file of one grid, without a checksum. */
static specimen *add_raw(specimens *list, const char *suffix, const specimen *source)
{
    vxsi_nvdb_record record;
    memcpy(&record, source->bytes.data + sizeof(vxsi_nvdb_segment), sizeof record);
    specimen *added = add_specimen(list, suffix);
    append_bytes(added, source->bytes.data + source->bytes.size - record.buffer_size,
                 record.buffer_size);
    header_of(added)->magic = VXSI_NVDB_MAGIC(1);
    header_of(added)->head_crc = header_of(added)->tail_crc = VXSI_NVDB_NO_CRC;
    return added;
}

/* Ends a raw buffer with one array. */
static void append_blind(specimen *raw, vxsi_nvdb_blind blind, size_t size)
{
    blind.offset = sizeof blind;
    header_of(raw)->blind_offset = raw->bytes.size;
    header_of(raw)->blind_count = 1;
    append_bytes(raw, &blind, sizeof blind);
    append_bytes(raw, memset(test_alloc(size, 1), 'A', size), size);
    header_of(raw)->size = raw->bytes.size;
}

/* An int64 grid has the nodes of an index grid, whose leaves begin with two offsets. */
static void add_index_grids(specimens *list)
{
    test_model *model = test_model_create(&SIZED(vxs_grid_desc, .type = VXS_TYPE_INT64));
    test_model_add_tile(model, (vxs_tile){{8, 0, 0}, 8, 1}, &(int64_t){1});
    test_model_set(model, vxs_coord_of(1, 2, 3), &(int64_t){2}, true);
    const specimen *source =
        add_written(list, "indices.nvdb", test_model_grid(model, list->device_mesh), NULL,
                    (vxs_write_options){.codec = VXS_CODEC_NONE});
    for (uint32_t type = VXSI_NVDB_INDEX; type <= VXSI_NVDB_ON_INDEX; type++) {
        specimen *added = add_raw(list, "index.nvdb", source);
        header_of(added)->type = type;
        header_of(added)->version =
            type == VXSI_NVDB_INDEX ? VXSI_NVDB_VERSION(4, 2) : VXSI_NVDB_VERSION(7, 0);
        append_blind(added,
                     (vxsi_nvdb_blind){
                         .count = 520, .value_size = 4, .type = VXSI_NVDB_FLOAT, .name = "heat"},
                     520 * sizeof(float));
    }
}

/* A checksum of the kind that began after 32.6. The tail is too short to hold a block. */
static void add_checksummed(specimens *list, const specimen *source)
{
    specimen *added = add_raw(list, "checksum.nvdb", source);
    vxsi_nvdb_header *header = header_of(added);
    header->version = VXSI_NVDB_VERSION(7, 0);
    header->head_crc = (uint32_t)crc32_z(0, added->bytes.data + VXSI_NVDB_CHECKED_FROM,
                                         sizeof *header - VXSI_NVDB_CHECKED_FROM);
    header->tail_crc = 0;
}

/* Warp leaves a compressed payload's own length out of the size in its record. */
static void add_as_from_warp(specimens *list, const specimen *source)
{
    specimen *added = add_specimen(list, "warp.nvdb");
    append_bytes(added, source->bytes.data, source->bytes.size);
    vxsi_nvdb_record *record = (void *)(added->bytes.data + sizeof(vxsi_nvdb_segment));
    record->payload_size -= sizeof(uint64_t);
}

void add_nvdb_specimens(specimens *list)
{
    vxs_device_mesh *device_mesh = list->device_mesh;
    vxs_write_options plain = {.codec = VXS_CODEC_NONE};
    for (const vxs_grid_desc *type = specimen_types; type->channels; type++) {
        /* The nodes below a root take 300 KB or more, so few types have them. */
        bool has_leaves = type->type == VXS_TYPE_BOOL || type->type == VXS_TYPE_MASK ||
                          (type->type == VXS_TYPE_FLOAT && type->channels == 3);
        add_written(list, "type.nvdb", small_tree(device_mesh, *type, has_leaves), NULL, plain);
    }
    vxs_grid *root = small_tree(device_mesh, (vxs_grid_desc){.name = "a"}, false);
    vxs_grid *band = small_tree(device_mesh,
                                (vxs_grid_desc){.grid_class = VXS_CLASS_LEVEL_SET,
                                                .background = &(float){3},
                                                .transform = &specimen_transform},
                                true);
    for (size_t i = 0; i < test_codec_count; i++) {
        add_written(list, "codec.nvdb", band, NULL, (vxs_write_options){.codec = test_codecs[i]})
            ->typical = true;
        const specimen *added = add_written(list, "root.nvdb", root, NULL,
                                            (vxs_write_options){.codec = test_codecs[i]});
        if (test_codecs[i] != VXS_CODEC_NONE) {
            add_as_from_warp(list, added);
        }
    }
    for (vxs_quantize bits = VXS_QUANTIZE_4; bits <= VXS_QUANTIZE_AUTO; bits++) {
        add_written(list, "codes.nvdb", band, NULL,
                    (vxs_write_options){.codec = VXS_CODEC_NONE,
                                        .quantize = bits,
                                        .max_error = bits == VXS_QUANTIZE_AUTO ? 0.1 : 0})
            ->typical = bits == VXS_QUANTIZE_AUTO;
    }
    /* A file is any number of segments, so a cut between two goes unnoticed. */
    const specimen *smallest = add_written(list, "root.nvdb", root, NULL, plain);
    add_written(list, "two.nvdb", root, root, plain)->shortest = smallest->bytes.size;
    add_checksummed(list, smallest);
    specimen *named = add_raw(list, "name.nvdb", smallest);
    header_of(named)->flags |= VXSI_NVDB_HAS_LONG_NAME;
    append_blind(named, (vxsi_nvdb_blind){.count = 288, .data_class = VXSI_NVDB_BLIND_NAME}, 288);
    add_index_grids(list);
}
