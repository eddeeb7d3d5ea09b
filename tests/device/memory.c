/* Pools, limits and lifetimes. */
#include "../support/samples.h"

static uint64_t held_bytes(vxs_device_mesh *device_mesh)
{
    vxs_device_mesh_info info = test_describe(device_mesh);
    return info.used_bytes + info.pooled_bytes;
}

static void a_thousand_small_grids_share_pages(vxs_device_mesh *device_mesh)
{
    enum { COUNT = 1000 };
    vxs_grid *grids[COUNT];
    for (int32_t i = 0; i < COUNT; i++) {
        grids[i] = test_one_voxel(device_mesh, (vxs_coord){i, -i, 0}, (float)i);
    }
    /* A root child's index words take 16 KiB, and every device has a copy. */
    vxs_device_mesh_info info = test_describe(device_mesh);
    CHECK(info.used_bytes <= (uint64_t)COUNT * info.device_count * (64 << 10));
    for (int32_t i = 0; i < COUNT; i++) {
        float value = -1;
        vxs_segment segment = {.struct_size = sizeof segment};
        CHECK_OK(vxs_grid_segment(grids[i], 0, 0, &segment));
        CHECK(!segment.count || segment.shares_page);
        CHECK_OK(vxs_grid_get_voxels(grids[i], 1, &(vxs_coord){i, -i, 0}, &value, NULL,
                                     VXS_MEMORY_HOST));
        CHECK_EXACT(value, i);
    }
}

static void use_and_release(vxs_device_mesh *device_mesh, uint64_t bytes)
{
    vxs_array *array = NULL;
    CHECK_OK(vxs_array_create(device_mesh, bytes, 1, NULL, &array));
    vxs_array_release(array);
    CHECK_OK(vxs_device_mesh_synchronize(device_mesh));
}

static void released_memory_is_reused_until_trimmed(vxs_device_mesh *device_mesh)
{
    vxs_device_mesh_info info = test_describe(device_mesh);
    uint64_t bytes = 2 * info.page_bytes * info.device_count;
    CHECK_OK(vxs_device_mesh_trim(device_mesh));
    CHECK_EQUAL(held_bytes(device_mesh), 0);
    use_and_release(device_mesh, bytes);
    use_and_release(device_mesh, 100);
    uint64_t pooled = test_describe(device_mesh).pooled_bytes;
    CHECK(pooled >= bytes);
    for (int round = 0; round < 10; round++) {
        use_and_release(device_mesh, bytes);
        use_and_release(device_mesh, 100);
        CHECK_EQUAL(held_bytes(device_mesh), pooled);
    }
    CHECK_OK(vxs_device_mesh_trim(device_mesh));
    CHECK_EQUAL(held_bytes(device_mesh), 0);
}

static void trimming_leaves_grids_intact(vxs_device_mesh *device_mesh)
{
    const test_model *model = test_mixed_model(1, 1);
    vxs_grid *grid = test_model_grid(model, device_mesh);
    use_and_release(device_mesh, 100);
    CHECK_OK(vxs_device_mesh_trim(device_mesh));
    test_check_grid(grid, model);
}

static void the_peak_lasts_until_reset(vxs_device_mesh *device_mesh)
{
    test_make_array(device_mesh, 1000, 1, NULL);
    uint64_t used = test_describe(device_mesh).used_bytes;
    CHECK(used >= 1000);
    use_and_release(device_mesh, 1 << 20);
    CHECK(test_describe(device_mesh).peak_bytes >= used + (1 << 20));
    vxs_device_mesh_reset_peak(device_mesh);
    CHECK_EQUAL(test_describe(device_mesh).peak_bytes, used);
}

static vxs_device_mesh *limited_to(uint64_t bytes)
{
    vxs_device_mesh_options options = test_machine_options();
    options.max_memory = bytes;
    return test_make_device_mesh(&options);
}

static void work_past_the_limit_is_refused(vxs_device_mesh *device_mesh)
{
    vxs_device_mesh_info info = test_describe(device_mesh);
    uint64_t limit = (32 << 20) + 8 * info.page_bytes * info.device_count;
    vxs_device_mesh *limited = limited_to(limit);
    test_model *model = test_float_model(0);
    test_model_add_tile(model, (vxs_tile){{0, 0, 0}, 4096, 1}, &(float){1});
    test_model_set(model, (vxs_coord){-1, -1, -1}, &(float){2}, true);
    vxs_grid *grid = test_model_grid(model, limited);
    uint64_t used = test_describe(limited).used_bytes;

    vxs_array *array = NULL;
    vxs_grid *result = grid;
    CHECK_ERROR(vxs_array_create(limited, limit, 1, NULL, &array), VXS_ERROR_MEMORY, "memory");
    CHECK_ERROR(vxs_grid_voxelize(grid, NULL, &result), VXS_ERROR_MEMORY, "memory");
    CHECK(!result);
    CHECK_EQUAL(test_describe(limited).used_bytes, used);
    CHECK(test_describe(limited).peak_bytes <= limit);
    test_check_grid(grid, model);
}

