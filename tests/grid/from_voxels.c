#include "../support/samples.h"

static vxs_grid *build(vxs_device_mesh *device_mesh, const test_model *model, size_t count,
                       const vxs_coord *coords, const void *values, vxs_memory memory)
{
    test_buffer at = test_buffer_create(device_mesh, memory, coords, count * sizeof *coords);
    test_buffer of = test_buffer_create(device_mesh, memory, values, count * model->value_size);
    return MAKE_GRID(
        vxs_grid_from_voxels, device_mesh, &model->desc,
        &SIZED(vxs_voxels, .count = count, .coords = at.data, .values = of.data, .memory = memory));
}

/* Gives the coordinates random values, in a grid like the model's. */
static vxs_grid *check_build(vxs_device_mesh *device_mesh, const test_model *like, size_t count,
                             const vxs_coord *coords, vxs_memory memory)
{
    const char *values = test_model_random_values(like, &(test_random){count}, count);
    vxs_grid *grid = build(device_mesh, like, count, coords, values, memory);
    test_record_grid(grid);
    if (test_is_first_machine()) {
        test_model *model = test_model_create(&like->desc);
        for (size_t i = 0; i < count; i++) {
            test_model_set(model, coords[i], values + i * model->value_size, true);
        }
        test_check_grid(grid, model);
        CHECK_EQUAL(vxs_grid_leaf_count(grid), model->leaf_count);
        CHECK_BYTES(test_model_read(grid)->origins, model->origins,
                    model->leaf_count * sizeof(vxs_coord));
    }
    return grid;
}

static const vxs_coord *random_coords(vxs_box box, size_t count)
{
    test_random random = {count};
    vxs_coord *coords = test_alloc(count, sizeof *coords);
    for (size_t i = 0; i < count; i++) {
        coords[i] = test_random_coord(&random, box);
    }
    return coords;
}

static void shuffled_voxels_come_out_in_tree_order(vxs_device_mesh *device_mesh)
{
    const vxs_coord *coords = random_coords((vxs_box){{-140, -9, 4080}, {140, 9, 4110}}, 3000);
    check_build(device_mesh, test_float_model(0.5F), 3000, coords, VXS_MEMORY_HOST);
    check_build(device_mesh, test_float_model(0.5F), 3000, coords, VXS_MEMORY_DEVICE);
}

static void the_last_duplicate_wins(vxs_device_mesh *device_mesh)
{
    const test_model *vectors = test_model_create(&SIZED(vxs_grid_desc, .channels = 3));
    check_build(device_mesh, vectors, 50000, random_coords(test_cube(-4, 3), 50000),
                VXS_MEMORY_HOST);
    check_build(device_mesh, vectors, 20000, random_coords(test_cube(7, 7), 20000),
                VXS_MEMORY_DEVICE);
}

static void voxels_may_be_of_any_type(vxs_device_mesh *device_mesh)
{
    const vxs_coord *coords = random_coords(test_cube(-5, 9), 700);
    const test_model *like = NULL;
    for (size_t i = 0; (like = test_model_of_type(i, 0)); i++) {
        check_build(device_mesh, like, 700, coords, i % 2 ? VXS_MEMORY_DEVICE : VXS_MEMORY_HOST);
    }
    like = test_model_create(
        &SIZED(vxs_grid_desc, .type = VXS_TYPE_BYTES, .element_size = VXS_MAX_ELEMENT_SIZE));
    check_build(device_mesh, like, 3, coords, VXS_MEMORY_HOST);
}

static void without_values_voxels_get_the_fill(vxs_device_mesh *device_mesh)
{
    static const float background[] = {1, 2, 3};
    static const float fill[] = {4, 5, 6};
    vxs_grid_desc desc = SIZED(vxs_grid_desc, .channels = 3, .background = background);
    const vxs_coord *coords = random_coords(test_cube(-12, 12), 100);
    test_buffer at =
        test_buffer_create(device_mesh, VXS_MEMORY_DEVICE, coords, 100 * sizeof *coords);
    for (int has_fill = 0; has_fill < 2; has_fill++) {
        test_model *model = test_model_create(&desc);
        for (size_t i = 0; i < 100; i++) {
            test_model_set(model, coords[i], has_fill ? fill : background, true);
        }
        vxs_voxels voxels = SIZED(vxs_voxels, .count = 100, .coords = at.data,
                                  .memory = VXS_MEMORY_DEVICE, .fill = has_fill ? fill : NULL);
        test_check_grid(MAKE_GRID(vxs_grid_from_voxels, device_mesh, &desc, &voxels), model);
    }
}

