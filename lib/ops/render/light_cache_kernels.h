/* Kernels that cache the light in fog on lattices, and march rays through it; see light_cache.c. */
#ifndef VXSI_OPS_RENDER_LIGHT_CACHE_KERNELS_H
#define VXSI_OPS_RENDER_LIGHT_CACHE_KERNELS_H

#include "kernel/cells.h"
#include "kernel/team.h"
#include "ops/render/fog_kernels.h"

/* Nodes in the scene, numbered with the first axis fastest. Each axis has two or more. */
typedef struct vxsi_nodes {
    float from_scene[3][4];
    uint32_t size[3];
    uint32_t count;
} vxsi_nodes;

/* The same nodes, for the kernel that fills them. */
typedef struct vxsi_node_places {
    vxs_double3 first, steps[3];
} vxsi_node_places;

/* The light that a point scatters, if it is white, apart from the sun's direct light. */
typedef struct vxsi_diffuse_light {
    vxsi_rgb mean;
    vxs_float3 lean; /* its product with a ray's direction adds to the brightness that it sees */
} vxsi_diffuse_light;

/* Fog with its light, and the steps of a ray through it. */
typedef struct vxsi_lit_fog {
    vxsi_trace_fog_args fog;
    vxsi_nodes sun_nodes, diffuse_nodes;
    const float *sun; /* transmittances */
    const vxsi_diffuse_light *diffuse;
    float step_depth; /* the optical depth of a step at the majorant */
    float shortest_step, longest_step;
    uint32_t rays; /* of a pixel, or of a node */
} vxsi_lit_fog;

/* A ray ends when no more than this is left of it. */
#define VXSI_FAINTEST_RAY 0.008F

/* exp(-depth) to about 1e-5 of itself, for a depth that is not negative. */
VXSI_FN float vxsi_transmittance(float depth)
{
    float halvings = vxsi_min(depth, 80) * 1.442695F;
    int32_t whole = (int32_t)(halvings + 0.5F);
    float x = ((float)whole - halvings) * 0.6931472F;
    float sum = 1 + x * (1 + x * (0.5F + x * (1.0F / 6 + x * (1.0F / 24 + x * (1.0F / 120)))));
    return sum * vxsi_bits_float((uint32_t)(127 - whole) << 23);
}

VXSI_FN float vxsi_extinction_of(const vxsi_trace_fog_args *fog, float value)
{
    return vxsi_min(value * fog->extinction, VXSI_MOST_EXTINCTION);
}

/* The eight nodes around a point: the first one's number, and how far the point is beyond it. */
typedef struct vxsi_node_cube {
    uint32_t first;
    float shares[3];
} vxsi_node_cube;

VXSI_FN vxsi_node_cube vxsi_cube_around(const vxsi_nodes *nodes, vxs_float3 point)
{
    vxsi_node_cube cube = {0, {0, 0, 0}};
    VXSI_UNROLL
    for (int axis = 2; axis >= 0; axis--) {
        const float *row = nodes->from_scene[axis];
        float at = vxsi_max(row[0] * point.x + row[1] * point.y + row[2] * point.z + row[3], 0);
        int32_t below = (int32_t)vxsi_min(at, (float)(int32_t)(nodes->size[axis] - 2));
        cube.shares[axis] = vxsi_min(at - (float)below, 1);
        cube.first = cube.first * nodes->size[axis] + (uint32_t)below;
    }
    return cube;
}

VXSI_FN float vxsi_sun_at(const vxsi_lit_fog *lit, vxs_float3 point)
{
    vxsi_node_cube cube = vxsi_cube_around(&lit->sun_nodes, point);
    size_t row = lit->sun_nodes.size[0];
    const float *a = lit->sun + cube.first;
    const float *b = a + row * lit->sun_nodes.size[1];
    return vxsi_mix(vxsi_mix_square(a[0], a[1], a[row], a[row + 1], cube.shares[1], cube.shares[0]),
                    vxsi_mix_square(b[0], b[1], b[row], b[row + 1], cube.shares[1], cube.shares[0]),
                    cube.shares[2]);
}

