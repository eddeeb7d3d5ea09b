/* Unions of balls, against exact distances. */
#include "clouds.h"

#define FROM_POINTS(points, ...) MAKE_GRID(vxs_level_set_from_points, points, OPTIONS(__VA_ARGS__))
#define CHECK_REFUSED(status, words, points, ...)                                                  \
    CHECK_ERROR(vxs_level_set_from_points(points, OPTIONS(__VA_ARGS__), &(vxs_grid *){NULL}),      \
                status, words)

static void a_lone_ball_is_exact_on_both_sides(vxs_device_mesh *device_mesh)
{
    const float centre[] = {0.375F, -0.25F, 0.125F};
    const double radii[] = {0.5, 1.25, 12};
    const double bands[] = {1.5, 3, 5};
    for (size_t i = 0; i < TEST_COUNT(radii); i++) {
        test_context("a radius of %g", radii[i]);
        vxs_trimesh *point = POINTS(device_mesh, 1, .positions = centre, .radii = &(float){7});
        test_check_distance(
            FROM_POINTS(point, .voxel_size = 0.5, .radius = WORLD(radii[i]), .band = bands[i]),
            test_ball(0.375, -0.25, 0.125, radii[i]), 1e-5, 1e-5);
    }
}

static void balls_that_nearly_touch_stay_exact(vxs_device_mesh *device_mesh)
{
    vxs_trimesh *pair = POINTS(device_mesh, 2, .positions = (float[]){-6, 0, 0, 5.5F, 0.5F, 0},
                               .radii = (float[]){5.75F, 5.5F});
    test_check_distance(
        FROM_POINTS(pair, .voxel_size = 1),
        test_combined(test_ball(-6, 0, 0, 5.75), test_ball(5.5, 0.5, 0, 5.5), VXS_CSG_UNION), 1e-5,
        1e-5);
}

static void random_balls_match_brute_force_outside(vxs_device_mesh *device_mesh)
{
    enum { COUNT = 60 };
    const float *centres = random_numbers(1, 3 * COUNT, -11, 11);
    float *radii = random_numbers(2, COUNT, 0.9, 3);
    radii[20] = 12.5F;
    vxs_grid *grid = FROM_POINTS(POINTS(device_mesh, COUNT, .positions = centres, .radii = radii),
                                 .voxel_size = 1);
    test_record_level_set(grid);
    vxs_box box = test_cube(-27, 27);
    const float *values = test_is_first_machine() ? test_dense_values(grid, box) : NULL;
    for (size_t i = 0; values && i < test_box_volume(box); i++) {
        vxs_coord at = test_box_coord(box, i);
        double least = 3;
        for (size_t ball = 0; ball < COUNT; ball++) {
            double x = at.x - (double)centres[3 * ball];
            double y = at.y - (double)centres[3 * ball + 1];
            double z = at.z - (double)centres[3 * ball + 2];
            double distance = sqrt(x * x + y * y + z * z) - (double)radii[ball];
            least = distance < least ? distance : least; /* gcc 12 for arm64 crashes on fmin */
        }
        double excess = (double)values[i] - fmax(least, -3);
        CHECK_THAT(excess < 1e-5 && (least < 0 || excess > -1e-5), "(%d, %d, %d) has %g, not %g",
                   at.x, at.y, at.z, (double)values[i], least);
    }
}

/* The union's nearest point is on the circle where the spheres meet, for voxels between the cones
 * from their centres to it. */
static void the_depth_under_a_seam_is_the_distance_to_it(vxs_device_mesh *device_mesh)
{
    vxs_grid *grid =
        FROM_POINTS(POINTS(device_mesh, 2, .positions = (float[]){-8.25F, 0, 0, 7.75F, 0, 0}),
                    .voxel_size = 1, .radius = VOXELS(10));
    test_record_level_set(grid);
    vxs_box box = test_cube(-8, 8);
    const float *values = test_dense_values(grid, box);
    double worst = 0;
    for (size_t i = 0; i < test_box_volume(box); i++) {
        vxs_coord at = test_box_coord(box, i);
        double along = fabs(at.x + 0.25);
        double inward = 6 - hypot(at.y, at.z);
        if (along * 6 < inward * 8) {
            worst = fmax(worst, fabs((double)values[i] + fmin(hypot(along, inward), 3)));
        }
    }
    test_note("under the seam, depths are off by %.3f voxels at most", worst);
    CHECK(worst < 0.4);
}

