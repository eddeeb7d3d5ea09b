/* Kernels that run view.h over the caller's points and rays. */
#ifndef VXSI_OPS_VIEW_QUERY_KERNELS_H
#define VXSI_OPS_VIEW_QUERY_KERNELS_H

#include "grid/ghost_requests.h"
#include "kernel/math.h"
#include "kernel/team.h"

#include <voxspan/view.h>

typedef struct vxsi_query_points {
    const void *points;
    bool are_doubles, in_index_space;
    vxs_interpolation interpolation;
} vxsi_query_points;

/* False for a point that no voxel is near. */
VXSI_FN bool vxsi_locate_probe(const vxsi_query_points *probes, const vxs_map *map, uint64_t item,
                               vxs_position *position)
{
    vxs_double3 at;
    if (probes->are_doubles) {
        at = ((const vxs_double3 *)probes->points)[item];
    } else {
        vxs_float3 point = ((const vxs_float3 *)probes->points)[item];
        at = vxs_double3_of(point.x, point.y, point.z);
    }
    at = probes->in_index_space ? at : vxs_map_to_index(map, at);
    *position = vxs_position_of(at);
    const double limit = 2147483649.0;
    return fabs(at.x) < limit && fabs(at.y) < limit && fabs(at.z) < limit;
}

/* Asks for the cells that any sampler could read around a voxel. */
VXSI_FN void vxsi_request_neighbourhood(const vxsi_ghost_requests *requests, vxs_coord voxel)
{
    vxs_coord high = vxsi_coord_after(vxsi_coord_after(vxsi_coord_after(voxel)));
    for (uint32_t i = 0; i < 8; i++) {
        vxsi_request_ghost(
            requests,
            vxsi_index_find(&requests->index, vxsi_box_corner(vxsi_coord_before(voxel), high, i)));
    }
}

typedef struct vxsi_request_probes_args {
    vxsi_ghost_requests requests;
    vxsi_query_points probes;
    vxs_map map;
} vxsi_request_probes_args;

VXSI_ITEM_KERNEL(request_probes, const vxsi_request_probes_args *args, uint64_t item)
{
    vxs_position at;
    if (vxsi_locate_probe(&args->probes, &args->map, item, &at)) {
        vxsi_request_neighbourhood(&args->requests, at.voxel);
    }
}

typedef struct vxsi_probe_args {
    vxsi_query_points probes;
    vxs_view view;
    uint32_t channel;
    void *results; /* a float or a gradient for each channel of each point */
} vxsi_probe_args;

VXSI_FN bool vxsi_locate_in_channel(const vxsi_probe_args *args, uint64_t item, vxs_position *at)
{
    bool near = vxsi_locate_probe(&args->probes, &args->view.map, item, at);
    *at = args->view.is_staggered ? vxs_position_staggered(*at, args->channel) : *at;
    return near;
}

/* The storage is a constant in each kernel, so that floats pay nothing for the other kinds. */
VXSI_FN void vxsi_probe_value(const vxsi_probe_args *args, uint64_t item, uint32_t storage,
                              vxs_interpolation interpolation)
{
    const vxs_view *view = &args->view;
    vxs_accessor accessor = vxs_accessor_of(view);
    vxsi_accessor_expect(&accessor, storage);
    vxs_position at;
    float value =
        vxsi_locate_in_channel(args, item, &at)
            ? vxs_sample(&accessor, args->channel, at, interpolation)
            : vxsi_accessor_value(&accessor, args->channel, VXSI_REF_BACKGROUND, at.voxel);
    ((float *)args->results)[item * view->channel_count + args->channel] = vxsi_canonical(value);
}

/* A kernel of its own needs fewer registers, so a GPU has more reads under way. */
VXSI_ITEM_KERNEL(probe_trilinear, const vxsi_probe_args *args, uint64_t item)
{
    vxsi_probe_value(args, item, VXSI_STORED_FLOATS, VXS_INTERPOLATION_TRILINEAR);
}

