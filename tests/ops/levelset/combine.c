/* Constructive solid geometry. */
#include "solids.h"

static vxs_grid *blended(const vxs_grid *a, const vxs_grid *b, int operation, double blend)
{
    test_context("operation %d, blend %g", operation, blend);
    return MAKE_GRID(vxs_level_set_combine, a, b, (vxs_csg)operation,
                     &SIZED(vxs_csg_options, .blend = WORLD(blend)));
}

static vxs_grid *combined(const vxs_grid *a, const vxs_grid *b, int operation)
{
    return blended(a, b, operation, 0);
}

static void overlapping_balls_have_the_exact_volumes(vxs_device_mesh *device_mesh)
{
    test_once_on_the_cpu(device_mesh);
    const double large = 50;
    const double small = 40;
    const double apart = 45;
    const test_solid *a = test_central_ball(large);
    const test_solid *b = test_moved(test_central_ball(small), 30, 30, 15);
    double sum = large + small;
    double lens = M_PI * pow(sum - apart, 2) *
                  (apart * apart + 2 * apart * sum - 3 * pow(large - small, 2)) / (12 * apart);
    double both = test_ball_volume(large) + test_ball_volume(small);
    const double volumes[] = {both - lens, lens, test_ball_volume(large) - lens, both - 2 * lens};
    vxs_grid *first = test_level_set(device_mesh, a);
    vxs_grid *second = test_level_set(device_mesh, b);
    for (int operation = VXS_CSG_UNION; operation <= VXS_CSG_XOR; operation++) {
        vxs_grid *result = combined(first, second, operation);
        double error = test_measures(result).volume / volumes[operation] - 1;
        test_note("operation %d: the volume is off by %.3f%%", operation, 100 * error);
        CHECK_NEAR(error, 0, 0.003);
        test_record_level_set(result);
    }
}

/* Away from the seam, whose voxels may hold either a bound or the true distance. */
static void check_all_four(const vxs_grid *first, const test_solid *a, const vxs_grid *second,
                           const test_solid *b, double tolerance)
{
    for (int operation = VXS_CSG_UNION; operation <= VXS_CSG_XOR; operation++) {
        test_check_surface(combined(first, second, operation),
                           test_combined(a, b, (vxs_csg)operation), tolerance);
    }
}

static void a_ball_and_a_block_combine(vxs_device_mesh *device_mesh)
{
    const test_solid *a = test_central_ball(9);
    const test_solid *b = test_block(6.2, 4.4, -3.3, 13);
    check_all_four(test_level_set(device_mesh, a), a, test_level_set(device_mesh, b), b, 0.05);
}

/* With no seam, the result is an exact distance. */
static void check_apart(vxs_device_mesh *device_mesh, const test_solid *a, const test_solid *b)
{
    vxs_grid *first = test_level_set(device_mesh, a);
    vxs_grid *second = test_level_set(device_mesh, b);
    for (int operation = VXS_CSG_UNION; operation <= VXS_CSG_XOR; operation++) {
        test_check_distance(combined(first, second, operation),
                            test_combined(a, b, (vxs_csg)operation), 0.02, 0.1);
    }
}

static void disjoint_solids_combine(vxs_device_mesh *device_mesh)
{
    check_apart(device_mesh, test_central_ball(7), test_ball(-4100, 130, 0, 12));
}

static void nested_solids_combine_either_way_round(vxs_device_mesh *device_mesh)
{
    test_once_on_the_cpu(device_mesh);
    check_apart(device_mesh, test_central_ball(24), test_ball(2, 3, 1, 5));
    check_apart(device_mesh, test_ball(2, 3, 1, 5), test_central_ball(24));
}

static void a_ball_is_cut_from_a_large_tile(vxs_device_mesh *device_mesh)
{
    test_once_on_the_cpu(device_mesh);
    vxs_grid *block = test_level_set(device_mesh, test_block(63.5, 63.5, 63.5, 134));
    CHECK_EQUAL(test_model_at(test_model_read(block), (vxs_coord){60, 60, 60}).side, 128);
    vxs_grid *ball = test_level_set(device_mesh, test_ball(60, 60, 60, 11));
    vxs_grid *holed = combined(block, ball, VXS_CSG_DIFFERENCE);
    test_record_level_set(holed);
    CHECK_EQUAL(vxs_grid_leaf_count(holed), vxs_grid_leaf_count(block) + vxs_grid_leaf_count(ball));
    CHECK_EXACT(test_value(holed, 60, 60, 60), 3);
    CHECK_NEAR(test_value(holed, 60, 60, 72), -1, 0.02);
    CHECK_EXACT(test_value(holed, 100, 20, 60), -3);
    test_check_distance(combined(ball, block, VXS_CSG_INTERSECTION), test_ball(60, 60, 60, 11),
                        0.02, 0.1);
}

