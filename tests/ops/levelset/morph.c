/* Moving a surface toward another. */
#include "solids.h"

static vxs_grid *morphed(const vxs_grid *grid, const vxs_grid *target, double time)
{
    return MAKE_GRID(vxs_level_set_morph, grid, target, time, NULL);
}

static void a_near_target_is_approached_exponentially(vxs_device_mesh *device_mesh)
{
    vxs_grid *small = test_level_set(device_mesh, test_central_ball(7));
    vxs_grid *large = test_level_set(device_mesh, test_central_ball(9));
    test_check_surface(morphed(small, large, 1), test_central_ball(9 - 2 / M_E), 0.05);
    test_check_surface(morphed(large, small, 1), test_central_ball(7 + 2 / M_E), 0.05);
    test_check_surface(morphed(small, large, 0), test_central_ball(7), 0.02);
}

static void a_far_target_is_approached_a_band_at_a_time(vxs_device_mesh *device_mesh)
{
    vxs_grid *grid = test_sampled(device_mesh, test_central_ball(3), test_transform(0.5, 0, 0), 3);
    vxs_grid *target =
        test_sampled(device_mesh, test_central_ball(9), test_transform(1, 0.4, 2), 4);
    test_check_surface(morphed(grid, target, 1), test_central_ball(4.5), 0.05);
}

static void a_morph_arrives_and_sheds_what_is_apart(vxs_device_mesh *device_mesh)
{
    test_once_on_the_cpu(device_mesh);
    const test_solid *target = test_ball(4, 2, -1, 8);
    const test_solid *start =
        test_combined(test_block(0.3, -0.2, 0.1, 10), test_ball(-20, 0, 0, 5), VXS_CSG_UNION);
    vxs_grid *grid = test_level_set(device_mesh, start);
    test_check_distance(morphed(grid, test_level_set(device_mesh, target), 9), target, 0.05, 0.4);
    test_check_empty(morphed(grid, test_empty_level_set(device_mesh), 4));
}

static void no_time_changes_nothing(vxs_device_mesh *device_mesh)
{
    vxs_grid *block = test_level_set(device_mesh, test_block(0.3, 0.3, 0.3, 8));
    test_check_same(morphed(block, test_level_set(device_mesh, test_central_ball(5)), 0), block);
}

static uint64_t steps_to_arrive(const vxs_grid *grid, const vxs_grid *target, double time)
{
    uint64_t steps = 0;
    vxs_grid *result = MAKE_GRID(vxs_level_set_morph, grid, target, time,
                                 &SIZED(vxs_evolve_options, .steps = &steps));
    test_record_level_set(result);
    test_check_same(result, target);
    return steps;
}

/* No surface may sweep more than its area times the top speed, which is 3. */
static void check_gradual(const vxs_grid *grid, const vxs_grid *target, double time)
{
    const double frame = 0.5;
    vxs_level_set_measures before = test_measures(grid);
    for (int i = 1; i * frame <= time; i++) {
        test_context("time %g", i * frame);
        vxs_grid *result = morphed(grid, target, i * frame);
        vxs_level_set_measures now = test_measures(result);
        CHECK_NEAR(now.volume, before.volume, 3 * frame * fmax(now.area, before.area));
        before = now;
    }
    CHECK_NEAR(before.volume / test_measures(target).volume, 1, 0.02);
}

static void check_arrival(vxs_device_mesh *device_mesh, const test_solid *from,
                          const test_solid *to)
{
    vxs_grid *grid = test_level_set(device_mesh, from);
    vxs_grid *target = test_level_set(device_mesh, to);
    CHECK_EQUAL(steps_to_arrive(grid, target, 1e30), steps_to_arrive(grid, target, 20));
    check_gradual(grid, target, 8);
}

static void a_disjoint_target_is_reached(vxs_device_mesh *device_mesh)
{
    check_arrival(device_mesh, test_central_ball(6), test_block(1000.3, 0.2, 0.1, 15));
}

static void every_part_of_a_target_is_reached(vxs_device_mesh *device_mesh)
{
    const test_solid *apart =
        test_combined(test_block(24.3, 0.2, 0.1, 10), test_ball(0, 20, 0, 1.2), VXS_CSG_UNION);
    check_arrival(device_mesh, test_central_ball(4),
                  test_combined(test_ball(2, 0, 0, 6), apart, VXS_CSG_UNION));
}

static void a_cavity_opens_and_closes(vxs_device_mesh *device_mesh)
{
    const test_solid *ball = test_central_ball(12);
    check_arrival(device_mesh, ball, test_wall(ball, -5, 0));
    check_arrival(device_mesh, test_wall(ball, -5, 0), ball);
}

/* The seed starts at a voxel, so the ball is right to half of one. */
static void a_part_grows_from_its_deepest_point(vxs_device_mesh *device_mesh)
{
    vxs_grid *nothing = test_empty_level_set(device_mesh);
    vxs_grid *target = test_level_set(device_mesh, test_ball(0, 0, 0, 14));
    test_check_surface(morphed(nothing, target, 2), test_ball(0, 0, 0, 6), 0.5);
}

static void many_short_morphs_arrive_too(vxs_device_mesh *device_mesh)
{
    test_once_on_the_cpu(device_mesh);
    const test_solid *parts =
        test_combined(test_ball(2, 0, 0, 6), test_ball(24.3, 0.2, 0.1, 4), VXS_CSG_UNION);
    vxs_grid *target = test_level_set(device_mesh, parts);
    vxs_grid *grid = test_level_set(device_mesh, test_central_ball(4));
    for (int frame = 0; frame < 40; frame++) {
        grid = morphed(grid, target, 0.25);
    }
    test_check_surface(grid, parts, 0.1);
}

TEST_MAIN(TEST(no_time_changes_nothing), TEST_LARGE(a_near_target_is_approached_exponentially),
          TEST_LARGE(a_far_target_is_approached_a_band_at_a_time),
          TEST_LARGE(a_morph_arrives_and_sheds_what_is_apart),
          TEST_LARGE(a_disjoint_target_is_reached), TEST_LARGE(every_part_of_a_target_is_reached),
          TEST_LARGE(a_cavity_opens_and_closes), TEST_LARGE(a_part_grows_from_its_deepest_point),
          TEST_LARGE(many_short_morphs_arrive_too))
