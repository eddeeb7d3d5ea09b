/* Writing each grid as a segment of its own, in the form that old and new libraries both read. */
#include "base/transform.h"
#include "device/device_mesh.h"
#include "io/message.h"
#include "io/nvdb/writer.h"

#include <float.h>
#include <math.h>

static void free_writer(vxsi_nvdb_writer *writer)
{
    for (int level = 0; level < VXS_LEVELS; level++) {
        free(writer->cubes[level].origins);
        free(writer->summaries[level]);
    }
    free(writer->origins);
    free(writer->buffer);
}

/* The type that holds the grid's values without loss, or 0. */
static uint32_t choose_type(const vxs_grid_desc *desc, vxs_quantize quantize)
{
    static const struct {
        vxs_type element;
        uint32_t by_channels[5];
    } choices[] = {
        {VXS_TYPE_FLOAT, {0, VXSI_NVDB_FLOAT, 0, VXSI_NVDB_VEC3F, VXSI_NVDB_VEC4F}},
        {VXS_TYPE_HALF, {0, VXSI_NVDB_FLOAT, 0, VXSI_NVDB_VEC3F, VXSI_NVDB_VEC4F}},
        {VXS_TYPE_DOUBLE, {0, VXSI_NVDB_DOUBLE, 0, VXSI_NVDB_VEC3D, VXSI_NVDB_VEC4D}},
        {VXS_TYPE_INT32, {0, VXSI_NVDB_INT32, 0, VXSI_NVDB_VEC3D, VXSI_NVDB_VEC4D}},
        {VXS_TYPE_INT64, {0, VXSI_NVDB_INT64}},
        {VXS_TYPE_BOOL, {0, VXSI_NVDB_BOOL}},
        {VXS_TYPE_MASK, {0, VXSI_NVDB_MASK}},
    };
    static const uint32_t floats[] = {[VXS_QUANTIZE_NONE] = VXSI_NVDB_FLOAT,
                                      [VXS_QUANTIZE_4] = VXSI_NVDB_FP4,
                                      [VXS_QUANTIZE_8] = VXSI_NVDB_FP8,
                                      [VXS_QUANTIZE_16] = VXSI_NVDB_FP16,
                                      [VXS_QUANTIZE_AUTO] = VXSI_NVDB_FPN};
    if (desc->type == VXS_TYPE_FLOAT && desc->channels == 1) {
        return floats[quantize];
    }
    for (size_t i = 0; i < VXSI_COUNT_OF(choices); i++) {
        if (choices[i].element == desc->type &&
            desc->channels < VXSI_COUNT_OF(choices->by_channels)) {
            return choices[i].by_channels[desc->channels];
        }
    }
    return 0;
}

static vxs_status describe(vxsi_nvdb_writer *writer)
{
    vxs_grid_desc *desc = &writer->desc;
    desc->struct_size = sizeof *desc;
    VXSI_TRY(vxs_grid_describe(writer->grid, desc));
    writer->type = vxsi_nvdb_type_of(choose_type(desc, writer->options->quantize));
    if (!writer->type->stored_size) {
        return VXSI_FAIL(
            VXS_ERROR_UNSUPPORTED,
            ".nvdb has no type for %u channel%s of this kind; it holds single numbers, "
            "and vectors of 3 or 4 halves, floats, doubles or int32s",
            desc->channels, desc->channels == 1 ? "" : "s");
    }
    if (desc->transform->kind == VXS_TRANSFORM_FRUSTUM) {
        return VXSI_FAIL(VXS_ERROR_UNSUPPORTED, ".nvdb cannot hold a frustum transform; .vdb can");
    }
    if (strlen(desc->name) > VXSI_NVDB_LONGEST_NAME) {
        return VXSI_FAIL(VXS_ERROR_RANGE, "the name is longer than %d bytes",
                         VXSI_NVDB_LONGEST_NAME);
    }
    return VXS_OK;
}

/* NanoVDB's validator refuses the other pairs of a class and a type. */
static vxs_grid_class stored_class(const vxsi_nvdb_writer *writer)
{
    const vxsi_nvdb_type *type = writer->type;
    bool is_real = type->element == VXS_TYPE_FLOAT || type->element == VXS_TYPE_DOUBLE;
    bool wants_vector = writer->desc.grid_class == VXS_CLASS_STAGGERED;
    return is_real && wants_vector == (type->channels > 1) ? writer->desc.grid_class
                                                           : VXS_CLASS_UNKNOWN;
}

