/* Grids through each dense format and back. */
#include "../files.h"

static const char *const names[] = {"a.npy", "a.nrrd", "a.vol",
#ifdef HAVE_NIFTI
                                    "a.nii", "a.nii.gz"
#endif
};

static const vxs_transform tilted = {
    .matrix = {{0, -0.5, 0, 10}, {0.25, 0, 0, -20}, {0, 0.125, 2, 30}}};
static const vxs_transform upright = {.matrix = {{0.5, 0, 0, 1}, {0, 0.25, 0, -2}, {0, 0, 2, 3}}};

static void release_bytes(void *bytes)
{
    vxs_bytes_release(bytes);
}

static vxs_bytes write_memory(const char *name, vxs_grid *grid, const vxs_write_options *options)
{
    vxs_bytes *bytes = test_alloc(1, sizeof *bytes);
    test_defer(release_bytes, bytes);
    CHECK_OK(vxs_file_write_grids_memory(name, 1, &grid, options, bytes));
    return *bytes;
}

static vxs_grid *read_memory(const char *name, vxs_bytes bytes, vxs_device_mesh *device_mesh,
                             const vxs_read_options *options)
{
    vxs_file *file = NULL;
    vxs_grid *grid = NULL;
    CHECK_OK(vxs_file_open_memory(name, bytes.size, bytes.data, &file));
    vxs_status status = vxs_file_read_grid(file, 0, device_mesh, options, &grid);
    vxs_file_release(file);
    CHECK_OK(status);
    return test_own_grid(grid);
}

static vxs_grid *through(const char *name, vxs_grid *grid, const vxs_read_options *options)
{
    return read_memory(name, write_memory(name, grid, NULL), vxs_grid_device_mesh(grid), options);
}

static vxs_grid *line_grid(vxs_device_mesh *device_mesh, vxs_grid_desc desc, int32_t count,
                           const void *values)
{
    return MAKE_GRID(vxs_grid_from_dense, device_mesh, &desc,
                     &SIZED(vxs_dense, .box.max.x = count - 1), values);
}

static void check_warned(const char *words)
{
    const char *warnings = test_take_warnings();
    CHECK_THAT(strstr(warnings, words), "warned \"%s\", not \"%s\"", warnings, words);
}

static vxs_coord last_voxel(const vxs_grid *grid)
{
    vxs_coord last;
    const vxs_metadata_entry *entry =
        vxs_metadata_find(test_grid_desc(grid).metadata, VXS_DENSE_MAX);
    CHECK(entry);
    memcpy(&last, entry->value, sizeof last);
    return last;
}

/* The copy starts at index 0, and is active exactly where it is not zero. */
static void check_copy(const test_model *model, vxs_box box, const vxs_grid *copy)
{
    vxs_coord last = {box.max.x - box.min.x, box.max.y - box.min.y, box.max.z - box.min.z};
    CHECK_BYTES((vxs_coord[]){last_voxel(copy)}, &last, sizeof last);
    const test_model *read = test_model_read(copy);
    uint64_t active_count = 0;
    for (size_t i = 0; i < test_box_volume(box); i++) {
        test_voxel expected = test_model_at(model, test_box_coord(box, i));
        test_voxel found = test_model_at(read, test_box_coord((vxs_box){.max = last}, i));
        bool active = false;
        for (uint32_t c = 0; c < model->desc.channels; c++) {
            double number = test_model_number(model, expected.value, c);
            CHECK_EXACT(test_model_number(read, found.value, c), number);
            active |= number != 0;
        }
        CHECK_EQUAL(found.active, active);
        active_count += active;
    }
    CHECK_EQUAL(test_model_active_voxels(read), active_count);
}

static void check_origin(const vxs_grid *copy, const vxs_transform *original, vxs_coord first)
{
    const vxs_transform *transform = test_grid_desc(copy).transform;
    double origin[3];
    vxs_transform_to_world(original, (double[]){first.x, first.y, first.z}, origin);
    for (int row = 0; row < 3; row++) {
        for (int column = 0; column < 4; column++) {
            CHECK_EXACT(transform->matrix[row][column],
                        column < 3 ? original->matrix[row][column] : origin[row]);
        }
    }
}