static void pooled_memory_gives_way_to_new_work(vxs_device_mesh *device_mesh)
{
    vxs_device_mesh_info info = test_describe(device_mesh);
    uint64_t unit = info.page_bytes * info.device_count;
    vxs_device_mesh *limited = limited_to(6 * unit);
    for (uint64_t units = 2; units <= 5; units++) {
        use_and_release(limited, units * unit);
        CHECK(held_bytes(limited) <= 6 * unit);
    }
}

static vxs_status blur(const vxs_grid *grid, vxs_grid **result)
{
    return vxs_grid_blur(grid, (vxs_length){1, true}, NULL, result);
}

/* Ballast leaves less and less room, so the failure moves through the operation's allocations. */
static void running_out_at_any_point_loses_nothing(vxs_device_mesh *device_mesh)
{
    const test_model *model = test_model_random(&(test_recipe){.seed = 2, .active_tiles = 8});
    vxs_device_mesh_info info = test_describe(device_mesh);
    vxs_device_mesh *limited = limited_to((8 << 20) + 4 * info.page_bytes * info.device_count);
    vxs_grid *grid = test_model_grid(model, limited);
    vxs_grid *expected = MAKE_GRID(blur, grid);
    enum { MOST_BALLAST = 8192 };
    vxs_array **ballast = test_alloc(MOST_BALLAST, sizeof(vxs_array *));
    size_t count = 0;
    while (vxs_array_create(limited, 64 << 10, 1, NULL, &ballast[count]) == VXS_OK) {
        CHECK(++count < MOST_BALLAST);
    }
    size_t failures = 0;
    vxs_grid *result = NULL;
    for (; !result && count > 0; vxs_array_release(ballast[--count])) {
        vxs_status status = blur(grid, &result);
        CHECK_OK(status == VXS_ERROR_MEMORY ? VXS_OK : status);
        failures += status == VXS_ERROR_MEMORY;
    }
    while (count > 0) {
        vxs_array_release(ballast[--count]);
    }
    CHECK(failures > 0);
    test_check_grid(test_own_grid(result), test_model_read(expected));
    test_check_grid(grid, model);
}

static void handles_are_released_in_any_order(vxs_device_mesh *device_mesh)
{
    vxs_device_mesh_options options = test_machine_options();
    vxs_grid *grid = NULL;
    vxs_grid *renamed = NULL;
    vxs_array *array = NULL;
    vxs_draft *draft = NULL;
    vxs_voxels voxels =
        SIZED(vxs_voxels, .count = 1, .coords = &(vxs_coord){1, 2, 3}, .values = &(float){4});
    CHECK_OK(vxs_device_mesh_create(&options, &device_mesh));
    CHECK_OK(vxs_grid_from_voxels(device_mesh, NULL, &voxels, &grid));
    CHECK_OK(vxs_array_create(device_mesh, 1, sizeof(float), NULL, &array));
    CHECK(vxs_grid_device_mesh(grid) == device_mesh);
    vxs_device_mesh_release(device_mesh);

    CHECK(vxs_grid_retain(grid) == grid);
    vxs_grid_release(grid);
    CHECK_OK(vxs_grid_relabel(grid, &SIZED(vxs_grid_desc, .name = "renamed"), &renamed));
    vxs_grid_release(grid);
    CHECK_OK(vxs_draft_from_grid(renamed, NULL, &draft));
    vxs_grid_release(renamed);
    CHECK_OK(vxs_draft_commit(draft, &grid));
    vxs_statistics statistics = test_grid_statistics(grid);
    vxs_grid_release(grid);

    float value = 0;
    CHECK_OK(vxs_array_write(array, 0, 1, &(float){5}, VXS_MEMORY_HOST));
    CHECK_OK(vxs_array_read(array, 0, 1, &value, VXS_MEMORY_HOST));
    vxs_array_release(array);
    CHECK_EXACT(statistics.mean[0], 4);
    CHECK_EXACT(value, 5);
}

TEST_MAIN(TEST_LARGE(a_thousand_small_grids_share_pages),
          TEST(released_memory_is_reused_until_trimmed), TEST(trimming_leaves_grids_intact),
          TEST(the_peak_lasts_until_reset), TEST_LARGE(work_past_the_limit_is_refused),
          TEST(pooled_memory_gives_way_to_new_work),
          TEST_LARGE(running_out_at_any_point_loses_nothing),
          TEST(handles_are_released_in_any_order))
