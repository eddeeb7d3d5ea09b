/* CSG of many solids at once. */
#include "solids.h"

#include <voxspan/shapes.h>

static vxs_grid *all_combined(vxs_grid *const *parts, size_t count, vxs_csg operation, double blend)
{
    test_context("operation %d of %zu parts", operation, count);
    return MAKE_GRID(vxs_level_set_combine_all, (const vxs_grid *const *)parts, count, operation,
                     &SIZED(vxs_csg_options, .blend = WORLD(blend)));
}

static vxs_grid *ball(vxs_device_mesh *device_mesh, const test_solid *solid, double band)
{
    const double *at = solid->center;
    return MAKE_GRID(
        vxs_shape_sphere, device_mesh, solid->radius,
        &SIZED(vxs_shape_options, .voxel_size = 1, .band = band, .center = {at[0], at[1], at[2]}));
}

static double draw(uint64_t *state, double low, double high)
{
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return low + (high - low) * (double)(*state >> 40) / (1 << 24);
}

/* Seeded balls that all overlap deeply, so that none touches another face to face. */
static void random_balls_match_the_exact_solid(vxs_device_mesh *device_mesh)
{
    enum { COUNT = 7 };
    uint64_t state = 23;
    const test_solid *solids[COUNT];
    vxs_grid *parts[COUNT];
    for (size_t i = 0; i < COUNT; i++) {
        double x = draw(&state, -4, 4), y = draw(&state, -4, 4), z = draw(&state, -4, 4);
        solids[i] = test_ball(x, y, z, i ? draw(&state, 8, 11) : 12);
        parts[i] = ball(device_mesh, solids[i], i % 3 == 2 ? 5 : 3);
    }
    for (int operation = VXS_CSG_UNION; operation < VXS_CSG_XOR; operation++) {
        const test_solid *exact = solids[0];
        for (size_t i = 1; i < COUNT; i++) {
            exact = test_combined(exact, solids[i], (vxs_csg)operation);
        }
        test_check_surface(all_combined(parts, COUNT, (vxs_csg)operation, 0), exact, 0.05);
    }
    vxs_grid *chained = parts[0];
    for (size_t i = 1; i < COUNT; i++) {
        chained = MAKE_GRID(vxs_level_set_combine, chained, parts[i], VXS_CSG_UNION, NULL);
    }
    test_check_same(all_combined(parts, COUNT, VXS_CSG_UNION, 0), chained);
}

/* The block has inside tiles of two sizes, and the far balls root nodes of their own. */
static void buried_and_empty_parts_leave_nothing(vxs_device_mesh *device_mesh)
{
    vxs_grid *block = MAKE_GRID(vxs_shape_box, device_mesh, (double[]){150, 150, 150},
                                &SIZED(vxs_shape_options, .voxel_size = 1, .center = {64, 64, 64}));
    vxs_grid *far = ball(device_mesh, test_ball(-9000, 5000, 0, 4), 3);
    vxs_grid *empty = test_empty_level_set(device_mesh);
    vxs_grid *parts[] = {ball(device_mesh, test_ball(60, 60, 60, 9), 3),  empty, block, far,
                         ball(device_mesh, test_ball(0.5, 60, 60, 4), 3), far};
    vxs_grid *united = all_combined(parts, TEST_COUNT(parts), VXS_CSG_UNION, 0);
    test_record_level_set(united);
    CHECK_EQUAL(vxs_grid_leaf_count(united), vxs_grid_leaf_count(block) + vxs_grid_leaf_count(far));
    CHECK_EXACT(test_value(united, 60, 60, 69), -3);
    CHECK_EXACT(test_value(united, -9000, 5000, 5), 1);
    test_check_empty(all_combined((vxs_grid *[]){empty, empty, empty}, 3, VXS_CSG_UNION, 0));
    test_check_same(all_combined(&far, 1, VXS_CSG_DIFFERENCE, 0), far);
}

/* One block is there twice, which must not hide the face that it shares with the next. */
static void blocks_in_a_row_leave_no_film(vxs_device_mesh *device_mesh)
{
    vxs_grid *parts[4];
    for (int i = 0; i < 4; i++) {
        parts[i] = test_level_set(device_mesh, test_block(12 * (i % 3) - 3, 0, 0, 12));
    }
    test_solid bar = {.center = {9, 0, 0}, .half = {18, 6, 6}};
    test_check_distance(all_combined(parts, 4, VXS_CSG_UNION, 0), &bar, 0.05, 0.3);
}

static void parts_may_be_on_other_lattices(vxs_device_mesh *device_mesh)
{
    const test_solid *a = test_central_ball(8), *b = test_ball(9, 1, 2, 7);
    const test_solid *c = test_ball(-9, 1, 2, 7);
    vxs_grid *parts[] = {test_level_set(device_mesh, a),
                         test_sampled(device_mesh, b, test_transform(1.1, 0.8, -5), 3),
                         test_sampled(device_mesh, c, test_transform(1, 0, 0), 1.5)};
    for (int operation = VXS_CSG_UNION; operation <= VXS_CSG_XOR; operation++) {
        vxs_csg each = (vxs_csg)operation;
        if (each != VXS_CSG_INTERSECTION) {
            test_check_surface(all_combined(parts, 3, each, 0),
                               test_combined(test_combined(a, b, each), c, each), 0.1);
        }
    }
    test_check_empty(all_combined(parts, 3, VXS_CSG_INTERSECTION, 0));
}

/* Neighbours meet at a right angle, in circles of radius 6 at x = 6 and x = 18. */
static void a_blend_rounds_every_seam(vxs_device_mesh *device_mesh)
{
    test_once_on_the_cpu(device_mesh);
    vxs_grid *parts[3];
    for (int i = 0; i < 3; i++) {
        parts[i] = ball(device_mesh, test_ball(12 * i, 0, 0, sqrt(72)), 3);
    }
    vxs_grid *blended = all_combined(parts, 3, VXS_CSG_UNION, 2);
    test_record_level_set(blended);
    CHECK(test_value(blended, 6, 6, 0) < -0.25 && test_value(blended, 18, 6, 0) < -0.25);
    CHECK_NEAR(test_value(blended, -8, 0, 0), 8 - sqrt(72), 0.03);
}

TEST_MAIN(TEST(random_balls_match_the_exact_solid),
          TEST_LARGE(buried_and_empty_parts_leave_nothing), TEST(blocks_in_a_row_leave_no_film),
          TEST_LARGE(parts_may_be_on_other_lattices), TEST_LARGE(a_blend_rounds_every_seam))
