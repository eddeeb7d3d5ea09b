#include "common.h"

enum { PLAIN, DEEP, PLACED, SWAPPED, LENGTH, SPREAD, POSITIVE, NEAR_SIDE };

static const char *const texts[] = {
    [PLAIN] = "v * v + 1",
    [DEEP] = "v - 0.25 > 0 ? (1 - v) / (v + 2) : (v * 3 - (2 - v) * (v + 1)) / (3 - abs(v))",
    [PLACED] = "v * x + (y - z) * (i - j) + k",
    [SWAPPED] = "vec(v.y, -v.x, v * 2) + 1",
    [LENGTH] = "dot(v, vec(1, 2, 4))",
    [SPREAD] = "vec(v, 0, i)",
    [POSITIVE] = "v > 0.3",
    [NEAR_SIDE] = "v.z < 0.5 && x < 1"};

static bool expect_values(const test_model *const inputs[2], int text, vxs_coord at, float *value)
{
    const test_model *model = inputs[0];
    bool active = test_model_at(model, at).active;
    double world[3];
    vxs_transform unit = vxs_transform_uniform(1);
    vxs_transform_to_world(model->desc.transform ? model->desc.transform : &unit,
                           (double[]){at.x, at.y, at.z}, world);
    const float parts[] = {channel_at(model, at, 0), channel_at(model, at, 1),
                           channel_at(model, at, 2)};
    if (text >= POSITIVE) {
        active = active && (text == POSITIVE ? parts[0] > 0.3F : parts[2] < 0.5F && world[0] < 1);
    }
    for (uint32_t c = 0; c < 4; c++) {
        float v = channel_at(model, at, c);
        float background = ((const float *)model->desc.background)[c % model->desc.channels];
        const float results[] = {
            v * v + 1,
            v - 0.25F > 0 ? (1 - v) / (v + 2) : (v * 3 - (2 - v) * (v + 1)) / (3 - fabsf(v)),
            v * (float)world[0] + (float)(world[1] - world[2]) * (float)(at.x - at.y) + (float)at.z,
            (c == 0   ? parts[1]
             : c == 1 ? -parts[0]
                      : v * 2) +
                1,
            parts[0] + parts[1] * 2 + parts[2] * 4,
            c == 0   ? v
            : c == 1 ? 0
                     : (float)at.x,
            v,
            v};
        float inactive = text >= POSITIVE ? background : text >= LENGTH ? 0 : v;
        value[c] = active ? results[text] : inactive;
    }
    return active;
}

static vxs_grid *check_text(vxs_device_mesh *device_mesh, int text, uint32_t channels,
                            uint32_t active_tiles, const vxs_transform *transform)
{
    const test_model *inputs[2] = {test_model_random(&(test_recipe){.seed = 1 + (uint64_t)text,
                                                                    .channels = channels,
                                                                    .active_tiles = active_tiles,
                                                                    .inactive_tiles = 4096,
                                                                    .transform = transform})};
    vxs_grid *grid = test_model_grid(inputs[0], device_mesh);
    vxs_grid *result = (text >= POSITIVE ? kept : calculated)(grid, texts[text]);
    check_against(result, expect_values, inputs, text);
    if (active_tiles > 8) {
        CHECK(vxs_grid_leaf_count(result) <= vxs_grid_leaf_count(grid));
    }
    return result;
}

static const vxs_transform slanted = {
    .matrix = {{0.25, -1.5, 0, 5}, {0.5, 1.25, 0, 6}, {0.125, 0, -0.75, 7}}};

static void active_voxels_and_tiles_get_the_value(vxs_device_mesh *device_mesh)
{
    check_text(device_mesh, PLAIN, 1, 4096, NULL);
    check_text(device_mesh, DEEP, 3, 4096, NULL);
    check_text(device_mesh, PLACED, 1, 8, &slanted);
}

static void vectors_are_taken_apart_and_made(vxs_device_mesh *device_mesh)
{
    check_text(device_mesh, SWAPPED, 3, 128, NULL);
    check_text(device_mesh, DEEP, 4, 128, NULL);
    CHECK_EQUAL(test_grid_desc(check_text(device_mesh, LENGTH, 3, 128, NULL)).channels, 1);
    CHECK_EQUAL(test_grid_desc(check_text(device_mesh, SPREAD, 1, 8, NULL)).channels, 3);
}

