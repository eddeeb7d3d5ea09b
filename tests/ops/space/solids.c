/* Resampled and moved level sets, against exact distances. */
#include "spaces.h"

static void check_ball(const vxs_grid *grid, const test_solid *ball, double band, double tolerance)
{
    vxs_grid_desc desc = test_grid_desc(grid);
    double sides[3];
    vxs_transform_voxel_size(desc.transform, sides);
    CHECK_NEAR(*(const float *)desc.background, band * sides[0], 1e-6 * sides[0]);
    test_gap gap = test_surface_gap(grid, ball);
    test_note("voxel %g: mean gap %.4f, largest %.4f", sides[0], gap.mean, gap.largest);
    test_check_distance(grid, ball, tolerance, tolerance + 0.15);
}

static void a_ball_keeps_its_radius(vxs_device_mesh *device_mesh)
{
    const test_solid *ball = test_central_ball(8);
    check_ball(resampled(test_sampled(device_mesh, ball, test_transform(1, 0, 0), 4),
                         test_transform(0.75, 0.4, 0.2), VXS_INTERPOLATION_TRILINEAR),
               ball, 4, 0.1);
}

/* A chord of a ball of radius r voxels lies up to 1 / (4 r) voxels inside it. */
static void so_it_does_at_any_factor(vxs_device_mesh *device_mesh)
{
    test_once_on_the_cpu(device_mesh);
    const struct {
        double radius, side, tolerance;
        vxs_interpolation interpolation;
    } trials[] = {{8, 0.3, 0.25, VXS_INTERPOLATION_TRILINEAR},
                  {8, 0.3, 0.1, VXS_INTERPOLATION_TRIQUADRATIC},
                  {24, 3, 0.1, VXS_INTERPOLATION_NEAREST},
                  {60, 10, 0.1, VXS_INTERPOLATION_TRILINEAR}};
    for (size_t i = 0; i < TEST_COUNT(trials); i++) {
        const test_solid *ball = test_central_ball(trials[i].radius);
        test_context("voxel %g", trials[i].side);
        check_ball(resampled(test_level_set(device_mesh, ball),
                             test_transform(trials[i].side, 0, 0), trials[i].interpolation),
                   ball, 3, trials[i].tolerance);
    }
}

static void a_cavity_stays(vxs_device_mesh *device_mesh)
{
    test_once_on_the_cpu(device_mesh);
    const test_solid *hollow = test_wall(test_central_ball(30), -14, 0);
    vxs_grid *grid = resampled(test_level_set(device_mesh, hollow), test_transform(3, 0.3, 0),
                               VXS_INTERPOLATION_TRILINEAR);
    test_check_surface(grid, hollow, 0.1);
    CHECK_EXACT(test_value(grid, 0, 0, 0), 9);
}

static void voxels_of_any_shape_become_cubes(vxs_device_mesh *device_mesh)
{
    test_once_on_the_cpu(device_mesh);
    const test_solid *ball = test_central_ball(9);
    const vxs_transform tall = {.matrix = {{0.5, 0, 0, 0}, {0, 1.5, 0, 0}, {0, 0, 1, 0}}};
    const vxs_transform sheared = {.matrix = {{1, 0.5, 0, 0}, {0, 1, 0, 0}, {0, 0.25, 1, 0}}};
    const vxs_transform *shapes[] = {test_unequal_sides(), &tall, &sheared, tapering(0.5)};
    for (size_t i = 0; i < TEST_COUNT(shapes); i++) {
        test_context("shape %zu", i);
        test_model *model = test_level_set_model(shapes[i], 3);
        for (size_t n = 0; n < test_box_volume(test_cube(-24, 23)); n++) {
            double point[3];
            vxs_coord at = test_box_coord(test_cube(-24, 23), n);
            test_voxel_position(shapes[i], at, point);
            float distance = (float)fmax(test_distance(ball, point), -3);
            if (distance < 3) {
                test_model_set(model, at, &distance, distance > -3);
            }
        }
        vxs_transform cubes;
        CHECK_OK(vxs_transform_cubic(shapes[i], WORLD(1), &cubes));
        test_check_surface(
            resampled(test_model_grid(model, device_mesh), &cubes, VXS_INTERPOLATION_TRILINEAR),
            ball, 0.12);
    }
}

