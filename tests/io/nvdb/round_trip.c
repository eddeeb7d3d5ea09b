/* Grids through .nvdb files. */
#include "memory_files.h"

static test_model *tiled_model(vxs_type type, uint32_t channels)
{
    return test_model_random(&(test_recipe){.seed = 3 + type + channels,
                                            .type = type,
                                            .channels = channels,
                                            .reach = 1,
                                            .active_tiles = 4096,
                                            .inactive_tiles = 4096});
}

static test_bytes check_round_trip(const test_model *model, vxs_device_mesh *device_mesh,
                                   vxs_codec codec)
{
    test_bytes bytes =
        nvdb_write(test_model_grid(model, device_mesh), NVDB_OPTIONS(.codec = codec));
    vxs_grid *read = nvdb_read(bytes, 0, device_mesh);
    test_record_bytes(bytes.data, bytes.size);
    test_record_grid(read);
    if (test_is_first_machine()) {
        test_check_grid(read, model);
    }
    return bytes;
}

static vxs_codec fastest_codec(void)
{
    return test_codecs[test_codec_count - 1];
}

static void the_bytes_are_the_same_on_every_machine(vxs_device_mesh *device_mesh)
{
    check_round_trip(tiled_model(VXS_TYPE_FLOAT, 1), device_mesh, fastest_codec());
}

static void every_type_survives(void)
{
    static const test_recipe kinds[] = {
        {.type = VXS_TYPE_FLOAT, .channels = 3},  {.type = VXS_TYPE_FLOAT, .channels = 4},
        {.type = VXS_TYPE_DOUBLE, .channels = 1}, {.type = VXS_TYPE_DOUBLE, .channels = 3},
        {.type = VXS_TYPE_DOUBLE, .channels = 4}, {.type = VXS_TYPE_INT32, .channels = 1},
        {.type = VXS_TYPE_INT64, .channels = 1},  {.type = VXS_TYPE_BOOL, .channels = 1}};
    vxs_device_mesh *cpu = test_cpu(2);
    for (size_t i = 0; i < TEST_COUNT(kinds); i++) {
        test_context("kind %zu", i);
        check_round_trip(tiled_model(kinds[i].type, kinds[i].channels), cpu, VXS_CODEC_NONE);
    }
    vxs_grid *mask = MAKE_GRID(vxs_grid_cast, test_model_grid(tiled_model(VXS_TYPE_BOOL, 1), cpu),
                               VXS_TYPE_MASK, NULL);
    check_round_trip(test_model_read(mask), cpu, VXS_CODEC_NONE);
}

static void many_leaves_survive_every_codec_on_any_threads(void)
{
    test_model *model = test_many_leaves();
    vxs_grid *grid = test_model_grid(model, test_cpu(7));
    test_enter_folder();
    for (size_t i = 0; i < test_codec_count; i++) {
        test_context("codec %d", test_codecs[i]);
        test_bytes in_memory = check_round_trip(model, test_cpu(1), test_codecs[i]);
        test_bytes on_disk = test_write_grid("a.nvdb", grid, test_codecs[i], VXS_HALF_KEEP);
        CHECK_EQUAL(on_disk.size, in_memory.size);
        CHECK_BYTES(on_disk.data, in_memory.data, on_disk.size);
        test_check_grid(test_read_grid("a.nvdb", 0, vxs_grid_device_mesh(grid)), model);
    }
}

/* Random bits fill a whole piece and the remainder, which blosc then cannot shrink. */
static void values_that_do_not_compress_survive(void)
{
    test_model *model =
        test_model_create(&SIZED(vxs_grid_desc, .type = VXS_TYPE_DOUBLE, .channels = 4));
    for (int32_t i = 0; i < 180; i++) {
        test_model_set(model, (vxs_coord){0, i / 16 * 8, i % 16 * 8}, model->desc.background, true);
    }
    test_random_bytes(&(test_random){1}, model->values,
                      model->leaf_count * 512 * model->value_size);
    test_random_bytes(&(test_random){2}, model->masks, model->leaf_count * sizeof(vxs_mask));
    check_round_trip(model, test_cpu(2), fastest_codec());
}

