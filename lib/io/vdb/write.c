/* Writing a file: the header, then each grid's descriptor, labels and tree. */
#include "base/transform.h"
#include "grid/grid.h"
#include "io/half.h"
#include "io/message.h"
#include "io/vdb/point_writer.h"

#include <math.h>
#include <stdio.h>

/* The OpenVDB release whose files these resemble. */
enum { LIBRARY_MAJOR = 10, LIBRARY_MINOR = 0 };

typedef struct grid_record {
    const vxs_grid *grid;
    const vxs_trimesh *points; /* in its place */
    vxs_grid_desc desc;        /* of points, only the labels */
    vxsi_vdb_tree tree;
    bool numbered; /* its name needs the number to be unique */
    size_t number;
    const struct grid_record *parent; /* an earlier grid whose tree this one shares, or NULL */
    vxsi_vdb_summary summary;
} grid_record;

typedef struct file_writer {
    vxsi_stream stream;
    const vxs_write_options *options;
    grid_record *records;
    size_t grid_count;
    size_t position; /* of the grid being written */
    const char *path;
} file_writer;

static bool report_grid_progress(void *user, double fraction)
{
    const file_writer *writer = user;
    double overall = ((double)writer->position + fraction) / (double)writer->grid_count;
    return vxsi_progress_report(&writer->options->progress, overall) == VXS_OK;
}

/* Only OpenVDB 13 opens native halves, so others become floats with half storage. */
static const vxsi_vdb_type *choose_type(vxs_grid_desc desc, vxs_half half)
{
    bool native = desc.half_storage && desc.channels == 1 && half == VXS_HALF_KEEP;
    desc.type = desc.type == VXS_TYPE_HALF && !native ? VXS_TYPE_FLOAT : desc.type;
    return vxsi_vdb_type_of(&desc);
}

static uint32_t flags_for(vxs_codec codec)
{
    return VXSI_VDB_FLAG_ACTIVE_ONLY | (codec == VXS_CODEC_ZIP) * VXSI_VDB_FLAG_ZIP |
           (codec == VXS_CODEC_BLOSC) * VXSI_VDB_FLAG_BLOSC;
}

static vxs_status choose_storage(const vxs_grid_desc *desc, const vxs_write_options *options,
                                 vxsi_vdb_tree *tree)
{
    *tree = (vxsi_vdb_tree){.type = choose_type(*desc, options->half),
                            .flags = flags_for(options->codec)};
    if (!tree->type) {
        return VXSI_FAIL(VXS_ERROR_UNSUPPORTED,
                         ".vdb has no type for its values; it holds one channel of numbers, or "
                         "three of half, float, double or int32");
    }
    bool asked = options->half == VXS_HALF_YES && vxsi_vdb_can_narrow(tree->type);
    bool kept = options->half != VXS_HALF_NO && (desc->half_storage || desc->type == VXS_TYPE_HALF);
    tree->half_suffix = (asked || kept) && tree->type->element != VXS_TYPE_HALF;
    return VXS_OK;
}

static int compare_names(const grid_record *a, const grid_record *b)
{
    return strcmp(a->desc.name, b->desc.name);
}

static int compare_trees(const grid_record *a, const grid_record *b)
{
    if (a->points || b->points) {
        return a->points && b->points ? (a > b) - (a < b) : a->points ? 1 : -1;
    }
    int order = vxsi_grid_compare_storage(a->grid, b->grid);
    order = order ? order : (int)a->tree.type->element - (int)b->tree.type->element;
    return order ? order : a->tree.half_suffix - b->tree.half_suffix;
}

typedef int record_order(const grid_record *a, const grid_record *b);

static int compare_stably(const void *left, const void *right, void *order)
{
    const grid_record *a = *(grid_record *const *)left;
    const grid_record *b = *(grid_record *const *)right;
    int result = (*(record_order **)order)(a, b);
    return result ? result : (a > b) - (a < b);
}

