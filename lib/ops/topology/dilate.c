#include "base/options.h"
#include "grid/carry.h"
#include "ops/topology/grow.h"

#include <voxspan/topology.h>

vxs_status vxs_grid_dilate(const vxs_grid *grid, uint32_t steps, const vxs_dilate_options *options,
                           vxs_grid **result)
{
    VXSI_CLEAR_OUTPUT(result);
    VXSI_ENTER_GRID(grid);
    vxs_dilate_options ours;
    VXSI_TRY(VXSI_STRUCT_IN(ours, options));
    uint32_t neighbours = ours.neighbours ? ours.neighbours : 6;
    VXSI_REQUIRE(neighbours == 6 || neighbours == 18 || neighbours == 26,
                 "neighbours must be 6, 18 or 26, not %u", neighbours);
    if (steps == 0) {
        return vxsi_grid_unchanged(grid, result);
    }
    int32_t radius = (int32_t)VXSI_MIN(steps, INT32_MAX);
    vxsi_grow_job job = {.growth = {.radius = {radius, radius, radius},
                                    .axes = neighbours == 6    ? 1
                                            : neighbours == 18 ? 2
                                                               : 3},
                         .progress = &ours.progress};
    VXSI_OWNED(vxsi_topology) topology = NULL;
    VXSI_TRY(vxsi_grow(grid, &job, &topology));
    VXSI_TRY(vxsi_progress_report(&ours.progress, 1));
    return vxsi_grid_carry(grid, topology, result);
}
