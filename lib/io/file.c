/* Opening and reading files. */
#include "base/float_mode.h"
#include "base/options.h"
#include "grid/entries.h"
#include "io/format.h"
#include "io/message.h"
#include "io/part.h"
#include "io/trimesh/soup.h"

#include <stdio.h>
#include <voxspan/topology.h>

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
                                 .metadata = listed->metadata,
                                 .is_points = listed->is_points};
    return VXSI_STRUCT_OUT(info, filled);
}

static vxs_status decode_grid(const vxs_file *file, size_t position, vxs_device_mesh *device_mesh,
                              const vxs_read_options *options, vxs_grid **grid)
{
    if (!options->grid_class) {
        return file->format->read(file, position, device_mesh, options, grid);
    }
    VXSI_OWNED(vxs_grid) decoded = NULL;
    VXSI_TRY(file->format->read(file, position, device_mesh, options, &decoded));
    return vxsi_grid_with_class(decoded, *options->grid_class, grid);
}

static vxs_status decode_part(const vxs_file *file, size_t position, vxs_device_mesh *device_mesh,
                              const vxs_read_options *options, vxs_grid **grid)
{
    VXSI_OWNED(vxs_grid) part = NULL;
    VXSI_OWNED(vxs_grid) whole = NULL;
    vxsi_clip_box box;
    bool needs_whole = false;
    VXSI_TRY(decode_grid(file, position, device_mesh, options, &part));
    VXSI_TRY(vxsi_part_reach(options, *part->desc, NULL, &box));
    VXSI_TRY(vxsi_clip_repairs(part, &box, &needs_whole));
    if (needs_whole) {
        vxs_read_options all = *options;
        all.min = all.max = NULL;
        all.progress = (vxs_progress){0};
        VXSI_TRY(decode_grid(file, position, device_mesh, &all, &whole));
    }
    return vxs_grid_clip(whole ? whole : part, options->min, options->max, NULL, grid);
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
    vxs_status status = (vxsi_reads_part(&settings) ? decode_part : decode_grid)(
        file, position, device_mesh, &settings, grid);
    return vxsi_with_path(vxsi_with_grid(status, position, file->grids[position].name), file->path);
}

static vxs_status fail_to_find(const vxs_file *file, const char *name)
{
    enum { MOST_NAMES = 4 };
    char names[MOST_NAMES * (sizeof(vxsi_quoted) + 2)] = "none";
    for (size_t i = 0, used = 0; i < VXSI_MIN(file->grid_count, (size_t)MOST_NAMES); i++) {
        used += (size_t)snprintf(names + used, sizeof names - used, "%s%s", i ? ", " : "",
                                 vxsi_quote(file->grids[i].name).text);
    }
    return VXSI_FAIL(VXS_ERROR_ARGUMENT, "%s: no grid is named %s; it has %s%s", file->path,
                     vxsi_quote(name).text, names,
                     file->grid_count > MOST_NAMES ? " and more" : "");
}

static size_t find_from(const vxs_file *file, const char *name, size_t position)
{
    while (position < file->grid_count && strcmp(file->grids[position].name, name) != 0) {
        position++;
    }
    return position;
}

vxs_status vxs_file_find_grid(const vxs_file *file, const char *name, size_t *position)
{
    VXSI_REQUIRE_POINTER(file);
    VXSI_REQUIRE_POINTER(name);
    VXSI_REQUIRE_POINTER(position);
    size_t first = find_from(file, name, 0), second = find_from(file, name, first + 1);
    VXSI_TRY(first < file->grid_count ? VXS_OK : fail_to_find(file, name));
    VXSI_REQUIRE(second >= file->grid_count,
                 "%s: grids %zu and %zu are both named %s; read one by its position", file->path,
                 first, second, vxsi_quote(name).text);
    *position = first;
    return VXS_OK;
}

vxs_status vxs_file_read_named_grid(const vxs_file *file, const char *name,
                                    vxs_device_mesh *device_mesh, const vxs_read_options *options,
                                    vxs_grid **grid)
{
    VXSI_CLEAR_OUTPUT(grid);
    size_t position = 0;
    VXSI_TRY(vxs_file_find_grid(file, name, &position));
    return vxs_file_read_grid(file, position, device_mesh, options, grid);
}

vxs_status vxs_file_read_points(const vxs_file *file, size_t position, vxs_device_mesh *device_mesh,
                                const vxs_read_options *options, vxs_trimesh **points)
{
    VXSI_CLEAR_OUTPUT(points);
    VXSI_REQUIRE_POINTER(file);
    VXSI_REQUIRE_POINTER(device_mesh);
    VXSI_TRY(check_position(file, position));
    const vxsi_listed_grid *listed = &file->grids[position];
    VXSI_REQUIRE(listed->is_points, "%s: grid %zu %s is not a point grid", file->path, position,
                 vxsi_quote(listed->name).text);
    vxs_read_options settings;
    VXSI_TRY(
        vxsi_with_path(vxsi_resolve_read_options(file->format, options, &settings), file->path));
    VXSI_WATCH(settings.progress);
    VXSI_STANDARD_FLOAT_MODE;
    vxs_status status = file->format->read_points(file, position, device_mesh, &settings, points);
    return vxsi_with_path(vxsi_with_grid(status, position, listed->name), file->path);
}

static vxs_status read_only_point_grid(const vxs_file *file, vxs_device_mesh *device_mesh,
                                       const vxs_read_options *options, vxs_trimesh **points)
{
    size_t count = 0, position = 0;
    for (size_t i = 0; i < file->grid_count; i++) {
        count += file->grids[i].is_points;
        position = file->grids[i].is_points ? i : position;
    }
    VXSI_REQUIRE(count, "%s: the file holds grids, not triangles or points", file->path);
    VXSI_REQUIRE(count == 1, "%s: the file holds %zu point grids; vxs_file_read_points picks one",
                 file->path, count);
    return vxs_file_read_points(file, position, device_mesh, options, points);
}

vxs_status vxs_file_read_trimesh(const vxs_file *file, vxs_device_mesh *device_mesh,
                                 const vxs_read_options *options, vxs_trimesh **trimesh)
{
    VXSI_CLEAR_OUTPUT(trimesh);
    VXSI_REQUIRE_POINTER(file);
    VXSI_REQUIRE_POINTER(device_mesh);
    if (file->format->read_points) {
        return read_only_point_grid(file, device_mesh, options, trimesh);
    }
    vxs_read_options settings;
    VXSI_TRY(
        vxsi_with_path(vxsi_resolve_read_options(file->format, options, &settings), file->path));
    VXSI_TRY(vxsi_with_path(vxsi_check_holds(file->format, VXSI_ANY_TRIMESH), file->path));
    VXSI_WATCH(settings.progress);
    VXSI_STANDARD_FLOAT_MODE;
    return vxsi_with_path(vxsi_read_trimesh(file, device_mesh, &settings, trimesh), file->path);
}
