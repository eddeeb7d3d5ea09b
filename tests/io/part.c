/* Reading only a box of a grid, and reading a grid by its name. */
#include "../support/samples.h"
#include "files.h"

static vxs_transform turned(void)
{
    vxs_transform transform = vxs_transform_uniform(0.5);
    CHECK_OK(
        vxs_transform_moved(&transform, &SIZED(vxs_motion, .rotate = {10, 25, 40}), &transform));
    return transform;
}

static void check_same(const vxs_grid *found, const vxs_grid *expected)
{
    vxs_difference difference = {.struct_size = sizeof difference};
    CHECK_OK(vxs_grid_compare(found, expected, &difference));
    CHECK(!difference.states && difference.same_bits);
    CHECK_EQUAL(vxs_grid_leaf_count(found), vxs_grid_leaf_count(expected));
    const vxs_metadata *ours = test_grid_desc(found).metadata;
    const vxs_metadata *theirs = test_grid_desc(expected).metadata;
    CHECK_EQUAL(vxs_metadata_count(ours), vxs_metadata_count(theirs));
    for (size_t i = 0; i < vxs_metadata_count(ours); i++) {
        const vxs_metadata_entry *entry = vxs_metadata_at(theirs, i);
        CHECK_BYTES(vxs_metadata_at(ours, i)->value, entry->value, entry->size);
    }
}

/* Seeded boxes, in voxels and in the world, with corners up to a reach from the middle. */
static void check_boxes(vxs_device_mesh *device_mesh, const char *path, vxs_read_options options,
                        double middle, double reach)
{
    vxs_file *file = test_open(path);
    vxs_grid *whole = MAKE_GRID(vxs_file_read_grid, file, 0, device_mesh, &options);
    test_random random = {7};
    for (int trial = 0; trial < 3; trial++) {
        vxs_length min[3], max[3];
        for (int axis = 0; axis < 3; axis++) {
            double low = middle + reach * (test_random_real(&random, 0, 1) * 1.5 - 1);
            min[axis] = (vxs_length){low, trial == 0};
            max[axis] =
                (vxs_length){low + reach * (0.3 + test_random_real(&random, 0, 1)), trial == 0};
        }
        test_context("%s, box %d", path, trial);
        options.min = min;
        options.max = max;
        check_same(MAKE_GRID(vxs_file_read_grid, file, 0, device_mesh, &options),
                   MAKE_GRID(vxs_grid_clip, whole, min, max, NULL));
    }
}

static void check_trees(vxs_grid *grid, double reach)
{
    static const char *const paths[] = {"a.vdb", "a.nvdb"};
    for (size_t i = 0; i < TEST_COUNT(paths); i++) {
        test_write_grid(paths[i], grid, VXS_CODEC_DEFAULT, VXS_HALF_KEEP);
        check_boxes(vxs_grid_device_mesh(grid), paths[i], SIZED(vxs_read_options, .min = NULL), 0,
                    reach);
    }
}

static void a_box_of_a_tree_is_the_clipped_whole(vxs_device_mesh *device_mesh)
{
    test_enter_folder();
    vxs_transform oblique = turned();
    test_recipe recipe = {.seed = 3, .reach = 3, .active_tiles = 128, .inactive_tiles = 8};
    check_trees(test_model_grid(test_model_random(&recipe), device_mesh), 20);
    recipe = (test_recipe){.seed = 4, .channels = 3, .active_tiles = 8, .transform = &oblique};
    check_trees(test_model_grid(test_model_random(&recipe), device_mesh), 8);
}

static vxs_grid *ball(vxs_device_mesh *device_mesh, double radius)
{
    return MAKE_GRID(vxs_shape_sphere, device_mesh, radius,
                     &SIZED(vxs_shape_options, .voxel_size = 1, .band = 5));
}

static void a_level_set_is_cut_as_a_solid(vxs_device_mesh *device_mesh)
{
    test_enter_folder();
    check_trees(ball(device_mesh, 24), 24);
}

/* Such a grid is repaired as a whole if the box comes near a tile. */
static void so_is_one_with_active_tiles(vxs_device_mesh *device_mesh)
{
    test_enter_folder();
    vxs_grid *fog = MAKE_GRID(vxs_level_set_to_fog, ball(device_mesh, 20), NULL);
    test_model *model = test_model_read(fog);
    model->desc.background = &(float){3};
    vxs_expression *inside = NULL;
    CHECK_OK(vxs_expression_compile("-3 * v", NULL, &inside));
    vxs_grid *field =
        MAKE_GRID(vxs_grid_calculate, test_model_grid(model, device_mesh), inside, NULL);
    vxs_expression_release(inside);
    test_write_grid("a.vdb", field, VXS_CODEC_NONE, VXS_HALF_KEEP);
    check_boxes(device_mesh, "a.vdb",
                SIZED(vxs_read_options, .grid_class = &(vxs_grid_class){VXS_CLASS_LEVEL_SET}), 0,
                20);
}

static void a_box_of_an_array_is_the_clipped_whole(vxs_device_mesh *device_mesh)
{
    static const char *const paths[] = {"a.nrrd", "a.npy", "a.mha", "a.tif"};
    test_enter_folder();
    vxs_transform oblique = turned();
    for (size_t i = 0; i < TEST_COUNT(paths); i++) {
        test_recipe recipe = {
            .seed = i, .reach = 3, .zero_background = true, .transform = i % 2 ? NULL : &oblique};
        vxs_grid *grid = test_model_grid(test_model_random(&recipe), device_mesh);
        if (vxs_file_check_output(paths[i], NULL) == VXS_OK) {
            CHECK_OK(vxs_file_write_grids(paths[i], 1, &grid, NULL));
            check_boxes(device_mesh, paths[i], SIZED(vxs_read_options, .axes = (vxs_axes)(i / 2)),
                        8, 12);
        }
    }
}

