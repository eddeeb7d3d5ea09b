/* The GPU's two stencil traversals. */
#ifndef VXSI_BACKEND_CUDA_STENCIL_CUH
#define VXSI_BACKEND_CUDA_STENCIL_CUH

#include "backend/cuda/blocks.h"
#include "kernel/stencil.h"
#include "kernel/team.h"

VXSI_FN vxsi_cell cell_from_lane(vxsi_cell cell, int lane)
{
    return {(const float *)__shfl_sync(VXSI_ALL_LANES, (uintptr_t)cell.leaf, lane),
            __shfl_sync(VXSI_ALL_LANES, cell.tile, lane)};
}

VXSI_FN vxsi_quad quad_from_lane(vxsi_quad quad, uint32_t lane)
{
    VXSI_UNROLL
    for (int i = 0; i < 4; i++) {
        quad.at[i] = __shfl_sync(VXSI_ALL_LANES, quad.at[i], lane);
    }
    return quad;
}

VXSI_FN float component_of(float value, int)
{
    return value;
}

VXSI_FN float component_of(vxsi_components value, int channel)
{
    return value.at[channel];
}

/* One channel's part of what a lane of a light stencil holds. */
struct light_column {
    vxsi_quad own[4];
    vxsi_quad halo_x, halo_y;
    float halo_z[4];
    vxsi_quad across; /* the next quad along x in the leaf's other half */
};

/* Puts the seven values around each voxel of the column's quad x in around[z], from first on. Every
 * index is a constant, so these are registers. */
template <int SIZE>
VXSI_FN void gather_crosses(float (&around)[4][SIZE], int first, const light_column &column, int x)
{
    const uint32_t lane = VXSI_LANE;
    const bool high_x = lane / 16;
    const uint32_t y = lane / 2 % 8;
    const bool high_z = lane % 2;
    vxsi_quad centre = column.own[x];
    vxsi_quad below_x = x > 0 ? column.own[(x + 3) % 4] : high_x ? column.across : column.halo_x;
    vxsi_quad above_x = x < 3 ? column.own[(x + 1) % 4] : high_x ? column.halo_x : column.across;
    vxsi_quad face = quad_from_lane(column.halo_y, (lane & 17) + (y / 4 * 4 + x) * 2);
    vxsi_quad below_y = quad_from_lane(centre, lane - 2);
    vxsi_quad above_y = quad_from_lane(centre, lane + 2);
    below_y = y == 0 ? face : below_y;
    above_y = y == 7 ? face : above_y;
    float beside = __shfl_xor_sync(VXSI_ALL_LANES, high_z ? centre.at[0] : centre.at[3], 1);
    float row[6] = {
        high_z ? beside : column.halo_z[x], centre.at[0], centre.at[1], centre.at[2], centre.at[3],
        high_z ? column.halo_z[x] : beside};
    VXSI_UNROLL
    for (int z = 0; z < 4; z++) {
        float cross[7] = {below_x.at[z], below_y.at[z], row[z],       row[z + 1],
                          row[z + 2],    above_y.at[z], above_x.at[z]};
        VXSI_UNROLL
        for (int i = 0; i < 7; i++) {
            around[z][first + i] = cross[i];
        }
    }
}

/* A 7-point stencil, in registers. A warp takes a leaf, and a lane a column of four quads along x.
 * The pass is bound by latency, so every load is issued before any is used, and lanes then get the
 * rest of the leaf from each other. Rows that no computed voxel touches are not read at all. */
