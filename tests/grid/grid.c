/* Descriptions, moves, borders and validity. */
#include "../support/samples.h"

#include <stdlib.h>

static void the_default_is_an_unnamed_float_grid(vxs_device_mesh *device_mesh)
{
    vxs_grid_desc desc = test_grid_desc(test_row_of_leaves(device_mesh, 1));
    CHECK_STRING(desc.name, "");
    CHECK_EQUAL(desc.grid_class, VXS_CLASS_UNKNOWN);
    CHECK_EQUAL(desc.type, VXS_TYPE_FLOAT);
    CHECK_EQUAL(desc.channels, 1);
    CHECK_EQUAL(desc.element_size, 4);
    CHECK_BYTES(desc.background, &(float){0}, 4);
    CHECK_EQUAL(vxs_metadata_count(desc.metadata), 0);
    CHECK(!desc.half_storage);
    for (int i = 0; i < 12; i++) {
        CHECK_EXACT(desc.transform->matrix[i / 4][i % 4], i / 4 == i % 4);
    }
}

/* The labels are spoilt once the library has seen them, since it must have made copies. */
static vxs_grid *labelled(const vxs_grid *grid)
{
    char name[] = "density";
    vxs_transform transform = vxs_transform_uniform(0.5);
    vxs_metadata *metadata = test_make_metadata(NULL);
    CHECK_OK(vxs_metadata_set(metadata, &(vxs_metadata_entry){"unit", "string", "kg", 2}));
    vxs_grid *result = MAKE_GRID(
        vxs_grid_relabel, grid,
        &SIZED(vxs_grid_desc, .name = name, .grid_class = VXS_CLASS_FOG, .transform = &transform,
               .metadata = metadata, .half_storage = true, .type = VXS_TYPE_BYTES, .channels = 99));
    memset(name, 0, sizeof name);
    memset(&transform, 0, sizeof transform);
    vxs_metadata_remove(metadata, "unit");
    return result;
}

static void check_labels(const vxs_grid *grid, bool half_storage)
{
    vxs_grid_desc desc = test_grid_desc(grid);
    CHECK_STRING(desc.name, "density");
    CHECK_EQUAL(desc.grid_class, VXS_CLASS_FOG);
    CHECK_EXACT(desc.transform->matrix[2][2], 0.5);
    CHECK_EQUAL(vxs_metadata_count(desc.metadata), 1);
    CHECK_STRING(vxs_metadata_at(desc.metadata, 0)->value, "kg");
    CHECK_EQUAL(desc.half_storage, half_storage);
}

static void relabelling_shares_the_voxels(vxs_device_mesh *device_mesh)
{
    const test_model *model = test_mixed_model(1, 3);
    vxs_grid *grid = test_model_grid(model, device_mesh);
    uint64_t used = test_describe(device_mesh).used_bytes;
    vxs_grid *relabelled = labelled(grid);
    CHECK_EQUAL(test_describe(device_mesh).used_bytes, used);
    check_labels(relabelled, true);
    test_check_grid(relabelled, model);
    CHECK_STRING(test_grid_desc(grid).name, "");

    vxs_transform broken = vxs_transform_uniform((double)NAN);
    CHECK_ERROR(vxs_grid_relabel(grid, &SIZED(vxs_grid_desc, .transform = &broken), &relabelled),
                VXS_ERROR_ARGUMENT, "");
    CHECK(!relabelled);
}

static void operations_keep_labels_and_changes_end_half_storage(vxs_device_mesh *device_mesh)
{
    vxs_grid *grid = labelled(test_model_grid(test_model_of_type(0, 8), device_mesh));
    vxs_draft *draft = NULL;
    CHECK_OK(vxs_draft_from_grid(grid, NULL, &draft));
    CHECK_STRING(test_grid_desc(MAKE_GRID(vxs_draft_commit, draft)).name, "density");
    check_labels(MAKE_GRID(vxs_grid_dilate, grid, 1, NULL), false);
    check_labels(MAKE_GRID(vxs_grid_dilate, grid, 0, NULL), true);
    check_labels(MAKE_GRID(vxs_grid_voxelize, grid, NULL), false);
    check_labels(MAKE_GRID(vxs_grid_blur, grid, (vxs_length){0, true}, NULL), true);
    check_labels(MAKE_GRID(vxs_grid_blur, grid, (vxs_length){1, true}, NULL), false);
    CHECK(!test_grid_desc(MAKE_GRID(vxs_grid_laplacian, grid, NULL)).half_storage);
}

static void grids_move_between_device_meshes(vxs_device_mesh *device_mesh)
{
    vxs_device_mesh *other = test_make_device_mesh(
        &SIZED(vxs_device_mesh_options, .backend = VXS_BACKEND_CPU, .split = 2));
    const test_model *model = NULL;
    for (size_t i = 0; (model = test_model_of_type(i, 4096)); i += 2) {
        vxs_grid *there =
            MAKE_GRID(vxs_grid_copy, labelled(test_model_grid(model, device_mesh)), other, NULL);
        vxs_grid *back = MAKE_GRID(vxs_grid_copy, there, device_mesh, NULL);
        CHECK(vxs_grid_device_mesh(there) == other && vxs_grid_device_mesh(back) == device_mesh);
        check_labels(back, true);
        test_record_grid(there);
        test_record_grid(MAKE_GRID(vxs_grid_copy, back, device_mesh, NULL));
        if (test_is_first_machine()) {
            test_check_grid(back, model);
        }
    }
    test_record_grid(MAKE_GRID(vxs_grid_copy, test_row_of_leaves(other, 0), device_mesh, NULL));
}

