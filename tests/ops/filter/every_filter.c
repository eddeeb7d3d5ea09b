/* What holds of the mean, the median and the blur alike. */
#include "../../support/samples.h"

/* Each reaches two voxels, except the last. */
enum { MEAN, MEDIAN, BLUR, NEAR_MEDIAN, FILTERS };

static vxs_status apply(int filter, const vxs_grid *grid, const vxs_filter_options *options,
                        vxs_grid **result)
{
    test_context("filter %d", filter);
    return filter == MEAN   ? vxs_grid_mean(grid, (vxs_length){2, true}, options, result)
           : filter == BLUR ? vxs_grid_blur(grid, (vxs_length){0.6, true}, options, result)
                            : vxs_grid_median(grid, (vxs_length){filter == MEDIAN ? 2 : 1, true},
                                              options, result);
}

/* A mask of one weight everywhere, whose voxels are no other grid's. */
static vxs_filter_options masked_by(vxs_device_mesh *device_mesh, float weight)
{
    vxs_transform transform = {.matrix = {{3, 0, 0, 0.5}, {0, 3, 0, 0}, {0, 0, 3, 0}}};
    const test_model *mask =
        test_model_create(&SIZED(vxs_grid_desc, .background = &weight, .transform = &transform));
    return SIZED(vxs_filter_options, .mask = test_model_grid(mask, device_mesh));
}

static void a_constant_stays_constant_and_its_tiles_stay_tiles(vxs_device_mesh *device_mesh)
{
    static const float constant = -12345.678F;
    test_model *model = test_float_model(constant);
    for (size_t i = 0; i < 8; i++) {
        vxs_coord at = test_box_coord(test_cube(-1, 0), i);
        test_model_add_tile(model, (vxs_tile){{8 * at.x, 8 * at.y, 8 * at.z}, 8, 1}, &constant);
    }
    vxs_filter_options options = masked_by(device_mesh, 0.3F);
    for (int filter = 0; filter < FILTERS; filter++) {
        vxs_statistics statistics = test_grid_statistics(
            MAKE_GRID(apply, filter, test_model_grid(model, device_mesh), &options));
        CHECK_EXACT(statistics.min[0], constant);
        CHECK_EXACT(statistics.max[0], constant);
        CHECK_EQUAL(statistics.active_tiles, 8);
    }
}

/* Only the cells along the cube's edges change. */
static void a_median_leaves_flat_faces_as_tiles(vxs_device_mesh *device_mesh)
{
    test_model *model = test_float_model(0.5F);
    test_model_add_tile(model, (vxs_tile){{-128, 0, 0}, 128, 1}, &(float){2});
    vxs_grid *grid = MAKE_GRID(apply, NEAR_MEDIAN, test_model_grid(model, device_mesh), NULL);
    test_record_grid(grid);
    CHECK_EQUAL(vxs_grid_leaf_count(grid), 18 * 18 * 18 - 16 * 16 * 16 + 12 * 14 + 8);
    const test_model *found = test_model_read(grid);
    CHECK_EXACT(test_float_at(found, (vxs_coord){-1, 1, 1}), 2);
    CHECK_EXACT(test_float_at(found, (vxs_coord){-1, 0, 60}), 0.5);
}

static void distance_and_huge_tiles_cost_nothing(vxs_device_mesh *device_mesh)
{
    uint64_t peaks[2];
    vxs_filter_options options = masked_by(device_mesh, 0.5F);
    for (int filter = 0; filter < FILTERS; filter++) {
        for (int far = 0; far < 2; far++) {
            int32_t place = far ? 1000000004 : 8196;
            test_model *model = test_float_model(1);
            test_model_set(model, (vxs_coord){place, place, place}, &(float){2}, true);
            test_model_set(model, (vxs_coord){-place, -place, -place}, &(float){3}, true);
            test_model_add_tile(model, (vxs_tile){{0, 0, 0}, 4096, 0}, &(float){7});
            vxs_grid *grid = test_model_grid(model, device_mesh);
            uint64_t before = test_describe(device_mesh).used_bytes;
            vxs_device_mesh_reset_peak(device_mesh);
            grid = MAKE_GRID(apply, filter, grid, &options);
            peaks[far] = test_describe(device_mesh).peak_bytes - before;
            CHECK_EQUAL(vxs_grid_leaf_count(grid), 2);
            CHECK_EQUAL(test_model_at(test_model_read(grid), (vxs_coord){0, 0, 0}).side, 4096);
        }
        CHECK(peaks[1] <= peaks[0]);
    }
}

static void the_edge_of_the_range_is_respected(vxs_device_mesh *device_mesh)
{
    for (int filter = 0; filter < FILTERS; filter++) {
        int32_t last = INT32_MAX - (filter == NEAR_MEDIAN ? 1 : 2);
        vxs_grid *result = NULL;
        CHECK_ERROR(apply(filter, test_one_voxel(device_mesh, (vxs_coord){0, last + 1, 0}, 1), NULL,
                          &result),
                    VXS_ERROR_RANGE, "32-bit");
        result = MAKE_GRID(apply, filter,
                           test_one_voxel(device_mesh, (vxs_coord){~last, 0, last}, 1), NULL);
        test_record_grid(result);
        CHECK_EQUAL(test_grid_statistics(result).bbox.min.x, INT32_MIN);
        CHECK_EQUAL(test_grid_statistics(result).bbox.max.z, INT32_MAX);
    }
}

