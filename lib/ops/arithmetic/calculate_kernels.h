/* The interpreter of expressions, and the kernels that keep the voxels at which one holds. A leaf
 * that is read again comes from the cache, which spares a GPU registers. */
#ifndef VXSI_OPS_ARITHMETIC_CALCULATE_KERNELS_H
#define VXSI_OPS_ARITHMETIC_CALCULATE_KERNELS_H

#include "grid/marks.h"
#include "ops/arithmetic/batch.h"
#include "ops/arithmetic/program.h"
#include <voxspan/view/space.h>

typedef struct vxsi_calc_args {
    const float *inputs[VXSI_PROGRAM_INPUTS];
    const vxs_mask *masks; /* NULL: every voxel is computed */
    const vxs_coord *origins;
    const float *inactive; /* the values that inactive voxels get; NULL: 0 */
    float *leaves;
    vxs_mask *selected; /* these two in place of leaves, for a condition */
    uint8_t *leaf_marks;
    vxs_map map; /* used for a frustum only: otherwise positions are in terms of the index */
    vxsi_program program;
} vxsi_calc_args;

typedef struct VXSI_ALIGNED(32) vxsi_calc_stack {
    float at[VXSI_PROGRAM_STACK][VXSI_BATCH];
} vxsi_calc_stack;

VXSI_FN const float *vxsi_calc_fetch(const vxsi_calc_args *args, uint64_t leaf, uint32_t source,
                                     const vxsi_calc_stack *stack, const float *accumulator,
                                     float *scratch)
{
    if (source == VXSI_FROM_NOWHERE) {
        return scratch;
    }
    if (source < VXSI_FROM_INPUT) {
        vxsi_cell constant = {NULL, args->program.constants[source]};
        return vxsi_batch_of(constant, scratch);
    }
    if (source < VXSI_FROM_STACK) {
        vxsi_cell input = {args->inputs[source - VXSI_FROM_INPUT] + leaf * VXS_LEAF_VOXELS, 0};
        return vxsi_batch_of(input, scratch);
    }
    if (VXSI_LANES == 1) {
        return source < VXSI_FROM_ACCUMULATOR ? stack->at[source - VXSI_FROM_STACK] : accumulator;
    }
    if (source < VXSI_FROM_ACCUMULATOR) {
        VXSI_BATCH_FOR (n) {
            scratch[n] = stack->at[source - VXSI_FROM_STACK][n];
        }
    } else {
        VXSI_BATCH_FOR (n) {
            scratch[n] = accumulator[n];
        }
    }
    return scratch;
}

/* A heavy function takes a piece of the batch at a time, so a GPU has only four copies of it. */
enum { VXSI_CALC_PIECE = VXSI_LANES == 1 ? VXSI_BATCH : 4 };

VXSI_FN void vxsi_calc_position(const vxs_map *map, vxsi_position_sum sum, vxs_coord origin,
                                uint32_t first, float *result)
{
    if (!map->is_frustum) {
        VXSI_SIMD
        for (uint32_t n = 0; n < VXSI_CALC_PIECE; n++) {
            vxs_coord at = vxsi_voxel_coord(origin, vxsi_batch_offset(first) + n);
            result[n] = (float)vxsi_position_of_index(&sum, at.x, at.y, at.z);
        }
        return;
    }
    VXSI_GPU_UNROLL
    for (uint32_t n = 0; n < VXSI_CALC_PIECE; n++) {
        vxs_coord at = vxsi_voxel_coord(origin, vxsi_batch_offset(first) + n);
        vxs_double3 world = vxs_map_to_world(map, vxs_double3_of(at.x, at.y, at.z));
        result[n] = (float)(vxsi_position_of_index(&sum, at.x, at.y, at.z) +
                            ((double)sum.of_world[0] * world.x + (double)sum.of_world[1] * world.y +
                             (double)sum.of_world[2] * world.z));
    }
}

/* clang-tidy does not look inside OpenMP's loops, so it finds them alike and their results unset.
 * NOLINTBEGIN(bugprone-branch-clone,clang-analyzer-core.*) */