static void warn_of_changes(const vxsi_nvdb_writer *writer)
{
    const vxs_device_mesh *device_mesh = vxs_grid_device_mesh(writer->grid);
    vxsi_quoted name = vxsi_quote(writer->desc.name);
    if (writer->type->element != writer->desc.type) {
        vxsi_warn(device_mesh, ".nvdb has no %s, so grid %s is widened to %s",
                  writer->desc.type == VXS_TYPE_HALF ? "half" : "vectors of integers", name.text,
                  writer->type->name);
    }
    if (stored_class(writer) != writer->desc.grid_class) {
        vxsi_warn(device_mesh, "grid %s loses its class, which .nvdb does not allow for type %s",
                  name.text, writer->type->name);
    }
    vxsi_warn_of_metadata(&vxsi_nvdb_format, writer->grid, writer->desc.metadata, name.text);
}

static vxsi_nvdb_map map_of(const vxs_transform *transform)
{
    vxsi_nvdb_map map = {.float_taper = 1, .taper = 1};
    double inverse[3][4];
    vxsi_transform_invert(transform, inverse);
    for (int row = 0; row < 3; row++) {
        for (int column = 0; column < 3; column++) {
            map.matrix[row][column] = transform->matrix[row][column];
            map.inverse[row][column] = inverse[row][column];
            map.float_matrix[row][column] = (float)map.matrix[row][column];
            map.float_inverse[row][column] = (float)inverse[row][column];
        }
        map.translation[row] = transform->matrix[row][3];
        map.float_translation[row] = (float)map.translation[row];
    }
    return map;
}

/* In NanoVDB's world box, voxel i reaches from i to i + 1. */
static void find_world_box(const vxs_transform *transform, const vxsi_nvdb_summary *all,
                           double box[2][3])
{
    for (int axis = 0; axis < 3; axis++) {
        box[0][axis] = DBL_MAX;
        box[1][axis] = -DBL_MAX;
    }
    for (int corner = 0; all->count && corner < 8; corner++) {
        double index[3] = {corner & 4 ? all->box.max.x + 1.0 : all->box.min.x,
                           corner & 2 ? all->box.max.y + 1.0 : all->box.min.y,
                           corner & 1 ? all->box.max.z + 1.0 : all->box.min.z};
        double world[3];
        vxs_transform_to_world(transform, index, world);
        for (int axis = 0; axis < 3; axis++) {
            box[0][axis] = fmin(box[0][axis], world[axis]);
            box[1][axis] = fmax(box[1][axis], world[axis]);
        }
    }
}

static uint64_t long_name_bytes(const char *name)
{
    size_t size = strlen(name) + 1;
    return size > VXSI_NVDB_NAME_BYTES
               ? sizeof(vxsi_nvdb_blind) + vxsi_round_up(size, VXSI_NVDB_ALIGNMENT)
               : 0;
}

static void add_name(vxsi_nvdb_writer *writer, vxsi_nvdb_header *header)
{
    const char *name = writer->desc.name;
    size_t size = strlen(name) + 1;
    memcpy(header->name, name, VXSI_MIN(size, sizeof header->name - 1));
    if (long_name_bytes(name)) {
        vxsi_nvdb_blind blind = {sizeof blind, size, 1, .data_class = VXSI_NVDB_BLIND_NAME};
        header->flags |= VXSI_NVDB_HAS_LONG_NAME;
        header->blind_offset = writer->size;
        header->blind_count = 1;
        memcpy(writer->buffer + writer->size, &blind, sizeof blind);
        memcpy(writer->buffer + writer->size + sizeof blind, name, size);
        writer->size += long_name_bytes(name);
    }
}

/* No checksum of the nodes suits both 32.4 and later versions, so only the head has one. */
static vxsi_nvdb_header add_header(vxsi_nvdb_writer *writer)
{
    const vxsi_nvdb_summary *all = writer->summaries[VXS_LEVEL_ROOT];
    vxsi_nvdb_header header = {.magic = VXSI_NVDB_MAGIC(0),
                               .tail_crc = VXSI_NVDB_NO_CRC,
                               .version = VXSI_NVDB_WRITTEN_VERSION,
                               .flags = VXSI_NVDB_BREADTH_FIRST,
                               .grid_count = 1,
                               .map = map_of(writer->desc.transform),
                               .grid_class = stored_class(writer),
                               .type = writer->type->code,
                               .tree = writer->tree};
    header.flags |= all->count ? VXSI_NVDB_HAS_BOXES : 0;
    header.flags |= writer->shape.moment_size > 1 ? VXSI_NVDB_HAS_STATISTICS : 0;
    find_world_box(writer->desc.transform, all, header.world_box);
    vxs_transform_voxel_size(writer->desc.transform, header.voxel_size);
    add_name(writer, &header);
    header.size = writer->size;
    memcpy(writer->buffer, &header, sizeof header);
    header.head_crc = vxsi_nvdb_crc(writer->buffer + VXSI_NVDB_CHECKED_FROM,
                                    writer->offsets[VXS_LEVEL_UPPER] - VXSI_NVDB_CHECKED_FROM);
    memcpy(writer->buffer, &header, VXSI_NVDB_CHECKED_FROM);
    return header;
}

