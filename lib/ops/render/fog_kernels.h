/* Volume path tracing with multiple scattering, sunlight and emission; see fog.c. */
#ifndef VXSI_OPS_RENDER_FOG_KERNELS_H
#define VXSI_OPS_RENDER_FOG_KERNELS_H

#include "ops/render/tracer.h"

enum {
    VXSI_GLOW_STEPS = 32,
    /* These bound the work of a path. One that reaches either is taken to have found the sky. */
    VXSI_MOST_BOUNCES = 1024,
    VXSI_MOST_COLLISIONS = 16384
};

/* Extinction stops here, where a quarter of a voxel is opaque. */
#define VXSI_MOST_EXTINCTION 32.0F

/* A temperature grid. A second whole view would not fit among a kernel's arguments. */
typedef struct vxsi_glow {
    vxsi_index index;
    vxsi_channel_view heat;
    vxs_map map;
    const vxsi_rgb *colors; /* VXSI_GLOW_STEPS + 1 of them */
    float steps_per_value;  /* 0: there is none */
} vxsi_glow;

typedef struct vxsi_trace_fog_args {
    vxsi_tracer tracer;
    vxsi_glow glow;
    float extinction; /* where the field is 1 */
    float least_rate; /* of a camera ray's collisions, so that it notices thin wisps */
    float anisotropy;
    uint32_t bounces;
} vxsi_trace_fog_args;

VXSI_FN vxsi_rgb vxsi_glow_at(const vxsi_glow *glow, vxs_double3 point)
{
    vxs_accessor accessor = vxsi_accessor_over(&glow->index, &glow->heat);
    vxs_position at = vxs_position_of(vxs_map_to_index(&glow->map, point));
    float steps = vxsi_min(vxs_sample_trilinear(&accessor, 0, at) * glow->steps_per_value,
                           VXSI_GLOW_STEPS - 1e-4F);
    int step = (int)steps;
    return vxsi_rgb_mix(glow->colors[step], glow->colors[step + 1], steps - (float)step);
}

/* Henyey and Greenstein's phase function, times pi. */
VXSI_FN float vxsi_phase(float g, float cosine)
{
    float base = (1 - g) * (1 - g) + 2 * g * (1 - vxsi_min(cosine, 1));
    return (1 - g * g) / (4 * base * sqrtf(base));
}

/* The inverse of its distribution, in a form that holds at g = 0. */
VXSI_FN float vxsi_scattering_cosine(float g, float share)
{
    float s = 2 * share - 1;
    float warped = (s + g) / (1 + g * s);
    return vxsi_max(vxsi_min(warped + 0.5F * g * (1 - warped * warped), 1), -1);
}

typedef enum vxsi_ray_kind { VXSI_CAMERA_RAY, VXSI_SHADOW_RAY, VXSI_SCATTERED_RAY } vxsi_ray_kind;

/* A tracked ray: its transmittance, one of its collisions, and the glow that it gathered. */
typedef struct vxsi_tracked_ray {
    float transmittance;
    double t;
    vxsi_rgb glow;
} vxsi_tracked_ray;

/* Ratio tracking while more than some share of the ray is left, and delta tracking after that. One
 * collision is kept, each with a chance in proportion to the share that it stops. */
VXSI_FN vxsi_tracked_ray vxsi_track_ray(const vxsi_trace_fog_args *args, vxsi_path *path,
                                        vxsi_ray_kind kind, uint32_t *collisions)
{
    bool from_eye = kind == VXSI_CAMERA_RAY;
    float faint = from_eye ? 0.1F : kind == VXSI_SHADOW_RAY ? 0.3F : 1;
    float pick = from_eye ? vxsi_quasi_random(&path->rng, VXSI_QMC_PICK) : 0;
    vxsi_tracked_ray tracked = {1, 0, {0, 0, 0}};
    vxs_walk walk;
    vxs_ray_segment segment;
    memset(&segment, 0, sizeof segment);
    vxs_walk_begin(&walk, &args->tracer.view, vxs_ray_of(path->origin, path->direction));
    vxsi_accessor_expect(&walk.accessor, VXSI_STORED_FLOATS);
    float rate = 0;
    float along = 0;
    while (tracked.transmittance > 0 && ++*collisions < VXSI_MOST_COLLISIONS) {
        float depth = -vxsi_log(1 - vxsi_random(&path->rng));
        while (depth >= (segment.length - along) * rate) {
            depth -= (segment.length - along) * rate;
            if (!vxs_walk_next(&walk, &segment)) {
                return tracked;
            }
            along = 0;
            rate = vxsi_min(segment.majorant * args->extinction, VXSI_MOST_EXTINCTION);
            rate = from_eye && rate > 0 ? vxsi_max(1.25F * rate, args->least_rate) : rate;
        }
        along += depth / rate;
        float value = segment.majorant;
        if (segment.minorant < value) {
            value = vxs_sample_trilinear(&walk.accessor, 0, vxs_ray_segment_at(&segment, along));
        }
        float share = vxsi_min(value * args->extinction, VXSI_MOST_EXTINCTION) / rate;
        if (tracked.transmittance <= faint) {
            share = vxsi_random(&path->rng) < share ? 1 : 0;
        }
        float stopped = tracked.transmittance * share;
        if (stopped <= 0) {
            continue;
        }
        tracked.transmittance -= stopped;
        float chance = stopped / vxsi_max(1 - tracked.transmittance, stopped);
        bool kept = pick < chance || chance >= 1;
        pick = kept ? pick / chance : (pick - chance) / (1 - chance);
        tracked.t = kept ? segment.t + along : tracked.t;
        if (kind != VXSI_SHADOW_RAY && args->glow.steps_per_value > 0) {
            vxs_double3 point = vxsi_add_scaled(path->origin, segment.t + along, path->direction);
            tracked.glow = vxsi_rgb_step(tracked.glow, stopped, vxsi_glow_at(&args->glow, point));
        }
    }
    return tracked;
}

