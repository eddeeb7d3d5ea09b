#include "test.h"

/* What covers one 8-cube. */
typedef struct test_cell {
    bool is_known;
    vxs_coord origin;
    size_t leaf;      /* its position, or where it would go */
    test_voxel cover; /* only the side, unless it is a tile */
} test_cell;

test_model *test_model_create(const vxs_grid_desc *desc)
{
    static const uint32_t sizes[] = {
        [VXS_TYPE_FLOAT] = 4, [VXS_TYPE_DOUBLE] = 8, [VXS_TYPE_HALF] = 2,  [VXS_TYPE_INT32] = 4,
        [VXS_TYPE_INT64] = 8, [VXS_TYPE_BOOL] = 1,   [VXS_TYPE_MASK] = 1,  [VXS_TYPE_UINT8] = 1,
        [VXS_TYPE_INT8] = 1,  [VXS_TYPE_UINT16] = 2, [VXS_TYPE_INT16] = 2, [VXS_TYPE_UINT32] = 4};
    test_model *model = test_alloc(1, sizeof *model);
    vxs_grid_desc *own = &model->desc;
    *own = desc ? *desc : SIZED(vxs_grid_desc, .type = VXS_TYPE_FLOAT);
    own->channels = own->channels ? own->channels : 1;
    if (own->type != VXS_TYPE_BYTES) {
        own->element_size = sizes[own->type];
    }
    model->value_size = (size_t)own->channels * own->element_size;
    void *background = test_alloc(1, model->value_size);
    if (own->background) {
        memcpy(background, own->background, model->value_size);
    }
    own->background = background;
    model->last_cell = test_alloc(1, sizeof(test_cell));
    return model;
}

