/* Grids through NanoVDB buffers in host and device memory. */
#include "buffers.h"

#include "../places.h"

#include <stdlib.h>

static vxs_grid *tiled_grid(vxs_device_mesh *device_mesh, vxs_type type, uint32_t channels)
{
    test_recipe recipe = {.seed = 5 + type + channels,
                          .type = type,
                          .channels = channels,
                          .reach = 1,
                          .active_tiles = 4096,
                          .inactive_tiles = 4096};
    return test_model_grid(test_model_random(&recipe), device_mesh);
}

static nvdb_buffer file_of(vxs_grid *grid, const vxs_to_nanovdb_options *options)
{
    vxs_write_options writing =
        SIZED(vxs_write_options, .codec = VXS_CODEC_NONE, .quantize = options->quantize,
              .max_error = options->max_error);
    vxs_bytes bytes;
    CHECK_OK(vxs_file_write_grids_memory(".nvdb", 1, &grid, &writing, &bytes));
    test_defer(free, bytes.data);
    return (nvdb_buffer){bytes.data, bytes.size};
}

/* The file's buffer is written over zeros and this one is not, so no byte can have been skipped. */
static void check_equals_file(vxs_grid *grid, const vxs_to_nanovdb_options *options,
                              nvdb_buffer buffer)
{
    nvdb_buffer file = file_of(grid, options);
    size_t start = NVDB_PAYLOAD + strlen(test_grid_desc(grid).name);
    CHECK_EQUAL(buffer.size, file.size - start);
    CHECK_BYTES(buffer.data, file.data + start, buffer.size);
}

static vxs_grid *through_buffer(vxs_grid *grid, const vxs_to_nanovdb_options *options,
                                vxs_memory memory, size_t offset)
{
    nvdb_buffer buffer = nvdb_export(grid, options, memory, offset);
    test_record_bytes(buffer.data, buffer.size);
    if (test_is_first_machine()) {
        check_equals_file(grid, options, buffer);
    }
    vxs_grid *read =
        MAKE_GRID(nvdb_try_import, vxs_grid_device_mesh(grid), NULL, buffer, memory, offset);
    test_record_grid(read);
    return read;
}

static void leaves_and_tiles_survive(vxs_device_mesh *device_mesh)
{
    vxs_grid *grid = tiled_grid(device_mesh, VXS_TYPE_FLOAT, 1);
    nvdb_check_same(through_buffer(grid, TO_NANOVDB(.error = NULL), VXS_MEMORY_DEVICE, 0), grid);
}

static void leaves_of_unlike_sizes_survive_anywhere(vxs_device_mesh *device_mesh)
{
    vxs_grid *ball = nvdb_ball(device_mesh);
    double error = 0;
    const vxs_to_nanovdb_options *options =
        TO_NANOVDB(.quantize = VXS_QUANTIZE_AUTO, .max_error = 0.05, .error = &error);
    vxs_grid *read = through_buffer(ball, options, VXS_MEMORY_DEVICE, 0);
    CHECK(error > 0.01 && error <= 0.05);
    test_record_bytes(&error, sizeof error);
    CHECK_STRING(test_grid_desc(read).name, "ball");
    CHECK_EQUAL(test_grid_desc(read).grid_class, VXS_CLASS_LEVEL_SET);
    nvdb_check_same(through_buffer(ball, options, VXS_MEMORY_HOST, 3), read);
    nvdb_check_same(through_buffer(ball, options, VXS_MEMORY_DEVICE, 3), read);
}

/* One upper and one lower node, since those of wide types are large. */
static vxs_grid *small_grid(vxs_device_mesh *device_mesh, vxs_type type, uint32_t channels)
{
    test_model *model = test_model_random(
        &(test_recipe){.seed = type + channels, .type = type, .channels = channels, .reach = 1});
    for (size_t i = 0; i < model->leaf_count; i++) {
        model->origins[i] = (vxs_coord){-8, 0, 8 * (int32_t)i};
    }
    test_random random = {type};
    static const vxs_tile tiles[] = {{{-4096, 0, 0}, 128, false},
                                     {{-4096, 128, 0}, 128, true},
                                     {{-128, 0, 0}, 8, false},
                                     {{-128, 0, 8}, 8, true}};
    for (size_t i = 0; i < TEST_COUNT(tiles); i++) {
        test_model_add_tile(model, tiles[i], test_model_random_values(model, &random, 1));
    }
    return test_model_grid(model, device_mesh);
}

