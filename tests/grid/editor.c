#include "../support/test.h"

static const float zero = 0;
static const float one = 1;
static const float two = 2;

static void release_editor(void *editor)
{
    vxs_editor_release(editor);
}

static vxs_editor *make_editor(const vxs_grid_desc *desc)
{
    vxs_editor *editor = NULL;
    CHECK_OK(vxs_editor_create(desc, &editor));
    test_defer(release_editor, editor);
    return editor;
}

static void check_voxel(const vxs_editor *editor, vxs_coord at, float expected, bool is_active)
{
    float value = NAN;
    bool active = !is_active;
    test_context("voxel (%d, %d, %d)", at.x, at.y, at.z);
    CHECK_OK(vxs_editor_get_voxel(editor, at, &value, &active));
    CHECK_EXACT(value, expected);
    CHECK_EQUAL(active, is_active);
}

static void check_counts(const vxs_editor *editor, vxs_device_mesh *device_mesh, uint64_t leaves,
                         uint64_t active_tiles, uint64_t active_voxels)
{
    vxs_grid *grid = MAKE_GRID(vxs_editor_to_grid, editor, device_mesh, NULL);
    test_record_grid(grid);
    vxs_statistics statistics = test_grid_statistics(grid);
    CHECK_EQUAL(statistics.leaves, leaves);
    CHECK_EQUAL(statistics.active_tiles, active_tiles);
    CHECK_EQUAL(statistics.active_voxels, active_voxels);
}

/* The reference for random edits: a dense array of cells, each a box between neighbouring cuts.
 * Edits are made of whole cells, so a few thousand cells describe tiles of every side exactly. */
static const int32_t cuts[] = {-4096, -128, -9, -8, -1, 0, 1, 3, 8, 16, 128, 4096};
enum { CELLS = TEST_COUNT(cuts) - 1, PALETTE = 3 };

typedef struct dense_model {
    size_t value_size;
    unsigned char *palette; /* few values, the background first, so that edits often repeat one */
    struct cell {
        int32_t colour;
        bool active;
    } cells[CELLS * CELLS * CELLS];
} dense_model;

static struct cell *cell_at(dense_model *model, vxs_coord cell)
{
    return &model->cells[(cell.x * CELLS + cell.y) * CELLS + cell.z];
}

static vxs_box voxels_of(vxs_box cells)
{
    return (vxs_box){
        {cuts[cells.min.x], cuts[cells.min.y], cuts[cells.min.z]},
        {cuts[cells.max.x + 1] - 1, cuts[cells.max.y + 1] - 1, cuts[cells.max.z + 1] - 1}};
}

/* A random range of cells. Its ends are multiples of the grain, and coarse grains reach far. */
static void random_range(test_random *random, int32_t grain, int32_t *low, int32_t *high)
{
    for (;;) {
        *low = test_random_int(random, 0, CELLS - 1);
        *high = test_random_int(random, *low, CELLS - 1);
        int32_t from = cuts[*low];
        int32_t to = cuts[*high + 1];
        if (from % grain == 0 && to % grain == 0 && to - from <= 32 * grain) {
            return;
        }
    }
}

static void edit_at_random(vxs_editor *editor, dense_model *model, test_random *random)
{
    static const int32_t grains[] = {1, 1, 1, 1, 1, 8, 8, 128, 4096};
    int32_t grain = grains[test_random_int(random, 0, TEST_COUNT(grains) - 1)];
    vxs_box cells;
    random_range(random, grain, &cells.min.x, &cells.max.x);
    random_range(random, grain, &cells.min.y, &cells.max.y);
    random_range(random, grain, &cells.min.z, &cells.max.z);
    struct cell paint;
    paint.colour = test_random_int(random, 0, PALETTE - 1);
    paint.active = test_random_int(random, 0, 1);
    for (size_t i = 0; i < test_box_volume(cells); i++) {
        *cell_at(model, test_box_coord(cells, i)) = paint;
    }

    vxs_box box = voxels_of(cells);
    const void *value = model->palette + (size_t)paint.colour * model->value_size;
    if (grain == 1 && test_random_int(random, 0, 1)) {
        for (size_t i = 0; i < test_box_volume(box); i++) {
            CHECK_OK(vxs_editor_set_voxel(editor, test_box_coord(box, i), value, paint.active));
        }
    } else {
        CHECK_OK(vxs_editor_fill_box(editor, box, value, paint.active));
    }
}