static void values_box_and_place_survive(vxs_device_mesh *device_mesh)
{
    for (size_t i = 0; i < 2 * TEST_COUNT(names); i++) {
        const char *name = names[i / 2];
        test_context("%s, case %zu", name, i);
        bool is_npy = strcmp(name, "a.npy") == 0, is_vol = strcmp(name, "a.vol") == 0;
        test_model *model =
            test_model_random(&(test_recipe){.seed = 1 + i,
                                             .channels = i % 2 ? 3 : 1,
                                             .reach = 1,
                                             .active_tiles = 8,
                                             .zero_background = true,
                                             .transform = is_vol ? &upright : &tilted});
        vxs_grid *grid = test_model_grid(model, device_mesh);
        vxs_bytes bytes = write_memory(name, grid, NULL);
        test_record_bytes(bytes.data, bytes.size);
        vxs_grid *copy = read_memory(name, bytes, device_mesh, NULL);
        test_record_grid(copy);
        vxs_box box = test_grid_statistics(grid).bbox;
        if (test_is_first_machine()) {
            check_copy(model, box, copy);
        }
        if (is_npy) {
            check_warned("orientation is lost");
        } else {
            check_origin(copy, model->desc.transform, box.min);
        }
        /* A machine that overflows says so. */
        const char *warnings = test_take_warnings();
        CHECK_STRING(test_machine_options().device_memory ? "" : warnings, "");
    }
}

/* These are cut into pieces by planes, by rows and within a row, and cross nodes of every level. */
static void large_boxes_are_pieced_together(void)
{
    static const vxs_coord lasts[] = {{60, 50, 140}, {400, 340, 1}, {140000, 1, 0}, {0, 1, 140000}};
    const char *const chosen[] = {names[TEST_COUNT(names) - 1], "a.nrrd", "a.vol", "a.npy"};
    vxs_device_mesh *one = test_cpu(1), *three = test_cpu(3);
    for (size_t i = 0; i < TEST_COUNT(lasts); i++) {
        vxs_box box = {.max = lasts[i]};
        const char *name = chosen[i];
        test_context("%s, box %zu", name, i);
        test_model *model = test_model_create(&SIZED(vxs_grid_desc, .channels = i ? 1 : 3));
        for (size_t n = 0; n < test_box_volume(box); n += 1009) {
            test_model_set(model, test_box_coord(box, n), (float[]){(float)n + 1, 0, -1}, true);
        }
        test_model_set(model, box.max, (float[]){7, 8, 9}, true);
        vxs_bytes bytes = write_memory(name, test_model_grid(model, one), NULL);
        vxs_bytes again = write_memory(name, test_model_grid(model, three), NULL);
        CHECK_EQUAL(again.size, bytes.size);
        CHECK_BYTES(again.data, bytes.data, bytes.size);
        test_check_grid(read_memory(name, bytes, one, NULL), model);
    }
}

static void the_box_outlasts_empty_margins_and_vdb(vxs_device_mesh *device_mesh)
{
    const float values[] = {1, 1, 5, 1, 1};
    vxs_grid *full = line_grid(device_mesh, SIZED(vxs_grid_desc, .name = ""), 5, values);
    vxs_bytes bytes = write_memory("a.nrrd", full, NULL);
    vxs_grid *scan =
        read_memory("a.nrrd", bytes, device_mesh, &SIZED(vxs_read_options, .background = 1));
    CHECK_EQUAL(test_grid_statistics(scan).active_voxels, 1);
    vxs_bytes again = write_memory("a.nrrd", through("a.vdb", scan, NULL), NULL);
    CHECK_EQUAL(again.size, bytes.size);
    CHECK_BYTES(again.data, bytes.data, bytes.size);

    bytes = write_memory("a.nrrd", scan, &SIZED(vxs_write_options, .active_box = true));
    vxs_grid *cropped = read_memory("a.nrrd", bytes, device_mesh, NULL);
    CHECK_EQUAL(last_voxel(cropped).x, 0);
    CHECK_EXACT(test_grid_desc(cropped).transform->matrix[0][3], 2);
    CHECK_STRING(test_take_warnings(), "");
    vxs_grid_desc in_small_box = test_grid_desc(cropped);
    write_memory("a.nrrd", MAKE_GRID(vxs_grid_relabel, full, &in_small_box), NULL);
    check_warned("leaves out active voxels");
}

