/* Gradient noise on a body-centred cubic lattice. Each point has a slope of its own, from a hash of
 * its place and the seed, which fades to nothing at a distance of 1. The fading is round and the
 * lattice is turned and shifted, so neither an axis nor a whole coordinate stands out. */
#ifndef VXSI_OPS_ARITHMETIC_NOISE_H
#define VXSI_OPS_ARITHMETIC_NOISE_H

#include "ops/arithmetic/functions.h"

/* Whatever the slopes, the sum is at most 0.505, and its second derivative at most 10.2. Both were
 * found by maximising over a cell. The bend is that of the scaled sum. */
#define VXSI_NOISE_SCALE 1.98F
#define VXSI_NOISE_BEND 20.5F

/* Beyond this, doubles no longer tell where a point is in its cell. */
#define VXSI_NOISE_RANGE 1e14F

VXSI_FN uint32_t vxsi_noise_hash(uint32_t bits)
{
    bits = (bits ^ bits >> 16) * 0x9e3779b1U;
    return (bits ^ bits >> 15) * 0x85a308d3U;
}

/* The share of a lattice point at that offset. Its slope is one of the 48 signed permutations of a
 * unit vector, so it needs no table. */
VXSI_FN float vxsi_noise_share(uint32_t hash, float x, float y, float z)
{
    uint32_t turn = (hash >> 12 & 0xffff) * 3 >> 16;
    float a = turn == 0 ? x : turn == 1 ? y : z;
    float b = turn == 0 ? y : turn == 1 ? z : x;
    float c = turn == 0 ? z : turn == 1 ? x : y;
    bool swaps = hash >> 28 & 1;
    float along = a * (hash >> 31 ? 0.2F : -0.2F);
    along = fmaf(swaps ? c : b, hash >> 30 & 1 ? 0.48F : -0.48F, along);
    along = fmaf(swaps ? b : c, hash >> 29 & 1 ? 0.854F : -0.854F, along);
    float fading = vxsi_max(fmaf(-x, x, fmaf(-y, y, fmaf(-z, z, 1))), 0);
    return fading * fading * (fading * fading) * along;
}

/* The sum over the corners of the cell around a point, in one of the two cubic lattices. */
VXSI_FN float vxsi_noise_of_cell(double x, double y, double z, uint32_t key)
{
    const double low_x = floor(x), low_y = floor(y), low_z = floor(z);
    const uint32_t per_x = 0xb7e15163U, per_y = 0x6a09e667U, per_z = 0x3c6ef373U;
    uint32_t first = key + per_x * (uint32_t)vxsi_double_bits(low_x + VXSI_ROUNDER) +
                     per_y * (uint32_t)vxsi_double_bits(low_y + VXSI_ROUNDER);
    uint32_t layer = per_z * (uint32_t)vxsi_double_bits(low_z + VXSI_ROUNDER);
    float sum = 0;
    VXSI_UNROLL
    for (uint32_t corner = 0; corner < 8; corner++) {
        uint32_t i = corner >> 2, j = corner >> 1 & 1, k = corner & 1;
        uint32_t column = vxsi_noise_hash(first + i * per_x + j * per_y);
        sum += vxsi_noise_share(vxsi_noise_hash(column + layer + k * per_z),
                                (float)(x - low_x) - (float)i, (float)(y - low_y) - (float)j,
                                (float)(z - low_z) - (float)k);
    }
    return sum;
}

VXSI_FN float vxsi_noise(float a, float b, float c, float seed)
{
    uint32_t key = (uint32_t)vxsi_hash64(vxsi_float_bits(seed + 0) + 0x243f6a8885a308d3U);
    double x = (double)a, y = (double)b, z = (double)c;
    double u = fma(0.500500902, x, fma(-0.851733120, y, -0.155079142 * z));
    double v = fma(0.494690443, x, fma(0.428371068, y, -0.756161090 * z));
    double w = fma(0.710478862, x, fma(0.301743138, y, 0.635744340 * z));
    u += (int32_t)(key & 1023) * 0x1p-10;
    v += (int32_t)(key >> 10 & 1023) * 0x1p-10;
    w += (int32_t)(key >> 20 & 1023) * 0x1p-10;
    float sum = vxsi_noise_of_cell(u, v, w, key) +
                vxsi_noise_of_cell(u + 0.5, v + 0.5, w + 0.5, vxsi_noise_hash(~key));
    return fabsf(a) + fabsf(b) + fabsf(c) < VXSI_NOISE_RANGE ? VXSI_NOISE_SCALE * sum : NAN;
}

#endif