VXSI_FN vxsi_diffuse_light vxsi_diffuse_step(vxsi_diffuse_light a, float scale,
                                             vxsi_diffuse_light b)
{
    vxsi_diffuse_light sum = {
        vxsi_rgb_step(a.mean, scale, b.mean),
        {a.lean.x + scale * b.lean.x, a.lean.y + scale * b.lean.y, a.lean.z + scale * b.lean.z}};
    return sum;
}

VXSI_FN vxsi_diffuse_light vxsi_diffuse_around(const vxsi_lit_fog *lit, vxs_float3 point)
{
    const vxsi_nodes *nodes = &lit->diffuse_nodes;
    vxsi_node_cube cube = vxsi_cube_around(nodes, point);
    vxsi_diffuse_light sum = {{0, 0, 0}, {0, 0, 0}};
    VXSI_UNROLL
    for (uint32_t i = 0; i < 8; i++) {
        float weight = (i & 1 ? cube.shares[0] : 1 - cube.shares[0]) *
                       (i & 2 ? cube.shares[1] : 1 - cube.shares[1]) *
                       (i & 4 ? cube.shares[2] : 1 - cube.shares[2]);
        uint32_t step = (i & 1) + nodes->size[0] * ((i >> 1 & 1) + nodes->size[1] * (i >> 2));
        sum = vxsi_diffuse_step(sum, weight, lit->diffuse[cube.first + step]);
    }
    return sum;
}

VXSI_FN vxs_float3 vxsi_rounded(vxs_double3 vector)
{
    return vxs_float3_of((float)vector.x, (float)vector.y, (float)vector.z);
}

/* What a marched ray has met so far, each weighted by the share of the ray that stopped there. */
typedef struct vxsi_marched_ray {
    vxs_float3 direction;
    float transmittance;
    float to_next; /* the share of a step before the next sample */
    float sun;
    vxsi_rgb diffuse, glow;
} vxsi_marched_ray;

VXSI_FN void vxsi_gather_at(const vxsi_lit_fog *lit, vxs_float3 point, float depth, bool leans,
                            vxsi_marched_ray *march)
{
    float left = march->transmittance * vxsi_transmittance(depth);
    left = left > VXSI_FAINTEST_RAY ? left : 0;
    float stopped = march->transmittance - left;
    march->transmittance = left;
    march->sun += stopped * vxsi_sun_at(lit, point);
    vxsi_diffuse_light diffuse = vxsi_diffuse_around(lit, point);
    float gain = 1;
    if (leans) {
        vxs_float3 d = march->direction;
        float more = diffuse.lean.x * d.x + diffuse.lean.y * d.y + diffuse.lean.z * d.z;
        gain = vxsi_max(1 + more / (vxsi_brightness(diffuse.mean) + 1e-30F), 0);
    }
    march->diffuse = vxsi_rgb_step(march->diffuse, stopped * gain, diffuse.mean);
    if (lit->fog.glow.steps_per_value > 0) {
        march->glow =
            vxsi_rgb_step(march->glow, stopped,
                          vxsi_glow_at(&lit->fog.glow, vxs_double3_of(point.x, point.y, point.z)));
    }
}

/* Steps are longer where the majorant is lower. */
VXSI_FN void vxsi_march_segment(const vxsi_lit_fog *lit, vxs_accessor *accessor,
                                const vxs_ray_segment *segment, vxs_float3 start, bool leans,
                                vxsi_marched_ray *march)
{
    float step = lit->step_depth / (vxsi_extinction_of(&lit->fog, segment->majorant) + 1e-30F);
    step = vxsi_max(vxsi_min(step, lit->longest_step), lit->shortest_step);
    float steps = segment->length / step;
    while (march->to_next < steps && march->transmittance > 0) {
        float along = march->to_next * step;
        float value = segment->minorant < segment->majorant
                          ? vxs_sample_trilinear(accessor, 0, vxs_ray_segment_at(segment, along))
                          : segment->majorant;
        if (value > 0) {
            vxs_float3 d = march->direction;
            vxsi_gather_at(
                lit,
                vxs_float3_of(start.x + along * d.x, start.y + along * d.y, start.z + along * d.z),
                vxsi_extinction_of(&lit->fog, value) * step, leans, march);
        }
        march->to_next += 1;
    }
    march->to_next -= steps;
}

