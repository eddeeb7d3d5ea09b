/* Offsets, and the shells, openings and closings made of them. */
#include "solids.h"

static vxs_grid *offset(const vxs_grid *grid, double voxels)
{
    test_context("an offset of %g voxels", voxels);
    return MAKE_GRID(vxs_level_set_offset, grid, VOXELS(voxels), NULL);
}

static void check_ball_of_50(vxs_device_mesh *device_mesh, double distance)
{
    test_once_on_the_cpu(device_mesh);
    const test_solid *exact = test_central_ball(50 + distance);
    vxs_grid *result = offset(test_level_set(device_mesh, test_central_ball(50)), distance);
    test_note("by %g: the surface is off by at most %.4f voxels", distance,
              test_surface_gap(result, exact).largest);
    test_check_distance(result, exact, 0.05, 0.15);
    vxs_level_set_measures measures = test_measures(result);
    CHECK_NEAR(measures.area / (4 * M_PI * pow(exact->radius, 2)), 1, 0.002);
    CHECK_NEAR(measures.volume / test_ball_volume(exact->radius), 1, 0.002);
}

static void a_ball_of_50_grows_by_20(vxs_device_mesh *device_mesh)
{
    check_ball_of_50(device_mesh, 20);
}

static void a_ball_of_50_shrinks_by_20(vxs_device_mesh *device_mesh)
{
    check_ball_of_50(device_mesh, -20);
}

static void any_distance_is_taken_in_world_units(vxs_device_mesh *device_mesh)
{
    const test_solid *ball = test_central_ball(2.5);
    vxs_grid *grid = test_sampled(device_mesh, ball, test_transform(0.25, 0.6, 1), 3);
    const double distances[] = {0.001, -0.1, 0.75, -1.1};
    for (size_t i = 0; i < TEST_COUNT(distances); i++) {
        test_context("by %g", distances[i]);
        test_check_distance(MAKE_GRID(vxs_level_set_offset, grid, WORLD(distances[i]), NULL),
                            test_grown(ball, distances[i]), 0.05, 0.2);
    }
    test_check_same(MAKE_GRID(vxs_level_set_offset, grid, WORLD(0.25), NULL), offset(grid, 1));
}

static void an_offset_of_zero_moves_nothing(vxs_device_mesh *device_mesh)
{
    const test_solid *ball = test_central_ball(10);
    test_check_distance(offset(test_level_set(device_mesh, ball), 0), ball, 0.02, 0.1);
}

/* Samples place a sharp corner only to within about half a voxel. */
static void a_block_grows_round_edges_and_shrinks_to_sharp_ones(vxs_device_mesh *device_mesh)
{
    const test_solid *block = test_block(0.3, -0.2, 0.1, 16);
    vxs_grid *grid = test_level_set(device_mesh, block);
    vxs_grid *grown = offset(grid, 4);
    vxs_grid *shrunk = offset(grid, -4);
    test_check_surface(grown, test_grown(block, 4), 0.6);
    test_check_surface(shrunk, test_grown(block, -4), 0.5);
    CHECK_NEAR(test_value(grown, 12, 0, 0), -0.3, 0.02);
    CHECK_NEAR(test_value(shrunk, 4, 0, 0), -0.3, 0.02);
}

static void the_interior_spreads_into_new_nodes(vxs_device_mesh *device_mesh)
{
    test_once_on_the_cpu(device_mesh);
    const test_solid *ball = test_ball(-12.3, 4084.2, 116.1, 8);
    vxs_grid *grown = offset(test_level_set(device_mesh, ball), 32);
    test_check_distance(grown, test_grown(ball, 32), 0.1, 0.2);
    test_voxel corner = test_model_at(test_model_read(grown), (vxs_coord){0, 4096, 128});
    CHECK(corner.side == 8 && *(const float *)corner.value == -3);
}

static void the_band_enters_and_leaves_a_large_tile(vxs_device_mesh *device_mesh)
{
    test_once_on_the_cpu(device_mesh);
    const test_solid *block = test_block(63.5, 63.5, 63.5, 134);
    vxs_grid *shrunk = offset(test_level_set(device_mesh, block), -1.25);
    test_check_surface(shrunk, test_grown(block, -1.25), 0.5);
    vxs_grid *grown = offset(shrunk, 2);
    test_record_level_set(grown);
    CHECK_NEAR(test_value(grown, -4, 60, 60), -0.25, 0.02);
    CHECK_EXACT(test_value(grown, 0, 60, 60), -3);
    CHECK_EXACT(test_value(grown, 60, 60, 60), -3);
}

static void growing_closes_a_cavity(vxs_device_mesh *device_mesh)
{
    vxs_grid *hollow = test_level_set(device_mesh, test_wall(test_central_ball(4), 0, 5));
    test_check_distance(offset(hollow, 4.5), test_central_ball(13.5), 0.05, 0.2);
}