#define VXSI_CALC_CASE(name, formula, count)                                                       \
    case VXSI_OP_##name:                                                                           \
        VXSI_SIMD                                                                                  \
        for (uint32_t n = 0; n < (count); n++) {                                                   \
            float a = first[n];                                                                    \
            __attribute__((unused)) float b = second[n];                                           \
            __attribute__((unused)) float c = third[n];                                            \
            result[n] = formula;                                                                   \
        }                                                                                          \
        break;
#define VXSI_LIGHT_CASE(name, formula) VXSI_CALC_CASE(name, formula, VXSI_BATCH)
#define VXSI_HEAVY_CASE(name, formula) VXSI_CALC_CASE(name, formula, VXSI_CALC_PIECE)

VXSI_FN void vxsi_calc_light_step(uint32_t opcode, const float *first, const float *second,
                                  const float *third, float *result)
{
    switch (opcode) {
        VXSI_LIGHT_OPERATIONS(VXSI_LIGHT_CASE)
    default:
        break;
    }
}

VXSI_FN void vxsi_calc_heavy_step(uint32_t opcode, const float *first, const float *second,
                                  const float *third, float *result)
{
    switch (opcode) {
        VXSI_HEAVY_OPERATIONS(VXSI_HEAVY_CASE)
    default:
        break;
    }
}

VXSI_FN void vxsi_calc_noise(const float *first, const float *second, const float *third,
                             float seed, float *result)
{
    VXSI_SIMD
    for (uint32_t n = 0; n < VXSI_CALC_PIECE; n++) {
        result[n] = vxsi_noise(first[n], second[n], third[n], seed);
    }
}

/* Moves a batch's first piece to its end. An index that varied would put it in a GPU's memory. */
VXSI_FN void vxsi_calc_rotate(float batch[VXSI_BATCH])
{
    VXSI_GPU_UNROLL
    for (uint32_t n = VXSI_CALC_PIECE; n < VXSI_BATCH && VXSI_LANES > 1; n++) {
        float held = batch[n];
        batch[n] = batch[n - VXSI_CALC_PIECE];
        batch[n - VXSI_CALC_PIECE] = held;
    }
}

/* Leaves the program's result in the accumulator. */
VXSI_FN void vxsi_calc_run(const vxsi_calc_args *args, uint64_t leaf, bool heavy,
                           float accumulator[VXSI_BATCH])
{
    vxsi_calc_stack stack;
    VXSI_ALIGNED(32) float scratch[3][VXSI_BATCH];
    const vxsi_instruction *next = args->program.instructions;
    const vxsi_instruction *end = next + args->program.length;
    do {
        /* On a GPU the first operand replaces the accumulator, so it is fetched last. */
        const float *third =
            vxsi_calc_fetch(args, leaf, next->sources[2], &stack, accumulator, scratch[2]);
        const float *second =
            vxsi_calc_fetch(args, leaf, next->sources[1], &stack, accumulator, scratch[1]);
        const float *first = vxsi_calc_fetch(args, leaf, next->sources[0], &stack, accumulator,
                                             VXSI_LANES == 1 ? scratch[0] : accumulator);
        if (heavy && next->opcode >= VXSI_OP_POSITION) {
            VXSI_ROLLED
            for (uint32_t done = 0; done < VXSI_BATCH; done += VXSI_CALC_PIECE) {
                if (next->opcode == VXSI_OP_POSITION) {
                    vxsi_calc_position(&args->map, args->program.positions[next->entry],
                                       args->origins[leaf], done, accumulator);
                } else if (next->opcode == VXSI_OP_NOISE) {
                    vxsi_calc_noise(first, second, third, args->program.constants[next->entry],
                                    accumulator);
                } else {
                    vxsi_calc_heavy_step(next->opcode, first, second, third, accumulator);
                }
                vxsi_calc_rotate(accumulator);
                vxsi_calc_rotate(scratch[1]);
                vxsi_calc_rotate(scratch[2]);
            }
        } else {
            vxsi_calc_light_step(next->opcode, first, second, third, accumulator);
        }
        if (next->saved_at) {
            float *saved = stack.at[next->saved_at - 1];
            VXSI_BATCH_FOR (n) {
                saved[n] = accumulator[n];
            }
        }
    } while (++next < end);
}

