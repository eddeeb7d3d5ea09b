/* The median of the box around a voxel. Radii 1 and 2 use sorting networks, and others bisect the
 * keys by counting. */
#ifndef VXSI_OPS_FILTER_MEDIAN_KERNELS_H
#define VXSI_OPS_FILTER_MEDIAN_KERNELS_H

#include "kernel/stencil.h"
#include "kernel/team.h"
#include "ops/filter/keys.h"

#include <voxspan/filter.h>

typedef struct vxsi_median_args {
    vxsi_stencil stencil;
    vxs_coord radius;
    vxs_box box;        /* its faces repeat outward */
    uint32_t unbounded; /* all ones if there is no such box, else 0 */
    uint32_t negation;  /* for the extrema, which share these arguments */
} vxsi_median_args;

/* The radius, or the distance from one coordinate up to another if that is less. */
VXSI_FN int32_t vxsi_median_reach(const vxsi_median_args *args, int32_t radius, int32_t from,
                                  int32_t to)
{
    uint32_t room = ((uint32_t)to - (uint32_t)from) | args->unbounded;
    return (int32_t)(room < (uint32_t)radius ? room : (uint32_t)radius);
}

/* The steps from a voxel that stay within the radius and the box. */
VXSI_FN vxs_box vxsi_median_steps(const vxsi_median_args *args, vxs_coord at)
{
    vxs_box steps = {{-vxsi_median_reach(args, args->radius.x, args->box.min.x, at.x),
                      -vxsi_median_reach(args, args->radius.y, args->box.min.y, at.y),
                      -vxsi_median_reach(args, args->radius.z, args->box.min.z, at.z)},
                     {vxsi_median_reach(args, args->radius.x, at.x, args->box.max.x),
                      vxsi_median_reach(args, args->radius.y, at.y, args->box.max.y),
                      vxsi_median_reach(args, args->radius.z, at.z, args->box.max.z)}};
    return steps;
}

/* One stage of Batcher's odd-even merge of sorted runs: it orders keys that are a gap apart. */
VXSI_FN void vxsi_merge_stage(int32_t *keys, int side, int run, int gap)
{
    VXSI_UNROLL
    for (int plane = 0; plane < side; plane++) {
        VXSI_UNROLL
        for (int within = 0; within < side * side; within++) {
            int i = plane * side * side + within;
            int other = i + gap;
            if (other < side * side * side && (i & gap) == (gap & ~run) && (i ^ other) < 2 * run) {
                int32_t a = keys[i];
                int32_t b = keys[other];
                keys[i] = a < b ? a : b;
                keys[other] = a < b ? b : a;
            }
        }
    }
}

/* The keys of one row along z, clamped to the steps. A step that differed from voxel to voxel would
 * not be one vector's load, so the keys are chosen afterwards. */
VXSI_FN void vxsi_row_keys(int32_t *middle, vxsi_patch patch, int x, int y, vxs_box steps,
                           int radius)
{
    *middle = vxsi_key_of(vxsi_at(patch, x, y, 0));
    VXSI_UNROLL
    for (int z = 1; z <= radius; z++) {
        int32_t below = vxsi_key_of(vxsi_at(patch, x, y, -z));
        int32_t above = vxsi_key_of(vxsi_at(patch, x, y, z));
        middle[-z] = steps.min.z <= -z ? below : middle[1 - z];
        middle[z] = steps.max.z >= z ? above : middle[z - 1];
    }
}

/* A sorting network over a cube of keys, of which the compiler keeps what the middle key needs. An
 * axis with a radius of 0 repeats each value equally often, which leaves the median as it is. */
