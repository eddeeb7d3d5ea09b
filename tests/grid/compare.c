#include "../support/samples.h"

static void check_grids(const vxs_grid *a, const vxs_grid *b, uint64_t states, double most,
                        bool same_bits)
{
    for (int swapped = 0; swapped < 2; swapped++) {
        vxs_difference difference = {.struct_size = sizeof difference};
        CHECK_OK(vxs_grid_compare(swapped ? b : a, swapped ? a : b, &difference));
        CHECK_EQUAL(difference.states, states);
        CHECK_EXACT(difference.max_difference, most);
        CHECK_EQUAL(difference.same_bits, same_bits);
    }
}

static void check_models(vxs_device_mesh *device_mesh, const test_model *a, const test_model *b,
                         uint64_t states, double most, bool same_bits)
{
    check_grids(test_model_grid(a, device_mesh), test_model_grid(b, device_mesh), states, most,
                same_bits);
}

static void copies_of_any_type_are_the_same_until_a_bit_changes(vxs_device_mesh *device_mesh)
{
    test_model *model = NULL;
    for (size_t i = 0; (model = test_model_of_type(i, 4096)); i++) {
        vxs_grid *grid = test_model_grid(model, device_mesh);
        model->desc.name = "copy";
        check_grids(grid, test_model_grid(model, device_mesh), 0, 0, true);

        uint32_t channel = model->desc.channels - 1;
        size_t size = model->desc.element_size;
        unsigned char *value =
            model->values + (model->leaf_count * VXS_LEAF_VOXELS - 1) * model->value_size;
        double before = test_model_number(model, value, channel);
        value[channel * size] ^= 1;
        double change = fabs(test_model_number(model, value, channel) - before);
        change = model->desc.type == VXS_TYPE_BYTES ? HUGE_VAL : change;
        change = model->desc.type == VXS_TYPE_INT64 ? 1 : change;
        model->masks[0].words[3] ^= 5;
        check_grids(grid, test_model_grid(model, device_mesh), 2, change, false);
    }
}

static void storage_makes_no_difference(vxs_device_mesh *device_mesh)
{
    test_model *whole = test_float_model(1);
    test_model *parts = test_float_model(1);
    test_model_add_tile(whole, (vxs_tile){{0, 0, 0}, 128, 1}, &(float){2});
    for (size_t i = 1; i < 4096; i++) {
        vxs_coord cell = test_box_coord(test_cube(0, 15), i);
        test_model_add_tile(parts, (vxs_tile){{8 * cell.x, 8 * cell.y, 8 * cell.z}, 8, 1},
                            &(float){2});
    }
    check_models(device_mesh, whole, parts, 512, 1, false);
    for (size_t offset = 0; offset < VXS_LEAF_VOXELS; offset++) {
        test_model_set(parts, test_leaf_coord((vxs_coord){0, 0, 0}, offset), &(float){2}, true);
    }
    test_model_set(parts, (vxs_coord){-9000, 0, 0}, &(float){1}, false);
    check_models(device_mesh, whole, parts, 0, 0, true);
}

static void large_tiles_and_backgrounds_count(vxs_device_mesh *device_mesh)
{
    test_model *a = test_float_model(0);
    test_model *b = test_float_model(0);
    check_models(device_mesh, a, b, 0, 0, true);
    check_models(device_mesh, a, test_float_model(0.5F), 0, 0.5, false);
    test_model_add_tile(a, (vxs_tile){{-4096, 0, 0}, 4096, 1}, &(float){0});
    check_models(device_mesh, a, b, 1ULL << 36, 0, true);
    test_model_add_tile(b, (vxs_tile){{-128, 0, 0}, 128, 1}, &(float){0});
    test_model_add_tile(b, (vxs_tile){{-256, 0, 0}, 8, 0}, &(float){-3});
    test_model_set(b, (vxs_coord){-1000, 5, 5}, &(float){2}, true);
    check_models(device_mesh, a, b, (1ULL << 36) - (1 << 21) - 1, 3, false);
}

static void unlike_grids_match_a_count_of_every_voxel(vxs_device_mesh *device_mesh)
{
    test_recipe recipe = {.channels = 3, .active_tiles = 8, .inactive_tiles = 8};
    const test_model *a = test_model_random(&recipe);
    recipe.seed = 1;
    const test_model *b = test_model_random(&recipe);
    uint64_t states = 0;
    double most = 0;
    vxs_box box = test_cube(-16, 16);
    for (size_t i = 0; i < test_box_volume(box); i++) {
        test_voxel p = test_model_at(a, test_box_coord(box, i));
        test_voxel q = test_model_at(b, test_box_coord(box, i));
        states += p.active != q.active;
        for (uint32_t channel = 0; channel < 3; channel++) {
            most = fmax(most, fabs(test_model_number(a, p.value, channel) -
                                   test_model_number(b, q.value, channel)));
        }
    }
    check_models(device_mesh, a, b, states, most, false);
}

static void special_numbers_are_compared_by_value_and_by_bits(vxs_device_mesh *device_mesh)
{
    static const struct {
        double most;
        float a, b;
        bool same_bits;
    } pairs[] = {{0, NAN, NAN, true},
                 {0, NAN, -NAN, false},
                 {HUGE_VAL, NAN, 1, false},
                 {0, 0.0F, -0.0F, false},
                 {0, INFINITY, INFINITY, true},
                 {HUGE_VAL, INFINITY, -INFINITY, false},
                 {0x1p128, 0x1p127F, -0x1p127F, false}};
    for (size_t i = 0; i < TEST_COUNT(pairs); i++) {
        test_context("pair %zu", i);
        check_grids(test_one_voxel(device_mesh, (vxs_coord){1, 2, 3}, pairs[i].a),
                    test_one_voxel(device_mesh, (vxs_coord){1, 2, 3}, pairs[i].b), 0, pairs[i].most,
                    pairs[i].same_bits);
    }
}

static void only_like_grids_are_compared(vxs_device_mesh *device_mesh)
{
    vxs_device_mesh *other =
        test_make_device_mesh(&SIZED(vxs_device_mesh_options, .backend = VXS_BACKEND_CPU));
    vxs_grid *grid = test_row_of_leaves(device_mesh, 1);
    const vxs_grid *unlike[] = {
        test_row_of_leaves(other, 1), MAKE_GRID(vxs_grid_cast, grid, VXS_TYPE_INT32, NULL),
        test_model_grid(test_model_create(&SIZED(vxs_grid_desc, .channels = 3)), device_mesh)};
    for (size_t i = 0; i < TEST_COUNT(unlike); i++) {
        CHECK_ERROR(vxs_grid_compare(grid, unlike[i], &SIZED(vxs_difference, .states = 0)),
                    VXS_ERROR_ARGUMENT, "");
    }
}

TEST_MAIN(TEST_LARGE(copies_of_any_type_are_the_same_until_a_bit_changes),
          TEST(storage_makes_no_difference), TEST(large_tiles_and_backgrounds_count),
          TEST(unlike_grids_match_a_count_of_every_voxel),
          TEST(special_numbers_are_compared_by_value_and_by_bits),
          TEST(only_like_grids_are_compared))
