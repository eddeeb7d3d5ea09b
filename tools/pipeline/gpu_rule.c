/* Starting a GPU takes about 0.3 s, but a large job on the CPU can take minutes. So a job stays on
 * the CPU only if it is plainly small. Work is counted as voxels times passes over them. */
#include "gpu_rule.h"

#include <string.h>

static const double work_per_core = 2e7; /* what a CPU core does while a GPU starts */
static const double sphere_voxels = 200; /* in the leaves of a sphere's band, over radius squared */
static const double reads_per_pass = 8;  /* of a box's values, in the time of one pass */

static double in_voxels(vxs_length length, double voxel)
{
    return fabs(length.value) / (length.in_voxels ? 1 : voxel);
}

static double reach_of(const step *self, double voxel)
{
    double reach = self->type->reach ? self->type->reach(self) : 0;
    for (size_t i = 0; i < key_count(self->type->keys); i++) {
        const key_spec *key = &self->type->keys[i];
        const key_value *value = &self->arguments.values[i];
        if (self->type->free_keys && has_word(self->type->free_keys, key->name)) {
            continue;
        }
        reach = fmax(reach, strcmp(key->name, "band") == 0 ? value->length.value : 0);
        reach = fmax(reach, key->type == KEY_INTEGER ? (double)value->integer : 0);
        reach = fmax(reach, key->type == KEY_LENGTH ? in_voxels(value->length, voxel) : 0);
        for (int axis = 0; (key->of_lengths || key->type == KEY_LENGTHS) && axis < 3; axis++) {
            reach = fmax(reach, in_voxels(value->vector[axis], voxel));
        }
    }
    return reach;
}

static void add_input(const step *self, data_size *size)
{
    if (self->type->load) {
        add_file_size(size, step_path(self), step_format(self));
    }
    if (find_key(self->type->keys, "voxel") && is_given(self, "voxel")) {
        const key_value *voxel = step_value(self, "voxel");
        double side = self->type->load ? voxel->vector[0].value : voxel->length.value;
        size->finest_voxel = fmin(size->finest_voxel, side);
    }
}

/* A step of reach r is taken to add a sphere of radius r, and any solid to be a ball. */
static double work_of(const step *self, data_size *size)
{
    const step_type *type = self->type;
    if (type->cost == COST_HEAVY) {
        return HUGE_VAL;
    }
    double reach = reach_of(self, size->finest_voxel);
    size->voxels += sphere_voxels * reach * reach;
    size->voxels += type->cost == COST_VOLUME ? 4 * pow(size->voxels / sphere_voxels, 1.5) : 0;
    double passes = type->cost == COST_BOX ? pow(2 * reach + 1, 3) / reads_per_pass : reach + 1;
    return size->voxels * (type->create ? 1 : passes);
}

bool steps_need_gpu(const void *job, int cores)
{
    const repeated_steps *repeated = job;
    data_size size = {.finest_voxel = HUGE_VAL};
    double work = 0;
    for (size_t i = 0; i < repeated->list->count; i++) {
        const step *next = &repeated->list->steps[i];
        add_input(next, &size);
        step sized = with_voxel(next, size.finest_voxel);
        work += next->type->cost == COST_NONE ? 0 : work_of(&sized, &size);
    }
    return work * (double)repeated->frames > work_per_core * cores;
}

bool files_need_gpu(const void *job, int cores)
{
    data_size size = {0};
    const file_list *files = job;
    for (char **path = files->paths; *path; path++) {
        add_file_size(&size, *path, format_in_list(files, *path));
    }
    return size.voxels > work_per_core * cores;
}