static void keeping_leaves_only_what_holds(vxs_device_mesh *device_mesh)
{
    const vxs_grid *results[] = {check_text(device_mesh, POSITIVE, 1, 4096, NULL),
                                 check_text(device_mesh, NEAR_SIDE, 3, 8, &slanted)};
    for (size_t i = 0; i < TEST_COUNT(results); i++) {
        const test_model *found = test_model_read(results[i]);
        CHECK(found->leaf_count);
        for (size_t leaf = 0; leaf < found->leaf_count; leaf++) {
            CHECK(memcmp(&found->masks[leaf], &(vxs_mask){{0}}, sizeof(vxs_mask)) != 0);
        }
        CHECK_EQUAL(test_grid_statistics(kept(results[i], "0")).active_voxels, 0);
    }
}

static void a_frustum_has_positions(vxs_device_mesh *device_mesh)
{
    vxs_transform frustum = slanted;
    frustum.kind = VXS_TRANSFORM_FRUSTUM;
    frustum.frustum.max[0] = frustum.frustum.max[1] = frustum.frustum.max[2] = 64;
    frustum.frustum.taper = frustum.frustum.depth = 0.5;
    check_text(device_mesh, PLACED, 1, 8, &frustum);
}

static void far_positions_are_exact_and_cost_nothing(vxs_device_mesh *device_mesh)
{
    vxs_transform transform = vxs_transform_uniform(0.5);
    transform.matrix[1][3] = -1e9;
    test_model *model = test_model_create(&SIZED(vxs_grid_desc, .transform = &transform));
    vxs_coord far = {2000000003, 2000000005, INT32_MAX};
    test_model_set(model, far, &(float){1}, true);
    test_model_set(model, (vxs_coord){INT32_MIN, 0, 0}, &(float){1}, true);
    vxs_grid *grid = test_model_grid(model, device_mesh);
    vxs_device_mesh_info before = test_describe(device_mesh);
    vxs_device_mesh_reset_peak(device_mesh);
    CHECK_EXACT(value_at(calculated(grid, "y"), far), 2.5);
    CHECK_EQUAL(vxs_grid_leaf_count(kept(grid, "i == 2000000003")), 1);
    CHECK(test_describe(device_mesh).peak_bytes - before.used_bytes < before.device_count << 21);
    CHECK_EXACT(value_at(calculated(grid, "x - 1000000001"), far), 0.5);
    CHECK_EXACT(value_at(calculated(grid, "-(j - i) + (k - 2 * 1073741823)"), far), -1);
    CHECK_EXACT(value_at(calculated(grid, "(i < j) + (i > 2000000002) + (i != 2000000004)"), far),
                3);
}

static void a_huge_tile_is_refused_only_if_it_must_be_split(vxs_device_mesh *device_mesh)
{
    test_model *model = test_float_model(0);
    for (int32_t i = 0; i < 64; i++) {
        test_model_add_tile(model, (vxs_tile){{4096 * i, 0, 0}, 4096, 1}, &(float){(float)i});
    }
    vxs_grid *grid = test_model_grid(model, device_mesh);
    vxs_device_mesh_info before = test_describe(device_mesh);
    vxs_device_mesh_reset_peak(device_mesh);
    vxs_statistics statistics =
        test_grid_statistics(kept(calculated(grid, "2 ^ (v / 8)"), "v <= 4"));
    CHECK_EQUAL(statistics.active_tiles, 17);
    CHECK_EQUAL(statistics.leaves, 0);
    vxs_grid *result = NULL;
    CHECK_ERROR(vxs_grid_calculate(grid, compiled("x"), NULL, &result), VXS_ERROR_MEMORY,
                "position");
    CHECK_ERROR(vxs_grid_keep(grid, compiled("k"), NULL, &result), VXS_ERROR_MEMORY, "position");
    CHECK(test_describe(device_mesh).peak_bytes - before.used_bytes < before.device_count << 21);
}

