#include "../support/samples.h"

static vxs_grid *row_of(vxs_device_mesh *device_mesh, vxs_type type, const void *values,
                        size_t count)
{
    vxs_coord *coords = test_alloc(count, sizeof *coords);
    for (size_t i = 0; i < count; i++) {
        coords[i] = test_leaf_coord((vxs_coord){8 * (int32_t)(i / 512), 0, 0}, i % 512);
    }
    return MAKE_GRID(vxs_grid_from_voxels, device_mesh, &SIZED(vxs_grid_desc, .type = type),
                     &SIZED(vxs_voxels, .count = count, .coords = coords, .values = values));
}

static const test_model *cast_row(vxs_device_mesh *device_mesh, vxs_type from, const void *values,
                                  size_t count, vxs_type to)
{
    vxs_grid *grid = MAKE_GRID(vxs_grid_cast, row_of(device_mesh, from, values, count), to, NULL);
    test_record_grid(grid);
    return test_model_read(grid);
}

#define CHECK_CAST(from, inputs, to, expected)                                                     \
    CHECK_BYTES(cast_row(device_mesh, from, inputs, TEST_COUNT(inputs), to)->values, expected,     \
                sizeof(expected))

static void integers_round_toward_zero_and_saturate(vxs_device_mesh *device_mesh)
{
    static const float floats[] = {1.9F,     -1.9F,   -0.5F,    NAN,      0x1p31F,  -0x1p31F,
                                   -0x1p40F, 0x1p63F, -0x1p70F, INFINITY, -INFINITY};
    static const int32_t narrow[] = {
        1, -1, 0, 0, INT32_MAX, INT32_MIN, INT32_MIN, INT32_MAX, INT32_MIN, INT32_MAX, INT32_MIN};
    static const int64_t wide[] = {
        1,         -1,        0,         0,        1LL << 31, -(1LL << 31), -(1LL << 40),
        INT64_MAX, INT64_MIN, INT64_MAX, INT64_MIN};
    CHECK_CAST(VXS_TYPE_FLOAT, floats, VXS_TYPE_INT32, narrow);
    CHECK_CAST(VXS_TYPE_FLOAT, floats, VXS_TYPE_INT64, wide);
    CHECK_CAST(VXS_TYPE_INT64, wide, VXS_TYPE_INT32, narrow);

    static const uint8_t bytes[] = {1, 0, 0, 0, 255, 0, 0, 255, 0, 255, 0};
    static const int16_t shorts[] = {
        1, -1, 0, 0, INT16_MAX, INT16_MIN, INT16_MIN, INT16_MAX, INT16_MIN, INT16_MAX, INT16_MIN};
    static const uint32_t words[] = {1, 0, 0, 0, 1U << 31, 0, 0, UINT32_MAX, 0, UINT32_MAX, 0};
    CHECK_CAST(VXS_TYPE_FLOAT, floats, VXS_TYPE_UINT8, bytes);
    CHECK_CAST(VXS_TYPE_FLOAT, floats, VXS_TYPE_INT16, shorts);
    CHECK_CAST(VXS_TYPE_INT64, wide, VXS_TYPE_UINT32, words);

    static const double doubles[] = {2147483646.9, -2147483648.9, 16777217, 1e300};
    static const int32_t truncated[] = {2147483646, INT32_MIN, 16777217, INT32_MAX};
    CHECK_CAST(VXS_TYPE_DOUBLE, doubles, VXS_TYPE_INT32, truncated);
}

static void a_bool_is_true_unless_zero(vxs_device_mesh *device_mesh)
{
    static const double doubles[] = {0, -0.0, 1e-320, -0.25, (double)NAN};
    static const int64_t integers[] = {0, 0, 256, 1LL << 32, INT64_MIN};
    static const uint8_t bools[] = {0, 0, 1, 1, 1};
    static const float floats[] = {0, 0, 1, 1, 1};
    CHECK_CAST(VXS_TYPE_DOUBLE, doubles, VXS_TYPE_BOOL, bools);
    CHECK_CAST(VXS_TYPE_INT64, integers, VXS_TYPE_BOOL, bools);
    CHECK_CAST(VXS_TYPE_BOOL, bools, VXS_TYPE_FLOAT, floats);
}

static void numbers_are_rounded_once_to_the_nearest(vxs_device_mesh *device_mesh)
{
    static const double doubles[] = {1 + 0x1p-11, 1 + 0x3p-11, 1 + 0x1p-11 + 0x1p-40,
                                     65519,       0x1p-25,     0x1.01p-25,
                                     -0x3p-25,    -0.0};
    static const uint16_t halves[] = {0x3c00, 0x3c02, 0x3c01, 0x7bff, 0, 1, 0x8002, 0x8000};
    CHECK_CAST(VXS_TYPE_DOUBLE, doubles, VXS_TYPE_HALF, halves);

    static const int64_t integers[] = {(1LL << 53) + 1, (1LL << 60) + (1LL << 36) + 1, INT64_MAX};
    static const float floats[] = {0x1p53F, 0x1.000002p60F, 0x1p63F};
    CHECK_CAST(VXS_TYPE_INT64, integers, VXS_TYPE_FLOAT, floats);
    CHECK_CAST(VXS_TYPE_INT64, integers, VXS_TYPE_INT64, integers);
}

