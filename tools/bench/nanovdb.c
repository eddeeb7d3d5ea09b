/* A NanoVDB buffer in the first device's memory, out and in. */
#include "bench.h"

#include "../common/console.h"

#include <voxspan/nanovdb.h>

static bool make_room(trial *self)
{
    size_t size = 0;
    if (!succeeded(vxs_grid_nanovdb_size(self->input, NULL, &size))) {
        return false;
    }
    uint64_t counts[VXS_MAX_DEVICES] = {size};
    vxs_array_options options = {.struct_size = sizeof options, .counts = counts};
    return succeeded(vxs_array_create(self->inputs->device_mesh, size, 1, &options, &self->to));
}

static vxs_status run_export(trial *self)
{
    vxs_to_nanovdb_options options = {.struct_size = sizeof options, .memory = VXS_MEMORY_DEVICE};
    vxs_segment room = {.struct_size = sizeof room};
    vxs_status status = vxs_array_segment(self->to, 0, &room);
    return status == VXS_OK ? vxs_grid_to_nanovdb(self->input, &options, room.count, room.data)
                            : status;
}

static bool prepare_import(trial *self)
{
    return make_room(self) && succeeded(run_export(self));
}

static vxs_status run_import(trial *self)
{
    vxs_from_nanovdb_options options = {.struct_size = sizeof options, .memory = VXS_MEMORY_DEVICE};
    vxs_segment buffer = {.struct_size = sizeof buffer};
    vxs_status status = vxs_array_segment(self->to, 0, &buffer);
    return status == VXS_OK ? vxs_grid_from_nanovdb(self->inputs->device_mesh, buffer.count,
                                                    buffer.data, &options, &self->result)
                            : status;
}

static bool check_export(trial *self)
{
    return succeeded(run_import(self)) && check_read(self);
}

const bench_case nanovdb_cases[] = {
    {"to-nanovdb", "write a NanoVDB buffer on the first device", make_room, run_export,
     check_export, .gpu_radius = 1024},
    {"from-nanovdb", "make a grid from that buffer", prepare_import, run_import, check_read,
     .gpu_radius = 1024},
    {0},
};
