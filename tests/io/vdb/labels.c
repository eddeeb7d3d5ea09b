/* Names, classes, metadata and transforms through .vdb files, and what other writers do. */
#include "../files.h"

static void set_entry(vxs_metadata *metadata, const char *name, const char *type, const void *value,
                      size_t size)
{
    CHECK_OK(vxs_metadata_set(metadata, &(vxs_metadata_entry){name, type, value, size}));
}

static void check_entry(const vxs_metadata *metadata, const char *name, const void *value,
                        size_t size)
{
    const vxs_metadata_entry *entry = vxs_metadata_find(metadata, name);
    CHECK_THAT(entry, "there is no entry %s", name);
    CHECK_EQUAL(entry->size, size);
    CHECK_BYTES(entry->value, value, size);
}

static vxs_grid_desc write_and_describe(const test_model *model, vxs_half half)
{
    vxs_device_mesh *device_mesh = test_cpu(1);
    test_write_grid("a.vdb", test_model_grid(model, device_mesh), VXS_CODEC_NONE, half);
    return test_grid_desc(test_read_grid("a.vdb", 0, device_mesh));
}

static void names_may_be_empty_or_repeated(void)
{
    const char *names[] = {"a", "", "a", "a\0360", "b", "", "d\xc3\xa9 \n\xff"};
    test_enter_folder();
    vxs_device_mesh *device_mesh = test_cpu(1);
    vxs_grid *grids[TEST_COUNT(names)];
    test_model *models[TEST_COUNT(names)];
    for (size_t i = 0; i < TEST_COUNT(names); i++) {
        models[i] = test_one_voxel_model(names[i]);
        test_model_set(models[i], vxs_coord_of(0, 0, 0), &(float){(float)i}, true);
        grids[i] = test_model_grid(models[i], device_mesh);
    }
    CHECK_OK(vxs_file_write_grids("A.VdB", TEST_COUNT(grids), grids, NULL));
    CHECK_EQUAL(vxs_file_grid_count(test_open("A.VdB")), TEST_COUNT(names));
    for (size_t i = 0; i < TEST_COUNT(names); i++) {
        vxs_grid *grid = test_read_grid("A.VdB", i, device_mesh);
        CHECK_STRING(test_grid_desc(grid).name, names[i]);
        test_check_grid(grid, models[i]);
    }
    test_offset_after(test_load("A.VdB"), "a\0361");
    vxs_file_grid_info entry = {.struct_size = sizeof entry};
    CHECK_ERROR(vxs_file_describe_grid(test_open("A.VdB"), 7, &entry), VXS_ERROR_ARGUMENT,
                "no grid 7");
}

static void metadata_is_kept_as_it_is(void)
{
    test_enter_folder();
    vxs_metadata *metadata = test_make_metadata(NULL);
    set_entry(metadata, "text", "string", "a\0b\xff", 4);
    set_entry(metadata, "empty", "string", "", 0);
    set_entry(metadata, "foreign", "quaternion", "12345", 5);
    set_entry(metadata, "file_origin", "string", "scan", 4);
    set_entry(metadata, "cache", "__delayedload", "123", 3);
    CHECK_OK(
        vxs_file_write_grids("b.vdb", 0, NULL, &SIZED(vxs_write_options, .metadata = metadata)));
    CHECK_EQUAL(vxs_file_grid_count(test_open("b.vdb")), 0);
    set_entry(metadata, "file_voxel_count", "int64", &(int64_t){99}, 8);
    test_model *model = test_one_voxel_model("");
    model->desc.metadata = metadata;
    const vxs_metadata *copies[] = {write_and_describe(model, VXS_HALF_KEEP).metadata,
                                    vxs_file_metadata(test_open("b.vdb"))};
    for (size_t i = 0; i < TEST_COUNT(copies); i++) {
        CHECK_EQUAL(vxs_metadata_count(copies[i]), 4);
        check_entry(copies[i], "text", "a\0b\xff", 4);
        check_entry(copies[i], "empty", "", 0);
        check_entry(copies[i], "foreign", "12345", 5);
        check_entry(copies[i], "file_origin", "scan", 4);
        CHECK_STRING(vxs_metadata_find(copies[i], "foreign")->type, "quaternion");
    }
    test_bytes bytes = test_load("a.vdb");
    size_t count = test_offset_after(bytes, "file_voxel_count") + strlen("sizeint64size");
    CHECK_BYTES(bytes.data + count, &(int64_t){1}, 8);
}