VXSI_FN void vxsi_calc_leaf(const vxsi_calc_args *args, uint64_t leaf, bool heavy)
{
    vxsi_batch_states states =
        args->masks ? vxsi_batch_states_of(&args->masks[leaf]) : vxsi_batch_all_active();
    VXSI_ALIGNED(32) float accumulator[VXSI_BATCH];
    VXSI_ALIGNED(32) float spare[VXSI_BATCH];
    vxsi_calc_run(args, leaf, heavy, accumulator);
    if (args->selected) {
        bool any = vxsi_batch_select(&args->selected[leaf], &states, accumulator);
        if (VXSI_LANE == 0) {
            args->leaf_marks[leaf] = any ? VXSI_MARK_CHILD : VXSI_MARK_BACKGROUND;
        }
        return;
    }
    VXSI_BATCH_FOR (n) {
        accumulator[n] = vxsi_canonical(accumulator[n]);
    }
    vxsi_cell inactive = {args->inactive ? args->inactive + leaf * VXS_LEAF_VOXELS : NULL, 0};
    vxsi_batch_merge(args->leaves + leaf * VXS_LEAF_VOXELS, &states, accumulator,
                     vxsi_batch_of(inactive, spare));
}

/* NOLINTEND(bugprone-branch-clone,clang-analyzer-core.*) */

VXSI_TEAM_KERNEL(calc_light, const vxsi_calc_args *args, uint64_t leaf)
{
    vxsi_calc_leaf(args, leaf, false);
}

VXSI_TEAM_KERNEL(calc_heavy, const vxsi_calc_args *args, uint64_t leaf)
{
    vxsi_calc_leaf(args, leaf, true);
}

typedef struct vxsi_calc_tiles_args {
    const float *inputs[VXSI_PROGRAM_INPUTS];
    const vxs_tile *stored;
    const float *inactive; /* as for leaves */
    float *tiles;
    uint32_t is_everywhere;  /* inactive tiles are computed too */
    uint32_t negates_inside; /* but the inside tile is minus the background */
    vxsi_program program;    /* its positions are those of index 0 */
} vxsi_calc_tiles_args;

VXSI_ITEM_KERNEL(calc_tiles, const vxsi_calc_tiles_args *args, uint64_t tile)
{
    if (!args->is_everywhere &&
        (tile < VXSI_FIRST_STORED_TILE || !args->stored[tile - VXSI_FIRST_STORED_TILE].active)) {
        args->tiles[tile] = args->inactive ? args->inactive[tile] : 0;
        return;
    }
    bool negated = args->negates_inside && tile == vxsi_ref_tile(VXSI_REF_INSIDE);
    float value = vxsi_run_program(&args->program, args->inputs, negated ? 0 : tile);
    args->tiles[tile] = vxsi_bits_float(vxsi_float_bits(value) ^ (uint32_t)negated << 31);
}

typedef struct vxsi_mark_selected_tiles_args {
    vxsi_marks marks;
    const vxs_tile *stored;
    const float *answers; /* for every tile; 0 for an inactive one */
    uint64_t first;
} vxsi_mark_selected_tiles_args;

VXSI_ITEM_KERNEL(mark_selected_tiles, const vxsi_mark_selected_tiles_args *args, uint64_t item)
{
    uint64_t number = args->first + item;
    if (args->answers[VXSI_FIRST_STORED_TILE + number] != 0) {
        vxs_tile tile = args->stored[number];
        vxsi_mark_content(&args->marks, tile.origin, vxsi_tile_level(tile.side), VXSI_MARK_ACTIVE);
    }
}

typedef struct vxsi_copy_selected_args {
    vxsi_index index;
    vxsi_channel_view source;
    const vxs_coord *origins;
    const vxs_mask *masks;
    float *leaves;
} vxsi_copy_selected_args;

/* Copies the active voxels' values, and gives the others the background. */
VXSI_TEAM_KERNEL(copy_selected, const vxsi_copy_selected_args *args, uint64_t leaf)
{
    vxsi_batch_states states = vxsi_batch_states_of(&args->masks[leaf]);
    vxsi_cell source =
        vxsi_cell_of(&args->source, vxsi_index_find(&args->index, args->origins[leaf]));
    float scratch[2][VXSI_BATCH];
    vxsi_batch_merge(args->leaves + leaf * VXS_LEAF_VOXELS, &states,
                     vxsi_batch_of(source, scratch[0]),
                     vxsi_batch_of(vxsi_cell_of(&args->source, VXSI_REF_BACKGROUND), scratch[1]));
}

#endif
