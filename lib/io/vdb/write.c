/* Writing a file: the header, then each grid's descriptor, labels and tree. */
#include "io/message.h"
#include "io/vdb/writer.h"

#include <stdio.h>

/* The OpenVDB release whose files these resemble. */
enum { LIBRARY_MAJOR = 10, LIBRARY_MINOR = 0 };

typedef struct file_writer {
    vxsi_stream stream;
    const vxs_write_options *options;
    vxs_grid *const *grids;
    vxs_grid_desc *descs;
    size_t grid_count;
    size_t position; /* of the grid being written */
} file_writer;

static bool report_grid_progress(void *user, double fraction)
{
    const file_writer *writer = user;
    double overall = ((double)writer->position + fraction) / (double)writer->grid_count;
    return vxsi_progress_report(&writer->options->progress, overall) == VXS_OK;
}

static vxsi_vdb_tree choose_storage(const vxs_grid_desc *desc, const vxs_write_options *options)
{
    vxsi_vdb_tree tree = {.type = vxsi_vdb_type_of(desc), .flags = VXSI_VDB_FLAG_ACTIVE_ONLY};
    if (options->codec != VXS_CODEC_NONE) {
        tree.flags |= options->codec == VXS_CODEC_ZIP ? VXSI_VDB_FLAG_ZIP : VXSI_VDB_FLAG_BLOSC;
    }
    bool asked = options->half == VXS_HALF_YES && vxsi_vdb_can_narrow(tree.type);
    bool kept = options->half != VXS_HALF_NO && desc->half_storage && desc->type != VXS_TYPE_HALF;
    tree.half_suffix = asked || kept;
    return tree;
}

/* A name that is empty, repeated or like a numbered one gets a number. */
static vxs_status put_unique_name(vxsi_bytes *bytes, const file_writer *writer)
{
    const char *name = writer->descs[writer->position].name;
    bool numbered = !name[0] || strchr(name, VXSI_VDB_NAME_SEPARATOR);
    size_t number = 0;
    for (size_t i = 0; i < writer->grid_count; i++) {
        if (i != writer->position && strcmp(writer->descs[i].name, name) == 0) {
            numbered = true;
            number += i < writer->position;
        }
    }
    size_t size = strlen(name) + sizeof "-18446744073709551615";
    VXSI_FREED char *unique = NULL;
    VXSI_TRY(VXSI_NEW(unique, size));
    snprintf(unique, size, "%s%c%zu", name, VXSI_VDB_NAME_SEPARATOR, number);
    vxsi_vdb_put_name(bytes, numbered ? unique : name);
    return bytes->status;
}

static vxs_status put_descriptor(vxsi_bytes *bytes, const file_writer *writer,
                                 const vxsi_vdb_tree *tree)
{
    VXSI_TRY(put_unique_name(bytes, writer));
    char type_name[48];
    snprintf(type_name, sizeof type_name, "Tree_%s_5_4_3%s", tree->type->name,
             tree->half_suffix ? VXSI_VDB_HALF_SUFFIX : "");
    vxsi_vdb_put_name(bytes, type_name);
    vxsi_vdb_put_name(bytes, ""); /* an instance would name its parent */
    return bytes->status;
}

static vxs_status put_labels(vxsi_bytes *bytes, const vxs_grid_desc *desc,
                             const vxsi_vdb_tree *tree, const vxsi_vdb_plan *plan)
{
    VXSI_PUT(bytes, uint32_t, tree->flags);
    vxs_metadata *metadata = NULL;
    VXSI_TRY(vxs_metadata_create(desc->metadata, &metadata));
    vxs_status status = vxsi_vdb_update_metadata(metadata, desc, tree, vxsi_vdb_summarize(plan));
    if (status == VXS_OK) {
        status = vxsi_vdb_put_metadata(bytes, metadata);
    }
    vxs_metadata_release(metadata);
    vxsi_vdb_put_transform(bytes, desc->transform);
    return status;
}

