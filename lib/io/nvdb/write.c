/* Writing each grid as a segment of its own. */
#include "io/message.h"
#include "io/nvdb/writer.h"

void vxsi_nvdb_warn_of_changes(const vxsi_nvdb_export *job)
{
    const vxs_device_mesh *device_mesh = vxs_grid_device_mesh(job->grid);
    const vxs_grid_desc *desc = job->grid->desc;
    vxsi_quoted name = vxsi_quote(desc->name);
    if (job->type->element != desc->type) {
        vxsi_warn(device_mesh, ".nvdb has no %s, so grid %s is widened to %s",
                  desc->type == VXS_TYPE_HALF ? "half" : "vectors of integers", name.text,
                  job->type->name);
    }
    if (job->grid_class != desc->grid_class) {
        vxsi_warn(device_mesh, "grid %s loses its class, which .nvdb does not allow for type %s",
                  name.text, job->type->name);
    }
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

static vxs_status append_segment(const vxsi_nvdb_export *job, vxsi_sink *sink)
{
    const vxsi_nvdb_header *header = &job->header;
    const char *name = job->grid->desc->name;
    vxsi_nvdb_segment segment = segment_of(job->options->codec, 1);
    vxsi_nvdb_record record = {.buffer_size = header->size,
                               .name_hash = hash_name(name),
                               .active_voxels = header->tree.active_voxels,
                               .type = header->type,
                               .grid_class = header->grid_class,
                               .box = job->all.box,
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
    VXSI_TRY(vxsi_nvdb_pack(job, sink));
    record.payload_size = sink->size - payload_offset;
    return vxsi_sink_write(sink, record_offset, &record, sizeof record);
}

static vxs_status write_grid(vxsi_nvdb_export *job, vxsi_sink *sink)
{
    const vxs_grid_desc *desc = job->grid->desc;
    VXSI_FREED uint8_t *buffer = NULL;
    VXSI_TRY(vxsi_nvdb_export_plan(job));
    VXSI_TRY(VXSI_NEW(buffer, job->size));
    VXSI_TRY(vxsi_nvdb_export_write(job, buffer, VXS_MEMORY_HOST, NULL));
    vxsi_nvdb_warn_of_changes(job);
    vxsi_warn_of_metadata(&vxsi_nvdb_format, job->grid, desc->metadata,
                          vxsi_quote(desc->name).text);
    return append_segment(job, sink);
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
        vxsi_nvdb_export job = {.grid = grids[i], .options = options};
        VXSI_TRY(vxsi_blame_grid(vxsi_nvdb_export_describe(&job), i, grids[i]->desc->name));
    }
    for (size_t i = 0; i < grid_count; i++) {
        VXSI_NVDB_EXPORT job = {.grid = grids[i],
                                .options = options,
                                .progress_start = (double)i / (double)grid_count,
                                .progress_share = 0.5 / (double)grid_count};
        VXSI_TRY(vxsi_blame_grid(write_grid(&job, sink), i, grids[i]->desc->name));
        if (options->errors) {
            options->errors[i] = job.error;
        }
    }
    vxsi_warn_of_metadata(&vxsi_nvdb_format, grids[0], options->metadata, "the file");
    return VXS_OK;
}