/* Probes both corners of every cell and a voxel inside it, and counts all active voxels. */
static void check_against(const vxs_editor *editor, dense_model *model, test_random *random,
                          const vxs_grid *grid)
{
    enum { EACH = 3, PROBES = EACH * TEST_COUNT(model->cells) };
    vxs_box all_cells = test_cube(0, CELLS - 1);
    vxs_coord *probes = test_alloc(PROBES, sizeof *probes);
    uint64_t active_voxels = 0;
    for (size_t i = 0; i < TEST_COUNT(model->cells); i++) {
        vxs_coord cell = test_box_coord(all_cells, i);
        vxs_box box = voxels_of((vxs_box){cell, cell});
        probes[EACH * i] = box.min;
        probes[EACH * i + 1] = box.max;
        probes[EACH * i + 2] = test_random_coord(random, box);
        active_voxels += model->cells[i].active ? test_box_volume(box) : 0;
    }
    CHECK_EQUAL(test_grid_statistics(grid).active_voxels, active_voxels);

    size_t size = model->value_size;
    unsigned char *values = test_alloc(PROBES, size);
    uint8_t *states = test_alloc(PROBES, 1);
    void *value = test_alloc(1, size);
    CHECK_OK(vxs_grid_get_voxels(grid, PROBES, probes, values, states, VXS_MEMORY_HOST));
    for (size_t i = 0; i < PROBES; i++) {
        struct cell cell = model->cells[i / EACH];
        const void *expected = model->palette + (size_t)cell.colour * size;
        bool active = false;
        CHECK_OK(vxs_editor_get_voxel(editor, probes[i], value, &active));
        CHECK_BYTES(value, expected, size);
        CHECK_EQUAL(active, cell.active);
        CHECK_BYTES(values + i * size, expected, size);
        CHECK_EQUAL(states[i], cell.active);
    }
}

static void check_random_edits(vxs_device_mesh *device_mesh, vxs_grid_desc desc, uint64_t seed)
{
    test_random random = {seed};
    const test_model *kind = test_model_create(&desc);
    dense_model *model = test_alloc(1, sizeof *model);
    model->value_size = kind->value_size;
    model->palette = test_model_random_values(kind, &random, PALETTE);
    desc.background = model->palette;
    vxs_editor *editor = make_editor(&desc);
    for (int round = 0; round < 3; round++) {
        test_context("seed %d, round %d", (int)seed, round);
        for (int i = 0; i < 12; i++) {
            edit_at_random(editor, model, &random);
        }
        vxs_grid *grid = MAKE_GRID(vxs_editor_to_grid, editor, device_mesh, NULL);
        test_record_grid(grid);
        check_against(editor, model, &random, grid);
    }
}

static void random_edits_match_a_dense_model(vxs_device_mesh *device_mesh)
{
    const vxs_grid_desc descs[] = {
        SIZED(vxs_grid_desc, .type = VXS_TYPE_FLOAT),
        SIZED(vxs_grid_desc, .type = VXS_TYPE_FLOAT, .channels = 3),
        SIZED(vxs_grid_desc, .type = VXS_TYPE_BOOL),
        SIZED(vxs_grid_desc, .type = VXS_TYPE_BYTES, .channels = 2, .element_size = 7),
    };
    for (size_t i = 0; i < TEST_COUNT(descs); i++) {
        check_random_edits(device_mesh, descs[i], i + 1);
    }
}

static void an_empty_editor_keeps_its_description(vxs_device_mesh *device_mesh)
{
    char name[] = "density";
    float background = 5;
    vxs_transform transform = vxs_transform_uniform(0.25);
    vxs_editor *editor =
        make_editor(&SIZED(vxs_grid_desc, .name = name, .grid_class = VXS_CLASS_FOG,
                           .background = &background, .transform = &transform));
    name[0] = 'x';
    memset(&background, 0, sizeof background);
    memset(&transform, 0, sizeof transform);

    check_voxel(editor, vxs_coord_of(1, -2, 3), 5, false);
    check_counts(editor, device_mesh, 0, 0, 0);
    vxs_grid_desc desc = test_grid_desc(MAKE_GRID(vxs_editor_to_grid, editor, device_mesh, NULL));
    CHECK_STRING(desc.name, "density");
    CHECK_EQUAL(desc.grid_class, VXS_CLASS_FOG);
    CHECK_EXACT(*(const float *)desc.background, 5);
    CHECK_EXACT(desc.transform->matrix[1][1], 0.25);
}

