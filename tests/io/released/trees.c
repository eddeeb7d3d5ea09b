/* The released files named trees-CODEC: three grids, with tiles of every size and kind, and voxels
 * that lie across two upper nodes, four lower nodes and eight leaves. */
#include "../files.h"

#include <stdio.h>
#include <stdlib.h>

static const struct {
    vxs_tile tile;
    float number;
} tiles[] = {{{{16, 0, 0}, 8, true}, 3},      {{{24, 0, 0}, 8, false}, -2},
             {{{32, 0, 0}, 8, false}, 7},     {{{-256, 0, 0}, 128, true}, 4},
             {{{256, 0, 0}, 128, false}, -2}, {{{384, 0, 0}, 128, false}, 8},
             {{{4096, 0, 0}, 4096, true}, 5}, {{{-8192, 0, 0}, 4096, false}, -2},
             {{{0, 8192, 0}, 4096, false}, 9}};

/* A grid's values are the numbers times its factors. */
typedef struct expected_grid {
    const char *name;
    uint32_t channels;
    float factors[3];
} expected_grid;

static const expected_grid grids[] = {
    {"density", 1, {1}}, {"flow", 3, {1, 2, -1}}, {"density", 1, {0.5F}}};

static const float *value_of(const expected_grid *grid, float number)
{
    float *value = test_alloc(grid->channels, sizeof *value);
    for (uint32_t c = 0; c < grid->channels; c++) {
        value[c] = number * grid->factors[c];
    }
    return value;
}

static test_model *model_of(const expected_grid *grid)
{
    test_model *model = test_model_create(
        &SIZED(vxs_grid_desc, .channels = grid->channels, .background = value_of(grid, 2)));
    for (size_t i = 0; i < TEST_COUNT(tiles); i++) {
        test_model_add_tile(model, tiles[i].tile, value_of(grid, tiles[i].number));
    }
    for (int32_t voxel = 0; voxel < 64; voxel++) {
        vxs_coord at = {-2 + voxel / 16, 126 + voxel / 4 % 4, 6 + voxel % 4};
        test_model_set(model, at, value_of(grid, (float)(at.x + 4 * at.y) + (float)at.z / 4),
                       (at.x + at.y + at.z) % 3);
    }
    return model;
}

static void check_file(const char *name, vxs_device_mesh *device_mesh)
{
    const char *top = getenv("top_srcdir");
    char path[4096];
    CHECK(top);
    snprintf(path, sizeof path, "%s/tests/io/released/0.1/trees-%s", top, name);
    CHECK_EQUAL(vxs_file_grid_count(test_open(path)), TEST_COUNT(grids));
    for (size_t i = 0; i < TEST_COUNT(grids); i++) {
        test_context("%s, grid %zu", name, i);
        vxs_grid *grid = test_read_grid(path, i, device_mesh);
        test_check_grid(grid, model_of(&grids[i]));
        CHECK_STRING(test_grid_desc(grid).name, grids[i].name);
        CHECK_NEAR(test_grid_desc(grid).transform->matrix[2][2], 0.5, 0);
        CHECK_EQUAL(vxs_grid_leaf_count(grid), 8);
    }
}

static void the_trees_of_0_1_open_whole(vxs_device_mesh *device_mesh)
{
    check_file("zip.vdb", device_mesh);
    check_file("zip.nvdb", device_mesh);
#ifdef HAVE_BLOSC
    check_file("blosc.vdb", device_mesh);
    check_file("blosc.nvdb", device_mesh);
#endif
}

TEST_MAIN(TEST_LARGE(the_trees_of_0_1_open_whole))
