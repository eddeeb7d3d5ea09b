/* Reading one grid at the voxels of another, whose index space is an affine map away. */
#ifndef VXSI_FIELD_MAPPING_H
#define VXSI_FIELD_MAPPING_H

#include "grid/ghost_requests.h"
#include "grid/marks.h"
#include "kernel/math.h"
#include "kernel/team.h"

#include <voxspan/grid.h>
#include <voxspan/view/sample.h>

typedef struct vxsi_affine {
    double rows[3][4];
} vxsi_affine;

/* One coordinate of the image of a point some way up the diagonal from a voxel. */
VXSI_FN double vxsi_mapped(const vxsi_affine *map, int axis, vxs_coord at, double shift)
{
    const double *row = map->rows[axis];
    return row[0] * (at.x + shift) + row[1] * (at.y + shift) + row[2] * (at.z + shift) + row[3];
}

/* Rounds down, and stops one short of the end of the range, so that a next voxel exists. */
VXSI_FN int32_t vxsi_floor_in_range(double position)
{
    return (int32_t)floor(vxsi_min_double(vxsi_max_double(position, INT32_MIN), INT32_MAX - 1));
}

/* The voxels around the image of a cube, which is grown by a margin first. */
VXSI_FN vxs_box vxsi_mapped_box(const vxsi_affine *map, vxs_coord origin, uint32_t side,
                                double margin)
{
    int32_t low[3];
    int32_t high[3];
    VXSI_UNROLL
    for (int axis = 0; axis < 3; axis++) {
        const double *row = map->rows[axis];
        double half = (side - 1) * 0.5;
        double centre = vxsi_mapped(map, axis, origin, half);
        double reach = (half + margin) * (fabs(row[0]) + fabs(row[1]) + fabs(row[2])) + 1e-3;
        low[axis] = vxsi_floor_in_range(centre - reach);
        high[axis] = vxsi_floor_in_range(centre + reach) + 1;
    }
    vxs_box box = {{low[0], low[1], low[2]}, {high[0], high[1], high[2]}};
    return box;
}

/* The same, with the voxels that a staggered sample reads beyond it. */
VXSI_FN vxs_box vxsi_staggered_box(const vxsi_affine *map, vxs_coord origin, uint32_t side,
                                   double margin)
{
    vxs_box box = vxsi_mapped_box(map, origin, side, margin);
    box.max = vxsi_coord_after(box.max);
    return box;
}

VXSI_FN vxs_position vxsi_mapped_position(const vxsi_affine *map, vxs_coord at)
{
    return vxs_position_of(vxs_double3_of(vxsi_mapped(map, 0, at, 0), vxsi_mapped(map, 1, at, 0),
                                          vxsi_mapped(map, 2, at, 0)));
}

/* Whether any voxel is active in a box that lies within one cell. */
VXSI_FN bool vxsi_cell_has_active(const vxsi_span *masks, vxsi_ref ref, vxs_coord low,
                                  vxs_coord high)
{
    if (!vxsi_is_leaf(ref)) {
        return vxsi_is_active_tile(ref);
    }
    const uint64_t *words = ((const vxs_mask *)vxsi_span_at(masks, ref, sizeof(vxs_mask)))->words;
    uint64_t along_z = (2U << (high.z & 7)) - (1U << (low.z & 7));
    uint64_t rows = UINT64_MAX << 8 * (low.y & 7) & UINT64_MAX >> 8 * (~high.y & 7);
    uint64_t states =
        words[low.x & 7] | words[((low.x & 7) + (high.x & 7)) / 2] | words[high.x & 7];
    return (states & rows & along_z * 0x0101010101010101U) != 0;
}

/* Whether any voxel with a weight in a sample is active. */
VXSI_FN bool vxsi_sample_is_active(const vxs_accessor *accessor, const vxsi_span *masks,
                                   vxs_position at, vxs_interpolation interpolation)
{
    uint32_t between =
        (at.offset.x > 0 ? 4U : 0U) | (at.offset.y > 0 ? 2U : 0U) | (at.offset.z > 0 ? 1U : 0U);
    vxs_coord low = vxsi_box_corner(at.voxel, vxsi_coord_before(at.voxel),
                                    interpolation == VXS_INTERPOLATION_TRIQUADRATIC ? between : 0);
    vxs_coord high = vxsi_box_corner(at.voxel, vxsi_coord_after(at.voxel), between);
    uint32_t apart = vxsi_axes_apart(low, high);
    bool active = false;
    uint32_t some = 0;
    VXSI_ROLLED
    do {
        vxs_coord first =
            vxsi_box_corner(low, vxs_coord_of(high.x & -8, high.y & -8, high.z & -8), some);
        vxs_coord last =
            vxsi_box_corner(high, vxs_coord_of(low.x | 7, low.y | 7, low.z | 7), apart & ~some);
        active = vxsi_cell_has_active(masks, vxsi_accessor_peek(accessor, first, VXSI_LEVEL_LOWER),
                                      first, last);
        some = (some - apart) & apart;
    } while (some && !active);
    return active;
}

#endif
