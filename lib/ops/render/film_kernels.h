/* The film, which sums each pixel's samples, and the kernels that turn it into a picture. */
#ifndef VXSI_OPS_RENDER_FILM_KERNELS_H
#define VXSI_OPS_RENDER_FILM_KERNELS_H

#include "kernel/math.h"

typedef struct vxsi_rgb {
    float r, g, b;
} vxsi_rgb;

VXSI_FN vxsi_rgb vxsi_grey(float level)
{
    vxsi_rgb grey = {level, level, level};
    return grey;
}

/* a + scale b */
VXSI_FN vxsi_rgb vxsi_rgb_step(vxsi_rgb a, float scale, vxsi_rgb b)
{
    vxsi_rgb sum = {a.r + scale * b.r, a.g + scale * b.g, a.b + scale * b.b};
    return sum;
}

VXSI_FN vxsi_rgb vxsi_rgb_times(vxsi_rgb a, vxsi_rgb b)
{
    vxsi_rgb product = {a.r * b.r, a.g * b.g, a.b * b.b};
    return product;
}

VXSI_FN vxsi_rgb vxsi_rgb_mix(vxsi_rgb a, vxsi_rgb b, float share)
{
    return vxsi_rgb_step(a, share, vxsi_rgb_step(b, -1, a));
}

VXSI_FN float vxsi_brightness(vxsi_rgb light)
{
    return (light.r + light.g + light.b) * (1.0F / 3);
}

/* One sample, the sum of several, or their mean. */
typedef struct vxsi_film_value {
    vxsi_rgb light; /* without the backdrop */
    float alpha;
    float light_noise, alpha_noise; /* sums of squares; once resolved, variances of the means */
    float normal[3];                /* zero in fog */
    float clear; /* how far the pixel's rays are known to hit nothing; negative: all the way */
} vxsi_film_value;

VXSI_FN void vxsi_accumulate(vxsi_film_value *sums, vxsi_rgb light, float alpha)
{
    sums->light = vxsi_rgb_step(sums->light, 1, light);
    sums->alpha += alpha;
    sums->light_noise += vxsi_brightness(light) * vxsi_brightness(light);
    sums->alpha_noise += alpha * alpha;
}

/* A warp's 32 slots are a tile of pixels. Rows of tiles are interleaved in a few groups, so that
 * any run of slots, such as one device's, has a fair share of the busy part of the picture. */
enum { VXSI_FILM_TILE_WIDTH = 8, VXSI_FILM_TILE_HEIGHT = 4, VXSI_FILM_GROUPS = 16 };

typedef struct vxsi_film_shape {
    uint32_t width, height;
    uint32_t tiles_across, group_rows;
} vxsi_film_shape;

/* False for the slots that only pad the picture to whole tiles and groups. */
VXSI_FN bool vxsi_film_pixel(vxsi_film_shape shape, uint32_t slot, uint32_t *x, uint32_t *y)
{
    uint32_t interleaved = slot / 32 / shape.tiles_across;
    uint32_t row =
        interleaved % shape.group_rows * VXSI_FILM_GROUPS + interleaved / shape.group_rows;
    *x = slot / 32 % shape.tiles_across * VXSI_FILM_TILE_WIDTH + slot % VXSI_FILM_TILE_WIDTH;
    *y = row * VXSI_FILM_TILE_HEIGHT + slot % 32 / VXSI_FILM_TILE_WIDTH;
    return *x < shape.width && *y < shape.height;
}

typedef struct vxsi_resolve_film_args {
    vxsi_film_shape shape;
    float samples;
    const vxsi_film_value *film;
    vxsi_film_value *picture; /* in rows */
} vxsi_resolve_film_args;

VXSI_FN float vxsi_variance_of_mean(float mean, float squares, float samples)
{
    return vxsi_max(squares / samples - mean * mean, 0) / vxsi_max(samples - 1, 1);
}

