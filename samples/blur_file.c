/* Blurs the first grid of a file, or a generated sphere, on the GPUs if there are any.
 *
 *     cc blur_file.c $(pkg-config --cflags --libs voxspan) -o blur_file
 *     ./blur_file [IN.vdb] OUT.vdb
 */
#include <voxspan/voxspan.h>

#include <inttypes.h>
#include <stdio.h>

static vxs_status read_first_grid(vxs_device_mesh *device_mesh, const char *path, vxs_grid **grid)
{
    vxs_file *file = NULL;
    vxs_status status = vxs_file_open(path, &file);
    if (status == VXS_OK) {
        status = vxs_file_read_grid(file, 0, device_mesh, NULL, grid);
    }
    vxs_file_release(file);
    return status;
}

static vxs_status make_sphere(vxs_device_mesh *device_mesh, vxs_grid **grid)
{
    vxs_shape_options options = {.struct_size = sizeof options, .voxel_size = 0.05};
    return vxs_shape_sphere(device_mesh, 1.0, &options, grid);
}

static vxs_status print_statistics(const vxs_grid *grid)
{
    vxs_statistics statistics = {.struct_size = sizeof statistics};
    vxs_status status = vxs_grid_statistics(grid, &statistics);
    if (status == VXS_OK) {
        printf("%" PRIu64 " active voxels, from %g to %g, mean %g\n", statistics.active_voxels,
               statistics.min[0], statistics.max[0], statistics.mean[0]);
    }
    return status;
}

int main(int argc, char **argv)
{
    if (argc != 2 && argc != 3) {
        fputs("usage: blur_file [IN.vdb] OUT.vdb\n", stderr);
        return 2;
    }
    vxs_device_mesh *device_mesh = NULL;
    vxs_grid *grid = NULL;
    vxs_grid *blurred = NULL;

    vxs_status status = vxs_device_mesh_create(NULL, &device_mesh);
    if (status == VXS_OK) {
        status = argc == 3 ? read_first_grid(device_mesh, argv[1], &grid)
                           : make_sphere(device_mesh, &grid);
    }
    if (status == VXS_OK) {
        vxs_length sigma = {.value = 2, .in_voxels = true};
        status = vxs_grid_blur(grid, sigma, NULL, &blurred);
    }
    if (status == VXS_OK) {
        status = print_statistics(blurred);
    }
    if (status == VXS_OK) {
        status = vxs_file_write_grids(argv[argc - 1], 1, &blurred, NULL);
    }
    if (status != VXS_OK) {
        fprintf(stderr, "blur_file: %s\n", vxs_last_error());
    }

    vxs_grid_release(blurred);
    vxs_grid_release(grid);
    vxs_device_mesh_release(device_mesh);
    return status == VXS_OK ? 0 : 1;
}
