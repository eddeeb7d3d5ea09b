/* Iso-surfaces of a level set near and beyond the edge of its band, as meshes and as level sets. */
#include "manifold.h"

static const double RADIUS = 5, VOXEL = 0.5;

/* The band reaches 1.5. */
static const double isos[] = {0.4, 0.9, 1.2, 1.45, 1.5, 6, -1.3, -1.5, -2.5};

static vxs_grid *ball(vxs_device_mesh *device_mesh)
{
    return MAKE_GRID(vxs_shape_sphere, device_mesh, RADIUS,
                     &SIZED(vxs_shape_options, .voxel_size = VOXEL));
}

static void check_sphere(const vxs_trimesh *trimesh, double radius)
{
    test_surface surface = test_surface_of(trimesh);
    test_record_trimesh(trimesh);
    CHECK_EQUAL(test_euler_characteristic(trimesh), 2);
    for (size_t i = 0; i < surface.vertex_count; i++) {
        double at[3];
        test_surface_vertex(&surface, i, at);
        double length = hypot(hypot(at[0], at[1]), at[2]);
        CHECK_NEAR(length, radius, 0.1 * VOXEL);
        for (int axis = 0; axis < 3 && surface.normals; axis++) {
            CHECK_NEAR(surface.normals[i][axis], at[axis] / length, 0.05);
        }
    }
}

static void meshes_are_offsets(vxs_device_mesh *device_mesh)
{
    vxs_grid *grid = ball(device_mesh);
    for (size_t i = 0; i < 2 * TEST_COUNT(isos); i++) {
        test_context("iso %g, normals %zu", isos[i / 2], i % 2);
        check_sphere(
            test_mesh_grid(grid, &SIZED(vxs_meshing_options, .iso = isos[i / 2], .normals = i % 2)),
            RADIUS + isos[i / 2]);
    }
}

static void level_sets_are_offsets(vxs_device_mesh *device_mesh)
{
    vxs_grid *grid = ball(device_mesh);
    for (size_t i = 0; i < TEST_COUNT(isos); i++) {
        test_context("iso %g", isos[i]);
        vxs_grid *solid = MAKE_GRID(vxs_level_set_from_volume, grid,
                                    &SIZED(vxs_iso_options, .iso = isos[i], .band = 4));
        test_record_grid(solid);
        check_sphere(test_mesh_grid(solid, NULL), RADIUS + isos[i]);
        check_sphere(test_mesh_grid(solid, &SIZED(vxs_meshing_options, .iso = 2 * VOXEL)),
                     RADIUS + isos[i] + 2 * VOXEL);
    }
}

static void the_other_side_is_a_cavity(vxs_device_mesh *device_mesh)
{
    vxs_trimesh *trimesh = test_mesh_grid(
        ball(device_mesh), &SIZED(vxs_meshing_options, .iso = 2, .inside = VXS_INSIDE_ABOVE));
    check_sphere(trimesh, RADIUS + 2);
    CHECK(test_trimesh_volume(trimesh) < 0);
}

static void nothing_is_deeper_than_the_centre(vxs_device_mesh *device_mesh)
{
    vxs_grid *grid = ball(device_mesh);
    vxs_trimesh *trimesh = test_mesh_grid(grid, &SIZED(vxs_meshing_options, .iso = -5.5));
    CHECK_EQUAL(test_surface_of(trimesh).vertex_count, 0);
    CHECK(strstr(test_take_warnings(), "-5.5"));
    vxs_grid *solid =
        MAKE_GRID(vxs_level_set_from_volume, grid, &SIZED(vxs_iso_options, .iso = -5.5));
    CHECK_EQUAL(test_grid_statistics(solid).leaves, 0);
    CHECK(strstr(test_take_warnings(), "-5.5"));
}

TEST_MAIN(TEST_LARGE(meshes_are_offsets), TEST_LARGE(level_sets_are_offsets),
          TEST(the_other_side_is_a_cavity), TEST(nothing_is_deeper_than_the_centre))