/* Numbers the names that are empty, repeated or like numbered ones, and finds the instances. */
static vxs_status relate_grids(grid_record *records, size_t count)
{
    VXSI_FREED grid_record **sorted = vxsi_allocate(count, sizeof(grid_record *));
    if (!sorted) {
        return VXS_ERROR_MEMORY;
    }
    for (size_t i = 0; i < count; i++) {
        const char *name = records[i].desc.name;
        records[i].numbered = !name[0] || strchr(name, VXSI_VDB_NAME_SEPARATOR);
        sorted[i] = &records[i];
    }
    qsort_r(sorted, count, sizeof(grid_record *), compare_stably, &(record_order *){compare_names});
    for (size_t i = 1; i < count; i++) {
        if (compare_names(sorted[i - 1], sorted[i]) == 0) {
            sorted[i - 1]->numbered = sorted[i]->numbered = true;
            sorted[i]->number = sorted[i - 1]->number + 1;
        }
    }
    qsort_r(sorted, count, sizeof(grid_record *), compare_stably, &(record_order *){compare_trees});
    for (size_t i = 1; i < count; i++) {
        if (compare_trees(sorted[i - 1], sorted[i]) == 0) {
            sorted[i]->parent = sorted[i - 1]->parent ? sorted[i - 1]->parent : sorted[i - 1];
        }
    }
    return VXS_OK;
}

/* The name is empty for no grid. */
static vxs_status put_unique_name(vxsi_bytes *bytes, const grid_record *record)
{
    const char *name = record ? record->desc.name : "";
    VXSI_FREED char *unique = NULL;
    if (record && record->numbered) {
        size_t size = strlen(name) + sizeof "-18446744073709551615";
        VXSI_TRY(VXSI_NEW(unique, size));
        snprintf(unique, size, "%s%c%zu", name, VXSI_VDB_NAME_SEPARATOR, record->number);
    }
    vxsi_vdb_put_name(bytes, unique ? unique : name);
    return bytes->status;
}

static vxs_status put_descriptor(vxsi_bytes *bytes, const grid_record *record)
{
    VXSI_TRY(put_unique_name(bytes, record));
    char type_name[48];
    snprintf(type_name, sizeof type_name, "Tree_%s_5_4_3%s", record->tree.type->name,
             record->tree.half_suffix ? VXSI_VDB_HALF_SUFFIX : "");
    vxsi_vdb_put_name(bytes, type_name);
    return put_unique_name(bytes, record->parent);
}

static vxs_status put_labels(vxsi_bytes *bytes, const grid_record *record)
{
    VXSI_PUT(bytes, uint32_t, record->tree.flags);
    VXSI_OWNED(vxs_metadata) metadata = NULL;
    VXSI_TRY(vxs_metadata_create(record->desc.metadata, &metadata));
    VXSI_TRY(vxsi_vdb_update_metadata(metadata, &record->desc, &record->tree, record->summary));
    VXSI_TRY(vxsi_vdb_put_metadata(bytes, metadata));
    vxsi_vdb_put_transform(bytes, record->desc.transform);
    return VXS_OK;
}

static vxs_status write_grid(file_writer *writer)
{
    grid_record *record = &writer->records[writer->position];
    vxsi_sink *sink = writer->stream.sink;
    __attribute__((cleanup(vxsi_vdb_plan_free)))
    vxsi_vdb_plan plan = {.progress = {report_grid_progress, writer}};
    VXSI_POINT_WRITER points = {.cloud = record->points, .path = writer->path, .plan = &plan};
    VXSI_TRY(vxsi_progress_report(&plan.progress, 0));
    if (record->points) {
        VXSI_TRY(vxsi_point_plan(&points, &record->tree));
        record->desc.transform = &points.order.transform;
    } else if (!record->parent) {
        VXSI_TRY(vxsi_vdb_plan_tree(&plan, record->grid, &record->tree));
    }
    record->summary = record->parent ? record->parent->summary : vxsi_vdb_summarize(&plan);

    VXSI_BYTES bytes = {0};
    vxsi_vdb_offsets offsets = {0};
    VXSI_TRY(put_descriptor(&bytes, record));
    vxsi_bytes_put(&bytes, &offsets, sizeof offsets);
    offsets.grid = sink->size + bytes.size;
    VXSI_TRY(put_labels(&bytes, record));
    VXSI_TRY(vxsi_stream_append(&writer->stream, &bytes));
    if (!record->parent) {
        VXSI_TRY(vxsi_vdb_write_topology(&writer->stream, &plan));
        offsets.buffers = sink->size;
        VXSI_TRY(record->points ? vxsi_point_write_leaves(&writer->stream, &points)
                                : vxsi_vdb_write_leaves(&writer->stream, &plan));
    }
    offsets.end = sink->size;
    return vxsi_sink_write(sink, offsets.grid - sizeof offsets, &offsets, sizeof offsets);
}

