/* Reading voxels, leaves and tiles, by call and through views. */
#include "../support/samples.h"

enum { PROBES = 2000 };

/* Near the leaves, in the large tiles, past them, and anywhere. */
static const vxs_coord *probes(void)
{
    static const int32_t reaches[] = {16, 16, 20, 150, 5000, INT32_MAX};
    test_random random = {7};
    vxs_coord *coords = test_alloc(PROBES, sizeof *coords);
    for (size_t i = 0; i < PROBES; i++) {
        int32_t reach = reaches[i % TEST_COUNT(reaches)];
        coords[i] = test_random_coord(&random, test_cube(-reach, reach));
    }
    return coords;
}

static void check_voxels(const test_model *model, size_t count, const vxs_coord *coords,
                         const char *values, const uint8_t *active)
{
    for (size_t i = 0; i < count; i++) {
        test_voxel voxel = test_model_at(model, coords[i]);
        CHECK_BYTES(values + i * model->value_size, voxel.value, model->value_size);
        CHECK_EQUAL(active ? active[i] : 1, voxel.active);
    }
}

static void any_voxel_of_any_type_is_read(vxs_device_mesh *device_mesh)
{
    const vxs_coord *coords = probes();
    const test_model *model = NULL;
    for (size_t i = 0; (model = test_model_of_type(i, 4096)); i++) {
        vxs_memory memory = i % 2 ? VXS_MEMORY_DEVICE : VXS_MEMORY_HOST;
        vxs_grid *grid = test_model_grid(model, device_mesh);
        test_buffer at = test_buffer_create(device_mesh, memory, coords, PROBES * sizeof *coords);
        test_buffer values =
            test_buffer_create(device_mesh, memory, NULL, PROBES * model->value_size);
        test_buffer active = test_buffer_create(device_mesh, memory, NULL, PROBES);
        if (i % 3) {
            CHECK_OK(vxs_grid_get_voxels(grid, PROBES, at.data, values.data, active.data, memory));
        } else {
            CHECK_OK(vxs_grid_get_voxels(grid, PROBES, at.data, values.data, NULL, memory));
            CHECK_OK(vxs_grid_get_voxels(grid, PROBES, at.data, NULL, active.data, memory));
        }
        CHECK_OK(vxs_grid_get_voxels(grid, 0, NULL, NULL, NULL, memory));
        check_voxels(model, PROBES, coords, test_buffer_read(values), test_buffer_read(active));
    }
}

static void check_list(vxs_device_mesh *device_mesh, const test_model *model, vxs_memory memory)
{
    vxs_grid *grid = test_model_grid(model, device_mesh);
    uint64_t count = 0;
    CHECK_OK(vxs_grid_to_voxels(grid, 0, NULL, NULL, memory, &count));
    CHECK_EQUAL(count, test_model_active_voxels(model));
    test_buffer at = test_buffer_create(device_mesh, memory, NULL, count * sizeof(vxs_coord));
    test_buffer of = test_buffer_create(device_mesh, memory, NULL, count * model->value_size);
    if (memory == VXS_MEMORY_HOST) {
        CHECK_OK(vxs_grid_to_voxels(grid, count, at.data, of.data, memory, &count));
    } else {
        CHECK_OK(vxs_grid_to_voxels(grid, count, at.data, NULL, memory, &count));
        CHECK_OK(vxs_grid_to_voxels(grid, count, NULL, of.data, memory, &count));
    }
    const vxs_coord *coords = test_buffer_read(at);
    const void *values = test_buffer_read(of);
    test_record_bytes(coords, at.size);
    test_record_bytes(values, of.size);
    if (test_is_first_machine()) {
        check_voxels(model, count, coords, values, NULL);
        for (size_t i = 1; i < count; i++) {
            CHECK(test_tree_order(coords[i - 1], coords[i]) < 0);
        }
    }
}