/* How many leaves come before that origin. */
static size_t leaf_rank(const test_model *model, vxs_coord origin)
{
    size_t low = 0;
    for (size_t high = model->leaf_count; low < high;) {
        size_t middle = (low + high) / 2;
        if (test_tree_order(model->origins[middle], origin) < 0) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

static size_t tile_rank(const test_model *model, vxs_coord origin, uint32_t side)
{
    size_t low = 0;
    for (size_t high = model->tile_count; low < high;) {
        size_t middle = (low + high) / 2;
        const vxs_tile *tile = &model->tiles[middle];
        if (tile->side == side ? test_tree_order(tile->origin, origin) < 0 : tile->side > side) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

static size_t offset_in_leaf(vxs_coord at)
{
    return (size_t)(at.x & 7) * 64 + (size_t)(at.y & 7) * 8 + (size_t)(at.z & 7);
}

static test_voxel find_tile(const test_model *model, vxs_coord at)
{
    static const uint32_t sides[] = {8, 128, 4096};
    for (size_t level = 0; level < TEST_COUNT(sides); level++) {
        vxs_coord origin = test_cube_origin(at, sides[level]);
        size_t rank = tile_rank(model, origin, sides[level]);
        if (rank < model->tile_count && model->tiles[rank].side == sides[level] &&
            test_tree_order(model->tiles[rank].origin, origin) == 0) {
            return (test_voxel){model->tile_values + rank * model->value_size,
                                model->tiles[rank].active != 0, sides[level]};
        }
    }
    return (test_voxel){NULL, false, 0};
}

static const test_cell *find_cell(const test_model *model, vxs_coord at)
{
    test_cell *cell = model->last_cell;
    if (!cell->is_known ||
        ((at.x ^ cell->origin.x) | (at.y ^ cell->origin.y) | (at.z ^ cell->origin.z)) & ~7) {
        vxs_coord origin = test_cube_origin(at, 8);
        size_t leaf = leaf_rank(model, origin);
        bool is_leaf =
            leaf < model->leaf_count && test_tree_order(model->origins[leaf], origin) == 0;
        *cell = (test_cell){true, origin, leaf,
                            is_leaf ? (test_voxel){.side = 1} : find_tile(model, at)};
    }
    return cell;
}

test_voxel test_model_at(const test_model *model, vxs_coord at)
{
    const test_cell *cell = find_cell(model, at);
    if (cell->cover.side != 1) {
        return cell->cover.side ? cell->cover : (test_voxel){model->desc.background, false, 0};
    }
    size_t offset = offset_in_leaf(at);
    return (test_voxel){model->values + (cell->leaf * VXS_LEAF_VOXELS + offset) * model->value_size,
                        model->masks[cell->leaf].words[offset / 64] >> offset % 64 & 1, 1};
}

/* Opens a zeroed gap at a position of an array, first moving it if it has a new capacity. */
static void *open_gap(void *array, size_t size, size_t count, size_t position, size_t new_capacity)
{
    unsigned char *bytes = new_capacity ? test_alloc(new_capacity, size) : array;
    if (new_capacity && count) {
        memcpy(bytes, array, count * size);
    }
    memmove(bytes + (position + 1) * size, bytes + position * size, (count - position) * size);
    memset(bytes + position * size, 0, size);
    return bytes;
}

/* The new capacity if one more does not fit, else 0. */
static size_t grow(size_t count, size_t *capacity)
{
    return count < *capacity ? 0 : (*capacity = 2 * count + 1);
}

static void add_leaf(test_model *model, size_t leaf, vxs_coord origin)
{
    model->last_cell->is_known = false;
    size_t count = model->leaf_count++;
    size_t capacity = grow(count, &model->leaf_capacity);
    size_t leaf_bytes = VXS_LEAF_VOXELS * model->value_size;
    model->origins = open_gap(model->origins, sizeof origin, count, leaf, capacity);
    model->masks = open_gap(model->masks, sizeof(vxs_mask), count, leaf, capacity);
    model->values = open_gap(model->values, leaf_bytes, count, leaf, capacity);
    model->origins[leaf] = origin;
    for (size_t at = 0; at < leaf_bytes; at += model->value_size) {
        memcpy(model->values + leaf * leaf_bytes + at, model->desc.background, model->value_size);
    }
}

void test_model_set(test_model *model, vxs_coord at, const void *value, bool active)
{
    test_cell cell = *find_cell(model, at);
    size_t leaf = cell.leaf;
    if (cell.cover.side != 1) {
        CHECK_EQUAL(cell.cover.side, 0);
        add_leaf(model, leaf, cell.origin);
    }
    size_t offset = offset_in_leaf(at);
    uint64_t *word = &model->masks[leaf].words[offset / 64];
    uint64_t bit = (uint64_t)1 << offset % 64;
    *word = active ? *word | bit : *word & ~bit;
    memcpy(model->values + (leaf * VXS_LEAF_VOXELS + offset) * model->value_size, value,
           model->value_size);
}

void test_model_add_tile(test_model *model, vxs_tile tile, const void *value)
{
    size_t rank = tile_rank(model, tile.origin, tile.side);
    model->last_cell->is_known = false;
    size_t count = model->tile_count++;
    size_t capacity = grow(count, &model->tile_capacity);
    model->tiles = open_gap(model->tiles, sizeof tile, count, rank, capacity);
    model->tile_values = open_gap(model->tile_values, model->value_size, count, rank, capacity);
    model->tiles[rank] = tile;
    memcpy(model->tile_values + rank * model->value_size, value, model->value_size);
}

test_model *test_model_like(const test_model *model, const vxs_grid_desc *desc)
{
    test_model *like = test_model_create(desc);
    for (size_t leaf = 0; leaf < model->leaf_count; leaf++) {
        add_leaf(like, leaf, model->origins[leaf]);
        like->masks[leaf] = model->masks[leaf];
    }
    for (size_t i = 0; i < model->tile_count; i++) {
        test_model_add_tile(like, model->tiles[i], like->desc.background);
    }
    return like;
}

uint64_t test_model_active_voxels(const test_model *model)
{
    uint64_t count = 0;
    for (size_t word = 0; word < 8 * model->leaf_count; word++) {
        count += vxsi_popcount(model->masks[word / 8].words[word % 8]);
    }
    for (size_t i = 0; i < model->tile_count; i++) {
        uint64_t side = model->tiles[i].side;
        count += model->tiles[i].active ? side * side * side : 0;
    }
    return count;
}

static double half_number(uint16_t bits)
{
    int exponent = bits >> 10 & 31;
    int fraction = bits & 1023;
    double size = ldexp(exponent ? 1024 + fraction : 2 * fraction, exponent - 25);
    if (exponent == 31) {
        size = fraction ? (double)NAN : HUGE_VAL;
    }
    return bits >> 15 ? -size : size;
}

double test_model_number(const test_model *model, const void *value, uint32_t channel)
{
    switch (model->desc.type) {
    case VXS_TYPE_FLOAT:
        return (double)((const float *)value)[channel];
    case VXS_TYPE_DOUBLE:
        return ((const double *)value)[channel];
    case VXS_TYPE_HALF:
        return half_number(((const uint16_t *)value)[channel]);
    case VXS_TYPE_INT32:
        return ((const int32_t *)value)[channel];
    case VXS_TYPE_INT64:
        return (double)((const int64_t *)value)[channel];
    case VXS_TYPE_BOOL:
    case VXS_TYPE_MASK:
        return ((const uint8_t *)value)[channel];
    default:
        return (double)NAN;
    }
}