static void every_type_survives(vxs_device_mesh *device_mesh)
{
    static const test_recipe kinds[] = {
        {.type = VXS_TYPE_FLOAT, .channels = 3},  {.type = VXS_TYPE_FLOAT, .channels = 4},
        {.type = VXS_TYPE_DOUBLE, .channels = 1}, {.type = VXS_TYPE_DOUBLE, .channels = 3},
        {.type = VXS_TYPE_DOUBLE, .channels = 4}, {.type = VXS_TYPE_INT32, .channels = 1},
        {.type = VXS_TYPE_INT64, .channels = 1},  {.type = VXS_TYPE_BOOL, .channels = 1},
        {.type = VXS_TYPE_HALF, .channels = 1},   {.type = VXS_TYPE_HALF, .channels = 3},
        {.type = VXS_TYPE_INT32, .channels = 3}};
    const vxs_to_nanovdb_options *whole = TO_NANOVDB(.error = NULL);
    for (size_t i = 0; i < TEST_COUNT(kinds); i++) {
        test_context("kind %zu", i);
        vxs_grid *grid = small_grid(device_mesh, kinds[i].type, kinds[i].channels);
        vxs_grid *read = through_buffer(grid, whole, VXS_MEMORY_DEVICE, 0);
        bool is_widened = strstr(test_take_warnings(), "is widened");
        CHECK_EQUAL(is_widened, test_grid_desc(read).type != kinds[i].type);
        nvdb_check_same(MAKE_GRID(vxs_grid_cast, read, kinds[i].type, NULL), grid);
    }
    vxs_grid *floats = small_grid(device_mesh, VXS_TYPE_FLOAT, 1);
    vxs_grid *mask = MAKE_GRID(vxs_grid_cast, floats, VXS_TYPE_MASK, NULL);
    nvdb_check_same(through_buffer(mask, whole, VXS_MEMORY_DEVICE, 0), mask);
    for (vxs_quantize bits = VXS_QUANTIZE_4; bits <= VXS_QUANTIZE_16; bits++) {
        through_buffer(floats, TO_NANOVDB(.quantize = bits), VXS_MEMORY_DEVICE, 0);
    }
}

static void an_empty_grid_with_a_long_name_survives(vxs_device_mesh *device_mesh)
{
    char name[300] = "";
    memset(name, 'n', sizeof name - 1);
    vxs_grid *grid =
        test_model_grid(test_model_create(&SIZED(vxs_grid_desc, .name = name)), device_mesh);
    vxs_grid *read = through_buffer(grid, TO_NANOVDB(.quantize = VXS_QUANTIZE_AUTO, .max_error = 1),
                                    VXS_MEMORY_DEVICE, 0);
    CHECK_STRING(test_grid_desc(read).name, name);
    nvdb_check_same(read, grid);
}

static void a_grid_is_chosen_among_several(vxs_device_mesh *device_mesh)
{
    vxs_grid *grids[] = {nvdb_ball(device_mesh), small_grid(device_mesh, VXS_TYPE_INT32, 1)};
    size_t sizes[] = {nvdb_size(grids[0], NULL), nvdb_size(grids[1], NULL)};
    nvdb_buffer both = {test_alloc(sizes[0] + sizes[1] + 32, 1), sizes[0] + sizes[1] + 32};
    for (size_t i = 0; i < 2; i++) {
        CHECK_OK(vxs_grid_to_nanovdb(grids[i], NULL, sizes[i], both.data + i * sizes[0]));
    }
    for (size_t i = 0; i < 2; i++) {
        nvdb_check_same(MAKE_GRID(nvdb_try_import, device_mesh, FROM_NANOVDB(.position = i), both,
                                  VXS_MEMORY_DEVICE, 0),
                        grids[i]);
    }
    vxs_grid *none = NULL;
    both.size -= 32;
    CHECK_ERROR(
        nvdb_try_import(device_mesh, FROM_NANOVDB(.position = 2), both, VXS_MEMORY_HOST, 0, &none),
        VXS_ERROR_ARGUMENT, "there is no grid 2; the buffer holds 2");
}