static void nothing_comes_of_an_empty_grid(vxs_device_mesh *device_mesh)
{
    vxs_filter_options options = masked_by(device_mesh, 0.5F);
    const test_model *empty = test_float_model(2);
    for (int i = 0; i < 2 * FILTERS; i++) {
        options.edge = (vxs_edge)(i % 2);
        test_check_grid(MAKE_GRID(apply, i / 2, test_model_grid(empty, device_mesh), &options),
                        empty);
    }
}

/* The middle of a face is flat for further than any of the filters reaches. */
static void a_level_set_keeps_a_valid_band(vxs_device_mesh *device_mesh)
{
    vxs_grid *box = MAKE_GRID(vxs_shape_box, device_mesh, (double[]){20.6, 22, 22},
                              &SIZED(vxs_shape_options, .voxel_size = 1, .band = 4));
    vxs_filter_options options = masked_by(device_mesh, 0.9F);
    for (int filter = 0; filter < FILTERS; filter++) {
        vxs_grid *grid = MAKE_GRID(apply, filter, box, filter == BLUR ? &options : NULL);
        test_record_grid(grid);
        CHECK_EQUAL(test_grid_desc(grid).grid_class, VXS_CLASS_LEVEL_SET);
        const test_model *model = test_model_read(grid);
        for (int32_t x = 0; x < 20; x++) {
            vxs_coord at = {-x, 0, 0};
            CHECK_NEAR(test_float_at(model, at), fmax(-4, fmin(x - 10.3, 4)), 0.04);
            CHECK_EQUAL(test_model_at(model, at).active, fabs(x - 10.3) < 4);
        }
        CHECK(test_float_at(model, (vxs_coord){10, 11, 11}) > 0.3F);
    }
}

static void memory_may_run_out_anywhere(void)
{
    const test_model *model = test_model_random(&(test_recipe){.reach = 1, .active_tiles = 8});
    vxs_device_mesh_options machine = SIZED(vxs_device_mesh_options, .backend = VXS_BACKEND_CPU);
    for (int filter = 0; filter < FILTERS; filter++) {
        vxs_status status = VXS_ERROR_MEMORY;
        int failures = 0;
        machine.max_memory = 64 << 20;
        vxs_device_mesh *limited = test_make_device_mesh(&machine);
        vxs_grid *grid = test_model_grid(model, limited);
        vxs_filter_options options = masked_by(limited, 0.5F);
        uint64_t used = test_describe(limited).used_bytes;
        for (uint64_t room = 0; status != VXS_OK; room += room / 4 + 4096) {
            vxs_array *ballast = NULL;
            vxs_grid *result = NULL;
            if (vxs_array_create(limited, machine.max_memory - used - room, 1, NULL, &ballast)) {
                continue;
            }
            status = apply(filter, grid, &options, &result);
            CHECK(status == VXS_OK || (status == VXS_ERROR_MEMORY && !result));
            failures += status != VXS_OK;
            vxs_grid_release(result);
            vxs_array_release(ballast);
            CHECK_EQUAL(test_describe(limited).used_bytes, used);
        }
        CHECK(failures > 0);
        CHECK_ERROR(vxs_grid_mean(grid, (vxs_length){4096, true}, NULL, &grid), VXS_ERROR_MEMORY,
                    "memory");
    }
}

static void each_can_be_cancelled(vxs_device_mesh *device_mesh)
{
    vxs_grid *grid = test_one_voxel(device_mesh, (vxs_coord){0, 0, 0}, 1);
    for (int i = 0; i < 3 * FILTERS; i++) {
        int allowed = i % 3;
        vxs_grid *result = grid;
        CHECK_ERROR(apply(i / 3, grid,
                          &SIZED(vxs_filter_options, .progress = test_countdown(&allowed)),
                          &result),
                    VXS_ERROR_CANCELLED, "cancel");
        CHECK(!result);
    }
}

static void bad_arguments_are_refused(vxs_device_mesh *device_mesh)
{
    vxs_grid *grid = test_one_voxel(device_mesh, (vxs_coord){0, 0, 0}, 1);
    vxs_grid *whole = MAKE_GRID(vxs_grid_cast, grid, VXS_TYPE_INT32, NULL);
    vxs_grid *result = NULL;
    for (int filter = 0; filter < FILTERS; filter++) {
        CHECK_ERROR(apply(filter, whole, NULL, &result), VXS_ERROR_ARGUMENT, "float");
        CHECK_ERROR(apply(filter, grid, &SIZED(vxs_filter_options, .mask = whole), &result),
                    VXS_ERROR_ARGUMENT, "the mask must be");
    }
    CHECK_ERROR(vxs_grid_median(grid, (vxs_length){4.5, true}, NULL, &result), VXS_ERROR_ARGUMENT,
                "at most 4");
    CHECK_ERROR(vxs_grid_mean(grid, (vxs_length){HUGE_VAL, false}, NULL, &result),
                VXS_ERROR_ARGUMENT, "at most 4096");
    CHECK_ERROR(vxs_grid_mean(grid, (vxs_length){(double)NAN, true}, NULL, &result),
                VXS_ERROR_ARGUMENT, "must be a number");
}

TEST_MAIN(TEST_LARGE(a_constant_stays_constant_and_its_tiles_stay_tiles),
          TEST_LARGE(a_median_leaves_flat_faces_as_tiles),
          TEST_LARGE(distance_and_huge_tiles_cost_nothing),
          TEST_LARGE(the_edge_of_the_range_is_respected), TEST(nothing_comes_of_an_empty_grid),
          TEST_LARGE(a_level_set_keeps_a_valid_band), TEST_PLAIN(memory_may_run_out_anywhere),
          TEST_LARGE(each_can_be_cancelled), TEST_LARGE(bad_arguments_are_refused))
