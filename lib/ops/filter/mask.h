/* Masks, which blend what a filter or a flow has made of each value with the original. */
#ifndef VXSI_OPS_FILTER_MASK_H
#define VXSI_OPS_FILTER_MASK_H

#include "grid/grid.h"

/* A float channel, and the topology that indexes it. It holds no references. */
typedef struct vxsi_sparse_channel {
    const vxsi_topology *topology;
    vxsi_channel channel;
} vxsi_sparse_channel;

/* Other values for a grid's leaves. */
static inline vxsi_sparse_channel vxsi_sparse_channel_of(const vxs_grid *grid, vxs_array *leaves)
{
    return (vxsi_sparse_channel){grid->topology, {leaves, NULL}};
}

/* The mask at the grid's active voxels. Where the transforms differ, the weights are in samples,
 * which the caller releases. */
vxs_status vxsi_mask_weights(const vxs_grid *mask, const vxs_grid *grid, vxs_array **samples,
                             vxsi_sparse_channel *weights);

/* Scales the change from the values before to the grid's, in leaves that are its alone. */
vxs_status vxsi_blend_by_mask(vxs_grid *grid, uint32_t channel, vxsi_sparse_channel before,
                              vxsi_sparse_channel weights);

#endif