/* The light from the fog along a ray, whose first sample comes after the given share of a step. */
VXSI_FN vxsi_fog_sample vxsi_march_ray(const vxsi_lit_fog *lit, vxs_ray ray, float offset,
                                       bool leans)
{
    const vxsi_tracer *tracer = &lit->fog.tracer;
    vxsi_marched_ray march = {vxsi_rounded(ray.direction), 1, offset, 0, {0, 0, 0}, {0, 0, 0}};
    vxs_walk walk;
    vxs_ray_segment segment;
    vxs_walk_begin(&walk, &tracer->view, ray);
    vxsi_accessor_expect(&walk.accessor, VXSI_STORED_FLOATS);
    while (march.transmittance > 0 && vxs_walk_next(&walk, &segment)) {
        vxsi_march_segment(lit, &walk.accessor, &segment, vxsi_rounded(vxs_ray_at(ray, segment.t)),
                           leans, &march);
    }
    float phase =
        vxsi_phase(lit->fog.anisotropy, (float)vxsi_dot(ray.direction, tracer->lights.sun));
    vxsi_rgb scattered = vxsi_rgb_step(march.diffuse, march.sun * phase, tracer->lights.sunlight);
    vxsi_fog_sample sample = {
        vxsi_rgb_step(march.glow, 1, vxsi_rgb_times(scattered, tracer->color)),
        1 - march.transmittance};
    return sample;
}

VXSI_ITEM_KERNEL(march_fog, const vxsi_lit_fog *args, uint64_t item)
{
    const vxsi_tracer *tracer = &args->fog.tracer;
    uint32_t x;
    uint32_t y;
    vxsi_film_value *sums = vxsi_pass_slot(&tracer->pass, item, &x, &y);
    for (uint32_t i = tracer->pass.first_sample; sums && i < tracer->pass.end_sample; i++) {
        vxsi_path path = vxsi_path_begin(tracer, x, y, i, sums->clear);
        float offset = ((float)i + vxsi_fraction((uint32_t)path.rng.pixel_key)) / (float)args->rays;
        vxsi_fog_sample sample =
            vxsi_march_ray(args, vxs_ray_of(path.origin, path.direction), offset, false);
        vxsi_accumulate(sums, sample.light, sample.alpha);
    }
}

VXSI_FN vxs_double3 vxsi_node_place(const vxsi_node_places *places, const uint32_t size[2],
                                    uint32_t node)
{
    uint32_t row = node / size[0];
    uint32_t plane = row / size[1];
    return vxsi_add_scaled(
        places->first, 1,
        vxsi_combination(places->steps, vxs_double3_of(node % size[0], row % size[1], plane)));
}

typedef struct vxsi_cast_shadows_args {
    vxsi_trace_fog_args fog;
    vxsi_node_places places; /* the last axis leads away from the sun */
    uint32_t size[3];
    uint32_t substeps;
    float *sun;
} vxsi_cast_shadows_args;

/* From -1/2 to 1/2, and evenly spread over any run of samples. */
VXSI_FN double vxsi_wander(uint32_t sample, uint32_t step)
{
    return (double)vxsi_fraction(sample * step) - 0.5;
}

/* An item is a ray of sunlight, which leaves its transmittance at each node on its way. Where rays
 * are several voxels apart, samples wander across the gap, or a sharp edge would cast streaks. */
VXSI_ITEM_KERNEL(cast_shadows, const vxsi_cast_shadows_args *args, uint64_t item)
{
    const vxs_view *view = &args->fog.tracer.view;
    vxs_accessor accessor = vxs_accessor_of(view);
    vxsi_accessor_expect(&accessor, VXSI_STORED_FLOATS);
    vxs_double3 step = vxsi_scale(args->places.steps[2], 1.0 / args->substeps);
    float length = (float)vxsi_length(step);
    step = vxs_map_direction_to_index(&view->map, step);
    vxs_double3 at =
        vxs_map_to_index(&view->map, vxsi_node_place(&args->places, args->size, (uint32_t)item));
    at = vxsi_add_scaled(at, 0.5, step);
    double width = args->substeps > 1 ? 1.5 : 0;
    vxs_double3 across =
        vxs_map_direction_to_index(&view->map, vxsi_scale(args->places.steps[0], width));
    vxs_double3 up =
        vxs_map_direction_to_index(&view->map, vxsi_scale(args->places.steps[1], width));
    uint32_t sample = 0;
    float left = 1;
    for (uint64_t plane = 0; plane < args->size[2]; plane++) {
        args->sun[plane * args->size[0] * args->size[1] + item] = left;
        for (uint32_t i = 0; i < args->substeps && left > 0; i++) {
            vxs_double3 point = vxsi_add_scaled(at, vxsi_wander(sample, VXSI_QMC_PIXEL_X), across);
            point = vxsi_add_scaled(point, vxsi_wander(sample++, VXSI_QMC_PIXEL_Y), up);
            float value = vxs_sample_trilinear(&accessor, 0, vxs_position_of(point));
            left *=
                value > 0 ? vxsi_transmittance(vxsi_extinction_of(&args->fog, value) * length) : 1;
            left = left > 1e-4F ? left : 0;
            at = vxsi_add_scaled(at, 1, step);
        }
    }
}

