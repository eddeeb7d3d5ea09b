/* Opening and reading files. */
#include "base/float_mode.h"
#include "base/options.h"
#include "io/format.h"
#include "io/message.h"
#include "io/trimesh/soup.h"

/* Opens the path unless the file is in memory or has a descriptor. */
static vxs_status open_file(const char *path, const vxs_bytes *memory, const int *descriptor,
                            vxs_file **file)
{
    VXSI_STANDARD_FLOAT_MODE;
    VXSI_OWNED(vxs_file) opened = NULL;
    VXSI_TRY(VXSI_NEW(opened, 1));
    opened->source.descriptor = -1;
    opened->in_memory = memory || descriptor;
    opened->path = vxsi_duplicate(path, strlen(path));
    VXSI_TRY(opened->path ? VXS_OK : VXS_ERROR_MEMORY);
    opened->is_numbered = !opened->in_memory && vxsi_is_numbered(path);
    if (opened->is_numbered) {
        VXSI_TRY(vxsi_find_format(path, &opened->format));
    } else {
        VXSI_TRY(memory       ? vxsi_source_over(&opened->source, memory->data, memory->size)
                 : descriptor ? vxsi_source_share(&opened->source, *descriptor)
                              : vxsi_source_open(&opened->source, path));
        VXSI_TRY(vxsi_identify_format(path, &opened->source, &opened->format));
    }
    VXSI_TRY(vxs_metadata_create(NULL, &opened->metadata));
    VXSI_TRY(opened->format->list ? opened->format->list(opened) : VXS_OK);
    VXSI_MOVE(*file, opened);
    return VXS_OK;
}

vxs_status vxs_file_open(const char *path, vxs_file **file)
{
    VXSI_CLEAR_OUTPUT(file);
    VXSI_REQUIRE_POINTER(path);
    return vxsi_with_path(open_file(path, NULL, NULL, file), path);
}

vxs_status vxs_file_open_memory(const char *name, size_t size, const void *bytes, vxs_file **file)
{
    VXSI_CLEAR_OUTPUT(file);
    VXSI_REQUIRE_POINTER(name);
    VXSI_REQUIRE(bytes || !size, "%s: bytes is NULL", __func__);
    return vxsi_with_path(open_file(name, &(vxs_bytes){(void *)bytes, size}, NULL, file), name);
}

vxs_status vxs_file_open_descriptor(const char *name, int descriptor, vxs_file **file)
{
    VXSI_CLEAR_OUTPUT(file);
    VXSI_REQUIRE_POINTER(name);
    return vxsi_with_path(open_file(name, NULL, &descriptor, file), name);
}

void vxs_file_release(vxs_file *file)
{
    if (!file) {
        return;
    }
    for (size_t i = 0; i < file->grid_count; i++) {
        free(file->grids[i].name);
        free(file->grids[i].type_name);
        vxs_metadata_release(file->grids[i].metadata);
    }
    if (file->details && file->format->close) {
        file->format->close(file->details);
    }
    vxsi_source_close(&file->source);
    vxs_metadata_release(file->metadata);
    free(file->grids);
    free(file->details);
    free(file->path);
    free(file);
}

size_t vxs_file_grid_count(const vxs_file *file)
{
    return file ? file->grid_count : 0;
}

const vxs_metadata *vxs_file_metadata(const vxs_file *file)
{
    return file ? file->metadata : NULL;
}

static vxs_status check_position(const vxs_file *file, size_t position)
{
    VXSI_REQUIRE(
        file->format->holds & VXS_HOLDS_GRIDS,
        "%s: the file holds triangles or points, not grids; vxs_file_read_trimesh reads those",
        file->path);
    VXSI_REQUIRE(position < file->grid_count, "%s: there is no grid %zu; the file holds %zu",
                 file->path, position, file->grid_count);
    return VXS_OK;
}

vxs_status vxs_file_describe_grid(const vxs_file *file, size_t position, vxs_file_grid_info *info)
{
    VXSI_REQUIRE_POINTER(file);
    VXSI_TRY(check_position(file, position));
    const vxsi_listed_grid *listed = &file->grids[position];
    vxs_file_grid_info filled = {.name = listed->name,
                                 .type_name = listed->type_name,
                                 .readable = listed->readable,
                                 .grid_class = listed->grid_class,
                                 .transform = &listed->transform,
                                 .metadata = listed->metadata};
    return VXSI_STRUCT_OUT(info, filled);
}

vxs_status vxs_file_read_grid(const vxs_file *file, size_t position, vxs_device_mesh *device_mesh,
                              const vxs_read_options *options, vxs_grid **grid)
{
    VXSI_CLEAR_OUTPUT(grid);
    VXSI_REQUIRE_POINTER(file);
    VXSI_REQUIRE_POINTER(device_mesh);
    VXSI_TRY(check_position(file, position));
    vxs_read_options settings;
    VXSI_TRY(
        vxsi_with_path(vxsi_resolve_read_options(file->format, options, &settings), file->path));
    VXSI_WATCH(settings.progress);
    VXSI_STANDARD_FLOAT_MODE;
    vxs_status status = file->format->read(file, position, device_mesh, &settings, grid);
    return vxsi_with_path(vxsi_with_grid(status, position, file->grids[position].name), file->path);
}

vxs_status vxs_file_read_trimesh(const vxs_file *file, vxs_device_mesh *device_mesh,
                                 const vxs_read_options *options, vxs_trimesh **trimesh)
{
    VXSI_CLEAR_OUTPUT(trimesh);
    VXSI_REQUIRE_POINTER(file);
    VXSI_REQUIRE_POINTER(device_mesh);
    vxs_read_options settings;
    VXSI_TRY(
        vxsi_with_path(vxsi_resolve_read_options(file->format, options, &settings), file->path));
    VXSI_TRY(vxsi_with_path(vxsi_check_holds(file->format, VXSI_ANY_TRIMESH), file->path));
    VXSI_WATCH(settings.progress);
    VXSI_STANDARD_FLOAT_MODE;
    return vxsi_with_path(vxsi_read_trimesh(file, device_mesh, &settings, trimesh), file->path);
}
