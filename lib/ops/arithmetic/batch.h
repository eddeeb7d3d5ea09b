/* A batch is a lane's share of a leaf: four quads in a GPU's registers, or all of it on the CPU. */
#ifndef VXSI_OPS_ARITHMETIC_BATCH_H
#define VXSI_OPS_ARITHMETIC_BATCH_H

#include "kernel/cells.h"
#include "kernel/element.h"
#include "kernel/team.h"

/* A run is the part of a batch whose states lie together in one 32-bit word of the mask. */
enum {
    VXSI_BATCH = VXS_LEAF_VOXELS / VXSI_LANES,
    VXSI_BATCH_RUN = VXSI_LANES == 1 ? 32 : 4,
    VXSI_BATCH_RUNS = VXSI_BATCH / VXSI_BATCH_RUN
};

/* NOLINTBEGIN(bugprone-macro-parentheses): the counter is declared here */
#define VXSI_BATCH_FOR(n)                                                                          \
    VXSI_SIMD                                                                                      \
    for (uint32_t n = 0; n < VXSI_BATCH; n++)
#define VXSI_RUNS_FOR(run)                                                                         \
    VXSI_GPU_UNROLL                                                                                \
    for (uint32_t run = 0; run < VXSI_BATCH_RUNS; run++)
/* NOLINTEND(bugprone-macro-parentheses) */

/* Where a batch's element is in its leaf. */
VXSI_FN uint32_t vxsi_batch_offset(uint32_t n)
{
    return VXSI_LANES == 1 ? n : (n / 4 * VXSI_LANES + VXSI_LANE) * 4 + n % 4;
}

/* A cell's values. The CPU reads a leaf where it is; anything else is copied to scratch. */
VXSI_FN const float *vxsi_batch_of(vxsi_cell cell, float scratch[VXSI_BATCH])
{
    if (!cell.leaf) {
        VXSI_BATCH_FOR (n) {
            scratch[n] = cell.tile;
        }
        return scratch;
    }
#ifdef __CUDACC__
    VXSI_RUNS_FOR (run) {
        vxsi_quad quad = vxsi_quad_load(cell.leaf + vxsi_batch_offset(4 * run));
        VXSI_UNROLL
        for (uint32_t i = 0; i < 4; i++) {
            scratch[4 * run + i] = quad.at[i];
        }
    }
    return scratch;
#else
    return cell.leaf;
#endif
}

/* Where to compute a batch that vxsi_batch_finish will leave in the leaf. */
VXSI_FN float *vxsi_batch_begin(float *leaf, float scratch[VXSI_BATCH])
{
    return VXSI_LANES == 1 ? leaf : scratch;
}

VXSI_FN void vxsi_batch_finish(float *leaf, const float *batch)
{
    for (uint32_t n = 0; n < VXSI_BATCH && VXSI_LANES > 1; n += 4) {
        vxsi_quad quad = {{batch[n], batch[n + 1], batch[n + 2], batch[n + 3]}};
        vxsi_quad_store(leaf + vxsi_batch_offset(n), quad);
    }
}

/* The mask's word for each run. Nothing waits for these loads until the states are used. */
typedef struct vxsi_batch_states {
    uint32_t words[VXSI_BATCH_RUNS];
} vxsi_batch_states;

VXSI_FN vxsi_batch_states vxsi_batch_states_of(const vxs_mask *mask)
{
    vxsi_batch_states states;
    VXSI_RUNS_FOR (run) {
        states.words[run] = ((const vxsi_word *)mask)[vxsi_batch_offset(run * VXSI_BATCH_RUN) / 32];
    }
    return states;
}

VXSI_FN vxsi_batch_states vxsi_batch_all_active(void)
{
    vxsi_batch_states states;
    VXSI_RUNS_FOR (run) {
        states.words[run] = UINT32_MAX;
    }
    return states;
}

/* Writes one batch to the leaf's active voxels, and another to the rest. */
VXSI_FN void vxsi_batch_merge(float *leaf, const vxsi_batch_states *states, const float *active,
                              const float *inactive)
{
    float scratch[VXSI_BATCH];
    float *merged = vxsi_batch_begin(leaf, scratch);
    VXSI_RUNS_FOR (run) {
        uint32_t first = run * VXSI_BATCH_RUN;
        uint32_t bits = states->words[run] >> vxsi_batch_offset(first) % 32;
        VXSI_SIMD
        for (size_t i = 0; i < VXSI_BATCH_RUN; i++) {
            float set = active[first + i];
            float clear = inactive[first + i];
            merged[first + i] = bits >> (uint32_t)i & 1 ? set : clear;
        }
    }
    vxsi_batch_finish(leaf, merged);
}

/* Writes the mask of the active voxels whose element is not 0, and says whether there is any. */
VXSI_FN bool vxsi_batch_select(vxs_mask *mask, const vxsi_batch_states *states, const float *batch)
{
    uint32_t any = 0;
    VXSI_RUNS_FOR (run) {
        const float *elements = batch + run * VXSI_BATCH_RUN;
        uint32_t offset = vxsi_batch_offset(run * VXSI_BATCH_RUN);
        uint32_t bits = 0;
        VXSI_GPU_UNROLL
        for (uint32_t i = 0; i < VXSI_BATCH_RUN; i++) {
            /* NOLINTNEXTLINE(clang-analyzer-core.*): it cannot see OpenMP loops fill the batch */
            bits |= (elements[i] != 0 ? 1U : 0U) << i;
        }
        bits = bits << offset % 32 & states->words[run];
        for (uint32_t lanes = 1; lanes * VXSI_BATCH_RUN < 32; lanes *= 2) {
            bits |= (uint32_t)vxsi_team_partner(bits, lanes);
        }
        if (offset % 32 == 0) {
            ((vxsi_word *)mask)[offset / 32] = bits;
        }
        any |= bits;
    }
    return vxsi_team_any(any);
}

#endif