template <int INPUTS, int OUTPUTS, typename Function>
VXSI_FN void light_stencil(const vxsi_stencil &stencil, uint64_t leaf, Function function)
{
    const uint32_t lane = VXSI_LANE;
    const bool high_x = lane / 16;
    const uint32_t y = lane / 2 % 8;
    const bool high_z = lane % 2;
    const uint32_t first = high_x * 256 + lane % 16 * 4;
    const bool fills_rest = INPUTS * OUTPUTS > 1 || stencil.fills_rest;

    /* Each byte of a mask is a row. These are this lane's rows, with one more at each end. */
    const uint8_t *rows = (const uint8_t *)stencil.masks[leaf].words + first / 8;
    uint32_t column[6];
    VXSI_UNROLL
    for (int x = -1; x < 5; x++) {
        column[x + 1] = (high_x ? x < 4 : x >= 0) ? rows[8 * x] : 0;
    }
    vxsi_ref ref = stencil.neighbours[leaf * VXSI_NEIGHBOURS + min(lane, VXSI_NEIGHBOURS - 1)];
    light_column held[INPUTS];
    uint32_t states[4];
    VXSI_UNROLL
    for (int x = 0; x < 4; x++) {
        uint32_t busy_lanes = __ballot_sync(VXSI_ALL_LANES, column[x + 1]);
        bool needed =
            !fills_rest || column[x] | column[x + 2] |
                               ((busy_lanes | busy_lanes << 2 | busy_lanes >> 2) >> lane & 1);
        VXSI_UNROLL
        for (int c = 0; c < INPUTS; c++) {
            const float *own = vxsi_stencil_own(&stencil, c) + leaf * VXS_LEAF_VOXELS;
            held[c].own[x] = needed ? vxsi_quad_load(own + first + 64 * x) : vxsi_quad_of(0);
        }
        states[x] = column[x + 1] >> 4 * high_z & 15;
    }
    vxsi_cell mine[INPUTS];
    VXSI_UNROLL
    for (int c = 0; c < INPUTS; c++) {
        mine[c] = vxsi_cell_of(vxsi_stencil_source(&stencil, c), ref);
    }
    VXSI_UNROLL
    for (int c = 0; c < INPUTS; c++) {
        vxsi_cell beyond_x = cell_from_lane(mine[c], vxsi_neighbour(high_x ? 1 : -1, 0, 0));
        vxsi_cell beyond_y = cell_from_lane(mine[c], vxsi_neighbour(0, y < 4 ? -1 : 1, 0));
        vxsi_cell beyond_z = cell_from_lane(mine[c], vxsi_neighbour(0, 0, high_z ? 1 : -1));
        if (!(high_x ? states[3] : states[0])) {
            beyond_x.leaf = nullptr;
        }
        held[c].halo_x = vxsi_cell_quad(beyond_x, lane % 16 * 4 + (high_x ? 0 : 448));
        /* The eight lanes of a column of y fetch its two faces for its four x. */
        held[c].halo_y =
            vxsi_cell_quad(beyond_y, high_x * 256 + y % 4 * 64 + (y < 4 ? 56 : 0) + high_z * 4);
        VXSI_UNROLL
        for (int x = 0; x < 4; x++) {
            bool needed = beyond_z.leaf && states[x] & (high_z ? 8 : 1);
            held[c].halo_z[x] =
                needed ? beyond_z.leaf[first + 64 * x + (high_z ? -4 : 7)] : beyond_z.tile;
        }
    }

    vxs_coord origin = stencil.origins[leaf];
    VXSI_UNROLL
    for (int c = 0; c < INPUTS; c++) {
        held[c].across = quad_from_lane(high_x ? held[c].own[0] : held[c].own[3], lane ^ 16);
    }
    VXSI_UNROLL
    for (int x = 0; x < 4; x++) {
        uint32_t offset = first + 64 * x;
        vxsi_quad results[OUTPUTS];
        VXSI_UNROLL
        for (int c = 0; c < OUTPUTS; c++) {
            results[c] = fills_rest ? vxsi_quad_of(stencil.rest) : held[0].own[x];
        }
        if (__any_sync(VXSI_ALL_LANES, states[x])) {
            float around[4][7 * INPUTS];
            VXSI_UNROLL
            for (int c = 0; c < INPUTS; c++) {
                gather_crosses(around, 7 * c, held[c], x);
            }
            VXSI_UNROLL
            for (int z = 0; z < 4; z++) {
                auto value =
                    function(vxsi_patch{around[z] + 3, 3, 2, vxsi_voxel_coord(origin, offset + z),
                                        leaf * VXS_LEAF_VOXELS + offset + z, 7});
                VXSI_UNROLL
                for (int c = 0; c < OUTPUTS; c++) {
                    results[c].at[z] = states[x] >> z & 1 ? vxsi_canonical(component_of(value, c))
                                                          : results[c].at[z];
                }
            }
        }
        VXSI_UNROLL
        for (int c = 0; c < OUTPUTS; c++) {
            vxsi_quad_store(stencil.results[c] + leaf * VXS_LEAF_VOXELS + offset, results[c]);
        }
    }
}