/* The balls are thinner than the band, so each voxel starts beside a buried sphere. */
static void a_dense_cloud_is_solid_and_erodes_without_cracks(vxs_device_mesh *device_mesh)
{
    vxs_box lattice = test_cube(-20, 20);
    size_t count = test_box_volume(lattice);
    float *centres = test_alloc(3 * count, sizeof *centres);
    for (size_t i = 0; i < count; i++) {
        vxs_coord at = test_box_coord(lattice, i);
        const float centre[] = {0.6F * (float)at.x, 0.6F * (float)at.y, 0.6F * (float)at.z};
        memcpy(centres + 3 * i, centre, sizeof centre);
    }
    vxs_grid *grid = FROM_POINTS(POINTS(device_mesh, count, .positions = centres), .voxel_size = 1,
                                 .radius = VOXELS(1.25));
    test_check_distance(grid, test_grown(test_block(0, 0, 0, 24), 1.25), 0.35, 0.35);
    test_check_surface(MAKE_GRID(vxs_level_set_offset, grid, VOXELS(-4), NULL),
                       test_block(0, 0, 0, 18.5), 0.7);
}

static void a_large_ball_swallows_small_ones_into_tiles(vxs_device_mesh *device_mesh)
{
    test_once_on_the_cpu(device_mesh);
    enum { COUNT = 2000 };
    float *centres = random_numbers(3, 3 * COUNT, 5, 123);
    float *radii = random_numbers(4, COUNT, 1, 3);
    memcpy(centres + 3 * 700, (float[]){64, 64, 64}, 3 * sizeof(float));
    radii[700] = 116;
    vxs_grid *grid = FROM_POINTS(POINTS(device_mesh, COUNT, .positions = centres, .radii = radii),
                                 .voxel_size = 1);
    vxs_grid *sphere =
        MAKE_GRID(vxs_shape_sphere, device_mesh, 116,
                  &SIZED(vxs_shape_options, .voxel_size = 1, .center = {64, 64, 64}));
    test_record_grid(grid);
    CHECK_EQUAL(vxs_grid_leaf_count(grid), vxs_grid_leaf_count(sphere));
    CHECK_NEAR(test_difference(grid, sphere).max_difference, 0, 2e-5);
}

static void far_coordinates_keep_their_precision(vxs_device_mesh *device_mesh)
{
    vxs_trimesh *point = POINTS(device_mesh, 1, .positions = (float[]){0.25F, 0, 0},
                                .origin = {5e6 + 0.001, -7e6, 1e6});
    test_check_distance(FROM_POINTS(point, .voxel_size = 0.01, .radius = VOXELS(4)),
                        test_ball(5e6 + 0.251, -7e6, 1e6, 0.04), 1e-5, 1e-5);
    vxs_trimesh *apart = POINTS(device_mesh, 2, .positions = (float[]){0, 0, -8e6F, 0, 0, 8e6F});
    vxs_grid *grid = FROM_POINTS(apart, .voxel_size = 1, .radius = VOXELS(2));
    test_record_level_set(grid);
    CHECK_EXACT(test_value(grid, 0, 0, 8000001), -1);
}

static double voxel_size_of(const vxs_grid *grid)
{
    return test_grid_desc(grid).transform->matrix[0][0];
}

static void the_resolution_counts_the_balls(vxs_device_mesh *device_mesh)
{
    vxs_trimesh *pair =
        POINTS(device_mesh, 2, .positions = (float[]){0, 0, 0, 1, 6, 0}, .radii = (float[]){1, 3});
    CHECK_EXACT(voxel_size_of(FROM_POINTS(pair, .resolution = 20)), 0.5);
    CHECK_EXACT(voxel_size_of(FROM_POINTS(pair, .resolution = 16, .radius = WORLD(1))), 0.5);
    vxs_grid *grid = FROM_POINTS(pair, .resolution = 16, .radius = VOXELS(2), .name = "drops");
    CHECK_EXACT(voxel_size_of(grid), 0.5);
    CHECK_STRING(test_grid_desc(grid).name, "drops");
}

static void losses_are_told(void)
{
    test_warnings *warnings = NULL;
    vxs_device_mesh *device_mesh = test_listening_device_mesh(&warnings);
    vxs_trimesh *pair = POINTS(device_mesh, 2, .positions = (float[]){0, 0, 0, 9.5F, 0.5F, 0.5F});
    FROM_POINTS(pair, .voxel_size = 1, .radius = VOXELS(0.87));
    CHECK_EQUAL(warnings->count, 0);
    FROM_POINTS(pair, .voxel_size = 1, .radius = VOXELS(0.86));
    CHECK(warnings->count == 1 && strstr(warnings->latest, "1 of 2 balls"));
    vxs_trimesh *none = POINTS(device_mesh, 0, .positions = NULL);
    test_check_empty(FROM_POINTS(none, .voxel_size = 1, .radius = VOXELS(1)));
    CHECK(warnings->count == 2 && strstr(warnings->latest, "no points"));
}

