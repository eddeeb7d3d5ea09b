/* Models a solid and deforms it, spread over every GPU, or on the CPU if there is none. The voxels
 * stay on the devices until the file is written, and its bytes are the same on any of them.
 *
 *     cc levelset_pipeline.c $(pkg-config --cflags --libs voxspan) -o levelset_pipeline
 *     ./levelset_pipeline OUT.vdb [VOXEL_SIZE]
 */
#include <voxspan/voxspan.h>

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static void check(vxs_status status)
{
    if (status != VXS_OK) {
        fprintf(stderr, "levelset_pipeline: %s\n", vxs_last_error());
        exit(1);
    }
}

/* Grids are immutable: each operation makes a new one, which takes the old one's place. */
static void advance(const char *stage, vxs_grid **solid, vxs_grid *next)
{
    vxs_grid_release(*solid);
    *solid = next;
    vxs_level_set_measures measures = {.struct_size = sizeof measures};
    check(vxs_level_set_measure(next, &measures));
    printf("%-10s area %.4f, volume %.5f\n", stage, measures.area, measures.volume);
}

/* A ball with a ring blended on and a hole drilled through, in the middle of the unit cube. */
static vxs_grid *model(vxs_device_mesh *device_mesh, double voxel_size)
{
    const vxs_shape_options shape = {
        .struct_size = sizeof shape, .voxel_size = voxel_size, .center = {0.5, 0.5, 0.5}};
    vxs_grid *solid = NULL;
    vxs_grid *ring = NULL;
    vxs_grid *drill = NULL;
    vxs_grid *next = NULL;
    check(vxs_shape_sphere(device_mesh, 0.25, &shape, &next));
    advance("ball", &solid, next);

    const vxs_csg_options blended = {.struct_size = sizeof blended, .blend = {.value = 0.04}};
    check(vxs_shape_torus(device_mesh, 0.28, 0.07, &shape, &ring));
    check(vxs_level_set_combine(solid, ring, VXS_CSG_UNION, &blended, &next));
    advance("union", &solid, next);

    const double ends[2][3] = {{0, -0.3, 0}, {0, 0.3, 0}};
    check(vxs_shape_capsule(device_mesh, ends[0], ends[1], 0.1, &shape, &drill));
    check(vxs_level_set_combine(solid, drill, VXS_CSG_DIFFERENCE, NULL, &next));
    advance("difference", &solid, next);

    vxs_grid_release(ring);
    vxs_grid_release(drill);
    return solid;
}

static void deform(vxs_grid **solid)
{
    vxs_grid *next = NULL;
    check(vxs_level_set_offset(*solid, (vxs_length){.value = 0.02}, NULL, &next));
    advance("offset", solid, next);

    const vxs_smooth_options smoothing = {.struct_size = sizeof smoothing, .iterations = 4};
    check(vxs_level_set_smooth(*solid, &smoothing, &next));
    advance("smooth", solid, next);

    /* The cuts between devices follow the band as it moves. */
    const vxs_flow swirl = {.struct_size = sizeof swirl, .kind = VXS_FLOW_ENRIGHT};
    check(vxs_level_set_advect(*solid, &swirl, 0.1, NULL, &next));
    advance("advect", solid, next);
}

static void print_placement(vxs_device_mesh *device_mesh, const vxs_grid *grid)
{
    vxs_device_mesh_info info = {.struct_size = sizeof info};
    check(vxs_device_mesh_describe(device_mesh, &info));
    for (uint32_t device = 0; device < info.device_count; device++) {
        vxs_device_info about = {.struct_size = sizeof about};
        vxs_segment segment = {.struct_size = sizeof segment};
        check(vxs_device_mesh_describe_device(device_mesh, device, &about));
        check(vxs_grid_segment(grid, 0, device, &segment));
        printf("device %" PRIu32 " (%s) holds %" PRIu64 " leaves\n", device, about.name,
               segment.count);
    }
    double fraction = 0;
    check(vxs_grid_border_fraction(grid, &fraction));
    printf("%.1f%% of the leaves border on another device\n", 100 * fraction);
}

int main(int argc, char **argv)
{
    char *rest = "";
    double voxel_size = argc == 3 ? strtod(argv[2], &rest) : 0.004;
    if (argc < 2 || argc > 3 || *rest) {
        fputs("usage: levelset_pipeline OUT.vdb [VOXEL_SIZE]\n", stderr);
        return 2;
    }
    vxs_device_mesh *device_mesh = NULL;
    check(vxs_device_mesh_create(NULL, &device_mesh));

    vxs_grid *solid = model(device_mesh, voxel_size);
    deform(&solid);
    print_placement(device_mesh, solid);
    check(vxs_file_write_grids(argv[1], 1, &solid, NULL));

    vxs_grid_release(solid);
    vxs_device_mesh_release(device_mesh);
    return 0;
}
