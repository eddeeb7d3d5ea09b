/* Reads a mesh, which may have holes or overlapping parts, and writes a watertight one that is
 * hollow, as for 3D printing. The wall's thickness is in the mesh's own units.
 *
 *     cc hollow_part.c $(pkg-config --cflags --libs voxspan) -o hollow_part
 *     ./hollow_part IN.stl OUT.stl THICKNESS
 */
#include <voxspan/voxspan.h>

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum { VOXELS_ACROSS_WALL = 4 };

static void check(vxs_status status)
{
    if (status != VXS_OK) {
        fprintf(stderr, "hollow_part: %s\n", vxs_last_error());
        exit(1);
    }
}

/* The library tells of the repairs that it makes, such as holes capped. */
static void print_warning(void *user, const char *message)
{
    (void)user;
    fprintf(stderr, "hollow_part: warning: %s\n", message);
}

static void print_statistics(const char *path, const vxs_trimesh *trimesh)
{
    vxs_trimesh_info desc = {.struct_size = sizeof desc};
    vxs_trimesh_measures statistics = {.struct_size = sizeof statistics};
    check(vxs_trimesh_describe(trimesh, &desc));
    check(vxs_trimesh_measure(trimesh, &statistics));
    printf("%s: %" PRIu64 " triangles, %" PRIu64 " open edges, volume %.4g\n", path,
           desc.triangle_count, statistics.open_edges, statistics.volume);
}

static vxs_trimesh *hollow(const vxs_trimesh *part, double thickness)
{
    const vxs_sdf_options sampling = {.struct_size = sizeof sampling,
                                      .voxel_size = thickness / VOXELS_ACROSS_WALL};
    const vxs_meshing_options meshing = {.struct_size = sizeof meshing, .sharp = true};
    vxs_grid *solid = NULL;
    vxs_grid *wall = NULL;
    vxs_trimesh *result = NULL;
    check(vxs_level_set_from_trimesh(part, &sampling, &solid));
    check(vxs_level_set_shell(solid, (vxs_length){.value = thickness}, NULL, &wall));
    check(vxs_grid_to_trimesh(wall, &meshing, &result));
    vxs_grid_release(solid);
    vxs_grid_release(wall);
    return result;
}

int main(int argc, char **argv)
{
    char *rest = "";
    double thickness = argc == 4 ? strtod(argv[3], &rest) : 0;
    if (!(thickness > 0) || *rest) {
        fputs("usage: hollow_part IN OUT THICKNESS\n", stderr);
        return 2;
    }
    const vxs_device_mesh_options options = {.struct_size = sizeof options, .warn = print_warning};
    vxs_device_mesh *device_mesh = NULL;
    vxs_file *file = NULL;
    vxs_trimesh *part = NULL;
    check(vxs_file_check_output(argv[2], NULL));
    check(vxs_file_open(argv[1], &file));
    check(vxs_device_mesh_create(&options, &device_mesh));
    check(vxs_file_read_trimesh(file, device_mesh, NULL, &part));
    print_statistics(argv[1], part);

    vxs_trimesh *result = hollow(part, thickness);
    check(vxs_file_write_trimesh(argv[2], result, NULL));
    print_statistics(argv[2], result);

    vxs_trimesh_release(result);
    vxs_trimesh_release(part);
    vxs_file_release(file);
    vxs_device_mesh_release(device_mesh);
    return 0;
}