typedef struct vxsi_light_nodes_args {
    vxsi_lit_fog lit;
    vxsi_node_places places;
    uint32_t size[2];
    vxs_double3 reach; /* the voxels from a node beyond which none needs it */
    uint64_t first;
    vxsi_diffuse_light *lights;
} vxsi_light_nodes_args;

/* Whether there is fog in the part of a box that lies in one cell. */
VXSI_FN bool vxsi_cell_has_fog(vxs_accessor *accessor, vxs_box box, vxs_coord origin, bool roughly)
{
    bool is_leaf = vxsi_is_leaf(vxsi_accessor_find(accessor, origin));
    if (!is_leaf || roughly) {
        return is_leaf || vxs_accessor_float(accessor, 0, origin) > 0;
    }
    for (uint32_t x = 0; x < 8; x++) {
        for (uint64_t bits = vxsi_slab_in_box(box, origin, x); bits; bits &= bits - 1) {
            vxs_coord at = vxsi_voxel_coord(origin, 64 * x + vxsi_lowest_bit(bits));
            if (vxs_accessor_float(accessor, 0, at) > 0) {
                return true;
            }
        }
    }
    return false;
}

/* Whether any sample of fog could read a node. The further apart nodes are, the rougher the test.
 */
VXSI_FN bool vxsi_node_is_needed(const vxsi_light_nodes_args *args, vxs_double3 place)
{
    const vxs_view *view = &args->lit.fog.tracer.view;
    double reach = vxsi_max_norm(args->reach);
    if (reach > 64) {
        return true;
    }
    vxs_double3 at = vxs_map_to_index(&view->map, place);
    vxs_box box = {vxs_position_of(vxsi_sub(at, args->reach)).voxel,
                   vxsi_coord_after(vxs_position_of(vxsi_add_scaled(at, 1, args->reach)).voxel)};
    vxsi_lattice cells = vxsi_lattice_over(box, 3, false);
    vxs_accessor accessor = vxs_accessor_of(view);
    vxsi_accessor_expect(&accessor, VXSI_STORED_FLOATS);
    bool found = false;
    VXSI_TEAM_FOR (i, vxsi_lattice_count(&cells)) {
        found =
            found || vxsi_cell_has_fog(&accessor, box, vxsi_lattice_point(&cells, i), reach > 12);
    }
    return vxsi_team_any(found);
}

/* Adds the lanes' values in one order, so that the sum is the same on every device. */
VXSI_FN float vxsi_sum_of_lanes(const float own[VXSI_SHARE])
{
    float sum = 0;
    for (uint32_t i = 0; i < 32; i++) {
        sum += vxsi_team_read(own, i);
    }
    return sum;
}

/* What each of a node's 32 lanes has found. */
typedef struct vxsi_lane_lights {
    float parts[6][VXSI_SHARE];
} vxsi_lane_lights;

VXSI_FN void vxsi_add_light(vxsi_lane_lights *lanes, uint32_t lane, vxsi_rgb light, vxs_float3 lean)
{
    float level = vxsi_brightness(light);
    const float parts[6] = {light.r,        light.g,        light.b,
                            lean.x * level, lean.y * level, lean.z * level};
    VXSI_UNROLL
    for (int i = 0; i < 6; i++) {
        lanes->parts[i][VXSI_OWN(lane)] += parts[i];
    }
}

