#include "ops/stencil_pass.h"

vxs_status vxsi_stencil_pass(vxsi_launch *launch, vxsi_stencil *stencil, const vxs_grid *grid,
                             uint32_t channel, const vxs_array *masks, vxs_array **leaves)
{
    vxsi_topology *topology = grid->topology;
    VXSI_TRY(vxsi_leaves_create(topology, sizeof(float), leaves));
    vxsi_reads_channel(launch, &stencil->source, grid->channels[channel],
                       vxsi_reach_neighbours(launch, topology));
    vxsi_reads(launch, &stencil->own, grid->channels[channel].leaves);
    vxsi_reads(launch, &stencil->neighbours, topology->neighbours);
    vxsi_reads(launch, &stencil->origins, topology->origins);
    vxsi_reads(launch, &stencil->masks, masks ? masks : topology->masks);
    vxsi_writes(launch, &stencil->result, *leaves);
    return vxsi_run(launch);
}

vxs_status vxsi_stencil_update(vxsi_launch *launch, vxsi_stencil *stencil, vxs_grid *grid,
                               const vxs_array *masks)
{
    VXSI_OWNED(vxs_array) leaves = NULL;
    VXSI_TRY(vxsi_stencil_pass(launch, stencil, grid, 0, masks, &leaves));
    vxsi_array_replace(&grid->channels[0].leaves, &leaves);
    return VXS_OK;
}
