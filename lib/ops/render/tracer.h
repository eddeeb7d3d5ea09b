/* What fog and surfaces share: random numbers, the camera, the lights, and the start of a path. */
#ifndef VXSI_OPS_RENDER_TRACER_H
#define VXSI_OPS_RENDER_TRACER_H

#include "base/vector.h"
#include "kernel/math.h"
#include "ops/render/film_kernels.h"

#include <voxspan/view.h>

#define VXSI_GOLDEN_STEP 0x9e3779b97f4a7c15U

/* Random numbers are hashes of the seed, the pixel and the sample, and of nothing else. */
typedef struct vxsi_rng {
    uint64_t pixel_key, state;
    uint32_t sample;
} vxsi_rng;

VXSI_FN vxsi_rng vxsi_rng_of(uint64_t seed, uint64_t pixel, uint32_t sample)
{
    uint64_t key = vxsi_hash64(vxsi_hash64(seed + VXSI_GOLDEN_STEP) + pixel);
    vxsi_rng rng = {key, vxsi_hash64(key + sample), sample};
    return rng;
}

/* From 0 to just under 1. */
VXSI_FN float vxsi_fraction(uint32_t bits)
{
    return (float)(bits >> 8) * (1.0F / 16777216);
}

VXSI_FN float vxsi_random(vxsi_rng *rng)
{
    rng->state += VXSI_GOLDEN_STEP;
    return vxsi_fraction((uint32_t)(vxsi_hash64(rng->state) >> 32));
}

/* The choices that matter most are quasi-random: over a pixel's samples, each advances by its own
 * irrational step from a start that is random for the pixel. The pairs step by powers of one over
 * the plastic number and the supergolden ratio, and by square roots. */
#define VXSI_QMC_PIXEL_X 0xc13fa9a9U
#define VXSI_QMC_PIXEL_Y 0x91e10da6U
#define VXSI_QMC_SUN_U 0x6a09e668U
#define VXSI_QMC_SUN_V 0xbb67ae86U
#define VXSI_QMC_BOUNCE_U 0xaead08aaU
#define VXSI_QMC_BOUNCE_V 0x772fad1fU
#define VXSI_QMC_PICK 0x9e3779b9U

VXSI_FN float vxsi_quasi_random(const vxsi_rng *rng, uint32_t step)
{
    return vxsi_fraction((uint32_t)vxsi_hash64(rng->pixel_key ^ (uint64_t)step << 32) +
                         rng->sample * step);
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

/* Everything is in the scene's space: the world, moved to the middle of the grid and scaled so that
 * a voxel's shortest side is 1. No size of voxel or distance from the origin then strains a float.
 */
typedef struct vxsi_camera {
    vxs_double3 eye, forward;
    vxs_double3 right,
        down; /* from one pixel to the next: in the direction, or else in the origin */
    bool orthographic;
} vxsi_camera;

typedef struct vxsi_lights {
    vxs_double3 sun, brightest; /* directions */
    vxsi_rgb sunlight;          /* what a white surface that faces the sun reflects */
    vxsi_rgb zenith, nadir;     /* the sky where it is brightest, and opposite that */
} vxsi_lights;

/* One launch's work: some samples for each of a run of slots. */
typedef struct vxsi_pass {
    vxsi_film_shape shape;
    uint64_t seed;
    uint64_t first;   /* of the device's slots */
    uint64_t skipped; /* those among them that earlier launches took */
    uint32_t first_sample, end_sample;
    vxsi_film_value *film;
} vxsi_pass;

typedef struct vxsi_tracer {
    vxs_view view;
    vxsi_camera camera;
    vxsi_lights lights;
    vxsi_rgb color;
    vxsi_pass pass;
} vxsi_tracer;

/* An item's slot and its pixel, or NULL if it has none or there is nothing to see there. */
VXSI_FN vxsi_film_value *vxsi_pass_slot(const vxsi_pass *pass, uint64_t item, uint32_t *x,
                                        uint32_t *y)
{
    uint64_t own = pass->skipped + item;
    bool shown = vxsi_film_pixel(pass->shape, (uint32_t)(pass->first + own), x, y);
    return shown && pass->film[own].clear >= 0 ? pass->film + own : NULL;
}

/* A path being traced: its random numbers, and its current ray. */
typedef struct vxsi_path {
    vxsi_rng rng;
    vxs_double3 origin, direction;
} vxsi_path;

/* From the camera through a point of the picture, in pixels. */
VXSI_FN vxsi_path vxsi_path_through(const vxsi_tracer *tracer, double x, double y)
{
    const vxsi_camera *camera = &tracer->camera;
    vxs_double3 aside =
        vxsi_add_scaled(vxsi_scale(camera->right, x - 0.5 * tracer->pass.shape.width),
                        y - 0.5 * tracer->pass.shape.height, camera->down);
    vxsi_path path = {
        {0, 0, 0},
        vxsi_add_scaled(camera->eye, camera->orthographic ? 1 : 0, aside),
        vxsi_normalized(vxsi_add_scaled(camera->forward, camera->orthographic ? 0 : 1, aside))};
    return path;
}

VXSI_FN vxsi_path vxsi_path_begin(const vxsi_tracer *tracer, uint32_t x, uint32_t y,
                                  uint32_t sample, float clear)
{
    vxsi_rng rng = vxsi_rng_of(tracer->pass.seed, (uint64_t)y << 32 | x, sample);
    vxsi_path path =
        vxsi_path_through(tracer, x + (double)vxsi_quasi_random(&rng, VXSI_QMC_PIXEL_X),
                          y + (double)vxsi_quasi_random(&rng, VXSI_QMC_PIXEL_Y));
    path.rng = rng;
    path.origin = vxsi_add_scaled(path.origin, clear, path.direction);
    return path;
}

VXSI_FN vxsi_rgb vxsi_sky(const vxsi_lights *lights, vxs_double3 direction)
{
    return vxsi_rgb_mix(lights->nadir, lights->zenith,
                        0.5F + 0.5F * (float)vxsi_dot(direction, lights->brightest));
}

#endif
