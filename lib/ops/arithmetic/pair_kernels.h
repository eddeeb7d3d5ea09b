/* Kernels that add, multiply or compare two grids of one index space. */
#ifndef VXSI_OPS_ARITHMETIC_PAIR_KERNELS_H
#define VXSI_OPS_ARITHMETIC_PAIR_KERNELS_H

#include "grid/marks.h"
#include "ops/arithmetic/batch.h"
#include "ops/arithmetic/program.h"

typedef struct vxsi_pair_tiles_args {
    vxsi_index operands[2];
    const float *values[2];
    const vxs_tile *stored;
    float *tiles;
    uint32_t opcode;
    bool alike; /* the operands have the result's topology */
} vxsi_pair_tiles_args;

VXSI_ITEM_KERNEL(pair_tiles, const vxsi_pair_tiles_args *args, uint64_t tile)
{
    float values[2];
    VXSI_UNROLL
    for (int i = 0; i < 2; i++) {
        uint64_t from = args->alike ? tile : 0;
        if (!args->alike && tile >= VXSI_FIRST_STORED_TILE) {
            from = vxsi_ref_tile(vxsi_index_find(
                &args->operands[i], args->stored[tile - VXSI_FIRST_STORED_TILE].origin));
        }
        values[i] = args->values[i][from];
    }
    uint32_t bits =
        vxsi_float_bits(vxsi_canonical(vxsi_operate_pair(args->opcode, values[0], values[1])));
    bool negated = !args->alike && tile == vxsi_ref_tile(VXSI_REF_INSIDE);
    args->tiles[tile] = vxsi_bits_float(negated ? bits ^ 0x80000000U : bits);
}

#define VXSI_PAIR_CASE(name, formula)                                                              \
    case VXSI_OP_##name:                                                                           \
        VXSI_BATCH_FOR (n) {                                                                       \
            float a = first[n];                                                                    \
            float b = second[n];                                                                   \
            result[n] = vxsi_canonical(formula);                                                   \
        }                                                                                          \
        break;

VXSI_FN void vxsi_pair_cells(uint32_t opcode, vxsi_cell one, vxsi_cell other, float *leaf)
{
    float scratch[2][VXSI_BATCH];
    const float *first = vxsi_batch_of(one, scratch[0]);
    const float *second = vxsi_batch_of(other, scratch[1]);
    float *result = vxsi_batch_begin(leaf, scratch[0]);
    switch (opcode) {
        /* NOLINTNEXTLINE(bugprone-branch-clone): it takes all OpenMP loops to be alike */
        VXSI_PAIR_OPERATIONS(VXSI_PAIR_CASE)
    default:
        break;
    }
    vxsi_batch_finish(leaf, result);
}

typedef struct vxsi_pair_alike_args {
    const float *values[2];
    float *leaves;
    uint32_t opcode;
} vxsi_pair_alike_args;

VXSI_TEAM_KERNEL(pair_alike, const vxsi_pair_alike_args *args, uint64_t leaf)
{
    vxsi_cell a = {args->values[0] + leaf * VXS_LEAF_VOXELS, 0};
    vxsi_cell b = {args->values[1] + leaf * VXS_LEAF_VOXELS, 0};
    vxsi_pair_cells(args->opcode, a, b, args->leaves + leaf * VXS_LEAF_VOXELS);
}

typedef struct vxsi_pair_apart_args {
    vxsi_channel_view values[2];
    const vxsi_ref *refs;
    float *leaves;
    uint32_t opcode;
} vxsi_pair_apart_args;

VXSI_TEAM_KERNEL(pair_apart, const vxsi_pair_apart_args *args, uint64_t leaf)
{
    vxsi_pair_cells(args->opcode, vxsi_cell_of(&args->values[0], args->refs[2 * leaf]),
                    vxsi_cell_of(&args->values[1], args->refs[2 * leaf + 1]),
                    args->leaves + leaf * VXS_LEAF_VOXELS);
}

#endif
