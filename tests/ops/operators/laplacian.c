#include "../../support/samples.h"

static double number_at(const test_model *model, vxs_coord at, uint32_t channel)
{
    return test_model_number(model, test_model_at(model, at).value, channel);
}

static double reference(const test_model *model, vxs_coord at, uint32_t channel,
                        const double side[3])
{
    double sum = 0;
    for (int axis = 0; axis < 3; axis++) {
        vxs_coord d = {axis == 0, axis == 1, axis == 2};
        sum += (number_at(model, (vxs_coord){at.x - d.x, at.y - d.y, at.z - d.z}, channel) +
                number_at(model, (vxs_coord){at.x + d.x, at.y + d.y, at.z + d.z}, channel) -
                2 * number_at(model, at, channel)) /
               (side[axis] * side[axis]);
    }
    return sum;
}

static vxs_grid *check_laplacian(vxs_device_mesh *device_mesh, test_recipe recipe,
                                 const double side[3])
{
    const test_model *model = test_model_random(&recipe);
    vxs_grid *grid = MAKE_GRID(vxs_grid_laplacian, test_model_grid(model, device_mesh), NULL);
    test_record_grid(grid);
    if (!test_is_first_machine()) {
        return grid;
    }
    const test_model *found = test_model_read(grid);
    CHECK_EQUAL(test_model_active_voxels(found), test_model_active_voxels(model));
    /* A millionth of the largest result that values from -1 to 1 can give. */
    double tolerance = 4e-6 * (pow(side[0], -2) + pow(side[1], -2) + pow(side[2], -2));
    vxs_box box = test_box_grown(test_model_box(model), (vxs_coord){1, 1, 1});
    for (size_t i = 0; i < test_box_volume(box); i++) {
        vxs_coord at = test_box_coord(box, i);
        bool active = test_model_at(model, at).active;
        for (uint32_t channel = 0; channel < model->desc.channels; channel++) {
            double value = number_at(found, at, channel);
            double expected = active ? reference(model, at, channel, side) : 0;
            CHECK_THAT(test_model_at(found, at).active == active &&
                           fabs(value - expected) <= (active ? tolerance : 0),
                       "voxel (%d, %d, %d) is %g, not %g, or has the wrong state", at.x, at.y, at.z,
                       value, expected);
        }
    }
    return grid;
}

static const double unit[] = {1, 1, 1};

static void it_is_the_seven_point_stencil(vxs_device_mesh *device_mesh)
{
    check_laplacian(device_mesh, (test_recipe){.seed = 1, .reach = 3}, unit);
    check_laplacian(
        device_mesh,
        (test_recipe){.seed = 2, .channels = 3, .active_tiles = 8, .inactive_tiles = 4096}, unit);
}

static void voxels_may_be_unequal_and_rotated(vxs_device_mesh *device_mesh)
{
    vxs_transform transform = {.matrix = {{0.3, -1.6, 0, 5}, {0.4, 1.2, 0, 6}, {0, 0, -0.1, 7}}};
    check_laplacian(device_mesh,
                    (test_recipe){.seed = 3, .active_tiles = 8, .transform = &transform},
                    (double[]){0.5, 2, 0.1});
}

static void a_large_tile_changes_only_at_its_faces(vxs_device_mesh *device_mesh)
{
    vxs_grid *grid = check_laplacian(
        device_mesh,
        (test_recipe){.seed = 4, .reach = 1, .active_tiles = 128, .inactive_tiles = 128}, unit);
    CHECK(vxs_grid_leaf_count(grid) <= 16 * 16 * 16 - 14 * 14 * 14 + 8);
}

static void a_paraboloid_has_a_constant_laplacian(vxs_device_mesh *device_mesh)
{
    vxs_box box = test_cube(-10, 10);
    test_model *model = test_float_model(0);
    for (size_t i = 0; i < test_box_volume(box); i++) {
        vxs_coord at = test_box_coord(box, i);
        test_model_set(model, at,
                       &(float){(float)(at.x * at.x + 2 * at.y * at.y + 4 * at.z * at.z)},
                       at.x % 10 && at.y % 10 && at.z % 10);
    }
    vxs_statistics statistics = test_grid_statistics(
        MAKE_GRID(vxs_grid_laplacian, test_model_grid(model, device_mesh), NULL));
    CHECK_EXACT(statistics.min[0], 14);
    CHECK_EXACT(statistics.max[0], 14);
}

static void neighbours_do_not_wrap_around_the_range(vxs_device_mesh *device_mesh)
{
    test_model *model = test_float_model(0);
    test_model *expected = test_float_model(0);
    for (int end = 0; end < 2; end++) {
        vxs_coord at = {0, end ? INT32_MAX : INT32_MIN, 0};
        test_model_set(model, at, &(float){1}, true);
        test_model_set(expected, at, &(float){-6}, true);
    }
    test_check_grid(MAKE_GRID(vxs_grid_laplacian, test_model_grid(model, device_mesh), NULL),
                    expected);
}

static void an_empty_grid_becomes_zero(vxs_device_mesh *device_mesh)
{
    test_check_grid(
        MAKE_GRID(vxs_grid_laplacian, test_model_grid(test_float_model(5), device_mesh), NULL),
        test_float_model(0));
}

static void the_laplacian_of_a_level_set_is_no_level_set(vxs_device_mesh *device_mesh)
{
    vxs_grid *sphere =
        MAKE_GRID(vxs_shape_sphere, device_mesh, 6, &SIZED(vxs_shape_options, .voxel_size = 1));
    vxs_grid *grid = MAKE_GRID(vxs_grid_laplacian, sphere, NULL);
    CHECK(test_grid_desc(grid).grid_class != VXS_CLASS_LEVEL_SET);
    test_record_grid(grid);
}

TEST_MAIN(TEST(it_is_the_seven_point_stencil), TEST(voxels_may_be_unequal_and_rotated),
          TEST_LARGE(a_large_tile_changes_only_at_its_faces),
          TEST(a_paraboloid_has_a_constant_laplacian),
          TEST(neighbours_do_not_wrap_around_the_range), TEST(an_empty_grid_becomes_zero),
          TEST(the_laplacian_of_a_level_set_is_no_level_set))