static void a_box_costs_its_surface(vxs_device_mesh *device_mesh)
{
    /* Leaves line the faces. Inside them lie 2^3 tiles of side 128, padded by tiles of side 8. */
    vxs_editor *editor = make_editor(NULL);
    CHECK_OK(vxs_editor_fill_box(editor, test_cube(-140, 139), &one, true));
    check_counts(editor, device_mesh, 36 * 36 * 36 - 34 * 34 * 34, 8 + 34 * 34 * 34 - 32 * 32 * 32,
                 280 * 280 * 280);
}

static void covered_nodes_become_tiles(vxs_device_mesh *device_mesh)
{
    static const int32_t sides[] = {8, 128, 4096};
    vxs_editor *editor = make_editor(NULL);
    CHECK_OK(vxs_editor_set_voxel(editor, vxs_coord_of(-1, -2, -3), &two, true));
    check_counts(editor, device_mesh, 1, 0, 1);
    for (size_t i = 0; i < TEST_COUNT(sides); i++) {
        vxs_box box = test_cube(-sides[i], -1);
        CHECK_OK(vxs_editor_fill_box(editor, box, &one, true));
        check_counts(editor, device_mesh, 0, 1, test_box_volume(box));
    }
    CHECK_OK(vxs_editor_set_voxel(editor, vxs_coord_of(-1, -2, -3), &one, false));
    check_counts(editor, device_mesh, 1, 32767 + 4095, ((uint64_t)1 << 36) - 1);
}

static void an_edit_that_changes_nothing_splits_nothing(vxs_device_mesh *device_mesh)
{
    vxs_editor *editor = make_editor(NULL);
    CHECK_OK(vxs_editor_fill_box(editor, test_cube(0, 4095), &one, true));
    CHECK_OK(vxs_editor_fill_box(editor, test_cube(3, 4000), &one, true));
    CHECK_OK(vxs_editor_set_voxel(editor, vxs_coord_of(5, 6, 7), &one, true));
    CHECK_OK(vxs_editor_fill_box(editor, test_cube(INT32_MIN + 3, -5), &zero, false));
    CHECK_OK(vxs_editor_set_voxel(editor, vxs_coord_of(-5, 6, 7), &zero, false));
    check_counts(editor, device_mesh, 0, 1, (uint64_t)1 << 36);

    /* Minus zero is not the background. */
    CHECK_OK(vxs_editor_set_voxel(editor, vxs_coord_of(-5, 6, 7), &(float){-0.0F}, false));
    check_counts(editor, device_mesh, 1, 1, (uint64_t)1 << 36);
}

static void edits_reach_the_ends_of_the_coordinates(vxs_device_mesh *device_mesh)
{
    vxs_editor *editor = make_editor(NULL);
    CHECK_OK(vxs_editor_fill_box(editor, test_cube(INT32_MAX - 8, INT32_MAX), &one, true));
    CHECK_OK(vxs_editor_fill_box(editor, test_cube(INT32_MIN, INT32_MIN + 8), &two, true));
    CHECK_OK(vxs_editor_set_voxel(editor, vxs_coord_of(INT32_MIN, INT32_MAX, 0), &two, true));
    check_counts(editor, device_mesh, 15, 2, 2 * 9 * 9 * 9 + 1);
    check_voxel(editor, vxs_coord_of(INT32_MAX, INT32_MAX, INT32_MAX - 8), 1, true);
    check_voxel(editor, vxs_coord_of(INT32_MAX, INT32_MAX, INT32_MAX - 9), 0, false);
    check_voxel(editor, vxs_coord_of(INT32_MIN, INT32_MIN + 8, INT32_MIN), 2, true);
    check_voxel(editor, vxs_coord_of(INT32_MIN, INT32_MAX, 0), 2, true);

    CHECK_OK(vxs_editor_fill_box(editor, test_cube(INT32_MIN, INT32_MAX), &zero, false));
    check_counts(editor, device_mesh, 0, 0, 0);
}

