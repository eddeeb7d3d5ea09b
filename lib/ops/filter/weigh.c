#include "ops/filter/weigh.h"

#include "base/transform.h"
#include "field/sample.h"
#include "ops/filter/weigh_kernels.h"

vxs_status vxsi_weights_of(const vxs_grid *mask, const vxs_grid *grid, vxs_array **samples,
                           vxsi_placed *weights)
{
    if (vxsi_transform_same(mask->desc->transform, grid->desc->transform)) {
        *weights = (vxsi_placed){mask->topology, mask->channels[0]};
        return VXS_OK;
    }
    VXSI_TRY(vxsi_sample_channel(grid, false, mask, 0, samples));
    *weights = vxsi_placed_on(grid, *samples);
    return VXS_OK;
}

static void reads_placed(vxsi_launch *launch, vxsi_topology *domain, vxsi_index *index,
                         vxsi_channel_view *view, vxsi_placed placed)
{
    vxsi_reads_index(launch, index, placed.topology);
    vxsi_reads_channel(launch, view, placed.channel,
                       vxsi_reach_around(launch, domain, placed.topology, (vxs_coord){0}));
}

vxs_status vxsi_weigh_change(vxs_grid *grid, uint32_t channel, vxsi_placed before,
                             vxsi_placed weights, float reach)
{
    vxsi_weigh_change_args args = {.reach = reach};
    vxsi_launch launch = VXSI_LEAF_LAUNCH(weigh_change, &args, grid->topology);
    reads_placed(&launch, grid->topology, &args.before_index, &args.before, before);
    reads_placed(&launch, grid->topology, &args.weights_index, &args.weights, weights);
    vxsi_reads(&launch, &args.origins, grid->topology->origins);
    vxsi_writes(&launch, &args.after, grid->channels[channel].leaves);
    return vxsi_run(&launch);
}
