/* Empty-space skipping: a few rays for each tile of pixels find how far all its samples may
 * jump. */
#ifndef VXSI_OPS_RENDER_EMPTY_SPACE_KERNELS_H
#define VXSI_OPS_RENDER_EMPTY_SPACE_KERNELS_H

#include "kernel/team.h"
#include "ops/render/tracer.h"

/* Whatever a sample could hit lies in an 8-cube that a walk reports. The rays cover the tile and
 * two pixels around it, so one of them finds that cube as long as it is this many pixels wide. */
enum { VXSI_LEAST_CUBE_PIXELS = 5 };

typedef struct vxsi_skip_empty_space_args {
    vxsi_tracer tracer;
    double slack; /* no two points of a cube and its halo are further apart */
} vxsi_skip_empty_space_args;

VXSI_TEAM_KERNEL(skip_empty_space, const vxsi_skip_empty_space_args *args, uint64_t tile)
{
    uint32_t x;
    uint32_t y;
    vxsi_film_value *slots = vxsi_pass_slot(&args->tracer.pass, 32 * tile, &x, &y);
    if (!slots) {
        return;
    }
    uint64_t nearest = 0;
    VXSI_TEAM_FOR (i, 32) {
        uint32_t row = i / 8;
        vxsi_path path =
            vxsi_path_through(&args->tracer, x + i % 8 * 1.75 - 2.125, y + row * 2.5 - 1.75);
        vxs_walk walk;
        vxs_ray_segment segment;
        vxs_walk_begin(&walk, &args->tracer.view, vxs_ray_of(path.origin, path.direction));
        if (vxs_walk_next(&walk, &segment) && vxsi_ordered(-segment.t) > nearest) {
            nearest = vxsi_ordered(-segment.t);
        }
    }
    nearest = vxsi_team_max(nearest);
    double clear =
        nearest ? vxsi_max_double(-vxsi_unordered(nearest) * 0.999999 - args->slack, 0) : -1;
    VXSI_TEAM_FOR (i, 32) {
        slots[i].clear = (float)clear;
    }
}

#endif
