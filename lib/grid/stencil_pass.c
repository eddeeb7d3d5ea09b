#include "grid/stencil_pass.h"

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
    vxsi_writes(launch, &stencil->results[0], *leaves);
    return vxsi_run(launch);
}

void vxsi_stencil_reads_vector(vxsi_launch *launch, vxsi_vector_stencil *stencil,
                               const vxs_grid *grid)
{
    vxsi_reach reach = vxsi_reach_neighbours(launch, grid->topology);
    for (uint32_t c = 1; c < 3; c++) {
        vxsi_reads_channel(launch, &stencil->other_sources[c - 1], grid->channels[c], reach);
        vxsi_reads(launch, &stencil->other_owns[c - 1], grid->channels[c].leaves);
    }
}

vxs_status vxsi_stencil_writes_vector(vxsi_launch *launch, vxsi_stencil *stencil, vxs_grid *result)
{
    for (uint32_t c = 1; c < 3; c++) {
        VXSI_TRY(vxsi_leaves_create(result->topology, sizeof(float), &result->channels[c].leaves));
        vxsi_writes(launch, &stencil->results[c], result->channels[c].leaves);
    }
    return VXS_OK;
}

vxs_status vxsi_stencil_update(vxsi_launch *launch, vxsi_stencil *stencil, vxs_grid *grid,
                               const vxs_array *masks)
{
    VXSI_OWNED(vxs_array) leaves = NULL;
    VXSI_TRY(vxsi_stencil_pass(launch, stencil, grid, 0, masks, &leaves));
    vxsi_array_replace(&grid->channels[0].leaves, &leaves);
    return VXS_OK;
}
