/* Grids of halves, and values that are too small for half storage. */
#include "../files.h"

static vxs_grid *random_halves(vxs_device_mesh *device_mesh, uint32_t channels)
{
    test_recipe recipe = {
        .type = VXS_TYPE_HALF, .channels = channels, .active_tiles = 4096, .inactive_tiles = 4096};
    return test_model_grid(test_model_random(&recipe), device_mesh);
}

static void check_file(vxs_grid *grid, vxs_half half, const vxs_grid *expected, int version,
                       bool half_storage)
{
    test_bytes bytes = test_write_grid("a.vdb", grid, VXS_CODEC_DEFAULT, half);
    test_record_bytes(bytes.data, bytes.size);
    CHECK_EQUAL(bytes.data[TEST_VDB_VERSION], version);
    vxs_grid *read = test_read_grid("a.vdb", 0, vxs_grid_device_mesh(grid));
    CHECK_EQUAL(test_grid_desc(read).type, test_grid_desc(expected).type);
    CHECK_EQUAL(test_grid_desc(read).half_storage, half_storage);
    test_check_grid(read, test_model_read(expected));
}

static void halves_become_floats_with_half_storage(vxs_device_mesh *device_mesh)
{
    test_enter_folder();
    for (uint32_t channels = 1; channels <= 3; channels += 2) {
        vxs_grid *halves = random_halves(device_mesh, channels);
        vxs_grid *floats = MAKE_GRID(vxs_grid_cast, halves, VXS_TYPE_FLOAT, NULL);
        check_file(halves, VXS_HALF_KEEP, floats, 224, true);
        check_file(halves, VXS_HALF_NO, floats, 224, false);
    }
}

static void native_halves_stay_so_until_they_are_cast(void)
{
    test_enter_folder();
    vxs_grid *halves = random_halves(test_cpu(2), 1);
    vxs_grid_desc desc = test_grid_desc(halves);
    desc.half_storage = true;
    check_file(MAKE_GRID(vxs_grid_relabel, halves, &desc), VXS_HALF_KEEP, halves, 225, true);
    vxs_grid *read = test_read_grid("a.vdb", 0, test_cpu(2));
    vxs_grid *floats = MAKE_GRID(vxs_grid_cast, read, VXS_TYPE_FLOAT, NULL);
    check_file(read, VXS_HALF_KEEP, halves, 225, true);
    check_file(read, VXS_HALF_YES, floats, 224, true);
    check_file(MAKE_GRID(vxs_grid_cast, floats, VXS_TYPE_HALF, NULL), VXS_HALF_KEEP, floats, 224,
               true);
}

/* A row of 200 leaves with one voxel each, the last of which has a value of its own. */
static test_model *faint_model(float most, float last)
{
    test_model *model = test_model_create(NULL);
    for (int32_t leaf = 0; leaf < 200; leaf++) {
        test_model_set(model, vxs_coord_of(0, 0, 8 * leaf), leaf < 199 ? &most : &last, true);
    }
    return model;
}

static vxs_status write_halved(const char *path, const test_model *model)
{
    vxs_grid *grid = test_model_grid(model, test_cpu(2));
    return vxs_file_write_grids(path, 1, &grid, &SIZED(vxs_write_options, .half = VXS_HALF_YES));
}

static void flushing_wholesale_is_an_error(void)
{
    static const char *const paths[] = {"a.vdb", "a.npy", "a.raw", "a.mrc"};
    for (size_t i = 0; i < TEST_COUNT(paths); i++) {
        test_context("%s", paths[i]);
        test_enter_folder();
        CHECK_ERROR(write_halved(paths[i], faint_model(1e-9F, -2e-9F)), VXS_ERROR_RANGE,
                    "flush 100% of the values to zero, since the largest is 2e-09");
        CHECK_ERROR(write_halved(paths[i], faint_model(0x1p-25F, 1e-6F)), VXS_ERROR_RANGE, "flush");
        CHECK_ERROR(write_halved(paths[i], faint_model(1e-9F, INFINITY)), VXS_ERROR_RANGE, "flush");
        test_model *tiled = faint_model(1e-6F, 1e-6F);
        test_model_add_tile(tiled, (vxs_tile){{8, 0, 0}, 8, 1}, &(float){1e-9F});
        CHECK_ERROR(write_halved(paths[i], tiled), VXS_ERROR_RANGE, "flush 72%");
        CHECK_EQUAL(test_count_folder_entries(), 0);

        CHECK_OK(write_halved(paths[i], faint_model(1e-9F, 1)));
        CHECK_OK(write_halved(paths[i], faint_model(0x1p-24F, 1e-9F)));
        CHECK_OK(write_halved(paths[i], faint_model(0, 0)));
        tiled = faint_model(1e-9F, 1e-9F);
        test_model_add_tile(tiled, (vxs_tile){{8, 0, 0}, 8, 1}, &(float){1});
        CHECK_OK(write_halved(paths[i], tiled));
    }
}

TEST_MAIN(TEST_LARGE(halves_become_floats_with_half_storage),
          TEST_PLAIN(native_halves_stay_so_until_they_are_cast),
          TEST_PLAIN(flushing_wholesale_is_an_error))
