/* Carrying a surface along a flow. */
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
    for (uint32_t order = 1; order <= 3; order++) {
        test_context("order %u", order);
        vxs_evolve_options options = SIZED(vxs_evolve_options, .time_order = order);
        vxs_grid *weno = carried(grid, &wind, 2, &options);
        options.scheme = VXS_SCHEME_UPWIND;
        vxs_grid *upwind = carried(grid, &wind, 2, &options);
        test_check_surface(weno, exact, 0.05);
        test_check_surface(upwind, exact, 0.6);
        CHECK(test_surface_gap(weno, exact).largest < test_surface_gap(upwind, exact).largest / 4);
    }
    test_check_same(
        carried(grid, &wind, 0.5, NULL),
        carried(grid, &wind, 0.5,
                &SIZED(vxs_evolve_options, .scheme = VXS_SCHEME_WENO5, .time_order = 3, .cfl = 1)));
}

static void check_volume(const vxs_grid *grid, const test_field *field, double time, uint32_t order,
                         double tolerance)
{
    vxs_grid *result = carried(grid, field, time, &SIZED(vxs_evolve_options, .time_order = order));
    double ratio = test_measures(result).volume / test_measures(grid).volume;
    test_note("order %u: the volume changes by %+.2f%%", order, 100 * (ratio - 1));
    test_record_level_set(result);
    CHECK_NEAR(ratio, 1, tolerance);
}

static void the_first_order_keeps_a_balls_volume(vxs_device_mesh *device_mesh)
{
    check_volume(test_level_set(device_mesh, test_ball(-8, 4, 0.1, 8)), &wind, 8, 1, 0.01);
    check_volume(test_level_set(device_mesh, test_ball(8, 0, 0.1, 8)), &whirl, M_PI, 1, 0.01);
}

static void a_carried_block_keeps_its_volume(vxs_device_mesh *device_mesh)
{
    test_once_on_the_cpu(device_mesh);
    check_volume(test_level_set(device_mesh, test_block(-8, 4.2, 0.1, 14)), &wind, 8, 3, 0.02);
    check_volume(test_level_set(device_mesh, test_block(6, 0.2, 0.1, 14)), &whirl, M_PI, 3, 0.02);
}

static void check_thin_part(vxs_device_mesh *device_mesh, const test_solid *part, double tilt,
                            double tolerance)
{
    vxs_grid *grid = test_sampled(device_mesh, part, test_transform(1, tilt, 0.3), 3);
    check_volume(grid, &whirl, 2 * M_PI, 3, tolerance);
    check_volume(grid, &wind, 12, 3, tolerance);
}

static void thin_parts_keep_their_volume_in_rigid_motion(vxs_device_mesh *device_mesh)
{
    test_once_on_the_cpu(device_mesh);
    test_random random = {3};
    for (int i = 0; i < 6; i++) {
        double tilt = i < 3 ? 0 : test_random_real(&random, 0.1, 1.5);
        double half = (double[]){1.5, 2, 3}[i % 3];
        test_context("thickness %g, tilt %g", 2 * half, tilt);
        check_thin_part(device_mesh, &(test_solid){.center = {9, 0.1}, .half = {9, half, 9}}, tilt,
                        0.03);
    }
    test_context("a rod");
    check_thin_part(device_mesh, &(test_solid){.center = {8}, .half = {8}, .radius = 2.5}, 0.7,
                    0.03);
}

/* Sharp edges, a seam where the values are no distances, and voxels that are exactly 0. */
static vxs_grid *stepped_bar(vxs_device_mesh *device_mesh)
{
    return test_level_set(device_mesh, test_combined(test_block(-6, 0, 0, 12),
                                                     test_block(3.3, 2.2, 0.1, 10), VXS_CSG_UNION));
}

static void a_still_flow_changes_nothing(vxs_device_mesh *device_mesh)
{
    vxs_grid *bar = stepped_bar(device_mesh);
    test_check_same(carried(bar, &(test_field){.channels = 3}, 5, NULL), bar);
    test_check_same(
        MAKE_GRID(vxs_level_set_advect, bar, &SIZED(vxs_flow, .kind = VXS_FLOW_NORMAL), 5, NULL),
        bar);
}

