/* Trilinear samples of one grid at the voxels of another. A first launch lists the source leaves
 * that each device will read, so that those of other devices can be fetched as ghosts. That list
 * must cover every voxel that the samples read. */
#include "field/sample.h"

#include "base/transform.h"
#include "field/sample_kernels.h"

vxsi_affine vxsi_affine_between(const vxs_transform *from, const vxs_transform *to)
{
    double inverse[3][4];
    vxsi_affine map = {{{0}}};
    vxsi_transform_invert(to, inverse);
    for (int row = 0; row < 3; row++) {
        for (int k = 0; k < 3; k++) {
            for (int column = 0; column < 3; column++) {
                map.rows[row][column] += inverse[row][k] * from->matrix[k][column];
            }
            /* The origins are subtracted first, which loses nothing when both are far away. */
            map.rows[row][3] += inverse[row][k] * (from->matrix[k][3] - to->matrix[k][3]);
        }
    }
    return map;
}

vxs_status vxsi_sample_channel(const vxs_grid *grid, bool all_voxels, const vxs_grid *source,
                               uint32_t channel, vxs_array **leaves)
{
    vxsi_topology *topology = grid->topology;
    vxsi_sampling sampling = {
        .to_source = vxsi_affine_between(grid->desc->transform, source->desc->transform)};
    if (vxsi_is_staggered(source->desc)) {
        sampling.to_source.rows[channel][3] += 0.5;
    }
    vxsi_reach reach = {source->topology, NULL};
    vxsi_reach_shape shape = {.is_mapped = true};
    memcpy(shape.map, sampling.to_source.rows, sizeof shape.map);
    vxsi_request_mapped_args request = {.sampling = sampling};
    vxsi_launch requesting = VXSI_LEAF_LAUNCH(request_mapped, &request, topology);
    vxsi_reads(&requesting, &request.sampling.origins, topology->origins);
    VXSI_TRY(vxsi_plan_reach(&requesting, &request.requests, topology, &shape, &reach));

    VXSI_TRY(vxsi_leaves_create(topology, sizeof(float), leaves));
    vxsi_sample_leaves_args args = {.sampling = sampling};
    vxsi_launch launch = VXSI_LEAF_LAUNCH(sample_leaves, &args, topology);
    vxsi_reads(&launch, &args.sampling.origins, topology->origins);
    vxsi_reads(&launch, &args.sampling.masks, all_voxels ? NULL : topology->masks);
    vxsi_reads_index(&launch, &args.index, source->topology);
    vxsi_reads_channel(&launch, &args.source, source->channels[channel], reach);
    vxsi_writes(&launch, &args.leaves, *leaves);
    return vxsi_run(&launch);
}
