/* Usage: probe FILE POSITION. Writes records of samples in and around a grid's leaves. */
#include "../support/random.h"
#include "record.h"

#include <stdio.h>
#include <stdlib.h>
#include <voxspan/voxspan.h>

enum { RECORDS = 30000 };

static void require(vxs_status status)
{
    if (status != VXS_OK) {
        fprintf(stderr, "%s\n", vxs_last_error());
        abort();
    }
}

static probe_record probe(vxs_accessor *accessor, vxs_coord origin, test_random *random)
{
    const vxs_interpolation orders[] = {VXS_INTERPOLATION_NEAREST, VXS_INTERPOLATION_TRILINEAR,
                                        VXS_INTERPOLATION_TRIQUADRATIC};
    probe_record record = {.index = {origin.x, origin.y, origin.z}};
    for (int axis = 0; axis < 3; axis++) {
        record.index[axis] += test_random_real(random, -12, 20);
    }
    vxs_position at =
        vxs_position_of(vxs_double3_of(record.index[0], record.index[1], record.index[2]));
    for (int order = 0; order < 3; order++) {
        for (uint32_t c = 0; c < accessor->view->channel_count; c++) {
            record.values[order][c] = vxs_sample(accessor, c, at, orders[order]);
        }
        vxs_float3 gradient = vxs_gradient(accessor, 0, at, orders[order]);
        record.gradients[order][0] = gradient.x;
        record.gradients[order][1] = gradient.y;
        record.gradients[order][2] = gradient.z;
    }
    return record;
}

int main(int argc, char **argv)
{
    vxs_device_mesh_options options = {
        .struct_size = sizeof options, .backend = VXS_BACKEND_CPU, .split = 3};
    vxs_device_mesh *device_mesh = NULL;
    vxs_file *file = NULL;
    vxs_grid *grid = NULL;
    vxs_view view = {.struct_size = sizeof view};
    if (argc != 3) {
        return 2;
    }
    require(vxs_device_mesh_create(&options, &device_mesh));
    require(vxs_file_open(argv[1], &file));
    require(vxs_file_read_grid(file, strtoul(argv[2], NULL, 10), device_mesh, NULL, &grid));
    require(vxs_grid_acquire_view(grid, 0, NULL, &view));
    vxs_accessor accessor = vxs_accessor_of(&view);
    test_random random = {1};
    for (int i = 0; i < RECORDS; i++) {
        vxs_coord origin;
        require(vxs_grid_read_leaves(grid, test_random_bits(&random) % vxs_grid_leaf_count(grid), 1,
                                     &origin, NULL));
        probe_record record = probe(&accessor, origin, &random);
        fwrite(&record, sizeof record, 1, stdout);
    }
    require(vxs_grid_release_view(grid, 0, NULL));
    vxs_grid_release(grid);
    vxs_file_release(file);
    vxs_device_mesh_release(device_mesh);
    return 0;
}