typedef struct vxsi_fog_sample {
    vxsi_rgb light;
    float alpha;
} vxsi_fog_sample;

/* Follows a path that has bounced so many times; with none, it starts at the camera. All its rays
 * take turns in one loop, so the tracking is compiled once. */
VXSI_FN vxsi_fog_sample vxsi_trace_path(const vxsi_trace_fog_args *args, vxsi_path path,
                                        uint32_t bounces)
{
    const vxsi_lights *lights = &args->tracer.lights;
    vxsi_ray_kind kind = bounces ? VXSI_SCATTERED_RAY : VXSI_CAMERA_RAY;
    vxs_double3 arrival = path.direction;
    vxsi_rgb light = vxsi_grey(0);
    vxsi_rgb weight = vxsi_grey(1);
    float alpha = 1;
    uint32_t collisions = 0;
    for (;;) {
        vxsi_tracked_ray tracked = vxsi_track_ray(args, &path, kind, &collisions);
        if (kind == VXSI_SHADOW_RAY) {
            float phase = vxsi_phase(args->anisotropy, (float)vxsi_dot(arrival, lights->sun));
            light = vxsi_rgb_step(
                light, collisions < VXSI_MOST_COLLISIONS ? tracked.transmittance * phase : 0,
                vxsi_rgb_times(weight, lights->sunlight));
        } else {
            vxsi_rgb found = tracked.glow;
            if (kind == VXSI_CAMERA_RAY) {
                alpha = 1 - tracked.transmittance;
            } else {
                found =
                    vxsi_rgb_step(found, tracked.transmittance, vxsi_sky(lights, path.direction));
            }
            light = vxsi_rgb_step(light, 1, vxsi_rgb_times(weight, found));
            if (tracked.transmittance >= 1 || bounces++ >= args->bounces) {
                break;
            }
            weight = vxsi_rgb_times(
                weight, vxsi_rgb_times(args->tracer.color, vxsi_grey(1 - tracked.transmittance)));
            path.origin = vxsi_add_scaled(path.origin, tracked.t, path.direction);
            arrival = path.direction;
            if (lights->sunlight.g > 0) {
                kind = VXSI_SHADOW_RAY;
                path.direction = lights->sun;
                continue;
            }
        }
        /* Russian roulette, once the path has lost half of what it first stopped. */
        float chance = 2 * vxsi_max(weight.r, vxsi_max(weight.g, weight.b)) / alpha;
        if (chance < 1) {
            if (vxsi_random(&path.rng) >= chance) {
                break;
            }
            weight = vxsi_rgb_times(weight, vxsi_grey(1 / chance));
        }
        bool first = bounces == 1;
        float u = first ? vxsi_quasi_random(&path.rng, VXSI_QMC_BOUNCE_U) : vxsi_random(&path.rng);
        float v = first ? vxsi_quasi_random(&path.rng, VXSI_QMC_BOUNCE_V) : vxsi_random(&path.rng);
        path.direction =
            vxsi_direction_about(arrival, vxsi_scattering_cosine(args->anisotropy, u), v);
        collisions = bounces < VXSI_MOST_BOUNCES ? collisions : VXSI_MOST_COLLISIONS;
        kind = VXSI_SCATTERED_RAY;
    }
    vxsi_fog_sample sample = {light, alpha};
    return sample;
}

VXSI_ITEM_KERNEL(trace_fog, const vxsi_trace_fog_args *args, uint64_t item)
{
    uint32_t x;
    uint32_t y;
    vxsi_film_value *sums = vxsi_pass_slot(&args->tracer.pass, item, &x, &y);
    for (uint32_t i = args->tracer.pass.first_sample; sums && i < args->tracer.pass.end_sample;
         i++) {
        vxsi_fog_sample sample =
            vxsi_trace_path(args, vxsi_path_begin(&args->tracer, x, y, i, sums->clear), 0);
        vxsi_accumulate(sums, sample.light, sample.alpha);
    }
}

#endif
