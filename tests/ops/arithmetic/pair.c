#include "common.h"

static bool expect_pair(const test_model *const inputs[2], int operation, vxs_coord at,
                        float *value)
{
    for (uint32_t c = 0; c < 3; c++) {
        float a = channel_at(inputs[0], at, c);
        float b = channel_at(inputs[1], at, c);
        const float results[] = {a + b, a * b, fminf(a, b), fmaxf(a, b)};
        value[c] = isnan(a) || isnan(b) ? NAN : results[operation];
    }
    return test_model_at(inputs[0], at).active || test_model_at(inputs[1], at).active;
}

static vxs_grid *combined(const vxs_grid *a, const vxs_grid *b, int operation)
{
    return MAKE_GRID(vxs_grid_combine, a, b, (vxs_arithmetic)operation, NULL);
}

static vxs_grid *check_pair(const vxs_grid *a, const vxs_grid *b, int operation)
{
    test_context("operation %d", operation);
    vxs_grid *result = combined(a, b, operation);
    const test_model *inputs[2] = {NULL, NULL};
    if (test_is_first_machine()) {
        inputs[0] = test_model_read(a);
        inputs[1] = test_model_read(b);
    }
    check_against(result, expect_pair, inputs, operation);
    return result;
}

static vxs_grid *random_grid(vxs_device_mesh *device_mesh, uint64_t seed, uint32_t channels,
                             uint32_t tiles)
{
    test_recipe recipe = {
        .seed = seed, .channels = channels, .active_tiles = tiles, .inactive_tiles = tiles};
    return test_model_grid(test_model_random(&recipe), device_mesh);
}

static vxs_grid *ball(vxs_device_mesh *device_mesh, double x, double band)
{
    return MAKE_GRID(vxs_shape_sphere, device_mesh, 22,
                     &SIZED(vxs_shape_options, .voxel_size = 1, .center = {x}, .band = band));
}

static void each_operation_holds_at_every_coordinate(vxs_device_mesh *device_mesh)
{
    static const uint32_t channels[][2] = {{1, 1}, {3, 3}, {3, 1}, {1, 3}};
    static const uint32_t tiles[][2] = {{4096, 4096}, {8, 128}, {4096, 8}, {0, 128}};
    for (uint32_t i = 0; i < 4; i++) {
        vxs_grid *result =
            check_pair(random_grid(device_mesh, i + 1, channels[i][0], tiles[i][0]),
                       random_grid(device_mesh, i + 11, channels[i][1], tiles[i][1]), (int)i);
        CHECK_EQUAL(test_grid_desc(result).channels, i ? 3 : 1);
    }
}

/* The product's inside tiles are not minus its background, which later steps must not assume. */
static void a_shared_topology_is_kept(vxs_device_mesh *device_mesh)
{
    vxs_grid *a = random_grid(device_mesh, 5, 1, 128);
    vxs_grid *b = calculated(a, "v > 0.8 ? 1 / 0 : v < -0.8 ? 0 / 0 : 0.5 - v");
    vxs_grid *sphere = classed(ball(device_mesh, 0, 3), VXS_CLASS_FOG);
    for (int operation = 0; operation < 4; operation++) {
        check_pair(operation % 2 ? a : b, operation % 2 ? b : a, operation);
    }
    vxs_grid *squared = check_pair(sphere, sphere, VXS_ARITHMETIC_MULTIPLY);
    CHECK_EXACT(value_at(squared, (vxs_coord){0, 0, 0}), 9);
    CHECK_EXACT(value_at(check_pair(squared, sphere, VXS_ARITHMETIC_ADD), (vxs_coord){0, 0, 0}), 6);
    check_pair(squared, classed(ball(device_mesh, 5, 2), VXS_CLASS_FOG), VXS_ARITHMETIC_ADD);
    vxs_leaf_segment leaves[2];
    const vxs_grid *grids[] = {sphere, squared};
    for (size_t i = 0; i < 2; i++) {
        vxs_draft *draft = NULL;
        leaves[i] = SIZED(vxs_leaf_segment, .first = 0);
        CHECK_OK(vxs_draft_from_grid(grids[i], NULL, &draft));
        CHECK_OK(vxs_draft_segment(draft, 0, 0, &leaves[i]));
        vxs_draft_release(draft);
    }
    CHECK(leaves[0].masks == leaves[1].masks);
}