/* A leaf and its halo in shared memory. Rows are 24 apart, so that the four or so rows which a
 * warp reads together fall in different banks. */
template <int RADIUS, int INPUTS, int OUTPUTS> struct staged_block {
    static constexpr int SIDE = 8 + 2 * RADIUS;
    static constexpr int Y_STRIDE = 24;
    static constexpr int X_STRIDE = SIDE * Y_STRIDE;
    static constexpr int CHANNEL_STRIDE = SIDE * X_STRIDE;

    alignas(16) float values[INPUTS * CHANNEL_STRIDE];
    alignas(16) float results[OUTPUTS][VXS_LEAF_VOXELS];
    alignas(16) vxsi_cell cells[INPUTS][VXSI_NEIGHBOURS];
    uint16_t offsets[VXS_LEAF_VOXELS]; /* of the voxels to compute */

    __device__ float *at(int x, int y, int z)
    {
        return values + (x + RADIUS) * X_STRIDE + (y + RADIUS) * Y_STRIDE + z + 4;
    }
};

/* A quad within the radius of a face also fetches the quad at its own offset in the cell beyond
 * the opposite face, which is where the halo needs it. This is the step to that cell. */
template <int RADIUS> VXSI_FN int halo_step(uint32_t position)
{
    return position < RADIUS ? 1 : position >= 8 - RADIUS ? -1 : 0;
}

/* A heavier stencil. A block stages a leaf, and then computes only the voxels of its mask, packed
 * into full warps: a narrow band fills about a third of its leaves. */