VXSI_ITEM_KERNEL(probe_8_bit_trilinear, const vxsi_probe_args *args, uint64_t item)
{
    vxsi_probe_value(args, item, VXSI_STORED_8_BITS, VXS_INTERPOLATION_TRILINEAR);
}

VXSI_ITEM_KERNEL(probe_compact_trilinear, const vxsi_probe_args *args, uint64_t item)
{
    vxsi_probe_value(args, item, VXSI_STORED_COMPACTLY, VXS_INTERPOLATION_TRILINEAR);
}

VXSI_FN vxs_interpolation vxsi_other_interpolation(const vxsi_probe_args *args)
{
    return args->probes.interpolation == VXS_INTERPOLATION_NEAREST ? VXS_INTERPOLATION_NEAREST
                                                                   : VXS_INTERPOLATION_TRIQUADRATIC;
}

VXSI_ITEM_KERNEL(probe_values, const vxsi_probe_args *args, uint64_t item)
{
    vxsi_probe_value(args, item, VXSI_STORED_FLOATS, vxsi_other_interpolation(args));
}

VXSI_ITEM_KERNEL(probe_compact_values, const vxsi_probe_args *args, uint64_t item)
{
    vxsi_probe_value(args, item, VXSI_STORED_COMPACTLY, vxsi_other_interpolation(args));
}

VXSI_FN void vxsi_probe_gradient(const vxsi_probe_args *args, uint64_t item, uint32_t storage)
{
    const vxs_view *view = &args->view;
    vxs_accessor accessor = vxs_accessor_of(view);
    vxsi_accessor_expect(&accessor, storage);
    vxs_position at;
    vxs_float3 gradient = {0, 0, 0};
    if (vxsi_locate_in_channel(args, item, &at)) {
        gradient = vxs_gradient(&accessor, args->channel, at, args->probes.interpolation);
        if (!args->probes.in_index_space) {
            vxsi_locate_probe(&args->probes, &view->map, item, &at);
            vxs_double3 world = vxs_map_gradient_to_world(&view->map, at, gradient);
            gradient = vxs_float3_of((float)world.x, (float)world.y, (float)world.z);
        }
    }
    ((vxs_float3 *)args->results)[item * view->channel_count + args->channel] = vxs_float3_of(
        vxsi_canonical(gradient.x), vxsi_canonical(gradient.y), vxsi_canonical(gradient.z));
}

VXSI_ITEM_KERNEL(probe_gradients, const vxsi_probe_args *args, uint64_t item)
{
    vxsi_probe_gradient(args, item, VXSI_STORED_FLOATS);
}

VXSI_ITEM_KERNEL(probe_compact_gradients, const vxsi_probe_args *args, uint64_t item)
{
    vxsi_probe_gradient(args, item, VXSI_STORED_COMPACTLY);
}

typedef struct vxsi_cast_rays_args {
    vxs_view view;
    const vxs_ray *rays;
    uint64_t count;
    float iso;
    vxs_hit *hits;
} vxsi_cast_rays_args;

VXSI_FN void vxsi_cast_team(const vxsi_cast_rays_args *args, uint64_t team, uint32_t storage)
{
    VXSI_TEAM_FOR (i, 32) {
        uint64_t ray = team * 32 + i;
        if (ray < args->count) {
            args->hits[ray] = vxsi_ray_hit_in(&args->view, storage, args->rays[ray], args->iso);
        }
    }
}

/* Teams come in small blocks, so fewer threads wait for a ray that grazes the surface. Rays mostly
 * wait for memory, so occupancy matters more than keeping their seldom used doubles in
 * registers. */
VXSI_RESIDENT_TEAM_KERNEL(6, cast_rays, const vxsi_cast_rays_args *args, uint64_t team)
{
    vxsi_cast_team(args, team, VXSI_STORED_FLOATS);
}

VXSI_RESIDENT_TEAM_KERNEL(6, cast_compact_rays, const vxsi_cast_rays_args *args, uint64_t team)
{
    vxsi_cast_team(args, team, VXSI_STORED_COMPACTLY);
}

#endif