static void labels_are_corrected_only_where_they_are_wrong(void)
{
    test_enter_folder();
    vxs_metadata *metadata = test_make_metadata(NULL);
    set_entry(metadata, "name", "string", "old", 3);
    set_entry(metadata, "class", "string", "Fog Volume", 10);
    set_entry(metadata, "is_saved_as_half_float", "bool", "\1", 1);
    test_model *model = test_one_voxel_model("new");
    model->desc.metadata = metadata;
    model->desc.grid_class = VXS_CLASS_FOG;
    model->desc.half_storage = true;
    vxs_grid_desc desc = write_and_describe(model, VXS_HALF_KEEP);
    CHECK(desc.half_storage && desc.grid_class == VXS_CLASS_FOG);
    check_entry(desc.metadata, "name", "new", 3);
    check_entry(desc.metadata, "class", "Fog Volume", 10);
    check_entry(desc.metadata, "is_saved_as_half_float", "\1", 1);

    model->desc.grid_class = VXS_CLASS_UNKNOWN;
    desc = write_and_describe(model, VXS_HALF_NO);
    CHECK(!desc.half_storage && desc.grid_class == VXS_CLASS_UNKNOWN);
    check_entry(desc.metadata, "class", "unknown", 7);
    check_entry(desc.metadata, "is_saved_as_half_float", "\0", 1);

    model = test_one_voxel_model("");
    CHECK_EQUAL(vxs_metadata_count(write_and_describe(model, VXS_HALF_KEEP).metadata), 0);
    model->desc.grid_class = VXS_CLASS_LEVEL_SET;
    desc = write_and_describe(model, VXS_HALF_YES);
    check_entry(desc.metadata, "class", "level set", 9);
    check_entry(desc.metadata, "is_saved_as_half_float", "\1", 1);
}

static void transforms_take_the_simplest_map(void)
{
    static const struct {
        const char *map;
        vxs_transform transform;
    } cases[] = {
        {"\x0f\0\0\0UniformScaleMap", {.matrix = {{0.1, 0, 0, 0}, {0, 0.1, 0, 0}, {0, 0, 0.1, 0}}}},
        {"\x08\0\0\0ScaleMap", {.matrix = {{1, 0, 0, 0}, {0, -1, 0, 0}, {0, 0, 1, 0}}}},
        {"\x18\0\0\0UniformScaleTranslateMap",
         {.matrix = {{2, 0, 0, 0}, {0, 2, 0, 0.3}, {0, 0, 2, 0}}}},
        {"\x11\0\0\0ScaleTranslateMap", {.matrix = {{1, 0, 0, 4}, {0, 2, 0, 5}, {0, 0, 3, 6}}}},
        {"\x09\0\0\0AffineMap", {.matrix = {{1, 0.5, 0, 4}, {0, 2, 0, 5}, {0.1, 0, 3, 6}}}},
        {"\x13\0\0\0NonlinearFrustumMap",
         {VXS_TRANSFORM_FRUSTUM,
          {{2, 0, 0, 1}, {0, 2, 0, 0}, {0, 0, 2, 0}},
          {{0, -1, 2}, {10, 20, 30}, 0.25, 4}}},
    };
    test_enter_folder();
    for (size_t i = 0; i < TEST_COUNT(cases); i++) {
        const vxs_transform *expected = &cases[i].transform;
        test_model *model = test_one_voxel_model("a");
        model->desc.transform = expected;
        const vxs_transform *read = write_and_describe(model, VXS_HALF_KEEP).transform;
        CHECK_EQUAL(read->kind, expected->kind);
        CHECK_BYTES(read->matrix, expected->matrix, sizeof read->matrix);
        CHECK_BYTES(&read->frustum, &expected->frustum, sizeof read->frustum);
        test_bytes bytes = test_load("a.vdb");
        CHECK(memmem(bytes.data, bytes.size, cases[i].map, 4 + (size_t)cases[i].map[0]));
    }
}

static void values_without_a_vdb_type_are_refused(void)
{
    test_enter_folder();
    test_model *model = test_model_create(&SIZED(vxs_grid_desc, .name = "uv", .channels = 2));
    vxs_grid *grid = test_model_grid(model, test_cpu(1));
    CHECK_ERROR(vxs_file_write_grids("a.vdb", 1, &grid, NULL), VXS_ERROR_UNSUPPORTED,
                "\"uv\": .vdb has no type");
}

static test_bytes write_two_grids(test_model *models[2], vxs_device_mesh *device_mesh)
{
    vxs_grid *grids[2];
    for (size_t i = 0; i < 2; i++) {
        models[i] = test_model_random(&(test_recipe){.seed = i, .active_tiles = 128});
        grids[i] = test_model_grid(models[i], device_mesh);
    }
    CHECK_OK(vxs_file_write_grids("a.vdb", 2, grids, NULL));
    return test_load("a.vdb");
}