static void only_the_least_or_greatest_of_like_level_sets_is_one(vxs_device_mesh *device_mesh)
{
    vxs_grid *a = ball(device_mesh, 0, 3);
    vxs_grid *like = ball(device_mesh, 19.5, 3);
    vxs_grid *unlike = ball(device_mesh, 19.5, 2);
    for (int operation = 0; operation < 4; operation++) {
        bool picks = operation >= VXS_ARITHMETIC_MIN;
        vxs_grid *result = operation == VXS_ARITHMETIC_ADD /* which widens the bands */
                               ? combined(a, like, operation)
                               : check_pair(a, like, operation);
        CHECK_EQUAL(test_grid_desc(result).grid_class,
                    picks ? VXS_CLASS_LEVEL_SET : VXS_CLASS_UNKNOWN);
        CHECK_EQUAL(!*test_take_warnings(), picks);
        if (picks) {
            vxs_csg csg = operation == VXS_ARITHMETIC_MIN ? VXS_CSG_UNION : VXS_CSG_INTERSECTION;
            vxs_level_set_measures found = SIZED(vxs_level_set_measures, .area = 0);
            vxs_level_set_measures expected = found;
            CHECK_OK(vxs_level_set_measure(result, &found));
            CHECK_OK(vxs_level_set_measure(MAKE_GRID(vxs_level_set_combine, a, like, csg, NULL),
                                           &expected));
            CHECK_NEAR(found.volume, expected.volume, 1e-5 * expected.volume);
        }
    }
    CHECK_EQUAL(test_grid_desc(check_pair(a, unlike, VXS_ARITHMETIC_MIN)).grid_class,
                VXS_CLASS_UNKNOWN);
    CHECK(strstr(test_take_warnings(), "backgrounds differ"));
}

static void far_voxels_and_huge_tiles_cost_little(vxs_device_mesh *device_mesh)
{
    test_model *models[] = {test_float_model(1), test_float_model(2)};
    for (int i = 0; i < 2; i++) {
        test_model_set(models[i], (vxs_coord){i ? INT32_MAX : INT32_MIN, 0, 0}, &(float){5}, true);
        test_model_add_tile(models[i], (vxs_tile){{0, 0, 0}, 4096, i == 0}, &(float){7});
        test_model_add_tile(models[i], (vxs_tile){{0, i ? 4096 : -4096, 0}, 4096, 1}, &(float){9});
    }
    vxs_grid *a = test_model_grid(models[0], device_mesh);
    vxs_grid *b = test_model_grid(models[1], device_mesh);
    vxs_device_mesh_info before = test_describe(device_mesh);
    vxs_device_mesh_reset_peak(device_mesh);
    vxs_grid *sum = combined(a, b, VXS_ARITHMETIC_ADD);
    CHECK(test_describe(device_mesh).peak_bytes - before.used_bytes < before.device_count << 21);
    CHECK_EQUAL(vxs_grid_leaf_count(sum), 2);
    CHECK_EQUAL(test_grid_statistics(sum).active_tiles, 3);
    check_pair(a, b, VXS_ARITHMETIC_ADD);
    vxs_grid *empty = test_model_grid(test_float_model(3), device_mesh);
    check_pair(empty, b, VXS_ARITHMETIC_MULTIPLY);
    test_check_grid(combined(empty, test_model_grid(test_float_model(4), device_mesh), 0),
                    test_float_model(7));
}

static vxs_grid *scan(vxs_device_mesh *device_mesh, vxs_box box, double shift)
{
    vxs_metadata *metadata = test_make_metadata(NULL);
    CHECK_OK(
        vxs_metadata_set(metadata, &(vxs_metadata_entry){VXS_DENSE_MIN, "vec3i", &box.min, 12}));
    CHECK_OK(
        vxs_metadata_set(metadata, &(vxs_metadata_entry){VXS_DENSE_MAX, "vec3i", &box.max, 12}));
    vxs_transform transform = vxs_transform_uniform(2);
    transform.matrix[0][3] = shift;
    return MAKE_GRID(vxs_grid_relabel, test_one_voxel(device_mesh, box.min, 4),
                     &SIZED(vxs_grid_desc, .name = shift != 0 ? "b" : "a",
                            .grid_class = VXS_CLASS_FOG, .transform = &transform,
                            .metadata = metadata, .half_storage = true));
}

