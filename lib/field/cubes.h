/* The cubes between voxels, and which of their corners are inside.
 *
 * A cube belongs to the voxel at its lowest corner, and an edge to the voxel at its lower end. A
 * slab is the 64 voxels of a leaf that share an x, and is one item of most launches here. */
#ifndef VXSI_FIELD_CUBES_H
#define VXSI_FIELD_CUBES_H

#include "kernel/cells.h"

/* A corner is numbered 4 x + 2 y + z. */
VXSI_FN vxs_coord vxsi_corner_step(uint32_t corner)
{
    return vxsi_cube_origin(vxs_coord_of(0, 0, 0), corner, 0, 1);
}

/* Values times sign are inside where they are below level, so a NaN never is. */
typedef struct vxsi_threshold {
    float sign, level;
} vxsi_threshold;

VXSI_FN bool vxsi_is_within(vxsi_threshold threshold, float value)
{
    return value * threshold.sign < threshold.level;
}

/* Which voxels of a topology are inside. */
typedef struct vxsi_side_view {
    const vxs_coord *origins;
    const vxsi_ref *neighbours;
    vxsi_channel_view sides; /* a mask for each leaf; for each tile a float, negative inside */
} vxsi_side_view;

/* Positions in the kernels are from the origin of the item's leaf, whose neighbours are `around`.
 */
VXSI_FN const vxsi_ref *vxsi_around_slab(const vxsi_side_view *view, uint64_t slab)
{
    return view->neighbours + slab / 8 * VXSI_NEIGHBOURS;
}

VXSI_FN vxs_coord vxsi_slab_voxel(uint64_t slab, uint32_t bit)
{
    return vxs_coord_of((int32_t)(slab % 8), (int32_t)(bit / 8), (int32_t)(bit % 8));
}

VXSI_FN vxsi_ref vxsi_cell_around(const vxsi_ref *around, vxs_coord at)
{
    return around[vxsi_neighbour(at.x >> 3, at.y >> 3, at.z >> 3)];
}

/* The element for a voxel's slab, in an array with eight a leaf. The voxel must be in a leaf. */
VXSI_FN const void *vxsi_slab_element(const vxsi_span *span, const vxsi_ref *around, vxs_coord at,
                                      size_t size)
{
    return (const char *)vxsi_span_at(span, vxsi_cell_around(around, at), 8 * size) +
           (size_t)(at.x & 7) * size;
}

VXSI_FN uint64_t vxsi_slab_bit(vxs_coord at)
{
    return (uint64_t)1 << (vxs_voxel_offset(at) & 63);
}

VXSI_FN bool vxsi_tile_is_within(const vxsi_channel_view *sides, vxsi_ref ref)
{
    return ((const float *)sides->tiles)[vxsi_ref_tile(ref)] < 0;
}

VXSI_FN uint64_t vxsi_slab_sides(const vxsi_channel_view *sides, const vxsi_ref *around,
                                 vxs_coord at)
{
    vxsi_ref ref = vxsi_cell_around(around, at);
    if (vxsi_is_leaf(ref)) {
        return *(const uint64_t *)vxsi_slab_element(&sides->leaves, around, at, sizeof(uint64_t));
    }
    return vxsi_tile_is_within(sides, ref) ? UINT64_MAX : 0;
}

#define VXSI_SLAB_LOW_Y ((uint64_t)0xff)
#define VXSI_SLAB_LOW_Z ((uint64_t)0x0101010101010101)

/* For each corner, the cubes of a slab that have it inside. */
typedef struct vxsi_slab_cubes {
    uint64_t inside[8];
} vxsi_slab_cubes;

VXSI_FN vxsi_slab_cubes vxsi_cubes_of(const vxsi_side_view *view, uint64_t slab)
{
    const vxsi_ref *around = vxsi_around_slab(view, slab);
    vxsi_slab_cubes cubes;
    VXSI_UNROLL
    for (int32_t dx = 0; dx < 2; dx++) {
        int32_t x = (int32_t)(slab % 8) + dx;
        uint64_t *inside = cubes.inside + 4 * dx;
        VXSI_UNROLL
        for (int32_t dy = 0; dy < 2; dy++) {
            uint64_t here = vxsi_slab_sides(&view->sides, around, vxs_coord_of(x, 8 * dy, 0));
            uint64_t next = vxsi_slab_sides(&view->sides, around, vxs_coord_of(x, 8 * dy, 8));
            uint64_t ahead = (here & ~VXSI_SLAB_LOW_Z) >> 1 | (next & VXSI_SLAB_LOW_Z) << 7;
            inside[2 * dy] = dy ? inside[0] >> 8 | here << 56 : here;
            inside[2 * dy + 1] = dy ? inside[1] >> 8 | ahead << 56 : ahead;
        }
    }
    return cubes;
}

VXSI_FN uint64_t vxsi_cut_cubes(const vxsi_slab_cubes *cubes)
{
    uint64_t cut = 0;
    VXSI_UNROLL
    for (int corner = 1; corner < 8; corner++) {
        cut |= cubes->inside[0] ^ cubes->inside[corner];
    }
    return cut;
}

VXSI_FN uint64_t vxsi_cut_edges(const vxsi_slab_cubes *cubes, int axis)
{
    return cubes->inside[0] ^ cubes->inside[4 >> axis];
}

/* Maxima: whether a tile owns a cut cube, and the bounds of the cut cubes that leaves own. Those
 * have 2^32 added, and the least is complemented. */
enum {
    VXSI_SURVEY_LEAST = 0,
    VXSI_SURVEY_GREATEST = 3,
    VXSI_SURVEY_TILE_CUT = 6,
    VXSI_SURVEY_WORDS
};
#define VXSI_SURVEY_BIAS ((int64_t)1 << 32)

#endif
