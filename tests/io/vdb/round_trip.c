/* Values and active states through .vdb files. */
#include "../files.h"

static const test_recipe kinds[] = {
    {.type = VXS_TYPE_FLOAT},  {.type = VXS_TYPE_FLOAT, .channels = 3},
    {.type = VXS_TYPE_DOUBLE}, {.type = VXS_TYPE_DOUBLE, .channels = 3},
    {.type = VXS_TYPE_INT32},  {.type = VXS_TYPE_INT32, .channels = 3},
    {.type = VXS_TYPE_INT64},  {.type = VXS_TYPE_HALF},
    {.type = VXS_TYPE_BOOL},
};

enum { REAL_KINDS = 4 };

static test_model *random_model(size_t kind, uint64_t seed)
{
    test_recipe recipe = kinds[kind];
    recipe.seed = seed;
    recipe.active_tiles = recipe.inactive_tiles = 4096;
    test_model *model = test_model_random(&recipe);
    model->desc.half_storage = recipe.type == VXS_TYPE_HALF; /* asks for the native type */
    return model;
}

static void check_summary(test_bytes bytes, const vxs_grid *grid)
{
    vxs_statistics statistics = test_grid_statistics(grid);
    size_t gap = strlen("sizevec3isize");
    CHECK_BYTES(bytes.data + test_offset_after(bytes, "file_voxel_count") + gap,
                &statistics.active_voxels, sizeof(int64_t));
    if (statistics.active_voxels) {
        CHECK_BYTES(bytes.data + test_offset_after(bytes, "file_bbox_min") + gap,
                    &statistics.bbox.min, sizeof(vxs_coord));
        CHECK_BYTES(bytes.data + test_offset_after(bytes, "file_bbox_max") + gap,
                    &statistics.bbox.max, sizeof(vxs_coord));
    }
}

/* The grid comes back as the model, and writing it again repeats the file. */
static test_bytes check_round_trip(vxs_grid *grid, const test_model *expected, vxs_codec codec,
                                   vxs_half half)
{
    test_bytes first = test_write_grid("a.vdb", grid, codec, half);
    test_record_bytes(first.data, first.size);
    vxs_grid *read = test_read_grid("a.vdb", 0, vxs_grid_device_mesh(grid));
    test_record_grid(read);
    if (test_is_first_machine()) {
        test_check_grid(read, expected);
        check_summary(first, grid);
        test_bytes second = test_write_grid("a.vdb", read, codec, VXS_HALF_KEEP);
        CHECK_EQUAL(second.size, first.size);
        CHECK_BYTES(second.data, first.data, first.size);
    }
    return first;
}

static test_bytes check_model(const test_model *model, vxs_device_mesh *device_mesh,
                              vxs_codec codec)
{
    return check_round_trip(test_model_grid(model, device_mesh), model, codec, VXS_HALF_KEEP);
}

static void every_type_survives_every_codec(vxs_device_mesh *device_mesh)
{
    static const char *const names[] = {"float", "vec3s", "double", "vec3d", "int32",
                                        "vec3i", "int64", "half",   "bool"};
    test_enter_folder();
    for (size_t kind = 0; kind < TEST_COUNT(kinds); kind++) {
        for (size_t i = 0; i < test_codec_count; i++) {
            test_context("%s, codec %d", names[kind], test_codecs[i]);
            test_bytes bytes = check_model(random_model(kind, i), device_mesh, test_codecs[i]);
            CHECK_EQUAL(bytes.data[TEST_VDB_VERSION],
                        kinds[kind].type == VXS_TYPE_HALF ? 225 : 224);
            vxs_file_grid_info entry = {.struct_size = sizeof entry};
            CHECK_OK(vxs_file_describe_grid(test_open("a.vdb"), 0, &entry));
            CHECK_STRING(entry.type_name, names[kind]);
        }
    }
}

