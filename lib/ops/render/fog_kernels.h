/* Fog: paths that scatter many times, gathering sunlight and glow on the way. */
#ifndef VXSI_OPS_RENDER_FOG_KERNELS_H
#define VXSI_OPS_RENDER_FOG_KERNELS_H

#include "ops/render/shot.h"

enum {
    VXSI_GLOW_STEPS = 32,
    /* These bound the work of a path. One that reaches either is taken to have found the sky. */
    VXSI_MOST_BOUNCES = 1024,
    VXSI_MOST_COLLISIONS = 16384
};

/* Extinction stops here, where a quarter of a voxel is opaque. */
#define VXSI_DENSEST 32.0F

/* A temperature grid. A second whole view would not fit among a kernel's arguments. */
typedef struct vxsi_glow {
    vxsi_index index;
    vxsi_channel_view heat;
    vxs_map map;
    float steps_per_value; /* 0: there is none */
    vxsi_rgb colors[VXSI_GLOW_STEPS + 1];
} vxsi_glow;

typedef struct vxsi_trace_fog_args {
    vxsi_shot shot;
    vxsi_glow glow;
    float extinction; /* where the field is 1 */
    float least_rate; /* of a camera ray's collisions, so that it notices thin wisps */
    float anisotropy;
    uint32_t bounces;
} vxsi_trace_fog_args;

VXSI_FN vxsi_rgb vxsi_glow_at(const vxsi_glow *glow, vxs_double3 point)
{
    vxs_accessor accessor = vxsi_accessor_over(&glow->index, &glow->heat);
    vxs_position at = vxs_position_of(vxs_map_to_index(&glow->map, vxsi_double3_from(point)));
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
    float bent = (s + g) / (1 + g * s);
    return vxsi_max(vxsi_min(bent + 0.5F * g * (1 - bent * bent), 1), -1);
}

typedef enum vxsi_errand { VXSI_FROM_EYE, VXSI_TO_SUN, VXSI_ONWARD } vxsi_errand;

/* What becomes of a ray: the share that gets through, and one place where the rest collides. */
typedef struct vxsi_flight {
    float through;
    double t;
    vxsi_rgb glow;
} vxsi_flight;

/* Ratio tracking while more than some share of the ray is left, and delta tracking after that. One
 * collision is kept, each with a chance in proportion to the share that it stops. */
VXSI_FN vxsi_flight vxsi_fly(const vxsi_trace_fog_args *args, vxsi_path *path, vxsi_errand errand,
                             uint32_t *collisions)
{
    bool from_eye = errand == VXSI_FROM_EYE;
    float faint = from_eye ? 0.1F : errand == VXSI_TO_SUN ? 0.3F : 1;
    float pick = from_eye ? vxsi_roll_evenly(&path->dice, VXSI_EVEN_PICK) : 0;
    vxsi_flight flight = {1, 0, {0, 0, 0}};
    vxs_walk walk;
    vxs_ray_segment segment;
    memset(&segment, 0, sizeof segment);
    vxs_walk_begin(&walk, &args->shot.view, vxsi_ray_from(path->origin, path->direction));
    float rate = 0;
    float along = 0;
    while (flight.through > 0 && ++*collisions < VXSI_MOST_COLLISIONS) {
        float depth = -vxsi_log(1 - vxsi_roll(&path->dice));
        while (depth >= (segment.length - along) * rate) {
            depth -= (segment.length - along) * rate;
            if (!vxs_walk_next(&walk, &segment)) {
                return flight;
            }
            along = 0;
            rate = vxsi_min(segment.majorant * args->extinction, VXSI_DENSEST);
            rate = from_eye && rate > 0 ? vxsi_max(1.25F * rate, args->least_rate) : rate;
        }
        along += depth / rate;
        float value = segment.majorant;
        if (segment.minorant < value) {
            value = vxs_sample_trilinear(&walk.accessor, 0, vxs_ray_segment_at(&segment, along));
        }
        float share = vxsi_min(value * args->extinction, VXSI_DENSEST) / rate;
        if (flight.through <= faint) {
            share = vxsi_roll(&path->dice) < share ? 1 : 0;
        }
        float stopped = flight.through * share;
        if (stopped <= 0) {
            continue;
        }
        flight.through -= stopped;
        float chance = stopped / vxsi_max(1 - flight.through, stopped);
        bool kept = pick < chance || chance >= 1;
        pick = kept ? pick / chance : (pick - chance) / (1 - chance);
        flight.t = kept ? segment.t + along : flight.t;
        if (errand != VXSI_TO_SUN && args->glow.steps_per_value > 0) {
            vxs_double3 point = vxsi_add_scaled(path->origin, segment.t + along, path->direction);
            flight.glow = vxsi_rgb_step(flight.glow, stopped, vxsi_glow_at(&args->glow, point));
        }
    }
    return flight;
}

