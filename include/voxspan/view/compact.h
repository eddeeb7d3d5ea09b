/* The 8 or 27 values around a position in a grid of halves or codes.
 *
 * Each value is decoded before it is interpolated, so samples have the bits of those of the same
 * grid as floats. A GPU pays far more for a load, or for a branch on which its threads part. So a
 * cube's codes and scales are loaded together, each once and without branches. Corners that need
 * more, such as their states or another device's memory, are then read one by one.
 *
 * A set of corners has bit i for corner i. */
#ifndef VOXSPAN_VIEW_COMPACT_H
#define VOXSPAN_VIEW_COMPACT_H

#include "corners.h"

/* Whether to load for a corner, if corners differ only along those axes. A CPU loads for all, since
 * it would mispredict the branches. */
VXSI_INLINE int vxsi_is_new_corner(uint32_t corner, uint32_t apart)
{
#ifdef __CUDA_ARCH__
    return (corner & apart) == corner;
#else
    return (void)corner, (void)apart, 1;
#endif
}

VXSI_INLINE int vxsi_span_owns(const vxsi_span *leaves, vxsi_ref ref)
{
    return ref - leaves->own_first < leaves->own_count;
}

VXSI_INLINE const char *vxsi_own_codes(const vxsi_span *leaves, uint32_t width, vxsi_ref ref)
{
    return leaves->own + ((size_t)(ref - leaves->own_first) << (6 + width));
}

/* A leaf's 8-bit codes are 64 words, each a brick of 2x2x2 voxels, and a cube overlaps 3.4 bricks
 * on average. Their bytes are merged into one word, in which each keeps its place. A tile's codes
 * count as 0. */
VXSI_INLINE void vxsi_gather_bytes(const vxsi_span *leaves, const vxsi_corners *cube,
                                   float codes[8])
{
    const uint64_t lower_halves[3] = {0x00ff00ff00ff00ffU, 0x0000ffff0000ffffU, 0xffffffffU};
    uint32_t low = vxsi_code_place(cube->low);
    uint32_t change = low ^ vxsi_code_place(cube->high);
    uint64_t bricks[8];
    VXSI_VIEW_UNROLLED
    for (uint32_t i = 0; i < 8; i++) {
        uint32_t brick = (low ^ (change & 0x49 * i)) & ~7U;
        bricks[i] = 0;
        if (vxsi_is_new_corner(i, low & change) & vxsi_span_owns(leaves, cube->refs[i])) {
            bricks[i] = *(const uint64_t *)(vxsi_own_codes(leaves, 3, cube->refs[i]) + brick);
        }
    }
    VXSI_VIEW_UNROLLED
    for (uint32_t axis = 0; axis < 3; axis++) {
        uint64_t taken = (low & change) >> axis & 1 ? lower_halves[axis] : 0;
        VXSI_VIEW_UNROLLED
        for (uint32_t i = 0; i < 8; i += 2U << axis) {
            bricks[i] = (bricks[i] & ~taken) | (bricks[i + (1U << axis)] & taken);
        }
    }
    VXSI_VIEW_UNROLLED
    for (uint32_t i = 0; i < 8; i++) {
        codes[i] = (float)(int32_t)vxsi_byte_of(bricks[0], (low ^ (change & i)) & 7);
    }
}

/* The same for codes of any width, one at a time. */
VXSI_INLINE void vxsi_gather_codes(const vxsi_span *leaves, uint32_t width,
                                   const vxsi_corners *cube, float codes[8])
{
    uint32_t bits[8];
    uint32_t pairs[8];
    VXSI_VIEW_UNROLLED
    for (uint32_t i = 0; i < 8; i++) {
        bits[i] = vxsi_code_place(vxsi_corner(cube, i)) << width;
        pairs[i] = vxsi_span_owns(leaves, cube->refs[i])
                       ? vxsi_pair_at(vxsi_own_codes(leaves, width, cube->refs[i]), bits[i])
                       : 0;
    }
    VXSI_VIEW_UNROLLED
    for (uint32_t i = 0; i < 8; i++) {
        codes[i] = vxsi_code_in(pairs[i], width, bits[i]);
    }
}

/* One load for each cell that the cube overlaps. */
VXSI_INLINE void vxsi_gather_scales(const vxs_view *view, uint32_t channel,
                                    const vxsi_corners *cube, float minimums[8], float quanta[8])
{
    uint32_t apart = vxsi_axes_apart(cube->low, cube->high);
    VXSI_VIEW_UNROLLED
    for (uint32_t i = 0; i < 8; i++) {
        vxsi_leaf_scale scale = {0, 0};
        if (vxsi_is_new_corner(i, apart)) {
            scale = vxsi_scale_of(view, channel, cube->refs[i]);
        }
        minimums[i] = scale.minimum;
        quanta[i] = scale.quantum;
    }
    VXSI_VIEW_UNROLLED
    for (uint32_t axis = 0; axis < 3; axis++) {
        VXSI_VIEW_UNROLLED
        for (uint32_t i = 0; i < 8; i++) {
            uint32_t lower = i & ~(1U << axis);
            int is_copied = !vxsi_is_new_corner(1U << axis, apart);
            float minimum = minimums[i], lower_minimum = minimums[lower];
            float quantum = quanta[i], lower_quantum = quanta[lower];
            minimums[i] = is_copied ? lower_minimum : minimum;
            quanta[i] = is_copied ? lower_quantum : quantum;
        }
    }
}

