/* The CPU's stencil traversal: stage a leaf and its halo, then one vector for each row of 8. */
#ifndef VXSI_BACKEND_CPU_STENCIL_H
#define VXSI_BACKEND_CPU_STENCIL_H

#include "kernel/stencil.h"

/* A row of the block is 16 values, with the leaf's 8 in the middle. */
enum { VXSI_ROW = 16, VXSI_ROW_MARGIN = 4 };

/* Copies a box of one cell, given as ranges of x and y and a run of z, into the block. */
VXSI_FN void vxsi_stage_cell(float *to, int side, vxsi_cell cell, vxs_coord from, vxs_coord count)
{
    float tile[8];
    for (int z = 0; z < 8; z++) {
        tile[z] = cell.tile;
    }
    const float *first = cell.leaf ? cell.leaf + (from.x * 64 + from.y * 8 + from.z) : tile;
    ptrdiff_t row_step = cell.leaf ? 8 : 0;
    for (ptrdiff_t x = 0; x < count.x; x++) {
        VXSI_UNROLL
        for (ptrdiff_t y = 0; y < count.y; y++) {
            memcpy(to + (x * side + y) * VXSI_ROW, first + (x * 8 + y) * row_step,
                   (size_t)count.z * sizeof(float));
        }
    }
}

/* Stages one channel of the leaf, and returns where its first voxel is in the block. */
VXSI_FN const float *vxsi_stage_leaf(float *block, const vxsi_stencil *stencil, int channel,
                                     uint64_t leaf, int radius, vxsi_stencil_shape shape)
{
    int side = 8 + 2 * radius;
    float *corner = block + ((radius * side + radius) * VXSI_ROW + VXSI_ROW_MARGIN);
    VXSI_UNROLL
    for (int i = 0; i < VXSI_NEIGHBOURS; i++) {
        vxs_coord step = vxsi_neighbour_step(i);
        if (shape == VXSI_CROSS && step.x * step.x + step.y * step.y + step.z * step.z > 1) {
            continue;
        }
        vxs_coord count =
            vxs_coord_of(step.x ? radius : 8, step.y ? radius : 8, step.z ? VXSI_ROW_MARGIN : 8);
        vxs_coord from = vxs_coord_of(step.x < 0 ? 8 - count.x : 0, step.y < 0 ? 8 - count.y : 0,
                                      step.z < 0 ? 8 - count.z : 0);
        int to =
            ((from.x + 8 * step.x) * side + from.y + 8 * step.y) * VXSI_ROW + from.z + 8 * step.z;
        vxsi_ref ref = stencil->neighbours[leaf * VXSI_NEIGHBOURS + (uint64_t)i];
        vxsi_stage_cell(corner + to, side, vxsi_cell_of(vxsi_stencil_source(stencil, channel), ref),
                        from, count);
    }
    return corner;
}

/* Writes the voxels that are not computed, and says whether there are others. */
VXSI_FN bool vxsi_start_leaf(const vxsi_stencil *stencil, int outputs, uint64_t leaf)
{
    for (int c = 0; c < outputs; c++) {
        float *result = stencil->results[c] + leaf * VXS_LEAF_VOXELS;
        float rest = stencil->rest;
        if (!stencil->fills_rest) {
            memcpy(result, stencil->own + leaf * VXS_LEAF_VOXELS, VXS_LEAF_VOXELS * sizeof(float));
        } else if (vxsi_float_bits(rest) == 0) {
            memset(result, 0, VXS_LEAF_VOXELS * sizeof(float));
        } else {
            for (int i = 0; i < VXS_LEAF_VOXELS; i++) {
                result[i] = rest;
            }
        }
    }
    uint64_t any = 0;
    for (int x = 0; x < 8; x++) {
        any |= stencil->masks[leaf].words[x];
    }
    return any != 0;
}

VXSI_FN void vxsi_blend_row(float *restrict result, const float *restrict row, uint32_t states)
{
    static const uint32_t bits[8] = {1, 2, 4, 8, 16, 32, 64, 128};
    VXSI_SIMD
    for (int z = 0; z < 8; z++) {
        float kept = result[z];
        float computed = vxsi_canonical(row[z]);
        result[z] = states & bits[z] ? computed : kept;
    }
}

VXSI_FN void vxsi_store_scalar(float (*rows)[8], int z, float value)
{
    rows[0][z] = value;
}

VXSI_FN void vxsi_store_components(float (*rows)[8], int z, vxsi_components value)
{
    rows[0][z] = value.at[0];
    rows[1][z] = value.at[1];
    rows[2][z] = value.at[2];
}

#define VXSI_STORE_RESULT(rows, z, value)                                                          \
    _Generic(value, float                                                                          \
             : vxsi_store_scalar, vxsi_components                                                  \
             : vxsi_store_components)(rows, z, value)

/* A macro, because the kernel must be inlined into the loop over a row. */
#define VXSI_CPU_STENCIL_LEAF(kernel, args, leaf, radius, shape)                                   \
    do {                                                                                           \
        enum { SIDE = 8 + 2 * (radius) };                                                          \
        enum { BLOCK = SIDE * SIDE * VXSI_ROW };                                                   \
        enum { INPUTS = VXSI_STENCIL_INPUTS(args) };                                               \
        enum { OUTPUTS = VXSI_STENCIL_OUTPUTS(kernel, args) };                                     \
        _Static_assert((radius) <= VXSI_MAX_STENCIL_RADIUS, "the halo is half a cell at most");    \
        const vxsi_stencil *stencil = (const vxsi_stencil *)&(args).stencil;                       \
        if (!vxsi_start_leaf(stencil, OUTPUTS, leaf)) {                                            \
            break;                                                                                 \
        }                                                                                          \
        _Alignas(64) float blocks[INPUTS * BLOCK];                                                 \
        const float *corner = vxsi_stage_leaf(blocks, stencil, 0, leaf, radius, shape);            \
        for (int c = 1; c < INPUTS; c++) {                                                         \
            vxsi_stage_leaf(blocks + (ptrdiff_t)c * BLOCK, stencil, c, leaf, radius, shape);       \
        }                                                                                          \
        for (uint32_t row = 0; row < 64; row++) {                                                  \
            uint32_t states = stencil->masks[leaf].words[row / 8] >> (row % 8 * 8) & 0xffU;        \
            if (!states) {                                                                         \
                continue;                                                                          \
            }                                                                                      \
            const float *first = corner + (size_t)(row / 8 * SIDE + row % 8) * VXSI_ROW;           \
            vxs_coord at = vxsi_voxel_coord(stencil->origins[leaf], row * 8);                      \
            uint64_t voxel = (leaf)*VXS_LEAF_VOXELS + (uint64_t)row * 8;                           \
            float computed[OUTPUTS][8];                                                            \
            VXSI_SIMD                                                                              \
            for (int z = 0; z < 8; z++) {                                                          \
                VXSI_STORE_RESULT(computed, z,                                                     \
                                  kernel(&(args), (vxsi_patch){first + z,                          \
                                                               SIDE * VXSI_ROW,                    \
                                                               VXSI_ROW,                           \
                                                               {at.x, at.y, at.z + z},             \
                                                               voxel + (uint64_t)z,                \
                                                               BLOCK}));                           \
            }                                                                                      \
            VXSI_UNROLL                                                                            \
            for (int c = 0; c < OUTPUTS; c++) {                                                    \
                vxsi_blend_row(stencil->results[c] + voxel, computed[c], states);                  \
            }                                                                                      \
        }                                                                                          \
    } while (0)

#endif
