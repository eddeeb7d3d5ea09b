#include "../support/samples.h"

#include <float.h>

typedef struct tally {
    vxs_statistics statistics;
    long double sums[VXS_MAX_CHANNELS], sums_of_sizes[VXS_MAX_CHANNELS];
} tally;

static void add_cube(tally *total, const test_model *model, vxs_coord origin, uint32_t side)
{
    test_voxel voxel = test_model_at(model, origin);
    if (!voxel.active) {
        return;
    }
    vxs_statistics *statistics = &total->statistics;
    statistics->active_tiles += side > 1;
    test_box_add_cube(&statistics->bbox, origin, side);
    for (uint32_t channel = 0; channel < model->desc.channels; channel++) {
        double number = test_model_number(model, voxel.value, channel);
        statistics->min[channel] = fmin(statistics->min[channel], number);
        statistics->max[channel] = fmax(statistics->max[channel], number);
        total->sums[channel] += (long double)number * side * side * side;
        total->sums_of_sizes[channel] += fabsl(number) * side * side * side;
    }
}

static void check_statistics(vxs_device_mesh *device_mesh, const test_model *model)
{
    tally total = {.statistics.bbox = test_cube(INT32_MAX, INT32_MIN)};
    for (size_t channel = 0; channel < VXS_MAX_CHANNELS; channel++) {
        total.statistics.min[channel] = total.statistics.max[channel] = (double)NAN;
    }
    for (size_t i = 0; i < model->leaf_count * VXS_LEAF_VOXELS; i++) {
        add_cube(&total, model, test_leaf_coord(model->origins[i / 512], i % 512), 1);
    }
    for (size_t i = 0; i < model->tile_count; i++) {
        add_cube(&total, model, model->tiles[i].origin, model->tiles[i].side);
    }
    vxs_grid *grid = test_model_grid(model, device_mesh);
    vxs_statistics found = test_grid_statistics(grid);
    uint64_t count = test_model_active_voxels(model);
    CHECK_EQUAL(found.active_voxels, count);
    CHECK_EQUAL(found.active_tiles, total.statistics.active_tiles);
    CHECK_EQUAL(found.leaves, model->leaf_count);
    CHECK_BYTES(&found.bbox, &total.statistics.bbox, sizeof found.bbox);
    for (uint32_t channel = 0; channel < model->desc.channels; channel++) {
        CHECK_EXACT(found.min[channel], total.statistics.min[channel]);
        CHECK_EXACT(found.max[channel], total.statistics.max[channel]);
        CHECK_NEAR(found.mean[channel], total.sums[channel] / count,
                   2 * DBL_EPSILON * (double)(total.sums_of_sizes[channel] / count));
    }
    test_record_grid(grid);
}

static void statistics_cover_leaves_of_every_type(vxs_device_mesh *device_mesh)
{
    const test_model *model = NULL;
    for (size_t i = 0; (model = test_model_of_type(i, 8)); i++) {
        check_statistics(device_mesh, model);
    }
}

static void statistics_cover_tiles_of_every_side(vxs_device_mesh *device_mesh)
{
    for (size_t i = 0; i < 7; i++) {
        check_statistics(device_mesh, test_model_of_type(i, i % 2 ? 128 : 4096));
    }
    test_model *model = test_float_model(9);
    test_model_add_tile(model, (vxs_tile){{INT32_MAX - 4095, INT32_MIN, 0}, 4096, 1}, &(float){3});
    check_statistics(device_mesh, model);
}

static void the_box_fits_single_voxels(vxs_device_mesh *device_mesh)
{
    test_random random = {1};
    for (int round = 0; round < 8; round++) {
        test_model *model = test_float_model(0);
        for (int i = 0; i <= round % 3; i++) {
            test_model_set(model, test_random_coord(&random, test_cube(-20, 20)), &(float){1},
                           true);
        }
        test_model_set(model, (vxs_coord){100, 100, -100}, &(float){5}, false);
        check_statistics(device_mesh, model);
    }
}

