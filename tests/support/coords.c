#include "model.h"

int test_tree_order(vxs_coord a, vxs_coord b)
{
    int32_t differing = (a.x ^ b.x) | (a.y ^ b.y) | (a.z ^ b.z);
    /* Decided by the origins of the largest cubes that the two do not share. */
    int32_t keep = differing & -4096 ? -4096 : differing & -128 ? -128 : differing & -8 ? -8 : -1;
    if ((a.x ^ b.x) & keep) {
        return a.x < b.x ? -1 : 1;
    }
    if ((a.y ^ b.y) & keep) {
        return a.y < b.y ? -1 : 1;
    }
    return (a.z > b.z) - (a.z < b.z);
}

vxs_box test_cube(int32_t low, int32_t high)
{
    return (vxs_box){{low, low, low}, {high, high, high}};
}

vxs_box test_box_grown(vxs_box box, vxs_coord by)
{
    return (vxs_box){{box.min.x - by.x, box.min.y - by.y, box.min.z - by.z},
                     {box.max.x + by.x, box.max.y + by.y, box.max.z + by.z}};
}

static void widen(int32_t *low, int32_t *high, int32_t origin, uint32_t side)
{
    int32_t last = origin + (int32_t)(side - 1);
    *low = origin < *low ? origin : *low;
    *high = last > *high ? last : *high;
}

void test_box_add_cube(vxs_box *box, vxs_coord origin, uint32_t side)
{
    widen(&box->min.x, &box->max.x, origin.x, side);
    widen(&box->min.y, &box->max.y, origin.y, side);
    widen(&box->min.z, &box->max.z, origin.z, side);
}

vxs_box test_model_box(const test_model *model)
{
    vxs_box box = test_cube(INT32_MAX, INT32_MIN);
    for (size_t leaf = 0; leaf < model->leaf_count; leaf++) {
        test_box_add_cube(&box, model->origins[leaf], 8);
    }
    for (size_t i = 0; i < model->tile_count; i++) {
        if (model->tiles[i].active) {
            test_box_add_cube(&box, model->tiles[i].origin, model->tiles[i].side);
        }
    }
    return box;
}

static size_t span(int32_t low, int32_t high)
{
    return (size_t)((int64_t)high - low + 1);
}

size_t test_box_volume(vxs_box box)
{
    return span(box.min.x, box.max.x) * span(box.min.y, box.max.y) * span(box.min.z, box.max.z);
}

vxs_coord test_box_coord(vxs_box box, size_t position)
{
    size_t ny = span(box.min.y, box.max.y);
    size_t nz = span(box.min.z, box.max.z);
    return (vxs_coord){box.min.x + (int32_t)(position / nz / ny),
                       box.min.y + (int32_t)(position / nz % ny),
                       box.min.z + (int32_t)(position % nz)};
}

vxs_coord test_leaf_coord(vxs_coord origin, size_t offset)
{
    return (vxs_coord){origin.x + (int32_t)(offset / 64), origin.y + (int32_t)(offset / 8 % 8),
                       origin.z + (int32_t)(offset % 8)};
}