/* To 11 binary digits, but no finer than 2^-24; ties go to even. */
static double nearest_half(double value)
{
    int exponent = 0;
    frexp(value, &exponent);
    int unit = exponent - 11 < -24 ? -24 : exponent - 11;
    return ldexp(nearbyint(ldexp(value, -unit)), unit);
}

static void round_values(const test_model *model, void *values, size_t count)
{
    for (size_t i = 0; i < count * model->desc.channels; i++) {
        if (model->desc.type == VXS_TYPE_FLOAT) {
            ((float *)values)[i] = (float)nearest_half((double)((float *)values)[i]);
        } else {
            ((double *)values)[i] = nearest_half((double)(float)((double *)values)[i]);
        }
    }
}

static void round_model(test_model *model)
{
    void *background = test_alloc(1, model->value_size);
    memcpy(background, model->desc.background, model->value_size);
    round_values(model, background, 1);
    model->desc.background = background;
    round_values(model, model->values, model->leaf_count * VXS_LEAF_VOXELS);
    round_values(model, model->tile_values, model->tile_count);
}

static void half_storage_rounds_to_nearest(vxs_device_mesh *device_mesh)
{
    test_enter_folder();
    for (size_t kind = 0; kind < REAL_KINDS; kind++) {
        for (size_t i = 0; i < test_codec_count; i++) {
            test_context("kind %zu, codec %d", kind, test_codecs[i]);
            test_recipe recipe = kinds[kind];
            recipe.seed = i;
            recipe.active_tiles = recipe.inactive_tiles = 128;
            test_model *model = test_model_random(&recipe);
            vxs_grid *grid = test_model_grid(model, device_mesh);
            round_model(model);
            check_round_trip(grid, model, test_codecs[i], VXS_HALF_YES);
            CHECK(test_grid_desc(test_read_grid("a.vdb", 0, device_mesh)).half_storage);
        }
    }
}

static void half_storage_leaves_integers_whole(void)
{
    test_enter_folder();
    test_model *model = random_model(REAL_KINDS, 1);
    vxs_device_mesh *device_mesh = test_cpu(1);
    check_round_trip(test_model_grid(model, device_mesh), model, VXS_CODEC_ZIP, VXS_HALF_YES);
    model->desc.half_storage = true;
    test_offset_after(check_model(model, device_mesh, VXS_CODEC_ZIP), "int32_5_4_3_HalfFloat");
}

static void half_root_tiles_stay_exact_but_follow_the_background(void)
{
    test_enter_folder();
    test_model *models[2];
    const float backgrounds[2] = {0.3F, (float)nearest_half(0.3)};
    for (int i = 0; i < 2; i++) {
        models[i] = test_model_create(&SIZED(vxs_grid_desc, .background = &backgrounds[i]));
        test_model_add_tile(models[i], (vxs_tile){{0, 0, 0}, 4096, 0}, &(float){-backgrounds[i]});
        test_model_add_tile(models[i], (vxs_tile){{4096, 0, 0}, 4096, 1}, &(float){0.1F});
    }
    check_round_trip(test_model_grid(models[0], test_cpu(1)), models[1], VXS_CODEC_NONE,
                     VXS_HALF_YES);
}

static void half_overflow_is_an_error(void)
{
    test_enter_folder();
    vxs_device_mesh *device_mesh = test_cpu(2);
    vxs_write_options options = SIZED(vxs_write_options, .half = VXS_HALF_YES);
    const float too_large = -65520;
    for (int place = 0; place < 4; place++) {
        test_context("place %d", place);
        test_model *model = test_one_voxel_model("heat");
        if (place < 2) {
            test_model_set(model, vxs_coord_of(0, 0, 0), &too_large, place);
        } else if (place == 2) {
            test_model_add_tile(model, (vxs_tile){{8, 0, 0}, 8, 1}, &too_large);
        } else {
            model->desc.background = &too_large;
        }
        vxs_grid *grid = test_model_grid(model, device_mesh);
        CHECK_ERROR(vxs_file_write_grids("a.vdb", 1, &grid, &options), VXS_ERROR_RANGE,
                    "a.vdb: grid 0 \"heat\": the value -65520 overflows half storage");
        CHECK_EQUAL(test_count_folder_entries(), 0);
    }
    test_model *model = test_one_voxel_model("heat");
    const float fitting[] = {65504, INFINITY, -INFINITY, NAN, -0.0F, 0x1p-24F};
    for (int32_t i = 0; i < (int32_t)TEST_COUNT(fitting); i++) {
        test_model_set(model, vxs_coord_of(0, 0, i), &fitting[i], true);
    }
    check_round_trip(test_model_grid(model, device_mesh), model, VXS_CODEC_NONE, VXS_HALF_YES);
}

