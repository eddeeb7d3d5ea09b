/* Masks, which blend what a filter or a flow has made of each value with the original. */
#ifndef VXSI_OPS_FILTER_WEIGH_H
#define VXSI_OPS_FILTER_WEIGH_H

#include "grid/grid.h"

/* A float channel, and the topology that places it. It holds no references. */
typedef struct vxsi_placed {
    const vxsi_topology *topology;
    vxsi_channel channel;
} vxsi_placed;

/* Other values for a grid's leaves. */
static inline vxsi_placed vxsi_placed_on(const vxs_grid *grid, vxs_array *leaves)
{
    return (vxsi_placed){grid->topology, {leaves, NULL}};
}

/* The mask at the grid's active voxels. Where the transforms differ, the weights are in samples,
 * which the caller releases. */
vxs_status vxsi_weights_of(const vxs_grid *mask, const vxs_grid *grid, vxs_array **samples,
                           vxsi_placed *weights);

/* Scales the change from the values before to the grid's, in leaves that are its alone. If reach is
 * not 0, values that were at least that far from 0 change in full. */
vxs_status vxsi_weigh_change(vxs_grid *grid, uint32_t channel, vxsi_placed before,
                             vxsi_placed weights, float reach);

#endif
