/* Reading and writing a .vdb file, in a temporary folder. */
#include "bench.h"

#include "../common/allocate.h"
#include "../common/console.h"
#include "../common/interrupt.h"

#include <errno.h>
#include <libgen.h>
#include <string.h>
#include <unistd.h>
#include <voxspan/io.h>

static bool make_folder(trial *self)
{
    const char *parent = getenv("TMPDIR");
    parent = parent && *parent ? parent : P_tmpdir;
    char *path = NULL;
    if (asprintf(&path, "%s/voxspan-bench-XXXXXX/sphere.vdb", parent) < 0) {
        exit_out_of_memory();
    }
    char *slash = strrchr(path, '/');
    *slash = '\0';
    if (!mkdtemp(path)) {
        print_message(MESSAGE_ERROR, "%s: cannot make a temporary folder: %s", parent,
                      strerror(errno));
        free(path);
        return false;
    }
    *slash = '/';
    self->path = path;
    set_writing_file(true);
    return true;
}

void remove_trial_file(trial *self)
{
    if (self->path) {
        unlink(self->path);
        rmdir(dirname(self->path));
        free(self->path);
        set_writing_file(false);
    }
}

static vxs_status run_write(trial *self)
{
    return vxs_file_write_grids(self->path, 1, &self->input, NULL);
}

static bool prepare_read(trial *self)
{
    return make_folder(self) && succeeded(run_write(self));
}

static vxs_status run_read(trial *self)
{
    vxs_file *file = NULL;
    vxs_status status = vxs_file_open(self->path, &file);
    if (status == VXS_OK) {
        status = vxs_file_read_grid(file, 0, self->inputs->device_mesh, NULL, &self->result);
    }
    vxs_file_release(file);
    return status;
}

bool check_read(trial *self)
{
    vxs_difference difference = {.struct_size = sizeof difference};
    return succeeded(vxs_grid_compare(self->input, self->result, &difference)) &&
           ((!difference.states && difference.same_bits) ||
            FAIL("wrong result: the grid that was read is not the one that was written"));
}

static bool check_write(trial *self)
{
    return succeeded(run_read(self)) && check_read(self);
}

const bench_case file_cases[] = {
    {"read", "open and decode a blosc .vdb file", prepare_read, run_read, check_read,
     .needs = NEEDS_GRID, .gpu_radius = 512},
    {"write", "encode and write that file", make_folder, run_write, check_write,
     .needs = NEEDS_GRID, .gpu_radius = 512},
    {0},
};
