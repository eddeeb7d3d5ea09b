#include "input.h"

#include "../common/allocate.h"
#include "../common/console.h"
#include "../common/interrupt.h"
#include "describe.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

const key_choice checksum_choices[] = {{.word = "ignore"}, {0}};

const key_choice axes_choices[] = {
    {.word = "xyz", .meaning = VXS_AXES_XYZ},
    {.word = "zyx", .meaning = VXS_AXES_ZYX},
    {0},
};

uint32_t file_kinds(const char *path)
{
    uint32_t holds = 0;
    return vxs_file_format_holds(path, &holds) == VXS_OK ? holds : VXS_HOLDS_GRIDS;
}

bool has_known_format(const char *path)
{
    uint32_t holds = 0;
    return vxs_file_format_holds(path, &holds) != VXS_ERROR_ARGUMENT;
}

bool is_dense_file(const char *path)
{
    const vxs_read_options probe = {.struct_size = sizeof probe, .tolerance = 1};
    return vxs_file_check_input(path, &probe) == VXS_OK;
}

static bool has_checksums(const char *path)
{
    const vxs_read_options probe = {.struct_size = sizeof probe, .ignore_checksum = true};
    return vxs_file_check_input(path, &probe) == VXS_OK;
}

bool keeps_metadata(const char *path)
{
    const char *extension = strrchr(path, '.');
    return extension && strcasecmp(extension, ".vdb") == 0;
}

static const char *advise_on_numbering(const char *path)
{
    if (strchr(path, '#')) {
        return "; # stands for a frame's number only with --frames";
    }
    return strstr(path, "%0") || strstr(path, "%d") || strstr(path, "$F")
               ? "; write #### for a frame's number, and give --frames"
               : "";
}

bool check_input_stream(const char *path, const char *format)
{
    const char *name = input_name(path, format, &(name_buffer){""});
    if (!is_input_stream(path)) {
        return true;
    }
    if (!has_known_format(name)) {
        return format ? BAD_USAGE("%s", vxs_last_error())
                      : BAD_USAGE("%s needs format=, as in format=vdb", name);
    }
    return strcmp(path, "-") != 0 || !isatty(STDIN_FILENO) ||
           BAD_USAGE("standard input is a terminal; pipe a file into it");
}

/* For a stream, or a file whose extension does not count. */
static int open_descriptor(const char *path, bool only_peeks)
{
    return is_input_stream(path) ? spool_input(path, only_peeks)
                                 : open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
}

static bool open_file(const char *path, const char *format, input_file *input)
{
    if (!format && !is_input_stream(path)) {
        return is_ok(vxs_file_open(path, &input->file)) ||
               FAIL("%s%s", vxs_last_error(), access(path, F_OK) ? advise_on_numbering(path) : "");
    }
    int descriptor = open_descriptor(path, false);
    int error = errno;
    if (descriptor < 0) {
        return not_interrupted() &&
               (is_input_stream(path) ? FAIL("%s: cannot copy it to a temporary file in %s: %s",
                                             input->path, spool_folder(), strerror(error))
                                      : FAIL("%s: cannot open: %s", path, strerror(error)));
    }
    vxs_status status = vxs_file_open_descriptor(input->path, descriptor, &input->file);
    close(descriptor);
    return succeeded(status);
}

bool input_open_as(const char *path, const char *format, input_file *input)
{
    *input = (input_file){0};
    input->path = input_name(path, format, &input->name);
    input->has_trimesh = !(file_kinds(input->path) & VXS_HOLDS_GRIDS);
    struct stat status;
    if (stat(path, &status) == 0 && S_ISDIR(status.st_mode)) {
        return FAIL("%s: is a directory, not a regular file; convert DICOM to NIfTI with dcm2niix, "
                    "and name numbered TIFF slices as slice_###.tif",
                    path);
    }
    if (!check_input_stream(path, format) || !open_file(path, format, input)) {
        return false;
    }
    input->count = vxs_file_grid_count(input->file);
    input->entries = allocate(input->count, sizeof *input->entries);
    bool ok = true;
    for (size_t i = 0; ok && i < input->count; i++) {
        input->entries[i].struct_size = sizeof *input->entries;
        ok = succeeded(vxs_file_describe_grid(input->file, i, &input->entries[i]));
    }
    return ok;
}

void input_close(input_file *input)
{
    free(input->entries);
    vxs_file_release(input->file);
}

short_text type_text(const vxs_file_grid_info *entry)
{
    bool is_points = strstr(entry->type_name, "ptdataidx") || strstr(entry->type_name, "ptidx");
    return short_format("%.100s%s", entry->type_name, is_points ? " (point data)" : "");
}

/* After a read has failed, another that ignores the checksum tells whether that was all. */
static bool read_despite_checksum(const input_file *input, size_t position,
                                  vxs_device_mesh *device_mesh, vxs_read_options options,
                                  vxs_grid **grid)
{
    char *fault = strdup(vxs_last_error());
    if (!fault) {
        exit_out_of_memory();
    }
    options.ignore_checksum = true;
    bool ok = vxs_file_read_grid(input->file, position, device_mesh, &options, grid) == VXS_OK;
    print_message(ok ? MESSAGE_WARNING : MESSAGE_ERROR, "%s", fault);
    free(fault);
    return ok;
}

