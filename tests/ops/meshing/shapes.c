/* Meshes of level sets, against exact volumes and normals, under every kind of transform. */
#include "manifold.h"

static const double PI = 3.14159265358979323846;
static const double RADIUS = 10;

static double volume_of(const vxs_grid *grid, const vxs_meshing_options *options, int64_t euler)
{
    vxs_trimesh *trimesh = test_mesh_grid(grid, options);
    test_record_trimesh(trimesh);
    if (test_is_first_machine()) {
        test_check_manifold(trimesh);
    }
    CHECK_EQUAL(test_euler_characteristic(trimesh), euler);
    return test_trimesh_volume(trimesh);
}

static double ball_volume(double radius)
{
    return 4 * PI / 3 * radius * radius * radius;
}

static vxs_grid *unit_voxel_ball(vxs_device_mesh *device_mesh, double band)
{
    return MAKE_GRID(vxs_shape_sphere, device_mesh, RADIUS,
                     &SIZED(vxs_shape_options, .voxel_size = 1, .band = band));
}

static void solids_have_their_volumes(vxs_device_mesh *device_mesh)
{
    vxs_shape_options shape = SIZED(vxs_shape_options, .voxel_size = 0.5, .center = {0.1, -0.2, 0});
    vxs_grid *sphere = MAKE_GRID(vxs_shape_sphere, device_mesh, 10, &shape);
    vxs_grid *torus = MAKE_GRID(vxs_shape_torus, device_mesh, 8, 4, &shape);
    CHECK_NEAR(volume_of(sphere, NULL, 2) / ball_volume(10), 1, 0.002);
    CHECK_NEAR(volume_of(torus, NULL, 0) / (2 * PI * PI * 8 * 4 * 4), 1, 0.005);
}

/* The plain mesh cuts half a voxel's section from each edge, and leaves a sixth at each corner. */
static void a_box_with_its_faces_on_voxels_is_bevelled_unless_sharp(vxs_device_mesh *device_mesh)
{
    vxs_grid *box = MAKE_GRID(vxs_shape_box, device_mesh, (double[]){16, 16, 16},
                              &SIZED(vxs_shape_options, .voxel_size = 1));
    double shrinkage = 6 * 16 * 16 * 0x1p-10;
    CHECK_NEAR(volume_of(box, NULL, 2), 4096 - 12 * 14 / 2.0 - 8 * 5 / 6.0, shrinkage);
    CHECK_NEAR(volume_of(box, &SIZED(vxs_meshing_options, .sharp = true), 2), 4096 - shrinkage,
               0.1);
}

static void any_level_within_the_band_can_be_meshed(vxs_device_mesh *device_mesh)
{
    vxs_grid *sphere = unit_voxel_ball(device_mesh, 3);
    for (int iso = -2; iso <= 2; iso += 4) {
        CHECK_NEAR(volume_of(sphere, &SIZED(vxs_meshing_options, .iso = iso), 2) /
                       ball_volume(RADIUS + iso),
                   1, 0.01);
    }
    CHECK_EXACT(volume_of(unit_voxel_ball(device_mesh, 1.01), NULL, 2), volume_of(sphere, NULL, 2));
}

static void an_inside_background_makes_a_cavity(vxs_device_mesh *device_mesh)
{
    vxs_meshing_options options = SIZED(vxs_meshing_options, .inside = VXS_INSIDE_ABOVE);
    CHECK_NEAR(volume_of(unit_voxel_ball(device_mesh, 3), &options, 2) / ball_volume(RADIUS), -1,
               0.01);
}

static void fog_is_inside_above_the_iso_value(vxs_device_mesh *device_mesh)
{
    vxs_grid *sphere =
        MAKE_GRID(vxs_shape_sphere, device_mesh, 20, &SIZED(vxs_shape_options, .voxel_size = 1));
    vxs_grid *fog = MAKE_GRID(vxs_level_set_to_fog, sphere, NULL);
    CHECK(test_grid_statistics(fog).active_tiles > 0);
    CHECK_NEAR(volume_of(fog, &SIZED(vxs_meshing_options, .iso = 0.5), 2) / ball_volume(18.5), 1,
               0.002);
}

static double radius_at(const vxs_transform *transform, const double world[3])
{
    double index[3];
    vxs_transform_to_index(transform, world, index);
    return hypot(hypot(index[0], index[1]), index[2]);
}

