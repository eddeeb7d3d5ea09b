/* Cases on caches: mips, the state between two frames, and reading a box. */
#include "bench.h"

#include "../common/allocate.h"
#include "../common/console.h"

#include <math.h>
#include <voxspan/voxspan.h>

/* The values of the sphere's band change sign, so their sum is small beside this count. */
static bool check_sum(trial *self, double voxel_volume)
{
    const vxs_statistics *before = &self->inputs->statistics;
    vxs_statistics after = {.struct_size = sizeof after};
    if (!succeeded(vxs_grid_statistics(self->result, &after))) {
        return false;
    }
    double gain = after.mean[0] * (double)after.active_voxels * voxel_volume -
                  before->mean[0] * (double)before->active_voxels;
    return fabs(gain) <= 1e-6 * (double)before->active_voxels ||
           FAIL("wrong result: the sum of the values changed by %g", gain);
}

/* Fog whose inactive voxels are 0. */
static bool prepare_smoke(trial *self)
{
    const vxs_grid_desc desc = {
        .struct_size = sizeof desc, .name = "density", .grid_class = VXS_CLASS_FOG};
    vxs_draft *draft = NULL;
    vxs_grid *zeros = NULL, *smoke = NULL;
    vxs_expression *copy = NULL;
    const vxs_expression_scope scope = {sizeof scope, (const vxs_grid *const *)&self->input,
                                        .grid_count = 1};
    bool ok = prepare_fog(self) && succeeded(vxs_draft_from_grid(self->input, &desc, &draft)) &&
              succeeded(vxs_draft_commit(draft, &zeros)) &&
              succeeded(vxs_expression_compile_in("@0", &scope, NULL, &copy)) &&
              succeeded(vxs_grid_calculate(zeros, copy, NULL, &smoke));
    vxs_expression_release(copy);
    vxs_grid_release(zeros);
    vxs_grid_release(self->input);
    self->input = smoke;
    return ok;
}

static vxs_status run_mips(trial *self)
{
    vxs_grid *mips[3];
    vxs_status status = vxs_grid_mips(self->input, COUNT_OF(mips), NULL, mips);
    vxs_grid_release(mips[0]);
    vxs_grid_release(mips[1]);
    self->result = mips[2];
    return status;
}

static bool check_mips(trial *self)
{
    return check_sum(self, 8 * 8 * 8);
}

static const float wind[3] = {2, 0, 0};

/* The second input is the later density. The one part is a wind, stored in as many leaves. */
static bool prepare_frames(trial *self)
{
    const vxs_grid_desc desc = {
        .struct_size = sizeof desc, .name = "vel", .channels = 3, .background = wind};
    vxs_draft *draft = NULL;
    self->parts = allocate(1, sizeof(vxs_grid *));
    self->part_count = 1;
    return prepare_smoke(self) && succeeded(vxs_draft_from_grid(self->input, &desc, &draft)) &&
           succeeded(vxs_draft_commit(draft, self->parts)) &&
           succeeded(vxs_grid_advect(self->input, self->parts[0], 1, NULL, &self->second_input));
}

static vxs_status run_interpolate(trial *self)
{
    const vxs_interpolate_options options = {sizeof options, .duration = &(double){1}};
    const vxs_grid *first[] = {self->input, self->parts[0]},
                   *second[] = {self->second_input, self->parts[0]};
    vxs_grid *results[4] = {NULL};
    size_t count = 0;
    vxs_status status = vxs_frames_interpolate((vxs_frame){first, 2}, (vxs_frame){second, 2}, 0.5,
                                               &options, results, &count);
    self->result = results[0];
    vxs_grid_release(results[1]);
    return status;
}

static double expect_moved(const sample *input)
{
    return input->around[SAMPLE_REACH - 1][SAMPLE_REACH][SAMPLE_REACH];
}

static bool check_interpolate(trial *self)
{
    return check_sum(self, 1) && check_samples(self, 0, expect_moved, 1e-5);
}

/* A cap at the end of the x axis, which is the end of the file. */
static void find_cap(const trial *self, vxs_length min[3], vxs_length max[3])
{
    double radius = self->inputs->radius;
    for (int axis = 0; axis < 3; axis++) {
        min[axis] = (vxs_length){(axis ? 0 : radius) - radius / 4, true};
        max[axis] = (vxs_length){min[axis].value + radius / 2, true};
    }
}

static bool prepare_file(trial *self)
{
    return prepare_fog(self) && make_trial_folder(self, self->file->name) &&
           succeeded(vxs_file_write_grids(self->path, 1, &self->input, NULL));
}

static vxs_status run_read_box(trial *self)
{
    vxs_length min[3], max[3];
    find_cap(self, min, max);
    const vxs_read_options options = {sizeof options, .min = min, .max = max};
    vxs_file *file = NULL;
    vxs_status status = vxs_file_open(self->path, &file);
    if (status == VXS_OK) {
        status = vxs_file_read_grid(file, 0, self->inputs->device_mesh, &options, &self->result);
    }
    vxs_file_release(file);
    return status;
}

static bool check_read_box(trial *self)
{
    vxs_length min[3], max[3];
    find_cap(self, min, max);
    trial clipped = {.result = self->result};
    bool ok = succeeded(vxs_grid_clip(self->input, min, max, NULL, &clipped.input)) &&
              check_read(&clipped);
    vxs_grid_release(clipped.input);
    return ok;
}

const bench_case cache_cases[] = {
    {"mips", "three halvings, as fog", prepare_smoke, run_mips, check_mips, .gpu_radius = 512},
    {"interpolate", "halfway between two frames of fog, two voxels apart", prepare_frames,
     run_interpolate, check_interpolate, .gpu_radius = 512},
    {"read-box", "2% of the sphere, from the end of a .vdb file", prepare_file, run_read_box,
     check_read_box, .gpu_radius = 512, .file = {.name = "a.vdb"}},
    {"read-box-nvdb", "the same from an .nvdb file", prepare_file, run_read_box, check_read_box,
     .gpu_radius = 512, .file = {.name = "a.nvdb"}},
    {0},
};