/* One value a leaf, so that they are spread over the devices. */
static void check_numbers(vxs_device_mesh *device_mesh, vxs_type type, const void *values,
                          size_t count, double min, double max, double mean)
{
    test_model *model = test_model_create(&SIZED(vxs_grid_desc, .type = type));
    for (size_t i = 0; i < count; i++) {
        test_model_set(model, (vxs_coord){8 * (int32_t)i, 0, 0},
                       (const char *)values + i * model->value_size, true);
    }
    vxs_grid *grid = test_model_grid(model, device_mesh);
    vxs_statistics statistics = test_grid_statistics(grid);
    CHECK_EXACT(statistics.min[0], min);
    CHECK_EXACT(statistics.max[0], max);
    CHECK_EXACT(statistics.mean[0], mean);
    test_record_grid(grid);
}

#define CHECK_NUMBERS(type, c_type, min, max, mean, ...)                                           \
    (test_context("%s", #__VA_ARGS__),                                                             \
     check_numbers(device_mesh, type, (c_type[]){__VA_ARGS__},                                     \
                   sizeof((c_type[]){__VA_ARGS__}) / sizeof(c_type), min, max, mean))
#define CHECK_FLOATS(...) CHECK_NUMBERS(VXS_TYPE_FLOAT, float, __VA_ARGS__)
#define CHECK_DOUBLES(...) CHECK_NUMBERS(VXS_TYPE_DOUBLE, double, __VA_ARGS__)

static void sums_are_exact(vxs_device_mesh *device_mesh)
{
    CHECK_FLOATS(-0x1p120, 0x1p120, 0.75, 0x1p120F, 1, -0x1p120F, 2);
    CHECK_FLOATS(-0x1p127, 0x1p127, -0x1p-151, 0x1p127F, -0x1p-149F, -0x1p127F, 0);
    CHECK_FLOATS(FLT_MAX, FLT_MAX, FLT_MAX, FLT_MAX, FLT_MAX, FLT_MAX);
    CHECK_FLOATS(0.1F, 0.1F, 0.1F, 0.1F, 0.1F, 0.1F, 0.1F, 0.1F, 0.1F, 0.1F);
    CHECK_FLOATS(0, 0, 0, 0.0F, -0.0F, 0.0F);
    CHECK_DOUBLES(-1e300, 1e300, 0x1p-1001, 1e300, 0x1p-1000, -1e300, 0x1p-1000);
    CHECK_DOUBLES(DBL_MAX, DBL_MAX, DBL_MAX, DBL_MAX, DBL_MAX);
    CHECK_NUMBERS(VXS_TYPE_INT64, int64_t, -0x1p63, 0x1p63, -0.5, INT64_MAX, INT64_MAX, INT64_MIN,
                  INT64_MIN);
}

static void extrema_skip_nan_and_the_mean_does_not(vxs_device_mesh *device_mesh)
{
    CHECK_FLOATS(-2, 3, NAN, NAN, 3, -NAN, -2);
    CHECK_FLOATS(NAN, NAN, NAN, NAN, -NAN);
    CHECK_FLOATS(1, INFINITY, INFINITY, 1, INFINITY);
    CHECK_FLOATS(-INFINITY, 1, -INFINITY, -INFINITY, 1);
    CHECK_FLOATS(-INFINITY, INFINITY, NAN, INFINITY, 1, -INFINITY);
    CHECK_DOUBLES(-INFINITY, 5, NAN, 5, NAN, -INFINITY);
}

static void nothing_active_gives_no_numbers(vxs_device_mesh *device_mesh)
{
    test_model *model = test_float_model(2);
    for (int round = 0; round < 2; round++) {
        vxs_statistics found = test_grid_statistics(test_model_grid(model, device_mesh));
        CHECK_EQUAL(found.active_voxels + found.active_tiles, 0);
        CHECK_EQUAL(found.leaves, round);
        CHECK(found.bbox.min.x > found.bbox.max.x && found.bbox.min.y > found.bbox.max.y &&
              found.bbox.min.z > found.bbox.max.z);
        CHECK(isnan(found.min[0]) && isnan(found.max[0]) && isnan(found.mean[0]));
        test_model_set(model, (vxs_coord){1, 2, 3}, &(float){4}, false);
        test_model_add_tile(model, (vxs_tile){{128, 128 * round, 0}, 128, 0}, &(float){5});
    }
}

TEST_MAIN(TEST(statistics_cover_leaves_of_every_type), TEST(statistics_cover_tiles_of_every_side),
          TEST(the_box_fits_single_voxels), TEST(sums_are_exact),
          TEST(extrema_skip_nan_and_the_mean_does_not), TEST(nothing_active_gives_no_numbers))
