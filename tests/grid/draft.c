/* Layouts and drafts. */
#include "../support/samples.h"

static void check_stored_as(const vxs_grid *grid, const test_model *model)
{
    const test_model *found = test_model_read(grid);
    CHECK_EQUAL(found->leaf_count, model->leaf_count);
    CHECK_BYTES(found->origins, model->origins, model->leaf_count * sizeof(vxs_coord));
    CHECK_BYTES(found->masks, model->masks, model->leaf_count * sizeof(vxs_mask));
    CHECK_BYTES(found->values, model->values,
                model->leaf_count * VXS_LEAF_VOXELS * model->value_size);
    test_record_grid(grid);
    if (test_is_first_machine()) {
        test_check_grid(grid, model);
    }
}

static void a_layout_of_any_type_is_kept_faithfully(vxs_device_mesh *device_mesh)
{
    const test_model *model = NULL;
    for (size_t i = 0; (model = test_model_of_type(i, 4096)); i++) {
        check_stored_as(test_model_grid(model, device_mesh), model);
    }
}

static void tiles_go_in_any_order_and_come_out_sorted(vxs_device_mesh *device_mesh)
{
    const test_model *model = test_mixed_model(3, 1);
    size_t count = model->tile_count;
    test_model reversed = *model;
    reversed.tiles = test_alloc(count, sizeof(vxs_tile));
    reversed.tile_values = test_alloc(count, sizeof(float));
    for (size_t i = 0; i < count; i++) {
        reversed.tiles[i] = model->tiles[count - 1 - i];
        memcpy(reversed.tile_values + 4 * i, model->tile_values + 4 * (count - 1 - i), 4);
    }
    const test_model *found = test_model_read(test_model_grid(&reversed, device_mesh));
    CHECK_EQUAL(found->tile_count, count);
    CHECK_BYTES(found->tiles, model->tiles, count * sizeof(vxs_tile));
    CHECK_BYTES(found->tile_values, model->tile_values, count * sizeof(float));
}

static void tiles_keep_values_that_resemble_the_background(vxs_device_mesh *device_mesh)
{
    static const float background[] = {0, 2, -3};
    static const float values[][3] = {{0, 2, -3},     {-0.0F, -2, 3}, {0, -2, 3},
                                      {-0.0F, 2, -3}, {0, 2, 3},      {NAN, 2, -3}};
    test_model *model =
        test_model_create(&SIZED(vxs_grid_desc, .channels = 3, .background = background));
    for (int32_t i = 0; i < 2 * (int32_t)TEST_COUNT(values); i++) {
        test_model_add_tile(model, (vxs_tile){{8 * i, 0, 0}, 8, i % 2 == 0}, values[i / 2]);
        test_model_add_tile(model,
                            (vxs_tile){{INT32_MIN, 4096 * i, INT32_MAX - 4095}, 4096, i % 2 == 0},
                            values[i / 2]);
    }
    check_stored_as(test_model_grid(model, device_mesh), model);
}

static void check_refused(vxs_device_mesh *device_mesh, vxs_layout layout, const char *words)
{
    vxs_draft *draft = test_alloc(1, 1);
    layout.struct_size = sizeof layout;
    layout.masks = test_alloc(layout.leaf_count, sizeof(vxs_mask));
    layout.tile_values = test_alloc(layout.tile_count, sizeof(float));
    CHECK_ERROR(vxs_draft_from_layout(device_mesh, NULL, &layout, &draft), VXS_ERROR_ARGUMENT,
                words);
    CHECK(!draft);
}

static void misplaced_leaves_are_refused(vxs_device_mesh *device_mesh)
{
    static const struct {
        vxs_coord origins[2];
        const char *words;
    } bad[] = {
        {{{0, 0, 8}, {0, 0, 0}}, "order"},     {{{0, 0, 0}, {-8, 0, 0}}, "order"},
        {{{0, 0, 128}, {8, 0, 0}}, "order"},   {{{0, 0, 4096}, {128, 0, 0}}, "order"},
        {{{8, 8, 8}, {8, 8, 8}}, ""},          {{{0, 0, 0}, {0, 0, 12}}, "multiple"},
        {{{-1, 0, 0}, {0, 0, 0}}, "multiple"},
    };
    for (size_t i = 0; i < TEST_COUNT(bad); i++) {
        test_context("pair %zu", i);
        check_refused(device_mesh, (vxs_layout){.leaf_count = 2, .origins = bad[i].origins},
                      bad[i].words);
    }
    check_refused(device_mesh, (vxs_layout){.leaf_count = 1}, "");
}

static void misshapen_tiles_are_refused(vxs_device_mesh *device_mesh)
{
    static const vxs_tile bad[] = {{{0, 0, 0}, 0, 1},
                                   {{0, 0, 0}, 16, 1},
                                   {{0, 4, 0}, 8, 1},
                                   {{8, 0, 0}, 128, 0},
                                   {{0, 0, -128}, 4096, 1}};
    for (size_t i = 0; i < TEST_COUNT(bad); i++) {
        test_context("tile %zu", i);
        check_refused(device_mesh, (vxs_layout){.tile_count = 1, .tiles = &bad[i]}, "tile");
    }
    check_refused(device_mesh, (vxs_layout){.tile_count = 1}, "");
}

static void overlaps_are_refused(vxs_device_mesh *device_mesh)
{
    static const uint32_t sides[] = {8, 128, 4096};
    static const vxs_coord at = {-1000, 200, -8};
    for (size_t i = 0; i < 9; i++) {
        vxs_tile tiles[] = {{test_cube_origin(at, sides[i / 3]), sides[i / 3], 1},
                            {test_cube_origin(at, sides[i % 3]), sides[i % 3], i % 2}};
        test_context("sides %u and %u", tiles[0].side, tiles[1].side);
        check_refused(device_mesh, (vxs_layout){.tile_count = 2, .tiles = tiles}, "overlap");
        check_refused(
            device_mesh,
            (vxs_layout){.leaf_count = 1, .origins = &at, .tile_count = 1, .tiles = &tiles[1]},
            "overlap");
    }
}

