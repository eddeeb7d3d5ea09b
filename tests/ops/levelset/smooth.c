/* Smoothing, with and without a mask. */
#include "solids.h"

static vxs_grid *smoothed(const vxs_grid *grid, int method, uint32_t iterations,
                          const vxs_grid *mask)
{
    test_context("method %d, %u iterations", method, iterations);
    vxs_grid *result = MAKE_GRID(vxs_level_set_smooth, grid,
                                 &SIZED(vxs_smooth_options, .method = (vxs_smoothing)method,
                                        .iterations = iterations, .mask = mask));
    test_record_level_set(result);
    return result;
}

static double radius_of(const vxs_grid *grid, double guess)
{
    return guess + test_surface_gap(grid, test_central_ball(guess)).mean;
}

/* On a ball's distance, the heat equation and curvature flow both give r^2 = r0^2 - 4 t. */
static void check_shrinkage(vxs_device_mesh *device_mesh, vxs_smoothing method, double start,
                            uint32_t iterations, double time)
{
    test_once_on_the_cpu(device_mesh);
    double exact = start * start - 4 * time;
    vxs_grid *result = smoothed(test_level_set(device_mesh, test_central_ball(start)), (int)method,
                                iterations, NULL);
    double square = pow(radius_of(result, sqrt(exact)), 2);
    test_note("from r = %g, at t = %g: r^2 is %.3f for %g", start, time, square, exact);
    CHECK_NEAR(square / exact, 1, 0.01);
    CHECK_NEAR((start * start - square) / (4 * time), 1, 0.03);
    test_check_distance(result, test_central_ball(sqrt(exact)), 0.1, 0.3);
}

static void curvature_flow_takes_half_of_a_balls_area(vxs_device_mesh *device_mesh)
{
    check_shrinkage(device_mesh, VXS_SMOOTH_CURVATURE, 16, 192, 32);
}

static void curvature_flow_is_right_on_a_ball_of_50(vxs_device_mesh *device_mesh)
{
    check_shrinkage(device_mesh, VXS_SMOOTH_CURVATURE, 50, 12, 2);
}

static void the_heat_equation_runs_for_the_same_time(vxs_device_mesh *device_mesh)
{
    check_shrinkage(device_mesh, VXS_SMOOTH_LAPLACIAN, 12, 36, 6);
}

/* A blur of sigma 1 is the heat equation for a time of 1/2. */
static void a_gaussian_has_a_sigma_of_one_voxel(vxs_device_mesh *device_mesh)
{
    check_shrinkage(device_mesh, VXS_SMOOTH_GAUSSIAN, 12, 8, 4);
}

static void curvature_flow_ends_a_small_ball(vxs_device_mesh *device_mesh)
{
    vxs_grid *ball = test_level_set(device_mesh, test_central_ball(3));
    CHECK(test_value(smoothed(ball, VXS_SMOOTH_CURVATURE, 8, NULL), 0, 0, 0) < 0);
    test_check_no_solid(smoothed(ball, VXS_SMOOTH_CURVATURE, 20, NULL));
}

/* A corner neighbour on the tangent plane is 3 / (2 r) farther out, and can be the median. Sites
 * then find that surface to a hundredth of a voxel. */
static void a_median_removes_a_speck_and_spares_a_ball(vxs_device_mesh *device_mesh)
{
    const test_solid *ball = test_central_ball(10);
    const test_solid *both = test_combined(ball, test_ball(18, 0, 0, 1.2), VXS_CSG_UNION);
    vxs_grid *result = smoothed(test_level_set(device_mesh, both), VXS_SMOOTH_MEDIAN, 1, NULL);
    test_check_surface(result, ball, 3 / (2 * 10.0) + 0.01);
    CHECK(radius_of(result, 10) < 10);
}

static void each_method_rounds_corners_and_leaves_faces(vxs_device_mesh *device_mesh)
{
    vxs_grid *block = test_level_set(device_mesh, test_block(0, 0, 0, 16.6));
    for (int method = VXS_SMOOTH_CURVATURE; method <= VXS_SMOOTH_MEDIAN; method++) {
        vxs_grid *result = smoothed(block, method, 3, NULL);
        CHECK_NEAR(test_value(result, 0, -8, 0), -0.3, 0.01);
        CHECK(test_value(result, 8, -8, 8) > 0);
    }
}

static void the_default_is_one_step_of_curvature_flow(vxs_device_mesh *device_mesh)
{
    vxs_grid *ball = test_level_set(device_mesh, test_central_ball(6));
    test_check_same(MAKE_GRID(vxs_level_set_smooth, ball, NULL),
                    smoothed(ball, VXS_SMOOTH_CURVATURE, 1, NULL));
}

static vxs_grid *constant(vxs_device_mesh *device_mesh, double value)
{
    return test_field_grid(device_mesh, &(test_field){.channels = 1, .rows = {{0, 0, 0, value}}});
}

static void a_mask_scales_the_change(vxs_device_mesh *device_mesh)
{
    test_once_on_the_cpu(device_mesh);
    const test_solid *solid = test_central_ball(8);
    vxs_grid *ball = test_level_set(device_mesh, solid);
    for (int method = VXS_SMOOTH_CURVATURE; method <= VXS_SMOOTH_MEDIAN; method++) {
        vxs_grid *unmasked = smoothed(ball, method, 3, NULL);
        vxs_grid *held = smoothed(ball, method, 3, constant(device_mesh, 0));
        test_check_surface(held, solid, 0.02);
        test_check_same(smoothed(ball, method, 3, constant(device_mesh, -2)), held);
        vxs_grid *full = smoothed(ball, method, 3, constant(device_mesh, 1));
        CHECK_NEAR(test_difference(full, unmasked).max_difference, 0, 1e-4);
        test_check_same(smoothed(ball, method, 3, constant(device_mesh, 7)), full);
        /* Over one iteration, since a median's changes do not add up. */
        double whole = 8 - radius_of(smoothed(ball, method, 1, NULL), 8);
        double half = 8 - radius_of(smoothed(ball, method, 1, constant(device_mesh, 0.5)), 8);
        CHECK_NEAR(half / whole, 0.5, 0.1);
    }
}