static void every_half_survives_a_float(vxs_device_mesh *device_mesh)
{
    enum { COUNT = 1 << 16 };
    uint16_t *halves = test_alloc(COUNT, sizeof *halves);
    for (size_t i = 0; i < COUNT; i++) {
        halves[i] = (uint16_t)i;
    }
    const test_model *floats = cast_row(device_mesh, VXS_TYPE_HALF, halves, COUNT, VXS_TYPE_FLOAT);
    const test_model *back =
        cast_row(device_mesh, VXS_TYPE_FLOAT, floats->values, COUNT, VXS_TYPE_HALF);
    for (uint32_t i = 0; i < COUNT; i++) {
        double expected = test_model_number(back, halves, i);
        CHECK_EXACT(test_model_number(floats, floats->values, i), expected);
        CHECK_EXACT(test_model_number(back, back->values, i), expected);
    }
}

static void scale(void *floats, int32_t *integers, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        ((float *)floats)[i] *= 1000;
        integers[i] = (int32_t)((float *)floats)[i];
    }
}

static void tiles_inactive_voxels_and_the_background_are_cast(vxs_device_mesh *device_mesh)
{
    test_model *model = test_mixed_model(1, 3);
    float background[3];
    int32_t cast_background[3];
    memcpy(background, model->desc.background, sizeof background);
    scale(background, cast_background, 3);
    model->desc.background = background;
    model->desc.name = "kept";
    test_model *expected =
        test_model_like(model, &SIZED(vxs_grid_desc, .type = VXS_TYPE_INT32, .channels = 3,
                                      .background = cast_background));
    scale(model->values, (void *)expected->values, 3 * model->leaf_count * VXS_LEAF_VOXELS);
    scale(model->tile_values, (void *)expected->tile_values, 3 * model->tile_count);
    vxs_grid *grid =
        MAKE_GRID(vxs_grid_cast, test_model_grid(model, device_mesh), VXS_TYPE_INT32, NULL);
    test_record_grid(grid);
    test_check_grid(grid, expected);
    CHECK_STRING(test_grid_desc(grid).name, "kept");
}

/* Minus the background need not cast to minus the cast background. */
static void tiles_of_minus_the_background_are_cast(vxs_device_mesh *device_mesh)
{
    test_model *model = test_float_model(3e9F);
    test_model_add_tile(model, (vxs_tile){{0, 0, 0}, 128, 0}, &(float){-3e9F});
    vxs_grid *grid = test_model_grid(model, device_mesh);
    const test_model *integers =
        test_model_read(MAKE_GRID(vxs_grid_cast, grid, VXS_TYPE_INT32, NULL));
    const test_model *bools = test_model_read(MAKE_GRID(vxs_grid_cast, grid, VXS_TYPE_BOOL, NULL));
    CHECK_BYTES(test_model_at(integers, (vxs_coord){1, 1, 1}).value, &(int32_t){INT32_MIN}, 4);
    CHECK_BYTES(test_model_at(integers, (vxs_coord){-1, 1, 1}).value, &(int32_t){INT32_MAX}, 4);
    CHECK_BYTES(test_model_at(bools, (vxs_coord){1, 1, 1}).value, &(uint8_t){1}, 1);
}

static void check_values_are_states(const vxs_grid *grid, uint64_t active_voxels)
{
    const test_model *model = test_model_read(grid);
    uint64_t ones = 0;
    for (size_t i = 0; i < model->leaf_count * VXS_LEAF_VOXELS; i++) {
        uint8_t value = ((const uint8_t *)model->values)[i];
        CHECK(value == vxs_mask_test(&model->masks[i / VXS_LEAF_VOXELS], i % VXS_LEAF_VOXELS));
        ones += value;
    }
    for (size_t i = 0; i < model->tile_count; i++) {
        uint64_t side = model->tiles[i].side;
        CHECK(((const uint8_t *)model->tile_values)[i] == model->tiles[i].active);
        ones += model->tiles[i].active * side * side * side;
    }
    CHECK(ones == active_voxels);
    CHECK_BYTES(model->desc.background, &(uint8_t){0}, 1);
}