static void the_labels_are_the_first_grids(vxs_device_mesh *device_mesh)
{
    vxs_grid_desc desc = test_grid_desc(
        combined(scan(device_mesh, test_cube(0, 5), 0), scan(device_mesh, test_cube(-2, 3), 0), 0));
    vxs_box both = test_cube(-2, 5);
    CHECK(desc.grid_class == VXS_CLASS_FOG && !desc.half_storage);
    CHECK_BYTES(vxs_metadata_find(desc.metadata, VXS_DENSE_MIN)->value, &both.min, 12);
    CHECK_BYTES(vxs_metadata_find(desc.metadata, VXS_DENSE_MAX)->value, &both.max, 12);
}

static void the_second_grid_is_resampled(vxs_device_mesh *device_mesh)
{
    vxs_grid *a = scan(device_mesh, test_cube(0, 5), 0);
    vxs_grid *sum = combined(a, scan(device_mesh, test_cube(0, 5), 0.5), 0);
    test_record_grid(sum);
    CHECK_STRING(test_grid_desc(sum).name, "a");
    CHECK_NEAR(value_at(sum, (vxs_coord){0, 0, 0}), 8, 1e-6); /* a scan does not fade at its face */
    CHECK_NEAR(value_at(sum, (vxs_coord){1, 0, 0}), 1, 1e-6);
    vxs_grid *result = NULL;
    CHECK_ERROR(vxs_grid_combine(a, scan(device_mesh, test_cube(0, 5), 1e10), 0, NULL, &result),
                VXS_ERROR_RANGE, "32-bit");
}

static void unsuitable_grids_are_refused(vxs_device_mesh *device_mesh)
{
    vxs_grid *vector = random_grid(device_mesh, 1, 3, 0);
    vxs_grid *staggered = classed(vector, VXS_CLASS_STAGGERED);
    vxs_grid *result = vector;
    CHECK_ERROR(vxs_grid_combine(vector, staggered, 0, NULL, &result), VXS_ERROR_ARGUMENT,
                "staggered");
    CHECK(!result);
    CHECK_ERROR(vxs_grid_combine(vector, random_grid(device_mesh, 1, 2, 0), 0, NULL, &result),
                VXS_ERROR_ARGUMENT, "3 channels");
    CHECK_ERROR(vxs_grid_combine(vector, MAKE_GRID(vxs_grid_cast, vector, VXS_TYPE_DOUBLE, NULL), 0,
                                 NULL, &result),
                VXS_ERROR_ARGUMENT, "cast");
    CHECK_ERROR(vxs_grid_combine(vector, NULL, 0, NULL, &result), VXS_ERROR_ARGUMENT, "NULL");
    CHECK_ERROR(vxs_grid_combine(vector, vector, 4, NULL, &result), VXS_ERROR_ARGUMENT, "unknown");
    CHECK_EQUAL(test_grid_desc(combined(staggered, staggered, 0)).grid_class, VXS_CLASS_STAGGERED);
}

static vxs_status add(const vxs_grid *a, const vxs_grid *b, const vxs_arithmetic_options *options,
                      vxs_grid **result)
{
    return vxs_grid_combine(a, b, VXS_ARITHMETIC_ADD, options, result);
}

static void it_can_be_cancelled(vxs_device_mesh *device_mesh)
{
    check_cancelling(device_mesh, add);
}

static void memory_may_run_out_anywhere(void)
{
    check_memory_limits(add);
}

TEST_MAIN(TEST(each_operation_holds_at_every_coordinate), TEST_LARGE(a_shared_topology_is_kept),
          TEST_LARGE(only_the_least_or_greatest_of_like_level_sets_is_one),
          TEST_LARGE(far_voxels_and_huge_tiles_cost_little),
          TEST_LARGE(the_labels_are_the_first_grids), TEST_LARGE(the_second_grid_is_resampled),
          TEST_LARGE(unsuitable_grids_are_refused), TEST_LARGE(it_can_be_cancelled),
          TEST_PLAIN(memory_may_run_out_anywhere))
