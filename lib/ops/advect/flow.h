/* A velocity and a time, as the kernels that follow paths through it need them. */
#ifndef VXSI_OPS_ADVECT_FLOW_H
#define VXSI_OPS_ADVECT_FLOW_H

#include "field/velocity.h"
#include "ops/advect/path.h"

typedef struct vxsi_flow {
    const vxsi_velocity *velocity;
    vxsi_tracer tracer; /* forward in time, with no grid bound */
    vxs_double3 travel; /* no path is longer along each axis, in voxels */
} vxsi_flow;

static inline double vxsi_longest_travel(const vxsi_flow *flow)
{
    return fmax(flow->travel.x, fmax(flow->travel.y, flow->travel.z));
}

/* Declares a tracer through a field from vxsi_velocity_around. The direction is 1 or -1. */
static inline void vxsi_reads_flow(vxsi_launch *launch, vxsi_tracer *member, const vxsi_flow *flow,
                                   float direction, const vxs_grid *field,
                                   const vxsi_ghost_plan *plan)
{
    *member = flow->tracer;
    for (int i = 0; i < 9; i++) {
        member->to_slope[i / 3][i % 3] *= direction;
    }
    vxsi_reads_index(launch, &member->index, field->topology);
    for (uint32_t c = 0; c < 3; c++) {
        vxsi_reads_channel(launch, &member->velocity[c], field->channels[c],
                           (vxsi_reach){field->topology, plan});
    }
}

#endif
