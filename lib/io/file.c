/* The public calls, and the choice of a format. */
#include "base/float_mode.h"
#include "base/options.h"
#include "io/codec.h"
#include "io/format.h"
#include "io/message.h"
#include "io/trimesh/soup.h"
#include "io/trimesh/writer.h"

#include <strings.h>

VXSI_DEFINE_OWNED(vxs_file, vxs_file_release)

static const vxsi_format *const formats[] = {&vxsi_vdb_format,
                                             &vxsi_obj_format,
                                             &vxsi_ply_format,
                                             &vxsi_stl_format,
                                             &vxsi_off_format,
                                             &vxsi_xyz_format,
                                             NULL};

/* What people mistake for a volume or a trimesh, by its first bytes. */
static const struct {
    const char *magic;
    const char *description;
} lookalikes[] = {
    {"version https://git-lfs", "a Git LFS pointer; `git lfs pull` fetches the real file"},
    {"NanoVDB", "a NanoVDB file"},
    {"\x1f\x8b", "compressed with gzip; decompress it first"},
    {"PK\x03\x04", "a zip archive; unpack it first"},
};

enum { HEAD_BYTES = 32, ANY_TRIMESH = VXS_HOLDS_TRIANGLES | VXS_HOLDS_POINTS };

static vxs_status blame_path(vxs_status status, const char *path)
{
    if (status != VXS_OK) {
        vxsi_set_error("%s: %s", path, vxs_last_error());
    }
    return status;
}

static const vxsi_format *format_of_name(const char *path)
{
    size_t length = strlen(path);
    for (size_t i = 0; formats[i]; i++) {
        size_t tail = strlen(formats[i]->extension);
        if (length >= tail && strcasecmp(path + length - tail, formats[i]->extension) == 0) {
            return formats[i];
        }
    }
    return NULL;
}

static void set_extension_error(void)
{
    vxsi_set_error("unknown file extension; the known ones are:");
    for (size_t i = 0; formats[i]; i++) {
        vxsi_set_error("%s %s", vxs_last_error(), formats[i]->extension);
    }
}

static vxs_status find_format(const char *path, const vxsi_format **format)
{
    *format = format_of_name(path);
    if (!*format) {
        set_extension_error();
        return VXS_ERROR_ARGUMENT;
    }
    return VXS_OK;
}

vxs_status vxs_file_format_holds(const char *path, uint32_t *holds)
{
    VXSI_REQUIRE_POINTER(holds);
    *holds = 0;
    VXSI_REQUIRE_POINTER(path);
    const vxsi_format *format = NULL;
    VXSI_TRY(blame_path(find_format(path, &format), path));
    *holds = format->holds;
    return VXS_OK;
}

static const char *describe_holdings(const vxsi_format *format)
{
    switch (format->holds) {
    case VXS_HOLDS_GRIDS:
        return "grids";
    case VXS_HOLDS_TRIANGLES:
        return "triangles";
    case VXS_HOLDS_POINTS:
        return "points";
    default:
        return "triangles or points";
    }
}

/* Fails unless the format holds one of the kinds, and names the formats that do. */
static vxs_status check_holds(const vxsi_format *format, uint32_t kinds, const char *name)
{
    if (format->holds & kinds) {
        return VXS_OK;
    }
    vxsi_set_error("%s holds %s, not %s; the formats for those are:", format->extension,
                   describe_holdings(format), name);
    for (size_t i = 0; formats[i]; i++) {
        if (formats[i]->holds & kinds) {
            vxsi_set_error("%s %s", vxs_last_error(), formats[i]->extension);
        }
    }
    return VXS_ERROR_ARGUMENT;
}

/* Fails, and says what the file seems to be, if it is plainly not what its name promises. */
static vxs_status check_content(const vxsi_format *named, const char *head, size_t head_size)
{
    const vxsi_format *other = NULL;
    const char *lookalike = NULL;
    for (size_t i = 0; formats[i]; i++) {
        if (formats[i] != named && formats[i]->magic &&
            memcmp(head, formats[i]->magic, formats[i]->magic_size) == 0) {
            other = formats[i];
        }
    }
    for (size_t i = 0; i < VXSI_COUNT_OF(lookalikes); i++) {
        if (strncmp(head, lookalikes[i].magic, strlen(lookalikes[i].magic)) == 0) {
            lookalike = lookalikes[i].description;
        }
    }
    if (other) {
        return VXSI_FAIL(VXS_ERROR_FORMAT, "wrong file extension: this is a %s file; rename it",
                         other->extension);
    }
    if (!named) {
        set_extension_error();
    } else if (lookalike ||
               (named->holds & VXS_HOLDS_GRIDS &&
                memcmp(head, named->magic, VXSI_MIN(head_size, named->magic_size)) != 0)) {
        vxsi_set_error("not a %s file", named->extension);
    } else {
        return VXS_OK;
    }
    if (lookalike) {
        vxsi_set_error("%s (it is %s)", vxs_last_error(), lookalike);
    }
    return VXS_ERROR_FORMAT;
}

