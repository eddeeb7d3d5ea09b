#include "each_file.h"

#include "../common/console.h"
#include "../common/devices.h"
#include "../grids/describe.h"
#include "../grids/summary.h"
#include "../trimeshes/summary.h"

/* As text if json is NULL. */
static bool list_grid(const input_file *input, size_t position, vxs_device_mesh *device_mesh,
                      json_writer *json)
{
    const vxs_file_grid_info *entry = &input->entries[position];
    grid_summary summary = summarise_unreadable(entry);
    vxs_grid *grid = NULL;
    bool ok = !entry->readable ||
              (input_read(input, position, device_mesh, &grid) && summarise_grid(grid, &summary));
    summary.file_type = entry->type_name;
    summary.desc.metadata = entry->metadata;
    if (ok && json) {
        json_summary(json, &summary);
    } else if (ok) {
        print_summary(position, &summary);
    }
    vxs_grid_release(grid);
    return ok;
}

static bool list_grids(const input_file *input, vxs_device_mesh *device_mesh, json_writer *json)
{
    stage listing = stage_begin(device_mesh, info_command.name);
    bool ok = true;
    for (size_t i = 0; ok && i < input->count; i++) {
        ok = list_grid(input, i, device_mesh, json);
    }
    return stage_end(&listing, ok);
}

/* As text if json is NULL. */
static bool list_trimesh(const input_file *input, vxs_device_mesh *device_mesh, json_writer *json)
{
    stage listing = stage_begin(device_mesh, info_command.name);
    vxs_trimesh *trimesh = NULL;
    bool ok = input_read_trimesh(input, device_mesh, &trimesh) &&
              (json ? json_trimesh(json, trimesh) : print_trimesh(input->path, trimesh));
    vxs_trimesh_release(trimesh);
    return stage_end(&listing, ok);
}

static bool print_json(const input_file *input, vxs_device_mesh *device_mesh)
{
    json_writer json;
    json_start(&json);
    json_open_object(&json, NULL);
    json_open_array(&json, "grids");
    bool ok = input->has_trimesh || list_grids(input, device_mesh, &json);
    json_close_array(&json);
    ok = ok && (!input->has_trimesh || list_trimesh(input, device_mesh, &json));
    json_metadata(&json, vxs_file_metadata(input->file));
    json_close_object(&json);
    return json_print(&json, ok);
}

static bool print_text(const input_file *input, vxs_device_mesh *device_mesh)
{
    if (input->has_trimesh) {
        return list_trimesh(input, device_mesh, NULL);
    }
    print_line("%s: %zu grid%s", input->path, input->count, input->count == 1 ? "" : "s");
    print_metadata("  metadata", vxs_file_metadata(input->file));
    return list_grids(input, device_mesh, NULL);
}

static bool print_file(const invocation *call, input_file *input, vxs_device_mesh *device_mesh)
{
    input->only_warns_of_checksum = true;
    return (argument(&call->options, "--json")->given ? print_json : print_text)(input,
                                                                                 device_mesh);
}

static int info(const invocation *call)
{
    return visit_each_file(&info_command, call, print_file);
}

const command info_command = {
    .name = "info",
    .synopsis = "[--json] FILE...",
    .summary = "what a file holds",
    .run = info,
    .options = json_option,
    .min_operands = 1,
    .max_operands = SIZE_MAX,
};