bool input_read(const input_file *input, size_t position, vxs_device_mesh *device_mesh,
                vxs_grid **grid)
{
    bool has_checksum = has_checksums(input->path);
    vxs_read_options options = input->options;
    options.struct_size = sizeof options;
    options.progress = cancellable_progress();
    options.ignore_checksum = options.ignore_checksum && has_checksum;
    vxs_status status = vxs_file_read_grid(input->file, position, device_mesh, &options, grid);
    if (status == VXS_ERROR_FORMAT && has_checksum && input->only_warns_of_checksum) {
        return read_despite_checksum(input, position, device_mesh, options, grid);
    }
    return succeeded(status);
}

bool input_read_trimesh(const input_file *input, vxs_device_mesh *device_mesh,
                        vxs_trimesh **trimesh)
{
    vxs_read_options options = {.struct_size = sizeof options,
                                .progress = cancellable_progress(),
                                .columns = input->options.columns};
    return succeeded(vxs_file_read_trimesh(input->file, device_mesh, &options, trimesh));
}

bool input_read_cloud(const input_file *input, size_t position, vxs_device_mesh *device_mesh,
                      vxs_trimesh **points)
{
    vxs_read_options options = {.struct_size = sizeof options,
                                .progress = cancellable_progress(),
                                .min = input->options.min,
                                .max = input->options.max};
    return succeeded(vxs_file_read_points(input->file, position, device_mesh, &options, points));
}

bool take_pairs(char **words, arguments *pairs)
{
    char **kept = words;
    for (; *words; words++) {
        if (!strchr(*words, '=') || !find_key(pairs->keys, *words)) {
            *kept++ = *words;
        } else if (!arguments_take_pair(pairs, *words)) {
            return false;
        }
    }
    *kept = NULL;
    return true;
}

const char *format_in_list(const file_list *files, const char *path)
{
    return has_known_format(path) ? NULL : files->format;
}

bool check_streams_in_list(const file_list *files)
{
    bool ok = true;
    for (char **path = files->paths; ok && *path; path++) {
        ok = check_input_stream(*path, format_in_list(files, *path));
    }
    return ok;
}

/* The box that a dense file records, or 0. */
static double box_voxels(const vxs_metadata *metadata)
{
    const vxs_metadata_entry *min = vxs_metadata_find(metadata, VXS_DENSE_MIN);
    const vxs_metadata_entry *max = vxs_metadata_find(metadata, VXS_DENSE_MAX);
    if (!min || !max || min->size != sizeof(vxs_coord) || max->size != min->size) {
        return 0;
    }
    double voxels = 1;
    for (size_t axis = 0; voxels > 0 && axis < 3; axis++) {
        voxels *= element_at(VXS_TYPE_INT32, max->value, axis) -
                  element_at(VXS_TYPE_INT32, min->value, axis) + 1;
    }
    return voxels;
}

/* The file stays NULL unless it is a sound one of grids. Returns its bytes. */
static double peek_at(const char *path, const char *name, vxs_file **file)
{
    struct stat status;
    bool has_grids = file_kinds(name) & VXS_HOLDS_GRIDS;
    if (name == path && !is_input_stream(path)) {
        (void)(has_grids && vxs_file_open(path, file));
        return stat(path, &status) == 0 ? (double)status.st_size : 0;
    }
    int descriptor = open_descriptor(path, true);
    if (descriptor < 0) {
        return 0;
    }
    (void)(has_grids && vxs_file_open_descriptor(name, descriptor, file));
    double bytes = fstat(descriptor, &status) == 0 ? (double)status.st_size : 0;
    close(descriptor);
    return bytes;
}

bool may_hold_clouds(const char *path, const char *format)
{
    const char *name = input_name(path, format, &(name_buffer){""});
    if (file_kinds(name) != VDB_KINDS) {
        return false;
    }
    if (is_input_stream(path)) {
        return true;
    }
    vxs_file *file = NULL;
    peek_at(path, name, &file);
    bool found = false;
    vxs_file_grid_info grid = {.struct_size = sizeof grid};
    for (size_t i = 0; !found && vxs_file_describe_grid(file, i, &grid) == VXS_OK; i++) {
        found = grid.is_points;
    }
    vxs_file_release(file);
    return found;
}

void add_file_size(data_size *size, const char *path, const char *format)
{
    const char *name = input_name(path, format, &(name_buffer){""});
    vxs_file *file = NULL;
    double voxels = peek_at(path, name, &file);
    double boxes = 0;
    if (file) {
        vxs_file_grid_info grid = {.struct_size = sizeof grid};
        for (size_t i = 0; vxs_file_describe_grid(file, i, &grid) == VXS_OK; i++) {
            double side = grid.readable ? shortest_voxel_side(grid.transform) : HUGE_VAL;
            size->finest_voxel = fmin(size->finest_voxel, side);
            boxes += is_dense_file(name) ? box_voxels(grid.metadata) : 0;
        }
    }
    vxs_file_release(file);
    size->voxels += fmax(voxels, boxes);
}