static vxs_status write_header(file_writer *writer, uint64_t *uuid_offset)
{
    uint32_t version = VXSI_VDB_USUAL_VERSION;
    for (size_t i = 0; i < writer->grid_count; i++) {
        bool native = writer->records[i].tree.type->element == VXS_TYPE_HALF;
        version = native ? VXSI_VDB_NATIVE_HALF_VERSION : version;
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

/* OpenVDB takes a map with a small determinant to be singular, and throws when it reads the file or
 * first uses the matrix. */
static vxs_status check_voxel_volume(const vxs_transform *transform)
{
    const double least = 3 * 1e-15;
    double inverse[3][4];
    /* The side of a cube of that volume, which unlike the volume cannot underflow. */
    double side = cbrt(fabs(vxsi_transform_invert(transform, inverse)));
    for (int axis = 0; axis < 3; axis++) {
        side *= cbrt(hypot(hypot(transform->matrix[0][axis], transform->matrix[1][axis]),
                           transform->matrix[2][axis]));
    }
    if (side >= cbrt(least)) {
        return VXS_OK;
    }
    /* Powers of 1000 lead from one unit to another. */
    int exponent = 3 * (int)(floor((log10(cbrt(least)) - log10(side)) / 3) + 1);
    return VXSI_FAIL(VXS_ERROR_RANGE,
                     "OpenVDB refuses voxels with a volume below %g, and these have %.3g; enlarge "
                     "them with --transform scale=1e%d, or give strict=no to write the file anyway",
                     least, side * side * side, exponent);
}

static vxs_status fill_record(const vxs_grid *grid, const vxs_write_options *options,
                              grid_record *record)
{
    *record = (grid_record){.grid = grid, .desc = *grid->desc};
    VXSI_TRY(choose_storage(grid->desc, options, &record->tree));
    VXSI_TRY(options->lenient ? VXS_OK : check_voxel_volume(grid->desc->transform));
    return record->tree.half_suffix ? vxsi_check_half_underflow(grid, &options->progress) : VXS_OK;
}

static vxs_status fill_point_record(const vxs_trimesh *points, const char *path,
                                    const vxs_write_options *options, grid_record *record)
{
    vxs_trimesh_labels labels = {.struct_size = sizeof labels};
    *record =
        (grid_record){.points = points,
                      .tree = {.type = &vxsi_vdb_points_type, .flags = flags_for(options->codec)}};
    VXSI_TRY(vxs_trimesh_describe_labels(points, &labels));
    record->desc = (vxs_grid_desc){.name = labels.name ? labels.name : "points",
                                   .metadata = labels.metadata,
                                   .grid_class = vxsi_vdb_class_of(labels.metadata)};
    if (vxsi_line_count(points)) {
        vxsi_warn(vxs_trimesh_device_mesh(points),
                  "%s: the lines are left out; .ply and .obj keep them", path);
    }
    return options->lenient || !labels.transform ? VXS_OK : check_voxel_volume(labels.transform);
}

vxs_status vxsi_vdb_write(vxsi_sink *sink, const char *path, const vxs_file_entry *entries,
                          size_t grid_count, const vxs_write_options *options)
{
    if (grid_count > VXSI_VDB_MOST_ITEMS) {
        return VXSI_FAIL(VXS_ERROR_RANGE, "%zu grids; the limit of %s is %d", grid_count,
                         vxsi_vdb_format.extension, VXSI_VDB_MOST_ITEMS);
    }
    VXSI_FREED grid_record *records = NULL;
    VXSI_TRY(VXSI_NEW(records, grid_count));
    for (size_t i = 0; i < grid_count; i++) {
        vxs_status status = entries[i].points
                                ? fill_point_record(entries[i].points, path, options, &records[i])
                                : fill_record(entries[i].grid, options, &records[i]);
        VXSI_TRY(vxsi_with_grid(status, i, records[i].desc.name));
    }
    VXSI_TRY(relate_grids(records, grid_count));
    file_writer writer = {
        {.sink = sink, .is_digested = true}, options, records, grid_count, 0, path};
    uint64_t uuid_offset = 0;
    VXSI_TRY(write_header(&writer, &uuid_offset));
    for (size_t i = 0; i < grid_count; i++) {
        writer.position = i;
        VXSI_TRY(vxsi_with_grid(write_grid(&writer), i, records[i].desc.name));
    }
    return write_uuid(&writer.stream, uuid_offset);
}
