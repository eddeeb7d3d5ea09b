/* Strided arrays of other types, in both memories. */
#include "../support/samples.h"

enum { ROWS = 21, COLUMNS = 600, COUNT = ROWS * COLUMNS };

static int16_t number_at(int64_t row, int64_t column)
{
    return (int16_t)(row * 1000 - column);
}

/* Its columns are stored one after another, from the last. */
static vxs_tensor turned_table(vxs_device_mesh *device_mesh, vxs_memory memory)
{
    int16_t *numbers = test_alloc(COUNT, sizeof *numbers);
    for (int i = 0; i < COUNT; i++) {
        numbers[i] = number_at(i % ROWS, COLUMNS - 1 - i / ROWS);
    }
    int16_t *data = test_buffer_create(device_mesh, memory, numbers, COUNT * sizeof *numbers).data;
    return (vxs_tensor){data + COUNT - ROWS, memory,    VXS_TYPE_INT16, 2,
                        {ROWS, COLUMNS},     {1, -ROWS}};
}

static void copies_convert_and_say_if_that_was_exact(vxs_device_mesh *device_mesh)
{
    for (vxs_memory memory = VXS_MEMORY_HOST; memory <= VXS_MEMORY_DEVICE; memory++) {
        vxs_tensor from = turned_table(device_mesh, memory);
        test_buffer out = test_buffer_create(device_mesh, memory, NULL, COUNT * sizeof(double));
        vxs_tensor to = {out.data, memory, VXS_TYPE_UINT16, 2, {ROWS, COLUMNS}, {COLUMNS, 1}};
        bool is_exact = true;
        CHECK_OK(vxs_tensor_copy(device_mesh, &from, &to, NULL, &is_exact));
        CHECK(!is_exact);
        to.type = VXS_TYPE_DOUBLE;
        CHECK_OK(vxs_tensor_copy(device_mesh, &from, &to,
                                 &SIZED(vxs_tensor_copy_options, .offset = 0.5), &is_exact));
        CHECK(is_exact);
        const double *found = test_buffer_read(out);
        for (int i = 0; i < COUNT; i++) {
            CHECK_EXACT(found[i], number_at(i / COLUMNS, i % COLUMNS) + 0.5);
        }
    }
}

static void bfloat16_is_read(vxs_device_mesh *device_mesh)
{
    float found = 0;
    vxs_tensor from = {&(uint16_t){0xc020}, .type = VXS_TENSOR_BFLOAT16}, to = {.data = &found};
    CHECK_OK(vxs_tensor_copy(device_mesh, &from, &to, NULL, NULL));
    CHECK_EXACT(found, -2.5);
    CHECK_ERROR(vxs_tensor_copy(device_mesh, &to, &from, NULL, NULL), VXS_ERROR_ARGUMENT, "read");
}

static void a_tensor_becomes_a_scan(vxs_device_mesh *device_mesh)
{
    for (vxs_memory memory = VXS_MEMORY_HOST; memory <= VXS_MEMORY_DEVICE; memory++) {
        vxs_tensor table = turned_table(device_mesh, memory);
        vxs_grid *grid = MAKE_GRID(vxs_grid_from_tensor, device_mesh, &table, NULL);
        vxs_tensor_form form = {.struct_size = sizeof form};
        CHECK_OK(vxs_grid_tensor_form(grid, &form));
        CHECK(form.is_flat && form.type == VXS_TYPE_INT16);
        CHECK_EQUAL(test_box_volume(form.box), COUNT);
        float *found = test_alloc(COUNT, sizeof *found);
        CHECK_OK(vxs_grid_to_dense(grid, &SIZED(vxs_dense, .box = form.box), found, NULL));
        for (int i = 0; i < COUNT; i++) {
            CHECK_EXACT(found[i], number_at(i / COLUMNS, i % COLUMNS));
        }
    }
}

static void origins_and_masks_lie_with_their_values(vxs_device_mesh *device_mesh)
{
    vxs_grid *grid = test_row_of_leaves(device_mesh, 20);
    vxs_segment values = {.struct_size = sizeof values}, origins = values, masks = values;
    CHECK_OK(vxs_grid_segment(grid, 0, 0, &values));
    CHECK_OK(vxs_grid_leaf_segments(grid, 0, &origins, &masks));
    CHECK(origins.count == values.count && masks.count == values.count);
    vxs_coord expected;
    CHECK_OK(vxs_grid_read_leaves(grid, 0, 1, &expected, NULL));
    vxs_array *copy = test_make_array(device_mesh, 1, sizeof expected, NULL);
    CHECK_OK(vxs_array_write(copy, 0, 1, origins.data, VXS_MEMORY_DEVICE));
    vxs_coord found;
    CHECK_OK(vxs_array_read(copy, 0, 1, &found, VXS_MEMORY_HOST));
    CHECK_BYTES(&found, &expected, sizeof found);
}

TEST_MAIN(TEST(copies_convert_and_say_if_that_was_exact), TEST(bfloat16_is_read),
          TEST(a_tensor_becomes_a_scan), TEST(origins_and_masks_lie_with_their_values))
