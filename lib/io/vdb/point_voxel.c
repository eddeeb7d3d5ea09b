/* Choosing the voxels for a cloud that has none. A sample of the points is sorted in Morton order,
 * where neighbours that first differ at some level count the cells that are occupied there. The
 * leaves are the smallest cells that hold enough points on average, whether those fill a volume,
 * lie on a surface or have strays. */
#include "io/vdb/point_writer.h"

#include <math.h>

enum {
    LEVELS = 21,
    LEAF_POINTS = 512, /* at least: from 1 to 8 in a voxel, where they fill a volume */
    POINTS_PER_SAMPLE = 64,
    FEWEST_SAMPLES = 1024,
    FINEST_EXPONENT = -16, /* OpenVDB refuses smaller voxels */
    COORDINATE_BITS = 30
};

static void bound(const float *positions, uint64_t count, float min[3], float max[3])
{
    float low[3] = {positions[0], positions[1], positions[2]}, high[3] = {low[0], low[1], low[2]};
    for (const float *at = positions; at < positions + 3 * count; at += 3) {
#pragma GCC unroll 3
        for (int axis = 0; axis < 3; axis++) {
            low[axis] = VXSI_MIN(low[axis], at[axis]);
            high[axis] = VXSI_MAX(high[axis], at[axis]);
        }
    }
    memcpy(min, low, sizeof low);
    memcpy(max, high, sizeof high);
}

static uint64_t morton_key(const float *position, const float min[3], double scale)
{
    uint64_t key = 0;
    for (int axis = 0; axis < 3; axis++) {
        uint64_t cell = (uint64_t)(((double)position[axis] - (double)min[axis]) * scale);
        for (int level = 0; level < LEVELS; level++) {
            key |= (cell >> level & 1) << (3 * level + axis);
        }
    }
    return key;
}

static int compare_keys(const void *left, const void *right)
{
    uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

/* The lowest level with at most that many occupied cells, unless all the keys are one. */
static int coarse_enough(uint64_t *keys, uint64_t count, uint64_t most_cells)
{
    uint64_t splits[LEVELS] = {0}, cells = 1;
    qsort(keys, count, sizeof *keys, compare_keys);
    for (uint64_t i = 1; i < count; i++) {
        if (keys[i] != keys[i - 1]) {
            splits[(63 - __builtin_clzll(keys[i] ^ keys[i - 1])) / 3]++;
        }
    }
    int level = LEVELS, last_split = LEVELS;
    while (level && cells + splits[level - 1] <= most_cells) {
        cells += splits[--level];
        last_split = splits[level] ? level : last_split;
    }
    return level ? level : last_split;
}

vxs_status vxsi_point_choose_voxel(const float *positions, uint64_t count, double *size)
{
    float min[3] = {0}, max[3] = {0};
    double extent = 0, farthest = 0;
    if (count) {
        bound(positions, count, min, max);
    }
    for (int axis = 0; axis < 3; axis++) {
        extent = fmax(extent, (double)max[axis] - (double)min[axis]);
        farthest = fmax(farthest, (double)fmaxf(max[axis], -min[axis]));
    }
    int extent_exponent = 0, farthest_exponent = 0;
    frexp(extent, &extent_exponent);
    frexp(farthest, &farthest_exponent);
    uint64_t samples = VXSI_MIN(count, VXSI_MAX(count / POINTS_PER_SAMPLE, FEWEST_SAMPLES));
    VXSI_FREED uint64_t *keys = NULL;
    VXSI_TRY(VXSI_NEW(keys, samples));
    for (uint64_t i = 0; i < samples; i++) {
        uint64_t point = samples == count ? i : vxsi_hash64(i) % count;
        keys[i] = morton_key(positions + 3 * point, min, ldexp(1, LEVELS - extent_exponent));
    }
    int level = coarse_enough(keys, samples, VXSI_MAX(count / LEAF_POINTS, 1U));
    int exponent = extent_exponent - LEVELS + level - 3;
    exponent = VXSI_MAX(exponent, farthest_exponent - COORDINATE_BITS);
    *size = ldexp(1, VXSI_MAX(exponent, FINEST_EXPONENT));
    return VXS_OK;
}
