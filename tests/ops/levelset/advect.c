/* Carrying a surface along a flow, and toward another surface. */
#include "solids.h"

static const test_field wind = {.channels = 3,
                                .rows = {{0, 0, 0, 2}, {0, 0, 0, -1}, {0, 0, 0, 0.5}}};

/* One radian about the z axis in each unit of time. */
static const test_field whirl = {.channels = 3, .rows = {{0, -1}, {1}}};

/* Each component varies along its own axis, so it matters where that component is stored. */
static const test_field expansion = {.channels = 3, .rows = {{1}, {0, 1}, {0, 0, 1}}};

static vxs_grid *carried(const vxs_grid *grid, const test_field *field, double time,
                         const vxs_evolve_options *options)
{
    vxs_flow flow = SIZED(vxs_flow, .field = test_field_grid(vxs_grid_device_mesh(grid), field));
    return MAKE_GRID(vxs_level_set_advect, grid, &flow, time, options);
}

static void a_wind_carries_a_ball_forward_and_back(vxs_device_mesh *device_mesh)
{
    const test_solid *ball = test_central_ball(8);
    vxs_grid *grid = test_level_set(device_mesh, ball);
    test_check_distance(carried(grid, &wind, 4, NULL), test_moved(ball, 8, -4, 2), 0.1, 0.4);
    test_check_distance(carried(grid, &wind, -1, NULL), test_moved(ball, -2, 1, -0.5), 0.05, 0.4);
}

static void velocities_are_in_world_axes_and_units(vxs_device_mesh *device_mesh)
{
    const test_solid *ball = test_central_ball(4);
    vxs_grid *grid = test_sampled(device_mesh, ball, test_transform(0.5, 0.9, 3), 3);
    test_check_surface(carried(grid, &wind, 1, NULL), test_moved(ball, 2, -1, 0.5), 0.1);
}

static void a_velocity_may_be_a_tile_or_the_background(vxs_device_mesh *device_mesh)
{
    const float velocity[3] = {0, 1.5F, 0};
    test_model *model =
        test_model_create(&SIZED(vxs_grid_desc, .channels = 3, .background = velocity));
    test_model_add_tile(model, (vxs_tile){{0, 0, 0}, 128, true}, velocity);
    const test_solid *ball = test_central_ball(6);
    vxs_flow flow = SIZED(vxs_flow, .field = test_model_grid(model, device_mesh));
    test_check_surface(
        MAKE_GRID(vxs_level_set_advect, test_level_set(device_mesh, ball), &flow, 1, NULL),
        test_moved(ball, 0, 1.5, 0), 0.05);
}

static void a_whirl_turns_a_ball_about_the_axis(vxs_device_mesh *device_mesh)
{
    test_once_on_the_cpu(device_mesh);
    vxs_grid *grid = test_level_set(device_mesh, test_ball(6, 0, 0.1, 8));
    test_field field = whirl;
    test_check_surface(carried(grid, &field, M_PI / 2, NULL), test_ball(0, 6, 0.1, 8), 0.15);
    field.transform = test_transform(2.7, 0.8, 5);
    field.staggered = true;
    test_check_surface(carried(grid, &field, -M_PI / 6, NULL), test_ball(sqrt(27), -3, 0.1, 8),
                       0.1);
}

static void check_expansion(vxs_device_mesh *device_mesh, const vxs_transform *transform,
                            bool staggered)
{
    test_field field = expansion;
    field.transform = transform;
    field.staggered = staggered;
    vxs_grid *grid = test_level_set(device_mesh, test_ball(1, 0, -1, 6));
    test_check_surface(carried(grid, &field, log(1.2), NULL), test_ball(1.2, 0, -1.2, 7.2), 0.05);
}

static void collocated_components_lie_at_the_voxel(vxs_device_mesh *device_mesh)
{
    check_expansion(device_mesh, test_transform(1, 0, 0), false);
    check_expansion(device_mesh, test_transform(5, 0.5, -3), false);
}

static void staggered_components_lie_half_a_voxel_back(vxs_device_mesh *device_mesh)
{
    const vxs_transform sheared = {.matrix = {{-4, 1, 0, 2}, {0, 5, 1}, {1, 0, 3}}};
    check_expansion(device_mesh, test_transform(1, 0, 0), true);
    check_expansion(device_mesh, &sheared, true);
}

static void every_scheme_and_order_arrives(vxs_device_mesh *device_mesh)
{
    test_once_on_the_cpu(device_mesh);
    const test_solid *ball = test_central_ball(8);
    const test_solid *exact = test_moved(ball, 4, -2, 1);
    vxs_grid *grid = test_level_set(device_mesh, ball);
    double errors[2][4];
    for (int scheme = VXS_SCHEME_WENO5; scheme <= VXS_SCHEME_UPWIND; scheme++) {
        for (uint32_t order = 1; order <= 3; order++) {
            test_context("scheme %d, order %u", scheme, order);
            vxs_grid *result = carried(
                grid, &wind, 2,
                &SIZED(vxs_evolve_options, .scheme = (vxs_scheme)scheme, .time_order = order));
            errors[scheme][order] = test_surface_gap(result, exact).largest;
            test_note("scheme %d, order %u: off by %.4f voxels", scheme, order,
                      errors[scheme][order]);
            test_check_surface(result, exact, scheme == VXS_SCHEME_WENO5 && order > 1 ? 0.05 : 0.6);
        }
    }
    CHECK(errors[VXS_SCHEME_WENO5][2] < errors[VXS_SCHEME_WENO5][1] / 2);
    CHECK(errors[VXS_SCHEME_WENO5][3] < errors[VXS_SCHEME_UPWIND][3] / 4);
    test_check_same(
        carried(grid, &wind, 0.5, NULL),
        carried(grid, &wind, 0.5, &SIZED(vxs_evolve_options, .time_order = 3, .cfl = 1)));
}