static void the_class_stays_true(vxs_device_mesh *device_mesh)
{
    vxs_grid *ball =
        MAKE_GRID(vxs_shape_sphere, device_mesh, 5, &SIZED(vxs_shape_options, .voxel_size = 1));
    CHECK_EQUAL(test_grid_desc(calculated(ball, "v - 0.1")).grid_class, VXS_CLASS_UNKNOWN);
    CHECK(strstr(test_take_warnings(), "no longer a level set"));
    CHECK_EQUAL(test_grid_desc(kept(ball, "v > 0")).grid_class, VXS_CLASS_UNKNOWN);
    CHECK(strstr(test_take_warnings(), "no longer a level set"));
    vxs_grid *fog = classed(ball, VXS_CLASS_FOG);
    CHECK_EQUAL(test_grid_desc(kept(calculated(fog, "v * 2"), "v")).grid_class, VXS_CLASS_FOG);
    CHECK_EQUAL(test_grid_desc(calculated(fog, "vec(v, v, v)")).grid_class, VXS_CLASS_UNKNOWN);
    vxs_grid *empty = test_model_grid(test_float_model(5), device_mesh);
    test_check_grid(kept(calculated(empty, "sin(x)"), "1"), test_float_model(5));
}

static void unsuitable_grids_are_refused(vxs_device_mesh *device_mesh)
{
    vxs_grid *scalar = test_one_voxel(device_mesh, (vxs_coord){0, 0, 0}, 1);
    vxs_grid *vector = calculated(scalar, "vec(3, 4, 12)");
    vxs_grid *result = scalar;
    CHECK_ERROR(vxs_grid_calculate(scalar, compiled("length(v)"), NULL, &result),
                VXS_ERROR_ARGUMENT, "vector");
    CHECK(!result);
    CHECK_ERROR(vxs_grid_keep(vector, compiled("v > 0"), NULL, &result), VXS_ERROR_ARGUMENT,
                "length(v)");
    CHECK_ERROR(vxs_grid_keep(MAKE_GRID(vxs_grid_cast, scalar, VXS_TYPE_INT32, NULL), compiled("v"),
                              NULL, &result),
                VXS_ERROR_ARGUMENT, "cast");
    CHECK_ERROR(vxs_grid_calculate(scalar, NULL, NULL, &result), VXS_ERROR_ARGUMENT, "NULL");
    CHECK_EXACT(value_at(calculated(vector, "v / length(v)"), (vxs_coord){0, 0, 0}), 3.0F / 13);
    CHECK_EQUAL(test_grid_desc(calculated(vector, "0")).channels, 3);
}

static vxs_status use(__typeof__(vxs_grid_keep) *operation, const vxs_grid *grid,
                      const vxs_arithmetic_options *options, vxs_grid **result)
{
    vxs_expression *expression = NULL;
    CHECK_OK(vxs_expression_compile("v.x < x", NULL, &expression));
    vxs_status status = operation(grid, expression, options, result);
    vxs_expression_release(expression);
    return status;
}

static vxs_status calculate(const vxs_grid *grid, const vxs_grid *unused,
                            const vxs_arithmetic_options *options, vxs_grid **result)
{
    (void)unused;
    return use(vxs_grid_calculate, grid, options, result);
}

static vxs_status keep(const vxs_grid *grid, const vxs_grid *unused,
                       const vxs_arithmetic_options *options, vxs_grid **result)
{
    (void)unused;
    return use(vxs_grid_keep, grid, options, result);
}

static void both_can_be_cancelled(vxs_device_mesh *device_mesh)
{
    check_cancelling(device_mesh, calculate);
    check_cancelling(device_mesh, keep);
}

static void memory_may_run_out_anywhere(void)
{
    check_memory_limits(calculate);
    check_memory_limits(keep);
}

TEST_MAIN(TEST(active_voxels_and_tiles_get_the_value), TEST_LARGE(vectors_are_taken_apart_and_made),
          TEST(keeping_leaves_only_what_holds), TEST_LARGE(a_frustum_has_positions),
          TEST_LARGE(far_positions_are_exact_and_cost_nothing),
          TEST_LARGE(a_huge_tile_is_refused_only_if_it_must_be_split),
          TEST_LARGE(the_class_stays_true), TEST_LARGE(unsuitable_grids_are_refused),
          TEST_LARGE(both_can_be_cancelled), TEST_PLAIN(memory_may_run_out_anywhere))
