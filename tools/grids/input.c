#include "input.h"

#include "../common/allocate.h"
#include "../common/console.h"
#include "../common/interrupt.h"
#include "describe.h"

#include <math.h>
#include <sys/stat.h>

/* Compressed narrow bands take a little less, and smoke a little more. */
static const double file_bytes_per_leaf = 700;
static const double scan_seconds_per_leaf = 1e-6;

bool input_open(const char *path, input_file *input)
{
    *input = (input_file){.path = path};
    if (!succeeded(vxs_file_open(path, &input->file))) {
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

bool input_read(const input_file *input, size_t position, vxs_device_mesh *device_mesh,
                vxs_grid **grid)
{
    vxs_read_options options = {.struct_size = sizeof options, .progress = cancellable_progress()};
    return succeeded(vxs_file_read_grid(input->file, position, device_mesh, &options, grid));
}

static double estimate_file_leaves(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 ? (double)status.st_size / file_bytes_per_leaf : 0;
}

item_estimate estimate_file(const char *path)
{
    item_estimate estimate = {.leaves = estimate_file_leaves(path)};
    vxs_file *file = NULL;
    if (!estimate.leaves || vxs_file_open(path, &file) != VXS_OK) {
        return estimate;
    }
    vxs_file_entry entry = {.struct_size = sizeof entry};
    for (size_t i = 0; i < vxs_file_grid_count(file); i++) {
        if (vxs_file_describe_grid(file, i, &entry) == VXS_OK && entry.readable) {
            double side = shortest_voxel_side(entry.transform);
            estimate.voxel_size = estimate.voxel_size ? fmin(estimate.voxel_size, side) : side;
            estimate.has_level_set |= entry.grid_class == VXS_CLASS_LEVEL_SET;
        }
    }
    vxs_file_release(file);
    return estimate;
}

double estimate_scan_seconds(const char *path)
{
    return estimate_file_leaves(path) * scan_seconds_per_leaf;
}