static void empty_grids_and_far_corners_survive(void)
{
    vxs_device_mesh *cpu = test_cpu(1);
    for (size_t i = 0; i < test_codec_count; i++) {
        test_model *model = test_model_create(&SIZED(vxs_grid_desc, .background = &(float){-0.0F}));
        check_round_trip(model, cpu, test_codecs[i]);
        test_model_add_tile(model, (vxs_tile){{INT32_MAX - 4095, 0, INT32_MIN}, 4096, true},
                            &(float){NAN});
        check_round_trip(model, cpu, test_codecs[i]);
        test_model_set(model, (vxs_coord){INT32_MIN, INT32_MIN, INT32_MIN}, &(float){0}, false);
        test_model_set(model, (vxs_coord){INT32_MAX, INT32_MAX, INT32_MAX}, &(float){INFINITY},
                       true);
        check_round_trip(model, cpu, test_codecs[i]);
    }
    CHECK_EQUAL(vxs_file_grid_count(nvdb_open(nvdb_write_all(NULL, 0, NULL))), 0);
}

static void names_classes_and_transforms_survive(void)
{
    char long_name[400] = "";
    memset(long_name, 'n', sizeof long_name - 1);
    const char *names[] = {"", "twice", "twice", long_name + 144, long_name + 143, long_name};
    vxs_transform sheared = {.matrix = {{1, 0.25, 0, -7}, {0, 0, -2, 0.1}, {0.5, 3, 0, 1e9}}};
    vxs_grid *voxel = test_model_grid(test_one_voxel_model(""), test_cpu(1));
    vxs_grid *grids[TEST_COUNT(names)];
    for (size_t i = 0; i < TEST_COUNT(names); i++) {
        grids[i] = MAKE_GRID(
            vxs_grid_relabel, voxel,
            &SIZED(vxs_grid_desc, .name = names[i], .grid_class = i % 3, .transform = &sheared));
    }
    test_bytes bytes = nvdb_write_all(grids, TEST_COUNT(grids), NULL);
    CHECK_EQUAL(vxs_file_grid_count(nvdb_open(bytes)), TEST_COUNT(names));
    for (size_t i = 0; i < TEST_COUNT(names); i++) {
        vxs_grid_desc desc = test_grid_desc(nvdb_read(bytes, i, vxs_grid_device_mesh(voxel)));
        CHECK_STRING(desc.name, names[i]);
        CHECK_EQUAL(desc.grid_class, i % 3);
        CHECK_BYTES(desc.transform->matrix, sheared.matrix, sizeof sheared.matrix);
    }
}

static void check_widened(vxs_device_mesh *device_mesh, vxs_type type, uint32_t channels,
                          vxs_type wide, const char *warning)
{
    test_model *model = tiled_model(type, channels);
    test_bytes bytes =
        nvdb_write(test_model_grid(model, device_mesh), NVDB_OPTIONS(.codec = VXS_CODEC_NONE));
    CHECK(strstr(test_take_warnings(), warning));
    vxs_grid *read = nvdb_read(bytes, 0, device_mesh);
    CHECK_EQUAL(test_grid_desc(read).type, wide);
    test_check_grid(MAKE_GRID(vxs_grid_cast, read, type, NULL), model);
}

static void what_the_format_lacks_is_widened_or_named(vxs_device_mesh *device_mesh)
{
    if (!test_is_first_machine()) {
        return;
    }
    check_widened(device_mesh, VXS_TYPE_HALF, 1, VXS_TYPE_FLOAT, "is widened to float");
    check_widened(device_mesh, VXS_TYPE_INT32, 3, VXS_TYPE_DOUBLE, "is widened to vec3d");

    vxs_metadata *metadata = test_make_metadata(NULL);
    CHECK_OK(
        vxs_metadata_set(metadata, &(vxs_metadata_entry){"class", "string", "fog volume", 10}));
    static const vxs_metadata_entry defaults[] = {{"is_local_space", "bool", "", 1},
                                                  {"vector_type", "string", "invariant", 9},
                                                  {"value_type", "string", "float", 5}};
    for (size_t i = 0; i < TEST_COUNT(defaults); i++) {
        CHECK_OK(vxs_metadata_set(metadata, &defaults[i]));
    }
    vxs_grid_desc desc = SIZED(vxs_grid_desc, .grid_class = VXS_CLASS_FOG, .metadata = metadata);
    nvdb_write(test_model_grid(test_model_create(&desc), device_mesh), NULL);
    CHECK_STRING(test_take_warnings(), "");
    CHECK_OK(vxs_metadata_set(metadata, &(vxs_metadata_entry){"is_local_space", "bool", "\1", 1}));
    nvdb_write(test_model_grid(test_model_create(&desc), device_mesh), NULL);
    CHECK(strstr(test_take_warnings(), "loses \"is_local_space\""));
    vxs_metadata_remove(metadata, "is_local_space");
    CHECK_OK(vxs_metadata_set(metadata, &(vxs_metadata_entry){"shot", "string", "12", 2}));
    desc.channels = 3;
    nvdb_write(test_model_grid(test_model_create(&desc), device_mesh),
               NVDB_OPTIONS(.metadata = metadata));
    const char *warnings = test_take_warnings();
    CHECK(strstr(warnings, "loses its class") && strstr(warnings, "\"\" loses \"shot\"") &&
          strstr(warnings, "the file loses \"shot\""));
}