static void values_that_have_no_codes_are_named(vxs_device_mesh *device_mesh)
{
    test_model *model = test_float_model(2);
    for (int32_t z = 8; z < 64; z += 8) {
        test_model_set(model, (vxs_coord){0, 0, z}, &(float){z < 40 ? 1 : NAN}, false);
    }
    vxs_grid *grid = test_model_grid(model, device_mesh);
    const vxs_to_nanovdb_options *options =
        TO_NANOVDB(.quantize = VXS_QUANTIZE_AUTO, .max_error = 1);
    size_t size = nvdb_size(grid, options);
    CHECK_ERROR(vxs_grid_to_nanovdb(grid, options, size, test_alloc(size, 1)), VXS_ERROR_RANGE,
                "cannot be quantised, in the leaf at (0, 0, 40)");
}

static void bad_requests_are_refused(void)
{
    vxs_device_mesh *cpu = nvdb_cpu();
    vxs_grid *grid = test_one_voxel(cpu, (vxs_coord){1, 2, 3}, 5);
    size_t size = nvdb_size(grid, NULL);
    CHECK_EQUAL(size, NVDB_ROOT + NVDB_ROOT_SIZE + NVDB_ENTRY_SIZE + NVDB_UPPER_SIZE +
                          NVDB_LOWER_SIZE + NVDB_LEAF_SIZE);
    void *room = test_alloc(size, 1);
    CHECK_ERROR(vxs_grid_to_nanovdb(grid, NULL, size - 1, room), VXS_ERROR_ARGUMENT,
                "needs 307232 bytes, but has room for 307231");
    CHECK_ERROR(vxs_grid_to_nanovdb(grid, NULL, size, NULL), VXS_ERROR_ARGUMENT, "buffer");
    CHECK_ERROR(vxs_grid_to_nanovdb(grid, TO_NANOVDB(.memory = (vxs_memory)2), size, room),
                VXS_ERROR_ARGUMENT, "memory");
    CHECK_ERROR(
        vxs_grid_to_nanovdb(grid, TO_NANOVDB(.progress = test_countdown(&(int){0})), size, room),
        VXS_ERROR_CANCELLED, "");
    CHECK_ERROR(vxs_grid_nanovdb_size(grid, TO_NANOVDB(.quantize = VXS_QUANTIZE_AUTO), &size),
                VXS_ERROR_ARGUMENT, "largest error");
    CHECK_ERROR(vxs_grid_nanovdb_size(small_grid(cpu, VXS_TYPE_FLOAT, 2), NULL, &size),
                VXS_ERROR_UNSUPPORTED, "no type for 2 channels");
    vxs_grid *none = NULL;
    nvdb_buffer file = file_of(grid, TO_NANOVDB(.error = NULL));
    CHECK_ERROR(vxs_grid_from_nanovdb(cpu, file.size, file.data, NULL, &none), VXS_ERROR_FORMAT,
                "vxs_file_open_memory");
    CHECK_ERROR(vxs_grid_from_nanovdb(NULL, 8, room, NULL, &none), VXS_ERROR_ARGUMENT, "");
}

TEST_MAIN(TEST(leaves_and_tiles_survive), TEST(leaves_of_unlike_sizes_survive_anywhere),
          TEST_LARGE(every_type_survives), TEST(an_empty_grid_with_a_long_name_survives),
          TEST_LARGE(a_grid_is_chosen_among_several), TEST(values_that_have_no_codes_are_named),
          TEST_PLAIN(bad_requests_are_refused))