static vxs_status write_grid(file_writer *writer)
{
    const vxs_grid_desc *desc = &writer->descs[writer->position];
    vxsi_sink *sink = writer->stream.sink;
    vxsi_vdb_tree tree = choose_storage(desc, writer->options);
    __attribute__((cleanup(vxsi_vdb_plan_free)))
    vxsi_vdb_plan plan = {.progress = {report_grid_progress, writer}};
    VXSI_TRY(vxsi_progress_report(&plan.progress, 0));
    VXSI_TRY(vxsi_vdb_plan_tree(&plan, writer->grids[writer->position], &tree));

    VXSI_BYTES bytes = {0};
    vxsi_vdb_offsets offsets = {0};
    VXSI_TRY(put_descriptor(&bytes, writer, &tree));
    vxsi_bytes_put(&bytes, &offsets, sizeof offsets);
    offsets.grid = sink->size + bytes.size;
    VXSI_TRY(put_labels(&bytes, desc, &tree, &plan));
    VXSI_TRY(vxsi_stream_append(&writer->stream, &bytes));
    VXSI_TRY(vxsi_vdb_write_topology(&writer->stream, &plan));
    offsets.buffers = sink->size;
    VXSI_TRY(vxsi_vdb_write_leaves(&writer->stream, &plan));
    offsets.end = sink->size;
    return vxsi_sink_write(sink, offsets.grid - sizeof offsets, &offsets, sizeof offsets);
}

static vxs_status write_header(file_writer *writer, uint64_t *uuid_offset)
{
    uint32_t version = VXSI_VDB_USUAL_VERSION;
    for (size_t i = 0; i < writer->grid_count; i++) {
        version = writer->descs[i].type == VXS_TYPE_HALF ? VXSI_VDB_NATIVE_HALF_VERSION : version;
    }
    const uint32_t versions[] = {version, LIBRARY_MAJOR, LIBRARY_MINOR};
    const uint8_t has_offsets = 1;
    const char blank_uuid[VXSI_VDB_UUID_BYTES] = "";
    VXSI_BYTES bytes = {0};
    vxsi_bytes_put(&bytes, VXSI_VDB_MAGIC, VXSI_VDB_MAGIC_BYTES);
    vxsi_bytes_put(&bytes, versions, sizeof versions);
    vxsi_bytes_put(&bytes, &has_offsets, sizeof has_offsets);
    *uuid_offset = bytes.size;
    vxsi_bytes_put(&bytes, blank_uuid, sizeof blank_uuid);
    VXSI_TRY(vxsi_vdb_put_metadata(&bytes, writer->options->metadata));
    VXSI_PUT(&bytes, uint32_t, writer->grid_count);
    return vxsi_stream_append(&writer->stream, &bytes);
}

/* Readers take an unchanged UUID to mean an unchanged file. Version 8 is that of custom UUIDs. */
static vxs_status write_uuid(const vxsi_stream *stream, uint64_t offset)
{
    uint16_t parts[8];
    memcpy(parts, &stream->digest, sizeof parts);
    char uuid[VXSI_VDB_UUID_BYTES + 1];
    snprintf(uuid, sizeof uuid, "%04x%04x-%04x-8%03x-%04x-%04x%04x%04x", parts[0], parts[1],
             parts[2], parts[3] & 0xFFFU, (parts[4] & 0x3FFFU) | 0x8000U, parts[5], parts[6],
             parts[7]);
    return vxsi_sink_write(stream->sink, offset, uuid, VXSI_VDB_UUID_BYTES);
}

static vxs_status describe_grid(const vxs_grid *grid, size_t position, vxs_grid_desc *desc)
{
    desc->struct_size = sizeof *desc;
    VXSI_TRY(vxs_grid_describe(grid, desc));
    if (!vxsi_vdb_type_of(desc)) {
        vxsi_set_error(".vdb has no type for its values; it holds one channel of numbers, or three "
                       "of float, double or int32");
        return vxsi_blame_grid(VXS_ERROR_UNSUPPORTED, position, desc->name);
    }
    return VXS_OK;
}

vxs_status vxsi_vdb_write(vxsi_sink *sink, vxs_grid *const *grids, size_t grid_count,
                          const vxs_write_options *options)
{
    if (grid_count > VXSI_VDB_MOST_ITEMS) {
        return VXSI_FAIL(VXS_ERROR_RANGE, "%zu grids; the limit is %d", grid_count,
                         VXSI_VDB_MOST_ITEMS);
    }
    VXSI_FREED vxs_grid_desc *descs = NULL;
    VXSI_TRY(VXSI_NEW(descs, grid_count));
    for (size_t i = 0; i < grid_count; i++) {
        VXSI_TRY(describe_grid(grids[i], i, &descs[i]));
    }
    file_writer writer = {{.sink = sink}, options, grids, descs, grid_count, 0};
    uint64_t uuid_offset = 0;
    VXSI_TRY(write_header(&writer, &uuid_offset));
    for (size_t i = 0; i < grid_count; i++) {
        writer.position = i;
        VXSI_TRY(vxsi_blame_grid(write_grid(&writer), i, descs[i].name));
    }
    return write_uuid(&writer.stream, uuid_offset);
}
