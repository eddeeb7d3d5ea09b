#include "command.h"

#include "../bench/row.h"
#include "../common/allocate.h"
#include "../common/console.h"
#include "../common/devices.h"
#include "../common/json.h"
#include "../grids/describe.h"

#include <string.h>

enum { CPU_RADIUS = 256, CPU_RESOLUTION = 128, MESH_RESOLUTION = 512 };

static const key_spec bench_keys[] = {
    {"radius", "the radius of every case but enright and those on the scan", .type = KEY_INTEGER,
     .range = BETWEEN(8, 8192)},
    {"resolution", "voxels along enright's cube, the scan, or the longest side of input's mesh",
     .type = KEY_INTEGER, .range = BETWEEN(16, 65536)},
    {"triangles", "about how many triangles the sdf case's sphere has", .type = KEY_INTEGER,
     .range = BETWEEN(64, 1e9)},
    {"input", "a volume or mesh to use instead of the sphere", .shown_as = "FILE",
     .file = FILE_READ},
    {0},
};

/* The cases of one size. */
typedef struct size_class {
    bench_inputs inputs;
    double copy_ms; /* 0 until measured */
} size_class;

typedef struct bench_run {
    size_t case_count;
    const bench_case **cases;
    size_class *sizes; /* room for one a case; the unused have no device mesh */
    bool names_cases;
    int32_t radius, resolution; /* 0: each case's own */
    uint64_t triangles;
    const char *input; /* its grid is the first of sizes */
    vxs_device_mesh *device_mesh;
    json_writer *json; /* NULL for text */
} bench_run;

static bool add_case(bench_run *run, const char *name)
{
    suggestion closest = {.word = name};
    for (size_t i = 0; bench_case_at(i); i++) {
        const bench_case *known = bench_case_at(i);
        if (strcmp(known->name, name) == 0) {
            run->cases[run->case_count++] = known;
            return true;
        }
        suggestion_offer(&closest, known->name);
    }
    return BAD_USAGE("unknown case '%s'%s", name,
                     suggestion_text(&closest, "; see 'voxspan help bench'").text);
}

static bool parse_cases(const invocation *call, bench_run *run)
{
    size_t known_count = 0;
    while (bench_case_at(known_count)) {
        known_count++;
    }
    run->cases = allocate(call->count + known_count, sizeof(const bench_case *));
    run->sizes = allocate(call->count + known_count + 1, sizeof *run->sizes);
    arguments pairs = {.keys = bench_keys};
    for (char **word = call->operands; *word; word++) {
        if (!(strchr(*word, '=') ? arguments_take_pair(&pairs, *word) : add_case(run, *word))) {
            return false;
        }
    }
    run->radius = (int32_t)argument(&pairs, "radius")->integer;
    run->resolution = (int32_t)argument(&pairs, "resolution")->integer;
    run->triangles = (uint64_t)argument(&pairs, "triangles")->integer;
    run->input = argument(&pairs, "input")->text;
    run->names_cases = run->case_count > 0;
    for (size_t i = 0; !run->names_cases && i < known_count; i++) {
        run->cases[run->case_count] = bench_case_at(i);
        run->case_count += is_built_in(bench_case_at(i));
    }
    return !run->input || !(run->radius || run->triangles) ||
           BAD_USAGE("radius= and triangles= size the sphere, which input= replaces");
}

/* Leaves out the cases that the file does not suit, unless they were asked for. */
static bool take_input_file(bench_run *run)
{
    static const char *const needs[] = {[NEEDS_SPHERE] = "the sphere",
                                        [NEEDS_LEVEL_SET] = "a level set or a mesh",
                                        [NEEDS_TRIANGLES] = "a mesh"};
    bench_inputs *inputs = &run->sizes->inputs;
    inputs->device_mesh = run->device_mesh;
    if (!load_input_file(inputs, run->input, run->resolution ? run->resolution : MESH_RESOLUTION)) {
        return false;
    }
    bench_need most = describe_grid(inputs->grid).grid_class == VXS_CLASS_LEVEL_SET
                          ? NEEDS_LEVEL_SET
                          : NEEDS_GRID;
    most = inputs->trimesh ? NEEDS_TRIANGLES : most;
    size_t kept = 0;
    for (size_t i = 0; i < run->case_count; i++) {
        const bench_case *chosen = run->cases[i];
        if (chosen->needs != NEEDS_SPHERE && chosen->needs <= most) {
            run->cases[kept++] = chosen;
        } else if (run->names_cases) {
            return FAIL("%s runs only on %s", chosen->name,
                        chosen->gpu_side ? "the scan of noise" : needs[chosen->needs]);
        }
    }
    run->case_count = kept;
    return true;
}