template <int RADIUS, vxsi_stencil_shape SHAPE, int INPUTS, int OUTPUTS, typename Function>
VXSI_FN void staged_stencil(const vxsi_stencil &stencil, uint64_t leaf, Function function)
{
    using block_type = staged_block<RADIUS, INPUTS, OUTPUTS>;
    __shared__ block_type block;
    uint32_t offset = threadIdx.x * 4;
    uint64_t first = leaf * VXS_LEAF_VOXELS + offset;

    vxsi_quad own[INPUTS];
    VXSI_UNROLL
    for (int c = 0; c < INPUTS; c++) {
        own[c] = vxsi_quad_load(vxsi_stencil_own(&stencil, c) + first);
    }
    /* These loads come before anything that waits for another. */
    const uint32_t *mask = (const uint32_t *)stencil.masks[leaf].words;
    uint32_t lane_word = VXSI_LANE < 16 ? mask[VXSI_LANE] : 0;
    if (threadIdx.x < VXSI_NEIGHBOURS) {
        vxsi_ref ref = stencil.neighbours[leaf * VXSI_NEIGHBOURS + threadIdx.x];
        VXSI_UNROLL
        for (int c = 0; c < INPUTS; c++) {
            block.cells[c][threadIdx.x] = vxsi_cell_of(vxsi_stencil_source(&stencil, c), ref);
        }
    }
    uint32_t in_word = __popc(lane_word);
    uint32_t before = in_word;
    for (int distance = 1; distance < 16; distance *= 2) {
        uint32_t lower = __shfl_up_sync(VXSI_ALL_LANES, before, distance);
        before += VXSI_LANE >= distance ? lower : 0;
    }
    uint32_t count = __shfl_sync(VXSI_ALL_LANES, before, 15);
    vxsi_quad rest = stencil.fills_rest ? vxsi_quad_of(stencil.rest) : own[0];
    if (count == 0) {
        VXSI_UNROLL
        for (int c = 0; c < OUTPUTS; c++) {
            vxsi_quad_store(stencil.results[c] + first, rest);
        }
        return;
    }
    uint32_t word = __shfl_sync(VXSI_ALL_LANES, lane_word, offset / 32);
    uint32_t rank = __shfl_sync(VXSI_ALL_LANES, before - in_word, offset / 32) +
                    __popc(word & ((1U << offset % 32) - 1));
    VXSI_UNROLL
    for (uint32_t i = 0; i < 4; i++) {
        if (word >> (offset % 32 + i) & 1) {
            block.offsets[rank++] = offset + i;
        }
    }
    VXSI_UNROLL
    for (int c = 0; c < OUTPUTS; c++) {
        vxsi_quad_store(block.results[c] + offset, rest);
    }
    float *place = block.at(offset / 64, offset / 8 % 8, offset % 8);
    VXSI_UNROLL
    for (int c = 0; c < INPUTS; c++) {
        vxsi_quad_store(place + c * block_type::CHANNEL_STRIDE, own[c]);
    }
    __syncthreads();

    /* Each bit of a number here is an axis to step along. All the loads come before the stores. */
    vxs_coord step = {halo_step<RADIUS>(offset / 64), halo_step<RADIUS>(offset / 8 % 8),
                      offset % 8 ? -1 : 1};
    vxsi_quad halo[INPUTS][8];
    VXSI_UNROLL
    for (int pass = 0; pass < 2; pass++) {
        VXSI_UNROLL
        for (int axes = 1; axes < 8; axes++) {
            vxs_coord to = {axes & 4 ? step.x : 0, axes & 2 ? step.y : 0, axes & 1 ? step.z : 0};
            if ((SHAPE == VXSI_CROSS && axes & (axes - 1)) || (axes & 4 && !to.x) ||
                (axes & 2 && !to.y)) {
                continue;
            }
            VXSI_UNROLL
            for (int c = 0; c < INPUTS; c++) {
                if (pass == 0) {
                    halo[c][axes] =
                        vxsi_cell_quad(block.cells[c][vxsi_neighbour(to.x, to.y, to.z)], offset);
                } else {
                    vxsi_quad_store(
                        place + c * block_type::CHANNEL_STRIDE +
                            8 * (to.x * block_type::X_STRIDE + to.y * block_type::Y_STRIDE + to.z),
                        halo[c][axes]);
                }
            }
        }
    }
    __syncthreads();

    vxs_coord origin = stencil.origins[leaf];
    /* The warps take turns at going first, and so at the extra round, since each has its own
     * scheduler. */
    uint32_t turn = (threadIdx.x + (uint32_t)leaf * VXSI_LANES) % VXSI_STENCIL_THREADS;
    for (uint32_t i = turn; i < count; i += VXSI_STENCIL_THREADS) {
        uint32_t voxel = block.offsets[i];
        auto value = function(
            vxsi_patch{block.at(voxel / 64, voxel / 8 % 8, voxel % 8), block_type::X_STRIDE,
                       block_type::Y_STRIDE, vxsi_voxel_coord(origin, voxel),
                       leaf * VXS_LEAF_VOXELS + voxel, block_type::CHANNEL_STRIDE});
        VXSI_UNROLL
        for (int c = 0; c < OUTPUTS; c++) {
            block.results[c][voxel] = vxsi_canonical(component_of(value, c));
        }
    }
    __syncthreads();
    VXSI_UNROLL
    for (int c = 0; c < OUTPUTS; c++) {
        vxsi_quad_store(stencil.results[c] + first, vxsi_quad_load(block.results[c] + offset));
    }
}

#endif