static vxs_status open_and_list(vxs_file *file)
{
    VXSI_TRY(vxsi_source_open(&file->source, file->path));
    char head[HEAD_BYTES] = "";
    size_t head_size = VXSI_MIN(sizeof head, file->source.size);
    VXSI_CURSOR cursor = vxsi_cursor_at(&file->source, 0, file->source.size, 0);
    VXSI_TRY(vxsi_cursor_read(&cursor, head, head_size));
    const vxsi_format *format = format_of_name(file->path);
    VXSI_TRY(check_content(format, head, head_size));
    file->format = format;
    VXSI_TRY(vxs_metadata_create(NULL, &file->metadata));
    return format->list ? format->list(file) : VXS_OK;
}

vxs_status vxs_file_open(const char *path, vxs_file **file)
{
    VXSI_CLEAR_OUTPUT(file);
    VXSI_REQUIRE_POINTER(path);
    VXSI_STANDARD_FLOAT_MODE;
    VXSI_OWNED(vxs_file) opened = NULL;
    VXSI_TRY(VXSI_NEW(opened, 1));
    opened->source.descriptor = -1;
    opened->path = vxsi_duplicate(path, strlen(path));
    VXSI_TRY(blame_path(opened->path ? open_and_list(opened) : VXS_ERROR_MEMORY, path));
    VXSI_MOVE(*file, opened);
    return VXS_OK;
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
    VXSI_REQUIRE(position < file->grid_count, "%s: there is no grid %zu; the file holds %zu",
                 file->path, position, file->grid_count);
    return VXS_OK;
}

vxs_status vxs_file_describe_grid(const vxs_file *file, size_t position, vxs_file_entry *entry)
{
    VXSI_REQUIRE_POINTER(file);
    VXSI_TRY(check_position(file, position));
    const vxsi_listed_grid *listed = &file->grids[position];
    vxs_file_entry filled = {.name = listed->name,
                             .type_name = listed->type_name,
                             .readable = listed->readable,
                             .grid_class = listed->grid_class,
                             .transform = &listed->transform,
                             .metadata = listed->metadata};
    return VXSI_STRUCT_OUT(entry, filled);
}

vxs_status vxs_file_read_grid(const vxs_file *file, size_t position, vxs_device_mesh *device_mesh,
                              const vxs_read_options *options, vxs_grid **grid)
{
    VXSI_CLEAR_OUTPUT(grid);
    VXSI_REQUIRE_POINTER(file);
    VXSI_REQUIRE_POINTER(device_mesh);
    VXSI_TRY(check_position(file, position));
    vxs_read_options settings;
    VXSI_TRY(VXSI_STRUCT_IN(settings, options));
    VXSI_STANDARD_FLOAT_MODE;
    vxs_status status = file->format->read(file, position, device_mesh, &settings, grid);
    return blame_path(vxsi_blame_grid(status, position, file->grids[position].name), file->path);
}

vxs_status vxs_file_read_trimesh(const vxs_file *file, vxs_device_mesh *device_mesh,
                                 const vxs_read_options *options, vxs_trimesh **trimesh)
{
    VXSI_CLEAR_OUTPUT(trimesh);
    VXSI_REQUIRE_POINTER(file);
    VXSI_REQUIRE_POINTER(device_mesh);
    vxs_read_options settings;
    VXSI_TRY(VXSI_STRUCT_IN(settings, options));
    VXSI_TRY(blame_path(check_holds(file->format, ANY_TRIMESH, "triangles or points"), file->path));
    VXSI_STANDARD_FLOAT_MODE;
    return blame_path(vxsi_read_trimesh(file, device_mesh, &settings.progress, trimesh),
                      file->path);
}