static void read_options_apply(vxs_device_mesh *device_mesh)
{
    const float values[] = {2.25F, NAN, 1.5F, 2.75F, -INFINITY};
    vxs_grid *grid = line_grid(device_mesh, SIZED(vxs_grid_desc, .transform = &tilted), 5, values);
    vxs_read_options options =
        SIZED(vxs_read_options, .background = 2, .tolerance = 0.5, .axes = VXS_AXES_ZYX);
    vxs_grid *read = through("a.nrrd", grid, &options);
    test_model *expected = test_model_create(&SIZED(vxs_grid_desc, .background = &(float){2}));
    for (int32_t z = 1; z < 5; z += z == 1 ? 2 : 1) {
        test_model_set(expected, (vxs_coord){0, 0, z}, &values[z], true);
    }
    test_check_grid(read, expected);
    CHECK_EQUAL(last_voxel(read).z, 4);
    vxs_transform swapped = {.matrix = {{0, -0.5, 0, 10}, {0, 0, 0.25, -20}, {2, 0.125, 0, 30}}};
    check_origin(read, &swapped, (vxs_coord){0, 0, 0});

    options.voxel_size = (double[]){0.5, 0.25, 2};
    options.origin = (double[]){1, -2, 3};
    check_origin(through("a.npy", grid, &options), &upright, (vxs_coord){0, 0, 0});
    const vxs_transform *resized = test_grid_desc(through("a.nrrd", grid, &options)).transform;
    CHECK_EXACT(resized->matrix[2][0], 0.5);
    CHECK_EXACT(resized->matrix[1][2], 2);
    CHECK_EXACT(resized->matrix[1][3], -2);
    test_take_warnings();
}

static void rounding_is_never_silent(vxs_device_mesh *device_mesh)
{
    const int64_t wholes[] = {1 << 24, (1 << 24) + 1, INT64_MIN, INT64_MAX, (INT64_C(1) << 60) + 1};
    vxs_grid *grid =
        line_grid(device_mesh, SIZED(vxs_grid_desc, .type = VXS_TYPE_INT64), 5, wholes);
    test_check_grid(through("a.nrrd", grid, NULL), test_model_read(grid));
    vxs_bytes none;
    CHECK_ERROR(vxs_file_write_grids_memory("a.vol", 1, &grid, NULL, &none), VXS_ERROR_RANGE,
                "holds these integers exactly");
    write_memory(
        "a.vol",
        MAKE_GRID(vxs_grid_cast,
                  line_grid(device_mesh, SIZED(vxs_grid_desc, .type = VXS_TYPE_INT64), 2, wholes),
                  VXS_TYPE_DOUBLE, NULL),
        NULL);
    check_warned("1 values were rounded");

    const double fine[] = {0.1, 1e300};
    grid = line_grid(device_mesh, SIZED(vxs_grid_desc, .type = VXS_TYPE_DOUBLE), 2, fine);
    test_check_grid(through("a.npy", grid, NULL), test_model_read(grid));
    CHECK_ERROR(vxs_file_write_grids_memory("a.vol", 1, &grid, NULL, &none), VXS_ERROR_RANGE,
                "too large for a 32-bit float");
    vxs_write_options halved = SIZED(vxs_write_options, .half = VXS_HALF_YES);
    CHECK_ERROR(vxs_file_write_grids_memory("a.npy", 1, &grid, &halved, &none), VXS_ERROR_RANGE,
                "too large for a 16-bit float");

    grid = line_grid(device_mesh, SIZED(vxs_grid_desc, .name = ""), 2, (float[]){0.5F, 65504});
    vxs_bytes halves = write_memory("a.npy", grid, &halved);
    vxs_grid *read = read_memory("a.npy", halves, device_mesh, NULL);
    test_check_grid(read, test_model_read(grid));
    CHECK_EQUAL(write_memory("a.npy", read, NULL).size, halves.size);
    CHECK_STRING(test_take_warnings(), "");
}