VXSI_FN float vxsi_network_median(const vxsi_median_args *args, vxsi_patch patch, int32_t *keys,
                                  int radius, int levels)
{
    const int side = 2 * radius + 1;
    vxs_box steps = vxsi_median_steps(args, patch.at);
    VXSI_UNROLL
    for (int row = 0; row < side * side; row++) {
        vxsi_row_keys(keys + (row * side + radius), patch,
                      vxsi_clamp_int(row / side - radius, steps.min.x, steps.max.x),
                      vxsi_clamp_int(row % side - radius, steps.min.y, steps.max.y), steps, radius);
    }
    VXSI_UNROLL
    for (int level = 0; level < levels; level++) {
        VXSI_UNROLL
        for (int stage = 0; stage < levels; stage++) {
            if (stage <= level) {
                vxsi_merge_stage(keys, side, 1 << level, 1 << level >> stage);
            }
        }
    }
    return vxsi_value_of_key(keys[side * side * side / 2]);
}

VXSI_STENCIL_KERNEL(median, float, VXSI_BOX, 1, const vxsi_median_args *args, vxsi_patch patch)
{
    int32_t keys[27];
    return vxsi_network_median(args, patch, keys, 1, 5);
}

VXSI_STENCIL_KERNEL(median_of_125, float, VXSI_BOX, 2, const vxsi_median_args *args,
                    vxsi_patch patch)
{
    int32_t keys[125];
    return vxsi_network_median(args, patch, keys, 2, 7);
}

/* The values around a voxel. A GPU thread reads them from shared memory in each pass. The CPU lists
 * their keys once, and then compares a vector of them at a time. */
typedef struct vxsi_median_window {
    vxsi_patch patch;
    vxs_coord radius;
    vxs_box steps;
    int32_t count;
    int32_t *keys;
} vxsi_median_window;

enum {
    VXSI_MEDIAN_SIDE = 2 * VXS_MAX_MEDIAN_RADIUS + 1,
    VXSI_KEY_VECTOR = 8,
    VXSI_LISTED_KEYS =
        VXSI_LANES > 1 ? 1 : VXSI_MEDIAN_SIDE *VXSI_MEDIAN_SIDE *VXSI_MEDIAN_SIDE + VXSI_KEY_VECTOR
};

/* The middle of a row along z. */
VXSI_FN const float *vxsi_window_row(const vxsi_median_window *window, int32_t x, int32_t y)
{
    int offset =
        vxsi_clamp_int(x, window->steps.min.x, window->steps.max.x) * window->patch.x_stride +
        vxsi_clamp_int(y, window->steps.min.y, window->steps.max.y) * window->patch.y_stride;
    return window->patch.centre + offset;
}

VXSI_FN int32_t vxsi_row_key(const vxsi_median_window *window, const float *row, int32_t z)
{
    return vxsi_key_of(row[vxsi_clamp_int(z, window->steps.min.z, window->steps.max.z)]);
}

VXSI_FN void vxsi_list_four_keys(int32_t *keys, const float *values)
{
    VXSI_SIMD
    for (int i = 0; i < 4; i++) {
        keys[i] = vxsi_key_of(values[i]);
    }
}

/* Copies of the first key fill the last vector. */
VXSI_FN void vxsi_list_window(const vxsi_median_window *window)
{
    int32_t radius = window->radius.z;
    bool in_quads = radius > 1 && window->steps.max.z - window->steps.min.z == 2 * radius;
    int32_t *next = window->keys;
    for (int32_t x = -window->radius.x; x <= window->radius.x; x++) {
        for (int32_t y = -window->radius.y; y <= window->radius.y; y++) {
            const float *row = vxsi_window_row(window, x, y);
            if (in_quads) {
                next[radius] = vxsi_key_of(*row);
                vxsi_list_four_keys(next, row - radius);
                vxsi_list_four_keys(next + (2 * radius - 3), row + (radius - 3));
            } else {
                for (int32_t z = -radius; z <= radius; z++) {
                    next[radius + z] = vxsi_row_key(window, row, z);
                }
            }
            next += 2 * radius + 1;
        }
    }
    int32_t first = window->keys[0];
    for (int i = 0; i < VXSI_KEY_VECTOR; i++) {
        next[i] = first;
    }
}

/* The keys on the two sides of a pivot. The pivot minus a key wraps, so the least of those gaps is
 * to the nearest key that is not above the pivot, and the most is to the nearest that is. */
typedef struct vxsi_median_split {
    int32_t lesser; /* how many are not above it */
    uint32_t least, most;
} vxsi_median_split;