static void active_voxels_are_listed_in_tree_order(vxs_device_mesh *device_mesh)
{
    const test_model *model = NULL;
    for (size_t i = 0; (model = test_model_of_type(i, 8)); i++) {
        check_list(device_mesh, model, i % 2 ? VXS_MEMORY_DEVICE : VXS_MEMORY_HOST);
    }
    check_list(device_mesh, test_float_model(1), VXS_MEMORY_HOST);
}

static void the_voxels_of_a_large_tile_are_listed(vxs_device_mesh *device_mesh)
{
    check_list(device_mesh,
               test_model_random(&(test_recipe){.active_tiles = 128, .inactive_tiles = 4096}),
               VXS_MEMORY_HOST);
}

static void too_little_capacity_still_gives_the_count(vxs_device_mesh *device_mesh)
{
    const test_model *model = test_mixed_model(1, 1);
    vxs_grid *grid = test_model_grid(model, device_mesh);
    uint64_t count = 0;
    CHECK_ERROR(vxs_grid_to_voxels(grid, 1, test_alloc(1, sizeof(vxs_coord)), NULL, VXS_MEMORY_HOST,
                                   &count),
                VXS_ERROR_ARGUMENT, "");
    CHECK_EQUAL(count, test_model_active_voxels(model));
    CHECK_ERROR(vxs_grid_read_tiles(grid, 1, NULL, test_alloc(1, sizeof(float)), &count),
                VXS_ERROR_ARGUMENT, "");
    CHECK_EQUAL(count, model->tile_count);
}

static void any_run_of_leaves_is_read(vxs_device_mesh *device_mesh)
{
    const test_model *model = test_mixed_model(2, 1);
    vxs_grid *grid = test_model_grid(model, device_mesh);
    size_t leaves = model->leaf_count;
    vxs_coord *origins = test_alloc(leaves, sizeof *origins);
    vxs_mask *masks = test_alloc(leaves, sizeof *masks);
    size_t leaf_bytes = VXS_LEAF_VOXELS * sizeof(float);
    void *values = test_alloc(leaves, leaf_bytes);
    for (size_t first = 0; first <= leaves; first++) {
        size_t count = (leaves - first + 1) / 2;
        CHECK_OK(vxs_grid_read_leaves(grid, first, count, origins, NULL));
        CHECK_OK(vxs_grid_read_leaves(grid, first, count, NULL, masks));
        CHECK_OK(vxs_grid_read_values(grid, 0, first, count, values));
        CHECK_BYTES(origins, model->origins + first, count * sizeof *origins);
        CHECK_BYTES(masks, model->masks + first, count * sizeof *masks);
        CHECK_BYTES(values, model->values + first * leaf_bytes, count * leaf_bytes);
    }
    CHECK_ERROR(vxs_grid_read_leaves(grid, 1, leaves, origins, masks), VXS_ERROR_ARGUMENT, "");
    CHECK_ERROR(vxs_grid_read_leaves(grid, UINT64_MAX, 2, origins, masks), VXS_ERROR_ARGUMENT, "");
    CHECK_ERROR(vxs_grid_read_values(grid, 0, leaves, 1, values), VXS_ERROR_ARGUMENT, "");
    CHECK_ERROR(vxs_grid_read_values(grid, 1, 0, 1, values), VXS_ERROR_ARGUMENT, "channel");
}

static void check_accessor(const vxs_view *view, const test_model *model)
{
    uint32_t size = model->desc.element_size;
    uint32_t channels = model->desc.channels < 3 ? model->desc.channels : 3;
    CHECK_EQUAL(view->channel_count, channels);
    CHECK_EQUAL(view->element_size, size);
    vxs_accessor accessor = vxs_accessor_of(view);
    const vxs_coord *coords = probes();
    for (size_t i = 0; i < PROBES; i++) {
        /* A jump, then steps that the accessor answers from what it remembers. */
        vxs_coord at = coords[i / 4];
        at.z ^= (int32_t)(i % 4 * 3);
        test_voxel voxel = test_model_at(model, at);
        CHECK_EQUAL(vxs_accessor_is_active(&accessor, at), voxel.active);
        CHECK_EQUAL(vxsi_accessor_find(&accessor, at), vxsi_index_find(&view->index, at));
        for (uint32_t channel = 0; channel < channels; channel++) {
            CHECK_BYTES(vxs_accessor_element(&accessor, channel, at),
                        (const char *)voxel.value + channel * size, size);
            if (model->desc.type == VXS_TYPE_FLOAT) {
                CHECK_EXACT(vxs_accessor_float(&accessor, channel, at),
                            test_model_number(model, voxel.value, channel));
            }
        }
    }
}