static void the_root_map_grows(vxs_device_mesh *device_mesh)
{
    vxs_editor *editor = make_editor(NULL);
    for (int32_t reach = 1; reach <= 5; reach++) {
        CHECK_OK(
            vxs_editor_fill_box(editor, test_cube(-4096 * reach, 4096 * reach - 1), &one, true));
    }
    check_counts(editor, device_mesh, 0, 1000, (uint64_t)1000 << 36);
}

static void large_values_go_in_several_batches(vxs_device_mesh *device_mesh)
{
    test_random random = {9};
    test_model *model = test_model_create(
        &SIZED(vxs_grid_desc, .type = VXS_TYPE_BYTES, .element_size = VXS_MAX_ELEMENT_SIZE));
    vxs_editor *editor = make_editor(&model->desc);
    for (int32_t i = 0; i < 19; i++) {
        vxs_coord at = {1, 9 * i, 2};
        const void *value = test_model_random_values(model, &random, 1);
        test_model_set(model, at, value, i % 3 != 0);
        CHECK_OK(vxs_editor_set_voxel(editor, at, value, i % 3 != 0));
    }
    test_check_grid(MAKE_GRID(vxs_editor_to_grid, editor, device_mesh, NULL), model);
}

static void a_refused_box_changes_nothing(vxs_device_mesh *device_mesh)
{
    const vxs_box absurd[] = {
        test_cube(INT32_MIN, INT32_MAX),
        test_cube(-1000001, 1000001),
        {{INT32_MIN, 0, 0}, {INT32_MAX, 1000, 0}},
    };
    vxs_editor *editor = make_editor(NULL);
    CHECK_OK(vxs_editor_set_voxel(editor, vxs_coord_of(0, 0, 0), &two, true));
    for (size_t i = 0; i < TEST_COUNT(absurd); i++) {
        CHECK_ERROR(vxs_editor_fill_box(editor, absurd[i], &one, true), VXS_ERROR_MEMORY,
                    "the box from");
    }
    CHECK_ERROR(vxs_editor_fill_box(editor, (vxs_box){{0, 1, 0}, {5, 0, 5}}, &one, true),
                VXS_ERROR_ARGUMENT, "above its max");
    check_voxel(editor, vxs_coord_of(0, 0, 0), 2, true);
    check_counts(editor, device_mesh, 1, 0, 1);
}

static void bad_arguments_are_named(void)
{
    vxs_coord at = {0, 0, 0};
    vxs_editor *editor = make_editor(NULL);
    vxs_grid *grid = NULL;
    CHECK_ERROR(vxs_editor_set_voxel(editor, at, NULL, true), VXS_ERROR_ARGUMENT, "value");
    CHECK_ERROR(vxs_editor_fill_box(NULL, test_cube(0, 1), &one, true), VXS_ERROR_ARGUMENT,
                "editor is NULL");
    CHECK_ERROR(vxs_editor_to_grid(editor, NULL, NULL, &grid), VXS_ERROR_ARGUMENT, "device_mesh");
    CHECK_OK(vxs_editor_get_voxel(editor, at, NULL, NULL));
    CHECK_ERROR(vxs_editor_create(&SIZED(vxs_grid_desc, .channels = VXS_MAX_CHANNELS + 1), &editor),
                VXS_ERROR_ARGUMENT, "channels");
    CHECK(!editor);
}

TEST_MAIN(TEST_LARGE(random_edits_match_a_dense_model), TEST(an_empty_editor_keeps_its_description),
          TEST_LARGE(a_box_costs_its_surface), TEST(covered_nodes_become_tiles),
          TEST(an_edit_that_changes_nothing_splits_nothing),
          TEST(edits_reach_the_ends_of_the_coordinates), TEST(the_root_map_grows),
          TEST_LARGE(large_values_go_in_several_batches), TEST(a_refused_box_changes_nothing),
          TEST_PLAIN(bad_arguments_are_named))