/* All the rays of a path take turns in one loop, so the tracking is compiled once. */
VXSI_FN void vxsi_sample_fog(const vxsi_trace_fog_args *args, vxsi_path path, vxsi_exposure *sums)
{
    const vxsi_lights *lights = &args->shot.lights;
    vxsi_errand errand = VXSI_FROM_EYE;
    vxs_double3 arrival = path.direction;
    vxsi_rgb light = vxsi_grey(0);
    vxsi_rgb weight = vxsi_grey(1);
    float alpha = 0;
    uint32_t bounces = 0;
    uint32_t collisions = 0;
    for (;;) {
        vxsi_flight flight = vxsi_fly(args, &path, errand, &collisions);
        if (errand == VXSI_TO_SUN) {
            float phase = vxsi_phase(args->anisotropy, (float)vxsi_dot(arrival, lights->sun));
            light =
                vxsi_rgb_step(light, collisions < VXSI_MOST_COLLISIONS ? flight.through * phase : 0,
                              vxsi_rgb_times(weight, lights->sunlight));
        } else {
            vxsi_rgb found = flight.glow;
            if (errand == VXSI_FROM_EYE) {
                alpha = 1 - flight.through;
            } else {
                found = vxsi_rgb_step(found, flight.through, vxsi_sky(lights, path.direction));
            }
            light = vxsi_rgb_step(light, 1, vxsi_rgb_times(weight, found));
            if (flight.through >= 1 || bounces++ >= args->bounces) {
                break;
            }
            weight = vxsi_rgb_times(
                weight, vxsi_rgb_times(args->shot.color, vxsi_grey(1 - flight.through)));
            path.origin = vxsi_add_scaled(path.origin, flight.t, path.direction);
            arrival = path.direction;
            if (lights->sunlight.g > 0) {
                errand = VXSI_TO_SUN;
                path.direction = lights->sun;
                continue;
            }
        }
        /* Russian roulette, once the path has lost half of what it first stopped. */
        float chance = 2 * vxsi_max(weight.r, vxsi_max(weight.g, weight.b)) / alpha;
        if (chance < 1) {
            if (vxsi_roll(&path.dice) >= chance) {
                break;
            }
            weight = vxsi_rgb_times(weight, vxsi_grey(1 / chance));
        }
        bool first = bounces == 1;
        float u = first ? vxsi_roll_evenly(&path.dice, VXSI_EVEN_BOUNCE_U) : vxsi_roll(&path.dice);
        float v = first ? vxsi_roll_evenly(&path.dice, VXSI_EVEN_BOUNCE_V) : vxsi_roll(&path.dice);
        path.direction =
            vxsi_direction_about(arrival, vxsi_scattering_cosine(args->anisotropy, u), v);
        collisions = bounces < VXSI_MOST_BOUNCES ? collisions : VXSI_MOST_COLLISIONS;
        errand = VXSI_ONWARD;
    }
    vxsi_expose(sums, light, alpha);
}

VXSI_ITEM_KERNEL(trace_fog, const vxsi_trace_fog_args *args, uint64_t item)
{
    uint32_t x;
    uint32_t y;
    vxsi_exposure *sums = vxsi_pass_slot(&args->shot.pass, item, &x, &y);
    for (uint32_t i = args->shot.pass.first_sample; sums && i < args->shot.pass.end_sample; i++) {
        vxsi_sample_fog(args, vxsi_path_begin(&args->shot, x, y, i, sums->clear), sums);
    }
}

#endif
