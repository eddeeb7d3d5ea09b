/* Dilating and voxelizing. */
#include "../../support/samples.h"

#include <stdlib.h>

enum { MOST_STEPS = 17, UNREACHED = UINT8_MAX };

static const uint32_t neighbourhoods[] = {6, 18, 26};

/* For each voxel of a box, the step that activates it. */
typedef struct arrivals {
    vxs_box box;
    uint8_t *steps;
} arrivals;

/* A breadth-first search, in a box wide enough that it never reaches the faces. */
static arrivals search(const test_model *model, uint32_t neighbours)
{
    vxs_box box =
        test_box_grown(test_model_box(model), (vxs_coord){MOST_STEPS, MOST_STEPS, MOST_STEPS});
    ptrdiff_t ny = box.max.y - box.min.y + 1;
    ptrdiff_t nz = box.max.z - box.min.z + 1;
    ptrdiff_t offsets[26];
    size_t offset_count = 0;
    for (size_t i = 0; i < 27; i++) {
        vxs_coord d = test_box_coord(test_cube(-1, 1), i);
        int axes = abs(d.x) + abs(d.y) + abs(d.z);
        if (axes > 0 && axes <= (neighbours == 6 ? 1 : neighbours == 18 ? 2 : 3)) {
            offsets[offset_count++] = (d.x * ny + d.y) * nz + d.z;
        }
    }
    size_t volume = test_box_volume(box);
    uint8_t *steps = test_alloc(volume, 1);
    uint32_t *queue = test_alloc(volume, sizeof *queue);
    size_t queued = 0;
    for (uint32_t i = 0; i < volume; i++) {
        steps[i] = test_model_at(model, test_box_coord(box, i)).active ? 0 : UNREACHED;
        if (steps[i] == 0) {
            queue[queued++] = i;
        }
    }
    for (size_t next = 0; next < queued && steps[queue[next]] < MOST_STEPS; next++) {
        for (size_t i = 0; i < offset_count; i++) {
            uint32_t neighbour = (uint32_t)(queue[next] + offsets[i]);
            if (steps[neighbour] == UNREACHED) {
                steps[neighbour] = (uint8_t)(steps[queue[next]] + 1);
                queue[queued++] = neighbour;
            }
        }
    }
    return (arrivals){box, steps};
}

static void check_same_values(const vxs_grid *before, const vxs_grid *after, uint64_t new_voxels)
{
    vxs_difference difference = {.struct_size = sizeof difference};
    CHECK_OK(vxs_grid_compare(before, after, &difference));
    CHECK(difference.same_bits);
    CHECK_EQUAL(difference.states, new_voxels);
}

static void check_arrivals(const vxs_grid *grid, const vxs_grid *dilated, arrivals expected,
                           uint32_t steps)
{
    const test_model *found = test_model_read(dilated);
    const uint8_t *arrival = expected.steps;
    uint64_t new_voxels = 0;
    vxs_box box = expected.box;
    for (int32_t x = box.min.x; x <= box.max.x; x++) {
        for (int32_t y = box.min.y; y <= box.max.y; y++) {
            for (int32_t z = box.min.z; z <= box.max.z; z++, arrival++) {
                CHECK_THAT(test_model_at(found, (vxs_coord){x, y, z}).active == (*arrival <= steps),
                           "voxel (%d, %d, %d), %d steps away, has the wrong state", x, y, z,
                           *arrival);
                new_voxels += *arrival > 0 && *arrival <= steps;
            }
        }
    }
    check_same_values(grid, dilated, new_voxels);
}

static void check_dilation(vxs_device_mesh *device_mesh, const test_model *model)
{
    static const uint32_t steps[] = {0, 1, 2, 9, MOST_STEPS};
    vxs_grid *grid = test_model_grid(model, device_mesh);
    for (size_t kind = 0; kind < TEST_COUNT(neighbourhoods); kind++) {
        vxs_morphology_options options =
            SIZED(vxs_morphology_options, .neighbours = neighbourhoods[kind]);
        arrivals expected =
            test_is_first_machine() ? search(model, options.neighbours) : (arrivals){0};
        for (size_t i = 0; i < TEST_COUNT(steps); i++) {
            test_context("%u neighbours, %u steps", options.neighbours, steps[i]);
            vxs_grid *dilated = MAKE_GRID(vxs_grid_dilate, grid, steps[i], &options);
            test_record_grid(dilated);
            if (expected.steps) {
                check_arrivals(grid, dilated, expected, steps[i]);
            }
        }
    }
}

static void leaves_and_small_tiles_dilate(vxs_device_mesh *device_mesh)
{
    check_dilation(device_mesh, test_model_random(&(test_recipe){
                                    .seed = 1, .active_tiles = 8, .inactive_tiles = 4096}));
}

static void large_tiles_dilate(vxs_device_mesh *device_mesh)
{
    check_dilation(device_mesh,
                   test_model_random(&(test_recipe){
                       .seed = 2, .reach = 1, .active_tiles = 128, .inactive_tiles = 128}));
}