static void files_without_offsets_are_walked(void)
{
    test_enter_folder();
    vxs_device_mesh *device_mesh = test_cpu(2);
    test_model *models[2];
    test_bytes bytes = write_two_grids(models, device_mesh);
    memset(bytes.data + test_locate_grid(bytes, 1).offsets, 0, 24);
    memset(bytes.data + test_locate_grid(bytes, 0).offsets, 0, 24);
    bytes.data[TEST_VDB_HAS_OFFSETS] = 0;
    test_save("a.vdb", bytes.data, bytes.size);
    for (size_t i = 0; i < 2; i++) {
        test_check_grid(test_read_grid("a.vdb", i, device_mesh), models[i]);
    }
    bytes.data[test_offset_after(bytes, "Tree_")] = 'b';
    test_save("a.vdb", bytes.data, bytes.size);
    vxs_file *file = NULL;
    CHECK_ERROR(vxs_file_open("a.vdb", &file), VXS_ERROR_UNSUPPORTED, "\"bloat\", and in a file");
}

static void unknown_types_are_listed_and_refused(void)
{
    test_enter_folder();
    vxs_device_mesh *device_mesh = test_cpu(2);
    test_model *models[2];
    test_bytes bytes = write_two_grids(models, device_mesh);
    bytes.data[test_offset_after(bytes, "Tree_float_")] = '4';
    test_save("a.vdb", bytes.data, bytes.size);
    vxs_file_grid_info entry = {.struct_size = sizeof entry};
    CHECK_OK(vxs_file_describe_grid(test_open("a.vdb"), 0, &entry));
    CHECK(!entry.readable);
    CHECK_STRING(entry.type_name, "Tree_float_4_4_3");
    vxs_grid *grid = NULL;
    CHECK_ERROR(vxs_file_read_grid(test_open("a.vdb"), 0, device_mesh, NULL, &grid),
                VXS_ERROR_UNSUPPORTED, "type \"Tree_float_4_4_3\"");
    test_check_grid(test_read_grid("a.vdb", 1, device_mesh), models[1]);
}

/* A mask's last leaf is a bool's without its 64 bytes of values. */
static void masks_pass_through(void)
{
    test_enter_folder();
    vxs_device_mesh *device_mesh = test_cpu(1);
    test_model *model = test_model_create(&SIZED(vxs_grid_desc, .type = VXS_TYPE_BOOL));
    test_model_set(model, vxs_coord_of(1, 2, 3), "\1", true);
    test_bytes bytes = test_write_grid("a.vdb", test_model_grid(model, device_mesh), 0, 0);
    unsigned char *type_name = bytes.data + test_offset_after(bytes, "Tree_");
    memcpy(type_name, (const char[]){'m', 'a', 's', 'k'}, 4);
    bytes.data[TEST_VDB_HAS_OFFSETS] = 0;
    test_save("a.vdb", bytes.data, bytes.size - sizeof(vxs_mask));
    model->desc.type = VXS_TYPE_MASK;
    vxs_grid *mask = test_read_grid("a.vdb", 0, device_mesh);
    test_check_grid(mask, model);
    test_write_grid("b.vdb", mask, 0, 0);
    test_check_grid(test_read_grid("b.vdb", 0, device_mesh), model);
}

static void unsorted_and_repeated_entries_are_read(void)
{
    test_enter_folder();
    vxs_metadata *metadata = NULL;
    CHECK_OK(vxs_metadata_create(NULL, &metadata));
    set_entry(metadata, "key1", "string", "first", 5);
    set_entry(metadata, "key2", "string", "second", 6);
    set_entry(metadata, "key3", "string", "third", 5);
    CHECK_OK(
        vxs_file_write_grids("a.vdb", 0, NULL, &SIZED(vxs_write_options, .metadata = metadata)));
    vxs_metadata_release(metadata);
    test_bytes bytes = test_load("a.vdb");
    bytes.data[test_offset_after(bytes, "key1") - 1] = '3';
    test_save("a.vdb", bytes.data, bytes.size);
    const vxs_metadata *read = vxs_file_metadata(test_open("a.vdb"));
    CHECK_EQUAL(vxs_metadata_count(read), 2);
    check_entry(read, "key2", "second", 6);
    check_entry(read, "key3", "third", 5);
}

static const void *leaves_of(const vxs_grid *grid)
{
    vxs_segment segment = {.struct_size = sizeof segment};
    CHECK_OK(vxs_grid_segment(grid, 0, 0, &segment));
    return segment.data;
}

