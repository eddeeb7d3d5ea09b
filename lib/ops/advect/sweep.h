/* Where a flow takes a grid. */
#ifndef VXSI_OPS_ADVECT_SWEEP_H
#define VXSI_OPS_ADVECT_SWEEP_H

#include "ops/advect/flow.h"

typedef struct vxsi_sweep {
    vxsi_topology *domain; /* has a leaf wherever the grid may change, and its tiles elsewhere */
    bool has_masks;        /* only the domain's active voxels can become active */
    vxsi_topology *varied; /* if not NULL, any other leaf comes from a region of one value */
    vxsi_topology *landed; /* where the grid ends up, or NULL if the flow stretches it little */
    vxs_grid *field;       /* the velocity, along every path that starts in the grid's leaves */
    double leash;          /* no two points of such a path are further apart along an axis */
} vxsi_sweep;

void vxsi_sweep_release(vxsi_sweep *sweep);
VXSI_DEFINE_OWNED(vxsi_sweep, vxsi_sweep_release)

/* Reports progress up to a half. */
vxs_status vxsi_sweep_create(const vxs_grid *grid, const vxsi_flow *flow,
                             const vxs_progress *progress, vxsi_sweep **sweep);

#endif
