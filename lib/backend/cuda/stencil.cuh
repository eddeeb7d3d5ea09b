/* The GPU's two stencil traversals. */
#ifndef VXSI_BACKEND_CUDA_STENCIL_CUH
#define VXSI_BACKEND_CUDA_STENCIL_CUH

#include "backend/cuda/geometry.h"
#include "kernel/stencil.h"
#include "kernel/team.h"

VXSI_FN vxsi_cell cell_from_lane(vxsi_cell cell, int lane)
{
    return {(const float *)__shfl_sync(VXSI_ALL_LANES, (uintptr_t)cell.leaf, lane),
            __shfl_sync(VXSI_ALL_LANES, cell.tile, lane)};
}

/* The states of the four voxels from an offset. */
VXSI_FN uint32_t quad_states(const vxs_mask &mask, uint32_t offset)
{
    return ((const uint32_t *)mask.words)[offset / 32] >> offset % 32 & 15;
}

/* A 7-point stencil, straight from cache. A warp takes a leaf and a lane four voxels at a time;
 * quads with nothing to compute read nothing, which in a narrow band is half of them. */
template <typename Function>
VXSI_FN void light_stencil(const vxsi_stencil &stencil, uint64_t leaf, Function function)
{
    constexpr int ROUNDS = VXS_LEAF_VOXELS / 4 / VXSI_LANES;
    const float *own = stencil.own + leaf * VXS_LEAF_VOXELS;
    uint32_t lane = VXSI_LANE;
    uint32_t states[ROUNDS];
    VXSI_UNROLL
    for (int round = 0; round < ROUNDS; round++) {
        states[round] = quad_states(stencil.masks[leaf], (round * VXSI_LANES + lane) * 4);
    }
    vxsi_cell mine = {};
    if (lane < VXSI_NEIGHBOURS) {
        mine = vxsi_cell_of(&stencil.source, stencil.neighbours[leaf * VXSI_NEIGHBOURS + lane]);
    }
    /* A lane's y and z never change, so it borders on at most one cell along each. */
    uint32_t y = lane / 2 % 8;
    bool high_z = lane % 2;
    vxsi_cell inside = {own, 0};
    vxsi_cell beyond_x = cell_from_lane(mine, vxsi_neighbour(lane < 16 ? -1 : 1, 0, 0));
    vxsi_cell beyond_y = cell_from_lane(mine, vxsi_neighbour(0, y == 0 ? -1 : 1, 0));
    vxsi_cell beyond_z = cell_from_lane(mine, vxsi_neighbour(0, 0, high_z ? 1 : -1));
    vxs_coord origin = stencil.origins[leaf];

    vxsi_quad results[ROUNDS];
    VXSI_UNROLL
    for (int round = 0; round < ROUNDS; round++) {
        uint32_t offset = (round * VXSI_LANES + lane) * 4;
        uint32_t x = offset / 64;
        results[round] = vxsi_quad_of(0);
        if (!states[round] && stencil.zero_rest) {
            continue;
        }
        vxsi_quad centre = vxsi_quad_load(own + offset);
        if (!stencil.zero_rest) {
            results[round] = centre;
        }
        if (!states[round]) {
            continue;
        }
        vxsi_quad below_x = vxsi_cell_quad(x == 0 ? beyond_x : inside, (offset - 64) % 512);
        vxsi_quad above_x = vxsi_cell_quad(x == 7 ? beyond_x : inside, (offset + 64) % 512);
        vxsi_quad below_y =
            vxsi_cell_quad(y == 0 ? beyond_y : inside, y == 0 ? offset + 56 : offset - 8);
        vxsi_quad above_y =
            vxsi_cell_quad(y == 7 ? beyond_y : inside, y == 7 ? offset - 56 : offset + 8);
        float below_z =
            vxsi_cell_value(high_z ? inside : beyond_z, high_z ? offset - 1 : offset + 7);
        float above_z =
            vxsi_cell_value(high_z ? beyond_z : inside, high_z ? offset - 4 : offset + 4);
        VXSI_UNROLL
        for (int i = 0; i < 4; i++) {
            /* Every index is a constant, so this is seven registers. */
            float around[7] = {below_x.at[i],
                               below_y.at[i],
                               i == 0 ? below_z : centre.at[(i + 3) % 4],
                               centre.at[i],
                               i == 3 ? above_z : centre.at[(i + 1) % 4],
                               above_y.at[i],
                               above_x.at[i]};
            float value =
                function(vxsi_patch{around + 3, 3, 2, vxsi_voxel_coord(origin, offset + i),
                                    leaf * VXS_LEAF_VOXELS + offset + i});
            results[round].at[i] =
                states[round] >> i & 1 ? vxsi_canonical(value) : results[round].at[i];
        }
    }
    VXSI_UNROLL
    for (int round = 0; round < ROUNDS; round++) {
        vxsi_quad_store(stencil.result + leaf * VXS_LEAF_VOXELS + (round * VXSI_LANES + lane) * 4,
                        results[round]);
    }
}

/* A leaf and its halo in shared memory. Rows are 24 apart, so that the four or so rows which a
 * warp reads together fall in different banks. */
template <int RADIUS> struct staged_block {
    static constexpr int SIDE = 8 + 2 * RADIUS;
    static constexpr int Y_STRIDE = 24;
    static constexpr int X_STRIDE = SIDE * Y_STRIDE;

    alignas(16) float values[SIDE * X_STRIDE];
    alignas(16) float results[VXS_LEAF_VOXELS];
    vxsi_cell cells[VXSI_NEIGHBOURS];
    uint16_t offsets[VXS_LEAF_VOXELS]; /* of the voxels to compute */

    __device__ float *at(int x, int y, int z)
    {
        return values + (x + RADIUS) * X_STRIDE + (y + RADIUS) * Y_STRIDE + z + 4;
    }

    __device__ vxsi_quad fetch(vxs_coord from)
    {
        return vxsi_cell_quad(cells[vxsi_neighbour(from.x >> 3, from.y >> 3, from.z >> 3)],
                              vxs_voxel_offset(from));
    }
};

