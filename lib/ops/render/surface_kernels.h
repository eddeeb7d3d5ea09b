/* Surfaces: a sun with soft shadows, and a sky with ambient occlusion. */
#ifndef VXSI_OPS_RENDER_SURFACE_KERNELS_H
#define VXSI_OPS_RENDER_SURFACE_KERNELS_H

#include "kernel/cells.h"
#include "ops/render/tracer.h"

enum { VXSI_TINT_STEPS = 32 };

/* A grid that colours the surface. It is NaN where it has no value. */
typedef struct vxsi_tint {
    vxsi_index index;
    vxsi_channel_view values;
    vxs_map map;
    uint32_t is_used;
    float low, steps_per_value;
    vxsi_rgb colors[VXSI_TINT_STEPS + 1];
} vxsi_tint;

typedef struct vxsi_trace_surface_args {
    vxsi_tracer tracer;
    vxsi_tint tint;
} vxsi_trace_surface_args;

/* The colour of the trilinear sample among those voxels around a point that have values. */
VXSI_FN vxsi_rgb vxsi_tint_at(const vxsi_tint *tint, vxs_double3 point, vxsi_rgb plain)
{
    vxs_accessor accessor = vxsi_accessor_over(&tint->index, &tint->values);
    vxs_position at = vxs_position_of(vxs_map_to_index(&tint->map, point));
    float sum = 0;
    float total = 0;
    VXSI_ROLLED
    for (uint32_t i = 0; i < 8; i++) {
        vxs_coord voxel = at.voxel;
        vxs_coord step = vxsi_cube_origin(vxs_coord_of(0, 0, 0), i, 0, 1);
        float weight = (step.x ? at.offset.x : 1 - at.offset.x) *
                       (step.y ? at.offset.y : 1 - at.offset.y) *
                       (step.z ? at.offset.z : 1 - at.offset.z);
        float value =
            vxsi_coord_move(&voxel, step, 1) ? vxs_accessor_float(&accessor, 0, voxel) : NAN;
        sum += isnan(value) ? 0 : weight * value;
        total += isnan(value) ? 0 : weight;
    }
    float steps = vxsi_min(vxsi_max((sum / total - tint->low) * tint->steps_per_value, 0),
                           VXSI_TINT_STEPS - 1e-4F);
    int step = (int)steps;
    return total > 0 ? vxsi_rgb_mix(tint->colors[step], tint->colors[step + 1], steps - (float)step)
                     : plain;
}

/* One minus the cosine of the sun's radius, which is seven degrees. */
#define VXSI_SUN_SPREAD 0.0075F

/* The sunlight that leaves toward the eye, with a faint highlight. */
VXSI_FN vxsi_rgb vxsi_sunlit(const vxsi_tracer *tracer, vxsi_rgb color, vxs_double3 normal,
                             vxs_double3 sight)
{
    vxs_double3 halfway = vxsi_normalized_or_zero(vxsi_sub(tracer->lights.sun, sight));
    float specular = vxsi_max((float)vxsi_dot(normal, halfway), 0);
    for (int squarings = 0; squarings < 6; squarings++) {
        specular *= specular;
    }
    return vxsi_rgb_times(vxsi_rgb_step(color, 0.25F, vxsi_grey(specular)),
                          tracer->lights.sunlight);
}

/* The three rays of a sample take turns in one loop, so the search for a hit is compiled once. */
enum { VXSI_RAY_EYE, VXSI_RAY_SUN, VXSI_RAY_SKY, VXSI_SURFACE_RAYS };

VXSI_FN void vxsi_sample_surface(const vxsi_trace_surface_args *args, vxsi_path path,
                                 vxsi_film_value *sums)
{
    const vxsi_tracer *tracer = &args->tracer;
    vxsi_rgb color = tracer->color;
    vxs_double3 sight = path.direction;
    vxs_double3 normal = sight;
    vxsi_rgb light = vxsi_grey(0);
    VXSI_ROLLED
    for (int ray = VXSI_RAY_EYE; ray < VXSI_SURFACE_RAYS; ray++) {
        float facing = 1;
        if (ray != VXSI_RAY_EYE) {
            bool sun = ray == VXSI_RAY_SUN;
            float u = vxsi_quasi_random(&path.rng, sun ? VXSI_QMC_SUN_U : VXSI_QMC_BOUNCE_U);
            float v = vxsi_quasi_random(&path.rng, sun ? VXSI_QMC_SUN_V : VXSI_QMC_BOUNCE_V);
            path.direction = vxsi_direction_about(sun ? tracer->lights.sun : normal,
                                                  sun ? 1 - u * VXSI_SUN_SPREAD : sqrtf(1 - u), v);
            facing = (float)vxsi_dot(normal, path.direction);
        }
        if (facing <= 0) {
            continue;
        }
        vxs_hit hit = vxsi_ray_hit_in(&tracer->view, VXSI_STORED_FLOATS,
                                      vxs_ray_of(path.origin, path.direction), 0);
        bool blocked = hit.crossing != VXS_CROSSING_NONE;
        if (ray == VXSI_RAY_SUN) {
            light = vxsi_rgb_step(light, blocked ? 0 : facing,
                                  vxsi_sunlit(tracer, color, normal, sight));
        } else if (ray == VXSI_RAY_SKY) {
            /* What hides the sky gives some light back, which keeps hollows from going black. */
            vxsi_rgb sky = vxsi_rgb_times(vxsi_sky(&tracer->lights, path.direction), color);
            light = vxsi_rgb_step(light, blocked ? 0.4F : 1,
                                  blocked ? vxsi_rgb_times(sky, color) : sky);
        } else if (blocked) {
            normal = vxs_double3_of(hit.normal.x, hit.normal.y, hit.normal.z);
            normal = vxsi_length_squared(normal) > 0
                         ? vxsi_scale(normal, hit.crossing == VXS_CROSSING_FROM_ABOVE ? 1 : -1)
                         : vxsi_scale(sight, -1);
            /* The normal is smoother than the facets, which would shade each other from nearer. */
            double voxels = vxsi_max_norm(vxs_map_direction_to_index(&tracer->view.map, normal));
            vxs_double3 point = vxsi_add_scaled(path.origin, hit.t, sight);
            color = args->tint.is_used ? vxsi_tint_at(&args->tint, point, color) : color;
            path.origin = vxsi_add_scaled(point, 0.3 / voxels, normal);
        } else {
            return;
        }
    }
    vxsi_accumulate(sums, light, 1);
    sums->normal[0] += (float)normal.x;
    sums->normal[1] += (float)normal.y;
    sums->normal[2] += (float)normal.z;
}

VXSI_ITEM_KERNEL(trace_surface, const vxsi_trace_surface_args *args, uint64_t item)
{
    uint32_t x;
    uint32_t y;
    vxsi_film_value *sums = vxsi_pass_slot(&args->tracer.pass, item, &x, &y);
    for (uint32_t i = args->tracer.pass.first_sample; sums && i < args->tracer.pass.end_sample;
         i++) {
        vxsi_sample_surface(args, vxsi_path_begin(&args->tracer, x, y, i, sums->clear), sums);
    }
}

#endif