static void an_empty_operand_is_nothing(vxs_device_mesh *device_mesh)
{
    test_once_on_the_cpu(device_mesh);
    const test_solid *solid = test_central_ball(6);
    vxs_grid *ball = test_level_set(device_mesh, solid);
    vxs_grid *empty = test_empty_level_set(device_mesh);
    test_check_empty(combined(ball, empty, VXS_CSG_INTERSECTION));
    test_check_empty(combined(empty, ball, VXS_CSG_INTERSECTION));
    test_check_empty(combined(empty, ball, VXS_CSG_DIFFERENCE));
    test_check_distance(combined(ball, empty, VXS_CSG_DIFFERENCE), solid, 0.02, 0.1);
    test_check_distance(combined(empty, ball, VXS_CSG_UNION), solid, 0.02, 0.1);
    test_check_distance(combined(ball, empty, VXS_CSG_XOR), solid, 0.02, 0.1);
    vxs_grid *turned =
        test_model_grid(test_level_set_model(test_transform(2, 1, 1), 6), device_mesh);
    test_check_distance(combined(ball, turned, VXS_CSG_UNION), solid, 0.02, 0.1);
}

/* The second ball has voxels that are exactly 0. */
static void a_solid_without_itself_is_nothing(vxs_device_mesh *device_mesh)
{
    test_once_on_the_cpu(device_mesh);
    const test_solid *solids[] = {test_central_ball(7), test_ball(0, 0, 0, 5)};
    for (size_t i = 0; i < TEST_COUNT(solids); i++) {
        vxs_grid *ball = test_level_set(device_mesh, solids[i]);
        test_check_distance(combined(ball, ball, VXS_CSG_UNION), solids[i], 0.02, 0.1);
        test_check_distance(combined(ball, ball, VXS_CSG_INTERSECTION), solids[i], 0.02, 0.1);
        test_check_no_solid(combined(ball, ball, VXS_CSG_DIFFERENCE));
        test_check_no_solid(combined(ball, ball, VXS_CSG_XOR));
    }
}

/* Trilinear samples of a ball's distance are off by up to h^2 / (4 r), at voxel size h. */
static void check_operand(vxs_device_mesh *device_mesh, const vxs_transform *transform, double band,
                          double radius)
{
    test_once_on_the_cpu(device_mesh);
    double sides[3];
    vxs_transform_voxel_size(transform, sides);
    double tolerance = 0.05 + pow(sides[1], 2) / (4 * (radius - sides[1]));
    const test_solid *a = test_central_ball(10);
    const test_solid *b = test_ball(radius + 3, 2.4, -1.3, radius);
    vxs_grid *second = test_sampled(device_mesh, b, transform, band);
    check_all_four(test_level_set(device_mesh, a), a, second, b, tolerance);
    test_check_distance(combined(test_empty_level_set(device_mesh), second, VXS_CSG_UNION), b,
                        tolerance, tolerance + 0.2);
}

static void the_operand_may_have_slightly_larger_voxels(vxs_device_mesh *device_mesh)
{
    check_operand(device_mesh, test_transform(1.3, 0, 0), 3, 9);
}

static void the_operand_may_have_much_larger_voxels(vxs_device_mesh *device_mesh)
{
    check_operand(device_mesh, test_transform(5, 0, 0), 3, 25);
}

static void the_operand_may_have_much_smaller_voxels(vxs_device_mesh *device_mesh)
{
    check_operand(device_mesh, test_transform(0.2, 0, 0), 3, 6);
}

static void the_operand_may_be_moved(vxs_device_mesh *device_mesh)
{
    check_operand(device_mesh, test_transform(1, 0, 1000.37), 3, 9);
}

static void the_operand_may_be_mirrored_with_unequal_sides(vxs_device_mesh *device_mesh)
{
    vxs_transform transform = *test_unequal_sides();
    transform.matrix[0][0] *= -1;
    check_operand(device_mesh, &transform, 4, 9);
}

static void the_operand_may_have_a_thinner_band(vxs_device_mesh *device_mesh)
{
    check_operand(device_mesh, test_transform(1, 0, 0), 1.5, 9);
}

static void the_operand_may_have_a_wider_band(vxs_device_mesh *device_mesh)
{
    check_operand(device_mesh, test_transform(1, 0, 0), 7, 9);
}

static void both_operands_may_be_turned(vxs_device_mesh *device_mesh)
{
    const test_solid *a = test_central_ball(6);
    const test_solid *b = test_ball(5, 1, 2, 7);
    vxs_grid *first = test_sampled(device_mesh, a, test_transform(1, -0.3, 2), 3);
    vxs_grid *second = test_sampled(device_mesh, b, test_transform(1.1, 0.8, -5), 3);
    test_check_surface(combined(first, second, VXS_CSG_UNION), test_combined(a, b, VXS_CSG_UNION),
                       0.1);
}