static void bad_options_are_named(vxs_device_mesh *device_mesh)
{
    vxs_trimesh *point = POINTS(device_mesh, 1, .positions = (float[]){0, 0, 0});
    const vxs_status bad = VXS_ERROR_ARGUMENT;
    CHECK_REFUSED(bad, "NULL", NULL, .voxel_size = 1);
    CHECK_REFUSED(bad, "give a radius", point, .voxel_size = 1);
    CHECK_REFUSED(bad, "positive", point, .voxel_size = 1, .radius = WORLD(-1));
    CHECK_REFUSED(bad, "positive", point, .voxel_size = 1, .radius = VOXELS((double)NAN));
    CHECK_REFUSED(bad, "voxel size", point, .radius = WORLD(1));
    CHECK_REFUSED(bad, "no room", point, .resolution = 4, .radius = VOXELS(2));
    CHECK_REFUSED(bad, "no extent", point, .resolution = 9, .radius = VOXELS(2));
    CHECK_REFUSED(bad, "band", point, .voxel_size = 1, .radius = WORLD(1), .band = 1);
    CHECK_REFUSED(bad, "triangles", point, .voxel_size = 1, .fill = VXS_FILL_OUTSIDE);
    CHECK_REFUSED(bad, "triangles", point, .voxel_size = 1, .thickness = WORLD(1));
    CHECK_REFUSED(VXS_ERROR_RANGE, "across", point, .voxel_size = 1, .radius = WORLD(1e300));
}

/* The same balls fit where they overlap. */
static void what_cannot_fit_is_refused_with_the_estimate(vxs_device_mesh *device_mesh)
{
    enum { COUNT = 5000 };
    vxs_device_mesh_options options = test_machine_options();
    options.max_memory = 128 << 20;
    device_mesh = test_make_device_mesh(&options);
    vxs_trimesh *cloud =
        POINTS(device_mesh, COUNT, .positions = random_numbers(5, 3 * COUNT, 0, 1));
    CHECK_REFUSED(VXS_ERROR_MEMORY, "too fine", cloud, .voxel_size = 1e-6, .radius = WORLD(1));
    CHECK_REFUSED(VXS_ERROR_MEMORY, "too fine", cloud, .voxel_size = 1e-5, .radius = VOXELS(100));
    CHECK_REFUSED(VXS_ERROR_MEMORY, "too fine", cloud, .voxel_size = 1e-3, .radius = VOXELS(1));
    test_record_level_set(FROM_POINTS(cloud, .voxel_size = 0.1, .radius = VOXELS(2)));
}

static void every_report_can_cancel(vxs_device_mesh *device_mesh)
{
    vxs_trimesh *point = POINTS(device_mesh, 1, .positions = (float[]){64, 64, 64});
    vxs_grid *grid = NULL;
    int reports = 0;
    for (; !grid && reports < 100; reports++) {
        int left = reports;
        vxs_status status = vxs_level_set_from_points(
            point, OPTIONS(.voxel_size = 1, .radius = WORLD(2), .progress = test_countdown(&left)),
            &grid);
        CHECK_EQUAL(status, grid ? VXS_OK : VXS_ERROR_CANCELLED);
    }
    CHECK(test_own_grid(grid) && reports > 5);
}

TEST_MAIN(TEST_LARGE(a_lone_ball_is_exact_on_both_sides),
          TEST_LARGE(balls_that_nearly_touch_stay_exact),
          TEST(random_balls_match_brute_force_outside),
          TEST_LARGE(the_depth_under_a_seam_is_the_distance_to_it),
          TEST_LARGE(a_dense_cloud_is_solid_and_erodes_without_cracks),
          TEST_LARGE(a_large_ball_swallows_small_ones_into_tiles),
          TEST_LARGE(far_coordinates_keep_their_precision),
          TEST_LARGE(the_resolution_counts_the_balls), TEST_PLAIN(losses_are_told),
          TEST_LARGE(bad_options_are_named),
          TEST_LARGE(what_cannot_fit_is_refused_with_the_estimate),
          TEST_LARGE(every_report_can_cancel))