static void a_voxel_grows_into_known_solids(vxs_device_mesh *device_mesh)
{
    vxs_grid *voxel = test_one_voxel(device_mesh, (vxs_coord){-1, 4096, 3}, 1);
    for (uint32_t n = 1; n <= 10; n += 3) {
        uint64_t side = 2 * n + 1;
        /* An octahedron, a cube less its eight corner tetrahedra, and a cube. */
        uint64_t volumes[] = {side * (2 * n * n + 2 * n + 3) / 3,
                              side * side * side - 8 * (n * (n + 1) * (n + 2) / 6),
                              side * side * side};
        for (size_t kind = 0; kind < TEST_COUNT(neighbourhoods); kind++) {
            vxs_grid *grid = MAKE_GRID(
                vxs_grid_dilate, voxel, n,
                kind ? &SIZED(vxs_morphology_options, .neighbours = neighbourhoods[kind]) : NULL);
            CHECK_EQUAL(test_grid_statistics(grid).active_voxels, volumes[kind]);
            test_record_grid(grid);
        }
    }
}

static void grids_of_any_type_dilate(vxs_device_mesh *device_mesh)
{
    const test_model *model = NULL;
    for (size_t i = 1; (model = test_model_of_type(i, 8)); i++) {
        vxs_grid *grid = test_model_grid(model, device_mesh);
        vxs_grid *dilated = MAKE_GRID(vxs_grid_dilate, grid, 1, NULL);
        test_record_grid(dilated);
        if (test_is_first_machine()) {
            check_arrivals(grid, dilated, search(model, 6), 1);
        }
    }
}

static void nothing_grows_from_nothing(vxs_device_mesh *device_mesh)
{
    test_model *model = test_float_model(1);
    for (int round = 0; round < 2; round++) {
        test_check_grid(MAKE_GRID(vxs_grid_dilate, test_model_grid(model, device_mesh), 9, NULL),
                        model);
        test_model_set(model, (vxs_coord){INT32_MAX, 0, 0}, &(float){2}, false);
    }
}

static void growing_past_the_range_is_an_error(vxs_device_mesh *device_mesh)
{
    static const vxs_coord near_the_ends[] = {
        {INT32_MAX - 2, 0, 0}, {0, INT32_MIN + 2, 0}, {INT32_MIN + 9, 0, INT32_MAX - 2}};
    vxs_grid *result = NULL;
    for (size_t i = 0; i < TEST_COUNT(near_the_ends); i++) {
        vxs_grid *grid = test_one_voxel(device_mesh, near_the_ends[i], 1);
        result = MAKE_GRID(vxs_grid_dilate, grid, 2, NULL);
        CHECK_EQUAL(test_grid_statistics(result).active_voxels, 25);
        test_record_grid(result);
        CHECK_ERROR(vxs_grid_dilate(grid, 3, NULL, &result), VXS_ERROR_RANGE, "");
        CHECK_ERROR(vxs_grid_dilate(grid, UINT32_MAX, NULL, &result), VXS_ERROR_RANGE, "");
        CHECK(!result);
    }
    test_model *model = test_float_model(0);
    test_model_add_tile(model, (vxs_tile){{0, 0, INT32_MIN}, 128, 1}, &(float){1});
    CHECK_ERROR(vxs_grid_dilate(test_model_grid(model, device_mesh), 1, NULL, &result),
                VXS_ERROR_RANGE, "");
}

static void other_neighbourhoods_are_refused(vxs_device_mesh *device_mesh)
{
    vxs_grid *grid = test_row_of_leaves(device_mesh, 1);
    vxs_grid *result = NULL;
    CHECK_ERROR(vxs_grid_dilate(grid, 1, &SIZED(vxs_morphology_options, .neighbours = 8), &result),
                VXS_ERROR_ARGUMENT, "neighbours");
}

static void check_voxelize(vxs_device_mesh *device_mesh, const test_model *model)
{
    size_t leaves = model->leaf_count;
    for (size_t i = 0; i < model->tile_count; i++) {
        size_t side = model->tiles[i].side / 8;
        leaves += model->tiles[i].active ? side * side * side : 0;
    }
    vxs_grid *grid = MAKE_GRID(vxs_grid_voxelize, test_model_grid(model, device_mesh), NULL);
    CHECK_EQUAL(vxs_grid_leaf_count(grid), leaves);
    CHECK_EQUAL(test_grid_statistics(grid).active_tiles, 0);
    test_record_grid(grid);
    if (test_is_first_machine()) {
        test_check_grid(grid, model);
    }
}

static void small_tiles_of_any_type_become_leaves(vxs_device_mesh *device_mesh)
{
    const test_model *model = NULL;
    for (size_t i = 0; (model = test_model_of_type(i, 8)); i++) {
        check_voxelize(device_mesh, model);
    }
    check_voxelize(device_mesh, test_float_model(1));
}

static void only_active_large_tiles_become_leaves(vxs_device_mesh *device_mesh)
{
    check_voxelize(device_mesh, test_model_random(&(test_recipe){
                                    .seed = 3, .active_tiles = 128, .inactive_tiles = 4096}));
}

TEST_MAIN(TEST(leaves_and_small_tiles_dilate), TEST_HEAVY(large_tiles_dilate),
          TEST(a_voxel_grows_into_known_solids), TEST(grids_of_any_type_dilate),
          TEST(nothing_grows_from_nothing), TEST(growing_past_the_range_is_an_error),
          TEST(other_neighbourhoods_are_refused), TEST(small_tiles_of_any_type_become_leaves),
          TEST(only_active_large_tiles_become_leaves))
