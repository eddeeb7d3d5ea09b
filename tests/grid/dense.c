/* Dense arrays, in both directions. */
#include "../support/samples.h"

static const vxs_box unaligned = {{-11, -3, -6}, {9, 10, 2}};

static vxs_coord coord_at(const vxs_dense *dense, size_t position)
{
    vxs_box box = dense->box;
    if (!dense->x_fastest) {
        return test_box_coord(box, position);
    }
    vxs_coord swapped = test_box_coord(
        (vxs_box){{box.min.z, box.min.y, box.min.x}, {box.max.z, box.max.y, box.max.x}}, position);
    return (vxs_coord){swapped.z, swapped.y, swapped.x};
}

/* Both orders and both memories, as the number goes from 0 to 3. */
static vxs_dense variant(vxs_box box, size_t number)
{
    return SIZED(vxs_dense, .box = box, .x_fastest = number % 2,
                 .memory = number / 2 % 2 ? VXS_MEMORY_DEVICE : VXS_MEMORY_HOST);
}

static bool stands_out(const test_model *model, const void *value, double tolerance)
{
    if (model->desc.type == VXS_TYPE_BYTES) {
        return memcmp(value, model->desc.background, model->value_size) != 0;
    }
    bool differs = false;
    for (uint32_t channel = 0; channel < model->desc.channels; channel++) {
        differs |= !(fabs(test_model_number(model, value, channel) -
                          test_model_number(model, model->desc.background, channel)) <= tolerance);
    }
    return differs;
}

static vxs_grid *check_from_dense(vxs_device_mesh *device_mesh, const test_model *like,
                                  vxs_dense dense, const void *values)
{
    size_t count = test_box_volume(dense.box);
    test_buffer in =
        test_buffer_create(device_mesh, dense.memory, values, count * like->value_size);
    vxs_grid *grid = MAKE_GRID(vxs_grid_from_dense, device_mesh, &like->desc, &dense, in.data);
    test_record_grid(grid);
    if (test_is_first_machine()) {
        test_model *model = test_model_create(&like->desc);
        for (size_t i = 0; i < count; i++) {
            const void *value = (const char *)values + i * model->value_size;
            if (stands_out(model, value, dense.tolerance)) {
                test_model_set(model, coord_at(&dense, i), value, true);
            }
        }
        test_check_grid(grid, model);
        CHECK(vxs_grid_leaf_count(grid) <= model->leaf_count);
    }
    return grid;
}

typedef struct sampled {
    char *values;
    uint8_t *active;
} sampled;

static sampled sample(const test_model *model, const vxs_dense *dense)
{
    size_t count = test_box_volume(dense->box);
    sampled out = {test_alloc(count, model->value_size), test_alloc(count, 1)};
    for (size_t i = 0; i < count; i++) {
        test_voxel voxel = test_model_at(model, coord_at(dense, i));
        memcpy(out.values + i * model->value_size, voxel.value, model->value_size);
        out.active[i] = voxel.active;
    }
    return out;
}

static void arrays_of_any_type_and_order_become_grids(vxs_device_mesh *device_mesh)
{
    const test_model *model = NULL;
    for (size_t i = 0; (model = test_model_of_type(i, 8)); i++) {
        vxs_dense dense = variant(unaligned, i);
        check_from_dense(device_mesh, model, dense, sample(model, &dense).values);
    }
}

static void the_tolerance_drops_voxels_near_the_background(vxs_device_mesh *device_mesh)
{
    for (uint32_t channels = 1; channels <= 3; channels += 2) {
        const test_model *model = test_mixed_model(channels, channels);
        vxs_dense dense = variant(unaligned, channels);
        dense.tolerance = 0.75;
        check_from_dense(device_mesh, model, dense, sample(model, &dense).values);
    }
}

static void the_tolerance_is_inclusive_and_never_drops_nan(vxs_device_mesh *device_mesh)
{
    static const float values[] = {1, 1.25F, 0.75F, 0x1.400002p0F, NAN, INFINITY, -INFINITY};
    vxs_dense dense = SIZED(vxs_dense, .box = {{-3, 0, 0}, {3, 0, 0}}, .tolerance = 0.25);
    vxs_grid *grid = check_from_dense(device_mesh, test_float_model(1), dense, values);
    CHECK_EQUAL(test_grid_statistics(grid).active_voxels, 4);
}

static void a_nan_background_drops_nan(vxs_device_mesh *device_mesh)
{
    test_model *model = test_float_model(NAN);
    test_model_set(model, (vxs_coord){0, 0, 1}, &(float){2}, true);
    test_check_grid(MAKE_GRID(vxs_grid_from_dense, device_mesh, &model->desc,
                              &SIZED(vxs_dense, .box.max.z = 2), (float[]){NAN, 2, NAN}),
                    model);
}

