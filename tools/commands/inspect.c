/* info and validate, which look at each of several files in turn. */
#include "command.h"

#include "../common/console.h"
#include "../common/devices.h"
#include "../common/interrupt.h"
#include "../grids/describe.h"
#include "../grids/point_grid.h"
#include "../grids/summary.h"
#include "../pipeline/gpu_rule.h"
#include "../trimeshes/summary.h"

#include <inttypes.h>

typedef bool file_visitor(const invocation *call, input_file *input, vxs_device_mesh *device_mesh);

static const key_spec file_keys[] = {FORMAT_KEY, {0}};

static void print_file_keys(void)
{
    print_keys(file_keys);
}

static bool list_files(const invocation *call, file_list *files)
{
    arguments pairs = {.keys = file_keys};
    bool ok = take_pairs(call->operands, &pairs);
    *files = (file_list){call->operands, argument(&pairs, "format")->text};
    return ok && (*files->paths || BAD_USAGE("there is no file; - is standard input")) &&
           check_streams_in_list(files);
}

/* Goes on after a file that fails. Returns the exit status. */
static int visit_each_file(const command *self, const invocation *call, file_visitor *visit)
{
    vxs_device_mesh *device_mesh = NULL;
    file_list files;
    bool started = list_files(call, &files) &&
                   start_devices(&call->globals, files_need_gpu, &files, &device_mesh);
    bool ok = started;
    for (char **path = files.paths; started && *path && !is_interrupted(); path++) {
        input_file input;
        console_set_subject(self->name);
        ok = input_open_as(*path, format_in_list(&files, *path), &input) &&
             visit(call, &input, device_mesh) && ok;
        input_close(&input);
    }
    stop_devices(device_mesh);
    return exit_status(ok && not_interrupted());
}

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

static bool list_point_grid(const input_file *input, size_t position, vxs_device_mesh *device_mesh,
                            json_writer *json)
{
    vxs_trimesh *points = NULL;
    bool ok = input_read_cloud(input, position, device_mesh, &points) &&
              (json ? json_point_grid(json, points) : print_point_grid(position, points));
    vxs_trimesh_release(points);
    return ok;
}

static bool list_grids(const input_file *input, vxs_device_mesh *device_mesh, json_writer *json)
{
    stage listing = stage_begin(device_mesh, info_command.name);
    bool ok = true;
    for (size_t i = 0; ok && i < input->count; i++) {
        ok = (input->entries[i].is_points ? list_point_grid : list_grid)(input, i, device_mesh,
                                                                         json);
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
    .synopsis = "[--json] FILE... [format=EXT]",
    .summary = "list what a file holds",
    .run = info,
    .options = json_option,
    .min_operands = 1,
    .max_operands = SIZE_MAX,
    .more_help = print_file_keys,
};

static bool validate_grid(const input_file *input, size_t position, vxs_device_mesh *device_mesh)
{
    vxs_grid *grid = NULL;
    bool ok = input_read(input, position, device_mesh, &grid) &&
              (vxs_grid_validate(grid) == VXS_OK ||
               FAIL("%s: grid @%zu '%s': %s", input->path, position, input->entries[position].name,
                    vxs_last_error()));
    vxs_grid_release(grid);
    return ok;
}

/* A file is never called valid while part of it is unread. */
static bool check_all_were_read(const input_file *input)
{
    size_t unread = 0;
    for (size_t i = 0; i < input->count; i++) {
        const vxs_file_grid_info *entry = &input->entries[i];
        if (!entry->readable && !entry->is_points) {
            print_message(MESSAGE_ERROR,
                          "%s: grid @%zu '%s' was not checked: Voxspan cannot read its type, %s",
                          input->path, i, entry->name, type_text(entry).text);
            unread++;
        }
    }
    return !unread || FAIL("%s: no fault found, but only %zu of %zu grids could be checked",
                           input->path, input->count - unread, input->count);
}

static bool validate_grids(const input_file *input, vxs_device_mesh *device_mesh)
{
    stage checking = stage_begin(device_mesh, validate_command.name);
    bool ok = true;
    for (size_t i = 0; ok && i < input->count; i++) {
        vxs_trimesh *points = NULL;
        ok = input->entries[i].is_points
                 ? input_read_cloud(input, i, device_mesh, &points)
                 : !input->entries[i].readable || validate_grid(input, i, device_mesh);
        vxs_trimesh_release(points);
    }
    return stage_end(&checking, ok && check_all_were_read(input));
}

static void warn_of(const char *path, uint64_t count, const char *flaw)
{
    if (count) {
        print_message(MESSAGE_WARNING, "%s: %" PRIu64 " %s%s", path, count, flaw,
                      count == 1 ? "" : "s");
    }
}

/* A surface need not be closed for its file to be sound, so such flaws are only warnings. */
static bool validate_trimesh(const input_file *input, vxs_device_mesh *device_mesh)
{
    stage checking = stage_begin(device_mesh, validate_command.name);
    vxs_trimesh *trimesh = NULL;
    vxs_trimesh_measures statistics;
    bool ok =
        input_read_trimesh(input, device_mesh, &trimesh) && measure_trimesh(trimesh, &statistics);
    if (ok) {
        warn_of(input->path, statistics.open_edges, "open edge");
        warn_of(input->path, statistics.non_manifold_edges, "non-manifold edge");
        warn_of(input->path, statistics.misoriented_edges, "misoriented edge");
        warn_of(input->path, statistics.degenerate_triangles, "degenerate triangle");
    }
    vxs_trimesh_release(trimesh);
    return stage_end(&checking, ok);
}

static bool validate_file(const invocation *call, input_file *input, vxs_device_mesh *device_mesh)
{
    (void)call;
    bool ok = (input->has_trimesh ? validate_trimesh : validate_grids)(input, device_mesh);
    if (ok) {
        print_line("%s: valid", input->path);
    }
    return ok;
}

static int validate(const invocation *call)
{
    return visit_each_file(&validate_command, call, validate_file);
}

const command validate_command = {
    .name = "validate",
    .synopsis = "FILE... [format=EXT]",
    .summary = "read everything and check it",
    .run = validate,
    .min_operands = 1,
    .max_operands = SIZE_MAX,
    .more_help = print_file_keys,
};
