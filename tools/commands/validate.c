#include "each_file.h"

#include "../common/console.h"
#include "../common/devices.h"
#include "../trimeshes/summary.h"

#include <inttypes.h>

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
        if (!entry->readable) {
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
        ok = !input->entries[i].readable || validate_grid(input, i, device_mesh);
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
    .synopsis = "FILE...",
    .summary = "read everything and check it",
    .run = validate,
    .min_operands = 1,
    .max_operands = SIZE_MAX,
};