static void a_mask_is_its_active_states(vxs_device_mesh *device_mesh)
{
    test_model *model = test_float_model(3);
    test_model_add_tile(model, (vxs_tile){{0, 0, 0}, 8, 1}, &(float){0});
    test_model_add_tile(model, (vxs_tile){{128, 0, 0}, 128, 0}, &(float){-3});
    test_model_add_tile(model, (vxs_tile){{256, 0, 0}, 8, 0}, &(float){7});
    vxs_grid *mask =
        MAKE_GRID(vxs_grid_cast, test_model_grid(model, device_mesh), VXS_TYPE_MASK, NULL);
    CHECK(test_grid_desc(mask).type == VXS_TYPE_MASK);
    check_values_are_states(mask, 512);
    vxs_grid *grown = MAKE_GRID(vxs_grid_dilate, mask, 1, NULL);
    check_values_are_states(grown, 512 + 6 * 64);
    check_values_are_states(MAKE_GRID(vxs_grid_cast, grown, VXS_TYPE_BOOL, NULL), 512 + 6 * 64);
    check_values_are_states(row_of(device_mesh, VXS_TYPE_MASK, (uint8_t[]){0, 9, 1}, 3), 3);
    const test_model *floats =
        test_model_read(MAKE_GRID(vxs_grid_cast, grown, VXS_TYPE_FLOAT, NULL));
    CHECK_BYTES(test_model_at(floats, (vxs_coord){-1, 0, 0}).value, &(float){1}, 4);
    CHECK_BYTES(test_model_at(floats, (vxs_coord){-2, 0, 0}).value, &(float){0}, 4);
}

static void bytes_are_not_numbers(vxs_device_mesh *device_mesh)
{
    vxs_grid *floats = test_row_of_leaves(device_mesh, 1);
    vxs_grid *bytes = test_model_grid(
        test_model_create(&SIZED(vxs_grid_desc, .type = VXS_TYPE_BYTES, .element_size = 4)),
        device_mesh);
    vxs_grid *result = floats;
    CHECK_ERROR(vxs_grid_cast(floats, VXS_TYPE_BYTES, NULL, &result), VXS_ERROR_ARGUMENT, "");
    CHECK_ERROR(vxs_grid_cast(bytes, VXS_TYPE_FLOAT, NULL, &result), VXS_ERROR_ARGUMENT, "");
    CHECK_ERROR(vxs_grid_cast(floats, (vxs_type)(VXS_TYPE_UINT32 + 1), NULL, &result),
                VXS_ERROR_ARGUMENT, "");
    CHECK(!result);
}

static void each_type_describes_itself(void)
{
    const vxs_type_info *half = vxs_type_info_of(VXS_TYPE_HALF);
    CHECK(strcmp(half->name, "half") == 0 && half->kind == VXS_KIND_REAL && half->size == 2);
    CHECK(half->min == -65504 && half->max == 65504);
    const vxs_type_info *int32 = vxs_type_info_of(VXS_TYPE_INT32);
    CHECK(strcmp(int32->name, "int32") == 0 && int32->kind == VXS_KIND_INTEGER && int32->size == 4);
    CHECK(int32->min == INT32_MIN && int32->max == INT32_MAX);
    CHECK(vxs_type_info_of(VXS_TYPE_MASK)->kind == VXS_KIND_BOOLEAN);
    CHECK_EQUAL(vxs_type_info_of(VXS_TYPE_BYTES)->size, 0);
    for (vxs_type type = 0; vxs_type_info_of(type); type++) {
        CHECK(vxs_type_info_of(type)->name != NULL);
    }
    CHECK(!vxs_type_info_of((vxs_type)-1));
}

static void an_element_reads_as_a_double(void)
{
    _Alignas(double) char unaligned[1 + sizeof(double)];
    memcpy(unaligned + 1, &(double){0.1}, sizeof(double));
    CHECK_EXACT(vxs_type_to_double(VXS_TYPE_DOUBLE, unaligned + 1), 0.1);
    CHECK_EXACT(vxs_type_to_double(VXS_TYPE_FLOAT, &(float){-2.5F}), -2.5);
    CHECK_EXACT(vxs_type_to_double(VXS_TYPE_HALF, &(uint16_t){0xc100}), -2.5);
    CHECK_EXACT(vxs_type_to_double(VXS_TYPE_INT32, &(int32_t){-7}), -7);
    CHECK_EXACT(vxs_type_to_double(VXS_TYPE_INT64, &(int64_t){INT64_MIN}), -0x1p63);
    CHECK_EXACT(vxs_type_to_double(VXS_TYPE_BOOL, &(uint8_t){9}), 1);
    CHECK(isnan(vxs_type_to_double(VXS_TYPE_BYTES, unaligned)));
    CHECK(isnan(vxs_type_to_double((vxs_type)-1, unaligned)));
    CHECK(isnan(vxs_type_to_double(VXS_TYPE_FLOAT, NULL)));
}

TEST_MAIN(TEST_PLAIN(each_type_describes_itself), TEST_PLAIN(an_element_reads_as_a_double),
          TEST(integers_round_toward_zero_and_saturate), TEST(a_bool_is_true_unless_zero),
          TEST(numbers_are_rounded_once_to_the_nearest), TEST(every_half_survives_a_float),
          TEST(tiles_inactive_voxels_and_the_background_are_cast),
          TEST(tiles_of_minus_the_background_are_cast), TEST(a_mask_is_its_active_states),
          TEST(bytes_are_not_numbers))
