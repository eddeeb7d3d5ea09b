/* The distance transform's first pass: the squared distance along x to the nearest 0. A word of a
 * mask holds 64 such lines, which a team sweeps together, up a run and down again. */
#ifndef VXSI_OPS_LABELS_SWEEP_KERNELS_H
#define VXSI_OPS_LABELS_SWEEP_KERNELS_H

#include "kernel/team.h"
#include "ops/labels/runs.h"

/* A count of steps since the last 0 starts from here if there has been none. */
#define VXSI_NO_ZERO 0x80000000U

typedef struct vxsi_sweep_args {
    vxsi_runs runs;
    vxsi_span masks;
    float weight; /* the square of a voxel's side */
    float *squares;
} vxsi_sweep_args;

/* The count of steps for each of the 64 lines. */
typedef struct vxsi_steps {
    uint32_t of[2][VXSI_SHARE];
} vxsi_steps;

/* For a sweep that sets out from this position, just beyond a run. */
VXSI_FN vxsi_steps vxsi_steps_from(const vxsi_runs *runs, int64_t position)
{
    vxsi_steps steps;
    VXSI_TEAM_FOR (i, 32) {
        steps.of[0][VXSI_OWN(i)] = steps.of[1][VXSI_OWN(i)] =
            position >= runs->low && position <= runs->high ? 0 : VXSI_NO_ZERO;
    }
    return steps;
}

/* The voxels of a leaf that are not 0, with those beyond the box's ends, which are nothing. */
VXSI_FN vxs_mask vxsi_load_solid(const vxsi_sweep_args *args, vxsi_ref ref, int64_t origin)
{
    vxs_mask solid = *(const vxs_mask *)vxsi_span_at(&args->masks, ref, sizeof(vxs_mask));
    if (origin < args->runs.low || origin + 7 > args->runs.high) {
        VXSI_GPU_UNROLL
        for (int x = 0; x < 8; x++) {
            solid.words[x] |=
                origin + x < args->runs.low || origin + x > args->runs.high ? UINT64_MAX : 0;
        }
    }
    return solid;
}

VXSI_FN void vxsi_step_over(vxsi_steps *steps, uint64_t solid)
{
    VXSI_UNROLL
    for (uint32_t half = 0; half < 2; half++) {
        uint32_t bits = (uint32_t)(solid >> 32 * half);
        VXSI_TEAM_FOR (i, 32) {
            uint32_t *count = &steps->of[half][VXSI_OWN(i)];
            *count = (*count + 1) & (0 - (bits >> i & 1));
        }
    }
}

/* On the way up, a leaf's first plane of squares keeps the counts with which the sweep entered. */
VXSI_FN void vxsi_keep_steps(float *squares, const vxsi_steps *steps)
{
    VXSI_UNROLL
    for (uint32_t half = 0; half < 2; half++) {
        VXSI_TEAM_FOR (i, 32) {
            squares[32 * half + i] = vxsi_bits_float(steps->of[half][VXSI_OWN(i)]);
        }
    }
}

/* On the way down: repeats the leaf's upward steps from those, and takes the nearer 0. */
VXSI_FN void vxsi_meet_sweeps(float *squares, float weight, const vxs_mask *solid, vxsi_steps *down)
{
    vxsi_steps up[9];
    VXSI_UNROLL
    for (uint32_t half = 0; half < 2; half++) {
        VXSI_TEAM_FOR (i, 32) {
            up[0].of[half][VXSI_OWN(i)] = vxsi_float_bits(squares[32 * half + i]);
        }
    }
    VXSI_GPU_UNROLL
    for (int x = 0; x < 8; x++) {
        up[x + 1] = up[x];
        vxsi_step_over(&up[x + 1], solid->words[x]);
    }
    VXSI_GPU_UNROLL
    for (uint32_t x = 8; x-- > 0;) {
        vxsi_step_over(down, solid->words[x]);
        VXSI_UNROLL
        for (uint32_t half = 0; half < 2; half++) {
            VXSI_TEAM_FOR (i, 32) {
                uint32_t below = up[x + 1].of[half][VXSI_OWN(i)];
                uint32_t above = down->of[half][VXSI_OWN(i)];
                int32_t least = (int32_t)(below < above ? below : above);
                float length = least < 0 ? INFINITY : (float)least;
                squares[64 * x + 32 * half + i] = weight * (length * length);
            }
        }
    }
}

/* The first of a device's leaves in a run does the work for all of them. */
VXSI_TEAM_KERNEL(sweep_runs, const vxsi_sweep_args *args, uint64_t leaf)
{
    const vxsi_runs *runs = &args->runs;
    if (vxsi_is_own_leaf(runs, vxsi_cell_along(runs, leaf, 0, -1))) {
        return;
    }
    int64_t origin = runs->origins[leaf].x;
    int32_t cell = 0;
    while (vxsi_is_leaf(vxsi_cell_along(runs, leaf, 0, cell - 1))) {
        cell--;
    }
    vxsi_steps steps = vxsi_steps_from(runs, origin + 8 * (int64_t)cell - 1);
    for (vxsi_ref ref; vxsi_is_leaf(ref = vxsi_cell_along(runs, leaf, 0, cell)); cell++) {
        if (vxsi_is_own_leaf(runs, ref)) {
            vxsi_keep_steps(args->squares + (ref - runs->first_leaf) * VXS_LEAF_VOXELS, &steps);
        }
        vxs_mask solid = vxsi_load_solid(args, ref, origin + 8 * (int64_t)cell);
        VXSI_GPU_UNROLL
        for (int x = 0; x < 8; x++) {
            vxsi_step_over(&steps, solid.words[x]);
        }
    }
    steps = vxsi_steps_from(runs, origin + 8 * (int64_t)cell);
    while (cell-- > 0) {
        vxsi_ref ref = vxsi_cell_along(runs, leaf, 0, cell);
        vxs_mask solid = vxsi_load_solid(args, ref, origin + 8 * (int64_t)cell);
        if (vxsi_is_own_leaf(runs, ref)) {
            vxsi_meet_sweeps(args->squares + (ref - runs->first_leaf) * VXS_LEAF_VOXELS,
                             args->weight, &solid, &steps);
            continue;
        }
        VXSI_GPU_UNROLL
        for (int x = 7; x >= 0; x--) {
            vxsi_step_over(&steps, solid.words[x]);
        }
    }
}

#endif