VXSI_FN vxsi_median_split vxsi_split_with(vxsi_median_split split, int32_t key, int32_t pivot)
{
    uint32_t gap = (uint32_t)pivot - (uint32_t)key;
    split.lesser += key <= pivot;
    split.least = gap < split.least ? gap : split.least;
    split.most = gap > split.most ? gap : split.most;
    return split;
}

VXSI_FN vxsi_median_split vxsi_split_rows(const vxsi_median_window *window, int32_t pivot)
{
    vxsi_median_split split = {0, UINT32_MAX, 0};
    for (int32_t x = -window->radius.x; x <= window->radius.x; x++) {
        for (int32_t y = -window->radius.y; y <= window->radius.y; y++) {
            const float *row = vxsi_window_row(window, x, y);
            VXSI_GPU_UNROLL
            for (int32_t z = -VXS_MAX_MEDIAN_RADIUS; z <= VXS_MAX_MEDIAN_RADIUS; z++) {
                if (z >= -window->radius.z && z <= window->radius.z) {
                    split = vxsi_split_with(split, vxsi_row_key(window, row, z), pivot);
                }
            }
        }
    }
    return split;
}

VXSI_FN vxsi_median_split vxsi_split_list(const vxsi_median_window *window, int32_t pivot)
{
    int32_t padded = (window->count + VXSI_KEY_VECTOR - 1) & -VXSI_KEY_VECTOR;
    int32_t lesser = window->keys[0] <= pivot ? window->count - padded : 0;
    uint32_t least = UINT32_MAX;
    uint32_t most = 0;
#ifndef __CUDACC__
#pragma omp simd reduction(+ : lesser) reduction(min : least) reduction(max : most)
#endif
    for (int32_t i = 0; i < padded; i++) {
        uint32_t gap = (uint32_t)pivot - (uint32_t)window->keys[i];
        lesser += window->keys[i] <= pivot;
        least = gap < least ? gap : least;
        most = gap > most ? gap : most;
    }
    vxsi_median_split split = {lesser, least, most};
    return split;
}

VXSI_FN vxsi_median_split vxsi_split_window(const vxsi_median_window *window, int32_t pivot)
{
    return VXSI_LANES > 1 ? vxsi_split_rows(window, pivot) : vxsi_split_list(window, pivot);
}

VXSI_FN int32_t vxsi_key_at_gap(int32_t pivot, uint32_t gap)
{
    return (int32_t)((uint32_t)pivot - gap);
}

/* Bisection by counting. Each bound moves on to a key that is there, so about log2(count) passes
 * are enough, and 33 always are. */
VXSI_STENCIL_KERNEL(large_median, float, VXSI_BOX, 4, const vxsi_median_args *args,
                    vxsi_patch patch)
{
    vxs_coord radius = args->radius;
    int32_t keys[VXSI_LISTED_KEYS];
    vxsi_median_window window = {patch, radius, vxsi_median_steps(args, patch.at),
                                 (2 * radius.x + 1) * (2 * radius.y + 1) * (2 * radius.z + 1),
                                 keys};
    if (VXSI_LANES == 1) {
        vxsi_list_window(&window);
    }
    /* No key is above the top, so the greatest gap from there is to the least. */
    vxsi_median_split all = vxsi_split_window(&window, INT32_MAX);
    int32_t low = vxsi_key_at_gap(INT32_MAX, all.most);
    int32_t high = vxsi_key_at_gap(INT32_MAX, all.least);
    int32_t half = window.count / 2;
    while (low < high) {
        int32_t pivot = low + (int32_t)(((uint32_t)high - (uint32_t)low) / 2);
        vxsi_median_split split = vxsi_split_window(&window, pivot);
        int32_t below = vxsi_key_at_gap(pivot, split.least);
        int32_t above = vxsi_key_at_gap(pivot, split.most);
        low = split.lesser <= half ? above : split.lesser == half + 1 ? below : low;
        high = split.lesser > half ? below : split.lesser == half ? above : high;
    }
    return vxsi_value_of_key(low);
}

#endif