/* The vertices lie on the ball in index space, and the normals follow its radius in the world. */
static void check_mapped_ball(const test_surface *surface, const vxs_transform *transform)
{
    double sides[3];
    vxs_transform_voxel_size(transform, sides);
    for (size_t vertex = 0; vertex < surface->vertex_count; vertex++) {
        double world[3];
        double gradient[3];
        test_surface_vertex(surface, vertex, world);
        CHECK_NEAR(radius_at(transform, world), RADIUS, 0.015);
        for (int axis = 0; axis < 3; axis++) {
            double ahead[3] = {world[0], world[1], world[2]};
            ahead[axis] += sides[0] / 100;
            gradient[axis] = radius_at(transform, ahead) - radius_at(transform, world);
        }
        double length = hypot(hypot(gradient[0], gradient[1]), gradient[2]);
        for (int axis = 0; axis < 3; axis++) {
            CHECK_NEAR(surface->normals[vertex][axis], gradient[axis] / length, 0.01);
        }
    }
}

static void meshes_face_outward_under_any_transform(vxs_device_mesh *device_mesh)
{
    /* Each with the volume of a voxel; for a frustum, the mean over the ball. */
    static const struct {
        vxs_transform transform;
        double voxel;
    } cases[] = {{{.matrix = {{-2, 0, 0, 0}, {0, 2, 0, 0}, {0, 0, 2, 0}}}, 8},
                 {{.matrix = {{0, 1, 0.5, 3}, {0.5, 0, 0, -7}, {0.2, 0, 2, 0}}}, 1},
                 {{.matrix = {{0.6, -0.8, 0, 0}, {0.8, 0.6, 0, 0}, {0, 0, 3, 0}}}, 3},
                 {{.matrix = {{0.01, 0, 0, 5e6}, {0, 0.01, 0, -4e6}, {0, 0, 0.01, 0}}}, 1e-6},
                 {{.matrix = {{1e-20, 0, 0, 0}, {0, 1e-20, 0, 0}, {0, 0, 1e-20, 0}}}, 1e-60},
                 {{VXS_TRANSFORM_FRUSTUM,
                   {{40, 0, 0, 1}, {0, 40, 0, 2}, {0, 0, 1, 3}},
                   {{-15, -30, -20}, {25, 30, 20}, 0.5, 40}},
                  2.2625},
                 {{VXS_TRANSFORM_FRUSTUM,
                   {{40, 0, 0, 0}, {0, 40, 0, 0}, {0, 0, 1, 0}},
                   {{-20, -20, -20}, {20, 20, 20}, 0.5, -40}},
                  2.2625}};
    vxs_grid *sphere = unit_voxel_ball(device_mesh, 3);
    for (size_t i = 0; i < TEST_COUNT(cases); i++) {
        test_context("transform %zu", i);
        vxs_grid_desc desc = test_grid_desc(sphere);
        desc.transform = &cases[i].transform;
        vxs_grid *mapped = MAKE_GRID(vxs_grid_relabel, sphere, &desc);
        vxs_meshing_options options = SIZED(vxs_meshing_options, .normals = true);
        CHECK_NEAR(volume_of(mapped, &options, 2) / cases[i].voxel / ball_volume(RADIUS), 1, 0.01);
        if (test_is_first_machine()) {
            test_surface surface = test_surface_of(test_mesh_grid(mapped, &options));
            check_mapped_ball(&surface, desc.transform);
            CHECK_EQUAL(surface.origin[0] != 0, desc.transform->matrix[0][3] > 1e6);
        }
    }
}

static void a_sharp_box_survives_mirroring_and_shear(vxs_device_mesh *device_mesh)
{
    static const vxs_transform transform = {
        .matrix = {{0, 1, 0.25, 3e6}, {1.5, 0, 0, 0}, {0, 0, 1, 0}}};
    vxs_grid *box = MAKE_GRID(vxs_shape_box, device_mesh, (double[]){12.5, 11, 10.2},
                              &SIZED(vxs_shape_options, .voxel_size = 1));
    vxs_grid_desc desc = test_grid_desc(box);
    desc.transform = &transform;
    vxs_meshing_options options = SIZED(vxs_meshing_options, .sharp = true, .normals = true);
    CHECK_NEAR(volume_of(MAKE_GRID(vxs_grid_relabel, box, &desc), &options, 2),
               1.5 * 12.5 * 11 * 10.2, 0.1);
}

TEST_MAIN(TEST(solids_have_their_volumes),
          TEST_LARGE(a_box_with_its_faces_on_voxels_is_bevelled_unless_sharp),
          TEST(any_level_within_the_band_can_be_meshed),
          TEST_LARGE(an_inside_background_makes_a_cavity),
          TEST_LARGE(fog_is_inside_above_the_iso_value),
          TEST_LARGE(meshes_face_outward_under_any_transform),
          TEST_LARGE(a_sharp_box_survives_mirroring_and_shear))