/* An unsigned type's negated background wraps round, and a wider type's does not. */
static void narrow_integers_are_widened_without_loss(vxs_device_mesh *device_mesh)
{
    static const vxs_type types[] = {VXS_TYPE_UINT8, VXS_TYPE_INT8, VXS_TYPE_UINT16, VXS_TYPE_INT16,
                                     VXS_TYPE_UINT32};
    const int32_t background = 5, negated = -5, active = -2;
    for (size_t i = 0; i < 2 * TEST_COUNT(types); i++) {
        const char *name = i % 2 ? "a.nvdb" : "a.vdb";
        vxs_type type = types[i / 2];
        test_context("%s, %s", name, vxs_type_info_of(type)->name);
        test_model *model =
            test_model_create(&SIZED(vxs_grid_desc, .type = type, .background = &background));
        test_model_add_tile(model, (vxs_tile){{8, 0, 0}, 8, 0}, &negated);
        test_model_add_tile(model, (vxs_tile){{4096, 0, 0}, 4096, 0}, &negated);
        test_model_set(model, (vxs_coord){0, 0, 0}, &active, true);
        test_model_set(model, (vxs_coord){0, 0, 1}, &negated, false);
        vxs_grid *grid = test_model_grid(model, device_mesh), *wide = through(name, grid, NULL);
        CHECK_EXACT(test_grid_statistics(grid).mean[0], vxs_type_to_double(type, &active));
        CHECK_EXACT(test_grid_statistics(wide).max[0], vxs_type_to_double(type, &active));
        test_check_grid(MAKE_GRID(vxs_grid_cast, wide, type, NULL), model);
    }
    test_take_warnings();
}

static void what_cannot_be_held_is_named(vxs_device_mesh *device_mesh)
{
    const float values[] = {1, 2};
    vxs_transform frustum = vxs_transform_uniform(1);
    frustum.kind = VXS_TRANSFORM_FRUSTUM;
    frustum.frustum = (__typeof__(frustum.frustum)){{0, 0, 0}, {9, 9, 9}, 0.5, 1};
    vxs_grid *pair[] = {
        line_grid(device_mesh, SIZED(vxs_grid_desc, .transform = &frustum), 1, values),
        line_grid(device_mesh, SIZED(vxs_grid_desc, .channels = 2), 1, values)};
    vxs_grid *empty = test_model_grid(test_model_create(NULL), device_mesh);
    vxs_grid *apart =
        MAKE_GRID(vxs_grid_from_voxels, device_mesh, NULL,
                  &SIZED(vxs_voxels, .count = 2, .values = values,
                         .coords = (vxs_coord[]){{-1000000000, 0, 0}, {1000000000, 0, 0}}));
    vxs_bytes none;
    for (size_t i = 0; i < TEST_COUNT(names); i++) {
        const char *name = names[i];
        CHECK_ERROR(vxs_file_write_grids_memory(name, 2, pair, NULL, &none), VXS_ERROR_ARGUMENT,
                    "one grid, not 2");
        CHECK_ERROR(vxs_file_write_grids_memory(name, 1, pair + 1, NULL, &none),
                    VXS_ERROR_UNSUPPORTED, "not 2 channels");
        CHECK_ERROR(vxs_file_write_grids_memory(name, 1, &empty, NULL, &none), VXS_ERROR_ARGUMENT,
                    "no active voxels");
        CHECK_ERROR(vxs_file_write_grids_memory(name, 1, &apart, NULL, &none), VXS_ERROR_RANGE,
                    "2000000001 x 1 x 1");
        if (i) {
            CHECK_ERROR(vxs_file_write_grids_memory(name, 1, pair, NULL, &none),
                        VXS_ERROR_UNSUPPORTED, "frustum");
        }
    }
    write_memory("a.npy", pair[0], NULL);
    check_warned("frustum is lost");
    write_memory("a.npy",
                 line_grid(device_mesh, SIZED(vxs_grid_desc, .transform = &upright), 2, values),
                 NULL);
    check_warned("voxel=0.5,0.25,2 origin=1,-2,3");
    write_memory("a.vol",
                 line_grid(device_mesh, SIZED(vxs_grid_desc, .transform = &tilted), 2, values),
                 NULL);
    check_warned("rotation");
}