static uint64_t hash_name(const char *name)
{
    uint64_t hash = 0;
    for (; *name; name++) {
        hash = hash * 67 + (uint8_t)*name + (hash >> 56);
    }
    return hash;
}

static vxsi_nvdb_segment segment_of(vxs_codec codec, uint16_t grid_count)
{
    static const uint16_t codecs[VXSI_CODECS] = {
        [VXS_CODEC_ZIP] = VXSI_NVDB_CODEC_ZIP, [VXS_CODEC_BLOSC] = VXSI_NVDB_CODEC_BLOSC};
    return (vxsi_nvdb_segment){VXSI_NVDB_MAGIC(0), VXSI_NVDB_WRITTEN_VERSION, grid_count,
                               codecs[codec]};
}

static vxs_status append_segment(const vxsi_nvdb_writer *writer, const vxsi_nvdb_header *header,
                                 vxsi_sink *sink)
{
    const char *name = writer->desc.name;
    vxsi_nvdb_segment segment = segment_of(writer->options->codec, 1);
    vxsi_nvdb_record record = {.buffer_size = header->size,
                               .name_hash = hash_name(name),
                               .active_voxels = header->tree.active_voxels,
                               .type = header->type,
                               .grid_class = header->grid_class,
                               .box = writer->summaries[VXS_LEVEL_ROOT]->box,
                               .name_size = (uint32_t)strlen(name) + 1,
                               .node_counts = {[VXSI_NVDB_ROOT] = 1},
                               .codec = segment.codec,
                               .version = header->version};
    memcpy(record.world_box, header->world_box, sizeof record.world_box);
    memcpy(record.voxel_size, header->voxel_size, sizeof record.voxel_size);
    memcpy(record.node_counts, header->tree.node_counts, sizeof header->tree.node_counts);
    memcpy(record.active_tiles, header->tree.active_tiles, sizeof record.active_tiles);
    VXSI_TRY(vxsi_sink_write(sink, sink->size, &segment, sizeof segment));
    uint64_t record_offset = sink->size;
    VXSI_TRY(vxsi_sink_write(sink, sink->size, &record, sizeof record));
    VXSI_TRY(vxsi_sink_write(sink, sink->size, name, record.name_size));
    uint64_t payload_offset = sink->size;
    VXSI_TRY(vxsi_nvdb_pack(writer, sink));
    record.payload_size = sink->size - payload_offset;
    return vxsi_sink_write(sink, record_offset, &record, sizeof record);
}

static vxs_status write_grid(vxsi_nvdb_writer *writer, vxsi_sink *sink)
{
    VXSI_TRY(describe(writer));
    writer->shape = vxsi_nvdb_type_shape(writer->type);
    writer->threads = vxsi_device_mesh_threads(vxs_grid_device_mesh(writer->grid));
    VXSI_TRY(vxsi_nvdb_begin_tree(writer, long_name_bytes(writer->desc.name)));
    VXSI_TRY(vxsi_nvdb_add_leaves(writer));
    vxsi_nvdb_finish_tree(writer);
    vxsi_nvdb_header header = add_header(writer);
    warn_of_changes(writer);
    return append_segment(writer, &header, sink);
}

vxs_status vxsi_nvdb_write(vxsi_sink *sink, vxs_grid *const *grids, size_t grid_count,
                           const vxs_write_options *options)
{
    if (!grid_count) {
        vxsi_nvdb_segment empty = segment_of(options->codec, 0);
        return vxsi_sink_write(sink, 0, &empty, sizeof empty);
    }
    if (grid_count > VXSI_NVDB_MOST_GRIDS) {
        return VXSI_FAIL(VXS_ERROR_RANGE, "the limit is %d grids", VXSI_NVDB_MOST_GRIDS);
    }
    /* A grid that cannot be held is refused before any is encoded. */
    for (size_t i = 0; i < grid_count; i++) {
        vxsi_nvdb_writer writer = {.grid = grids[i], .desc.name = "", .options = options};
        vxs_status status = describe(&writer);
        VXSI_TRY(vxsi_blame_grid(status, i, writer.desc.name));
    }
    for (size_t i = 0; i < grid_count; i++) {
        __attribute__((cleanup(free_writer)))
        vxsi_nvdb_writer writer = {.grid = grids[i],
                                   .desc.name = "",
                                   .options = options,
                                   .progress_start = (double)i / (double)grid_count,
                                   .progress_share = 1 / (double)grid_count};
        vxs_status status = write_grid(&writer, sink);
        VXSI_TRY(vxsi_blame_grid(status, i, writer.desc.name));
        if (options->errors) {
            options->errors[i] = writer.error;
        }
    }
    vxsi_warn_of_metadata(&vxsi_nvdb_format, grids[0], options->metadata, "the file");
    return VXS_OK;
}