static void a_view_reads_every_voxel_and_keeps_its_grid(vxs_device_mesh *device_mesh)
{
    vxs_device_mesh_info info = test_describe(device_mesh);
    if (info.backend != VXS_BACKEND_CPU || test_machine_options().no_p2p) {
        test_skip("the host cannot read every segment");
    }
    const test_model *model = NULL;
    for (uint32_t i = 0; (model = test_model_of_type(i, 4096)); i++) {
        vxs_grid *grid = NULL;
        vxs_draft *draft = NULL;
        vxs_view view = {.struct_size = sizeof view};
        CHECK_OK(vxs_draft_from_grid(test_model_grid(model, device_mesh), NULL, &draft));
        CHECK_OK(vxs_draft_commit(draft, &grid));
        CHECK_OK(vxs_grid_acquire_view(grid, i % info.device_count, NULL, &view));
        vxs_grid_release(grid);
        test_row_of_leaves(device_mesh, model->leaf_count);
        check_accessor(&view, model);
        CHECK_OK(vxs_grid_release_view(grid, i % info.device_count, NULL));
    }
}

static void a_view_holds_the_transform_both_ways(vxs_device_mesh *device_mesh)
{
    vxs_transform transform = {.matrix = {{0, 2, 0, 6}, {4, 0, 0, 8}, {0, 0, -0.5, 1}}};
    static const double inverse[3][3] = {{0, 0.25, 0}, {0.5, 0, 0}, {0, 0, -2}};
    vxs_grid *grid = test_model_grid(
        test_model_create(&SIZED(vxs_grid_desc, .transform = &transform)), device_mesh);
    vxs_device_info device = {.struct_size = sizeof device};
    vxs_view view = {.struct_size = sizeof view};
    CHECK_OK(vxs_device_mesh_describe_device(device_mesh, 0, &device));
    CHECK_OK(vxs_grid_acquire_view(grid, 0, device.stream, &view));
    CHECK_OK(vxs_grid_release_view(grid, 0, device.stream));
    for (int i = 0; i < 12; i++) {
        CHECK_EXACT(view.map.to_world[i / 4][i % 4], transform.matrix[i / 4][i % 4]);
        CHECK_EXACT(view.map.to_index[i / 4][i % 3], inverse[i / 4][i % 3]);
    }
    CHECK_ERROR(vxs_grid_acquire_view(grid, VXS_MAX_DEVICES, NULL, &view), VXS_ERROR_ARGUMENT,
                "device");
}

static void a_view_needs_every_segment(void)
{
    vxs_device_mesh *device_mesh = test_make_device_mesh(
        &SIZED(vxs_device_mesh_options, .backend = VXS_BACKEND_CPU, .split = 2, .no_p2p = true));
    vxs_view view = {.struct_size = sizeof view};
    CHECK_ERROR(vxs_grid_acquire_view(test_row_of_leaves(device_mesh, 4), 0, NULL, &view),
                VXS_ERROR_UNSUPPORTED, "");
}

TEST_MAIN(TEST(any_voxel_of_any_type_is_read), TEST(active_voxels_are_listed_in_tree_order),
          TEST_LARGE(the_voxels_of_a_large_tile_are_listed),
          TEST(too_little_capacity_still_gives_the_count), TEST(any_run_of_leaves_is_read),
          TEST(a_view_reads_every_voxel_and_keeps_its_grid),
          TEST(a_view_holds_the_transform_both_ways), TEST_PLAIN(a_view_needs_every_segment))
