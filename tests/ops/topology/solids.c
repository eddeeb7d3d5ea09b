/* Clipping, pruning and the components of level sets, against exact solids. */
#include "../levelset/solids.h"

#define UNION(a, b) test_combined(a, b, VXS_CSG_UNION)

static vxs_grid *keep(const vxs_grid *grid, uint64_t count, uint64_t min_voxels)
{
    return MAKE_GRID(vxs_grid_keep_components, grid,
                     &SIZED(vxs_components_options, .keep = count, .min_voxels = min_voxels));
}

static void a_solid_is_cut_by_a_box(vxs_device_mesh *device_mesh)
{
    const test_solid *ball = test_central_ball(13);
    const test_solid *cut = test_combined(ball, test_block(8, 0, 0, 16.6), VXS_CSG_INTERSECTION);
    const vxs_length min[3] = {WORLD(-0.3), WORLD(-8.3), WORLD(-8.3)};
    const vxs_length max[3] = {WORLD(16.3), WORLD(8.3), WORLD(8.3)};
    const vxs_transform *transforms[] = {test_transform(1, 0, 0), test_transform(0.8, 0.5, 0.3),
                                         test_unequal_sides()};
    for (size_t i = 0; i < TEST_COUNT(transforms); i++) {
        vxs_grid *grid = test_sampled(device_mesh, ball, transforms[i], 3);
        test_check_distance(MAKE_GRID(vxs_grid_clip, grid, min, max, NULL), cut, 0.5, 1e-4);
    }
}

static void a_huge_box_costs_nothing(vxs_device_mesh *device_mesh)
{
    vxs_grid *ball = test_sampled(device_mesh, test_central_ball(9), test_transform(1, 0.5, 0), 3);
    vxs_length min[3] = {WORLD(-1e30), VOXELS(-2e9), WORLD(-HUGE_VAL)};
    const vxs_length max[3] = {WORLD(1e9), VOXELS(2e9), WORLD(1e300)};
    test_check_same(MAKE_GRID(vxs_grid_clip, ball, min, max, NULL), ball);
    min[0] = WORLD(0);
    vxs_grid *half = MAKE_GRID(vxs_grid_clip, ball, min, max, NULL);
    test_record_level_set(half);
    CHECK_NEAR(test_measures(half).volume / test_ball_volume(9), 0.5, 0.05);
    min[0] = WORLD(100);
    test_check_empty(MAKE_GRID(vxs_grid_clip, ball, min, max, NULL));
}

static void solids_keep_or_take_their_cavities(vxs_device_mesh *device_mesh)
{
    const test_solid *shell = test_wall(test_ball(0.2, 0.1, 0.3, 17), -6, 0);
    const test_solid *pea = test_ball(0.2, 0.1, 0.3, 3);
    const test_solid *hollow = test_wall(test_ball(36, 0.1, 0.3, 10), -4, 0);
    vxs_grid *grid = test_level_set(device_mesh, UNION(UNION(shell, pea), hollow));
    uint64_t sizes[4] = {0};
    uint64_t count = 0;
    CHECK_OK(vxs_grid_components(grid, NULL, 4, sizes, &count));
    CHECK_EQUAL(count, 3);
    uint64_t inside[3] = {0};
    const test_solid *solids[] = {shell, hollow, pea};
    vxs_box box = {{-18, -18, -18}, {47, 18, 18}};
    for (size_t i = 0; i < test_box_volume(box) && test_is_first_machine(); i++) {
        vxs_coord at = test_box_coord(box, i);
        for (size_t k = 0; k < 3; k++) {
            inside[k] += test_distance(solids[k], (double[]){at.x, at.y, at.z}) < 0;
        }
    }
    test_record_bytes(sizes, sizeof sizes);
    CHECK(!test_is_first_machine() || !memcmp(sizes, inside, sizeof inside));
    test_check_same(keep(grid, 0, 0), test_level_set(device_mesh, shell));
    vxs_grid *two = keep(grid, 0, sizes[1]);
    test_record_level_set(two);
    test_check_same(two, test_level_set(device_mesh, UNION(shell, hollow)));
    test_check_same(keep(grid, 3, 0), grid);
    test_check_empty(keep(grid, 2, sizes[0] + 1));
}

static void a_dropped_solid_loses_its_tiles(vxs_device_mesh *device_mesh)
{
    const test_solid *large = test_ball(-30, 4, 4, 20);
    vxs_grid *grid = test_level_set(device_mesh, UNION(large, test_ball(20, 4, 4, 17)));
    vxs_grid *kept = keep(grid, 1, 0);
    test_record_level_set(kept);
    test_check_same(kept, test_level_set(device_mesh, large));
}

static void a_fragment_within_the_band_leaves_no_trace(vxs_device_mesh *device_mesh)
{
    const test_solid *ball = test_ball(0.2, 0.1, 0.3, 10);
    const test_solid *all =
        UNION(ball, UNION(test_ball(13.7, 0, 0, 2), test_ball(-8.2, -8.3, -8, 2.2)));
    for (int band = 2; band <= 5; band += 3) {
        vxs_grid *grid = test_sampled(device_mesh, all, test_transform(1, 0, 0), band);
        test_check_distance(keep(grid, 1, 0), ball, 0.06, 0.15);
    }
}

static void pruning_and_eroding_keep_the_class_true(vxs_device_mesh *device_mesh)
{
    vxs_grid *grid = test_sampled(device_mesh, test_central_ball(9), test_transform(1, 0, 0), 12);
    vxs_grid *pruned = MAKE_GRID(vxs_grid_prune, grid, &SIZED(vxs_prune_options, .tolerance = 99));
    test_record_level_set(pruned);
    test_check_same(pruned, grid);
    vxs_grid *eroded = MAKE_GRID(vxs_grid_erode, grid, 1, NULL);
    test_record_grid(eroded);
    CHECK_EQUAL(test_grid_desc(eroded).grid_class, VXS_CLASS_UNKNOWN);
}

TEST_MAIN(TEST_LARGE(a_solid_is_cut_by_a_box), TEST(a_huge_box_costs_nothing),
          TEST_LARGE(solids_keep_or_take_their_cavities),
          TEST_LARGE(a_dropped_solid_loses_its_tiles),
          TEST(a_fragment_within_the_band_leaves_no_trace),
          TEST_LARGE(pruning_and_eroding_keep_the_class_true))
