/* From models to grids and back, and the comparison of the two. */
#include "test.h"

static void copy_strided(unsigned char *to, size_t to_stride, const unsigned char *from,
                         size_t from_stride, size_t count, size_t size)
{
    if (count && to_stride == from_stride) {
        memcpy(to, from, count * size);
        return;
    }
    for (size_t i = 0; i < count; i++) {
        memcpy(to + i * to_stride, from + i * from_stride, size);
    }
}

vxs_grid *test_model_grid(const test_model *model, vxs_device_mesh *device_mesh)
{
    vxs_layout layout =
        SIZED(vxs_layout, .leaf_count = model->leaf_count, .origins = model->origins,
              .masks = model->masks, .tile_count = model->tile_count, .tiles = model->tiles,
              .tile_values = model->tile_values);
    vxs_draft *draft = NULL;
    CHECK_OK(vxs_draft_from_layout(device_mesh, &model->desc, &layout, &draft));
    size_t size = model->desc.element_size;
    size_t voxels = model->leaf_count * VXS_LEAF_VOXELS;
    unsigned char *elements = test_alloc(voxels, size);
    for (uint32_t channel = 0; voxels && channel < model->desc.channels; channel++) {
        copy_strided(elements, size, model->values + channel * size, model->value_size, voxels,
                     size);
        CHECK_OK(vxs_draft_write_values(draft, channel, 0, model->leaf_count, elements));
    }
    return MAKE_GRID(vxs_draft_commit, draft);
}

test_model *test_model_read(const vxs_grid *grid)
{
    vxs_grid_desc desc = test_grid_desc(grid);
    test_model *model = test_model_create(&desc);
    size_t leaves = vxs_grid_leaf_count(grid);
    size_t voxels = leaves * VXS_LEAF_VOXELS;
    size_t size = desc.element_size;
    model->leaf_count = model->leaf_capacity = leaves;
    model->origins = test_alloc(leaves, sizeof(vxs_coord));
    model->masks = test_alloc(leaves, sizeof(vxs_mask));
    model->values = test_alloc(voxels, model->value_size);
    CHECK_OK(vxs_grid_read_leaves(grid, 0, leaves, model->origins, model->masks));
    if (desc.channels == 1) {
        CHECK_OK(vxs_grid_read_values(grid, 0, 0, leaves, model->values));
    } else {
        unsigned char *elements = test_alloc(voxels, size);
        for (uint32_t channel = 0; channel < desc.channels; channel++) {
            CHECK_OK(vxs_grid_read_values(grid, channel, 0, leaves, elements));
            copy_strided(model->values + channel * size, model->value_size, elements, size, voxels,
                         size);
        }
    }
    uint64_t tiles = 0;
    CHECK_OK(vxs_grid_read_tiles(grid, 0, NULL, NULL, &tiles));
    model->tile_count = model->tile_capacity = tiles;
    model->tiles = test_alloc(tiles, sizeof(vxs_tile));
    model->tile_values = test_alloc(tiles, model->value_size);
    CHECK_OK(vxs_grid_read_tiles(grid, tiles, model->tiles, model->tile_values, &tiles));
    return model;
}

typedef struct comparison {
    const char *file;
    int line;
    const test_model *found, *expected;
} comparison;

/* Returns the side of a cube around the coordinate over which both models are uniform, or 0. */
static uint32_t compare_voxel(const comparison *pair, vxs_coord at)
{
    test_voxel found = test_model_at(pair->found, at);
    test_voxel expected = test_model_at(pair->expected, at);
    if (found.active != expected.active ||
        memcmp(found.value, expected.value, pair->found->value_size) != 0) {
        test_fail_at(pair->file, pair->line,
                     "voxel (%d, %d, %d) is %.9g with state %d, not %.9g with state %d "
                     "(first channels)",
                     at.x, at.y, at.z, test_model_number(pair->found, found.value, 0), found.active,
                     test_model_number(pair->expected, expected.value, 0), expected.active);
    }
    return found.side < expected.side ? found.side : expected.side;
}

static void compare_leaf(const comparison *pair, vxs_coord origin)
{
    for (size_t offset = 0; offset < VXS_LEAF_VOXELS; offset++) {
        compare_voxel(pair, test_leaf_coord(origin, offset));
    }
}

/* One voxel stands for each 8-cube, since leaves are compared on their own. */
static void compare_node(const comparison *pair, vxs_coord origin)
{
    for (size_t i = 0; i < test_box_volume(test_cube(0, 15)); i++) {
        vxs_coord step = test_box_coord(test_cube(0, 15), i);
        vxs_coord at = {origin.x + 8 * step.x, origin.y + 8 * step.y, origin.z + 8 * step.z};
        if (compare_voxel(pair, at) >= 128) {
            return;
        }
    }
}

static void compare_tile(const comparison *pair, vxs_tile tile)
{
    if (compare_voxel(pair, tile.origin) >= tile.side || tile.side == 8) {
        return;
    }
    vxs_box nodes = test_cube(0, (int32_t)tile.side / 128 - 1);
    for (size_t i = 0; i < test_box_volume(nodes); i++) {
        vxs_coord step = test_box_coord(nodes, i);
        compare_node(pair, (vxs_coord){tile.origin.x + 128 * step.x, tile.origin.y + 128 * step.y,
                                       tile.origin.z + 128 * step.z});
    }
}

static void compare_what_is_stored(const comparison *pair, const test_model *model)
{
    for (size_t leaf = 0; leaf < model->leaf_count; leaf++) {
        compare_leaf(pair, model->origins[leaf]);
    }
    for (size_t i = 0; i < model->tile_count; i++) {
        if (model->tiles[i].active || memcmp(model->tile_values + i * model->value_size,
                                             model->desc.background, model->value_size) != 0) {
            compare_tile(pair, model->tiles[i]);
        }
    }
}

void test_check_grid_at(const char *file, int line, const vxs_grid *grid, const test_model *model)
{
    const test_model *found = test_model_read(grid);
    test_check_equal_at(file, line, "the type", found->desc.type, model->desc.type);
    test_check_equal_at(file, line, "channels", found->desc.channels, model->desc.channels);
    test_check_equal_at(file, line, "element_size", found->desc.element_size,
                        model->desc.element_size);
    test_check_bytes_at(file, line, "the background", found->desc.background,
                        model->desc.background, model->value_size);
    comparison pair = {file, line, found, model};
    compare_what_is_stored(&pair, model);
    compare_what_is_stored(&pair, found);
}