/* The halo's quads in turn: for a cross the z faces, then the x and y faces. */
template <int RADIUS, vxsi_stencil_shape SHAPE> VXSI_FN vxs_coord halo_quad(int number)
{
    constexpr int SIDE = 8 + 2 * RADIUS;
    if (SHAPE == VXSI_BOX) {
        return vxs_coord_of(number / 4 / SIDE - RADIUS, number / 4 % SIDE - RADIUS,
                            number % 4 * 4 - 4);
    }
    if (number < 128) {
        return vxs_coord_of(number / 16, number / 2 % 8, number % 2 ? 8 : -4);
    }
    int layer = (number - 128) / 16 % (2 * RADIUS);
    int depth = layer < RADIUS ? layer - RADIUS : layer - RADIUS + 8;
    return number < 128 + 32 * RADIUS ? vxs_coord_of(depth, number / 2 % 8, number % 2 * 4)
                                      : vxs_coord_of(number / 2 % 8, depth, number % 2 * 4);
}

/* A heavier stencil. A block stages a leaf, and then computes only the voxels of its mask, packed
 * into full warps: a narrow band fills about a third of its leaves. */
template <int RADIUS, vxsi_stencil_shape SHAPE, typename Function>
VXSI_FN void staged_stencil(const vxsi_stencil &stencil, uint64_t leaf, Function function)
{
    using block_type = staged_block<RADIUS>;
    constexpr int HALO_QUADS =
        SHAPE == VXSI_BOX ? block_type::SIDE * block_type::SIDE * 4 : 128 + 64 * RADIUS;
    constexpr int HALO_ROUNDS = (HALO_QUADS + VXSI_STENCIL_THREADS - 1) / VXSI_STENCIL_THREADS;
    __shared__ block_type block;
    uint32_t offset = threadIdx.x * 4;
    float *result = stencil.result + leaf * VXS_LEAF_VOXELS + offset;

    vxsi_quad own = vxsi_quad_load(stencil.own + leaf * VXS_LEAF_VOXELS + offset);
    vxsi_quad rest = stencil.zero_rest ? vxsi_quad_of(0) : own;
    if (threadIdx.x < VXSI_NEIGHBOURS) {
        block.cells[threadIdx.x] =
            vxsi_cell_of(&stencil.source, stencil.neighbours[leaf * VXSI_NEIGHBOURS + threadIdx.x]);
    }
    const uint32_t *mask = (const uint32_t *)stencil.masks[leaf].words;
    uint32_t in_word = VXSI_LANE < 16 ? __popc(mask[VXSI_LANE]) : 0;
    uint32_t before = in_word;
    for (int distance = 1; distance < 16; distance *= 2) {
        uint32_t lower = __shfl_up_sync(VXSI_ALL_LANES, before, distance);
        before += VXSI_LANE >= distance ? lower : 0;
    }
    uint32_t count = __shfl_sync(VXSI_ALL_LANES, before, 15);
    if (count == 0) {
        vxsi_quad_store(result, rest);
        return;
    }
    uint32_t word = mask[offset / 32];
    uint32_t rank = __shfl_sync(VXSI_ALL_LANES, before - in_word, offset / 32) +
                    __popc(word & ((1U << offset % 32) - 1));
    VXSI_UNROLL
    for (uint32_t i = 0; i < 4; i++) {
        if (word >> (offset % 32 + i) & 1) {
            block.offsets[rank++] = offset + i;
        }
    }
    vxsi_quad_store(block.results + offset, rest);
    vxsi_quad_store(block.at(offset / 64, offset / 8 % 8, offset % 8), own);
    __syncthreads();

    vxsi_quad halo[HALO_ROUNDS];
    VXSI_UNROLL
    for (int round = 0; round < HALO_ROUNDS; round++) {
        int number = round * VXSI_STENCIL_THREADS + threadIdx.x % VXSI_STENCIL_THREADS;
        if (number < HALO_QUADS) {
            halo[round] = block.fetch(halo_quad<RADIUS, SHAPE>(number));
        }
    }
    VXSI_UNROLL
    for (int round = 0; round < HALO_ROUNDS; round++) {
        int number = round * VXSI_STENCIL_THREADS + threadIdx.x % VXSI_STENCIL_THREADS;
        if (number < HALO_QUADS) {
            vxs_coord to = halo_quad<RADIUS, SHAPE>(number);
            vxsi_quad_store(block.at(to.x, to.y, to.z), halo[round]);
        }
    }
    __syncthreads();

    vxs_coord origin = stencil.origins[leaf];
    for (uint32_t i = threadIdx.x; i < count; i += VXSI_STENCIL_THREADS) {
        uint32_t voxel = block.offsets[i];
        block.results[voxel] = vxsi_canonical(
            function(vxsi_patch{block.at(voxel / 64, voxel / 8 % 8, voxel % 8),
                                block_type::X_STRIDE, block_type::Y_STRIDE,
                                vxsi_voxel_coord(origin, voxel), leaf * VXS_LEAF_VOXELS + voxel}));
    }
    __syncthreads();
    vxsi_quad_store(result, vxsi_quad_load(block.results + offset));
}

#endif