static void an_array_of_background_makes_an_empty_grid(vxs_device_mesh *device_mesh)
{
    const void *zeros = test_alloc(test_box_volume(unaligned), sizeof(float));
    vxs_grid *grid =
        check_from_dense(device_mesh, test_float_model(0), variant(unaligned, 0), zeros);
    CHECK_EQUAL(vxs_grid_leaf_count(grid), 0);
}

static void check_to_dense(const vxs_grid *grid, const test_model *model, vxs_dense dense)
{
    vxs_device_mesh *device_mesh = vxs_grid_device_mesh(grid);
    size_t count = test_box_volume(dense.box);
    sampled expected = sample(model, &dense);
    for (int outputs = 1; outputs <= 3; outputs++) {
        test_buffer values =
            test_buffer_create(device_mesh, dense.memory, NULL, count * model->value_size);
        test_buffer active = test_buffer_create(device_mesh, dense.memory, NULL, count);
        CHECK_OK(vxs_grid_to_dense(grid, &dense, outputs & 1 ? values.data : NULL,
                                   outputs & 2 ? active.data : NULL));
        CHECK_BYTES(test_buffer_read(values), expected.values, outputs & 1 ? values.size : 0);
        CHECK_BYTES(test_buffer_read(active), expected.active, outputs & 2 ? active.size : 0);
    }
}

static void grids_of_any_type_become_arrays(vxs_device_mesh *device_mesh)
{
    const test_model *model = NULL;
    for (size_t i = 0; (model = test_model_of_type(i, 4096)); i++) {
        check_to_dense(test_model_grid(model, device_mesh), model, variant(unaligned, i + 1));
    }
}

static void any_box_is_read(vxs_device_mesh *device_mesh)
{
    static const vxs_box boxes[] = {{{-1, -1, -1}, {-1, -1, -1}},
                                    {{-140, -1, -1}, {140, 0, 0}},
                                    {{-1, -1, -4100}, {0, 0, 4100}},
                                    {{9000, 9000, 9000}, {9002, 9020, 9001}}};
    const test_model *model = test_mixed_model(5, 1);
    vxs_grid *grid = test_model_grid(model, device_mesh);
    for (size_t i = 0; i < TEST_COUNT(boxes); i++) {
        test_context("box %zu", i);
        check_to_dense(grid, model, variant(boxes[i], i));
    }
}

static void boxes_may_touch_the_ends_of_the_range(vxs_device_mesh *device_mesh)
{
    vxs_box box = {{INT32_MIN, INT32_MAX - 9, INT32_MAX - 2},
                   {INT32_MIN + 8, INT32_MAX, INT32_MAX}};
    const test_model *like = test_float_model(0);
    const void *values = test_model_random_values(like, &(test_random){1}, test_box_volume(box));
    vxs_grid *grid = check_from_dense(device_mesh, like, variant(box, 0), values);
    check_to_dense(grid, test_model_read(grid), variant(box, 1));
}

static void bad_arrays_are_refused(vxs_device_mesh *device_mesh)
{
    float value = 1;
    vxs_grid *grid = NULL;
    vxs_dense dense = SIZED(vxs_dense, .tolerance = -1);
#define FROM_DENSE(values) vxs_grid_from_dense(device_mesh, NULL, &dense, values, &grid)
    CHECK_ERROR(FROM_DENSE(&value), VXS_ERROR_ARGUMENT, "tolerance");
    dense.tolerance = (double)NAN;
    CHECK_ERROR(FROM_DENSE(&value), VXS_ERROR_ARGUMENT, "tolerance");
    dense.tolerance = 0;
    CHECK_ERROR(FROM_DENSE(NULL), VXS_ERROR_ARGUMENT, "");
    /* Its volume wraps to 0 in 64 bits. */
    dense.box = test_cube(INT32_MIN, INT32_MAX);
    CHECK(FROM_DENSE(&value) != VXS_OK);
    CHECK(vxs_grid_to_dense(test_row_of_leaves(device_mesh, 1), &dense, &value, NULL) != VXS_OK);
}

TEST_MAIN(TEST(arrays_of_any_type_and_order_become_grids),
          TEST(the_tolerance_drops_voxels_near_the_background),
          TEST(the_tolerance_is_inclusive_and_never_drops_nan), TEST(a_nan_background_drops_nan),
          TEST(an_array_of_background_makes_an_empty_grid), TEST(grids_of_any_type_become_arrays),
          TEST(any_box_is_read), TEST(boxes_may_touch_the_ends_of_the_range),
          TEST(bad_arrays_are_refused))