static void a_grid_of_many_pieces_moves(vxs_device_mesh *device_mesh)
{
    vxs_device_mesh *other =
        test_make_device_mesh(&SIZED(vxs_device_mesh_options, .backend = VXS_BACKEND_CPU));
    vxs_grid *grid = MAKE_GRID(vxs_shape_sphere, device_mesh, 160,
                               &SIZED(vxs_shape_options, .voxel_size = 1, .center = {0.3}));
    vxs_grid *back =
        MAKE_GRID(vxs_grid_copy, MAKE_GRID(vxs_grid_copy, grid, other, NULL), device_mesh, NULL);
    vxs_difference difference = {.struct_size = sizeof difference};
    CHECK_OK(vxs_grid_compare(grid, back, &difference));
    CHECK(difference.same_bits && difference.states == 0);
}

static bool are_neighbours(vxs_coord a, vxs_coord b)
{
    return abs(a.x - b.x) <= 8 && abs(a.y - b.y) <= 8 && abs(a.z - b.z) <= 8;
}

static void the_border_fraction_counts_leaves_with_remote_neighbours(vxs_device_mesh *device_mesh)
{
    const test_model *model = test_model_random(&(test_recipe){.reach = 3, .active_tiles = 8});
    vxs_grid *grid = test_model_grid(model, device_mesh);
    size_t border = 0;
    for (uint32_t device = 0; device < test_describe(device_mesh).device_count; device++) {
        vxs_segment own = {.struct_size = sizeof own};
        CHECK_OK(vxs_grid_segment(grid, 0, device, &own));
        for (size_t leaf = own.first; leaf < own.first + own.count; leaf++) {
            bool is_border = false;
            for (size_t other = 0; other < model->leaf_count; other++) {
                is_border |= other - own.first >= own.count &&
                             are_neighbours(model->origins[leaf], model->origins[other]);
            }
            border += is_border;
        }
    }
    double fraction = -1;
    CHECK_OK(vxs_grid_border_fraction(grid, &fraction));
    CHECK_EXACT(fraction, (double)border / (double)model->leaf_count);
    CHECK_OK(vxs_grid_border_fraction(test_row_of_leaves(device_mesh, 0), &fraction));
    CHECK_EXACT(fraction, 0);
}

/* A valid level set: a negative voxel at a corner of its leaf, among six positive ones. */
static test_model *speck(void)
{
    static const vxs_coord around[] = {{-1, 0, 0}, {1, 0, 0},  {0, -1, 0},
                                       {0, 1, 0},  {0, 0, -1}, {0, 0, 1}};
    test_model *model = test_float_model(1);
    model->desc.grid_class = VXS_CLASS_LEVEL_SET;
    test_model_set(model, (vxs_coord){0, 0, 0}, &(float){-0.5F}, true);
    for (size_t i = 0; i < TEST_COUNT(around); i++) {
        test_model_set(model, around[i], &(float){0.5F}, true);
    }
    return model;
}

static void check_invalid_as_level_set(vxs_device_mesh *device_mesh, test_model *model)
{
    CHECK_ERROR(vxs_grid_validate(test_model_grid(model, device_mesh)), VXS_ERROR_INVALID_GRID, "");
    model->desc.grid_class = VXS_CLASS_UNKNOWN;
    CHECK_OK(vxs_grid_validate(test_model_grid(model, device_mesh)));
}

static void an_open_band_is_invalid(vxs_device_mesh *device_mesh)
{
    static const struct {
        vxs_coord at;
        float value;
    } inactive[] = {{{1, 0, 0}, 1},  {{-1, 0, 0}, 1}, {{0, -1, 0}, 1},   {{0, 0, -1}, 1},
                    {{0, 0, 0}, -1}, {{4, 4, 4}, -1}, {{4, 4, 4}, 0.9F}, {{4, 4, 4}, NAN}};
    CHECK_OK(vxs_grid_validate(test_model_grid(speck(), device_mesh)));
    for (size_t i = 0; i < TEST_COUNT(inactive); i++) {
        test_model *model = speck();
        test_context("fault %zu", i);
        test_model_set(model, inactive[i].at, &inactive[i].value, false);
        check_invalid_as_level_set(device_mesh, model);
    }
}

static void a_band_that_is_open_at_a_tile_is_invalid(vxs_device_mesh *device_mesh)
{
    static const uint32_t sides[] = {8, 128, 4096};
    test_model *model = NULL;
    for (size_t i = 0; i < 2 * TEST_COUNT(sides); i++) {
        float value = i % 2 ? -1 : 0.5F;
        test_context("a tile of side %u and value %g", sides[i / 2], (double)value);
        model = speck();
        test_model_add_tile(model, (vxs_tile){{4096, 0, 0}, sides[i / 2], 0}, &value);
        check_invalid_as_level_set(device_mesh, model);
    }
    test_context("a negative leaf in empty space");
    model = speck();
    for (size_t offset = 0; offset < VXS_LEAF_VOXELS; offset++) {
        test_model_set(model, test_leaf_coord((vxs_coord){64, 0, 0}, offset), &(float){-0.5F},
                       true);
    }
    check_invalid_as_level_set(device_mesh, model);
}

TEST_MAIN(TEST(the_default_is_an_unnamed_float_grid), TEST(relabelling_shares_the_voxels),
          TEST(operations_keep_labels_and_changes_end_half_storage),
          TEST(grids_move_between_device_meshes), TEST_LARGE(a_grid_of_many_pieces_moves),
          TEST(the_border_fraction_counts_leaves_with_remote_neighbours),
          TEST(an_open_band_is_invalid), TEST(a_band_that_is_open_at_a_tile_is_invalid))