/* The mask rises from 0 at x = -2 to 1 at x = 2. */
static void a_mask_has_its_own_transform(vxs_device_mesh *device_mesh)
{
    test_field ramp = {
        .channels = 1, .rows = {{0.25, 0, 0, 0.5}}, .transform = test_transform(3, 1.1, 7)};
    vxs_grid *result = smoothed(test_level_set(device_mesh, test_ball(0, 0, 0, 10)),
                                VXS_SMOOTH_CURVATURE, 12, test_field_grid(device_mesh, &ramp));
    CHECK_NEAR(test_value(result, -10, 0, 0), 0, 0.02);
    CHECK_NEAR(test_value(result, 0, 10, 0), 10 - sqrt(96), 0.04);
    CHECK_NEAR(test_value(result, 10, 0, 0), 10 - sqrt(92), 0.02);
}

/* Near the seam, the values are no distances, so redistancing would change them. */
static void a_mask_of_zero_keeps_the_bits(vxs_device_mesh *device_mesh)
{
    vxs_grid *bar =
        test_level_set(device_mesh, test_combined(test_block(-9, 0, 0, 8),
                                                  test_block(-1.7, 2.2, 0.1, 10), VXS_CSG_UNION));
    vxs_grid *half = test_half_space(device_mesh, 1, &(float){1});
    for (int method = VXS_SMOOTH_CURVATURE; method <= VXS_SMOOTH_MEDIAN; method++) {
        vxs_grid *result = smoothed(bar, method, method <= VXS_SMOOTH_LAPLACIAN ? 30 : 6, half);
        test_check_kept_before(result, bar, -1);
        CHECK(test_value(result, 3, 7, 5) > 0.25);
        test_check_same(smoothed(bar, method, 2, constant(device_mesh, 0)), bar);
    }
}

static void smoothing_stops_when_nothing_is_left(vxs_device_mesh *device_mesh)
{
    vxs_grid *ball = test_level_set(device_mesh, test_central_ball(2));
    test_check_empty(smoothed(ball, VXS_SMOOTH_CURVATURE, 100000, NULL));
    vxs_grid *result = NULL;
    CHECK_ERROR(
        vxs_level_set_smooth(ball, &SIZED(vxs_smooth_options, .iterations = 100001), &result),
        VXS_ERROR_ARGUMENT, "the limit is 100000");
}

/* A margin around a droplet has many times its leaves. */
static vxs_status smooth_droplets_within(uint64_t max_memory)
{
    enum { SIDE = 8, COUNT = SIDE * SIDE * SIDE };
    float centres[COUNT][3];
    for (int i = 0; i < COUNT; i++) {
        const int place[3] = {i % SIDE, i / SIDE % SIDE, i / (SIDE * SIDE)};
        for (int axis = 0; axis < 3; axis++) {
            centres[i][axis] = (float)place[axis] * 24 + 3.5F;
        }
    }
    vxs_device_mesh *limited = test_make_device_mesh(
        &SIZED(vxs_device_mesh_options, .backend = VXS_BACKEND_CPU, .max_memory = max_memory));
    vxs_trimesh *points = NULL;
    vxs_grid *droplets = NULL, *result = NULL;
    CHECK_OK(vxs_trimesh_create(
        limited, &SIZED(vxs_trimesh_data, .vertex_count = COUNT, .positions = centres[0]),
        &points));
    CHECK_OK(vxs_level_set_from_points(
        points, &SIZED(vxs_sdf_options, .voxel_size = 1, .radius = WORLD(1.4)), &droplets));
    vxs_status status =
        vxs_level_set_smooth(droplets, &SIZED(vxs_smooth_options, .iterations = 3), &result);
    vxs_grid_release(result);
    vxs_grid_release(droplets);
    vxs_trimesh_release(points);
    return status;
}

static void more_memory_never_makes_smoothing_fail(void)
{
    for (uint64_t mebibytes = 24; mebibytes <= 48; mebibytes += 4) {
        test_context("%d MiB", (int)mebibytes);
        CHECK_OK(smooth_droplets_within(mebibytes << 20));
    }
}

TEST_MAIN(TEST_LARGE(a_mask_of_zero_keeps_the_bits),
          TEST_PLAIN(more_memory_never_makes_smoothing_fail),
          TEST_LARGE(smoothing_stops_when_nothing_is_left),
          TEST_HEAVY(curvature_flow_takes_half_of_a_balls_area),
          TEST_HEAVY(curvature_flow_is_right_on_a_ball_of_50),
          TEST_LARGE(the_heat_equation_runs_for_the_same_time),
          TEST_LARGE(a_gaussian_has_a_sigma_of_one_voxel),
          TEST_LARGE(curvature_flow_ends_a_small_ball),
          TEST_LARGE(a_median_removes_a_speck_and_spares_a_ball),
          TEST_LARGE(each_method_rounds_corners_and_leaves_faces),
          TEST_LARGE(the_default_is_one_step_of_curvature_flow),
          TEST_LARGE(a_mask_scales_the_change), TEST_LARGE(a_mask_has_its_own_transform))