static void floats_in_a_header_do_not_move_a_grid_silently(vxs_device_mesh *device_mesh)
{
    vxs_transform transform = vxs_transform_uniform(0.1);
    transform.matrix[0][3] = 7.3;
    const float values[] = {1, 2, 3};
    vxs_grid_desc desc = SIZED(vxs_grid_desc, .transform = &transform);
    double sides[3];
    vxs_grid *read = through("a.vol", line_grid(device_mesh, desc, 3, values), NULL);
    vxs_transform_voxel_size(test_grid_desc(read).transform, sides);
    CHECK(sides[0] == sides[1] && sides[1] == sides[2]);
    CHECK_STRING(test_take_warnings(), "");
    transform.matrix[0][3] = 100000.33;
    vxs_grid *far = line_grid(device_mesh, desc, 3, values);
    check_origin(through("a.nrrd", far, NULL), &transform, (vxs_coord){0, 0, 0});
    for (size_t i = 2; i < TEST_COUNT(names); i++) {
        write_memory(names[i], far, NULL);
        check_warned("moves the voxels");
    }
}

static void a_detached_pair_is_replaced_only_when_both_are_ready(void)
{
    test_enter_folder();
    vxs_device_mesh *cpu = test_cpu(1);
    test_model *model = test_model_create(NULL);
    test_model_set(model, (vxs_coord){0, 0, 0}, &(float){4}, true);
    vxs_grid *grid = test_model_grid(model, cpu);
    vxs_grid *other = line_grid(cpu, SIZED(vxs_grid_desc, .name = ""), 2, (float[]){1, 2});
    CHECK_OK(vxs_file_write_grids("my scan.NHDR", 1, &grid, NULL));
    CHECK(test_load("my scan.raw.gz").size);
    vxs_status status = VXS_ERROR_CANCELLED;
    for (size_t call = 1; status == VXS_ERROR_CANCELLED; call++) {
        test_context("cancelled at call %zu", call - 1);
        test_check_grid(test_read_grid("my scan.NHDR", 0, cpu), model);
        CHECK_EQUAL(test_count_folder_entries(), 2);
        test_watcher watcher = {.cancel_at = call};
        status =
            vxs_file_write_grids("my scan.NHDR", 1, &other,
                                 &SIZED(vxs_write_options, .progress = {test_watch, &watcher}));
        CHECK(!watcher.was_misled);
    }
    CHECK_OK(status);
    test_check_grid(test_read_grid("my scan.NHDR", 0, cpu), test_model_read(other));
    vxs_bytes none;
    CHECK_ERROR(vxs_file_write_grids_memory("a.nhdr", 1, &grid, NULL, &none), VXS_ERROR_ARGUMENT,
                "two files");
}

TEST_MAIN(TEST(values_box_and_place_survive), TEST_PLAIN(large_boxes_are_pieced_together),
          TEST(the_box_outlasts_empty_margins_and_vdb), TEST(read_options_apply),
          TEST(rounding_is_never_silent), TEST(narrow_integers_are_widened_without_loss),
          TEST(what_cannot_be_held_is_named), TEST(floats_in_a_header_do_not_move_a_grid_silently),
          TEST_PLAIN(a_detached_pair_is_replaced_only_when_both_are_ready))