static void no_voxels_make_an_empty_grid(vxs_device_mesh *device_mesh)
{
    const test_model *model = test_float_model(7);
    vxs_grid *grid =
        MAKE_GRID(vxs_grid_from_voxels, device_mesh, &model->desc, &SIZED(vxs_voxels, .count = 0));
    float value = 0;
    uint8_t active = 1;
    CHECK_OK(vxs_grid_get_voxels(grid, 1, &(vxs_coord){1, 2, 3}, &value, &active, VXS_MEMORY_HOST));
    CHECK(value == 7 && !active);
    CHECK_EQUAL(vxs_grid_leaf_count(grid), 0);
    test_record_grid(grid);
}

static void voxels_may_be_at_the_corners_of_the_range(vxs_device_mesh *device_mesh)
{
    vxs_coord corners[8];
    for (int i = 0; i < 8; i++) {
        corners[i] = (vxs_coord){i & 1 ? INT32_MIN : INT32_MAX, i & 2 ? INT32_MIN : INT32_MAX,
                                 i & 4 ? INT32_MIN : INT32_MAX};
    }
    vxs_grid *grid = check_build(device_mesh, test_float_model(0), 8, corners, VXS_MEMORY_HOST);
    vxs_statistics statistics = test_grid_statistics(grid);
    vxs_box everything = test_cube(INT32_MIN, INT32_MAX);
    CHECK_BYTES(&statistics.bbox, &everything, sizeof everything);
}

static void distance_costs_no_memory(vxs_device_mesh *device_mesh)
{
    static const vxs_coord far_apart[] = {{1000000000, 1000000000, 1000000000},
                                          {-1000000000, -1000000000, -1000000000}};
    vxs_device_mesh_reset_peak(device_mesh);
    check_build(device_mesh, test_float_model(0), 2, far_apart, VXS_MEMORY_HOST);
    vxs_device_mesh_info info = test_describe(device_mesh);
    CHECK(info.peak_bytes <= (uint64_t)info.device_count * (4 << 20));
}

static void there_may_be_thousands_of_root_nodes(vxs_device_mesh *device_mesh)
{
    check_build(device_mesh, test_float_model(0), 2100,
                random_coords(test_cube(-2000000, 2000000), 2100), VXS_MEMORY_HOST);
}

static void check_refused(vxs_device_mesh *device_mesh, vxs_grid_desc desc, const char *words)
{
    vxs_grid *grid = test_alloc(1, 1);
    desc.struct_size = sizeof desc;
    CHECK_ERROR(vxs_grid_from_voxels(device_mesh, &desc, &SIZED(vxs_voxels, .count = 0), &grid),
                VXS_ERROR_ARGUMENT, words);
    CHECK(!grid);
}

static void bad_descriptions_and_arrays_are_refused(vxs_device_mesh *device_mesh)
{
    vxs_transform flat = vxs_transform_uniform(0);
    check_refused(device_mesh, (vxs_grid_desc){.transform = &flat}, "");
    check_refused(device_mesh, (vxs_grid_desc){.type = (vxs_type)99}, "type");
    check_refused(device_mesh, (vxs_grid_desc){.grid_class = (vxs_grid_class)4}, "class");
    check_refused(device_mesh, (vxs_grid_desc){.channels = VXS_MAX_CHANNELS + 1}, "channel");
    check_refused(device_mesh, (vxs_grid_desc){.type = VXS_TYPE_BYTES}, "element");
    check_refused(device_mesh,
                  (vxs_grid_desc){.type = VXS_TYPE_BYTES, .element_size = VXS_MAX_ELEMENT_SIZE + 1},
                  "element");
    vxs_grid *grid = NULL;
    vxs_voxels voxels = SIZED(vxs_voxels, .count = 1);
    CHECK_ERROR(vxs_grid_from_voxels(device_mesh, NULL, &voxels, &grid), VXS_ERROR_ARGUMENT, "");
    voxels.coords = &(vxs_coord){0, 0, 0};
    voxels.memory = (vxs_memory)2;
    CHECK_ERROR(vxs_grid_from_voxels(device_mesh, NULL, &voxels, &grid), VXS_ERROR_ARGUMENT, "");
}

TEST_MAIN(TEST(shuffled_voxels_come_out_in_tree_order), TEST(the_last_duplicate_wins),
          TEST(voxels_may_be_of_any_type), TEST(without_values_voxels_get_the_fill),
          TEST(no_voxels_make_an_empty_grid), TEST(voxels_may_be_at_the_corners_of_the_range),
          TEST(distance_costs_no_memory), TEST_LARGE(there_may_be_thousands_of_root_nodes),
          TEST(bad_descriptions_and_arrays_are_refused))