static void instances_share_one_tree(void)
{
    test_enter_folder();
    vxs_device_mesh *device_mesh = test_cpu(2);
    test_model *model = test_model_random(&(test_recipe){.seed = 1, .active_tiles = 128});
    vxs_grid *grid = test_model_grid(model, device_mesh);
    vxs_grid *other = test_model_grid(test_one_voxel_model("other"), device_mesh);
    vxs_transform coarse = vxs_transform_uniform(4);
    vxs_grid *grids[] = {
        other, grid,
        MAKE_GRID(vxs_grid_relabel, grid, &SIZED(vxs_grid_desc, .name = "b", .transform = &coarse)),
        MAKE_GRID(vxs_grid_relabel, other, &SIZED(vxs_grid_desc, .half_storage = true))};
    CHECK_OK(vxs_file_write_grids("a.vdb", TEST_COUNT(grids), grids, NULL));
    test_bytes bytes = test_load("a.vdb");
    CHECK_EQUAL(test_locate_grid(bytes, 2).buffers, 0);
    CHECK(test_locate_grid(bytes, 3).buffers != 0); /* it is stored in another width */

    /* The file does not keep a tree alive, and a relabelled grid does. */
    vxs_file *file = NULL;
    vxs_grid *first = NULL;
    CHECK_OK(vxs_file_open("a.vdb", &file));
    CHECK_OK(vxs_file_read_grid(file, 1, device_mesh, NULL, &first));
    vxs_grid_release(first);
    CHECK_OK(vxs_file_read_grid(file, 2, device_mesh, NULL, &first));
    CHECK_STRING(test_grid_desc(first).name, "b");
    vxs_grid *kept = MAKE_GRID(vxs_grid_relabel, first, &SIZED(vxs_grid_desc, .name = "kept"));
    vxs_grid_release(first);
    vxs_grid *parent = MAKE_GRID(vxs_file_read_grid, file, 1, device_mesh, NULL);
    vxs_grid *instance = MAKE_GRID(vxs_file_read_grid, file, 2, device_mesh, NULL);
    vxs_grid *elsewhere = MAKE_GRID(vxs_file_read_grid, file, 1, test_cpu(1), NULL);
    vxs_file_release(file);
    CHECK(leaves_of(parent) == leaves_of(kept) && leaves_of(instance) == leaves_of(kept));
    CHECK(leaves_of(elsewhere) != leaves_of(kept));
    CHECK_BYTES(test_grid_desc(instance).transform->matrix, coarse.matrix, sizeof coarse.matrix);
    test_check_grid(parent, model);
    test_check_grid(elsewhere, model);
}

static void damage_to_one_grid_spares_the_others(void)
{
    test_enter_folder();
    vxs_device_mesh *device_mesh = test_cpu(2);
    test_model *models[2];
    test_bytes bytes = write_two_grids(models, device_mesh);
    test_vdb_grid first = test_locate_grid(bytes, 0);
    size_t scale = test_offset_after(bytes, "ScaleMap");
    size_t tree = scale + 15 * sizeof(double);
    /* Each adds to the damage before it, earlier in the grid. */
    const struct {
        size_t begin, end;
        const char *message;
    } damages[] = {{first.buffers, first.end, "masks"},
                   {tree, first.buffers, "buffers"},
                   {scale, tree, "damaged at byte"},
                   {scale - 1, scale, "unknown map type"},
                   {first.flags + 4, scale, "metadata entries"},
                   {first.flags, first.flags + 4, "flags"}};
    for (size_t i = 0; i < TEST_COUNT(damages); i++) {
        memset(bytes.data + damages[i].begin, 0xFF, damages[i].end - damages[i].begin);
        test_save("a.vdb", bytes.data, bytes.size);
        vxs_file *file = test_open("a.vdb");
        CHECK_EQUAL(vxs_file_grid_count(file), 2);
        vxs_grid *grid = NULL;
        CHECK_ERROR(vxs_file_read_grid(file, 0, device_mesh, NULL, &grid), VXS_ERROR_FORMAT,
                    damages[i].message);
        test_check_grid(MAKE_GRID(vxs_file_read_grid, file, 1, device_mesh, NULL), models[1]);
    }
}

TEST_MAIN(TEST_PLAIN(unsorted_and_repeated_entries_are_read), TEST_PLAIN(instances_share_one_tree),
          TEST_PLAIN(damage_to_one_grid_spares_the_others),
          TEST_PLAIN(names_may_be_empty_or_repeated), TEST_PLAIN(metadata_is_kept_as_it_is),
          TEST_PLAIN(labels_are_corrected_only_where_they_are_wrong),
          TEST_PLAIN(transforms_take_the_simplest_map),
          TEST_PLAIN(values_without_a_vdb_type_are_refused),
          TEST_PLAIN(files_without_offsets_are_walked),
          TEST_PLAIN(unknown_types_are_listed_and_refused), TEST_PLAIN(masks_pass_through))