/* With the leaves at the far end ruined, only a reader that leaves them alone can succeed. */
static void what_lies_beyond_is_not_decoded(void)
{
    static const char *const paths[] = {"a.vdb", "a.nvdb"};
    const vxs_length max[3] = {{8, true}, {8, true}, {100, true}};
    const vxs_read_options part = SIZED(vxs_read_options, .max = max);
    test_enter_folder();
    vxs_device_mesh *cpu = test_cpu(2);
    for (size_t i = 0; i < TEST_COUNT(paths); i++) {
        test_bytes bytes =
            test_write_grid(paths[i], test_row_of_leaves(cpu, 200), VXS_CODEC_NONE, VXS_HALF_KEEP);
        memset(bytes.data + bytes.size - 4000, 0x55, 4000);
        test_save(paths[i], bytes.data, bytes.size);
        vxs_grid *grid = NULL;
        CHECK_ERROR(vxs_file_read_grid(test_open(paths[i]), 0, cpu, NULL, &grid), VXS_ERROR_FORMAT,
                    "damaged");
        grid = MAKE_GRID(vxs_file_read_grid, test_open(paths[i]), 0, cpu, &part);
        CHECK_EQUAL(test_grid_statistics(grid).active_voxels, 13);
    }
}

/* The leaves of a box lie in many runs of a file that is too large to be held. */
static void runs_far_apart_are_found_under_every_codec(void)
{
    test_enter_folder();
    vxs_device_mesh *cpu = test_cpu(2);
    vxs_grid *grid = ball(cpu, 100);
    for (size_t i = 0; i < test_codec_count; i++) {
        test_write_grid("a.nvdb", grid, test_codecs[i], VXS_HALF_KEEP);
        check_boxes(cpu, "a.nvdb", SIZED(vxs_read_options, .min = NULL), 20, 90);
    }
    CHECK_OK(vxs_file_write_grids(
        "a.nvdb", 1, &grid,
        &SIZED(vxs_write_options, .quantize = VXS_QUANTIZE_AUTO, .max_error = 0.05)));
    check_boxes(cpu, "a.nvdb", SIZED(vxs_read_options, .min = NULL), 20, 90);
}

static void a_part_does_not_stand_in_for_an_instance(void)
{
    const vxs_length max[3] = {{8, true}, {8, true}, {8, true}};
    test_enter_folder();
    vxs_device_mesh *cpu = test_cpu(1);
    vxs_grid *row = test_row_of_leaves(cpu, 5);
    CHECK_OK(vxs_file_write_grids("a.vdb", 2, (vxs_grid *[]){row, row}, NULL));
    vxs_file *file = test_open("a.vdb");
    MAKE_GRID(vxs_file_read_grid, file, 0, cpu, &SIZED(vxs_read_options, .max = max));
    CHECK_EQUAL(vxs_grid_leaf_count(MAKE_GRID(vxs_file_read_grid, file, 1, cpu, NULL)), 5);
}

static void a_bad_box_is_refused_at_once(void)
{
    const vxs_length low[3] = {{0, false}}, high[3] = {{1, false}, {-1, false}, {1, false}};
    CHECK_ERROR(vxs_file_check_input("a.vdb", &SIZED(vxs_read_options, .min = low, .max = high)),
                VXS_ERROR_ARGUMENT, "above its max along y");
    CHECK_ERROR(vxs_file_check_input("a.ply", &SIZED(vxs_read_options, .min = low)),
                VXS_ERROR_ARGUMENT, "holds no grids");
}

static void grids_are_found_by_name(void)
{
    static const char *const names[] = {"heat", "density", "heat"};
    test_enter_folder();
    vxs_device_mesh *cpu = test_cpu(1);
    vxs_grid *grids[TEST_COUNT(names)];
    for (size_t i = 0; i < TEST_COUNT(names); i++) {
        grids[i] = MAKE_GRID(vxs_grid_edit_metadata, test_row_of_leaves(cpu, i + 1), "name", NULL,
                             names[i]);
    }
    CHECK_OK(vxs_file_write_grids("a.vdb", TEST_COUNT(grids), grids, NULL));
    vxs_file *file = test_open("a.vdb");
    size_t position = 0;
    CHECK_OK(vxs_file_find_grid(file, "density", &position));
    CHECK_EQUAL(position, 1);
    CHECK_EQUAL(
        vxs_grid_leaf_count(MAKE_GRID(vxs_file_read_named_grid, file, "density", cpu, NULL)), 2);
    CHECK_ERROR(vxs_file_find_grid(file, "heat", &position), VXS_ERROR_ARGUMENT, "grids 0 and 2");
    CHECK_ERROR(vxs_file_find_grid(file, "fuel", &position), VXS_ERROR_ARGUMENT,
                "it has \"heat\", \"density\"");
}

TEST_MAIN(TEST_LARGE(a_box_of_a_tree_is_the_clipped_whole),
          TEST_LARGE(a_level_set_is_cut_as_a_solid), TEST_LARGE(so_is_one_with_active_tiles),
          TEST_LARGE(a_box_of_an_array_is_the_clipped_whole),
          TEST_PLAIN(what_lies_beyond_is_not_decoded),
          TEST_PLAIN(runs_far_apart_are_found_under_every_codec),
          TEST_PLAIN(a_part_does_not_stand_in_for_an_instance),
          TEST_PLAIN(a_bad_box_is_refused_at_once), TEST_PLAIN(grids_are_found_by_name))
