/* Values without a header, with the first index fastest. The options of a read describe them. */
#include "io/dense/output.h"

static vxs_status list_raw(vxs_file *file)
{
    VXSI_TRY(VXSI_NEW(file->grids, 1));
    file->grid_count = 1;
    vxsi_listed_grid *listed = file->grids;
    *listed = (vxsi_listed_grid){.name = vxsi_duplicate("density", strlen("density")),
                                 .type_name = vxsi_duplicate("float", strlen("float")),
                                 .readable = true,
                                 .transform = vxs_transform_uniform(1)};
    VXSI_TRY(listed->name && listed->type_name ? VXS_OK : VXS_ERROR_MEMORY);
    return vxs_metadata_create(NULL, &listed->metadata);
}

static vxs_status describe(vxs_file *file, const vxs_read_options *options)
{
    vxsi_dense_array *array = NULL;
    VXSI_TRY(vxsi_dense_begin(file, &array));
    memcpy(array->size, options->size, sizeof array->size);
    array->number = vxsi_number_type_named(options->type);
    array->big_endian = options->big_endian;
    array->offset = options->offset;
    uint64_t stored = file->source.size - VXSI_MIN(options->offset, file->source.size);
    /* Nothing else would show a wrong size or type. */
    VXSI_REQUIRE(vxsi_dense_byte_count(array) == stored,
                 "%" PRIu64 " x %" PRIu64 " x %" PRIu64 " values of %s take %" PRIu64
                 " bytes, but the file has %" PRIu64 "%s; check size=, type= and offset=",
                 array->size[0], array->size[1], array->size[2], options->type,
                 vxsi_dense_byte_count(array), stored, options->offset ? " after the offset" : "");
    return vxsi_dense_list(file);
}

static vxs_status read_raw(const vxs_file *file, size_t position, vxs_device_mesh *device_mesh,
                           const vxs_read_options *options, vxs_grid **grid)
{
    VXSI_REQUIRE(options->size && options->type,
                 ".raw has no header, so reading it needs size=x,y,z and type=; if a .mhd or .nhdr "
                 "file lies beside it, read that");
    /* The same bytes, with the description that the options give. */
    static const vxsi_format described = {VXSI_DENSE_FORMAT, .extension = ".raw", .is_bare = true};
    VXSI_OWNED(vxs_file) view = NULL;
    VXSI_TRY(VXSI_NEW(view, 1));
    *view = (vxs_file){.path = file->path, .format = &described, .source = file->source};
    vxs_status status = describe(view, options);
    status =
        status == VXS_OK ? vxsi_dense_read(view, position, device_mesh, options, grid) : status;
    view->path = NULL;
    view->source.descriptor = -1;
    return status;
}

static vxs_status write_raw(const vxsi_format *format, vxsi_sink *sink, vxs_grid *const *grids,
                            size_t grid_count, const vxs_write_options *options)
{
    vxsi_dense_output output;
    VXSI_TRY(vxsi_dense_plan(format, grids, grid_count, options, &output));
    if (output.desc.channels > 1) {
        return VXSI_FAIL(VXS_ERROR_UNSUPPORTED,
                         ".raw holds one number a voxel; .mhd writes vectors to a .raw file");
    }
    VXSI_TRY(vxsi_dense_choose_number(&output, "f2 " VXSI_USUAL_NUMBERS));
    vxsi_dense_keys keys;
    VXSI_TRY(vxsi_dense_placing_keys(&output, &keys));
    VXSI_DENSE_WARN(
        &output,
        "has no header; read it back with size=%" PRIu64 ",%" PRIu64 ",%" PRIu64 " type=%s%s%s",
        output.size[0], output.size[1], output.size[2], vxsi_number_type_name(output.number),
        options->axes == VXS_AXES_ZYX ? " axes=zyx" : "", keys.text);
    return vxsi_dense_write(sink, &output, NULL, 0);
}

const vxsi_format vxsi_raw_format = {VXSI_DENSE_KIND,    .extension = ".raw", .is_bare = true,
                                     .holds_half = true, .list = list_raw,    .read = read_raw,
                                     .write = write_raw};