static size_class *size_for(const bench_run *run, const bench_case *chosen)
{
    if (run->input) {
        return run->sizes;
    }
    int32_t radius = run->radius && chosen->gpu_radius ? run->radius : chosen->gpu_radius;
    int32_t resolution =
        run->resolution && chosen->gpu_resolution ? run->resolution : chosen->gpu_resolution;
    int32_t side = run->resolution && chosen->gpu_side ? run->resolution : chosen->gpu_side;
    size_class *size = run->sizes;
    while (size->inputs.device_mesh &&
           (size->inputs.radius != radius || size->inputs.resolution != resolution ||
            size->inputs.side != side)) {
        size++;
    }
    size->inputs.device_mesh = run->device_mesh;
    size->inputs.radius = radius;
    size->inputs.resolution = resolution;
    size->inputs.side = side;
    size->inputs.triangles = run->triangles;
    return size;
}

static bool measure_row(const bench_run *run, const bench_case *chosen, bench_row *row)
{
    const bench_case *copy = bench_case_at(0);
    size_class *size = size_for(run, chosen);
    measurement *measured = &row->measured;
    *row = (bench_row){chosen, .inputs = &size->inputs};
    if (chosen == copy || (chosen->unit == UNIT_COPIES && size->copy_ms == 0)) {
        if (!measure_case(copy, &size->inputs, measured)) {
            return false;
        }
        size->copy_ms = measured->ms;
    }
    if (chosen != copy && !measure_case(chosen, &size->inputs, measured)) {
        return false;
    }
    double copy_ms = size->copy_ms * (chosen->channels ? chosen->channels / 2.0 : 1);
    double leaf_bytes = (double)(size->inputs.statistics.leaves * VXS_LEAF_VOXELS * sizeof(float));
    row->figure = chosen->unit == UNIT_COPIES ? measured->ms / copy_ms
                                              : (double)measured->result_bytes / leaf_bytes;
    row->figure = chosen->file.name ? measured->ms / measured->plain_ms : row->figure;
    return true;
}

static bool run_cases(const bench_run *run)
{
    bool ok = true;
    for (size_t i = 0; ok && i < run->case_count; i++) {
        bench_row row;
        console_set_subject(run->cases[i]->name);
        ok = measure_row(run, run->cases[i], &row);
        if (ok && run->json) {
            json_row(run->json, &row);
        } else if (ok) {
            ok = print_row(&row);
        }
    }
    return ok;
}

static bool report(bench_run run, bool as_json)
{
    vxs_device_mesh_info info = {.struct_size = sizeof info};
    vxs_device_info first = {.struct_size = sizeof first};
    if (!succeeded(vxs_device_mesh_describe(run.device_mesh, &info)) ||
        !succeeded(vxs_device_mesh_describe_device(run.device_mesh, 0, &first))) {
        return false;
    }
    if (info.backend == VXS_BACKEND_CPU) {
        run.radius = run.radius ? run.radius : CPU_RADIUS;
        run.resolution = run.resolution ? run.resolution : CPU_RESOLUTION;
    }
    const char *backend = choice_word(backend_choices, (int)info.backend);
    if (!as_json) {
        print_line("%s: %s, devices: %u, CPU threads: %u", backend, first.name, info.device_count,
                   info.threads);
        print_row_heading();
        return run_cases(&run);
    }
    json_writer json;
    run.json = &json;
    json_start(&json);
    json_open_object(&json, NULL);
    json_string(&json, "backend", backend);
    json_string(&json, "device_name", first.name);
    json_count(&json, "device_count", info.device_count);
    json_count(&json, "threads", info.threads);
    json_open_array(&json, "cases");
    bool ok = run_cases(&run);
    json_close_array(&json);
    json_close_object(&json);
    return json_print(&json, ok);
}

static int bench(const invocation *call)
{
    bench_run run = {0};
    bool ok = parse_cases(call, &run) &&
              start_devices(&call->globals, NULL, NULL, &run.device_mesh) &&
              (!run.input || take_input_file(&run)) &&
              report(run, argument(&call->options, "--json")->given);
    for (size_class *size = run.sizes; size->inputs.device_mesh; size++) {
        release_inputs(&size->inputs);
    }
    vxs_device_mesh_release(run.device_mesh);
    free(run.cases);
    free(run.sizes);
    return exit_status(ok);
}

static void print_cases(void)
{
    print_keys(bench_keys);
    print_line("Cases, on the level set of a sphere or a scan of noise (on the CPU, radius %d or "
               "resolution %d):",
               CPU_RADIUS, CPU_RESOLUTION);
    for (size_t i = 0; bench_case_at(i); i++) {
        const bench_case *known = bench_case_at(i);
        if (!is_built_in(known)) {
            continue;
        }
        print_help_row(known->name,
                       short_format("%s (%s %d)", known->summary,
                                    known->gpu_radius ? "radius" : "resolution",
                                    known->gpu_radius + known->gpu_resolution + known->gpu_side)
                           .text);
    }
}

const command bench_command = {
    .name = "bench",
    .synopsis = "[--json] [CASE...] [KEY=VALUE...]",
    .summary = "time operations, after checking their results",
    .run = bench,
    .options = json_option,
    .max_operands = SIZE_MAX,
    .more_help = print_cases,
};
