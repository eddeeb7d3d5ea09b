#include "command.h"

#include "../bench/bench.h"
#include "../common/allocate.h"
#include "../common/console.h"
#include "../common/devices.h"
#include "../common/json.h"

#include <inttypes.h>
#include <string.h>

enum { CPU_RADIUS = 256, CPU_RESOLUTION = 128 };

static const char *const unit_words[] = {
    [UNIT_MS] = "ms", [UNIT_COPIES] = "copies", [UNIT_RATIO] = "ratio"};

static const key_spec bench_keys[] = {
    {"radius", "the radius of every case but enright", .type = KEY_INTEGER,
     .range = BETWEEN(8, 8192)},
    {"resolution", "voxels along enright's cube", .type = KEY_INTEGER, .range = BETWEEN(16, 8192)},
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
    size_class *sizes;          /* room for one a case; the unused have no device mesh */
    int32_t radius, resolution; /* 0: each case's own */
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
    run->sizes = allocate(call->count + known_count, sizeof *run->sizes);
    arguments pairs = {.keys = bench_keys};
    for (char **word = call->operands; *word; word++) {
        if (!(strchr(*word, '=') ? arguments_take_pair(&pairs, *word) : add_case(run, *word))) {
            return false;
        }
    }
    run->radius = (int32_t)argument(&pairs, "radius")->integer;
    run->resolution = (int32_t)argument(&pairs, "resolution")->integer;
    if (!run->case_count) {
        for (; run->case_count < known_count; run->case_count++) {
            run->cases[run->case_count] = bench_case_at(run->case_count);
        }
    }
    return true;
}

static size_class *size_for(const bench_run *run, const bench_case *chosen)
{
    int32_t radius = run->radius && chosen->gpu_radius ? run->radius : chosen->gpu_radius;
    int32_t resolution =
        run->resolution && chosen->gpu_resolution ? run->resolution : chosen->gpu_resolution;
    size_class *size = run->sizes;
    while (size->inputs.device_mesh &&
           (size->inputs.radius != radius || size->inputs.resolution != resolution)) {
        size++;
    }
    size->inputs.device_mesh = run->device_mesh;
    size->inputs.radius = radius;
    size->inputs.resolution = resolution;
    return size;
}

typedef struct bench_row {
    const bench_case *measured_case;
    const bench_inputs *inputs;
    measurement measured;
    double figure; /* in the case's unit */
    bool has_target;
} bench_row;

static bool measure_row(const bench_run *run, const bench_case *chosen, bench_row *row)
{
    const bench_case *copy = bench_case_at(0);
    size_class *size = size_for(run, chosen);
    measurement *measured = &row->measured;
    *row =
        (bench_row){chosen, &size->inputs,
                    .has_target = chosen->target > 0 && size->inputs.radius == chosen->gpu_radius &&
                                  size->inputs.resolution == chosen->gpu_resolution};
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
    row->figure = chosen->unit == UNIT_COPIES ? measured->ms / copy_ms : measured->ratio;
    return true;
}

static double rounded(double figure)
{
    return round(figure * 1e4) / 1e4;
}

static double radius_in_voxels(const bench_inputs *inputs)
{
    return inputs->resolution ? rounded(ENRIGHT_RADIUS * inputs->resolution) : inputs->radius;
}

static void json_row(json_writer *json, const bench_row *row)
{
    const bench_case *chosen = row->measured_case;
    json_open_object(json, NULL);
    json_string(json, "name", chosen->name);
    json_number(json, "radius", radius_in_voxels(row->inputs));
    json_count(json, "leaves", row->inputs->statistics.leaves);
    json_count(json, "active_voxels", row->inputs->statistics.active_voxels);
    json_number(json, "ms", rounded(row->measured.ms));
    if (chosen->unit != UNIT_MS) {
        json_number(json, unit_words[chosen->unit], rounded(row->figure));
    }
    if (row->inputs->resolution) {
        json_integer(json, "resolution", row->inputs->resolution);
        json_count(json, "steps", row->measured.steps);
        json_number(json, "volume_change", rounded(row->measured.volume_change));
    }
    if (row->measured.triangles) {
        json_count(json, "triangles", row->measured.triangles);
    }
    json_count(json, "peak_bytes", row->measured.peak_bytes);
    if (row->has_target) {
        json_open_object(json, "gpu_target");
        json_number(json, unit_words[chosen->unit], chosen->target);
        json_close_object(json);
    } else {
        json_null(json, "gpu_target");
    }
    json_close_object(json);
}

#define ROW_FORMAT "%-14s %6s %10s %10s %13s %11s %11s"

static bool print_row(const bench_row *row)
{
    const bench_case *chosen = row->measured_case;
    const char *unit = unit_words[chosen->unit];
    print_line(ROW_FORMAT, chosen->name, number_text(radius_in_voxels(row->inputs)).text,
               short_format("%" PRIu64, row->inputs->statistics.leaves).text,
               short_format("%.3f", row->measured.ms).text,
               chosen->unit == UNIT_MS ? "" : short_format("%.3f %s", row->figure, unit).text,
               bytes_text(row->measured.peak_bytes).text,
               row->has_target ? short_format("%g %s", chosen->target, unit).text : "-");
    if (row->inputs->resolution) {
        print_line("  resolution %d, %" PRIu64 " steps, volume %+.2f%%", row->inputs->resolution,
                   row->measured.steps, 100 * row->measured.volume_change);
    }
    if (row->measured.triangles) {
        print_line("  %" PRIu64 " triangles", row->measured.triangles);
    }
    return flush_results();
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
    for (size_t i = 0; i < run->case_count; i++) {
        release_inputs(&run->sizes[i].inputs);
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
        print_line(ROW_FORMAT, "case", "radius", "leaves", "ms", "", "peak", "GPU target");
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
              report(run, argument(&call->options, "--json")->given);
    vxs_device_mesh_release(run.device_mesh);
    free(run.cases);
    free(run.sizes);
    return exit_status(ok);
}

static void print_cases(void)
{
    print_keys(bench_keys);
    print_line("Cases, on the level set of a sphere (on the CPU, radius %d or resolution %d):",
               CPU_RADIUS, CPU_RESOLUTION);
    for (size_t i = 0; bench_case_at(i); i++) {
        const bench_case *known = bench_case_at(i);
        print_help_row(known->name,
                       short_format("%s (%s %d)", known->summary,
                                    known->gpu_radius ? "radius" : "resolution",
                                    known->gpu_radius ? known->gpu_radius : known->gpu_resolution)
                           .text);
    }
}

const command bench_command = {
    .name = "bench",
    .synopsis = "[--json] [CASE...] [KEY=N...]",
    .summary = "time operations, and check their results",
    .run = bench,
    .options = json_option,
    .max_operands = SIZE_MAX,
    .more_help = print_cases,
};
