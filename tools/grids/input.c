#include "input.h"

#include "../common/allocate.h"
#include "../common/console.h"
#include "../common/interrupt.h"
#include "describe.h"

#include <math.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

/* Compressed narrow bands take a little less, and smoke a little more. */
static const double file_bytes_per_leaf = 700;
static const double scan_seconds_per_leaf = 1e-6;

/* Text takes about this for a triangle or a point, as does STL. */
static const double file_bytes_per_element = 45;
static const double scan_seconds_per_element = 0.3e-6;

/* Past this, reading twice would show, and the count of triangles says enough. */
static const double measurable_bytes = 4 << 20;

const key_choice checksum_choices[] = {{.word = "ignore"}, {0}};

uint32_t file_kinds(const char *path)
{
    uint32_t holds = 0;
    return vxs_file_format_holds(path, &holds) == VXS_OK ? holds : VXS_HOLDS_GRIDS;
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

bool input_open(const char *path, input_file *input)
{
    *input = (input_file){.path = path, .has_trimesh = !(file_kinds(path) & VXS_HOLDS_GRIDS)};
    if (vxs_file_open(path, &input->file) != VXS_OK) {
        return FAIL("%s%s", vxs_last_error(), access(path, F_OK) ? advise_on_numbering(path) : "");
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
    vxs_read_options options = {.struct_size = sizeof options, .progress = cancellable_progress()};
    return succeeded(vxs_file_read_trimesh(input->file, device_mesh, &options, trimesh));
}

static item_estimate estimate_by_size(const char *path)
{
    struct stat status;
    double bytes = stat(path, &status) == 0 ? (double)status.st_size : 0;
    if (file_kinds(path) & VXS_HOLDS_GRIDS) {
        return (item_estimate){.leaves = bytes / file_bytes_per_leaf};
    }
    return (item_estimate){.elements = bytes / file_bytes_per_element,
                           .path = bytes > 0 && bytes <= measurable_bytes ? path : NULL};
}

/* Compression hides a dense file's size, so go by its box, taken to be full. 0: unknown. */
static double leaves_in_box(const vxs_metadata *metadata)
{
    const vxs_metadata_entry *min = vxs_metadata_find(metadata, VXS_DENSE_MIN);
    const vxs_metadata_entry *max = vxs_metadata_find(metadata, VXS_DENSE_MAX);
    if (!min || !max || min->size != sizeof(vxs_coord) || max->size != sizeof(vxs_coord)) {
        return 0;
    }
    double voxels = 1;
    for (size_t axis = 0; axis < 3; axis++) {
        voxels *= element_at(VXS_TYPE_INT32, max->value, axis) -
                  element_at(VXS_TYPE_INT32, min->value, axis) + 1;
    }
    return voxels / VXS_LEAF_VOXELS;
}

item_estimate estimate_file(const char *path)
{
    item_estimate estimate = estimate_by_size(path);
    vxs_file *file = NULL;
    if (estimate.leaves == 0 || vxs_file_open(path, &file) != VXS_OK) {
        return estimate;
    }
    vxs_file_grid_info entry = {.struct_size = sizeof entry};
    for (size_t i = 0; i < vxs_file_grid_count(file); i++) {
        if (vxs_file_describe_grid(file, i, &entry) == VXS_OK && entry.readable) {
            double side = shortest_voxel_side(entry.transform);
            estimate.voxel_size = estimate.voxel_size != 0 ? fmin(estimate.voxel_size, side) : side;
            estimate.has_level_set |= entry.grid_class == VXS_CLASS_LEVEL_SET;
            double boxed = is_dense_file(path) ? leaves_in_box(entry.metadata) : 0;
            estimate.leaves = boxed > 0 ? boxed : estimate.leaves;
        }
    }
    vxs_file_release(file);
    return estimate;
}

void measure_estimate(item_estimate *estimate)
{
    const vxs_device_mesh_options on_cpu = {
        .struct_size = sizeof on_cpu, .backend = VXS_BACKEND_CPU, .threads = 1};
    vxs_trimesh_measures statistics = {.struct_size = sizeof statistics};
    vxs_device_mesh *device_mesh = NULL;
    vxs_file *file = NULL;
    vxs_trimesh *trimesh = NULL;
    if (estimate->path && vxs_file_open(estimate->path, &file) == VXS_OK &&
        vxs_device_mesh_create(&on_cpu, &device_mesh) == VXS_OK &&
        vxs_file_read_trimesh(file, device_mesh, NULL, &trimesh) == VXS_OK &&
        vxs_trimesh_measure(trimesh, &statistics) == VXS_OK) {
        estimate->area += statistics.area;
        for (int axis = 0; axis < 3; axis++) {
            estimate->extent = fmax(estimate->extent, statistics.max[axis] - statistics.min[axis]);
        }
    }
    vxs_trimesh_release(trimesh);
    vxs_file_release(file);
    vxs_device_mesh_release(device_mesh);
}

double estimate_scan_seconds(const void *path)
{
    item_estimate estimate = is_dense_file(path) ? estimate_file(path) : estimate_by_size(path);
    return estimate.leaves * scan_seconds_per_leaf + estimate.elements * scan_seconds_per_element;
}