/* The flow starts at full speed where x is 0, so it tears the bar. */
static void a_still_part_keeps_its_bits(vxs_device_mesh *device_mesh)
{
    static const float flows[][3] = {{0, 1, 0.5F}, {1, 0, 0}, {-1, 0, 0}, {1}, {-0.25F}};
    vxs_grid *bar = stepped_bar(device_mesh);
    for (uint32_t i = 0; i < TEST_COUNT(flows); i++) {
        test_context("flow %u", i);
        vxs_flow flow = SIZED(vxs_flow, .kind = i < 3 ? VXS_FLOW_VELOCITY : VXS_FLOW_NORMAL,
                              .field = test_half_space(device_mesh, i < 3 ? 3 : 1, flows[i]));
        vxs_grid *result = MAKE_GRID(vxs_level_set_advect, bar, &flow, 5,
                                     &SIZED(vxs_evolve_options, .time_order = i % 3 + 1));
        test_check_kept_before(result, bar, -1);
        CHECK(test_difference(result, bar).max_difference > 1);
    }
}

static void small_steps_wear_edges_no_more(vxs_device_mesh *device_mesh)
{
    test_once_on_the_cpu(device_mesh);
    vxs_grid *block = test_level_set(device_mesh, test_block(0.3, 0.2, 0.1, 8));
    vxs_grid *slowly = carried(block, &wind, 0.25, &SIZED(vxs_evolve_options, .cfl = 0.01));
    CHECK_NEAR(test_measures(slowly).volume /
                   test_measures(carried(block, &wind, 0.25, NULL)).volume,
               1, 0.005);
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
    test_check_distance(inflated(grid, 2e-39, NULL, 1e39), test_central_ball(6), 0.05, 0.4);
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

/* The wind is stored only within the ball's own band, which the ball then leaves. */
static void a_sparse_velocity_is_extended(vxs_device_mesh *device_mesh)
{
    const test_solid *ball = test_central_ball(6);
    vxs_grid *grid = test_level_set(device_mesh, ball);
    const test_model *band = test_model_read(grid);
    test_model *model = test_model_create(&SIZED(vxs_grid_desc, .channels = 3));
    vxs_box box = test_model_box(band);
    for (size_t i = 0; i < test_box_volume(box); i++) {
        if (test_model_at(band, test_box_coord(box, i)).active) {
            test_model_set(model, test_box_coord(box, i), (float[]){1, 0, 0}, true);
        }
    }
    vxs_flow flow = SIZED(vxs_flow, .field = test_model_grid(model, device_mesh));
    test_check_surface(MAKE_GRID(vxs_level_set_advect, grid, &flow, 12, NULL),
                       test_moved(ball, 12, 0, 0), 0.1);
}

static void no_time_changes_nothing(vxs_device_mesh *device_mesh)
{
    vxs_grid *block = test_level_set(device_mesh, test_block(0.3, 0.3, 0.3, 8));
    test_check_same(carried(block, &wind, 0, NULL), block);
}

TEST_MAIN(TEST_LARGE(a_sparse_velocity_is_extended), TEST_LARGE(no_time_changes_nothing),
          TEST_LARGE(a_wind_carries_a_ball_forward_and_back),
          TEST_LARGE(velocities_are_in_world_axes_and_units),
          TEST_LARGE(a_velocity_may_be_a_tile_or_the_background),
          TEST_LARGE(a_whirl_turns_a_ball_about_the_axis),
          TEST_LARGE(collocated_components_lie_at_the_voxel),
          TEST_LARGE(staggered_components_lie_half_a_voxel_back),
          TEST_LARGE(every_scheme_and_order_arrives),
          TEST(the_second_order_and_upwind_give_the_same_bits),
          TEST_LARGE(steps_follow_the_speed_and_the_cfl),
          TEST_LARGE(a_normal_speed_changes_the_radius), TEST(a_normal_speed_may_vary),
          TEST_LARGE(the_first_order_keeps_a_balls_volume),
          TEST_LARGE(a_carried_block_keeps_its_volume),
          TEST_LARGE(thin_parts_keep_their_volume_in_rigid_motion),
          TEST(a_still_flow_changes_nothing), TEST_LARGE(a_still_part_keeps_its_bits),
          TEST_LARGE(small_steps_wear_edges_no_more))
