/* Starting a GPU takes about 0.3 s, but a large job on the CPU can take minutes. So a job stays on
 * the CPU only if it is plainly small. Work is counted as voxels times passes over them. */
#include "gpu_rule.h"

#include <string.h>

static const double work_per_core = 2e7; /* what a CPU core does while a GPU starts */
static const double sphere_voxels = 200; /* in the leaves of a sphere's band, over radius squared */

static const char host_steps[] = "-i -o --select --rename --merge";
/* A small input does not make these cheap. */
static const char heavy_steps[] = "--sdf --resample --transform --advect --morph --render --slice";

static double in_voxels(vxs_length length, double voxel)
{
    return fabs(length.value) / (length.in_voxels ? 1 : voxel);
}

/* The step's largest length in voxels, or count, such as a radius or its iterations. */
static double reach_of(const step *self, double voxel)
{
    double reach = 0;
    for (size_t i = 0; i < key_count(self->type->keys); i++) {
        const key_spec *key = &self->type->keys[i];
        const key_value *value = &self->arguments.values[i];
        reach = fmax(reach, strcmp(key->name, "band") == 0 ? value->length.value : 0);
        reach = fmax(reach, key->type == KEY_INTEGER ? (double)value->integer : 0);
        reach = fmax(reach, key->type == KEY_LENGTH ? in_voxels(value->length, voxel) : 0);
        for (int axis = 0; key->of_lengths && axis < 3; axis++) {
            reach = fmax(reach, in_voxels(value->vector[axis], voxel));
        }
    }
    return reach;
}

/* A step of reach r is taken to add a sphere of radius r, and to pass over everything r + 1 times.
 */
static double work_of(const step *self, data_size *size)
{
    if (self->type->load) {
        add_file_size(size, step_value(self, "FILE")->text);
    }
    if (find_key(self->type->keys, "voxel") && is_given(self, "voxel")) {
        const key_value *voxel = step_value(self, "voxel");
        double side = self->type->load ? voxel->vector[0].value : voxel->length.value;
        size->finest_voxel = fmin(size->finest_voxel, side);
    }
    if (has_word(host_steps, self->type->name)) {
        return 0;
    }
    if (has_word(heavy_steps, self->type->name)) {
        return HUGE_VAL;
    }
    double reach = reach_of(self, size->finest_voxel);
    size->voxels += sphere_voxels * reach * reach;
    return size->voxels * (self->type->create ? 1 : reach + 1);
}

bool steps_need_gpu(const void *job, int cores)
{
    const repeated_steps *repeated = job;
    data_size size = {.finest_voxel = HUGE_VAL};
    double work = 0;
    for (size_t i = 0; i < repeated->list->count; i++) {
        work += work_of(&repeated->list->steps[i], &size);
    }
    return work * (double)repeated->frames > work_per_core * cores;
}

bool files_need_gpu(const void *job, int cores)
{
    data_size size = {0};
    for (char *const *path = job; *path; path++) {
        add_file_size(&size, *path);
    }
    return size.voxels > work_per_core * cores;
}
