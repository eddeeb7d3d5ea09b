/* Reads a file's mesh, or else its first grid. */
#include <stdio.h>
#include <string.h>
#include <voxspan/voxspan.h>

int main(int argc, char **argv)
{
    vxs_device_mesh *devices = NULL;
    vxs_file *file = NULL;
    vxs_grid *grid = NULL;
    vxs_trimesh *mesh = NULL;
    int failed = argc != 2 || vxs_device_mesh_create(NULL, &devices) ||
                 vxs_file_open(argv[1], &file) ||
                 (strstr(argv[1], ".3mf") ? vxs_file_read_trimesh(file, devices, NULL, &mesh)
                                          : vxs_file_read_grid(file, 0, devices, NULL, &grid));
    if (failed) {
        fprintf(stderr, "%s\n", vxs_last_error());
    }
    vxs_trimesh_release(mesh);
    vxs_grid_release(grid);
    vxs_file_release(file);
    vxs_device_mesh_release(devices);
    return failed;
}