static void the_second_order_and_upwind_give_the_same_bits(vxs_device_mesh *device_mesh)
{
    const test_solid *ball = test_central_ball(6);
    vxs_evolve_options options =
        SIZED(vxs_evolve_options, .scheme = VXS_SCHEME_UPWIND, .time_order = 2);
    test_check_surface(carried(test_level_set(device_mesh, ball), &wind, 0.25, &options),
                       test_moved(ball, 0.5, -0.25, 0.125), 0.15);
}

static uint64_t steps_taken(const vxs_grid *grid, const test_field *field, double time, double cfl)
{
    uint64_t steps = UINT64_MAX;
    carried(grid, field, time, &SIZED(vxs_evolve_options, .cfl = cfl, .steps = &steps));
    test_record_bytes(&steps, sizeof steps);
    return steps;
}

static void steps_follow_the_speed_and_the_cfl(vxs_device_mesh *device_mesh)
{
    vxs_grid *grid = test_level_set(device_mesh, test_central_ball(5));
    uint64_t steps = steps_taken(grid, &wind, 2, 1);
    /* No stable step crosses more than a voxel. */
    CHECK(steps >= 4 && steps <= 16);
    CHECK_NEAR(steps_taken(grid, &wind, 2, 0.5), 2 * steps, 1);
    CHECK_EQUAL(steps_taken(grid, &wind, 0, 1), 0);
    CHECK(steps_taken(grid, &(test_field){.channels = 3}, 1e6, 1) <= 1);
}

static vxs_grid *inflated(const vxs_grid *grid, double speed, const test_field *field, double time)
{
    vxs_flow flow = SIZED(vxs_flow, .kind = VXS_FLOW_NORMAL, .speed = speed);
    flow.field = field ? test_field_grid(vxs_grid_device_mesh(grid), field) : NULL;
    return MAKE_GRID(vxs_level_set_advect, grid, &flow, time, NULL);
}

static void a_normal_speed_changes_the_radius(vxs_device_mesh *device_mesh)
{
    test_once_on_the_cpu(device_mesh);
    vxs_grid *grid = test_sampled(device_mesh, test_central_ball(4), test_transform(0.5, 0, 0), 3);
    const test_field half = {.channels = 1, .rows = {{0, 0, 0, 0.5}}};
    test_check_distance(inflated(grid, 2, NULL, 1), test_central_ball(6), 0.05, 0.4);
    test_check_distance(inflated(grid, -1, NULL, 1), test_central_ball(3), 0.05, 0.4);
    test_check_distance(inflated(grid, 1, NULL, -1), test_central_ball(3), 0.05, 0.4);
    test_check_distance(inflated(grid, 0.25, &half, 2), test_central_ball(5.5), 0.05, 0.4);
    test_check_empty(inflated(grid, -1, NULL, 5));
}

/* At the speed a + b x, a ball stays a ball, and its poles on the x axis move exponentially. */
static void a_normal_speed_may_vary(vxs_device_mesh *device_mesh)
{
    const test_field slope = {
        .channels = 1, .rows = {{0.125}}, .transform = test_transform(6, 0.3, 1)};
    double right = (6 + 4) * exp(0.125) - 4;
    double left = (-6 + 4) * exp(-0.125) - 4;
    vxs_grid *grid = test_level_set(device_mesh, test_ball(0, 0, 0, 6));
    test_check_surface(inflated(grid, 0.5, &slope, 1),
                       test_ball((left + right) / 2, 0, 0, (right - left) / 2), 0.05);
}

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
    test_check_no_solid(morphed(grid, test_empty_level_set(device_mesh), 3));
}

static void no_time_changes_nothing(vxs_device_mesh *device_mesh)
{
    vxs_grid *block = test_level_set(device_mesh, test_block(0.3, 0.3, 0.3, 8));
    vxs_grid *ball = test_level_set(device_mesh, test_central_ball(5));
    test_check_same(carried(block, &wind, 0, NULL), block);
    test_check_same(MAKE_GRID(vxs_level_set_morph, block, ball, 0, NULL), block);
}

TEST_MAIN(TEST_LARGE(no_time_changes_nothing), TEST_LARGE(a_wind_carries_a_ball_forward_and_back),
          TEST_LARGE(velocities_are_in_world_axes_and_units),
          TEST_LARGE(a_velocity_may_be_a_tile_or_the_background),
          TEST_LARGE(a_whirl_turns_a_ball_about_the_axis),
          TEST_LARGE(collocated_components_lie_at_the_voxel),
          TEST_LARGE(staggered_components_lie_half_a_voxel_back),
          TEST_LARGE(every_scheme_and_order_arrives),
          TEST(the_second_order_and_upwind_give_the_same_bits),
          TEST_LARGE(steps_follow_the_speed_and_the_cfl),
          TEST_LARGE(a_normal_speed_changes_the_radius), TEST(a_normal_speed_may_vary),
          TEST_LARGE(a_near_target_is_approached_exponentially),
          TEST_LARGE(a_far_target_is_approached_a_band_at_a_time),
          TEST_LARGE(a_morph_arrives_and_sheds_what_is_apart))