static vxs_draft *draft_of(const vxs_grid *grid, const vxs_grid_desc *desc)
{
    vxs_draft *draft = NULL;
    CHECK_OK(vxs_draft_from_grid(grid, desc, &draft));
    return draft;
}

static void writing_a_copy_leaves_the_grid_alone(vxs_device_mesh *device_mesh)
{
    const test_model *model = test_mixed_model(4, 3);
    test_model *changed = test_mixed_model(4, 3);
    vxs_grid *grid = test_model_grid(model, device_mesh);
    size_t count = model->leaf_count - 2;
    float *elements = test_alloc(count * VXS_LEAF_VOXELS, sizeof *elements);
    for (size_t i = 0; i < count * VXS_LEAF_VOXELS; i++) {
        elements[i] = (float)i;
        memcpy(changed->values + (VXS_LEAF_VOXELS + i) * 12 + 4, &elements[i], 4);
    }
    vxs_draft *draft = draft_of(grid, NULL);
    CHECK_OK(vxs_draft_write_values(draft, 1, 1, count, elements));
    CHECK_ERROR(vxs_draft_write_values(draft, 3, 0, 1, elements), VXS_ERROR_ARGUMENT, "channel");
    CHECK_ERROR(vxs_draft_write_values(draft, 0, 3, count, elements), VXS_ERROR_ARGUMENT, "");
    check_stored_as(MAKE_GRID(vxs_draft_commit, draft), changed);
    vxs_draft_release(draft_of(grid, NULL));
    check_stored_as(grid, model);
}

static void a_draft_with_new_channels_starts_as_background(vxs_device_mesh *device_mesh)
{
    const test_model *model = test_mixed_model(5, 1);
    vxs_grid *grid = test_model_grid(model, device_mesh);
    const vxs_grid_desc descs[] = {
        SIZED(vxs_grid_desc, .background = &(float){3}),
        SIZED(vxs_grid_desc, .type = VXS_TYPE_INT64, .channels = 2,
              .background = (int64_t[]){5, -6}),
        SIZED(vxs_grid_desc, .type = VXS_TYPE_BYTES, .element_size = 3, .background = "abc")};
    for (size_t i = 0; i < TEST_COUNT(descs); i++) {
        check_stored_as(MAKE_GRID(vxs_draft_commit, draft_of(grid, &descs[i])),
                        test_model_like(model, &descs[i]));
    }
}

static void write_coordinates(const vxs_leaf_segment *leaves)
{
    for (size_t i = 0; i < leaves->count * VXS_LEAF_VOXELS; i++) {
        size_t leaf = i / VXS_LEAF_VOXELS;
        vxs_coord at = test_leaf_coord(leaves->origins[leaf], i % VXS_LEAF_VOXELS);
        if (vxs_mask_test(&leaves->masks[leaf], i % VXS_LEAF_VOXELS)) {
            ((int32_t *)leaves->elements)[i] = 10000 * at.x + 100 * at.y + at.z;
        }
    }
}

static void each_device_offers_its_leaves_to_a_kernel(vxs_device_mesh *device_mesh)
{
    const test_model *model = test_mixed_model(6, 1);
    vxs_grid_desc desc = SIZED(vxs_grid_desc, .type = VXS_TYPE_INT32);
    vxs_draft *draft = draft_of(test_model_grid(model, device_mesh), &desc);
    vxs_device_mesh_info info = test_describe(device_mesh);
    bool is_cpu = info.backend == VXS_BACKEND_CPU;
    vxs_leaf_segment leaves = {.struct_size = sizeof leaves};
    for (uint32_t device = 0; device < info.device_count; device++) {
        uint64_t next = leaves.first + leaves.count;
        CHECK_OK(vxs_draft_segment(draft, 0, device, &leaves));
        CHECK_EQUAL(leaves.first, next);
        CHECK_EQUAL(leaves.stream == NULL, is_cpu);
        CHECK(!leaves.count || (leaves.origins && leaves.masks && leaves.elements));
        if (is_cpu) {
            write_coordinates(&leaves);
        }
    }
    CHECK_EQUAL(leaves.first + leaves.count, model->leaf_count);
    CHECK_ERROR(vxs_draft_segment(draft, 1, 0, &leaves), VXS_ERROR_ARGUMENT, "channel");
    CHECK_ERROR(vxs_draft_segment(draft, 0, info.device_count, &leaves), VXS_ERROR_ARGUMENT,
                "device");
    test_model *expected = test_model_like(model, &desc);
    write_coordinates(&(vxs_leaf_segment){.count = is_cpu ? model->leaf_count : 0,
                                          .origins = model->origins,
                                          .masks = model->masks,
                                          .elements = expected->values});
    test_check_grid(MAKE_GRID(vxs_draft_commit, draft), expected);
}

TEST_MAIN(TEST(a_layout_of_any_type_is_kept_faithfully),
          TEST(tiles_go_in_any_order_and_come_out_sorted),
          TEST(tiles_keep_values_that_resemble_the_background), TEST(misplaced_leaves_are_refused),
          TEST(misshapen_tiles_are_refused), TEST(overlaps_are_refused),
          TEST(writing_a_copy_leaves_the_grid_alone),
          TEST(a_draft_with_new_channels_starts_as_background),
          TEST(each_device_offers_its_leaves_to_a_kernel))