VXSI_ITEM_KERNEL(resolve_film, const vxsi_resolve_film_args *args, uint64_t slot)
{
    uint32_t x;
    uint32_t y;
    if (!vxsi_film_pixel(args->shape, (uint32_t)slot, &x, &y)) {
        return;
    }
    float samples = args->samples;
    vxsi_film_value pixel = args->film[slot];
    pixel.light = vxsi_rgb_times(pixel.light, vxsi_grey(1 / samples));
    pixel.alpha /= samples;
    pixel.light_noise =
        vxsi_variance_of_mean(vxsi_brightness(pixel.light), pixel.light_noise, samples);
    pixel.alpha_noise = vxsi_variance_of_mean(pixel.alpha, pixel.alpha_noise, samples);
    for (int axis = 0; axis < 3; axis++) {
        pixel.normal[axis] /= samples;
    }
    args->picture[(uint64_t)y * args->shape.width + x] = pixel;
}

typedef struct vxsi_denoise_film_args {
    vxsi_film_shape shape;
    int32_t stride;
    const vxsi_film_value *from;
    vxsi_film_value *to;
} vxsi_denoise_film_args;

/* The square of a difference, in units of its variance. */
VXSI_FN float vxsi_squared_score(float a, float b, float variance)
{
    return (a - b) * (a - b) / (variance + 1e-5F * (a * a + b * b) + 1e-20F);
}

/* Falls from 1 to 0 as two pixels differ by more than their noise explains, or face apart. */
VXSI_FN float vxsi_denoise_weight(const vxsi_film_value *a, const vxsi_film_value *b,
                                  float strictness)
{
    float unlike = vxsi_squared_score(vxsi_brightness(a->light), vxsi_brightness(b->light),
                                      a->light_noise + b->light_noise) +
                   vxsi_squared_score(a->alpha, b->alpha, a->alpha_noise + b->alpha_noise);
    unlike *= strictness;
    for (int axis = 0; axis < 3; axis++) {
        unlike += 40 * (a->normal[axis] - b->normal[axis]) * (a->normal[axis] - b->normal[axis]);
    }
    float like = vxsi_max(1 - unlike, 0);
    return like * like;
}

/* Averages each pixel with the like ones among eight that are a stride away. */
VXSI_ITEM_KERNEL(denoise_film, const vxsi_denoise_film_args *args, uint64_t pixel)
{
    uint32_t width = args->shape.width;
    vxsi_film_value own = args->from[pixel];
    vxsi_film_value mean = {{0, 0, 0}, 0, 0, 0, {own.normal[0], own.normal[1], own.normal[2]}, 0};
    /* The first pass is lenient, since a few samples can understate their own noise. */
    float strictness = args->stride == 1 ? 1.0F / 48 : 1.0F / 16;
    float total = 0;
    for (int32_t i = 0; i < 9; i++) {
        uint32_t x = (uint32_t)pixel % width + (uint32_t)((i % 3 - 1) * args->stride);
        uint32_t y = (uint32_t)pixel / width + (uint32_t)((i / 3 - 1) * args->stride);
        if (x < width && y < args->shape.height) {
            const vxsi_film_value *other = &args->from[(uint64_t)y * width + x];
            float weight =
                i == 4 ? 1 : (i % 2 ? 0.7F : 0.5F) * vxsi_denoise_weight(&own, other, strictness);
            mean.light = vxsi_rgb_step(mean.light, weight, other->light);
            mean.alpha += weight * other->alpha;
            mean.light_noise += weight * weight * other->light_noise;
            mean.alpha_noise += weight * weight * other->alpha_noise;
            total += weight;
        }
    }
    mean.light = vxsi_rgb_times(mean.light, vxsi_grey(1 / total));
    mean.alpha /= total;
    mean.light_noise /= total * total;
    mean.alpha_noise /= total * total;
    args->to[pixel] = mean;
}

#endif
