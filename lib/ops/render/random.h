/* Random numbers and directions that depend only on the seed, the pixel and the sample. */
#ifndef VXSI_OPS_RENDER_RANDOM_H
#define VXSI_OPS_RENDER_RANDOM_H

#include "base/vector.h"
#include "kernel/math.h"

#define VXSI_GOLDEN_STEP 0x9e3779b97f4a7c15U

typedef struct vxsi_dice {
    uint64_t pixel_key, state;
    uint32_t sample;
} vxsi_dice;

VXSI_FN vxsi_dice vxsi_dice_of(uint64_t seed, uint64_t pixel, uint32_t sample)
{
    uint64_t key = vxsi_hash64(vxsi_hash64(seed + VXSI_GOLDEN_STEP) + pixel);
    vxsi_dice dice = {key, vxsi_hash64(key + sample), sample};
    return dice;
}

/* From 0 to just under 1. */
VXSI_FN float vxsi_fraction(uint32_t bits)
{
    return (float)(bits >> 8) * (1.0F / 16777216);
}

VXSI_FN float vxsi_roll(vxsi_dice *dice)
{
    dice->state += VXSI_GOLDEN_STEP;
    return vxsi_fraction((uint32_t)(vxsi_hash64(dice->state) >> 32));
}

/* The choices that matter most are spread evenly over a pixel's samples: each advances by its own
 * irrational step from a start that is random for the pixel. The pairs step by powers of one over
 * the plastic number and the supergolden ratio, and by square roots. */
#define VXSI_EVEN_PIXEL_X 0xc13fa9a9U
#define VXSI_EVEN_PIXEL_Y 0x91e10da6U
#define VXSI_EVEN_SUN_U 0x6a09e668U
#define VXSI_EVEN_SUN_V 0xbb67ae86U
#define VXSI_EVEN_BOUNCE_U 0xaead08aaU
#define VXSI_EVEN_BOUNCE_V 0x772fad1fU
#define VXSI_EVEN_PICK 0x9e3779b9U

VXSI_FN float vxsi_roll_evenly(const vxsi_dice *dice, uint32_t step)
{
    return vxsi_fraction((uint32_t)vxsi_hash64(dice->pixel_key ^ (uint64_t)step << 32) +
                         dice->sample * step);
}

/* A direction at some angle from a unit axis, and some share of a turn around it. */
VXSI_FN vxs_double3 vxsi_direction_about(vxs_double3 axis, float cosine, float turn)
{
    vxs_double3 first = vxsi_normalized(
        vxsi_cross(axis, fabs(axis.x) < 0.7 ? vxs_double3_of(1, 0, 0) : vxs_double3_of(0, 1, 0)));
    vxs_double3 frame[3] = {first, vxsi_cross(axis, first), axis};
    float sine = sqrtf(vxsi_max(1 - cosine * cosine, 0));
    float half_sine = vxsi_sin_pi(turn - 0.5F);
    float half_cosine = vxsi_cos_pi(turn - 0.5F);
    return vxsi_normalized(vxsi_combination(
        frame, vxs_double3_of(sine * (half_cosine * half_cosine - half_sine * half_sine),
                              sine * 2 * half_sine * half_cosine, cosine)));
}

#endif
