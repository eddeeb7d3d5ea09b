/* The 8 or 27 values around a position, for the samplers. */
#ifndef VOXSPAN_VIEW_BLOCK_H
#define VOXSPAN_VIEW_BLOCK_H

#include "compact.h"

/* The values of a leaf, or of a leaf-sized part of a tile. Offsets are ANDed with the mask, which
 * is 0 for a tile, so that they all read its one value. */
typedef struct vxsi_float_cell {
    const float *values;
    uint32_t mask;
} vxsi_float_cell;

VXSI_INLINE vxsi_float_cell vxsi_float_cell_of(const vxsi_channel_view *channel, vxsi_ref ref)
{
    vxsi_float_cell cell = {(const float *)vxsi_ref_element(channel, ref, 0, sizeof(float)),
                            ref & VXSI_REF_TILE ? 0 : VXS_LEAF_VOXELS - 1U};
    return cell;
}

VXSI_INLINE float vxsi_float_cell_at(vxsi_float_cell cell, int32_t x, int32_t y, int32_t z)
{
    return cell.values[vxs_voxel_offset(vxs_coord_of(x, y, z)) & cell.mask];
}

/* The cells at the corners of a small box. Each is looked up once, and before any value is read,
 * so that a GPU can overlap the loads. The loop stays rolled: eight inlined look-ups make a
 * ray's code too large for a GPU's instruction cache. */
VXSI_INLINE void vxsi_corner_cells(vxs_accessor *accessor, uint32_t channel, vxs_coord low,
                                   vxs_coord high, vxsi_float_cell cells[8])
{
    const vxsi_channel_view *values = &accessor->channels[channel];
    uint32_t apart = vxsi_axes_apart(low, high);
    vxsi_float_cell cell = vxsi_float_cell_of(values, vxsi_accessor_find(accessor, low));
    VXSI_VIEW_UNROLLED
    for (int i = 0; i < 8; i++) {
        cells[i] = cell;
    }
    VXSI_VIEW_ROLLED
    for (uint32_t some = apart; some; some = (some - 1) & apart) {
        cell = vxsi_float_cell_of(
            values,
            vxsi_accessor_peek(accessor, vxsi_box_corner(low, high, some), VXSI_LEVEL_LOWER));
        VXSI_VIEW_UNROLLED
        for (uint32_t i = 1; i < 8; i++) {
            cells[i].values = (i & apart) == some ? cell.values : cells[i].values;
            cells[i].mask = (i & apart) == some ? cell.mask : cells[i].mask;
        }
    }
}

VXSI_INLINE void vxsi_read_float_cube(vxs_accessor *accessor, uint32_t channel, vxs_coord low,
                                      float values[8])
{
    vxs_coord high = vxsi_coord_after(low);
#ifndef __CUDA_ARCH__
    /* A fast path within one leaf. On a GPU it would only make the warp diverge. */
    if (~low.x & 7 && ~low.y & 7 && ~low.z & 7) {
        vxsi_float_cell cell =
            vxsi_float_cell_of(&accessor->channels[channel], vxsi_accessor_find(accessor, low));
        const float *first = cell.values + (vxs_voxel_offset(low) & cell.mask);
        size_t x = 64 & cell.mask;
        size_t y = 8 & cell.mask;
        size_t z = 1 & cell.mask;
        VXSI_VIEW_UNROLLED
        for (size_t i = 0; i < 8; i++) {
            values[i] = first[(i >> 2) * x + (i >> 1 & 1) * y + (i & 1) * z];
        }
        return;
    }
#endif
    vxsi_float_cell cells[8];
    vxsi_corner_cells(accessor, channel, low, high, cells);
    VXSI_VIEW_UNROLLED
    for (uint32_t i = 0; i < 8; i++) {
        vxs_coord at = vxsi_box_corner(low, high, i);
        values[i] = vxsi_float_cell_at(cells[i], at.x, at.y, at.z);
    }
}

VXSI_INLINE void vxsi_read_float_block(vxs_accessor *accessor, uint32_t channel, vxs_coord centre,
                                       float values[27])
{
    vxs_coord low = vxsi_coord_before(centre);
    vxs_coord high = vxsi_coord_after(centre);
    const vxs_coord layers[3] = {low, centre, high};
    const uint32_t apart[3] = {0, vxsi_axes_apart(low, centre), 7};
    vxsi_float_cell cells[8];
    vxsi_corner_cells(accessor, channel, low, high, cells);
    VXSI_VIEW_UNROLLED
    for (int x = 0; x < 3; x++) {
        vxsi_float_cell plane[4];
        VXSI_VIEW_UNROLLED
        for (int i = 0; i < 4; i++) {
            plane[i] = apart[x] & 4 ? cells[4 + i] : cells[i];
        }
        VXSI_VIEW_UNROLLED
        for (int y = 0; y < 3; y++) {
            vxsi_float_cell first = apart[y] & 2 ? plane[2] : plane[0];
            vxsi_float_cell second = apart[y] & 2 ? plane[3] : plane[1];
            VXSI_VIEW_UNROLLED
            for (int z = 0; z < 3; z++) {
                values[9 * x + 3 * y + z] = vxsi_float_cell_at(
                    apart[z] & 1 ? second : first, layers[x].x, layers[y].y, layers[z].z);
            }
        }
    }
}

/* The 2x2x2 values from a voxel on, z fastest. Decoding has an array of its own, so that a call
 * does not force the floats out of their registers. */
VXSI_INLINE void vxsi_read_cube(vxs_accessor *accessor, uint32_t channel, vxs_coord low,
                                float values[8])
{
    if (accessor->is_float) {
        vxsi_read_float_cube(accessor, channel, low, values);
        return;
    }
    float decoded[8];
    vxsi_corners cube = vxsi_corners_of(accessor, low, vxsi_coord_after(low));
    vxsi_decode_cube(accessor->view, accessor->storage, channel, &cube, decoded);
    VXSI_VIEW_UNROLLED
    for (int i = 0; i < 8; i++) {
        values[i] = decoded[i];
    }
}

/* The 3x3x3 values around a voxel, likewise. */
VXSI_INLINE void vxsi_read_block(vxs_accessor *accessor, uint32_t channel, vxs_coord centre,
                                 float values[27])
{
    if (accessor->is_float) {
        vxsi_read_float_block(accessor, channel, centre, values);
        return;
    }
    float decoded[27];
    vxsi_corners box =
        vxsi_corners_of(accessor, vxsi_coord_before(centre), vxsi_coord_after(centre));
    vxsi_decode_block(accessor->view, accessor->storage, channel, &box, centre, decoded);
    VXSI_VIEW_UNROLLED
    for (int i = 0; i < 27; i++) {
        values[i] = decoded[i];
    }
}

#endif