/* The set of corners whose values would be restored if they were inactive. */
VXSI_INLINE uint32_t vxsi_doubtful_corners(const vxs_view *view, uint32_t channel,
                                           const float quanta[8], const float values[8])
{
    uint32_t signs = 0;
    uint32_t corners = 0;
    VXSI_VIEW_UNROLLED
    for (uint32_t i = 0; i < 8; i++) {
        signs |= vxsi_bits_of_float(quanta[i]);
    }
    if (signs >> 31) {
        VXSI_VIEW_UNROLLED
        for (uint32_t i = 0; i < 8; i++) {
            float restored = vxsi_restored_in(view, channel, vxsi_magnitude(quanta[i]), values[i]);
            corners |= vxsi_bits_of_float(restored) != vxsi_bits_of_float(values[i]) ? 1U << i : 0;
        }
    }
    return corners;
}

/* Whether each corner is in a tile, or in one of this device's leaves. */
VXSI_INLINE int vxsi_is_own_cube(const vxs_view *view, const vxsi_span *leaves,
                                 const vxsi_corners *cube)
{
    int is_own = 1;
    if (leaves->own_count != view->leaf_count) {
        VXSI_VIEW_UNROLLED
        for (uint32_t i = 0; i < 8; i++) {
            is_own &= (cube->refs[i] >= VXSI_REF_TILE) | vxsi_span_owns(leaves, cube->refs[i]);
        }
    }
    return is_own;
}

/* Returns the set of corners that are still to be read. */
VXSI_INLINE uint32_t vxsi_decode_codes(const vxs_view *view, uint32_t width, uint32_t channel,
                                       const vxsi_corners *cube, float values[8])
{
    const vxsi_span *leaves = &view->channels[channel].leaves;
    float minimums[8];
    float quanta[8];
    if (width == VXSI_STORED_8_BITS) {
        vxsi_gather_bytes(leaves, cube, values);
    } else {
        vxsi_gather_codes(leaves, width, cube, values);
    }
    vxsi_gather_scales(view, channel, cube, minimums, quanta);
    VXSI_VIEW_UNROLLED
    for (uint32_t i = 0; i < 8; i++) {
        values[i] = vxsi_scaled_code(values[i], vxsi_magnitude(quanta[i]), minimums[i]);
    }
    return vxsi_doubtful_corners(view, channel, quanta, values);
}

VXSI_INLINE void vxsi_decode_halves(const vxsi_channel_view *channel, const vxsi_corners *cube,
                                    float values[8])
{
    VXSI_VIEW_UNROLLED
    for (uint32_t i = 0; i < 8; i++) {
        vxsi_ref ref = cube->refs[i];
        int is_tile = (ref & VXSI_REF_TILE) != 0;
        const void *halves = is_tile ? channel->tiles : vxsi_own_codes(&channel->leaves, 4, ref);
        uint32_t place = is_tile ? vxsi_ref_tile(ref) : vxs_voxel_offset(vxsi_corner(cube, i));
        values[i] = vxsi_half_to_float(((const unsigned short *)halves)[place]);
    }
}

/* The values at a cube's corners, z fastest. */
VXSI_APART void vxsi_decode_cube(const vxs_view *view, uint32_t storage, uint32_t channel,
                                 const vxsi_corners *cube, float values[8])
{
    uint32_t left = 0;
    VXSI_VIEW_UNROLLED
    for (uint32_t i = 0; i < 8; i++) {
        values[i] = 0;
    }
    if (storage == VXSI_STORED_OTHERWISE ||
        !vxsi_is_own_cube(view, &view->channels[channel].leaves, cube)) {
        left = 0xff;
    } else if (storage == VXSI_STORED_HALVES) {
        vxsi_decode_halves(&view->channels[channel], cube, values);
    } else {
        left = vxsi_decode_codes(view, storage, channel, cube, values);
    }
    VXSI_VIEW_ROLLED
    for (; left; left &= left - 1) {
        uint32_t corner = vxsi_popcount(~left & (left - 1));
        float value = vxsi_decode_voxel(view, storage, channel, vxsi_corner_ref(cube, corner),
                                        vxsi_corner(cube, corner));
        VXSI_VIEW_UNROLLED
        for (uint32_t i = 0; i < 8; i++) {
            values[i] = i == corner ? value : values[i];
        }
    }
}

/* The values in a box of side 3 around a voxel, z fastest. Rows are shifted in from the end, since
 * a GPU cannot keep an array in registers if a rolled loop indexes it. */
VXSI_APART void vxsi_decode_block(const vxs_view *view, uint32_t storage, uint32_t channel,
                                  const vxsi_corners *box, vxs_coord centre, float values[27])
{
    VXSI_VIEW_UNROLLED
    for (int i = 0; i < 27; i++) {
        values[i] = 0;
    }
    VXSI_VIEW_ROLLED
    for (uint32_t row = 0; row < 9; row++) {
        vxs_coord at = vxsi_box_corner(box->low, box->high, (row > 5 ? 4U : 0U) | (row % 3 & 2));
        at = vxsi_box_corner(at, centre, (row / 3 == 1 ? 4U : 0U) | (row % 3 == 1 ? 2U : 0U));
        VXSI_VIEW_UNROLLED
        for (int i = 0; i < 24; i++) {
            values[i] = values[i + 3];
        }
        VXSI_VIEW_UNROLLED
        for (int z = 0; z < 3; z++) {
            at.z = z == 0 ? box->low.z : z == 1 ? centre.z : box->high.z;
            values[24 + z] = vxsi_decode_voxel(
                view, storage, channel, vxsi_corner_ref(box, vxsi_axes_apart(box->low, at)), at);
        }
    }
}

#endif