/* The minimum of the two distances is near 0 all over the buried faces. */
static void shrinking_a_union_opens_no_crack(vxs_device_mesh *device_mesh)
{
    vxs_grid *left = test_level_set(device_mesh, test_block(-7.7, 0.2, 0.1, 16));
    vxs_grid *right = test_level_set(device_mesh, test_block(7.9, 0.2, 0.1, 16));
    vxs_grid *joined = MAKE_GRID(vxs_level_set_combine, left, right, VXS_CSG_UNION, NULL);
    const test_solid bar = {.center = {0.1, 0.2, 0.1}, .half = {15.8, 8, 8}};
    for (int depth = 1; depth <= 4; depth += 3) {
        vxs_grid *shrunk = offset(joined, -depth);
        test_check_surface(shrunk, test_grown(&bar, -depth), 0.5);
        CHECK_EXACT(test_value(shrunk, 0, 0, 0), -3);
    }
}

static void consuming_the_solid_warns_once(vxs_device_mesh *device_mesh)
{
    test_warnings *warnings = test_alloc(1, sizeof *warnings);
    vxs_device_mesh_options options = test_listening(test_machine_options(), warnings);
    device_mesh = test_make_device_mesh(&options);
    vxs_grid *ball = test_level_set(device_mesh, test_central_ball(6));
    warnings->count = 0;
    CHECK(test_value(offset(ball, -4), 0, 0, 0) < -1);
    CHECK_EQUAL(warnings->count, 0);
    test_check_empty(offset(ball, -6.5));
    CHECK_EQUAL(warnings->count, 1);
    test_check_empty(offset(ball, -1e6));
    CHECK_EQUAL(warnings->count, 2);
    test_check_empty(MAKE_GRID(vxs_level_set_open, ball, VOXELS(7), NULL));
    CHECK_EQUAL(warnings->count, 3);
    /* A wall thicker than the solid is all of it. */
    CHECK_EXACT(test_value(MAKE_GRID(vxs_level_set_shell, ball, VOXELS(7), NULL), 0, 0, 0), -3);
    CHECK_EQUAL(warnings->count, 4);
    MAKE_GRID(vxs_level_set_shell, ball, VOXELS(3), NULL);
    CHECK_EQUAL(warnings->count, 4);
    MAKE_GRID(vxs_level_set_shell, ball, VOXELS(0.5), NULL);
    CHECK_EQUAL(warnings->count, 5);
}

static void a_shell_lies_on_the_chosen_side(vxs_device_mesh *device_mesh)
{
    static const double outer[] = {[VXS_SHELL_IN] = 0, [VXS_SHELL_OUT] = 5, [VXS_SHELL_BOTH] = 2.5};
    const test_solid *ball = test_central_ball(12);
    vxs_grid *grid = test_level_set(device_mesh, ball);
    for (size_t side = 0; side < TEST_COUNT(outer); side++) {
        test_context("side %zu", side);
        vxs_grid *shell = MAKE_GRID(vxs_level_set_shell, grid, WORLD(5),
                                    &SIZED(vxs_shell_options, .side = (vxs_shell_side)side));
        test_check_distance(shell, test_wall(ball, outer[side] - 5, outer[side]), 0.05, 0.5);
    }
}

static void opening_rounds_edges_and_removes_specks(vxs_device_mesh *device_mesh)
{
    const test_solid *block = test_block(0.3, -0.2, 0.1, 18);
    const test_solid *both = test_combined(block, test_ball(18, 0, 0, 3), VXS_CSG_UNION);
    vxs_grid *opened =
        MAKE_GRID(vxs_level_set_open, test_level_set(device_mesh, both), VOXELS(4), NULL);
    test_check_surface(opened, test_grown(test_block(0.3, -0.2, 0.1, 10), 4), 0.75);
    CHECK_NEAR(test_value(opened, 9, 0, 0), -0.3, 0.03);
}

/* A ball of radius 4 that touches both has its centre 10 from the axis. */
static void closing_bridges_a_gap(vxs_device_mesh *device_mesh)
{
    test_once_on_the_cpu(device_mesh);
    double radius = hypot(12, 10) - 4;
    const test_solid *pair =
        test_combined(test_ball(-12, 0, 0, radius), test_ball(12, 0, 0, radius), VXS_CSG_UNION);
    vxs_grid *closed =
        MAKE_GRID(vxs_level_set_close, test_level_set(device_mesh, pair), VOXELS(4), NULL);
    test_record_level_set(closed);
    CHECK_EXACT(test_value(closed, 0, 0, 0), -3);
    CHECK_NEAR(test_value(closed, 0, 6, 0), 0, 0.5);
    CHECK_NEAR(test_value(closed, 24, 0, 0), 12 - radius, 0.05);
}

TEST_MAIN(TEST_HEAVY(a_ball_of_50_grows_by_20), TEST_HEAVY(a_ball_of_50_shrinks_by_20),
          TEST_LARGE(any_distance_is_taken_in_world_units),
          TEST_LARGE(an_offset_of_zero_moves_nothing),
          TEST_LARGE(a_block_grows_round_edges_and_shrinks_to_sharp_ones),
          TEST_LARGE(the_interior_spreads_into_new_nodes),
          TEST_LARGE(the_band_enters_and_leaves_a_large_tile), TEST_LARGE(growing_closes_a_cavity),
          TEST_LARGE(shrinking_a_union_opens_no_crack), TEST_LARGE(consuming_the_solid_warns_once),
          TEST_LARGE(a_shell_lies_on_the_chosen_side),
          TEST_LARGE(opening_rounds_edges_and_removes_specks), TEST_LARGE(closing_bridges_a_gap))
