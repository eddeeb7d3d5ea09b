/* Masked filtering: each value becomes before + weight * (after - before). A weight of 0 or less
 * must give back the original's bits, and one of 1 or more the filter's. */
#include "ops/filter/mask.h"

#include "base/transform.h"
#include "field/sample.h"
#include "grid/scan.h"
#include "ops/filter/mask_kernels.h"

vxs_status vxsi_mask_weights(const vxs_grid *mask, const vxs_grid *grid, vxs_array **samples,
                             vxsi_sparse_channel *weights)
{
    if (vxsi_transform_same(mask->desc->transform, grid->desc->transform)) {
        *weights = (vxsi_sparse_channel){mask->topology, mask->channels[0]};
        return VXS_OK;
    }
    /* A scan's weights hold up to its faces, which lie between the voxels that samples read. */
    vxsi_scan scan;
    VXSI_OWNED(vxs_grid) source = NULL;
    VXSI_TRY(vxsi_scan_of(mask, VXS_EDGE_DEFAULT, &scan));
    VXSI_TRY(vxsi_grid_unchanged(mask, &source));
    VXSI_TRY(scan.is_scan && scan.touches_box
                 ? vxsi_scan_fill(&source, scan.box, VXSI_MARGIN_NEAREST, NULL)
                 : VXS_OK);
    VXSI_TRY(vxsi_sample_channel(grid, false, source, 0, samples));
    *weights = vxsi_sparse_channel_of(grid, *samples);
    return VXS_OK;
}

static void reads_sparse(vxsi_launch *launch, vxsi_topology *domain, vxsi_index *index,
                         vxsi_channel_view *view, vxsi_sparse_channel sparse)
{
    vxsi_reads_index(launch, index, sparse.topology);
    vxsi_reads_channel(launch, view, sparse.channel,
                       vxsi_reach_around(launch, domain, sparse.topology, (vxs_coord){0}));
}

vxs_status vxsi_blend_by_mask(vxs_grid *grid, uint32_t channel, vxsi_sparse_channel before,
                              vxsi_sparse_channel weights)
{
    vxsi_blend_by_mask_args args = {0};
    vxsi_launch launch = VXSI_LEAF_LAUNCH(blend_by_mask, &args, grid->topology);
    reads_sparse(&launch, grid->topology, &args.before_index, &args.before, before);
    reads_sparse(&launch, grid->topology, &args.weights_index, &args.weights, weights);
    vxsi_reads(&launch, &args.origins, grid->topology->origins);
    vxsi_writes(&launch, &args.after, grid->channels[channel].leaves);
    return vxsi_run(&launch);
}