VXSI_FN void vxsi_store_light(const vxsi_light_nodes_args *args, uint64_t item,
                              const vxsi_lane_lights *lanes)
{
    float means[6];
    VXSI_UNROLL
    for (int i = 0; i < 6; i++) {
        means[i] = vxsi_sum_of_lanes(lanes->parts[i]) / (float)args->lit.rays;
    }
    if (VXSI_LANE == 0) {
        vxsi_diffuse_light light = {{means[0], means[1], means[2]}, {means[3], means[4], means[5]}};
        args->lights[item] = light;
    }
}

/* Direction i of a Fibonacci spiral around an axis, spread as the phase function is. */
VXSI_FN vxs_double3 vxsi_spiral_direction(vxs_double3 axis, float g, uint64_t key, uint32_t i,
                                          uint32_t count)
{
    float share = ((float)i + vxsi_fraction((uint32_t)key)) / (float)count;
    return vxsi_direction_about(axis, vxsi_scattering_cosine(g, share),
                                vxsi_fraction((uint32_t)(key >> 32) + i * VXSI_QMC_PICK));
}

/* The paths that light a node have bounced at the camera's ray, and at the gathering one. They
 * leave in opposite pairs, so that even light has no lean. */
VXSI_TEAM_KERNEL(trace_node_paths, const vxsi_light_nodes_args *args, uint64_t item)
{
    const vxsi_trace_fog_args *fog = &args->lit.fog;
    uint32_t node = (uint32_t)(args->first + item);
    vxs_double3 place = vxsi_node_place(&args->places, args->size, node);
    uint32_t count = args->lit.rays;
    if (!vxsi_node_is_needed(args, place)) {
        return;
    }
    vxsi_lane_lights lanes = {{{0}}};
    VXSI_TEAM_FOR (i, count) {
        vxsi_rng rng = vxsi_rng_of(fog->tracer.pass.seed, (uint64_t)1 << 62 | node, i);
        vxs_double3 direction = vxsi_scale(
            vxsi_spiral_direction(fog->tracer.lights.sun, 0, rng.pixel_key, i / 2, count),
            i % 2 ? -1 : 1);
        vxsi_path path = {rng, place, direction};
        vxsi_add_light(&lanes, i, vxsi_trace_path(fog, path, 2).light,
                       vxsi_rounded(vxsi_scale(direction, 3 * fog->anisotropy)));
    }
    vxsi_store_light(args, item, &lanes);
}

VXSI_FN vxs_double3 vxsi_line_of_sight(const vxsi_camera *camera, vxs_double3 place)
{
    vxs_double3 sight = vxsi_sub(place, camera->eye);
    return camera->orthographic || vxsi_max_norm(sight) < 1e-6 ? camera->forward
                                                               : vxsi_normalized(sight);
}

/* Finds what a node scatters toward the camera, by marching rays through the rougher light. */
VXSI_TEAM_KERNEL(gather_node_light, const vxsi_light_nodes_args *args, uint64_t item)
{
    const vxsi_tracer *tracer = &args->lit.fog.tracer;
    uint32_t node = (uint32_t)(args->first + item);
    vxs_double3 place = vxsi_node_place(&args->places, args->size, node);
    uint32_t count = args->lit.rays;
    if (!vxsi_node_is_needed(args, place)) {
        return;
    }
    vxs_double3 sight = vxsi_line_of_sight(&tracer->camera, place);
    vxsi_lane_lights lanes = {{{0}}};
    VXSI_TEAM_FOR (i, count) {
        vxsi_rng rng = vxsi_rng_of(tracer->pass.seed, (uint64_t)1 << 63 | node, i);
        vxs_double3 direction =
            vxsi_spiral_direction(sight, args->lit.fog.anisotropy, rng.pixel_key, i, count);
        vxsi_fog_sample met = vxsi_march_ray(&args->lit, vxs_ray_of(place, direction),
                                             vxsi_quasi_random(&rng, VXSI_QMC_SUN_U), true);
        vxsi_add_light(
            &lanes, i,
            vxsi_rgb_step(met.light, 1 - met.alpha, vxsi_sky(&tracer->lights, direction)),
            vxs_float3_of(0, 0, 0));
    }
    vxsi_store_light(args, item, &lanes);
}

#endif