static void inactive_values_take_the_shortest_mode(void)
{
    static const struct {
        float background, inactive[3];
        int mode;
    } cases[] = {
        {2, {2, 2, 2}, 0},         {2, {-2, -2, -2}, 1},    {2, {7, 7, 7}, 2},
        {2, {2, -2, 2}, 3},        {2, {-2, 2, 2}, 3},      {2, {2, 7, 7}, 4},
        {2, {7, 2, 7}, 4},         {2, {7, 8, 8}, 5},       {2, {-2, 7, 7}, 5},
        {2, {2, -2, 7}, 6},        {0, {0, -0.0F, 0}, 3},   {0, {-0.0F, -0.0F, -0.0F}, 1},
        {2, {NAN, NAN, NAN}, 2},   {NAN, {NAN, NAN, 1}, 4}, {2, {0, -0.0F, 0}, 5},
        {2, {NAN, -NAN, -NAN}, 5},
    };
    test_enter_folder();
    vxs_device_mesh *device_mesh = test_cpu(1);
    for (size_t i = 0; i < 2 * TEST_COUNT(cases); i++) {
        test_context("case %zu, half %zu", i / 2, i % 2);
        test_model *model = test_model_create(
            &SIZED(vxs_grid_desc, .background = &cases[i / 2].background, .half_storage = i % 2));
        for (size_t offset = 0; offset < VXS_LEAF_VOXELS; offset++) {
            bool active = offset % 100 == 50;
            test_model_set(model, test_leaf_coord(vxs_coord_of(-8, 0, 0), offset),
                           active ? &(float){(float)offset} : &cases[i / 2].inactive[offset % 3],
                           active);
        }
        test_bytes bytes = check_model(model, device_mesh, test_codecs[i % test_codec_count]);
        size_t mode_offset = test_locate_grid(bytes, 0).buffers + sizeof(vxs_mask);
        CHECK_EQUAL(bytes.data[mode_offset], cases[i / 2].mode);
    }
}

static void tiles_need_no_leaves_nearby(vxs_device_mesh *device_mesh)
{
    test_enter_folder();
    test_model *model = test_model_create(&SIZED(vxs_grid_desc, .background = &(float){2}));
    check_model(model, device_mesh, VXS_CODEC_DEFAULT);
    const uint32_t sides[] = {8, 128, 4096};
    for (int32_t i = 0; i < 6; i++) {
        vxs_tile tile = {{4096 * (i - 3), -4096 * i, 0}, sides[i / 2], (uint32_t)i % 2};
        test_model_add_tile(model, tile, &(float){-2});
    }
    check_model(model, device_mesh, VXS_CODEC_DEFAULT);
    test_model_set(model, vxs_coord_of(INT32_MIN, INT32_MAX, INT32_MIN), &(float){1}, true);
    test_model_set(model, vxs_coord_of(INT32_MAX, INT32_MIN, INT32_MAX), &(float){3}, true);
    check_model(model, device_mesh, VXS_CODEC_DEFAULT);
}

static void background_tiles_leave_no_trace(void)
{
    test_enter_folder();
    vxs_device_mesh *device_mesh = test_cpu(1);
    test_model *model = test_one_voxel_model("a");
    test_bytes plain = check_model(model, device_mesh, VXS_CODEC_NONE);
    for (uint32_t side = 8, i = 1; side <= 4096; side <<= 3 + i++) {
        test_model_add_tile(model, (vxs_tile){{8192 * (int32_t)i, 0, 0}, side, 0}, &(float){2});
    }
    test_bytes listed = check_model(model, device_mesh, VXS_CODEC_NONE);
    CHECK_EQUAL(listed.size, plain.size);
    CHECK_BYTES(listed.data, plain.data, plain.size);
}