/* Replaces the default by a real encoding. */
static vxs_status resolve_encoding(const vxsi_format *format, vxs_encoding *encoding)
{
    static const char *const names[VXSI_ENCODINGS] = {NULL, "text", "binary", "big-endian"};
    VXSI_REQUIRE((unsigned)*encoding < VXSI_ENCODINGS, "%d is not an encoding", (int)*encoding);
    if (*encoding == VXS_ENCODING_DEFAULT) {
        *encoding =
            format->encodings[VXS_ENCODING_BINARY] ? VXS_ENCODING_BINARY : VXS_ENCODING_TEXT;
    }
    VXSI_REQUIRE(format->encodings[*encoding], "%s has no %s encoding", format->extension,
                 names[*encoding]);
    return VXS_OK;
}

static vxs_status plan_output(const char *path, const vxs_write_options *options,
                              vxs_write_options *settings, const vxsi_format **format)
{
    VXSI_TRY(VXSI_STRUCT_IN(*settings, options));
    VXSI_TRY(find_format(path, format));
    VXSI_TRY(resolve_encoding(*format, &settings->encoding));
    VXSI_REQUIRE((unsigned)settings->half <= VXS_HALF_NO, "%d is not a choice of half storage",
                 (int)settings->half);
    if ((*format)->holds & VXS_HOLDS_GRIDS) {
        return vxsi_codec_resolve(&settings->codec);
    }
    const char *extension = (*format)->extension;
    VXSI_REQUIRE((unsigned)settings->codec <= VXS_CODEC_NONE, "%s has no codec", extension);
    VXSI_REQUIRE(settings->half != VXS_HALF_YES, "%s has no half storage", extension);
    VXSI_REQUIRE(!vxs_metadata_count(settings->metadata), "%s holds no metadata", extension);
    return VXS_OK;
}

vxs_status vxs_file_check_output(const char *path, const vxs_write_options *options)
{
    VXSI_REQUIRE_POINTER(path);
    vxs_write_options settings;
    const vxsi_format *format = NULL;
    return blame_path(plan_output(path, options, &settings, &format), path);
}

static vxs_status check_holds_trimesh(const vxsi_format *format, const vxs_trimesh *trimesh)
{
    if (vxsi_triangle_count(trimesh)) {
        return check_holds(format, VXS_HOLDS_TRIANGLES, "triangles");
    }
    if (vxsi_vertex_count(trimesh)) {
        return check_holds(format, VXS_HOLDS_POINTS, "points");
    }
    return check_holds(format, ANY_TRIMESH, "triangles or points");
}

/* Writes the trimesh if there is one, or else the grids. */
static vxs_status write_file(const char *path, vxs_grid *const *grids, size_t grid_count,
                             const vxs_trimesh *trimesh, const vxs_write_options *options)
{
    vxs_write_options settings;
    const vxsi_format *format = NULL;
    VXSI_TRY(plan_output(path, options, &settings, &format));
    VXSI_TRY(trimesh ? check_holds_trimesh(format, trimesh)
                     : check_holds(format, VXS_HOLDS_GRIDS, "grids"));
    __attribute__((cleanup(vxsi_sink_close))) vxsi_sink sink = {.descriptor = -1};
    VXSI_TRY(vxsi_sink_open(&sink, path));
    VXSI_TRY(trimesh ? vxsi_write_trimesh(&sink, path, format, trimesh, &settings)
                     : format->write(&sink, grids, grid_count, &settings));
    VXSI_TRY(vxsi_progress_report(&settings.progress, 1));
    return vxsi_sink_commit(&sink);
}

vxs_status vxs_file_write(const char *path, vxs_grid *const *grids, size_t grid_count,
                          const vxs_write_options *options)
{
    VXSI_REQUIRE_POINTER(path);
    for (size_t i = 0; i < grid_count; i++) {
        VXSI_REQUIRE(grids && grids[i], "%s: grid %zu is NULL", __func__, i);
    }
    VXSI_STANDARD_FLOAT_MODE;
    return blame_path(write_file(path, grids, grid_count, NULL, options), path);
}

vxs_status vxs_file_write_trimesh(const char *path, const vxs_trimesh *trimesh,
                                  const vxs_write_options *options)
{
    VXSI_REQUIRE_POINTER(path);
    VXSI_REQUIRE_POINTER(trimesh);
    VXSI_STANDARD_FLOAT_MODE;
    return blame_path(write_file(path, NULL, 0, trimesh, options), path);
}
