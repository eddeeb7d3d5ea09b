/* The median of the box around a voxel. Values are compared as integer keys, so -0 is below +0,
 * every NaN is above infinity, and the answer cannot depend on the order of the comparisons. */
#ifndef VXSI_KERNEL_MEDIAN_H
#define VXSI_KERNEL_MEDIAN_H

#include "kernel/stencil.h"

#include <voxspan/filter.h>

typedef struct vxsi_median_args {
    vxsi_stencil stencil;
    vxs_coord radius;
    vxs_box box;        /* its faces repeat outward */
    uint32_t unbounded; /* all ones if there is no such box, else 0 */
} vxsi_median_args;
typedef vxsi_median_args vxsi_large_median_args;

/* Taking this many from a key wraps the negative NaNs round to the top. */
enum { VXSI_NANS_OF_A_SIGN = 0x7fffff };

VXSI_FN uint32_t vxsi_flip_negative(uint32_t bits)
{
    return bits ^ (uint32_t)((int32_t)bits >> 31) >> 1;
}

VXSI_FN int32_t vxsi_median_key(float value)
{
    return (int32_t)(vxsi_flip_negative(vxsi_float_bits(value)) - VXSI_NANS_OF_A_SIGN);
}

VXSI_FN float vxsi_median_value(int32_t key)
{
    return vxsi_bits_float(vxsi_flip_negative((uint32_t)key + VXSI_NANS_OF_A_SIGN));
}

/* The radius, or the way from one coordinate up to another if that is less. */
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
VXSI_FN void vxsi_merge_stage(int32_t keys[VXSI_NEIGHBOURS], int run, int gap)
{
    VXSI_UNROLL
    for (int i = 0; i < VXSI_NEIGHBOURS; i++) {
        int other = i + gap;
        if (other < VXSI_NEIGHBOURS && (i & gap) == (gap & ~run) && (i ^ other) < 2 * run) {
            int32_t a = keys[i];
            int32_t b = keys[other];
            keys[i] = a < b ? a : b;
            keys[other] = a < b ? b : a;
        }
    }
}

/* For radii up to 1: a sorting network, of which the compiler keeps what the middle key needs.
 * A radius of 0 takes each value three times, which leaves the median as it is. */
VXSI_FN float vxsi_median_kernel(const vxsi_median_args *args, vxsi_patch patch)
{
    int32_t keys[VXSI_NEIGHBOURS];
    vxs_box steps = vxsi_median_steps(args, patch.at);
    int32_t xs[3] = {steps.min.x, 0, steps.max.x};
    int32_t ys[3] = {steps.min.y, 0, steps.max.y};
    VXSI_UNROLL
    for (int row = 0; row < 9; row++) {
        /* A step along z that differed from voxel to voxel would not be one vector's load. */
        int32_t below = vxsi_median_key(vxsi_at(patch, xs[row / 3], ys[row % 3], -1));
        int32_t middle = vxsi_median_key(vxsi_at(patch, xs[row / 3], ys[row % 3], 0));
        int32_t above = vxsi_median_key(vxsi_at(patch, xs[row / 3], ys[row % 3], 1));
        keys[row] = steps.min.z ? below : middle;
        keys[9 + row] = middle;
        keys[18 + row] = steps.max.z ? above : middle;
    }
    VXSI_UNROLL
    for (int level = 0; level < 5; level++) {
        VXSI_UNROLL
        for (int stage = 0; stage < 5; stage++) {
            if (stage <= level) {
                vxsi_merge_stage(keys, 1 << level, 1 << level >> stage);
            }
        }
    }
    return vxsi_median_value(keys[VXSI_CENTRE]);
}

enum { VXSI_MEDIAN_SIDE = 2 * VXS_MAX_MEDIAN_RADIUS + 1 };

VXSI_FN int32_t vxsi_step_within(int32_t step, int32_t least, int32_t most)
{
    return step < least ? least : step > most ? most : step;
}

