#include "grid/remap.h"
#include "grid/stencil_pass.h"
#include "ops/filter/filtering.h"
#include "ops/filter/median_kernels.h"

vxs_status vxsi_filter_median(const vxsi_filtering *job, vxs_grid **filtered)
{
    const vxsi_filter *filter = job->filter;
    uint32_t channels = job->grid->desc->channels;
    VXSI_TRY(vxsi_grid_remap(job->grid, job->topology, filtered));
    for (uint32_t c = 0; c < channels; c++) {
        VXSI_TRY(vxsi_progress_report(filter->progress, (c + 1.0) / (channels + 2)));
        vxsi_median_args args = {.radius = filter->radius, .unbounded = UINT32_MAX};
        if (filter->box) {
            args.box = *filter->box;
            args.unbounded = 0;
        }
        bool is_large = args.radius.x > 1 || args.radius.y > 1 || args.radius.z > 1;
        vxsi_launch launch = VXSI_VARIANT_LEAF_LAUNCH(
            is_large ? VXSI_KERNEL(large_median) : VXSI_KERNEL(median), &args, job->topology);
        VXSI_OWNED(vxs_array) leaves = NULL;
        VXSI_TRY(vxsi_stencil_pass(&launch, &args.stencil, *filtered, c, job->masks, &leaves));
        vxsi_array_replace(&(*filtered)->channels[c].leaves, &leaves);
    }
    return VXS_OK;
}