static void run_backwards(void *user, size_t count, void (*task)(void *context, size_t i),
                          void *context)
{
    (void)user;
    while (count-- > 0) {
        task(context, count);
    }
}

static void threads_do_not_change_the_bytes(vxs_device_mesh *device_mesh)
{
    test_enter_folder();
    test_model *model = test_many_leaves();
    test_bytes expected = check_model(model, device_mesh, VXS_CODEC_DEFAULT);
    const uint32_t counts[] = {1, 3, 64};
    for (size_t i = 0; i < TEST_COUNT(counts); i++) {
        test_context("%u threads", counts[i]);
        vxs_device_mesh_options options = test_machine_options();
        options.threads = counts[i];
        options.parallel_for = counts[i] == 64 ? run_backwards : NULL;
        vxs_grid *grid = test_read_grid("a.vdb", 0, test_make_device_mesh(&options));
        test_bytes bytes = test_write_grid("b.vdb", grid, VXS_CODEC_DEFAULT, VXS_HALF_KEEP);
        CHECK_EQUAL(bytes.size, expected.size);
        CHECK_BYTES(bytes.data, expected.data, expected.size);
    }
}

static void the_uuid_follows_the_content(void)
{
    test_enter_folder();
    vxs_device_mesh *device_mesh = test_cpu(1);
    test_model *model = test_one_voxel_model("a");
    test_bytes before = check_model(model, device_mesh, VXS_CODEC_NONE);
    test_model_set(model, vxs_coord_of(1, 2, 3), &(float){-5}, true);
    test_bytes after = check_model(model, device_mesh, VXS_CODEC_NONE);
    CHECK(memcmp(before.data + TEST_VDB_UUID, after.data + TEST_VDB_UUID, 8) != 0);
}

static void reading_reports_progress_and_can_be_cancelled(void)
{
    test_enter_folder();
    vxs_device_mesh *device_mesh = test_cpu(1);
    test_write_grid("a.vdb", test_model_grid(test_many_leaves(), device_mesh), 0, 0);
    vxs_file *file = test_open("a.vdb");
    test_watcher watcher = {0};
    vxs_read_options options = SIZED(vxs_read_options, .progress = {test_watch, &watcher});
    MAKE_GRID(vxs_file_read_grid, file, 0, device_mesh, &options);
    CHECK(watcher.saw_middle && !watcher.was_misled && watcher.latest == 1);
    uint64_t used_bytes = test_describe(device_mesh).used_bytes;
    for (size_t call = watcher.calls; call > 0; call--) {
        watcher = (test_watcher){.cancel_at = call};
        vxs_grid *grid = NULL;
        CHECK_ERROR(vxs_file_read_grid(file, 0, device_mesh, &options, &grid), VXS_ERROR_CANCELLED,
                    "cancelled");
        CHECK(!grid && watcher.calls == call);
        CHECK_EQUAL(test_describe(device_mesh).used_bytes, used_bytes);
    }
}

TEST_MAIN(TEST(every_type_survives_every_codec), TEST(half_storage_rounds_to_nearest),
          TEST_PLAIN(half_storage_leaves_integers_whole),
          TEST_PLAIN(half_root_tiles_stay_exact_but_follow_the_background),
          TEST_PLAIN(half_overflow_is_an_error), TEST_PLAIN(inactive_values_take_the_shortest_mode),
          TEST(tiles_need_no_leaves_nearby), TEST_PLAIN(background_tiles_leave_no_trace),
          TEST_LARGE(threads_do_not_change_the_bytes), TEST_PLAIN(the_uuid_follows_the_content),
          TEST_PLAIN(reading_reports_progress_and_can_be_cancelled))