/* Runs a statement with the key of each value around a voxel. */
/* NOLINTBEGIN(bugprone-macro-parentheses): key is declared here */
#define VXSI_FOR_MEDIAN_KEYS(key, window, statement)                                               \
    for (int32_t x = -(window)->radius.x; x <= (window)->radius.x; x++) {                          \
        int32_t dx = vxsi_step_within(x, (window)->steps.min.x, (window)->steps.max.x);            \
        for (int32_t y = -(window)->radius.y; y <= (window)->radius.y; y++) {                      \
            int32_t dy = vxsi_step_within(y, (window)->steps.min.y, (window)->steps.max.y);        \
            for (int32_t z = -(window)->radius.z; z <= (window)->radius.z; z++) {                  \
                int32_t dz = vxsi_step_within(z, (window)->steps.min.z, (window)->steps.max.z);    \
                int32_t key = vxsi_median_key(vxsi_at((window)->patch, dx, dy, dz));               \
                statement;                                                                         \
            }                                                                                      \
        }                                                                                          \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

/* A GPU thread reads the values from shared memory each time. The CPU lists their keys once, and
 * then compares a vector of them at a time. */
typedef struct vxsi_median_window {
    vxsi_patch patch;
    vxs_coord radius;
    vxs_box steps;
    int32_t count;
    const int32_t *keys;
} vxsi_median_window;

typedef struct vxsi_median_split {
    int32_t lesser;       /* how many keys are at most the pivot */
    int32_t below, above; /* the greatest of those, and the least of the others */
} vxsi_median_split;

VXSI_FN vxsi_median_split vxsi_split_window(const vxsi_median_window *window, int32_t pivot)
{
    int32_t lesser = 0;
    /* Differences wrap, so the nearest key on each side is an extreme of them. */
    uint32_t least = UINT32_MAX;
    uint32_t most = 0;
#define VXSI_TAKE_KEY(key)                                                                         \
    uint32_t gap = (uint32_t)pivot - (uint32_t)(key);                                              \
    lesser += (key) <= pivot;                                                                      \
    least = gap < least ? gap : least;                                                             \
    most = gap > most ? gap : most
#ifdef __CUDACC__
    VXSI_FOR_MEDIAN_KEYS(key, window, VXSI_TAKE_KEY(key))
#else
#pragma omp simd reduction(+ : lesser) reduction(min : least) reduction(max : most)
    for (int32_t i = 0; i < window->count; i++) {
        VXSI_TAKE_KEY(window->keys[i]);
    }
#endif
#undef VXSI_TAKE_KEY
    vxsi_median_split split = {lesser, (int32_t)((uint32_t)pivot - least),
                               (int32_t)((uint32_t)pivot - most)};
    return split;
}

/* Bisection by counting. Each bound moves on to a key that is there, so about log2(count) passes
 * are enough, and 33 always are. */
VXSI_FN float vxsi_large_median_kernel(const vxsi_large_median_args *args, vxsi_patch patch)
{
    vxs_coord radius = args->radius;
    vxsi_median_window window = {patch, radius, vxsi_median_steps(args, patch.at),
                                 (2 * radius.x + 1) * (2 * radius.y + 1) * (2 * radius.z + 1),
                                 NULL};
#ifndef __CUDACC__
    int32_t keys[VXSI_MEDIAN_SIDE * VXSI_MEDIAN_SIDE * VXSI_MEDIAN_SIDE];
    int32_t *next = keys;
    VXSI_FOR_MEDIAN_KEYS(key, &window, *next++ = key)
    window.keys = keys;
#endif
    /* Nothing is above the top, so the nearest key beyond it wraps round to the least. */
    vxsi_median_split all = vxsi_split_window(&window, INT32_MAX);
    int32_t low = all.above;
    int32_t high = all.below;
    int32_t half = window.count / 2;
    while (low < high) {
        int32_t pivot = low + (int32_t)(((uint32_t)high - (uint32_t)low) / 2);
        vxsi_median_split split = vxsi_split_window(&window, pivot);
        if (split.lesser > half) {
            high = split.below;
            low = split.lesser == half + 1 ? high : low;
        } else {
            low = split.above;
            high = split.lesser == half ? low : high;
        }
    }
    return vxsi_median_value(low);
}

#endif