static void an_equal_scale_scales_the_distances(vxs_device_mesh *device_mesh)
{
    vxs_grid *source = test_level_set(device_mesh, test_ball(1, 0, 0, 5));
    vxs_motion motion =
        SIZED(vxs_motion, .scale = {-2.5, 2.5, 2.5}, .rotate = {0, 0, 90}, .translate = {0, 0, 7});
    vxs_grid *grid = MAKE_GRID(vxs_grid_transform, source, &motion, NULL, NULL);
    test_record_level_set(grid);
    CHECK_EQUAL(test_difference(source, MAKE_GRID(vxs_grid_relabel, grid,
                                                  (vxs_grid_desc[]){test_grid_desc(source)}))
                    .states,
                0);
    CHECK_EXACT(test_value(grid, 7, 0, 0), 2.5);
    CHECK_EXACT(test_value(grid, 1, 0, 0), -7.5);
    test_check_distance(grid, test_ball(0, -2.5, 7, 12.5), 0.06, 1e-5);
}

/* A second scale makes the ellipsoid a ball again. */
static void an_unequal_scale_gives_true_distances(vxs_device_mesh *device_mesh)
{
    test_once_on_the_cpu(device_mesh);
    vxs_grid *source = test_level_set(device_mesh, test_ball(0, 0, 0, 10));
    vxs_motion stretch = SIZED(vxs_motion, .scale = {2, 1, 1});
    vxs_grid *long_one = MAKE_GRID(vxs_grid_transform, source, &stretch, NULL, NULL);
    test_record_level_set(long_one);
    CHECK_NEAR(test_value(long_one, 22, 0, 0), 2, 0.1);
    CHECK_NEAR(test_value(long_one, 0, 8, 0), -2, 0.1);
    CHECK_NEAR(test_measures(long_one).volume / test_ball_volume(10), 2, 0.04);
    vxs_motion others = SIZED(vxs_motion, .scale = {1, 2, 2}, .rotate = {10, 20, 30});
    check_ball(MAKE_GRID(vxs_grid_transform, long_one, &others, test_transform(2, 0, 0), NULL),
               test_ball(0, 0, 0, 20), 3, 0.15);
}

static void distant_solids_cost_what_two_cost(vxs_device_mesh *device_mesh)
{
    test_once_on_the_cpu(device_mesh);
    vxs_grid *pair =
        MAKE_GRID(vxs_level_set_combine, test_level_set(device_mesh, test_ball(1e9, 0, 0, 9)),
                  test_level_set(device_mesh, test_ball(-1e9, 0, 0, 9)), VXS_CSG_UNION, NULL);
    vxs_device_mesh_reset_peak(device_mesh);
    vxs_grid *grid = resampled(pair, test_transform(4, 0, 0), VXS_INTERPOLATION_TRILINEAR);
    test_record_level_set(grid);
    CHECK_NEAR(test_value(grid, 250000002, 0, 0), -1, 0.3);
    vxs_device_mesh_info info = test_describe(device_mesh);
    CHECK(vxs_grid_leaf_count(grid) == 16 && info.peak_bytes < (uint64_t)info.device_count << 24);
    CHECK_ERROR(vxs_grid_resample(pair, test_transform(0.45, 0, 0), NULL, &grid), VXS_ERROR_RANGE,
                "32-bit");
}

static void values_that_are_not_finite_leave_a_valid_band(vxs_device_mesh *device_mesh)
{
    test_model *model = test_solid_model(test_central_ball(5), test_transform(1, 0, 0), 3);
    test_model_set(model, (vxs_coord){5, 0, 0}, &(float){NAN}, true);
    test_model_set(model, (vxs_coord){0, 4, 0}, &(float){-INFINITY}, true);
    test_record_level_set(resampled(test_model_grid(model, device_mesh),
                                    test_transform(0.9, 0.1, 0), VXS_INTERPOLATION_TRILINEAR));
}

static void nothing_and_too_much_are_safe(vxs_device_mesh *device_mesh)
{
    test_check_empty(resampled(test_empty_level_set(device_mesh), test_transform(7, 1, 1),
                               VXS_INTERPOLATION_TRILINEAR));
    vxs_grid *ball = test_level_set(device_mesh, test_central_ball(4));
    vxs_grid *result = NULL;
    CHECK_ERROR(vxs_grid_resample(ball, test_transform(1e-6, 0, 0), NULL, &result),
                VXS_ERROR_MEMORY, "memory");
    CHECK_ERROR(vxs_grid_transform(ball, &SIZED(vxs_motion, .scale = {1e39, 1e39, 1e39}), NULL,
                                   NULL, &result),
                VXS_ERROR_RANGE, "floats");
}

TEST_MAIN(TEST(a_ball_keeps_its_radius), TEST_HEAVY(so_it_does_at_any_factor),
          TEST_LARGE(a_cavity_stays), TEST_LARGE(voxels_of_any_shape_become_cubes),
          TEST(an_equal_scale_scales_the_distances),
          TEST_LARGE(an_unequal_scale_gives_true_distances),
          TEST_LARGE(distant_solids_cost_what_two_cost),
          TEST_LARGE(values_that_are_not_finite_leave_a_valid_band),
          TEST(nothing_and_too_much_are_safe))
