#include "model.h"

vxs_coord test_cube_origin(vxs_coord at, uint32_t side)
{
    int32_t keep = -(int32_t)side;
    return (vxs_coord){at.x & keep, at.y & keep, at.z & keep};
}

int test_tree_order(vxs_coord a, vxs_coord b)
{
    static const uint32_t sides[] = {4096, 128, 8, 1};
    for (size_t level = 0; level < sizeof sides / sizeof *sides; level++) {
        vxs_coord p = test_cube_origin(a, sides[level]);
        vxs_coord q = test_cube_origin(b, sides[level]);
        if (p.x != q.x) {
            return p.x < q.x ? -1 : 1;
        }
        if (p.y != q.y) {
            return p.y < q.y ? -1 : 1;
        }
        if (p.z != q.z) {
            return p.z < q.z ? -1 : 1;
        }
    }
    return 0;
}

vxs_box test_cube(int32_t low, int32_t high)
{
    return (vxs_box){{low, low, low}, {high, high, high}};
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
