#include "bench.h"

#include "../common/console.h"
#include "../common/devices.h"
#include "../common/interrupt.h"

#include <stdlib.h>

enum { MIN_TIMINGS = 3, MAX_TIMINGS = 15, QUEUED_PASSES = 10 };

static const double budget_ms = 250;

static bool read_memory(const trial *self, vxs_device_mesh_info *info)
{
    *info = (vxs_device_mesh_info){.struct_size = sizeof *info};
    return succeeded(vxs_device_mesh_synchronize(self->inputs->device_mesh)) &&
           succeeded(vxs_device_mesh_describe(self->inputs->device_mesh, info));
}

static void release_result(trial *self)
{
    vxs_grid_release(self->result);
    vxs_trimesh_release(self->result_trimesh);
    self->result = NULL;
    self->result_trimesh = NULL;
}

static bool time_runs(const bench_case *chosen, trial *self, int runs, double *ms)
{
    vxs_device_mesh *device_mesh = self->inputs->device_mesh;
    release_result(self);
    bool ok = not_interrupted() && succeeded(vxs_device_mesh_synchronize(device_mesh));
    double start_ms = clock_ms();
    for (int i = 0; ok && i < runs; i++) {
        release_result(self);
        ok = succeeded(chosen->run(self));
    }
    ok = ok && succeeded(vxs_device_mesh_synchronize(device_mesh));
    *ms = (clock_ms() - start_ms) / runs;
    return ok;
}

static int compare_doubles(const void *a, const void *b)
{
    double first = *(const double *)a;
    double second = *(const double *)b;
    return (first > second) - (first < second);
}

static bool warm_median(const bench_case *chosen, trial *self, double *median_ms)
{
    double timings[MAX_TIMINGS];
    size_t count = 0;
    bool ok = time_runs(chosen, self, 1, median_ms);
    double deadline_ms = clock_ms() + budget_ms;
    while (ok && count < MAX_TIMINGS &&
           (count < MIN_TIMINGS || count % 2 == 0 || clock_ms() < deadline_ms)) {
        ok = time_runs(chosen, self, chosen->single_pass ? QUEUED_PASSES : 1, &timings[count++]);
    }
    if (ok) {
        qsort(timings, count, sizeof *timings, compare_doubles);
        *median_ms = timings[count / 2];
    }
    return ok;
}

static bool plain_median(const bench_case *chosen, trial *self, measurement *measured)
{
    double timings[MIN_TIMINGS];
    for (size_t i = 0; i < MIN_TIMINGS; i++) {
        if (!time_plain_copy(self, chosen->unit == UNIT_WRITES, &timings[i])) {
            return false;
        }
    }
    qsort(timings, MIN_TIMINGS, sizeof *timings, compare_doubles);
    measured->plain_ms = timings[MIN_TIMINGS / 2];
    measured->file_bytes = self->file_bytes;
    return true;
}

static bool run_trial(const bench_case *chosen, trial *self, measurement *measured)
{
    vxs_device_mesh_info before;
    vxs_device_mesh_info after;
    if ((chosen->prepare && !chosen->prepare(self)) || !read_memory(self, &before)) {
        return false;
    }
    vxs_device_mesh_reset_peak(self->inputs->device_mesh);
    if (!time_runs(chosen, self, 1, &measured->ms) || !read_memory(self, &after)) {
        return false;
    }
    measured->peak_bytes = after.peak_bytes - before.used_bytes;
    measured->result_bytes =
        after.used_bytes > before.used_bytes ? after.used_bytes - before.used_bytes : 0;
    bool is_right = self->inputs->is_file && chosen->check_file ? chosen->check_file(self)
                                                                : chosen->check(self);
    return is_right && (!self->result || chosen->gpu_side || summarize_result(self)) &&
           (chosen->gpu_resolution || warm_median(chosen, self, &measured->ms)) &&
           (!chosen->file.name || plain_median(chosen, self, measured));
}

bool measure_case(const bench_case *chosen, bench_inputs *inputs, measurement *measured)
{
    if (!need_grid(inputs)) {
        return false;
    }
    trial self = {.inputs = inputs,
                  .input = vxs_grid_retain(inputs->grid),
                  .file = &chosen->file,
                  .statistics.struct_size = sizeof self.statistics};
    bool ok = run_trial(chosen, &self, measured);
    measured->triangles = self.triangles;
    measured->steps = self.steps;
    measured->summary = self.summary;
    measured->volume_change = self.volume_change;
    release_result(&self);
    vxs_grid_release(self.input);
    vxs_grid_release(self.second_input);
    release_parts(&self);
    vxs_trimesh_release(self.input_trimesh);
    vxs_array_release(self.from);
    vxs_array_release(self.to);
    remove_trial_file(&self);
    return ok;
}