/* The balls meet at a right angle, in a circle through voxel (0, 10, 0). */
static void a_blend_rounds_only_the_seam(vxs_device_mesh *device_mesh)
{
    test_once_on_the_cpu(device_mesh);
    const test_solid *a = test_ball(-10, 0, 0, sqrt(200));
    const test_solid *b = test_ball(10, 0, 0, sqrt(200));
    vxs_grid *first = test_level_set(device_mesh, a);
    vxs_grid *second = test_level_set(device_mesh, b);
    for (int operation = VXS_CSG_UNION; operation < VXS_CSG_XOR; operation++) {
        const test_solid *sharp = test_combined(a, b, (vxs_csg)operation);
        /* The wider blend reaches beyond the band. */
        for (int blend = 2; blend <= 6; blend += 4) {
            vxs_grid *result = blended(first, second, operation, blend);
            test_check_surface(result, sharp, blend / 4.0 + 0.05);
            double cut_back = test_value(result, 0, 10, 0) * (operation == VXS_CSG_UNION ? -1 : 1);
            CHECK_THAT(cut_back > blend / 8.0, "the seam moved by only %g", cut_back);
            int32_t pole = operation == VXS_CSG_INTERSECTION ? 4 : -24;
            CHECK_NEAR(test_value(result, pole, 0, 0), 14 - sqrt(200), 0.03);
        }
    }
}

/* At the ball's voxel size, the whole block would take over a gigabyte. */
static void a_huge_coarse_cutter_costs_only_what_is_near(vxs_device_mesh *device_mesh)
{
    const test_solid *ball = test_central_ball(10);
    const test_solid *block = test_block(1282.5, 0, 0, 2560);
    vxs_grid *first = test_level_set(device_mesh, ball);
    vxs_grid *cutter = test_sampled(device_mesh, block, test_transform(128, 0, 0), 3);
    vxs_device_mesh_reset_peak(device_mesh);
    for (int operation = VXS_CSG_INTERSECTION; operation <= VXS_CSG_DIFFERENCE; operation++) {
        test_check_surface(combined(first, cutter, operation),
                           test_combined(ball, block, (vxs_csg)operation), 0.3);
    }
    CHECK(test_describe(device_mesh).peak_bytes < 128 << 20);
}

/* The faces lie on a plane of voxels: exactly at size 1, and to within rounding at 0.1. */
static void coincident_faces_leave_no_gap_or_film(vxs_device_mesh *device_mesh)
{
    static const double sizes[] = {1, 0.1};
    for (size_t i = 0; i < TEST_COUNT(sizes); i++) {
        double voxel = sizes[i];
        const vxs_transform *transform = test_transform(voxel, 0, 0);
        vxs_grid *left =
            test_sampled(device_mesh, test_block(-3 * voxel, 0, 0, 12 * voxel), transform, 3);
        vxs_grid *right =
            test_sampled(device_mesh, test_block(9 * voxel, 0, 0, 12 * voxel), transform, 3);
        vxs_grid *bar = combined(left, right, VXS_CSG_UNION);
        test_record_level_set(bar);
        vxs_grid *core = MAKE_GRID(vxs_level_set_offset, bar, VOXELS(-2), NULL);
        CHECK_NEAR(test_value(core, 3, 0, 0) / voxel, -3, 0.01);
        test_check_no_solid(combined(left, right, VXS_CSG_INTERSECTION));
        vxs_grid *cut = combined(bar, right, VXS_CSG_DIFFERENCE);
        CHECK_NEAR(test_value(MAKE_GRID(vxs_level_set_offset, cut, VOXELS(1), NULL), 15, 0, 0) /
                       voxel,
                   3, 1e-6);
    }
}

TEST_MAIN(TEST_LARGE(coincident_faces_leave_no_gap_or_film),
          TEST_HEAVY(a_huge_coarse_cutter_costs_only_what_is_near),
          TEST_LARGE(overlapping_balls_have_the_exact_volumes),
          TEST_LARGE(a_ball_and_a_block_combine), TEST_LARGE(disjoint_solids_combine),
          TEST_LARGE(nested_solids_combine_either_way_round),
          TEST_LARGE(a_ball_is_cut_from_a_large_tile), TEST_LARGE(an_empty_operand_is_nothing),
          TEST_LARGE(a_solid_without_itself_is_nothing),
          TEST_LARGE(the_operand_may_have_slightly_larger_voxels),
          TEST_LARGE(the_operand_may_have_much_larger_voxels),
          TEST_LARGE(the_operand_may_have_much_smaller_voxels),
          TEST_LARGE(the_operand_may_be_moved),
          TEST_LARGE(the_operand_may_be_mirrored_with_unequal_sides),
          TEST_LARGE(the_operand_may_have_a_thinner_band),
          TEST_LARGE(the_operand_may_have_a_wider_band), TEST(both_operands_may_be_turned),
          TEST_LARGE(a_blend_rounds_only_the_seam))