static void what_it_cannot_hold_is_refused(void)
{
    vxs_device_mesh *cpu = test_cpu(1);
    vxs_transform frustum = vxs_transform_uniform(1);
    frustum.kind = VXS_TRANSFORM_FRUSTUM;
    frustum.frustum.max[0] = frustum.frustum.max[1] = frustum.frustum.max[2] = 9;
    frustum.frustum.taper = frustum.frustum.depth = 0.5;
    const struct {
        vxs_grid_desc desc;
        const char *words;
    } cases[] = {
        {SIZED(vxs_grid_desc, .name = "lens", .transform = &frustum),
         "\"lens\": .nvdb cannot hold a frustum"},
        {SIZED(vxs_grid_desc, .channels = 2), "no type for 2 channels"},
        {SIZED(vxs_grid_desc, .channels = 16), "no type for 16 channels"},
        {SIZED(vxs_grid_desc, .type = VXS_TYPE_INT64, .channels = 3), "no type for 3"},
        {SIZED(vxs_grid_desc, .type = VXS_TYPE_BYTES, .element_size = 4), "no type for 1"}};
    for (size_t i = 0; i < TEST_COUNT(cases); i++) {
        vxs_grid *grid = test_model_grid(test_model_create(&cases[i].desc), cpu);
        CHECK_ERROR(nvdb_try_write(grid, NULL), VXS_ERROR_UNSUPPORTED, cases[i].words);
    }
}

static void progress_moves_forward_and_can_cancel(void)
{
    vxs_grid *grid = test_model_grid(test_many_leaves(), test_cpu(1));
    test_watcher watchers[] = {{0}, {0}, {.cancel_at = 3}, {.cancel_at = 3}};
    vxs_write_options options =
        SIZED(vxs_write_options, .codec = VXS_CODEC_NONE, .progress = {test_watch, &watchers[0]});
    vxs_file *file = nvdb_open(nvdb_write_all((vxs_grid *[]){grid, grid}, 2, &options));
    vxs_read_options reading = SIZED(vxs_read_options, .progress = {test_watch, &watchers[1]});
    MAKE_GRID(vxs_file_read_grid, file, 1, vxs_grid_device_mesh(grid), &reading);
    for (size_t i = 0; i < 2; i++) {
        CHECK(watchers[i].saw_middle && !watchers[i].was_misled && watchers[i].latest == 1);
    }
    options.progress.user = &watchers[2];
    reading.progress.user = &watchers[3];
    vxs_grid *none = NULL;
    CHECK_ERROR(nvdb_try_write(grid, &options), VXS_ERROR_CANCELLED, "");
    CHECK_ERROR(vxs_file_read_grid(file, 0, vxs_grid_device_mesh(grid), &reading, &none),
                VXS_ERROR_CANCELLED, "");
}

TEST_MAIN(TEST(the_bytes_are_the_same_on_every_machine), TEST_PLAIN(every_type_survives),
          TEST_PLAIN(many_leaves_survive_every_codec_on_any_threads),
          TEST_PLAIN(values_that_do_not_compress_survive),
          TEST_PLAIN(empty_grids_and_far_corners_survive),
          TEST_PLAIN(names_classes_and_transforms_survive),
          TEST_LARGE(what_the_format_lacks_is_widened_or_named),
          TEST_PLAIN(what_it_cannot_hold_is_refused),
          TEST_PLAIN(progress_moves_forward_and_can_cancel))
